"""The routes that show a session's model. They visit its actor, so looking leaves no audit line and no folder."""

from collections.abc import Awaitable, Callable
from typing import TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

import trio
from starlette.requests import Request
from starlette.routing import BaseRoute

from logic_actors.actors.service import Service
from logic_actors.arguments.reader import read_arguments
from logic_actors.caller import Caller
from logic_actors.model import Item, Model
from logic_actors.model.views import Detail, view
from logic_actors.session.session import Session
from logic_actors.tools.registry import all_tools
from logic_actors.tools.tool import Context
from transport.console.api import route, whole
from transport.console.graph import NAME, Graph, GraphNode
from transport.console.health import Health, HealthChecks
from transport.console.listing import page_of
from transport.console.sessions import existing_session
from transport.protocol.messages import Json

T = TypeVar("T")

MOST_LINKS = 30


class ModelApi:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._checks = HealthChecks()
        self._turns: WeakValueDictionary[str, trio.Lock] = WeakValueDictionary()
        self._in_check: dict[str, Session] = {}
        self._graphs: WeakKeyDictionary[Model, tuple[int, Graph]] = WeakKeyDictionary()

    def routes(self) -> list[BaseRoute]:
        views = {
            "health": self._health,
            "items": self._items,
            "item": self._item,
            "graph": self._graph,
            "history": self._history,
        }
        looks = [route("GET", f"/sessions/{{id}}/{name}", handler) for name, handler in views.items()]
        return [*looks, route("POST", "/sessions/{id}/health", self._health)]

    async def _visit(self, request: Request, look: Callable[[Session], Awaitable[T]]) -> T:
        """Runs `look` in the actor, one request at a time, so that the console cannot fill the agents' queue."""
        id = await existing_session(self._service, request)
        async with self._turns.setdefault(id, trio.Lock()):
            return await self._service.visit(id, look)

    async def _glance(self, request: Request, look: Callable[[Session], T]) -> T:
        """Like `_visit`, but does not wait behind the console's own health check, during which no edit can run."""

        async def visit(session: Session) -> T:
            return look(session)

        if session := self._in_check.get(request.path_params["id"]):
            return look(session)
        return await self._visit(request, visit)

    async def _health(self, request: Request) -> Json:
        async def look(session: Session) -> Json:
            self._in_check[session.id] = session
            try:
                health = await self._checks.checked(session, insist=request.method == "POST")
            finally:
                del self._in_check[session.id]
            return {"revision": session.revision, **health.summary()}

        return await self._visit(request, look)

    async def _items(self, request: Request) -> Json:
        def look(session: Session) -> tuple[list[Item], Health]:
            return list(session.model.items.values()), self._checks.known(session)

        items, health = await self._glance(request, look)
        query, kind = (request.query_params.get(name, "") for name in ("q", "kind"))
        offset, limit = whole(request, "offset", 0, 0, len(items)), whole(request, "limit", 50, 1, 200)
        return await trio.to_thread.run_sync(page_of, items, health, query, kind, offset, limit)

    async def _item(self, request: Request) -> Json:
        def look(session: Session) -> Json:
            model, health = session.model, self._checks.known(session)
            item = _live(model, request.query_params.get("id", ""))
            linked = sorted({*model.referrers(item.id), *(id for _, id in item.links())})
            return {
                "item": view(model, item, Detail.FULL),
                "mark": health.mark(item),
                "counterexample": health.counterexample(item.id),
                "linked": linked[:MOST_LINKS],
                "linked_count": len(linked),
            }

        return await self._glance(request, look)

    async def _graph(self, request: Request) -> Json:
        def look(session: Session) -> tuple[Model, int, list[Item], Health, GraphNode | None]:
            model, focus = session.model, None
            if id := request.query_params.get("focus"):
                focus = GraphNode(_live(model, id).type, id)
            elif name := request.query_params.get("name"):
                focus = GraphNode(NAME, name)
            return model, model.revision, list(model.items.values()), self._checks.known(session), focus

        model, revision, items, health, focus = await self._glance(request, look)
        built, graph = self._graphs.get(model, (None, None))
        if graph is None or built != revision:
            graph = await trio.to_thread.run_sync(Graph, items)
            self._graphs[model] = (revision, graph)
        return await trio.to_thread.run_sync(graph.drawing, focus, health)

    async def _history(self, request: Request) -> Json:
        service, tool = self._service, all_tools()["logic_history"]
        given = {name: request.query_params.get(name) for name in ("id", "cursor")}
        arguments = read_arguments(tool.arguments, {**given, "limit": whole(request, "limit", 50, 1, 200)})

        async def look(session: Session) -> Json:
            context = Context(Caller(session.id), session, service.memory, service.limits, service.store)
            return (await tool.handler(context, arguments)).result or {}

        return await self._visit(request, look)


def _live(model: Model, id: str) -> Item:
    if id not in model.items:
        raise model.unknown(id)
    return model.items[id]
