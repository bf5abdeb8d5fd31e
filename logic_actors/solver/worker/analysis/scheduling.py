"""Shares a call's time among expectations and rules, so that one hard question does not leave the rest undecided."""

from dataclasses import replace

from logic_actors.language.inputs import Key, Role
from logic_actors.solver.results import ExpectationResult, ExpectationResults, ExpectationStatus, Reason
from logic_actors.solver.worker.analysis.expectations import decide_expectation, decide_raising
from logic_actors.solver.worker.analysis.joint_proofs import prove_jointly
from logic_actors.solver.worker.analysis.sides import Patch
from logic_actors.solver.worker.search.query import STORED
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.verdict_cache import CachedVerdict
from logic_actors.solver.worker.watchdog import time_slices

FIRST_TRY = 0.125
"""The most of a call's remaining time that one expectation gets before all the others have had a try."""
NOT_TRIED = CachedVerdict(ExpectationStatus.UNKNOWN, Reason.TIMEOUT)


class ExpectationRun:
    """Decides one side's expectations, in as many passes as a call has time for."""

    def __init__(self, state: SolverState, *, is_stored: bool) -> None:
        self._state, self._watchdog = state, state.engine.watchdog
        self._is_stored = is_stored
        """Whether the side is the stored model, whose verdicts are cached."""
        self.fresh: dict[str, CachedVerdict] = {}
        """The verdict of each expectation that this call has to decide."""
        self.is_unfinished = False
        """Whether one of those ran out of time and is not waived."""
        self._older: list[str] = []
        self.timed_out: dict[str, float] = {}
        """The `tried_seconds` of each that ran out of time. The one in hand is among them, as Z3 may never return."""
        cache = state.expectations
        for id in cache.undecided:
            if id not in cache.stale and cache.verdicts[id].reason == Reason.TIMEOUT:
                self.timed_out[id] = cache.verdicts[id].tried_seconds

    @property
    def has_older(self) -> bool:
        """Whether an expectation was left undecided by a call that had less time than this one."""
        return bool(self._older)

    def reopen_older(self) -> None:
        self.fresh.update(dict.fromkeys(self._older, NOT_TRIED))

    def decide(self, patch: Patch, until: float, *, patient: bool) -> ExpectationResults:
        """Returns all verdicts under the patch. Cached ones that it cannot affect are not decided again.

        A first pass gives a short try to each that has had none. A patient pass shares its time among all that need it.
        """
        state, cache = self._state, self._state.expectations
        consistency = state.prover.solve(patch.applied_to(STORED), until)
        if not consistency.sat:
            self.is_unfinished = consistency.reason == Reason.TIMEOUT
            return ExpectationResults(all_unknown=Reason.RULES_CONTRADICT if consistency.unsat else consistency.reason)
        names = state.affected_names(patch.removed, patch.added, consistency.footprint) if patch else ()
        reached = cache.readers([*names, *(Key(Role.RULE, id) for id in patch.old)])
        new = sorted(reached.union(cache.stale).difference(self.fresh))
        self.fresh |= dict.fromkeys(new, NOT_TRIED)
        if patch:
            self.fresh |= prove_jointly(state, new, patch, min(until, self._watchdog.share(FIRST_TRY)))
        self._try([id for id, verdict in self.fresh.items() if verdict is NOT_TRIED], patch, until, patient=False)
        if patient:
            self._try(self._unfinished(), patch, until, patient=True)
        self.is_unfinished = bool(self._unfinished())
        return self._results()

    def _unfinished(self) -> list[str]:
        waived = self._state.waived
        return [id for id, verdict in self.fresh.items() if verdict.reason == Reason.TIMEOUT and id not in waived]

    def _try(self, ids: list[str], patch: Patch, until: float, *, patient: bool) -> None:
        watchdog = self._watchdog
        for id, share in time_slices(ids, until):
            self.timed_out[id] = watchdog.seconds
            verdict = decide_expectation(
                self._state, id, share if patient else min(share, watchdog.share(FIRST_TRY)), patch
            )
            self.fresh[id] = replace(verdict, tried_seconds=watchdog.seconds) if patient else verdict
            self.timed_out[id] = self.fresh[id].tried_seconds
            if verdict.reason != Reason.TIMEOUT:
                del self.timed_out[id]
            if self._is_stored:
                self._state.expectations.record(id, self.fresh[id])

    def _results(self) -> ExpectationResults:
        """Every expectation is fresh, or has a cached verdict that is not stale, so none is left out."""
        state, cache = self._state, self._state.expectations
        found = {id: verdict.result for id, verdict in self.fresh.items() if verdict.status != ExpectationStatus.PASS}
        self._older = []
        for id in (cache.failing | cache.undecided).difference(self.fresh):
            verdict = cache.verdicts[id]
            found[id] = verdict.result
            if verdict.reason == Reason.TIMEOUT:
                found[id] = ExpectationResult(reason=Reason.UNDECIDED_BEFORE, depth=verdict.depth)
                if verdict.tried_seconds < self._watchdog.seconds and id not in state.waived:
                    self._older.append(id)
        return ExpectationResults(found, None, frozenset(state.waived))


def refresh_expectations(state: SolverState, until: float, *, retry: bool = True) -> None:
    state.expectations.refresh(
        lambda id, share: decide_expectation(state, id, share), until, state.engine.watchdog.seconds, retry=retry
    )


def refresh_raising(state: SolverState, until: float, *, retry: bool = True) -> None:
    def decide(id: str, share: float) -> CachedVerdict:
        return decide_raising(state, state.formulas(Role.RULE, [id])[0], share)

    state.raising.refresh(decide, until, state.engine.watchdog.seconds, retry=retry)
