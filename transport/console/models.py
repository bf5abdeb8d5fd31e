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
from logic_actors.session.session import Session
from logic_actors.solver.results import ExpectationStatus
from logic_actors.tools.registry import all_tools
from logic_actors.tools.tool import Context
from transport.console.api import route, whole
from transport.console.diffs import ReadChanges, with_diffs
from transport.console.graph import NAME, Graph, GraphNode
from transport.console.health import Health, HealthChecks
from transport.console.item_details import item_details, live_item
from transport.console.listing import page_of
from transport.console.sessions import existing_session
from transport.protocol.messages import Json

T = TypeVar("T")


class ModelApi:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._checks = HealthChecks()
        self._turns: WeakValueDictionary[str, trio.Lock] = WeakValueDictionary()
        self._in_check: dict[str, Session] = {}
        self._graphs: WeakKeyDictionary[Model, tuple[int, Graph]] = WeakKeyDictionary()
        self._diffs: WeakKeyDictionary[Model, tuple[object, list[Json]]] = WeakKeyDictionary()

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
            await session.sync()
            return look(session)

        if session := self._in_check.get(request.path_params["id"]):
            return look(session)
        return await self._visit(request, visit)

    async def _health(self, request: Request) -> Json:
        async def look(session: Session) -> Json:
            await session.sync()
            self._in_check[session.id] = session
            try:
                health = await self._checks.checked(session, insist=request.method == "POST")
            finally:
                del self._in_check[session.id]
            return {"revision": session.revision, **health.summary(session.sources.places)}

        return await self._visit(request, look)

    async def _items(self, request: Request) -> Json:
        def look(session: Session) -> tuple[list[Item], Health]:
            return list(session.model.items.values()), self._checks.known(session)

        items, health = await self._glance(request, look)
        query, kind = (request.query_params.get(name, "") for name in ("q", "kind"))
        offset, limit = whole(request, "offset", 0, 0, len(items)), whole(request, "limit", 50, 1, 200)
        return await trio.to_thread.run_sync(page_of, items, health, query, kind, offset, limit)

    async def _item(self, request: Request) -> Json:
        id = request.query_params.get("id", "")
        item, health = await self._glance(request, lambda live: (live_item(live, id), self._checks.known(live)))
        related: list[str] = []
        if id in health.expectations and health.expectations[id].status is ExpectationStatus.FAIL:
            related = await trio.to_thread.run_sync((await self._graph_of(request)).logic_behind, item)
        return await self._glance(
            request, lambda live: item_details(live, live_item(live, id), self._checks.known(live), related)
        )

    async def _graph(self, request: Request) -> Json:
        graph, id, name = await self._graph_of(request), *map(request.query_params.get, ("focus", "name"))

        def look(session: Session) -> tuple[GraphNode | None, Health]:
            focus = GraphNode(NAME, name) if name else None
            if id:
                is_name = id not in session.model.items and graph.has(GraphNode(NAME, id))
                focus = GraphNode(NAME if is_name else live_item(session, id).type, id)
            return focus, self._checks.known(session)

        return await trio.to_thread.run_sync(graph.drawing, *await self._glance(request, look))

    async def _graph_of(self, request: Request) -> Graph:
        model, revision, items = await self._glance(
            request, lambda session: (session.model, session.revision, list(session.model.items.values()))
        )
        built, graph = self._graphs.get(model, (None, None))
        if graph is None or built != revision:
            graph = await trio.to_thread.run_sync(Graph, items)
            self._graphs[model] = (revision, graph)
        return graph

    async def _history(self, request: Request) -> Json:
        service, tool = self._service, all_tools()["logic_history"]
        given = {name: request.query_params.get(name) for name in ("id", "cursor")}
        arguments = read_arguments(tool.arguments, {**given, "limit": whole(request, "limit", 50, 1, 200)})

        async def look(session: Session) -> tuple[Json, ReadChanges, Model]:
            await session.sync()
            context = Context(Caller(session.id), session, service.memory, service.limits, service.store)
            return (await tool.handler(context, arguments)).result or {}, session.history.changes, session.model

        page, read_changes, model = await self._visit(request, look)
        # The diffs replay the journal, so they are made outside the actor, and once for each page.
        asked, entries = self._diffs.get(model, (None, []))
        if asked != (given["id"], page):
            entries = await trio.to_thread.run_sync(with_diffs, read_changes, page["entries"], given["id"])
            self._diffs[model] = (given["id"], page), entries
        return page | {"entries": entries}
