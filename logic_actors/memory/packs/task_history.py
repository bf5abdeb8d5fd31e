"""Reads one task as it stands: its checkpoint, what earlier ones left, and what has been said since."""

from collections.abc import Mapping
from dataclasses import replace

from logic_actors.memory.checkpoints import tasks
from logic_actors.memory.checkpoints.entries import (
    NOTES,
    OPEN_LOOPS,
    EntryKind,
    EntryRole,
    StoredEntry,
    current_entries,
)
from logic_actors.memory.checkpoints.records import Checkpoint, select_checkpoints, with_entries
from logic_actors.memory.checkpoints.tasks import Task
from logic_actors.memory.database import Database
from logic_actors.memory.packs.contents import OpenTask, PackContents
from logic_actors.memory.packs.overtaking import since_next_step

# Up to this many entries of a kind stay newest first. More may not all fit, so those that match the topic go first.
_IN_ORDER = 15
_LOOKED_BACK = 50
_LOOPS_OF_ANOTHER_TASK = 2


def last_checkpoint(db: Database, task: Task) -> Checkpoint:
    [checkpoint] = select_checkpoints(db, "id = ?", (task.latest,))
    return checkpoint


def checkpoint_alone(db: Database, checkpoint: Checkpoint) -> Checkpoint:
    """Return the checkpoint with those of its entries that have not been replaced."""
    return replace(checkpoint, entries=[one for one in with_entries(db, checkpoint).entries if not one.replaced_by])


def task_history(db: Database, task: Task, most: int, bearing: Mapping[int, int]) -> PackContents:
    """`most` bounds each list. `bearing` gives the place of each finding that matches the reader's topic."""
    last = checkpoint_alone(db, last_checkpoint(db, task))
    stated = {entry.finding for entry in last.entries}
    matching = current_entries(db, tasks.findings_among(db, task, bearing))
    unread: dict[str, int] = {}

    def place(entry: StoredEntry) -> int:
        return bearing.get(entry.finding or 0, len(bearing))

    def earlier(noun: str, roles: tuple[EntryRole, ...], limit: int) -> list[StoredEntry]:
        own = sum(entry.role in roles for entry in last.entries)
        newest = tasks.task_entries(db, task, roles, limit + own)
        if roles[0] not in OPEN_LOOPS:
            # The project's last statement of a finding has the newest verdict on its claim.
            wanted = [*newest, *(entry for entry in matching if entry.role in roles)]
            newest = current_entries(db, (entry.finding or 0 for entry in wanted))
        unread[noun] = tasks.count_entries(db, task, roles) - len(newest)
        kept = [entry for entry in newest if entry.finding not in stated]
        return sorted(kept, key=place) if len(kept) > _IN_ORDER else kept

    loops = [*earlier("blocker", (EntryRole.BLOCKER,), most), *earlier("question", (EntryRole.QUESTION,), most)]
    findings = [
        *earlier("dead end", (EntryRole.DEAD_END,), most),
        *earlier("decision", (EntryRole.DECISION,), max(most // 4, _IN_ORDER)),
        *earlier("verified entry", (EntryRole.VERIFIED,), max(most // 40, 3)),
        *earlier("note", NOTES, max(most // 20, 5)),
    ]
    if len(last.of_kind(EntryKind.FAILED)) > _IN_ORDER:
        last = replace(last, entries=sorted(last.entries, key=lambda e: place(e) if e.kind == EntryKind.FAILED else 0))
    last_step = None if last.next or last.done else _last_step(db, last)
    given = {kind: _last_with(db, last, kind) for kind in (EntryKind.FILE, EntryKind.COMMAND) if not last.of_kind(kind)}
    return PackContents(
        last,
        last_step=last_step,
        last_files=given.get(EntryKind.FILE),
        since_next_step=since_next_step(db, last_step or last),
        loops=loops,
        earlier=[*findings, *(entry for kind, one in given.items() if one for entry in one.of_kind(kind))],
        unread=unread,
    )


def _last_with(db: Database, last: Checkpoint, kind: EntryKind) -> Checkpoint | None:
    """Return the last of the task's recent checkpoints that has entries of a kind."""
    condition = """id IN (
        SELECT id FROM checkpoints INDEXED BY checkpoints_by_task WHERE project = ? AND task_fingerprint = ?
            AND NOT auto ORDER BY time DESC, id DESC LIMIT ?
    ) AND EXISTS (SELECT 1 FROM entries WHERE checkpoint = c.id AND kind = ?) ORDER BY time DESC, id DESC LIMIT 1"""
    found = select_checkpoints(db, condition, (last.project_id, last.task_fingerprint, _LOOKED_BACK, kind))
    return with_entries(db, found[0]) if found else None


def _last_step(db: Database, last: Checkpoint) -> Checkpoint | None:
    """Return the task's last checkpoint with a next step, unless the task has been done since."""
    condition = """id = (
        SELECT id FROM checkpoints INDEXED BY checkpoints_by_task WHERE project = ? AND task_fingerprint = ?
            AND NOT auto AND (next != '' OR done) ORDER BY time DESC, id DESC LIMIT 1
    ) AND NOT done"""
    return next(iter(select_checkpoints(db, condition, (last.project_id, last.task_fingerprint))), None)


def open_task(db: Database, task: Task) -> OpenTask:
    loops = [entry for role in OPEN_LOOPS for entry in tasks.task_entries(db, task, [role], _LOOPS_OF_ANOTHER_TASK)]
    shown = loops[:_LOOPS_OF_ANOTHER_TASK]
    return OpenTask(
        last_checkpoint(db, task), shown, len(loops) and tasks.count_entries(db, task, OPEN_LOOPS) - len(shown)
    )
