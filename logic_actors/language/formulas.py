"""The compiler's output: formulas and declarations for the solver."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from logic_actors.language.inputs import Key
from logic_actors.language.terms import Term, Value


class Move(NamedTuple):
    """Proposes a value for a name. With `side` 1 or -1, the nearest number above or below the value also serves."""

    name: str
    value: Value
    side: int = 0
    strict: bool = False
    """Whether the number must differ from `value`."""


class Cut(NamedTuple):
    """A place where a run can pass the unrolling limit. When one does, the formula's terms mean nothing."""

    when: Term
    item: str
    line: int
    what: str
    """What runs on, and what to bound: `the loop can take over 256 turns`."""


class Draw(NamedTuple):
    """One call of a stub. Its result is made of hidden variables, whose names start with a bar."""

    stub: str
    when: Term
    """True exactly when the run reaches the call and it returns."""
    parts: Mapping[str, Term]
    """The result's scalars, by what flattening adds to a name. A scalar's only key is the empty string."""


class Raised(NamedTuple):
    """An exception that a run ended with, and where it was raised."""

    name: str
    item: str
    line: int


class TraceCall(NamedTuple):
    """One statement of a trace, and the name of the exception that it raises, if any."""

    source: str
    raises: str = ""


class Replay(NamedTuple):
    """What the interpreter saw on one assignment."""

    raised: Raised | None = None
    draws: tuple[tuple[str, str], ...] = ()
    """Each stub that was called, in order, with its result as Python source."""
    trace: tuple[TraceCall, ...] = ()
    """For an invariant, the calls that lead there."""


class CannotTell(Exception):
    """The interpreter ran past a budget, or met something that it does not model."""


@dataclass(eq=False, slots=True)
class Formula:
    """One assertion, fact or quantity of an input. Exactly one of `term` and `script` is set."""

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
    """The name that it constrains, if it is one fact or one Python-style declaration."""
    shared: bool = False
    """Whether it can conflict with another such formula with no name in common: SMT-LIB, or a use of a bundle's
    function, definition or sort."""
    needs: frozenset[str] = frozenset()
    """The ids of the bundles whose bounds it was expanded under."""
    reaches: frozenset[str] = frozenset()
    """The ids of the Python bundles whose code, classes or constants it was compiled from."""
    evaluate: Callable[[Mapping[str, Value]], bool] | None = None
    """Tests an assignment by Python's own rules, without `term`. It is None for shared formulas and quantities.
    It raises CannotTell if Python code runs too long."""
    moves: Callable[[dict[str, Value], bool], Iterator[Move]] | None = None
    """Yields changes to an assignment that may make the formula true, or false."""
    computed_moves: Callable[[dict[str, Value]], Iterator[Move]] | None = None
    """For a definition that calls code, the move that running it gives. It is kept from `moves`, since local search
    tries those on every query, and only sampling can afford to run the code."""
    value: Value | None = None
    """The value of `label`, if this is a fact that has an `evaluate`."""
    cuts: tuple[Cut, ...] = ()
    draws: tuple[Draw, ...] = ()
    """In the order of the calls. Their hidden variables are among `names`."""
    assumed: frozenset[str] = frozenset()
    """The calls that are taken to do nothing."""
    explain: Callable[[Mapping[str, Value]], Replay] | None = None
    """Runs the Python code that it calls, as `evaluate` does. It is None if it calls none."""
    constants: Callable[[], Iterable[Value]] = tuple
    """Finds the constants of that code, near which inputs are worth trying."""
    sources: tuple["Formula", ...] = ()
    """If the solver built it out of others, those of them that call Python code."""
    is_inexact: bool | None = None
    """Whether it does arithmetic that floats would round. This and the two that `parts.py` fills start as None."""
    defines: tuple[str, ...] | None = None
    parts: tuple[Any, ...] | None = None


@dataclass(frozen=True, slots=True)
class Declaration:
    """One SMT-LIB command that declares or defines something."""

    command: str
    symbols: tuple[str, ...]
    key: Key | None
    """The input that holds it, or None for a name whose sort was inferred."""
    line: int = 1
    column: int = 1
    permanent: bool = False
    """Whether it is a datatype or a recursive definition, which a Z3 context cannot forget."""
