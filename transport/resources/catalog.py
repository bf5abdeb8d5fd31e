"""The resources and their templates, and which of them a URI means."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs, unquote

from logic_actors.actors.service import Service
from logic_actors.caller import Caller
from logic_actors.errors import Code, ToolError
from logic_actors.text import did_you_mean, quoted
from transport.resources import session_views
from transport.resources.pages import FOCUSES, page, playbook, use_case_index

MARKDOWN = "text/markdown"
JSON = "application/json"


@dataclass(frozen=True)
class _Listing:
    path: str
    name: str
    title: str
    description: str
    priority: float
    mime_type: str = MARKDOWN

    def described(self, uri_key: str) -> dict[str, Any]:
        return {
            uri_key: f"logic://{self.path}",
            "name": self.name,
            "title": self.title,
            "description": self.description,
            "mimeType": self.mime_type,
            "annotations": {"audience": ["assistant"], "priority": self.priority},
        }


_RESOURCES = (
    _Listing("guide/overview", "logic_guide_overview", "Overview", "What this server is for, in one example.", 1.0),
    _Listing(
        "guide/incremental-strategy",
        "logic_guide_incremental_strategy",
        "Building a model",
        "How to get from code to rules that can be trusted.",
        1.0,
    ),
    _Listing("guide/manifest", "logic_manifest", "Reference", "Tools, rule syntax, verdicts and warnings.", 0.95),
    _Listing("guide/examples", "logic_examples", "Examples", "A call and its reply for each job.", 0.95),
    _Listing("guide/use-cases", "logic_use_cases", "Use cases", "Worked patterns for common kinds of code.", 0.9),
    _Listing("guide/use-case-index", "logic_use_case_index", "Use case index", "The titles of those patterns.", 0.9),
    _Listing("session/current/snapshot", "logic_session_snapshot", "Snapshot", "What this session holds now.", 0.98),
    _Listing("session/current/playbook", "logic_session_playbook", "Playbook", "How to record what you find.", 0.96),
)

_TEMPLATES = (
    _Listing(
        "session/{session_id}/inventory/{detail_level}",
        "logic_session_inventory",
        "Inventory",
        "The reply of logic_list at minimal, compact or more. Takes ?show=, ?limit= and ?cursor=.",
        1.0,
        JSON,
    ),
    _Listing(
        "session/{session_id}/item/{item_id}",
        "logic_session_item",
        "Item",
        "The reply of logic_read for a percent-encoded id. Takes ?detail_level=.",
        0.96,
        JSON,
    ),
    _Listing(
        "session/{session_id}/playbook/{focus}",
        "logic_session_playbook_focus",
        "Playbooks",
        f"The steps of one job: {', '.join(FOCUSES)}.",
        0.95,
    ),
)

_GUIDE_PAGES = {
    "overview": "guides/overview",
    "incremental-strategy": "guides/incremental-strategy",
    "manifest": "manifest",
    "examples": "examples",
    "use-cases": "use-cases",
}
_OWN_SESSION = ("current", "active", "this")
_URI = re.compile(r"logic://(?P<path>[^?]*)(?:\?(?P<query>.*))?", re.DOTALL)


def list_resources() -> dict[str, Any]:
    return {"resources": [resource.described("uri") for resource in _RESOURCES]}


def list_resource_templates() -> dict[str, Any]:
    return {"resourceTemplates": [template.described("uriTemplate") for template in _TEMPLATES]}


async def read_resource(service: Service, caller: Caller, uri: str) -> dict[str, Any]:
    mime_type, text = await _body(service, caller, uri)
    return {"contents": [{"uri": uri, "mimeType": mime_type, "text": text}]}


async def _body(service: Service, caller: Caller, uri: str) -> tuple[str, str]:
    parsed = _URI.fullmatch(uri)
    if parsed is None:
        raise _not_found(uri)
    query = parse_qs(parsed["query"] or "")
    # The last part keeps its slashes, since an item's id may hold some.
    match parsed["path"].split("/", 3):
        case ["guide", "use-case-index"]:
            return MARKDOWN, use_case_index()
        case ["guide", name] if name in _GUIDE_PAGES:
            return MARKDOWN, page(_GUIDE_PAGES[name])
        case ["session", session_id, *_] if unquote(session_id) not in (*_OWN_SESSION, caller.session_id):
            message = f"Only your own session can be read. Write 'current' in place of {quoted(session_id)}."
            raise ToolError(Code.INVALID_REQUEST, message)
        case ["session", _, "snapshot"]:
            return MARKDOWN, await session_views.snapshot(service, caller)
        case ["session", _, "playbook", *focus]:
            return MARKDOWN, playbook("".join(focus))
        case ["session", _, "inventory", detail_level]:
            arguments = _arguments(query) | {"detail_level": detail_level}
            return JSON, await session_views.reply_of(service, caller, "logic_list", arguments)
        case ["session", _, "item", item_id]:
            arguments = _arguments(query) | {"id": unquote(item_id)}
            return JSON, await session_views.reply_of(service, caller, "logic_read", arguments)
    raise _not_found(uri)


def _arguments(query: dict[str, list[str]]) -> dict[str, object]:
    arguments: dict[str, object] = {name: values[-1] for name, values in query.items()}
    if "show" in query:
        arguments["show"] = [kind.strip() for kind in ",".join(query["show"]).split(",") if kind.strip()]
    return arguments


def _not_found(uri: str) -> ToolError:
    known = [f"logic://{listing.path}" for listing in (*_RESOURCES, *_TEMPLATES)]
    advice = did_you_mean(uri, known) or " resources/list has those that exist."
    return ToolError(Code.UNKNOWN_ID, f"There is no resource {quoted(uri)}.{advice}")
