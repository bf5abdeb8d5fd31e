"""Finding the dead ends and procedures that an approach runs into."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, TypeVar

from logic_actors.memory.checkpoints.entries import (
    StoredEntry,
    claim_names,
    current_entries,
    select_entries,
)
from logic_actors.memory.database import Database
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.facts.records import Memory, find_memories
from logic_actors.memory.route_records import read_record
from logic_actors.memory.search.approach_matching import attempt_of, go_opposite_ways, similarity
from logic_actors.memory.search.documents import scope_of
from logic_actors.memory.search.tokenizer import query_terms

T = TypeVar("T", StoredEntry, Memory)

_CANDIDATES = 100
_COMPARED = 20
_MOST_CLAIMS = 500


class MatchedBy(StrEnum):
    LOGIC = "logic"
    WORDS = "words"
    MEANING = "meaning"


@dataclass(frozen=True)
class Match(Generic[T]):
    found: T
    by: MatchedBy


def similar_dead_ends(db: Database, approach: str, project_id: int | None) -> list[Match[StoredEntry]]:
    """Return the matching dead ends of every project, starting with those of `project_id`."""
    own = [scope_of(project_id), scope_of(project_id, in_passing=True)] if project_id else []

    def read(ids: list[int]) -> dict[int, StoredEntry]:
        return {entry.finding or entry.id: entry for entry in current_entries(db, ids)}

    return _similar(db, Corpus.DEAD_ENDS, approach, own, project_id, read)


def similar_procedures(db: Database, approach: str, project_id: int | None) -> list[Match[Memory]]:
    def read(ids: list[int]) -> dict[int, Memory]:
        return {memory.id: memory for memory in find_memories(db, ids) if memory.is_shown}

    return _similar(db, Corpus.PROCEDURES, approach, [scope_of(project_id)], project_id, read)


def claimed_dead_ends(db: Database, claim: str, project_id: int) -> list[StoredEntry]:
    """Return the project's dead ends whose claim shares a name with `claim`, and so might be implied by it."""
    hits = db.words[Corpus.CLAIMS].search(claim_names(claim), [scope_of(project_id)], _MOST_CLAIMS)
    return select_entries(
        db,
        """id IN (
            SELECT same.id FROM json_each(?) CROSS JOIN entries AS first ON first.id = value
            CROSS JOIN entries AS same ON same.id IN (
                SELECT id FROM entries INDEXED BY entries_by_claim
                WHERE project = first.project AND role = first.role AND claim = first.claim AND current
                ORDER BY id DESC LIMIT 6
            )
        ) ORDER BY id DESC""",
        (json.dumps([hit.id for hit in hits]),),
    )


def _similar(
    db: Database,
    corpus: Corpus,
    approach: str,
    own_scopes: list[str],
    project_id: int | None,
    read: Callable[[list[int]], Mapping[int, T]],
) -> list[Match[T]]:
    index, terms = db.words[corpus], query_terms(approach)
    # The project's own records get a separate search, so that other projects' matches cannot crowd them out.
    searches: list[list[str] | None]
    searches = [None] if index.count(own_scopes) in (0, index.count(None)) else [own_scopes, None]
    by_words: list[int] = [
        hit.id for scopes in searches for hit in index.search(terms, scopes, _CANDIDATES)[:_COMPARED]
    ]
    by_meaning: dict[int, float] = db.semantic.paraphrases(db, corpus, approach)
    ranked = []
    for id, found in read([*by_words, *by_meaning]).items():
        record = read_record(found.text)
        is_own = found.project_id in (project_id, None)
        if score := similarity(approach, record):
            ranked.append(((is_own, 1 + score, id), Match(found, MatchedBy.WORDS)))
        elif id in by_meaning and not go_opposite_ways(approach, attempt_of(record)):
            ranked.append(((is_own, by_meaning[id], id), Match(found, MatchedBy.MEANING)))
    return [match for _, match in sorted(ranked, key=lambda pair: pair[0], reverse=True)]
