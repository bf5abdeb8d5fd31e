"""The entry point of symbolic execution: an expression or a call becomes a `Run`."""

import ast
import sys
from collections.abc import Callable, Sequence
from typing import Any, cast

from logic_actors.errors import Code
from logic_actors.language import term_builders as build
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import CodeRefusal, Constant, ExceptionClass, Site
from logic_actors.language.python.symbolic import (
    calls,
    comparisons,
    constructors,
    exceptions,
    expressions,
    names,
    statements,
)
from logic_actors.language.python.symbolic.attributes import get_attribute
from logic_actors.language.python.symbolic.intervals import Bounds, Intervals
from logic_actors.language.python.symbolic.machine import (
    Keywords,
    Names,
    PathMachine,
    PathState,
    Probe,
    Semantics,
    no_names,
)
from logic_actors.language.python.symbolic.merging import Store
from logic_actors.language.python.symbolic.paths import ROOT, Reasoner
from logic_actors.language.python.symbolic.run import Raise, Run
from logic_actors.language.python.symbolic.values import (
    CallFrame,
    DictValue,
    ExceptionValue,
    Instance,
    ListValue,
    SetValue,
    Symbolic,
    options_of,
)
from logic_actors.language.python.types import Type
from logic_actors.language.terms import Term
from logic_actors.limits import Limits

UNROLLINGS = (256, 24, 6)
"""How far loops, recursion and exponents are unrolled. Code that is too large for one figure gets the next."""
_SEMANTICS = Semantics({**expressions.RULES, **statements.RULES, **exceptions.RULES}, calls.call)
_DEFAULT_LIMITS = Limits()
_FRAMES = 20_000


class Executor:
    """`scope` tells its hidden variables from another executor's. Results hold only within the `bounds`."""

    def __init__(
        self, codebase: Codebase, limits: Limits = _DEFAULT_LIMITS, scope: str = "", bounds: Bounds = lambda name: None
    ) -> None:
        self._codebase = codebase
        self._limits = limits
        self._scope = scope
        self._reasoner = Reasoner(Intervals(bounds))
        self._store: Store = {}
        self._clocks = CallFrame("")
        self._runs = 0
        self.unrollings: Sequence[int] = UNROLLINGS
        self.probes: list[Probe] | None = None
        """Set to a list, it gets the tests and comparisons that the last run reached."""
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES))

    def evaluate(self, node: ast.expr, names: Names = no_names, declared: Names = no_names) -> Run:
        """Evaluates a rule's expression. `names` gives it the model's names, and `declared` gives them to bundles."""

        def action(machine: PathMachine) -> Symbolic:
            machine.names, machine.declared = names, declared
            return machine.evaluate(node)

        return self._run(action)

    def call(self, callee: Symbolic, arguments: Sequence[Symbolic] = (), keywords: Keywords | None = None) -> Run:
        """Calls a function or a class. Later runs see what it wrote to objects, also where it went on to raise."""
        return self._run(lambda machine: machine.call(callee, arguments, keywords), keep=True)

    def call_method(self, receiver: Symbolic, name: str, arguments: Sequence[Symbolic], keywords: Keywords) -> Run:
        """Is `call` on a method."""
        return self._run(lambda m: m.call(get_attribute(m, receiver, name), arguments, keywords), keep=True)

    def contents(self, value: Instance | ListValue | SetValue | DictValue) -> Any:
        """Returns what an object holds now, in the form of its `initial`."""
        return self._store.get(value, value.initial)

    def read_type(self, bundle: str, annotation: ast.expr) -> Type:
        return constructors.read_type(self._machine(), bundle, annotation)

    def truth(self, value: Symbolic) -> Term:
        return comparisons.truth(self._machine(), value)

    def constant(self, constant: Constant) -> Any:
        """Returns a constant's value as plain data, with a `Fraction` for a float."""

        def action(machine: PathMachine) -> Symbolic:
            machine.frame, machine.node = CallFrame(constant.site.bundle), constant.value
            found.append(names.concrete(machine, names.value_of(machine, constant)))
            return None

        found: list[Any] = []
        self._run(action)
        if not found:
            raise CodeRefusal(constant.site, "this line raises an exception", "Correct it.")
        return found[0]

    def _machine(self, turns: int = UNROLLINGS[0]) -> PathMachine:
        steps = self._limits.expanded_terms // (1 if turns == UNROLLINGS[0] else 2)
        machine = PathMachine(_SEMANTICS, self._codebase, self._limits, self._reasoner, turns, steps)
        machine.state = PathState(ROOT, dict(self._store))
        machine.hidden_prefix, machine.clocks = f"|{self._scope}|{self._runs}.", self._clocks
        machine.probes = None if self.probes is None else []
        return machine

    def _run(self, action: Callable[[PathMachine], Symbolic], *, keep: bool = False) -> Run:
        for turns in self.unrollings:
            machine = self._machine(turns)
            machine.isolates_calls = not keep
            try:
                return self._finish(machine, action, keep)
            except RecursionError:
                problem = "the code is nested too deeply once its calls are followed"
                failure = machine.refusal(problem, "Bound its inputs with `range`, or stub a part of it.", Code.LIMIT)
            except CodeRefusal as refusal:
                failure = refusal
            if failure.code is not Code.LIMIT or not machine.unrolled:
                break
        raise failure

    def _finish(self, machine: PathMachine, action: Callable[[PathMachine], Symbolic], keep: bool) -> Run:
        finished = machine.attempt(machine.state, lambda: action(machine))
        value = finished[0][1] if finished else None
        if finished and not keep:
            value = names.copied(machine, value, {})
        guards: dict[tuple[ExceptionClass, Site], list[Term]] = {}
        for exit in machine.exits:
            for guard, option in options_of(exit.value):
                error = cast(ExceptionValue, option)
                if self._reasoner.decide(exit.state.path, guard) is not False:
                    reached = build.conjunction((exit.state.path.condition, guard))
                    guards.setdefault((error.cls, error.site or machine.site), []).append(reached)
        returned = finished[0][0].path.condition if finished else build.FALSE
        if keep and (ends := [(exit.state, None) for exit in machine.exits] + [(s, None) for s, _ in finished]):
            machine.join(ends)
            self._store = machine.state.store
        self._runs += 1
        self.probes = machine.probes
        raises = tuple(Raise(build.disjunction(each), *key) for key, each in guards.items())
        if not raises and not machine.cuts:
            returned = build.TRUE
        return Run(
            value,
            returned,
            raises,
            tuple(machine.cuts),
            tuple(machine.draws),
            tuple(machine.hidden),
            tuple(machine.assumed),
            machine.inexact,
            tuple(machine.stub_calls),
            machine.tells_apart,
        )
