"""Infers the sorts of undeclared names, incrementally. The result depends only on the current constraints."""

from collections.abc import Callable
from itertools import islice

from logic_actors.language.inputs import Key
from logic_actors.language.sorts.constraints import NUMBER, SortConstraints
from logic_actors.language.sorts.propagation import LabelPropagator
from logic_actors.language.symbols import discard
from logic_actors.language.terms import BOOL, INT, REAL, STRING, Sort

_Update = Callable[..., None]
_MOST_SEEDS_COUNTED = 64


class Inference:
    def __init__(self) -> None:
        self.mentions: dict[str, dict[SortConstraints, None]] = {}
        """For each name, declared or not, the constraints of the inputs that mention it."""
        self._kinds = LabelPropagator()
        self._fallbacks: dict[Sort, LabelPropagator] = {STRING: LabelPropagator(), BOOL: LabelPropagator()}
        self._kind_propagators = (self._kinds, *self._fallbacks.values())
        self._reals = LabelPropagator()
        self._whole: dict[str, int] = {}
        self._parsable: dict[str, int] = {}
        self._touched: dict[str, object] = {}

    def add(self, constraints: SortConstraints) -> None:
        for name in constraints.names:
            if name not in self.mentions:
                self.mentions[name] = {}
                self._touched[name] = None
            self.mentions[name][constraints] = None
        self._apply(constraints, 1, LabelPropagator.add_seed, LabelPropagator.add_edge)

    def remove(self, constraints: SortConstraints) -> None:
        for name in constraints.names:
            discard(self.mentions, name, constraints)
            if name not in self.mentions:
                self._touched[name] = None
        self._apply(constraints, -1, LabelPropagator.remove_seed, LabelPropagator.remove_edge)

    def _apply(self, constraints: SortConstraints, count: int, seed: _Update, edge: _Update) -> None:
        if self._parsable or constraints.parsable or constraints.whole:
            self._touched.update(constraints.names)
        for name, kind in constraints.kinds:
            seed(self._kinds, name, kind)
        for name, kind in constraints.fallbacks:
            seed(self._fallbacks[kind], name, kind)
        for name in constraints.real:
            seed(self._reals, name, REAL)
        for same in constraints.same_kind:
            for propagator in self._kind_propagators:
                edge(propagator, same)
        for comparison in constraints.comparisons:
            edge(self._reals, comparison)
        for name in constraints.whole:
            _count(self._whole, name, count)
        for name in constraints.parsable:
            _count(self._parsable, name, count)

    def settle(self) -> dict[str, Sort | None]:
        """Returns the sort of each name that may have changed, or None for one that nothing mentions any more."""
        touched, self._touched = self._touched, {}
        for propagator in self._kind_propagators:
            for name in propagator.settle():
                touched[name] = None
        if not touched and self._reals.is_settled:
            return {}
        kinds = {name: self._kind(name) for name in touched}
        for name, kind in kinds.items():
            self._reals.block(name, kind is not None and (kind is not NUMBER or name in self._whole))
        for name in self._reals.settle():
            kinds.setdefault(name, NUMBER)
        reals = self._reals.labels
        return {name: (REAL if name in reals else INT) if kind is NUMBER else kind for name, kind in kinds.items()}

    def sorts_without(self, dropped: list[SortConstraints]) -> dict[str, Sort | None]:
        """Returns what `settle` would if these constraints were removed, and leaves everything as it was."""
        if self._are_redundant(dropped):
            return {}
        for constraints in dropped:
            self.remove(constraints)
        sorts = self.settle()
        for constraints in dropped:
            self.add(constraints)
        self.settle()
        return sorts

    def _are_redundant(self, dropped: list[SortConstraints]) -> bool:
        """Returns whether other inputs state the kind of each of their names, and none of those is or may be Real."""
        kinds, seeds = self._kinds, [seed for constraints in dropped for seed in constraints.kinds]
        for constraints in dropped:
            if constraints.whole or len(seeds) > _MOST_SEEDS_COUNTED:
                return False
            for name in constraints.names:
                kind = kinds.labels.get(name)
                if not kind or name in self._reals.labels or kinds.seed_count(name, kind) <= seeds.count((name, kind)):
                    return False
        return True

    @property
    def clashes(self) -> list[str]:
        """The names that the last `settle` found to have two kinds."""
        return self._kinds.clashes

    def has_kind(self, name: str) -> bool:
        """Whether any use of the name tells if it is a number, a condition or a string."""
        return name in self._kinds.labels

    def is_whole(self, name: str) -> bool:
        return name in self._whole

    def _kind(self, name: str) -> Sort | None:
        if kind := self._kinds.labels.get(name):
            return kind
        if name not in self.mentions:
            return None
        if self._parsable.get(name) == len(self.mentions[name]):
            return STRING
        return next((kind for kind, propagator in self._fallbacks.items() if name in propagator.labels), NUMBER)

    def causes(self, name: str) -> list[Key]:
        """Returns the inputs that give an undeclared name its sort: the nearest, and the one where the sort starts."""
        if name in self._whole and self._kind(name) is NUMBER:
            return self._first_input(name, lambda constraints: name in constraints.whole)
        for propagator in (self._reals, *self._kind_propagators):
            if name in propagator.labels:
                return self._trace(propagator, name)
        return self._first_input(name, lambda constraints: True)

    def _trace(self, propagator: LabelPropagator, name: str) -> list[Key]:
        edge, root = propagator.origin(name)

        def seeds(constraints: SortConstraints) -> bool:
            if propagator is self._reals:
                return root in constraints.real
            seeded = constraints.kinds if propagator is self._kinds else constraints.fallbacks
            return (root, propagator.labels[root]) in seeded

        return ([edge.key] if edge else []) + self._first_input(root, seeds)

    def _first_input(self, name: str, counts: Callable[[SortConstraints], bool]) -> list[Key]:
        return [constraints.key for constraints in islice(filter(counts, self.mentions.get(name, ())), 1)]


def _count(counts: dict[str, int], name: str, change: int) -> None:
    counts[name] = counts.get(name, 0) + change
    if not counts[name]:
        del counts[name]
