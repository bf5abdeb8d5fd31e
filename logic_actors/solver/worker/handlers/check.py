"""`logic_check`: decides both sides, then explains them for as long as time lasts."""

import time

from logic_actors.language.errors import CompileError
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Role
from logic_actors.solver.requests import Answer, Check
from logic_actors.solver.unknown import TIMEOUT
from logic_actors.solver.worker.analysis.caveats import leans_on
from logic_actors.solver.worker.analysis.cores import FACT_ROLES, Conflict, Undecided, bounds, minimise, repair
from logic_actors.solver.worker.analysis.examples import find_example
from logic_actors.solver.worker.analysis.expectations import Standing, standing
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
from logic_actors.solver.worker.verdict_cache import Verdict


def answer(book: SolverState, request: Check) -> Answer:
    book.require_whole()
    report = Report(book, request)
    book.engine.watchdog.last_words = report.render
    book.prover.settle()
    if book.counts[Role.EXPECTATION]:
        _judge_expectations(book, request, report)
    supposed = suppose(book, request.hypothesis)
    report.warnings += supposed.warnings
    report.symbol_count = len(book.program.names())
    _decide_sides(book, request, supposed, report)
    if request.level >= COMPACT:
        _explain(book, request, supposed, report)
    return report.render()


def _judge_expectations(book: SolverState, request: Check, report: Report) -> None:
    """Apart from the sides, because the facts and assumptions must not even change a sort here."""
    watchdog, hypothesis = book.engine.watchdog, request.hypothesis
    try:
        book.suppose(patch_texts(hypothesis))
    except CompileError:
        report.candidate.standing = Standing(blanket=Verdict("unknown", "the patch does not compile by itself"))
        report.baseline.standing = standing(book, NO_PATCH, watchdog.share(0.5))
        return
    patch = Patch.of(book, hypothesis)
    report.baseline.standing = standing(book, NO_PATCH, watchdog.share(0.4 if patch else 0.7))
    report.candidate.standing = standing(book, patch, watchdog.share(0.6)) if patch else report.baseline.standing


def _decide_sides(book: SolverState, request: Check, supposed: Supposed, report: Report) -> None:
    watchdog, baseline, candidate = book.engine.watchdog, report.baseline, report.candidate
    show = _model_names(book, request, supposed)

    def decide(side: Side, premises: Premises, share: float) -> None:
        started = time.monotonic()
        side.outcome = find_example(book.prover, premises, watchdog.share(share), show)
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


def _model_names(book: SolverState, request: Check, supposed: Supposed) -> list[str]:
    if request.model_scope == "all":
        return sorted(book.program.names())
    if request.model_scope == "facts":
        return sorted({fact.label for fact in supposed.facts if fact.label in book.program.names()})
    return selected_names(book, request.model_symbols) if request.model_scope == "selected" else []


def _explain(book: SolverState, request: Check, supposed: Supposed, report: Report) -> None:
    watchdog, baseline, candidate = book.engine.watchdog, report.baseline, report.candidate
    if baseline.outcome.unsat:
        baseline.conflict = minimise(book.prover, baseline.outcome.core, watchdog.share(0.4))
    if candidate.outcome.unsat:
        untouched = baseline.conflict is not None and supposed.candidate.removed.isdisjoint(baseline.conflict.formulas)
        core = candidate.outcome.core
        candidate.conflict = baseline.conflict if untouched else minimise(book.prover, core, watchdog.share(0.6))
    if baseline.conflict and candidate.conflict and baseline.conflict is not candidate.conflict:
        baseline.conflict_on_both_sides = _recurs(book, baseline.conflict, supposed, supposed.patch)
        candidate.conflict_on_both_sides = _recurs(book, candidate.conflict, supposed, NO_PATCH)
    if conflict := candidate.conflict or baseline.conflict:
        report.advice = setting_advice(book, conflict) if candidate.conflict and baseline.conflict else ""
        patch = supposed.patch if candidate.conflict else NO_PATCH
        report.warnings += leans_on(book, conflict, patch, watchdog.share(0.3))
    if supposed.patch and baseline.outcome.sat and candidate.outcome.sat:
        report.change = compare(book, supposed, watchdog.share(0.6 if request.level >= FULL else 1))
        if request.level >= FULL:
            report.influence_details = influence_details(book, request.hypothesis, supposed)
    if request.level >= MORE and candidate.outcome.unsat:
        _find_repairs(book, supposed, report)


def _recurs(book: SolverState, conflict: Conflict, supposed: Supposed, patch: Patch) -> bool:
    """Whether the same ids and facts also conflict on the other side, which has this patch."""
    formulas: list[Formula] = list(supposed.facts)
    for formula in conflict.formulas:
        id = formula.key.id
        if formula.key.role not in (Role.RULE, Role.PATCH):
            formulas.append(formula)
        elif id in patch.new:
            formulas += patch.new[id]
        elif id not in patch.old and book.is_rule(id):
            formulas += book.formulas(Role.RULE, [id])
    formulas = list(dict.fromkeys([*formulas, *bounds(book.prover, formulas)]))
    return book.prover.decide(formulas, book.engine.watchdog.share(0.3)).status is Status.UNSAT


def _find_repairs(book: SolverState, supposed: Supposed, report: Report) -> None:
    prover, watchdog = book.prover, book.engine.watchdog
    found: dict[str, object] = {}
    try:
        rules = repair(prover, supposed.candidate, lambda f: f.key.role in (Role.RULE, Role.PATCH), watchdog.share(0.6))
        if rules:
            found["rules"] = sorted(formula.key.id for formula in rules)
        if facts := repair(prover, supposed.candidate, lambda f: f.key.role in FACT_ROLES, watchdog.deadline):
            found["facts"] = sorted(formula.label for formula in facts)
    except Undecided:
        found["unknown"] = True
    report.repair = found
