"""Decides whether each expectation passes and whether each rule can raise."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Key, Role
from logic_actors.model.items import ExpectationKind
from logic_actors.solver.requests import Expected
from logic_actors.solver.results import ExpectationStatus, Reason, Status
from logic_actors.solver.worker.analysis.cores import bounds
from logic_actors.solver.worker.analysis.examples import find_example
from logic_actors.solver.worker.analysis.sides import NO_PATCH, Patch
from logic_actors.solver.worker.backend.connectives import not_all, raises
from logic_actors.solver.worker.backend.engine import SatResult
from logic_actors.solver.worker.search.query import STORED, Premises, Reading
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.verdict_cache import CachedVerdict

PASS, FAIL, UNKNOWN = ExpectationStatus.PASS, ExpectationStatus.FAIL, ExpectationStatus.UNKNOWN


class TrackedQueries:
    """Runs the queries that decide one verdict, and collects their footprints for the cache."""

    def __init__(self, state: SolverState, until: float, *keys: Key) -> None:
        self._prover = state.prover
        self._until = until
        self._footprint: set[Hashable] = set(keys)

    def solve(self, premises: Premises, example_of: Sequence[Formula] = ()) -> SatResult:
        show = self._prover.neighbours(example_of, premises) if example_of else ()
        result = find_example(self._prover, premises, self._until, show)
        self._footprint.update(show, result.footprint)
        return result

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
    queries, premises = TrackedQueries(state, until, *keys), patch.applied_to(STORED).plus(*facts)
    if facts and expected.kind is not ExpectationKind.NEVER and not (given := queries.solve(premises)).sat:
        return queries.verdict(given, PASS, Reason.FACTS_IMPOSSIBLE)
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
    return queries.verdict(result, FAIL)


def _decide_relation(state: SolverState, expected: Expected, patch: Patch, until: float) -> CachedVerdict:
    """Decides whether, given the other rules, rule `a` implies rule `b` or is equivalent to it."""
    ids = [expected.a_ref or "", expected.b_ref or ""]
    keys = [Key(Role.RULE, id) for id in ids]
    a, b = (patch.new.get(key.id, state.program.formulas(key)) for key in keys)
    queries, rules = TrackedQueries(state, until, *keys), patch.applied_to(STORED)
    others = rules.without((*a, *b))
    questions = [(others.plus(*a, not_all(b)), "")]
    if expected.kind is ExpectationKind.EQUIVALENT:
        questions.append((others.plus(*b, not_all(a)), ""))
    for id in dict.fromkeys(ids):
        if id in patch.old and id not in patch.new:
            questions.insert(0, (rules.plus(not_all(patch.old[id])), Reason.RULE_REMOVED))
    verdicts = []
    for premises, reason in questions:
        verdicts.append(queries.verdict(queries.solve(premises, (*a, *b)), FAIL, reason))
        if verdicts[-1].status == FAIL:
            return verdicts[-1]
    undecided = [verdict for verdict in verdicts if verdict.status == UNKNOWN]
    return replace(undecided[0], footprint=verdicts[-1].footprint) if undecided else verdicts[-1]


def decide_raising(state: SolverState, formula: Formula, until: float, patch: Patch = NO_PATCH) -> CachedVerdict:
    """Returns `fail` if the other rules allow values on which this one raises. Their own raising forbids nothing."""
    queries = TrackedQueries(state, until, formula.key)
    rules = replace(patch.applied_to(STORED), reading=Reading.LENIENT)
    return queries.verdict(queries.solve(rules.plus(raises(formula)), [formula]), FAIL)


def restated_rule(state: SolverState, id: str, until: float) -> str | None:
    """Returns the rule, if any, that a passing `always` or `never` only repeats. Raises TimeoutError if undecided."""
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
                raise TimeoutError
            if status is Status.SAT:
                break
        else:
            return rule.key.id
    return None
