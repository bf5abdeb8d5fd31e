"""Joins items by their links and shared names, and chooses what to draw: everything, or one item's neighbourhood."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from logic_actors.model import Binding, Concept, Item, Kind
from transport.console.health import Health
from transport.console.listing import rank, row, text_of
from transport.console.names import code_of, shared_names
from transport.protocol.messages import Json

NAME = "name"
MOST_IN_COLUMN = 16
MOST_STEPS = 4
_LOGIC = (NAME, Kind.RULE, Kind.TRACKED, Kind.BUNDLE)


class GraphNode(NamedTuple):
    """An item or a name. The type tells them apart, since a name may be spelled like an item's id."""

    type: str
    id: str


class Graph:
    def __init__(self, items: Sequence[Item]) -> None:
        self._items = {GraphNode(item.type, item.id): item for item in items}
        self._neighbours: dict[GraphNode, set[GraphNode]] = defaultdict(set)
        names = shared_names(items)
        # A bundle of declarations mentions every name, so drawing it would clutter the picture.
        self._declarations = {
            node for node, item in self._items.items() if node.type == Kind.BUNDLE and not code_of(item)
        }
        for node, item in self._items.items():
            links = [*item.links(), *((NAME, name) for name in names[item.id])]
            for other in map(GraphNode._make, links):
                self._neighbours[node].add(other)
                self._neighbours[other].add(node)

    def has(self, node: GraphNode) -> bool:
        return node in self._neighbours

    def logic_behind(self, item: Item) -> list[str]:
        """Returns the ids of the rules, tracked items and code that a chain of names joins to it, nearest first."""
        start = GraphNode(item.type, item.id)
        reached, queue = {start}, [start]
        for node in queue:
            joined = self._neighbours.get(node, set()) - reached
            found = sorted(other for other in joined if other.type in _LOGIC and other not in self._declarations)
            reached.update(found)
            queue += found
        return [node.id for node in queue[1:] if node.type != NAME]

    def drawing(self, focus: GraphNode | None, health: Health) -> Json:
        """Returns the graph. `edges` and `focus` index into `nodes`. `focus` is None if everything is drawn."""
        shown = [node for node in {**self._items, **self._neighbours} if self._is_drawn(node, health)]
        if focus is None and max(Counter(node.type for node in shown).values(), default=0) > MOST_IN_COLUMN:
            focus = min(shown, key=lambda node: self._rank(node, health))
        nodes = self._around(focus, set(shown), health) if focus else sorted(shown)
        index = {node: position for position, node in enumerate(nodes)}
        edges = [(index[a], index[b]) for a in nodes for b in nodes if a < b and b in self._neighbours.get(a, ())]
        return {
            "nodes": [self._described(node, health) for node in nodes],
            "edges": edges,
            "focus": index[focus] if focus else None,
            "total": len(self._items),
        }

    def _is_drawn(self, node: GraphNode, health: Health) -> bool:
        if node.type == NAME:
            return any(self._is_drawn(user, health) for user in self._neighbours[node])
        return node not in self._declarations or node.id in health.conflict

    def _around(self, focus: GraphNode, shown: set[GraphNode], health: Health) -> list[GraphNode]:
        """Returns the nodes nearest the focus that fit. Ties go to items in trouble, then to less crowded links."""
        chosen, ring = [focus], [focus]
        counts = Counter([focus.type])
        for _ in range(MOST_STEPS):
            links = sorted((self._neighbours.get(node, set()) for node in ring), key=len, reverse=True)
            crowd = {node: len(others) for others in links for node in others.difference(chosen)}
            ring = []
            for node in sorted(crowd, key=lambda node: (self._rank(node, health)[0], crowd[node], node.id)):
                if (node in shown or focus.type == Kind.BUNDLE) and counts[node.type] < MOST_IN_COLUMN:
                    counts[node.type] += 1
                    ring.append(node)
            chosen += ring
        # A name that links fewer than two nodes is left out, unless the focus mentions it.
        kept = set(chosen)
        joining = {node: self._neighbours.get(node, set()) & kept for node in chosen if node.type == NAME}
        kept -= {name for name, users in joining.items() if len(users) < 2 and focus not in (name, *users)}
        return [node for node in chosen if node in kept]

    def _rank(self, node: GraphNode, health: Health) -> tuple[float, int, str]:
        return rank(self._items[node], health) if node in self._items else (float("inf"), 0, node.id)

    def _described(self, node: GraphNode, health: Health) -> Json:
        match item := self._items.get(node):
            case None:
                return {"id": node.id, "type": NAME, "label": node.id}
            case Concept():
                return row(item, health) | {"label": item.concept[:200]}
            case Binding():
                return row(item, health) | {"label": text_of(item)[-200:]}
        return row(item, health) | {"label": item.id}
