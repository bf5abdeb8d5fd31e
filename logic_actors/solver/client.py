"""A session's client for its solver process.

The process is only a cache of the stored model. It is killed if it misses a deadline, and rebuilt on the next request.
"""

from collections.abc import Iterable, Mapping
from typing import cast

import trio

from logic_actors.errors import Code, ToolError
from logic_actors.language.terms import Value
from logic_actors.model import Model
from logic_actors.solver import protocol
from logic_actors.solver.model_logic import all_logic, logic_of
from logic_actors.solver.pool import SolverPool
from logic_actors.solver.processes import Worker
from logic_actors.solver.protocol import Order, Progress, Sync
from logic_actors.solver.requests import Ask, Check, CheckClaims, R, Review, SolverRequest, ValidateWrite
from logic_actors.solver.results import Reason, WriteResult

GRACE_SECONDS = 1.5
"""How late an answer may be. The process gives up by itself sooner, with what it has decided so far."""
LARGE_BATCH = 500
"""An order with this many items is encoded on a thread, to keep the event loop free."""


class Solver:
    def __init__(self, pool: SolverPool) -> None:
        self._pool = pool
        self._worker: Worker | None = None
        self._revision: int | None = None
        self._changed: set[str] = set()
        self._witness: dict[str, Value] = {}
        """A copy of the process's witness, so that rebuilding an evicted solver costs little more than parsing."""

    def changed(self, ids: Iterable[str]) -> None:
        """Notes stored items that the next request must send to the process."""
        if self._worker is not None:
            self._changed.update(ids)

    def close(self) -> None:
        self._discard_worker()
        self._pool.vacate(self, alive=False)

    async def request(self, model: Model, request: SolverRequest[R], seconds: float, deadline: float) -> R:
        """Returns the answer by `deadline`. Solving gets `seconds`, counted from when the model has loaded."""
        # Items can be removed even from a model that cannot be loaded, since they may be the cause.
        removal = self._worker is None and isinstance(request, ValidateWrite) and not any(request.changes.values())
        if removal and isinstance(request, ValidateWrite) and all_logic(model).keys() <= request.changes.keys():
            return cast(R, WriteResult())
        outcome: R | ToolError | None = None
        try:
            with trio.move_on_at(deadline):
                await self._pool.occupy(self)
                outcome = await self._attempt(model, request, seconds, deadline)
                if outcome is None:
                    outcome = await self._attempt(model, request, seconds, deadline)
        finally:
            if outcome is None:
                self._discard_worker()
            self._pool.vacate(self, alive=self._worker is not None)
        if outcome is None:
            if isinstance(request, ValidateWrite):
                raise ToolError(Code.BUSY, "No solver was free in time, and nothing changed. Try again.")
            outcome = request.undecided(Reason.TIMEOUT)
        if removal and isinstance(outcome, ToolError) and outcome.code in (Code.TIMEOUT, Code.LIMIT):
            outcome = request.undecided("the stored rules did not load")
        if isinstance(outcome, ToolError):
            raise outcome
        return outcome

    async def _attempt(
        self, model: Model, request: SolverRequest[R], seconds: float, deadline: float
    ) -> R | ToolError | None:
        """Sends the request once. Returns None if the process died before it read it, so a retry is safe."""
        if self._worker is None:
            self._worker = await self._pool.start_worker()
        worker, now = self._worker, trio.current_time()
        order = Order(model.revision, self._sync(model), request, seconds, deadline - now - GRACE_SECONDS / 2)
        loaded = order.sync is None and not isinstance(request, ValidateWrite)
        sent, fallback, reason = False, None, Reason.TIMEOUT
        limit = seconds + GRACE_SECONDS if loaded else self._pool.limits.load_seconds
        # Stop just before the caller's deadline, whose cancellation would discard the fallback answer.
        deadline -= 0.05
        with trio.move_on_at(min(deadline, now + limit)) as timer:
            try:
                await worker.send(await _encode(order))
                sent = True
                while isinstance(message := await worker.receive(), Progress):
                    loaded, fallback = True, message.fallback or fallback
                    timer.deadline = min(deadline, trio.current_time() + message.seconds + GRACE_SECONDS)
            except (OSError, trio.ClosedResourceError) as error:
                # A reset means that the process ended with our request still unread.
                sent, reason = sent and not isinstance(error, ConnectionResetError), Reason.STOPPED
            else:
                self._update_witness(message.moved)
                if message.dying:
                    self._pool.kills += 1
                    self._discard_worker()
                return cast("R | ToolError", message.outcome)
        self._pool.kills += 1
        self._discard_worker()
        if reason == Reason.STOPPED and not sent:
            return None
        if loaded:
            return cast("R | None", fallback) or request.undecided(reason)
        return self._not_loaded(request, reason)

    def _sync(self, model: Model) -> Sync | None:
        since, changed = self._revision, self._changed
        if since == model.revision and not changed:
            return None
        self._revision, self._changed = model.revision, set()
        if since is not None:
            return Sync(since, {id: logic_of(model.items.get(id)) for id in changed}, model.sorts)
        guesses, self._witness = self._witness, {}
        return Sync(None, all_logic(model), model.sorts, guesses)

    def _update_witness(self, moved: Mapping[str, Value | None]) -> None:
        for name, value in moved.items():
            if value is None:
                self._witness.pop(name, None)
            else:
                self._witness[name] = value

    def _not_loaded(self, request: SolverRequest[R], reason: str) -> R | ToolError:
        limits = self._pool.limits
        if isinstance(request, CheckClaims) or (reason == Reason.STOPPED and isinstance(request, Check | Ask | Review)):
            return cast(R, request.undecided(reason))
        if reason == Reason.TIMEOUT:
            return ToolError(
                Code.TIMEOUT,
                f"The solver could not load the rules in time (at most {limits.load_seconds:g} s), and nothing "
                "changed. Simplify the text: huge powers, numbers or nested definitions are the usual cause.",
            )
        return ToolError(
            Code.LIMIT,
            f"The solver stopped while loading the rules (it may use {limits.solver_bytes >> 20} MiB), and nothing "
            "changed. Simplify the text if that happens again.",
        )

    def _discard_worker(self) -> None:
        if self._worker is not None:
            self._worker.close()
        self._worker, self._revision, self._changed = None, None, set()


async def _encode(order: Order) -> bytes:
    size = len(order.sync.changes) if order.sync else 0
    if isinstance(order.request, ValidateWrite):
        size += len(order.request.changes)
    if size < LARGE_BATCH:
        return protocol.encode(order)
    return await trio.to_thread.run_sync(protocol.encode, order)
