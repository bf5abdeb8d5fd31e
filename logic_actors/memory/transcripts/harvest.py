"""Shows a transcript to the agent that will distil it, and notes which turns it saw."""

from logic_actors.memory.database import Database
from logic_actors.memory.transcripts.promotion import OUTCOMES
from logic_actors.memory.transcripts.records import Transcript, first_request, last_inputs, read_turns
from logic_actors.memory.transcripts.turns import Action, Speaker, Turn
from logic_actors.text import brief, counted, day, one_line

_MOST_LISTED = 40


def headline(db: Database, transcript: Transcript) -> str:
    """Return one line that identifies a transcript in a list."""
    parts = [
        transcript.id,
        brief(transcript.project or "no project"),
        transcript.harness,
        day(transcript.ended),
        f"{counted(transcript.turns, 'turn')}, {counted(transcript.commands, 'command')}",
        f"distilled by {brief(transcript.distillation.model, 40)}" if transcript.distillation else "not distilled",
        "" if transcript.complete else "partly imported",
        "" if transcript.auto_record is None else f"auto record {one_line(transcript.address)}",
        brief(first_request(db, transcript)),
    ]
    return " | ".join(filter(None, parts))


def harvest(db: Database, transcript: Transcript, max_turns: int) -> list[str]:
    """List a transcript's commands, files and turns. Past `max_turns`, the middle turns are left out."""
    total = transcript.turns
    head = total if total <= max_turns else (max_turns + 1) // 2
    tail = max(total - (max_turns - head), head) + 1
    commands = last_inputs(db, transcript, Action.COMMAND, _MOST_LISTED + 1)
    lines = _section("Commands", [f"{command} ({OUTCOMES[status]})" for command, status in commands.items()])
    lines += _section("Files edited", list(last_inputs(db, transcript, Action.EDIT, _MOST_LISTED + 1)))
    lines += _section("Files read", list(last_inputs(db, transcript, Action.READ, _MOST_LISTED + 1)))
    lines += ["", "## Turns", *_show(db, transcript, 1, head)]
    if tail > head + 1:
        lines.append(
            f"[{counted(tail - head - 1, 'turn')} left out, which cannot be cited. Raise `max_turns` for more.]"
        )
    return lines + _show(db, transcript, tail, total)


def _section(title: str, items: list[str]) -> list[str]:
    if len(items) > _MOST_LISTED:
        title += f" (the last {_MOST_LISTED})"
    return ["", f"## {title}", *(f"- {one_line(item)}" for item in items[-_MOST_LISTED:])] if items else []


def _show(db: Database, transcript: Transcript, first: int, last: int) -> list[str]:
    with db.writing():
        db.execute(
            "UPDATE transcript_turns SET shown = 1 WHERE transcript = ? AND number BETWEEN ? AND ? AND NOT shown",
            (transcript.key, first, last),
        )
    return [turn_line(number, turn) for number, turn in enumerate(read_turns(db, transcript.key, first, last), first)]


def turn_line(number: int, turn: Turn) -> str:
    if turn.role != Speaker.TOOL:
        return one_line(f"turn {number} | {turn.role} | {turn.text}")
    call = [turn.tool or "unknown", turn.status, brief(turn.input.replace("\n", ", "), 1000)]
    output = f" → {turn.text}" if turn.text else ""
    return one_line(" | ".join([f"turn {number}", turn.role, *filter(None, call)]) + output)
