"""Reads a fact's JSON value as a value of a declared type."""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any, TypeAlias, cast

from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Key
from logic_actors.language.python.symbolic.flatten import equals, joined_data, listed_values, part_of, parts
from logic_actors.language.python.types import (
    EnumType,
    ListType,
    NoneType,
    RecordType,
    ScalarType,
    SetType,
    TupleType,
    Type,
    UnionType,
)
from logic_actors.language.symbols import prefixes
from logic_actors.language.term_builders import conjunction
from logic_actors.language.terms import BOOL, INT, REAL, STRING, Term, Value
from logic_actors.language.typed.sorts import hidden
from logic_actors.language.values import Data, EnumMember, TypedValue, check_characters, python_source
from logic_actors.text import listed

Spelled: TypeAlias = Callable[[str], Value | None]
"""Gives the Bool or number that a string spells, or None."""

_SCALAR_HINTS = {BOOL: "true or false", INT: "a whole number", REAL: "a number", STRING: "a string"}


class WrongType(Exception):
    """The JSON value is none of the type's."""


class TypedFact:
    """A fact on a name that has a `TypedSort`, or on a field inside it, as `order.total` is if `order` is optional."""

    def __init__(self, leaf: str, type: Type, name: str) -> None:
        """Raises KeyError if `name` is no such field."""
        self._leaf, self._variables, self.type = leaf, hidden(leaf), type
        self._steps = [
            longer[len(shorter) :] for shorter, longer in pairwise(prefixes(name)) if len(longer) > len(leaf)
        ]
        self._guards: list[Term] = []
        for step in self._steps:
            if (found := part_of(self.type, self._variables, step)) is None:
                raise KeyError(name)
            guard, self.type, self._variables = found
            self._guards.append(guard)

    def formula(self, key: Key, label: str, data: Data) -> Formula:
        term, value = conjunction([*self._guards, equals(self.type, self._variables, data)]), TypedValue(data)
        holds, whole = partial(self._holds, value), None if self._steps else value
        return Formula(key, frozenset((self._leaf,)), term, label=label, evaluate=holds, value=whole)

    def _holds(self, wanted: TypedValue, values: Mapping[str, Value]) -> bool:
        data: Any = cast(TypedValue, values[self._leaf]).data
        for step in self._steps:
            if data is None:
                return False
            data = data.fields[step[1:]] if step[0] == "." else data[int(step[1:-1])]
        return python_source(data) == wanted


def read_fact(type: Type, given: object, spelled: Spelled) -> Data:
    match type:
        case NoneType() if given is None or given == "None":
            return None
        case ScalarType():
            return _scalar(type, given, spelled)
        case EnumType(cls):
            spellings = {value: name for name, value in cls.members.items()}
            spellings |= {prefix + name: name for name in cls.members for prefix in ("", f"{cls.name}.")}
            if isinstance(given, int | str) and not isinstance(given, bool) and given in spellings:
                return EnumMember(cls.name, spellings[given])
        case UnionType(options):
            # For `int | str`, "5" is a string.
            for reader in (lambda text: None, spelled):
                for option in options:
                    with suppress(WrongType):
                        return read_fact(option, given, reader)
        case ListType(item, most) if isinstance(given := _decoded(given), list) and len(given) <= most:
            return [read_fact(item, each, spelled) for each in given]
        case SetType(item) if isinstance(given := _decoded(given), list):
            return frozenset(read_fact(item, each, spelled) for each in given)
        case TupleType() | RecordType():
            found, wanted = dict(given_parts(type, given)), parts(type)
            if len(found) == len(wanted):
                return joined_data(type, [read_fact(part, found[suffix], spelled) for suffix, part in wanted])
    raise WrongType


def given_parts(type: TupleType | RecordType, given: object) -> Iterator[tuple[str, Any]]:
    """Yields a tuple's items from a list, or some of a record's fields from an object, as `parts` names them."""
    given = _decoded(given)
    if isinstance(type, TupleType) and isinstance(given, list) and len(given) == len(type.items):
        yield from ((f"[{k}]", item) for k, item in enumerate(given))
    elif isinstance(type, RecordType) and isinstance(given, dict) and given.keys() <= dict(type.fields).keys():
        yield from ((f".{field}", item) for field, item in given.items())
    else:
        raise WrongType


def expected(type: Type) -> str:
    """Says what a fact of this type looks like."""
    match type:
        case NoneType():
            return "null"
        case ScalarType(sort, None):
            return _SCALAR_HINTS[sort]
        case ScalarType(_, range() as values):
            return f"a whole number in {values}"
        case ScalarType() | EnumType():
            shown = (one if isinstance(one, str) else python_source(one) for one in listed_values(type))
            return f"one of {listed(f'`{one}`' for one in shown)}"
        case UnionType(options):
            return ", or ".join(map(expected, options))
        case ListType(item, most):
            return f"a list of at most {most} values, each {expected(item)}"
        case SetType(item):
            return f"a list of values, each {expected(item)}"
        case TupleType(items):
            return f"a list of {len(items)} values"
    return f"an object with {listed(f'`{field}`' for field, _ in type.fields)}"


def _scalar(type: ScalarType, given: object, spelled: Spelled) -> Value:
    value: object = given
    if isinstance(given, float) and math.isfinite(given):
        value = Fraction(Decimal(repr(given)))
    elif isinstance(given, str) and type.sort is not STRING:
        value = spelled(given)
    elif isinstance(given, str):
        check_characters(given, 0)
        value = given[1:] if given.startswith("??") else None if given.startswith("?") else given
    found: Value | None = None
    if isinstance(value, bool | str):
        found = value if type.sort is (BOOL if isinstance(value, bool) else STRING) else None
    elif isinstance(value, int | Fraction) and type.sort in (INT, REAL):
        found = Fraction(value) if type.sort is REAL else int(value) if value.denominator == 1 else None
    if found is None or (type.values is not None and found not in type.values):
        raise WrongType
    return found


def _decoded(given: object) -> object:
    """Some clients send a list or an object as JSON text."""
    if isinstance(given, str):
        with suppress(ValueError, RecursionError):
            return json.loads(given)
    return given
