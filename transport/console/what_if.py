"""The route that puts a person's question to a session, as an ordinary, audited tool call."""

from contextlib import suppress

from starlette.requests import Request
from starlette.routing import BaseRoute

from logic_actors.actors.service import Service
from logic_actors.arguments.reader import read_arguments
from logic_actors.caller import Caller
from logic_actors.errors import ToolError
from logic_actors.model import Model
from logic_actors.session.session import Session
from logic_actors.tools.logic.hypothesis import HypothesisArguments
from transport.console.api import body_of, route
from transport.console.sessions import existing_session
from transport.protocol.messages import Json


def routes(service: Service) -> list[BaseRoute]:
    async def what_if(request: Request) -> Json:
        body, id = await body_of(request), await existing_session(service, request)
        tool, defaults = ("logic_ask", {}) if body.get("claim") else ("logic_check", {"detail_level": "more"})
        arguments = defaults | {name: value for name, value in body.items() if value is not None}

        async def look(session: Session) -> Json:
            await session.sync()
            return {"revision": session.revision, "edits": _edits(session.model, body.get("hypothesis"))}

        # The revision is read first, so that a write in between makes the answer look outdated and never current.
        about: Json = {}
        with suppress(ToolError):  # The call reports it.
            about = await service.visit(id, look)
        caller = Caller(id, is_bystander=True, is_console=True)
        return about | {"response": await service.call(caller, tool, arguments)}

    return [route("POST", "/sessions/{id}/what-if", what_if)]


def _edits(model: Model, given: object) -> list[Json]:
    """Returns what the patch does to each id or file."""
    try:
        patch = read_arguments(HypothesisArguments, given or {}).patch
    except ToolError:
        return []
    if patch is None:
        return []
    changes = {id: "replaces" if id in model.items else "adds" for id in (*patch.set_rules, *patch.set_bundles)}
    changes |= dict.fromkeys(patch.remove_rules, "drops")
    changes = {edit.id or edit.path: "edits" for edit in patch.edits} | changes
    return [{"id": id, "change": change} for id, change in changes.items()]
