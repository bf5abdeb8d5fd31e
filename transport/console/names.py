"""Reads the names that items share off their text, which is good enough to find one's way and needs no solver."""

import keyword
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

from logic_actors.language.inputs import Lang
from logic_actors.model import Bundle, Expectation, Item, Rule, Tracked
from logic_actors.model.items import joined

SCANNED_CHARACTERS = 20_000
MOST_FACTS = 16

# Strings, comments, calls and keywords are matched first, so that only the group catches names.
_PYEXPR_NAME = re.compile(
    r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|#.*|\d[\w.]*|"""
    r"""([^\W\d][\w.]*?)\.(?:starts|ends)with *\(|[\w.]++ *\(|([^\W\d][\w.]*(?:\[[^\[\]\n]*\])*)"""
)
_SMT2_NAME = re.compile(r""""[^"]*"|;.*|\(\s*[^\s()]+|[\d:#][^\s()]*|\|([^|]*)\||([^\s()"|;]+)""")
_WORD = re.compile(r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|#.*|(\w+)""")
_DEFINITION = re.compile(r"^(?:(?:def|class) +(\w+)|(\w+) *+(?::[^=\n]*+)?=)", re.MULTILINE)
_OTHER_WORDS = "true false implies iff AND OR NOT int float bool str Int Real Bool String"
_NOT_NAMES = {*keyword.kwlist, *_OTHER_WORDS.split()}


def code_of(item: Item) -> str:
    """Returns the Python code of a bundle or a tracked item, or an empty string."""
    if isinstance(item, Tracked):
        return item.reading.code if item.reading else ""
    return item.text if isinstance(item, Bundle) and item.lang is Lang.PYTHON else ""


def definitions(code: str) -> dict[str, int]:
    """Returns the line of each top-level function, class and constant."""
    matches = enumerate(map(_DEFINITION.match, code.split("\n")), 1)
    return {match[1] or match[2]: line for line, match in matches if match}


def shared_names(items: Sequence[Item]) -> dict[str, set[str]]:
    """Returns each item's names, by id. A name that code defines counts only if another item uses it."""
    defined = {name for item in items for name in definitions(code_of(item))}
    used = {item.id: defined.intersection(_WORD.findall(_python_of(item))) if defined else set() for item in items}
    users = Counter(name for names in used.values() for name in names)
    return {item.id: {*_variables(item), *(name for name in used[item.id] if users[name] > 1)} for item in items}


def _python_of(item: Item) -> str:
    if isinstance(item, Expectation):
        return f"{item.of or ''} {joined(item.claim or '')}"
    return item.text if isinstance(item, Rule) else code_of(item)


def _variables(item: Item) -> Iterable[str]:
    if isinstance(item, Bundle | Rule) and item.lang is not Lang.PYTHON:
        return _scanned(item.text, item.lang)
    if isinstance(item, Expectation) and not item.of:
        return {*_scanned(joined(item.claim or ""), item.claim_lang), *islice(item.facts, MOST_FACTS)}
    if isinstance(item, Tracked):
        return [value.name for value in item.values]
    return ()


def _scanned(text: str, lang: Lang | None) -> set[str]:
    pattern = _SMT2_NAME if lang == Lang.SMT2 else _PYEXPR_NAME
    found = {match[match.lastindex] for match in pattern.finditer(text, 0, SCANNED_CHARACTERS) if match.lastindex}
    return found - _NOT_NAMES
