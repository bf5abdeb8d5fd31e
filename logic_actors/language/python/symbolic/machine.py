"""The state of one symbolic run, and the control flow that every construct is built from.

The machine follows one state at a time. A branch forks it, and the states that come out are merged again. A state that
leaves early, by `return`, `break` or an exception, waits among the `exits` until the construct that it leaves takes it.
"""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn, TypeAlias

from logic_actors.errors import Code
from logic_actors.language import term_builders as build
from logic_actors.language.formulas import Cut, Draw
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import CodeRefusal, Constant, ExceptionClass, External, Site
from logic_actors.language.python.symbolic.intervals import Interval
from logic_actors.language.python.symbolic.merging import Holder, Store, merge, merge_stores
from logic_actors.language.python.symbolic.paths import ROOT, Path, Reasoner
from logic_actors.language.python.symbolic.run import StubCall
from logic_actors.language.python.symbolic.values import (
    CallFrame,
    Choice,
    DictValue,
    ExceptionValue,
    Instance,
    Lazy,
    ListValue,
    SetValue,
    Symbolic,
    describe,
)
from logic_actors.language.terms import Term
from logic_actors.limits import Limits

Action: TypeAlias = Callable[[], Symbolic]
Names: TypeAlias = Callable[[str], Symbolic]
"""Gives the value of one of the model's names, or raises `KeyError`."""
Keywords: TypeAlias = dict[str, Symbolic]

RAISED = "raised"
"""The target of an exception's exit."""
RESTATE = "Restate it with simpler code, or move it to a stub such as `def name(x: int) -> int: ...`."
_CERTAIN_TURNS = 40
"""A loop whose turns do not depend on any variable may take this many times the usual number."""


class Halt(Exception):
    """No state gets past this point."""


@dataclass(slots=True)
class PathState:
    path: Path
    store: Store


class Exit(NamedTuple):
    target: object
    state: PathState
    value: Symbolic


class Semantics(NamedTuple):
    """What the syntax means. The modules that define it depend on the machine, so it is handed in."""

    rules: Mapping[type, Callable[["PathMachine", Any], Symbolic]]
    call: Callable[["PathMachine", Symbolic, Sequence[Symbolic], Keywords], Symbolic]


class Probe(NamedTuple):
    """A test or a comparison of numbers that a run reaches. `rules cases` looks for inputs on both sides of it."""

    place: tuple[ast.AST, int]
    """A node, and which of its tests this is."""
    reached: Term
    left: Term
    right: Term | None


def no_names(name: str) -> Symbolic:
    raise KeyError(name)


class PathMachine:
    def __init__(
        self, semantics: Semantics, codebase: Codebase, limits: Limits, reasoner: Reasoner, turns: int, steps: int
    ) -> None:
        self._semantics = semantics
        self._rules = semantics.rules
        self._call = semantics.call
        self.codebase = codebase
        self.limits = limits
        self.reasoner = reasoner
        self.turns = turns
        """How far loops, recursion and exponents are unrolled."""
        self.steps = steps
        self.unrolled = False
        self.state = PathState(ROOT, {})
        self.frame = CallFrame("")
        self.node: Any = ast.Pass(lineno=1, col_offset=0)
        self.exits: list[Exit] = []
        self.stack: list[ast.AST] = []
        self.loop: object = None
        self.returning: CallFrame | None = None
        self.isolates_calls = True
        """Whether a call that a rule makes gets copies of its arguments."""
        self.handling: Symbolic = None
        """The exception that a bare `raise` would raise again."""
        self.holds_lock = False
        self.importing: Site | None = None
        """The top-level line whose value is being computed."""
        self.names: Names = no_names
        self.declared: Names = no_names
        self.constants: dict[ast.expr, Symbolic] = {}
        self.read_only: set[Holder] = set()
        self.unchanged: set[Constant] = set()
        self.any_order = False
        """Whether what uses up the current iterator gives the same result in any order."""
        self.changes = 0
        """How many times the code has changed an object, or bound a name with `:=`."""
        self.hidden_prefix = ""
        self.clocks = CallFrame("")
        self.cuts: list[Cut] = []
        self.draws: list[Draw] = []
        self.stub_calls: list[StubCall] = []
        self.tells_apart = False
        self.hidden: list[Term] = []
        self.assumed: dict[str, None] = {}
        self.inexact = False
        self.probes: list[Probe] | None = None
        self._probed: dict[ast.AST, int] = {}

    def apart(self, turns: int) -> "PathMachine":
        """Returns a new machine, whose run leaves no mark on this one."""
        return PathMachine(
            self._semantics, self.codebase, self.limits, self.reasoner, turns, self.limits.expanded_terms
        )

    @property
    def site(self) -> Site:
        return Site(self.frame.bundle, getattr(self.node, "lineno", 1))

    def refusal(self, problem: str, hint: str = RESTATE, code: Code = Code.UNSUPPORTED) -> CodeRefusal:
        return CodeRefusal(self.site, problem, hint, code, getattr(self.node, "col_offset", 0) + 1)

    def unsupported(self, what: str, *values: Symbolic) -> CodeRefusal:
        problem = f"{what} is not supported" + " on " * bool(values) + " and ".join(map(describe, values))
        for value in values:
            if isinstance(value, External) and not value.name.startswith(("builtins.", "math.", "-math.", "<")):
                hint = f"Its value is in no bundle: track the file that defines `{value.name}`, or write the value."
                return self.refusal(problem, hint)
        return self.refusal(problem)

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            problem = f"the code takes more than {self.limits.expanded_terms:,} steps once unrolled"
            raise self.refusal(problem, "Bound its inputs with `range`, or stub a part of it.", Code.LIMIT)

    def evaluate(self, node: ast.AST, *, lazily: bool = False) -> Symbolic:
        """Evaluates an expression or runs a statement. Only with `lazily` may the result be an iterator."""
        outer, self.node = self.node, node
        try:
            self.spend(1)
            if self._probed:
                self._probed.pop(node, None)
            rule = self._rules.get(type(node))
            if rule is None:
                raise self.unsupported(f"`{ast.unparse(node).split()[0][:40]}`")
            value = rule(self, node)
            if not lazily and type(value) is Lazy:
                raise self.refusal("an iterator is kept or passed on", "Put it in `list(...)`.")
            return value
        finally:
            self.node = outer

    def run(self, block: Sequence[ast.stmt]) -> Symbolic:
        for statement in block:
            self.evaluate(statement)
        return None

    def call(self, callee: Symbolic, arguments: Sequence[Symbolic], keywords: Keywords | None = None) -> Symbolic:
        return self._call(self, callee, arguments, keywords or {})

    def within(self, frame: CallFrame, action: Action) -> Symbolic:
        outer, self.frame = self.frame, frame
        try:
            return action()
        finally:
            self.frame = outer

    def read(self, holder: Instance | ListValue | SetValue | DictValue) -> Any:
        return self.state.store.get(holder, holder.initial)

    def write(self, holder: Holder, contents: Any) -> None:
        if holder in self.read_only:
            problem = "this changes a top-level or declared value, which then has no known value"
            raise self.refusal(problem, "Change a copy, or keep the value in a field of an object that you construct.")
        self.state.store[holder] = contents

    def bind(self, frame: CallFrame, name: str, value: Symbolic) -> None:
        store = self.state.store
        store[frame] = {**store.get(frame, {}), name: value}

    def decide(self, condition: Term) -> bool | None:
        return self.reasoner.decide(self.state.path, condition)

    def interval(self, term: Term) -> Interval:
        return self.reasoner.interval(self.state.path, term)

    def probe(self, left: Term, right: Term | None = None, where: Term = build.TRUE) -> None:
        if self.probes is not None:
            count = self._probed[self.node] = self._probed.get(self.node, 0) + 1
            self.probes.append(
                Probe((self.node, count), build.conjunction((self.state.path.condition, where)), left, right)
            )

    def fork(self, condition: Term) -> PathState:
        """Goes on where an undecided condition is true, and returns the state in which it is false."""
        path, store = self.state.path, self.state.store
        self.spend(2 + (len(path.truths) + len(store)) // 256)
        self.state = PathState(self.reasoner.extend(path, condition), dict(store))
        return PathState(self.reasoner.extend(path, build.negation(condition)), store)

    def attempt(self, state: PathState, action: Action) -> list[tuple[PathState, Symbolic]]:
        """Runs an action from a state. Returns the state and value that it ends with, unless none gets through."""
        self.state = state
        try:
            value = action()
        except Halt:
            return []
        return [(self.state, value)]

    def join(self, outcomes: Sequence[tuple[PathState, Symbolic]]) -> Symbolic:
        """Goes on with the union of disjoint states, which are best given in the order in which they split off."""
        if not outcomes:
            raise Halt
        state, value = outcomes[-1]
        for earlier, its_value in reversed(outcomes[:-1]):
            path, selector = self.reasoner.join(earlier.path, state.path)
            store, work = merge_stores(selector, earlier.store, state.store)
            state, value = PathState(path, store), merge(selector, its_value, value)
            self.spend(1 + work // 4 + (len(value.options) if isinstance(value, Choice) else 0))
        self.state = state
        return value

    def branch(self, condition: Term, then: Action, otherwise: Action = lambda: None) -> Symbolic:
        decided = self.decide(condition)
        if decided is not None:
            return then() if decided else otherwise()
        other = self.fork(condition)
        return self.join(self.attempt(self.state, then) + self.attempt(other, otherwise))

    def each(self, value: Symbolic, action: Callable[[Symbolic], Symbolic]) -> Symbolic:
        """Applies an action to whichever option a value is."""
        if not isinstance(value, Choice):
            return action(value)
        self.spend(len(value.options))
        options = self.possible(value)

        def from_option(k: int) -> Symbolic:
            guard, option = options[k]
            if k + 1 == len(options):
                return action(option)
            return self.branch(guard, lambda: action(option), lambda: from_option(k + 1))

        return from_option(0)

    def possible(self, value: Choice) -> list[tuple[Term, Symbolic]]:
        """Returns the options that the path does not rule out."""
        options = []
        for guard, option in value.options:
            decided = self.decide(guard)
            if decided:
                return [(guard, option)]
            if decided is None:
                options.append((guard, option))
        return options or [value.options[0]]

    def by_cases(self, term: Term, low: int, high: int, action: Callable[[int], Symbolic]) -> Symbolic:
        """Applies an action to the value of a term, which must lie from `low` to `high` on this path."""
        if term.op == "lit" or low >= high:
            return action(term.args[0] if term.op == "lit" else low)
        middle = (low + high) // 2
        return self.branch(
            build.ordering("<=", term, build.literal(middle)),
            lambda: self.by_cases(term, low, middle, action),
            lambda: self.by_cases(term, middle + 1, high, action),
        )

    def leave(self, target: object, value: Symbolic = None) -> NoReturn:
        self.exits.append(Exit(target, self.state, value))
        raise Halt

    def take_exits(self, mark: int, wanted: Callable[[Exit], bool]) -> list[tuple[PathState, Symbolic]]:
        """Removes and returns some of the exits that were added since there were `mark` of them."""
        taken, kept = [], []
        for exit in self.exits[mark:]:
            if wanted(exit):
                taken.append((exit.state, exit.value))
            else:
                kept.append(exit)
        self.exits[mark:] = kept
        return taken

    def catch(self, target: object, action: Action) -> Symbolic:
        """Runs an action, and goes on with the states that finish it or leave it for `target`."""
        mark = len(self.exits)
        finished = self.attempt(self.state, action)
        return self.join(self.take_exits(mark, lambda exit: exit.target is target) + finished)

    def throw(self, exception: ExceptionClass) -> NoReturn:
        self.leave(RAISED, ExceptionValue(exception, self.site))

    def require(self, condition: Term, exception: ExceptionClass) -> None:
        self.branch(build.negation(condition), lambda: self.throw(exception))

    def cut(self, what: str) -> NoReturn:
        self.cuts.append(Cut(self.state.path.condition, *self.site, what))
        raise Halt

    def repeat(self, test: Callable[[int], Term], turn: Callable[[int], object], *, open_ended: bool = False) -> None:
        """Unrolls a loop. In one that is `open_ended`, the body too decides how long it runs."""
        finished: list[tuple[PathState, Symbolic]] = []
        count = uncertain = 0
        path = self.state.path
        try:
            while True:
                self.spend(1)
                condition = test(count)
                if count < 2:
                    self.probe(condition)
                decided = self.decide(condition)
                if decided is False:
                    finished.append((self.state, None))
                    break
                if decided is None:
                    finished.append((self.fork(condition), None))
                uncertain += decided is None or (open_ended and self.state.path is not path)
                self.unrolled = True
                if uncertain > self.turns or count >= self.turns * _CERTAIN_TURNS:
                    self.cut(f"the loop can take over {count:,} turns")
                path = self.state.path
                turn(count)
                count += 1
        except Halt:
            pass
        self.join(finished)


class Accumulator:
    """A variable of a built-in function, which merges at joins like any other."""

    def __init__(self, machine: PathMachine, value: Symbolic) -> None:
        self._machine = machine
        self._frame = CallFrame("")
        self.set(value)

    def get(self) -> Any:
        return self._machine.state.store[self._frame][""]

    def set(self, value: Symbolic) -> None:
        self._machine.state.store[self._frame] = {"": value}

    def pop(self) -> Any:
        return self._machine.state.store.pop(self._frame)[""]
