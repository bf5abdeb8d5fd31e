"""Chooses what the graph shows: all of a small session, or the neighbourhood of one item in a large one.

Besides the stored links, items are joined through the names that they share. Those are read off the text, which is
good enough for a picture and needs no solver.
"""

import keyword
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from logic_actors.language.inputs import Lang
from logic_actors.model import Binding, Bundle, Concept, Expectation, Item, Kind, Rule, Tracked
from logic_actors.model.items import joined
from transport.console.health import Health
from transport.console.listing import rank, row, text_of
from transport.protocol.messages import Json

NAME = "name"
MOST_IN_COLUMN = 16
MOST_STEPS = 4
SCANNED_CHARACTERS = 20_000

# Strings, comments, calls and keywords are matched first, so that only the group catches names.
_PYEXPR_NAME = re.compile(
    r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|#.*|\d[\w.]*|"""
    r"""([^\W\d][\w.]*?)\.(?:starts|ends)with *\(|[\w.]++ *\(|([^\W\d][\w.]*(?:\[[^\[\]\n]*\])*)"""
)
_SMT2_NAME = re.compile(r""""[^"]*"|;.*|\(\s*[^\s()]+|[\d:#][^\s()]*|\|([^|]*)\||([^\s()"|;]+)""")
_OTHER_WORDS = "true false implies iff AND OR NOT int float bool str Int Real Bool String"
_NOT_NAMES = {*keyword.kwlist, *_OTHER_WORDS.split()}


class GraphNode(NamedTuple):
    """An item or a name. The type tells them apart, since a name may be spelled like an item's id."""

    type: str
    id: str


class Graph:
    def __init__(self, items: Sequence[Item]) -> None:
        self._items = {GraphNode(item.type, item.id): item for item in items}
        self._neighbours: dict[GraphNode, set[GraphNode]] = defaultdict(set)
        for node, item in self._items.items():
            links = [*item.links(), *((NAME, name) for name in _names(item))]
            for other in map(GraphNode._make, links):
                self._neighbours[node].add(other)
                self._neighbours[other].add(node)

    def drawing(self, focus: GraphNode | None, health: Health) -> Json:
        """Returns the graph. `edges` and `focus` index into `nodes`. `focus` is None if everything is drawn."""
        # A bundle mentions every name that it declares, so drawing it would clutter the picture.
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
            return any(user.type != Kind.BUNDLE or user.id in health.conflict for user in self._neighbours[node])
        return node.type != Kind.BUNDLE or node.id in health.conflict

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


def _names(item: Item) -> Iterable[str]:
    if isinstance(item, Bundle | Rule):
        return _scanned(item.text, item.lang)
    if isinstance(item, Expectation):
        return {*_scanned(joined(item.claim or ""), item.claim_lang), *islice(item.facts, MOST_IN_COLUMN)}
    if isinstance(item, Tracked):
        return [value.name for value in item.values]
    return ()


def _scanned(text: str, lang: Lang | None) -> set[str]:
    pattern = _SMT2_NAME if lang == Lang.SMT2 else _PYEXPR_NAME
    found = {match[match.lastindex] for match in pattern.finditer(text, 0, SCANNED_CHARACTERS) if match.lastindex}
    return found - _NOT_NAMES
