"""Propagates labels from seeded names along hyperedges, incrementally, as seeds and edges are added and removed."""

import itertools
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from logic_actors.language.sorts.constraints import Hyperedge
from logic_actors.language.symbols import discard
from logic_actors.language.terms import Sort


class _Reason(NamedTuple):
    """Why a name has its label: its own seed, or `edge` to `parent`."""

    rank: float
    edge: Hyperedge | None = None
    parent: str = ""


class LabelPropagator:
    """A name has a label exactly when a chain of edges, through names that are not blocked, leads to a seed of it.

    The reasons form a forest in which a parent's rank is never above its child's. So losing an edge or a seed that was
    nobody's reason costs nothing, and a name that does lose its reason only has to search as far as any name of lower
    rank, which cannot be its own descendant. Only if it finds none is the whole region visited, and then the whole
    region changes.

    Changes take effect at `settle`. Where two labels meet, the first stays and the name is listed in `clashes`; taking
    the changes back then restores the former labels.
    """

    def __init__(self) -> None:
        self.labels: dict[str, Sort] = {}
        self.clashes: list[str] = []
        self._reasons: dict[str, _Reason] = {}
        self._seeds: dict[str, dict[Sort, int]] = {}
        self._edges: dict[str, dict[Hyperedge, None]] = {}
        self._blocked: set[str] = set()
        self._ranks = itertools.count()
        self._orphans: set[str] = set()
        self._fresh_names: list[str] = []
        self._fresh_edges: list[Hyperedge] = []
        self._changed: list[str] = []

    def add_seed(self, name: str, label: Sort) -> None:
        counts = self._seeds.get(name)
        if counts is None:
            self._seeds[name] = {label: 1}
        else:
            counts[label] = counts.get(label, 0) + 1
        if self.labels.get(name) != label:
            self._fresh_names.append(name)

    def remove_seed(self, name: str, label: Sort) -> None:
        counts = self._seeds[name]
        counts[label] -= 1
        if not counts[label]:
            discard(self._seeds, name, label)
            if self.labels.get(name) == label and self._reasons[name].edge is None:
                self._orphans.add(name)

    def seed_count(self, name: str, label: Sort) -> int:
        return self._seeds[name].get(label, 0) if name in self._seeds else 0

    def add_edge(self, edge: Hyperedge) -> None:
        for name in edge.names:
            self._edges.setdefault(name, {})[edge] = None
        if self.labels:
            self._fresh_edges.append(edge)

    def remove_edge(self, edge: Hyperedge) -> None:
        for name in edge.names:
            discard(self._edges, name, edge)
            if name in self._reasons and self._reasons[name].edge is edge:
                self._orphans.add(name)

    def block(self, name: str, blocked: bool) -> None:
        if blocked == (name in self._blocked):
            return
        if not blocked:
            self._blocked.remove(name)
            self._fresh_names.append(name)
            return
        self._blocked.add(name)
        if name in self.labels:
            self._unlabel(name)
            for edge in self._edges.get(name, ()):
                self._orphans.update(n for n in edge.names if n in self._reasons and self._reasons[n].parent == name)

    @property
    def is_settled(self) -> bool:
        return not (self._orphans or self._fresh_names or self._fresh_edges or self._changed)

    def settle(self) -> list[str]:
        """Applies the pending changes, and returns the names whose label may have changed."""
        if self.clashes:
            self.clashes = []
        if self._orphans:
            anchors: dict[Hyperedge, str] = {}
            for name in sorted(self._orphans, key=lambda name: (self._reasons[name].rank, name)):
                if name in self._orphans:
                    self._reattach(name, anchors)
        if self._fresh_names or self._fresh_edges:
            self._flood()
        changed, self._changed = self._changed, []
        return changed

    def origin(self, name: str) -> tuple[Hyperedge | None, str]:
        """Returns the edge, if any, by which a name got its label, and the seeded name where the label started."""
        root = name
        while self._reasons[root].edge is not None:
            root = self._reasons[root].parent
        return self._reasons[name].edge, root

    def _unlabel(self, name: str) -> None:
        del self.labels[name], self._reasons[name]
        self._orphans.discard(name)
        self._changed.append(name)

    def _reattach(self, orphan: str, anchors: dict[Hyperedge, str]) -> None:
        """Gives an orphan a new reason, or unlabels its region. Every name of lower rank has a sound one by now."""
        label, rank = self.labels[orphan], self._reasons[orphan].rank
        back: dict[str, tuple[Hyperedge, str]] = {}
        for name in self._nearby(orphan, back, anchors):
            if self._reasons[name].rank >= rank:
                if label not in self._seeds.get(name, ()):
                    continue
                self._reasons[name] = _Reason(rank - 1)
                self._orphans.discard(name)
            path = [name]
            while path[-1] != orphan:
                path.append(back[path[-1]][1])
            # Ranks rise along the new path, so that a later search from any point on it can stop as early.
            lowest = self._reasons[name].rank
            for k, (parent, child) in enumerate(itertools.pairwise(path), 1):
                edge = back[parent][0]
                self._reasons[child] = _Reason(min(rank, lowest + (rank - lowest) * k / len(path)), edge, parent)
                self._orphans.discard(child)
                anchors[edge] = parent
            return
        for name in (orphan, *back):
            self._unlabel(name)
            self._fresh_names.append(name)

    def _nearby(
        self, start: str, back: dict[str, tuple[Hyperedge, str]], anchors: dict[Hyperedge, str]
    ) -> Iterator[str]:
        """Yields the names with the same label, nearest first. `anchors` saves searching a wide edge again."""
        yield start
        label, queue, crossed = self.labels[start], deque([start]), set()
        while queue:
            name = queue.popleft()
            for edge in self._edges.get(name, ()):
                if edge not in crossed:
                    crossed.add(edge)
                    for other in itertools.chain([anchors[edge]] if edge in anchors else [], edge.names):
                        if other != start and other not in back and self.labels.get(other) == label:
                            back[other] = (edge, name)
                            queue.append(other)
                            yield other

    def _flood(self) -> None:
        labels, queue = self.labels, deque[str]()
        crossed: set[Hyperedge] = set()

        def give(name: str, label: Sort, edge: Hyperedge | None, parent: str) -> None:
            if name in labels:
                if labels[name] != label:
                    self.clashes.append(name)
            elif name not in self._blocked:
                labels[name] = label
                self._reasons[name] = _Reason(next(self._ranks), edge, parent)
                self._changed.append(name)
                queue.append(name)

        def cross(edge: Hyperedge, parent: str) -> None:
            crossed.add(edge)
            for name in edge.names:
                give(name, labels[parent], edge, parent)

        for name in self._fresh_names:
            for label in self._seeds.get(name, ()):
                give(name, label, None, "")
            if labels and name not in labels and name not in self._blocked:
                self._fresh_edges += self._edges.get(name, ())
        for edge in dict.fromkeys(self._fresh_edges):
            if (parent := next(filter(labels.__contains__, edge.names), None)) is not None:
                cross(edge, parent)
        while queue:
            name = queue.popleft()
            for edge in self._edges.get(name, ()):
                if edge not in crossed:
                    cross(edge, name)
        self._fresh_names.clear()
        self._fresh_edges.clear()
