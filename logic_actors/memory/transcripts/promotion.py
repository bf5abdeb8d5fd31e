"""Makes a checkpoint of a transcript: an unverified auto record, or the real one that a person promotes."""

from dataclasses import replace

from logic_actors.errors import Code, ToolError
from logic_actors.memory.checkpoints.entries import Entry, EntryKind
from logic_actors.memory.checkpoints.records import read_checkpoint
from logic_actors.memory.checkpoints.saving import (
    CheckpointDraft,
    Entries,
    SavedCheckpoint,
    delete_auto_record,
    save_checkpoint,
)
from logic_actors.memory.database import Database
from logic_actors.memory.transcripts import records
from logic_actors.memory.transcripts.records import Distillation, ReviewState, Transcript
from logic_actors.memory.transcripts.turns import Action, TurnStatus

ENTRY_KINDS = {
    "verified": EntryKind.VERIFIED,
    "failed": EntryKind.FAILED,
    "blockers": EntryKind.BLOCKER,
    "decided": EntryKind.DECISION,
}
OUTCOMES = {TurnStatus.OK: "ok", TurnStatus.ERROR: "failed", TurnStatus.UNKNOWN: "outcome unknown"}
_MOST_COMMANDS = 20
_MOST_FILES = 40


def save_auto_record(db: Database, transcript: Transcript) -> None:
    """Create or replace the transcript's auto record, keeping what an agent inferred."""
    with db.writing():
        draft = _draft(db, transcript, {})
        if transcript.auto_record is not None:
            earlier = read_checkpoint(db, transcript.auto_record)
            inferred = {kind: [Entry(entry.text) for entry in earlier.of_kind(kind)] for kind in ENTRY_KINDS.values()}
            draft = replace(draft, intent=earlier.intent, entries={**draft.entries, **inferred})
        drop_auto_record(db, transcript)
        saved = save_checkpoint(db, replace(draft, auto=True, address=transcript.address))
        db.execute(
            "UPDATE transcripts SET auto_record = ?, recorded_turns = turns WHERE key = ?", (saved.id, transcript.key)
        )


def drop_auto_record(db: Database, transcript: Transcript) -> None:
    if transcript.auto_record is not None:
        delete_auto_record(db, transcript.auto_record)
        db.execute("UPDATE transcripts SET auto_record = NULL WHERE key = ?", (transcript.key,))


def promote(db: Database, name: str, project: str | None = None) -> SavedCheckpoint:
    """Save the transcript as a checkpoint, dated when its session ended so that it displaces no later work."""
    _pending(db, name)  # an unknown id must not be what creates the database
    with db.writing():
        transcript = _pending(db, name)
        transcript = replace(transcript, project=project or transcript.project)
        if transcript.project is None:
            raise ToolError(
                Code.INVALID_REQUEST, f"Transcript {transcript.id} names no project. Give one with --project."
            )
        distilled = transcript.distillation
        draft = _draft(db, transcript, checkpoint_entries(distilled) if distilled else {})
        how = f"distilled by {distilled.model} and " if distilled else ""
        provenance = f"{draft.provenance}, {how}promoted by a person"
        draft = replace(draft, next=distilled.next if distilled else "", provenance=provenance)
        saved = save_checkpoint(db, replace(draft, task=draft.task or f"Imported session {transcript.id}"))
        _settle(db, transcript, ReviewState.PROMOTED)
        return saved


def reject(db: Database, name: str) -> Transcript:
    _pending(db, name)  # an unknown id must not be what creates the database
    with db.writing():
        transcript = _pending(db, name)
        _settle(db, transcript, ReviewState.REJECTED)
        return transcript


def checkpoint_entries(distillation: Distillation) -> Entries:
    return {ENTRY_KINDS[name]: list(map(Entry, texts)) for name, texts in distillation.entries.items()}


def _pending(db: Database, name: str) -> Transcript:
    transcript = records.find_transcript(db, name)
    records.require_pending(transcript)
    return transcript


def _settle(db: Database, transcript: Transcript, review: ReviewState) -> None:
    drop_auto_record(db, transcript)
    db.execute(
        "UPDATE transcripts SET status = ?, project = ?, distillation = NULL WHERE key = ?",
        (review, transcript.project, transcript.key),
    )


def _draft(db: Database, transcript: Transcript, findings: Entries) -> CheckpointDraft:
    commands = records.last_inputs(db, transcript, Action.COMMAND, _MOST_COMMANDS)
    paths = records.last_inputs(db, transcript, Action.EDIT, _MOST_FILES)
    return CheckpointDraft(
        transcript.project or "",
        agent=transcript.harness,
        conversation=transcript.id,
        task=records.first_request(db, transcript),
        entries={
            **findings,
            EntryKind.COMMAND: [Entry(f"{command} ({OUTCOMES[status]})") for command, status in commands.items()],
            EntryKind.FILE: [Entry(_within(transcript.folder, path)) for path in paths],
        },
        time=transcript.ended,
        provenance=f"From {transcript.harness} transcript {transcript.id}",
    )


def _within(folder: str, path: str) -> str:
    """Make a path relative to the folder if it is inside, so that `why` finds the file in any checkout."""
    inside = folder and path.startswith((f"{folder}/", f"{folder}\\"))
    return path[len(folder) + 1 :] if inside else path
