"""MCP over a two-way stream of messages: one run over stdio, or one connection to the bridge."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from importlib import import_module
from typing import Any

import trio

from logic_actors.actors.service import Service
from logic_actors.caller import Caller
from transport.protocol import messages
from transport.protocol.fast_path import answer_directly, audit_refused_call, refuse_unparsed, tool_named_in
from transport.protocol.messages import INVALID_REQUEST, Json, RequestId, RpcRequest, error_reply, is_request_id

_MALFORMED = 'Send one JSON-RPC request: an object with "jsonrpc": "2.0", an id, a method, and params as an object.'
_LONGEST_AGENT_NAME = 100


class MessageStream:
    """Answers the messages of one stream. Requests run side by side, so a ping does not wait for a proof."""

    def __init__(
        self, service: Service, caller: Caller, nursery: trio.Nursery, send: Callable[[bytes], Awaitable[None]]
    ) -> None:
        self._service = service
        self._caller = caller
        self._nursery = nursery
        self._send = send
        self._sending = trio.StrictFIFOLock()
        self._revision = messages.HANDSHAKE_REVISIONS[-1]
        self._cancelled: dict[RequestId, bool] = {}
        """Whether each running request was cancelled. A cancelled call still runs and is audited, but gets no reply."""
        # This stops reading from a client that reads no replies. A mere flood gets E_BUSY well before this bound.
        self._room = trio.Semaphore(4 * service.limits.queued_calls)
        self._sdk_server: Any = None

    async def take(self, data: bytes) -> None:
        """Returns once the message is under way, so that calls reach the actor in the order of their arrival."""
        try:
            message = messages.decode(data)
        except ValueError as fault:
            await self.reply(await refuse_unparsed(self._service, self._caller, data, fault))
            return
        if request := messages.as_request(message):
            self._learn_client_name(request)
            await self._room.acquire()
            await self._nursery.start(self._answer, request, data)
            return
        if (tool := tool_named_in(message)) is not None:
            await audit_refused_call(self._service, self._caller, tool, data, _MALFORMED)
        match message:
            case {"method": "notifications/cancelled", "params": {"requestId": id}} if is_request_id(id):
                if id in self._cancelled:
                    self._cancelled[id] = True
            case {"method": str(method)} if "id" not in message or method.startswith("notifications/"):
                pass
            case {"result": _} | {"error": _}:
                pass
            case _:
                await self.reply(error_reply(messages.id_of(message), INVALID_REQUEST, _MALFORMED))

    async def reply(self, message: Json) -> None:
        async with self._sending:
            await self._send(messages.encode(message))

    def _learn_client_name(self, request: RpcRequest) -> None:
        if self._caller.agent is None:
            match request.params.get("clientInfo") or request.meta.get(messages.CLIENT_KEY):
                case {"name": str(name)} if name.strip():
                    self._caller = replace(self._caller, agent=name.strip()[:_LONGEST_AGENT_NAME])

    async def _answer(self, request: RpcRequest, data: bytes, *, task_status: trio.TaskStatus[None]) -> None:
        self._cancelled[request.id] = False
        task_status.started()
        result = await answer_directly(self._service, self._caller, request)
        reply = await self._ask_sdk(request, data) if result is None else messages.result_reply(request.id, result)
        if request.method == "initialize" and "result" in reply:
            self._revision = reply["result"]["protocolVersion"]
        if not self._cancelled.pop(request.id, False):
            await self.reply(reply)
        self._room.release()

    async def _ask_sdk(self, request: RpcRequest, data: bytes) -> Json:
        if self._sdk_server is None:
            await trio.to_thread.run_sync(import_module, "transport.protocol.sdk")
        from transport.protocol import sdk

        self._sdk_server = self._sdk_server or sdk.build_server(self._service)
        exchange = sdk.Exchange(self._caller)
        reply = await sdk.answer_one(self._sdk_server, exchange, request, self._revision)
        tool = tool_named_in({"method": request.method, "params": request.params})
        if tool is not None and not exchange.audited:
            await audit_refused_call(self._service, self._caller, tool, data, reply["error"]["message"])
        return reply
