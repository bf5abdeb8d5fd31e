"""The built-in functions, those of `math`, and those that only rules have. Python checks each call's arguments."""

import ast
import inspect
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, partial
from typing import Any, cast

from logic_actors.language import term_builders as build
from logic_actors.language.python.symbolic import containers, numbers
from logic_actors.language.python.symbolic.attributes import is_instance
from logic_actors.language.python.symbolic.comparisons import equal, ordered, plain, truth
from logic_actors.language.python.symbolic.containers import whole
from logic_actors.language.python.symbolic.iteration import (
    Visitor,
    any_item,
    cursor,
    for_each,
    rearranged,
    to_list,
    with_items,
)
from logic_actors.language.python.symbolic.machine import Accumulator, Keywords, Machine
from logic_actors.language.python.symbolic.merging import merge
from logic_actors.language.python.symbolic.names import bound_value
from logic_actors.language.python.symbolic.operators import binary, number
from logic_actors.language.python.symbolic.values import (
    TEXT,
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
from logic_actors.language.terms import INT, REAL, STRING, Op, Term

Implementation = Callable[..., Symbolic]
EMPTY = TupleValue(())
_signature = cache(inspect.signature)


def apply(
    machine: Machine, name: str, function: Implementation, arguments: Sequence[Symbolic], keywords: Keywords
) -> Symbolic:
    """Calls an implementation, or refuses arguments that its signature does not take."""
    try:
        _signature(function).bind(machine, *arguments, **keywords)
    except TypeError:
        raise machine.unsupported(f"`{name}` with these arguments") from None
    return function(machine, *arguments, **keywords)


def _numeric(name: str, operation: Callable[[Term], Term], *, inexact: bool = False) -> Implementation:
    def function(machine: Machine, value: Symbolic, /) -> Symbolic:
        def one(option: Symbolic) -> Term:
            if name in ("int", "float") and isinstance(text := plain(option), Term) and text.sort is STRING:
                hint = "Pass the number itself. Leave out an infinite bound, or use `None` for it."
                raise machine.refusal(f"`{name}` of a string is not supported", hint)
            machine.inexact |= inexact
            return operation(number(machine, option, f"`{name}`"))

        return machine.each(value, one)

    return function


def _round(machine: Machine, value: Symbolic, /, ndigits: Symbolic = None) -> Symbolic:
    def to_places(term: Term, places: int) -> Term:
        if term.sort is INT and places >= 0:
            return term
        machine.inexact |= term.sort is REAL
        unit = Fraction(numbers.raise_to(machine, build.literal(10), abs(places)).args[0]) ** (-1 if places > 0 else 1)
        units = numbers.nearest(build.product(term, build.literal(1 / unit)))
        return build.product(units, build.literal(int(unit) if term.sort is INT else unit))

    def one(option: Symbolic, digits: Symbolic) -> Symbolic:
        term = number(machine, option, "`round`")
        if digits is None:
            return numbers.nearest(term)
        return numbers.unrolled(machine, whole(machine, digits), "the number of digits", partial(to_places, term))

    return machine.each(value, lambda option: machine.each(ndigits, partial(one, option)))


def _divmod(machine: Machine, left: Symbolic, right: Symbolic, /) -> Symbolic:
    return TupleValue((binary(machine, ast.FloorDiv(), left, right), binary(machine, ast.Mod(), left, right)))


def _extreme(op: Op) -> Implementation:
    def function(
        machine: Machine, first: Symbolic, /, *rest: Symbolic, key: Symbolic = None, default: Symbolic = UNBOUND
    ) -> Symbolic:
        if rest and default is not UNBOUND:
            machine.throw(TypeError)
        best = Accumulator(machine, UNBOUND)

        def visit(item: Symbolic) -> None:
            pair = TupleValue((item if key is None else machine.call(key, [item]), item))

            def challenge(held: Any) -> None:
                if held is UNBOUND:
                    return best.set(pair)
                return best.set(merge(ordered(machine, op, pair.items[0], held.items[0]), pair, held))

            machine.each(best.get(), challenge)

        for_each(machine, TupleValue((first, *rest)) if rest else first, visit, any_order=key is None)

        def result(held: Any) -> Symbolic:
            if held is not UNBOUND:
                return cast(Symbolic, held.items[1])
            return bound_value(machine, default, lambda: machine.throw(ValueError))

        return machine.each(best.pop(), result)

    return function


def _fold(op: ast.operator, machine: Machine, iterable: Symbolic, start: Symbolic) -> Symbolic:
    total = Accumulator(machine, start)
    for_each(machine, iterable, lambda item: total.set(binary(machine, op, total.get(), item)), any_order=True)
    return cast(Symbolic, total.pop())


def _sum(machine: Machine, iterable: Symbolic, /, start: Symbolic = ZERO) -> Symbolic:
    return _fold(ast.Add(), machine, iterable, machine.each(start, lambda one: _as_start(machine, one)))


def _as_start(machine: Machine, start: Symbolic) -> Symbolic:
    if not isinstance(start, Term) or start.sort is STRING:
        raise machine.unsupported("`sum` with a start that is no number")
    return start


def _range(machine: Machine, first: Symbolic, stop: Symbolic = UNBOUND, step: Symbolic = ONE, /) -> Symbolic:
    start, end = (ZERO, whole(machine, first)) if stop is UNBOUND else (whole(machine, first), whole(machine, stop))

    def with_step(size: int) -> Symbolic:
        return RangeValue(start, end, size) if size else machine.throw(ValueError)

    return numbers.unrolled(machine, whole(machine, step), "the step", with_step)


def _enumerate(machine: Machine, iterable: Symbolic, start: Symbolic = ZERO) -> Symbolic:
    first = whole(machine, start)

    def drive(visit: Visitor) -> None:
        count = Accumulator(machine, first)

        def one(item: Symbolic) -> None:
            count.set(numbers.add(index := count.get(), ONE))
            visit(TupleValue((index, item)))

        for_each(machine, iterable, one)
        count.pop()

    return Lazy(drive)


def _zip(machine: Machine, /, *iterables: Symbolic, strict: Symbolic = FALSE) -> Symbolic:
    def drive(visit: Visitor, chosen: tuple[Symbolic, ...] = ()) -> Symbolic:
        if len(chosen) < len(iterables):
            return machine.each(iterables[len(chosen)], lambda one: drive(visit, (*chosen, one)))
        cursors = [cursor(machine, iterable) for iterable in chosen]

        def test(k: int) -> Term:
            there = [exists(k) for exists, _ in cursors]
            uneven = (truth(machine, strict), build.disjunction(there), build.negation(build.conjunction(there)))
            machine.require(build.negation(build.conjunction(uneven)), ValueError)
            return build.conjunction(there) if there else FALSE

        machine.repeat(test, lambda k: visit(TupleValue(tuple(item(k) for _, item in cursors))))
        return None

    return Lazy(drive)


def _reversed(machine: Machine, sequence: Symbolic, /) -> Symbolic:
    def one(value: Symbolic) -> Symbolic:
        if isinstance(value, RangeValue):
            count = containers.length(machine, value)
            last = numbers.add(value.start, build.product(build.literal(value.step), numbers.subtract(count, ONE)))
            return RangeValue(last, numbers.subtract(value.start, build.literal(value.step)), -value.step)
        if not isinstance(value, TupleValue | ListValue):
            raise containers.wrong_type(machine, "`reversed`", value)
        return rearranged(machine, value, lambda items: items[::-1])

    backwards = machine.each(sequence, one)

    def drive(visit: Visitor) -> None:
        lists = [option for _, option in options_of(sequence) if type(option) is ListValue]
        before = [machine.read(each) for each in lists]

        def checked(item: Symbolic) -> None:
            visit(item)
            if before != [machine.read(each) for each in lists]:
                raise machine.refusal("the loop changes the list that it goes through", "Go through `xs[::-1]`.")

        for_each(machine, backwards, checked)

    return Lazy(drive)


def sorted_list(
    machine: Machine, iterable: Symbolic, /, *, key: Symbolic = None, reverse: Symbolic = FALSE
) -> Symbolic:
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


def _dict(machine: Machine, source: Symbolic = EMPTY, /, **keywords: Symbolic) -> Symbolic:
    made = DictValue(())
    update(machine, made, source, **keywords)
    return made


def update(machine: Machine, table: DictValue, source: Symbolic = EMPTY, /, **keywords: Symbolic) -> None:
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


def _next(machine: Machine, iterator: Symbolic, default: Symbolic = UNBOUND, /) -> Symbolic:
    if not isinstance(iterator, Lazy) or iterator.is_view:
        raise machine.unsupported("`next`", iterator)
    found = object()

    def first() -> Symbolic:
        for_each(machine, iterator, lambda item: machine.leave(found, item))
        return bound_value(machine, default, lambda: machine.throw(StopIteration))

    return machine.catch(found, first)


def as_text(machine: Machine, value: Symbolic, /) -> Symbolic:
    """Applies `str` where that is simple, and gives text that cannot be looked at otherwise."""
    return value if isinstance(value, Term) and value.sort is STRING else TEXT


def _conditions(machine: Machine, values: Sequence[Symbolic], combine: Callable[[list[Term]], Term]) -> Symbolic:
    def of(items: Sequence[Symbolic]) -> Term:
        return combine([truth(machine, item) for item in items])

    gathered = len(values) == 1 and isinstance(values[0], TupleValue | ListValue | Lazy)
    return with_items(machine, values[0], of) if gathered else of(values)


def _distinct(machine: Machine, first: Symbolic, /, *rest: Symbolic) -> Symbolic:
    def of(items: Sequence[Symbolic]) -> Term:
        return build.negation(build.disjunction([equal(machine, a, b) for k, a in enumerate(items) for b in items[:k]]))

    return with_items(machine, TupleValue((first, *rest)) if rest else first, of)


def _parity(terms: list[Term]) -> Term:
    return build.balanced([FALSE, *terms], build.exclusive)


_BUILT_IN: dict[str, Implementation] = {
    "abs": _numeric("abs", numbers.absolute),
    "int": _numeric("int", numbers.truncate),
    "float": _numeric("float", build.to_real, inexact=True),
    "bool": lambda machine, value=FALSE, /: truth(machine, value),
    "str": as_text,
    "repr": lambda machine, value, /: TEXT,
    "round": _round,
    "divmod": _divmod,
    "pow": lambda machine, base, exp: binary(machine, ast.Pow(), base, exp),
    "min": _extreme("<"),
    "max": _extreme(">"),
    "sum": _sum,
    "any": lambda machine, items, /: any_item(machine, items, partial(truth, machine)),
    "all": lambda machine, items, /: build.negation(
        any_item(machine, items, lambda item: build.negation(truth(machine, item)))
    ),
    "len": lambda machine, value, /: machine.each(value, partial(containers.length, machine)),
    "isinstance": lambda machine, value, classes, /: is_instance(machine, value, classes),
    "range": _range,
    "enumerate": _enumerate,
    "zip": _zip,
    "reversed": _reversed,
    "sorted": sorted_list,
    "next": _next,
    "list": lambda machine, items=EMPTY, /: to_list(machine, items),
    "tuple": lambda machine, items=EMPTY, /: with_items(machine, items, lambda found: TupleValue(tuple(found))),
    "set": lambda machine, items=EMPTY, /: containers.to_set(machine, items),
    "frozenset": lambda machine, items=EMPTY, /: containers.to_set(machine, items, frozen=True),
    "dict": _dict,
}
_MATH: dict[str, Implementation] = {
    "floor": _numeric("math.floor", build.floor),
    "ceil": _numeric("math.ceil", numbers.ceiling),
    "trunc": _numeric("math.trunc", numbers.truncate),
    "fabs": _numeric("math.fabs", lambda term: build.to_real(numbers.absolute(term)), inexact=True),
    "prod": lambda machine, items, /: _fold(ast.Mult(), machine, items, ONE),
}
_IN_RULES: dict[str, Implementation] = {
    "iff": lambda machine, p, q, /: build.equality(truth(machine, p), truth(machine, q)),
    "Not": lambda machine, p, /: build.negation(truth(machine, p)),
    **dict.fromkeys(("xor", "Xor"), lambda machine, /, *values: _conditions(machine, values, _parity)),
    **dict.fromkeys(("distinct", "Distinct"), _distinct),
}
FUNCTIONS = {
    f"{module}.{name}": function
    for module, table in (("builtins", _BUILT_IN), ("math", _MATH), ("rules", _IN_RULES))
    for name, function in table.items()
}
TAKE_ITERATORS = frozenset(
    [f"builtins.{name}" for name in ("sum", "any", "all", "enumerate", "sorted", "next", "min", "max")]
    + [f"builtins.{name}" for name in ("list", "tuple", "set", "frozenset", "dict")]
    + ["math.prod", "rules.xor", "rules.Xor", "rules.distinct", "rules.Distinct"]
)
"""The functions that use up their first argument at once, so that it may be an iterator."""
