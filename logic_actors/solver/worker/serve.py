"""The main loop of a solver process: read an order, catch up with the session, answer, and tidy up."""

import gc
import socket
import time
import traceback
from collections.abc import Callable
from typing import Any

import z3

from logic_actors.errors import Code, ToolError
from logic_actors.limits import Limits
from logic_actors.solver import protocol
from logic_actors.solver.protocol import Done, Order
from logic_actors.solver.requests import (
    Ask,
    Check,
    CheckClaims,
    Export,
    FindCases,
    FindHazards,
    FindUsed,
    JudgeBindings,
    ReadSource,
    Review,
    Symbols,
    ValidateWrite,
)
from logic_actors.solver.results import Reason, Result
from logic_actors.solver.worker.backend.engine import Engine
from logic_actors.solver.worker.handlers import (
    ask,
    cases,
    check,
    claims,
    hazards,
    listings,
    review,
    sources,
    validate_write,
)
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.tenants import Tenants

HANDLERS: dict[type, Callable[[SolverState, Any], Result]] = {
    ValidateWrite: validate_write.answer,
    Check: check.answer,
    Ask: ask.answer,
    Review: review.answer,
    CheckClaims: claims.answer,
    FindHazards: hazards.answer,
    Symbols: listings.symbols,
    Export: listings.export,
    ReadSource: sources.read,
    JudgeBindings: sources.judge,
    FindCases: cases.answer,
    FindUsed: sources.find_used,
}
OBJECTS_BEFORE_COLLECTION = 20_000


def serve(connection: socket.socket, engine: Engine, limits: Limits) -> None:
    engine.watchdog.start(connection)
    tenants, buffer = Tenants(engine, limits), bytearray()
    while True:
        while (order := protocol.take(buffer)) is None:
            if not (data := connection.recv(1 << 16)):
                return
            buffer += data
        assert isinstance(order, Order)
        tenants.free(order.departed)
        state, started = tenants.state(order.tenancy), time.process_time()
        done = carry_out(state, order)
        usage = tenants.usage(state, time.process_time() - started)
        engine.watchdog.finish(Done(done.outcome, done.dying, state.witness.report(), usage.value))
        if done.dying:
            return
        # After the reply, so that no one waits for it.
        if not isinstance(order.request, ValidateWrite):
            state.take_back()
        state.tidy()
        if gc.get_count()[0] > OBJECTS_BEFORE_COLLECTION:
            gc.collect(2 if gc.get_count()[2] >= 20 else 1)


def carry_out(state: SolverState, order: Order) -> Done:
    request, watchdog = order.request, state.engine.watchdog
    is_write = isinstance(request, ValidateWrite)
    watchdog.last_words = lambda: request.undecided(Reason.TIMEOUT)
    watchdog.begin(order.seconds, order.most_seconds, loading=is_write or order.sync is not None)
    try:
        state.catch_up(order.revision, order.sync)
    except Exception as error:
        return failure(order, error)
    try:
        if order.sync is not None and not is_write:
            watchdog.restart()
        return Done(HANDLERS[type(request)](state, request), dying=state.engine.exhausted)
    except ToolError as error:
        return Done(ToolError(error.code, error.message, error.details, error.culprit))
    except Exception as error:
        return failure(order, error)


def failure(order: Order, error: Exception) -> Done:
    """Returns the last reply of a process that met an unexpected error, after which its state cannot be trusted."""
    if isinstance(error, ToolError):
        return Done(ToolError(error.code, error.message, error.details), dying=True)
    if isinstance(error, MemoryError) or (isinstance(error, z3.Z3Exception) and "memory" in str(error)):
        if isinstance(order.request, ValidateWrite):
            message = "The solver ran out of memory while loading this text, and nothing changed. Simplify it."
            return Done(ToolError(Code.LIMIT, message), dying=True)
        return Done(order.request.undecided(Reason.OUT_OF_MEMORY), dying=True)
    traceback.print_exception(error)
    if isinstance(order.request, CheckClaims):
        return Done(order.request.undecided(Reason.CRASHED), dying=True)
    message = f"The solver failed ({type(error).__name__}: {str(error)[:200]}). Nothing changed, and it was restarted."
    return Done(ToolError(Code.SOLVER_ERROR, message), dying=True)
