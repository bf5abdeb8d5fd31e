"""Finds what a conflict or a proof depends on that the user may not have meant."""

from collections.abc import Sequence

from logic_actors.errors import Notice, WarningCode
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Role
from logic_actors.language.terms import INT
from logic_actors.solver import phrases
from logic_actors.solver.results import ExpectationStatus, Status
from logic_actors.solver.worker.analysis.cores import UnsatCore
from logic_actors.solver.worker.analysis.expectations import decide_raising
from logic_actors.solver.worker.analysis.sides import Patch
from logic_actors.solver.worker.backend.connectives import names_in, not_all
from logic_actors.solver.worker.state import SolverState
from logic_actors.text import listed

MOST_RAISING = 3


def caveats(
    state: SolverState,
    core: UnsatCore,
    patch: Patch,
    until: float,
    claim: Sequence[Formula] = (),
    denied: bool = False,
) -> list[Notice]:
    """Warns of rules in the core that can raise, and of names that it needs to be whole.

    `claim` is part of the core as it stands or, if `denied`, negated.
    """
    warnings: list[Notice] = []
    for formula in core.formulas:
        if formula.defined is not None and formula.key.role in (Role.RULE, Role.PATCH) and len(warnings) < MOST_RAISING:
            verdict = decide_raising(state, formula, until, patch)
            if verdict.status is ExpectationStatus.FAIL:
                warnings.append(phrases.may_raise(formula.key.id, verdict.result.counterexample))
    return warnings + _whole_numbers(state, core, claim, denied, until)


def blamed_settings(state: SolverState, core: UnsatCore) -> tuple[str, ...]:
    """Returns the core's rules that set a value, if it has facts too. It prefers those that set a fact's name."""
    if not (facts := core.blame.facts):
        return ()
    settings = {f.key.id: state.program.settings(f.key) for f in core.formulas if f.key.role is Role.RULE}
    direct = [id for id, names in settings.items() if not names.isdisjoint(facts)]
    return tuple(sorted(direct or [id for id, names in settings.items() if names]))


def _whole_numbers(
    state: SolverState, core: UnsatCore, claim: Sequence[Formula], denied: bool, until: float
) -> list[Notice]:
    program, formulas = state.program, [*core.formulas, *claim]
    # A fact's name has its value whatever its sort, and SMT-LIB text cannot be read with other sorts.
    fixed = names_in(formula for formula in formulas if formula.script is not None or formula.value is not None)
    names = frozenset(filter(program.int_by_default, names_in(formulas))).difference(fixed)
    if not names:
        return []
    rules, goals = ([program.relaxed(formula, names) for formula in part] for part in (core.formulas, claim))
    if state.engine.quickly([*rules, *([not_all(goals)] if denied else goals)], until).status is not Status.SAT:
        return []
    message = (
        f"This holds only because {listed(sorted(names))} {'is' if len(names) == 1 else 'are'} taken as whole. "
        f"If fractions can occur, declare so in a bundle: `{min(names)}: float`."
    )
    return [Notice(WarningCode.ASSUMED_SORT, message, {"sorts": dict.fromkeys(sorted(names), INT)})]
