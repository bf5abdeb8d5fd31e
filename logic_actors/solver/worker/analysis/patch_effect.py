"""What a patch newly forbids or allows, as a whole and edit by edit."""

from collections.abc import Collection, Iterator

from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Role
from logic_actors.solver.requests import Hypothesis, Statement
from logic_actors.solver.results import EditInfluence, PatchEffect, Relation, Status
from logic_actors.solver.worker.analysis.examples import find_example
from logic_actors.solver.worker.analysis.hypothesis import Supposed, WhatIf
from logic_actors.solver.worker.analysis.sides import Side
from logic_actors.solver.worker.backend.connectives import not_all
from logic_actors.solver.worker.backend.decode import on_wire
from logic_actors.solver.worker.backend.engine import SatResult
from logic_actors.solver.worker.backend.substitution import Detached, Incomparable
from logic_actors.solver.worker.watchdog import time_slices

RELATIONS = {
    (False, False): Relation.EQUIVALENT,
    (True, False): Relation.STRICTER,
    (False, True): Relation.LOOSER,
    (True, True): Relation.DIFFERENT,
}


def patch_effect(what_if: WhatIf, until: float) -> PatchEffect:
    """Looks for values that only one side allows. Both sides must be sat."""
    prover = what_if.state.prover
    ids = sorted(what_if.changed(Side.BASELINE).keys() | what_if.changed(Side.CANDIDATE).keys())
    outcomes = dict.fromkeys(Side, SatResult(Status.UNKNOWN))
    show: list[str] = []
    for side, share in time_slices(outcomes, until):
        try:
            supposed, others = _facing(what_if, side, ids)
        except Incomparable:
            continue
        if not show or what_if.write is not None:
            show = prover.neighbours([*others, *_own(what_if, side, ids)], supposed.premises)
            show.sort(key=what_if.state.definers.__contains__)
        denied = supposed.premises.plus(not_all(others))
        outcomes[side] = find_example(prover, denied, share, show) if others else SatResult(Status.UNSAT)
    forbidden, allowed = outcomes.values()
    relation = Relation.UNKNOWN if forbidden.unknown or allowed.unknown else RELATIONS[forbidden.sat, allowed.sat]
    return PatchEffect(relation, *(on_wire(found.values) if found.sat else None for found in (forbidden, allowed)))


def edit_influences(what_if: WhatIf, hypothesis: Hypothesis) -> Iterator[EditInfluence]:
    """Yields whether each edit of a rule, made alone, changes what is allowed."""
    state, watchdog = what_if.state, what_if.state.engine.watchdog
    what_if.suppose(Side.BASELINE)
    stored = {id: state.items[id] for id in sorted(hypothesis.patched) if state.is_rule(id)}
    for id in [*sorted(hypothesis.set_rules.keys() - stored.keys()), *stored]:
        replaces = id in stored and id in hypothesis.set_rules
        for adds, ids in (False, stored), (True, hypothesis.set_rules):
            if id not in ids:
                continue
            if replaces and stored[id] == Statement(False, *hypothesis.set_rules[id]):
                yield EditInfluence(id, adds, replaces, matters=False)
            elif watchdog.is_past():
                yield EditInfluence(id, adds, replaces, matters=None, skipped=True)
            else:
                yield EditInfluence(id, adds, replaces, _matters(what_if, id, adds, watchdog.share(0.5)))


def _matters(what_if: WhatIf, id: str, adds: bool, until: float) -> bool | None:
    try:
        supposed, new = _facing(what_if, Side.BASELINE, [id] if adds else [])
    except Incomparable:
        return None
    old = _own(what_if, Side.BASELINE, [id])
    outcome = what_if.state.prover.solve(supposed.premises.without(old).plus(not_all(new if adds else old)), until)
    return None if outcome.unknown else outcome.sat


def _facing(what_if: WhatIf, side: Side, ids: Collection[str]) -> tuple[Supposed, list[Formula]]:
    """Supposes the side, and returns it with the other side's formulas for these ids, in terms that it can read."""
    state, others = what_if.state, _own(what_if, side.other, ids)
    if what_if.write is None:
        return what_if.suppose(side), others
    detached = [Detached(state.engine.asts, formula, state.program.sort_of) for formula in others]
    supposed = what_if.suppose(side)
    return supposed, [each.attached(state.engine.asts, state.program.sort_of) for each in detached]


def _own(what_if: WhatIf, side: Side, ids: Collection[str]) -> list[Formula]:
    """Supposes the side, and returns its formulas for these ids."""
    state, patch = what_if.state, what_if.suppose(side).patch
    added = [formula for id in ids for formula in patch.new.get(id, ())]
    if not (kept := [id for id in ids if id not in patch.old and id in state.items]):
        return added
    return [*added, *state.formulas(Role.RULE, kept), *state.formulas(Role.BUNDLE, kept)]
