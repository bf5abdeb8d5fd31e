"""logic_context_patch sets and removes concepts and code bindings."""

from typing import Literal

from pydantic import Field

from logic_actors.arguments.fields import ContextFields
from logic_actors.arguments.ops import Op, OpName, edits_of
from logic_actors.arguments.reader import Arguments
from logic_actors.model.draft import Draft
from logic_actors.model.edits import apply_batch
from logic_actors.session.session import BULKY_ITEMS
from logic_actors.tools.tool import Context, Reply, tool
from logic_actors.tools.truncation import fitting_warnings


class ContextOp(Arguments):
    op: Literal["set_concept", "remove_concept", "set_code_binding", "remove_code_binding"]
    id: str
    set: ContextFields | None = None


class ContextPatch(Arguments):
    ops: list[ContextOp] = Field(min_length=1, fail_fast=True, description="Applied in order, all or none.")


@tool(
    "Patch Context Graph",
    "Tie rules and expectations to the code and the concepts that they describe, so that a check can say what an edit "
    "affects. A new code binding needs `path` (relative); add `from` and `line_excerpt` so that moved code can be "
    "found. A new concept needs `concept` and `meaning`. Both need `motivation` and at least one related id. "
    "On an existing id, `set` changes only the fields given.",
)
async def logic_context_patch(context: Context, arguments: ContextPatch) -> Reply:
    def edit(draft: Draft) -> None:
        ops = (Op.model_construct(op=OpName(op.op), id=op.id, set=op.set) for op in arguments.ops)
        apply_batch(draft, edits_of(ops), forward_causes=False)

    warnings = await context.session.write("logic_context_patch", edit, bulky=len(arguments.ops) > BULKY_ITEMS)
    return Reply(warnings=fitting_warnings(warnings, context.limits.reply_bytes))
