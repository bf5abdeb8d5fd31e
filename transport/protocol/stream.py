"""MCP over a two-way stream of messages: one run over stdio, or one connection to the bridge."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

import trio

from logic_actors.actors.service import Service
from logic_actors.caller import Caller
from transport.protocol import messages
from transport.protocol.fast_path import refuse_unparsed
from transport.protocol.messages import Json, RequestId, RpcRequest, is_request_id
from transport.protocol.responder import Responder

_LONGEST_AGENT_NAME = 100


class MessageStream:
    """Answers the messages of one stream. Requests run side by side, so a ping does not wait for a proof."""

    def __init__(
        self, service: Service, caller: Caller, nursery: trio.Nursery, send: Callable[[bytes], Awaitable[None]]
    ) -> None:
        self._service = service
        self._responder = Responder(service, caller, messages.HANDSHAKE_REVISIONS[-1])
        self._nursery = nursery
        self._send = send
        self._sending = trio.StrictFIFOLock()
        self._cancelled: dict[RequestId, bool] = {}
        """Whether each running request was cancelled. A cancelled call still runs and is audited, but gets no reply."""
        # This stops reading from a client that reads no replies. A mere flood gets E_BUSY well before this bound.
        self._room = trio.Semaphore(4 * service.limits.queued_calls)

    async def take(self, data: bytes) -> None:
        """Returns once the message is under way, so that calls reach the actor in the order of their arrival."""
        try:
            message = messages.decode(data)
        except ValueError as fault:
            await self.reply(await refuse_unparsed(self._service, self._responder.caller, data, fault))
            return
        if request := messages.as_request(message):
            self._learn_client_name(request)
            await self._room.acquire()
            await self._nursery.start(self._answer, request, data)
        elif isinstance(message, list):
            await self._room.acquire()
            await self._nursery.start(self._answer_batch, message, data)
        else:
            match message:
                case {"method": "notifications/cancelled", "params": {"requestId": id}} if is_request_id(id):
                    if id in self._cancelled:
                        self._cancelled[id] = True
            if refusal := await self._responder.dismiss(message, data):
                await self.reply(refusal)

    async def reply(self, message: Json | list[Json]) -> None:
        async with self._sending:
            await self._send(messages.encode(message))

    def _learn_client_name(self, request: RpcRequest) -> None:
        if (caller := self._responder.caller).agent is None:
            match request.params.get("clientInfo") or request.meta.get(messages.CLIENT_KEY):
                case {"name": str(name)} if name.strip():
                    self._responder.caller = replace(caller, agent=name.strip()[:_LONGEST_AGENT_NAME])

    async def _answer(self, request: RpcRequest, data: bytes, *, task_status: trio.TaskStatus[None]) -> None:
        self._cancelled[request.id] = False
        task_status.started()
        reply = await self._responder.answer(request, data)
        if not self._cancelled.pop(request.id, False):
            await self.reply(reply)
        self._room.release()

    async def _answer_batch(self, batch: list[Any], data: bytes, *, task_status: trio.TaskStatus[None]) -> None:
        task_status.started()
        if replies := await self._responder.answer_batch(batch, data):
            await self.reply(replies)
        self._room.release()
