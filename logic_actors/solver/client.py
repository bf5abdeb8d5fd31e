"""A session's client for the solver process that holds its model.

The process is only a cache of the stored model. It is killed if it misses a deadline, and rebuilt on the next request.
"""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from typing import cast

import trio

from logic_actors.errors import Code, ToolError
from logic_actors.language.terms import Value
from logic_actors.model import Model
from logic_actors.solver import protocol
from logic_actors.solver.model_logic import all_logic, logic_of
from logic_actors.solver.pool import SolverPool, Tenancy
from logic_actors.solver.processes import Worker
from logic_actors.solver.protocol import Done, Order, Progress, Sync, Usage
from logic_actors.solver.requests import Ask, Check, CheckClaims, R, Review, SolverRequest, ValidateWrite
from logic_actors.solver.results import CheckResult, Reason, Result, WriteResult

GRACE_SECONDS = 1.5
"""How late an answer may be. The process gives up by itself sooner, with what it has decided so far."""
LARGE_BATCH = 500
"""An order with this many items is encoded on a thread, to keep the event loop free."""
LARGE_MODEL = 2000
"""A model with this many items has a process of its own, since it would be slow to load again."""
ITEMS_A_LOAD = 5000
"""A stored model gets the time limit of a load for each this many items, up to the end of the call."""
SLOW_SECONDS = 0.25
"""How long a process may be silent before the sessions that wait for it go elsewhere."""


class Solver:
    def __init__(self, pool: SolverPool) -> None:
        self._pool = pool
        self._tenancy: Tenancy | None = None
        self._is_heavy = False
        """Whether the last request needed a process to itself, as the next then may."""
        self._revision: int | None = None
        self._changed: set[str] = set()
        self._witness: dict[str, Value] = {}
        """A copy of the process's witness, so that rebuilding an evicted solver costs little more than parsing."""
        self._timed_out: dict[int, Mapping[str, float]] = {}
        """What the last check could not decide, under its revision. An expectation that hangs Z3 is so tried once."""

    @property
    def _is_loaded(self) -> bool:
        return self._tenancy is not None and not self._tenancy.has_ended

    def changed(self, ids: Iterable[str]) -> None:
        """Notes stored items that the next request must send to the process."""
        if self._is_loaded:
            self._changed.update(ids)

    def close(self) -> None:
        if self._tenancy is not None:
            self._pool.end(self._tenancy)

    async def request(self, model: Model, request: SolverRequest[R], seconds: float, deadline: float) -> R:
        """Returns the answer by `deadline`. Solving gets `seconds`, counted from when the model has loaded."""
        # Items can be removed even from a model that cannot be loaded, since they may be the cause.
        removal = not self._is_loaded and isinstance(request, ValidateWrite) and not any(request.changes.values())
        if removal and isinstance(request, ValidateWrite) and all_logic(model).keys() <= request.changes.keys():
            return cast(R, WriteResult())
        outcome: R | ToolError | None = None
        retry_seconds = 0.0
        # The exchange keeps its own time, so only a wait for a process needs another timeout.
        with nullcontext() if self._has_idle_process(model) else trio.move_on_at(deadline):
            outcome, retry_seconds = await self._attempt(model, request, seconds, deadline)
        if retry_seconds > 0:
            with trio.move_on_at(deadline):
                outcome = (await self._attempt(model, request, retry_seconds, deadline))[0] or outcome
        if outcome is None:
            if isinstance(request, ValidateWrite):
                raise ToolError(Code.BUSY, "No solver was free in time, and nothing changed. Try again.")
            outcome = request.undecided(Reason.TIMEOUT)
        if removal and isinstance(outcome, ToolError) and outcome.code in (Code.TIMEOUT, Code.LIMIT):
            outcome = request.undecided("the stored rules did not load")
        if isinstance(outcome, ToolError):
            raise outcome
        return outcome

    def _has_idle_process(self, model: Model) -> bool:
        """Returns whether `occupy` is sure to give the present tenancy at once."""
        if self._tenancy is None or self._tenancy.has_ended or self._is_heavy or len(model.items) >= LARGE_MODEL:
            return False
        return not self._tenancy.process.is_busy

    async def _attempt(
        self, model: Model, request: SolverRequest[R], seconds: float, deadline: float
    ) -> tuple[R | ToolError | None, float]:
        """Sends the request once. Returns the outcome, and the time for a second attempt if one is due.

        It is due if the process died before it read the request, or if it died early and had served other sessions,
        since what they left in it may be the cause.
        """
        is_large = len(model.items) >= LARGE_MODEL
        tenancy = await self._pool.occupy(self._tenancy, alone=self._is_heavy or is_large)
        if tenancy is not self._tenancy:
            self._tenancy, self._revision, self._changed = tenancy, None, set()
        process, usage = tenancy.process, None
        try:
            worker = process.worker = process.worker or await self._pool.start_worker()
            departed, process.departed, began = tuple(process.departed), [], trio.current_time()
            most_seconds = deadline - began - GRACE_SECONDS / 2
            order = Order(model.revision, self._sync(model), request, seconds, most_seconds, tenancy.number, departed)
            outcome, usage = await self._exchange(tenancy, worker, order, deadline)
        finally:
            self._pool.vacate(tenancy, Usage.HEAVY if usage and is_large else usage)
        if isinstance(outcome, CheckResult) and outcome.started:
            self._timed_out = {model.revision: outcome.timed_out}
        self._is_heavy = usage in (Usage.HEAVY, None)
        if usage is not None:
            return cast("R | ToolError", outcome), 0
        self._pool.kills += 1
        if outcome is None:
            return None, seconds
        return cast("R | ToolError", outcome), seconds - (trio.current_time() - began) if process.was_shared else 0

    async def _exchange(
        self, tenancy: Tenancy, worker: Worker, order: Order, deadline: float
    ) -> tuple[Result | ToolError | None, Usage | None]:
        """Returns the outcome, or None if the order went unread; and the usage, or None if the process is lost."""
        request = order.request
        loaded = order.sync is None and not isinstance(request, ValidateWrite)
        sent, fallback, reason = False, None, Reason.TIMEOUT
        limit = order.seconds + GRACE_SECONDS if loaded else self._pool.limits.load_seconds
        if order.sync is not None and order.sync.since is None:
            # A model that was written in many calls must still load in one.
            limit *= max(1, len(order.sync.changes) / ITEMS_A_LOAD)
        # Stop just before the caller's deadline, whose cancellation would discard the fallback answer.
        deadline -= 0.05
        with trio.move_on_at(min(deadline, trio.current_time() + limit)) as timer:
            try:
                await worker.send(await _encode(order))
                sent = True
                while isinstance(message := await self._receive(tenancy, worker), Progress):
                    loaded, fallback = True, message.fallback or fallback
                    timer.deadline = min(deadline, trio.current_time() + message.seconds + GRACE_SECONDS)
            except (OSError, trio.ClosedResourceError) as error:
                # A reset means that the process ended with our request still unread.
                sent, reason = sent and not isinstance(error, ConnectionResetError), Reason.STOPPED
            else:
                self._update_witness(message.moved)
                return message.outcome, None if message.dying else Usage(message.usage)
        if reason == Reason.STOPPED and not sent:
            return None, None
        return (fallback or request.undecided(reason)) if loaded else self._not_loaded(request, reason), None

    async def _receive(self, tenancy: Tenancy, worker: Worker) -> Progress | Done:
        if len(tenancy.process.tenancies) > 1 and not tenancy.process.is_slow:
            with trio.move_on_after(SLOW_SECONDS):
                return await worker.receive()
            self._pool.note_slow(tenancy)
        return await worker.receive()

    def _sync(self, model: Model) -> Sync | None:
        since, changed = self._revision, self._changed
        if since == model.revision and not changed:
            return None
        self._revision, self._changed = model.revision, set()
        if since is not None:
            return Sync(since, {id: logic_of(model.items.get(id)) for id in changed}, model.sorts)
        guesses, self._witness = self._witness, {}
        return Sync(None, all_logic(model), model.sorts, guesses, self._timed_out.get(model.revision, {}))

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
                f"The solver could not load the rules in time (the limit is {limits.load_seconds:g} s), and nothing "
                "changed. Simplify the text: huge powers, numbers or nested definitions are the usual cause.",
            )
        return ToolError(
            Code.LIMIT,
            f"The solver stopped while loading the rules (it may use {limits.solver_bytes >> 20} MiB), and nothing "
            "changed. Simplify the text if that happens again.",
        )


async def _encode(order: Order) -> bytes:
    size = len(order.sync.changes) if order.sync else 0
    if isinstance(order.request, ValidateWrite):
        size += len(order.request.changes)
    if size < LARGE_BATCH:
        return protocol.encode(order)
    return await trio.to_thread.run_sync(protocol.encode, order)
