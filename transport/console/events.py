"""The socket that tells a browser what just happened.

An actor only appends to a short queue, which drops its oldest event when full. So a browser that is slow or gone
holds up nothing, and since the page reloads what it shows after any event, it misses nothing either.
"""

from collections import deque
from contextlib import suppress
from functools import partial

import trio
from starlette.routing import BaseRoute, WebSocketRoute
from starlette.status import WS_1001_GOING_AWAY
from starlette.websockets import WebSocket, WebSocketDisconnect

from logic_actors.actors.service import CallEvent, Service
from transport.console.activity import session_rows, shown_entry
from transport.protocol.messages import Json, encode
from transport.sidecars.registry import SidecarRegistry

QUEUED_EVENTS = 100
REST_SECONDS = 0.25
"""The pause between two batches, which bounds the share of the event loop that a flood of calls takes."""


class _Queue:
    def __init__(self) -> None:
        self._events: deque[tuple[str, Json]] = deque(maxlen=QUEUED_EVENTS)
        self._filled = trio.Event()

    def put(self, event: str, data: Json) -> None:
        self._events.append((event, data))
        self._filled.set()

    def put_call(self, call: CallEvent) -> None:
        if call.entry:
            self.put("session_log", {"session_id": call.session_id, "time": call.entry["time"], "entry": call.entry})

    async def take_all(self) -> list[tuple[str, Json]]:
        await self._filled.wait()
        taken, self._filled = list(self._events), trio.Event()
        self._events.clear()
        return taken


class EventSocket:
    def __init__(self, service: Service, sidecars: SidecarRegistry) -> None:
        self._service = service
        self._sidecars = sidecars
        self._queues: set[_Queue] = set()

    def routes(self) -> list[BaseRoute]:
        return [WebSocketRoute("/supervisor/ws", self._serve)]

    def publish(self, event: str, data: Json) -> None:
        for queue in self._queues:
            queue.put(event, data)

    async def _serve(self, websocket: WebSocket) -> None:
        async def listen() -> None:
            while (message := await websocket.receive())["type"] != "websocket.disconnect":
                if message.get("text") == "ping":
                    queue.put("pong", {})
            nursery.cancel_scope.cancel()

        async def tell() -> None:
            with suppress(WebSocketDisconnect, OSError, RuntimeError):
                await self._tell(websocket, queue)
            nursery.cancel_scope.cancel()

        queue = _Queue()
        await websocket.accept()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(listen)
            nursery.start_soon(tell)
            await websocket.state.stopping.wait()
            nursery.cancel_scope.cancel()
        with suppress(WebSocketDisconnect, OSError, RuntimeError):
            await websocket.close(WS_1001_GOING_AWAY)

    async def _tell(self, websocket: WebSocket, queue: _Queue) -> None:
        self._queues.add(queue)
        put_sidecar = partial(queue.put, "sidecar_updated")
        try:
            with self._service.watch(queue.put_call), self._sidecars.watch(put_sidecar):
                snapshot = {"sessions": await session_rows(self._service), "sidecars": self._sidecars.rows()}
                await websocket.send_text(encode({"type": "snapshot", "data": snapshot}).decode())
                while True:
                    for event, data in await queue.take_all():
                        shown = data | {"entry": shown_entry(data["entry"])} if "entry" in data else data
                        await websocket.send_text(encode({"type": "event", "event": event, "data": shown}).decode())
                    await trio.sleep(REST_SECONDS)
        finally:
            self._queues.remove(queue)
