"""What the solver finds about whole Python functions."""

from enum import StrEnum
from typing import Any, NamedTuple


class FunctionRelation(StrEnum):
    SAME = "same"
    DIFFERS = "differs"
    UNKNOWN = "unknown"


class FunctionChange(NamedTuple):
    relation: FunctionRelation = FunctionRelation.UNKNOWN
    reason: str = ""
    call: str = ""
    """Python source of a call that gave `before` without the patch, and `after` with it."""
    before: str = ""
    after: str = ""
    assumed: tuple[str, ...] = ()
    """The calls that were taken to do nothing."""
    inexact: bool = False
    """Whether it computes with floats."""
    unguarded_in: str = ""
    """Its bundle, if it was edited, may differ, and is reached by no expectation or rule."""


class Case(NamedTuple):
    """A call's arguments and what it gives, as JSON data."""

    arguments: dict[str, Any]
    returns: Any = None
    raises: str = ""


class CasesResult(NamedTuple):
    cases: tuple[Case, ...] = ()
    undecided: int = 0
    """How many branches and bounds may be reachable, but have no case."""
    cuts: tuple[str, ...] = ()
    """Where the code may run past the unrolling, beyond which no case was looked for."""
    assumed: tuple[str, ...] = ()
    """The calls that were taken to do nothing."""
