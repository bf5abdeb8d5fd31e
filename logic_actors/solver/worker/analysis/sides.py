"""The two sides of a change: the baseline, and the candidate that a patch or a write makes of it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import IntEnum

from logic_actors.language.formulas import Formula
from logic_actors.solver.worker.indexed_model import ASSERTED
from logic_actors.solver.worker.search.query import Premises
from logic_actors.solver.worker.state import SolverState, Write


class Side(IntEnum):
    BASELINE = 1
    CANDIDATE = 2

    @property
    def other(self) -> "Side":
        return Side.CANDIDATE if self is Side.BASELINE else Side.BASELINE


@dataclass(frozen=True)
class Patch:
    """Rules that are laid over those in the solver's state, as formulas that are valid while they are supposed."""

    new: Mapping[str, tuple[Formula, ...]]
    old: Mapping[str, tuple[Formula, ...]]
    """The state's rules that it replaces or removes."""

    @property
    def added(self) -> list[Formula]:
        return [formula for formulas in self.new.values() for formula in formulas]

    @property
    def removed(self) -> list[Formula]:
        return [formula for formulas in self.old.values() for formula in formulas]

    def applied_to(self, premises: Premises) -> Premises:
        return Premises((*premises.added, *self.added), frozenset(self.removed))

    def __bool__(self) -> bool:
        return bool(self.new or self.old)


NO_PATCH = Patch({}, {})


class Sides:
    """Switches the solver's state between the sides. The candidate is a trial write, with a patch laid over it.

    Nearly every what-if is only a patch, so both sides share one program and switching is free. A write changes the
    program, the graph and the witness, and switching takes it back or makes it again. Formulas stay the same objects.
    """

    def __init__(self, state: SolverState, write: Write | None = None, patch: Patch = NO_PATCH) -> None:
        """The write must be the state's trial at this moment."""
        self.state, self.write, self.patch = state, write, patch
        self._side = Side.CANDIDATE
        old, new = dict(patch.old), dict(patch.new)
        for key, former in write.edit.recompiled.items() if write else ():
            if key.role in ASSERTED and key.id in patch.old:
                old[key.id] = former
            elif key.role in ASSERTED:
                old[key.id] = (*old.get(key.id, ()), *former)
                new[key.id] = (*new.get(key.id, ()), *state.program.formulas(key))
        self._changed = {Side.BASELINE: old, Side.CANDIDATE: new}

    def enter(self, side: Side) -> Patch:
        """Puts the state on that side, and returns the patch that queries must apply to it."""
        if self.write is not None and side is not self._side:
            self._side = side
            if side is Side.BASELINE:
                self.state.take_back()
            else:
                self.state.try_again()
            self.state.prover.settle()
        return self.patch if side is Side.CANDIDATE else NO_PATCH

    def changed(self, side: Side) -> Mapping[str, tuple[Formula, ...]]:
        """Returns that side's formulas, by id, of each rule and bundle that was changed or had to be compiled again."""
        return self._changed[side]

    def keeps(self, conflict: Collection[Formula]) -> bool:
        """Returns whether the candidate is sure to have this conflict of the baseline's."""
        changed = self._changed[Side.BASELINE]
        return self.write is None and not any(formula.key.id in changed for formula in conflict)

    def is_added(self, id: str) -> bool:
        """Returns whether the id is the candidate's alone."""
        if self.write is not None:
            return id in self.write.changes and self.write.former[id] is None
        return id in self.patch.new and id not in self.patch.old

    def formulas(self, side: Side) -> list[Formula]:
        """Returns the formulas that only that side has."""
        return [formula for formulas in self._changed[side].values() for formula in formulas]
