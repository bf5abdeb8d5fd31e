"""Answers tool calls, and what a client asks as it starts, without the SDK.

The SDK would double the cost of a call, and add a second to the start of a stdio server. Only plainly
well-formed requests are answered here. The rest go to `sdk.py`, which is built on these same functions.
"""

from collections.abc import Callable

from logic_actors.actors.cancellation import Cancellation
from logic_actors.actors.service import Service
from logic_actors.caller import Caller
from logic_actors.tools.registry import all_tools
from transport.distribution import NAME, version
from transport.protocol import messages
from transport.protocol.messages import Json, RpcRequest, encode, is_request_id
from transport.protocol.tool_list import list_tools
from transport.resources import catalog, pages, prompts

LISTINGS: dict[str, Callable[[Caller], Json]] = {
    "tools/list": lambda caller: list_tools(caller.tools),
    "prompts/list": lambda caller: prompts.list_prompts(),
    "resources/list": lambda caller: catalog.list_resources(),
    "resources/templates/list": lambda caller: catalog.list_resource_templates(),
}
_CAPABILITIES = {
    "tools": {"listChanged": False},
    "prompts": {"listChanged": False},
    "resources": {"subscribe": False, "listChanged": False},
    "completions": {},
}


async def answer_directly(
    service: Service, caller: Caller, request: RpcRequest, cancellation: Cancellation | None = None
) -> Json | None:
    """Returns the result, or None if the SDK must handle the request."""
    method, params, stateless = request.method, request.params, request.is_stateless
    if "_meta" in params and not _is_plain_meta(params["_meta"], stateless):
        return None
    if method == "tools/call" and isinstance(params.get("name"), str):
        result = await call_tool(service, caller, params["name"], params.get("arguments"), cancellation)
        if stateless:
            result |= {"resultType": "complete", "_meta": {messages.SERVER_KEY: _server_info()}}
        return result
    if stateless:
        return None
    if method == "initialize":
        return _initialize(params, caller)
    if method == "ping":
        return {}
    if method in LISTINGS and params.get("cursor") is None:
        return LISTINGS[method](caller)
    return None


async def call_tool(
    service: Service, caller: Caller, name: str, arguments: object, cancellation: Cancellation | None
) -> Json:
    envelope = await service.call(caller, name, arguments, cancellation)
    # Some clients show the model only the text and others only the structure, so each is complete.
    if envelope["ok"] and all_tools()[name].is_memory:
        warnings = [f"{warning['code']}: {warning['message']}" for warning in envelope.get("warnings", ())]
        texts = [envelope["result"]["text"], *warnings]
    else:
        texts = [encode(envelope).decode()]
    content = [{"type": "text", "text": text} for text in texts]
    return {"content": content, "structuredContent": envelope, "isError": not envelope["ok"]}


async def refuse_unparsed(service: Service, caller: Caller, data: bytes, fault: ValueError) -> Json:
    message = f"The request is not JSON: {fault}."
    await service.record_unparsed(caller.session_id, message, data)
    return messages.error_reply(messages.id_in_refused(data), messages.PARSE_ERROR, message)


def tool_named_in(message: object) -> str | None:
    """Returns the tool that even a malformed message tries to call: "" if it names none, None if it is no call."""
    for part in message if isinstance(message, list) else [message]:
        if isinstance(part, dict) and part.get("method") == "tools/call":
            name = part["params"].get("name") if isinstance(part.get("params"), dict) else None
            return name if isinstance(name, str) else ""
    return None


async def audit_refused_call(service: Service, caller: Caller, tool: str, data: bytes, reason: str) -> None:
    """Writes the audit entry of a call that broke the protocol, and so was never run."""
    await service.record_unparsed(caller.session_id, f"The call was not run: {reason}", data, tool)


def _server_info() -> Json:
    return {"name": NAME, "version": version()}


def _initialize(params: Json, caller: Caller) -> Json | None:
    asked = params.get("protocolVersion")
    if not (isinstance(asked, str) and isinstance(params.get("capabilities"), dict)):
        return None
    if not _is_client_info(params.get("clientInfo")):
        return None
    return {
        "protocolVersion": asked if asked in messages.HANDSHAKE_REVISIONS else messages.HANDSHAKE_REVISIONS[-1],
        "capabilities": _CAPABILITIES,
        "serverInfo": _server_info(),
        "instructions": pages.instructions(caller.tools),
    }


def _is_client_info(info: object) -> bool:
    return isinstance(info, dict) and isinstance(info.get("name"), str) and isinstance(info.get("version"), str)


def _is_plain_meta(meta: object, stateless: bool) -> bool:
    if not isinstance(meta, dict) or not is_request_id(meta.get("progressToken", 0)):
        return False
    return not stateless or (
        meta[messages.REVISION_KEY] == messages.STATELESS_REVISION
        and isinstance(meta.get(messages.CAPABILITIES_KEY), dict)
        and (messages.CLIENT_KEY not in meta or _is_client_info(meta[messages.CLIENT_KEY]))
    )
