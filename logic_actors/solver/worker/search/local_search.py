"""Answers easy questions by evaluation alone, at a fraction of what a visit to Z3 costs.

It sets the facts, then mends each rule that breaks by moving one name. The moves are only guesses, but the answer is
not: it is `sat` once every formula that mentions a moved name has been evaluated and holds, and `unsat` if the facts
alone make one false. Anything else is left to Z3.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from typing import Any

from logic_actors.language.formulas import Formula, Move
from logic_actors.language.program import Program
from logic_actors.language.terms import BOOL, INT, REAL, STRING, Sort, Value
from logic_actors.solver.worker.search.query import Premises
from logic_actors.solver.worker.search.solution import Solution, Unvalued

MOST_MOVES = 5
MOST_GUESSES = 5
"""For one broken rule."""
MOST_USERS = 24
"""A name that more formulas mention is not worth moving."""
LARGEST = 2**128


class LocalSearch:
    def __init__(
        self, program: Program, mentions: Mapping[str, Collection[Formula]], premises: Premises, solution: Solution
    ) -> None:
        self._program, self._mentions, self._premises = program, mentions, premises
        self._values: Any = solution
        self._moved: set[str] = set()

    def run(self) -> Collection[Formula] | None:
        """A conflict; or nothing, once the solution satisfies the premises; or None if it cannot tell."""
        try:
            return self._search()
        except Unvalued:
            return None

    def _search(self) -> Collection[Formula] | None:
        values, added = self._values, self._premises.added
        if len(added) > MOST_USERS:
            return None
        facts = {formula.label: formula for formula in added if formula.value is not None}
        touched = dict.fromkeys(added)
        for name, fact in facts.items():
            if values[name] != fact.value:
                touched.update(dict.fromkeys(self._users(name)))
                values[name] = fact.value
        self._moved.update(facts)
        broken = self._broken(touched)
        for formula in broken:
            if facts.keys() >= formula.names:
                return [formula, *(facts[name] for name in sorted(formula.names))]
        for _ in range(MOST_MOVES):
            if not broken:
                break
            if (mended := self._mend(broken[0])) is None:
                return None
            name, newly_broken = mended
            broken = [formula for formula in broken if name not in formula.names] + newly_broken
        return None if broken else ()

    def _mend(self, formula: Formula) -> tuple[str, list[Formula]] | None:
        """Makes the move that leaves the fewest formulas broken. Gives its name, and those formulas."""
        values = self._values
        best: tuple[str, Value, list[Formula]] | None = None
        moves = formula.moves(values, True) if formula.moves else ()
        for move in islice((move for move in moves if move.name not in self._moved), MOST_GUESSES):
            if (value := _of_sort(move, self._program.sort_of(move.name))) is None:
                continue
            former, values[move.name] = values[move.name], value
            broken = self._broken(self._users(move.name))
            values[move.name] = former
            if best is None or len(broken) < len(best[2]):
                best = move.name, value, broken
                if not broken:
                    break
        if best is None:
            return None
        name, values[name], broken = best
        self._moved.add(name)
        return name, broken

    def _users(self, name: str) -> list[Formula]:
        stored, premises = self._mentions.get(name, ()), self._premises
        if len(stored) > MOST_USERS:
            raise Unvalued
        users = [formula for formula in stored if formula not in premises.removed]
        return users + [formula for formula in premises.added if name in formula.names]

    def _broken(self, formulas: Iterable[Formula]) -> list[Formula]:
        broken = []
        for formula in formulas:
            # A formula that needs bounds has no meaning outside them, where a guess may be.
            if formula.evaluate is None or formula.needs:
                raise Unvalued
            if not formula.evaluate(self._values):
                broken.append(formula)
        return broken


def _of_sort(move: Move, sort: Sort | None) -> Value | None:
    value, side = move.value, move.side
    if isinstance(value, bool | str):
        return value if sort == (BOOL if isinstance(value, bool) else STRING) else None
    if sort not in (INT, REAL) or max(abs(value.numerator), value.denominator) > LARGEST:
        return None
    if value.denominator == 1 or sort == REAL:
        return (value.numerator if value.denominator == 1 else value) + side * move.strict
    return None if side == 0 else math.ceil(value) if side > 0 else math.floor(value)
