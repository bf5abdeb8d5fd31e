"""Merges the values of two paths into one value, so that a run's size follows its code and not its paths."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from logic_actors.language import term_builders as build
from logic_actors.language.python.definitions import External
from logic_actors.language.python.symbolic.intervals import split_constant
from logic_actors.language.python.symbolic.paths import truth_choice
from logic_actors.language.python.symbolic.values import (
    UNBOUND,
    CallFrame,
    Cells,
    Choice,
    DictValue,
    ExceptionValue,
    Instance,
    KeyEntry,
    ListValue,
    Member,
    RangeValue,
    SetValue,
    Symbolic,
    TupleValue,
    options_of,
)
from logic_actors.language.term_builders import FALSE, TRUE
from logic_actors.language.terms import BOOL, INT, Term

Holder: TypeAlias = CallFrame | Instance | ListValue | SetValue | DictValue
Store: TypeAlias = dict[Holder, Any]
"""The contents of frames and of changed objects. Contents are replaced and never changed, so stores can share them."""


def merge(condition: Term, then: Symbolic, otherwise: Symbolic) -> Symbolic:
    if then is otherwise or condition is TRUE:
        return then
    if condition is FALSE:
        return otherwise
    if not isinstance(then, Choice) and shape(then) == shape(otherwise):
        return _merge_alike(condition, then, otherwise)
    theirs = {shape(value): (guard, value) for guard, value in _distinct(otherwise)}
    options = []
    for guard, value in _distinct(then):
        other_guard, other = theirs.pop(shape(value), (FALSE, value))
        options.append((truth_choice(condition, guard, other_guard), _merge_alike(condition, value, other)))
    options += [(truth_choice(condition, FALSE, guard), value) for guard, value in theirs.values()]
    return options[0][1] if len(options) == 1 else Choice(tuple(options))


def select(cases: Sequence[tuple[Term, Symbolic]]) -> Symbolic:
    """Returns the value of the first case whose guard is true. One must be."""

    def either(one: tuple[Term, Symbolic], other: tuple[Term, Symbolic]) -> tuple[Term, Symbolic]:
        return build.disjunction((one[0], other[0])), merge(one[0], one[1], other[1])

    return build.balanced(cases, either)[1]


def merge_terms(condition: Term, then: Term, otherwise: Term) -> Term:
    if then.sort is BOOL:
        return truth_choice(condition, then, otherwise)
    if then.op == "lit" == otherwise.op and then.args == otherwise.args:
        return then
    if then.sort is INT:
        # A counter that grows under a condition is a sum of small choices, which solvers find far easier.
        (base, step), (other_base, other_step) = split_constant(then), split_constant(otherwise)
        if base is not None and base is other_base:
            steps = merge_terms(condition, build.literal(step), build.literal(other_step))
            return build.total(base, steps)
    return build.choice(condition, then, otherwise)


def _distinct(value: Symbolic) -> list[tuple[Term, Symbolic]]:
    """Returns a value's options, with those of one shape merged."""
    found: dict[object, tuple[Term, Symbolic]] = {}
    for guard, option in options_of(value):
        if earlier := found.get(key := shape(option)):
            guard, option = build.disjunction((guard, earlier[0])), _merge_alike(guard, option, earlier[1])
        found[key] = guard, option
    return list(found.values())


def shape(value: Symbolic) -> object:
    """Values of one shape merge part by part. An object is a shape of its own, which keeps aliases exact."""
    match value:
        case Term():
            return value.sort
        case Member():
            return Member, value.cls
        case TupleValue():
            return TupleValue, len(value.items), value.cls
        case RangeValue():
            return RangeValue, value.step
        case ExceptionValue():
            return ExceptionValue, value.cls, value.site, value.instance
        case External():
            return External, value.name
    return value


def _merge_alike(condition: Term, then: Symbolic, otherwise: Any) -> Symbolic:
    if id(then) == id(otherwise):
        return then
    match then:
        case Term():
            return merge_terms(condition, then, otherwise)
        case Member():
            return Member(then.cls, merge_terms(condition, then.index, otherwise.index))
        case TupleValue():
            return TupleValue(_merge_items(condition, then.items, otherwise.items), then.cls)
        case RangeValue():
            start = merge_terms(condition, then.start, otherwise.start)
            return RangeValue(start, merge_terms(condition, then.stop, otherwise.stop), then.step)
    return then


def _merge_items(condition: Term, then: Sequence[Symbolic], otherwise: Sequence[Symbolic]) -> tuple[Symbolic, ...]:
    shared = [merge(condition, one, other) for one, other in zip(then, otherwise, strict=False)]
    return (*shared, *then[len(shared) :], *otherwise[len(shared) :])


def merge_stores(condition: Term, then: Store, otherwise: Store) -> tuple[Store, int]:
    """Returns the merged store, and how many parts were looked at."""
    merged, work = {**otherwise, **then}, 0
    for holder in [holder for holder in merged if then.get(holder) is not otherwise.get(holder)]:
        if isinstance(holder, CallFrame) or (isinstance(holder, Instance) and not holder.initial):
            if holder not in then or holder not in otherwise:
                continue  # It exists on one of the paths only.
            mine, theirs = then[holder], otherwise[holder]
        else:
            mine, theirs = then.get(holder, holder.initial), otherwise.get(holder, holder.initial)
        if isinstance(mine, dict):
            names = {**mine, **theirs}
            merged[holder] = {n: merge(condition, mine.get(n, UNBOUND), theirs.get(n, UNBOUND)) for n in names}
        elif isinstance(mine, Cells):
            length = merge_terms(condition, mine.length, theirs.length)
            merged[holder] = Cells(_merge_items(condition, mine.items, theirs.items), length)
        else:
            merged[holder] = _merge_entries(condition, mine, theirs)
        work += len(mine.items if isinstance(mine, Cells) else mine)
    return merged, work + len(merged) // 4


def _merge_entries(
    condition: Term, then: tuple[KeyEntry, ...], otherwise: tuple[KeyEntry, ...]
) -> tuple[KeyEntry, ...]:
    entries = []
    for one, other in zip(then, otherwise, strict=False):
        if one.key is not other.key:
            break
        present = truth_choice(condition, one.present, other.present)
        entries.append(KeyEntry(present, one.key, merge(condition, one.value, other.value)))
    shared = len(entries)
    for guard, rest in ((condition, then[shared:]), (build.negation(condition), otherwise[shared:])):
        entries += [entry._replace(present=build.conjunction((guard, entry.present))) for entry in rest]
    return tuple(entries)
