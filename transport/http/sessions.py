"""`/sessions/<id>`: MCP over streamable HTTP, stateless, with JSON replies."""

import codecs
from functools import lru_cache
from urllib.parse import parse_qsl, unquote

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Message, Receive, Scope, Send

from logic_actors.actors.cancellation import Cancellation
from logic_actors.actors.service import Service
from logic_actors.caller import Caller
from logic_actors.errors import ToolError
from logic_actors.tools.registry import select_tools
from transport.access import Headers, Refused
from transport.http.exchange import JSON, replay, respond
from transport.protocol import messages
from transport.protocol.fast_path import answer_directly, audit_refused_call, refuse_unparsed, tool_named_in
from transport.protocol.in_flight import InFlight
from transport.protocol.messages import RpcRequest, encode
from transport.protocol.responder import Responder
from transport.protocol.sdk import Exchange, build_server

PREFIX = "/sessions/"
_HANDSHAKE_HEADERS = {None, *(revision.encode() for revision in messages.HANDSHAKE_REVISIONS)}


class SessionRoute:
    """Serves requests while `sdk.run()` is open."""

    def __init__(self, service: Service, tools: frozenset[str]) -> None:
        self._service = service
        self._tools = tools
        self._in_flight = InFlight()
        self._sdk_server = build_server(service)
        self.sdk = StreamableHTTPSessionManager(
            self._sdk_server, stateless=True, json_response=True, max_request_body_size=service.limits.body_bytes
        )

    async def __call__(self, scope: Scope, headers: Headers, body: bytes, receive: Receive, send: Send) -> None:
        try:
            caller, below = _read_url(scope["raw_path"], scope["query_string"], self._tools)
            await self._service.check_session_id(caller.session_id)
        except ToolError as error:
            raise Refused(400, "bad_session_url", error.message) from None
        if below:
            raise Refused(404, "not_found", "Nothing is below a session's URL.")
        if scope["method"] != "POST":
            raise Refused(405, "method_not_allowed", "This is an MCP endpoint with no stream or state: POST to it.")

        body = body.removeprefix(codecs.BOM_UTF8)
        try:
            message = messages.decode(body)
        except ValueError as fault:
            await respond(send, 400, encode(await refuse_unparsed(self._service, caller, body, fault)))
            return
        hangup: Cancellation = scope["state"]["hangup"]
        if isinstance(message, list) and _is_json(headers):
            revision = headers.get(b"mcp-protocol-version", b"").decode("latin-1") or messages.BATCH_REVISION
            responder = Responder(self._service, caller, revision, self._sdk_server)
            replies = await responder.answer_batch(message, body, hangup)
            status = 202 if replies is None else 200 if isinstance(replies, list) else 400
            await respond(send, status, encode(replies) if replies else b"")
            return
        # A cancellation comes on a connection of its own, so this is all that ties it to its request.
        sender = caller, scope["client"] and scope["client"][0], headers.get(b"user-agent")
        if (request := messages.as_request(message)) is None:
            self._in_flight.cancel_if_asked(sender, message)
            await self._ask_sdk(scope, Exchange(caller), tool_named_in(message), body, receive, send)
            return
        with self._in_flight.track(sender, request.id, hangup) as cancellation:
            is_plain = _headers_agree(headers, request)
            result = await answer_directly(self._service, caller, request, cancellation) if is_plain else None
            if result is None:
                await self._ask_sdk(scope, Exchange(caller, cancellation), tool_named_in(message), body, receive, send)
            else:
                await respond(send, 200, encode(messages.result_reply(request.id, result)))

    async def _ask_sdk(
        self, scope: Scope, exchange: Exchange, tool: str | None, body: bytes, receive: Receive, send: Send
    ) -> None:
        scope["exchange"] = exchange
        # Every reply is JSON, so nothing is gained by refusing a narrow Accept.
        kept = [header for header in scope["headers"] if header[0] != b"accept"]
        scope["headers"] = [*kept, (b"accept", b"application/json, text/event-stream")]
        held: list[Message] = []

        async def hold(message: Message) -> None:
            held.append(message)

        await self.sdk.handle_request(scope, replay(body, receive), hold)
        if tool is not None and not exchange.audited:
            said = b"".join(message.get("body", b"") for message in held).decode(errors="replace")
            await audit_refused_call(self._service, exchange.caller, tool, body, said or "It has no id.")
        for message in held:
            await send(message)


@lru_cache(maxsize=1024)
def _read_url(raw_path: bytes, query: bytes, tools: frozenset[str]) -> tuple[Caller, str]:
    """Returns the caller, and what follows the session id in the path."""
    # Split before decoding, so that an encoded slash is part of the id, and is refused with it.
    segment, _, below = raw_path.decode("latin-1").removeprefix(PREFIX).partition("/")
    options = {name: value.strip() for name, value in parse_qsl(query.decode("latin-1"))}
    if "tools" in options:
        tools &= select_tools(options["tools"])
    return Caller(unquote(segment), tools, options.get("project") or None, options.get("agent") or None), below


def _is_json(headers: Headers) -> bool:
    return headers.get(b"content-type", b"").startswith(JSON)


def _headers_agree(headers: Headers, request: RpcRequest) -> bool:
    """Returns whether the SDK would find nothing wrong in the headers."""
    if not _is_json(headers):
        return False
    revision = headers.get(b"mcp-protocol-version")
    if not request.is_stateless:
        return revision in _HANDSHAKE_HEADERS
    return (
        revision == messages.STATELESS_REVISION.encode()
        and headers.get(b"mcp-method", b"").decode("latin-1") == request.method
        and b"mcp-name" in headers
        and headers[b"mcp-name"].decode("latin-1") == request.params.get("name")
    )
