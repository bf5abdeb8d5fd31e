"""Decides remembered claims under the rules as they are now."""

import itertools
from collections.abc import Mapping, Sequence

from logic_actors.errors import ToolError
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Input, Key, Lang, Role, Sorts, Text
from logic_actors.language.terms import INT, SmtSort
from logic_actors.solver.requests import CheckClaims, Claim
from logic_actors.solver.results import ClaimResult, ClaimsResult, ClaimVerdict, Reason, Status
from logic_actors.solver.worker.analysis.caveats import caveats
from logic_actors.solver.worker.analysis.cores import UnsatCore, bounds, minimal_core
from logic_actors.solver.worker.analysis.definitions import Definitions
from logic_actors.solver.worker.analysis.examples import find_counterexample, find_example
from logic_actors.solver.worker.analysis.sides import NO_PATCH
from logic_actors.solver.worker.backend.connectives import names_in, not_all
from logic_actors.solver.worker.backend.decode import on_wire
from logic_actors.solver.worker.search.query import STORED, Premises
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.verdict_cache import Proof

NEARBY_RULES = 20
CLAIM, OTHER, SAVED_SORTS = Key(Role.CLAIM), Key(Role.CLAIM, "recorded"), Key(Role.SORTS, "saved")
LATE = ClaimResult(reason=Reason.TIMEOUT)


def answer(state: SolverState, request: CheckClaims) -> ClaimsResult:
    watchdog = state.engine.watchdog
    claims = [*([request.approach] if request.approach else []), *request.claims]
    results = [LATE] * len(claims)
    implied: list[int] = []

    def so_far() -> ClaimsResult:
        approach = results[0] if request.approach else LATE
        return ClaimsResult(tuple(results[bool(request.approach) :]), approach, tuple(implied))

    watchdog.last_words = so_far
    state.prover.settle()
    for position, claim in enumerate(claims):
        if watchdog.is_past():
            break
        alone = position == len(claims) - 1 and not request.dead_ends
        results[position] = _decide(state, claim, watchdog.share(1 if alone else 0.4))
        if position == 0 and request.approach:
            _find_implied(state, request.approach, results[0].sorts or {}, request.dead_ends, implied)
    return so_far()


def _suppose(state: SolverState, texts: Mapping[Key, str], sorts: Mapping[str, str] | None) -> None:
    state.stop_supposing()
    # Int may only have been the default, and would keep out fractions that the rules now allow.
    kept = {name: sort for name, sort in (sorts or {}).items() if sort != INT and not state.program.is_declared(name)}
    inputs: dict[Key, Input] = {key: Text(Lang.PYEXPR, text) for key, text in texts.items()}
    state.suppose({**inputs, SAVED_SORTS: Sorts(kept)} if kept else inputs)


def _decide(state: SolverState, claim: Claim, until: float) -> ClaimResult:
    program, prover = state.program, state.prover
    # Saved sorts give way where the rules cannot live with them: a Real whose rule is now `timeout % 2 == 0`.
    unsorted = claim._replace(sorts=None)
    try:
        _suppose(state, {CLAIM: claim.text}, claim.sorts)
    except ToolError as error:
        if claim.sorts:
            return _decide(state, unsorted, until)
        return ClaimResult(reason=f"it does not compile: {getattr(error, 'problem', error.message)}")
    formulas = program.formulas(CLAIM)
    names = names_in(formulas)
    known = (name for name in names if name in program.names())
    sorts = {name: str(sort) for name in known if not isinstance(sort := prover.sort_of(name), SmtSort)}
    near = (formula.key.id for formula in state.graph.around(names))
    base = ClaimResult(sorts=sorts, nearby=tuple(dict.fromkeys(itertools.islice(near, NEARBY_RULES))))
    if state.uncompilable:
        return base._replace(reason=f"stored item '{min(state.uncompilable)}' does not compile")
    if not (rules := prover.solve(STORED, until)).sat:
        if rules.unsat and claim.sorts:
            return _decide(state, unsorted, until)
        return base._replace(reason="the rules contradict each other" if rules.unsat else rules.reason)

    premises = _without_settings(state, names) if claim.dead_end else STORED
    show = prover.neighbours(formulas, premises)
    holds = find_example(prover, premises.plus(*formulas), until, show if claim.dead_end else ())
    if claim.dead_end and holds.sat:
        return base._replace(verdict=ClaimVerdict.SOMETIMES, example=on_wire(holds.values))
    if holds.unknown:
        return base._replace(reason=holds.reason)
    denial = not_all(formulas)
    fails = None if claim.dead_end else find_counterexample(Definitions(state), premises.plus(denial), formulas, until)
    example = on_wire(fails.values) if fails and fails.sat else None
    if holds.unsat and fails and fails.unsat:
        return base._replace(reason=Reason.NO_VALUE)
    if holds.unsat or fails is None:
        proof = minimal_core(prover, holds.core, until, formulas)
        found = caveats(state, Proof(proof.formulas, formulas, False, premises), NO_PATCH, until)
        ids = _proved_by(proof, formulas)
        return base._replace(verdict=ClaimVerdict.NEVER, rules=ids, example=example, caveats=tuple(found))
    if fails.unsat:
        proof = minimal_core(prover, fails.core, until, [denial])
        found = caveats(state, Proof(proof.formulas, formulas, True, premises), NO_PATCH, until)
        return base._replace(verdict=ClaimVerdict.ALWAYS, rules=_proved_by(proof, formulas), caveats=tuple(found))
    if fails.sat:
        return base._replace(verdict=ClaimVerdict.SOMETIMES, example=example)
    return base._replace(reason=fails.reason)


def _proved_by(proof: UnsatCore, claim: Sequence[Formula]) -> tuple[str, ...]:
    """Returns the ids in the core, and those of the Python bundles whose code the core and the claim use."""
    return tuple(sorted(set(proof.blame.ids).union(*(formula.reaches for formula in (*proof.formulas, *claim)))))


def _without_settings(state: SolverState, names: list[str]) -> Premises:
    users = dict.fromkeys(formula for name in names for formula in state.graph.mentions.get(name, ()))
    setting = [f for f in users if f.key.role is Role.RULE and not state.program.settings(f.key).isdisjoint(names)]
    rest = [part for formula in setting for part in state.program.without_settings(formula.key, frozenset(names))]
    return Premises(tuple(rest), frozenset(setting))


def _find_implied(
    state: SolverState, approach: Claim, names: Mapping[str, str], dead_ends: Sequence[Claim], implied: list[int]
) -> None:
    watchdog = state.engine.watchdog
    until = watchdog.share(0.7)

    def status(*formulas: Formula) -> Status:
        given = bounds(state.prover, formulas)
        return state.prover.decide([*given, *formulas], watchdog.part_of(until, 0.5)).status

    for index, dead_end in enumerate(dead_ends):
        if watchdog.is_past(until):
            return
        if dead_end.sorts is not None and names.keys().isdisjoint(dead_end.sorts):
            continue
        try:
            _suppose(state, {CLAIM: approach.text, OTHER: dead_end.text}, dead_end.sorts)
        except ToolError:
            continue
        new, denial = state.program.formulas(CLAIM), not_all(state.program.formulas(OTHER))
        if status(*new, denial) is Status.UNSAT and status(*new) is Status.SAT and status(denial) is Status.SAT:
            implied.append(index)
