"""Answers easy questions by evaluation alone, at a fraction of what a call to Z3 costs.

It sets the facts, then repairs each rule that breaks by moving one name. The moves are only guesses, but the answer is
not: it is `sat` once every formula that mentions a moved name has been evaluated and holds, and `unsat` if the facts
alone make one false. Anything else is left to Z3.
"""

import math
from collections.abc import Collection, Container, Iterable, Mapping
from itertools import islice
from typing import Any

from logic_actors.language.formulas import CannotTell, Formula, Move
from logic_actors.language.program import Program
from logic_actors.language.terms import BOOL, INT, REAL, STRING, Sort, Value
from logic_actors.language.values import TypedValue
from logic_actors.solver.results import Status
from logic_actors.solver.worker.backend.engine import SatResult
from logic_actors.solver.worker.search.query import Premises
from logic_actors.solver.worker.search.solution import NeedsZ3, Solution

MOST_MOVES = 5
MOST_GUESSES = 5
"""This many moves are compared for one broken rule."""
MOST_USERS = 24
"""A name that more formulas mention is not worth moving."""
LARGEST = 2**128


class LocalSearch:
    def __init__(
        self, program: Program, mentions: Mapping[str, Collection[Formula]], premises: Premises, solution: Solution
    ) -> None:
        self._program, self._mentions, self._premises = program, mentions, premises
        self._values: Any = solution
        self._fixed: Container[str] = ()
        self._tried: set[tuple[Formula, str]] = set()
        """Each name is moved at most once for a formula, so that two rules do not pull it back and forth."""

    def run(self, satisfied: Collection[Formula] = ()) -> SatResult:
        """Moves the solution until it satisfies the premises. Unless the result is `sat`, the solution is of no use.

        It must start as a solution of the stored formulas in force and of `satisfied`.
        """
        try:
            return self._search(satisfied)
        except (NeedsZ3, CannotTell):
            return SatResult(Status.UNKNOWN)

    def _search(self, satisfied: Collection[Formula]) -> SatResult:
        values, added = self._values, self._premises.added
        if len(added) > MOST_USERS:
            raise NeedsZ3
        facts = {formula.label: formula for formula in added if formula.value is not None}
        touched = {formula: None for formula in added if formula not in satisfied}
        for name, fact in facts.items():
            if values[name] != fact.value:
                touched.update(dict.fromkeys(self._users(name)))
                values[name] = fact.value
        self._fixed = facts
        broken = self._broken(touched)
        for formula in broken:
            if facts.keys() >= formula.names:
                return SatResult(Status.UNSAT, [formula, *(facts[name] for name in sorted(formula.names))])
        for _ in range(MOST_MOVES):
            if not broken:
                break
            name, newly_broken = self._repair(broken[0])
            broken = [formula for formula in broken if name not in formula.names] + newly_broken
        return SatResult(Status.UNKNOWN if broken else Status.SAT)

    def _repair(self, formula: Formula) -> tuple[str, list[Formula]]:
        """Makes the move that leaves the fewest formulas broken. Returns the moved name and those formulas."""
        values = self._values
        best: tuple[str, Value, list[Formula]] | None = None
        moves = formula.moves(values, True) if formula.moves else ()
        fresh = (move for move in moves if move.name not in self._fixed and (formula, move.name) not in self._tried)
        for move in islice(fresh, MOST_GUESSES):
            if (value := value_for(move, self._program.sort_of(move.name))) is None:
                continue
            former, values[move.name] = values[move.name], value
            broken = self._broken(self._users(move.name), len(best[2]) if best else None)
            values[move.name] = former
            if best is None or len(broken) < len(best[2]):
                best = move.name, value, broken
                if not broken:
                    break
        if best is None:
            raise NeedsZ3
        name, values[name], broken = best
        self._tried.add((formula, name))
        return name, broken

    def _users(self, name: str) -> list[Formula]:
        stored, premises = self._mentions.get(name, ()), self._premises
        if len(stored) > MOST_USERS:
            raise NeedsZ3
        users = [formula for formula in stored if formula not in premises.removed]
        return users + [formula for formula in premises.added if name in formula.names]

    def _broken(self, formulas: Iterable[Formula], enough: int | None = None) -> list[Formula]:
        """Returns the formulas that are false, and stops once it has `enough`."""
        broken = []
        for formula in formulas:
            # A formula that needs bounds has no meaning outside them, where a guess may be.
            if formula.evaluate is None or formula.needs:
                raise NeedsZ3
            if not formula.evaluate(self._values):
                broken.append(formula)
                if len(broken) == enough:
                    break
        return broken


def value_for(move: Move, sort: Sort | None) -> Value | None:
    """Returns the value of this sort that the move asks for, or None if there is none."""
    value, side = move.value, move.side
    if isinstance(value, TypedValue):
        return value
    if isinstance(value, bool | str):
        return value if sort == (BOOL if isinstance(value, bool) else STRING) else None
    if sort not in (INT, REAL) or max(abs(value.numerator), value.denominator) > LARGEST:
        return None
    if value.denominator == 1 or sort == REAL:
        return (value.numerator if value.denominator == 1 else value) + side * move.strict
    return None if side == 0 else math.ceil(value) if side > 0 else math.floor(value)
