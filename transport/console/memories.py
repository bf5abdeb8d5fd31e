"""The routes with which a person searches and changes memories, and settles disputes."""

from starlette.requests import Request
from starlette.routing import BaseRoute

from logic_actors.actors.service import Service
from logic_actors.memory.facade import PERSON, MemoryFacade
from logic_actors.memory.facts.records import Memory, MemoryKind
from logic_actors.text import listed
from transport.access import Refused
from transport.console.api import body_of, member, route, whole
from transport.console.projects import MOST_ROWS, known_project, memory_row
from transport.protocol.messages import Json

DECISIONS = {
    "accept": MemoryFacade.accept_memory,
    "keep": MemoryFacade.keep_memory,
    "reject": MemoryFacade.reject_memory,
}
_LAST_ID = 2**62


class MemoryApi:
    def __init__(self, service: Service) -> None:
        self._memory = service.memory

    def routes(self) -> list[BaseRoute]:
        return [
            route("GET", "/memories", self._search),
            route("POST", "/memories", self._restore),
            route("POST", "/memories/{id}/correct", self._correct),
            route("POST", "/memories/{id}/pin", self._pin),
            route("DELETE", "/memories/{id}", self._forget),
            route("GET", "/review", self._review),
            route("POST", "/review/{id}", self._decide),
        ]

    async def _search(self, request: Request) -> Json:
        name, query = (request.query_params.get(key, "") for key in ("project", "q"))
        before, limit = whole(request, "before", _LAST_ID, 0, _LAST_ID), whole(request, "limit", 25, 1, MOST_ROWS)
        found = await self._memory.use(
            lambda stored: stored.search_memories(
                known_project(stored, name) if name else None, query, before, limit + 1
            )
        )
        return {"memories": [_whole(memory) for memory in found[:limit]], "more": len(found) > limit}

    async def _restore(self, request: Request) -> Json:
        body = await body_of(request)
        text, name, agent = (
            member(body, "text", str),
            member(body, "project", str, ""),
            member(body, "agent", str, PERSON),
        )
        if (kind := member(body, "kind", str, MemoryKind.FACT)) not in list(MemoryKind):
            raise Refused(400, "invalid_kind", f"The kinds are {listed(MemoryKind)}.")
        stored = await self._memory.use(
            lambda memory: memory.restore_memory(
                known_project(memory, name) if name else None, MemoryKind(kind), text, agent[:200]
            )
        )
        return {"status": stored.status, "memory": _whole(stored.memory)}

    async def _correct(self, request: Request) -> Json:
        text = member(await body_of(request), "text", str)
        memory = await self._memory.use(lambda stored: stored.correct_memory(request.path_params["id"], text))
        return {"memory": _whole(memory)}

    async def _pin(self, request: Request) -> Json:
        is_pinned = member(await body_of(request), "pinned", bool)
        memory = await self._memory.use(lambda stored: stored.pin_memory(request.path_params["id"], is_pinned))
        return {"memory": _whole(memory)}

    async def _forget(self, request: Request) -> Json:
        gone = await self._memory.use(lambda stored: stored.forget_memory(request.path_params["id"]))
        return {"id": gone.memory.id, "released": gone.released and gone.released.id, "erased": gone.erased}

    async def _review(self, request: Request) -> Json:
        limit = whole(request, "limit", 50, 1, MOST_ROWS)
        disputes, total = await self._memory.use(lambda stored: (stored.disputes(limit), stored.count_disputes()))
        rows = [{"queued": _whole(dispute.queued), "live": _whole(dispute.live)} for dispute in disputes]
        return {"disputes": rows, "total": total}

    async def _decide(self, request: Request) -> Json:
        body = await body_of(request)
        if (decision := str(body.get("decision"))) not in DECISIONS:
            raise Refused(400, "invalid_decision", 'Give "decision": "accept", "keep" or "reject".')
        id, against = request.path_params["id"], member(body, "against", int, 0) or None
        dispute = await self._memory.use(lambda stored: stored.settle(DECISIONS[decision], id, against))
        if dispute is None:
            raise Refused(409, "record_changed", f"#{against} is no longer the memory on record. Nothing was decided.")
        return {"decision": decision, "id": dispute.queued.id}


def _whole(memory: Memory) -> Json:
    """Keeps the text uncut, so that nobody accepts or corrects words that they could not see."""
    return memory_row(memory) | {"text": memory.text}
