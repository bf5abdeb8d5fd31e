"""Reads past revisions from the journal. It blocks, and needs no lock: a line never changes once it is written."""

from collections import deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from heapq import nsmallest

from logic_actors.errors import Code, ToolError
from logic_actors.model.items import Item, Record
from logic_actors.model.model import Model, State
from logic_actors.model.views import Detail, view
from logic_actors.store import journal
from logic_actors.store.disk import Disk, StoreError, store_error
from logic_actors.store.journal import JournalEntry, Scan

MOST_IDS_SHOWN = 20


class History:
    def __init__(self, disk: Disk, path: str) -> None:
        self._disk = disk
        self._path = path

    def entries(self, newest: int, count: int) -> list[Record]:
        """Return up to `count` entries, from revision `newest` back."""
        with self._scanned() as scan:
            lines = [line for line in reversed(scan.lines) if line.revision <= newest and not line.is_base]
            steps = journal.read(self._disk, self._path, lines[:count])
            return [_summary(step) for step in steps if isinstance(step, JournalEntry)]

    def entries_of(self, id: str, newest: int, count: int) -> list[Record]:
        """Return up to `count` entries that touched one item, newest first, each with the item as it was then."""
        found: deque[Record] = deque(maxlen=count)
        with self._scanned() as scan:
            self._require_whole(scan)
            for model, entry in self._steps(scan, newest):
                if entry and id in entry.change.items:
                    item = entry.change.items[id]
                    found.appendleft(_summary(entry) | ({"item": view(model, item, Detail.FULL)} if item else {}))
        return list(found)

    def changes(self, wanted: Mapping[int, Collection[str]]) -> dict[int, dict[str, tuple[Item | None, Item | None]]]:
        """Return, for the ids wanted of each revision, the item as it was before that revision and after it."""
        found = {}
        before: dict[str, Item | None] = {}
        with self._scanned() as scan:
            self._require_whole(scan)
            for model, entry in self._steps(scan, max(wanted, default=0)):
                if entry and entry.revision in wanted:
                    found[entry.revision] = {id: (before.get(id), model.items.get(id)) for id in wanted[entry.revision]}
                before = {id: model.items.get(id) for id in wanted.get(model.revision + 1, ())}
        return found

    def ids(self, newest: int) -> set[str]:
        """Return every id that any revision up to `newest` held."""
        held: set[str] = set()
        with self._scanned() as scan:
            for model, entry in self._steps(scan, newest):
                held.update(entry.change.items if entry else [*model.items, *model.retired])
        return held

    def model_at(self, revision: int, newest: int) -> Model:
        with self._scanned() as scan:
            self._require_whole(scan)
            oldest = scan.oldest if scan.highest >= newest else newest
            if not oldest <= revision <= newest:
                raise ToolError(
                    Code.INVALID_REQUEST,
                    f"Revision {revision} cannot be restored: this session has revisions {oldest} to {newest}.",
                    {"oldest": oldest, "revision": newest},
                )
            return journal.replay(self._disk, self._path, [line for line in scan.lines if line.revision <= revision])

    def _require_whole(self, scan: Scan) -> None:
        if not scan.is_whole:
            what = f"{self._path} is damaged, so past revisions cannot be rebuilt. The present model is whole."
            advice = "Restore the file from a backup, or go on: history starts again with the next write."
            raise StoreError(what, advice, file=self._path)

    def _steps(self, scan: Scan, newest: int) -> Iterator[tuple[Model, JournalEntry | None]]:
        """Yield the model after each line, with the line's entry. A base line has no entry."""
        model = Model()
        for step in journal.read(self._disk, self._path, [line for line in scan.lines if line.revision <= newest]):
            if isinstance(step, State):
                yield (model := Model(step)), None
            else:
                model.apply(step.change)
                yield model, step

    @contextmanager
    def _scanned(self) -> Iterator[Scan]:
        try:
            yield journal.scan(self._disk, self._path) if self._disk.stamp(self._path) else Scan()
        except OSError as error:
            raise store_error("read", self._path, error) from None


def _summary(entry: JournalEntry) -> Record:
    changed = nsmallest(MOST_IDS_SHOWN, entry.change.items)
    summary: Record = {"revision": entry.revision, "time": entry.time, "tool": entry.tool}
    return summary | ({"changed": changed} if changed else {}) | {"changed_count": len(entry.change.items)}
