"""`remember`."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from logic_actors.arguments.reader import Arguments
from logic_actors.memory.checkpoints.replacing import read_replaces, replace_entries
from logic_actors.memory.database import Database
from logic_actors.memory.facts import curation
from logic_actors.memory.facts.curation import Remembered, RememberStatus, latest_version
from logic_actors.memory.facts.recall import on_same_subject
from logic_actors.memory.facts.records import Memory, MemoryKind, Visibility
from logic_actors.memory.project_catalog import ProjectOrigin, choose_for_write, choose_project, suggest_projects
from logic_actors.text import brief
from logic_actors.tools.memory.replies import (
    SESSION_AS_PROJECT,
    about,
    command,
    how_to_restore,
    receipt,
    replaced_lines,
    text_reply,
)
from logic_actors.tools.memory.shared_arguments import author, project_field, replaces_field
from logic_actors.tools.tool import Context, Reply, tool

_EARLIER = 3


class RememberArguments(Arguments):
    text: str = Field(description="A clear statement that stands alone")
    kind: Literal["preference", "person", "context", "fact", "procedure"] = Field(
        "fact", description="A procedure needs 'route: the method | trap: what breaks otherwise'"
    )
    project: str | None = project_field()
    everywhere: bool = Field(False, alias="global", description="Applies to every project")
    replaces: list[str] = replaces_field()


@tool(
    "Remember a fact",
    "Save a durable fact. The same text again reinforces it; one that differs by a number or a negation is queued for "
    "review.",
    sets="memory continuity",
)
async def remember(context: Context, arguments: RememberArguments) -> Reply:
    def save(db: Database) -> tuple[Remembered, list[str]]:
        remarks = []
        if arguments.everywhere:
            project = choose_project(db, context.caller, arguments.project).project if arguments.replaces else None
        else:
            choice, project = choose_for_write(db, context.caller, arguments.project)
            if choice.origin == ProjectOrigin.SESSION_ID:
                remarks.append(f"{SESSION_AS_PROJECT} {suggest_projects(db, choice.name)}")
        home = project.id if project else None
        replaced = read_replaces(db, arguments.replaces, home)
        kind, agent = MemoryKind(arguments.kind), author(context, None).agent
        result = curation.remember(
            db, None if arguments.everywhere else home, kind, arguments.text, agent, replaced.memories
        )
        replace_entries(db, replaced, f"memory #{result.memory.id}")
        replaced = replace(replaced, memories=[old for old in replaced.memories if old.id != result.memory.id])
        return result, [*replaced_lines(replaced), *_earlier(db, result), *remarks]

    result, remarks = await context.memory.write(save)
    memory, disputed = result.memory, result.disputed
    if disputed:
        said = f": {brief(disputed.text, 200)}" if disputed.is_shown else ", which is excluded"
        first = f"Queued {about(memory)} for review, because it disputes #{disputed.id}{said.rstrip('.')}."
        remarks[:0] = [
            f"If only the new text is right, {_how_to_replace(disputed)}.",
            f"Until then #{disputed.id} stands, and both are shown. A person can keep both: "
            f"{command(context, f'review --keep {memory.id}')}.",
        ]
    else:
        first = f"Stored {about(memory)}." if result.status == RememberStatus.STORED else f"Reinforced {about(memory)}."
        if memory.visibility == Visibility.EXCLUDED:
            remarks.insert(0, f"It is excluded, and stays hidden. {how_to_restore(context, memory)}")
        elif memory.kind == MemoryKind.PROCEDURE:
            remarks.insert(0, "`before_you_try` shows it when an approach matches its route.")
    return text_reply("\n".join([receipt(context, first), *remarks]), id=memory.id, status=result.status.value)


def _earlier(db: Database, result: Remembered) -> list[str]:
    """Name the memories that a new one may have overtaken."""
    if result.status != RememberStatus.STORED:
        return []
    earlier = on_same_subject(db, result.memory, later=False, limit=_EARLIER)
    lines = [f"Earlier, on the same subject: #{memory.id} {brief(memory.text, 200)}" for memory in earlier]
    if result.revived and (successor := latest_version(db, result.revived)).is_shown:
        lines.append(f"This text was once replaced by #{successor.id}: {brief(successor.text, 200)}")
        earlier.insert(0, successor)
    return [*lines, f"Each stays. If one no longer holds, {_how_to_replace(earlier[0])}."] if earlier else []


def _how_to_replace(memory: Memory) -> str:
    return f'repeat this call with `"replaces": ["#{memory.id}"]`'
