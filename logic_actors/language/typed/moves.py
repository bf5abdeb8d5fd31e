"""Proposes changes of one value that make a rule over declared types true, or false."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice

from logic_actors.language.formulas import Move
from logic_actors.language.python.symbolic.flatten import listed_values
from logic_actors.language.python.types import EnumType, ListType, NoneType, ScalarType, SetType, Type, UnionType
from logic_actors.language.terms import BOOL, INT, STRING, TypedSort, Value
from logic_actors.language.typed.variables import Variables
from logic_actors.language.values import Data, TypedValue

_MOST_TRIED = 12


def typed_moves(
    holds: Callable[[Mapping[str, Value]], bool],
    variables: Variables,
    literals: Sequence[Value],
    values: dict[str, Value],
    wanted: bool,
) -> Iterator[Move]:
    """Tries simple values of each name's type, and those next to the rule's literals and its other names' values."""
    near: list[Data] = [*literals]
    near += [now.data if isinstance(now := values[name], TypedValue) else now for name in variables.leaves]
    for name, term in variables.leaves.items():
        for data in islice(dict.fromkeys(map(TypedValue, _candidates(variables.types[name], near))), _MOST_TRIED):
            value = data if isinstance(term.sort, TypedSort) else data.data
            assert isinstance(value, Value)
            former, values[name] = values[name], value
            try:
                works = value != former and holds(values) is wanted
            finally:
                values[name] = former
            if works:
                yield Move(name, value)


def _candidates(type: Type, near: Sequence[Data]) -> Iterator[Data]:
    match type:
        case NoneType():
            yield None
        case UnionType(options):
            for option in options:
                yield from _candidates(option, near)
        case ScalarType(sort, None) if sort is STRING:
            yield from (text for text in near if isinstance(text, str))
        case ScalarType(sort, None | range() as allowed) if sort is not BOOL:
            for number in (one for one in near if isinstance(one, int | Fraction) and not isinstance(one, bool)):
                for value in (number, number + 1, number - 1):
                    if allowed is None or int(value) in allowed:
                        yield int(value) if sort is INT else Fraction(value)
        case ScalarType() | EnumType():
            yield from listed_values(type)
        case ListType():
            yield []
        case SetType(item):
            yield from (frozenset(), frozenset(listed_values(item)))
