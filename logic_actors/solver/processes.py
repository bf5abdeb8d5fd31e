"""The server's handles on its child processes: the fork server, and each solver process that it forks."""

import os
import pickle
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

import trio

from logic_actors.limits import Limits
from logic_actors.solver import protocol
from logic_actors.solver.protocol import FORK, PID, Done, Order, Progress


class Worker:
    """The socket to one solver process. Trio's own streams would add a task switch to every send."""

    def __init__(self, connection: socket.socket, kill: Callable[[], None]) -> None:
        self._connection = connection
        self._kill = kill
        self._buffer = bytearray()

    async def send(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[self._connection.send(rest) :]
            except BlockingIOError:
                await trio.lowlevel.wait_writable(self._connection)

    async def receive(self) -> Progress | Done:
        while (message := protocol.take(self._buffer)) is None:
            await trio.lowlevel.wait_readable(self._connection)
            if not (data := self._connection.recv(1 << 16)):
                raise ConnectionError
            self._buffer += data
        assert not isinstance(message, Order)
        return message

    def close(self) -> None:
        self._kill()
        trio.lowlevel.notify_closing(self._connection)
        self._connection.close()


class ForkServer:
    """A process that has imported Z3 and forks solvers, which start in milliseconds and share its memory.

    It also kills them: only a parent can know that a pid has not been given to someone else.
    """

    def __init__(self, process: trio.Process, control: socket.socket) -> None:
        self._process = process
        self._control = control

    @classmethod
    async def start(cls, limits: Limits) -> "ForkServer":
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                process = await trio.lowlevel.open_process(
                    # -P: a folder that happens to be the current one must not shadow our modules.
                    [sys.executable, "-P", "-m", "logic_actors.solver.worker", pickle.dumps(limits).hex()],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    # A fixed hash seed makes the same calls give the same examples.
                    env={**os.environ, "PYTHONHASHSEED": "0", "MALLOC_ARENA_MAX": "1"},
                    start_new_session=True,
                )
            except BaseException:
                ours.close()
                raise
        ours.setblocking(False)
        return cls(process, ours)

    async def fork(self) -> Worker:
        ours, theirs = socket.socketpair()
        try:
            with theirs:
                socket.send_fds(self._control, [PID.pack(FORK)], [theirs.fileno()])
            ours.setblocking(False)
            await trio.lowlevel.wait_readable(ours)
            greeting = ours.recv(PID.size)
            if len(greeting) != PID.size:
                raise ConnectionError("the solver process ended as it started")
        except BaseException:
            ours.close()
            raise
        return Worker(ours, lambda: self._kill(PID.unpack(greeting)[0]))

    def _kill(self, pid: int) -> None:
        # If this fails, the solver still sees its socket close, and exits.
        with suppress(OSError):
            self._control.send(PID.pack(pid))

    async def stop(self) -> None:
        self._control.close()
        with trio.CancelScope(shield=True):
            with trio.move_on_after(2):
                await self._process.wait()
            self._process.kill()
            await self._process.wait()
