"""Which memories can be found by searching: the live ones that are not excluded."""

import json
from collections.abc import Iterator, Sequence

from logic_actors.memory.checkpoints.entries import EntryRole, dead_end_scope
from logic_actors.memory.db.connection import Database
from logic_actors.memory.facts.records import Memory, MemoryKind
from logic_actors.memory.route_records import read_record
from logic_actors.memory.search.approach_matching import attempt_of
from logic_actors.memory.search.corpus import Corpus, scope_of
from logic_actors.memory.search.tokenizer import document_terms


def corpus_of(kind: MemoryKind) -> Corpus:
    return Corpus.PROCEDURES if kind == MemoryKind.PROCEDURE else Corpus.MEMORIES


def show(db: Database, memory: Memory) -> None:
    corpus, scope, text = corpus_of(memory.kind), scope_of(memory.project_id), _searched(memory.kind, memory.text)
    db.words[corpus].add(memory.id, scope, document_terms(text))
    db.semantic.add(db, corpus, memory.id, scope, text)


def hide(db: Database, memory: Memory) -> None:
    db.words[corpus_of(memory.kind)].remove(memory.id)


def documents(db: Database, corpus: Corpus, ids: Sequence[int] | None = None) -> Iterator[tuple[int, str, str]]:
    """The id, scope and text of everything in the corpus of memories, procedures or dead ends, or of those ids."""
    indexed = f"SELECT rowid FROM {corpus}" + (
        "" if ids is None else " WHERE rowid IN (SELECT value FROM json_each(?))"
    )
    parameters = () if ids is None else (json.dumps(list(ids)),)
    if corpus == Corpus.DEAD_ENDS:
        rows = db.execute(f"SELECT id, project, role, text FROM entries WHERE id IN ({indexed})", parameters)
        for id, project, role, text in rows:
            yield id, dead_end_scope(project, EntryRole(role)), attempt_of(read_record(text))
    else:
        rows = db.execute(f"SELECT id, project, kind, text FROM memories WHERE id IN ({indexed})", parameters)
        for id, project, kind, text in rows:
            yield id, scope_of(project), _searched(MemoryKind(kind), text)


def _searched(kind: MemoryKind, text: str) -> str:
    return read_record(text).route if kind == MemoryKind.PROCEDURE else text
