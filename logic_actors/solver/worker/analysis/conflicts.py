"""Explains a check in which a side is unsatisfiable: what conflicts, what that leans on, and what would end it."""

from collections.abc import Iterator
from contextlib import suppress

from logic_actors.errors import Notice
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Role
from logic_actors.solver.results import Repair
from logic_actors.solver.worker.analysis import cores
from logic_actors.solver.worker.analysis.caveats import caveats
from logic_actors.solver.worker.analysis.cores import UnsatCore, correction_set, minimal_core
from logic_actors.solver.worker.analysis.findings import SideFindings
from logic_actors.solver.worker.analysis.hypothesis import WhatIf
from logic_actors.solver.worker.analysis.sides import Side
from logic_actors.solver.worker.verdict_cache import Proof

RULE_ROLES = (Role.RULE, Role.PATCH)


def find_cores(what_if: WhatIf, baseline: SideFindings, candidate: SideFindings) -> None:
    """Gives each unsatisfiable side a minimal core. With no patch, the two are one object."""
    prover, share = what_if.state.prover, what_if.state.engine.watchdog.share
    if baseline.outcome.unsat:
        what_if.suppose(Side.BASELINE)
        baseline.core = minimal_core(prover, baseline.outcome.core, share(0.4))
    if candidate.outcome.unsat and candidate is not baseline:
        what_if.suppose(Side.CANDIDATE)
        kept = baseline.core and what_if.keeps(baseline.core.formulas)
        candidate.core = baseline.core if kept else minimal_core(prover, candidate.outcome.core, share(0.6))
    if baseline.core and candidate.core and baseline.core is not candidate.core:
        candidate.core_recurs = _recurs(what_if, candidate.core, Side.BASELINE)
        baseline.core_recurs = _recurs(what_if, baseline.core, Side.CANDIDATE)


def core_caveats(what_if: WhatIf, baseline: SideFindings, candidate: SideFindings) -> list[Notice]:
    """Returns the caveats of the candidate's conflict or, if it has none, of the baseline's."""
    core, state = candidate.core or baseline.core, what_if.state
    assert core is not None
    patch = what_if.suppose(Side.CANDIDATE if candidate.core else Side.BASELINE).patch
    return caveats(state, Proof(core.formulas), patch, state.engine.watchdog.share(0.3))


def repairs(what_if: WhatIf) -> Iterator[Repair]:
    """Yields the candidate's repair by rules, and then that with the one by facts, as far as they are decided."""
    premises = what_if.suppose(Side.CANDIDATE).premises
    prover, watchdog = what_if.state.prover, what_if.state.engine.watchdog
    with suppress(cores.Undecided):
        rules = correction_set(prover, premises, lambda f: f.key.role in RULE_ROLES, watchdog.share(0.6))
        yield (repair := Repair(tuple(sorted({formula.key.id for formula in rules or ()}))))
        facts = correction_set(prover, premises, lambda f: f.key.role in cores.FACT_ROLES, watchdog.deadline)
        yield Repair(repair.rules, tuple(sorted(fact.label for fact in facts or ())), complete=True)


def _recurs(what_if: WhatIf, core: UnsatCore, side: Side) -> bool:
    """Returns whether the same ids and facts also conflict on that side."""
    state, supposed = what_if.state, what_if.suppose(side)
    formulas: list[Formula] = list(supposed.facts)
    for key in dict.fromkeys(formula.key for formula in core.formulas):
        if key.role not in RULE_ROLES:
            formulas += state.program.formulas(key)
        elif key.id in supposed.patch.new:
            formulas += supposed.patch.new[key.id]
        elif key.id not in supposed.patch.old and state.is_rule(key.id):
            formulas += state.formulas(Role.RULE, [key.id])
    formulas = list(dict.fromkeys([*formulas, *cores.bounds(state.prover, formulas)]))
    return state.prover.decide(formulas, state.engine.watchdog.share(0.3)).unsat
