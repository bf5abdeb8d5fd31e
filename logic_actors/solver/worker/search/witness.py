"""One solution of the stored rules, kept up to date as they change."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from logic_actors.language.formulas import CannotTell, Formula
from logic_actors.language.terms import Value


class SavedWitness(NamedTuple):
    values: dict[str, Value | None]
    unsettled: dict[Formula, bool]
    conflicts: list[Collection[Formula]]


class Witness:
    """Invariant: some model satisfies every stored formula outside `unsettled`, and agrees with `values`.

    A name is missing from `values` if no formula mentions it, or if Python cannot hold its value.
    """

    def __init__(self, on_move: Callable[[Iterable[str]], None]) -> None:
        self.values: dict[str, Value] = {}
        self.unsettled: dict[Formula, bool] = {}
        """Each formula not known to hold, and whether a quick attempt to satisfy it has failed."""
        self.conflicts: list[Collection[Formula]] = []
        """Sets of stored formulas that are known not to hold together."""
        self._on_move = on_move
        self._unreported: dict[str, Value | None] = {}
        self._saved: list[SavedWitness] = []

    def move(self, name: str, value: Value | None) -> None:
        old = self.values.get(name)
        for saved in self._saved:
            saved.values.setdefault(name, old)
        if value is None:
            self.values.pop(name, None)
        else:
            self.values[name] = value
        if value is None or value != old:
            self._unreported[name] = value
            self._on_move((name,))

    def report(self) -> dict[str, Value | None]:
        """Returns the values that changed since the last report."""
        moved, self._unreported = self._unreported, {}
        return moved

    def guess(self, values: Mapping[str, Value]) -> None:
        """Seeds a new witness with well-sorted values, and settles each formula that holds on them."""
        for name, value in values.items():
            self.move(name, value)
        formulas, self.unsettled = self.unsettled, {}
        self.replace((), formulas)

    def replace(self, removed: Collection[Formula], added: Iterable[Formula]) -> None:
        for formula in removed:
            self.unsettled.pop(formula, None)
        if removed and self.conflicts:
            gone = set(removed)
            self.conflicts = [conflict for conflict in self.conflicts if gone.isdisjoint(conflict)]
        for formula in added:
            if not self._already_holds(formula):
                self.unsettled[formula] = False

    def shrink_conflict(self, conflict: Collection[Formula], smaller: Collection[Formula]) -> None:
        self.conflicts = [smaller if known is conflict else known for known in self.conflicts]

    def save(self) -> None:
        """Starts a transaction. `restore` rolls back the innermost one, and `keep` commits them all."""
        self._saved.append(SavedWitness({}, dict(self.unsettled), list(self.conflicts)))

    def keep(self) -> None:
        self._saved.clear()

    def restore(self) -> None:
        saved = self._saved.pop()
        for name, value in saved.values.items():
            self.move(name, value)
        self.unsettled, self.conflicts = saved.unsettled, saved.conflicts

    def _already_holds(self, formula: Formula) -> bool:
        # Outside its bounds, a formula that needs them has no meaning, and the witness may be outside new ones.
        if formula.evaluate is None or formula.needs or not self.values.keys() >= formula.names:
            return False
        try:
            return formula.evaluate(self.values)
        except CannotTell:
            return False
