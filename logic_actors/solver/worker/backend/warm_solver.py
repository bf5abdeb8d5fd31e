"""A Z3 solver that stays loaded between checks."""

from collections.abc import Collection
from functools import partial
from typing import Any

import z3
from z3 import z3core as c

from logic_actors.language.formulas import Formula
from logic_actors.solver.worker.backend.encode import Ast, Asts, array

NO_PREPROCESSING = dict.fromkeys(("propagate_values", "elim_unconstrained", "solve_eqs", "bound_simplifier"), False)
"""Preprocessing cannot simplify formulas that are guarded by selectors."""


class WarmSolver:
    """An incremental solver in which each formula is switched on by a selector that no user text can name.

    Z3 unfolds a call of a recursive function whether or not its formula is on, and one that never returns can be a
    conflict by itself (`f(1) = 1 + f(1)`). So such a formula is never left switched off, and is in every core.
    """

    def __init__(self, asts: Asts) -> None:
        self.solver = z3.SimpleSolver(asts.context)
        self.solver.set(ctrl_c=False, **NO_PREPROCESSING)
        self.solver.push()
        self.interrupt = partial(c.Z3_solver_interrupt, asts.ref, self.solver.solver)
        self.uses = 0
        self._asts = asts
        self._selectors: list[Any] = []
        self._slots: dict[int, int] = {}
        self._loaded: dict[Formula, Ast] = {}
        self._in_slot: list[Formula] = []
        self._always_on: list[Formula] = []

    def select(self, formulas: Collection[Formula]) -> Any:
        """Loads the formulas that are new, and returns the selectors to assume."""
        asts, loaded = self._asts, self._loaded
        # Formulas that are switched off still cost time in every check.
        if len(loaded) > 1.5 * len(formulas) + 40 or (self._always_on and set(self._always_on).difference(formulas)):
            self.clear()
        chosen = []
        for formula in formulas:
            selector = loaded.get(formula)
            if selector is None:
                body = asts.of(formula)
                selector = loaded[formula] = self._selector(len(loaded))
                self._in_slot.append(formula)
                if formula.shared and asts.has_recursion:
                    self._always_on.append(formula)
                c.Z3_solver_assert(asts.ref, self.solver.solver, c.Z3_mk_implies(asts.ref, selector, body))
            chosen.append(selector)
        return array(chosen)

    def core(self) -> list[Formula]:
        ref = self._asts.ref
        vector = z3.AstVector(c.Z3_solver_get_unsat_core(ref, self.solver.solver), self._asts.context)
        slots = [self._slots[c.Z3_ast_vector_get(ref, vector.vector, k).value] for k in range(len(vector))]
        core = [self._in_slot[slot] for slot in sorted(slots)]
        return list(dict.fromkeys(core + self._always_on)) if self._always_on else core

    def clear(self) -> None:
        if self._loaded:
            c.Z3_solver_pop(self._asts.ref, self.solver.solver, 1)
            c.Z3_solver_push(self._asts.ref, self.solver.solver)
            self._loaded.clear()
            self._in_slot.clear()
            self._always_on.clear()
            self.uses += 1

    def _selector(self, slot: int) -> Ast:
        if slot == len(self._selectors):
            # No user's name has a bar. Z3's "fresh" constants would not do: they equal any of the same spelling.
            self._selectors.append(z3.Bool(f"|on {slot}", self._asts.context))
            self._slots[self._selectors[slot].ast.value] = slot
        return self._selectors[slot].ast
