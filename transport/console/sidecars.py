"""The routes that list sidecars and command them."""

from starlette.requests import Request
from starlette.routing import BaseRoute

from logic_actors.session_id import require_session_id
from logic_actors.text import listed
from transport.access import Refused
from transport.console.api import body_of, route
from transport.protocol.messages import Json
from transport.sidecars.hub import SidecarHub

CLIENT_COMMANDS = ("add_tool", "list_tools", "remove_tool")
COMMANDS = sorted([*CLIENT_COMMANDS, "set_session", "write_bootstrap", "check_bindings"])
CLIENTS = ["claude", "codex"]


def routes(hub: SidecarHub) -> list[BaseRoute]:
    async def listing(request: Request) -> Json:
        return {"sidecars": hub.registry.rows()}

    async def send_command(request: Request) -> Json:
        body, instance_id = await body_of(request), request.path_params["id"]
        command, args = body.get("command"), body.get("args")
        if command not in COMMANDS:
            raise Refused(400, "invalid_command", f"The commands are {listed(COMMANDS)}.", valid_commands=COMMANDS)
        checked = _checked(command, args if isinstance(args, dict) else {})
        return {"instance_id": instance_id, "result": await hub.command(instance_id, command, checked)}

    return [route("GET", "/sidecars", listing), route("POST", "/sidecars/{id:path}/command", send_command)]


def _checked(command: str, args: Json) -> Json:
    """Returns only the arguments that the command takes. Raises if one is wrong."""
    if command in CLIENT_COMMANDS:
        if args.get("client") not in CLIENTS:
            raise Refused(400, "invalid_client", f"The clients are {listed(CLIENTS)}.", valid_clients=CLIENTS)
        return {"client": args["client"]}
    if command == "set_session":
        if not isinstance(session := args.get("session"), str):
            raise Refused(400, "session_must_be_string", 'Give args.session: a session id, or "" to detach.')
        if session:
            require_session_id(session)
        return {"session": session}
    return {}
