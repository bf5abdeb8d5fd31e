"""Decides satisfiability queries about the stored rules, at a cost that depends only on what a query touches.

Soundness lives here. A query is tried on the call's earlier solutions, then by local search, and last by Z3 on a slice
of the rules: see `Region` for why a slice is enough, and `Witness` for the invariant that every step must keep.
"""

import time
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from logic_actors.language.formulas import Formula
from logic_actors.language.program import Program
from logic_actors.language.terms import BOOL, SmtSort, Sort
from logic_actors.solver.replayed import Replayed
from logic_actors.solver.results import Reason, Status
from logic_actors.solver.worker.backend.connectives import holds_or_raises, names_in, pin, python_sources
from logic_actors.solver.worker.backend.decode import Opaque
from logic_actors.solver.worker.backend.engine import Engine, SatResult, quick_seconds
from logic_actors.solver.worker.search.local_search import LocalSearch
from logic_actors.solver.worker.search.query import STORED, Premises, RuleReading
from logic_actors.solver.worker.search.sampling import find_sample
from logic_actors.solver.worker.search.slicing import FIRST_REACH, SHARED, DependencyGraph, Region
from logic_actors.solver.worker.search.solution import NeedsZ3, Solution
from logic_actors.solver.worker.search.taint import Taint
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
        self.taint = Taint()
        self._derived: dict[object, Formula] = {}
        """Pins and lenient forms are kept so that one call loads each into Z3 only once."""
        self._solved: list[Solved] = []

    def sort_of(self, name: str) -> Sort:
        return self.program.sort_of(name) or BOOL

    def forget(self) -> None:
        """Drops the solutions and derived formulas, which are valid only while the program is unchanged."""
        self._derived.clear()
        self._solved.clear()

    def solve(
        self, premises: Premises, until: float, show: Collection[str] = (), measure: Formula | None = None
    ) -> SatResult:
        """Decides the premises. A `sat` result has a value for each name in `show` and for the quantity `measure`."""
        if not (taint := self.taint).ids:
            return self._solve(premises, until, show, measure)
        asked = (*premises.added, measure) if measure else premises.added
        if taint.touches(asked) or not taint.names.isdisjoint(show):
            return _tainted(asked, show)
        result = self._solve(premises, until, show, measure)
        return _tainted((*asked, *result.core), show) if taint.touches(result.core) else result

    def _solve(self, premises: Premises, until: float, show: Collection[str], measure: Formula | None) -> SatResult:
        witness, as_written = self.witness, premises.reading is RuleReading.AS_WRITTEN
        if as_written:
            for core in witness.conflicts:
                if premises.removed.isdisjoint(core):
                    return SatResult(Status.UNSAT, core)
            # Evaluation looks only at what differs from the witness, so the witness must satisfy every stored formula.
            if measure is None and not witness.unsettled:
                result = self._reuse_solution(premises, show) or self._search_locally(premises, show)
                if not result.unknown:
                    return result
        seeds = premises.added
        if witness.unsettled:
            seeds += tuple(filter(premises.in_force, witness.unsettled))
        region = Region(self.graph, witness.values, premises.in_force)
        region.start(seeds, [name for name in show if name not in witness.values and self._is_constrained(name)])
        result = self._solve_region(region, premises, until, show, measure)
        if result.unsat and as_written and self.graph.formulas.issuperset(result.core):
            witness.conflicts.append(result.core)
        return result

    def decide(self, formulas: Sequence[Formula], until: float) -> SatResult:
        """Decides just these formulas, with none of the stored ones."""
        if self.taint.ids and self.taint.touches(formulas):
            return _tainted(formulas, ())
        solution = Solution(self.program, self.witness.values, ())
        result = LocalSearch(self.program, {}, Premises(tuple(formulas)), solution).run()
        return self.engine.decide(formulas, until) if result.unknown else result

    def settle(self) -> None:
        """Extends the witness to the unsettled formulas, a few at a time, and marks those that a quick check fails on.

        A batch that is decided is not charged to the request's timeout, so a large model does not time out by size.
        """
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
            result = self._solve_region(region, STORED, min(watchdog.deadline, started + 2 * allowed), persist=False)
            if result.unsat:
                witness.conflicts.append(result.core)
                waiting += reversed(seeds)
            if not result.sat:
                for formula in result.core or region.formulas:
                    if formula in witness.unsettled:
                        witness.unsettled[formula] = True
            if result.unknown:
                wasted += time.monotonic() - started
            else:
                watchdog.restart()

    def closure(self, premises: Premises, names: Iterable[str] = ()) -> Region:
        """Returns the region of every formula in force that is connected to the added ones or to these names."""
        region = Region(self.graph, self.witness.values, premises.in_force)
        region.start(premises.added, names)
        region.close()
        return region

    def neighbours(self, formulas: Sequence[Formula], premises: Premises) -> list[str]:
        """Returns the names to show in an example: the formulas' own, then the nearest rules' up to EXAMPLE_NAMES."""
        known = self.program.names()
        names = dict.fromkeys(filter(known.__contains__, names_in(formulas)))
        if len(names) < EXAMPLE_NAMES:
            for looked_at, formula in enumerate(self.graph.around(list(names), premises.added)):
                for name in sorted(formula.names.difference(names)):
                    if len(names) < EXAMPLE_NAMES and name in known:
                        names[name] = None
                if len(names) >= EXAMPLE_NAMES or looked_at > 10 * EXAMPLE_NAMES:
                    break
        return list(names)

    def _is_constrained(self, name: str) -> bool:
        return name in self.graph.mentions or isinstance(self.sort_of(name), SmtSort)

    def _reuse_solution(self, premises: Premises, show: Collection[str]) -> SatResult | None:
        """Returns `sat` if an earlier solution also satisfies every formula that it was not solved for."""
        for solution, earlier, footprint in self._solved:
            unproved = [formula for formula in premises.added if formula not in earlier.added]
            unproved += earlier.removed - premises.removed
            try:
                if all(map(solution.truth, unproved)) and solution.read(show):
                    names = set(show).union(footprint, *[formula.names for formula in unproved])
                    return self._sat(solution, premises, show, names)
            except NeedsZ3:
                continue
        return None

    def _search_locally(self, premises: Premises, show: Collection[str]) -> SatResult:
        solution = Solution(self.program, self.witness.values, self.graph.mentions)
        search = LocalSearch(self.program, self.graph.mentions, premises, solution)
        footprint: Collection[str] = ()
        if start := next((solved for solved in self._solved if premises.extends(solved.premises)), None):
            solution.update(start.solution)
            footprint = start.footprint
        result = search.run(start.premises.added if start else ())
        if result.unknown:
            return result
        asked = [formula.names for formula in (*premises.added, *result.core)]
        result.footprint = set(solution).union(footprint, *asked)
        if result.unsat:
            return result
        self._remember(Solved(solution, premises, result.footprint))
        try:
            return self._sat(solution, premises, show, result.footprint)
        except NeedsZ3:
            return SatResult(Status.UNKNOWN)

    def _remember(self, solved: Solved) -> None:
        self._solved = [solved, *self._solved][:REUSABLE_SOLUTIONS]

    def _solve_region(
        self,
        region: Region,
        premises: Premises,
        until: float,
        show: Collection[str] = (),
        measure: Formula | None = None,
        *,
        persist: bool = True,
    ) -> SatResult:
        """Decides the region with Z3. The result holds for the whole model, and depends only on the region's names."""
        if any(isinstance(self.sort_of(name), SmtSort) for name in show if name in region.free):
            region.widen([SHARED])  # Any SMT-LIB formula may limit the values of a sort.
        checked = self._check_widening(region, premises, until, persist, may_sample=measure is None)
        footprint = region.free.union(region.pinned, checked.footprint)
        if not checked.sat:
            return SatResult(checked.status, checked.core, checked.reason, footprint=footprint)
        solution = Solution(self.program, self.witness.values, self.graph.mentions, region.free, checked.model)
        solution.update(checked.values)
        result = self._accept(Solved(solution, premises, footprint), region, show)
        if result.sat and measure is not None:
            result.measured = solution.model.evaluate(self.engine.asts.of(measure))
        return result

    def _check_widening(
        self, region: Region, premises: Premises, until: float, persist: bool, may_sample: bool
    ) -> SatResult:
        """Checks the region, and widens it for as long as its pins may be what prevents a solution.

        Invariant: no pin is in an unsat core that this returns, since a pin is our assumption and not the user's.
        """
        while region.formulas or region.free:
            pins = [self._pin(name) for name in region.pinned]
            formulas = [*self._as_read(region.formulas, premises), *pins]
            result = self.engine.quickly(formulas, until)
            if pins and result.unsat and (blamed := set(pins).intersection(result.core)):
                names = sorted(formula.label for formula in blamed)
                if refuted := self._refute_at_hubs(region, names, premises, until):
                    return refuted
                region.widen(names)
            elif not result.unknown:
                return result
            elif not pins:
                if (
                    persist
                    and may_sample
                    and (sample := find_sample(self.engine, formulas, self.sort_of, result, until))
                ):
                    return sample
                # The fresh solvers' core is everything that they were given, so they get only a region without pins.
                return self.engine.thoroughly(formulas, until, result) if persist else result
            elif time.monotonic() < until:
                region.close()
            else:
                return result
        return SatResult(Status.SAT)

    def _refute_at_hubs(self, region: Region, blamed: list[str], premises: Premises, until: float) -> SatResult | None:
        """Looks for a conflict with only the bounds of the blamed hubs, since to free one takes in all its users.

        The check has no pins, so a conflict in it is a real one.
        """
        hubs = [name for name in blamed if len(self.graph.mentions[name]) > len(region.formulas) + 2 * FIRST_REACH]
        if not hubs or not (bounds := region.bounds_on(hubs)):
            return None
        result = self.engine.quickly(self._as_read([*region.formulas, *bounds], premises), until)
        result.footprint = names_in(bounds)
        return result if result.unsat else None

    def _accept(self, solved: Solved, region: Region, show: Collection[str]) -> SatResult:
        """Replays Z3's solution in Python, and then shows it, adopts it as the witness or keeps it for reuse.

        Invariant: before a name's value is shown or kept, every formula on it that Python can evaluate holds.
        """
        solution, premises, footprint = solved
        as_written, unsettled = premises.reading is RuleReading.AS_WRITTEN, bool(self.witness.unsettled)
        # A solution under extra premises still solves the stored rules, but not one that left a stored rule out.
        adopt = unsettled and as_written and self.graph.formulas.isdisjoint(premises.removed)
        if not (adopt or show or python_sources(premises.added)):
            return SatResult(Status.SAT, footprint=footprint)
        reusable = as_written and len(region.free) <= REUSABLE_NAMES and SHARED not in region.free
        replayed = self._as_read(region.formulas, premises)
        if not (adopt or reusable):
            replayed = [
                formula
                for formula in replayed
                if formula.sources or formula.explain or not formula.names.isdisjoint(show)
            ]
        if solution.refutes(replayed):
            return SatResult(Status.UNKNOWN, reason=FAILED_REPLAY, footprint=footprint)
        result = self._sat(solution, premises, show, footprint)
        if adopt:
            self._adopt(solution, region)
        elif reusable and not unsettled and solution.read(region.free):
            self._remember(solved)
        return result

    def _sat(
        self, solution: Solution, premises: Premises, show: Collection[str], footprint: Collection[str]
    ) -> SatResult:
        """Returns the shown values, with what the Python code of the question and of the rules on them did."""
        values = {name: solution[name] for name in show}
        stubbed = [f for f in self.graph.calling_stubs if premises.in_force(f) and not f.names.isdisjoint(show)]
        if (code := python_sources([*stubbed, *premises.added])) and any(
            replay := solution.replay(dict.fromkeys(code))
        ):
            values = Replayed(values, replay)
        return SatResult(Status.SAT, values=values, footprint=footprint)

    def _adopt(self, solution: Solution, region: Region) -> None:
        """Moves the witness to a solution of the region, which settles every formula in it."""
        for name in region.free:
            if name in self.graph.mentions:
                value = None if name == SHARED or isinstance(self.sort_of(name), SmtSort) else solution[name]
                self.witness.move(name, None if isinstance(value, Opaque) else value)
        for formula in region.formulas:
            self.witness.unsettled.pop(formula, None)

    def _as_read(self, formulas: Collection[Formula], premises: Premises) -> Collection[Formula]:
        if premises.reading is not RuleReading.LENIENT:
            return formulas
        for formula in formulas:
            if formula.defined is not None and formula not in self._derived:
                self._derived[formula] = holds_or_raises(formula)
        return [self._derived.get(formula, formula) for formula in formulas]

    def _pin(self, name: str) -> Formula:
        key = name, self.sort_of(name), self.witness.values[name]
        if key not in self._derived:
            self._derived[key] = pin(*key)
        return self._derived[key]


def _tainted(formulas: Iterable[Formula], show: Collection[str]) -> SatResult:
    footprint = set(show).union(*[formula.names for formula in formulas])
    return SatResult(Status.UNKNOWN, reason=Reason.UNREADABLE, footprint=footprint)
