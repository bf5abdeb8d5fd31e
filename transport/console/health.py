"""Whether a session's rules agree and its expectations hold, found at little cost to the agents that use it."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

from logic_actors.errors import ToolError
from logic_actors.model import Binding, Item, Kind, Model
from logic_actors.model.views import Detail
from logic_actors.session.session import Session
from logic_actors.solver.requests import Check, Hypothesis
from transport.console.api import Json

SOLVE_SECONDS = 2
INSISTED_SECONDS = 20
REST_FACTOR = 4
"""After a solve, the session is left alone for this many times as long, however fast its rules change."""
MOST_FAILURES = 3
TROUBLE = ("conflict", "fail", "missing", "changed", "unknown")
"""The marks that need attention, worst first."""


@dataclass(frozen=True)
class Health:
    revision: int = -1
    status: str = "empty"
    """Of the rules: `empty`, `sat`, `unsat` or `unknown`."""
    reason: str = ""
    conflict: frozenset[str] = frozenset()
    expectations: Mapping[str, Json] = field(default_factory=dict)
    is_current: bool = True

    def mark(self, item: Item) -> str | None:
        if isinstance(item, Binding):
            return item.stale
        if item.id in self.conflict:
            return "conflict"
        status: str | None = self.expectations.get(item.id, {}).get("status")
        return None if self.status == "unsat" or (status == "pass" and not self.is_current) else status

    def summary(self) -> Json:
        def having(status: str) -> list[Json]:
            return [{**found, "id": id} for id, found in self.expectations.items() if found["status"] == status]

        failing, undecided = having("fail"), having("unknown")
        if self.status in ("empty", "unsat"):
            state = "empty" if self.status == "empty" else "conflict"
        elif failing:
            state = "failing"
        elif undecided or self.status == "unknown":
            state = "unknown"
        else:
            state = "holds" if self.expectations else "consistent"
        return {
            "state": state,
            "outdated": not self.is_current,
            "conflict": sorted(self.conflict),
            "failures": failing[:MOST_FAILURES],
            "failing": len(failing),
            "undecided": len(undecided),
            "passing": len(having("pass")),
            "reason": self.reason or next((each.get("reason", "") for each in undecided), ""),
        }


class HealthChecks:
    """Each revision is solved once, for all who are looking. Call these inside the session's actor."""

    def __init__(self) -> None:
        # By model, not by id: a session that was deleted and made again counts its revisions afresh.
        self._latest: WeakKeyDictionary[Model, Health] = WeakKeyDictionary()
        self._rest_until: WeakKeyDictionary[Model, float] = WeakKeyDictionary()

    def known(self, session: Session) -> Health:
        """The latest result. It never starts the solver."""
        health = self._latest.get(session.model, Health())
        return replace(health, is_current=health.revision == session.revision)

    async def checked(self, session: Session, insist: bool) -> Health:
        """A person may `insist` on a new and longer try."""
        model, started = session.model, time.monotonic()
        if insist or (not self.known(session).is_current and started >= self._rest_until.get(model, 0)):
            self._latest[model] = await _check(session, INSISTED_SECONDS if insist else SOLVE_SECONDS)
            self._rest_until[model] = time.monotonic() + REST_FACTOR * min(time.monotonic() - started, SOLVE_SECONDS)
        return self.known(session)


async def _check(session: Session, seconds: float) -> Health:
    if not any(map(session.model.count, (Kind.BUNDLE, Kind.RULE, Kind.EXPECTATION))):
        return Health(session.revision)
    try:
        result = (await session.solve(Check(Hypothesis(), Detail.MORE), seconds)).result
    except ToolError as error:
        return Health(session.revision, "unknown", error.message)
    rules = result["baseline"]
    return Health(
        session.revision,
        rules["status"],
        rules.get("reason", ""),
        frozenset(rules.get("unsat_core", ())),
        result.get("expectations", {}).get("baseline", {}),
    )
