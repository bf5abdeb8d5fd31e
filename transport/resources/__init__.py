"""What an MCP client can read besides tools. Each function gives an MCP result as a plain dict, or raises ToolError."""

from transport.resources.catalog import list_resource_templates, list_resources, read_resource
from transport.resources.completion import complete
from transport.resources.pages import page
from transport.resources.prompts import get_prompt, list_prompts

INSTRUCTIONS = page("instructions").strip()

__all__ = [
    "INSTRUCTIONS",
    "complete",
    "get_prompt",
    "list_prompts",
    "list_resource_templates",
    "list_resources",
    "read_resource",
]
