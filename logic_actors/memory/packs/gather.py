"""Reading what a pack may draw on. Each list is bounded, so a pack costs the same however much is on record."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from logic_actors.memory.checkpoints.entries import (
    EntryKind,
    EntryRole,
    StoredEntry,
    current_entries,
    newest_findings,
    select_entries,
)
from logic_actors.memory.checkpoints.file_history import file_history
from logic_actors.memory.checkpoints.notes import count_pending, pending_notes
from logic_actors.memory.checkpoints.records import Checkpoint, select_checkpoints, with_entries
from logic_actors.memory.database import Database
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.facts.recall import project_and_globals, recall
from logic_actors.memory.facts.records import Memory, MemoryKind, Visibility, select_memories
from logic_actors.memory.project_catalog import Project
from logic_actors.memory.search.documents import scope_of
from logic_actors.memory.search.tokenizer import document_terms, query_terms
from logic_actors.memory.stored_text import fingerprint

Dated = TypeVar("Dated", StoredEntry, Memory, Checkpoint)

WINDOW_DAYS = {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}
_BYTES_A_LINE = 80
_CLAIMS = 300
_RELATED_MEMORIES = 10
_PREFERENCES = 8
_DECISIONS = 15
_TASKS = 5
_AUTO_RECORDS = 3
_CANCELS = re.compile(r"\b(?:cancel|abandon|scrap|dropp|no longer|not going to|do not|don['’]t|won['’]t)", re.I)
_SHOWN = "project IS ? AND status = 'live' AND visibility != 'excluded' AND kind != 'procedure'"
# Without `INDEXED BY`, SQLite walks all of a project's memories to find these.
_PINNED = f"memories INDEXED BY memories_pinned WHERE {_SHOWN} AND visibility = 'pinned'"
_PREFERRED = f"memories INDEXED BY memories_preferred WHERE {_SHOWN} AND kind = 'preference'"
_ANY = f"memories WHERE {_SHOWN}"


@dataclass(frozen=True, slots=True)
class PackRequest:
    project: Project | None
    most_bytes: int
    task: str | None = None
    """None for `resume`, which uses the last checkpoint's task."""
    hint: str = ""
    since: str | None = None


@dataclass(frozen=True)
class PackContents:
    checkpoint: Checkpoint | None = None
    pinned: Sequence[Memory] = ()
    memories: Sequence[Memory] = ()
    cancellation: Memory | None = None
    """A memory, saved after the checkpoint, that seems to call off its next step."""
    notes: Sequence[StoredEntry] = ()
    dead_ends: Sequence[StoredEntry] = ()
    """These come from earlier checkpoints, as do `decisions` and `claims`."""
    decisions: Sequence[StoredEntry] = ()
    claims: Sequence[StoredEntry] = ()
    """Entries whose claim was proved. Any of them may have stopped being true."""
    tasks: Sequence[Checkpoint] = ()
    auto_records: Sequence[Checkpoint] = ()
    queued: int = 0
    unread: dict[str, int] = field(default_factory=dict)
    """How many more there are of `pinned`, `memories`, `notes`, `dead_ends` and `decisions`."""
    bears_on_task: bool = True
    remarks: Sequence[str] = ()

    def claimed(self) -> list[StoredEntry]:
        """Return the entries that have a claim, in the order in which to check them."""
        own = self.checkpoint.entries if self.checkpoint else ()
        return list({entry.id: entry for entry in (*own, *self.claims, *self.dead_ends) if entry.claim}.values())


def gather(db: Database, request: PackRequest) -> PackContents:
    with db.reading():
        most = max(request.most_bytes // _BYTES_A_LINE, 20)
        contents = _work(db, request.project.id, request, most) if request.project else PackContents()
        return _within_window(_with_memories(db, request, contents, most), request.since)


def _topic(request: PackRequest, last: Checkpoint | None) -> str:
    if request.task is not None:
        return f"{request.task} {request.hint}"
    return f"{last.task[:1000]} {last.next[:1000]}" if last else ""


def _work(db: Database, project_id: int, request: PackRequest, most: int) -> PackContents:
    newest = "project = ? AND auto = ? AND time >= ? ORDER BY time DESC, id DESC LIMIT ?"
    recent = select_checkpoints(db, newest, (project_id, False, 0, 4 * _TASKS))
    last = with_entries(db, recent[0]) if recent else None
    autos = select_checkpoints(db, newest, (project_id, True, last.time if last else 0, _AUTO_RECORDS))
    notes = pending_notes(db, project_id, most)
    terms = query_terms(_topic(request, last))
    mentions, _ = file_history(db, request.hint, project_id, _TASKS, only_project=True)
    on_file = [entry.finding for mention in mentions for entry in mention.checkpoint.entries if entry.finding]
    own = {entry.finding for entry in (*(last.entries if last else ()), *notes) if entry.finding}
    unread = {"notes": count_pending(db, project_id) - len(notes)}
    bearing: dict[int | None, int] = {}

    def earlier(
        name: str, corpus: Corpus, role: EntryRole, kinds: tuple[EntryKind, ...], limit: int
    ) -> list[StoredEntry]:
        """Return earlier findings, first those that match the task and then the newest."""
        index, scopes = db.words[corpus], [scope_of(project_id)]
        hits = [hit.id for hit in index.search(terms, scopes, max(limit + len(own), 100))]
        bearing.update({id: place for place, id in enumerate(hits)})
        found = current_entries(db, [id for id in (*on_file, *hits) if id not in own][: limit + len(on_file)])
        found = [entry for entry in found if entry.kind in kinds][:limit]
        if len(found) < limit:
            seen = own | {entry.finding for entry in found}
            by_age = newest_findings(db, project_id, role, limit + len(own))
            found += [entry for entry in by_age if entry.finding not in seen][: limit - len(found)]
        unread[name] = index.count(scopes) - len(found) - _count_own(db, role, own)
        return found

    dead_ends = earlier("dead_ends", Corpus.DEAD_ENDS, EntryRole.DEAD_END, (EntryKind.FAILED, EntryKind.NOTE), most)
    decisions = earlier(
        "decisions", Corpus.DECISIONS, EntryRole.DECISION, (EntryKind.DECISION,), max(most // 10, _DECISIONS)
    )
    proved = "current AND proof IS NOT NULL AND project = ? AND checkpoint IS NOT ? ORDER BY time DESC, id DESC LIMIT ?"
    if last and len(last.of_kind(EntryKind.FAILED)) > _DECISIONS:
        # These may not all fit, so those that match the task go first.
        ranked = sorted(
            last.entries, key=lambda e: bearing.get(e.finding, len(bearing)) if e.kind == EntryKind.FAILED else 0
        )
        last = replace(last, entries=ranked)
    said = " ".join([last.task, last.intent, last.state[:4000], last.next] if last else [])
    return PackContents(
        checkpoint=last,
        notes=notes,
        dead_ends=dead_ends,
        decisions=decisions,
        claims=select_entries(db, proved, (project_id, last and last.id, _CLAIMS)),
        tasks=_other_tasks(recent),
        auto_records=[with_entries(db, record) for record in autos],
        unread=unread,
        bears_on_task=request.task is None
        or bool(bearing or mentions)
        or any(not set(terms).isdisjoint(document_terms(text)) for text in [said, *_texts(last, notes)]),
    )


def _texts(last: Checkpoint | None, notes: Sequence[StoredEntry]) -> list[str]:
    return [entry.text for entry in (*notes, *(last.entries if last else ()))]


def _count_own(db: Database, role: EntryRole, findings: set[int]) -> int:
    sql = "SELECT count(*) FROM entries WHERE id IN (SELECT value FROM json_each(?)) AND role = ?"
    return int(db.value(sql, (str(list(findings)), role)))


def _other_tasks(recent: Sequence[Checkpoint]) -> list[Checkpoint]:
    """Return the latest checkpoint of each recent task but the current one."""
    latest: dict[bytes, Checkpoint] = {}
    for checkpoint in recent:
        latest.setdefault(fingerprint(checkpoint.task), checkpoint)
    return [checkpoint for checkpoint in list(latest.values())[1:] if checkpoint.task][:_TASKS]


def _with_memories(db: Database, request: PackRequest, contents: PackContents, most: int) -> PackContents:
    project_id, last = request.project.id if request.project else None, contents.checkpoint
    homes, scopes = list(dict.fromkeys([project_id, None])), project_and_globals(project_id)

    def newest(selection: str, among: Sequence[int | None], limit: int) -> list[Memory]:
        sql = f"id IN (SELECT id FROM {selection} ORDER BY id DESC LIMIT ?) ORDER BY id DESC"
        return [memory for home in among for memory in select_memories(db, sql, (home, limit))]

    pinned = newest(_PINNED, homes, 4 * most)
    unread = {"pinned": sum(db.value(f"SELECT count(*) FROM {_PINNED}", (home,)) for home in homes) - len(pinned)}
    topic, wanted = _topic(request, last).strip(), max(most // 20, _RELATED_MEMORIES)
    related = recall(db, topic, scopes, wanted + min(len(pinned), most)) if topic else []
    remarks = [db.semantic.problem] if topic and db.semantic.problem else []
    chosen = [memory for memory in related if memory.visibility != Visibility.PINNED][:wanted]
    chosen += newest(_PREFERRED, homes, _PREFERENCES)
    if request.task is None and project_id:
        chosen += newest(_ANY, [project_id], wanted)
        read = {memory.id for memory in (*pinned, *chosen) if memory.project_id}
        unread["memories"] = max(db.words[Corpus.MEMORIES].count([scope_of(project_id)]) - len(read), 0)
    memories = list({memory.id: memory for memory in chosen if memory.visibility != Visibility.PINNED}.values())
    queued = db.value("SELECT count(*) FROM memories WHERE project IS ? AND status = 'queued'", (project_id,))
    return replace(
        contents,
        pinned=pinned,
        memories=memories,
        cancellation=_cancellation(db, last, scopes) if last else None,
        queued=queued,
        unread=contents.unread | unread,
        bears_on_task=bool(related) or (contents.bears_on_task and project_id is not None),
        remarks=remarks,
    )


def _cancellation(db: Database, last: Checkpoint, scopes: Sequence[str]) -> Memory | None:
    step = set(document_terms(last.next[:1000]))
    hits = db.words[Corpus.MEMORIES].search(step, scopes, 20)
    ids = [hit.id for hit in hits if 2 * len(step.intersection(hit.terms)) >= len(step) + 1]
    later = select_memories(db, "id IN (SELECT value FROM json_each(?)) AND time > ?", (str(ids), last.time))
    return next((memory for memory in reversed(later) if _CANCELS.search(memory.text)), None)


def _within_window(contents: PackContents, since: str | None) -> PackContents:
    """Hide records older than `since`, except the last checkpoint, pins, preferences and proved claims."""
    if since not in WINDOW_DAYS:
        return contents
    start = time.time() - WINDOW_DAYS[since] * 86400
    seen: list[bool] = []

    def recent(items: Sequence[Dated], exempt: Callable[[Dated], bool] = lambda _: False) -> list[Dated]:
        seen.extend(item.time >= start for item in items if not exempt(item))
        return [item for item in items if item.time >= start or exempt(item)]

    narrowed = replace(
        contents,
        memories=recent(contents.memories, lambda memory: memory.kind == MemoryKind.PREFERENCE),
        notes=recent(contents.notes),
        dead_ends=recent(contents.dead_ends),
        decisions=recent(contents.decisions),
        tasks=recent(contents.tasks),
        auto_records=recent(contents.auto_records),
    )
    if all(seen):
        return contents
    if not any(seen) and not (contents.checkpoint and contents.checkpoint.time >= start):
        return replace(contents, remarks=[*contents.remarks, f"Nothing is from the last {since}, so all is shown."])
    hidden = f"`since` hides {seen.count(False)} from before the last {since}."
    return replace(narrowed, remarks=[*contents.remarks, hidden])
