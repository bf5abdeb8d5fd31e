"""Indexing, membership and length, and the building of sets and dicts."""

from collections.abc import Callable, Sequence
from typing import cast

from logic_actors.language import term_builders as build
from logic_actors.language.python.definitions import ENUM_KINDS, Class, External
from logic_actors.language.python.symbolic.comparisons import cells_of, equal, has_item, matches, plain
from logic_actors.language.python.symbolic.iteration import any_item, for_each, range_length, rearranged, with_items
from logic_actors.language.python.symbolic.machine import Action, PathMachine
from logic_actors.language.python.symbolic.merging import merge, select
from logic_actors.language.python.symbolic.numbers import add, as_number, subtract, unrolled
from logic_actors.language.python.symbolic.values import (
    Cells,
    DictValue,
    Instance,
    KeyEntry,
    Lazy,
    ListValue,
    Member,
    RangeValue,
    SetValue,
    Symbolic,
    TupleValue,
    Uncomputed,
)
from logic_actors.language.term_builders import FALSE, TRUE, ZERO
from logic_actors.language.terms import BOOL, INT, STRING, Term


def wrong_type(machine: PathMachine, what: str, value: Symbolic) -> Exception:
    """Raises `TypeError` for `None` or a number, and returns a refusal for a value that Python may accept."""
    if value is None or (isinstance(value, Term) and value.sort is not STRING):
        machine.throw(TypeError)
    return machine.unsupported(what, value)


def whole(machine: PathMachine, value: Symbolic) -> Term:
    """Returns a value that stands where Python wants an index or a count."""

    def one(option: Symbolic) -> Term:
        option = plain(option)
        if isinstance(option, Term) and option.sort in (INT, BOOL):
            return as_number(option)
        if isinstance(option, Uncomputed | External | Instance):
            raise machine.unsupported("use as a whole number", option)
        return machine.throw(TypeError)

    return cast(Term, machine.each(value, one))


def length(machine: PathMachine, value: Symbolic) -> Term:
    match value := plain(value):
        case TupleValue() | ListValue():
            return cells_of(machine, value).length
        case SetValue() | DictValue():
            return build.total(*(as_number(entry.present) for entry in machine.read(value)))
        case RangeValue():
            return range_length(value)
        case Term() if value.sort is STRING:
            return build.literal(len(value.args[0])) if value.op == "lit" else Term("str.len", (value,), INT)
        case Class() if value.kind in ENUM_KINDS:
            return build.literal(len(value.members))
    raise wrong_type(machine, "`len`", value)


def check_hashable(machine: PathMachine, key: Symbolic) -> None:
    def one(option: Symbolic) -> None:
        if isinstance(option, ListValue | DictValue):
            machine.throw(TypeError)
        if isinstance(option, TupleValue):
            for item in option.items:
                check_hashable(machine, item)
        elif option is not None and not isinstance(option, Term | Member | Class):
            raise machine.unsupported("use as a key", option)

    machine.each(key, one)


def look_up(machine: PathMachine, table: DictValue | SetValue, key: Symbolic, missing: Action) -> Symbolic:
    check_hashable(machine, key)
    entries = machine.read(table)
    cases = [(match, entry.value) for match, entry in zip(matches(machine, entries, key), entries, strict=True)]
    cases = [case for case in cases if case[0] is not FALSE]
    for match, _ in cases:
        machine.probe(match)
    return machine.branch(build.disjunction([match for match, _ in cases]), lambda: select(cases), missing)


def put(machine: PathMachine, table: DictValue | SetValue, key: Symbolic, value: Symbolic = None) -> None:
    check_hashable(machine, key)
    entries = machine.read(table)
    found = matches(machine, entries, key)
    updated = [
        entry if match is FALSE else entry._replace(value=merge(match, value, entry.value))
        for match, entry in zip(found, entries, strict=True)
    ]
    if (absent := build.negation(build.disjunction(found))) is not FALSE:
        updated.append(KeyEntry(absent, key, value))
    machine.write(table, tuple(updated))


def put_all(machine: PathMachine, table: DictValue | SetValue, pairs: Sequence[tuple[Symbolic, Symbolic]]) -> None:
    """Fills a new table. A large one of distinct literals needs no comparison of each key with every other."""
    keys = {key.args[0] for key, _ in pairs if isinstance(key, Term) and key.op == "lit"}
    if len(keys) == len(pairs) and not machine.read(table):
        table.initial = tuple(KeyEntry(TRUE, key, value) for key, value in pairs)
        return
    for key, value in pairs:
        put(machine, table, key, value)


def discard(machine: PathMachine, table: DictValue | SetValue, key: Symbolic) -> None:
    check_hashable(machine, key)
    entries = machine.read(table)
    kept = [build.conjunction((e.present, build.negation(equal(machine, e.key, key)))) for e in entries]
    pairs = zip(kept, entries, strict=True)
    machine.write(table, tuple(entry._replace(present=stays) for stays, entry in pairs if stays is not FALSE))


def to_set(machine: PathMachine, iterable: Symbolic, *, frozen: bool = False) -> SetValue:
    if isinstance(iterable, SetValue):
        return SetValue(machine.read(iterable), frozen)
    made = SetValue((), frozen)
    for_each(machine, iterable, lambda item: put(machine, made, item), any_order=True)
    return SetValue(machine.state.store.pop(made, ()), frozen)


def combine_sets(machine: PathMachine, operation: str, left: SetValue, right: SetValue) -> SetValue:
    """Applies `&`, `|`, `-` or `^`."""

    def part(one: SetValue, other: SetValue, shared: bool) -> list[KeyEntry]:
        entries = []
        for entry in machine.read(one):
            both = build.disjunction(matches(machine, machine.read(other), entry.key))
            present = build.conjunction((entry.present, both if shared else build.negation(both)))
            entries.append(KeyEntry(present, entry.key))
        return entries

    entries = list(machine.read(left)) if operation == "|" else part(left, right, operation == "&")
    if operation in "|^":
        entries += part(right, left, False)
    return SetValue(tuple(entry for entry in entries if entry.present is not FALSE), left.frozen)


def contains(machine: PathMachine, container: Symbolic, item: Symbolic) -> Symbolic:
    match container := plain(container):
        case TupleValue() | ListValue():
            cells = cells_of(machine, container)
            found = [
                build.conjunction((has_item(cells, k), equal(machine, x, item))) for k, x in enumerate(cells.items)
            ]
            for match in found:
                machine.probe(match)
            return build.disjunction(found)
        case SetValue() | DictValue():
            check_hashable(machine, item)
            return build.disjunction(matches(machine, machine.read(container), item))
        case Class() if container.kind in ENUM_KINDS and getattr(item, "cls", None) is container:
            return TRUE
        case Lazy():
            return any_item(machine, container, lambda other: equal(machine, other, item))
        case RangeValue():
            return machine.each(item, lambda option: _in_range(machine, container, plain(option)))
        case Term() if container.sort is STRING:
            return machine.each(item, lambda option: _in_text(machine, container, plain(option)))
    raise wrong_type(machine, "`in`", container)


def _in_range(machine: PathMachine, values: RangeValue, item: Symbolic) -> Term:
    if item is None or (isinstance(item, Term) and item.sort is STRING):
        return FALSE
    if not isinstance(item, Term):
        raise machine.unsupported("`in`", item, values)
    number = build.floor(item := as_number(item))
    machine.probe(item, values.start)
    machine.probe(item, values.stop)
    return build.conjunction([
        TRUE if number is item else build.equality(number, item),
        build.ordering(">=" if values.step > 0 else "<=", number, values.start),
        build.ordering("<" if values.step > 0 else ">", number, values.stop),
        build.equality(build.euclidean("mod", subtract(number, values.start), abs(values.step)), ZERO),
    ])  # fmt: skip


def _in_text(machine: PathMachine, text: Term, part: Symbolic) -> Term:
    if not isinstance(part, Term) or part.sort is not STRING:
        raise wrong_type(machine, "`in` a string", part)
    if text.op == "lit" == part.op:
        return build.literal(part.args[0] in text.args[0])
    return Term("str.contains", (text, part), BOOL)


def position(machine: PathMachine, index: Symbolic, count: Term) -> Term:
    """Returns where an index points in a sequence of `count` items, raising `IndexError` outside it."""
    number = whole(machine, index)
    negative = build.ordering("<", number, ZERO)
    if (decided := machine.decide(negative)) is not False:
        number = add(number, count) if decided else build.choice(negative, add(number, count), number)
    machine.probe(number, count)
    inside = build.ordering(">=", number, ZERO), build.ordering("<", number, count)
    machine.require(build.conjunction(inside), IndexError)
    return number


def item_at(machine: PathMachine, items: Sequence[Symbolic], index: Term) -> Symbolic:
    """Returns the item at an index that is known to be inside."""
    low, high = machine.interval(index)
    places = range(max(low, 0), min(high, len(items) - 1) + 1) if low <= high else range(0)
    machine.spend(len(places))
    return select([(build.equality(index, build.literal(k)), items[k]) for k in places]) if places else None


def get_item(machine: PathMachine, container: Symbolic, index: Symbolic) -> Symbolic:
    match container := plain(container):
        case TupleValue() | ListValue():
            items, count = cells_of(machine, container)
            return item_at(machine, items, position(machine, index, count))
        case DictValue():
            return look_up(machine, container, index, lambda: machine.throw(KeyError))
        case RangeValue(start, _, step):
            return add(start, build.product(build.literal(step), position(machine, index, range_length(container))))
        case Term("lit", (str(text),)):
            return get_item(machine, TupleValue(tuple(map(build.literal, text))), index)
        case Class() if container.kind in ENUM_KINDS:
            names = [build.literal(name) for name in container.members]
            members = (KeyEntry(TRUE, name, Member(container, build.literal(k))) for k, name in enumerate(names))
            return get_item(machine, DictValue(tuple(members)), index)
    raise wrong_type(machine, "indexing", container)


def set_item(machine: PathMachine, container: Symbolic, index: Symbolic, value: Symbolic) -> None:
    if isinstance(container, DictValue):
        put(machine, container, index, value)
    elif isinstance(container, ListValue):
        items, count = machine.read(container)
        place = position(machine, index, count)
        machine.spend(len(items) // 4)
        changed = [merge(build.equality(place, build.literal(k)), value, item) for k, item in enumerate(items)]
        machine.write(container, Cells(tuple(changed), count))
    elif isinstance(container, TupleValue | Term):
        machine.throw(TypeError)
    else:
        raise wrong_type(machine, "assignment to an item", container)


def get_slice(machine: PathMachine, container: Symbolic, ends: Sequence[Symbolic]) -> Symbolic:
    def cut(known: list[int | None]) -> Symbolic:
        if known[2] == 0:
            machine.throw(ValueError)
        part = slice(*known)
        if isinstance(container, ListValue):
            return rearranged(machine, container, lambda items: items[part])
        if isinstance(container, TupleValue):
            return with_items(machine, container, lambda items: TupleValue(tuple(items[part])))
        return build.literal(cast(Term, container).args[0][part])

    if isinstance(container, ListValue | TupleValue):
        size = len(cells_of(machine, container).items)
    elif isinstance(container, Term) and container.op == "lit" and container.sort is STRING:
        size = len(container.args[0])
    else:
        raise wrong_type(machine, "slicing", container)
    return _with_ends(machine, ends, size + 1, [], cut)


def _with_ends(
    machine: PathMachine,
    ends: Sequence[Symbolic],
    most: int,
    known: list[int | None],
    action: Callable[[list[int | None]], Symbolic],
) -> Symbolic:
    if len(known) == len(ends):
        return action(known)

    def next_end(end: int | None) -> Symbolic:
        return _with_ends(machine, ends, most, [*known, end], action)

    def one(end: Symbolic) -> Symbolic:
        if end is None:
            return next_end(None)
        # Every end past the size gives the same slice, so the outermost cases stand for them.
        return machine.by_cases(whole(machine, end), -most, most, next_end)

    return machine.each(ends[len(known)], one)


def repeated(machine: PathMachine, sequence: TupleValue | ListValue, count: Symbolic) -> Symbolic:
    def times(number: int) -> Symbolic:
        machine.spend(max(number, 0) * max(1, len(cells_of(machine, sequence).items)) // 4)
        if isinstance(sequence, TupleValue):
            return TupleValue(sequence.items * max(number, 0))
        return rearranged(machine, sequence, lambda items: [*items] * max(number, 0))

    number = whole(machine, count)
    return unrolled(machine, build.choice(build.ordering(">", number, ZERO), number, ZERO), "the count", times)
