"""Typed terms with SMT-LIB's semantics: what a `pyexpr` rule is lowered to."""

from fractions import Fraction
from typing import Any, TypeAlias

BOOL, INT, REAL, STRING = "Bool", "Int", "Real", "String"
BASIC_SORTS = frozenset({BOOL, INT, REAL, STRING})

Value: TypeAlias = bool | int | Fraction | str
"""A value of a basic sort. A Real is an `int` or a `Fraction`."""


class Term:
    """One node of a graph in which equal parts may be shared, so terms compare by identity.

    | `op` | `args` |
    |---|---|
    | `lit` | `(value,)` |
    | `var` | `(name,)`: a free constant, of any sort |
    | `apply` | `(symbol, *terms)`: a function, defined constant or constructor of a bundle |
    | `and` `or` `+` `*` `distinct` `str.++` | two or more terms |
    | `=` `xor` `=>` `-` `/` `div` `mod` `<` `<=` `>` `>=` `str.prefixof` `str.suffixof` `str.contains` | two terms |
    | `not` `neg` `to_real` `to_int` `str.len` | one term |
    | `ite` | three terms |

    Operands have exactly the sorts that SMT-LIB asks for: Int and Real are never mixed.
    """

    __slots__ = ("args", "op", "sort")

    def __init__(self, op: str, args: tuple[Any, ...], sort: str) -> None:
        self.op = op
        self.args = args
        self.sort = sort
