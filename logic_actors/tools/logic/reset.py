"""logic_reset removes every item, in a revision that can be undone."""

from typing import Literal

from pydantic import Field

from logic_actors.arguments.reader import Arguments
from logic_actors.model.draft import Draft
from logic_actors.session.session import BULKY_ITEMS
from logic_actors.tools.tool import Context, Reply, tool


class Reset(Arguments):
    confirm: Literal["reset-session"] = Field(description="Guards against accidents.")
    wipe_logs: bool = Field(True, description="Also delete the audit log, for good.")


@tool(
    "Reset Session",
    "Remove every item of this session. History and memory stay, so logic_apply's `restore_revision` undoes it.",
    destructive=True,
    idempotent=True,
)
async def logic_reset(context: Context, arguments: Reset) -> Reply:
    session = context.session
    await session.write("logic_reset", Draft.reset, bulky=len(session.model.items) > BULKY_ITEMS)
    wiped_logs = arguments.wipe_logs and session.log.wipe()
    return Reply({"session_id": session.id, "wiped_inventory": True, "wiped_logs": wiped_logs})
