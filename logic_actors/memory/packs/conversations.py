"""One conversation: the checkpoints that one run of an agent left in a project."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from logic_actors.errors import Code, ToolError
from logic_actors.memory.checkpoints.records import Checkpoint, select_checkpoints
from logic_actors.memory.checkpoints.saved_models import checkpoint_number
from logic_actors.memory.checkpoints.tasks import find_task
from logic_actors.memory.database import Database
from logic_actors.memory.packs.contents import PackContents
from logic_actors.memory.packs.lines import byline, name
from logic_actors.memory.packs.overtaking import later_records
from logic_actors.memory.packs.task_history import checkpoint_alone, last_checkpoint, task_history
from logic_actors.memory.project_catalog import ProjectChoice, ProjectOrigin
from logic_actors.text import brief, one_line, quoted

_WITHIN = "conversation = :conversation AND project = :project"
_LISTED = 30
_LONGEST_PATTERN = 200
_MOST_ENTRIES = 200


@dataclass(frozen=True, slots=True)
class ResumedConversation:
    checkpoint: Checkpoint
    """Its last checkpoint. If one was named, the last on that one's task."""
    latest: PackContents
    asked_for: PackContents | None
    """The checkpoint that the caller named, if it is not the latest."""
    others: Sequence[Checkpoint]
    """The conversation's other checkpoints, newest first and without their entries."""
    more: int


def find_conversation(db: Database, wanted: str, choice: ProjectChoice) -> ResumedConversation:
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
                "`resume` without `conversation` shows the last checkpoint and the open tasks.",
            )
        distinct = {(match.conversation, match.project_id): match for match in reversed(found)}
        if len(distinct) > 1 and search is _by_intent:
            raise _ambiguous(wanted, sorted(distinct.values(), key=lambda match: match.time, reverse=True))
        return _conversation(db, found[0])


def _conversation(db: Database, match: Checkpoint) -> ResumedConversation:
    def newest(index: str, limit: int, mark: bytes | None = None) -> list[Checkpoint]:
        on_task = "AND task_fingerprint = :mark" if mark else ""
        return select_checkpoints(
            db,
            f"""id IN (
                SELECT id FROM checkpoints INDEXED BY {index} WHERE {_WITHIN} AND auto = :auto {on_task}
                ORDER BY time DESC, id DESC LIMIT :limit
            ) ORDER BY time DESC, id DESC""",
            place | {"auto": match.auto, "mark": mark, "limit": limit},
        )

    place = {"conversation": match.conversation, "project": match.project_id}
    [latest] = newest("checkpoints_by_task", 1, match.task_fingerprint)
    recent = newest("checkpoints_by_conversation", _LISTED)
    others = [one for one in recent if one.id not in (match.id, latest.id)]
    more = 0
    if len(recent) == _LISTED:
        total = db.value(f"SELECT count(*) FROM checkpoints WHERE {_WITHIN}", place)
        more = total - len(others) - len({match.id, latest.id})
    asked_for = _contents(db, match) if match.id != latest.id else None
    return ResumedConversation(latest, _contents(db, latest), asked_for, others, more)


def _contents(db: Database, checkpoint: Checkpoint) -> PackContents:
    """Return a task's last checkpoint with the task's history, or any other checkpoint alone."""
    task = None if checkpoint.auto else find_task(db, checkpoint.project_id, checkpoint.task_fingerprint)
    if task and task.latest == checkpoint.id:
        contents = task_history(db, task, _MOST_ENTRIES, {})
    else:
        contents = PackContents(checkpoint_alone(db, checkpoint), last_checkpoint(db, task) if task else None)
    return replace(contents, later=later_records(db, [*contents.entries(), *contents.loops]))


def _by_id(db: Database, wanted: str) -> list[Checkpoint]:
    """Return the conversation's last checkpoint in each project."""
    last = "SELECT id FROM (SELECT id, max(time) FROM checkpoints WHERE conversation = ? GROUP BY project)"
    return select_checkpoints(db, f"id IN ({last}) ORDER BY time DESC, id DESC", (wanted.strip(),))


def _by_checkpoint(db: Database, wanted: str) -> list[Checkpoint]:
    return select_checkpoints(db, "id = ? OR address = ?", (checkpoint_number(wanted), wanted.strip()))


def _by_intent(db: Database, wanted: str) -> list[Checkpoint]:
    """Match part of an intent, or else of a task. A bare number is a checkpoint id, and matches no text."""
    part = one_line(wanted).casefold()
    if not part or checkpoint_number(wanted) is not None:
        return []
    # LIKE folds the case of ASCII alone, so it only narrows the search, and lets every other text through.
    like = "%{}%".format("%".join(re.findall("[a-z0-9]+", part))[:_LONGEST_PATTERN])
    for column in ("intent", "task"):
        rows = db.execute(
            f"""SELECT id, {column}, max(time) FROM checkpoints NOT INDEXED
            WHERE {column} LIKE ? OR length({column}) != length(CAST({column} AS BLOB))
            GROUP BY conversation, project, {column}""",
            (like,),
        )
        if ids := [id for id, text, _ in rows if part in one_line(text).casefold()]:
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
