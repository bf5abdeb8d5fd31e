"""Reading what a pack may draw on. Each list is bounded, so a pack costs the same however much is on record."""

from collections.abc import Sequence
from dataclasses import replace

from logic_actors.memory.checkpoints import tasks
from logic_actors.memory.checkpoints.entries import (
    Author,
    EntryRole,
    StoredEntry,
    current_entries,
    finding_scopes,
    newest_findings,
    select_entries,
)
from logic_actors.memory.checkpoints.file_history import FileMention, file_history
from logic_actors.memory.checkpoints.finding_search import project_topic
from logic_actors.memory.checkpoints.notes import count_pending, pending_notes
from logic_actors.memory.checkpoints.records import Checkpoint, select_checkpoints, with_entries
from logic_actors.memory.checkpoints.tasks import Task
from logic_actors.memory.database import Database
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.facts.recall import project_and_globals, recall
from logic_actors.memory.facts.records import Memory, Visibility, find_memories, select_memories
from logic_actors.memory.packs.contents import UNDER_THE_STEP, OpenTask, PackContents, PackRequest, within_window
from logic_actors.memory.packs.leading import last_task, matching_task, own_task
from logic_actors.memory.packs.lines import NOUNS
from logic_actors.memory.packs.overtaking import LaterRecords, later_entries, later_records, short_id
from logic_actors.memory.packs.task_history import last_checkpoint, open_task, task_history
from logic_actors.memory.search.documents import scope_of
from logic_actors.memory.search.subjects import asks_to_carry_on
from logic_actors.memory.search.tokenizer import document_terms, query_terms
from logic_actors.memory.search.topics import Topic
from logic_actors.text import brief, counted, listed

_BYTES_A_LINE = 80
_CLAIMS = 300
_MATCHES = 100
_RELATED = 10
_PREFERENCES = 8
_MENTIONS = 5
_AUTO_RECORDS = 3
_SHORT_TRAIL = 6
_SHOWN = "project IS ? AND status = 'live' AND visibility != 'excluded' AND kind != 'procedure'"
# Without `INDEXED BY`, SQLite walks all of a project's memories to find these.
_PINNED = f"memories INDEXED BY memories_pinned WHERE {_SHOWN} AND visibility = 'pinned'"
_PREFERRED = f"memories INDEXED BY memories_preferred WHERE {_SHOWN} AND kind = 'preference'"
_ANY = f"memories WHERE {_SHOWN}"


def gather(db: Database, request: PackRequest) -> PackContents:
    with db.reading():
        contents = within_window(_Gatherer(db, request).contents(), request.since)
        later = later_records(db, [*contents.entries(), *contents.loops, *contents.pinned, *contents.memories])
        # What is shown as a later record has not been left out.
        unread, shown = dict(contents.unread), {entry.finding for entry in contents.entries()}
        for entry in {entry.finding: entry for entry in later_entries(later) if entry.finding not in shown}.values():
            unread[NOUNS[entry.kind]] = max(unread.get(NOUNS[entry.kind], 0) - 1, 0)
        repeats = _shown_with_the_task(contents, later)
        memories = [one for one in contents.memories if short_id(one) not in repeats]
        elsewhere = [one for one in contents.elsewhere if short_id(one) not in repeats]
        return replace(contents, memories=memories, elsewhere=elsewhere, later=later, unread=unread)


def _shown_with_the_task(contents: PackContents, later: LaterRecords) -> set[str]:
    """Return the ids of the records under the task's step or beside its entries, unless more came after them."""
    own = (*(contents.checkpoint.entries if contents.checkpoint else ()), *contents.loops, *contents.earlier)
    # An entry whose claim no longer holds is shown alone.
    beside = (newer for entry in own if not entry.claim for newer in later.get(short_id(entry), ()))
    return set(map(short_id, (*contents.since_next_step[:UNDER_THE_STEP], *beside))) - later.keys()


class _Gatherer:
    def __init__(self, db: Database, request: PackRequest) -> None:
        self._db, self._request = db, request
        self._id = request.project.id if request.project else 0
        name = request.project.name if request.project else ""
        self._most = max(request.most_bytes // _BYTES_A_LINE, 20)
        self._asked = f"{request.task or ''} {request.hint}".strip()
        self._question = project_topic(db, self._id, self._asked)
        self._is_ranked = request.task is not None and not asks_to_carry_on(self._asked, name)
        """Whether a question decides what is shown. "Carry on" has no subject, and is answered as `resume` is."""
        self._on_file: Sequence[FileMention] = file_history(db, request.hint, self._id, _MENTIONS, only_project=True)[0]
        self._unread: dict[str, int] = {}
        self._doubt = ""
        self._remarks: list[str] = []

    def contents(self) -> PackContents:
        db, task = self._db, self._leading_task()
        last = last_checkpoint(db, task) if task else None
        said = f"{self._asked[:500]} {last.task[:250]} {last.next[:250]}" if last else self._asked
        topic = project_topic(db, self._id, said) if last else self._question
        # What matches the question itself comes before what matches only the task that it led to.
        hits = [hit for one in dict.fromkeys([self._question, topic]) for hit in one.search(Corpus.FINDINGS, _MATCHES)]
        on_file = [entry.finding for mention in self._on_file for entry in mention.checkpoint.entries if entry.finding]
        bearing = {id: place for place, id in enumerate(dict.fromkeys([*on_file, *(hit.id for hit in hits)]))}
        contents = task_history(db, task, self._most, bearing) if task else PackContents()
        self._unread |= contents.unread
        matching = tasks.still_open(db, current_entries(db, bearing))
        proved = (
            "current AND proof IS NOT NULL AND project = ? AND checkpoint IS NOT ? ORDER BY time DESC, id DESC LIMIT ?"
        )
        contents = replace(
            contents,
            notes=self._pending_notes(last, matching),
            claims=select_entries(db, proved, (self._id, last and last.id, _CLAIMS)),
        )
        pinned, auto_records = self._pinned(), self._auto_records(last)
        return replace(
            contents,
            elsewhere=self._elsewhere(task, contents, matching),
            pinned=pinned,
            memories=self._memories(said, topic, pinned),
            tasks=self._other_tasks(task),
            auto_records=auto_records,
            has_tasks=bool(task or db.value("SELECT 1 FROM tasks WHERE project = ?", (self._id,))),
            queued=db.value(
                "SELECT count(*) FROM memories WHERE project IS ? AND status = 'queued'", (self._id or None,)
            ),
            unread=self._unread,
            doubt=self._doubt,
            gaps=self._unheard_of(auto_records),
            remarks=self._remarks,
        )

    def _leading_task(self) -> Task | None:
        db, request = self._db, self._request
        match = None
        if request.task is not None:
            match = matching_task(
                db, self._id, request.task, self._question, self._on_file, only_titles=not self._is_ranked
            )
        if match is None:
            return None if self._is_ranked else self._task_of_reader()
        if match.shares_only:
            self._doubt = f"This task may not be yours: it shares only {listed(match.shares_only)} with your words."
        return match.task

    def _task_of_reader(self) -> Task | None:
        db, code = self._db, self._request.code
        if own := own_task(db, self._id, self._request.agent, code):
            return own
        task = last_task(db, self._id)
        if code and task and not task.done and last_checkpoint(db, task).code:
            self._doubt = "No open task is handed to you or on your branch. This is another branch's."
        return task

    def _unheard_of(self, auto_records: Sequence[Checkpoint]) -> list[str]:
        if not (self._is_ranked and self._id):
            return []
        asked = project_topic(self._db, self._id, self._request.task or "") if self._request.hint else self._question
        words = asked.unheard_of(term for record in auto_records for term in _terms(record))
        quoted = listed(f'"{brief(word, 40)}"' for word in words)
        return [f"Nothing on record mentions {quoted}."] if words else []

    def _pending_notes(self, last: Checkpoint | None, matching: Sequence[StoredEntry]) -> list[StoredEntry]:
        """Return first the notes that match, then the leading task's, and with no question all the others."""
        db, most = self._db, self._most
        notes = [entry for entry in matching if entry.checkpoint is None]
        if (
            last
            and tasks.conversation_task(db, self._id, Author(last.agent, last.conversation)) == last.task_fingerprint
        ):
            condition = """checkpoint IS NULL AND project = ? AND agent = ? AND conversation = ? AND replaced_by IS NULL
                ORDER BY time DESC LIMIT ?"""
            notes += select_entries(db, condition, (self._id, last.agent, last.conversation, most))
        elif notes and not last:
            # An agent that was cut off left only notes. If they are few, they are all about the work that matches.
            condition = """checkpoint IS NULL AND project = ? AND replaced_by IS NULL
                AND (agent, conversation) = (SELECT agent, conversation FROM entries WHERE id = ?) LIMIT ?"""
            trail = select_entries(db, condition, (self._id, notes[0].id, _SHORT_TRAIL + 1))
            notes += trail if len(trail) <= _SHORT_TRAIL else []
        if not self._is_ranked:
            notes += pending_notes(db, self._id, most)
        notes = list({note.id: note for note in notes}.values())[:most]
        others = count_pending(db, self._id) - len(notes)
        if not self._is_ranked or len(notes) == most:
            self._unread["note"] = self._unread.get("note", 0) + others
        elif others:
            self._remarks.append(f"`resume` shows {counted(others, 'recent note')} on other subjects.")
        return sorted(notes, key=lambda note: note.id, reverse=True) if len(notes) <= _RELATED else notes

    def _elsewhere(self, task: Task | None, shown: PackContents, matching: Sequence[StoredEntry]) -> list[StoredEntry]:
        """Return other tasks' findings that match. With no question, the newest of the work before it follow."""
        db, seen = self._db, {entry.finding for entry in (*shown.entries(), *shown.loops)}
        limit = max(self._most // (5 if self._is_ranked else 10), _RELATED)
        seen |= {one.finding for one in shown.since_next_step[:UNDER_THE_STEP] if isinstance(one, StoredEntry)}
        found = [entry for entry in matching if entry.finding not in seen and entry.checkpoint]
        if self._is_ranked:
            self._unread["entry"] = max(len(found) - limit, 0)
            return found[:limit]
        found, parallel = found[:limit], []
        for noun, role in (("dead end", EntryRole.DEAD_END), ("decision", EntryRole.DECISION)):
            few, known = max(self._most // 40, 3), seen | {entry.finding for entry in found}
            newest = [one for one in newest_findings(db, self._id, role, few + len(known)) if one.finding not in known]
            own = tasks.findings_among(db, task, (one.finding or 0 for one in newest)) if task else []
            others = [entry for entry in newest if entry.finding not in own]
            beside = [entry for entry in others if self._is_parallel(entry, shown.checkpoint)]
            found += [entry for entry in others if entry not in beside][:few]
            # No budget brings in the parallel work's, so they are not counted as left out for lack of room.
            read = {entry.finding for entry in (*shown.entries(), *found, *beside) if entry.role == role}
            self._unread[noun] = db.words[Corpus.FINDINGS].count(finding_scopes(self._id, [role])) - len(read)
            parallel += beside
        if parallel:
            self._remarks.append("Parallel work has decisions or dead ends on other subjects. `recall` searches them.")
        return found

    def _is_parallel(self, entry: StoredEntry, last: Checkpoint | None) -> bool:
        """Whether the entry is from work beside the leading task: later than it, or open on another branch."""
        if last is None or entry.time > last.time:
            return last is not None
        elsewhere = """SELECT 1 FROM task_findings JOIN tasks ON id = task
            WHERE finding = ? AND NOT done AND branch != ?"""
        return bool(last.code and self._db.value(elsewhere, (entry.finding, last.code.branch)))

    def _other_tasks(self, leading: Task | None) -> list[OpenTask]:
        """Return the other open tasks: those handed to the reader, and then the newest."""
        db, limit = self._db, max(self._most // 16, 5)
        handed = tasks.handed_to(db, self._id, self._request.agent, self._request.code, limit)
        others = [
            task for task in dict.fromkeys([*handed, *tasks.newest_tasks(db, self._id, limit + 1)]) if task != leading
        ]
        self._unread["open task"] = (
            tasks.count_open(db, self._id) - len(others[:limit]) - bool(leading and not leading.done)
        )
        return [open_task(db, task) for task in others[:limit]]

    def _auto_records(self, last: Checkpoint | None) -> list[Checkpoint]:
        condition = "project = ? AND auto = 1 AND time >= ? ORDER BY time DESC, id DESC LIMIT ?"
        newest = select_checkpoints(self._db, condition, (self._id, last.time if last else 0, _AUTO_RECORDS))
        records = [with_entries(self._db, record) for record in newest]
        return [record for record in records if not self._is_ranked or self._question.bears(_terms(record))]

    def _newest_memories(self, selection: str, limit: int, *, with_global: bool = True) -> list[Memory]:
        sql = f"id IN (SELECT id FROM {selection} ORDER BY id DESC LIMIT ?) ORDER BY id DESC"
        homes = [self._id, None] if with_global else [self._id]
        return [memory for home in homes for memory in select_memories(self._db, sql, (home, limit))]

    def _pinned(self) -> list[Memory]:
        pinned = self._newest_memories(_PINNED, 4 * self._most)
        total = sum(self._db.value(f"SELECT count(*) FROM {_PINNED}", (home,)) for home in (self._id, None))
        self._unread["pinned memory"] = total - len(pinned)
        return pinned

    def _memories(self, said: str, topic: Topic, pinned: Sequence[Memory]) -> list[Memory]:
        """Return those that bear on the topic, and the preferences. With no question, the newest follow."""
        db, wanted = self._db, max(self._most // 20, _RELATED)
        chosen: list[Memory] = []
        for text in dict.fromkeys(filter(None, [self._asked, said.strip()])):
            terms = set(query_terms(text))
            for memory in recall(db, text, project_and_globals(self._id), wanted + min(len(pinned), self._most)):
                held = document_terms(memory.text)
                # One that shares no word was found by its meaning.
                if memory.visibility != Visibility.PINNED and (topic.bears(held) or terms.isdisjoint(held)):
                    chosen.append(memory)
        self._remarks += [db.semantic.problem] if said.strip() and db.semantic.problem else []
        chosen = list({memory.id: memory for memory in chosen}.values())[:wanted]
        rivals = {id for memory in (*pinned, *chosen) for id, _ in memory.rivals}
        disputed = [hit.id for hit in self._question.search(Corpus.QUEUED, _RELATED) if hit.id not in rivals]
        chosen += [*find_memories(db, disputed), *self._newest_memories(_PREFERRED, _PREFERENCES)]
        if not self._is_ranked:
            chosen += self._newest_memories(_ANY, wanted, with_global=False)
            read = {memory.id for memory in (*pinned, *chosen) if memory.project_id}
            total = db.words[Corpus.MEMORIES].count([scope_of(self._id)]) if self._id else 0
            self._unread["memory"] = max(total - len(read), 0)
        return list({memory.id: memory for memory in chosen if memory.visibility != Visibility.PINNED}.values())


def _terms(record: Checkpoint) -> list[str]:
    return document_terms(" ".join([record.task, record.intent, *(entry.text for entry in record.entries)]))
