"""Finds an expectation that passes only because a stored rule has no solution on the inputs that would fail it."""

from collections.abc import Iterator, Mapping, Sequence

from logic_actors.language import parts
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Role
from logic_actors.language.parts import Part
from logic_actors.solver.results import ExpectationStatus, LossReason, LostCase
from logic_actors.solver.worker.analysis.cores import Undecided
from logic_actors.solver.worker.analysis.definitions import Definitions
from logic_actors.solver.worker.analysis.examples import find_example, simplified_example
from logic_actors.solver.worker.analysis.expectations import failure_of
from logic_actors.solver.worker.analysis.sides import Side, Sides
from logic_actors.solver.worker.backend.connectives import names_in, pin
from logic_actors.solver.worker.backend.decode import Found, on_wire
from logic_actors.solver.worker.backend.engine import SatResult
from logic_actors.solver.worker.search.query import STORED, Premises
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.verdict_cache import CachedVerdict


def find_excluded(sides: Sides, verdicts: Mapping[str, CachedVerdict], until: float) -> LostCase | None:
    """`verdicts` are the candidate's, for the expectations that the change touches. Raises Undecided."""
    if not verdicts:
        return None
    state = sides.state
    definitions = Definitions(state, sides.enter(Side.CANDIDATE))
    if not any(map(definitions.ties, set().union(*[verdict.core for verdict in verdicts.values()]))):
        return None
    for id, verdict in verdicts.items():
        is_proved = id in state.universal and verdict.status is ExpectationStatus.PASS
        if is_proved and (case := Exclusion(sides, definitions, id, until).find(verdict.core)):
            return case
    return None


def stored_exclusions(state: SolverState, until: float) -> Iterator[LostCase]:
    """Yields a case for each expectation that a stored rule with no solution keeps from failing. Raises Undecided."""
    sides, cache = Sides(state), state.expectations
    definitions = Definitions(state)
    for id in sorted(state.universal.difference(cache.stale, cache.failing, cache.undecided)) if state.definers else ():
        if case := StoredExclusion(sides, definitions, id, until).find(cache.verdicts[id].core):
            yield case


class Exclusion:
    """Drops, one by one, the suspect rules that a proof uses and the baseline's does not, until the claim can fail."""

    def __init__(self, sides: Sides, definitions: Definitions, id: str, until: float) -> None:
        self._sides, self._state, self._definitions, self._id, self._until = sides, sides.state, definitions, id, until

    def find(self, core: Sequence[Formula]) -> LostCase | None:
        dropped: list[Part] = []
        tried: set[Part] = set()
        while guard := next((part for part in self._suspects(core) if part not in tried), None):
            tried.add(guard)
            outcome = self._fails(Side.CANDIDATE, [*dropped, guard])
            if self._baseline_needs([*dropped, guard]):
                continue
            dropped.append(guard)
            if outcome.sat:
                return self._case(dropped)
            core = [*outcome.core]
        return None

    def _suspects(self, core: Sequence[Formula]) -> Iterator[Part]:
        """Yields the stored rules that mention a name computed from an input, and an input that the claim does not."""
        self._sides.enter(Side.CANDIDATE)
        for formula in core:
            for part, inputs in self._definitions.ties(formula):
                if inputs.difference(self._inputs()) and self._is_stored(part):
                    yield part

    def _inputs(self) -> list[str]:
        return self._definitions.inputs(names_in(self._state.formulas(Role.EXPECTATION, [self._id])))

    def _is_stored(self, guard: Part) -> bool:
        if guard.formula.key.id not in self._sides.changed(Side.CANDIDATE):
            return True
        found = any(self._alike(Side.BASELINE, guard))
        self._sides.enter(Side.CANDIDATE)
        return found

    def _alike(self, side: Side, guard: Part) -> Iterator[tuple[Formula, Part]]:
        """Yields that side's parts that are written like the guard, in the same rule, each with its whole formula."""
        patch, id = self._sides.enter(side), guard.formula.key.id
        for formula in patch.new.get(id) or self._state.formulas(Role.RULE, [id]):
            for part in self._definitions.parts_of(formula):
                if parts.are_alike(part, guard):
                    yield formula, part

    def _premises(self, side: Side, guards: Sequence[Part]) -> Premises:
        """Returns that side's rules without the guards, and leaves the state on it."""
        found = [pair for guard in guards for pair in self._alike(side, guard)]
        formulas, gone = dict.fromkeys(formula for formula, _ in found), {part for _, part in found}
        rest = [
            part.formula for formula in formulas for part in self._definitions.parts_of(formula) if part not in gone
        ]
        return self._sides.enter(side).applied_to(STORED).without(formulas).plus(*rest)

    def _fails(self, side: Side, guards: Sequence[Part]) -> SatResult:
        premises = self._premises(side, guards)
        return self._solve(premises.plus(*failure_of(self._state, self._id)))

    def _baseline_needs(self, guards: Sequence[Part]) -> bool:
        return self._fails(Side.BASELINE, guards).sat and self._fails(Side.BASELINE, ()).unsat

    def _case(self, guards: Sequence[Part]) -> LostCase | None:
        prover = self._state.prover
        premises = self._premises(Side.CANDIDATE, guards).plus(*failure_of(self._state, self._id))
        inputs = self._inputs()
        if not (found := find_example(prover, premises, self._until, inputs)).sat:
            raise Undecided(found.reason)
        values = simplified_example(prover, premises, found, inputs, self._until).values
        if self._is_meant(values, guards):
            return None
        return LostCase(guards[-1].formula.key.id, LossReason.EXCLUDED, on_wire(values), self._id)

    def _is_meant(self, values: Mapping[str, Found], guards: Sequence[Part]) -> bool:
        """A baseline that fails the expectation has no proof to go by, and may have excluded these inputs too."""
        prover = self._state.prover
        sorts = {name: prover.sort_of(name) for name in values}
        self._sides.enter(Side.BASELINE)
        comparable = all(prover.sort_of(name) == sort for name, sort in sorts.items())
        return comparable and not self._baseline_at(values, ()).sat and self._baseline_at(values, guards).sat

    def _baseline_at(self, values: Mapping[str, Found], guards: Sequence[Part], show: Sequence[str] = ()) -> SatResult:
        return self._solve(self._premises(Side.BASELINE, guards).plus(*self._pins(values)), show)

    def _pins(self, values: Mapping[str, Found]) -> list[Formula]:
        return [pin(name, self._state.prover.sort_of(name), value) for name, value in values.items()]

    def _solve(self, premises: Premises, show: Sequence[str] = ()) -> SatResult:
        if (result := self._state.prover.solve(premises, self._until, show)).unknown:
            raise Undecided(result.reason)
        return result


class StoredExclusion(Exclusion):
    """With no baseline to go by, a rule hides a case only if it has no solution there by itself.

    So `1 <= page <= pages` does when `pages` is 0, and `used <= quota` does not when another rule bounds `quota`.
    """

    def _baseline_needs(self, guards: Sequence[Part]) -> bool:
        return False

    def _is_meant(self, values: Mapping[str, Found], guards: Sequence[Part]) -> bool:
        definitions, known = self._definitions, self._state.program.names()
        own = set(definitions.inputs(guards[-1].formula.names)).intersection(guards[-1].formula.names) - values.keys()
        rule = [
            part for each in definitions.formulas_of(guards[-1].formula.key.id) for part in definitions.parts_of(each)
        ]
        plain = [part.formula for part in rule if not definitions.defines(part) and own & part.formula.names]
        given = self._baseline_at(
            values, guards, [name for name in names_in(plain) if name in known and name not in own]
        )
        return not self._state.prover.decide([*plain, *self._pins(given.values)], self._until).unsat
