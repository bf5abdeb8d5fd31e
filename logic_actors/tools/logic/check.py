"""logic_check compares the stored rules with patched ones."""

from typing import Literal

from pydantic import Field

from logic_actors.arguments.reader import Arguments
from logic_actors.model.views import Detail
from logic_actors.solver.requests import Check, ModelScope
from logic_actors.tools.logic.hypothesis import HypothesisArguments, TimeoutMs, resolved, solver_seconds
from logic_actors.tools.logic.render.check import check_reply
from logic_actors.tools.tool import Context, Reply, tool
from logic_actors.tools.truncation import reply_room, truncated


class CheckArguments(Arguments):
    hypothesis: HypothesisArguments | None = Field(None, description="Facts and assumptions hold on both sides")
    detail_level: Literal["minimal", "compact", "more", "full"] = Field(
        "compact", description="more adds counterexamples and repairs"
    )
    return_model: bool | None = Field(None, description="Default: true except at minimal")
    model_scope: Literal["none", "facts", "all", "selected"] | None = Field(
        None, description="Whose values to show. Default: facts, or all at full"
    )
    model_symbols: list[str] = Field(default_factory=list, description="The names for scope selected")
    include_metrics: bool | None = Field(None, description="Default: true except at minimal")
    timeout_ms: TimeoutMs = None


@tool(
    "Check Hypothesis",
    "Before you edit code, ask what the edit would break. Compares the stored rules (baseline) with the patched rules "
    "(candidate), and stores nothing. verdict: breaks, conflict (bad with or without the patch), fixes, holds (proved "
    "on every input; read the warnings), consistent (no expectations, so nothing is proved safe) or unknown.",
    read_only=True,
)
async def logic_check(context: Context, arguments: CheckArguments) -> Reply:
    hypothesis, detail = await resolved(arguments.hypothesis, context.session), Detail[arguments.detail_level.upper()]
    asked_scope = arguments.model_scope or (ModelScope.SELECTED if arguments.model_symbols else None)
    with_model = bool(detail or asked_scope) if arguments.return_model is None else arguments.return_model
    scope = ModelScope(asked_scope) if asked_scope else ModelScope.ALL if detail is Detail.FULL else ModelScope.FACTS
    request = Check(hypothesis, detail, scope if with_model else ModelScope.NONE, tuple(arguments.model_symbols))
    result = await context.session.solve(request, solver_seconds(arguments.timeout_ms, context.limits))

    with_metrics = bool(detail) if arguments.include_metrics is None else arguments.include_metrics
    reply = check_reply(request, result, context.session.model, with_metrics)
    has_nothing_to_cut = not (detail or with_model or reply.warnings)
    if has_nothing_to_cut or detail >= Detail.MORE:
        return reply
    advice, spared = "Ask with detail_level more for all of it.", ("model",) if asked_scope else ()
    return truncated(reply, reply_room(context), advice, spared)
