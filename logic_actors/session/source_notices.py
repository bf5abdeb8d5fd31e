"""The warnings about tracked files: what changed in them, what cannot be read, and what could not be seen."""

import ast
from collections.abc import Collection, Iterator, Mapping
from itertools import accumulate

from logic_actors.errors import Notice, WarningCode
from logic_actors.language.values import to_wire
from logic_actors.model import Change, Item, Tracked
from logic_actors.model.items import LOGICAL_KINDS, Record, compact_json
from logic_actors.text import counted, listed, quoted, shortened

MOST_UNREADABLE = 5
MOST_CHANGES = 20
MOST_CHANGE_BYTES = 2000


class SourceNews:
    """The changes that no reply has carried yet. The console may sync a session long before its agent calls."""

    def __init__(self) -> None:
        self._items: dict[str, tuple[Tracked, Tracked]] = {}
        """Each item as it was last reported, and as it is."""
        self.warnings: Collection[Notice] = ()

    def add(self, before: Mapping[str, Item], change: Change, warnings: Collection[Notice]) -> None:
        for id, new in change.items.items():
            old = self._items.pop(id)[0] if id in self._items else before.get(id)
            if isinstance(old, Tracked) and isinstance(new, Tracked) and old.selection() == new.selection():
                self._items[id] = old, new
        # A write that the solver has checked says again what still fails.
        touched = (item or before.get(id) for id, item in change.items.items())
        if change.reset or any(item and item.type in LOGICAL_KINDS for item in touched):
            self.warnings = warnings

    def notices(self) -> list[Notice]:
        pairs, warnings = self._items.values(), self.warnings
        if not (changes := [change for old, new in pairs for change in _changes(old, new)]):
            return list(warnings)
        message = f"Since the last look, {listed(map(_phrase, changes), 4)}."
        for old, new in pairs:
            if old.folder and new.folder != old.folder:
                message += (
                    f" The files were read in {new.folder}, and before that in {old.folder}. If both are in use, "
                    "give each a session of its own."
                )
                break
        sizes = accumulate(len(compact_json(change)) for change in changes[:MOST_CHANGES])
        shown = changes[: max(1, sum(size <= MOST_CHANGE_BYTES for size in sizes))]
        return [Notice(WarningCode.SOURCE_CHANGED, message, {"changes": shown}), *warnings]


def unreadable_notices(items: Collection[Tracked]) -> list[Notice]:
    broken = sorted((item for item in items if item.unreadable), key=lambda item: item.id)
    notices = []
    for item in broken[:MOST_UNREADABLE]:
        message = f"Whatever depends on {quoted(item.id)} is unknown. {item.unreadable}"
        if item is broken[0] and broken[MOST_UNREADABLE:]:
            message += f" In all, {counted(len(broken), 'tracked item')} cannot be read: logic_list shows them."
        notices.append(Notice(WarningCode.SOURCE_UNREADABLE, message, {"id": item.id, "path": item.path}))
    return notices


def unseen_notice(paths: list[str], cause: Exception) -> Notice:
    message = f"This answer is from the last reading of {listed(paths, 3)}, which may have changed since. {cause}"
    return Notice(WarningCode.SOURCE_UNSEEN, message, {"paths": paths[:MOST_CHANGES]})


def _changes(old: Tracked, new: Tracked) -> Iterator[Record]:
    if old.reading is None or new.reading is None:
        return
    place = {"id": new.id, "path": new.path}
    for name, value in new.reading.values.items():
        if repr(before := old.reading.values[name]) != repr(value):
            yield place | {"name": name, "before": to_wire(before), "after": to_wire(value)}
    if old.reading.code != new.reading.code:
        was, now = _definitions(old.reading.code), _definitions(new.reading.code)
        names = [name for name in now | was if was.get(name) != now.get(name)]
        yield from (place | {"name": name} for name in names or new.symbols)


def _definitions(code: str) -> dict[str, list[str]]:
    """Return the lines of each top-level function, class and constant. The code is what `ast.unparse` wrote."""
    lines, found = code.split("\n"), {}
    for node in ast.parse(code).body:
        match node:
            case (
                ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.Assign(targets=[ast.Name(id=name)])
                | ast.AnnAssign(target=ast.Name(id=name))
            ):
                found[name] = lines[node.lineno - 1 : node.end_lineno]
    return found


def _phrase(change: Record) -> str:
    if "after" not in change:
        return f"`{change['name']}` changed in the code of {change['path']}"
    before, after = (shortened(compact_json(change[side]), 40) for side in ("before", "after"))
    return f"`{change['name']}` went from {before} to {after} in {change['path']}"
