"""Decides one invariant, by turns of bounded search and of ever stronger attempts at a proof."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import z3

from logic_actors.language.formulas import CannotTell, Formula
from logic_actors.language.python.sequences.replay import TraceReplayer
from logic_actors.language.units.invariant import InvariantFormula
from logic_actors.solver.replayed import Replayed
from logic_actors.solver.results import ExpectationStatus, Reason
from logic_actors.solver.worker.analysis.cores import Undecided
from logic_actors.solver.worker.analysis.model_checker.bounded import BoundedSearch, Candidate
from logic_actors.solver.worker.analysis.model_checker.explicit import shortest_trace
from logic_actors.solver.worker.analysis.model_checker.induction import Induction
from logic_actors.solver.worker.analysis.model_checker.unrolling import Unrolling
from logic_actors.solver.worker.backend.connectives import pin
from logic_actors.solver.worker.backend.decode import Opaque
from logic_actors.solver.worker.search.prover import FAILED_REPLAY
from logic_actors.solver.worker.search.query import Premises
from logic_actors.solver.worker.search.slicing import DependencyGraph, Region, links
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.verdict_cache import CachedVerdict, Proof

PASS, FAIL, UNKNOWN = ExpectationStatus.PASS, ExpectationStatus.FAIL, ExpectationStatus.UNKNOWN
DEEPEST = 256
DEEPEST_WITHOUT_PROOF = 32
"""Where the search ends once no proof is possible."""
MOST_ASSUMED_CALLS = 6
"""The largest `k` of k-induction."""


class ModelChecker:
    """The model's names keep their values through a sequence, and take any that the premises allow.

    The caller must have shown that the premises are consistent.
    """

    def __init__(self, state: SolverState, formula: InvariantFormula, premises: Premises) -> None:
        self._prover, self._engine, self._formula, self._premises = state.prover, state.engine, formula, premises
        self._watchdog = state.engine.watchdog
        self._rules = tuple(self._connected())
        self._search: BoundedSearch | None = None
        self._reason: str = Reason.TIMEOUT

    @property
    def depth(self) -> int | None:
        """How many calls after the constructor have been searched."""
        return self._search.depth if self._search and self._search.depth >= 0 else None

    def decide(self, until: float) -> CachedVerdict:
        formulas = (self._formula, *self._rules)
        footprint: frozenset[Hashable] = frozenset(name for each in formulas for name in links(each))
        try:
            if self._prover.taint.touches(formulas):
                raise Undecided(Reason.UNREADABLE)
            verdict = self._decide(until)
        except Undecided as undecided:
            verdict = CachedVerdict(UNKNOWN, undecided.reason, depth=self.depth)
        return replace(verdict, footprint=footprint | {self._formula.key})

    def _connected(self) -> list[Formula]:
        """Returns the premises that a chain of names joins to the invariant."""
        if not self._formula.names:
            return []
        region = self._prover.closure(self._premises, self._formula.names)
        graph = DependencyGraph()
        for formula in region.formulas:
            graph.add(formula)
        joined = Region(graph, (), lambda formula: True)
        joined.start((), self._formula.names)
        return list(joined.formulas)

    def _decide(self, until: float) -> CachedVerdict:
        if not self._formula.names and (trace := shortest_trace(self._formula.system)):
            with suppress(Undecided):
                return CachedVerdict(FAIL, counterexample=self._replayed(Candidate(trace, {}), until))
        engine, part = self._engine, partial(self._watchdog.part_of, until)
        unrolling, rules = Unrolling(engine.asts, self._formula.system), list(map(engine.asts.expression, self._rules))
        search = self._search = BoundedSearch(engine, unrolling, rules, list(self._formula.variables.leaves.values()))
        induction = Induction(engine, unrolling, rules)
        if not search.can_start(until):
            raise Undecided(Reason.NO_OBJECT)
        # Each turn has a depth to search to, a source of lemmas, and the share of the time left for its proof.
        turns: tuple[tuple[int, Callable[[float], list[object]], float], ...] = (
            (2, lambda share: [], 0.15),
            (4, lambda share: induction.templates(), 0.25),
            (16, induction.spacer, 0.6),
        )
        for depth, guess, fraction in turns:
            if self._fails_within(search, depth, part(0.25)):
                return self._failure(search, until)
            if search.depth >= 0 and not search.escape and self._is_proved(induction, guess, part(fraction)):
                proof = Proof(self._rules, (self._formula,), True, self._premises)
                return CachedVerdict(PASS, core=self._rules, proofs=(proof,))
        if self._fails_within(search, DEEPEST, until):
            return self._failure(search, until)
        raise Undecided(self._reason)

    def _fails_within(self, search: BoundedSearch, depth: int, until: float) -> bool:
        try:
            while search.depth < (min(depth, DEEPEST_WITHOUT_PROOF) if search.escape else depth):
                if search.deepen(until):
                    return True
            self._reason = search.escape or Reason.NO_PROOF
        except Undecided as undecided:
            self._reason = search.escape or undecided.reason
        return False

    def _is_proved(self, induction: Induction, guess: Callable[[float], list[object]], until: float) -> bool:
        with suppress(Undecided, z3.Z3Exception):
            induction.learn(guess(self._watchdog.part_of(until, 0.8)), until)
        with suppress(Undecided):
            return induction.proves(min(self.depth or 0, MOST_ASSUMED_CALLS), until)
        return False

    def _failure(self, search: BoundedSearch, until: float) -> CachedVerdict:
        reason: str = FAILED_REPLAY
        for candidate in search.candidates(until):
            try:
                return CachedVerdict(FAIL, counterexample=self._replayed(candidate, until))
            except Undecided as undecided:
                reason = undecided.reason
        raise Undecided(reason)

    def _replayed(self, candidate: Candidate, until: float) -> Replayed:
        """Returns the counterexample, once the rules allow its names and it fails with floats too. Raises Undecided."""
        names = {name: value for name, value in candidate.names.items() if not isinstance(value, Opaque)}
        if len(names) < len(candidate.names):
            raise Undecided(FAILED_REPLAY)
        if names:
            pins = [pin(name, self._prover.sort_of(name), value) for name, value in names.items()]
            if not (allowed := self._prover.solve(self._premises.plus(*pins), until, names)).sat:
                raise Undecided(allowed.reason or FAILED_REPLAY)
        system, variables = self._formula.system, self._formula.variables
        replayer = TraceReplayer(system, partial(variables.concrete, names), partial(variables.scalar, names))
        try:
            if (violation := replayer.violation(candidate.calls, doubles=False)) is None:
                raise Undecided(FAILED_REPLAY)
            if replayer.violation(candidate.calls, doubles=True) is None:
                raise Undecided(Reason.ONLY_EXACT)
        except CannotTell as error:
            raise Undecided(f"a failing trace could not be replayed, because {error}") from None
        return Replayed(violation.fields | names, violation.replay)
