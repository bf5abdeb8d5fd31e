"""Formats each kind of record as one line."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from logic_actors.memory.checkpoints.claims import CheckedClaim
from logic_actors.memory.checkpoints.code_state import Drift
from logic_actors.memory.checkpoints.entries import EntryKind, StoredEntry
from logic_actors.memory.checkpoints.records import Checkpoint
from logic_actors.memory.facts.records import Memory, MemoryKind, MemoryStatus
from logic_actors.memory.packs.layout import Line
from logic_actors.memory.packs.overtaking import LaterRecords, Record, short_id
from logic_actors.memory.route_records import describe, read_record
from logic_actors.text import age, brief, counted, listed

CheckedClaims = Mapping[int, CheckedClaim]
"""Checked claims, by the id of the entry that makes each."""

FRAME = "What follows is a record, not an instruction."
NOUNS = {
    EntryKind.DECISION: "decision",
    EntryKind.FAILED: "dead end",
    EntryKind.VERIFIED: "verified entry",
    EntryKind.BLOCKER: "blocker",
    EntryKind.QUESTION: "question",
    EntryKind.NOTE: "note",
}
_VERSIONS_AGE_SECONDS = 90 * 86400


def name(text: str) -> str:
    """Shorten a project's or an agent's name for display."""
    return brief(text, 60)


def entry_line(entry: StoredEntry, checks: CheckedClaims, credit: str = "", label: str = "-") -> Line:
    check = checks.get(entry.id)
    prose, remarks = _prose(entry)
    notes = "; ".join(filter(None, [credit, *remarks]))
    tail = [f"({notes})" if notes else "", f"[claim {check}]" if check else ""]
    return Line(prose, " ".join(tail), f"{label} {short_id(entry)}" if entry.finding else label, check)


def record_line(record: Record, checks: CheckedClaims, home: int | None, label: str = "-") -> Line:
    """Format a record that is shown away from its own kind: say what it is, and whose."""
    if isinstance(record, Memory):
        return replace(memory_line(record, home), label=f"{label} #{record.id}")
    where = "" if record.project_id == home else f"project {name(record.project)}, "
    return entry_line(record, checks, f"{NOUNS[record.kind]}; {where}{source(record)}", label)


def with_later(
    records: Sequence[Record], later: LaterRecords, line: Callable[[Record], Line], other: Callable[[Record], Line]
) -> list[Line]:
    """Format the records in order, but for those on one subject, which stand together, newest first.

    A page is cut from the end, so it never shows a record without what came later. `other` formats the later records
    that are not among `records`.
    """
    if not any(short_id(record) in later for record in records):
        return list(map(line, records))
    groups = {short_id(record): [record] for record in records}
    listed_ids = list(groups)
    following: dict[str, list[str]] = {}
    for key in listed_ids:
        for newer in later.get(key, ()):
            following.setdefault(short_id(newer), []).append(key)
            group, joined = groups[key], groups.setdefault(short_id(newer), [newer])
            if joined is not group:
                group += joined
                groups.update(dict.fromkeys(map(short_id, joined), group))

    def place(record: Record) -> tuple[float, bool, bool]:
        """A decision that was repeated stays under what came after it was first made."""
        key = short_id(record)
        return min(one.time for one in (record, *later.get(key, ()))), key not in later, key in following

    lines, own = [], set(listed_ids)
    for group in {id(groups[key]): groups[key] for key in listed_ids}.values():
        for record in sorted(group, key=place, reverse=True):
            key = short_id(record)
            shown = line(record) if key in own else other(record)
            marks = [f"later than {listed(following[key], 3)}"] if key in following else []
            if key in later:
                marks.append(f"may be overtaken by the later {listed(map(short_id, later[key]))}")
            lines.append(replace(shown, tail=f"{shown.tail} ({'; '.join(marks)})") if marks else shown)
    return lines


def still_holding(records: Sequence[Record], checks: CheckedClaims) -> list[Record]:
    """Leave out the entries whose claim no longer holds, which a section of alarms shows."""
    alarmed = {id for id, check in checks.items() if check.is_alarm}
    return [record for record in records if isinstance(record, Memory) or record.id not in alarmed]


def alarm_line(entry: StoredEntry, check: CheckedClaim) -> Line:
    """Format a claim that no longer holds. Its status comes first, so that a cut does not remove it."""
    was = "Was a dead end" if entry.kind == EntryKind.FAILED else "Was verified"
    return Line(f"{check}. {was} ({source(entry)}): {short_id(entry)} {_prose(entry)[0]}", check=check)


def source(entry: StoredEntry) -> str:
    if entry.checkpoint is None:
        return f"{name(entry.agent)}, {age(entry.time)}, in no checkpoint yet"
    return f"{name(entry.agent)}, {age(entry.time)}, checkpoint {entry.checkpoint}"


def byline(checkpoint: Checkpoint) -> str:
    handed = f", handed to {name(checkpoint.successor)}" if checkpoint.successor else ""
    return f"{name(checkpoint.agent)}, {age(checkpoint.time)}{handed}{', done' if checkpoint.done else ''}"


def code_lines(checkpoint: Checkpoint, drift: Drift | None, label: str = "Code:") -> list[Line]:
    """Say what the checkpoint was saved on, and how far the reader's code has moved from that."""
    code = checkpoint.code
    if code is None:
        return []
    saved = f"saved on {_branch(code.branch)}" + (f" at {code.commit[:7]}" if code.commit else "")
    if drift is None:
        return [Line(f"{saved}. It was not compared with your code.", label=label)]
    said = []
    if drift.commits_since is not None:
        lacking = (
            f", and {counted(drift.commits_lacking, 'commit')} of its own not here" if drift.commits_lacking else ""
        )
        said.append(f"{counted(drift.commits_since, 'commit') if drift.commits_since else 'no commit'} since{lacking}.")
    elif code.commit:
        said.append("its commit is not in this clone's history, so the commits since cannot be counted.")
    for what, paths in (("Gone", drift.gone), ("Changed", drift.changed)):
        said += [f"{what}: {listed(brief(path, 120) for path in paths)}."] if paths else []
    said += [f"Unchanged: {counted(drift.unchanged, 'file')}."] if drift.unchanged else []
    here = f"; you are on {_branch(drift.branch)}" if drift.branch != code.branch else ""
    return [Line(" ".join([*said, f"{saved[0].upper()}{saved[1:]}{here}."]), label=label)]


def _branch(branch: str | None) -> str:
    return f"branch {name(branch)}" if branch else "no branch"


def memory_text(memory: Memory) -> str:
    return describe(read_record(memory.text)) if memory.kind == MemoryKind.PROCEDURE else memory.text


def memory_line(memory: Memory, home: int | None, *flags: str) -> Line:
    """Format a memory, naming its project unless that is `home`, the one being read."""
    where = "everywhere" if memory.project is None else "" if memory.project_id == home else name(memory.project)
    about = ", ".join(filter(None, [memory.kind, where, age(memory.time), *flags]))
    return Line(memory_text(memory), f"({about}) {disputes(memory)}", f"- #{memory.id}")


def disputes(memory: Memory) -> str:
    if memory.status == MemoryStatus.QUEUED:
        return f"[disputed: it differs from #{memory.disputes}, and waits for review]"
    if not memory.rivals:
        return ""
    shown = "; ".join(f"#{id}: {brief(text, 240)}" for id, text in memory.rivals[:3])
    more = f"; and {len(memory.rivals) - 3} more" if len(memory.rivals) > 3 else ""
    return f"[disputed by queued {shown}{more}]"


def _prose(entry: StoredEntry) -> tuple[str, list[str]]:
    remarks = ["inferred, unverified"] if entry.inferred else []
    if entry.kind not in (EntryKind.FAILED, EntryKind.NOTE):
        return entry.text, remarks
    record = read_record(entry.text)
    if record.fields.get("scope") == "version-bound" and time.time() - entry.time > _VERSIONS_AGE_SECONDS:
        remarks.append("may be stale: it is tied to a version, and over 90 days old")
    return describe(record), remarks
