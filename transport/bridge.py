"""The browser bridge: MCP over a websocket on loopback, for one browser extension that holds the admin token."""

import secrets
import shlex
import socket
from dataclasses import replace

import trio
from starlette.status import WS_1001_GOING_AWAY
from starlette.types import Receive, Scope, Send

from logic_actors.actors.service import Service
from logic_actors.caller import Caller
from transport.access import FULL_ACCESS, Grant, Headers, Policy, Refused
from transport.http import listener
from transport.http.gate import Gate
from transport.lifecycle import announce
from transport.protocol.stream import MessageStream

PATH = "/mcp"


async def serve_bridge(
    listening: socket.socket, policy: Policy, origin: str, caller: Caller, service: Service, stopping: trio.Event
) -> None:
    def admit(scope: Scope, headers: Headers) -> Grant:
        if policy.grant_of_token(scope, headers) != FULL_ACCESS:
            raise Refused(401, "token_required", "The bridge needs the admin token. See `logic-actors token`.")
        if headers.get(b"origin") != origin.encode():
            raise Refused(403, "foreign_origin", "The Origin must be exactly LOGOS_BRIDGE_ORIGIN.")
        if scope["path"].removesuffix("/") != PATH:
            raise Refused(404, "not_found", f"The bridge is at {PATH}.")
        return FULL_ACCESS

    async def on_request(scope: Scope, headers: Headers, body: bytes, receive: Receive, send: Send) -> None:
        raise Refused(400, "websocket_required", "The bridge is a websocket. For HTTP, run `logic-actors serve`.")

    async def on_websocket(scope: Scope, receive: Receive, send: Send) -> None:
        visitor = replace(caller, conversation=f"connection-{secrets.token_hex(6)}")
        await _converse(service, visitor, stopping, receive, send)

    announce(
        f"Bridge at ws://{listener.authority(listening)}{PATH} for {origin}. It needs the token that "
        f"`logic-actors token --store {shlex.quote(str(service.store))}` prints."
    )
    gate = Gate(admit, on_request, on_websocket, service.limits, stopping)
    await listener.serve(gate, listening, service.limits, stopping)


async def _converse(service: Service, caller: Caller, stopping: trio.Event, receive: Receive, send: Send) -> None:
    async def send_text(data: bytes) -> None:
        await send({"type": "websocket.send", "text": data.decode()})

    async def read() -> None:
        while (event := await receive())["type"] == "websocket.receive":
            text = event.get("text")
            await conversation.take(event["bytes"] if text is None else text.encode())
        conversation.hangup.set()
        reading.cancel_scope.cancel()

    await receive()
    await send({"type": "websocket.accept"})
    async with trio.open_nursery() as requests:
        conversation = MessageStream(service, caller, requests, send_text)
        async with trio.open_nursery() as reading:
            reading.start_soon(read)
            await stopping.wait()
            reading.cancel_scope.cancel()
    if stopping.is_set():
        await send({"type": "websocket.close", "code": WS_1001_GOING_AWAY})
