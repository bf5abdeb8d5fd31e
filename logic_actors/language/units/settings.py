"""Compiles the values of a tracked item."""

import copy
from collections.abc import Collection

from logic_actors.language.formulas import Formula
from logic_actors.language.sorts.namespace import Namespace
from logic_actors.language.units.expression import ExpressionUnit, conjuncts


class SettingsUnit(ExpressionUnit):
    """Each `and` part is a formula of its own, so that two values are not joined just by standing in one file."""

    __slots__ = ()

    def compile(self, scope: Namespace) -> tuple[Formula, ...]:
        parts = (self.part(scope, index) for index, _ in enumerate(conjuncts(self.tree)))
        return tuple(ExpressionUnit.compile(part, scope)[0] for part in parts)

    def part(self, scope: Namespace, index: int) -> "SettingsUnit":
        """Returns the unit of one formula."""
        part = copy.copy(self)
        part.tree = list(conjuncts(self.tree))[index]
        part.collect_constraints(scope)
        return part

    def without_settings(self, scope: Namespace, names: Collection[str]) -> tuple[Formula, ...]:
        """Returns nothing, since the formula that sets a name holds nothing else."""
        return ()
