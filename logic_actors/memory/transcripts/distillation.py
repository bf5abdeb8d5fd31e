"""Keeps an agent's distilled entries only if they cite a transcript turn that it was shown."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from logic_actors.memory.checkpoints.saving import replace_inferred
from logic_actors.memory.database import Database
from logic_actors.memory.transcripts.promotion import checkpoint_entries
from logic_actors.memory.transcripts.records import Distillation, Transcript, read_turns
from logic_actors.memory.transcripts.turns import Action, Speaker, Turn, TurnStatus
from logic_actors.text import one_line

# Each number needs its own keyword: in "turn 3, 40 tests pass" the 40 is no turn.
_CITATION = re.compile(r"(?<![a-z])turns?\s{0,3}#?\s{0,3}0*([0-9]+)", re.IGNORECASE)
_MOST_DIGITS = 18


@dataclass(frozen=True, slots=True)
class Dropped:
    entry: str
    reason: str


def filter_by_evidence(
    db: Database, transcript: Transcript, entries: Mapping[str, Sequence[str]]
) -> tuple[dict[str, list[str]], list[Dropped]]:
    """Return the entries that have evidence, by the name of their list, and those that were dropped."""
    kept: dict[str, list[str]] = {}
    dropped = []
    for name, texts in entries.items():
        for text in dict.fromkeys(map(str.strip, texts)):
            if not one_line(text):
                continue
            if reason := _objection(db, transcript, name, text):
                dropped.append(Dropped(text, reason))
            else:
                kept.setdefault(name, []).append(text)
    return kept, dropped


def evidence(db: Database, transcript: Transcript, text: str) -> list[tuple[int, Turn]]:
    """Return the turns that an entry cites, with their numbers."""
    return [(number, turn) for number in _cited(text) for turn in read_turns(db, transcript.key, number, number)]


def save_candidate(db: Database, transcript: Transcript, distillation: Distillation) -> None:
    db.execute("UPDATE transcripts SET distillation = ? WHERE key = ?", (distillation.to_json(), transcript.key))


def save_inferred(db: Database, auto_record: int, distillation: Distillation) -> None:
    replace_inferred(db, auto_record, checkpoint_entries(distillation), distillation.wanted or None)


def _cited(text: str) -> list[int]:
    return list(dict.fromkeys(int(digits[:_MOST_DIGITS]) for digits in _CITATION.findall(text)))


def _objection(db: Database, transcript: Transcript, name: str, text: str) -> str | None:
    cited = _cited(text)
    if not cited:
        return "cites no turn; add one, as in (turn 12)"
    sql = "SELECT number, role, action, status, shown FROM transcript_turns WHERE transcript = ? AND number = ?"
    turns = [turn for number in cited for turn in db.execute(sql, (transcript.key, number))]
    if not turns:
        return f"turn {cited[0]} does not exist; the last is turn {transcript.turns}"
    if not (shown := [turn for turn in turns if turn["shown"]]):
        return f"turn {turns[0]['number']} was not shown; read it with ingest_harvest first"
    if name != "verified" or any(
        turn["action"] == Action.COMMAND and turn["status"] == TurnStatus.OK for turn in shown
    ):
        return None
    turn = shown[0]
    if turn["action"] == Action.COMMAND:
        what = "a command that failed" if turn["status"] == TurnStatus.ERROR else "a command whose outcome is unknown"
    else:
        what = (
            "a message"
            if turn["role"] != Speaker.TOOL
            else "a file edit"
            if turn["action"] == Action.EDIT
            else "a tool"
        )
    return f"verified needs a shell command that succeeded, and turn {turn['number']} is {what}"
