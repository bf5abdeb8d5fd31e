"""What every route under /supervisor/api shares: JSON in, `{ok, ...}` out, and errors as `{ok, error, message}`."""

import json
from collections.abc import Awaitable, Callable
from typing import TypeVar

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from logic_actors.errors import Code, ToolError
from transport.access import Refused
from transport.protocol.messages import Json, encode

T = TypeVar("T")

PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff"}
_KINDS: dict[type, str] = {str: "a string", bool: "true or false", int: "a whole number"}
STATUSES = {Code.UNKNOWN_ID: 404, Code.BUSY: 503, Code.TIMEOUT: 504, Code.STORE: 500, Code.SOLVER_ERROR: 500}


def route(method: str, path: str, handler: Callable[[Request], Awaitable[Json]]) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            # Another site's form cannot send this type, and its script may not without asking first.
            if method == "POST" and _media_type(request) != "application/json":
                raise Refused(415, "json_required", "Send the body with `Content-Type: application/json`.")
            return _reply(200, {"ok": True, **await handler(request)})
        except Refused as refusal:
            return _reply(refusal.status, refusal.body)
        except ToolError as error:
            return _reply(STATUSES.get(error.code, 400), {"ok": False, "error": error.code, "message": error.message})

    return Route(f"/supervisor/api{path}", endpoint, methods=[method])


async def body_of(request: Request) -> Json:
    """Returns the JSON body, or `{}` if it is empty. A garbled one is refused, since a reset's defaults wipe logs."""
    content = await request.body()
    try:
        body = json.loads(content) if content.strip() else {}
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise Refused(400, "invalid_json", "The body must be a JSON object.")
    return body


def member(body: Json, name: str, kind: type[T], default: T | None = None) -> T:
    """Returns a member of the body. It is required unless it has a default."""
    value = default if body.get(name) is None else body[name]
    if not isinstance(value, kind):
        raise Refused(400, f"invalid_{name}", f"Give `{name}` as {_KINDS[kind]}.")
    return value


def whole(request: Request, name: str, default: int, least: int, most: int) -> int:
    """Returns a whole number from the query, clamped to its range."""
    try:
        return max(least, min(most, int(request.query_params[name])))
    except (KeyError, ValueError):
        return default


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def _reply(status: int, body: Json) -> Response:
    return Response(encode(body), status, PRIVATE, "application/json")
