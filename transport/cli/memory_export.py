"""Formats an export of memory as Markdown or JSON."""

import re
from collections.abc import Iterator

from logic_actors.memory.checkpoints.entries import EntryKind, StoredEntry
from logic_actors.memory.checkpoints.records import Checkpoint
from logic_actors.memory.facade import ProjectRecords
from logic_actors.memory.facts.records import Memory, MemoryStatus
from logic_actors.text import day, one_line
from transport.cli.memory_access import iso_time, json_text, memory_json, memory_tags

# A character is escaped only where Markdown would act on it, so `max_retries * 2 < 9` stays as it was written.
_MARKUP = re.compile(
    r"[`]|\\(?=[^\w\s]|_|$)|\](?=[(\[:])|<(?=[^\s=])|&(?=#?\w+;)|(?<=\S)[*~]|[*~](?=\S)|(?<![^\W_])_|_(?![^\W_])"
    r"|^[#>+*=-]|#$"
)
_NUMBERED = re.compile(r"^(\d+)([.)] )")


def as_markdown(sections: list[ProjectRecords]) -> str:
    blocks = [block for section in sections for block in _blocks(section)] or ["Nothing is on record."]
    return "\n\n".join(["# Memory", *blocks]) + "\n"


def as_json_text(sections: list[ProjectRecords]) -> str:
    exported = [
        {
            "project": section.project,
            "memories": [memory_json(memory) for memory in section.memories if memory.status == MemoryStatus.LIVE],
            "replaced_memories": [
                memory_json(memory) | {"replaced_by": memory.replaced_by}
                for memory in section.memories
                if memory.status == MemoryStatus.REPLACED
            ],
            "notes": [
                {"text": _entry_text(note), "agent": note.agent, "time": iso_time(note.time)} for note in section.notes
            ],
            "checkpoints": [
                {"id": saved.id, "time": iso_time(saved.time), "agent": saved.agent, "auto": saved.auto}
                | ({"done": True} if saved.done else {})
                | _fields(saved)
                | _lists(saved)
                for saved in section.checkpoints
            ],
        }
        for section in sections
    ]
    return json_text(exported) + "\n"


def _fields(checkpoint: Checkpoint) -> dict[str, str]:
    names = ("task", "intent", "state", "next", "successor", "provenance")
    fields = {name: getattr(checkpoint, name) for name in names}
    if code := checkpoint.code:
        fields |= {"branch": code.branch, "commit": code.commit}
    return {name: text for name, text in fields.items() if text}


def _entry_text(entry: StoredEntry) -> str:
    claim = f" | claim: {entry.claim}" if entry.claim else ""
    return f"(replaced by {entry.replaced_by}) {entry.text}{claim}" if entry.replaced_by else entry.text + claim


def _lists(checkpoint: Checkpoint) -> dict[str, list[str]]:
    return {kind: list(map(_entry_text, entries)) for kind in EntryKind if (entries := checkpoint.of_kind(kind))}


def _blocks(section: ProjectRecords) -> Iterator[str]:
    if section.memories or section.notes or section.checkpoints:
        yield f"## {_text(section.project)}" if section.project else "## Everywhere"
    if section.memories:
        yield "### Memories"
        yield "\n".join(line for memory in section.memories for line in _memory_lines(memory))
    if section.notes:
        yield "### Notes not yet in a checkpoint"
        yield "\n".join(
            f"- {_text(_entry_text(note))} ({_text(note.agent)}, {day(note.time)})" for note in section.notes
        )
    for saved in section.checkpoints:
        title = "Unverified auto record" if saved.auto else "Checkpoint"
        yield f"### {title} {saved.id} ({_text(saved.agent)}, {day(saved.time)}{', done' if saved.done else ''})"
        lines = [f"- **{name.capitalize()}:** {_text(text)}" for name, text in _fields(saved).items()]
        for name, texts in _lists(saved).items():
            lines += [f"- **{name.capitalize()}:**", *(f"  - {_text(text)}" for text in texts)]
        yield "\n".join(lines)


def _memory_lines(memory: Memory) -> Iterator[str]:
    by = f"#{memory.replaced_by}" if memory.replaced_by else "a checkpoint"
    replaced = [f"replaced by {by}"] if memory.status == MemoryStatus.REPLACED else []
    tags = ", ".join([f"#{memory.id}", *replaced, *memory_tags(memory), _text(memory.agent), day(memory.time)])
    yield f"- {_text(memory.text)} ({tags})"
    for id, text in memory.rivals:
        yield f"  - Waiting for review: {_text(text)} (#{id})"


def _text(stored: str) -> str:
    """Escape stored text, so that it cannot render as a heading, link, image or HTML."""
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", one_line(stored)))
