"""Starts each session's actor on its first call, restarts it from disk when it crashes, and stops it when idle."""

import logging
from collections import deque

import trio

from logic_actors.actors.session_actor import SessionActor
from logic_actors.session.runtime import Runtime
from logic_actors.session.session import Session

logger = logging.getLogger(__name__)

MOST_CRASHES = 5
CRASH_WINDOW_SECONDS = 60
BACKOFF_SECONDS = 10
STOP_SECONDS = 6
"""How long the last snapshots may take. The journals hold every write without them."""


class Supervisor:
    def __init__(self, runtime: Runtime, nursery: trio.Nursery) -> None:
        self._runtime = runtime
        self._nursery = nursery
        self._lifetimes: set[trio.CancelScope] = set()
        self.actors: dict[str, SessionActor] = {}
        self.restarts = 0
        self.stopping = False
        self._sweeping = trio.CancelScope()
        nursery.start_soon(self._dismiss_idle)

    def actor(self, session_id: str) -> SessionActor:
        if (actor := self.actors.get(session_id)) is None:
            actor = self.actors[session_id] = SessionActor(self._runtime.limits)
            # The shield lets a process that is cancelled from outside still answer its calls and write snapshots.
            lifetime = trio.CancelScope(shield=True)
            self._lifetimes.add(lifetime)
            self._nursery.start_soon(self._supervise, session_id, actor, lifetime, name=f"session {session_id}")
        return actor

    def stop(self) -> None:
        if not self.stopping:
            self.stopping = True
            self._sweeping.cancel()
            for actor in self.actors.values():
                actor.stop()
            for lifetime in self._lifetimes:
                lifetime.deadline = trio.current_time() + STOP_SECONDS

    async def _dismiss_idle(self) -> None:
        with self._sweeping:
            while True:
                await trio.sleep(self._runtime.limits.actor_idle_seconds / 10)
                for actor in self.actors.values():
                    actor.dismiss_if_idle()

    async def _supervise(self, session_id: str, actor: SessionActor, lifetime: trio.CancelScope) -> None:
        crashes: deque[float] = deque(maxlen=MOST_CRASHES)
        owes_snapshot = False
        with lifetime:
            while True:
                session = Session(session_id, self._runtime)
                try:
                    await self._run_until_idle(session, actor, owes_snapshot)
                    break
                except Exception:
                    logger.exception("The actor of session %s crashed.", session_id)
                finally:
                    session.close()
                if self.actors.get(session_id) is not actor:
                    break
                self.restarts += 1
                owes_snapshot = session.snapshotter.is_behind
                crashes.append(trio.current_time())
                if len(crashes) == MOST_CRASHES and crashes[-1] - crashes[0] <= CRASH_WINDOW_SECONDS:
                    crashes.clear()
                    await actor.back_off(BACKOFF_SECONDS)
        self._lifetimes.remove(lifetime)

    async def _run_until_idle(self, session: Session, actor: SessionActor, owes_snapshot: bool) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(session.snapshotter.run)
            if owes_snapshot:
                # What the crashed actor had in memory cannot be trusted, so the snapshot is made from the journal.
                await session.refresh()
            await actor.serve(session)
            # There has been no checkpoint since the queue was empty, so no call is lost. The next starts a new actor.
            del self.actors[session.id]
            nursery.cancel_scope.cancel()
        session.close()
        await session.snapshotter.save()
