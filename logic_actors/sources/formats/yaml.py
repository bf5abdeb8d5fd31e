"""YAML, built from PyYAML's events. No tag is ever constructed, and aliases are shared, never expanded."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from logic_actors.sources.formats.tree import (
    MOST_DEPTH,
    Array,
    Branch,
    Entry,
    Leaf,
    Undetermined,
    add_once,
    null,
    too_deep,
)
from logic_actors.sources.readings import ReadError

MOST_ALIASED_ENTRIES = 1_000_000
_STANDARD_TAG = re.compile(r"!|tag:yaml\.org,2002:(?:str|int|float|bool|map|seq)")
_OLD_BOOLEAN = re.compile(r"[yYnN]|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF")
_BASE_60 = re.compile(r"[-+]?[0-9][0-9_]*+(?::[0-5]?[0-9])++(?:\.[0-9_]*)?")
_MERGE = Undetermined("It is a merge key.", 0)


def parse(text: str) -> Entry:
    try:
        documents = list(_TreeBuilder(text).documents())
    except yaml.MarkedYAMLError as error:
        line = (error.problem_mark or error.context_mark).line + 1
        if "nesting depth" in (error.problem or ""):  # libyaml looks ahead, and so can reach its own limit first.
            raise too_deep(line) from None
        start = error.context_mark.line + 1 if error.context_mark else line
        part = f", in the part that starts on line {start}" if start != line else ""
        hint = " If it is a template, track the file that holds its values." if "{{" in text else ""
        tabs = " YAML cannot be indented with tabs." if re.search(r"(?m)^ *\t", text) else ""
        raise ReadError(f"The file is not valid YAML{part}.{tabs or hint}", line) from None
    except yaml.YAMLError:
        raise ReadError("The file is not valid YAML: it holds a control character.") from None
    if len(documents) > 1:
        return Array(documents, 1)
    return documents[0] if documents else Branch({}, 1)


class _TreeBuilder:
    def __init__(self, text: str) -> None:
        self._events: Iterator[Any] = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self._anchors: dict[str, tuple[Entry, int]] = {}
        self._size = 0
        """How many entries there would be so far, with every alias expanded."""
        self._most_size = len(text) + MOST_ALIASED_ENTRIES

    def documents(self) -> Iterator[Entry]:
        """Skips empty documents, such as the one after a last `---`."""
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors.clear()
                first = next(self._events)
                if not isinstance(first, yaml.ScalarEvent) or first.value:
                    yield self._entry(first, 0)

    def _entry(self, event: Any, depth: int) -> Entry:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor, line)
        if depth > MOST_DEPTH:
            raise too_deep(line)
        size_before = self._size
        self._size += 1
        self._anchors.pop(event.anchor, None)
        entry: Entry
        if isinstance(event, yaml.ScalarEvent):
            entry = _scalar(event, line)
        elif isinstance(event, yaml.SequenceStartEvent):
            entry = Array(self._children(depth), line)
        else:
            entry = _mapping(self._children(depth), line)
        if event.tag and not _STANDARD_TAG.fullmatch(event.tag):
            entry = Undetermined("It has a tag, so its value is up to the program that loads the file.", line)
        if event.anchor:
            self._anchors.setdefault(event.anchor, (entry, self._size - size_before))
        return entry

    def _children(self, depth: int) -> list[Entry]:
        children = []
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            children.append(self._entry(event, depth + 1))
        return children

    def _alias(self, anchor: str, line: int) -> Entry:
        if anchor not in self._anchors:
            raise ReadError("The file is not valid YAML: an alias has no anchor before it, or is inside it.", line)
        entry, size = self._anchors[anchor]
        self._size += size
        if self._size > self._most_size:
            raise ReadError(f"The file's aliases expand to more than {MOST_ALIASED_ENTRIES:,} entries.", line)
        return entry


def _scalar(event: Any, line: int) -> Entry:
    text = event.value
    if event.style or event.tag:
        return Leaf(text, line)
    if text in ("", "~", "null", "Null", "NULL"):
        return null(line)
    if text == "<<":
        return _MERGE
    if _OLD_BOOLEAN.fullmatch(text):
        return Leaf(text, line, "It is a boolean in YAML 1.1 and text in YAML 1.2. Write true or false.")
    if _BASE_60.fullmatch(text):
        return Leaf(text, line, "It is a number in base 60 in YAML 1.1, and text in YAML 1.2.")
    return Leaf(text, line)


def _mapping(children: list[Entry], line: int) -> Entry:
    own: dict[str, Entry] = {}
    merges = []
    for key, value in zip(children[::2], children[1::2], strict=True):
        if key is _MERGE:
            merges.append(value.items if isinstance(value, Array) else [value])
        elif isinstance(key, Leaf):
            add_once(own, key.text, value)
        elif isinstance(key, Branch):
            return Undetermined("It is a template, so its value is not in the file.", key.line)
    merged: dict[str, Entry] = {}
    for sources in merges:
        inherited: dict[str, Entry] = {}
        for source in reversed(sources):
            if not isinstance(source, Branch):
                return Undetermined("It merges something that is not a plain mapping.", line)
            inherited.update(source.entries)
        for name, value in inherited.items():
            add_once(merged, name, value)
    return Branch(merged | own, line)
