"""What a patch newly forbids or allows, as a whole and edit by edit."""

from collections.abc import Iterator

from logic_actors.solver.requests import Hypothesis, Statement
from logic_actors.solver.results import EditInfluence, PatchEffect, Relation, Status
from logic_actors.solver.worker.analysis.examples import find_example
from logic_actors.solver.worker.analysis.hypothesis import Supposed
from logic_actors.solver.worker.backend.connectives import not_all
from logic_actors.solver.worker.backend.decode import on_wire
from logic_actors.solver.worker.backend.engine import SatResult
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.watchdog import time_slices

RELATIONS = {
    (False, False): Relation.EQUIVALENT,
    (True, False): Relation.STRICTER,
    (False, True): Relation.LOOSER,
    (True, True): Relation.DIFFERENT,
}


def patch_effect(state: SolverState, supposed: Supposed, until: float) -> PatchEffect:
    """Looks for values that only one side allows. Both sides must be sat."""
    added, removed = supposed.patch.added, supposed.patch.removed
    show = state.prover.neighbours([*added, *removed], supposed.candidate)
    questions = {"newly_forbidden": (supposed.baseline, added), "newly_allowed": (supposed.candidate, removed)}
    outcomes = dict.fromkeys(questions, SatResult(Status.UNKNOWN))
    for key, share in time_slices(questions, until):
        side, lost = questions[key]
        outcomes[key] = (
            find_example(state.prover, side.plus(not_all(lost)), share, show) if lost else SatResult(Status.UNSAT)
        )
    forbidden, allowed = outcomes.values()
    relation = Relation.UNKNOWN if forbidden.unknown or allowed.unknown else RELATIONS[forbidden.sat, allowed.sat]
    return PatchEffect(relation, *(on_wire(found.values) if found.sat else None for found in (forbidden, allowed)))


def edit_influences(state: SolverState, hypothesis: Hypothesis, supposed: Supposed) -> Iterator[EditInfluence]:
    """Yields whether each edit, made alone, changes what is allowed."""
    patch, watchdog = supposed.patch, state.engine.watchdog
    for id in [*sorted(patch.new.keys() - patch.old.keys()), *sorted(patch.old)]:
        others = supposed.baseline.without(patch.old.get(id, ()))
        replaces = id in patch.old and id in patch.new
        for adds, rules in (False, patch.old), (True, patch.new):
            if id not in rules:
                continue
            if replaces and state.items[id] == Statement(False, *hypothesis.set_rules[id]):
                yield EditInfluence(id, adds, replaces, matters=False)
            elif watchdog.is_past():
                yield EditInfluence(id, adds, replaces, matters=None, skipped=True)
            else:
                outcome = state.prover.solve(others.plus(not_all(rules[id])), watchdog.share(0.5))
                yield EditInfluence(id, adds, replaces, None if outcome.unknown else outcome.sat)
