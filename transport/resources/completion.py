"""Suggestions for the arguments of prompts and resource templates."""

from collections.abc import Mapping, Sequence
from typing import Any

from logic_actors.actors.service import Service
from logic_actors.caller import Caller
from logic_actors.model import Kind
from transport.resources import session_views
from transport.resources.pages import FOCUSES
from transport.resources.prompts import DETAIL_LEVELS, PROMPTS

_MOST_VALUES = 30
_SHOWN_KINDS = ("all", "bundles", "rules", "expectations", "concepts", "code_bindings", "symbols")


async def complete(
    service: Service, caller: Caller, ref: Mapping[str, Any], argument: Mapping[str, Any]
) -> dict[str, Any]:
    """Returns suggestions. An unknown argument gets none and no error, because clients ask at every keystroke."""
    name = argument.get("name", "")
    if ref.get("type") == "ref/prompt":
        options = await _for_prompt(service, caller, ref.get("name", ""), name)
    else:
        options = await _for_template(service, caller, ref.get("uri", ""), name)
    typed = argument.get("value", "").casefold()
    matches = [option for option in options if option.casefold().startswith(typed)]
    values = matches[:_MOST_VALUES]
    return {"completion": {"values": values, "total": len(matches), "hasMore": len(matches) > len(values)}}


async def _for_prompt(service: Service, caller: Caller, prompt: str, name: str) -> Sequence[str]:
    for argument in PROMPTS[prompt].arguments if prompt in PROMPTS else ():
        if argument.name == name:
            if name == "code_binding_id":
                return await session_views.ids(service, caller, [Kind.CODE_BINDING])
            return argument.suggestions
    return ()


async def _for_template(service: Service, caller: Caller, uri: str, name: str) -> Sequence[str]:
    match name:
        case "detail_level":
            return DETAIL_LEVELS if "/item/" in uri else DETAIL_LEVELS[:-1]
        case "show":
            return _SHOWN_KINDS
        case "focus":
            return FOCUSES
        case "session_id":
            return list(dict.fromkeys(["current", caller.session_id]))
        case "item_id":
            return await session_views.ids(service, caller)
    return ()
