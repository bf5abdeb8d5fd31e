"""`remember` and `recall`."""

import re
from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from logic_actors.arguments.reader import Arguments
from logic_actors.errors import Code, ToolError
from logic_actors.memory.database import Database
from logic_actors.memory.facts import curation
from logic_actors.memory.facts.curation import Remembered, RememberStatus, latest_version
from logic_actors.memory.facts.recall import project_and_globals
from logic_actors.memory.facts.recall import recall as search
from logic_actors.memory.facts.records import Memory, MemoryKind, MemoryStatus, Visibility, find_memories, memory_number
from logic_actors.memory.packs.lines import FRAME, memory_line, name
from logic_actors.memory.project_catalog import ProjectOrigin, choose_for_write, choose_project, suggest_projects
from logic_actors.memory.stored_text import require_size
from logic_actors.text import brief, counted
from logic_actors.tools.memory.replies import SESSION_AS_PROJECT, about, command, listing, receipt, text_reply
from logic_actors.tools.memory.shared_arguments import author, project_field
from logic_actors.tools.tool import Context, Reply, tool

_COMPACT_BYTES = 120


class RememberArguments(Arguments):
    text: str = Field(description="A clear statement that stands alone")
    kind: Literal["preference", "person", "context", "fact", "procedure"] = Field(
        "fact", description="A procedure needs 'route: the method | trap: what breaks otherwise'"
    )
    project: str | None = project_field()
    everywhere: bool = Field(False, alias="global", description="Applies to every project")


class RecallArguments(Arguments):
    query: str | None = Field(None, description="Words to look for")
    limit: int = Field(5, le=1000, description="Most memories to show")
    project: str | None = project_field()
    all_projects: bool = Field(False, description="Only when the user asks")
    compact: bool = Field(False, description="Ids and one short line each")
    ids: Annotated[str | list[int | str] | int, WithJsonSchema({"type": "string"})] = Field(
        "", description="Comma-separated ids to show in full, with no query"
    )


@tool(
    "Remember a fact",
    "Save a durable fact. The same text again reinforces it; a conflicting value is queued for a person to review.",
    sets="memory continuity",
)
async def remember(context: Context, arguments: RememberArguments) -> Reply:
    def save(db: Database) -> tuple[Remembered, list[str]]:
        project_id, remarks = None, []
        if not arguments.everywhere:
            choice, project = choose_for_write(db, context.caller, arguments.project)
            project_id = project.id
            if choice.origin == ProjectOrigin.SESSION_ID:
                remarks.append(f"{SESSION_AS_PROJECT} {suggest_projects(db, choice.name)}")
        agent = author(context, None).agent
        return curation.remember(db, project_id, MemoryKind(arguments.kind), arguments.text, agent), remarks

    result, remarks = await context.memory.write(save)
    memory, disputed = result.memory, result.disputed
    if disputed:
        said = f": {brief(disputed.text, 200)}" if disputed.is_shown else ", which is excluded"
        first = (
            f"Queued {about(memory)} for review, because it disputes #{disputed.id}{said.rstrip('.')}. "
            f"If the new text is right, `correct` #{disputed.id} to it."
        )
        remarks.insert(
            0, f"Until then #{disputed.id} stands. A person can also settle it: {command(context, 'review')}."
        )
    else:
        first = f"Stored {about(memory)}." if result.status == RememberStatus.STORED else f"Reinforced {about(memory)}."
        if memory.visibility == Visibility.EXCLUDED:
            remarks.insert(0, "It is excluded, and stays hidden until `pin_memory` with `unpin` restores it.")
        elif memory.kind == MemoryKind.PROCEDURE:
            remarks.insert(0, "`before_you_try` shows it when an approach matches its route.")
    return text_reply("\n".join([receipt(context, first), *remarks]), id=memory.id, status=result.status.value)


@tool(
    "Recall memories",
    "Search the memories of this project, and the global ones.",
    sets="memory continuity",
    read_only=True,
)
async def recall(context: Context, arguments: RecallArguments) -> Reply:
    written = arguments.ids if isinstance(arguments.ids, list) else [arguments.ids]
    if ids := [id for part in written for id in re.split(r"[\s,]+", str(part)) if id]:
        require_size("ids", context.limits, *ids)
        return await context.memory.read(lambda db: _by_id(db, ids))
    query = (arguments.query or "").strip()
    if not query:
        raise ToolError(Code.INVALID_REQUEST, "Give `query`, or `ids` for memories that you know by id.")
    require_size("query", context.limits, query)
    return await context.memory.read(lambda db: _by_query(db, context, query, arguments))


def _by_query(db: Database, context: Context, query: str, arguments: RecallArguments) -> Reply:
    choice = choose_project(db, context.caller, arguments.project)
    home = choice.project.id if choice.project else None
    found = search(db, query, None if arguments.all_projects else project_and_globals(home), max(arguments.limit, 1))
    where = "any project" if arguments.all_projects else f"{name(choice.name)} or the global ones"
    opening = [f"{counted(len(found), 'memory matches', 'memories match')}, best first. {FRAME}"]
    if not found:
        opening = [f"No memory of {where} matches."]
    if not arguments.all_projects and choice.origin == ProjectOrigin.SESSION_ID:
        opening.append(f"{SESSION_AS_PROJECT} {suggest_projects(db, choice.name)}")
    elif not arguments.all_projects and home is None:
        opening.append(f"Nothing is on record for project {name(choice.name)}. {suggest_projects(db, choice.name)}")
    opening += [db.semantic.problem] if db.semantic.problem else []
    longest = None if "limit" in arguments.model_fields_set else context.limits.reply_bytes // 7
    lines = [memory_line(memory, None if arguments.all_projects else home) for memory in found]
    text, warnings = listing(opening, lines, _COMPACT_BYTES if arguments.compact else longest)
    return text_reply(text, () if arguments.compact else warnings, ids=[memory.id for memory in found])


def _by_id(db: Database, ids: list[str]) -> Reply:
    numbers = {id: memory_number(id) for id in ids}
    known = {memory.id: memory for memory in find_memories(db, filter(None, numbers.values()))}
    absent = [
        f"{brief(id, 40)!r} is not a memory id." if number is None else f"There is no memory #{number}."
        for id, number in numbers.items()
        if number not in known
    ]
    if not known:
        raise ToolError(Code.UNKNOWN_ID, " ".join([*absent[:10], "`recall` with a `query` gives ids."]))
    shown = [memory for memory in known.values() if memory.is_shown]
    withheld = [_why_withheld(db, memory) for memory in known.values() if not memory.is_shown]
    opening = [f"{counted(len(shown), 'memory', 'memories')}. {FRAME}"] if shown else []
    text, _ = listing([*opening, *withheld, *absent[:50]], [memory_line(memory, None) for memory in shown], None)
    return text_reply(text, ids=[memory.id for memory in shown])


def _why_withheld(db: Database, memory: Memory) -> str:
    if memory.status == MemoryStatus.REPLACED:
        return f"Memory #{memory.id} was corrected: #{latest_version(db, memory).id} replaces it."
    if memory.status == MemoryStatus.QUEUED:
        return f"Memory #{memory.id} is queued for review, because it disputes #{memory.disputes}."
    return f"Memory #{memory.id} is excluded. `pin_memory` with `unpin` restores it."
