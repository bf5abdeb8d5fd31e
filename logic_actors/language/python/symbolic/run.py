"""What symbolic execution finds."""

from dataclasses import dataclass
from typing import NamedTuple

from logic_actors.language.formulas import Cut, Draw
from logic_actors.language.python.definitions import ExceptionClass, Site
from logic_actors.language.python.symbolic.values import Symbolic
from logic_actors.language.terms import Term


class Raise(NamedTuple):
    guard: Term
    exception: ExceptionClass
    site: Site


class StubCall(NamedTuple):
    stub: str
    when: Term
    arguments: Symbolic


@dataclass(frozen=True, slots=True)
class Run:
    """For any values of the variables, exactly one holds: `returned`, one raise's guard, or one cut."""

    value: Symbolic
    """The result, where `returned` holds."""
    returned: Term
    raises: tuple[Raise, ...]
    cuts: tuple[Cut, ...]
    draws: tuple[Draw, ...]
    """In program order."""
    hidden: tuple[Term, ...]
    """The hidden variables that stand for what stubs gave. Every value of them is allowed."""
    assumed: tuple[str, ...]
    """The names of the calls that were taken to do nothing."""
    inexact: bool
    """Whether it did float arithmetic, which CPython would round."""
    stub_calls: tuple[StubCall, ...] = ()
    tells_apart: bool = False
    """Whether it compared two objects by identity."""
