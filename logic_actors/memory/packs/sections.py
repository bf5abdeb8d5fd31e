"""The sections of a pack, in the order in which they are read."""

import time
from collections.abc import Sequence
from dataclasses import replace

from logic_actors.memory.checkpoints.claims import load_call
from logic_actors.memory.checkpoints.entries import EntryKind, StoredEntry
from logic_actors.memory.checkpoints.records import Checkpoint
from logic_actors.memory.checkpoints.saved_models import RuleSet
from logic_actors.memory.packs.gather import PackContents
from logic_actors.memory.packs.layout import Line, Section
from logic_actors.memory.packs.lines import CheckedClaims, alarm_line, byline, entry_line, memory_line, name, source
from logic_actors.text import age, brief, counted

NEXT, TASK, ALARMS, BLOCKERS, PINNED = range(5)
_OLD_SECONDS = 7 * 86400


def pack_sections(
    contents: PackContents, home: int | None, checks: CheckedClaims, reader: RuleSet | None, remarks: Sequence[str]
) -> list[Section]:
    last, unread = contents.checkpoint, contents.unread
    earlier_claims = [entry for entry in contents.claims if entry.kind == EntryKind.VERIFIED]
    pinned = [memory_line(memory, home) for memory in contents.pinned]
    memories = [memory_line(memory, home) for memory in contents.memories]
    notes = [entry_line(note, checks, f"{name(note.agent)}, {age(note.time)}") for note in contents.notes]
    tasks = [Line(other.task, f"({byline(other)}, checkpoint {other.id})") for other in contents.tasks]

    def earlier(entries: Sequence[StoredEntry]) -> list[Line]:
        return [entry_line(entry, checks, source(entry)) for entry in _still_holding(entries, checks)]

    return [
        *(_headline(last, contents) if last else ()),
        Section("notice", [Line(remark, label="Note:") for remark in (*remarks, *contents.remarks)]),
        *([_rules(last, reader)] if last else ()),
        alarms(contents.claimed(), checks),
        *([_blockers(last, checks)] if last else ()),
        Section("pinned memory", pinned, "Pinned", PINNED, unread.get("pinned", 0)),
        Section("note", notes, "Notes that no checkpoint holds yet, newest first", unread=unread.get("notes", 0)),
        *(section for record in contents.auto_records for section in _auto_record(record, is_all=last is None)),
        *(_body(last, checks) if last else ()),
        Section("dead end", earlier(contents.dead_ends), "Earlier dead ends", unread=unread.get("dead_ends", 0)),
        Section("decision", earlier(contents.decisions), "Earlier decisions", unread=unread.get("decisions", 0)),
        Section("verified entry", earlier(earlier_claims), "Verified earlier"),
        Section("memory", memories, "Memories", unread=unread.get("memories", 0)),
        Section("other task", tasks, "Other recent tasks (`resume` with a checkpoint as `conversation` opens one)"),
    ]


def checkpoint_sections(checkpoint: Checkpoint, checks: CheckedClaims, reader: RuleSet | None) -> list[Section]:
    """Return the sections that show one checkpoint alone."""
    if checkpoint.auto:
        return _auto_record(checkpoint, is_all=True)
    return [
        *_headline(checkpoint, PackContents()),
        _rules(checkpoint, reader),
        alarms(checkpoint.entries, checks),
        _blockers(checkpoint, checks),
        *_body(checkpoint, checks),
    ]


def alarms(entries: Sequence[StoredEntry], checks: CheckedClaims) -> Section:
    lines = [alarm_line(entry, check) for entry in entries if (check := checks.get(entry.id)) and check.is_alarm]
    return Section("reopened or broken claim", lines, "No longer holds", ALARMS)


def _rules(checkpoint: Checkpoint, reader: RuleSet | None) -> Section:
    kept = checkpoint.rules
    if kept is None or (kept == reader and not kept.count):
        return Section("the rules", [])
    if reader is None:
        comparison = "this session's own cannot be read"
    elif kept == reader:
        comparison = "this session's are the same"
    else:
        comparison = f"this session's differ (it has {reader.count:,})"
        if kept.count:
            comparison += f". {load_call(checkpoint.id)} replaces them with the checkpoint's, and can be undone"
    line = Line(f"the checkpoint keeps {counted(kept.count, 'rule')}; {comparison}.", label="Rules:")
    return Section("the rules", [line])


def _still_holding(entries: Sequence[StoredEntry], checks: CheckedClaims) -> list[StoredEntry]:
    """Leave out entries whose claim no longer holds, which the alarms section shows."""
    return [entry for entry in entries if not (entry.id in checks and checks[entry.id].is_alarm)]


def _field(label: str, text: str) -> list[Line]:
    return [Line(text, label=label)] if text else []


def _headline(checkpoint: Checkpoint, contents: PackContents) -> list[Section]:
    step = Line(checkpoint.next or "none was recorded.", label="Next step:")
    doubts = []
    if memory := contents.cancellation:
        doubts.append(Line(memory.text, label=f"But memory #{memory.id}, saved later, may call that off:"))
    if time.time() - checkpoint.time > _OLD_SECONDS:
        doubts.append(Line(f"this was saved {age(checkpoint.time)}. Check it against the code.", label="Note:"))
    return [
        Section("the next step", [step], rank=NEXT),
        Section("notice", doubts, rank=ALARMS),
        Section("the task", _field("Task:", checkpoint.task), rank=TASK),
        Section("the intent", _field("Why:", checkpoint.intent)),
        Section("the state", _field("State:", checkpoint.state)),
        Section("the source", _field("Source:", checkpoint.provenance)),
    ]


def _blockers(checkpoint: Checkpoint, checks: CheckedClaims) -> Section:
    lines = [entry_line(entry, checks) for entry in checkpoint.of_kind(EntryKind.BLOCKER)]
    return Section("blocker", lines, "Blockers", BLOCKERS)


def _body(checkpoint: Checkpoint, checks: CheckedClaims) -> list[Section]:
    def lines(kind: EntryKind) -> list[Line]:
        return [
            entry_line(entry, checks, "" if entry.agent == checkpoint.agent else name(entry.agent))
            for entry in _still_holding(checkpoint.of_kind(kind), checks)
        ]

    return [
        Section("dead end", lines(EntryKind.FAILED), "Dead ends"),
        Section("verified entry", lines(EntryKind.VERIFIED), f"Verified by {name(checkpoint.agent)}"),
        Section("decision", lines(EntryKind.DECISION), "Decisions"),
        Section("question", lines(EntryKind.QUESTION), "Open questions"),
        Section("note", lines(EntryKind.NOTE)[::-1], "Notes in the checkpoint, newest first"),
        Section("file", lines(EntryKind.FILE), "Files"),
        Section("command", lines(EntryKind.COMMAND), "Commands run"),
    ]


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
