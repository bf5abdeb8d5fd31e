"""Flattens an object, and all that it holds, to a fixed set of scalar variables.

Fields have no declared types, so the layout is learnt: writing a value that it cannot hold widens it. Past its limits
it widens no more, and reports under which condition the value is lost.
"""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from logic_actors.language import term_builders as build
from logic_actors.language.python.definitions import Class, External, Function
from logic_actors.language.python.sequences import finite
from logic_actors.language.python.symbolic.flatten import flatten
from logic_actors.language.python.symbolic.merging import Holder, Store, select, shape
from logic_actors.language.python.symbolic.numbers import as_number
from logic_actors.language.python.symbolic.values import (
    APPEND_ONLY,
    UNBOUND,
    Cells,
    Choice,
    DictValue,
    Instance,
    KeyEntry,
    ListValue,
    Member,
    SetValue,
    Symbolic,
    TupleValue,
    Uncomputed,
    describe,
    options_of,
)
from logic_actors.language.python.types import EnumType, ScalarType
from logic_actors.language.term_builders import FALSE, TRUE
from logic_actors.language.term_values import literals_of
from logic_actors.language.terms import BOOL, INT, STRING, BasicSort, Term, Value

STATE = "|state"
"""What the names of the state's variables start with."""
MOST_ITEMS = 8
"""How far a collection may grow. One that is built larger at once keeps its size."""
MOST_FIRST_ITEMS = 256
MOST_CASES = 8
MOST_DEPTH = 5
MOST_TEXTS = 32


class Loss(NamedTuple):
    """A condition under which the layout cannot hold the state."""

    when: Term
    what: str
    long_list: str = ""
    """The label of the list that grows too long, if that is the cause."""


@dataclass(eq=False, slots=True)
class Slot:
    """One place in the state, such as a field. It holds one of its cases."""

    name: str
    """What its variables' names start with."""
    label: str
    depth: int = 0
    in_collection: bool = False
    cases: "dict[Hashable, SlotCase]" = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class SlotCase:
    """One kind of value in a slot."""

    name: str
    slot: Slot
    sample: "Symbolic | SlotCase"
    """A value of that kind, or the case that holds the very same object."""
    literals: list[Value] | None = field(default_factory=list)
    """All values of the scalar or of the length, while they are few and known."""
    members: dict[Hashable, Symbolic] | None = field(default_factory=dict)
    """All keys that the set or dict can hold, while those are few and known."""
    read_keys: set[Symbolic] = field(default_factory=set)
    """The keys of the dict as they were read from the state, which are among `members` already."""
    parts: dict[str | int, Slot] = field(default_factory=dict)


class Layout:
    def __init__(self, append_only: Collection[str] = ()) -> None:
        self.append_only = append_only
        """The labels of the lists whose contents are not kept."""
        self.root = Slot(STATE, "self")
        self.widenings = 0
        self.is_new = True
        """Whether a collection still takes whatever size it is given."""

    def any_state(self, slot: Slot | None = None) -> tuple[Symbolic, Store]:
        """Returns a value that is made of the state's variables, and the contents of its objects."""
        reader = _StateReader()
        return reader.slot(slot or self.root), reader.store


class _StateReader:
    def __init__(self) -> None:
        self.store: Store = {}
        self._objects: dict[SlotCase, Any] = {}

    def slot(self, slot: Slot) -> Symbolic:
        values = [self._case(case) for case in slot.cases.values()]
        if len(values) <= 1:
            return values[0] if values else None  # A slot is empty if every value that was written to it was lost.
        tag = _below(f"{slot.name} kind", len(values))
        return Choice(tuple((build.equality(tag, build.literal(k)), value) for k, value in enumerate(values)))

    def _case(self, case: SlotCase) -> Symbolic:
        match sample := case.sample:
            case SlotCase():
                return self._object(sample)
            case Term():
                return _scalar(case, sample.sort)
            case Member():
                return flatten(EnumType(sample.cls), case.name)
            case TupleValue():
                return TupleValue(tuple(map(self.slot, case.parts.values())), sample.cls)
            case Instance() | ListValue() | SetValue() | DictValue():
                return self._object(case)
        return sample

    def _object(self, case: SlotCase) -> Symbolic:
        if case in self._objects:
            return cast(Symbolic, self._objects[case])
        made: Any
        match sample := case.sample:
            case Instance():
                made = self._objects[case] = Instance(sample.cls, {})
                fields = {name: self.slot(part) for name, part in case.parts.items()}
                self.store[made] = {name: value for name, value in fields.items() if value is not UNBOUND}
            case ListValue():
                made = self._objects[case] = ListValue(Cells((), build.ZERO))
                made.initial = Cells(tuple(map(self.slot, case.parts.values())), _length(case))
            case _:
                made = SetValue((), sample.frozen) if isinstance(sample, SetValue) else DictValue(())
                self._objects[case] = made
                made.initial = self._entries(case)
        return cast(Symbolic, made)

    def _entries(self, case: SlotCase) -> tuple[KeyEntry, ...]:
        if isinstance(case.sample, SetValue) and case.members is not None:
            members = enumerate(case.members.values())
            return tuple(KeyEntry(Term("var", (f"{case.name} has {k}",), BOOL), member) for k, member in members)
        length, pairs = _length(case), [cast(TupleValue, self.slot(part)).items for part in case.parts.values()]
        case.read_keys.update(key for key, _ in pairs)
        return tuple(KeyEntry(build.ordering("<", build.literal(k), length), *pair) for k, pair in enumerate(pairs))


class StateWriter:
    """Writes one state into a layout. Its results hold only if the layout was not widened meanwhile."""

    def __init__(self, layout: Layout, contents: Callable[[Any], Any], shared: Collection[Holder]) -> None:
        self._layout, self._contents, self._shared = layout, contents, shared
        self._written: dict[str, list[tuple[Term, Term]]] = {}
        self._places: dict[Holder, list[tuple[Term, SlotCase]]] = {}
        self._open: dict[Holder, SlotCase] = {}
        self._left_out: dict[Holder, bool] = {}
        self.losses: list[Loss] = []

    def values(self) -> dict[str, Term]:
        """Returns the value of each variable that the state uses."""
        return {name: cast(Term, select(cases)) for name, cases in self._written.items()}

    def write(self, slot: Slot, value: Symbolic, guard: Term) -> None:
        for chosen, option in options_of(value):
            if (when := build.conjunction((guard, chosen))) is FALSE:
                continue
            if isinstance(option, Instance | ListValue | SetValue | DictValue):
                self._write_object(slot, option, when)
            elif (kind := _kind(option)) is None:
                self._lose(when, slot, f"can hold {describe(option)}")
            elif case := self._choose(slot, kind, option, when):
                self._write_plain(case, option, when)

    def _lose(self, when: Term, slot: Slot, what: str, *, is_long_list: bool = False) -> None:
        if when is not FALSE:
            self.losses.append(Loss(when, f"`{slot.label}` {what}", slot.label * is_long_list))

    def _set(self, name: str, term: Term, when: Term) -> None:
        self._written.setdefault(name, []).append((when, term))

    def _choose(self, slot: Slot, kind: Hashable, sample: Symbolic | SlotCase, when: Term) -> SlotCase | None:
        if kind not in slot.cases:
            # The deepest dict must still hold its entries, which are tuples.
            deepest = MOST_DEPTH + isinstance(sample, TupleValue)
            is_deep = slot.depth > deepest and isinstance(sample, TupleValue | Holder)
            if len(slot.cases) >= MOST_CASES or is_deep:
                self._lose(when, slot, "is nested without bound" if is_deep else "keeps taking new types")
                return None
            slot.cases[kind] = SlotCase(f"{slot.name}/{len(slot.cases)}", slot, sample)
            self._layout.widenings += 1
        self._set(f"{slot.name} kind", build.literal(list(slot.cases).index(kind)), when)
        return slot.cases[kind]

    def _part(self, case: SlotCase, key: str | int, label: str, *, is_item: bool = False) -> Slot:
        if key not in case.parts:
            slot = case.slot
            case.parts[key] = Slot(f"{case.name}.{key}", label, slot.depth + 1, slot.in_collection or is_item)
            self._layout.widenings += 1
        return case.parts[key]

    def _write_plain(self, case: SlotCase, value: Symbolic, when: Term) -> None:
        if isinstance(value, Term):
            self._write_scalar(case, value, when)
        elif isinstance(value, Member):
            self._set(f"{case.name} case", value.index, when)
        elif isinstance(value, TupleValue):
            for k, item in enumerate(value.items):
                self.write(self._part(case, k, case.slot.label), item, when)

    def _write_scalar(self, case: SlotCase, term: Term, when: Term) -> None:
        """A number that never changes stays a literal, and text from a few literals becomes an index."""
        if case.literals is not None:
            found = literals_of(term)
            known = found and list(dict.fromkeys([*case.literals, *found]))
            known = known if known and len(known) <= (MOST_TEXTS if term.sort is STRING else 1) else None
            self._layout.widenings += known != case.literals
            case.literals = known
        if case.literals is None:
            self._set(case.name, term, when)
        else:
            self._set(f"{case.name} case", finite.index_among(term, case.literals), when)

    def _write_object(self, slot: Slot, holder: Instance | ListValue | SetValue | DictValue, when: Term) -> None:
        if holder in self._shared and not getattr(holder, "frozen", False):
            return self._lose(when, slot, "can hold a top-level or declared object")
        is_left_out = isinstance(holder, ListValue) and slot.label in self._layout.append_only
        if self._left_out.setdefault(holder, is_left_out) != is_left_out:
            return self._lose(when, slot, "can be a list that grows without bound under another name")
        if is_left_out:
            return self.write(slot, APPEND_ONLY, when)
        places = self._places.setdefault(holder, [])
        for there, owner in [(TRUE, self._open[holder])] if holder in self._open else places:
            if owner.slot.in_collection:
                self._lose(build.conjunction((when, there)), slot, f"can be an object in `{owner.slot.label}` too")
            elif (both := build.conjunction((when, there))) is not FALSE:
                self._choose(slot, owner, owner, both)
            when = FALSE if there is when else build.conjunction((when, build.negation(there)))
        kind: Any = type(holder), getattr(holder, "cls", None), getattr(holder, "frozen", None)
        if when is FALSE or not (case := self._choose(slot, kind, holder, when)):
            return None
        places.append((when, case))
        self._open[holder], contents = case, self._contents(holder)
        if isinstance(holder, Instance):
            for name in {**case.parts, **contents}:
                self.write(self._part(case, name, f"{slot.label}.{name}"), contents.get(name, UNBOUND), when)
        elif isinstance(holder, ListValue):
            self._write_items(case, contents.items, contents.length, when)
        else:
            self._write_entries(case, contents, when)
        del self._open[holder]
        return None

    def _write_items(self, case: SlotCase, items: Sequence[Symbolic], length: Term, when: Term) -> None:
        most = max(len(case.parts), len(case.members or ()), MOST_FIRST_ITEMS if self._layout.is_new else MOST_ITEMS)
        self._write_scalar(case, length, when)
        for k, item in enumerate(items[: most + 1]):
            if (held := build.conjunction((when, build.ordering("<", build.literal(k), length)))) is FALSE:
                break
            if k == most:
                self._lose(
                    held, case.slot, f"can grow past {most} items", is_long_list=isinstance(case.sample, ListValue)
                )
            else:
                self.write(self._part(case, k, case.slot.label, is_item=True), item, held)

    def _write_entries(self, case: SlotCase, entries: Sequence[KeyEntry], when: Term) -> None:
        """Writes a set whose members can be listed as one flag each, and anything else as a list of pairs."""
        if (known := case.members) is not None:
            new = [entry.key for entry in entries if entry.key not in case.read_keys]
            case.members = finite.members_of([*known.values(), *new])
            self._layout.widenings += case.members is None or len(case.members) > len(known)
        if case.members is None or isinstance(case.sample, DictValue):
            items, length = _packed(entries)
            # No two keys are equal, so a dict never has more entries than there are keys.
            self._write_items(case, items if case.members is None else items[: len(case.members)], length, when)
            return
        for k, member in enumerate(case.members.values()):
            found = [build.conjunction((entry.present, finite.is_member(entry.key, member))) for entry in entries]
            self._set(f"{case.name} has {k}", build.disjunction(found), when)


def _kind(value: Symbolic) -> Hashable | None:
    """Returns what the values of one case have in common, or None if no case can hold this value."""
    if isinstance(value, Uncomputed):
        return Uncomputed, value.what
    return (
        (shape(value),) if isinstance(value, Term | Member | TupleValue | Function | Class | External | None) else None
    )


def _packed(entries: Sequence[KeyEntry]) -> tuple[list[Symbolic], Term]:
    """Returns the entries that are present as a list of pairs, in order, and its length."""
    entries = [entry for entry in entries if entry.present is not FALSE]
    before = [build.total(*(as_number(entry.present) for entry in entries[:k])) for k in range(len(entries) + 1)]
    items = []
    for place in range(len(entries)):
        cases: list[tuple[Term, Symbolic]] = []
        for k, (present, key, value) in list(enumerate(entries))[place:]:
            here = build.conjunction((present, build.equality(before[k], build.literal(place))))
            cases.append((here, TupleValue((key, value))))
            if here is TRUE:
                break
        items.append(select(cases))
    return items, before[-1]


def _below(name: str, count: int) -> Term:
    return cast(Term, flatten(ScalarType(INT, range(count)), name))


def _scalar(case: SlotCase, sort: Any) -> Term:
    if case.literals is not None and len(case.literals) == 1:
        return build.literal(case.literals[0]) if sort is BOOL else Term("lit", (case.literals[0],), sort)
    return cast(Term, flatten(ScalarType(BasicSort(sort), tuple(case.literals or ()) or None), case.name))


def _length(case: SlotCase) -> Term:
    if case.literals:
        return build.literal(min(cast(int, case.literals[0]), len(case.parts)))
    return _below(case.name, len(case.parts) + 1)
