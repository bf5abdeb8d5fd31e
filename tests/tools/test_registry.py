import json

import jsonschema
import pytest

from logic_actors.errors import ToolError
from logic_actors.tools.registry import all_tools, input_schema, select_tools
from tests.support.service import Agent


def parts(schema):
    yield schema
    for child in [*schema.get("properties", {}).values(), schema.get("items"), schema.get("additionalProperties")]:
        if child is not None:
            yield from parts(child)


@pytest.mark.parametrize("name", all_tools())
def test_a_schema_suits_every_client(name):
    schema = input_schema(all_tools()[name])
    jsonschema.Draft7Validator.check_schema(schema)
    assert all(field["description"] for field in schema["properties"].values())
    for part in parts(schema):
        assert not part.keys() & {"$ref", "$defs", "anyOf", "oneOf", "allOf", "title"}
        assert part["type"] in (
            "object",
            "array",
            "string",
            "integer",
            "number",
            "boolean",
            ["boolean", "number", "string"],
        )
        assert ("items" in part) == (part["type"] == "array")


@pytest.mark.parametrize(("sets", "count", "most_bytes"), [("all", 33, 32_000), ("continuity", 11, 10_000)])
def test_definitions_stay_small(sets, count, most_bytes):
    tools = [all_tools()[name] for name in select_tools(sets)]
    definitions = [[tool.name, tool.description, input_schema(tool)] for tool in tools]
    assert len(tools) == count and len(json.dumps(definitions, separators=(",", ":"))) < most_bytes


def test_only_what_erases_for_good_is_destructive():
    """Codex refuses a destructive tool when it runs unattended."""
    assert {name for name, tool in all_tools().items() if tool.destructive} == {"logic_reset", "forget"}


def test_sets_combine_and_an_unknown_one_is_named():
    assert len(select_tools("Logic, continuity")) == 15 + 11
    with pytest.raises(ToolError, match="Did you mean 'memory'"):
        select_tools("logic,memroy")


async def test_only_a_tool_in_the_callers_set_can_be_called(service):
    agent = Agent(service, tools=select_tools("logic"))
    assert "outside the tool set" in (await agent.error("recall", query="anything"))["message"]
    assert "Did you mean 'logic_list'?" in (await agent.error("logic_lst"))["message"]
