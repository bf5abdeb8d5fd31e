"""The core's entry point. Every transport sends its tool calls here, and gets the same envelope back."""

import logging
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import trio

from logic_actors.actors.calls import Call, CallEvent
from logic_actors.actors.cancellation import Cancellation
from logic_actors.actors.messages import Message, Visit
from logic_actors.actors.session_actor import STOPPING
from logic_actors.actors.supervisor import Supervisor
from logic_actors.caller import Caller
from logic_actors.errors import Code, ToolError
from logic_actors.limits import Limits
from logic_actors.memory.actor import open_memory_actor
from logic_actors.redaction import mask
from logic_actors.session.runtime import Readers, Runtime
from logic_actors.session.session import Session
from logic_actors.session_id import require_session_id
from logic_actors.solver.pool import open_solver_pool
from logic_actors.store.audit import AuditEntry, AuditLog, UnparsedRequest
from logic_actors.store.disk import Disk, make_private_folder
from logic_actors.store.listing import CallCounter, RecentCalls, SessionInfo, list_sessions
from logic_actors.store.paths import SessionPaths, require_first_spelling
from logic_actors.tools.envelopes import Envelope, failure

__all__ = ["CallEvent", "Counters", "RecentCalls", "Service", "SessionInfo", "open_service"]

logger = logging.getLogger(__name__)
T = TypeVar("T")

RAW_BODY_CHARACTERS = 20_000


class Counters(NamedTuple):
    live_actors: int
    live_solvers: int
    restarts: int
    kills: int


class Service:
    def __init__(self, runtime: Runtime, supervisor: Supervisor) -> None:
        self._runtime = runtime
        self._supervisor = supervisor
        self._call_counter = CallCounter(runtime.store)
        self._watchers: list[Callable[[CallEvent], None]] = []
        self.store = runtime.store
        self.limits = runtime.limits
        self.memory = runtime.memory
        self.readers = runtime.readers

    @property
    def counters(self) -> Counters:
        solvers = self._runtime.solvers
        return Counters(len(self._supervisor.actors), solvers.live, self._supervisor.restarts, solvers.kills)

    async def call(
        self, caller: Caller, name: str, arguments: object, cancellation: Cancellation | None = None
    ) -> Envelope:
        """Run a tool and return its envelope; a failure is an envelope too.

        The call is queued before the first checkpoint, so calls run in the order in which they are made.
        `cancellation` stops a read-only call, which is still audited.
        """
        call = Call(caller, name, arguments, self._runtime, self._announce)
        cancellation = cancellation or Cancellation()
        cancellation.add_listener(call.abandon)
        try:
            await self._deliver(caller.session_id, call, make_folder=True)
        finally:
            cancellation.remove_listener(call.abandon)
        return call.envelope()

    async def visit(self, session_id: str, function: Callable[[Session], Awaitable[T]]) -> T:
        """Run a function in the session's actor, with no audit entry. Return its result, or raise ToolError."""
        visit = Visit(function, self.limits.call_seconds)
        await self._deliver(session_id, visit, make_folder=False)
        if visit.error:
            raise visit.error
        return visit.result

    async def check_session_id(self, session_id: str) -> None:
        """Raise ToolError for a bad id, or for a second spelling of one on a disk that ignores case."""
        self._admit(session_id, make_folder=False)

    async def record_unparsed(self, session_id: str, message: str, raw_body: bytes, name: str | None = None) -> None:
        """Audit a request that could not be run. Pass `name` if it is known to have been a tool call."""
        message, unparsed = mask(message)[0], None
        if os.environ.get("LOGIC_STRICT_RAW_CALL_LOGGING", "").strip().lower() not in ("0", "false", "no"):
            unparsed = UnparsedRequest(message, _readable(raw_body))
        elif name is None:
            return
        try:
            self._admit(session_id, make_folder=True)
        except ToolError:
            return
        response = failure(ToolError(Code.INVALID_REQUEST, message))
        # An append needs no turn in the queue, where it could wait behind a long solve.
        entry = self._log(session_id).add(AuditEntry(name and name[:200], None, response, unparsed=unparsed))
        self._announce(CallEvent(session_id, name or "", Code.INVALID_REQUEST.value, 0, entry))

    async def sessions(self) -> list[SessionInfo]:
        """Return the sessions that have a folder, sorted by id."""
        return await self._runtime.threads.run(list_sessions, self.store)

    def has_session(self, session_id: str) -> bool:
        """Returns whether the session has a folder, which its first tool call makes. The id must be valid."""
        return os.path.isdir(SessionPaths(self.store, session_id).folder)

    async def call_counts(self, sessions: list[SessionInfo], since: float) -> dict[str, RecentCalls]:
        """Counts each session's calls since a Unix time, whichever process served them. Idle ones are left out."""
        return await trio.to_thread.run_sync(self._call_counter.count, sessions, since)

    async def recent_calls(self, session_id: str, limit: int) -> list[dict[str, Any]]:
        """Return the last entries of the audit log, newest last."""
        self._admit(session_id, make_folder=False)
        return await self._runtime.threads.run(self._log(session_id).recent, limit)

    async def delete_session(self, session_id: str) -> bool:
        """Delete a session, even a damaged one, and return whether it existed."""
        deleted = await self.visit(session_id, Session.delete)
        if actor := self._supervisor.actors.get(session_id):
            actor.has_folder = False
        return deleted

    @contextmanager
    def watch(self, watcher: Callable[[CallEvent], None]) -> Iterator[None]:
        """Call `watcher` at the end of each call. It must not block or change the event."""
        self._watchers.append(watcher)
        try:
            yield
        finally:
            self._watchers.remove(watcher)

    def begin_shutdown(self) -> None:
        """Fail the calls that are waiting or solving, and refuse new ones. Writes that reached the disk finish."""
        self._supervisor.stop()

    async def _deliver(self, session_id: str, message: Message, *, make_folder: bool) -> None:
        if self._supervisor.stopping:
            message.refuse(STOPPING)
            return
        try:
            self._admit(session_id, make_folder=make_folder)
        except ToolError as error:
            message.error = error
            return
        actor = self._supervisor.actor(session_id)
        actor.has_folder |= make_folder
        actor.submit(message)
        await message.wait()

    def _admit(self, session_id: str, *, make_folder: bool) -> None:
        if (actor := self._supervisor.actors.get(session_id)) and actor.has_folder:
            return
        require_session_id(session_id)
        if make_folder:
            # The folder is made before the spelling is checked, so two ids that differ only in case cannot both
            # claim it. If it cannot be made, the first write reports that.
            with suppress(OSError):
                make_private_folder(SessionPaths(self.store, session_id).folder)
        require_first_spelling(self.store, session_id)

    def _log(self, session_id: str) -> AuditLog:
        return AuditLog(SessionPaths(self.store, session_id), self.limits)

    def _announce(self, event: CallEvent) -> None:
        for watcher in self._watchers:
            try:
                watcher(event)
            except Exception:
                logger.exception("A watcher of calls failed.")


@asynccontextmanager
async def open_service(
    store: Path, limits: Limits, disk: Disk | None = None, *, folder: Path | None = None
) -> AsyncIterator[Service]:
    """Start the service. On exit it answers or fails the calls in flight, writes snapshots and stops the solvers.

    `folder` is the project's root, for a process that serves one project. Without it, only sidecars give files.
    """
    failed: BaseException | None = None
    async with (
        open_solver_pool(limits) as solvers,
        open_memory_actor(store, limits) as memory,
        trio.open_nursery() as nursery,
    ):
        runtime = Runtime(store, limits, disk or Disk(), solvers, memory, Readers(folder))
        supervisor = Supervisor(runtime, nursery)
        try:
            yield Service(runtime, supervisor)
        except (Exception, KeyboardInterrupt, SystemExit) as error:
            # It is raised outside the nurseries, which would wrap it in exception groups.
            failed = error
        finally:
            supervisor.stop()
    if failed:
        raise failed


def _readable(body: bytes) -> str:
    # More is masked than is kept, so that a secret which spans the cut is still recognised.
    head = body[: 8 * RAW_BODY_CHARACTERS]
    text: str = mask(head.decode(errors="backslashreplace"))[0]
    if len(text) <= RAW_BODY_CHARACTERS and len(head) == len(body):
        return text
    note = f"... (cut from {len(body):,} bytes)"
    return text[: RAW_BODY_CHARACTERS - len(note)] + note
