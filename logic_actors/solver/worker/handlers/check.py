"""`logic_check`: decides both sides, then explains them for as long as time lasts."""

import time

from logic_actors.language.errors import CompileError
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Role
from logic_actors.solver.requests import Answer, Check
from logic_actors.solver.unknown import TIMEOUT
from logic_actors.solver.worker.analysis.caveats import leans_on
from logic_actors.solver.worker.analysis.cores import (
    FACT_ROLES,
    Undecided,
    UnsatCore,
    bounds,
    correction_set,
    minimal_core,
)
from logic_actors.solver.worker.analysis.examples import find_example
from logic_actors.solver.worker.analysis.expectations import ExpectationVerdicts, judge_expectations
from logic_actors.solver.worker.analysis.hypothesis import (
    NO_PATCH,
    Patch,
    Supposed,
    patch_texts,
    selected_names,
    suppose,
)
from logic_actors.solver.worker.analysis.patch_effect import compare, influence_details
from logic_actors.solver.worker.backend.engine import Status
from logic_actors.solver.worker.handlers.check_report import COMPACT, FULL, MORE, Report, Side
from logic_actors.solver.worker.phrases import setting_advice
from logic_actors.solver.worker.search.query import Premises
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.verdict_cache import CachedVerdict


def answer(state: SolverState, request: Check) -> Answer:
    state.require_whole()
    report = Report(state, request)
    state.engine.watchdog.last_words = report.render
    state.prover.settle()
    if state.counts[Role.EXPECTATION]:
        _judge_expectations(state, request, report)
    supposed = suppose(state, request.hypothesis)
    report.warnings += supposed.warnings
    report.symbol_count = len(state.program.names())
    _decide_sides(state, request, supposed, report)
    if request.level >= COMPACT:
        _explain(state, request, supposed, report)
    return report.render()


def _judge_expectations(state: SolverState, request: Check, report: Report) -> None:
    """Apart from the sides, because the facts and assumptions must not even change a sort here."""
    watchdog, hypothesis = state.engine.watchdog, request.hypothesis
    try:
        state.suppose(patch_texts(hypothesis))
    except CompileError:
        report.candidate.verdicts = ExpectationVerdicts(
            blanket=CachedVerdict("unknown", "the patch does not compile by itself")
        )
        report.baseline.verdicts = judge_expectations(state, NO_PATCH, watchdog.share(0.5))
        return
    patch = Patch.of(state, hypothesis)
    report.baseline.verdicts = judge_expectations(state, NO_PATCH, watchdog.share(0.4 if patch else 0.7))
    report.candidate.verdicts = (
        judge_expectations(state, patch, watchdog.share(0.6)) if patch else report.baseline.verdicts
    )


def _decide_sides(state: SolverState, request: Check, supposed: Supposed, report: Report) -> None:
    watchdog, baseline, candidate = state.engine.watchdog, report.baseline, report.candidate
    show = _model_names(state, request, supposed)

    def decide(side: Side, premises: Premises, share: float) -> None:
        started = time.monotonic()
        side.outcome = find_example(state.prover, premises, watchdog.share(share), show)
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
    retry = baseline.outcome.reason == TIMEOUT
    decide(candidate, supposed.candidate, 0.5 if retry else 1)
    if retry:
        decide(baseline, supposed.baseline, 1)


def _model_names(state: SolverState, request: Check, supposed: Supposed) -> list[str]:
    if request.model_scope == "all":
        return sorted(state.program.names())
    if request.model_scope == "facts":
        return sorted({fact.label for fact in supposed.facts if fact.label in state.program.names()})
    return selected_names(state, request.model_symbols) if request.model_scope == "selected" else []


def _explain(state: SolverState, request: Check, supposed: Supposed, report: Report) -> None:
    watchdog, baseline, candidate = state.engine.watchdog, report.baseline, report.candidate
    if baseline.outcome.unsat:
        baseline.conflict = minimal_core(state.prover, baseline.outcome.core, watchdog.share(0.4))
    if candidate.outcome.unsat:
        untouched = baseline.conflict is not None and supposed.candidate.removed.isdisjoint(baseline.conflict.formulas)
        core = candidate.outcome.core
        candidate.conflict = baseline.conflict if untouched else minimal_core(state.prover, core, watchdog.share(0.6))
    if baseline.conflict and candidate.conflict and baseline.conflict is not candidate.conflict:
        baseline.conflict_on_both_sides = _recurs(state, baseline.conflict, supposed, supposed.patch)
        candidate.conflict_on_both_sides = _recurs(state, candidate.conflict, supposed, NO_PATCH)
    if conflict := candidate.conflict or baseline.conflict:
        report.advice = setting_advice(state, conflict) if candidate.conflict and baseline.conflict else ""
        patch = supposed.patch if candidate.conflict else NO_PATCH
        report.warnings += leans_on(state, conflict, patch, watchdog.share(0.3))
    if supposed.patch and baseline.outcome.sat and candidate.outcome.sat:
        report.change = compare(state, supposed, watchdog.share(0.6 if request.level >= FULL else 1))
        if request.level >= FULL:
            report.influence_details = influence_details(state, request.hypothesis, supposed)
    if request.level >= MORE and candidate.outcome.unsat:
        _find_repairs(state, supposed, report)


def _recurs(state: SolverState, conflict: UnsatCore, supposed: Supposed, patch: Patch) -> bool:
    """Whether the same ids and facts also conflict on the other side, which has this patch."""
    formulas: list[Formula] = list(supposed.facts)
    for formula in conflict.formulas:
        id = formula.key.id
        if formula.key.role not in (Role.RULE, Role.PATCH):
            formulas.append(formula)
        elif id in patch.new:
            formulas += patch.new[id]
        elif id not in patch.old and state.is_rule(id):
            formulas += state.formulas(Role.RULE, [id])
    formulas = list(dict.fromkeys([*formulas, *bounds(state.prover, formulas)]))
    return state.prover.decide(formulas, state.engine.watchdog.share(0.3)).status is Status.UNSAT


def _find_repairs(state: SolverState, supposed: Supposed, report: Report) -> None:
    prover, watchdog = state.prover, state.engine.watchdog
    found: dict[str, object] = {}
    try:
        rules = correction_set(
            prover, supposed.candidate, lambda f: f.key.role in (Role.RULE, Role.PATCH), watchdog.share(0.6)
        )
        if rules:
            found["rules"] = sorted(formula.key.id for formula in rules)
        if facts := correction_set(prover, supposed.candidate, lambda f: f.key.role in FACT_ROLES, watchdog.deadline):
            found["facts"] = sorted(formula.label for formula in facts)
    except Undecided:
        found["unknown"] = True
    report.repair = found
