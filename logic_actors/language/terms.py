"""Sorts, values, and the typed terms with SMT-LIB's semantics that Python-style rules are lowered to."""

from dataclasses import dataclass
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


Sort: TypeAlias = BasicSort | SmtSort
"""`str(sort)` is the spelling that Z3, replies and the store use, and `parse_sort` reads it back."""

# Reading a member from its enum costs several times as much as reading a global.
BOOL, INT, REAL, STRING = BasicSort.BOOL, BasicSort.INT, BasicSort.REAL, BasicSort.STRING
BASIC_SORTS = frozenset(BasicSort)

Value: TypeAlias = bool | int | Fraction | str
"""A value of a basic sort. A Real is an `int` or a `Fraction`."""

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
