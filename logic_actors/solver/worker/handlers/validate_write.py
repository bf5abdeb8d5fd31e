"""Tries a write before it is stored. It is refused if it cannot load, and otherwise given its warnings."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import islice

from logic_actors.errors import Notice, WarningCode
from logic_actors.language import lints
from logic_actors.language.inputs import Key, Role
from logic_actors.solver import phrases
from logic_actors.solver.requests import Expected, ValidateWrite
from logic_actors.solver.results import Blame, ExpectationStatus, LossReason, LostCase, Reason, WriteResult
from logic_actors.solver.worker.analysis.caveats import Inquiry, raising_claim, raising_rules
from logic_actors.solver.worker.analysis.cores import Undecided, minimal_core
from logic_actors.solver.worker.analysis.expectations import restated_rule
from logic_actors.solver.worker.analysis.lost.change import find_newly_lost
from logic_actors.solver.worker.analysis.lost.excluded import find_excluded
from logic_actors.solver.worker.analysis.lost.stored import is_lossless
from logic_actors.solver.worker.analysis.scheduling import refresh_expectations, refresh_raising
from logic_actors.solver.worker.analysis.sides import NO_PATCH, Side, Sides
from logic_actors.solver.worker.analysis.vacuity import require_assertion, vacuous
from logic_actors.solver.worker.indexed_model import compiler_inputs
from logic_actors.solver.worker.search.query import STORED
from logic_actors.solver.worker.state import SolverState, Write
from logic_actors.solver.worker.verdict_cache import CachedVerdict, Proof, VerdictCache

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
    was_lossless = is_lossless(state)
    write = state.try_write(request)
    _require_assertions(state, request, write)
    texts = {key: text for id, item in request.changes.items() for key, text in compiler_inputs(id, item).items()}
    warnings = [
        *islice(lints.hyphenated(state.program, texts), MOST_OF_A_KIND),
        *lints.assumed_sorts(state.program, write.edit, False),
        *lints.likely_typos(state.program, write.edit, texts),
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
        return WriteResult(
            (*warnings, *raising_rules(Inquiry(state, Proof(core.formulas), NO_PATCH, watchdog.deadline)))
        )
    reason = _warn_of_new_failures(Sides(state, write), request, before, was_lossless, warnings)
    return WriteResult(tuple(warnings)) if reason is None else unfinished(reason)


def _require_assertions(state: SolverState, request: ValidateWrite, write: Write) -> None:
    """A claim that is already stored, here or in a whole model from elsewhere, only gets a warning."""
    for id, item in () if request.whole else request.changes.items():
        former = write.former[id]
        if (
            isinstance(item, Expected)
            and item.claim
            and not (isinstance(former, Expected) and former.claim == item.claim)
        ):
            require_assertion(state, Key(Role.EXPECTATION, id))


def _warn_of_new_failures(
    sides: Sides, request: ValidateWrite, before: list[Before], was_lossless: bool, warnings: list[Notice]
) -> str | None:
    """Warns of new failures, lost cases and rules that raise. Returns why, if some were left undecided."""
    state = sides.state
    watchdog, caches = state.engine.watchdog, (state.expectations, state.raising)
    reason: str | None = None
    try:
        lost = find_newly_lost(sides, watchdog.share(0.3), was_lossless=was_lossless)
    except Undecided as undecided:
        lost, reason = None, undecided.reason
    sides.enter(Side.CANDIDATE)
    due = [set(cache.stale) for cache in caches]
    refresh_expectations(state, watchdog.share(0.7), retry=False)
    refresh_raising(state, watchdog.share(0.7), retry=False)
    reason = Reason.TIMEOUT if any(cache.stale for cache in caches) else reason
    for cache, ids in zip(caches, due, strict=True):
        for id in (ids & cache.undecided) - state.waived:
            reason = reason or cache.verdicts[id].reason
    failing, waived = [cache.failures() for cache in caches], frozenset(state.waived)
    touched = {id: caches[0].verdicts[id] for id in sorted(due[0].difference(caches[0].stale, request.changes))}
    weak: list[Notice] = []
    try:
        for notice in _weak_expectations(state, request):
            weak.append(notice)
        if sides.formulas(Side.BASELINE) or sides.formulas(Side.CANDIDATE):
            lost = lost or find_excluded(sides, touched, watchdog.share(0.7))
    except Undecided as undecided:
        reason = reason or undecided.reason
    sides.enter(Side.CANDIDATE)

    if any(was.stale.intersection(now).difference(request.changes) for was, now in zip(before, failing, strict=True)):
        before = _failures_before(state, before)
    failed, raising = (
        {id: verdict for id, verdict in now.items() if id in request.changes or id not in was.failing}
        for was, now in zip(before, failing, strict=True)
    )
    if failed := {id: verdict for id, verdict in failed.items() if id not in waived}:
        warnings.insert(0, _expectations_fail(failed))
    warnings += [phrases.may_raise(id, raising[id].result.counterexample) for id in list(raising)[:MOST_OF_A_KIND]]
    warnings += [*_loss_warning(lost, raising), *weak]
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


def _loss_warning(lost: LostCase | None, raising: Container[str]) -> Iterator[Notice]:
    if lost is not None and lost.reason is not LossReason.RAISES:
        yield phrases.cases_lost(lost)
    elif lost is not None and lost.rule not in raising:
        yield phrases.may_raise(lost.rule, lost.example)


def _weak_expectations(state: SolverState, request: ValidateWrite) -> Iterator[Notice]:
    """Warns of new expectations that guard nothing, hide a crash or only restate a rule. Raises Undecided."""
    ids = (id for id, item in request.changes.items() if isinstance(item, Expected))
    return islice((notice for id in ids for notice in _weaknesses(state, id)), MOST_OF_A_KIND)


def _weaknesses(state: SolverState, id: str) -> Iterator[Notice]:
    deadline, verdict = state.engine.watchdog.deadline, state.expectations.verdicts.get(id)
    if verdict is None or verdict.status is ExpectationStatus.UNKNOWN:
        return
    if notice := vacuous(state, id, deadline):
        yield notice
        return
    for proof in verdict.proofs:
        yield from raising_claim(Inquiry(state, proof, NO_PATCH, deadline))
    if (rule := restated_rule(state, id, deadline)) is not None:
        message = (
            f"Expectation {phrases.ids([id])} only restates rule {phrases.ids([rule])}, so it proves nothing. "
            "If that rule is a requirement and not what the code does, remove the rule."
        )
        yield Notice(WarningCode.CIRCULAR, message, {"id": id, "rule": rule})


def _contradiction(blame: Blame) -> Notice:
    message = f"The rules contradict each other: {phrases.clash(blame)}. Nothing can be proved until one changes."
    details = {"unsat_core": blame.ids, **({} if blame.minimal else {"core_minimal": False})}
    return Notice(WarningCode.CONTRADICTION, message, details)


def _expectations_fail(failed: dict[str, CachedVerdict]) -> Notice:
    failures = phrases.failures(list(failed), next(iter(failed.values())).result)
    message = f"Now {failures}. logic_check at detail_level more gives the counterexamples."
    return Notice(WarningCode.EXPECTATION_FAILS, message, {"ids": list(failed)})
