"""The standing questions: whether each expectation passes, and whether a rule can raise."""

import time
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Key, Role
from logic_actors.solver.requests import Expected
from logic_actors.solver.unknown import NO_VALUE, TIMEOUT
from logic_actors.solver.worker.analysis.cores import bounds
from logic_actors.solver.worker.analysis.examples import find_example
from logic_actors.solver.worker.analysis.hypothesis import NO_PATCH, Patch
from logic_actors.solver.worker.backend.connectives import not_all, raises
from logic_actors.solver.worker.backend.decode import on_wire
from logic_actors.solver.worker.backend.engine import Status
from logic_actors.solver.worker.search.query import STORED, Outcome, Premises, Reading
from logic_actors.solver.worker.search.slicing import links
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.verdict_cache import Verdict, VerdictCache

RULES_CONTRADICT = "rules_contradict"
FACTS_IMPOSSIBLE = "facts_impossible"
RULE_REMOVED = "rule_removed"
OUT_OF_TIME = Verdict("unknown", TIMEOUT)


class Inquiry:
    """The questions that decide one verdict, and all that they touched."""

    def __init__(self, book: SolverState, until: float, *keys: Key) -> None:
        self._prover = book.prover
        self._until = until
        self._footprint: set[Hashable] = set(keys)

    def solve(self, premises: Premises, example_of: Sequence[Formula] = ()) -> Outcome:
        show = self._prover.neighbours(example_of, premises) if example_of else ()
        outcome = find_example(self._prover, premises, self._until, show)
        self._footprint.update(show, outcome.footprint)
        return outcome

    def verdict(self, outcome: Outcome, if_sat: Literal["pass", "fail"], reason: str = "") -> Verdict:
        footprint = frozenset(self._footprint)
        if outcome.unknown:
            return Verdict("unknown", outcome.reason, footprint=footprint)
        if outcome.sat == (if_sat == "pass"):
            return Verdict("pass", core=tuple(outcome.core), footprint=footprint)
        return Verdict("fail", reason, on_wire(outcome.values) or None, tuple(outcome.core), footprint)


def judge_expectation(book: SolverState, id: str, until: float, patch: Patch = NO_PATCH) -> Verdict:
    """The rules, with the patch, must be known to be consistent."""
    expected = book.items[id]
    assert isinstance(expected, Expected)
    if expected.claim is None:
        return _judge_relation(book, expected, patch, until)
    keys = Key(Role.EXPECTATION, id), Key(Role.EXPECTATION_FACTS, id)
    claim, facts = book.program.formulas(keys[0]), book.program.formulas(keys[1]) if expected.facts else ()
    inquiry, premises = Inquiry(book, until, *keys), patch.applied_to(STORED).plus(*facts)
    if facts and expected.kind != "never" and not (given := inquiry.solve(premises)).sat:
        return inquiry.verdict(given, "pass", FACTS_IMPOSSIBLE)
    if expected.kind == "possible":
        return inquiry.verdict(inquiry.solve(premises.plus(*claim)), "pass")
    wanted, unwanted = ((not_all(claim),), claim) if expected.kind == "never" else (claim, (not_all(claim),))
    outcome = inquiry.solve(premises.plus(*unwanted), (*claim, *facts))
    if outcome.unsat and book.engine.asts.has_recursion and any(formula.shared for formula in claim):
        opposite = inquiry.solve(premises.plus(*wanted))
        if not opposite.sat and not inquiry.solve(premises).unsat:
            outcome = Outcome(Status.UNKNOWN, reason=opposite.reason or NO_VALUE)
    return inquiry.verdict(outcome, "fail")


def _judge_relation(book: SolverState, expected: Expected, patch: Patch, until: float) -> Verdict:
    ids = [expected.a_ref or "", expected.b_ref or ""]
    keys = [Key(Role.RULE, id) for id in ids]
    a, b = (patch.new.get(key.id, book.program.formulas(key)) for key in keys)
    inquiry, rules = Inquiry(book, until, *keys), patch.applied_to(STORED)
    others = rules.without((*a, *b))
    questions = [(others.plus(*a, not_all(b)), "")]
    if expected.kind == "equivalent":
        questions.append((others.plus(*b, not_all(a)), ""))
    for id in dict.fromkeys(ids):
        if id in patch.old and id not in patch.new:
            questions.insert(0, (rules.plus(not_all(patch.old[id])), RULE_REMOVED))
    verdicts = []
    for premises, reason in questions:
        verdicts.append(inquiry.verdict(inquiry.solve(premises, (*a, *b)), "fail", reason))
        if verdicts[-1].status == "fail":
            return verdicts[-1]
    undecided = [verdict for verdict in verdicts if verdict.status == "unknown"]
    return replace(undecided[0], footprint=verdicts[-1].footprint) if undecided else verdicts[-1]


def judge_raising(book: SolverState, formula: Formula, until: float, patch: Patch = NO_PATCH) -> Verdict:
    """`fail` if the other rules, apart from their own raising, allow values on which this one raises."""
    inquiry = Inquiry(book, until, formula.key)
    rules = replace(patch.applied_to(STORED), reading=Reading.LENIENT)
    return inquiry.verdict(inquiry.solve(rules.plus(raises(formula)), [formula]), "fail")


def in_turn(ids: Collection[str], until: float) -> Iterator[tuple[str, float]]:
    """Each id with a moment to be done by, such that one hard question leaves time for the others."""
    for position, id in enumerate(list(ids)):
        now = time.monotonic()
        if now >= until:
            return
        yield id, now + (until - now) / min(4, len(ids) - position)


def refresh(ledger: VerdictCache, judge: Callable[[str, float], Verdict], until: float, *, retry: bool) -> None:
    """Judges what is stale and, with `retry`, what was left undecided."""
    ids = [*ledger.stale, *sorted(ledger.undecided.difference(ledger.stale) if retry else ())]
    for id, share in in_turn(ids, until):
        ledger.record(id, judge(id, share))


def refresh_expectations(book: SolverState, until: float, *, retry: bool = True) -> None:
    refresh(book.expectations, lambda id, share: judge_expectation(book, id, share), until, retry=retry)


def refresh_raising(book: SolverState, until: float, *, retry: bool = True) -> None:
    def judge(id: str, share: float) -> Verdict:
        return judge_raising(book, book.formulas(Role.RULE, [id])[0], share)

    refresh(book.raising, judge, until, retry=retry)


@dataclass
class Standing:
    """How the expectations stand on one side."""

    changed: dict[str, Verdict] = field(default_factory=dict)
    """Every verdict that is not a pass, unless `blanket` covers them all."""
    blanket: Verdict | None = None

    def __getitem__(self, id: str) -> Verdict:
        return self.blanket or self.changed.get(id) or Verdict("pass")

    @property
    def failing(self) -> list[str]:
        return sorted(id for id, verdict in self.changed.items() if verdict.status == "fail")

    @property
    def undecided_reason(self) -> str | None:
        verdicts = [self.blanket] if self.blanket else self.changed.values()
        return next((v.reason for v in verdicts if v.status == "unknown" and v.reason != RULES_CONTRADICT), None)


def standing(book: SolverState, patch: Patch, until: float) -> Standing:
    ledger, rules = book.expectations, patch.applied_to(STORED)
    consistency = book.prover.solve(rules, until)
    if not consistency.sat:
        return Standing(blanket=Verdict("unknown", RULES_CONTRADICT if consistency.unsat else consistency.reason))
    if not patch:
        refresh_expectations(book, until)
    changed = {id: ledger.verdicts[id] for id in (*ledger.failing, *ledger.undecided)}
    open_ids = set(ledger.stale)
    if patch:
        touched = [name for formula in patch.removed for name in links(formula)]
        keys = [Key(Role.RULE, id) for id in patch.old]
        open_ids |= ledger.undecided | ledger.readers([*consistency.footprint, *touched, *keys])
    changed.update(dict.fromkeys(open_ids, OUT_OF_TIME))
    for id, share in in_turn(sorted(open_ids) if patch else (), until):
        changed[id] = judge_expectation(book, id, share, patch)
    return Standing({id: verdict for id, verdict in changed.items() if verdict.status != "pass"})


def restated_rule(book: SolverState, id: str, until: float) -> str | None:
    """The rule that a passing `always` or `never` expectation only repeats. Raises TimeoutError if undecided."""
    expected, verdict = book.items[id], book.expectations.verdicts.get(id)
    if not isinstance(expected, Expected) or expected.kind not in ("always", "never") or verdict is None:
        return None
    if verdict.reason == NO_VALUE:
        return None
    claim = book.formulas(Role.EXPECTATION, [id])
    wanted = (not_all(claim),) if expected.kind == "never" else claim
    names = frozenset().union(*[formula.names for formula in claim])
    users = min((book.graph.mentions.get(name, {}) for name in names), key=len, default={})
    for rule in dict.fromkeys([*(user for user in users if user.names == names), *verdict.core]):
        if rule.key.role is not Role.RULE or rule not in book.graph.formulas:
            continue
        given = bounds(book.prover, [rule, *wanted])
        for difference in ([rule, not_all(wanted)], [*wanted, not_all([rule])]):
            status = book.prover.decide([*given, *difference], until).status
            if status is Status.UNKNOWN:
                raise TimeoutError
            if status is Status.SAT:
                break
        else:
            return rule.key.id
    return None
