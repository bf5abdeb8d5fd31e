"""The premises of a query: which stored formulas count, and what is added to them."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum

from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Role


class RuleReading(Enum):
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
    reading: RuleReading = RuleReading.AS_WRITTEN

    def plus(self, *formulas: Formula) -> "Premises":
        return Premises((*self.added, *formulas), self.removed, self.reading)

    def without(self, formulas: Collection[Formula]) -> "Premises":
        added = tuple(formula for formula in self.added if formula not in formulas)
        return Premises(added, self.removed.union(formulas), self.reading)

    def extends(self, other: "Premises") -> bool:
        """Returns whether these are the other premises, with perhaps more added and more taken out."""
        return self.added[: len(other.added)] == other.added and self.removed >= other.removed

    def in_force(self, stored: Formula) -> bool:
        if self.reading is RuleReading.BUNDLES_ONLY:
            return stored.key.role is Role.BUNDLE
        return stored not in self.removed


STORED = Premises()
