"""Symbolic values. A `Term` is a `bool`, `int`, `float` or `str`, by its sort, and `None` is itself.

Lists, sets, dicts and instances compare by identity and hold only their first contents. A `PathState` holds what was
written to them since, so one value can serve many runs.
"""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from logic_actors.language.python.definitions import Class, External, Function, Site
from logic_actors.language.term_builders import TRUE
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


class KeyEntry(NamedTuple):
    """A key that a set or dict holds where `present` is true. No two present keys of one container are equal."""

    present: Term
    key: "Symbolic"
    value: "Symbolic" = None


@dataclass(eq=False, slots=True)
class ListValue:
    initial: Cells


@dataclass(eq=False, slots=True)
class SetValue:
    initial: tuple[KeyEntry, ...]
    frozen: bool = False


@dataclass(eq=False, slots=True)
class DictValue:
    initial: tuple[KeyEntry, ...]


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
    frame: "CallFrame"
    defaults: "dict[ast.expr, Symbolic]"


@dataclass(eq=False, slots=True)
class ExceptionValue:
    cls: Class | type[BaseException]
    site: Site | None = None
    """Where it was raised, once it has been."""
    instance: Instance | None = None
    """What holds the fields that its own constructor set."""


@dataclass(eq=False, slots=True)
class Lazy:
    """An iterator that is used up where it is written. `drive` calls its argument on each item."""

    drive: "Callable[[Callable[[Symbolic], object]], object]"
    sources: "tuple[Symbolic, ...] | None" = None
    """The values that its items come from, if it runs no code to make them."""
    is_view: bool = False
    """Whether it is the keys, values or items of a dict."""


@dataclass(eq=False, slots=True)
class Uncomputed:
    """A value that can be held and passed on, but not looked at, such as formatted text."""

    what: str


@dataclass(eq=False, slots=True)
class Choice:
    """One of several values, none of them a choice. Wherever it is used, exactly one guard is true."""

    options: "tuple[tuple[Term, Symbolic], ...]"


Symbolic: TypeAlias = (
    Term | Member | TupleValue | ListValue | SetValue | DictValue | Instance | RangeValue | Choice
    | Function | Class | External | Method | Closure | ExceptionValue | Lazy | Uncomputed | None
)  # fmt: skip

UNBOUND = Uncomputed("a name or field that may have no value yet")
OMITTED = Uncomputed("an argument that is left out")
APPEND_ONLY = Uncomputed("a list that is only appended to")
INFINITIES = {1: External("math.inf"), -1: External("-math.inf")}
"""By sign. They can be compared with numbers, and take part in no arithmetic."""
TEXT = Uncomputed("text that is not computed")


@dataclass(eq=False, slots=True)
class CallFrame:
    """The scope of one call, comprehension or rule. A `PathState` holds the values of its names."""

    bundle: str
    names: frozenset[str] = frozenset()
    parent: "CallFrame | None" = None
    function: Function | None = None
    owner: Class | None = None
    """The class whose body is being evaluated."""
    captured: bool = False
    """Whether a closure may read it after its call has returned."""


def options_of(value: Symbolic) -> tuple[tuple[Term, Symbolic], ...]:
    return value.options if isinstance(value, Choice) else ((TRUE, value),)


def infinite_sign(value: Symbolic) -> int:
    """Returns 1 or -1 for an infinity, and 0 for any other value."""
    return next((sign for sign, each in INFINITIES.items() if isinstance(value, External) and value == each), 0)


def describe(value: Symbolic) -> str:
    """Names a value's type for a message."""
    match value:
        case Term():
            return {"Bool": "a bool", "Int": "an int", "Real": "a float"}.get(str(value.sort), "a string")
        case Member() | Instance():
            return f"a `{value.cls.name}`"
        case External() | Class() | Function():
            return f"`{value.name.removeprefix('builtins.')}`"
        case Uncomputed():
            return value.what
        case Choice():
            return " or ".join(dict.fromkeys(describe(option) for _, option in value.options))
    return _NOUNS.get(type(value), "a function")


_NOUNS: dict[type, str] = {
    type(None): "`None`", TupleValue: "a tuple", ListValue: "a list", SetValue: "a set", DictValue: "a dict",
    RangeValue: "a range", ExceptionValue: "an exception", Lazy: "an iterator",
}  # fmt: skip
