"""What the compiler gives the solver."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from logic_actors.language.inputs import Key
from logic_actors.language.terms import Term, Value


class Move(NamedTuple):
    """Give a name this value; or, for a number, the nearest one on that `side` of it (1 above, -1 below)."""

    name: str
    value: Value
    side: int = 0
    strict: bool = False
    """Whether the value itself will not do."""


@dataclass(eq=False, slots=True)
class Formula:
    """One thing that a source says. Exactly one of `term` and `script` is set."""

    key: Key
    names: frozenset[str]
    """Every free constant that it depends on, also through the definitions that it uses."""
    term: Term | None = None
    """True exactly when Python would evaluate the text to True without raising. For a quantity, its value."""
    script: str | None = None
    """The `assert` commands of an `smt2` text, padded so that Z3's lines and columns are the user's."""
    defined: Term | None = None
    """True exactly when evaluation does not raise. None where it never can."""
    label: str = ""
    """The name, where this is one fact or one line of Python-style declarations."""
    shared: bool = False
    """Whether it can conflict with another such formula with no name in common: SMT-LIB, or a use of a bundle's
    function, definition or sort."""
    needs: frozenset[str] = frozenset()
    """The ids of the bundles whose bounds it was expanded under."""
    evaluate: Callable[[Mapping[str, Value]], bool] | None = None
    """Whether it holds, by Python's own rules and without `term`. None for shared formulas and quantities."""
    moves: Callable[[dict[str, Value], bool], Iterator[Move]] | None = None
    """Guesses at how to make it true, or false."""
    value: Value | None = None
    """Where it is a fact that has an `evaluate`, the value that it gives to `label`."""


@dataclass(frozen=True, slots=True)
class Declaration:
    """One SMT-LIB command that declares or defines something."""

    command: str
    symbols: tuple[str, ...]
    key: Key | None
    """The source that holds it, or None for a name whose sort was inferred."""
    line: int = 1
    column: int = 1
    permanent: bool = False
    """A datatype or recursive definition, which a Z3 context can never be made to forget."""
