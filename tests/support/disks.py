"""Disks that fail and lose power, over real files, and a bare writer to try them with."""

import errno
import os
import random
from pathlib import Path
from typing import Any

from logic_actors.language.inputs import Lang
from logic_actors.limits import Limits
from logic_actors.model import Change, Model, Motivation, Rule
from logic_actors.model.draft import Draft
from logic_actors.model.edits import RuleEdit
from logic_actors.store import compaction
from logic_actors.store.disk import Disk
from logic_actors.store.journal import JournalEntry
from logic_actors.store.paths import SessionPaths
from logic_actors.store.recovery import Recovered
from logic_actors.store.session_store import SessionStore

CALLS = ("stamp", "reader", "open", "write", "truncate", "sync", "replace", "remove", "make_folder", "sync_folder")


class PowerCut(BaseException):
    pass


class FaultyDisk(Disk):
    """Fails on request. Its syncs only note what would survive, which is also much quicker than a real one."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.calls = 0
        self.struck = False
        self._fault: tuple[int, bool, BaseException] | None = None
        # Open descriptors keep each inode's number from being used again.
        self._pinned: dict[int, Any] = {}
        self._synced_content: dict[int, bytes] = {}
        self._synced_names: dict[Path, dict[str, int]] = {}
        for name in CALLS:
            setattr(self, name, self._guarded(name, getattr(self, name)))
        for path in [root, *root.rglob("*")]:
            if path.is_dir():
                self._synced_names[path] = self._names(path)
            else:
                self._synced_content[path.stat().st_ino] = path.read_bytes()

    def fail(self, call: int, *, for_good: bool = False, error: BaseException | None = None) -> None:
        """Fails the call that many from now."""
        self.struck = False
        self._fault = (self.calls + call, for_good, error or OSError(errno.EIO, "Input/output error"))

    def heal(self) -> None:
        self._fault = None

    def sync(self, descriptor: int) -> None:
        inode = os.fstat(descriptor).st_ino
        self._synced_content[inode] = self._content(inode)

    def sync_folder(self, path: str) -> None:
        if Path(path).is_relative_to(self.root):
            self._synced_names[Path(path)] = self._names(Path(path))

    def open(self, path: str, flags: int) -> int:
        descriptor = super().open(path, flags)
        self._pin(Path(path))
        return descriptor

    def lose_power(self, rng: random.Random, target: Path, folder: Path | None = None) -> Path:
        """Writes out what might be found afterwards: each unsynced name and write is kept, dropped or garbled."""
        folder = folder or self.root
        target.mkdir()
        synced, now = self._synced_names.get(folder, {}), self._names(folder)
        for name in sorted(synced.keys() | now.keys()):
            inode = rng.choice([synced, now]).get(name)
            if inode is not None and (folder / name).is_dir():
                self.lose_power(rng, target / name, folder / name)
            elif inode is not None:
                (target / name).write_bytes(_remains(rng, self._synced_content.get(inode, b""), self._content(inode)))
        return target

    def close(self) -> None:
        for file in self._pinned.values():
            file.close()

    def _guarded(self, name: str, call: Any) -> Any:
        def guarded(*arguments: Any) -> Any:
            self.calls += 1
            if self._fault and (self.calls == self._fault[0] or (self._fault[1] and self.calls > self._fault[0])):
                if name == "write" and not self.struck:
                    call(arguments[0], arguments[1][: len(arguments[1]) // 2])
                self.struck = True
                raise self._fault[2]
            return call(*arguments)

        return guarded

    def _pin(self, path: Path) -> int:
        inode = path.stat().st_ino
        if path.is_file() and inode not in self._pinned:
            self._pinned[inode] = path.open("rb", buffering=0)
        return inode

    def _names(self, folder: Path) -> dict[str, int]:
        return {path.name: self._pin(path) for path in folder.iterdir()}

    def _content(self, inode: int) -> bytes:
        self._pinned[inode].seek(0)
        return bytes(self._pinned[inode].read())


def _remains(rng: random.Random, synced: bytes, written: bytes) -> bytes:
    if not written.startswith(synced) or written == synced:
        return rng.choice([synced, written])
    cut = rng.randrange(len(synced), len(written))
    hole = written[:cut] + bytes(len(written[cut : cut + 64])) + written[cut + 64 :]
    return rng.choice([synced, written, written[:cut], hole])


class Writer:
    """Drives one session's store as its actor would, with no solver and no event loop."""

    def __init__(self, store: Path, disk: Disk | None = None, keep: int = 1000) -> None:
        self.paths = SessionPaths(store, "s")
        self.snapshot, self.journal = Path(self.paths.snapshot), Path(self.paths.journal)
        self._limits = Limits(history_revisions=keep)
        self._store = SessionStore(disk or Disk(), self.paths)
        self._model = Model()

    def model(self) -> Model:
        if self._store.has_moved():
            news = self._store.catch_up()
            if isinstance(news, Recovered):
                self._model = news.model
            else:
                for entry in news:
                    self._model.apply(entry.change)
        return self._model

    def rules(self) -> dict[str, str]:
        return {id: rule.text for id, rule in self.model().all(Rule).items()}

    def write(self, **rules: str | None) -> None:
        draft = Draft(self.model(), self._limits, 1.5)
        for id, text in rules.items():
            if text is None:
                draft.remove(Rule.type, id)
            else:
                RuleEdit(id, text, Motivation("why"), Lang.PYEXPR).apply(draft)
        self._append(draft.finish())

    def append(self, change: Change) -> None:
        self.model()
        self._append(change)

    def _append(self, change: Change) -> None:
        entry = JournalEntry(self._model.revision + 1, "2026-01-01T00:00:00.000Z", "test", change)
        self._store.append(self._model, entry)
        self._model.apply(change)

    def compact(self) -> None:
        state = self.model().state()
        if self._store.place:
            compaction.compact(self._store.disk, self.paths, self._limits, state, self._store.place)
