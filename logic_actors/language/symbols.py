"""Declared symbols: their kinds, their sorts and the references to them."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from logic_actors.language.terms import Sort, Value

# SMT-LIB keeps sorts apart from terms, and a rule's `mod` is not the operator in `(mod a b)`. These prefixes keep
# the three kinds of reference apart. No user's name can start with a bar.
SORT = "|sort|"
CALL = "|call|"


class SymbolKind(Enum):
    CONSTANT = auto()
    """A free constant, whose value the solver chooses."""
    DEFINED = auto()
    """A constant with a definition."""
    CONSTRUCTOR = auto()
    """A datatype's constructor with no fields."""
    FUNCTION = auto()
    GENERIC = auto()
    """A constructor or selector with no one signature: its datatype has sort parameters, or shares its name."""
    SORT = auto()


class DeclaredBound(NamedTuple):
    """The values that `range` or `Literal` allows a name, and the id of the bundle that says so."""

    values: Sequence[Value]
    bundle: str


class SymbolInfo(NamedTuple):
    """A declared symbol. Its sorts are written out in full, with no aliases."""

    kind: SymbolKind
    sort: Sort | None = None
    """The sort of its value or result. A generic symbol and a sort have none."""
    parameters: tuple[Sort, ...] = ()
    bound: DeclaredBound | None = None


def discard(index: dict[str, dict[Any, Any]], symbol: str, member: object) -> None:
    """Removes a member from an index by symbol, and the symbol itself with its last member."""
    members = index[symbol]
    del members[member]
    if not members:
        del index[symbol]
