"""Puts questions to the stored rules, at the cost of what they touch.

A question is answered by repairing the witness around it: see `Region`.
"""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum

from logic_actors.language.formulas import Formula
from logic_actors.language.program import Program
from logic_actors.language.sources import Role
from logic_actors.language.terms import BOOL
from logic_actors.solver.worker.connectives import holds_or_raises, pin
from logic_actors.solver.worker.engine import Decision, Engine, Status, quick_seconds
from logic_actors.solver.worker.graph import SHARED, Graph, Region
from logic_actors.solver.worker.models import DEFAULTS, Found, Model, Opaque
from logic_actors.solver.worker.witness import Witness

SETTLE_BATCH = 8
SETTLE_WASTE_SECONDS = 0.25
EXAMPLE_NAMES = 20
FAILED_REPLAY = "Z3's solution did not hold when it was evaluated"


class Reading(Enum):
    """Which of the stored formulas count, and how."""

    AS_WRITTEN = 1
    LENIENT = 2
    """A rule that raises counts as holding."""
    BUNDLES_ONLY = 3


@dataclass(frozen=True, slots=True)
class Premises:
    """The stored formulas, with some added and some taken out."""

    added: tuple[Formula, ...] = ()
    removed: frozenset[Formula] = frozenset()
    reading: Reading = Reading.AS_WRITTEN

    def plus(self, *formulas: Formula) -> "Premises":
        return Premises((*self.added, *formulas), self.removed, self.reading)

    def without(self, formulas: Collection[Formula]) -> "Premises":
        added = tuple(formula for formula in self.added if formula not in formulas)
        return Premises(added, self.removed.union(formulas), self.reading)

    def in_force(self, stored: Formula) -> bool:
        if self.reading is Reading.BUNDLES_ONLY:
            return stored.key.role is Role.BUNDLE
        return stored not in self.removed


STORED = Premises()


@dataclass(slots=True)
class Outcome:
    status: Status
    core: Collection[Formula] = ()
    reason: str = ""
    values: dict[str, Found] = field(default_factory=dict)
    measured: Found | None = None
    region: Region | None = None

    @property
    def sat(self) -> bool:
        return self.status is Status.SAT

    @property
    def unsat(self) -> bool:
        return self.status is Status.UNSAT

    @property
    def unknown(self) -> bool:
        return self.status is Status.UNKNOWN


class Solution(dict[str, Found]):
    """The witness with a region's new values laid over it, each read from Z3 when first asked for."""

    def __init__(self, prover: "Prover", region: Region, model: Callable[[], Model]) -> None:
        super().__init__()
        self._prover, self._free, self._get_model = prover, region.free, model
        self._model: Model | None = None

    @property
    def model(self) -> Model:
        if self._model is None:
            self._model = self._get_model()
        return self._model

    def __missing__(self, name: str) -> Found:
        value: Found | None = None if name in self._free else self._prover.witness.values.get(name)
        if value is None:
            sort = self._prover.sort_of(name)
            unconstrained = name not in self._free and sort in DEFAULTS
            value = DEFAULTS[sort] if unconstrained else self.model.value(name, sort)
        self[name] = value
        return value

    def satisfies(self, formulas: Iterable[Formula]) -> bool:
        """By Python's own evaluation, for the formulas and values that allow it."""
        known = self._prover.program.names()
        for formula in formulas:
            if formula.evaluate is None:
                continue
            if any(name not in known or isinstance(self[name], Opaque) for name in formula.names):
                continue
            if not formula.evaluate(self):  # type: ignore[arg-type]
                return False
        return True


class Prover:
    def __init__(self, engine: Engine, program: Program, graph: Graph, witness: Witness) -> None:
        self.engine = engine
        self.program = program
        self.graph = graph
        self.witness = witness
        self._made: dict[object, Formula] = {}
        """Pins and lenient forms, so that one call loads each only once."""

    def sort_of(self, name: str) -> str:
        return self.program.sort_of(name) or BOOL

    def tidy(self) -> None:
        self._made.clear()

    def solve(
        self, premises: Premises, until: float, show: Collection[str] = (), measure: Formula | None = None
    ) -> Outcome:
        """Whether the premises can hold and, if so, a value for each name to `show` and for the quantity `measure`."""
        witness = self.witness
        if premises.reading is Reading.AS_WRITTEN:
            for conflict in witness.conflicts:
                if premises.removed.isdisjoint(conflict):
                    return Outcome(Status.UNSAT, conflict)
        seeds = premises.added
        if witness.unsettled:
            seeds += tuple(filter(premises.in_force, witness.unsettled))
        region = Region(self.graph, witness.values, premises.in_force)
        region.start(seeds, [name for name in show if name not in witness.values and self._is_constrained(name)])
        outcome = self._search(region, premises, until, show, measure, self.engine.thoroughly)
        if outcome.unsat and premises.reading is Reading.AS_WRITTEN and self.graph.formulas.issuperset(outcome.core):
            witness.conflicts.append(outcome.core)
        return outcome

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
            outcome = self._search(region, STORED, min(watchdog.deadline, started + 2 * allowed), (), None, None)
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

    def _search(
        self,
        region: Region,
        premises: Premises,
        until: float,
        show: Collection[str],
        measure: Formula | None,
        persist: Callable[[Collection[Formula], float, Decision], Decision] | None,
    ) -> Outcome:
        if any(self.sort_of(name) not in DEFAULTS for name in show if name in region.free):
            region.widen([SHARED])  # Any SMT-LIB formula may limit the values of a sort.
        while True:
            formulas = self._as_read(region, premises)
            pins = [self._pin(name) for name in region.pinned]
            if not formulas and not region.free and measure is None:
                decision = Decision(Status.SAT, model=_no_model)
                break
            decision = self.engine.quickly([*formulas, *pins], until)
            if pins and decision.status is Status.UNSAT and (blamed := set(pins).intersection(decision.core)):
                region.widen(sorted(formula.label for formula in blamed))
            elif pins and decision.status is Status.UNKNOWN and time.monotonic() < until:
                region.close()
            else:
                if decision.status is Status.UNKNOWN and persist is not None:
                    decision = persist([*formulas, *pins], until, decision)
                break
        if decision.model is None:
            return Outcome(decision.status, decision.core, decision.reason, region=region)
        return self._read(Solution(self, region, decision.model), region, premises, show, measure)

    def _read(
        self, solution: Solution, region: Region, premises: Premises, show: Collection[str], measure: Formula | None
    ) -> Outcome:
        witness = self.witness
        # A solution under extra premises still solves the stored rules, but not one that left a settled rule out.
        adopt = (
            bool(witness.unsettled)
            and premises.reading is Reading.AS_WRITTEN
            and self.graph.formulas.isdisjoint(premises.removed)
        )
        if adopt or show:
            formulas = self._as_read(region, premises)
            if not solution.satisfies(formulas if adopt else (f for f in formulas if not f.names.isdisjoint(show))):
                return Outcome(Status.UNKNOWN, reason=FAILED_REPLAY, region=region)
        outcome = Outcome(Status.SAT, values={name: solution[name] for name in show}, region=region)
        if measure is not None:
            outcome.measured = solution.model.evaluate(self.engine.asts.of(measure))
        if adopt:
            for name in region.free:
                if name in self.graph.mentions:
                    value = solution[name] if name != SHARED and self.sort_of(name) in DEFAULTS else None
                    witness.move(name, None if isinstance(value, Opaque) else value)
            for formula in region.formulas:
                witness.unsettled.pop(formula, None)
        return outcome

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


def _no_model() -> Model:
    raise AssertionError("a region with no free name reads only the witness")
