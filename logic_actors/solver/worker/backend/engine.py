"""Runs Z3 on a given set of formulas: first on a warm incremental solver, then on fresh ones."""

import operator
import os
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import z3
from z3 import z3core as c

from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Key, Role
from logic_actors.language.terms import BOOL, INT, Term
from logic_actors.solver.phrases import past_limit
from logic_actors.solver.results import Reason, Status
from logic_actors.solver.worker.backend.connectives import cuts_in, uncut
from logic_actors.solver.worker.backend.decode import Found, Z3Model
from logic_actors.solver.worker.backend.encode import Asts
from logic_actors.solver.worker.backend.warm_solver import WarmSolver
from logic_actors.solver.worker.watchdog import Watchdog

T = TypeVar("T")

SMALL = 200
"""Up to this many formulas are loaded for one call. More stay loaded for the next."""
USES_BEFORE_RENEWAL = 5000
"""A solver grows a little with every scope that it has had."""
FRESH_ATTEMPTS: tuple[tuple[float, dict[str, Any]], ...] = (
    (0.1, {"random_seed": 0}),
    (0.1, {"random_seed": 1, "string_solver": "seq"}),
    (0.75, {"random_seed": 2}),
)
"""Each attempt's share of the time left, and its settings. One seed can solve at once what another never does."""
BACKGROUND_NICENESS = 10
BACKGROUND_STACK_BYTES = 16 << 20


@dataclass(slots=True)
class SatResult:
    status: Status
    core: Collection[Formula] = ()
    """For `unsat`, formulas that cannot hold together. Not always a minimal set."""
    reason: str = ""
    model: Callable[[], Z3Model] | None = None
    """For `sat`, reads Z3's model. It must be called before the engine's next check."""
    values: dict[str, Found] = field(default_factory=dict)
    """For `sat`, the value of each name that the caller asked to be shown."""
    measured: Found | None = None
    footprint: Collection[str] = ()
    """The names that the result depends on."""
    past_limit: bool = False
    """For `unknown`, that every solution has a run that is cut, so more time would not help Z3."""

    @property
    def sat(self) -> bool:
        return self.status is Status.SAT

    @property
    def unsat(self) -> bool:
        return self.status is Status.UNSAT

    @property
    def unknown(self) -> bool:
        return self.status is Status.UNKNOWN


def quick_seconds(formulas: int) -> float:
    """Returns the most time that an easy problem of this size needs on a busy machine."""
    return 0.25 + 0.0004 * formulas


class Engine:
    def __init__(self, watchdog: Watchdog, context: Any = None) -> None:
        self.watchdog = watchdog
        self.asts = Asts(context)
        self.has_own_context = False
        self.exhausted = False
        """Z3 ran out of memory, and the process should end after this request."""
        self._warm: dict[bool, WarmSolver] = {}

    def warm_up(self) -> None:
        """Has Z3 set up its tables before the fork, where all solvers share them."""
        term = Term(">", (Term("var", ("x",), INT), Term("lit", (0,), INT)), BOOL)
        self.quickly([Formula(Key(Role.CLAIM), frozenset("x"), term)], time.monotonic() + 10)
        self.tidy((), 0)

    def decide(self, formulas: Collection[Formula], until: float) -> SatResult:
        result = self.quickly(formulas, until)
        return self.thoroughly(formulas, until, result) if result.unknown else result

    def quickly(self, formulas: Collection[Formula], until: float) -> SatResult:
        """Checks on a warm solver, briefly, because incremental mode never ends on some easy problems."""
        return self._within_limits(formulas, partial(self._quickly, until=until))

    def thoroughly(self, formulas: Collection[Formula], until: float, quick: SatResult) -> SatResult:
        """Checks on fresh solvers, which simplify first, and then on the warm one again if the cause was a timeout."""
        if quick.past_limit:
            return quick
        return self._within_limits(formulas, partial(self._thoroughly, until=until, quick=quick))

    def _within_limits(
        self, formulas: Collection[Formula], check: Callable[[Collection[Formula]], SatResult]
    ) -> SatResult:
        """Checks formulas whose loops may be cut short.

        Invariant: `unsat` holds whatever a cut run would give, since a formula is true wherever its run is cut, and
        `sat` comes with a model in which no run is cut.
        """
        result = check(formulas)
        if not result.sat or not (cuts := cuts_in(formulas)):
            return result
        assert result.model is not None
        model = result.model()
        reached = next((cut for cut in cuts if model.evaluate(self.asts.of(uncut([cut]))) is not True), None)
        if reached is None:
            return result
        result = check([*formulas, uncut(cuts)])
        if result.sat:
            return result
        return SatResult(Status.UNKNOWN, reason=past_limit(reached), past_limit=result.unsat)

    def _quickly(self, formulas: Collection[Formula], until: float) -> SatResult:
        now = time.monotonic()
        if now >= until:
            return SatResult(Status.UNKNOWN, reason=Reason.TIMEOUT)
        return self._incrementally(formulas, now + min(quick_seconds(len(formulas)), (until - now) / 2), operator.call)

    def _thoroughly(self, formulas: Collection[Formula], until: float, quick: SatResult) -> SatResult:
        result = quick
        for share, settings in FRESH_ATTEMPTS:
            if self.exhausted or self.watchdog.is_past(until):
                return result
            solver = z3.Solver(ctx=self.asts.context)
            solver.set(**settings)
            for formula in formulas:
                c.Z3_solver_assert(self.asts.ref, solver.solver, self.asts.of(formula))
            answer = self.run(solver, self.watchdog.part_of(until, share))
            if answer == z3.sat:
                return SatResult(Status.SAT, model=partial(Z3Model, self.asts, solver))
            if answer == z3.unsat:
                return SatResult(Status.UNSAT, core=list(formulas))
            result = SatResult(Status.UNKNOWN, reason=self.reason(solver))
        if Reason.TIMEOUT in (quick.reason, result.reason) and not (self.exhausted or self.watchdog.is_past(until)):
            return self._incrementally(formulas, until, in_background)
        return result

    def run(self, solver: Any, until: float, work: Callable[[], Any] | None = None) -> Any:
        """Checks a throwaway solver or optimiser under Z3's own timeout."""
        solver.set("timeout", max(1, int((until - time.monotonic()) * 1000)))
        solver.set("ctrl_c", False)
        try:
            return in_background(work or solver.check)
        except z3.Z3Exception as error:
            self.exhausted |= "memory" in str(error)
            return z3.unknown

    def try_asserting(self, formula: Formula) -> None:
        """Asserts the formula, so that a text that Z3 never finishes simplifying fails before it is stored."""
        self._warm_solver(large=False).select([formula])

    def forget(self, symbols: Iterable[str] | None) -> None:
        """Drops the parser if it knows one of these symbols, or in any case for None."""
        parser = self.asts.parser
        if parser is None or (symbols is not None and parser.loaded.isdisjoint(symbols)):
            return
        self._warm.clear()
        self.asts.parser = None
        if self.has_own_context:
            self._renew_context()

    def take_own_context(self) -> None:
        """Must precede a datatype or a recursive definition, which a context cannot forget.

        Z3 also refuses a recursive definition where any parser of the context has had a `define-fun` of that name.
        """
        if not self.has_own_context:
            self.has_own_context = True
            self._renew_context()

    def _renew_context(self) -> None:
        self._warm.clear()
        needs, self.asts = self.asts.needs, Asts()
        self.asts.needs = needs

    def tidy(self, stored: Collection[Formula], names: int) -> None:
        """Frees what the last request loaded into Z3, apart from the stored formulas."""
        if False in self._warm:
            self._warm[False].clear()
        self._warm = {large: warm for large, warm in self._warm.items() if warm.uses < USES_BEFORE_RENEWAL}
        self.asts.sweep(stored, names)

    def close(self) -> None:
        self._warm.clear()
        self.asts.close()

    def _warm_solver(self, *, large: bool) -> WarmSolver:
        if large not in self._warm:
            self._warm[large] = WarmSolver(self.asts)
        return self._warm[large]

    def _incrementally(
        self, formulas: Collection[Formula], until: float, run: Callable[[Callable[[], int]], int]
    ) -> SatResult:
        large = len(formulas) > SMALL
        warm = self._warm_solver(large=large)
        selectors = warm.select(formulas)
        self.watchdog.arm(warm.interrupt, until)
        try:
            answer = run(
                partial(c.Z3_solver_check_assumptions, self.asts.ref, warm.solver.solver, len(selectors), selectors)
            )
        except z3.Z3Exception as error:
            self.exhausted |= "memory" in str(error)
            answer = z3.Z3_L_UNDEF
        finally:
            interrupted = self.watchdog.disarm()
        if answer == z3.Z3_L_TRUE and not interrupted:
            return SatResult(Status.SAT, model=partial(Z3Model, self.asts, warm.solver))
        if answer == z3.Z3_L_FALSE and not interrupted:
            return SatResult(Status.UNSAT, core=warm.core())
        # An interrupted solver may have dropped an assertion, so neither its answer nor a later one counts.
        del self._warm[large]
        return SatResult(Status.UNKNOWN, reason=Reason.TIMEOUT if interrupted else self.reason(warm.solver))

    def reason(self, solver: Any) -> str:
        """Returns why the solver answered `unknown`."""
        reason = str(solver.reason_unknown())
        self.exhausted |= "memory" in reason
        if self.exhausted:
            return Reason.OUT_OF_MEMORY
        if "timeout" in reason or "canceled" in reason:
            return Reason.TIMEOUT
        return f"Z3 cannot decide this kind of problem: {' '.join(reason.replace('(', ' ').replace(')', ' ').split())}"


def in_background(work: Callable[[], T]) -> T:
    """Runs long work at a low priority, so that other sessions' quick questions go first.

    A priority cannot be raised again without privileges, but on Linux it belongs to the thread, which then ends.
    """
    threading.stack_size(BACKGROUND_STACK_BYTES)
    with ThreadPoolExecutor(1, initializer=_lower_priority) as thread:
        return thread.submit(work).result()


def _lower_priority() -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(BACKGROUND_NICENESS)
