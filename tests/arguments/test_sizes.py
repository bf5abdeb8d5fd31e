"""Every list and map has a limit, and a refusal costs little."""

import gc
import json
import tracemalloc
from types import UnionType
from typing import Annotated, Union, get_args, get_origin

import pytest
from pydantic import ValidationError

from logic_actors.arguments.reader import Arguments, read_arguments
from logic_actors.arguments.sizes import most_entries
from logic_actors.errors import Code, ToolError
from logic_actors.tools.registry import all_tools


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Arguments):
        yield annotation
        for field in annotation.model_fields.values():
            yield from models_in(field.annotation)
    for inner in get_args(annotation):
        yield from models_in(inner)


def containers_in(annotation):
    if get_origin(annotation) in (Annotated, Union, UnionType):
        return [found for inner in get_args(annotation) for found in containers_in(inner)]
    return [get_origin(annotation)] if get_origin(annotation) in (list, tuple, dict, set, frozenset) else []


def test_every_list_and_map_of_every_tool_has_a_limit():
    models = {model for tool in all_tools().values() for model in models_in(tool.arguments)}
    found = [
        (model, field.alias or name, container)
        for model in models
        for name, field in model.model_fields.items()
        for container in containers_in(field.annotation)
    ]
    assert len(found) > 40
    for model, name, container in found:
        entries = range(most_entries(name) + 1)
        with pytest.raises(ToolError, match=f"`{name}` has {len(entries):,} entries") as refusal:
            read_arguments(model, {name: dict.fromkeys(entries) if container is dict else list(entries)})
        assert refusal.value.code is Code.LIMIT


@pytest.mark.parametrize(("tool", "name"), [("logic_ask", "ranges"), ("logic_apply", "ops")])
def test_a_list_is_read_only_up_to_its_first_fault(tool, name):
    with pytest.raises(ValidationError) as refusal:
        all_tools()[tool].arguments.model_validate({name: [[]] * 1000})
    assert refusal.value.error_count() == 1


@pytest.mark.parametrize(
    ("tool", "arguments", "code"),
    [
        ("logic_ask", {"ranges": [[]] * 500_000}, "E_LIMIT"),
        ("logic_check", {"hypothesis": {"facts": {"x": [1] * 500_000}}}, "E_INVALID_REQUEST"),
        ("checkpoint", {"task": "password=hunter22", "failed": ["a"] * 500_000}, "E_LIMIT"),
        ("checkpoint", dict.fromkeys(map(str, range(100_000))), "E_LIMIT"),
        ("remember", {"text": "password=hunter22 " * 400_000}, "E_LIMIT"),
        ("remembr", {"text": "password=hunter22 " * 400_000}, "E_INVALID_REQUEST"),
    ],
)
async def test_a_huge_call_is_refused_and_audited_without_a_copy(agent, tool, arguments, code):
    await agent.ids()
    await agent.call(tool)
    tracemalloc.start()
    try:
        envelope = await agent.service.call(agent.caller, tool, arguments)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert envelope["error"]["code"] == code and peak < 3 << 20
    line = (agent.folder / "log.jsonl").read_text().splitlines()[-1]
    assert json.loads(line)["call"]["name"] == tool and "too large to record" in line and "hunter22" not in line


async def test_a_checkpoint_with_every_list_nearly_full_is_taken(agent):
    lists = ("decisions", "failed", "verified", "blockers", "commands", "questions")
    await agent.ok("checkpoint", task="Big", **{name: [f"{name} {k} " * 400 for k in range(10)] for name in lists})


async def test_an_idle_session_does_not_keep_a_refused_request(agent):
    await agent.ids()
    tracemalloc.start()
    try:
        await agent.error("logic_apply", ops=[[] for _ in range(90_000)])
        await agent.service.sessions()
        gc.collect()
        assert tracemalloc.get_traced_memory()[0] < 2 << 20
    finally:
        tracemalloc.stop()
