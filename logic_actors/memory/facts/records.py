"""Durable memories as they are stored, and reading them."""

import json
import re
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from logic_actors.errors import Code, ToolError
from logic_actors.memory.database import Database
from logic_actors.memory.db.connection import Parameters
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.project_catalog import find_project
from logic_actors.memory.search.documents import scope_of, searched_text
from logic_actors.memory.search.tokenizer import document_terms
from logic_actors.text import quoted


class MemoryKind(StrEnum):
    PREFERENCE = "preference"
    PERSON = "person"
    CONTEXT = "context"
    FACT = "fact"
    PROCEDURE = "procedure"

    @property
    def corpus(self) -> Corpus:
        return Corpus.PROCEDURES if self == MemoryKind.PROCEDURE else Corpus.MEMORIES


class MemoryStatus(StrEnum):
    LIVE = "live"
    QUEUED = "queued"
    REPLACED = "replaced"


class Visibility(StrEnum):
    NORMAL = "normal"
    PINNED = "pinned"
    EXCLUDED = "excluded"


@dataclass(frozen=True, slots=True)
class Memory:
    id: int
    project_id: int | None
    project: str | None
    """None for a global memory."""
    kind: MemoryKind
    text: str
    status: MemoryStatus
    visibility: Visibility
    agent: str
    time: float
    disputes: int | None
    """For a queued memory, the id of the live memory that it disputes."""
    replaced_by: int | None
    """None unless another memory replaced it. A checkpoint may do so too."""
    rivals: tuple[tuple[int, str], ...]
    """The id and text of each queued memory that disputes this one, newest first."""

    @property
    def is_shown(self) -> bool:
        return self.status == MemoryStatus.LIVE and self.visibility != Visibility.EXCLUDED


def memory_number(written: int | str) -> int | None:
    """Reads `41`, `"41"` or `"#41"`."""
    match = re.fullmatch(r"\s*#?([0-9]{1,18})\s*", str(written))
    return int(match[1]) if match else None


def select_memories(db: Database, condition: str, parameters: Parameters = ()) -> list[Memory]:
    """Return the memories that meet `condition`, an SQL WHERE clause that never holds a user's text."""
    rows = db.execute(
        f"""SELECT *, (SELECT name FROM projects WHERE id = m.project) AS name,
            (SELECT json_group_object(id, text) FROM memories
             WHERE status = 'queued' AND disputes = m.id) AS rivals
        FROM memories AS m WHERE {condition}""",
        parameters,
    )
    return [_memory(row) for row in rows]


def find_memories(db: Database, ids: Iterable[int]) -> list[Memory]:
    """Return the memories that exist among `ids`, in the order given."""
    wanted = list(dict.fromkeys(ids))
    found = select_memories(db, "id IN (SELECT value FROM json_each(?))", (json.dumps(wanted),))
    by_id = {memory.id: memory for memory in found}
    return [by_id[id] for id in wanted if id in by_id]


def read_memory(db: Database, id: int | str) -> Memory:
    number = memory_number(id)
    if number is None:
        raise ToolError(Code.UNKNOWN_ID, f"{quoted(str(id))} is not a memory id. An id looks like 41 or '#41'.")
    for memory in find_memories(db, [number]):
        return memory
    raise ToolError(Code.UNKNOWN_ID, f"There is no memory #{number}. `recall` gives ids.")


def list_memories(db: Database, project: str | None = None, limit: int = -1, before: int | None = None) -> list[Memory]:
    """Return live memories, excluded ones too, newest first. A project's list omits the global ones."""
    with db.reading():
        found = find_project(db, project) if project else None
        if project and found is None:
            return []
        return select_memories(
            db,
            f"{'project = :project AND ' if found else ''}status = 'live' AND id < :before"
            " ORDER BY id DESC LIMIT :limit",
            {"project": found and found.id, "before": before or 2**62, "limit": limit},
        )


def index_memory(db: Database, memory: Memory) -> None:
    """Make the memory findable. Only live memories that are not excluded are indexed."""
    corpus, scope = memory.kind.corpus, scope_of(memory.project_id)
    text = searched_text(corpus, memory.text)
    db.words[corpus].add(memory.id, scope, document_terms(text))
    db.semantic.add(db, corpus, memory.id, scope, text)


def unindex_memory(db: Database, memory: Memory) -> None:
    db.words[Corpus.QUEUED if memory.status == MemoryStatus.QUEUED else memory.kind.corpus].remove(memory.id)


def _memory(row: sqlite3.Row) -> Memory:
    rivals = () if row["rivals"] == "{}" else json.loads(row["rivals"]).items()
    return Memory(
        row["id"],
        row["project"],
        row["name"],
        MemoryKind(row["kind"]),
        row["text"],
        MemoryStatus(row["status"]),
        Visibility(row["visibility"]),
        row["agent"],
        row["time"],
        row["disputes"],
        row["replaced_by"],
        tuple(sorted(((int(id), text) for id, text in rivals), reverse=True)),
    )
