"""Proves that no call of any sequence fails or escapes.

Lemmas are guessed from templates or by Z3's Spacer, and neither is trusted: only those that plain queries show to be
inductive are used.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, permutations
from typing import Any

import z3

from logic_actors.solver.worker.analysis.model_checker.queries import Queries
from logic_actors.solver.worker.analysis.model_checker.unrolling import Unrolling, parts_of, substituted
from logic_actors.solver.worker.backend.engine import Engine

MOST_GUESSES = 400
MOST_CONSTANTS = 8
_REACHED = "|reached"


class Induction:
    """A lemma is an expression about state 0 that holds in every state that a sequence goes on from."""

    def __init__(self, engine: Engine, unrolling: Unrolling, rules: Sequence[Any]) -> None:
        self._engine, self._unrolling, self._rules = engine, unrolling, list(rules)
        self._lemmas: list[Any] = []

    def proves(self, k: int, until: float) -> bool:
        """Returns whether, from any state, `k` good calls are followed only by good ones. Raises Undecided.

        That is a proof once the constructor and the first `k` calls are known to be good.
        """
        unrolling = self._unrolling
        queries = Queries(self._engine, [*self._rules, *self._lemmas])
        for done in range(k + 1):
            call = unrolling.call(done + 1)
            if queries.solve([z3.Or(call.fails, call.escapes)], until) is None:
                return True
            queries.add(call.goes_on, *self._after(self._lemmas, done + 1))
        return False

    def learn(self, guesses: Sequence[Any], until: float) -> None:
        """Keeps the largest set of the guesses that is inductive, as Houdini does. Raises Undecided."""
        unrolling = self._unrolling
        kept = list(zip(guesses, self._after(guesses, 1), strict=True))
        for k in (0, 1):
            queries = Queries(self._engine, [*self._rules, *(self._lemmas if k else ())])
            queries.add(unrolling.call(k).goes_on)
            while kept:
                assumed = [before for before, _ in kept] if k else []
                solver = queries.solve([*assumed, z3.Not(z3.And([pair[k] for pair in kept]))], until)
                if solver is None:
                    break
                model, count = solver.model(), len(kept)
                kept = [pair for pair in kept if z3.is_true(model.eval(pair[k], model_completion=True))]
                if len(kept) == count:
                    return
        self._lemmas += [before for before, _ in kept]

    def templates(self) -> list[Any]:
        """Guesses bounds from the code's own numbers, orders between variables, and the values of flags."""
        unrolling = self._unrolling
        state, parts = unrolling.state_at(0), parts_of([*unrolling.call(0), *unrolling.call(1)])
        written = {part.as_long() for part in parts if z3.is_int_value(part) and len(part.as_string()) < 20}
        constants = sorted({0, 1, *written, *(number + 1 for number in written)}, key=abs)
        constants = list(dict.fromkeys([*constants[:MOST_CONSTANTS], *constants[-MOST_CONSTANTS:]]))
        numbers = [each for each in state if z3.is_arith(each)]

        def guesses() -> Iterator[Any]:
            for flag in filter(z3.is_bool, state):
                yield from (flag, z3.Not(flag))
            yield from (each >= 0 for each in numbers)
            yield from islice((one <= other for one, other in permutations(numbers, 2)), MOST_GUESSES // 2)
            for constant in constants:
                yield from (bound for each in numbers for bound in (each >= constant, each <= constant))

        return list(islice(guesses(), MOST_GUESSES))

    def spacer(self, until: float) -> list[Any]:
        """Returns Spacer's inductive invariant, or nothing if it finds none."""
        unrolling, context = self._unrolling, self._unrolling.context
        start, step = unrolling.call(0), unrolling.call(1)
        own = {each.get_id() for k in (0, 1) for each in unrolling.state_at(k)}
        own |= {unrolling.constant(variable, k).get_id() for k in (0, 1) for variable in unrolling.inputs(k)}
        names = [each for each in _constants([*start, *step]) if each.get_id() not in own]
        before, after = ([*unrolling.state_at(k), *names] for k in (0, 1))
        reached = z3.Function(_REACHED, *(each.sort() for each in before), z3.BoolSort(context))
        known = z3.And(reached(*before), *self._lemmas, context)
        solver = z3.SolverFor("HORN", ctx=context)
        solver.set("fp.spacer.global", True)
        for clause in (
            z3.Implies(z3.And(*self._rules, start.goes_on, context), reached(*before)),
            z3.Implies(z3.And(known, step.goes_on), reached(*after)),
            z3.Implies(z3.And(known, z3.Or(step.fails, step.escapes)), z3.BoolVal(False, context)),
        ):
            solver.add(z3.ForAll(free, clause) if (free := _constants([clause])) else clause)
        if self._engine.run(solver, until) != z3.sat:
            return []
        return [solver.model().eval(reached(*before))]

    def _after(self, lemmas: Sequence[Any], k: int) -> list[Any]:
        old, new = self._unrolling.state_at(0), self._unrolling.state_at(k)
        return [substituted(lemma, old, new) for lemma in lemmas]


def _constants(expressions: Sequence[Any]) -> list[Any]:
    parts = (part for part in parts_of(expressions) if z3.is_const(part))
    return [part for part in parts if part.decl().kind() == z3.Z3_OP_UNINTERPRETED and part.decl().name() != _REACHED]
