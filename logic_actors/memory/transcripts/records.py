"""Stored transcripts: finding one, and reading what was done in it."""

import json
import sqlite3
from dataclasses import asdict, dataclass, field
from enum import StrEnum

from logic_actors.errors import Code, ToolError
from logic_actors.memory.database import Database
from logic_actors.memory.db.connection import Parameters
from logic_actors.memory.transcripts.turns import Action, Speaker, Turn, TurnStatus
from logic_actors.projects import project_key
from logic_actors.text import listed, quoted

AUTO_RECORD_PREFIX = "sessions/"


class ReviewState(StrEnum):
    PENDING = "pending"
    PROMOTED = "promoted"
    REJECTED = "rejected"


@dataclass(frozen=True, slots=True)
class Distillation:
    """What an agent made of a transcript, less the entries that had no evidence."""

    model: str
    entries: dict[str, list[str]] = field(default_factory=dict)
    """The texts, by the name of their argument: verified, failed, blockers or decided."""
    next: str = ""
    wanted: str = ""

    def to_json(self) -> str:
        return json.dumps(asdict(self))


@dataclass(frozen=True, slots=True)
class Transcript:
    key: int
    id: str
    harness: str
    folder: str
    project: str | None
    ended: float
    turns: int
    commands: int
    complete: bool
    """False if its import is under way, or was interrupted."""
    handed_over: bool
    review: ReviewState
    distillation: Distillation | None
    auto_record: int | None
    recorded_turns: int
    """The number of turns that it had when its auto record was made."""

    @property
    def address(self) -> str:
        return auto_record_address(self.project, self.id)


def auto_record_address(project: str | None, id: str) -> str:
    return f"{AUTO_RECORD_PREFIX}{project}/{id}"


def select_transcripts(db: Database, condition: str, parameters: Parameters = ()) -> list[Transcript]:
    """Return the transcripts that meet `condition`, an SQL WHERE clause that never holds a user's text."""
    return [_transcript(row) for row in db.execute(f"SELECT * FROM transcripts WHERE {condition}", parameters)]


def pending_transcripts(db: Database) -> list[Transcript]:
    return select_transcripts(db, "status = 'pending' ORDER BY ended DESC, key DESC")


def find_transcript(db: Database, name: str) -> Transcript:
    """Find a transcript by its id, the start of its id, or the address of its auto record."""
    name = name.strip()
    by_address = name.startswith(AUTO_RECORD_PREFIX)
    id = (name.rpartition("/")[2].removesuffix(".md") if by_address else name).lower()
    found = select_transcripts(db, "id >= :id AND id < :id || char(1114111) ORDER BY id LIMIT 9", {"id": id})
    found = [transcript for transcript in found if transcript.id == id] or found
    if by_address:
        found = [transcript for transcript in found if _is_at(transcript, name)]
    if not id or not found:
        kind = "auto record" if by_address else "imported transcript"
        raise ToolError(
            Code.UNKNOWN_ID,
            f"There is no {kind} {quoted(name)}. `ingest_harvest` with no argument lists them, "
            "as does `logic-actors review --candidates`.",
        )
    if len(found) > 1:
        ids = listed((transcript.id for transcript in found), most=9)
        raise ToolError(Code.INVALID_REQUEST, f"Several transcripts start with {quoted(id)}, such as {ids}. Give one.")
    return found[0]


def require_pending(transcript: Transcript) -> None:
    if transcript.review != ReviewState.PENDING:
        raise ToolError(Code.INVALID_REQUEST, f"Transcript {transcript.id} was already {transcript.review}.")


def read_turns(db: Database, key: int, first: int, last: int) -> list[Turn]:
    rows = db.execute(
        "SELECT role, text, tool, action, input, status FROM transcript_turns"
        " WHERE transcript = ? AND number BETWEEN ? AND ? ORDER BY number",
        (key, first, last),
    )
    return [
        Turn(Speaker(role), text, tool, Action(action), input, TurnStatus(status))
        for role, text, tool, action, input, status in rows
    ]


def first_request(db: Database, transcript: Transcript) -> str:
    sql = "SELECT text FROM transcript_turns WHERE transcript = ? AND role = 'user' ORDER BY number LIMIT 1"
    return db.value(sql, (transcript.key,)) or ""


def last_inputs(db: Database, transcript: Transcript, action: Action, most: int) -> dict[str, TurnStatus]:
    """Return the last distinct commands or paths in order, each with its last status. Failed edits are left out."""
    found: dict[str, TurnStatus] = {}
    rows = db.execute(
        "SELECT input, status FROM transcript_turns WHERE transcript = ? AND action = ?"
        " AND (action = 'command' OR status != 'error') ORDER BY number DESC",
        (transcript.key, action),
    )
    while len(found) < most and (row := rows.fetchone()):
        for line in row["input"].split("\n"):
            found.setdefault(line, TurnStatus(row["status"]))
    rows.close()
    return dict(reversed(list(found.items())[:most]))


def _is_at(transcript: Transcript, address: str) -> bool:
    project = address.removeprefix(AUTO_RECORD_PREFIX).rpartition("/")[0]
    return transcript.auto_record is not None and project_key(project) == project_key(transcript.project or "")


def _transcript(row: sqlite3.Row) -> Transcript:
    return Transcript(
        row["key"],
        row["id"],
        row["harness"],
        row["folder"],
        row["project"],
        row["ended"],
        row["turns"],
        row["commands"],
        row["stamp"] is not None,
        bool(row["handed_over"]),
        ReviewState(row["status"]),
        Distillation(**json.loads(row["distillation"])) if row["distillation"] else None,
        row["auto_record"],
        row["recorded_turns"],
    )
