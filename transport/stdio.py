"""MCP over stdin and stdout, one message a line."""

import codecs
import json
import os
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass

import trio

from logic_actors.actors.service import Service
from logic_actors.caller import Caller
from transport.protocol.messages import INVALID_REQUEST, RequestId, error_reply
from transport.protocol.stream import MessageStream

LAST_CALLS_SECONDS = 3
"""A script may pipe in its calls and close at once. They get this long before the usual stop begins."""

_ID = rb'"id"\s*:\s*(-?[1-9]\d{0,18}|0|"[ !#-\[\]-~]*")\s*'
_ID_FIRST = re.compile(rb'\s*\{\s*(?:"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*,\s*)*' + _ID + rb",")
_ID_LAST = re.compile(_ID + rb"\}\s*$")
_EDGE_BYTES = 512


@dataclass(frozen=True)
class _Oversized:
    head: bytes
    tail: bytes

    def id(self) -> RequestId | None:
        """Returns the id of the refused request. Clients put it first or last, so the two ends are enough."""
        found = _ID_FIRST.match(self.head) or _ID_LAST.search(self.tail)
        return json.loads(found[1]) if found else None


@dataclass(frozen=True)
class Wire:
    """Private copies of stdin and stdout."""

    reading: int
    writing: int

    @classmethod
    def claim(cls) -> "Wire":
        """Takes over stdin and stdout. Later prints, also a child's, go to stderr and cannot corrupt the protocol."""
        wire = cls(os.dup(0), os.dup(1))
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        return wire


async def serve_stdio(wire: Wire, caller: Caller, service: Service, stopping: trio.Event) -> None:
    limit = service.limits.body_bytes

    async def send(data: bytes) -> None:
        try:
            await stdout.send_all(data + b"\n")
        except trio.BrokenResourceError:
            conversation.hangup.set()
            stopping.set()

    async def read() -> None:
        async with aclosing(_lines(stdin, limit)) as lines:
            async for line in lines:
                if isinstance(line, _Oversized):
                    message = f"The request is over the limit of {limit:,} bytes. Send it in parts."
                    await conversation.reply(error_reply(line.id(), INVALID_REQUEST, message))
                elif line.strip():
                    await conversation.take(line.removeprefix(codecs.BOM_UTF8))
        reading.cancel_scope.cancel()

    async def stop_soon() -> None:
        await trio.sleep(LAST_CALLS_SECONDS)
        stopping.set()

    async with (
        trio.lowlevel.FdStream(wire.reading) as stdin,
        trio.lowlevel.FdStream(wire.writing) as stdout,
        trio.open_nursery() as timer,
    ):
        async with trio.open_nursery() as requests:
            conversation = MessageStream(service, caller, requests, send)
            async with trio.open_nursery() as reading:
                reading.start_soon(read)
                await stopping.wait()
                reading.cancel_scope.cancel()
            timer.start_soon(stop_soon)
        timer.cancel_scope.cancel()


async def _lines(stream: trio.abc.ReceiveStream, limit: int) -> AsyncGenerator[bytes | _Oversized, None]:
    pending, head = bytearray(), None
    ended = False
    while not ended:
        try:
            chunk = bytes(await stream.receive_some())
        except trio.BrokenResourceError:
            chunk = b""
        ended = not chunk
        for count, part in enumerate((chunk or b"\n").split(b"\n")):
            if count:
                yield bytes(pending) if head is None else _Oversized(head, bytes(pending[-_EDGE_BYTES:]))
                pending, head = bytearray(), None
            pending += part
            if len(pending) > limit:
                head = head or bytes(pending[:_EDGE_BYTES])
                del pending[:-_EDGE_BYTES]
