"""Whether a session's rules agree and its expectations hold, found at little cost to the agents that use it."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

from logic_actors.errors import ToolError
from logic_actors.model import Binding, Item, Kind, Model, Staleness, Tracked
from logic_actors.model.views import Detail
from logic_actors.session.session import Session
from logic_actors.solver.requests import Check, Hypothesis
from logic_actors.solver.results import ExpectationResult, ExpectationStatus, Status, Values
from logic_actors.tools.logic.render.check import expectation_record
from transport.protocol.messages import Json

SOLVE_SECONDS = 2
INSISTED_SECONDS = 20
REST_FACTOR = 4
"""After a solve, the session is left alone for this many times as long, however fast its rules change."""
MOST_FAILURES = 3
TROUBLE = ("conflict", "fail", "unreadable", "missing", "changed", "unknown")
"""The marks that need attention, worst first."""


@dataclass(frozen=True)
class Health:
    revision: int = -1
    status: Status | None = None
    """Whether the rules can hold, or None if the session has no logic."""
    reason: str = ""
    conflict: frozenset[str] = frozenset()
    expectations: Mapping[str, ExpectationResult] = field(default_factory=dict)
    is_current: bool = True
    stale: Mapping[str, Staleness | None] | None = None
    """The stale bindings at the last look. None leaves it to what is stored."""
    unseen: str = ""
    """The warning that the tracked files could not be reached, if so."""

    def mark(self, item: Item) -> str | None:
        if isinstance(item, Binding):
            return item.stale if self.stale is None or not self.is_current else self.stale.get(item.id)
        if isinstance(item, Tracked) and item.unreadable:
            return "unreadable"
        if item.id in self.conflict:
            return "conflict"
        status = self.expectations[item.id].status if item.id in self.expectations else None
        is_outdated_pass = status is ExpectationStatus.PASS and not self.is_current
        return None if self.status is Status.UNSAT or is_outdated_pass else status

    def counterexample(self, id: str) -> Values | None:
        return self.expectations.get(id, ExpectationResult()).counterexample or None

    def summary(self) -> Json:
        def having(status: ExpectationStatus) -> list[str]:
            return [id for id, result in self.expectations.items() if result.status is status]

        failing, undecided = having(ExpectationStatus.FAIL), having(ExpectationStatus.UNKNOWN)
        if self.status in (None, Status.UNSAT):
            state = "conflict" if self.status else "empty"
        elif failing:
            state = "failing"
        elif undecided or self.status is Status.UNKNOWN:
            state = "unknown"
        else:
            state = "holds" if self.expectations else "consistent"
        return {
            "state": state,
            "outdated": not self.is_current,
            **({"unseen": self.unseen} if self.unseen else {}),
            "conflict": sorted(self.conflict),
            "failures": [{**expectation_record(self.expectations[id]), "id": id} for id in failing[:MOST_FAILURES]],
            "failing": len(failing),
            "undecided": len(undecided),
            "passing": len(having(ExpectationStatus.PASS)),
            "reason": self.reason or next((self.expectations[id].reason for id in undecided), ""),
        }


class HealthChecks:
    """Solves each revision once for all viewers. Call these methods inside the session's actor."""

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
        await session.sync()
        model, started = session.model, time.monotonic()
        if insist or (not self.known(session).is_current and started >= self._rest_until.get(model, 0)):
            self._latest[model] = await _check(session, INSISTED_SECONDS if insist else SOLVE_SECONDS)
            self._rest_until[model] = time.monotonic() + REST_FACTOR * min(time.monotonic() - started, SOLVE_SECONDS)
        stale = {binding.id: binding.stale for binding in await session.sources.stale_bindings(model)}
        unseen = session.sources.unseen(model)
        self._latest[model] = replace(self.known(session), stale=stale, unseen=unseen.message if unseen else "")
        return self.known(session)


async def _check(session: Session, seconds: float) -> Health:
    if not any(map(session.model.count, (Kind.BUNDLE, Kind.RULE, Kind.EXPECTATION, Kind.TRACKED))):
        return Health(session.revision)
    try:
        result = await session.solve(Check(Hypothesis(), Detail.MORE), seconds)
    except ToolError as error:
        return Health(session.revision, Status.UNKNOWN, error.message)
    side = result.baseline
    expectations = {id: side.expectations.of(id) for id in result.expectation_ids}
    return Health(
        session.revision, side.status, side.reason, frozenset(side.blame.ids if side.blame else ()), expectations
    )
