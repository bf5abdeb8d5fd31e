"""Serves a tool call that arrives whole without Hypercorn, whose parser and queues are a third of the server's work.

Only bytes that can be read in just one way are taken: one POST to a session, with plain headers and exactly the body
that they announce. Everything else is Hypercorn's. Both ways lead to the same application.
"""

import logging
import re
from typing import NamedTuple

import trio
from starlette.types import ASGIApp, Message, Scope

from transport.http.exchange import replay

_HEAD = re.compile(rb"POST (/sessions/[\w./-]*)(?:\?([!-~]*))? HTTP/1\.1\r\n((?:[\w-]+: [!-~][ -~]*(?<! )\r\n)+)\r\n")
_CHANGE_THE_EXCHANGE = frozenset({b"transfer-encoding", b"expect", b"upgrade"})
FAILURE = b"HTTP/1.1 500 \r\ncontent-length: 0\r\nconnection: close\r\n\r\n"

logger = logging.getLogger(__name__)


class WholeRequest(NamedTuple):
    path: bytes
    query: bytes
    headers: dict[bytes, bytes]
    body: bytes


def whole_request(data: bytes) -> WholeRequest | None:
    if not (head := _HEAD.match(data)):
        return None
    lines, body = [line.partition(b": ") for line in head[3].splitlines()], data[head.end() :]
    headers = {name.lower(): value for name, _, value in lines}
    is_plain = (
        len(headers) == len(lines)
        and b"host" in headers
        and headers.get(b"content-length") == b"%d" % len(body)
        and headers.get(b"connection", b"keep-alive").lower() == b"keep-alive"
        and _CHANGE_THE_EXCHANGE.isdisjoint(headers)
    )
    return WholeRequest(head[1], head[2] or b"", headers, body) if is_plain else None


async def reply_to(app: ASGIApp, request: WholeRequest, connection: Scope, ended: trio.Event) -> bytes:
    """Returns the whole reply, or FAILURE. `connection` has the scope's `client`, `server` and `state`."""
    scope = {
        **connection,
        "type": "http",
        "asgi": {"version": "3.0"},
        "http_version": "1.1",
        "method": "POST",
        "scheme": "http",
        "path": request.path.decode(),
        "raw_path": request.path,
        "query_string": request.query,
        "headers": list(request.headers.items()),
        "state": {**connection["state"], "has_arrived": True},
    }
    sent: list[Message] = []

    async def disconnect() -> Message:
        await ended.wait()
        return {"type": "http.disconnect"}

    async def send(message: Message) -> None:
        sent.append(message)

    try:
        await app(scope, replay(request.body, disconnect), send)
    except Exception:
        logger.exception("A request failed")
    if len(sent) < 2 or sent[-1].get("more_body"):
        return FAILURE
    start, *parts = sent
    body = b"".join([part.get("body", b"") for part in parts])
    headers = {**dict(start.get("headers", ())), b"content-length": b"%d" % len(body)}
    return b"HTTP/1.1 %d \r\n%s\r\n%s" % (
        start["status"],
        b"".join([b"%s: %s\r\n" % pair for pair in headers.items()]),
        body,
    )
