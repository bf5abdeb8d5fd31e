"""`list_memories`, `memory_diff` and `list_projects`."""

import time
from itertools import islice

from pydantic import Field

from logic_actors.arguments.reader import Arguments
from logic_actors.errors import Code, ToolError
from logic_actors.memory import project_catalog
from logic_actors.memory.database import Database
from logic_actors.memory.facts import records
from logic_actors.memory.facts.history import MemoryChange, MemoryEvent, events
from logic_actors.memory.facts.records import MemoryStatus, Visibility, memory_number
from logic_actors.memory.packs.layout import Line, Section, lay_out
from logic_actors.memory.packs.lines import FRAME, memory_line, memory_text, name
from logic_actors.memory.stored_text import require_size
from logic_actors.text import age, brief, counted, quoted
from logic_actors.tools.memory.replies import cut_warning, listing, text_reply
from logic_actors.tools.memory.shared_arguments import project_field
from logic_actors.tools.tool import Context, Reply, tool

_LISTED_BYTES = 500
_MOST_EVENTS = 500
_MOST_DAYS = 365_000
_SIGNS = {MemoryChange.ADDED: "+", MemoryChange.RESTORED: "+", MemoryChange.REINFORCED: "~", MemoryChange.QUEUED: "?"}


class ListArguments(Arguments):
    project: str | None = project_field("Default: every project")
    limit: int = Field(200, ge=1, le=1000, description="Most memories to show")
    cursor: str | None = Field(None, description="next_cursor of the page before")


class DiffArguments(Arguments):
    subject: str = Field("", description="Only memories that mention this")
    days: int = Field(7, description="How far back")
    project: str | None = project_field("Default: every project")


class NoArguments(Arguments):
    pass


@tool("List memories", "Every memory with its id, newest first.", sets="memory", read_only=True)
async def list_memories(context: Context, arguments: ListArguments) -> Reply:
    before = memory_number(arguments.cursor) if arguments.cursor else None
    if arguments.cursor and before is None:
        message = f"{quoted(arguments.cursor)} is not a cursor. Give the `next_cursor` of the page before."
        raise ToolError(Code.INVALID_REQUEST, message)

    def look(db: Database) -> Reply:
        project = project_catalog.find_project(db, arguments.project) if arguments.project else None
        if arguments.project and project is None:
            return text_reply(_no_such_project(db, arguments.project), ids=[])
        found = records.list_memories(db, arguments.project, arguments.limit + 1, before)
        page = found[: arguments.limit]
        cursor = str(page[-1].id) if len(found) > len(page) else None
        where = f" for {name(project.name)}" if project else ""
        opening = [f"{counted(len(page), 'memory', 'memories')}{where}, newest first. {FRAME}"]
        if not page:
            opening = [f"No {'more memories are' if before else 'memory is'} on record{where}."]
        if cursor:
            opening.append(f'There are more: call again with `cursor` "{cursor}".')
        flags = {Visibility.NORMAL: "", Visibility.PINNED: "pinned", Visibility.EXCLUDED: "excluded"}
        lines = [memory_line(memory, project.id if project else None, flags[memory.visibility]) for memory in page]
        longest = None if "limit" in arguments.model_fields_set else _LISTED_BYTES
        text, warnings = listing(opening, [Section("memory", lines)], longest)
        return text_reply(text, warnings, ids=[memory.id for memory in page], next_cursor=cursor)

    return await context.memory.read(look)


@tool("Show what memory learned", "What memory learned or dropped recently.", sets="memory", read_only=True)
async def memory_diff(context: Context, arguments: DiffArguments) -> Reply:
    require_size("subject", context.limits, arguments.subject)
    days, subject = min(arguments.days, _MOST_DAYS) if arguments.days > 0 else 7, arguments.subject.strip()
    span = f"in the last {counted(days, 'day')}" + (f" about {brief(subject)!r}" if subject else "")

    def look(db: Database) -> Reply:
        project = project_catalog.find_project(db, arguments.project) if arguments.project else None
        if arguments.project and project is None:
            return text_reply(_no_such_project(db, arguments.project))
        history = events(db, time.time() - days * 86400, subject, project.id if project else None)
        lines = [_event_line(event) for event in islice(history, _MOST_EVENTS)]
        if not lines:
            return text_reply(f"Memory has not changed {span}.")
        count = counted(len(lines), "change") + (" or more" if len(lines) == _MOST_EVENTS else "")
        opening = [f"{count} {span}, newest first (+ learned, - dropped, ~ reinforced, ? queued). {FRAME}"]
        advice = "Narrow it with `subject` or `days`."
        page = lay_out(opening, [Section("change", lines)], context.limits.reply_bytes * 3 // 4, advice)
        return text_reply(page.text, cut_warning(page))

    return await context.memory.read(look)


@tool("List projects", "The projects on record, most recently active first.", sets="memory", read_only=True)
async def list_projects(context: Context, arguments: NoArguments) -> Reply:
    projects = await context.memory.read(project_catalog.list_projects)
    if not projects:
        return text_reply("No project is on record. The first note, checkpoint or memory starts one.", projects=[])
    lines = []
    for project in projects:
        counts = [counted(project.checkpoints, "checkpoint"), counted(project.memories, "memory", "memories")]
        counts += [counted(project.notes, "open note")] if project.notes else []
        counts += [f"{project.queued} to review"] if project.queued else []
        lines.append(Line(project.name, f"({age(project.active)}; {', '.join(counts)})"))
    opening = [f"{counted(len(projects), 'project')}, most recently active first."]
    page = lay_out(opening, [Section("project", lines)], context.limits.reply_bytes // 2, "`projects` names them all.")
    return text_reply(page.text, cut_warning(page), projects=[project.name for project in projects])


def _no_such_project(db: Database, project: str) -> str:
    return f"Nothing is on record for project {name(project)}. {project_catalog.suggest_projects(db, project)}"


def _event_line(event: MemoryEvent) -> Line:
    memory, change = event.memory, str(event.change)
    if memory is None:
        text = "(text erased)"
    elif memory.visibility == Visibility.EXCLUDED:
        text = "(excluded)"
    else:
        text = memory_text(memory)
    if memory and memory.status == MemoryStatus.REPLACED:
        by = f"#{memory.replaced_by}" if memory.replaced_by else "a checkpoint"
        change = f"{'' if event.change == MemoryChange.REPLACED else f'{change}, since '}replaced by {by}"
    elif memory and memory.rivals:
        change += f", disputed by queued #{memory.rivals[0][0]}"
    where = name(event.project) if event.project else "everywhere"
    return Line(text, f"({change}; {where}; {age(event.time)})", f"{_SIGNS.get(event.change, '-')} #{event.memory_id}")
