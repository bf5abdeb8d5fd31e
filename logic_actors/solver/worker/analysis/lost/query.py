"""One search for an allowed input on which one of some definitions fails."""

from collections.abc import Collection, Container, Sequence
from contextlib import suppress
from dataclasses import replace

from logic_actors.language import parts
from logic_actors.language import term_builders as build
from logic_actors.language.formulas import Formula
from logic_actors.language.parts import Part
from logic_actors.language.terms import Term
from logic_actors.solver.replayed import Replayed
from logic_actors.solver.results import LossReason, LostCase, Reason, Status
from logic_actors.solver.worker.analysis.examples import simplified
from logic_actors.solver.worker.analysis.lost.encoding import Encoding
from logic_actors.solver.worker.backend.connectives import OURS, about, holds, pin
from logic_actors.solver.worker.backend.decode import on_wire
from logic_actors.solver.worker.backend.engine import SatResult
from logic_actors.solver.worker.search.prover import FAILED_REPLAY
from logic_actors.solver.worker.search.query import STORED
from logic_actors.solver.worker.search.slicing import Region
from logic_actors.solver.worker.search.solution import NeedsZ3, Solution


class LossQuery:
    """Searches a region of the encoded rules, as the prover does with the rules as written.

    A pinned name keeps its value in the witness, so outside the region every rule holds and every definition succeeds.
    """

    def __init__(
        self,
        encoding: Encoding,
        suspects: Sequence[Part],
        given: Sequence[Formula] = (),
        only_failing: Container[str] | None = None,
    ) -> None:
        """With no suspects, it asks only for an allowed input that satisfies `given`.

        If `only_failing` is not None, the definitions of all other names must succeed.
        """
        self._encoding, self._definitions, self._state = encoding, encoding.definitions, encoding.definitions.state
        self._suspects, self._given, self._only_failing = suspects, given, only_failing
        self._case: LostCase | None = None
        self._shown: list[str] = []
        self._pins: dict[str, Formula] = {}
        failing = build.disjunction([encoding.fails(part) for part in suspects]) if suspects else build.TRUE
        self._goal = Formula(OURS, frozenset(), failing)
        witness, premises = self._state.witness, self._definitions.patch.applied_to(STORED)
        self._region = Region(self._state.graph, witness.values, premises.in_force)
        seeds = [*premises.added, *filter(premises.in_force, witness.unsettled), *given]
        self._region.start(seeds, [name for part in suspects for name in sorted(part.targets)])

    def decide(self, until: float, extra: Sequence[Formula] = ()) -> SatResult:
        """Returns the status, with the names that it depends on as the footprint."""
        engine, region, taint = self._state.engine, self._region, self._state.prover.taint
        while True:
            pins = {self._pin(name): name for name in region.pinned}
            formulas = [self._goal, *self._rules(), *extra, *pins]
            if taint.ids and taint.touches(formulas):
                return SatResult(Status.UNKNOWN, reason=Reason.UNREADABLE, footprint={*region.free, *region.pinned})
            result = engine.quickly(formulas, until)
            if result.unsat and (blamed := sorted(pins[each] for each in result.core if each in pins)):
                region.widen(blamed)
            elif result.unknown and pins and not engine.watchdog.is_past(until):
                region.close()
            else:
                break
        if result.unknown and not pins:
            result = engine.thoroughly(formulas, until, result)
        names = set().union(*[formula.names for formula in result.core]) if result.unsat else region.free
        result.footprint = names.union(() if result.unsat else region.pinned)
        return self._read(result) if result.sat and self._suspects else result

    def case(self, until: float, also_shown: Collection[str] = ()) -> LostCase:
        """Returns the case that `decide` has just found, with values as simple as there is time for."""
        assert self._case is not None
        known = self._state.program.names()
        self._shown = [*self._shown, *(name for name in also_shown if name in known and name not in self._shown)]
        self._goal = about([], self._encoding.fails(self._culprit))
        self._suspects = [self._culprit]
        self._region.widen(self._shown)
        if (again := self.decide(until)).sat:
            simplified(self._state.prover, again, self._shown, lambda extra, end: self.decide(end, extra), until)
        return self._case

    def _rules(self) -> list[Formula]:
        rules: list[Formula] = []
        for formula in self._region.formulas:
            encoded = self._encoding.of(formula)
            rules += (*encoded.definitions, *encoded.guards)
        if self._only_failing is not None:
            others = [name for name in self._region.free if name not in self._only_failing]
            rules.append(about([], self._encoding.have_values(others)))
        return rules

    def _pin(self, name: str) -> Formula:
        if name not in self._pins:
            value = pin(name, self._state.prover.sort_of(name), self._state.witness.values[name])
            self._pins[name] = about([value], build.conjunction([holds(value), self._encoding.have_values([name])]))
        return self._pins[name]

    def _read(self, result: SatResult) -> SatResult:
        """Notes which definition fails in Z3's model, why, and on which inputs."""
        state, definitions = self._state, self._definitions
        solution = Solution(state.program, state.witness.values, state.graph.mentions, self._free(), result.model)

        def is_true(term: Term) -> bool:
            return solution.model.evaluate(state.engine.asts.of(about([], term))) is True

        part = self._culprit = next(part for part in self._suspects if is_true(self._encoding.fails(part)))
        rule, reason = part.formula, LossReason.OUTSIDE_DECLARATION
        if not is_true(rule.defined or build.TRUE):
            reason = LossReason.RAISES
        elif not is_true(part.whole):
            reason = LossReason.NOT_WHOLE
        elif is_true(part.fits) and all(is_true(holds(each)) for each in definitions.declarations(part)):
            rule = next(each.formula for each in definitions.seconds[part] if not is_true(holds(each.formula)))
            reason = LossReason.DEFINED_TWICE if is_true(rule.defined or build.TRUE) else LossReason.RAISES
        self._shown = list(dict.fromkeys([*definitions.inputs(sorted(definitions.reads(part))), *self._shown]))
        exception = ""
        with suppress(NeedsZ3):
            if reason is not LossReason.OUTSIDE_DECLARATION and solution.truth(rule):
                return SatResult(Status.UNKNOWN, reason=FAILED_REPLAY, footprint=result.footprint)
            if reason is LossReason.RAISES and rule is part.formula and solution.read(rule.names):
                exception = parts.exception_raised(part, solution)
        values = {}
        for name in self._shown:
            with suppress(NeedsZ3):
                values[name] = solution[name]
        replay = solution.replay([rule])
        example = on_wire(Replayed(values, replay) if any(replay) else values)
        self._case = LostCase(rule.key.id, reason, example, min(part.targets, key=len), exception)
        return replace(result, values=values)

    def _free(self) -> set[str]:
        """A rule's part that is compiled alone has draws of its own, which the region does not know."""
        drawing = [rule for formula in self._region.formulas for rule in self._encoding.of(formula).definitions]
        return self._region.free.union(*[rule.names for rule in drawing]).difference(self._region.pinned)
