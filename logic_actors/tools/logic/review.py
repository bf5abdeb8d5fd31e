"""logic_review finds what is wrong with the stored model."""

from pydantic import Field

from logic_actors.arguments.reader import Arguments
from logic_actors.solver.requests import Review
from logic_actors.tools.logic.hypothesis import TimeoutMs, solver_seconds
from logic_actors.tools.logic.render.review import review_record, with_stale_bindings
from logic_actors.tools.tool import Context, Reply, tool
from logic_actors.tools.truncation import reply_room, truncated

DEFAULT_LIMIT = 50


class ReviewArguments(Arguments):
    limit: int | None = Field(None, ge=1, le=1000, description=f"Most findings. Default {DEFAULT_LIMIT}")
    timeout_ms: TimeoutMs = None


@tool(
    "Review Model",
    "Find what is wrong with the stored model, worst first: contradictions, failing or trivial expectations, dead "
    "conditions, rules that can raise, look-alike names, stale bindings and redundant rules. complete is false if "
    "there may be more.",
    read_only=True,
)
async def logic_review(context: Context, arguments: ReviewArguments) -> Reply:
    limit = arguments.limit or DEFAULT_LIMIT
    review = await context.session.solve(Review(limit), solver_seconds(arguments.timeout_ms, context.limits))
    stale = await context.session.sources.stale_bindings(context.session.model)
    result = review_record(with_stale_bindings(review, stale, limit))
    if arguments.limit:
        return Reply(result)
    reply = truncated(Reply(result), reply_room(context), "Pass a limit for all of them.")
    if reply.warnings and reply.result:
        reply.result["complete"] = False
    return reply
