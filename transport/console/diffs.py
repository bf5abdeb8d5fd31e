"""Says what a revision did to each item, field by field."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from difflib import unified_diff
from itertools import islice

from logic_actors.errors import ToolError
from logic_actors.language.values import to_wire
from logic_actors.model import Expectation, Item, Tracked
from logic_actors.text import shortened
from transport.protocol.messages import Json

ITEMS_OF_A_REVISION = 5
MOST_LINES = 40
LINE_CHARACTERS = 2000
_MAPS = ("facts", "values_read")

ReadChanges = Callable[[Mapping[int, Collection[str]]], Mapping[int, Mapping[str, tuple[Item | None, Item | None]]]]
"""A session's `history.changes`."""


def with_diffs(read_changes: ReadChanges, entries: Sequence[Json], only: str | None) -> list[Json]:
    """Gives each entry the `diffs` of its first few items, or of that one. It blocks, and reads the whole journal."""
    wanted = {each["revision"]: [only] if only else each.get("changed", [])[:ITEMS_OF_A_REVISION] for each in entries}
    try:
        changes = read_changes(wanted)
    except ToolError:
        return list(entries)  # A damaged journal still has its list of revisions.
    return [
        entry | {"diffs": [_diff(*pair) for pair in changes.get(entry["revision"], {}).values() if any(pair)]}
        for entry in entries
    ]


def _diff(before: Item | None, after: Item | None) -> Json:
    item = after or before
    assert item
    old, new = _fields(before), _fields(after)
    fields = []
    for name in new | old:
        if lines := list(_changed_lines(old.get(name, []), new.get(name, []))):
            shown = [shortened(line, LINE_CHARACTERS) for line in lines[:MOST_LINES]]
            fields.append({"name": name, "lines": shown, "more": len(lines) - len(shown)})
    change = "changed" if before and after else "added" if after else "removed"
    return {"id": item.id, "type": item.type, "change": change, "fields": fields}


def _changed_lines(old: list[str], new: list[str]) -> Iterator[str]:
    """Yields the lines of a unified diff, with a bare `@` between its hunks."""
    return ("@" if line.startswith("@") else line for line in islice(unified_diff(old, new, n=2), 3, None))


def _fields(item: Item | None) -> dict[str, list[str]]:
    """Returns all that is stored of the item, as lines of text by field."""
    if item is None:
        return {}
    record = {name: value for name, value in item.record().items() if name not in ("id", "type")}
    if isinstance(item, Expectation):
        del record["lang"]
        record = record.pop("content") | record
    if isinstance(item, Tracked) and item.reading:
        values = {name: to_wire(value) for name, value in item.reading.values.items()}
        record |= {"reading": None, "values_read": values, "code": item.reading.code}
    record |= {"motivation": item.motivation.rationale, "prompted_by": item.motivation.motivated_by}
    return {name: _lines(value, name in _MAPS) for name, value in record.items() if value}


def _lines(value: object, is_map: bool = False) -> list[str]:
    if isinstance(value, dict):
        pairs = [f"{name} = {json.dumps(each, ensure_ascii=False)}" for name, each in value.items()]
        return pairs if is_map else [", ".join(pairs)]
    if isinstance(value, list):
        return [line for each in value for line in _lines(each)]
    return str(value).split("\n")
