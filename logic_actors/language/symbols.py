"""Declared symbols: their kinds, their sorts and the references to them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from logic_actors.language.terms import Sort, Value

# SMT-LIB keeps sorts apart from terms, and a rule's `mod` is not the operator in `(mod a b)`. These prefixes keep
# the three kinds of reference apart. No user's name can start with a bar.
SORT = "|sort|"
CALL = "|call|"
# An input with a CODE reference is compiled from that name's Python code. One with a ROOT reference has a name or a
# call that starts with it, which would mean something else if it became a record or a name of Python code.
CODE = "|code|"
ROOT = "|root|"

_STEP = re.compile(r"""[^.\[]+|\[(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\]'"])*\]""")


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
    RECORD = auto()
    """A record or tuple, each of whose fields or items is a symbol of its own."""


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


def prefixes(name: str) -> Iterator[str]:
    """Yields `a`, `a.b` and `a.b[0]` for the last of these."""
    return (name[: step.end()] for step in _STEP.finditer(name))


def root_of(name: str) -> str:
    return name if name.isidentifier() else next(prefixes(name), name)


def root_references(names: Iterable[str], called: Iterable[str] = ()) -> list[str]:
    """Returns an input's ROOT references, given its names and the names that it calls."""
    found = [ROOT + part for name in names if not name.isidentifier() for part in prefixes(name) if part != name]
    return found + [ROOT + part for name in called for part in prefixes(name)]


def discard(index: dict[str, dict[Any, Any]], symbol: str, member: object) -> None:
    """Removes a member from an index by symbol, and the symbol itself with its last member."""
    members = index[symbol]
    del members[member]
    if not members:
        del index[symbol]
