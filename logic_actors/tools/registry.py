"""Finds the tools, groups them in sets, and describes their arguments in a way that every client accepts."""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache
from typing import Any

import logic_actors.tools
from logic_actors.errors import Code, ToolError
from logic_actors.text import did_you_mean, listed, quoted
from logic_actors.tools.tool import Tool

TOOL_SETS = ("logic", "continuity", "memory", "all")


@cache
def all_tools() -> Mapping[str, Tool]:
    """Return every tool that is defined under `logic_actors.tools`, in a stable order."""
    tools: dict[str, Tool] = {}
    for module in pkgutil.walk_packages(logic_actors.tools.__path__, "logic_actors.tools."):
        for value in vars(importlib.import_module(module.name)).values():
            if isinstance(value, Tool):
                tools[value.name] = value
    return tools


def select_tools(sets: str) -> frozenset[str]:
    """Return the names of the tools in sets such as `logic,continuity`."""
    wanted = {name.strip().lower() for name in sets.split(",")} - {""} or {"all"}
    if unknown := wanted.difference(TOOL_SETS):
        name = min(unknown)
        raise ToolError(
            Code.INVALID_REQUEST,
            f"{quoted(name)} is not a tool set.{did_you_mean(name, TOOL_SETS)} The sets are {listed(TOOL_SETS)}.",
        )
    return frozenset(name for name, tool in all_tools().items() if "all" in wanted or wanted & tool.sets)


def input_schema(tool: Tool) -> dict[str, Any]:
    """Return the tool's JSON Schema without references, unions or nulls, each of which some client rejects."""
    schema = tool.arguments.model_json_schema()
    schema.pop("description", None)
    return {"type": "object", "properties": {}} | _plain(schema, schema.pop("$defs", {}))


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    schema = dict(schema)
    if "$ref" in schema:
        target = definitions[schema.pop("$ref").rpartition("/")[2]]
        # The description here is the class's docstring, which is not meant for clients.
        return _plain({key: value for key, value in target.items() if key != "description"} | schema, definitions)
    if "anyOf" in schema:
        first = next(choice for choice in schema.pop("anyOf") if choice.get("type") != "null")
        return _plain(first | schema, definitions)
    schema.pop("title", None)
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if not schema.get("default"):
        schema.pop("default", None)
    if "properties" in schema:
        schema["properties"] = {name: _plain(field, definitions) for name, field in schema["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = _plain(schema[key], definitions)
        else:
            schema.pop(key, None)
    return {"type": schema.pop("type")} | schema
