"""The thread that keeps time while Z3 runs.

Z3's own timeout costs a thread hand-off on every check, and is often ignored. So quick checks are interrupted from
here, and when Z3 does not come back at all, this thread sends what is known and ends the process.
"""

import math
import os
import select
import socket
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import TypeVar

from logic_actors.errors import Code, ToolError
from logic_actors.solver import protocol
from logic_actors.solver.protocol import Done, Progress
from logic_actors.solver.results import Result

T = TypeVar("T")

TICK_SECONDS = 0.02
PATIENCE_SECONDS = 0.7
"""How long past its deadline a request may run before the process gives up."""
TICKS_BEFORE_SLEEP = 50
ANNOUNCE_SECONDS = 0.25


def time_slices(ids: Collection[T], until: float) -> Iterator[tuple[T, float]]:
    """Yields each id with its own deadline, so that one hard query leaves time for the others. Stops at `until`."""
    for position, id in enumerate(list(ids)):
        now = time.monotonic()
        if now >= until:
            return
        yield id, now + (until - now) / min(4, len(ids) - position)


class Watchdog:
    def __init__(self) -> None:
        self.deadline = math.inf
        self.last_words: Callable[[], Result | ToolError] = lambda: ToolError(Code.TIMEOUT, "Not finished.")
        """Builds the answer from what is decided so far. It runs on this thread, so it must not call Z3."""
        self._connection: socket.socket | None = None
        self._lock = threading.Lock()
        self._awake = threading.Event()
        self._working = False
        self._seconds = self._latest = self._announced = 0.0
        self._interrupt: Callable[[], None] | None = None
        self._interrupt_at = math.inf
        self._interrupted = False

    def start(self, connection: socket.socket) -> None:
        self._connection = connection
        threading.Thread(target=self._watch, args=(connection,), daemon=True).start()

    def begin(self, seconds: float, most_seconds: float, *, loading: bool) -> None:
        """Starts a request's clock. While the model is loading there is no deadline until `restart`."""
        now = time.monotonic()
        self._seconds, self._latest = seconds, now + most_seconds - PATIENCE_SECONDS
        self.deadline = math.inf if loading else min(now + seconds, self._latest)
        self._announced = -math.inf if loading else self.deadline
        self._working = True
        if not self._awake.is_set():
            self._awake.set()

    def restart(self, extra_seconds: float = 0, fallback: Result | None = None) -> None:
        """Restarts the request's clock, so that the work so far counts as loading, and tells the client."""
        now = time.monotonic()
        self.deadline = min(now + self._seconds + extra_seconds, self._latest)
        if fallback is not None or self.deadline > self._announced + ANNOUNCE_SECONDS:
            self._announced = self.deadline
            self._send(Progress(self.deadline - now, fallback))

    @property
    def seconds(self) -> float:
        """The time that the request was given."""
        return self._seconds

    def share(self, fraction: float) -> float:
        """Returns the moment at which that fraction of the request's remaining time is spent."""
        return self.part_of(self.deadline, fraction)

    @staticmethod
    def part_of(until: float, fraction: float) -> float:
        now = time.monotonic()
        return now + (until - now) * fraction

    def is_past(self, moment: float | None = None) -> bool:
        return time.monotonic() >= (self.deadline if moment is None else moment)

    def finish(self, done: Done) -> None:
        self._working = False
        self._send(done)

    def arm(self, interrupt: Callable[[], None], at: float) -> None:
        """Has the watchdog call `interrupt` on every tick from the moment `at`, until `disarm`."""
        self._interrupted = False
        self._interrupt_at, self._interrupt = at, interrupt

    def disarm(self) -> bool:
        """Returns whether the check was interrupted. No interrupt can arrive after this returns."""
        with self._lock:
            self._interrupt = None
        return self._interrupted

    def _send(self, message: Progress | Done) -> None:
        if self._connection is not None:
            data = protocol.encode(message)
            with self._lock:
                self._connection.sendall(data)

    def _watch(self, connection: socket.socket) -> None:
        hangup = select.poll()
        hangup.register(connection, select.POLLHUP)
        quiet_ticks = 0
        while not hangup.poll(TICK_SECONDS * 1000):
            quiet_ticks = 0 if self._working else quiet_ticks + 1
            if quiet_ticks > TICKS_BEFORE_SLEEP:
                self._awake.clear()
                if not self._working:
                    self._awake.wait()
                quiet_ticks = 0
            with self._lock:
                now = time.monotonic()
                if self._interrupt is not None and now >= self._interrupt_at:
                    self._interrupted = True
                    with suppress(Exception):  # The binding reports the other thread's last error as ours.
                        self._interrupt()
                if self._working and now >= self.deadline + PATIENCE_SECONDS:
                    try:
                        connection.sendall(protocol.encode(Done(self.last_words(), dying=True)))
                    finally:
                        os._exit(0)
        os._exit(0)
