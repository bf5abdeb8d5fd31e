"""`correct`, `forget`, `pin_memory` and `exclude_memory`."""

from pydantic import Field

from logic_actors.arguments.reader import Arguments
from logic_actors.errors import Notice, WarningCode
from logic_actors.memory.facts import curation
from logic_actors.memory.facts.records import MemoryKind, Visibility
from logic_actors.memory.packs.lines import name
from logic_actors.text import counted
from logic_actors.tools.memory.replies import about, receipt, text_reply
from logic_actors.tools.memory.shared_arguments import MemoryId, author
from logic_actors.tools.tool import Context, Reply, tool


class IdArguments(Arguments):
    id: MemoryId = Field(description="The memory's id")


class CorrectArguments(IdArguments):
    text: str = Field(description="What is true now")


class PinArguments(IdArguments):
    unpin: bool = Field(False, description="Undo a pin or an exclusion")


@tool(
    "Correct a memory",
    "Replace a wrong memory. The old version stays in history but is never recalled. Use it instead of forget and "
    "remember.",
    sets="memory",
)
async def correct(context: Context, arguments: CorrectArguments) -> Reply:
    agent = author(context, None).agent
    old, new = await context.memory.write(lambda db: curation.correct(db, arguments.id, arguments.text, agent))
    settled = " That settles the dispute." if new.id in dict(old.rivals) else ""
    return text_reply(receipt(context, f"Corrected #{old.id}: {about(new)} replaces it.{settled}"), id=new.id)


@tool(
    "Forget a memory",
    "Erase a memory and its earlier versions for good. Audit logs are not rewritten.",
    sets="memory",
    destructive=True,
    idempotent=True,
)
async def forget(context: Context, arguments: IdArguments) -> Reply:
    result = await context.memory.run(lambda db: curation.forget(db, arguments.id))
    versions = f" and {counted(result.earlier_versions, 'earlier version')}" if result.earlier_versions else ""
    lines = [receipt(context, f"Forgot {about(result.memory)}{versions}.")]
    if result.released:
        lines.append(f"Memory #{result.released.id}, which disputed it, is no longer queued and now stands.")
    if result.erased:
        return text_reply("\n".join(lines))
    delay = (
        "It will not be shown again, but its text could not yet be cleared from the database's files: the disk is "
        "full, or another process is reading them. The next write tries again."
    )
    return text_reply("\n".join([*lines, delay]), [Notice(WarningCode.NOT_ERASED, delay)])


@tool("Pin a memory", "Have resume and context always show a memory.", sets="memory", idempotent=True)
async def pin_memory(context: Context, arguments: PinArguments) -> Reply:
    visibility = Visibility.NORMAL if arguments.unpin else Visibility.PINNED
    memory = await context.memory.write(lambda db: curation.set_visibility(db, arguments.id, visibility))
    if arguments.unpin:
        return text_reply(receipt(context, f"Unpinned {about(memory)}: it is neither pinned nor excluded."))
    if memory.kind == MemoryKind.PROCEDURE:
        effect = "but a procedure is shown only by `before_you_try`"
    else:
        effect = f"so `resume` and `context`{f' for {name(memory.project)}' if memory.project else ''} always show it"
    return text_reply(receipt(context, f"Pinned {about(memory)}, {effect}."))


@tool(
    "Exclude a memory",
    "Keep a memory on record but never show it. pin_memory with unpin reverses this.",
    sets="memory",
    idempotent=True,
)
async def exclude_memory(context: Context, arguments: IdArguments) -> Reply:
    memory = await context.memory.write(lambda db: curation.set_visibility(db, arguments.id, Visibility.EXCLUDED))
    return text_reply(receipt(context, f"Excluded {about(memory)}. `pin_memory` with `unpin` restores it."))
