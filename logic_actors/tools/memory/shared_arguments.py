"""What the memory tools' arguments share."""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field, WithJsonSchema

from logic_actors.errors import Code, ToolError
from logic_actors.memory.checkpoints.entries import Author
from logic_actors.memory.stored_text import require_size
from logic_actors.text import brief, one_line
from logic_actors.tools.tool import Context

MemoryId: TypeAlias = Annotated[str, WithJsonSchema({"type": "integer"})]
"""An id is read as text, so that `41`, `"41"` and `"#41"` are all accepted."""
Since: TypeAlias = Literal["day", "week", "month", "quarter", "year", "all"]

_LONGEST_AGENT = 200


def project_field(description: str = "Default: this session's project") -> Any:
    return Field(None, description=description)


def agent_field() -> Any:
    return Field(None, description="Your name")


def replaces_field() -> Any:
    return Field([], max_length=100, description="Ids that this overtakes: 'e12', '#41'")


def author(context: Context, agent: str | None) -> Author:
    caller = context.caller
    name = brief(agent or "", _LONGEST_AGENT) or brief(caller.agent or "", _LONGEST_AGENT) or caller.session_id
    return Author(name, caller.conversation or caller.session_id)


def required_text(context: Context, argument: str, text: str) -> str:
    require_size(argument, context.limits, text)
    if not one_line(text):
        raise ToolError(Code.INVALID_REQUEST, f"`{argument}` must not be empty.", {"argument": argument})
    return text
