"""`logic_check`: decides both sides, then explains them for as long as time lasts."""

import time
from collections.abc import Callable
from functools import partial

from logic_actors.errors import Notice
from logic_actors.language.inputs import Role
from logic_actors.model.views import Detail
from logic_actors.solver import phrases, results
from logic_actors.solver.function_results import FunctionChange
from logic_actors.solver.requests import Check, ModelScope
from logic_actors.solver.results import CheckResult, CheckVerdict, ExpectationResults, Reason, Repair
from logic_actors.solver.worker.analysis import conflicts, cores, patch_lints
from logic_actors.solver.worker.analysis.caveats import blamed_settings
from logic_actors.solver.worker.analysis.examples import find_example
from logic_actors.solver.worker.analysis.expectation_caveats import expectation_caveats
from logic_actors.solver.worker.analysis.findings import SideFindings
from logic_actors.solver.worker.analysis.function_changes import compare_functions
from logic_actors.solver.worker.analysis.hypothesis import Supposed, WhatIf, selected_names
from logic_actors.solver.worker.analysis.lost.change import find_newly_lost
from logic_actors.solver.worker.analysis.lost.excluded import find_excluded
from logic_actors.solver.worker.analysis.lost.stored import is_lossless, refresh_losing
from logic_actors.solver.worker.analysis.patch_effect import edit_influences, patch_effect
from logic_actors.solver.worker.analysis.scheduling import ExpectationRun
from logic_actors.solver.worker.analysis.sides import Side
from logic_actors.solver.worker.state import SolverState

BASELINE, CANDIDATE = Side.BASELINE, Side.CANDIDATE
UNDECIDED = results.SideResult()
MOST_ROUNDS = 6
SPARE = 0.1
"""The part of a call's time that is kept for explanations, or is too little to try anything again."""


def answer(state: SolverState, request: Check) -> CheckResult:
    state.require_whole()
    state.prover.settle()
    return CheckHandler(state, request).run()


class CheckHandler:
    def __init__(self, state: SolverState, request: Check) -> None:
        self._state, self._request, self._started = state, request, time.monotonic()
        self._prover, self._watchdog = state.prover, state.engine.watchdog
        self._is_patched = bool(request.hypothesis.patched)
        self._baseline = SideFindings(ExpectationRun(state, is_stored=True))
        self._candidate = SideFindings(ExpectationRun(state, is_stored=False)) if self._is_patched else self._baseline
        self._sides = {BASELINE: self._baseline, CANDIDATE: self._candidate}
        self._known = CheckResult(
            UNDECIDED,
            UNDECIDED,
            started=True,
            expectation_count=state.counts[Role.EXPECTATION] - len(state.waived),
            waived=tuple(sorted(state.waived)),
            expectation_ids=tuple(sorted(state.expectations.ids)) if request.detail >= Detail.MORE else (),
            loss_undecided=Reason.TIMEOUT if self._is_patched and state.universal else "",
        )
        """The parts of the result that belong to neither side."""
        self._symbol_count = 0
        self._was_lossless = False
        self._seeks_loss = self._is_patched and bool(state.universal or request.detail)
        self._effect: results.PatchEffect | None = results.PatchEffect()
        self._functions: dict[str, FunctionChange] = {}
        self._repair = Repair()
        self._warnings: list[Notice] = []
        self._what_if = WhatIf(state, request.hypothesis)

    def run(self) -> CheckResult:
        self._watchdog.last_words = self._result
        self._prover.settle()
        self._decide()
        can_pass = bool(self._state.counts[Role.EXPECTATION]) or self._baseline.outcome.unsat
        is_passing = can_pass and self._result().verdict in (CheckVerdict.HOLDS, CheckVerdict.FIXES)
        if is_passing and self._is_patched:
            self._question_patch()
        if self._request.detail >= Detail.COMPACT:
            if self._what_if.write is not None:
                compare_functions(self._what_if, self._functions, self._watchdog.share(0.5))
            if is_passing and self._state.counts[Role.EXPECTATION]:
                touched = self._candidate.run.fresh if self._is_patched else {}
                until, is_bare = self._watchdog.share(0.6), not (self._is_patched or self._request.hypothesis.facts)
                self._warnings += expectation_caveats(
                    self._what_if, touched, until, was_lossless=self._was_lossless, is_bare=is_bare
                )
            self._explain()
        return self._result()

    def _result(self) -> CheckResult:
        """Returns what is decided so far. It does not call Z3, so the watchdog can send it at any moment."""
        baseline, candidate, detail = self._baseline, self._candidate, self._request.detail
        compared = detail and self._is_patched and baseline.outcome.sat and candidate.outcome.sat
        return self._known._replace(
            baseline=baseline.result(detail),
            candidate=candidate.result(detail) if self._is_patched else baseline.result(detail)._replace(seconds=0),
            symbol_count=self._symbol_count,
            seconds=time.monotonic() - self._started,
            effect=self._effect if compared else None,
            functions=dict(self._functions),
            repair=self._repair if detail >= Detail.MORE and candidate.outcome.unsat else None,
            warnings=(*self._what_if.warnings, *self._warnings),
            timed_out=dict(baseline.run.timed_out),
        )

    def _decide(self) -> None:
        """Gives every question a short try, and then shares the time that is left among those that need more."""
        watchdog = self._watchdog
        for side in (BASELINE, CANDIDATE) if self._is_patched else (BASELINE,):
            if self._state.counts[Role.EXPECTATION]:
                self._decide_expectations(side, watchdog.share(0.4), patient=False)
            if side is BASELINE and self._seeks_loss:
                self._learn_losses()
            self._decide_side(side, watchdog.share(0.15))
        if self._can_seek_loss():
            self._find_loss(watchdog.share(0.3))
        spare = SPARE * watchdog.seconds
        until = watchdog.deadline - (spare if self._request.detail >= Detail.COMPACT else 0)
        for _ in range(MOST_ROUNDS):
            if watchdog.is_past(until - spare / 2) or not (steps := self._unfinished()):
                break
            for done, step in enumerate(steps):
                step(watchdog.part_of(until, 1 / (len(steps) - done)))

    def _unfinished(self) -> list[Callable[[float], None]]:
        """Returns the steps that ran out of time. What only an earlier call left open waits for all the rest."""
        sides = (CANDIDATE, BASELINE) if self._is_patched else (BASELINE,)
        steps: list[Callable[[float], None]] = []
        for side in sides:
            if self._sides[side].outcome.reason == Reason.TIMEOUT:
                steps.append(partial(self._decide_side, side))
            if self._sides[side].run.is_unfinished:
                steps.append(partial(self._decide_expectations, side, patient=True))
        if self._known.loss_undecided == Reason.TIMEOUT and self._can_seek_loss():
            steps.append(self._find_loss)
        if not steps and self._baseline.run.has_older and self._result().verdict is not CheckVerdict.BREAKS:
            steps.append(self._retry_older)
        return steps

    def _retry_older(self, until: float) -> None:
        self._baseline.run.reopen_older()
        self._decide_expectations(BASELINE, until, patient=True)

    def _decide_expectations(self, side: Side, until: float, *, patient: bool) -> None:
        findings = self._sides[side]
        if side is CANDIDATE and not self._what_if.compiles_alone:
            findings.expectations = ExpectationResults(all_unknown=Reason.PATCH_UNCOMPILABLE)
            return
        findings.expectations = findings.run.decide(self._what_if.enter(side), until, patient=patient)
        if patient and side is CANDIDATE and self._state.universal and not self._known.lost:
            # A proof that is new may lean on a rule that hides a case.
            self._known = self._known._replace(loss_undecided=Reason.TIMEOUT)
        if patient and side is BASELINE and self._is_patched:
            # The candidate takes over each verdict that the patch does not touch.
            self._decide_expectations(CANDIDATE, self._watchdog.share(0.3), patient=False)

    def _learn_losses(self) -> None:
        self._what_if.enter(BASELINE)
        if not self._state.witness.unsettled:
            refresh_losing(self._state, self._watchdog.share(0.2))
        self._was_lossless = is_lossless(self._state)

    def _can_seek_loss(self) -> bool:
        """Returns whether a lost case would be news: the patch has broken nothing so far."""
        expectations = self._candidate.expectations
        is_consistent = expectations.all_unknown is None or not self._state.counts[Role.EXPECTATION]
        if not (self._seeks_loss and self._candidate.outcome.sat and is_consistent):
            return False
        return not expectations.failing or bool(self._request.detail and not self._result().broken)

    def _find_loss(self, until: float) -> None:
        """A loss decides the verdict if an expectation is meant to cover every input and none fails. Else it warns."""
        what_if, reason = self._what_if, ""
        try:
            lost = find_newly_lost(what_if, until, was_lossless=self._was_lossless) if what_if.compiles_alone else None
            lost = lost or find_excluded(what_if, self._candidate.run.fresh, until)
        except cores.Undecided as undecided:
            lost, reason = None, undecided.reason
        is_decisive = bool(self._state.universal) and not self._candidate.expectations.failing
        self._known = self._known._replace(lost=lost if is_decisive else None, loss_undecided=reason * is_decisive)
        if lost and not is_decisive and (notice := phrases.cases_lost(lost)) not in self._warnings:
            self._warnings.append(notice)

    def _question_patch(self) -> None:
        what_if, hypothesis = self._what_if, self._request.hypothesis
        if what_if.compiles_alone:
            self._warnings += patch_lints.new_rules(what_if, hypothesis, self._watchdog.share(0.3))
        proofs = [verdict.core for id, verdict in self._candidate.run.fresh.items() if id not in self._state.waived]
        used = {formula.key.id for formula in set().union(*proofs)}
        if ids := patch_lints.unguarded(what_if, hypothesis, used):
            self._warnings.append(phrases.unguarded(ids))

    def _decide_side(self, side: Side, until: float) -> None:
        findings, supposed, started = self._sides[side], self._what_if.suppose(side), time.monotonic()
        self._symbol_count = len(self._state.program.names())
        known = self._baseline.outcome
        if side is CANDIDATE and known.unsat and self._what_if.keeps(known.core):
            findings.outcome = known
        else:
            findings.outcome = find_example(self._prover, supposed.premises, until, self._model_names(supposed))
        findings.seconds += time.monotonic() - started

    def _model_names(self, supposed: Supposed) -> list[str]:
        names = self._state.program.names()
        match self._request.model_scope:
            case ModelScope.FACTS:
                return sorted({fact.label for fact in supposed.facts if fact.label in names})
            case ModelScope.ALL:
                return sorted(names)
            case ModelScope.SELECTED:
                return selected_names(self._state, self._request.model_symbols)
        return []

    def _explain(self) -> None:
        what_if, detail = self._what_if, self._request.detail
        if self._baseline.outcome.unsat or self._candidate.outcome.unsat:
            conflicts.find_cores(what_if, self._baseline, self._candidate)
            if self._baseline.core and self._candidate.core:
                self._known = self._known._replace(settings=blamed_settings(self._state, self._candidate.core))
            self._warnings += conflicts.core_caveats(what_if, self._baseline, self._candidate)
        elif what_if.write is not None and not what_if.formulas(BASELINE) and not what_if.formulas(CANDIDATE):
            self._effect = None  # The patch changes only code that no rule calls.
        elif self._is_patched and self._baseline.outcome.sat and self._candidate.outcome.sat:
            self._effect = patch_effect(what_if, self._watchdog.share(0.6 if detail is Detail.FULL else 1))
            if detail is Detail.FULL:
                influences = tuple(edit_influences(what_if, self._request.hypothesis))
                self._known = self._known._replace(influences=influences)
        if detail >= Detail.MORE and self._candidate.outcome.unsat:
            for repair in conflicts.repairs(what_if):
                self._repair = repair
