"""The built-in functions, those of `math`, and those that only rules have. Python checks each call's arguments."""

import ast
import inspect
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, partial

from logic_actors.language import rounding
from logic_actors.language import term_builders as build
from logic_actors.language.python.definitions import ClassKind
from logic_actors.language.python.symbolic import containers, iterables, numbers
from logic_actors.language.python.symbolic.attributes import is_instance, type_of
from logic_actors.language.python.symbolic.comparisons import equal, field_values, plain, truth
from logic_actors.language.python.symbolic.containers import whole
from logic_actors.language.python.symbolic.formatting import uncomputed_text
from logic_actors.language.python.symbolic.iterables import EMPTY, Implementation
from logic_actors.language.python.symbolic.iteration import (
    any_item,
    to_list,
    with_items,
)
from logic_actors.language.python.symbolic.machine import Keywords, PathMachine
from logic_actors.language.python.symbolic.operators import binary, number
from logic_actors.language.python.symbolic.values import (
    INFINITIES,
    UNBOUND,
    Instance,
    Lazy,
    ListValue,
    RangeValue,
    Symbolic,
    TupleValue,
)
from logic_actors.language.term_builders import FALSE, ONE, ZERO
from logic_actors.language.terms import INT, REAL, STRING, Term

_signature = cache(inspect.signature)


def apply(
    machine: PathMachine, name: str, function: Implementation, arguments: Sequence[Symbolic], keywords: Keywords
) -> Symbolic:
    """Calls an implementation, or refuses arguments that its signature does not take."""
    try:
        _signature(function).bind(machine, *arguments, **keywords)
    except TypeError:
        raise machine.unsupported(f"`{name}` with these arguments") from None
    return function(machine, *arguments, **keywords)


def _numeric(name: str, operation: Callable[[Term], Term], *, inexact: bool = False) -> Implementation:
    def function(machine: PathMachine, value: Symbolic, /) -> Symbolic:
        def one(option: Symbolic) -> Symbolic:
            if name in ("int", "float") and isinstance(text := plain(option), Term) and text.sort is STRING:
                if name == "float" and text.args[0] in ("inf", "-inf") and text.op == "lit":
                    return INFINITIES[1 if text.args[0] == "inf" else -1]
                raise machine.refusal(f"`{name}` of a string is not supported", "Pass the number itself.")
            machine.inexact |= inexact
            return operation(number(machine, option, f"`{name}`"))

        return machine.each(value, one)

    return function


def _round(machine: PathMachine, value: Symbolic, /, ndigits: Symbolic = None) -> Symbolic:
    def to_places(term: Term, places: int) -> Term:
        if term.sort is INT and places >= 0:
            return term
        machine.inexact |= term.sort is REAL
        unit = Fraction(numbers.raise_to(machine, build.literal(10), abs(places)).args[0]) ** (-1 if places > 0 else 1)
        units = rounding.nearest(build.product(term, build.literal(1 / unit)))
        return build.product(units, build.literal(int(unit) if term.sort is INT else unit))

    def one(option: Symbolic, digits: Symbolic) -> Symbolic:
        term = number(machine, option, "`round`")
        if digits is None:
            return rounding.nearest(term)
        return numbers.unrolled(machine, whole(machine, digits), "the number of digits", partial(to_places, term))

    return machine.each(value, lambda option: machine.each(ndigits, partial(one, option)))


def _divmod(machine: PathMachine, left: Symbolic, right: Symbolic, /) -> Symbolic:
    return TupleValue((binary(machine, ast.FloorDiv(), left, right), binary(machine, ast.Mod(), left, right)))


def _range(machine: PathMachine, first: Symbolic, stop: Symbolic = UNBOUND, step: Symbolic = ONE, /) -> Symbolic:
    start, end = (ZERO, whole(machine, first)) if stop is UNBOUND else (whole(machine, first), whole(machine, stop))

    def with_step(size: int) -> Symbolic:
        return RangeValue(start, end, size) if size else machine.throw(ValueError)

    return numbers.unrolled(machine, whole(machine, step), "the step", with_step)


def as_text(machine: PathMachine, value: Symbolic, /) -> Symbolic:
    """Applies `str` where that is simple, and gives text that cannot be looked at otherwise."""
    return value if isinstance(value, Term) and value.sort is STRING else uncomputed_text(machine, value)


def _replace(machine: PathMachine, original: Symbolic, /, **changes: Symbolic) -> Symbolic:
    def one(value: Symbolic) -> Symbolic:
        if not isinstance(value, Instance) or value.cls.kind is not ClassKind.DATACLASS:
            raise containers.wrong_type(machine, "`replace`", value)
        fields = zip(value.cls.fields, field_values(machine, value).items, strict=True)
        return machine.call(value.cls, (), {field.name: item for field, item in fields if field.is_parameter} | changes)

    return machine.each(original, one)


def _conditions(machine: PathMachine, values: Sequence[Symbolic], combine: Callable[[list[Term]], Term]) -> Symbolic:
    def of(items: Sequence[Symbolic]) -> Term:
        return combine([truth(machine, item) for item in items])

    gathered = len(values) == 1 and isinstance(values[0], TupleValue | ListValue | Lazy)
    return with_items(machine, values[0], of) if gathered else of(values)


def _distinct(machine: PathMachine, first: Symbolic, /, *rest: Symbolic) -> Symbolic:
    def of(items: Sequence[Symbolic]) -> Term:
        return build.negation(build.disjunction([equal(machine, a, b) for k, a in enumerate(items) for b in items[:k]]))

    return with_items(machine, TupleValue((first, *rest)) if rest else first, of)


def _parity(terms: list[Term]) -> Term:
    return build.balanced([FALSE, *terms], build.exclusive)


_BUILT_IN: dict[str, Implementation] = {
    "abs": _numeric("abs", numbers.absolute),
    "int": _numeric("int", rounding.truncate),
    "float": _numeric("float", build.to_real, inexact=True),
    "bool": lambda machine, value=FALSE, /: truth(machine, value),
    "str": as_text,
    "repr": lambda machine, value, /: uncomputed_text(machine, value),
    "round": _round,
    "divmod": _divmod,
    "pow": lambda machine, base, exp: binary(machine, ast.Pow(), base, exp),
    "min": iterables.extreme("<"),
    "max": iterables.extreme(">"),
    "sum": iterables.sum_items,
    "any": lambda machine, items, /: any_item(machine, items, partial(truth, machine)),
    "all": lambda machine, items, /: build.negation(
        any_item(machine, items, lambda item: build.negation(truth(machine, item)))
    ),
    "len": lambda machine, value, /: machine.each(value, partial(containers.length, machine)),
    "isinstance": lambda machine, value, classes, /: is_instance(machine, value, classes),
    "type": lambda machine, value, /: machine.each(value, partial(type_of, machine)),
    "range": _range,
    "enumerate": iterables.enumerated,
    "zip": iterables.zipped,
    "reversed": iterables.reversed_items,
    "map": iterables.mapped,
    "filter": iterables.filtered,
    "sorted": iterables.sorted_list,
    "next": iterables.next_item,
    "list": lambda machine, items=EMPTY, /: to_list(machine, items),
    "tuple": lambda machine, items=EMPTY, /: with_items(machine, items, lambda found: TupleValue(tuple(found))),
    "set": lambda machine, items=EMPTY, /: containers.to_set(machine, items),
    "frozenset": lambda machine, items=EMPTY, /: containers.to_set(machine, items, frozen=True),
    "dict": iterables.to_dict,
}
_MATH: dict[str, Implementation] = {
    "floor": _numeric("math.floor", build.floor),
    "ceil": _numeric("math.ceil", rounding.ceiling),
    "trunc": _numeric("math.trunc", rounding.truncate),
    "fabs": _numeric("math.fabs", lambda term: build.to_real(numbers.absolute(term)), inexact=True),
    "prod": lambda machine, items, /: iterables.fold(ast.Mult(), machine, items, ONE),
}
_IN_RULES: dict[str, Implementation] = {
    "iff": lambda machine, p, q, /: build.equality(truth(machine, p), truth(machine, q)),
    "Not": lambda machine, p, /: build.negation(truth(machine, p)),
    **dict.fromkeys(("xor", "Xor"), lambda machine, /, *values: _conditions(machine, values, _parity)),
    **dict.fromkeys(("distinct", "Distinct"), _distinct),
}
FUNCTIONS: dict[str, Implementation] = {
    f"{module}.{name}": function
    for module, table in (("builtins", _BUILT_IN), ("math", _MATH), ("rules", _IN_RULES))
    for name, function in table.items()
} | {"typing.cast": lambda machine, kind, value: value, "dataclasses.replace": _replace}
TAKE_ITERATORS = frozenset(
    [f"builtins.{name}" for name in ("sum", "any", "all", "enumerate", "sorted", "next", "min", "max")]
    + [f"builtins.{name}" for name in ("list", "tuple", "set", "frozenset", "dict")]
    + ["math.prod", "rules.xor", "rules.Xor", "rules.distinct", "rules.Distinct"]
)
"""The functions that use up their first argument at once, so that it may be an iterator."""
