"""The messages that wait in an actor's queue."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import Generic, TypeVar

import trio

from logic_actors.errors import Code, ToolError
from logic_actors.session.session import Session

T = TypeVar("T")

GRACE_SECONDS = 2
"""Handlers return a partial result at their deadline. One that runs this much longer is cancelled."""
ABANDONED_SECONDS = 0.25
"""How long an abandoned question may run on. Most end by then, which spares their solver."""


class Message(ABC):
    is_all_or_nothing = True
    """Whether it is sure to have changed nothing if it is cancelled."""
    is_read_only = False

    def __init__(self, seconds: float) -> None:
        self.deadline = trio.current_time() + seconds
        self.is_next = False
        """Whether the actor was idle when it arrived, in which case it cannot time out in the queue."""
        self.started = False
        self.withdrawn = False
        self.is_abandoned = False
        """Whether its client has cancelled it or gone."""
        self.work = trio.CancelScope(deadline=self.deadline + GRACE_SECONDS)
        """The scope in which it runs."""
        self.error: ToolError | None = None
        self.answered = trio.Event()

    @abstractmethod
    async def run(self, session: Session) -> None:
        """Do the work and keep the result, or raise ToolError."""

    async def conclude(self, session: Session) -> None:  # noqa: B027
        """Clean up after `run`, whether or not it succeeded, before the sender is answered."""

    def abandon(self) -> None:
        """Stop it soon if it only reads. A write goes on, so that what is stored never depends on a connection."""
        self.is_abandoned = True
        if self.is_read_only:
            self.work.deadline = min(self.work.deadline, trio.current_time() + ABANDONED_SECONDS)

    def refuse(self, why: str) -> None:
        self.error = ToolError(Code.BUSY, f"{why} Nothing was done: try again.")
        self.answered.set()

    async def wait(self) -> None:
        """Wait for the answer. A message that has not started is withdrawn at its deadline or on cancellation."""
        try:
            with nullcontext() if self.is_next else trio.move_on_at(self.deadline):
                await self.answered.wait()
        finally:
            self.withdrawn = not self.started
        if self.answered.is_set():
            return
        if self.withdrawn:
            self.refuse("The calls ahead of this one in the session took all of its time.")
        else:
            await self.answered.wait()


class Visit(Message, Generic[T]):
    """Runs a function on the session. It is not a tool call, and is not audited."""

    result: T

    def __init__(self, function: Callable[[Session], Awaitable[T]], seconds: float) -> None:
        super().__init__(seconds)
        self._function = function

    async def run(self, session: Session) -> None:
        await session.refresh()
        self.result = await self._function(session)
