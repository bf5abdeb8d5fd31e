"""What a name in a Python bundle stands for, and the error for what cannot be known."""

import ast
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, TypeAlias
from weakref import WeakValueDictionary

from logic_actors.errors import Code


class Site(NamedTuple):
    """A line of a bundle. `bundle` is empty for the rule or claim that is being evaluated."""

    bundle: str
    line: int


class CodeRefusal(Exception):
    """Code that an item reached cannot be read exactly. `problem` is a phrase, and `hint` says what to do."""

    def __init__(self, site: Site, problem: str, hint: str, code: Code = Code.UNSUPPORTED, column: int = 1) -> None:
        super().__init__(problem)
        self.site = site
        self.problem = problem
        self.hint = hint
        self.code = code
        self.column = column


class FunctionKind(Enum):
    PLAIN = auto()
    PROPERTY = auto()
    STATIC = auto()
    CLASS = auto()


class ClassKind(Enum):
    PLAIN = auto()
    DATACLASS = auto()
    NAMED_TUPLE = auto()
    ENUM = auto()
    INT_ENUM = auto()
    STR_ENUM = auto()
    EXCEPTION = auto()


ENUM_KINDS = (ClassKind.ENUM, ClassKind.INT_ENUM, ClassKind.STR_ENUM)


@dataclass(eq=False, slots=True)
class Function:
    """A function or method that is no generator, and whose decorators are all understood."""

    name: str
    """As in `backoff` or `Clock.send`."""
    site: Site
    node: ast.FunctionDef
    local_names: frozenset[str]
    kind: FunctionKind = FunctionKind.PLAIN
    owner: "Class | None" = None
    is_stub: bool = False
    """Whether its body is `...`, so that a call gives any value of its return type."""
    setter: "Function | None" = None
    """For a property, the method that `@name.setter` decorates."""


@dataclass(eq=False, slots=True)
class Constant:
    """A top-level or class-level name that is bound once. Its value is `value`, indexed by each step of `path`."""

    name: str
    site: Site
    value: ast.expr
    path: tuple[tuple[int, int], ...] = ()
    """For `A, B = value`, the position of this name and the number of names, at each level of unpacking."""
    owner: "Class | None" = None
    """The class whose earlier names `value` sees."""


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    site: Site
    annotation: ast.expr
    default: ast.expr | None = None
    factory: ast.expr | None = None
    """The `default_factory` of a dataclass field."""
    keyword_only: bool = False
    is_parameter: bool = True
    """False for `init=False`."""


@dataclass(eq=False, slots=True)
class Class:
    """A class with at most one base, whose instances behave as their plain methods and fields say."""

    name: str
    site: Site
    node: ast.ClassDef
    kind: ClassKind = ClassKind.PLAIN
    base: "Class | type[BaseException] | None" = None
    attributes: "dict[str, Definition]" = field(default_factory=dict)
    """Those of its own body. `Codebase.attribute` also searches the bases."""
    fields: tuple[Field, ...] = ()
    """The annotated fields, inherited ones first."""
    members: dict[str, int | str] = field(default_factory=dict)
    """An enum's members and their values, in order. No two have the same value."""
    frozen: bool = False
    ordered: bool = False

    @property
    def parameters(self) -> list[Field]:
        """The fields that the constructor of a dataclass or a `NamedTuple` takes."""
        return [field for field in self.fields if field.is_parameter]

    def lineage(self) -> "list[Class]":
        """Returns the class and those of its bases that a bundle defines, nearest first."""
        return [self, *self.base.lineage()] if isinstance(self.base, Class) else [self]


@dataclass(frozen=True, slots=True)
class External:
    """Something that no bundle defines, by its full name: `builtins.abs`, `math.floor` or `cache`."""

    name: str


def is_outside_object(name: str) -> bool:
    """Whether an external name stands for an object that was made or passed in, as `<db>` does. It is never `None`."""
    return name.startswith("<") and name.endswith(">")


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A name whose value cannot be known. Reaching it is refused."""

    site: Site
    problem: str
    hint: str

    def refusal(self) -> CodeRefusal:
        return CodeRefusal(self.site, self.problem, self.hint)


Definition: TypeAlias = Function | Constant | Class | External | Unreadable
ExceptionClass: TypeAlias = Class | type[BaseException]


class ImportedError(Exception):
    """The base of what stands for an exception class that no bundle defines. Its real bases are not known."""


_IMPORTED = WeakValueDictionary[str, type[ImportedError]]()


def imported_exception(name: str) -> type[ImportedError] | None:
    """Returns the stand-in for an imported name that is raised or caught, if it is spelt as a class is."""
    short = name.rpartition(".")[2]
    if name.startswith("builtins.") or not short[:1].isupper() or short.isupper():
        return None
    return _IMPORTED.setdefault(name, type(short, (ImportedError,), {"__qualname__": name}))


def exception_name(exception: ExceptionClass) -> str:
    return exception.name if isinstance(exception, Class) else exception.__name__
