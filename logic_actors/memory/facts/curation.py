"""Changing what is remembered: adding, correcting, pinning, excluding and forgetting."""

import json
import time
from dataclasses import dataclass
from enum import StrEnum

from logic_actors.errors import Code, ToolError
from logic_actors.memory.database import Database
from logic_actors.memory.db.erasure import erase_deleted
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.facts import records
from logic_actors.memory.facts.conflicts import contradicts, may_contradict
from logic_actors.memory.facts.history import MemoryChange, record
from logic_actors.memory.facts.records import Memory, MemoryKind, MemoryStatus, Visibility
from logic_actors.memory.project_catalog import touch_project
from logic_actors.memory.route_records import read_record
from logic_actors.memory.search.documents import scope_of
from logic_actors.memory.search.tokenizer import document_terms
from logic_actors.memory.stored_text import fingerprint, require_size
from logic_actors.text import one_line

_CONFLICT_CANDIDATES = 40


class RememberStatus(StrEnum):
    STORED = "stored"
    REINFORCED = "reinforced"
    QUEUED = "queued"


@dataclass(frozen=True, slots=True)
class Remembered:
    status: RememberStatus
    memory: Memory
    disputed: Memory | None = None


@dataclass(frozen=True, slots=True)
class Forgotten:
    memory: Memory
    earlier_versions: int
    released: Memory | None
    """A queued memory that disputed it, and is live now."""
    erased: bool
    """False if its bytes could not be cleared from the files yet."""


def remember(db: Database, project_id: int | None, kind: MemoryKind, text: str, agent: str) -> Remembered:
    text = _checked(db, kind, text)
    with db.writing():
        duplicates = _duplicates(db, project_id, kind, text)
        if duplicate := next(
            (duplicate for duplicate in duplicates if duplicate.status != MemoryStatus.REPLACED), None
        ):
            if duplicate.disputes:
                return Remembered(RememberStatus.QUEUED, duplicate, records.read_memory(db, duplicate.disputes))
            record(db, MemoryChange.REINFORCED, duplicate)
            return Remembered(RememberStatus.REINFORCED, duplicate)
        # A text that was corrected does not come back by being said again, however unlike its correction it is.
        disputed = latest_version(db, duplicates[0]) if duplicates else _contradicted(db, project_id, kind, text)
        memory = _insert(db, project_id, kind, text, agent, disputed)
        return Remembered(RememberStatus.QUEUED if disputed else RememberStatus.STORED, memory, disputed)


def correct(db: Database, id: int | str, text: str, agent: str) -> tuple[Memory, Memory]:
    """Replace a memory's text, and return the old memory and its replacement."""
    with db.writing():
        old = _live(db, id)
        text = _checked(db, old.kind, text)
        if one_line(text) == one_line(old.text):
            raise ToolError(Code.INVALID_REQUEST, f"Memory #{old.id} already says that. Give what is true now.")
        duplicates = (
            duplicate for duplicate in _duplicates(db, old.project_id, old.kind, text) if duplicate.id != old.id
        )
        new = next((duplicate for duplicate in duplicates if duplicate.status != MemoryStatus.REPLACED), None)
        return old, supersede(db, old, new or _insert(db, old.project_id, old.kind, text, agent, None))


def supersede(db: Database, old: Memory, new: Memory) -> Memory:
    """Makes `new` the live version of `old`. A pin carries over, and so do other disputes."""
    records.unindex_memory(db, old)
    db.execute("UPDATE memories SET status = 'replaced', replaced_by = ? WHERE id = ?", (new.id, old.id))
    record(db, MemoryChange.REPLACED, old)
    if new.status == MemoryStatus.QUEUED:
        _make_live(db, new)
    db.execute("UPDATE memories SET disputes = ? WHERE status = 'queued' AND disputes = ?", (new.id, old.id))
    if old.project:
        touch_project(db, old.project)
    if old.visibility == Visibility.PINNED:
        return set_visibility(db, new.id, Visibility.PINNED)
    if new.visibility == Visibility.EXCLUDED:
        return set_visibility(db, new.id, Visibility.NORMAL)
    return records.read_memory(db, new.id)


def set_visibility(db: Database, id: int | str, visibility: Visibility) -> Memory:
    with db.writing():
        memory = _live(db, id)
        db.execute("UPDATE memories SET visibility = ? WHERE id = ?", (visibility, memory.id))
        if memory.is_shown and visibility == Visibility.EXCLUDED:
            records.unindex_memory(db, memory)
            record(db, MemoryChange.EXCLUDED, memory)
        elif not memory.is_shown and visibility != Visibility.EXCLUDED:
            records.index_memory(db, memory)
            record(db, MemoryChange.RESTORED, memory)
        return records.read_memory(db, memory.id)


def forget(db: Database, id: int | str) -> Forgotten:
    with db.writing():
        memory = records.read_memory(db, id)
        versions = [
            version
            for (version,) in db.execute(
                """WITH RECURSIVE versions (id) AS (
                    SELECT ? UNION SELECT memories.id FROM memories JOIN versions ON replaced_by = versions.id
                ) SELECT id FROM versions""",
                (memory.id,),
            )
        ]
        records.unindex_memory(db, memory)
        # A corrected text that was said again waits in the queue. It is a copy of that version, and goes with it.
        db.execute(
            """WITH versions AS (SELECT id, fingerprint FROM memories WHERE id IN (SELECT value FROM json_each(?)))
            DELETE FROM memories WHERE id IN (SELECT id FROM versions) OR id IN (
                SELECT id FROM memories WHERE status = 'queued' AND disputes = ?
                    AND fingerprint IN (SELECT fingerprint FROM versions)
            )""",
            (json.dumps(versions), latest_version(db, memory).id),
        )
        record(db, MemoryChange.FORGOTTEN, memory)
        released = next(iter(records.find_memories(db, (id for id, _ in memory.rivals))), None)
        if released:
            # With nothing left to dispute, the newest rival stands, and the others dispute it.
            _make_live(db, released)
            db.execute(
                "UPDATE memories SET disputes = ? WHERE status = 'queued' AND disputes = ?", (released.id, memory.id)
            )
        db.words[memory.kind.corpus].compact()
        db.execute("INSERT INTO pending_erasures DEFAULT VALUES")
    return Forgotten(memory, len(versions) - 1, released, erase_deleted(db))


def latest_version(db: Database, memory: Memory) -> Memory:
    while memory.replaced_by:
        memory = records.read_memory(db, memory.replaced_by)
    return memory


def _live(db: Database, id: int | str) -> Memory:
    memory = records.read_memory(db, id)
    if memory.status == MemoryStatus.REPLACED:
        successor = latest_version(db, memory).id
        raise ToolError(Code.INVALID_REQUEST, f"Memory #{memory.id} was replaced by #{successor}. Use that id.")
    if memory.status == MemoryStatus.QUEUED:
        raise ToolError(
            Code.INVALID_REQUEST,
            f"Memory #{memory.id} is waiting for review, because it disputes #{memory.disputes}. "
            f"To settle that, `correct` #{memory.disputes} or `forget` #{memory.id}.",
        )
    return memory


def _checked(db: Database, kind: MemoryKind, text: str) -> str:
    require_size("text", db.limits, text)
    line = one_line(text)
    if not line:
        raise ToolError(Code.INVALID_REQUEST, "`text` is empty. Give a clear statement that stands alone.")
    if "[REDACTED]" in line and not any(character.isalnum() for character in line.replace("[REDACTED]", "")):
        raise ToolError(Code.INVALID_REQUEST, "`text` is only a secret, and was not stored. Say where it is kept.")
    if kind == MemoryKind.PROCEDURE and "trap" not in read_record(text).fields:
        raise ToolError(
            Code.INVALID_REQUEST,
            "A procedure needs both parts: 'route: <the method> | trap: <what breaks otherwise>'. Nothing was stored.",
        )
    return text.strip()


def _duplicates(db: Database, project_id: int | None, kind: MemoryKind, text: str) -> list[Memory]:
    """Return the memories with the same text, scope and corpus, newest first."""
    found = records.select_memories(
        db, "project IS ? AND fingerprint = ? ORDER BY +id DESC", (project_id, fingerprint(text))
    )
    return [duplicate for duplicate in found if duplicate.kind.corpus == kind.corpus]


def _contradicted(db: Database, project_id: int | None, kind: MemoryKind, text: str) -> Memory | None:
    if kind == MemoryKind.PROCEDURE:
        return None
    terms = document_terms(text)
    # The old memory lacks the new number, which could mislead the search, so search without numbers too.
    queries = dict.fromkeys([tuple(terms), tuple(term for term in terms if not term[0].isdigit())])
    index, scopes = db.words[Corpus.MEMORIES], [scope_of(project_id)]
    hits = [hit for query in queries for hit in index.search(query, scopes, _CONFLICT_CANDIDATES)]
    candidates = records.find_memories(db, (hit.id for hit in hits if may_contradict(terms, hit.terms)))
    return next((memory for memory in candidates if contradicts(text, memory.text)), None)


def _insert(
    db: Database, project_id: int | None, kind: MemoryKind, text: str, agent: str, disputed: Memory | None
) -> Memory:
    id = db.insert(
        "memories",
        project=project_id,
        kind=kind,
        text=text,
        fingerprint=fingerprint(text),
        status=MemoryStatus.QUEUED if disputed else MemoryStatus.LIVE,
        agent=agent,
        time=time.time(),
        disputes=disputed and disputed.id,
    )
    memory = records.read_memory(db, id)
    if not disputed:
        records.index_memory(db, memory)
    record(db, MemoryChange.QUEUED if disputed else MemoryChange.ADDED, memory)
    return memory


def _make_live(db: Database, queued: Memory) -> None:
    db.execute("UPDATE memories SET status = 'live', disputes = NULL WHERE id = ?", (queued.id,))
    records.index_memory(db, queued)
    record(db, MemoryChange.ADDED, queued)
