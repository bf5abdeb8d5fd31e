"""MCP over a two-way stream of messages: one run over stdio, or one connection to the bridge."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

import trio

from logic_actors.actors.cancellation import Cancellation
from logic_actors.actors.service import Service
from logic_actors.caller import Caller
from transport.protocol import messages
from transport.protocol.fast_path import refuse_unparsed
from transport.protocol.in_flight import InFlight
from transport.protocol.messages import Json, RpcRequest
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
        self._in_flight = InFlight()
        self.hangup = Cancellation()
        """The transport sets this when the client can read no more replies."""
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
            self._in_flight.cancel_if_asked(self, message)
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
        with self._in_flight.track(self, request.id, self.hangup) as cancellation:
            task_status.started()
            reply = await self._responder.answer(request, data, cancellation)
        if not cancellation.is_set:
            await self.reply(reply)
        self._room.release()

    async def _answer_batch(self, batch: list[Any], data: bytes, *, task_status: trio.TaskStatus[None]) -> None:
        task_status.started()
        if replies := await self._responder.answer_batch(batch, data, self.hangup):
            await self.reply(replies)
        self._room.release()
