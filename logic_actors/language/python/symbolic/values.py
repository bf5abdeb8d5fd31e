"""Symbolic values. A `Term` is a `bool`, `int`, `float` or `str`, by its sort, and `None` is itself.

Lists, sets, dicts and instances compare by identity and hold only their first contents. A `State` holds what was
written to them since, so one value can serve many runs.
"""

import ast
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from logic_actors.language.python.definitions import Class, External, Function
from logic_actors.language.terms import Term


@dataclass(eq=False, slots=True)
class Member:
    """The member of an enum that is at `index` in `cls.members`."""

    cls: Class
    index: Term


@dataclass(eq=False, slots=True)
class TupleValue:
    items: "tuple[Symbolic, ...]"
    cls: Class | None = None
    """Its class, if it is a `NamedTuple`."""


class Cells(NamedTuple):
    """The contents of a list: the first `length` of the items."""

    items: "tuple[Symbolic, ...]"
    length: Term


class Entry(NamedTuple):
    """A key that a set or dict holds where `present` is true. No two present keys of one container are equal."""

    present: Term
    key: "Symbolic"
    value: "Symbolic" = None


@dataclass(eq=False, slots=True)
class ListValue:
    initial: Cells


@dataclass(eq=False, slots=True)
class SetValue:
    initial: tuple[Entry, ...]
    frozen: bool = False


@dataclass(eq=False, slots=True)
class DictValue:
    initial: tuple[Entry, ...]


@dataclass(eq=False, slots=True)
class Instance:
    cls: Class
    initial: "dict[str, Symbolic]"


@dataclass(eq=False, slots=True)
class RangeValue:
    start: Term
    stop: Term
    step: int


@dataclass(eq=False, slots=True)
class Method:
    """A function that is bound to its first argument. A `str` names a method of a built-in type."""

    function: Function | str
    receiver: "Symbolic"


@dataclass(eq=False, slots=True)
class Closure:
    """A lambda or an inner function, with the frame that made it."""

    node: ast.Lambda | ast.FunctionDef
    frame: Any


@dataclass(eq=False, slots=True)
class ExceptionValue:
    cls: Class | type[BaseException]


@dataclass(eq=False, slots=True)
class Opaque:
    """A value that can be held and passed on, but not looked at, such as formatted text."""

    what: str


@dataclass(eq=False, slots=True)
class Choice:
    """One of several values, none of them a choice. Wherever it is used, exactly one guard is true."""

    options: "tuple[tuple[Term, Symbolic], ...]"


Symbolic: TypeAlias = (
    Term | Member | TupleValue | ListValue | SetValue | DictValue | Instance | RangeValue | Choice
    | Function | Class | External | Method | Closure | ExceptionValue | Opaque | None
)  # fmt: skip
