"""Whether a session's rules agree and its expectations hold, found at little cost to the agents that use it."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from weakref import WeakKeyDictionary

from logic_actors.errors import Notice, ToolError, WarningCode
from logic_actors.language.formulas import Raised
from logic_actors.language.inputs import Lang, Text
from logic_actors.model import Binding, Expectation, Item, Kind, Model, Staleness, Tracked
from logic_actors.model.items import joined
from logic_actors.model.views import Detail
from logic_actors.session.code_places import CodePlaces
from logic_actors.session.session import Session
from logic_actors.solver.replayed import replay_of
from logic_actors.solver.requests import Ask, Check, FindHazards, Hypothesis
from logic_actors.solver.results import Blame, ExpectationResult, ExpectationStatus, Status, Values
from logic_actors.tools.logic.render.check import expectation_record
from transport.protocol.messages import Json

SOLVE_SECONDS = 2
INSISTED_SECONDS = 20
REST_FACTOR = 4
"""After a solve, the session is left alone for this many times as long, however fast its rules change."""
MOST_FAILURES = 3
MOST_BLAMES = 20
MOST_WARNINGS = 10
_LOSSES = (WarningCode.CASES_LOST, WarningCode.MAY_RAISE)
TROUBLE = ("conflict", "fail", "unreadable", "lost", "missing", "changed", "unknown")
"""The marks that need attention, worst first."""


@dataclass(frozen=True)
class Health:
    revision: int = -1
    status: Status | None = None
    """Whether the rules can hold, or None if the session has no logic."""
    reason: str = ""
    conflict: frozenset[str] = frozenset()
    expectations: Mapping[str, ExpectationResult] = field(default_factory=dict)
    waived: frozenset[str] = frozenset()
    blames: Mapping[str, Blame] = field(default_factory=dict)
    """For the expectations that fail with no counterexample, what rules their claim out."""
    warnings: Sequence[Notice] = ()
    """The lost cases, and what the proofs lean on."""
    is_current: bool = True
    stale: Mapping[str, Staleness | None] | None = None
    """The stale bindings at the last look. None leaves it to what is stored."""
    unseen: str = ""
    """The warning that the tracked files could not be reached, if so."""
    unreadable: Sequence[str] = ()

    def mark(self, item: Item) -> str | None:
        if isinstance(item, Binding):
            return item.stale if self.stale is None or not self.is_current else self.stale.get(item.id)
        if isinstance(item, Tracked) and item.unreadable:
            return "unreadable"
        if item.id in self.conflict:
            return "conflict"
        if isinstance(item, Expectation) and item.waived:
            return "waived"
        if item.id in self.losses:
            return "lost"
        status = self.expectations[item.id].status if item.id in self.expectations else None
        is_outdated_pass = status is ExpectationStatus.PASS and not self.is_current
        return None if self.status is Status.UNSAT or is_outdated_pass else status

    def counterexample(self, id: str) -> Values | None:
        return self.expectations.get(id, ExpectationResult()).counterexample or None

    @cached_property
    def losses(self) -> dict[str, Notice]:
        """A case that each rule loses, by its id."""
        return {_rule_of(each): each for each in self.warnings if each.code in _LOSSES}

    def raises(self) -> Iterator[tuple[str, str, Raised]]:
        """Yields each item for which code raises, with a phrase for the effect, and the exception."""
        examples = [(id, "fails", result.counterexample) for id, result in self.expectations.items()]
        examples += [(id, "loses cases", loss.details.get("example", {})) for id, loss in self.losses.items()]
        return ((id, effect, raised) for id, effect, example in examples if (raised := replay_of(example).raised))

    def outcome(self, id: str, places: CodePlaces) -> Json:
        record: Json = places.in_value(expectation_record(self.expectations[id]))
        blame = self.blames.get(id)
        return record | {"id": id} | ({"because": {"rules": blame.ids, "facts": blame.facts}} if blame else {})

    def summary(self, places: CodePlaces) -> Json:
        counted = {id: result for id, result in self.expectations.items() if id not in self.waived}

        def having(status: ExpectationStatus) -> list[str]:
            return [id for id, result in counted.items() if result.status is status]

        failing, undecided = having(ExpectationStatus.FAIL), having(ExpectationStatus.UNKNOWN)
        if self.status in (None, Status.UNSAT):
            state = "conflict" if self.status else "empty"
        elif failing:
            state = "failing"
        elif undecided or self.status is Status.UNKNOWN:
            state = "unknown"
        else:
            state = "holds" if counted else "consistent"
        return {
            "state": state,
            "outdated": not self.is_current,
            **({"unseen": self.unseen} if self.unseen else {}),
            "conflict": sorted(self.conflict),
            "failures": [self.outcome(id, places) for id in failing[:MOST_FAILURES]],
            "failing": len(failing),
            "undecided": len(undecided),
            "passing": len(having(ExpectationStatus.PASS)),
            "waived": {id: self.expectations[id].status for id in sorted(self.waived)},
            "stale": sorted(self.stale or ()),
            "unreadable": self.unreadable,
            "warnings": [
                {"code": each.code, "message": places.in_value(each.message)} for each in self.warnings[:MOST_WARNINGS]
            ],
            "reason": self.reason or next((self.expectations[id].reason for id in undecided), ""),
        }


class HealthChecks:
    """Solves each revision once for all viewers. Call these methods inside the session's actor, after a sync."""

    def __init__(self) -> None:
        # By model, not by id: a session that was deleted and made again counts its revisions afresh.
        self._latest: WeakKeyDictionary[Model, Health] = WeakKeyDictionary()
        self._rest_until: WeakKeyDictionary[Model, float] = WeakKeyDictionary()

    def known(self, session: Session) -> Health:
        """Returns the latest result, without starting the solver."""
        health = self._latest.get(session.model, Health())
        return replace(health, is_current=health.revision == session.revision)

    async def checked(self, session: Session, insist: bool) -> Health:
        """Solves a new revision unless the session is resting. With `insist`, it always solves, and for longer."""
        model, started = session.model, time.monotonic()
        if insist or (not self.known(session).is_current and started >= self._rest_until.get(model, 0)):
            self._latest[model] = await _check(session, INSISTED_SECONDS if insist else SOLVE_SECONDS)
            self._rest_until[model] = time.monotonic() + REST_FACTOR * min(time.monotonic() - started, SOLVE_SECONDS)
        stale = {binding.id: binding.stale for binding in await session.sources.stale_bindings(model)}
        unseen = session.sources.unseen(model)
        unreadable = sorted(id for id, item in model.all(Tracked).items() if item.unreadable)
        self._latest[model] = replace(
            self.known(session), stale=stale, unseen=unseen.message if unseen else "", unreadable=unreadable
        )
        return self.known(session)


async def _check(session: Session, seconds: float) -> Health:
    if not any(map(session.model.count, (Kind.BUNDLE, Kind.RULE, Kind.EXPECTATION, Kind.TRACKED))):
        return Health(session.revision)
    try:
        result = await session.solve(Check(Hypothesis(), Detail.MORE), seconds)
        side = result.baseline
        health = Health(
            session.revision,
            side.status,
            side.reason,
            frozenset(side.blame.ids if side.blame else ()),
            {id: side.expectations.of(id) for id in result.expectation_ids},
            frozenset(result.waived),
            warnings=result.warnings,
        )
        return await _explained(session, health, seconds / 2) if side.status is Status.SAT else health
    except ToolError as error:
        return Health(session.revision, Status.UNKNOWN, error.message)


async def _explained(session: Session, health: Health, seconds: float) -> Health:
    """Adds the lost cases, and what is behind each failure that has no counterexample."""
    blames: dict[str, Blame] = {}
    ends = time.monotonic() + seconds / 2
    for id, result in health.expectations.items():
        item = session.model.all(Expectation)[id]
        if result.status is not ExpectationStatus.FAIL or result.counterexample or not item.claim or item.of:
            continue
        if len(blames) == MOST_BLAMES or time.monotonic() > ends:
            break
        question = Ask(Hypothesis(item.facts), Text(item.claim_lang or Lang.PYEXPR, joined(item.claim)))
        with suppress(ToolError):
            if blame := (await session.solve(question, seconds / 2)).blame:
                blames[id] = blame
    hazards = await session.solve(FindHazards(), seconds / 2)
    warnings = list(hazards.found)
    if hazards.unfinished:
        warnings.append(
            Notice(WarningCode.UNCHECKED, f"The search for lost cases is unfinished ({hazards.unfinished}).")
        )
    said = {(each.code, _rule_of(each)) for each in warnings}
    warnings += [each for each in health.warnings if (each.code, _rule_of(each)) not in said]
    return replace(health, blames=blames, warnings=warnings)


def _rule_of(warning: Notice) -> str:
    return str(warning.details.get("rule") or warning.details.get("id"))
