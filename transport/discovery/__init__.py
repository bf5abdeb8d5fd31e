"""What an MCP client can read besides tools. Each function gives an MCP result as a plain dict, or raises ToolError."""

from transport.discovery.completion import complete
from transport.discovery.pages import page
from transport.discovery.prompts import get_prompt, list_prompts
from transport.discovery.resources import list_resource_templates, list_resources, read_resource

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
