"""`logic_review`."""

from pydantic import Field

from logic_actors.arguments.reader import Arguments
from logic_actors.model.items import Binding, Record
from logic_actors.model.model import Model
from logic_actors.solver.requests import Review
from logic_actors.text import quoted
from logic_actors.tools.logic.hypothesis import TimeoutMs, solver_seconds
from logic_actors.tools.tool import Context, Reply, tool
from logic_actors.tools.truncation import brief

DEFAULT_LIMIT = 50
MILDER_THAN_A_STALE_BINDING = ("redundant_rule", "expectation_trivial")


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
    answer = await context.session.solve(Review(limit), solver_seconds(arguments.timeout_ms, context.limits))
    result = with_stale_bindings(answer.result, context.session.model, limit)
    if arguments.limit:
        return Reply(result)
    reply = brief(result, [], context.limits, "Pass a limit for all of them.")
    if reply.warnings and reply.result:
        reply.result["complete"] = False
    return reply


def with_stale_bindings(review: Record, model: Model, limit: int) -> Record:
    """The solver's review, with the one kind of finding that it cannot see."""
    bindings = model.all(Binding)
    stale = [_stale(bindings[id]) for id in sorted(bindings) if bindings[id].stale]
    found = sorted([*review["findings"], *stale], key=lambda each: each["code"] in MILDER_THAN_A_STALE_BINDING)
    return {"findings": found[:limit], "complete": review["complete"] and len(found) <= limit}


def _stale(binding: Binding) -> Record:
    what = "is gone" if binding.stale == "missing" else "has changed"
    message = (
        f"The code at {quoted(binding.path)} that binding {quoted(binding.id)} points to {what}. "
        "Check its rules against the code, then update the binding."
    )
    return {"code": "stale_binding", "ids": [binding.id], "message": message}
