"""The built-in functions that go through the items of their arguments."""

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

from logic_actors.language import term_builders as build
from logic_actors.language.python.symbolic import containers, numbers
from logic_actors.language.python.symbolic.comparisons import ordered, truth
from logic_actors.language.python.symbolic.containers import whole
from logic_actors.language.python.symbolic.iteration import (
    Visitor,
    cursor,
    for_each,
    rearranged,
    refuse_stop,
    to_list,
    with_items,
)
from logic_actors.language.python.symbolic.machine import Accumulator, PathMachine
from logic_actors.language.python.symbolic.merging import merge
from logic_actors.language.python.symbolic.names import bound_value
from logic_actors.language.python.symbolic.operators import binary
from logic_actors.language.python.symbolic.values import (
    UNBOUND,
    DictValue,
    Lazy,
    ListValue,
    RangeValue,
    Symbolic,
    TupleValue,
    options_of,
)
from logic_actors.language.term_builders import FALSE, ONE, ZERO
from logic_actors.language.terms import BOOL, INT, STRING, Op, Term

Implementation = Callable[..., Symbolic]
EMPTY = TupleValue(())


def extreme(op: Op) -> Implementation:
    def function(
        machine: PathMachine, first: Symbolic, /, *rest: Symbolic, key: Symbolic = None, default: Symbolic = UNBOUND
    ) -> Symbolic:
        if rest and default is not UNBOUND:
            machine.throw(TypeError)
        best = Accumulator(machine, UNBOUND)

        def visit(item: Symbolic) -> None:
            pair = TupleValue((item if key is None else machine.call(key, [item]), item))

            def challenge(held: Any) -> Symbolic:
                if held is UNBOUND:
                    return pair
                if key is not None:
                    return merge(ordered(machine, op, pair.items[0], held.items[0]), pair, held)
                # Option by option, so that an infinity that loses is gone from the result.
                winner = machine.each(item, lambda one: machine.each(held.items[1], partial(better, one)))
                return TupleValue((winner, winner))

            best.set(machine.each(best.get(), challenge))

        def better(one: Symbolic, other: Symbolic) -> Symbolic:
            return merge(ordered(machine, op, one, other), one, other)

        for_each(machine, TupleValue((first, *rest)) if rest else first, visit, any_order=key is None)

        def result(held: Any) -> Symbolic:
            if held is not UNBOUND:
                return cast(Symbolic, held.items[1])
            return bound_value(machine, default, lambda: machine.throw(ValueError))

        return machine.each(best.pop(), result)

    return function


def fold(op: ast.operator, machine: PathMachine, iterable: Symbolic, start: Symbolic) -> Symbolic:
    total = Accumulator(machine, start)
    for_each(machine, iterable, lambda item: total.set(binary(machine, op, total.get(), item)), any_order=True)
    return cast(Symbolic, total.pop())


def sum_items(machine: PathMachine, iterable: Symbolic, /, start: Symbolic = ZERO) -> Symbolic:
    return fold(ast.Add(), machine, iterable, machine.each(start, lambda one: _as_start(machine, one)))


def _as_start(machine: PathMachine, start: Symbolic) -> Symbolic:
    if not isinstance(start, Term) or start.sort is STRING:
        raise machine.unsupported("`sum` with a start that is no number")
    return start


def enumerated(machine: PathMachine, iterable: Symbolic, start: Symbolic = ZERO) -> Symbolic:
    first = whole(machine, start)

    def drive(visit: Visitor) -> None:
        count = Accumulator(machine, first)

        def one(item: Symbolic) -> None:
            count.set(numbers.add(index := count.get(), ONE))
            visit(TupleValue((index, item)))

        for_each(machine, iterable, one)
        count.pop()

    return Lazy(drive, _sources(iterable))


def _sources(*iterables: Symbolic) -> tuple[Symbolic, ...] | None:
    found = [each.sources if isinstance(each, Lazy) else (each,) for each in iterables]
    return None if None in found else tuple(source for sources in found for source in sources or ())


def _while_unchanged(machine: PathMachine, sources: Sequence[Symbolic], visit: Visitor) -> Visitor:
    """Returns a visitor for items that were taken ahead of their turns, which is right while their sources stay."""
    options = (option for source in sources for _, option in options_of(source))
    holders = [option for option in options if isinstance(option, ListValue | DictValue)]
    before = [machine.read(each) for each in holders]

    def checked(item: Symbolic) -> None:
        visit(item)
        if before != [machine.read(each) for each in holders]:
            raise machine.refusal("the loop changes what it goes through", "Go through `list(...)` of it.")

    return checked


def mapped(machine: PathMachine, function: Symbolic, first: Symbolic, /, *others: Symbolic) -> Symbolic:
    rows = zipped(machine, first, *others) if others else first

    def call(item: Any) -> Symbolic:
        return machine.call(function, item.items if others else [item])

    return _calling(machine, rows, lambda visit, item: visit(call(item)))


def filtered(machine: PathMachine, test: Symbolic, iterable: Symbolic, /) -> Symbolic:
    def step(visit: Visitor, item: Symbolic) -> None:
        passes = machine.each(test, lambda one: truth(machine, item if one is None else machine.call(one, [item])))
        machine.branch(cast(Term, passes), lambda: cast(None, visit(item)))

    return _calling(machine, iterable, step)


def _calling(machine: PathMachine, iterable: Symbolic, step: Callable[[Visitor, Symbolic], object]) -> Lazy:
    def drive(visit: Visitor) -> None:
        mark = len(machine.exits)
        try:
            for_each(machine, iterable, partial(step, visit), any_order=machine.any_order)
        finally:
            refuse_stop(machine, mark)

    return Lazy(drive)


def zipped(machine: PathMachine, /, *iterables: Symbolic, strict: Symbolic = FALSE) -> Symbolic:
    def drive(visit: Visitor, chosen: tuple[Symbolic, ...] = ()) -> Symbolic:
        if len(chosen) < len(iterables):
            return machine.each(iterables[len(chosen)], lambda one: drive(visit, (*chosen, one)))
        ahead = [each for each in chosen if isinstance(each, Lazy | DictValue)]
        if (sources := _sources(*ahead)) is None:
            raise machine.refusal("`zip` is given an iterator that runs code", "Put it in `list(...)`.")
        visit = _while_unchanged(machine, sources, visit)
        cursors = [cursor(machine, _ahead(machine, each) if each in ahead else each) for each in chosen]

        def test(k: int) -> Term:
            there = [exists(k) for exists, _ in cursors]
            uneven = (truth(machine, strict), build.disjunction(there), build.negation(build.conjunction(there)))
            machine.require(build.negation(build.conjunction(uneven)), ValueError)
            return build.conjunction(there) if there else FALSE

        machine.repeat(test, lambda k: visit(TupleValue(tuple(item(k) for _, item in cursors))))
        return None

    return Lazy(drive, _sources(*iterables))


def _ahead(machine: PathMachine, iterable: Symbolic) -> Symbolic:
    mark = len(machine.exits)
    items = to_list(machine, iterable)
    if len(machine.exits) > mark:
        raise machine.refusal("`zip` is given an iterator that can raise", "Put it in `list(...)`.")
    return items


def reversed_items(machine: PathMachine, sequence: Symbolic, /) -> Symbolic:
    def one(value: Symbolic) -> Symbolic:
        if isinstance(value, RangeValue):
            count = containers.length(machine, value)
            last = numbers.add(value.start, build.product(build.literal(value.step), numbers.subtract(count, ONE)))
            return RangeValue(last, numbers.subtract(value.start, build.literal(value.step)), -value.step)
        if not isinstance(value, TupleValue | ListValue):
            raise containers.wrong_type(machine, "`reversed`", value)
        return rearranged(machine, value, lambda items: items[::-1])

    backwards = machine.each(sequence, one)

    return Lazy(lambda visit: for_each(machine, backwards, _while_unchanged(machine, [sequence], visit)), (sequence,))


def sorted_list(
    machine: PathMachine, iterable: Symbolic, /, *, key: Symbolic = None, reverse: Symbolic = FALSE
) -> Symbolic:
    if any(getattr(option, "sort", None) not in (BOOL, INT) for _, option in options_of(reverse)):
        raise machine.refusal("Python's versions differ on a `reverse` that is no bool", "Put it in `bool(...)`.")

    def sort(items: Sequence[Symbolic]) -> list[Symbolic]:
        pairs: list[Any] = [TupleValue((item if key is None else machine.call(key, [item]), item)) for item in items]
        exits, backwards = len(machine.exits), truth(machine, reverse)
        for end in range(1, len(pairs)):
            for k in range(end, 0, -1):
                one, other = pairs[k - 1], pairs[k]
                below, above = (partial(ordered, machine, op, other.items[0], one.items[0]) for op in ("<", ">"))
                swap = cast(Term, machine.branch(backwards, above, below))
                machine.spend(2)
                if swap is FALSE:
                    break
                pairs[k - 1], pairs[k] = merge(swap, other, one), merge(swap, one, other)
        if len(machine.exits) > exits:
            raise machine.refusal("the items may not all be comparable", "Filter out `None` before you sort.")
        return [pair.items[1] for pair in pairs]

    return rearranged(machine, to_list(machine, iterable, any_order=key is None), sort)


def to_dict(machine: PathMachine, source: Symbolic = EMPTY, /, **keywords: Symbolic) -> Symbolic:
    made = DictValue(())
    update(machine, made, source, **keywords)
    return made


def update(machine: PathMachine, table: DictValue, source: Symbolic = EMPTY, /, **keywords: Symbolic) -> None:
    def put_pair(items: Sequence[Symbolic]) -> None:
        return containers.put(machine, table, *items) if len(items) == 2 else machine.throw(ValueError)

    def one(value: Symbolic) -> None:
        if not isinstance(value, DictValue):
            return for_each(machine, value, lambda pair: with_items(machine, pair, put_pair))
        for entry in machine.read(value):
            machine.branch(entry.present, partial(containers.put, machine, table, entry.key, entry.value))
        return None

    machine.each(source, one)
    for name, value in keywords.items():
        containers.put(machine, table, build.literal(name), value)


def next_item(machine: PathMachine, iterator: Symbolic, default: Symbolic = UNBOUND, /) -> Symbolic:
    if not isinstance(iterator, Lazy) or iterator.is_view:
        raise machine.unsupported("`next`", iterator)
    found = object()

    def first() -> Symbolic:
        for_each(machine, iterator, lambda item: machine.leave(found, item))
        return bound_value(machine, default, lambda: machine.throw(StopIteration))

    return machine.catch(found, first)
