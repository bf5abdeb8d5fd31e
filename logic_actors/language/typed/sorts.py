"""Splits a declared name into the names that the solver knows, and gives each its sort."""

from collections.abc import Callable, Iterator
from typing import Any

from logic_actors.language.python.symbolic.flatten import decode, equals, parts, variables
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
from logic_actors.language.terms import BOOL, DEFAULTS, INT, REAL, STRING, Term, TypedSort, Value
from logic_actors.language.values import TypedValue, python_source

_SCALARS = {BOOL: "bool", INT: "int", REAL: "float", STRING: "str"}


class FlatSort(TypedSort):
    def __init__(self, type: Type) -> None:
        super().__init__(spell_type(type), spell_type(type, in_full=True))
        self.type = type

    def variables(self, name: str) -> Iterator[Term]:
        return variables(self.type, hidden(name))

    def decode(self, name: str, read: Callable[[Term], Any]) -> Value:
        return TypedValue(decode(self.type, hidden(name), read))

    def equals(self, name: str, value: Value) -> Term:
        assert isinstance(value, TypedValue)
        return equals(self.type, hidden(name), value.data)

    def default(self) -> Value:
        return self.decode("", lambda variable: DEFAULTS[variable.sort])


def hidden(name: str) -> str:
    """Returns what the names of a typed name's variables start with. No user's name can start with a bar."""
    return f"|{name}:"


def pieces(name: str, type: Type) -> Iterator[tuple[str, Type]]:
    """Yields the name and its type, and then the same for each field or item of a record or tuple."""
    yield name, type
    if isinstance(type, RecordType | TupleType):
        for suffix, part in parts(type):
            yield from pieces(name + suffix, part)


def spell_type(type: Type, in_full: bool = False) -> str:
    """Returns the type as an annotation. `in_full` adds each class's members or fields."""
    match type:
        case NoneType():
            return "None"
        case ScalarType(sort, None):
            return _SCALARS[sort]
        case ScalarType(_, range() as values):
            return repr(values)
        case ScalarType(_, values):
            return f"Literal[{', '.join(map(python_source, values or ()))}]"
        case EnumType(cls):
            return cls.name + (f"({', '.join(cls.members)})" if in_full else "")
        case UnionType(options):
            ordered = sorted(options, key=lambda option: not in_full and isinstance(option, NoneType))
            return " | ".join(spell_type(option, in_full) for option in ordered)
        case TupleType(items):
            return f"tuple[{', '.join(spell_type(item, in_full) for item in items)}]"
        case ListType(item, most):
            return f"Annotated[list[{spell_type(item, in_full)}], MaxLen({most})]"
        case SetType(item):
            return f"set[{spell_type(item, in_full)}]"
    fields = (f"{field}: {spell_type(part, True)}" for field, part in type.fields)
    return type.cls.name + (f"({', '.join(fields)})" if in_full else "")
