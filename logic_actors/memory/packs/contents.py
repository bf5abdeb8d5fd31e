"""What a pack is asked for, and what it may draw on."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from logic_actors.memory.checkpoints.code_state import CodeState
from logic_actors.memory.checkpoints.entries import StoredEntry
from logic_actors.memory.checkpoints.records import Checkpoint
from logic_actors.memory.facts.records import Memory, MemoryKind
from logic_actors.memory.packs.overtaking import LaterRecords, Record, later_entries
from logic_actors.memory.project_catalog import Project

Dated = TypeVar("Dated", StoredEntry, Memory, Checkpoint, "OpenTask")

UNDER_THE_STEP = 5
"""How many later records are shown with a next step."""
_WINDOW_DAYS = {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}


@dataclass(frozen=True, slots=True)
class PackRequest:
    project: Project | None
    most_bytes: int
    agent: str
    code: CodeState | None
    """Where the reader works, if it is in a repository that we can see."""
    task: str | None = None
    """None for `resume`."""
    hint: str = ""
    since: str | None = None


@dataclass(frozen=True, slots=True)
class OpenTask:
    checkpoint: Checkpoint
    """Its last one, without the entries."""
    loops: Sequence[StoredEntry]
    """Its first few blockers and questions."""
    more_loops: int

    @property
    def time(self) -> float:
        return self.checkpoint.time


@dataclass(frozen=True)
class PackContents:
    checkpoint: Checkpoint | None = None
    """The leading task's last checkpoint, without what was replaced."""
    overtaken_by: Checkpoint | None = None
    """The task's last checkpoint, if the reader asked for an earlier one."""
    last_step: Checkpoint | None = None
    """The task's last checkpoint that gave a next step, if `checkpoint` gives none."""
    last_files: Checkpoint | None = None
    """The task's last checkpoint that named files, if `checkpoint` names none."""
    since_next_step: Sequence[Record] = ()
    loops: Sequence[StoredEntry] = ()
    """The task's blockers and questions that `checkpoint` does not repeat."""
    earlier: Sequence[StoredEntry] = ()
    """The other findings of the task's earlier checkpoints, and files or commands if `checkpoint` has none."""
    elsewhere: Sequence[StoredEntry] = ()
    """Findings of other tasks."""
    notes: Sequence[StoredEntry] = ()
    """Those that no checkpoint holds yet."""
    claims: Sequence[StoredEntry] = ()
    """Entries whose claim was proved. Any of them may have stopped being true."""
    pinned: Sequence[Memory] = ()
    memories: Sequence[Memory] = ()
    later: LaterRecords = field(default_factory=dict)
    tasks: Sequence[OpenTask] = ()
    auto_records: Sequence[Checkpoint] = ()
    has_tasks: bool = False
    queued: int = 0
    unread: dict[str, int] = field(default_factory=dict)
    """How many more there are, by the noun of their section."""
    doubt: str = ""
    """Why the leading task may not be the reader's."""
    gaps: Sequence[str] = ()
    """What the question asks that the record does not answer."""
    remarks: Sequence[str] = ()

    def entries(self) -> list[StoredEntry]:
        own = self.checkpoint.entries if self.checkpoint else ()
        return [entry for entry in (*own, *self.earlier, *self.elsewhere, *self.notes) if entry.finding]

    def claimed(self) -> list[StoredEntry]:
        """Return the entries that have a claim, in the order in which to check them."""
        own = self.checkpoint.entries if self.checkpoint else ()
        on_step = [record for record in self.since_next_step if isinstance(record, StoredEntry)]
        entries = (*own, *self.claims, *self.entries(), *later_entries(self.later), *on_step)
        return list({entry.id: entry for entry in entries if entry.claim}.values())


def within_window(contents: PackContents, since: str | None) -> PackContents:
    """Hide records older than `since`, but not the leading checkpoint, open loops, pins, preferences or claims."""
    if since not in _WINDOW_DAYS:
        return contents
    start = time.time() - _WINDOW_DAYS[since] * 86400
    seen: list[bool] = []

    def recent(items: Sequence[Dated], exempt: Callable[[Dated], bool] = lambda _: False) -> list[Dated]:
        seen.extend(item.time >= start for item in items if not exempt(item))
        return [item for item in items if item.time >= start or exempt(item)]

    narrowed = replace(
        contents,
        memories=recent(contents.memories, lambda memory: memory.kind == MemoryKind.PREFERENCE),
        notes=recent(contents.notes),
        earlier=recent(contents.earlier),
        elsewhere=recent(contents.elsewhere),
        tasks=recent(contents.tasks),
        auto_records=recent(contents.auto_records),
    )
    if all(seen):
        return contents
    if not any(seen) and not (contents.checkpoint and contents.checkpoint.time >= start):
        return replace(contents, remarks=[*contents.remarks, "`since` would hide everything, so all is shown."])
    hidden = f"`since` hides {seen.count(False)} from before the last {since}."
    return replace(narrowed, remarks=[*contents.remarks, hidden])
