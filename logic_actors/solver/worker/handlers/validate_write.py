"""Tries a write before it is stored. It is refused if it cannot load, and otherwise given its warnings."""

from dataclasses import dataclass

from logic_actors.errors import Notice, WarningCode
from logic_actors.language import lints
from logic_actors.solver import phrases
from logic_actors.solver.requests import Expected, ValidateWrite
from logic_actors.solver.results import Blame, Reason, WriteResult
from logic_actors.solver.worker.analysis.caveats import caveats
from logic_actors.solver.worker.analysis.cores import minimal_core
from logic_actors.solver.worker.analysis.expectations import restated_rule
from logic_actors.solver.worker.analysis.scheduling import refresh_expectations, refresh_raising
from logic_actors.solver.worker.analysis.sides import NO_PATCH
from logic_actors.solver.worker.search.query import STORED
from logic_actors.solver.worker.state import SolverState, compiler_inputs
from logic_actors.solver.worker.verdict_cache import CachedVerdict, VerdictCache

MOST_OF_A_KIND = 5


@dataclass(frozen=True)
class Before:
    """What a cache knew before the write."""

    failing: frozenset[str]
    stale: frozenset[str]

    @classmethod
    def of(cls, cache: VerdictCache) -> "Before":
        return cls(frozenset(cache.failures()), frozenset(cache.stale))


def answer(state: SolverState, request: ValidateWrite) -> WriteResult:
    watchdog = state.engine.watchdog
    # While rules contradict each other no expectation fails, so every failure after that is news.
    fresh_start = Before(frozenset(), frozenset())
    before = [
        fresh_start if state.witness.conflicts or request.repeats_failures else Before.of(each)
        for each in (state.expectations, state.raising)
    ]
    write = state.try_write(request)
    keys = [key for id, item in request.changes.items() for key in compiler_inputs(id, item)]
    warnings = [
        *lints.assumed_sorts(state.program, write.edit, False),
        *lints.likely_typos(state.program, write.edit, keys),
    ]

    def unfinished(reason: str = Reason.TIMEOUT) -> WriteResult:
        return WriteResult((*warnings, phrases.unchecked_write(reason)))

    if left := sorted(state.uncompilable.keys() - request.changes.keys()):
        message = f"Nothing is checked while {phrases.named('stored item', left)} cannot be compiled. See logic_review."
        return WriteResult((*warnings, Notice(WarningCode.UNCHECKED, message)))
    watchdog.last_words = unfinished
    watchdog.restart(fallback=unfinished())
    state.prover.settle()
    consistency = state.prover.solve(STORED, watchdog.deadline)
    if consistency.unknown:
        return unfinished(consistency.reason)
    if consistency.unsat:
        core = minimal_core(state.prover, consistency.core, watchdog.deadline)
        warnings.insert(0, _contradiction(core.blame))
        found = caveats(state, core, NO_PATCH, watchdog.deadline)
        return WriteResult((*warnings, *(notice for notice in found if notice.code is WarningCode.MAY_RAISE)))
    reason = _warn_of_new_failures(state, request, before, warnings)
    return WriteResult(tuple(warnings)) if reason is None else unfinished(reason)


def _warn_of_new_failures(
    state: SolverState, request: ValidateWrite, before: list[Before], warnings: list[Notice]
) -> str | None:
    """Warns of expectations that newly fail and rules that newly raise. Returns why, if some were left undecided."""
    watchdog, caches = state.engine.watchdog, (state.expectations, state.raising)
    due = [set(cache.stale) for cache in caches]
    refresh_expectations(state, watchdog.share(0.7 if due[1] else 1), retry=False)
    refresh_raising(state, watchdog.deadline, retry=False)
    reason: str | None = Reason.TIMEOUT if any(cache.stale for cache in caches) else None
    for cache, ids in zip(caches, due, strict=True):
        for id in (ids & cache.undecided) - state.waived:
            reason = reason or cache.verdicts[id].reason
    try:
        circular = _circular(state, request)
    except TimeoutError:
        circular, reason = [], reason or Reason.TIMEOUT

    failing, waived = [cache.failures() for cache in caches], frozenset(state.waived)
    if any(was.stale.intersection(now).difference(request.changes) for was, now in zip(before, failing, strict=True)):
        before = _failures_before(state, before)
    failed, raising = (
        {id: verdict for id, verdict in now.items() if id in request.changes or id not in was.failing}
        for was, now in zip(before, failing, strict=True)
    )
    if failed := {id: verdict for id, verdict in failed.items() if id not in waived}:
        warnings.insert(0, _expectations_fail(failed))
    warnings += [
        phrases.may_raise(id, raising[id].result.counterexample) for id in list(raising)[:MOST_OF_A_KIND]
    ] + circular
    return reason


def _failures_before(state: SolverState, before: list[Before]) -> list[Before]:
    """Finds what failed before the write, which a new solver does not know yet.

    This comes last, because otherwise a rule that hangs Z3 could never be removed.
    """
    state.take_back()
    state.prover.settle()
    deadline = state.engine.watchdog.deadline
    if not state.prover.solve(STORED, deadline).sat:
        return before
    refresh_expectations(state, deadline)
    refresh_raising(state, deadline)
    return [Before.of(state.expectations), Before.of(state.raising)]


def _circular(state: SolverState, request: ValidateWrite) -> list[Notice]:
    notices: list[Notice] = []
    for id, item in request.changes.items():
        if len(notices) < MOST_OF_A_KIND and isinstance(item, Expected):
            rule = restated_rule(state, id, state.engine.watchdog.deadline)
            if rule is not None:
                message = (
                    f"Expectation {phrases.ids([id])} only restates rule {phrases.ids([rule])}, so it proves nothing. "
                    "If that rule is a requirement and not what the code does, remove the rule."
                )
                notices.append(Notice(WarningCode.CIRCULAR, message, {"id": id, "rule": rule}))
    return notices


def _contradiction(blame: Blame) -> Notice:
    message = f"The rules contradict each other: {phrases.clash(blame)}. Nothing can be proved until one changes."
    details = {"unsat_core": blame.ids, **({} if blame.minimal else {"core_minimal": False})}
    return Notice(WarningCode.CONTRADICTION, message, details)


def _expectations_fail(failed: dict[str, CachedVerdict]) -> Notice:
    failures = phrases.failures(list(failed), next(iter(failed.values())).result)
    message = f"Now {failures}. logic_check at detail_level more gives the counterexamples."
    return Notice(WarningCode.EXPECTATION_FAILS, message, {"ids": list(failed)})
