"""Replays a rule or claim that calls Python code, on the values of a solution."""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from logic_actors.language.formulas import CannotTell, Draw, Formula, Raised, Replay
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.interpreter.constants import constants_under
from logic_actors.language.python.interpreter.display import source_of
from logic_actors.language.python.interpreter.interpreter import Interpreter, Returned
from logic_actors.language.python.interpreter.outside import Drawn
from logic_actors.language.term_values import TermValues
from logic_actors.language.terms import Term, Value

_Values = Mapping[str, Value]
STEPS = 100_000


def reached(draws: Sequence[Draw], variable: Callable[[Term], Any]) -> Iterator[Drawn]:
    """Yields the draws that a run makes when its variables have these values."""
    values = TermValues(variable)
    for draw in draws:
        if values.of(draw.when):
            yield Drawn(draw.stub, {suffix: values.of(term) for suffix, term in draw.parts.items()})


@dataclass(frozen=True, slots=True)
class Replayer:
    codebase: Codebase
    claim: ast.expr
    draws: tuple[Draw, ...]
    name: Callable[[_Values, str], Any]
    """Gives the interpreter's value for a name of the model, or raises KeyError if it is none."""
    variable: Callable[[_Values, Term], Any]
    """Gives the value of a variable of the draws' terms."""

    def attach(self, formula: Formula) -> None:
        formula.evaluate, formula.explain, formula.draws = self.holds, self.explain, self.draws
        formula.constants = partial(constants_under, self.codebase, "", self.claim)

    def holds(self, values: _Values) -> bool:
        outcome = self.run(values)[0]
        return isinstance(outcome, Returned) and bool(outcome.value)

    def explain(self, values: _Values) -> Replay:
        outcome, results = self.run(values)
        draws = tuple((stub, _shown(result)) for stub, result in results)
        return Replay(outcome if isinstance(outcome, Raised) else None, draws)

    def run(self, values: _Values, *, doubles: bool = False) -> tuple[Returned | Raised, list[tuple[str, Any]]]:
        """Returns how the claim ends, and what its stubs gave. Raises CannotTell."""
        draws = reached(self.draws, partial(self.variable, values))
        interpreter = Interpreter(self.codebase, draws, steps=STEPS, doubles=doubles)
        return interpreter.evaluate(self.claim, partial(self.name, values)), interpreter.outside.results


def _shown(result: Any) -> str:
    try:
        return source_of(result)
    except CannotTell:
        return "..."
