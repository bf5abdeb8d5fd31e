"""What crosses the pipe between a session and its solver process."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from logic_actors.errors import Notice
from logic_actors.language.inputs import FactValue, Text


class Statement(NamedTuple):
    """A stored bundle or rule, as far as the solver cares."""

    is_bundle: bool
    lang: str
    text: str


class Expected(NamedTuple):
    """A stored expectation, as far as the solver cares."""

    kind: str
    a_ref: str | None = None
    b_ref: str | None = None
    claim: Text | None = None
    facts: Mapping[str, FactValue] | None = None


Logic: TypeAlias = Statement | Expected


@dataclass
class Answer:
    """A tool's result, ready for the wire, and its warnings."""

    result: dict[str, Any] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)


@dataclass
class Hypothesis:
    facts: Mapping[str, FactValue] = field(default_factory=dict)
    assumptions: Mapping[str, Text] = field(default_factory=dict)
    set_rules: Mapping[str, Text] = field(default_factory=dict)
    remove_rules: tuple[str, ...] = ()


@dataclass
class Trial:
    """Compiles a write and finds its warnings. The result is empty; a write that cannot load is an error."""

    changes: Mapping[str, Logic | None]
    sorts: Mapping[str, str] | None = None
    """The session's inherited sorts, if the write changes them."""
    whole: bool = False
    """The result is a whole model from elsewhere, so a name may lose its definition and become a plain one."""


@dataclass
class Symbols:
    """The result is `{"symbols": {name: (sort, declared)}}`."""


@dataclass
class Export:
    """The result is `{"script": text}`: the bundles and rules as one SMT-LIB script."""


@dataclass
class Check:
    hypothesis: Hypothesis
    level: int
    """0 to 3: minimal, compact, more, full."""
    model_scope: str = "none"
    model_symbols: tuple[str, ...] = ()
    metrics: bool = False


@dataclass
class Ask:
    hypothesis: Hypothesis
    claim: Text | None = None
    ranges: tuple[str, ...] = ()
    forced: bool = False
    examples: int = 0
    model_symbols: tuple[str, ...] = ()


@dataclass
class Review:
    limit: int


class Claim(NamedTuple):
    """A remembered claim, in `pyexpr`."""

    text: str
    dead_end: bool
    """A dead end or an approach, which is judged without the settings of the names that it mentions."""
    sorts: Mapping[str, str] | None = None
    """The sorts that its names had when it was saved."""


class Judgement(NamedTuple):
    verdict: str
    """`always`, `never`, `sometimes` or `unchecked`. A dead end that is possible is always `sometimes`."""
    rules: tuple[str, ...] = ()
    """For `always` and `never`, a minimal set of ids that proves it."""
    example: Mapping[str, Any] | None = None
    """Values where a dead end is possible, or where any other claim does not hold."""
    sorts: Mapping[str, str] | None = None
    """The sorts of its names; None if it does not compile."""
    reason: str = ""
    """For `unchecked`, a phrase that says why."""
    nearby: tuple[str, ...] = ()
    """Up to 20 ids of the rules nearest to its names."""


@dataclass
class Judge:
    """Puts claims to the rules, in order, while time lasts.

    The result is `{"claims": [Judgement], "approach": Judgement | None, "implied": [index]}`, where `implied` holds the
    indexes of the `dead_ends` that the approach implies, with no rules.
    """

    claims: tuple[Claim, ...] = ()
    approach: Claim | None = None
    dead_ends: tuple[Claim, ...] = ()


Request: TypeAlias = Trial | Symbols | Export | Check | Ask | Review | Judge
