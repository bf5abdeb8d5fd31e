"""Puts questions to the stored rules, at the cost of what they touch.

A question is answered by repairing the witness around it: see `Region`.
"""

import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from logic_actors.language.formulas import Formula
from logic_actors.language.program import Program
from logic_actors.language.terms import BOOL, Sort
from logic_actors.solver.worker.backend.connectives import holds_or_raises, pin
from logic_actors.solver.worker.backend.decode import DEFAULTS, Opaque
from logic_actors.solver.worker.backend.engine import Engine, SatResult, Status, quick_seconds
from logic_actors.solver.worker.search.local_search import LocalSearch
from logic_actors.solver.worker.search.query import STORED, Premises, Reading
from logic_actors.solver.worker.search.slicing import SHARED, DependencyGraph, Region
from logic_actors.solver.worker.search.solution import Solution, Unvalued
from logic_actors.solver.worker.search.witness import Witness

SETTLE_BATCH = 8
SETTLE_WASTE_SECONDS = 0.25
EXAMPLE_NAMES = 20
REUSABLE_NAMES = 64
REUSABLE_SOLUTIONS = 2
FAILED_REPLAY = "Z3's solution did not hold when it was evaluated"


class Solved(NamedTuple):
    """A solution found earlier in the call, all of whose values have been read."""

    solution: Solution
    premises: Premises
    footprint: Collection[str]


class Prover:
    def __init__(self, engine: Engine, program: Program, graph: DependencyGraph, witness: Witness) -> None:
        self.engine = engine
        self.program = program
        self.graph = graph
        self.witness = witness
        self._made: dict[object, Formula] = {}
        """Pins and lenient forms, so that one call loads each only once."""
        self._solved: list[Solved] = []

    def sort_of(self, name: str) -> Sort:
        return self.program.sort_of(name) or BOOL

    def forget(self) -> None:
        """Drops what holds only while the program stays as it is."""
        self._made.clear()
        self._solved.clear()

    def solve(
        self, premises: Premises, until: float, show: Collection[str] = (), measure: Formula | None = None
    ) -> SatResult:
        """Whether the premises can hold and, if so, a value for each name to `show` and for the quantity `measure`."""
        witness = self.witness
        if premises.reading is Reading.AS_WRITTEN:
            for conflict in witness.conflicts:
                if premises.removed.isdisjoint(conflict):
                    return SatResult(Status.UNSAT, conflict)
            if measure is None and not witness.unsettled and (outcome := self._without_z3(premises, show)):
                return outcome
        seeds = premises.added
        if witness.unsettled:
            seeds += tuple(filter(premises.in_force, witness.unsettled))
        region = Region(self.graph, witness.values, premises.in_force)
        region.start(seeds, [name for name in show if name not in witness.values and self._is_constrained(name)])
        outcome, solution = self._search(region, premises, until, show)
        if solution is not None and measure is not None:
            outcome.measured = solution.model.evaluate(self.engine.asts.of(measure))
        if outcome.unsat and premises.reading is Reading.AS_WRITTEN and self.graph.formulas.issuperset(outcome.core):
            witness.conflicts.append(outcome.core)
        return outcome

    def decide(self, formulas: Sequence[Formula], until: float) -> SatResult:
        """Whether just these formulas can hold, with none of the stored ones."""
        solution = Solution(self.program, self.witness.values, ())
        conflict = LocalSearch(self.program, {}, Premises(tuple(formulas)), solution).run()
        if conflict is None:
            return self.engine.decide(formulas, until)
        return SatResult(Status.UNSAT if conflict else Status.SAT, conflict)

    def settle(self) -> None:
        """Extends the witness to new formulas, a few at a time. What goes quickly counts as loading."""
        witness, watchdog = self.witness, self.engine.watchdog
        waiting = [formula for formula, tried in reversed(witness.unsettled.items()) if not tried]
        wasted = 0.0
        while waiting and wasted < SETTLE_WASTE_SECONDS and time.monotonic() < watchdog.deadline:
            seeds: list[Formula] = []
            while waiting and len(seeds) < SETTLE_BATCH:
                if witness.unsettled.get(formula := waiting.pop()) is False:
                    seeds.append(formula)
            region = Region(self.graph, witness.values, lambda formula: not witness.unsettled.get(formula))
            region.start(seeds, ())
            started, allowed = time.monotonic(), quick_seconds(len(region.formulas))
            watchdog.restart(2 * (allowed - quick_seconds(0)))
            outcome, _ = self._search(region, STORED, min(watchdog.deadline, started + 2 * allowed), (), persist=False)
            if outcome.unsat:
                witness.conflicts.append(outcome.core)
                waiting += reversed(seeds)
            if not outcome.sat:
                for formula in outcome.core or region.formulas:
                    if formula in witness.unsettled:
                        witness.unsettled[formula] = True
            if outcome.unknown:
                wasted += time.monotonic() - started
            else:
                watchdog.restart()

    def closure(self, premises: Premises, names: Iterable[str] = ()) -> Region:
        """Everything in force that is connected to the added formulas or to these names."""
        region = Region(self.graph, self.witness.values, premises.in_force)
        region.start(premises.added, names)
        region.close()
        return region

    def neighbours(self, formulas: Sequence[Formula], premises: Premises) -> list[str]:
        """The names in the formulas and, up to 20 in all, those in the nearest rules."""
        known = self.program.names()
        names = dict.fromkeys(sorted(name for formula in formulas for name in formula.names if name in known))
        if len(names) < EXAMPLE_NAMES:
            for looked_at, formula in enumerate(self.graph.around(list(names), premises.added)):
                for name in sorted(formula.names):
                    if len(names) < EXAMPLE_NAMES and name in known:
                        names[name] = None
                if len(names) >= EXAMPLE_NAMES or looked_at > 10 * EXAMPLE_NAMES:
                    break
        return list(names)

    def _is_constrained(self, name: str) -> bool:
        return name in self.graph.mentions or self.sort_of(name) not in DEFAULTS

    def _without_z3(self, premises: Premises, show: Collection[str]) -> SatResult | None:
        """First the solutions at hand, since a call's questions often share one; then a few moves from the witness."""
        for solution, earlier, footprint in self._solved:
            unproved = [formula for formula in premises.added if formula not in earlier.added]
            unproved += earlier.removed - premises.removed
            names = {*show, *(name for formula in unproved for name in formula.names)}
            with suppress(Unvalued):
                if all(each.evaluate for each in unproved) and solution.read(names) and not solution.refutes(unproved):
                    return _solved_by(solution, show, names.union(footprint))
        solution = Solution(self.program, self.witness.values, self.graph.mentions)
        conflict = LocalSearch(self.program, self.graph.mentions, premises, solution).run()
        if conflict is None:
            return None
        footprint = set(solution).union(*[formula.names for formula in (*premises.added, *conflict)])
        if conflict:
            return SatResult(Status.UNSAT, conflict, footprint=footprint)
        self._remember(Solved(solution, premises, footprint))
        try:
            return _solved_by(solution, show, footprint)
        except Unvalued:
            return None

    def _remember(self, solved: Solved) -> None:
        self._solved = [solved, *self._solved][:REUSABLE_SOLUTIONS]

    def _search(
        self, region: Region, premises: Premises, until: float, show: Collection[str], *, persist: bool = True
    ) -> tuple[SatResult, Solution | None]:
        if any(self.sort_of(name) not in DEFAULTS for name in show if name in region.free):
            region.widen([SHARED])  # Any SMT-LIB formula may limit the values of a sort.
        decision = SatResult(Status.SAT)
        while region.formulas or region.free:
            formulas = [*self._as_read(region, premises), *(pins := [self._pin(name) for name in region.pinned])]
            decision = self.engine.quickly(formulas, until)
            if pins and decision.status is Status.UNSAT and (blamed := set(pins).intersection(decision.core)):
                region.widen(sorted(formula.label for formula in blamed))
            elif pins and decision.status is Status.UNKNOWN and time.monotonic() < until:
                region.close()
            else:
                if decision.status is Status.UNKNOWN and persist:
                    decision = self.engine.thoroughly(formulas, until, decision)
                break
        outcome = SatResult(decision.status, decision.core, decision.reason, footprint=region.free.union(region.pinned))
        if not outcome.sat:
            return outcome, None
        solution = Solution(self.program, self.witness.values, self.graph.mentions, region.free, decision.model)
        # A solution under extra premises still solves the stored rules, but not one that left a settled rule out.
        as_written = premises.reading is Reading.AS_WRITTEN
        adopt = bool(self.witness.unsettled) and as_written and self.graph.formulas.isdisjoint(premises.removed)
        if adopt or show:
            reusable = as_written and len(region.free) <= REUSABLE_NAMES and SHARED not in region.free
            replayed = self._as_read(region, premises)
            if solution.refutes(
                replayed if adopt or reusable else [f for f in replayed if not f.names.isdisjoint(show)]
            ):
                return SatResult(Status.UNKNOWN, reason=FAILED_REPLAY, footprint=outcome.footprint), None
            outcome.values = {name: solution[name] for name in show}
            if adopt:
                self._adopt(solution, region)
            elif reusable and not self.witness.unsettled and solution.read(region.free):
                self._remember(Solved(solution, premises, outcome.footprint))
        return outcome, solution

    def _adopt(self, solution: Solution, region: Region) -> None:
        for name in region.free:
            if name in self.graph.mentions:
                value = solution[name] if name != SHARED and self.sort_of(name) in DEFAULTS else None
                self.witness.move(name, None if isinstance(value, Opaque) else value)
        for formula in region.formulas:
            self.witness.unsettled.pop(formula, None)

    def _as_read(self, region: Region, premises: Premises) -> Collection[Formula]:
        if premises.reading is not Reading.LENIENT:
            return region.formulas
        for formula in region.formulas:
            if formula.defined is not None and formula not in self._made:
                self._made[formula] = holds_or_raises(formula)
        return [self._made.get(formula, formula) for formula in region.formulas]

    def _pin(self, name: str) -> Formula:
        key = name, self.sort_of(name), self.witness.values[name]
        if key not in self._made:
            self._made[key] = pin(*key)
        return self._made[key]


def _solved_by(solution: Solution, show: Collection[str], footprint: Collection[str]) -> SatResult:
    return SatResult(Status.SAT, values={name: solution[name] for name in show}, footprint=footprint)
