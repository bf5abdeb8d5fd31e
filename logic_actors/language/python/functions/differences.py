"""Runs two versions of a function on the same symbolic arguments, and builds the conditions for a difference."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from logic_actors.language import term_builders as build
from logic_actors.language.formulas import Cut
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import Class, CodeRefusal, ExceptionClass, Function
from logic_actors.language.python.functions.signatures import TypedSignature
from logic_actors.language.python.symbolic.comparisons import has_item, member_part
from logic_actors.language.python.symbolic.executor import UNROLLINGS, Executor
from logic_actors.language.python.symbolic.run import Run
from logic_actors.language.python.symbolic.values import (
    Cells,
    Choice,
    DictValue,
    Instance,
    KeyEntry,
    ListValue,
    Member,
    RangeValue,
    SetValue,
    Symbolic,
    TupleValue,
    describe,
    infinite_sign,
    options_of,
)
from logic_actors.language.term_builders import FALSE, TRUE
from logic_actors.language.terms import Term
from logic_actors.limits import Limits

_MOST_PARTS = 50_000
_DEEPEST = 50


@dataclass(frozen=True, slots=True)
class Version:
    codebase: Codebase
    function: Function


@dataclass(frozen=True, slots=True)
class Difference:
    """Where a run is cut, the terms mean nothing. Elsewhere they are true at least wherever the versions differ."""

    runs: tuple[Run, Run]
    in_outcome: Term
    in_effects: Term
    """They leave their arguments in different states, or call stubs differently."""
    unseen: str
    """A value that could not be compared, and so counts as different."""
    depends_on_aliases: bool
    """Whether passing one object twice, which was not tried, could matter."""

    @property
    def cuts(self) -> list[Cut]:
        return [cut for run in self.runs for cut in run.cuts]


def difference(
    signature: TypedSignature, first: Version, second: Version, limits: Limits, unrollings: Sequence[int] = UNROLLINGS
) -> Difference:
    """The signature is the first version's. Raises CodeRefusal."""
    given: list[list[Symbolic]] = [[each.symbolic() for each in signature.parameters] for _ in range(2)]
    given[1] = [_translated(value, second) for value in given[1]]
    executors, runs = [], []
    for version, values in zip((first, second), given, strict=True):
        pairs = list(zip(signature.parameters, values, strict=True))
        positional = [value for each, value in pairs if each.by_position]
        executors.append(Executor(version.codebase, limits))
        executors[-1].unrollings = unrollings
        runs.append(
            executors[-1].call(version.function, positional, {p.name: v for p, v in pairs if not p.by_position})
        )
    one, other = runs
    likeness = _Likeness(executors[0].contents, executors[1].contents)
    values_differ = FALSE
    if FALSE not in (one.returned, other.returned):
        values_differ = build.conjunction((one.returned, build.negation(likeness.of(one.value, other.value))))
    raised = [
        (_raising(one, kind), _raising(other, kind)) for kind in sorted({*map(_lineage, _exceptions(one, other))})
    ]
    in_outcome = build.disjunction([values_differ, *(build.exclusive(*pair) for pair in raised)])
    objects = [[part for value in values for part in _objects(value)] for values in given]
    writes = any(e.contents(o) is not o.initial for e, some in zip(executors, objects, strict=True) for o in some)
    unseen = likeness.unseen
    alike = [likeness.of(a, b) for a, b in zip(*objects, strict=True)] if writes else []
    kinds = [describe(part) for part in objects[0]]
    aliases = len(set(kinds)) < len(kinds) and (writes or one.tells_apart or other.tells_apart)
    in_effects = build.negation(build.conjunction([*alike, _same_calls(likeness, one, other)]))
    return Difference((one, other), in_outcome, in_effects, unseen, aliases)


def _exceptions(*runs: Run) -> Iterator[ExceptionClass]:
    return (each.exception for run in runs for each in run.raises)


def _lineage(exception: ExceptionClass) -> tuple[str, ...]:
    if not isinstance(exception, Class):
        return (exception.__qualname__,)
    return (exception.name, *(_lineage(exception.base) if exception.base else ()))


def _raising(run: Run, kind: tuple[str, ...]) -> Term:
    return build.disjunction([each.guard for each in run.raises if _lineage(each.exception) == kind])


def _same_calls(likeness: "_Likeness", one: Run, other: Run) -> Term:
    """Both runs name their draws alike, which is right only if they make the same calls in the same order."""
    parts = []
    calls: list[tuple[Sequence[Any], Sequence[Any]]] = [(one.draws, other.draws), (one.stub_calls, other.stub_calls)]
    for mine, theirs in calls:
        if [each.stub for each in mine] != [each.stub for each in theirs]:
            return FALSE
        parts += [build.equality(a.when, b.when) for a, b in zip(mine, theirs, strict=True)]
    for a, b in zip(one.stub_calls, other.stub_calls, strict=True):
        parts.append(build.implication(a.when, likeness.of(a.arguments, b.arguments)))
    return build.conjunction(parts)


def _objects(value: Symbolic) -> Iterator[Instance | ListValue | SetValue]:
    for _, option in options_of(value):
        if isinstance(option, Instance | ListValue | SetValue):
            yield option
        inner: Sequence[Symbolic] = ()
        if isinstance(option, Instance):
            inner = list(option.initial.values())
        elif isinstance(option, ListValue | TupleValue):
            inner = option.items if isinstance(option, TupleValue) else option.initial.items
        for part in inner:
            yield from _objects(part)


def _translated(value: Symbolic, version: Version) -> Symbolic:
    """Returns an argument with the classes that the other version has under the same names."""

    def counterpart(cls: Class) -> Class:
        found = version.codebase.resolve(version.function.site.bundle, cls.name)
        found = found if isinstance(found, Class) else version.codebase.resolve(cls.site.bundle, cls.name)
        same_fields = isinstance(found, Class) and [f.name for f in found.fields] == [f.name for f in cls.fields]
        if not isinstance(found, Class) or not same_fields or found.kind is not cls.kind:
            raise CodeRefusal(cls.site, f"the fields of `{cls.name}` are not the same", "Compare them in a claim.")
        if lacking := cls.members.keys() - found.members.keys():
            problem = f"`{cls.name}.{min(lacking)}` exists on one side only"
            raise CodeRefusal(cls.site, problem, "Ask what the function gives for it.")
        return found

    def convert(value: Symbolic) -> Symbolic:
        match value:
            case Choice(options):
                return Choice(tuple((guard, convert(option)) for guard, option in options))
            case Member(cls):
                other = counterpart(cls)
                places = [list(other.members).index(name) for name in cls.members]
                moved: Any = value.index if places == [*range(len(places))] else member_part(value, places)
                return Member(other, moved)
            case TupleValue(items, record):
                return TupleValue(tuple(map(convert, items)), record and counterpart(record))
            case Instance(cls, fields):
                return Instance(counterpart(cls), {name: convert(item) for name, item in fields.items()})
            case ListValue(Cells(items, length)):
                return ListValue(Cells(tuple(map(convert, items)), length))
            case SetValue(entries, frozen):
                return SetValue(tuple(entry._replace(key=convert(entry.key)) for entry in entries), frozen)
        return value

    return convert(value)


class _Likeness:
    """Builds terms that are true only where two values have the same type and the same value, part by part."""

    def __init__(self, mine: Callable[[Any], Any], theirs: Callable[[Any], Any]) -> None:
        self._mine = mine
        self._theirs = theirs
        self._parts = 0
        self.unseen = ""

    def of(self, one: Symbolic, other: Symbolic, depth: int = 0) -> Term:
        self._parts += 1
        if self._parts > _MOST_PARTS or depth > _DEEPEST:
            self.unseen = "a value that is too large"
            return FALSE
        if isinstance(one, Choice) or isinstance(other, Choice):
            pairs = [(a, x, b, y) for a, x in options_of(one) for b, y in options_of(other)]
            return build.disjunction([build.conjunction((a, b, self.of(x, y, depth))) for a, x, b, y in pairs])
        if sign := infinite_sign(one):
            return build.literal(sign == infinite_sign(other))
        if not isinstance(one, Term | Member | TupleValue | ListValue | SetValue | DictValue | Instance | RangeValue):
            if one is not None:
                self.unseen = describe(one)
            return build.literal(one is None and other is None)
        names = [getattr(getattr(value, "cls", None), "name", None) for value in (one, other)]
        return self._alike(one, other, depth + 1) if type(one) is type(other) and names[0] == names[1] else FALSE

    def _all(self, ones: Sequence[Symbolic], others: Sequence[Symbolic], depth: int) -> Term:
        if len(ones) != len(others):
            return FALSE
        return build.conjunction([self.of(one, other, depth) for one, other in zip(ones, others, strict=True)])

    def _alike(self, one: Any, other: Any, depth: int) -> Term:
        match one:
            case Term():
                return (TRUE if one is other else build.equality(one, other)) if one.sort is other.sort else FALSE
            case Member():
                listed = list(other.cls.members.items())
                places = [listed.index(each) if each in listed else -1 for each in one.cls.members.items()]
                return self.of(member_part(one, places), other.index)
            case TupleValue():
                same_fields = not one.cls or [f.name for f in one.cls.fields] == [f.name for f in other.cls.fields]
                return self._all(one.items, other.items, depth) if same_fields else FALSE
            case RangeValue():
                ends = self._all((one.start, one.stop), (other.start, other.stop), depth)
                return ends if one.step == other.step else FALSE
        mine, theirs = self._mine(one), self._theirs(other)
        if isinstance(one, Instance):
            return (
                self._all(list(mine.values()), [theirs.get(n) for n in mine], depth) if {*mine} == {*theirs} else FALSE
            )
        if isinstance(one, ListValue):
            pairs = enumerate(zip(mine.items, theirs.items, strict=False))
            items = [build.implication(has_item(mine, k), self.of(a, b, depth)) for k, (a, b) in pairs]
            return build.conjunction([build.equality(mine.length, theirs.length), *items])
        if isinstance(one, SetValue) and one.frozen != other.frozen:
            return FALSE
        return self._entries(mine, theirs, depth, ordered=isinstance(one, DictValue))

    def _entries(self, mine: Sequence[KeyEntry], theirs: Sequence[KeyEntry], depth: int, *, ordered: bool) -> Term:
        def places(entries: Sequence[KeyEntry]) -> list[Term]:
            counts = [build.ZERO]
            for entry in entries:
                counts.append(build.total(counts[-1], build.choice(entry.present, build.ONE, build.ZERO)))
            return counts

        here, there = places(mine), places(theirs)
        parts = [build.equality(here[-1], there[-1])]
        for entry, place in zip(mine, here, strict=False):
            found = []
            for twin, its_place in zip(theirs, there, strict=False):
                if (in_place := build.equality(place, its_place) if ordered else TRUE) is not FALSE:
                    same = self._all(entry[1:], twin[1:], depth)
                    found.append(build.conjunction((twin.present, in_place, same)))
            parts.append(build.implication(entry.present, build.disjunction(found)))
        return build.conjunction(parts)
