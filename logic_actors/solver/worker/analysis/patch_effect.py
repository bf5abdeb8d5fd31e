"""What a patch newly forbids or allows, as a whole and edit by edit."""

from collections.abc import Sequence
from typing import Any

from logic_actors.language.formulas import Formula
from logic_actors.solver.requests import Hypothesis, Statement
from logic_actors.solver.worker.analysis.examples import find_example
from logic_actors.solver.worker.analysis.hypothesis import Supposed
from logic_actors.solver.worker.backend.connectives import not_all
from logic_actors.solver.worker.backend.decode import on_wire
from logic_actors.solver.worker.backend.engine import SatResult, Status
from logic_actors.solver.worker.search.query import Premises
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.watchdog import time_slices

RELATIONS = {
    (False, False): "equivalent",
    (True, False): "stricter",
    (False, True): "looser",
    (True, True): "different",
}


def compare(state: SolverState, supposed: Supposed, until: float) -> dict[str, Any]:
    """Both sides must be sat."""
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
    relation = "unknown" if forbidden.unknown or allowed.unknown else RELATIONS[forbidden.sat, allowed.sat]
    return {"relation": relation} | {key: on_wire(found.values) for key, found in outcomes.items() if found.sat}


def influence_details(state: SolverState, hypothesis: Hypothesis, supposed: Supposed) -> dict[str, Any]:
    """Whether each edit, made alone, changes what is allowed."""
    patch, watchdog = supposed.patch, state.engine.watchdog
    details: dict[str, dict[str, Any]] = {"add": {}, "delete": {}, "replace": {}}
    skipped: list[str] = []

    def matters(tag: str, others: Premises, rule: Sequence[Formula]) -> bool | str:
        if watchdog.is_past():
            skipped.append(tag)
            return "unknown"
        outcome = state.prover.solve(others.plus(not_all(rule)), watchdog.share(0.5))
        return "unknown" if outcome.unknown else outcome.sat

    for id in sorted(patch.new.keys() - patch.old.keys()):
        details["add"][id] = matters(f"add:{id}", supposed.baseline, patch.new[id])
    for id in sorted(patch.old):
        others = supposed.baseline.without(patch.old[id])
        if id not in patch.new:
            details["delete"][id] = matters(f"delete:{id}", others, patch.old[id])
        elif state.items[id] == Statement(False, *hypothesis.set_rules[id]):
            details["replace"][id] = {"delete": False, "add": False}
        else:
            halves = {"delete": patch.old[id], "add": patch.new[id]}
            details["replace"][id] = {half: matters(f"replace:{id}:{half}", others, halves[half]) for half in halves}
    return {"details": {kind: found for kind, found in details.items() if found}, "skipped": skipped}
