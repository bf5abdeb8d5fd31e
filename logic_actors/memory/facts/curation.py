"""Changing what is remembered: adding, correcting, pinning, excluding and forgetting."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from logic_actors.errors import Code, ToolError
from logic_actors.memory.database import Database
from logic_actors.memory.db.erasure import erase_deleted
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.facts import records
from logic_actors.memory.facts.conflicts import contradicts
from logic_actors.memory.facts.history import MemoryChange, record
from logic_actors.memory.facts.records import Memory, MemoryKind, MemoryStatus, Visibility
from logic_actors.memory.project_catalog import touch_project
from logic_actors.memory.route_records import read_record
from logic_actors.memory.search.documents import scope_of
from logic_actors.memory.search.tokenizer import document_terms
from logic_actors.memory.stored_text import fingerprint, require_size, same_text
from logic_actors.text import one_line

_CONFLICT_CANDIDATES = 40
# Two spellings of one number, such as two dates, differ in at most this many terms.
_MOST_OTHER_TERMS = 8


class RememberStatus(StrEnum):
    STORED = "stored"
    REINFORCED = "reinforced"
    QUEUED = "queued"


@dataclass(frozen=True, slots=True)
class Remembered:
    status: RememberStatus
    memory: Memory
    disputed: Memory | None = None
    revived: Memory | None = None
    """A memory with the same text that had been replaced."""


@dataclass(frozen=True, slots=True)
class Forgotten:
    memory: Memory
    earlier_versions: int
    released: Memory | None
    """A queued memory that disputed it, and is live now."""
    erased: bool
    """False if its bytes could not be cleared from the files yet."""


def remember(
    db: Database, project_id: int | None, kind: MemoryKind, text: str, agent: str, replaces: Sequence[Memory] = ()
) -> Remembered:
    """Store a memory. One that replaces others is never queued: its writer has settled what is true."""
    text = _checked(db, kind, text)
    with db.writing():
        duplicates = _duplicates(db, project_id, kind, text)
        memory = next((duplicate for duplicate in duplicates if duplicate.status != MemoryStatus.REPLACED), None)
        status = RememberStatus.STORED
        if memory is None:
            memory = _insert(
                db, project_id, kind, text, agent, None if replaces else _contradicted(db, project_id, kind, text)
            )
        elif not memory.disputes:
            record(db, MemoryChange.REINFORCED, memory)
            status = RememberStatus.REINFORCED
        for old in replaces:
            if old.id != memory.id:
                memory = supersede(db, records.read_memory(db, old.id), memory)
        if memory.disputes:
            return Remembered(RememberStatus.QUEUED, memory, records.read_memory(db, memory.disputes))
        revived = (
            duplicates[0] if duplicates and all(one.status == MemoryStatus.REPLACED for one in duplicates) else None
        )
        return Remembered(status, memory, revived=revived)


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
    _mark_replaced(db, old, new.id)
    if new.status == MemoryStatus.QUEUED:
        make_live(db, new)
    db.execute("UPDATE memories SET disputes = ? WHERE status = 'queued' AND disputes = ?", (new.id, old.id))
    if old.project:
        touch_project(db, old.project)
    if old.visibility == Visibility.PINNED:
        return set_visibility(db, new.id, Visibility.PINNED)
    if new.visibility == Visibility.EXCLUDED:
        return set_visibility(db, new.id, Visibility.NORMAL)
    return records.read_memory(db, new.id)


def retire(db: Database, memory: Memory) -> None:
    """Take a memory out of use with no successor, as a checkpoint's `replaces` does. It stays in history."""
    memory = records.read_memory(db, memory.id)
    _mark_replaced(db, memory, None)
    _release_rivals(db, memory)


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
        # An earlier version that was said again may wait in the queue. It is a copy, and goes with that version.
        copies = records.select_memories(
            db,
            """status = 'queued' AND disputes = ? AND fingerprint IN (
                SELECT fingerprint FROM memories WHERE id IN (SELECT value FROM json_each(?))
            )""",
            (latest_version(db, memory).id, json.dumps(versions)),
        )
        for copy in copies:
            records.unindex_memory(db, copy)
        db.executemany(
            "DELETE FROM memories WHERE id = ?", [(id,) for id in (*versions, *(copy.id for copy in copies))]
        )
        record(db, MemoryChange.FORGOTTEN, memory)
        released = _release_rivals(db, memory)
        for corpus in (memory.kind.corpus, Corpus.QUEUED):
            db.words[corpus].compact()
        db.execute("INSERT INTO pending_erasures DEFAULT VALUES")
    return Forgotten(memory, len(versions) - 1, released, erase_deleted(db))


def latest_version(db: Database, memory: Memory) -> Memory:
    while memory.replaced_by:
        memory = records.read_memory(db, memory.replaced_by)
    return memory


def _live(db: Database, id: int | str) -> Memory:
    memory = records.read_memory(db, id)
    if memory.status == MemoryStatus.REPLACED:
        latest = latest_version(db, memory)
        by = "a checkpoint" if latest.status == MemoryStatus.REPLACED else f"#{latest.id}. Use that id"
        raise ToolError(Code.INVALID_REQUEST, f"Memory #{memory.id} was replaced by {by}.")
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
    return [
        duplicate for duplicate in found if duplicate.kind.corpus == kind.corpus and same_text(duplicate.text, text)
    ]


def _contradicted(db: Database, project_id: int | None, kind: MemoryKind, text: str) -> Memory | None:
    if kind == MemoryKind.PROCEDURE:
        return None
    terms = document_terms(text)
    # The old memory lacks the new number, which could mislead the search, so search without numbers too.
    queries = dict.fromkeys([tuple(terms), tuple(term for term in terms if not term[0].isdigit())])
    index, scopes = db.words[Corpus.MEMORIES], [scope_of(project_id)]
    hits = [hit for query in queries for hit in index.search(query, scopes, _CONFLICT_CANDIDATES)]
    close = (hit.id for hit in hits if len(set(terms).symmetric_difference(hit.terms)) <= _MOST_OTHER_TERMS)
    return next((memory for memory in records.find_memories(db, close) if contradicts(text, memory.text)), None)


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
    if disputed:
        db.words[Corpus.QUEUED].add(id, scope_of(project_id), document_terms(text))
    else:
        records.index_memory(db, memory)
    record(db, MemoryChange.QUEUED if disputed else MemoryChange.ADDED, memory)
    return memory


def _mark_replaced(db: Database, old: Memory, successor: int | None) -> None:
    records.unindex_memory(db, old)
    db.execute(
        "UPDATE memories SET status = 'replaced', disputes = NULL, replaced_by = ? WHERE id = ?", (successor, old.id)
    )
    record(db, MemoryChange.REPLACED, old)


def _release_rivals(db: Database, gone: Memory) -> Memory | None:
    """With nothing left to dispute, the newest rival stands, and the others dispute it. Return that one."""
    released = next(iter(records.find_memories(db, (id for id, _ in gone.rivals))), None)
    if released:
        make_live(db, released)
        db.execute("UPDATE memories SET disputes = ? WHERE status = 'queued' AND disputes = ?", (released.id, gone.id))
    return released


def make_live(db: Database, queued: Memory) -> None:
    records.unindex_memory(db, queued)
    db.execute("UPDATE memories SET status = 'live', disputes = NULL WHERE id = ?", (queued.id,))
    records.index_memory(db, queued)
    record(db, MemoryChange.ADDED, queued)
