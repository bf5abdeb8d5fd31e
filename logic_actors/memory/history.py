"""What memory learned and dropped, and when."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from logic_actors.memory.database import Database
from logic_actors.memory.memories import Memory, find_memories
from logic_actors.memory.words import document_terms, query_terms


class Change(StrEnum):
    ADDED = "added"
    REINFORCED = "reinforced"
    QUEUED = "queued"
    REPLACED = "replaced"
    REJECTED = "rejected"
    FORGOTTEN = "forgotten"
    EXCLUDED = "excluded"
    RESTORED = "restored"


@dataclass(frozen=True, slots=True)
class Event:
    time: float
    change: Change
    memory_id: int
    project: str | None
    memory: Memory | None
    """None once it has been forgotten or rejected."""


def record(db: Database, change: Change, memory: Memory) -> None:
    db.insert("memory_events", time=time.time(), change=change, memory=memory.id, project=memory.project_id)


def events(db: Database, since: float, subject: str = "", project_id: int | None = None) -> Iterator[Event]:
    """Newest first. With a subject, only those about a memory that shares a word with it."""
    wanted = set(query_terms(subject))
    rows = db.execute(
        """SELECT time, change, memory, (SELECT name FROM projects WHERE id = project) FROM memory_events
        WHERE time >= :since AND (:project IS NULL OR project IS NULL OR project = :project)
        ORDER BY time DESC, id DESC""",
        {"since": since, "project": project_id},
    )
    while batch := rows.fetchmany(200):
        memories = {memory.id: memory for memory in find_memories(db, (row[2] for row in batch))}
        for when, change, id, project in batch:
            memory = memories.get(id)
            if not subject or (memory and not wanted.isdisjoint(document_terms(memory.text))):
                yield Event(when, Change(change), id, project, memory)
