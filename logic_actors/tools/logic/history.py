"""logic_history lists the revisions of a session."""

from typing import Any

from pydantic import Field

from logic_actors.arguments.reader import Arguments
from logic_actors.tools.tool import Context, Reply, tool
from logic_actors.tools.truncation import MAX_LIMIT, fitting, read_cursor


class HistoryArguments(Arguments):
    id: str | None = Field(None, description="Only revisions that touched this item, each with the item as it was.")
    limit: int = Field(20, ge=1, description=f"At most {MAX_LIMIT}.")
    cursor: str | None = Field(None, description="The last page's next_cursor.")


@tool(
    "Show History",
    "List this session's revisions, newest first, with the ids that each changed. logic_apply can restore any of them.",
    read_only=True,
)
async def logic_history(context: Context, arguments: HistoryArguments) -> Reply:
    session, limit = context.session, min(arguments.limit, MAX_LIMIT)
    # The cursor is a revision, so writes between two pages do not shift them.
    cursor = read_cursor(arguments.cursor)
    newest = session.revision if cursor is None else min(cursor, session.revision)
    if arguments.id is None:
        found = await session.threads.run(session.history.entries, newest, limit + 1)
    else:
        found = await session.threads.run(session.history.entries_of, arguments.id, newest, limit + 1)
    entries = found[:limit]
    if "limit" not in arguments.model_fields_set:
        entries = fitting(entries, context.limits.reply_bytes)
    result: dict[str, Any] = {"revision": session.revision, "entries": entries}
    if len(entries) < len(found):
        result["next_cursor"] = str(found[len(entries)]["revision"])
    return Reply(result)
