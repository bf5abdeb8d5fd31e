"""Finds what came later on the subject of a record, or of a next step. It does not judge which of them is right."""

from collections.abc import Iterable, Mapping, Sequence

from logic_actors.memory.checkpoints.entries import (
    NOTES,
    EntryKind,
    EntryRole,
    StoredEntry,
    current_entries,
    finding_scopes,
)
from logic_actors.memory.checkpoints.finding_search import is_on_subject, later_findings, later_memories, project_topic
from logic_actors.memory.checkpoints.records import Checkpoint
from logic_actors.memory.database import Database
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.facts.recall import on_same_subject
from logic_actors.memory.facts.records import Memory, find_memories

Record = StoredEntry | Memory
LaterRecords = Mapping[str, Sequence[Record]]
"""By the short id of the earlier record."""

_FOR_A_RECORD = 2
_CANDIDATES = 20
_ON_A_STEP = (*NOTES, EntryRole.DEAD_END, EntryRole.DECISION)


def short_id(record: Record) -> str:
    return f"#{record.id}" if isinstance(record, Memory) else f"[e{record.finding}]"


def later_records(db: Database, records: Iterable[Record]) -> LaterRecords:
    found: dict[str, Sequence[Record]] = {}
    for record in records:
        if short_id(record) not in found:
            found[short_id(record)] = (
                on_same_subject(db, record, later=True, limit=_FOR_A_RECORD)
                if isinstance(record, Memory)
                else [*later_findings(db, record, _FOR_A_RECORD), *later_memories(db, record, _FOR_A_RECORD)]
            )
    return {id: later for id, later in found.items() if later}


def later_entries(later: LaterRecords) -> list[StoredEntry]:
    return [record for records in later.values() for record in records if isinstance(record, StoredEntry)]


def since_next_step(db: Database, checkpoint: Checkpoint) -> list[Record]:
    """Return what was recorded about the next step after its checkpoint, best match first."""
    if checkpoint.done or not checkpoint.next:
        return []
    topic, project_id = project_topic(db, checkpoint.project_id, checkpoint.next), checkpoint.project_id
    scored: list[tuple[float, Record]] = []
    if first := db.value("SELECT id FROM memories WHERE time > ? ORDER BY time LIMIT 1", (checkpoint.time,)):
        for corpus in (Corpus.MEMORIES, Corpus.QUEUED):
            scores = {hit.id: len(hit.shares) for hit in topic.search(corpus, _CANDIDATES, above=first - 1)}
            scored += [(scores[memory.id], memory) for memory in find_memories(db, scores)]
    oldest = "SELECT finding FROM entries WHERE current AND project = ? AND role = ? AND time > ? ORDER BY time LIMIT 1"
    for role in _ON_A_STEP:
        if first := db.value(oldest, (project_id, role, checkpoint.time)):
            hits = topic.search(Corpus.FINDINGS, _CANDIDATES, finding_scopes(project_id, [role]), first - 1)
            scores = {hit.id: len(hit.shares) for hit in hits}
            scored += [
                (scores[entry.finding or 0], entry)
                for entry in current_entries(db, scores)
                if entry.kind == EntryKind.NOTE or is_on_subject(checkpoint.next, entry)
            ]
    scored.sort(key=lambda pair: (pair[0], pair[1].time), reverse=True)
    return [record for _, record in scored if record.time > checkpoint.time]
