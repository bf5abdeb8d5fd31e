"""What memory learned and dropped, and when."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from logic_actors.memory.database import Database
from logic_actors.memory.db.schema import FORMAT, Corpus
from logic_actors.memory.facts.records import Memory, find_memories
from logic_actors.memory.search.tokenizer import document_terms, query_terms

_MOST_ON_A_SUBJECT = 10_000


class MemoryChange(StrEnum):
    ADDED = "added"
    REINFORCED = "reinforced"
    QUEUED = "queued"
    REPLACED = "replaced"
    REJECTED = "rejected"
    FORGOTTEN = "forgotten"
    EXCLUDED = "excluded"
    RESTORED = "restored"


@dataclass(frozen=True, slots=True)
class MemoryEvent:
    time: float
    change: MemoryChange
    memory_id: int
    project: str | None
    memory: Memory | None
    """None once it has been forgotten or rejected."""


def record(db: Database, change: MemoryChange, memory: Memory) -> None:
    db.insert(
        "memory_events", time=time.time(), change=change, memory=memory.id, project=memory.project_id, format=FORMAT
    )


def events(db: Database, since: float, subject: str = "", project_id: int | None = None) -> Iterator[MemoryEvent]:
    """Yield the changes since a time, newest first. A subject keeps those whose memory shares a word with it."""
    rows = db.execute(
        """SELECT time, change, memory, (SELECT name FROM projects WHERE id = project) FROM memory_events
        WHERE time >= :since AND (:project IS NULL OR project IS NULL OR project = :project)
            AND (:about IS NULL OR memory IN (SELECT value FROM json_each(:about)))
        ORDER BY time DESC, id DESC""",
        {"since": since, "project": project_id, "about": json.dumps(_about(db, subject, since)) if subject else None},
    )
    while batch := rows.fetchmany(200):
        memories = {memory.id: memory for memory in find_memories(db, (row[2] for row in batch))}
        for when, change, id, project in batch:
            yield MemoryEvent(when, MemoryChange(change), id, project, memories.get(id))


def _about(db: Database, subject: str, since: float) -> list[int]:
    """Return the ids of memories that share a word with the subject. Those outside the word index are scanned."""
    wanted = set(query_terms(subject))
    unindexed = db.execute(
        """SELECT id, text FROM memories WHERE (status != 'live' OR visibility = 'excluded' OR kind = 'procedure')
            AND id IN (SELECT memory FROM memory_events WHERE time >= ?)""",
        (since,),
    )
    ids = [id for id, text in unindexed if not wanted.isdisjoint(document_terms(text))]
    return ids + [hit.id for hit in db.words[Corpus.MEMORIES].search(wanted, None, _MOST_ON_A_SUBJECT)]
