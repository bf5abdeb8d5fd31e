"""The four prompts: their arguments here, their text in the manifest folder."""

from collections.abc import Mapping
from dataclasses import dataclass
from string import Template
from typing import Any

from logic_actors.errors import Code, ToolError
from logic_actors.text import listed, quoted
from transport.resources.pages import page


@dataclass(frozen=True)
class PromptArgument:
    name: str
    description: str
    default: str | None
    """An argument whose default is None is required."""
    suggestions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Prompt:
    name: str
    title: str
    description: str
    arguments: tuple[PromptArgument, ...]


DETAIL_LEVELS = ("minimal", "compact", "more", "full")
_FROM_CONVERSATION = "take it from our conversation"

_PROMPTS = (
    Prompt(
        "logic_orient",
        "Get your bearings",
        "Find out what is recorded, and what already fails, before starting work.",
        (
            PromptArgument("goal", "What you are about to do.", _FROM_CONVERSATION),
            PromptArgument("certainty", "How well the agent knows this code.", "low", ("low", "medium", "high")),
        ),
    ),
    Prompt(
        "logic_capture_discovery",
        "Record a discovery",
        "Turn something learned about the code into a rule or an expectation, bound to its lines.",
        (
            PromptArgument("discovery", "What was learned.", None),
            PromptArgument("code_binding_id", "The code binding to link it to.", "a new one"),
            PromptArgument("symbols", "The names involved, with commas between them.", "take them from the code"),
        ),
    ),
    Prompt(
        "logic_experiment_loop",
        "Try a change",
        "Check versions of a change against the rules until one holds.",
        (
            PromptArgument("hypothesis", "The change to try.", _FROM_CONVERSATION),
            PromptArgument("detail_level", "How much each check reports.", "compact", DETAIL_LEVELS),
            PromptArgument("max_iterations", "How many versions to try.", "5", ("3", "5", "8", "12")),
        ),
    ),
    Prompt(
        "logic_graph_handoff",
        "Hand over",
        "Link the rules to their code, and save a checkpoint for a successor.",
        (
            PromptArgument(
                "focus",
                "Which items to go through.",
                "all",
                ("all", "rules", "expectations", "concepts", "code-bindings"),
            ),
            PromptArgument("risk_area", "Where a mistake would cost most.", "judge for yourself"),
        ),
    ),
)
PROMPTS = {prompt.name: prompt for prompt in _PROMPTS}


def list_prompts() -> dict[str, Any]:
    return {"prompts": [_described(prompt) for prompt in _PROMPTS]}


def _described(prompt: Prompt) -> dict[str, Any]:
    arguments = [
        {"name": argument.name, "description": argument.description, "required": argument.default is None}
        for argument in prompt.arguments
    ]
    return {"name": prompt.name, "title": prompt.title, "description": prompt.description, "arguments": arguments}


def get_prompt(name: str, given: Mapping[str, str]) -> dict[str, Any]:
    if name not in PROMPTS:
        raise ToolError(Code.UNKNOWN_ID, f"There is no prompt {quoted(name)}. The prompts are {listed(PROMPTS)}.")
    prompt = PROMPTS[name]
    known = [argument.name for argument in prompt.arguments]
    for key in given:
        if key not in known:
            raise ToolError(Code.INVALID_REQUEST, f"{name} has no argument {quoted(key)}. It takes {listed(known)}.")
    values = {}
    for argument in prompt.arguments:
        value = (given.get(argument.name) or "").strip() or argument.default
        if value is None:
            raise ToolError(Code.INVALID_REQUEST, f"{name} needs the argument {argument.name}. {argument.description}")
        values[argument.name] = value
    text = Template(page(f"prompts/{name}")).substitute(values)
    return {
        "description": prompt.description,
        "messages": [{"role": "user", "content": {"type": "text", "text": text}}],
    }
