"""`logic_check`: decides both sides, then explains them for as long as time lasts."""

import time
from contextlib import suppress
from dataclasses import dataclass, field

from logic_actors.errors import Notice
from logic_actors.language.errors import CompileError
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Role
from logic_actors.model.views import Detail
from logic_actors.solver.requests import Check, ModelScope
from logic_actors.solver.results import (
    CheckResult,
    EditInfluence,
    ExpectationResults,
    PatchEffect,
    Reason,
    Repair,
    SideResult,
    Status,
)
from logic_actors.solver.worker.analysis import cores
from logic_actors.solver.worker.analysis.caveats import blamed_settings, caveats
from logic_actors.solver.worker.analysis.cores import UnsatCore, correction_set, minimal_core
from logic_actors.solver.worker.analysis.examples import find_example
from logic_actors.solver.worker.analysis.expectations import decide_expectations
from logic_actors.solver.worker.analysis.hypothesis import NO_PATCH, Patch, Supposed, selected_names, suppose
from logic_actors.solver.worker.analysis.patch_effect import edit_influences, patch_effect
from logic_actors.solver.worker.backend.decode import on_wire
from logic_actors.solver.worker.backend.engine import SatResult
from logic_actors.solver.worker.search.query import Premises
from logic_actors.solver.worker.state import SolverState

RULE_ROLES = (Role.RULE, Role.PATCH)


def answer(state: SolverState, request: Check) -> CheckResult:
    state.require_whole()
    return CheckHandler(state, request).run()


@dataclass(slots=True)
class Side:
    """What is known so far of the baseline or the candidate."""

    expectations: ExpectationResults
    outcome: SatResult = field(default_factory=lambda: SatResult(Status.UNKNOWN, reason=Reason.TIMEOUT))
    core: UnsatCore | None = None
    core_recurs: bool = False
    seconds: float = 0

    def result(self, detail: Detail) -> SideResult:
        outcome, blame = self.outcome, None
        if outcome.unsat and detail >= Detail.COMPACT:
            blame = (self.core or UnsatCore(tuple(outcome.core), minimal=False)).blame
        model = on_wire(outcome.values)
        return SideResult(
            outcome.status, outcome.reason, model, self.expectations, blame, self.core_recurs, self.seconds
        )


class CheckHandler:
    def __init__(self, state: SolverState, request: Check) -> None:
        self._state, self._request, self._started = state, request, time.monotonic()
        self._prover, self._watchdog = state.prover, state.engine.watchdog
        all_unknown = ExpectationResults(all_unknown=Reason.TIMEOUT if state.counts[Role.EXPECTATION] else None)
        self._baseline, self._candidate = Side(all_unknown), Side(all_unknown)
        self._symbol_count = 0
        self._settings: tuple[str, ...] = ()
        self._effect, self._repair = PatchEffect(), Repair()
        self._influences: tuple[EditInfluence, ...] = ()
        self._warnings: list[Notice] = []

    def run(self) -> CheckResult:
        state = self._state
        self._watchdog.last_words = self._result
        self._prover.settle()
        if state.counts[Role.EXPECTATION]:
            self._decide_expectations()
        supposed = suppose(state, self._request.hypothesis)
        self._warnings += supposed.warnings
        self._symbol_count = len(state.program.names())
        self._decide_sides(supposed)
        if self._request.detail >= Detail.COMPACT:
            self._explain(supposed)
        return self._result()

    def _result(self) -> CheckResult:
        """Returns what is decided so far. It does not call Z3, so the watchdog can send it at any moment."""
        baseline, candidate, detail = self._baseline, self._candidate, self._request.detail
        cache, more = self._state.expectations, detail >= Detail.MORE
        compared = detail and self._request.hypothesis.patched and baseline.outcome.sat and candidate.outcome.sat
        return CheckResult(
            baseline.result(detail),
            candidate.result(detail),
            started=True,
            expectation_count=self._state.counts[Role.EXPECTATION],
            expectation_ids=tuple(sorted({*cache.verdicts, *cache.stale})) if more else (),
            symbol_count=self._symbol_count,
            seconds=time.monotonic() - self._started,
            settings=self._settings,
            effect=self._effect if compared else None,
            influences=self._influences,
            repair=self._repair if more and candidate.outcome.unsat else None,
            warnings=tuple(self._warnings),
        )

    def _decide_expectations(self) -> None:
        """Runs before the facts and assumptions are supposed, since those must not even change a sort here."""
        state, share, baseline, candidate = self._state, self._watchdog.share, self._baseline, self._candidate
        try:
            state.suppose(Patch.texts(self._request.hypothesis))
        except CompileError:
            candidate.expectations = ExpectationResults(all_unknown=Reason.PATCH_UNCOMPILABLE)
            baseline.expectations = decide_expectations(state, NO_PATCH, share(0.5))
            return
        patch = Patch.of(state, self._request.hypothesis)
        baseline.expectations = decide_expectations(state, NO_PATCH, share(0.4 if patch else 0.7))
        candidate.expectations = decide_expectations(state, patch, share(0.6)) if patch else baseline.expectations

    def _decide_sides(self, supposed: Supposed) -> None:
        baseline, candidate, show = self._baseline, self._candidate, self._model_names(supposed)

        def decide(side: Side, premises: Premises, share: float) -> None:
            started = time.monotonic()
            side.outcome = find_example(self._prover, premises, self._watchdog.share(share), show)
            side.seconds += time.monotonic() - started

        if not supposed.patch:
            decide(baseline, supposed.baseline, 1)
            candidate.outcome = baseline.outcome
            return
        # A first try only, so that a hard baseline cannot take the time of a patch that removes the difficulty.
        decide(baseline, supposed.baseline, 0.15)
        if baseline.outcome.unsat and supposed.candidate.removed.isdisjoint(baseline.outcome.core):
            candidate.outcome = baseline.outcome
            return
        retry = baseline.outcome.reason == Reason.TIMEOUT
        decide(candidate, supposed.candidate, 0.5 if retry else 1)
        if retry:
            decide(baseline, supposed.baseline, 1)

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

    def _explain(self, supposed: Supposed) -> None:
        state, share, baseline, candidate = self._state, self._watchdog.share, self._baseline, self._candidate
        if baseline.outcome.unsat:
            baseline.core = minimal_core(self._prover, baseline.outcome.core, share(0.4))
        if candidate.outcome.unsat:
            kept = baseline.core and supposed.candidate.removed.isdisjoint(baseline.core.formulas)
            candidate.core = baseline.core if kept else minimal_core(self._prover, candidate.outcome.core, share(0.6))
        if baseline.core and candidate.core:
            if baseline.core is not candidate.core:
                baseline.core_recurs = self._recurs(baseline.core, supposed, supposed.patch)
                candidate.core_recurs = self._recurs(candidate.core, supposed, NO_PATCH)
            self._settings = blamed_settings(state, candidate.core)
        if core := candidate.core or baseline.core:
            self._warnings += caveats(state, core, supposed.patch if candidate.core else NO_PATCH, share(0.3))
        if supposed.patch and baseline.outcome.sat and candidate.outcome.sat:
            is_full = self._request.detail is Detail.FULL
            self._effect = patch_effect(state, supposed, share(0.6 if is_full else 1))
            if is_full:
                self._influences = tuple(edit_influences(state, self._request.hypothesis, supposed))
        if self._request.detail >= Detail.MORE and candidate.outcome.unsat:
            self._find_repair(supposed.candidate)

    def _recurs(self, core: UnsatCore, supposed: Supposed, patch: Patch) -> bool:
        """Returns whether the same ids and facts also conflict on the other side, which has this patch."""
        formulas: list[Formula] = list(supposed.facts)
        for formula in core.formulas:
            id = formula.key.id
            if formula.key.role not in RULE_ROLES:
                formulas.append(formula)
            elif id in patch.new:
                formulas += patch.new[id]
            elif id not in patch.old and self._state.is_rule(id):
                formulas += self._state.formulas(Role.RULE, [id])
        formulas = list(dict.fromkeys([*formulas, *cores.bounds(self._prover, formulas)]))
        return self._prover.decide(formulas, self._watchdog.share(0.3)).unsat

    def _find_repair(self, premises: Premises) -> None:
        prover, watchdog = self._prover, self._watchdog
        with suppress(cores.Undecided):
            rules = correction_set(prover, premises, lambda f: f.key.role in RULE_ROLES, watchdog.share(0.6))
            self._repair = Repair(tuple(sorted(formula.key.id for formula in rules or ())))
            facts = correction_set(prover, premises, lambda f: f.key.role in cores.FACT_ROLES, watchdog.deadline)
            self._repair = Repair(self._repair.rules, tuple(sorted(fact.label for fact in facts or ())), complete=True)
