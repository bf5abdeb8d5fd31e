"""One session's actor: a bounded queue, served one message at a time in arrival order."""

import trio

from logic_actors.actors.messages import Message
from logic_actors.errors import Code, ToolError
from logic_actors.limits import Limits
from logic_actors.session.session import Session

STOPPING = "The server is stopping."


class SessionActor:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._inbox, self._queue = trio.open_memory_channel[Message | None](limits.queued_calls)
        self._current_work = trio.CancelScope()
        self._stopping = False
        self._free_since: float | None = None
        """When it began to wait for a message, if it is waiting."""
        self.has_folder = False
        self.backoff_until: float | None = None

    @property
    def waiting(self) -> int:
        return self._queue.statistics().current_buffer_used

    def submit(self, message: Message) -> None:
        if self.backoff_until is not None:
            message.refuse(self._backoff_reason())
            return
        message.is_next, self._free_since = self._free_since is not None, None
        try:
            self._inbox.send_nowait(message)
        except trio.WouldBlock:
            message.refuse(f"{self._limits.queued_calls} calls are already waiting in this session.")

    def dismiss_if_idle(self) -> None:
        """End `serve` if no message has come for long. A timeout on each wait would add to the cost of every call."""
        if self._free_since is not None and self._free_since + self._limits.actor_idle_seconds <= trio.current_time():
            self._free_since = None
            self._inbox.send_nowait(None)

    def stop(self) -> None:
        self._stopping, self._free_since = True, None
        self._refuse_waiting(STOPPING)
        self._inbox.close()
        self._current_work.cancel()

    async def serve(self, session: Session) -> None:
        """Answer messages until stopped or idle. A crash is raised after its message has been answered."""
        while message := await self._next():
            if self._stopping:
                message.refuse(STOPPING)
            elif not message.withdrawn:
                await self._answer(message, session)
            del message  # An idle session must not keep its last request, which may be large.

    async def back_off(self, seconds: float) -> None:
        self.backoff_until = trio.current_time() + seconds
        self._refuse_waiting(self._backoff_reason())
        if not self._stopping:
            with trio.CancelScope() as self._current_work:
                await trio.sleep(seconds)
        self.backoff_until = None

    async def _next(self) -> Message | None:
        try:
            if not self.waiting and not self._stopping:
                self._free_since = trio.current_time()
            # A message may have arrived just after the dismissal.
            return await self._queue.receive() or self._queue.receive_nowait()
        except (trio.WouldBlock, trio.EndOfChannel):
            return None

    async def _answer(self, message: Message, session: Session) -> None:
        message.started, session.deadline = True, message.deadline
        try:
            if message.is_abandoned and message.is_read_only:
                raise self._interrupted(message)
            with message.work as self._current_work:
                await message.run(session)
            if self._current_work.cancelled_caught:
                message.error = self._interrupted(message)
        except ToolError as error:
            # The traceback would keep the request's arguments alive in a cycle.
            message.error = error.with_traceback(None)
        except trio.Cancelled:
            message.error = self._interrupted(message)
            raise
        except Exception as crash:
            message.error = ToolError(
                Code.SOLVER_ERROR,
                f"An internal error ({type(crash).__name__}) stopped this call. The session restarts from disk. "
                "If it was a write, look before you repeat it. The server's log has the details.",
            )
            raise
        finally:
            try:
                await message.conclude(session)
            finally:
                message.answered.set()

    def _interrupted(self, message: Message) -> ToolError:
        if message.is_abandoned and message.is_read_only:
            return ToolError(Code.TIMEOUT, "The call was stopped, because its client cancelled it or went away.")
        why = STOPPING if self._stopping else f"The call ran past its {self._limits.call_seconds:g} s."
        if not message.is_all_or_nothing:
            return ToolError(Code.TIMEOUT, f"{why} It may have been recorded: look before you repeat it.")
        return ToolError(Code.BUSY if self._stopping else Code.TIMEOUT, f"{why} Nothing was done: try again.")

    def _refuse_waiting(self, why: str) -> None:
        for _ in range(self.waiting):
            if message := self._queue.receive_nowait():
                message.refuse(why)

    def _backoff_reason(self) -> str:
        seconds = max(1, round((self.backoff_until or 0) - trio.current_time()))
        return f"This session crashed repeatedly, and rests for {seconds} s more."
