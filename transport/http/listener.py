"""Listens on a port, and hands each connection to Hypercorn, apart from the requests that `whole_requests` takes."""

import contextlib
import errno
import logging
import math
import os
import socket
from functools import partial

import h11
import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.config import Config
from hypercorn.events import Closed, Event, RawData
from hypercorn.protocol.h2 import H2Protocol
from hypercorn.trio.tcp_server import MAX_RECV, TCPServer
from hypercorn.trio.worker_context import WorkerContext
from hypercorn.typing import ConnectionState
from starlette.types import ASGIApp

from logic_actors.actors.cancellation import Cancellation
from logic_actors.errors import Code, ToolError
from logic_actors.limits import Limits
from transport.http.whole_requests import FAILURE, WholeRequest, reply_to, whole_request

BACKLOG = 2048
KEEP_ALIVE_SECONDS = 75
"""This is longer than clients and proxies keep an idle connection, so they never send into one that is closing."""

logger = logging.getLogger(__name__)


def listen(host: str, port: int) -> socket.socket:
    try:
        addresses = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        # `localhost` often names ::1 first, while the URLs in clients' settings say 127.0.0.1.
        family, *_, address = min(addresses, key=lambda found: found[0] != socket.AF_INET)
        both = host == "::" and socket.has_dualstack_ipv6()
        return socket.create_server(address, family=family, backlog=BACKLOG, dualstack_ipv6=both)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            message = f"Port {port} of {host} is in use. Stop the program that has it, or choose another with --port."
        else:
            message = f"Cannot listen on port {port} of {host}: {error}. Check --host and --port."
        raise ToolError(Code.INVALID_REQUEST, message) from None


def authority(listening: socket.socket) -> str:
    """Returns the `host:port` at which a program on this machine reaches the socket."""
    host, port = listening.getsockname()[:2]
    host = "127.0.0.1" if host in ("0.0.0.0", "::") else host
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


async def serve(app: ASGIApp, listening: socket.socket, limits: Limits, stopping: trio.Event) -> None:
    """Serves until `stopping` is set and the requests in flight are answered."""
    config = Config()
    config.errorlog = logging.getLogger("hypercorn.error")
    config.include_date_header = config.include_server_header = False
    config.keep_alive_max_requests = 2**62
    config.websocket_max_message_size = limits.body_bytes
    context = WorkerContext(max_requests=None)
    connections: set[_Connection] = set()

    async def handle(stream: trio.SocketStream) -> None:
        connection = _Connection(app, config, context, stream, limits.body_seconds)
        connections.add(connection)
        try:
            if not stopping.is_set():
                await connection.run()
        except Exception:
            # Hypercorn lets some malformed requests raise, and that would end the whole server.
            logger.debug("A connection failed", exc_info=True)
        finally:
            connections.remove(connection)

    async with trio.open_nursery() as handlers:
        async with trio.open_nursery() as accepting:
            listener = trio.SocketListener(trio.socket.from_stdlib_socket(listening))
            accepting.start_soon(partial(trio.serve_listeners, handle, [listener], handler_nursery=handlers))
            await stopping.wait()
            accepting.cancel_scope.cancel()
        await context.terminated.set()
        for connection in connections:
            connection.idle.end_within(0)


class _IdleTimer:
    """Replaces Hypercorn's idle task with a deadline on reading, which applies while no request is being served."""

    def __init__(self, context: WorkerContext) -> None:
        self.scope = trio.CancelScope()
        self._context = context

    async def restart(self, *unused: object) -> None:
        seconds = 0 if self._context.terminated.is_set() else KEEP_ALIVE_SECONDS
        self.scope.deadline = trio.current_time() + seconds

    async def stop(self) -> None:
        self.scope.deadline = math.inf

    def end_within(self, seconds: float) -> None:
        if self.scope.deadline < math.inf:
            self.scope.deadline = min(self.scope.deadline, trio.current_time() + seconds)


class _Connection(TCPServer):
    """Hypercorn's connection, with its idle timer and its writes replaced.

    Its own timer is a task for each request, which keeps a closed connection's file open until it fires. It writes
    a reply in three shielded steps, so a client that stops reading holds the connection, and any shutdown, for
    ever. Those steps are also a third of what a request costs.
    """

    def __init__(
        self, app: ASGIApp, config: Config, context: WorkerContext, stream: trio.SocketStream, stall_seconds: float
    ) -> None:
        self._hangup = Cancellation()
        state = ConnectionState({"hangup": self._hangup})
        super().__init__(ASGIWrapper(app), config, context, state, stream)  # type: ignore[arg-type]
        self.idle = _IdleTimer(context)
        self.idle_task = self.idle  # type: ignore[assignment]
        self._socket = stream.socket
        self._stall_seconds = stall_seconds
        self._head = b""
        self._application = app
        self._ended = trio.Event()
        self._answering: trio.Event | None = None
        """While a whole request is being served, the event that is set after its reply."""

    async def _read_data(self) -> None:
        with self.idle.scope:
            while True:
                try:
                    data = bytes(await self.stream.receive_some(MAX_RECV))
                except (trio.ClosedResourceError, trio.BrokenResourceError):
                    break
                if data and self._answering is not None:
                    await self._answering.wait()  # Replies to pipelined requests must keep their order.
                    if self.idle.scope.cancel_called:
                        break  # That reply was the connection's last.
                if self._is_between_requests() and (request := whole_request(data)):
                    await self.idle.stop()
                    self._answering = trio.Event()
                    self._task_group.spawn(self._answer, request, self._answering)
                    continue
                await self.protocol.handle(RawData(data))
                if not data:
                    break
                protocol = self.protocol.protocol
                if isinstance(protocol, H2Protocol) and protocol.idle and self.idle.scope.deadline == math.inf:
                    await self.idle.restart()  # Hypercorn stops the timer at the preface, until a request has ended.
                # If the connection is still idle, only part of a request's head came, and the rest must follow soon.
                self.idle.end_within(self._stall_seconds)
        self._hangup.set()
        self._ended.set()
        await self.protocol.handle(Closed())

    def _is_between_requests(self) -> bool:
        parser = self.protocol.protocol.connection
        return isinstance(parser, h11.Connection) and parser.their_state is h11.IDLE and not parser.trailing_data[0]

    async def _answer(self, request: WholeRequest, answered: trio.Event) -> None:
        connection = {"client": self.protocol.client, "server": self.protocol.server, "state": self.state}
        reply = await reply_to(self._application, request, connection, self._ended)
        await self._send(reply)
        if reply is FAILURE:
            self.idle.scope.cancel()
        await self.idle.restart()
        self._answering = None
        answered.set()

    async def protocol_send(self, event: Event) -> None:
        if not isinstance(event, RawData):
            if isinstance(event, Closed):
                self.idle.scope.cancel()  # Hypercorn would wait for ever at a pipelined request.
            await super().protocol_send(event)
        elif event.data.startswith(b"HTTP/1.1 200") and not self._head:
            self._head = event.data  # The head is held back, to be sent in one packet with the body.
        elif data := self._head + event.data:
            self._head = b""
            await self._send(data)

    async def _send(self, data: bytes) -> None:
        try:
            await self._write(data)
        except (OSError, trio.ClosedResourceError, trio.TooSlowError):
            self._abandon()

    async def _write(self, data: bytes) -> None:
        unsent = memoryview(data)
        if not self.send_lock.locked():
            with contextlib.suppress(BlockingIOError):
                unsent = unsent[os.write(self._socket.fileno(), data) :]
        if not unsent:
            return
        try:
            # No checkpoint may come between a part written above and taking the lock.
            try:
                self.send_lock.acquire_nowait()
            except trio.WouldBlock:
                await self.send_lock.acquire()
            try:
                while unsent:
                    with trio.fail_after(self._stall_seconds):
                        unsent = unsent[await self._socket.send(unsent) :]
            finally:
                self.send_lock.release()
        except trio.Cancelled:
            self._abandon()  # Half a message was sent, so the connection is unusable.
            raise

    def _abandon(self) -> None:
        """Closes the socket. That ends the read loop, which tells the application that the client has gone."""
        self._socket.close()
        self.idle.scope.cancel()
