"""`logic_review`: what is wrong with the model, worst first."""

from collections.abc import Iterator

from logic_actors.language import lints
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Key, Role
from logic_actors.model.items import ExpectationKind
from logic_actors.solver import phrases
from logic_actors.solver.requests import Expected, Review
from logic_actors.solver.results import (
    ExpectationResult,
    ExpectationStatus,
    Finding,
    FindingKind,
    LossReason,
    ReviewResult,
)
from logic_actors.solver.worker.analysis.cores import Undecided, UnsatCore, minimal_core
from logic_actors.solver.worker.analysis.expectations import failure_of, restated_rule
from logic_actors.solver.worker.analysis.lost.excluded import stored_exclusions
from logic_actors.solver.worker.analysis.lost.stored import refresh_losing, stored_case
from logic_actors.solver.worker.analysis.scheduling import refresh_expectations, refresh_raising
from logic_actors.solver.worker.analysis.vacuity import NO_RULES, asserted_conditions
from logic_actors.solver.worker.backend.connectives import not_all
from logic_actors.solver.worker.backend.engine import SatResult
from logic_actors.solver.worker.indexed_model import STORED_ROLES
from logic_actors.solver.worker.search.query import STORED, Premises
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.verdict_cache import VerdictCache
from logic_actors.text import quoted


def answer(state: SolverState, request: Review) -> ReviewResult:
    findings: list[Finding] = []
    state.engine.watchdog.last_words = lambda: ReviewResult(tuple(findings))
    handler = ReviewHandler(state)
    for finding in handler.findings():
        if len(findings) == request.limit:
            return ReviewResult(tuple(findings))
        findings.append(finding)
    return ReviewResult(tuple(findings), handler.complete)


class ReviewHandler:
    def __init__(self, state: SolverState) -> None:
        self.complete = True
        self._state, self._prover, self._watchdog = state, state.prover, state.engine.watchdog

    def findings(self) -> Iterator[Finding]:
        state = self._state
        for id, (_, error) in sorted(state.uncompilable.items()):
            self.complete = False
            yield Finding(
                FindingKind.UNCOMPILABLE, [id], f"{error} Nothing can be proved until it is replaced or removed."
            )
        self._prover.settle()
        consistent = self._solve(STORED, 0.6).sat and not state.uncompilable
        if consistent:
            yield from self._failing_expectations()
            yield from self._lost_cases()
            yield from self._dead_conditions()
            yield from self._raising_rules()
        elif state.witness.conflicts:
            yield from self._contradictions()
        for message, keys in lints.similar_names(state.program):
            yield Finding(
                FindingKind.SIMILAR_NAMES, sorted({key.id for key in keys if key.role in STORED_ROLES}), message
            )
        if consistent:
            # Found first, because they take far less time than the redundant rules that they follow.
            trivial = list(self._trivial_expectations())
            yield from self._redundant_rules()
            yield from trivial

    def _solve(self, premises: Premises, share: float = 0.25) -> SatResult:
        outcome = self._prover.solve(premises, self._watchdog.share(share))
        self.complete &= not outcome.unknown
        return outcome

    def _minimal(self, outcome: SatResult, *goals: Formula) -> UnsatCore:
        return minimal_core(self._prover, outcome.core, self._watchdog.share(0.25), goals)

    def _while_time_lasts(self, ids: list[str]) -> Iterator[str]:
        for id in sorted(ids):
            if self._watchdog.is_past():
                self.complete = False
                return
            yield id

    def _contradictions(self) -> Iterator[Finding]:
        premises = STORED
        while (outcome := self._solve(premises)).unsat:
            core = self._minimal(outcome)
            self.complete &= core.minimal
            message = f"{phrases.clash(core.blame)}. Change one: until then nothing else can be proved or reviewed."
            yield Finding(FindingKind.CONTRADICTION, core.blame.ids, message)
            rules = [formula for formula in core.formulas if formula.key.role is Role.RULE]
            premises = premises.without(rules or core.formulas)

    def _failures(self, cache: VerdictCache) -> list[tuple[str, ExpectationResult]]:
        self.complete &= not cache.stale and not cache.undecided
        return [(id, verdict.result) for id, verdict in cache.failures().items()]

    def _failing_expectations(self) -> Iterator[Finding]:
        refresh_expectations(self._state, self._watchdog.share(0.6))
        for id, result in self._failures(self._state.expectations):
            waived = " It is waived." if id in self._state.waived else ""
            message = f"Expectation {phrases.ids([id])} fails{phrases.how_it_fails(result)}.{waived}"
            yield Finding(FindingKind.EXPECTATION_FAILS, [id], message)

    def _lost_cases(self) -> Iterator[Finding]:
        refresh_losing(self._state, self._watchdog.share(0.4), retry=True)
        for id, _ in self._failures(self._state.losing):
            case = stored_case(self._state, id, self._watchdog.share(0.25))
            self.complete &= case is not None
            if case is not None and case.reason is not LossReason.RAISES:
                yield Finding(FindingKind.CASES_LOST, [id], phrases.cases_lost(case).message)
        try:
            for case in stored_exclusions(self._state, self._watchdog.share(0.25)):
                yield Finding(FindingKind.CASES_LOST, [case.rule, case.subject], phrases.cases_lost(case).message)
        except Undecided:
            self.complete = False

    def _raising_rules(self) -> Iterator[Finding]:
        refresh_raising(self._state, self._watchdog.share(0.5))
        for id, result in self._failures(self._state.raising):
            yield Finding(FindingKind.MAY_RAISE, [id], phrases.may_raise(id, result.counterexample).message)

    def _dead_conditions(self) -> Iterator[Finding]:
        for id in self._while_time_lasts(self._state.rule_ids()):
            for text, condition in self._conditions(Key(Role.RULE, id)):
                if (outcome := self._solve(STORED.plus(condition))).unsat:
                    core = self._minimal(outcome, condition)
                    why = f", because of {phrases.culprits(core.blame)}" if core.formulas else ""
                    message = f"In rule {phrases.ids([id])}, the condition {quoted(text)} can never hold{why}."
                    yield Finding(FindingKind.DEAD_CONDITION, [id], message)
                    break

    def _conditions(self, key: Key) -> Iterator[tuple[str, Formula]]:
        """Yields the condition of each implication in a Python-style rule, or asserted at the top of SMT-LIB text."""
        yield from self._state.program.conditions(key)
        for formula in self._state.program.formulas(key):
            yield from asserted_conditions(self._state, formula)

    def _redundant_rules(self) -> Iterator[Finding]:
        for id in self._while_time_lasts(self._state.rule_ids()):
            if rule := self._state.formulas(Role.RULE, [id]):
                denial = not_all(rule)
                if (outcome := self._solve(STORED.without(rule).plus(denial))).unsat:
                    core = self._minimal(outcome, denial)
                    why = f"follows from {phrases.culprits(core.blame)}" if core.formulas else "always holds"
                    message = f"Rule {phrases.ids([id])} {why}. If it is a requirement, make it an expectation."
                    yield Finding(FindingKind.REDUNDANT_RULE, [id], message)

    def _trivial_expectations(self) -> Iterator[Finding]:
        cache = self._state.expectations
        for id in self._while_time_lasts([id for id in cache.verdicts if id not in cache.stale]):
            if why := self._why_trivial(id):
                yield Finding(
                    FindingKind.EXPECTATION_TRIVIAL, [id], f"Expectation {phrases.ids([id])} guards nothing: {why}."
                )

    def _why_trivial(self, id: str) -> str | None:
        state, expected = self._state, self._state.items[id]
        assert isinstance(expected, Expected)
        if expected.claim is None and expected.a_ref == expected.b_ref:
            return "it relates a rule to itself"
        facts = state.formulas(Role.EXPECTATION_FACTS, [id]) if expected.facts else ()
        if facts and self._solve(STORED.plus(*facts)).unsat:
            return "the rules forbid its facts"
        is_passing = state.expectations.verdicts[id].status is ExpectationStatus.PASS
        if not is_passing or expected.kind is ExpectationKind.INVARIANT:
            return None
        failure = self._way_to_fail(id, expected, facts)
        # A claim about a bundle's code guards that code, and needs no rule.
        if not any(formula.reaches for formula in failure) and self._solve(NO_RULES.plus(*failure)).unsat:
            return "it would pass with no rules at all"
        try:
            rule = restated_rule(state, id, self._watchdog.share(0.25))
        except Undecided:
            self.complete, rule = False, None
        return None if rule is None else f"it only restates rule {phrases.ids([rule])}"

    def _way_to_fail(self, id: str, expected: Expected, facts: tuple[Formula, ...]) -> tuple[Formula, ...]:
        """Returns what must be possible, rules aside, for the expectation to depend on the rules."""
        if expected.claim is None:
            refs = [expected.b_ref, *([expected.a_ref] if expected.kind is ExpectationKind.EQUIVALENT else [])]
            return (not_all(self._state.formulas(Role.RULE, filter(None, refs))),)
        claim = self._state.formulas(Role.EXPECTATION, [id])
        if expected.kind is ExpectationKind.POSSIBLE:
            # Nearly every `possible` passes with no rules. What makes it useful is that a rule could forbid it.
            return () if facts else (not_all(claim),)
        return failure_of(self._state, id)
