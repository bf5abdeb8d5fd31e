"""Sorts, values, and the typed terms with SMT-LIB's semantics that Python-style rules are lowered to."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from typing import Any, Literal, TypeAlias


class BasicSort(StrEnum):
    """A sort whose values Python can hold, so that formulas over it can be evaluated without Z3."""

    BOOL = "Bool"
    INT = "Int"
    REAL = "Real"
    STRING = "String"


@dataclass(frozen=True, slots=True)
class SmtSort:
    """Any other SMT-LIB sort, such as `(_ BitVec 8)` or a datatype, spelled with its aliases expanded."""

    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(unsafe_hash=True)
class TypedSort(ABC):
    """The sort of an optional, an enum, a set or a list. Z3 sees only scalar variables, which no reply shows."""

    text: str = field(compare=False)
    layout: str
    """The type with its classes written out. Two sorts that have the same layout have the same values."""

    def __str__(self) -> str:
        return self.text

    @abstractmethod
    def variables(self, name: str) -> "Iterator[Term]": ...

    @abstractmethod
    def decode(self, name: str, read: "Callable[[Term], Any]") -> "Value":
        """Returns the name's value, given those of its variables."""

    @abstractmethod
    def equals(self, name: str, value: "Value") -> "Term": ...

    @abstractmethod
    def default(self) -> "Value": ...


Sort: TypeAlias = BasicSort | SmtSort | TypedSort
"""`str(sort)` is the spelling that replies and the store use. Z3 and `parse_sort` read all but a `TypedSort`'s."""

# Reading a member from its enum costs several times as much as reading a global.
BOOL, INT, REAL, STRING = BasicSort.BOOL, BasicSort.INT, BasicSort.REAL, BasicSort.STRING
BASIC_SORTS = frozenset(BasicSort)

Value: TypeAlias = bool | int | Fraction | str
"""A value of a basic sort, or a `TypedValue`. A Real is an `int` or a `Fraction`."""

DEFAULTS: dict[Sort, Value] = {BOOL: False, INT: 0, REAL: 0, STRING: ""}

# A term's operator, with its `args`. These are strings because comparing with an enum's member is six times slower.
Op: TypeAlias = Literal[
    "lit",  # (value,)
    "var",  # (name,): a free constant, of any sort
    "apply",  # (symbol, *terms): a function, defined constant or constructor of a bundle
    "not", "neg", "to_real", "to_int", "str.len",  # one term
    "=", "xor", "=>", "-", "/", "div", "mod", "<", "<=", ">", ">=",  # two terms
    "str.prefixof", "str.suffixof", "str.contains",  # two terms
    "ite",  # three terms
    "and", "or", "+", "*", "distinct", "str.++",  # two or more terms
    "holds", "ready",  # (formula,) and (Z3 expression,), which only the solver builds
    "exists",  # (term, *variables), which only the solver builds too
]  # fmt: skip


def parse_sort(text: str) -> Sort:
    return BasicSort(text) if text in BASIC_SORTS else SmtSort(text)


@dataclass(eq=False, repr=False, slots=True)
class Term:
    """One node of a graph in which equal parts may be shared, so terms compare by identity.

    Operands have exactly the sorts that SMT-LIB asks for: Int and Real are never mixed.
    """

    op: Op
    args: tuple[Any, ...]
    sort: Sort
