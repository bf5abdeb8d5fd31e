"""Makes the reply to a message or a batch, apart from how either travels."""

from importlib import import_module
from typing import Any

import trio

from logic_actors.actors.cancellation import Cancellation
from logic_actors.actors.service import Service
from logic_actors.caller import Caller
from transport.protocol import messages
from transport.protocol.fast_path import answer_directly, audit_refused_call, tool_named_in
from transport.protocol.messages import INVALID_REQUEST, Json, RpcRequest, error_reply

_MALFORMED = 'Send one JSON-RPC request: an object with "jsonrpc": "2.0", an id, a method, and params as an object.'


class Responder:
    def __init__(self, service: Service, caller: Caller, revision: str, sdk_server: Any = None) -> None:
        self._service = service
        self.caller = caller
        self.revision = revision
        self._sdk_server = sdk_server

    async def answer(self, request: RpcRequest, data: bytes, cancellation: Cancellation) -> Json:
        if (result := await answer_directly(self._service, self.caller, request, cancellation)) is None:
            reply = await self._ask_sdk(request, data, cancellation)
        else:
            reply = messages.result_reply(request.id, result)
        if request.method == "initialize" and "result" in reply:
            self.revision = reply["result"]["protocolVersion"]
        return reply

    async def dismiss(self, message: object, data: bytes, reason: str = _MALFORMED) -> Json | None:
        """Returns the error for a message that is no request, or None for a notification or a response."""
        if (tool := tool_named_in(message)) is not None:
            await audit_refused_call(self._service, self.caller, tool, data, reason)
        match message:
            case {"method": str(method), **rest} if "id" not in rest or method.startswith("notifications/"):
                return None
            case {"result": _} | {"error": _}:
                return None
        return error_reply(messages.id_of(message), INVALID_REQUEST, reason)

    async def answer_batch(self, batch: list[Any], data: bytes, hangup: Cancellation) -> list[Json] | Json | None:
        """Runs the requests in order. Returns their replies, one error for the whole batch, or None if none is due."""
        most = self._service.limits.queued_calls
        if self.revision != messages.BATCH_REVISION:
            return await self.dismiss(batch, data, f"Only MCP {messages.BATCH_REVISION} has batches. {_MALFORMED}")
        if not 0 < len(batch) <= most:
            return await self.dismiss(batch, data, f"A batch holds 1 to {most} messages, not {len(batch):,}.")
        replies = []
        for message in batch:
            request, part = messages.as_request(message), messages.encode(message)
            if request and request.method == "initialize":
                replies.append(error_reply(request.id, INVALID_REQUEST, "Send initialize alone, not in a batch."))
            elif reply := await (self.answer(request, part, hangup) if request else self.dismiss(message, part)):
                replies.append(reply)
        return replies or None

    async def _ask_sdk(self, request: RpcRequest, data: bytes, cancellation: Cancellation) -> Json:
        if self._sdk_server is None:
            await trio.to_thread.run_sync(import_module, "transport.protocol.sdk")
        from transport.protocol import sdk

        self._sdk_server = self._sdk_server or sdk.build_server(self._service)
        exchange = sdk.Exchange(self.caller, cancellation)
        reply = await sdk.answer_one(self._sdk_server, exchange, request, self.revision)
        tool = tool_named_in({"method": request.method, "params": request.params})
        if tool is not None and not exchange.audited:
            await audit_refused_call(self._service, self.caller, tool, data, reply["error"]["message"])
        return reply
