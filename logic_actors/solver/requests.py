"""What a session can ask its solver. Each request names the type of its result."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from logic_actors.errors import Code, ToolError
from logic_actors.language.inputs import FactValue, Invariant, Lang, Text
from logic_actors.model.items import Binding, ExpectationKind, TrackedValue
from logic_actors.model.views import Detail
from logic_actors.solver import results
from logic_actors.solver.function_results import CasesResult
from logic_actors.solver.phrases import unchecked_write

R = TypeVar("R", bound=results.Result, covariant=True)


class Statement(NamedTuple):
    """A stored bundle, rule or tracked item, as far as the solver cares."""

    is_bundle: bool
    lang: Lang
    text: str
    code: str = ""
    """The Python bundle of a tracked item whose `text` is the rule that sets its values."""
    is_unreadable: bool = False
    """Whether it is a tracked item whose files cannot be read, so that nothing may be answered from it."""


class Expected(NamedTuple):
    """A stored expectation, as far as the solver cares."""

    kind: ExpectationKind
    a_ref: str | None = None
    b_ref: str | None = None
    claim: Text | Invariant | None = None
    facts: Mapping[str, FactValue] | None = None
    waived: bool = False


Logic: TypeAlias = Statement | Expected


@dataclass
class Hypothesis:
    facts: Mapping[str, FactValue] = field(default_factory=dict)
    assumptions: Mapping[str, Text] = field(default_factory=dict)
    set_rules: Mapping[str, Text] = field(default_factory=dict)
    remove_rules: tuple[str, ...] = ()
    set_bundles: Mapping[str, Text] = field(default_factory=dict)
    linked: frozenset[str] = frozenset()
    """The removed rules that an expectation names."""
    kept_values: frozenset[str] = frozenset()
    """The names of patched tracked items that keep their values."""

    @property
    def patched(self) -> list[str]:
        return [*{**self.set_rules, **self.set_bundles}, *self.remove_rules]


class SolverRequest(Generic[R]):
    def undecided(self, reason: str) -> R | ToolError:
        """Returns the answer to give when the solver could not finish, and nothing that it found is known."""
        code = Code.TIMEOUT if reason == results.Reason.TIMEOUT else Code.SOLVER_ERROR
        return ToolError(code, f"Not finished ({reason}). Try again.")


@dataclass
class ValidateWrite(SolverRequest[results.WriteResult]):
    """Compiles a write and finds its warnings. A write that cannot load is an error."""

    changes: Mapping[str, Logic | None]
    sorts: Mapping[str, str] | None = None
    """The session's inherited sorts, if the write changes them."""
    whole: bool = False
    """The result is a whole model from elsewhere, so a name may lose its definition and become a plain one."""
    repeats_failures: bool = False
    """The warnings of the last write reached no caller, so what failed before is news too."""

    def undecided(self, reason: str) -> results.WriteResult:
        return results.WriteResult((unchecked_write(reason),))


class Symbols(SolverRequest[results.SymbolsResult]):
    """Lists every name with its sort."""


class Export(SolverRequest[results.ExportResult]):
    """Writes the bundles and rules as one SMT-LIB script."""


@dataclass(frozen=True)
class FindCases(SolverRequest[CasesResult]):
    """Finds test inputs for a Python function."""

    function: str


@dataclass(frozen=True)
class JudgeBindings(SolverRequest[results.BindingsResult]):
    """Looks for the excerpts of one file's bindings. A lexer can take very long, and no thread can be stopped."""

    bindings: tuple[Binding, ...]
    content: bytes

    def undecided(self, reason: str) -> ToolError:
        return ToolError(Code.TIMEOUT, f"its file was not read to the end ({reason})")


@dataclass(frozen=True)
class ReadSource(SolverRequest[results.SourceResult]):
    """Reads a tracked item's values and symbols from its files."""

    path: str
    values: tuple[TrackedValue, ...]
    symbols: tuple[str, ...]
    declarations: tuple[Text, ...]
    """The bundles that may declare one of its names `str`."""
    files: Mapping[str, bytes | None] = field(default_factory=dict)
    """None stands for a file that does not exist."""

    def undecided(self, reason: str) -> ToolError:
        return ToolError(Code.TIMEOUT, f"{self.path} was not read to the end ({reason}).")


@dataclass
class FindUsed(SolverRequest[results.UsedResult]):
    """Finds which of these rules the proofs of the expectations may use."""

    rules: tuple[str, ...]
    is_patched: bool

    def undecided(self, reason: str) -> results.UsedResult:
        return results.UsedResult(self.rules)


class ModelScope(StrEnum):
    """Whose values a check shows."""

    NONE = "none"
    FACTS = "facts"
    ALL = "all"
    SELECTED = "selected"


@dataclass
class Check(SolverRequest[results.CheckResult]):
    hypothesis: Hypothesis
    detail: Detail
    model_scope: ModelScope = ModelScope.NONE
    model_symbols: tuple[str, ...] = ()

    def undecided(self, reason: str) -> results.CheckResult:
        return results.CheckResult(results.SideResult(reason=reason), results.SideResult(reason=reason))


@dataclass
class Ask(SolverRequest[results.AskResult]):
    hypothesis: Hypothesis
    claim: Text | Invariant | None = None
    ranges: tuple[str, ...] = ()
    forced: bool = False
    examples: int = 0
    model_symbols: tuple[str, ...] = ()

    def undecided(self, reason: str) -> results.AskResult:
        return results.AskResult(reason=reason)


@dataclass
class Review(SolverRequest[results.ReviewResult]):
    limit: int

    def undecided(self, reason: str) -> results.ReviewResult:
        return results.ReviewResult()


class FindHazards(SolverRequest[results.HazardsResult]):
    """Finds every lost case, rule that can raise, vacuous expectation and hyphenated name."""

    def undecided(self, reason: str) -> results.HazardsResult:
        return results.HazardsResult(unfinished=reason)


class Claim(NamedTuple):
    """A remembered claim, in `pyexpr`."""

    text: str
    dead_end: bool
    """A dead end or an approach, which is decided without the settings of the names that it mentions."""
    sorts: Mapping[str, str] | None = None
    """The sorts that its names had when it was saved."""


@dataclass
class CheckClaims(SolverRequest[results.ClaimsResult]):
    """Puts claims to the rules, in order, while time lasts, and finds the dead ends that the approach implies."""

    claims: tuple[Claim, ...] = ()
    approach: Claim | None = None
    dead_ends: tuple[Claim, ...] = ()

    def undecided(self, reason: str) -> results.ClaimsResult:
        return results.ClaimsResult(
            (results.ClaimResult(reason=reason),) * len(self.claims), results.ClaimResult(reason=reason)
        )
