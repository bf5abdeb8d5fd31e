"""`resume` and `context`: what is on record, within a budget."""

from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from pydantic import Field

from logic_actors.arguments.reader import Arguments
from logic_actors.caller import ProjectSource
from logic_actors.memory import project_catalog
from logic_actors.memory.checkpoints.claims import rule_set
from logic_actors.memory.checkpoints.file_history import projects_naming
from logic_actors.memory.database import Database
from logic_actors.memory.packs.contents import PackContents, PackRequest
from logic_actors.memory.packs.conversations import find_conversation
from logic_actors.memory.packs.gather import gather
from logic_actors.memory.packs.layout import Line, Section, lay_out
from logic_actors.memory.packs.lines import FRAME, byline, name
from logic_actors.memory.packs.sections import Reader, pack_sections
from logic_actors.memory.project_catalog import Project, ProjectChoice, ProjectOrigin
from logic_actors.memory.stored_text import require_size
from logic_actors.projects import LONGEST_NAME, project_key
from logic_actors.text import brief, counted
from logic_actors.tools.memory.checkout import code_state, drifts
from logic_actors.tools.memory.claim_checker import ClaimChecker
from logic_actors.tools.memory.replies import SESSION_AS_PROJECT, command, receipt, text_reply
from logic_actors.tools.memory.shared_arguments import Since, agent_field, author, project_field, required_text
from logic_actors.tools.tool import Context, Reply, tool

_LEAST_BUDGET = 100
_MOST_BUDGET = 10_000_000
_BYTES_A_TOKEN = 4


class ResumeArguments(Arguments):
    project: str | None = project_field("Default: this session's project, else the most recent")
    agent: str | None = agent_field()
    budget: int = Field(4000, description="Ceiling in tokens")
    since: Since | None = Field(None, description="Hide older records")
    conversation: str | None = Field(
        None, description="Show just one, in full: its id, a checkpoint, or part of its intent"
    )


class ContextArguments(Arguments):
    task: str = Field(description="What you are about to do, in a sentence")
    project: str | None = project_field("A project, or a file path or topic to search for")
    budget: int = Field(4000, description="Ceiling in tokens")
    since: Since | None = Field(None, description="Hide older records")


@dataclass(frozen=True, slots=True)
class _Gathered:
    name: str
    project: Project | None
    contents: PackContents
    caveat: str = ""
    """A warning for the opening lines, which no budget leaves out."""


@tool(
    "Resume work",
    "Call first: pick up the task handed to you, or this branch's. Gives its next step, blockers and dead ends, other "
    "open tasks, memories, and which claims no longer hold.",
    sets="memory continuity",
    read_only=True,
)
async def resume(context: Context, arguments: ResumeArguments) -> Reply:
    if arguments.conversation and arguments.conversation.strip():
        return await _conversation(context, arguments.conversation, arguments.project)
    most_bytes, code = _bytes(arguments.budget), await code_state(context)

    def look(db: Database) -> _Gathered:
        choice = _project_of_file(db, context, arguments.project or "")
        choice = choice or project_catalog.choose_project(db, context.caller, arguments.project)
        # A project that was named, or is a repository, is never swapped for another: that would be another's work.
        is_guess = not arguments.project and (
            not context.caller.project or context.caller.project_source == ProjectSource.FOLDER
        )
        choices = [choice.project, *(project_catalog.recent_projects(db, 20) if is_guess else [])]
        project = next((project for project in choices if project and project_catalog.has_records(db, project)), None)
        caveat = "" if project else project_catalog.suggest_projects(db, choice.name)
        if not (project or arguments.project) and context.caller.project_source == ProjectSource.REPOSITORY:
            caveat = "Each repository has its own project, even if another has the same folder name."
        elif project and project != choice.project:
            caveat = f"This is the most recently active project: nothing is on record for {name(choice.name)}."
        contents = gather(
            db, PackRequest(project, most_bytes, author(context, arguments.agent).agent, code, since=arguments.since)
        )
        return _Gathered(project.name if project else choice.name, project, contents, caveat)

    return await _pack(context, await context.memory.read(look), most_bytes, "Resumed")


@tool(
    "Gather context for a task",
    "Everything on record that bears on one task: its checkpoint, dead ends, decisions, notes and memories.",
    sets="memory continuity",
    read_only=True,
)
async def context(context: Context, arguments: ContextArguments) -> Reply:
    task, most_bytes = required_text(context, "task", arguments.task), _bytes(arguments.budget)
    require_size("project", context.limits, arguments.project or "")
    agent, code = author(context, None).agent, await code_state(context)

    def look(db: Database) -> _Gathered:
        choice, hint = _project_or_hint(db, context, arguments.project)
        caveats = (
            [f"No project is named {brief(hint)}, so that was used as a search hint."]
            if hint and choice.origin != ProjectOrigin.ARGUMENT
            else []
        )
        if choice.project is None:
            caveats += [SESSION_AS_PROJECT] if choice.origin == ProjectOrigin.SESSION_ID else []
            caveats.append(project_catalog.suggest_projects(db, hint or choice.name))
        contents = gather(db, PackRequest(choice.project, most_bytes, agent, code, task, hint, arguments.since))
        return _Gathered(choice.name, choice.project, contents, " ".join(caveats))

    return await _pack(context, await context.memory.read(look), most_bytes, "Recalled")


def _project_or_hint(db: Database, context: Context, written: str | None) -> tuple[ProjectChoice, str]:
    named = (written or "").strip()
    if of_file := _project_of_file(db, context, named):
        return of_file, named
    if len(named) <= LONGEST_NAME and named.strip("/\\"):
        choice = project_catalog.choose_project(db, context.caller, named)
        if choice.project or _is_misspelt_project(db, named):
            return choice, ""
    return project_catalog.choose_project(db, context.caller, None), named


def _project_of_file(db: Database, context: Context, written: str) -> ProjectChoice | None:
    """Return the project whose checkpoints name the file, the caller's own first. A project's name is no file."""
    if not (naming := projects_naming(db, written)) or (
        len(written) <= LONGEST_NAME and project_catalog.find_project(db, written)
    ):
        return None
    own = project_catalog.choose_project(db, context.caller, None)
    if own.name in naming:
        return replace(own, origin=ProjectOrigin.ARGUMENT)
    # Unrelated repositories have files of the same name.
    if context.caller.project_source == ProjectSource.REPOSITORY:
        return None
    return project_catalog.choose_project(db, context.caller, naming[0])


def _is_misspelt_project(db: Database, named: str) -> bool:
    """Whether the name is a typo of a project's. Used as a search hint, it would show another project's state."""
    matcher = SequenceMatcher(b=project_key(named))
    for project in project_catalog.recent_projects(db, 1000):
        matcher.set_seq1(project_key(project.name))
        if matcher.quick_ratio() >= 0.75 and matcher.ratio() >= 0.75:
            return not any(mark in named for mark in "/\\")
    return False


def _bytes(budget: int) -> int:
    return min(max(budget, _LEAST_BUDGET), _MOST_BUDGET) * _BYTES_A_TOKEN


async def _pack(context: Context, gathered: _Gathered, most_bytes: int, verb: str) -> Reply:
    contents, last = gathered.contents, gathered.contents.checkpoint
    reader = await _reader(context, ClaimChecker(context), contents, gathered.project.id if gathered.project else None)
    remarks = []
    if contents.queued:
        waiting = counted(contents.queued, "memory awaits", "memories await")
        remarks.append(f"{waiting} a person's review: {command(context, 'review')}.")
    sections = pack_sections(contents, reader, remarks)
    if gathered.project is None:
        first = f"Nothing is on record for project {name(gathered.name)}."
    elif last:
        alarms = sum(check.is_alarm for check in reader.checks.values())
        changed = f" {counted(alarms, 'claim no longer holds', 'claims no longer hold')}." if alarms else ""
        first = receipt(context, f"{verb} {name(gathered.name)}: checkpoint {last.id} ({byline(last)}).{changed}")
    elif contents.has_tasks:
        first = receipt(context, f"{verb} {name(gathered.name)}. No task on record matches yours.")
    else:
        first = receipt(context, f"{verb} {name(gathered.name)}. No agent has left a checkpoint or a next step.")
    frame = FRAME if any(section.lines for section in sections) else ""
    opening = [line for line in (first, gathered.caveat, contents.doubt, frame) if line]
    whole = f', or read this task whole with `resume {{"conversation": "{last.id}"}}`' if last else ""
    page = lay_out(opening, sections, most_bytes, f"Raise `budget`{whole}. `recall` searches the rest.")
    shown = last or next(iter(contents.auto_records), None)
    return text_reply(page.text, project=gathered.name, checkpoint=shown and shown.id, checks=page.checks)


async def _reader(context: Context, checker: ClaimChecker, contents: PackContents, home: int | None) -> Reader:
    last, checks = contents.checkpoint, await checker.check_entries(contents.claimed())
    rules = await checker.with_model(rule_set) if last else None
    moved = await drifts(context, [one for one in (last, contents.last_files) if one])
    return Reader(home, checks, rules, context.caller.is_served("logic_apply"), moved)


async def _conversation(context: Context, wanted: str, project: str | None) -> Reply:
    found = await context.memory.read(
        lambda db: find_conversation(db, wanted, project_catalog.choose_project(db, context.caller, project))
    )
    latest, checker, sections = found.checkpoint, ClaimChecker(context), []
    for contents in filter(None, (found.latest, found.asked_for)):
        if contents is found.asked_for and (asked_for := contents.checkpoint):
            heading = f"Checkpoint {asked_for.id}, which you asked for ({byline(asked_for)})"
            sections.append(Section("notice", [Line("The checkpoint above came after it.", label="Note:")], heading))
        sections += pack_sections(contents, await _reader(context, checker, contents, latest.project_id))
    earlier = [
        Line(brief(other.task or other.state or other.next, 200), f"({byline(other)})", f"- Checkpoint {other.id}:")
        for other in found.others
    ]
    sections.append(Section("checkpoint", earlier, "Also in this conversation", unread=found.more))
    first = (
        f"Resumed conversation {name(latest.conversation)} of {name(latest.project)}: "
        f"checkpoint {latest.id} ({byline(latest)})."
    )
    page = lay_out([receipt(context, first), FRAME], sections, None)
    return text_reply(page.text, project=latest.project, checkpoint=latest.id, checks=page.checks)
