"""Finding the memories that bear on a question."""

from collections.abc import Sequence

from logic_actors.memory.database import Database
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.facts.records import Memory, MemoryKind, find_memories
from logic_actors.memory.search.bm25 import ALL_IDS, Hit
from logic_actors.memory.search.documents import scope_of
from logic_actors.memory.search.subjects import least_shared, share_subject, subject
from logic_actors.memory.search.tokenizer import query_terms

_CANDIDATES = 200
_COMPARED = 12
_SAME_SUBJECT = 0.6
_NEIGHBOUR_SHARE = 0.3
# The neighbours of this many top matches are scored, even if they are not among the candidates.
_TOP_WITH_NEIGHBOURS = 20


def project_and_globals(project_id: int | None) -> list[str]:
    return list({scope_of(project_id), scope_of(None)})


def recall(db: Database, query: str, scopes: Sequence[str] | None, limit: int) -> list[Memory]:
    """Return the best matches first. With `scopes` of None, every project is searched."""
    with db.reading():
        hits = db.words[Corpus.MEMORIES].search(
            query_terms(query), scopes, max(_CANDIDATES, limit), _TOP_WITH_NEIGHBOURS
        )
        scores = db.semantic.fuse(db, query, scopes, _with_neighbours(hits))
        ranked = sorted(scores, key=lambda id: (scores[id], id), reverse=True)
        found: list[Memory] = []
        # Another process may have withdrawn a memory whose vector this one still holds.
        for start in range(0, len(ranked), limit):
            found += [memory for memory in find_memories(db, ranked[start : start + limit]) if memory.is_shown]
            if len(found) >= limit:
                break
        return found[:limit]


def _with_neighbours(hits: Sequence[Hit]) -> dict[int, float]:
    """Return each hit's score, raised by its neighbours. Memories saved in a row tend to share a subject.

    A memory gets part of what its neighbours score for the words that it lacks. This never brings in one that does
    not match, and never displaces the best match.
    """
    shares = {hit.id: hit.shares for hit in hits}
    scores = {}
    for hit in hits:
        best = dict(hit.shares)
        for neighbour in (hit.id - 1, hit.id + 1):
            for term, share in shares.get(neighbour, {}).items():
                best[term] = max(best.get(term, 0), _NEIGHBOUR_SHARE * share)
        scores[hit.id] = sum(best.values())
    top = max(scores.values(), default=0)
    return scores | {hit.id: top * 1.001 for hit in hits if hit.score == hits[0].score}


def recall_queued(db: Database, query: str, scopes: Sequence[str] | None, limit: int) -> list[Memory]:
    """Return the best matches among the memories that wait for review."""
    hits = db.words[Corpus.QUEUED].search(query_terms(query), scopes, max(limit, _TOP_WITH_NEIGHBOURS))
    return find_memories(db, (hit.id for hit in hits[:limit]))


def on_same_subject(db: Database, memory: Memory, *, later: bool, limit: int) -> list[Memory]:
    """Return the shown memories of its scope that share its subject and came later, or earlier. Newest first."""
    about = subject(memory.text, 2)
    if memory.kind == MemoryKind.PROCEDURE:
        return []
    scopes, among = [scope_of(memory.project_id)], ALL_IDS[memory.id + 1 :] if later else ALL_IDS[: memory.id]
    ids = db.words[Corpus.MEMORIES].overlapping(
        sorted(about), scopes, least_shared(about, _SAME_SUBJECT), _COMPARED, among
    )
    alike = [other for other in find_memories(db, ids) if share_subject(about, subject(other.text, 2), _SAME_SUBJECT)]
    alike.sort(key=lambda other: (len(about & subject(other.text, 2)), other.id), reverse=True)
    return sorted(alike[:limit], key=lambda other: other.id, reverse=True)
