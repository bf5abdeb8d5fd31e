"""Finds what may depend on tracked code that was never read. That cannot be compiled, so it is judged by its words."""

import builtins
import keyword
import re

from logic_actors.language.inputs import Lang
from logic_actors.model import Bundle, Expectation, Item, Model, Rule, Tracked
from logic_actors.model.items import joined

_COMMON_WORDS = frozenset([*keyword.kwlist, *vars(builtins), "implies", "Literal", "self"])
_DECLARATION = re.compile(r"\s*(?:#.*|[\w.]+\s*:[^=]*)?")


def dependants(model: Model) -> set[str]:
    """Returns the ids of the bundles, rules and expectations that a chain of shared words joins to such code."""
    unread = [item for item in model.all(Tracked).values() if item.reading is None]
    undefined = {symbol for item in unread for symbol in item.symbols}
    joined_words, found = set(undefined), set[str]()
    words = {id: _words(item) for id, item in model.items.items()}
    while True:
        # A declaration joins no names, so it depends only on the types that it uses.
        new = [
            item
            for id, item in model.items.items()
            if id not in found and words[id] & (undefined if _only_declares(item) else joined_words)
        ]
        if not new:
            return found
        for item in new:
            found.add(item.id)
            if not isinstance(item, Expectation):
                joined_words |= {item.id, *(words[item.id] - _COMMON_WORDS)}
            if isinstance(item, Bundle):
                undefined |= words[item.id] - _COMMON_WORDS


def _words(item: Item) -> set[str]:
    if isinstance(item, Expectation):
        text = " ".join([joined(item.claim or ""), item.of or "", *item.facts])
        return {*re.findall(r"[^\W\d]\w*", text), *filter(None, (item.a_ref, item.b_ref))}
    return set(re.findall(r"[^\W\d]\w*", item.text)) if isinstance(item, Bundle | Rule) else set()


def _only_declares(item: Item) -> bool:
    if not isinstance(item, Bundle) or item.lang is not Lang.PYDECL:
        return False
    return all(map(_DECLARATION.fullmatch, item.text.split("\n")))
