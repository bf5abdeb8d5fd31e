"""Reading a request and writing a reply, in plain ASGI."""

from collections.abc import Sequence
from contextlib import nullcontext

import trio
from starlette.types import Message, Receive, Scope, Send

from logic_actors.limits import Limits
from transport.access import Refused
from transport.protocol.messages import encode

JSON = b"application/json"
DRAINED_BODIES = 8
"""A refused body is read up to this many times the limit, because a client sees no reply while it is sending."""
DRAIN_PAUSE_SECONDS = 2
"""A client that sends nothing for this long is waiting for the reply."""


class Disconnected(Exception):
    pass


class Body:
    """A request's body, which must arrive within the limits of size and time."""

    def __init__(self, receive: Receive, limits: Limits) -> None:
        self._receive = receive
        self._limits = limits
        self._deadline = trio.current_time() + limits.body_seconds
        self._size = 0
        self.complete = False

    async def read(self, announced: bytes, has_arrived: bool) -> bytes:
        """Returns the whole body, or raises Refused. `announced` is the Content-Length, or empty.

        One that `has_arrived` is spared the cost of a timeout.
        """
        self._require_within_limit(int(announced) if announced.isdigit() else 0)
        parts = []
        with nullcontext() if has_arrived else trio.move_on_at(self._deadline):
            while not self.complete:
                parts.append(await self._next_part())
                self._require_within_limit(self._size)
            return b"".join(parts)
        raise Refused(408, "body_too_slow", f"The request did not arrive within {self._limits.body_seconds:g} s.")

    async def drain(self) -> None:
        with trio.CancelScope() as patience:
            while not self.complete and self._size <= DRAINED_BODIES * self._limits.body_bytes:
                patience.deadline = min(self._deadline, trio.current_time() + DRAIN_PAUSE_SECONDS)
                await self._next_part()

    def _require_within_limit(self, size: int) -> None:
        if size > self._limits.body_bytes:
            message = f"The request is over the limit of {self._limits.body_bytes:,} bytes. Send it in parts."
            raise Refused(413, "body_too_large", message)

    async def _next_part(self) -> bytes:
        message = await self._receive()
        if message["type"] == "http.disconnect":
            raise Disconnected
        part: bytes = message["body"]
        self._size += len(part)
        self.complete = not message["more_body"]
        return part


def replay(body: bytes, receive: Receive) -> Receive:
    """Returns a `receive` that gives the body again, for an application that reads it itself."""
    unread = [{"type": "http.request", "body": body, "more_body": False}]

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    return receive_again


async def respond(
    send: Send, status: int, body: bytes, headers: Sequence[tuple[bytes, bytes]] = (), prefix: str = ""
) -> None:
    all_headers = [(b"content-type", JSON), (b"content-length", b"%d" % len(body)), *headers]
    await send({"type": f"{prefix}http.response.start", "status": status, "headers": all_headers})
    await send({"type": f"{prefix}http.response.body", "body": body})


async def refuse(scope: Scope, send: Send, refusal: Refused, *, closing: bool = False) -> None:
    """Answers a request or a websocket handshake with an error."""
    headers = [(b"www-authenticate", b"Bearer")] if refusal.status == 401 else []
    if refusal.status == 405:
        headers.append((b"allow", b"POST"))
    if closing:
        headers.append((b"connection", b"close"))
    prefix = "websocket." if scope["type"] == "websocket" else ""
    await respond(send, refusal.status, encode(refusal.body), headers, prefix)
