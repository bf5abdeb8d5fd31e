"""One conversation: the checkpoints that one run of an agent left in a project."""

from collections.abc import Sequence
from dataclasses import dataclass

from logic_actors.errors import Code, ToolError
from logic_actors.memory.checkpoints.records import Checkpoint, select_checkpoints, with_entries
from logic_actors.memory.checkpoints.saved_models import checkpoint_number
from logic_actors.memory.database import Database
from logic_actors.memory.packs.lines import byline, name
from logic_actors.memory.project_catalog import ProjectChoice, ProjectOrigin
from logic_actors.text import brief, one_line, quoted


@dataclass(frozen=True, slots=True)
class Conversation:
    latest: Checkpoint
    asked_for: Checkpoint | None
    """The checkpoint that the caller named, if it is not the latest."""
    others: Sequence[Checkpoint]
    """The conversation's other checkpoints, newest first and without their entries."""


def find_conversation(db: Database, wanted: str, choice: ProjectChoice) -> Conversation:
    """Find a conversation by its id, a checkpoint, or part of its intent. A named project limits the search."""
    with db.reading():
        home = choice.project and choice.project.id
        found: list[Checkpoint] = []
        for search in (_by_id, _by_checkpoint, _by_intent):
            matches = search(db, wanted)
            own = [checkpoint for checkpoint in matches if checkpoint.project_id == home]
            if found := own if own or choice.origin == ProjectOrigin.ARGUMENT else matches:
                break
        if not found:
            where = f" in project {quoted(choice.name)}" if choice.origin == ProjectOrigin.ARGUMENT else ""
            raise ToolError(
                Code.UNKNOWN_ID,
                f"No conversation{where} has the id, checkpoint or intent {quoted(wanted)}. "
                "`resume` without `conversation` shows the last checkpoint and other recent tasks.",
            )
        distinct = {(match.conversation, match.project_id): match for match in reversed(found)}
        if len(distinct) > 1 and search is _by_intent:
            raise _ambiguous(wanted, sorted(distinct.values(), key=lambda match: match.time, reverse=True))
        match = found[0]
        latest, *earlier = select_checkpoints(
            db,
            "conversation = ? AND project = ? AND auto = ? ORDER BY time DESC, id DESC",
            (match.conversation, match.project_id, match.auto),
        )
        asked_for = with_entries(db, match) if match.id != latest.id else None
        return Conversation(with_entries(db, latest), asked_for, [one for one in earlier if one.id != match.id])


def _by_id(db: Database, wanted: str) -> list[Checkpoint]:
    return select_checkpoints(db, "conversation = ? ORDER BY time DESC, id DESC", (wanted.strip(),))


def _by_checkpoint(db: Database, wanted: str) -> list[Checkpoint]:
    return select_checkpoints(db, "id = ? OR address = ?", (checkpoint_number(wanted), wanted.strip()))


def _by_intent(db: Database, wanted: str) -> list[Checkpoint]:
    """Match part of an intent, or else of a task. A bare number is a checkpoint id, and matches no text."""
    part = one_line(wanted).casefold()
    if not part or checkpoint_number(wanted) is not None:
        return []
    rows = db.execute("SELECT id, intent, task FROM checkpoints").fetchall()
    for column in ("intent", "task"):
        if ids := [row["id"] for row in rows if part in one_line(row[column]).casefold()]:
            return select_checkpoints(
                db, "id IN (SELECT value FROM json_each(?)) ORDER BY time DESC, id DESC", (str(ids),)
            )
    return []


def _ambiguous(wanted: str, matches: Sequence[Checkpoint]) -> ToolError:
    choices = "; ".join(
        f"{match.id} ({name(match.project)}, {byline(match)}: {brief(match.intent or match.task)})"
        for match in matches[:8]
    )
    return ToolError(
        Code.INVALID_REQUEST,
        f"{len(matches)} conversations match {quoted(wanted)}. Give one of these checkpoints instead: {choices}.",
        {"checkpoints": [match.id for match in matches[:8]]},
    )
