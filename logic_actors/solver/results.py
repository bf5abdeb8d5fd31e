"""What the solver answers, as data. `tools/logic/render` turns it into JSON and sentences.

Every default stands for "not decided", so a result that is filled in step by step is true at each step. These are
named tuples because they are pickled on every call.
"""

from collections.abc import Mapping
from enum import StrEnum
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Final, NamedTuple, TypeAlias

from logic_actors.errors import Notice
from logic_actors.model.items import Reading
from logic_actors.solver.function_results import CasesResult, FunctionChange
from logic_actors.sources.readings import SourceLine

if TYPE_CHECKING:
    from logic_actors.sources.bindings import BindingFinding

Values: TypeAlias = Mapping[str, Any]
"""The JSON value of each name in a solution."""
EMPTY: Final[Mapping[str, Any]] = {}


class Status(StrEnum):
    SAT = "sat"
    UNSAT = "unsat"
    UNKNOWN = "unknown"


class Reason(StrEnum):
    """Why something is undecided, or an expectation fails. A `reason` field may also hold free text, such as Z3's."""

    TIMEOUT = "timeout"
    OUT_OF_MEMORY = "out of memory"
    STOPPED = "the solver stopped"
    CRASHED = "the solver failed"
    NO_VALUE = "the claim calls a recursive function that never returns"
    PATCH_UNCOMPILABLE = "the patch does not compile by itself"
    UNREADABLE = "it depends on a tracked file that cannot be read"
    NEEDS_FRACTIONS = "the rules contradict each other, unless a fact or an assumption makes a whole name a fraction"
    INCOMPARABLE = "both sides lose cases, and a changed type keeps them from being compared"
    NO_OBJECT = "the constructor raises for all arguments"
    NO_PROOF = "no trace was found, and no proof"
    ONLY_EXACT = "it fails for exact numbers, on a trace that does not fail in floats"
    UNDECIDED_BEFORE = "undecided_before"
    RULES_CONTRADICT = "rules_contradict"
    FACTS_IMPOSSIBLE = "facts_impossible"
    RULE_REMOVED = "rule_removed"


class Blame(NamedTuple):
    """An unsat core in the user's terms: the items and facts that cannot hold together, or that prove a claim."""

    ids: list[str]
    facts: list[str]
    minimal: bool


class ExpectationStatus(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNKNOWN = "unknown"


class ExpectationResult(NamedTuple):
    status: ExpectationStatus = ExpectationStatus.UNKNOWN
    reason: str = ""
    counterexample: Values = EMPTY
    by_proof: bool = False
    """It was decided by an unsat core, as when the claim of a `possible` can never hold."""
    depth: int | None = None
    """For an undecided invariant, how many calls after the constructor were searched."""


class ExpectationResults(NamedTuple):
    """How every expectation stands on one side. Those that passed are only counted, since there may be thousands."""

    not_passed: Mapping[str, ExpectationResult] = EMPTY
    all_unknown: str | None = Reason.TIMEOUT
    """The reason, if none of them could be decided. It is None only once each has passed or is in `not_passed`."""
    waived: frozenset[str] = frozenset()

    def of(self, id: str) -> ExpectationResult:
        if self.all_unknown is not None:
            return ExpectationResult(reason=self.all_unknown)
        return self.not_passed.get(id) or ExpectationResult(ExpectationStatus.PASS)

    @property
    def failing(self) -> list[str]:
        """The ids that fail and are not waived."""
        return self._counting(ExpectationStatus.FAIL) if self.not_passed else []

    @property
    def undecided(self) -> list[str]:
        """The ids that are not waived, and were left undecided while others could be decided."""
        return self._counting(ExpectationStatus.UNKNOWN) if self.not_passed else []

    def _counting(self, status: ExpectationStatus) -> list[str]:
        return sorted(id for id, each in self.not_passed.items() if each.status is status and id not in self.waived)


class SideResult(NamedTuple):
    """The baseline or the candidate of a check."""

    status: Status = Status.UNKNOWN
    reason: str = ""
    model: Values = EMPTY
    expectations: ExpectationResults = ExpectationResults()
    blame: Blame | None = None
    blame_recurs: bool = False
    """The same ids and facts also conflict on the other side."""
    seconds: float = 0

    @property
    def is_bad(self) -> bool:
        return self.status is Status.UNSAT or bool(self.expectations.failing)

    def undecided_reason(self, has_expectations: bool) -> str | None:
        """Returns why the side or an expectation on it is undecided, or None."""
        expectations = self.expectations
        if self.status is Status.UNKNOWN:
            return self.reason or Reason.TIMEOUT
        if not has_expectations:
            return None
        if expectations.all_unknown == Reason.RULES_CONTRADICT:
            return None if self.status is Status.UNSAT else Reason.NEEDS_FRACTIONS
        return expectations.all_unknown or next((expectations.of(id).reason for id in expectations.undecided), None)


class Relation(StrEnum):
    """How the values that the candidate allows compare with the baseline's."""

    EQUIVALENT = "equivalent"
    STRICTER = "stricter"
    LOOSER = "looser"
    DIFFERENT = "different"
    UNKNOWN = "unknown"


class PatchEffect(NamedTuple):
    relation: Relation = Relation.UNKNOWN
    newly_forbidden: Values | None = None
    newly_allowed: Values | None = None


class EditInfluence(NamedTuple):
    """Whether adding or deleting one rule's text, alone, changes what is allowed. A replacement has one of each."""

    id: str
    adds: bool
    replaces: bool
    matters: bool | None
    skipped: bool = False
    """No time was left to try it."""


class Repair(NamedTuple):
    """A minimal set of rules, and one of facts, without which the candidate can hold."""

    rules: tuple[str, ...] = ()
    facts: tuple[str, ...] = ()
    complete: bool = False


class LossReason(StrEnum):
    RAISES = "raises"
    NOT_WHOLE = "not_whole"
    OUTSIDE_DECLARATION = "outside_declaration"
    DEFINED_TWICE = "defined_twice"
    EXCLUDED = "excluded"


class LostCase(NamedTuple):
    """Allowed inputs on which a rule has no solution, so that no proof covers them."""

    rule: str
    reason: LossReason
    example: Values
    subject: str
    """The name that is left without a value or, for `EXCLUDED`, the expectation that would fail."""
    exception: str = ""
    """For `RAISES`, what a plain rule raises. What Python code raises is with the example."""


class CheckVerdict(StrEnum):
    BREAKS = "breaks"
    CONFLICT = "conflict"
    FIXES = "fixes"
    HOLDS = "holds"
    CONSISTENT = "consistent"
    UNKNOWN = "unknown"


class CheckResult(NamedTuple):
    baseline: SideResult
    candidate: SideResult
    started: bool = False
    """False if the solver never reached the question, or its findings were lost."""
    expectation_count: int = 0
    """How many are not waived."""
    waived: tuple[str, ...] = ()
    expectation_ids: tuple[str, ...] = ()
    """All of them, sorted, from `Detail.MORE`."""
    symbol_count: int = 0
    seconds: float = 0
    settings: tuple[str, ...] = ()
    """The rules in the candidate's core that set a value, if a fact is in it too and the baseline also conflicts."""
    effect: PatchEffect | None = None
    functions: Mapping[str, FunctionChange] = {}
    influences: tuple[EditInfluence, ...] = ()
    repair: Repair | None = None
    lost: LostCase | None = None
    """A case that the patch newly loses, where an `always` or a `never` is meant to cover it."""
    loss_undecided: str = ""
    """Why it is not known whether there is one."""
    warnings: tuple[Notice, ...] = ()
    timed_out: Mapping[str, float] = EMPTY
    """The stored expectations that ran out of time, each with its `tried_seconds`, for the solver's successor."""

    @property
    def broken(self) -> list[str]:
        """The expectations that pass without the patch and fail with it."""
        before = self.baseline.expectations
        return [id for id in self.candidate.expectations.failing if before.of(id).status is ExpectationStatus.PASS]

    @property
    def undecided_reason(self) -> str | None:
        judged = bool(self.expectation_count)
        reason = self.candidate.undecided_reason(judged) or self.baseline.undecided_reason(judged)
        return reason or (None if self.candidate.is_bad else self.loss_undecided or None)

    @property
    def verdict(self) -> CheckVerdict:
        baseline, candidate = self.baseline, self.candidate
        if (baseline.status is Status.SAT and candidate.status is Status.UNSAT) or self.broken or self.lost:
            return CheckVerdict.BREAKS
        if self.undecided_reason is not None:
            return CheckVerdict.UNKNOWN
        if baseline.is_bad:
            return CheckVerdict.CONFLICT if candidate.is_bad else CheckVerdict.FIXES
        if candidate.is_bad:
            return CheckVerdict.UNKNOWN
        return CheckVerdict.HOLDS if self.expectation_count else CheckVerdict.CONSISTENT


class ClaimVerdict(StrEnum):
    ALWAYS = "always"
    NEVER = "never"
    SOMETIMES = "sometimes"
    CONSISTENT = "consistent"
    CONTRADICTORY = "contradictory"
    UNKNOWN = "unknown"


class Bound(NamedTuple):
    """One end of a range. Values only come arbitrarily close to an end that is not `reached`."""

    value: Fraction
    reached: bool


class Range(NamedTuple):
    """An end is None where there is no bound."""

    low: Bound | None
    high: Bound | None


class AskResult(NamedTuple):
    verdict: ClaimVerdict = ClaimVerdict.UNKNOWN
    reason: str = Reason.TIMEOUT
    blame: Blame | None = None
    settings: tuple[str, ...] = ()
    """The rules in a contradiction that set a value, if a fact is in it too."""
    example: Values = EMPTY
    counterexample: Values = EMPTY
    ranges: Mapping[str, Range] = EMPTY
    """Those that were decided, by their text."""
    forced: Values = EMPTY
    forced_complete: bool = False
    examples: tuple[Values, ...] = ()
    exhausted: bool = False
    depth: int | None = None
    steps: tuple[str, ...] = ()
    """The methods that an invariant was proved for."""
    warnings: tuple[Notice, ...] = ()


class ClaimResult(NamedTuple):
    """What the rules say of a remembered claim. A dead end that is possible is always `SOMETIMES`."""

    verdict: ClaimVerdict = ClaimVerdict.UNKNOWN
    rules: tuple[str, ...] = ()
    """For `ALWAYS` and `NEVER`, a minimal set of ids that proves it."""
    example: Values | None = None
    """Values where a dead end is possible, or where any other claim does not hold."""
    sorts: Mapping[str, str] | None = None
    """The sorts of its names, or None if it does not compile."""
    reason: str = ""
    """Why it is `UNKNOWN`."""
    nearby: tuple[str, ...] = ()
    """Up to 20 ids of the rules nearest to its names."""
    caveats: tuple[Notice, ...] = ()
    """What its proof leans on."""


class ClaimsResult(NamedTuple):
    claims: tuple[ClaimResult, ...]
    approach: ClaimResult
    implied: tuple[int, ...] = ()
    """The indexes of the dead ends that the approach implies, with no rules."""


class FindingKind(StrEnum):
    UNCOMPILABLE = "uncompilable"
    CONTRADICTION = "contradiction"
    EXPECTATION_FAILS = "expectation_fails"
    DEAD_CONDITION = "dead_condition"
    CASES_LOST = "cases_lost"
    MAY_RAISE = "may_raise"
    SIMILAR_NAMES = "similar_names"
    STALE_BINDING = "stale_binding"
    REDUNDANT_RULE = "redundant_rule"
    EXPECTATION_TRIVIAL = "expectation_trivial"


class Finding(NamedTuple):
    """A diagnostic of a review. Like a warning or an error, it carries its own message."""

    kind: FindingKind
    ids: list[str]
    message: str


class ReviewResult(NamedTuple):
    findings: tuple[Finding, ...] = ()
    complete: bool = False


class WriteResult(NamedTuple):
    warnings: tuple[Notice, ...] = ()


class HazardsResult(NamedTuple):
    found: tuple[Notice, ...] = ()
    unfinished: str = ""
    """Why there may be more."""


class SymbolsResult(NamedTuple):
    sorts: Mapping[str, str]
    declared: frozenset[str]


class ExportResult(NamedTuple):
    script: str


class SourceResult(NamedTuple):
    """A tracked item's reading and where its parts stand, or else what is lacking or wrong."""

    reading: Reading | None = None
    lines: Mapping[str, int] = EMPTY
    """The line of each value."""
    origins: tuple[SourceLine, ...] = ()
    """Where each line of the code stands."""
    needed: tuple[str, ...] = ()
    """Files that must be sent too."""
    refusal: str = ""


class BindingsResult(NamedTuple):
    findings: tuple["BindingFinding", ...]


class UsedResult(NamedTuple):
    rules: tuple[str, ...]


Result: TypeAlias = (
    CheckResult
    | AskResult
    | BindingsResult
    | CasesResult
    | ClaimsResult
    | ReviewResult
    | WriteResult
    | HazardsResult
    | SymbolsResult
    | ExportResult
    | SourceResult
    | UsedResult
)
