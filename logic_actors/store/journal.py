"""Encodes the lines of the journal, finds the intact ones, and replays them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from logic_actors.errors import Code
from logic_actors.model.items import Item, compact_json
from logic_actors.model.model import Change, Model, State
from logic_actors.model.records import format_of, member, parse_json, read_sorts, read_typed_item, stored_json
from logic_actors.store import frames, snapshot
from logic_actors.store.disk import Disk, StoreError

# JSON never holds this byte. A block that was allocated but not written before the power went reads as a run of them.
_UNWRITTEN = b"\0" * 8


class JournalLine(NamedTuple):
    checksum: str
    revision: int
    start: int
    end: int
    is_base: bool
    """Whether it holds a whole model, and not a change."""


class JournalEntry(NamedTuple):
    revision: int
    time: str
    tool: str
    change: Change


@dataclass
class Scan:
    lines: list[JournalLine] = field(default_factory=list)
    """The last run of intact lines whose revisions follow one another."""
    highest: int = -1
    """The highest revision of any intact line."""
    size: int = 0
    damaged_line: int | None = None
    """The number of the first line that is damaged or out of order. A torn last line does not count."""
    ends_damaged: bool = False
    """Whether there is damage after `lines`, where it may hide later revisions."""
    torn: bool = False
    """Whether it ends in part of a line: a write that was never acknowledged."""
    lacks_newline: bool = False
    """Whether the last intact line lacks its newline."""

    @property
    def is_whole(self) -> bool:
        """Whether every revision in the journal can be rebuilt without the snapshot."""
        return self.damaged_line is None and all(line.is_base or line.revision == 1 for line in self.lines[:1])

    @property
    def oldest(self) -> int:
        """The revision that `lines` start from."""
        return self.lines[0].revision - (not self.lines[0].is_base) if self.lines else 0

    def find(self, line: JournalLine) -> int | None:
        """Return the index of a line that was seen earlier, perhaps at another offset, or None if it is gone."""
        index = line.revision - self.lines[0].revision if self.lines else -1
        return index if 0 <= index < len(self.lines) and self.lines[index].checksum == line.checksum else None


def encode(entry: JournalEntry) -> bytes:
    change = entry.change
    members = [f'"time":"{entry.time}"', f'"tool":{compact_json(entry.tool)}']
    if change.reset:
        members.append('"reset":true')
    if change.sorts is not None:
        members.append(f'"symbols":{compact_json(dict(change.sorts))}')
    if removed := [id for id, item in change.items.items() if item is None]:
        members.append(f'"remove":{compact_json(removed)}')
    if records := [stored_json(item) for item in change.items.values() if item]:
        members.append(f'"set":[{",".join(records)}]')
    return frames.seal(format_of(change.items.values()), entry.revision, ",".join(members))


def line_of(text: bytes, start: int, path: str) -> JournalLine | None:
    """Describe one line, with or without its ending. Return None if it is not intact."""
    frame = frames.unseal(text.rstrip(b"\r\n"), path)
    if frame is None:
        return None
    is_base = not text.startswith(b'"time":', frame.members_at)
    return JournalLine(frame.checksum, frame.revision, start, start + len(text), is_base)


def scan(disk: Disk, path: str, start: int = 0) -> Scan:
    """Verify the checksum of each line from offset `start`, without parsing the JSON."""
    found = Scan(size=start)
    bad_number, bad_count, bad_text = 0, 0, b""
    with disk.reader(path) as file:
        file.seek(start)
        for number, text in enumerate(file, 1):
            offset, found.size = found.size, found.size + len(text)
            line = line_of(text, offset, path)
            if line is None and not text.endswith(b"\n"):
                # Only its newline may have been damaged.
                line = line_of(text[:-1], offset, path)
                found.torn = line is not None
            if line is None:
                if not text.isspace():
                    bad_number, bad_count, bad_text = bad_number or number, bad_count + 1, text
                continue
            follows = not found.lines or (line.revision == found.lines[-1].revision + 1 and not line.is_base)
            if bad_count or not follows:
                found.damaged_line = found.damaged_line or bad_number or number
                found.lines, bad_number, bad_count = [], 0, 0
            found.lines.append(line)
            found.highest = max(found.highest, line.revision)
            found.lacks_newline = not text.endswith(b"\n")
    if bad_count == 1 and _is_torn(bad_text, is_first=not found.lines):
        found.torn = True
    elif bad_count:
        found.damaged_line = found.damaged_line or bad_number
        found.ends_damaged = True
    return found


def _is_torn(text: bytes, is_first: bool) -> bool:
    """Return whether a bad last line is an unfinished write. One that looks complete may have been acknowledged."""
    if is_first and not frames.OPENING.startswith(text[: len(frames.OPENING)].partition(b"\0")[0]):
        return False
    unfinished = not text.endswith(b"\n") or text.startswith(b"\0") or _UNWRITTEN in text
    return unfinished and text.count(frames.OPENING) <= 1


def read(disk: Disk, path: str, lines: Sequence[JournalLine]) -> Iterator[JournalEntry | State]:
    if not lines:
        return
    with disk.reader(path) as file:
        for line in lines:
            file.seek(line.start)
            text = file.read(line.end - line.start)
            if line_of(text, line.start, path) != line:
                raise StoreError(f"{path} was trimmed while it was being read.", "Try again.", Code.BUSY)
            try:
                document = parse_json(text)
                step = snapshot.read_state(document) if line.is_base else _entry(line, document)
            except ValueError as error:
                what = f"{path} cannot be read at revision {line.revision}: {error}."
                raise StoreError(what, "Restore the session from a backup.", file=path) from None
            yield step


def replay(disk: Disk, path: str, lines: Sequence[JournalLine], start: State | None = None) -> Model:
    model = Model(start)
    for step in read(disk, path, lines):
        if isinstance(step, State):
            model = Model(step)
        else:
            model.apply(step.change)
    return model


def _entry(line: JournalLine, document: dict[str, object]) -> JournalEntry:
    items: dict[str, Item | None] = dict.fromkeys(map(str, member(document, "remove", list, [])))
    items |= {item.id: item for item in map(read_typed_item, member(document, "set", list, []))}
    sorts = read_sorts(document) if "symbols" in document else None
    change = Change(items, sorts, member(document, "reset", bool, False))
    return JournalEntry(line.revision, member(document, "time", str), member(document, "tool", str), change)
