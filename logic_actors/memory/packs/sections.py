"""The sections of a pack, in the order in which they are read."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from logic_actors.memory.checkpoints.claims import load_call
from logic_actors.memory.checkpoints.code_state import Drift
from logic_actors.memory.checkpoints.entries import EntryKind, StoredEntry
from logic_actors.memory.checkpoints.records import Checkpoint
from logic_actors.memory.checkpoints.saved_models import RuleSet
from logic_actors.memory.facts.records import Memory
from logic_actors.memory.packs.contents import UNDER_THE_STEP, OpenTask, PackContents
from logic_actors.memory.packs.layout import Line, Section
from logic_actors.memory.packs.lines import (
    NOUNS,
    CheckedClaims,
    alarm_line,
    byline,
    code_lines,
    entry_line,
    name,
    record_line,
    source,
    still_holding,
    with_later,
)
from logic_actors.memory.packs.overtaking import Record, short_id
from logic_actors.text import age, brief, counted

NEXT, SINCE_NEXT, TASK, ALARMS, BLOCKERS, PINNED = range(6)
_OLD_SECONDS = 7 * 86400


@dataclass(frozen=True, slots=True)
class Reader:
    """What the reading session makes of the record."""

    home: int | None
    checks: CheckedClaims
    rules: RuleSet | None
    can_load_rules: bool
    drifts: Mapping[int, Drift]


def pack_sections(contents: PackContents, reader: Reader, remarks: Sequence[str] = ()) -> list[Section]:
    last = contents.checkpoint
    if last and last.auto:
        return _auto_record(last, is_all=True)
    unread = dict(contents.unread)
    own, home = last.entries if last else (), reader.home
    loops = {entry.id for entry in contents.loops}

    def other(record: Record) -> Line:
        return record_line(record, reader.checks, home)

    def credited(record: Record) -> Line:
        if isinstance(record, Memory):
            return other(record)
        if record.checkpoint is None:
            credit = f"{name(record.agent)}, {age(record.time)}"
        elif last and record.checkpoint == last.id:
            credit = "" if record.agent == last.agent else name(record.agent)
        elif record.id in loops:
            credit = f"not mentioned since checkpoint {record.checkpoint}; {name(record.agent)}, {age(record.time)}"
        else:
            credit = source(record)
        return entry_line(record, reader.checks, credit)

    def section(noun: str, records: Sequence[Record], heading: str, rank: int | None = None) -> Section:
        line = other if records is contents.elsewhere else credited
        lines = with_later(still_holding(records, reader.checks), contents.later, line, other)
        return Section(noun, lines, heading, rank, unread.pop(noun, 0))

    def of_task(kind: EntryKind, heading: str, rank: int | None = None) -> Section:
        stated = [entry for entry in own if entry.kind == kind][:: -1 if kind == EntryKind.NOTE else 1]
        earlier = [entry for entry in (*contents.loops, *contents.earlier) if entry.kind == kind]
        return section(NOUNS[kind], [*stated, *earlier], heading, rank)

    def literal(noun: str, kind: EntryKind, heading: str) -> Section:
        earlier = [entry for entry in contents.earlier if entry.kind == kind]
        lines = [entry_line(entry, {}) for entry in (*own, *earlier) if entry.kind == kind]
        return Section(noun, lines, f"{heading}, as of checkpoint {earlier[0].checkpoint}" if earlier else heading)

    others = "Other open tasks" if last else "Open tasks"
    return [
        *(_headline(last, contents, reader) if last else ()),
        Section("notice", [Line(gap, label="Note:") for gap in contents.gaps], rank=TASK),
        Section("notice", [Line(remark, label="Note:") for remark in (*remarks, *contents.remarks)]),
        *([_rules(last, reader)] if last else ()),
        alarms(contents.claimed(), reader.checks),
        of_task(EntryKind.BLOCKER, "Blockers", BLOCKERS),
        section("pinned memory", contents.pinned, "Pinned", PINNED),
        section("note", contents.notes, "Notes that no checkpoint holds yet"),
        *(part for record in contents.auto_records for part in _auto_record(record, is_all=last is None)),
        of_task(EntryKind.FAILED, "Dead ends"),
        of_task(EntryKind.VERIFIED, "Verified"),
        of_task(EntryKind.DECISION, "Decisions"),
        of_task(EntryKind.QUESTION, "Open questions"),
        of_task(EntryKind.NOTE, "Notes in the task's checkpoints"),
        literal("file", EntryKind.FILE, "Files"),
        literal("command", EntryKind.COMMAND, "Commands run"),
        section("entry", contents.elsewhere, "From other tasks" if last else "From earlier work"),
        section("memory", contents.memories, "Memories"),
        Section(
            "open task",
            list(map(_task_line, contents.tasks)),
            others,
            None if last and not contents.doubt else PINNED,
            unread.get("open task", 0),
        ),
    ]


def alarms(entries: Sequence[StoredEntry], checks: CheckedClaims) -> Section:
    lines = [alarm_line(entry, check) for entry in entries if (check := checks.get(entry.id)) and check.is_alarm]
    return Section("reopened or broken claim", lines, "No longer holds", ALARMS)


def _rules(checkpoint: Checkpoint, reader: Reader) -> Section:
    kept = checkpoint.rules
    if kept is None or (kept == reader.rules and not kept.count):
        return Section("the rules", [])
    if reader.rules is None:
        comparison = "this session's own cannot be read"
    elif kept == reader.rules:
        comparison = "this session's are the same"
    else:
        comparison = f"this session's differ (it has {reader.rules.count:,})"
        if kept.count and reader.can_load_rules:
            comparison += f". {load_call(checkpoint.id)} replaces them with the checkpoint's, and can be undone"
    line = Line(f"the checkpoint keeps {counted(kept.count, 'rule')}; {comparison}.", label="Rules:")
    return Section("the rules", [line])


def _field(label: str, text: str) -> list[Line]:
    return [Line(text, label=label)] if text else []


def _headline(checkpoint: Checkpoint, contents: PackContents, reader: Reader) -> list[Section]:
    step = Line(checkpoint.next or "none was recorded.", label="Next step:")
    if newer := contents.overtaken_by:
        where = f"The task has moved on to checkpoint {newer.id} ({byline(newer)}): {_opening_call(newer)}."
        step = Line(checkpoint.next or "none was recorded.", f"({where})", "What was next then:")
    elif checkpoint.done:
        left = f" It closed with: {checkpoint.next}" if checkpoint.next else ""
        step = Line(f"none. This task is done.{left}", label="Next step:")
    steps = [step]
    if earlier := contents.last_step:
        credit = f"(checkpoint {earlier.id}, {name(earlier.agent)}, {age(earlier.time)}; it may have been done since)"
        steps.append(Line(earlier.next, credit, "Last step given:"))
    best = sorted(contents.since_next_step[:UNDER_THE_STEP], key=lambda record: record.time, reverse=True)
    since = [_step_line(record, reader) for record in best]
    drift = reader.drifts.get(checkpoint.id)
    code = code_lines(checkpoint, drift)
    has_moved = bool(drift and (drift.commits_since != 0 or drift.commits_lacking or drift.changed or drift.gone))
    if (
        (naming := contents.last_files)
        and (since_then := reader.drifts.get(naming.id))
        and (since_then.changed or since_then.gone)
    ):
        code += code_lines(naming, since_then, f"Code of checkpoint {naming.id}, the last to name files:")
        has_moved = True
    is_old = drift is None and time.time() - checkpoint.time > _OLD_SECONDS
    doubts = _field("Note:", f"this was saved {age(checkpoint.time)}. Check it against the code." if is_old else "")
    return [
        Section("the next step", steps, rank=NEXT),
        Section("later record", since, rank=SINCE_NEXT, unread=len(contents.since_next_step) - len(best)),
        Section("the task", _field("Task:", checkpoint.task), rank=TASK),
        Section("the intent", _field("Why:", checkpoint.intent)),
        Section("the state", _field("State:", checkpoint.state)),
        Section("the code's changes", code, rank=ALARMS if has_moved else None),
        Section("notice", doubts, rank=ALARMS),
        Section("the source", _field("Source:", checkpoint.provenance)),
    ]


def _step_line(record: Record, reader: Reader) -> Line:
    """The credit is short, because the tail of a line outlasts its text in a small budget."""
    if isinstance(record, Memory):
        return record_line(record, reader.checks, reader.home, "Later, on that step:")
    credit = f"{NOUNS[record.kind]}; {name(record.agent)}, {age(record.time)}"
    return entry_line(record, reader.checks, credit, "Later, on that step:")


def _task_line(task: OpenTask) -> Line:
    last = task.checkpoint
    parts = [brief(last.task, 160) or f"Untitled: {brief(last.state or last.next, 100)}".removesuffix(": ")]
    parts += [f"why: {brief(last.intent, 120)}"] if last.intent else []
    parts += [f"{NOUNS[entry.kind]} {short_id(entry)}: {brief(entry.text, 100)}" for entry in task.loops]
    parts += (
        [counted(task.more_loops, "more blocker or question", "more blockers or questions")] if task.more_loops else []
    )
    branch = f", branch {name(last.code.branch)}" if last.code and last.code.branch else ""
    return Line("; ".join(parts), f"({byline(last)}{branch}) {_opening_call(last)}")


def _opening_call(checkpoint: Checkpoint) -> str:
    return f'`resume {{"conversation": "{checkpoint.id}"}}`'


def _auto_record(record: Checkpoint, is_all: bool) -> list[Section]:
    """Return an auto record's section. With `is_all`, there is no checkpoint, so it gets the top rank."""
    labels = {EntryKind.FAILED: "- Failed:", EntryKind.VERIFIED: "- Worked:", EntryKind.DECISION: "- Decided:"}
    lines = [*_field("- Asked:", record.task), *_field("- Wanted (inferred):", record.intent)]
    lines += [entry_line(entry, {}, label=label) for kind, label in labels.items() for entry in record.of_kind(kind)]
    for kind, label, joint in ((EntryKind.FILE, "- Files:", ", "), (EntryKind.COMMAND, "- Commands:", "; ")):
        lines += _field(label, joint.join(entry.text for entry in record.of_kind(kind)))
    heading = f"Unverified auto record {brief(record.address or '', 400)} ({byline(record)})"
    section = Section("auto record line", lines or [Line("It holds no request, file or command.")], heading)
    return [replace(section, rank=NEXT) if is_all else section]
