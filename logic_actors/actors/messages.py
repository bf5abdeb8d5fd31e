"""What waits in an actor's queue."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import Generic, TypeVar

import trio

from logic_actors.errors import Code, ToolError
from logic_actors.session.session import Session

T = TypeVar("T")


class Message(ABC):
    def __init__(self, seconds: float) -> None:
        self.deadline = trio.current_time() + seconds
        self.is_next = False
        """Whether it found the actor free, and so cannot run out of time in the queue."""
        self.started = False
        self.withdrawn = False
        self.error: ToolError | None = None
        self.answered = trio.Event()

    @abstractmethod
    async def run(self, session: Session) -> None:
        """Does the work and keeps the result. Raises ToolError."""

    async def conclude(self, session: Session) -> None:  # noqa: B027
        """Follows `run`, however that ended, and precedes the answer."""

    @property
    def is_all_or_nothing(self) -> bool:
        """Whether it is sure to have changed nothing if it is cancelled."""
        return True

    def refuse(self, why: str) -> None:
        self.error = ToolError(Code.BUSY, f"{why} Nothing was done: try again.")
        self.answered.set()

    async def wait(self) -> None:
        """Until it is answered. One that has not started is withdrawn at its deadline, or if its sender gives up."""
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
    """Any function of the session, with no tool and no audit line."""

    result: T

    def __init__(self, function: Callable[[Session], Awaitable[T]], seconds: float) -> None:
        super().__init__(seconds)
        self._function = function

    async def run(self, session: Session) -> None:
        await session.refresh()
        self.result = await self._function(session)
