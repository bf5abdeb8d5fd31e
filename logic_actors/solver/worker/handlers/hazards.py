"""Lists all that `rules check --strict` fails on, which a write reports only in part and only when it is new."""

from collections.abc import Iterator

from logic_actors.errors import Notice
from logic_actors.language import lints
from logic_actors.solver import phrases
from logic_actors.solver.requests import FindHazards
from logic_actors.solver.results import HazardsResult, LossReason, Reason
from logic_actors.solver.worker.analysis.caveats import Inquiry, raising_claim
from logic_actors.solver.worker.analysis.cores import Undecided
from logic_actors.solver.worker.analysis.lost.excluded import stored_exclusions
from logic_actors.solver.worker.analysis.lost.stored import refresh_losing, stored_case
from logic_actors.solver.worker.analysis.scheduling import refresh_expectations, refresh_raising
from logic_actors.solver.worker.analysis.sides import NO_PATCH
from logic_actors.solver.worker.analysis.vacuity import vacuous
from logic_actors.solver.worker.indexed_model import compiler_inputs
from logic_actors.solver.worker.search.query import STORED
from logic_actors.solver.worker.state import SolverState


def answer(state: SolverState, request: FindHazards) -> HazardsResult:
    state.require_whole()
    found: list[Notice] = []
    state.engine.watchdog.last_words = lambda: HazardsResult(tuple(found), Reason.TIMEOUT)
    try:
        for notice in _hazards(state):
            found.append(notice)
    except Undecided as undecided:
        return HazardsResult(tuple(found), undecided.reason)
    return HazardsResult(tuple(found))


def _hazards(state: SolverState) -> Iterator[Notice]:
    watchdog = state.engine.watchdog
    for id, item in sorted(state.items.items()):
        yield from lints.hyphenated(state.program, compiler_inputs(id, item))
    state.prover.settle()
    if not (consistency := state.prover.solve(STORED, watchdog.share(0.5))).sat:
        raise Undecided(consistency.reason or Reason.RULES_CONTRADICT)
    refresh_raising(state, watchdog.share(0.4))
    raising = state.raising.failures()
    yield from (phrases.may_raise(id, verdict.result.counterexample) for id, verdict in raising.items())
    refresh_losing(state, watchdog.share(0.5), retry=True)
    for id in state.losing.failures():
        if (case := stored_case(state, id, watchdog.share(0.25))) is None:
            raise Undecided(Reason.TIMEOUT)
        if case.reason is not LossReason.RAISES or id not in raising:
            yield phrases.cases_lost(case)
    refresh_expectations(state, watchdog.share(0.3), retry=False)
    yield from map(phrases.cases_lost, stored_exclusions(state, watchdog.share(0.5)))
    for id in sorted(state.expectations.ids - state.waived):
        yield from filter(None, [vacuous(state, id, watchdog.share(0.5))])
        for proof in () if id in state.expectations.stale else state.expectations.verdicts[id].proofs:
            yield from raising_claim(Inquiry(state, proof, NO_PATCH, watchdog.share(0.5)))
    for cache in (state.raising, state.losing):
        if cache.stale or cache.undecided:
            raise Undecided(Reason.TIMEOUT if cache.stale else cache.verdicts[min(cache.undecided)].reason)
