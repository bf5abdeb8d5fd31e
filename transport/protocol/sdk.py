"""The official SDK's server. It validates and answers every request that `fast_path.py` does not."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import anyio
from mcp import MCPError
from mcp.server import Server, ServerRequestContext
from mcp.server.connection import Connection
from mcp.server.context import CallNext
from mcp.server.runner import modern_error_data, serve_one
from mcp.shared.dispatcher import CallOptions
from mcp.shared.exceptions import NoBackChannelError
from mcp.shared.inbound import InboundLadderRejection, classify_inbound_request
from mcp.shared.transport_context import TransportContext

from logic_actors.actors.cancellation import Cancellation
from logic_actors.actors.service import Service
from logic_actors.caller import Caller
from logic_actors.errors import Code, ToolError
from transport.distribution import NAME, version
from transport.protocol import messages
from transport.protocol.fast_path import LISTINGS, call_tool
from transport.protocol.messages import Json, RequestId, RpcRequest, error_reply
from transport.resources import catalog, completion, pages, prompts

# 2026-07-28 requires these. The SDK drops them from each revision and kind of result that lacks them.
_STATELESS_FIELDS = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}


@dataclass
class Exchange:
    """The caller of one request to the SDK, and whether it was audited. Over HTTP it is `scope["exchange"]`."""

    caller: Caller
    cancellation: Cancellation | None = None
    audited: bool = False


def build_server(service: Service) -> Server[Any]:
    async def handle(context: ServerRequestContext[Any], validated: object) -> Any:
        params = dict(context.params or {})
        try:
            return _STATELESS_FIELDS | await _answer(service, _exchange_of(context), context.method, params)
        except ToolError as error:
            code = messages.INTERNAL_ERROR if error.code in (Code.STORE, Code.BUSY) else messages.INVALID_PARAMS
            data = {"uri": params["uri"]} if "uri" in params else None
            raise MCPError(code=code, message=error.message, data=data) from None

    server: Server[Any] = Server(
        NAME,
        version=version(),
        instructions=pages.instructions(None),
        # No schema mirrors an argument in a header. Without this, each call would first list the tools.
        get_tool_input_schema=lambda name: None,
        on_list_tools=handle,
        on_list_prompts=handle,
        on_list_resources=handle,
        on_list_resource_templates=handle,
        on_call_tool=handle,
        on_read_resource=handle,
        on_get_prompt=handle,
        on_completion=handle,
    )
    # This replaces the SDK's own, which only makes OpenTelemetry spans that nothing here exports.
    server.middleware[:] = [_fit_instructions]
    return server


def _exchange_of(context: ServerRequestContext[Any, Any]) -> Exchange:
    exchange: Exchange = context.request.scope["exchange"] if context.request else context.lifespan_context
    return exchange


async def _fit_instructions(ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> Any:
    """The SDK keeps one text for all callers, whichever tools each is served."""
    result = await call_next(ctx)
    if isinstance(result, dict) and "instructions" in result:
        return result | {"instructions": pages.instructions(_exchange_of(ctx).caller.tools)}
    return result


async def _answer(service: Service, exchange: Exchange, method: str, params: Json) -> Json:
    match method:
        case "tools/call":
            exchange.audited = True
            name, arguments = params["name"], params.get("arguments")
            return await call_tool(service, exchange.caller, name, arguments, exchange.cancellation)
        case "resources/read":
            return await catalog.read_resource(service, exchange.caller, params["uri"])
        case "prompts/get":
            return prompts.get_prompt(params["name"], params.get("arguments") or {})
        case "completion/complete":
            return await completion.complete(service, exchange.caller, params["ref"], params["argument"])
    if params.get("cursor"):
        raise ToolError(Code.INVALID_REQUEST, "That cursor is not from this server, whose lists have one page each.")
    return LISTINGS[method](exchange.caller)


async def answer_one(server: Server[Any], exchange: Exchange, request: RpcRequest, negotiated: str) -> Json:
    """Returns the reply to a request that came on a stream whose handshake settled on `negotiated`."""
    if request.is_stateless:
        route = classify_inbound_request({"method": request.method, "params": request.params})
        if isinstance(route, InboundLadderRejection):
            return error_reply(request.id, route.code, route.message, route.data)
        connection = Connection.from_envelope(route.protocol_version, route.client_info, route.client_capabilities)
    else:
        connection = Connection.from_envelope(negotiated, None, None)
    try:
        result = await serve_one(
            server, _OneWay(request.id), request.method, request.params, connection=connection, lifespan_state=exchange
        )
    except Exception as fault:
        error = modern_error_data(fault)
        return error_reply(request.id, error.code, error.message, error.data)
    return messages.result_reply(request.id, result)


@dataclass
class _OneWay:
    """The SDK's `DispatchContext`, for a server that never speaks first."""

    request_id: RequestId
    transport: TransportContext = field(default_factory=lambda: TransportContext(kind="stream", can_send_request=False))
    can_send_request: bool = False
    message_metadata: None = None
    cancel_requested: anyio.Event = field(default_factory=anyio.Event)

    async def send_raw_request(
        self, method: str, params: Mapping[str, Any] | None, opts: CallOptions | None = None
    ) -> Json:
        raise NoBackChannelError(method)

    async def notify(self, method: str, params: Mapping[str, Any] | None, opts: CallOptions | None = None) -> None:
        raise NoBackChannelError(method)

    async def progress(self, progress: float, total: float | None = None, message: str | None = None) -> None:
        raise NoBackChannelError("notifications/progress")
