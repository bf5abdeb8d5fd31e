"""What memory learned and dropped, and when."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice

from logic_actors.memory.database import Database
from logic_actors.memory.db.schema import FORMAT, Corpus
from logic_actors.memory.facts.records import Memory, find_memories
from logic_actors.memory.search.bitsets import from_members, highest_members, membership
from logic_actors.memory.search.tokenizer import document_terms, query_terms

_LOOKED_UP = 5000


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
    about = _about(db, subject, since) if subject else None
    # A few memories are looked up. Many are met soon enough by reading the events from the newest.
    is_few = about is not None and about.bit_count() <= _LOOKED_UP
    source = "json_each(:ids) CROSS JOIN memory_events AS e ON memory = value" if is_few else "memory_events AS e"
    rows = db.execute(
        f"""SELECT time, change, memory, (SELECT name FROM projects WHERE id = project) FROM {source}
        WHERE time >= :since AND (:project IS NULL OR project IS NULL OR project = :project)
        ORDER BY time DESC, e.id DESC""",
        {
            "since": since,
            "project": project_id,
            "ids": json.dumps(highest_members(about or 0, _LOOKED_UP) if is_few else []),
        },
    )
    is_wanted = membership(about) if about is not None else lambda _: True
    wanted = (row for row in rows if is_wanted(row[2]))
    while batch := list(islice(wanted, 200)):
        memories = {memory.id: memory for memory in find_memories(db, (row[2] for row in batch))}
        for when, change, id, project in batch:
            yield MemoryEvent(when, MemoryChange(change), id, project, memories.get(id))


def _about(db: Database, subject: str, since: float) -> int:
    """Return the set of memories that share a word with the subject. Those outside the word indexes are scanned."""
    wanted = set(query_terms(subject))
    unindexed = db.execute(
        """SELECT id, text FROM memories INDEXED BY memories_unsearched
        WHERE (status = 'replaced' OR visibility = 'excluded')
            AND EXISTS (SELECT 1 FROM memory_events WHERE memory = memories.id AND +time >= ?)""",
        (since,),
    )
    about = from_members([id for id, text in unindexed if not wanted.isdisjoint(document_terms(text))])
    for corpus in (Corpus.MEMORIES, Corpus.QUEUED):
        about |= db.words[corpus].holding_any(wanted)
    # A procedure is indexed by its route alone.
    procedures = db.execute(f"SELECT id, text FROM memories WHERE id IN (SELECT rowid FROM {Corpus.PROCEDURES})")
    return about | from_members([id for id, text in procedures if not wanted.isdisjoint(document_terms(text))])
