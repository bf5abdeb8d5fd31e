"""Decides whether each expectation passes and whether each rule can raise."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Key, Role
from logic_actors.language.units.invariant import InvariantFormula
from logic_actors.model.items import ExpectationKind
from logic_actors.solver.requests import Expected
from logic_actors.solver.results import ExpectationStatus, Reason, Status
from logic_actors.solver.worker.analysis.cores import Undecided, bounds
from logic_actors.solver.worker.analysis.definitions import Definitions
from logic_actors.solver.worker.analysis.examples import find_counterexample
from logic_actors.solver.worker.analysis.model_checker.checker import ModelChecker
from logic_actors.solver.worker.analysis.sides import NO_PATCH, Patch
from logic_actors.solver.worker.backend.connectives import OURS, not_all, raises
from logic_actors.solver.worker.backend.engine import SatResult
from logic_actors.solver.worker.search.query import STORED, Premises, RuleReading
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.verdict_cache import CachedVerdict, Proof

PASS, FAIL, UNKNOWN = ExpectationStatus.PASS, ExpectationStatus.FAIL, ExpectationStatus.UNKNOWN


class TrackedQueries:
    """Runs the queries that decide one verdict, and collects their footprints for the cache."""

    def __init__(self, state: SolverState, patch: Patch, until: float, *keys: Key) -> None:
        self._state, self._patch, self._until = state, patch, until
        self._footprint: set[Hashable] = set(keys)

    def solve(self, premises: Premises, example_of: Sequence[Formula] = ()) -> SatResult:
        if example_of:
            result = find_counterexample(Definitions(self._state, self._patch), premises, example_of, self._until)
        else:
            result = self._state.prover.solve(premises, self._until)
        self._footprint.update(result.footprint)
        return result

    def with_footprint(self, verdict: CachedVerdict) -> CachedVerdict:
        return replace(verdict, footprint=verdict.footprint | self._footprint)

    def verdict(self, result: SatResult, if_sat: ExpectationStatus, reason: str = "") -> CachedVerdict:
        footprint = frozenset(self._footprint)
        if result.unknown:
            return CachedVerdict(UNKNOWN, result.reason, footprint=footprint)
        if result.sat == (if_sat == PASS):
            return CachedVerdict(PASS, core=tuple(result.core), footprint=footprint)
        return CachedVerdict(FAIL, reason, result.values, tuple(result.core), footprint)


def decide_expectation(state: SolverState, id: str, until: float, patch: Patch = NO_PATCH) -> CachedVerdict:
    """Decides one expectation. The caller must have shown that the rules, with the patch, are consistent."""
    expected = state.items[id]
    assert isinstance(expected, Expected)
    if expected.claim is None:
        return _decide_relation(state, expected, patch, until)
    keys = Key(Role.EXPECTATION, id), Key(Role.EXPECTATION_FACTS, id)
    claim, facts = state.program.formulas(keys[0]), state.program.formulas(keys[1]) if expected.facts else ()
    queries, premises = TrackedQueries(state, patch, until, *keys), patch.applied_to(STORED).plus(*facts)
    if facts and expected.kind is not ExpectationKind.NEVER and not (given := queries.solve(premises)).sat:
        return queries.verdict(given, PASS, Reason.FACTS_IMPOSSIBLE)
    if claim and isinstance(claim[0], InvariantFormula):
        return queries.with_footprint(ModelChecker(state, claim[0], premises).decide(until))
    if expected.kind is ExpectationKind.POSSIBLE:
        return queries.verdict(queries.solve(premises.plus(*claim)), PASS)
    wanted, unwanted = (
        ((not_all(claim),), claim) if expected.kind is ExpectationKind.NEVER else (claim, (not_all(claim),))
    )
    result = queries.solve(premises.plus(*unwanted), (*claim, *facts))
    if result.unsat and state.engine.asts.has_recursion and any(formula.shared for formula in claim):
        # A call that never returns makes both a claim and its negation unsat, which proves neither.
        opposite = queries.solve(premises.plus(*wanted))
        if not opposite.sat and not queries.solve(premises).unsat:
            result = SatResult(Status.UNKNOWN, reason=opposite.reason or Reason.NO_VALUE)
    return _with_proof(queries.verdict(result, FAIL), claim, expected.kind is ExpectationKind.ALWAYS, premises)


def failure_of(state: SolverState, id: str) -> tuple[Formula, ...]:
    """Returns the formulas that hold where an `always` or a `never` fails."""
    expected, claim = state.items[id], state.formulas(Role.EXPECTATION, [id])
    assert isinstance(expected, Expected)
    facts = state.formulas(Role.EXPECTATION_FACTS, [id])
    return (*facts, *claim) if expected.kind is ExpectationKind.NEVER else (*facts, not_all(claim))


def _with_proof(verdict: CachedVerdict, claim: tuple[Formula, ...], denied: bool, premises: Premises) -> CachedVerdict:
    if verdict.status is not PASS:
        return verdict
    core = tuple(formula for formula in verdict.core if formula.key != OURS and (denied or formula not in claim))
    return replace(verdict, proofs=(Proof(core, claim, denied, premises),))


def _decide_relation(state: SolverState, expected: Expected, patch: Patch, until: float) -> CachedVerdict:
    """Decides whether, given the other rules, rule `a` implies rule `b` or is equivalent to it."""
    ids = [expected.a_ref or "", expected.b_ref or ""]
    keys = [Key(Role.RULE, id) for id in ids]
    a, b = (patch.new.get(key.id, state.program.formulas(key)) for key in keys)
    queries, rules = TrackedQueries(state, patch, until, *keys), patch.applied_to(STORED)
    others = rules.without((*a, *b))
    questions = [(others.plus(*a), b, "")]
    if expected.kind is ExpectationKind.EQUIVALENT:
        questions.append((others.plus(*b), a, ""))
    for id in dict.fromkeys(ids):
        if id in patch.old and id not in patch.new:
            questions.insert(0, (rules, patch.old[id], Reason.RULE_REMOVED))
    verdicts = []
    for premises, goal, reason in questions:
        verdict = queries.verdict(queries.solve(premises.plus(not_all(goal)), (*a, *b)), FAIL, reason)
        if verdict.status == FAIL:
            return verdict
        verdicts.append(_with_proof(verdict, goal, True, premises) if goal else verdict)
    if undecided := [verdict for verdict in verdicts if verdict.status == UNKNOWN]:
        return replace(undecided[0], footprint=verdicts[-1].footprint)
    return replace(verdicts[-1], proofs=tuple(proof for verdict in verdicts for proof in verdict.proofs))


def decide_raising(state: SolverState, formula: Formula, until: float, patch: Patch = NO_PATCH) -> CachedVerdict:
    """Returns `fail` if the other rules allow values on which this one raises. Their own raising forbids nothing."""
    queries = TrackedQueries(state, patch, until, formula.key)
    rules = replace(patch.applied_to(STORED), reading=RuleReading.LENIENT)
    result = queries.solve(rules.plus(raises(formula)), [formula])
    if result.sat:
        # What the rule would compute has no value there, and nor has anything that is computed from it.
        definitions = Definitions(state, patch)
        raising = [part for part in definitions.parts_of(formula) if part.formula.defined is not None]
        lacking = {name for part in raising if definitions.defines(part) for name in part.targets}
        for name in [name for name in result.values if not lacking.isdisjoint(definitions.upstream([name]))]:
            del result.values[name]
    return queries.verdict(result, FAIL)


def restated_rule(state: SolverState, id: str, until: float) -> str | None:
    """Returns the rule, if any, that a passing `always` or `never` only repeats. Raises Undecided."""
    expected, verdict = state.items[id], state.expectations.verdicts.get(id)
    if not isinstance(expected, Expected) or expected.kind not in (ExpectationKind.ALWAYS, ExpectationKind.NEVER):
        return None
    if verdict is None or verdict.reason == Reason.NO_VALUE:
        return None
    claim = state.formulas(Role.EXPECTATION, [id])
    wanted = (not_all(claim),) if expected.kind is ExpectationKind.NEVER else claim
    names = frozenset().union(*[formula.names for formula in claim])
    users = min((state.graph.mentions.get(name, {}) for name in names), key=len, default={})
    for rule in dict.fromkeys([*(user for user in users if user.names == names), *verdict.core]):
        if rule.key.role is not Role.RULE or rule not in state.graph.formulas:
            continue
        given = bounds(state.prover, [rule, *wanted])
        for difference in ([rule, not_all(wanted)], [*wanted, not_all([rule])]):
            status = state.prover.decide([*given, *difference], until).status
            if status is Status.UNKNOWN:
                raise Undecided
            if status is Status.SAT:
                break
        else:
            return rule.key.id
    return None
