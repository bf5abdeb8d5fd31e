"""A real service on a scratch store, and an agent that calls it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from logic_actors.actors.service import Service, open_service
from logic_actors.caller import Caller
from logic_actors.limits import Limits
from logic_actors.store.disk import Disk
from tests.support.documented_calls import schema_faults

WHY = {"rationale": "Needed for this test"}


class Agent:
    """One caller. `Agent(service, "other", project="shop")` is another on the same service."""

    def __init__(self, service: Service, session: str = "test", **caller: Any) -> None:
        self.service = service
        self.caller = Caller(session, **caller)
        self.folder = service.store / session

    async def call(self, tool: str, /, **arguments: Any) -> dict[str, Any]:
        """The envelope, whether or not the call succeeded."""
        envelope = await self.service.call(self.caller, tool, arguments)
        assert schema_faults(envelope) == [], "The reply suggests a call that a strict client would refuse"
        return envelope

    async def ok(self, tool: str, /, **arguments: Any) -> Any:
        """The result."""
        envelope = await self.call(tool, **arguments)
        assert envelope["ok"], envelope
        return envelope.get("result", {})

    async def error(self, tool: str, /, **arguments: Any) -> Any:
        envelope = await self.call(tool, **arguments)
        assert not envelope["ok"], envelope
        return envelope["error"]

    async def warnings(self, tool: str, /, **arguments: Any) -> dict[str, Any]:
        """Each warning's details, by code."""
        envelope = await self.call(tool, **arguments)
        assert envelope["ok"], envelope
        return {warning["code"]: warning.get("details", {}) for warning in envelope.get("warnings", [])}

    async def rules(self, **rules: str) -> None:
        for id, rule in rules.items():
            await self.ok("logic_set_rule", id=id, rule=rule, motivation=WHY)

    async def declare(self, *lines: str, id: str = "declarations") -> None:
        await self.ok("logic_set_bundle", id=id, bundle=list(lines), motivation=WHY)

    async def ids(self) -> list[str]:
        found: list[str] = []
        page = {"next_cursor": "0"}
        while "next_cursor" in page:
            page = await self.ok("logic_list", detail_level="minimal", limit=1000, cursor=page["next_cursor"])
            found += [item["id"] for item in page["items"]]
        return found


@asynccontextmanager
async def open_agent(
    store: Path, session: str = "test", disk: Disk | None = None, folder: Path | None = None, **limits: Any
) -> AsyncIterator[Agent]:
    """An agent with a service of its own, as another process would have."""
    async with open_service(store, Limits(**limits), disk, folder=folder) as service:
        yield Agent(service, session)
