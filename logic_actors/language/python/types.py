"""The types that annotations and declarations can state."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from logic_actors.language.python.definitions import Class
from logic_actors.language.terms import BasicSort, Value


@dataclass(frozen=True, slots=True)
class ScalarType:
    """`bool`, `int`, `float` or `str`, or a `range` or `Literal` of one of them."""

    sort: BasicSort
    values: range | tuple[Value, ...] | None = None


@dataclass(frozen=True, slots=True)
class NoneType:
    pass


@dataclass(frozen=True, slots=True)
class EnumType:
    cls: Class


@dataclass(frozen=True, slots=True)
class UnionType:
    """Two or more options, none of them a union. `None` comes first."""

    options: "tuple[Type, ...]"


@dataclass(frozen=True, slots=True)
class TupleType:
    items: "tuple[Type, ...]"


@dataclass(frozen=True, slots=True)
class ListType:
    item: "Type"
    max_length: int


@dataclass(frozen=True, slots=True)
class SetType:
    """A set of an enum, of `bool`, or of a scalar type that lists its values."""

    item: ScalarType | EnumType
    frozen: bool = False


@dataclass(frozen=True, slots=True)
class RecordType:
    """An instance of exactly this dataclass, `NamedTuple` or class with annotated fields."""

    cls: Class
    fields: "tuple[tuple[str, Type], ...]"


Type: TypeAlias = ScalarType | NoneType | EnumType | UnionType | TupleType | ListType | SetType | RecordType


def types_in(type: Type) -> Iterator[Type]:
    """Yields a type, and each one inside it."""
    yield type
    inner: Iterable[Type] = ()
    match type:
        case UnionType(inner) | TupleType(inner):
            pass
        case ListType(item) | SetType(item):
            inner = [item]
        case RecordType(_, fields):
            inner = dict(fields).values()
    for each in inner:
        yield from types_in(each)
