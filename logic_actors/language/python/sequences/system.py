"""Builds the transition system of a class and a claim, by running each step symbolically on any state."""

import ast
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

from logic_actors.errors import Code
from logic_actors.language import term_builders as build
from logic_actors.language.errors import Refusal
from logic_actors.language.formulas import Cut, Draw
from logic_actors.language.python.annotations import KNOWN_TYPES
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import Class, CodeRefusal, External
from logic_actors.language.python.scopes import words_in
from logic_actors.language.python.sequences.finite import variables_in
from logic_actors.language.python.sequences.layout import STATE, Layout, Loss, Slot, StateWriter
from logic_actors.language.python.sequences.parameters import LEAVE_OUT, CallStep, direct_records
from logic_actors.language.python.sequences.steps import constructors, default_steps, methods
from logic_actors.language.python.symbolic.executor import UNROLLINGS, Executor
from logic_actors.language.python.symbolic.flatten import flatten, variables
from logic_actors.language.python.symbolic.machine import Keywords, Names, PathMachine
from logic_actors.language.python.symbolic.merging import Holder, Store, merge
from logic_actors.language.python.symbolic.names import parts
from logic_actors.language.python.symbolic.run import Run
from logic_actors.language.python.symbolic.values import UNBOUND, Instance, Symbolic, TupleValue, options_of
from logic_actors.language.python.types import RecordType, types_in
from logic_actors.language.terms import BOOL, Term
from logic_actors.limits import Limits

MOST_ROUNDS = 64
MOST_VARIABLES = 2000


class Transition(NamedTuple):
    """One call and the claim after it, as terms over the state before, the call's inputs and the model's names."""

    step: CallStep
    prefix: str
    """What the names of its arguments' variables start with."""
    inputs: tuple[Term, ...]
    completes: Term
    """True where the call and the claim are not cut, and a constructor returns."""
    holds: Term
    after: dict[str, Term]
    """The next value of each variable that the next state uses. It means nothing where there is a loss."""
    cuts: tuple[Cut, ...]
    losses: tuple[Loss, ...]
    draws: tuple[Draw, ...]


@dataclass(frozen=True, slots=True)
class TransitionSystem:
    codebase: Codebase
    cls: Class
    claim: ast.expr
    state: dict[str, Term]
    starts: tuple[Transition, ...]
    transitions: tuple[Transition, ...]
    assumed: frozenset[str]
    is_inexact: bool
    gap: str
    """Why these are not all the sequences that matter, if they are not."""


class _Call(Executor):
    """Runs one step from a given state, and then the claim."""

    def __init__(self, builder: "SystemBuilder", step: CallStep, prefix: str, store: Store, clocks: Keywords) -> None:
        super().__init__(builder.codebase, builder.limits, scope=prefix.strip("|"))
        self.step, self.prefix, self._declared = step, prefix, builder.declared
        self._store = {**store, self._clocks: clocks}
        self.shared: set[Holder] = set()
        """The constants and declared objects that the step saw."""
        self.subject: Symbolic = None
        self.run: Run
        self._before, self._given = dict(store), TupleValue(())

    @property
    def clocks(self) -> dict[str, Symbolic]:
        return dict(self._store[self._clocks])

    def arguments(self) -> tuple[list[Symbolic], dict[str, Symbolic]]:
        values = {each: flatten(each.type, self.prefix + each.name) for each in self.step.parameters}
        for each, is_none in values.items():
            if each.is_outside:
                values[each] = merge(cast(Term, is_none or build.FALSE), None, External(each.outside_name))
            elif each.is_self:
                values[each] = self.subject
        self._given = TupleValue(tuple(values.values()))
        keywords = {each.name: value for each, value in values.items() if each.by_keyword}
        return [value for each, value in values.items() if not each.by_keyword], keywords

    def objects(self) -> dict[Instance, bool]:
        """Returns the other objects that were held or passed, and whether the step changed something in each."""
        machine = self._machine()
        machine.state.store = self._before
        found = parts(machine, TupleValue((self.subject, self._given)))
        return {
            one: any(
                self._store.get(cast(Holder, part)) is not self._before.get(cast(Holder, part))
                for part, _ in parts(machine, one)
            )
            for one, _ in found
            if isinstance(one, Instance) and one is not self.subject
        }

    def construct(self, cls: Class) -> None:
        """Keeps only the writes of the paths that return, since a constructor that raises makes no object."""
        made: Store = {}

        def action(machine: PathMachine) -> Symbolic:
            subject = machine.call(cls, *self.arguments())
            made.update(machine.state.store)
            return subject

        self.run = self._run(action, keep=True)
        self.subject, self._store = self.run.value, made or self._store

    def judge(self, claim: ast.expr, names: Names, old: Symbolic, old_store: Store) -> Run:
        self._store |= old_store
        objects = {"self": self.subject, "old": old}
        return self.evaluate(claim, lambda name: objects[name] if name in objects else names(name), self._declared)

    def _machine(self, turns: int = UNROLLINGS[0]) -> PathMachine:
        machine = super()._machine(turns)
        machine.declared, self.shared = self._declared, machine.read_only
        return machine


def build_system(
    new_builder: Callable[[Layout], "SystemBuilder"], cls: Class, steps: Sequence[str], claim: ast.expr
) -> TransitionSystem:
    """Leaves out of the state each list that may grow without bound, if the steps and the claim only append to it."""
    try:
        system = new_builder(Layout()).build(cls, steps, claim)
    except CodeRefusal as refusal:
        if "`<" in refusal.problem:
            refusal.hint += f" `<x>` is the argument `x`, whose type cannot be read. {KNOWN_TYPES}"
        raise
    losses = (loss for each in (*system.starts, *system.transitions) for loss in each.losses)
    left_out: list[str] = []
    for label in dict.fromkeys(loss.long_list for loss in losses if loss.long_list):
        with suppress(CodeRefusal):
            smaller = new_builder(Layout([*left_out, label])).build(cls, steps, claim)
            # A message that reads the list is skipped, and is then assumed not to raise.
            if smaller.assumed <= system.assumed | {"builtins.len"}:
                system, left_out = replace(smaller, assumed=system.assumed), [*left_out, label]
    return system


class SystemBuilder:
    """`names` gives the claim the model's names, and `declared` gives them to the code."""

    def __init__(self, codebase: Codebase, limits: Limits, names: Names, declared: Names, layout: Layout) -> None:
        self.codebase, self.limits, self.declared, self._names = codebase, limits, declared, names
        self._layout = layout
        self._clocks: dict[str, Slot] = {}
        """Each clock's last reading is a part of the state, since a steady clock never goes back."""
        self._runs: list[Run] = []

    def build(self, cls: Class, names: Sequence[str], claim: ast.expr) -> TransitionSystem:
        layout, with_old = self._layout, "old" in words_in(claim)
        steps, assumed = (
            (methods(self.codebase, cls, names), set()) if names else default_steps(self.codebase, cls, with_old)
        )
        starts = [self._construct(cls, step, k) for k, step in enumerate(constructors(self.codebase, cls))]
        for start in starts:
            self._write(start, start.run.returned)
        if not layout.root.cases:
            raise CodeRefusal(cls.site, f"`{cls.name}` can never be constructed", "Check what its constructor raises.")
        for round in range(MOST_ROUNDS):
            widenings, layout.is_new = layout.widenings, round == 0
            calls = [self._call(step, k, "" if names else f" {LEAVE_OUT}") for k, step in enumerate(steps)]
            writers = [self._write(start, start.run.returned) for start in starts]
            writers += [self._write(call, build.TRUE) for call in calls]
            state = variables_in(term for writer in writers for term in writer.values().values())
            if layout.widenings == widenings or len(state) > MOST_VARIABLES:
                break
        if layout.widenings != widenings or len(state) > MOST_VARIABLES:
            problem = f"the state of `{cls.name}` keeps growing, or is made of over {MOST_VARIABLES:,} scalars"
            raise CodeRefusal(cls.site, problem, "Keep only the fields that the claim needs.", Code.LIMIT)
        pairs = zip(starts + calls, writers, strict=True)
        made = [self._transition(call, writer, claim, call in starts) for call, writer in pairs]
        state = {name: Term("var", (name,), term.sort) for each in made for name, term in each.after.items()}
        assumed.update(name for run in self._runs for name in run.assumed)
        is_inexact = any(run.inexact for run in self._runs)
        first, rest = tuple(made[: len(starts)]), tuple(made[len(starts) :])
        return TransitionSystem(
            self.codebase, cls, claim, state, first, rest, frozenset(assumed), is_inexact, self._aliasing(cls, calls)
        )

    def _aliasing(self, cls: Class, calls: Sequence[_Call]) -> str:
        """Names a parameter for which an object that is held already could act differently from a new one."""
        passed = [
            (call.step, one, inner)
            for call in calls
            for one in call.step.parameters
            for inner in types_in(one.type)
            if isinstance(inner, RecordType)
        ]
        objects = [pair for call in calls for pair in call.objects().items()] if passed else []
        held = {one.cls for one, _ in objects if not one.initial}
        changed = {one.cls for one, is_changed in objects if is_changed}
        for step, one, record in passed:
            is_held = record.cls in held and (record.cls in changed or any(run.tells_apart for run in self._runs))
            if is_held or (record.cls is cls and cls not in direct_records(one.type)):
                return f"`{one.name}` of `{step.name}` can be a `{record.cls.name}` that is held already"
        return ""

    def _construct(self, cls: Class, step: CallStep, k: int) -> _Call:
        call = _Call(self, step, f"|start{k}|", {}, {})
        call.construct(cls)
        return call

    def _call(self, step: CallStep, k: int, advice: str) -> _Call:
        subject, store = self._layout.any_state()
        clocks = {name: self._layout.any_state(slot)[0] for name, slot in self._clocks.items()}
        call = _Call(self, step, f"|step{k}|", store, clocks)
        call.subject = subject
        try:
            if step.is_idle:
                call.run = call.evaluate(ast.Constant(None))
            elif step.accessor:
                call.run = call.call(step.accessor, [subject, *call.arguments()[0]])
            else:
                call.run = call.call_method(subject, step.name, *call.arguments())
        except CodeRefusal as refusal:
            refusal.hint += advice
            raise
        return call

    def _write(self, call: _Call, guard: Term) -> StateWriter:
        writer, clocks = StateWriter(self._layout, call.contents, call.shared), call.clocks
        # A state is read only where the call completes, so its parts need no guard.
        guard = build.FALSE if guard is build.FALSE else build.TRUE
        writer.write(self._layout.root, call.subject, guard)
        for name in {**self._clocks, **clocks} if guard is build.TRUE else ():
            slot = self._clocks.setdefault(name, Slot(f"{STATE} {name}", name))
            writer.write(slot, clocks.get(name, UNBOUND), guard)
        return writer

    def _transition(self, call: _Call, writer: StateWriter, claim: ast.expr, is_start: bool) -> Transition:
        run = call.run
        ran = run.returned if is_start else build.negation(build.disjunction([cut.when for cut in run.cuts]))
        inputs = [var for each in call.step.parameters for var in variables(each.type, call.prefix + each.name)]
        if ran is build.FALSE:
            return Transition(call.step, call.prefix, (*inputs, *run.hidden), ran, ran, {}, run.cuts, (), ())
        judged = call.judge(claim, self._names, *((call.subject, {}) if is_start else self._layout.any_state()))
        values = [value for _, value in options_of(judged.value)]
        if judged.returned is not build.FALSE and not any(getattr(value, "sort", None) is BOOL for value in values):
            raise Refusal("this is not a condition", "Compare it with something, as in `self.count >= 0`.")
        self._runs += [run, judged]
        cuts = [cut._replace(when=build.conjunction((ran, cut.when))) for cut in judged.cuts]
        completes = build.conjunction((ran, build.negation(build.disjunction([cut.when for cut in cuts]))))
        return Transition(
            call.step,
            call.prefix,
            (*inputs, *run.hidden, *judged.hidden),
            completes,
            build.conjunction((judged.returned, call.truth(judged.value))),
            writer.values(),
            (*run.cuts, *cuts),
            tuple(loss._replace(when=build.conjunction((completes, loss.when))) for loss in writer.losses),
            (*run.draws, *judged.draws),
        )
