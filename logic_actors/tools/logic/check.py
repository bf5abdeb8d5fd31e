"""`logic_check`."""

from typing import Literal, get_args

from pydantic import Field

from logic_actors.arguments.reader import Arguments
from logic_actors.solver.requests import Check, Hypothesis
from logic_actors.tools.logic.hypothesis import HypothesisArguments, TimeoutMs, solver_seconds
from logic_actors.tools.tool import Context, Reply, tool
from logic_actors.tools.truncation import brief

Level = Literal["minimal", "compact", "more", "full"]
LEVELS = get_args(Level)


class CheckArguments(Arguments):
    hypothesis: HypothesisArguments | None = Field(None, description="Facts and assumptions hold on both sides")
    detail_level: Level = Field("compact", description="more adds counterexamples and repairs")
    return_model: bool | None = Field(None, description="Default: true except at minimal")
    model_scope: Literal["none", "facts", "all", "selected"] | None = Field(
        None, description="Whose values to show. Default: facts, or all at full"
    )
    model_symbols: list[str] = Field([], description="The names for scope selected")
    include_metrics: bool | None = Field(None, description="Default: true except at minimal")
    timeout_ms: TimeoutMs = None


@tool(
    "Check Hypothesis",
    "Before you edit code, ask what the edit would break. Compares the stored rules (baseline) with the patched rules "
    "(candidate), and stores nothing. verdict: breaks, conflict (bad with or without the patch), fixes, holds (every "
    "expectation is proved), consistent (no expectations, so nothing is proved safe) or unknown.",
    read_only=True,
)
async def logic_check(context: Context, arguments: CheckArguments) -> Reply:
    model, level = context.session.model, LEVELS.index(arguments.detail_level)
    hypothesis = arguments.hypothesis.resolve(model) if arguments.hypothesis else Hypothesis()
    asked_scope = arguments.model_scope or ("selected" if arguments.model_symbols else None)
    with_model = bool(level or asked_scope) if arguments.return_model is None else arguments.return_model
    scope = asked_scope or ("all" if arguments.detail_level == "full" else "facts")
    metrics = bool(level) if arguments.include_metrics is None else arguments.include_metrics
    request = Check(hypothesis, level, scope if with_model else "none", tuple(arguments.model_symbols), metrics)
    answer = await context.session.solve(request, solver_seconds(arguments.timeout_ms, context.limits))

    result = answer.result
    if "affected" in result:
        result["affected"] = model.affected(result["affected"])
        if not result["affected"]:
            del result["affected"]
    if arguments.detail_level in ("more", "full"):
        return Reply(result, answer.warnings)
    spared = ("model",) if asked_scope else ()
    return brief(result, answer.warnings, context.limits, "Ask with detail_level more for all of it.", spared)
