"""What depends on a tracked item whose files cannot be read. No query that touches it is answered."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from logic_actors.language.formulas import Formula
from logic_actors.solver.worker.search.slicing import DependencyGraph


@dataclass(frozen=True)
class Taint:
    ids: frozenset[str] = frozenset()
    """The unreadable items."""
    names: frozenset[str] = frozenset()
    """Their names and those of the rules that call their code, with all that a chain of rules joins to these."""

    @classmethod
    def of(cls, ids: Collection[str], graph: DependencyGraph) -> "Taint":
        sources = cls(frozenset(ids))
        seeds = {name for formula in graph.formulas if sources.touches([formula]) for name in formula.names}
        return cls(sources.ids, frozenset(seeds.union(*[formula.names for formula in graph.around(seeds)])))

    def touches(self, formulas: Iterable[Formula]) -> bool:
        return any(
            each.key.id in self.ids or not (self.ids.isdisjoint(each.reaches) and self.names.isdisjoint(each.names))
            for each in formulas
        )
