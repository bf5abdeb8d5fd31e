"""`rules cases`: inputs that take each branch of a function and stand on both sides of each comparison."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

from logic_actors.errors import Code, ToolError
from logic_actors.language import term_builders as build
from logic_actors.language.formulas import CannotTell, Raised
from logic_actors.language.python.definitions import CodeRefusal, Function
from logic_actors.language.python.functions.signatures import Assignment, read_signature
from logic_actors.language.python.interpreter.display import source_of
from logic_actors.language.python.interpreter.interpreter import Interpreter
from logic_actors.language.python.interpreter.values import ConcreteMember, ConcreteObject, NamedTupleObject
from logic_actors.language.python.symbolic.executor import Executor
from logic_actors.language.python.symbolic.machine import Probe
from logic_actors.language.python.symbolic.numbers import subtract
from logic_actors.language.term_values import TermValues
from logic_actors.language.terms import INT, Term
from logic_actors.solver.function_results import Case, CasesResult
from logic_actors.solver.requests import FindCases
from logic_actors.solver.worker.analysis.function_changes import in_words, readable_function, solve_for, stale_code
from logic_actors.solver.worker.state import SolverState
from logic_actors.text import did_you_mean

FLOAT_GAP = Fraction(1, 10**6)
"""Floats have no nearest value that another language is sure to share, so a case stands this far from a bound."""
_WIDEST_GAP = 2**40


def answer(state: SolverState, request: FindCases) -> CasesResult:
    state.require_whole()
    codebase = state.program.linker.namespace.library.codebase
    names = sorted(n for module in codebase.modules.values() for n in module.public)
    if request.function not in names:
        hint = did_you_mean(request.function, names)
        raise ToolError(Code.UNKNOWN_ID, f"No Python bundle defines `{request.function}`.{hint}")
    try:
        return _CaseFinder(state, readable_function(codebase, "", request.function)).run()
    except CodeRefusal as refusal:
        raise ToolError(
            refusal.code, in_words(refusal), {"id": refusal.site.bundle, "line": refusal.site.line}
        ) from None


class _CaseFinder:
    def __init__(self, state: SolverState, function: Function) -> None:
        self._engine, self._function = state.engine, function
        self._codebase = state.program.linker.namespace.library.codebase
        signature = read_signature(self._codebase, function)
        if signature.gap:
            raise signature.gap
        self._signature = replace(
            signature, parameters=tuple(replace(p, is_optional=False) for p in signature.parameters)
        )
        self._variables = self._signature.variables()
        executor = Executor(self._codebase, state.limits)
        executor.probes = []
        given = [(each, each.symbolic()) for each in self._signature.parameters]
        positional = [value for each, value in given if each.by_position]
        self._run = executor.call(function, positional, {p.name: value for p, value in given if not p.by_position})
        if self._run.draws:
            problem = f"`{function.name}` calls `{self._run.draws[0].stub}`, so its arguments do not fix its result"
            raise CodeRefusal(function.site, problem, "Pass what that gives as an argument.")
        if reason := stale_code(state.prover.taint.ids, self._codebase):
            raise ToolError(Code.INVALID_REQUEST, reason)
        self._places: dict[object, list[Probe]] = {}
        for probe in executor.probes:
            self._places.setdefault((probe.place, probe.right is None), []).append(probe)
        self._ends = build.negation(build.disjunction([cut.when for cut in self._run.cuts]))
        self._known: list[TermValues] = []
        self._cases: dict[str, Case] = {}
        self._undecided = 0

    def run(self) -> CasesResult:
        self._engine.watchdog.last_words = lambda: self._result()._replace(undecided=self._undecided + 1)
        for probes in self._places.values():
            if probes[0].right is not None:
                self._cover(build.disjunction([build.conjunction((p.reached, _gap_is(p, "=", 0))) for p in probes]))
                self._nearest(probes, -1)
                self._nearest(probes, 1)
        for goal in self._branches():
            self._cover(goal)
        return self._result()

    def _result(self) -> CasesResult:
        cuts = tuple(dict.fromkeys(f"bundle '{cut.item}', line {cut.line}: {cut.what}" for cut in self._run.cuts))
        return CasesResult(tuple(self._cases.values()), self._undecided, cuts, self._run.assumed)

    def _branches(self) -> Iterator[Term]:
        for probes in self._places.values():
            for side in (build.TRUE, build.FALSE) if probes[0].right is None else ():
                yield build.disjunction([build.conjunction((p.reached, build.equality(p.left, side))) for p in probes])
        yield from (each.guard for each in self._run.raises)
        yield self._run.returned

    def _nearest(self, probes: list[Probe], side: int) -> None:
        """Covers the least gap between the two sides of a comparison, on one side of it."""

        def within(least: Fraction | int, most: Fraction | int | None) -> Term:
            def inside(probe: Probe) -> Term:
                near = _gap_is(probe, ">=" if side > 0 else "<=", side * least)
                far = build.TRUE if most is None else _gap_is(probe, "<=" if side > 0 else ">=", side * most)
                return build.conjunction((probe.reached, near, far))

            return build.disjunction([inside(probe) for probe in probes])

        is_whole = all(p.left.sort is INT and p.right and p.right.sort is INT for p in probes)
        unit = 1 if is_whole else FLOAT_GAP
        if self._cover(within(unit, unit)) or (best := self._solve(within(unit, None))) is None:
            return
        low, high = 1, None
        while (high is None and low < _WIDEST_GAP) or (high is not None and high - low > 1):
            tried = low * 16 if high is None else (low + high) // 2
            if (found := self._solve(within(unit, tried * unit))) is None:
                low = tried
            else:
                best, high = found, tried
        self._add(best)

    def _cover(self, goal: Term) -> bool:
        """Makes sure that a case meets a goal. Returns whether one does."""
        try:
            if any(values.of(goal) for values in self._known):
                return True
        except CannotTell:
            pass
        if (found := self._solve(goal)) is not None:
            self._add(found)
        return found is not None

    def _solve(self, goal: Term) -> Assignment | None:
        until = self._engine.watchdog.share(0.2)
        result, values = solve_for(self._engine, build.conjunction((goal, self._ends)), self._variables, until)
        self._undecided += result.unknown
        return values if result.sat else None

    def _add(self, values: Assignment) -> None:
        interpreter = Interpreter(self._codebase, doubles=True)
        try:
            given = {name: interpreter.as_given(v) for name, v in self._signature.arguments(values).items()}
            shown = {name: _json(value) for name, value in given.items()}
            positional = [given.pop(each.name) for each in self._signature.parameters if each.by_position]
            outcome = interpreter.call(self._function, positional, given)
            case = (
                Case(shown, raises=outcome.name) if isinstance(outcome, Raised) else Case(shown, _json(outcome.value))
            )
        except CannotTell:
            self._undecided += 1
            return
        self._known.append(TermValues(lambda variable: values[variable.args[0]]))
        self._cases.setdefault(repr(shown), case)


def _gap_is(probe: Probe, op: Any, size: Fraction | int) -> Term:
    gap, bound = subtract(probe.left, probe.right or build.ZERO), build.literal(size)
    return build.equality(gap, bound) if op == "=" else build.ordering(op, gap, bound)


def _json(value: Any) -> Any:
    """Returns one of the interpreter's values as JSON data. Raises CannotTell."""
    text = source_of(value)
    if isinstance(value, ConcreteMember):
        return text
    if isinstance(value, NamedTupleObject):
        return {field.name: _json(item) for field, item in zip(value.cls.fields, value, strict=True)}
    if isinstance(value, ConcreteObject | dict):
        pairs = value.items() if isinstance(value, dict) else value.fields.items()
        return {key if type(key) is str else source_of(key): _json(item) for key, item in pairs}
    if isinstance(value, list | tuple | range | set | frozenset):
        if isinstance(value, range) and value[10_000:]:
            raise CannotTell("a range is too long to list")
        return [_json(item) for item in (sorted(value, key=source_of) if isinstance(value, set | frozenset) else value)]
    if isinstance(value, float) and value - value != 0:
        raise CannotTell("JSON has no such number")
    return value if value is None or isinstance(value, int | float | str) else text
