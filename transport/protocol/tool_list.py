"""The tools as `tools/list` shows them."""

from functools import cache

from logic_actors.tools.registry import all_tools, input_schema
from transport.protocol.messages import Json

_NOTICE = {
    "type": "object",
    "properties": {"code": {"type": "string"}, "message": {"type": "string"}, "details": {"type": "object"}},
    "required": ["code", "message"],
}
# Some clients check failures against the schema too, so only `ok` is required.
ENVELOPE_SCHEMA = {
    "type": "object",
    "properties": {
        "ok": {"type": "boolean"},
        "result": {"type": "object"},
        "warnings": {"type": "array", "items": _NOTICE},
        "error": _NOTICE,
    },
    "required": ["ok"],
}


def list_tools(allowed: frozenset[str] | None) -> Json:
    return {"tools": [_definition(name) for name in all_tools() if allowed is None or name in allowed]}


@cache
def _definition(name: str) -> Json:
    tool = all_tools()[name]
    return {
        "name": name,
        "title": tool.title,
        "description": tool.description,
        "inputSchema": input_schema(tool),
        "outputSchema": ENVELOPE_SCHEMA,
        "annotations": {
            "title": tool.title,
            "readOnlyHint": tool.read_only,
            "destructiveHint": tool.destructive,
            "idempotentHint": tool.idempotent,
            "openWorldHint": False,
        },
        "execution": {"taskSupport": "forbidden"},
    }
