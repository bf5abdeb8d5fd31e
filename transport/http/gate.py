"""Checks access and reads the body within its limits, before any route sees the request.

Hypercorn blocks once ten messages wait for an application, even when the next one is the disconnect. A request that
is answered without being read would therefore leak its connection, so the gate reads on until the disconnect.
"""

import contextlib
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import trio
from starlette.types import Message, Receive, Scope, Send

from logic_actors.limits import Limits
from transport.access import Grant, Headers, Refused, folded_headers
from transport.http.exchange import Body, Disconnected, refuse

CLOSE_SECONDS = 1
"""How long a websocket's peer gets to confirm a close."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Gate:
    """An ASGI application. `admit` and both handlers may raise Refused, as long as nothing was sent."""

    admit: Callable[[Scope, Headers], Grant | None]
    on_request: Callable[[Scope, Headers, bytes, Receive, Send], Awaitable[None]]
    on_websocket: Callable[[Scope, Receive, Send], Awaitable[None]]
    limits: Limits
    stopping: trio.Event

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = folded_headers(scope["headers"])
        scope["state"]["stopping"] = self.stopping
        with contextlib.suppress(Disconnected):
            if scope["type"] == "http":
                await self._request(scope, headers, receive, send)
            else:
                await self._websocket(scope, headers, receive, send)

    async def _request(self, scope: Scope, headers: Headers, receive: Receive, send: Send) -> None:
        body = Body(receive, self.limits)
        try:
            scope["state"]["grant"] = self.admit(scope, headers)
            content = await body.read(headers.get(b"content-length", b""), scope["state"].get("has_arrived", False))
            await self.on_request(scope, headers, content, receive, send)
        except Refused as refusal:
            _log(scope, refusal)
            await body.drain()
            async with trio.open_nursery() as nursery:
                if not body.complete:
                    nursery.start_soon(_read_to_disconnect, receive)
                await refuse(scope, send, refusal, closing=not body.complete)

    async def _websocket(self, scope: Scope, headers: Headers, receive: Receive, send: Send) -> None:
        accepted = closed = gone = False

        async def watched_receive() -> Message:
            nonlocal gone
            message = await receive()
            gone = gone or message["type"] == "websocket.disconnect"
            return message

        async def watched_send(message: Message) -> None:
            nonlocal accepted, closed
            accepted = accepted or message["type"] == "websocket.accept"
            closed = closed or message["type"] == "websocket.close"
            await send(message)

        try:
            scope["state"]["grant"] = self.admit(scope, headers)
            await self.on_websocket(scope, watched_receive, watched_send)
        except Refused as refusal:
            _log(scope, refusal)
            await refuse(scope, send, refusal, closing=True)
        except Exception:
            logger.exception("The websocket at %r failed", scope["path"])
        if accepted and not gone:
            with trio.move_on_after(CLOSE_SECONDS):
                if not closed:
                    await send({"type": "websocket.close", "code": 1011})
                await _read_to_disconnect(receive)


async def _read_to_disconnect(receive: Receive) -> None:
    while not (await receive())["type"].endswith(".disconnect"):
        pass


def _log(scope: Scope, refusal: Refused) -> None:
    # The path and the query are not logged, because either may hold a token.
    level = logging.DEBUG if refusal.status in (404, 405) else logging.INFO
    logger.log(level, "Refused a request from %s: %d %s", (scope["client"] or "?")[0], refusal.status, refusal.error)
