"""The sorts of undeclared names: a function of the live evidence alone, updated at the cost of what changes."""

from collections.abc import Callable
from itertools import islice

from logic_actors.language.indexes import discard
from logic_actors.language.inputs import Key
from logic_actors.language.sorts.constraints import NUMBER, Evidence
from logic_actors.language.sorts.propagation import Spread
from logic_actors.language.terms import BOOL, INT, REAL, STRING


class Inference:
    def __init__(self) -> None:
        self.mentions: dict[str, dict[Evidence, None]] = {}
        """For each name, declared or not, the evidence of the sources that mention it."""
        self._kinds = Spread()
        self._fallbacks = {STRING: Spread(), BOOL: Spread()}
        self._kind_spreads = (self._kinds, *self._fallbacks.values())
        self._reals = Spread()
        self._whole: dict[str, int] = {}
        self._spelled: dict[str, int] = {}
        self._touched: dict[str, object] = {}

    def add(self, evidence: Evidence) -> None:
        for name in evidence.names:
            if name not in self.mentions:
                self.mentions[name] = {}
                self._touched[name] = None
            self.mentions[name][evidence] = None
        self._apply(evidence, 1, Spread.seed, Spread.tie)

    def remove(self, evidence: Evidence) -> None:
        for name in evidence.names:
            discard(self.mentions, name, evidence)
            if name not in self.mentions:
                self._touched[name] = None
        self._apply(evidence, -1, Spread.unseed, Spread.untie)

    def _apply(self, evidence: Evidence, count: int, seed: Callable[..., None], tie: Callable[..., None]) -> None:
        if self._spelled or evidence.spelled or evidence.whole:
            self._touched.update(evidence.names)
        for name, kind in evidence.kinds:
            seed(self._kinds, name, kind)
        for name, kind in evidence.fallbacks:
            seed(self._fallbacks[kind], name, kind)
        for name in evidence.real:
            seed(self._reals, name, REAL)
        for same in evidence.same_kind:
            for spread in self._kind_spreads:
                tie(spread, same)
        for comparison in evidence.comparisons:
            tie(self._reals, comparison)
        for name in evidence.whole:
            _count(self._whole, name, count)
        for name in evidence.spelled:
            _count(self._spelled, name, count)

    def settle(self) -> dict[str, str | None]:
        """The sort of each name that may have changed; None if nothing mentions it any more."""
        touched, self._touched = self._touched, {}
        for spread in self._kind_spreads:
            for name in spread.settle():
                touched[name] = None
        if not touched and self._reals.is_settled:
            return {}
        kinds = {name: self._kind(name) for name in touched}
        for name, kind in kinds.items():
            self._reals.block(name, kind is not None and (kind != NUMBER or name in self._whole))
        for name in self._reals.settle():
            kinds.setdefault(name, NUMBER)
        reals = self._reals.labels
        return {name: (REAL if name in reals else INT) if kind == NUMBER else kind for name, kind in kinds.items()}

    @property
    def clashes(self) -> list[str]:
        """The names that the last `settle` found to have two kinds."""
        return self._kinds.clashes

    def is_whole(self, name: str) -> bool:
        return name in self._whole

    def _kind(self, name: str) -> str | None:
        if kind := self._kinds.labels.get(name):
            return kind
        if name not in self.mentions:
            return None
        if self._spelled.get(name) == len(self.mentions[name]):
            return STRING
        return next((kind for kind, spread in self._fallbacks.items() if name in spread.labels), NUMBER)

    def causes(self, name: str) -> list[Key]:
        """The sources that give an undeclared name its sort: the nearest, and the one where that sort starts."""
        if name in self._whole and self._kind(name) == NUMBER:
            return self._sources(name, lambda evidence: name in evidence.whole)
        for spread in (self._reals, *self._kind_spreads):
            if name in spread.labels:
                return self._trace(spread, name)
        return self._sources(name, lambda evidence: True)

    def _trace(self, spread: Spread, name: str) -> list[Key]:
        tie, root = spread.trail(name)

        def seeds(evidence: Evidence) -> bool:
            if spread is self._reals:
                return root in evidence.real
            return (root, spread.labels[root]) in (evidence.kinds if spread is self._kinds else evidence.fallbacks)

        return ([tie.key] if tie else []) + self._sources(root, seeds)

    def _sources(self, name: str, counts: Callable[[Evidence], bool]) -> list[Key]:
        return [evidence.key for evidence in islice(filter(counts, self.mentions.get(name, ())), 1)]


def _count(counts: dict[str, int], name: str, change: int) -> None:
    counts[name] = counts.get(name, 0) + change
    if not counts[name]:
        del counts[name]
