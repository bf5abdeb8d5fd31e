"""Searches all sequences of one length after another, so the first trace that it finds is a shortest one."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import z3

from logic_actors.language.python.sequences.replay import Invocation
from logic_actors.language.python.symbolic.intervals import Interval, Intervals
from logic_actors.language.term_builders import NUMERIC
from logic_actors.language.terms import INT, Term, Value
from logic_actors.solver import phrases
from logic_actors.solver.worker.analysis.cores import Undecided
from logic_actors.solver.worker.analysis.model_checker.queries import Queries
from logic_actors.solver.worker.analysis.model_checker.unrolling import PICK, Unrolling
from logic_actors.solver.worker.backend.decode import Found, Opaque, Z3Model
from logic_actors.solver.worker.backend.engine import Engine

_PLAIN_NUMBERS = ((10, 1), (1000, 1), (1000, 4), (2**40, 1024))
"""Limits on the size of a trace's numbers and on their denominators, plainest first. Floats hold all these exactly."""
_SIMPLIFYING_SECONDS = 0.25


class Candidate(NamedTuple):
    """A trace that is not replayed yet."""

    calls: list[Invocation]
    names: dict[str, Found]


class BoundedSearch:
    def __init__(self, engine: Engine, unrolling: Unrolling, rules: Sequence[Any], names: Sequence[Term]) -> None:
        self._engine, self._unrolling, self._names = engine, unrolling, names
        self._queries = Queries(engine, rules)
        self._bounds: dict[str, Interval] = {}
        self.depth = -1
        """No sequence fails within this many calls after the constructor, unless it escapes first."""
        self.escape = unrolling.system.gap
        """How a sequence can escape, once one is found. There is then no proof."""

    def can_start(self, until: float) -> bool:
        return self._queries.solve([z3.Or(*self._unrolling.call(0))], until) is not None

    def deepen(self, until: float) -> bool:
        """Searches one call further. Returns True, and stays where it is, if that call can fail. Raises Undecided."""
        k = self.depth + 1
        call = self._unrolling.call(k)
        if self._queries.solve([call.fails], until):
            return True
        if not (self.escape or z3.is_false(call.escapes)) and (solver := self._queries.solve([call.escapes], until)):
            self.escape = self._escape(solver.model(), k)
        self._queries.add(call.goes_on, *self._next_bounds(k))
        self.depth = k
        return False

    def _next_bounds(self, k: int) -> list[Any]:
        """Returns the bounds that interval arithmetic puts on state `k`. Without them, Z3 tries every order of calls
        to find that a counter cannot have passed `k`."""
        unrolling, intervals = self._unrolling, Intervals(self._bounds.get)
        self._bounds, facts = {}, []
        for variable in unrolling.counters:
            name = variable.args[0]
            ends = [intervals.of(each.after[name]) for each in unrolling.transitions(k) if name in each.after]
            if ends:
                low, high = self._bounds[name] = min(end[0] for end in ends), max(end[1] for end in ends)
                facts += [unrolling.constant(variable, k) >= low] if low > -math.inf else []
                facts += [unrolling.constant(variable, k) <= high] if high < math.inf else []
        return facts

    def candidates(self, until: float) -> Iterator[Candidate]:
        """Yields failing traces, those with the plainest numbers first. Raises Undecided."""
        unrolling, k = self._unrolling, self.depth + 1
        inputs = [unrolling.constant(v, j) for j in range(k + 1) for v in unrolling.inputs(j)[1:] if v.sort in NUMERIC]
        fails = unrolling.call(k).fails
        for size, denominator in _PLAIN_NUMBERS if inputs else ():
            limits = [z3.And(each >= -size, each <= size) for each in inputs]
            limits += [z3.IsInt(each * denominator) for each in inputs if z3.is_real(each)]
            share = min(self._engine.watchdog.part_of(until, 0.2), time.monotonic() + _SIMPLIFYING_SECONDS)
            solver = None
            with suppress(Undecided):
                solver = self._queries.solve([fails, *limits], share)
            if solver:
                yield from self._read(solver, k)
        if solver := self._queries.solve([fails], until):
            yield from self._read(solver, k)

    def _read(self, solver: Any, last: int) -> Iterator[Candidate]:
        """Yields the solver's trace, unless an argument is one that Python cannot hold."""
        model, calls = Z3Model(self._engine.asts, solver), []
        for k in range(last + 1):
            transition = self._unrolling.transitions(k)[int(str(model.value(f"{PICK.args[0]}@{k}", INT)))]
            inputs: dict[str, Value] = {}
            for variable in transition.inputs:
                if isinstance(value := model.value(f"{variable.args[0]}@{k}", variable.sort), Opaque):
                    return
                inputs[variable.args[0]] = value
            calls.append(Invocation(transition, inputs))
        yield Candidate(calls, {name.args[0]: model.value(name.args[0], name.sort) for name in self._names})

    def _escape(self, model: Any, k: int) -> str:
        unrolling = self._unrolling
        transition = unrolling.transitions(k)[model.eval(unrolling.constant(PICK, k), model_completion=True).as_long()]
        ways = [(cut.when, phrases.past_limit(cut)) for cut in transition.cuts]
        ways += [(loss.when, f"{phrases.UNREPRESENTED}: {loss.what}") for loss in transition.losses]
        taken = (why for when, why in ways if z3.is_true(model.eval(unrolling.at(unrolling.expression(when), k), True)))
        return next(taken, ways[0][1])
