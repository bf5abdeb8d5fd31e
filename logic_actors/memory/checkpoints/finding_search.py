"""Searching a project's findings: by a question, by an approach, and for what came later on the same subject."""

from collections.abc import Sequence

from logic_actors.memory.checkpoints.entries import (
    NOTES,
    OPEN_LOOPS,
    EntryRole,
    StoredEntry,
    current_entries,
    finding_scopes,
)
from logic_actors.memory.checkpoints.tasks import still_open
from logic_actors.memory.database import Database
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.facts.recall import project_and_globals
from logic_actors.memory.facts.records import Memory, find_memories
from logic_actors.memory.route_records import read_record
from logic_actors.memory.search.approach_matching import attempt_of
from logic_actors.memory.search.bm25 import ALL_IDS
from logic_actors.memory.search.documents import scope_of
from logic_actors.memory.search.subjects import least_shared, share_subject, subject, telling_words
from logic_actors.memory.search.tokenizer import query_terms
from logic_actors.memory.search.topics import Topic

_CANDIDATES = 100
_COMPARED = 10
_SAME_THING = 0.5
_SAME_ROUTE = 0.6
_OVERTAKEN_BY: dict[EntryRole | None, Sequence[EntryRole]] = {
    EntryRole.DECISION: (EntryRole.DECISION, EntryRole.DEAD_END, *NOTES),
    EntryRole.VERIFIED: (EntryRole.DEAD_END,),
    EntryRole.BLOCKER: (EntryRole.VERIFIED, *NOTES),
    EntryRole.QUESTION: (EntryRole.DECISION, *NOTES),
}


def project_topic(db: Database, project_id: int | None, text: str) -> Topic:
    """Return a topic whose words are weighed by all that the project has on record."""
    scopes = dict.fromkeys((Corpus.MEMORIES, Corpus.QUEUED, Corpus.PROCEDURES), project_and_globals(project_id))
    scopes |= {corpus: [scope_of(project_id)] for corpus in (Corpus.TASKS, Corpus.CHECKPOINTS)}
    return Topic(db.words, scopes | {Corpus.FINDINGS: finding_scopes(project_id or 0)}, text)


def recall_findings(db: Database, query: str, scopes: Sequence[str] | None, limit: int) -> list[StoredEntry]:
    """Return the best matches first. With `scopes` of None, every project is searched."""
    hits = db.words[Corpus.FINDINGS].search(query_terms(query), scopes, max(_CANDIDATES, 2 * limit))
    found: list[StoredEntry] = []
    for start in range(0, len(hits), limit):
        found += still_open(db, current_entries(db, (hit.id for hit in hits[start : start + limit])))
        if len(found) >= limit:
            break
    return found[:limit]


def decisions_on(db: Database, approach: str, project_id: int) -> list[StoredEntry]:
    """Return the project's decisions that bear on an approach, best first."""
    about = subject(approach)
    candidates = _candidates(db, about, project_id, [EntryRole.DECISION])
    return [decision for decision in candidates if _is_about(about, decision)]


def later_findings(db: Database, entry: StoredEntry, limit: int) -> list[StoredEntry]:
    """Return the findings that may have overtaken one, newest first."""
    if entry.role in _OVERTAKEN_BY:
        about = subject(entry.text)
        candidates = _candidates(db, about, entry.project_id, _OVERTAKEN_BY[entry.role])
        later = [other for other in candidates if _is_about(about, other) and _is_later(db, other, entry)]
    elif entry.role in (EntryRole.DEAD_END, EntryRole.PASSING_FAILURE):
        about = subject(attempt_of(read_record(entry.text)))
        later = [
            other
            for other in _candidates(db, about, entry.project_id, [EntryRole.VERIFIED])
            if (_covers(other.text, about) or share_subject(about, subject(other.text, 2), _SAME_ROUTE))
            and _is_later(db, other, entry)
        ]
    else:
        return []
    return sorted(later[:limit], key=lambda other: (other.time, other.id), reverse=True)


def later_memories(db: Database, entry: StoredEntry, limit: int) -> list[Memory]:
    """Return the project's memories that came after a decision or an open loop, on its subject. Newest first."""
    if entry.role not in (EntryRole.DECISION, *OPEN_LOOPS):
        return []
    since = _first_said(db, entry) if entry.role == EntryRole.DECISION else entry.time
    if not (first := db.value("SELECT id FROM memories WHERE time > ? ORDER BY time LIMIT 1", (since,))):
        return []
    about, scopes = subject(entry.text), [scope_of(entry.project_id)]
    least = least_shared(about, _SAME_ROUTE)
    ids = db.words[Corpus.MEMORIES].overlapping(sorted(about), scopes, least, _COMPARED, ALL_IDS[first:])
    alike = [memory for memory in find_memories(db, ids) if _covers(memory.text, about)] if ids else []
    return sorted(alike, key=lambda memory: memory.id, reverse=True)[:limit]


def is_on_subject(text: str, entry: StoredEntry) -> bool:
    return _is_about(subject(text), entry)


def _candidates(db: Database, about: frozenset[str], project_id: int, roles: Sequence[EntryRole]) -> list[StoredEntry]:
    """Return the findings that may share the subject: those with most of its terms first, and then the newest."""
    scopes, least = finding_scopes(project_id, roles), least_shared(about, _SAME_THING)
    ids = db.words[Corpus.FINDINGS].overlapping(sorted(about), scopes, least, _COMPARED, ALL_IDS)
    found = current_entries(db, ids) if ids else []
    return sorted(found, key=lambda one: (len(about.intersection(telling_words(one.text))), one.time), reverse=True)


def _is_about(about: frozenset[str], entry: StoredEntry) -> bool:
    said = attempt_of(read_record(entry.text)) if entry.role == EntryRole.DEAD_END else entry.text
    return share_subject(about, subject(said), _SAME_THING) or _covers(entry.text, about)


def _covers(text: str, about: frozenset[str]) -> bool:
    """Whether the whole text, with its reason or outcome, holds most of a subject."""
    return len(about.intersection(telling_words(text))) >= max(_SAME_ROUTE * len(about), min(len(about), 2))


def _is_later(db: Database, one: StoredEntry, other: StoredEntry) -> bool:
    """Agents copy their lists from one checkpoint to the next, so it also counts when each was first said."""
    if one.finding == other.finding:
        return False
    first, other_first = _first_said(db, one), _first_said(db, other)
    # Repeating a decision undoes nothing that followed it, but for a decision of its own task, which its writer saw.
    if other.role == EntryRole.DECISION:
        if one.role == EntryRole.DECISION and (first, other_first) != (one.time, other.time):
            sql = "SELECT count(DISTINCT task_fingerprint) FROM checkpoints WHERE id IN (?, ?)"
            if db.value(sql, (one.checkpoint, other.checkpoint)) > 1:
                return (first, one.time) > (other_first, other.time)
        elif first > other_first:
            return True
    return (one.time, first) > (other.time, other_first)


def _first_said(db: Database, entry: StoredEntry) -> float:
    if entry.id == entry.finding:
        return entry.time
    return float(db.value("SELECT time FROM entries WHERE id = ?", (entry.finding,)))
