"""Saving a checkpoint, and filing it under its task."""

import hashlib
import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from logic_actors.errors import Code, ToolError
from logic_actors.memory.checkpoints import file_paths, tasks
from logic_actors.memory.checkpoints.code_state import CodeState
from logic_actors.memory.checkpoints.entries import (
    Author,
    Entry,
    EntryKind,
    add_entry,
    is_placeholder,
)
from logic_actors.memory.checkpoints.notes import authors_to_fold, fold_notes
from logic_actors.memory.checkpoints.records import read_checkpoint
from logic_actors.memory.checkpoints.replacing import Replaced, replace_by_checkpoint
from logic_actors.memory.checkpoints.saved_models import SavedModel, keep_model
from logic_actors.memory.checkpoints.tasks import Task
from logic_actors.memory.database import Database
from logic_actors.memory.db.schema import FORMAT, Corpus
from logic_actors.memory.project_catalog import touch_project
from logic_actors.memory.search.documents import scope_of
from logic_actors.memory.search.tokenizer import document_terms
from logic_actors.memory.stored_text import fingerprint, require_size
from logic_actors.text import one_line

Entries = Mapping[EntryKind, Sequence[Entry]]


@dataclass(frozen=True)
class CheckpointDraft:
    project: str
    agent: str
    conversation: str
    task: str = ""
    intent: str = ""
    state: str = ""
    next: str = ""
    entries: Entries = field(default_factory=dict)
    successor: str = ""
    model: SavedModel | None = None
    time: float | None = None
    """When the work ended, for a checkpoint made from a transcript. Such a checkpoint folds in no notes."""
    auto: bool = False
    """Whether it was made from a transcript without review, and so is shown as unverified."""
    address: str | None = None
    provenance: str = ""
    done: bool = False
    replaces: Replaced = field(default_factory=Replaced)
    code: CodeState | None = None


@dataclass(frozen=True, slots=True)
class SavedCheckpoint:
    id: int
    project: str
    task: Task | None
    """None for an auto record."""
    repeated: bool = False
    """Whether it repeated the project's last checkpoint. If so, `id` is that checkpoint's."""
    notes: int = 0
    placeholders: int = 0
    is_new_task: bool = False
    reopened: bool = False
    has_other_tasks: bool = False
    taken_back_from: str = ""
    """The successor whose open handoff its own author ended, by saving to the task again."""
    passed_over: Task | None = None
    """An open handoff to the author, which a checkpoint that names no task may have been meant for."""


def save_checkpoint(db: Database, draft: CheckpointDraft) -> SavedCheckpoint:
    texts = {name: getattr(draft, name).strip() for name in ("task", "intent", "state", "next")}
    for name, text in texts.items():
        require_size(name, db.limits, text)
    entries, placeholders = _tidy(db, draft.entries)
    author = Author(draft.agent, draft.conversation)
    live = draft.time is None and not draft.auto
    with db.writing():
        when = None if draft.time is None else min(draft.time, time.time())
        project = touch_project(db, draft.project, when)
        model = keep_model(db, draft.model) if draft.model else None
        written = {kind: [entry.text for entry in items] for kind, items in entries.items()}
        mark = fingerprint(texts["task"])
        if live and not texts["task"]:
            mark = tasks.task_to_continue(db, project.id, author, draft.code, draft.replaces.entries)
        before = None if draft.auto else tasks.find_task(db, project.id, mark)
        code = draft.code and draft.code.dump()
        content = [texts, written, draft.agent, draft.successor, draft.address, model, draft.done, code, mark.hex()]
        digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).digest()[:16]
        last = db.execute(
            "SELECT id, time, digest FROM checkpoints WHERE project = ? AND auto = 0 ORDER BY time DESC, id DESC",
            (project.id,),
        ).fetchone()
        authors = authors_to_fold(db, project.id, author) if live else []
        if live and last and last["digest"] == digest and author not in authors and not draft.replaces:
            return SavedCheckpoint(last["id"], project.name, before, repeated=True, placeholders=placeholders)
        # Another agent's abandoned notes are no reason to put an empty checkpoint over the last real one.
        has_effect = draft.replaces or (draft.done and before)
        if not (draft.auto or has_effect or author in authors or _says_something(texts, entries)):
            raise ToolError(
                Code.INVALID_REQUEST,
                "The checkpoint has nothing in it, so it was not saved. Give at least one of `task`, `state`, `next`, "
                "`decisions`, `failed`, `verified`, `blockers` and `questions`.",
            )
        if when is None:
            # The one saved last is the latest, even if the clock has been set back.
            when = max(time.time(), last["time"] if last else 0)
        id = db.insert(
            "checkpoints",
            project=project.id,
            time=when,
            agent=draft.agent,
            conversation=draft.conversation,
            successor=draft.successor,
            auto=draft.auto,
            address=draft.address,
            provenance=draft.provenance,
            model=model,
            digest=digest,
            task_fingerprint=mark,
            done=draft.done,
            code=code,
            format=FORMAT,
            **texts,
        )
        # This goes first, so that a text which the checkpoint both replaces and states again stands.
        replace_by_checkpoint(db, draft.replaces, id)
        _add_entries(db, id, project.id, author, when, entries, draft.auto)
        if draft.auto:
            return SavedCheckpoint(id, project.name, None, placeholders=placeholders)
        notes = fold_notes(db, project.id, authors, id)
        task = _file_under_task(db, id, project.id, draft, authors)
        has_others = len(tasks.newest_tasks(db, project.id, 2)) > 1
        reopened = bool(before and before.done and not task.done)
        saved = SavedCheckpoint(id, project.name, task, False, notes, placeholders, not before, reopened, has_others)
        if not live:
            return saved
        handed = [] if texts["task"] else tasks.handed_to(db, project.id, draft.agent, draft.code)
        passed_over = next((one for one in handed if one.id != task.id), None)
        return replace(saved, taken_back_from=_successor_dropped(db, before, draft), passed_over=passed_over)


def _successor_dropped(db: Database, task: Task | None, draft: CheckpointDraft) -> str:
    if task is None or task.done or draft.done or draft.successor:
        return ""
    last = db.execute("SELECT agent, conversation, successor FROM checkpoints WHERE id = ?", (task.latest,)).fetchone()
    return last["successor"] if (last["agent"], last["conversation"]) == (draft.agent, draft.conversation) else ""


def _file_under_task(db: Database, id: int, project_id: int, draft: CheckpointDraft, folded: Sequence[Author]) -> Task:
    """Add a stored checkpoint to its task and to the word index. Others' notes in it go to their own tasks."""
    task, author = tasks.advance_task(db, id, draft.code), Author(draft.agent, draft.conversation)
    tasks.link_findings(db, task, id, author)
    for writer in folded:
        mark = None if writer == author else tasks.conversation_task(db, project_id, writer)
        if mark and (theirs := tasks.find_task(db, project_id, mark)):
            tasks.link_findings(db, theirs, id, writer)
    literal = (entry.text for kind in (EntryKind.FILE, EntryKind.COMMAND) for entry in draft.entries.get(kind, ()))
    text = " ".join([draft.intent, draft.state, draft.next, *literal])
    db.words[Corpus.CHECKPOINTS].add(id, scope_of(project_id), document_terms(text))
    return task


def replace_inferred(db: Database, checkpoint_id: int, entries: Entries, intent: str | None = None) -> None:
    """Replace an auto record's inferred entries with those that an agent distilled from its transcript."""
    tidied, _ = _tidy(db, entries)
    with db.writing():
        record = read_checkpoint(db, checkpoint_id)
        if not record.auto:
            raise ToolError(Code.INVALID_REQUEST, f"Checkpoint {checkpoint_id} was written by an agent, and is kept.")
        db.execute("DELETE FROM mentions WHERE checkpoint = ? AND entry IS NOT NULL", (checkpoint_id,))
        db.execute("DELETE FROM entries WHERE checkpoint = ? AND inferred", (checkpoint_id,))
        author = Author(record.agent, record.conversation)
        _add_entries(db, checkpoint_id, record.project_id, author, record.time, tidied, auto=True)
        if intent is not None:
            require_size("intent", db.limits, intent)
            db.execute("UPDATE checkpoints SET intent = ? WHERE id = ?", (intent.strip(), checkpoint_id))


def delete_auto_record(db: Database, checkpoint_id: int) -> None:
    with db.writing():
        db.execute("DELETE FROM checkpoints WHERE id = ? AND auto", (checkpoint_id,))


def _tidy(db: Database, entries: Entries) -> tuple[dict[EntryKind, list[Entry]], int]:
    """Drop blank, repeated and placeholder entries. Return the rest, and the number of placeholders."""
    tidied = {}
    placeholders = 0
    for kind, items in entries.items():
        require_size(kind, db.limits, *(entry.text for entry in items))
        distinct = {entry.text.strip(): entry for entry in items if one_line(entry.text)}
        literal = kind in (EntryKind.FILE, EntryKind.COMMAND)
        kept = [replace(entry, text=text) for text, entry in distinct.items() if literal or not is_placeholder(text)]
        placeholders += len(distinct) - len(kept)
        if kept:
            tidied[kind] = kept
    return tidied, placeholders


def _says_something(texts: Mapping[str, str], entries: Entries) -> bool:
    """Whether the checkpoint says where things stand. An intent, commands and files alone do not."""
    said = any(one_line(texts[name]) for name in ("task", "state", "next"))
    return said or bool(entries.keys() - {EntryKind.COMMAND, EntryKind.FILE})


def _add_entries(
    db: Database, checkpoint_id: int, project_id: int, author: Author, when: float, entries: Entries, auto: bool
) -> None:
    mentions: list[tuple[str, int | None]] = []
    # Beside the file `a/utils.py`, the words "in utils.py" mean that one, and not every file of that name.
    files = [file_paths.segments(entry.text) for entry in entries.get(EntryKind.FILE, ())]
    listed = {file_paths.key(segments[: depth + 1]) for segments in files for depth in range(len(segments))}
    for kind, items in entries.items():
        inferred = auto and kind not in (EntryKind.COMMAND, EntryKind.FILE)
        for entry in items:
            id = add_entry(db, checkpoint_id, project_id, author, when, kind, entry, inferred)
            if kind == EntryKind.FILE:
                mentions.append((entry.text, None))
            elif kind in (EntryKind.DECISION, EntryKind.FAILED):
                named = file_paths.named_in(entry.text)
                mentions += [(path, id) for path in named if file_paths.key(file_paths.segments(path)) not in listed]
    db.executemany(
        "INSERT INTO mentions VALUES (?, ?, ?, ?)",
        [(key, path, checkpoint_id, id) for path, id in mentions if (key := file_paths.key(file_paths.segments(path)))],
    )
