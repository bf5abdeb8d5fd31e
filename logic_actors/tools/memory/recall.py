"""`recall`: one search over memories, decisions, dead ends and notes."""

import re
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field, WithJsonSchema

from logic_actors.arguments.reader import Arguments
from logic_actors.errors import Code, ToolError
from logic_actors.memory.checkpoints.entries import StoredEntry, finding_scopes
from logic_actors.memory.checkpoints.finding_search import recall_findings
from logic_actors.memory.checkpoints.replacing import find_entry
from logic_actors.memory.checkpoints.tasks import still_open
from logic_actors.memory.database import Database
from logic_actors.memory.facts.curation import latest_version
from logic_actors.memory.facts.recall import project_and_globals, recall_queued
from logic_actors.memory.facts.recall import recall as recall_memories
from logic_actors.memory.facts.records import Memory, MemoryStatus, find_memories, memory_number
from logic_actors.memory.packs.layout import Line, Section
from logic_actors.memory.packs.lines import FRAME, name, record_line, with_later
from logic_actors.memory.packs.overtaking import LaterRecords, Record, later_entries, later_records, short_id
from logic_actors.memory.project_catalog import ProjectOrigin, choose_project, suggest_projects
from logic_actors.memory.stored_text import require_size
from logic_actors.text import brief, counted, listed
from logic_actors.tools.memory.claim_checker import ClaimChecker
from logic_actors.tools.memory.replies import SESSION_AS_PROJECT, how_to_restore, listing, text_reply
from logic_actors.tools.memory.shared_arguments import project_field
from logic_actors.tools.tool import Context, Reply, tool

_COMPACT_BYTES = 120


class RecallArguments(Arguments):
    query: str | None = Field(None, description="Words to look for")
    limit: int = Field(5, le=1000, description="Most of each kind")
    project: str | None = project_field()
    all_projects: bool = Field(False, description="Only when the user asks")
    compact: bool = Field(False, description="Ids and one short line each")
    ids: Annotated[str | list[int | str] | int, WithJsonSchema({"type": "string"})] = Field(
        "", description="Comma-separated ids to show in full, with no query"
    )


@dataclass(frozen=True, slots=True)
class _Recalled:
    opening: list[str]
    memories: list[Memory]
    queued: list[Memory]
    entries: list[StoredEntry]
    home: int | None = None
    later: LaterRecords = field(default_factory=dict)


@tool(
    "Recall memories",
    "Search this project's memories, decisions, dead ends and notes, and the global memories.",
    sets="memory continuity",
    read_only=True,
)
async def recall(context: Context, arguments: RecallArguments) -> Reply:
    written = arguments.ids if isinstance(arguments.ids, list) else [arguments.ids]
    longest = None
    if ids := [id for part in written for id in re.split(r"[\s,]+", str(part)) if id]:
        require_size("ids", context.limits, *ids)
        found = await context.memory.read(lambda db: _by_id(db, context, ids))
    elif query := (arguments.query or "").strip():
        require_size("query", context.limits, query)
        found = await context.memory.read(lambda db: _by_query(db, context, query, arguments))
        shown = len(found.memories) + len(found.queued) + len(found.entries) + sum(map(len, found.later.values()))
        if arguments.compact:
            longest = _COMPACT_BYTES
        elif "limit" not in arguments.model_fields_set:
            longest = context.limits.reply_bytes * 2 // 3 // max(shown, 5)
    else:
        raise ToolError(Code.INVALID_REQUEST, "Give `query`, or `ids` for memories that you know by id.")
    checks = await ClaimChecker(context).check_entries([*found.entries, *later_entries(found.later)])

    def line(record: Record) -> Line:
        return record_line(record, checks, found.home)

    sections = [
        Section("memory", with_later(found.memories, found.later, line, line)),
        Section("memory", list(map(line, found.queued)), "Disputed"),
        Section("entry", with_later(found.entries, found.later, line, line), "From checkpoints and notes"),
    ]
    text, warnings = listing(found.opening, sections, longest)
    ids_shown = [memory.id for memory in found.memories]
    return text_reply(text, () if arguments.compact else warnings, list(checks.values()), ids=ids_shown)


def _by_query(db: Database, context: Context, query: str, arguments: RecallArguments) -> _Recalled:
    choice, limit = choose_project(db, context.caller, arguments.project), max(arguments.limit, 1)
    home, everywhere = choice.project.id if choice.project else None, arguments.all_projects
    scopes = None if everywhere else project_and_globals(home)
    memories = recall_memories(db, query, scopes, limit)
    beside = {id for memory in memories for id, _ in memory.rivals[:3]}
    queued = [memory for memory in recall_queued(db, query, scopes, limit) if memory.id not in beside]
    entries = recall_findings(db, query, None if everywhere else finding_scopes(home or 0), limit)
    counts = [
        (len(memories), "memory", "memories"),
        (len(queued), "disputed memory", "disputed memories"),
        (len(entries), "entry", "entries"),
    ]
    if matched := [counted(*count) for count in counts if count[0]]:
        opening = [f"Found {listed(matched)}, best first. {FRAME}"]
    else:
        where = "any project" if everywhere else f"{name(choice.name)} or the global ones"
        opening = [f"No memory of {where} matches, and no decision, dead end or note."]
    if not everywhere and choice.origin == ProjectOrigin.SESSION_ID:
        opening.append(f"{SESSION_AS_PROJECT} {suggest_projects(db, choice.name)}")
    elif not everywhere and home is None:
        opening.append(f"Nothing is on record for project {name(choice.name)}. {suggest_projects(db, choice.name)}")
    opening += [db.semantic.problem] if db.semantic.problem else []
    later = later_records(db, [*memories, *entries])
    return _Recalled(opening, memories, queued, entries, None if everywhere else home, later)


def _by_id(db: Database, context: Context, ids: list[str]) -> _Recalled:
    numbers = {id: memory_number(id) for id in ids}
    known = {memory.id: memory for memory in find_memories(db, filter(None, numbers.values()))}
    entries = {id: entry for id, number in numbers.items() if number is None and (entry := find_entry(db, id))}
    absent = [
        f"{brief(id, 40)!r} is not a memory id." if number is None else f"There is no memory #{number}."
        for id, number in numbers.items()
        if number not in known and id not in entries
    ]
    if not (known or entries):
        raise ToolError(Code.UNKNOWN_ID, " ".join([*absent[:10], "`recall` with a `query` gives ids."]))
    shown, standing = [memory for memory in known.values() if memory.is_shown], still_open(db, entries.values())
    queued = [memory for memory in known.values() if memory.status == MemoryStatus.QUEUED]
    withheld = [_why_withheld(db, context, one) for one in known.values() if not (one.is_shown or one.disputes)]
    withheld += [
        f"{short_id(entry)} was replaced by {entry.replaced_by}."
        if entry.replaced_by
        else f"The task of {short_id(entry)} is done."
        for entry in entries.values()
        if entry not in standing
    ]
    opening = [FRAME] if shown or queued or standing else []
    return _Recalled(
        [*opening, *withheld, *absent[:50]], shown, queued, standing, later=later_records(db, [*shown, *standing])
    )


def _why_withheld(db: Database, context: Context, memory: Memory) -> str:
    if memory.status != MemoryStatus.REPLACED:
        return f"Memory #{memory.id} is excluded. {how_to_restore(context, memory)}"
    latest = latest_version(db, memory)
    if latest.status == MemoryStatus.REPLACED:
        return f"Memory #{memory.id} was replaced by a checkpoint."
    return f"Memory #{memory.id} was corrected: #{latest.id} replaces it."
