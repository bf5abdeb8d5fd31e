"""logic_ask tells what follows from the rules."""

from pydantic import Field

from logic_actors.arguments.ops import ClassName, StepNames
from logic_actors.arguments.reader import Arguments, Content
from logic_actors.errors import Code, ToolError
from logic_actors.language.inputs import Invariant, Lang, Text
from logic_actors.solver.requests import Ask
from logic_actors.tools.logic.hypothesis import HypothesisArguments, RuleText, TimeoutMs, resolved, solver_seconds
from logic_actors.tools.logic.render.ask import ask_reply
from logic_actors.tools.tool import Context, Reply, tool
from logic_actors.tools.truncation import reply_room, truncated


class AskArguments(Arguments):
    claim: Content | None = Field(None, description="A condition, such as `total >= 0`")
    of: ClassName = Field(None, description="An `invariant`'s class")
    steps: StepNames = Field(None, description="Its methods")
    hypothesis: HypothesisArguments | None = Field(None, description="The question is put to the patched rules")
    ranges: list[str] = Field(
        default_factory=list, description="Numeric expressions whose least and greatest values you want"
    )
    forced: bool = Field(False, description="List the names that can take only one value")
    examples: int = Field(0, ge=0, le=50, description="How many different solutions of the claim to list")
    model_symbols: list[str] = Field(default_factory=list, description="The names to show in examples")
    timeout_ms: TimeoutMs = None


@tool(
    "Ask What Follows",
    "Ask what follows from the rules. verdict: the claim holds always, never or sometimes, with the rules that prove "
    "it or a counterexample; consistent if there is no claim; contradictory if the premises cannot hold; or unknown.",
    read_only=True,
)
async def logic_ask(context: Context, arguments: AskArguments) -> Reply:
    request = Ask(
        await resolved(arguments.hypothesis, context.session),
        _claim(arguments),
        tuple(dict.fromkeys(arguments.ranges)),
        arguments.forced,
        arguments.examples,
        tuple(arguments.model_symbols),
    )
    result = await context.session.solve(request, solver_seconds(arguments.timeout_ms, context.limits))
    spared = ("ranges", "forced", "examples", *(("example", "counterexample") if arguments.model_symbols else ()))
    advice = "Name the values that you need in model_symbols."
    reply = ask_reply(request, result, context.session.model)
    return truncated(reply, reply_room(context), advice, (*spared, "trace"))


def _claim(arguments: AskArguments) -> Text | Invariant | None:
    claim = None if arguments.claim is None else RuleText(rule=arguments.claim).as_text()
    if not (arguments.of or arguments.steps):
        return claim
    if not arguments.of or claim is None or claim.lang is not Lang.PYEXPR:
        raise ToolError(Code.INVALID_REQUEST, "A question about calls takes a class in `of` and a Python-style claim.")
    if arguments.ranges or arguments.forced or arguments.examples:
        raise ToolError(Code.INVALID_REQUEST, "`of` does not go with ranges, forced or examples.")
    return Invariant(claim.text, arguments.of, tuple(dict.fromkeys(arguments.steps or ())))
