"""Finding the memories that bear on a question."""

from collections.abc import Sequence

from logic_actors.memory.corpus import Corpus, scope_of
from logic_actors.memory.database import Database
from logic_actors.memory.memories import Memory, find_memories
from logic_actors.memory.words import query_terms

_CANDIDATES = 200
_NEIGHBOUR_SHARE = 0.3


def project_and_globals(project_id: int | None) -> list[str]:
    return list({scope_of(project_id), scope_of(None)})


def recall(db: Database, query: str, scopes: Sequence[str] | None, limit: int) -> list[Memory]:
    """Best first. `scopes` of None is every project."""
    with db.reading():
        hits = db.words[Corpus.MEMORIES].search(query_terms(query), scopes, max(_CANDIDATES, limit))
        scores = db.semantic.fuse(db, query, scopes, _with_neighbours({hit.id: hit.score for hit in hits}))
        ranked = sorted(scores, key=lambda id: (scores[id], id), reverse=True)
        found: list[Memory] = []
        # Another process may have withdrawn a memory whose vector this one still holds.
        for start in range(0, len(ranked), limit):
            found += [memory for memory in find_memories(db, ranked[start : start + limit]) if memory.is_shown]
            if len(found) >= limit:
                break
        return found[:limit]


def _with_neighbours(scores: dict[int, float]) -> dict[int, float]:
    """Memories saved one after another tend to share a subject, so two that both match vouch for each other.

    This never brings in a memory that does not match, and never displaces the best match.
    """
    best = max(scores.values(), default=0)
    raised = {
        id: score + _NEIGHBOUR_SHARE * max(scores.get(id - 1, 0), scores.get(id + 1, 0)) for id, score in scores.items()
    }
    top = max(raised.values(), default=0)
    return {id: top * 1.001 if scores[id] == best else score for id, score in raised.items()}
