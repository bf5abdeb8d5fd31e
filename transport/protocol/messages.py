"""Parses and builds JSON-RPC messages."""

import json
from dataclasses import dataclass
from typing import Any, TypeGuard

import pydantic_core

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603

# The SDK has these too, but takes a second to import. A test keeps them equal.
HANDSHAKE_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_REVISION = "2026-07-28"
BATCH_REVISION = "2025-03-26"
"""The one revision that has batches. An HTTP request that names no revision is taken to speak it."""
REVISION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
CLIENT_KEY = "io.modelcontextprotocol/clientInfo"
SERVER_KEY = "io.modelcontextprotocol/serverInfo"

Json = dict[str, Any]
RequestId = str | int


@dataclass(slots=True)
class RpcRequest:
    id: RequestId
    method: str
    params: Json

    @property
    def meta(self) -> Json:
        meta = self.params.get("_meta")
        return meta if isinstance(meta, dict) else {}

    @property
    def is_stateless(self) -> bool:
        """From 2026-07-28 on there is no handshake, and each request names its revision."""
        return self.method != "initialize" and REVISION_KEY in self.meta


def decode(data: bytes) -> Any:
    """Parses JSON, or raises ValueError with the place. Like the SDK, it refuses lone surrogates and deep nesting."""
    # A thread would not help: the parser holds the GIL throughout, for about 10 ms a MB.
    return pydantic_core.from_json(data)


def encode(value: object) -> bytes:
    try:
        return pydantic_core.to_json(value, inf_nan_mode="strings")
    except (pydantic_core.PydanticSerializationError, UnicodeError):
        # A lone surrogate has no UTF-8, and strict clients refuse its escape too.
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def is_request_id(value: object) -> TypeGuard[RequestId]:
    return type(value) in (int, str)


def as_request(message: object) -> RpcRequest | None:
    """Returns None for a notification, a response, and anything malformed."""
    if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
        return None
    id, method, params = message.get("id"), message.get("method"), message.get("params")
    if is_request_id(id) and isinstance(method, str) and isinstance(params, dict | None):
        return RpcRequest(id, method, params or {})
    return None


def id_of(message: object) -> RequestId | None:
    id = message.get("id") if isinstance(message, dict) else None
    return id if is_request_id(id) else None


def id_in_refused(data: bytes) -> RequestId | None:
    """Returns the id of a refused request if a laxer parser finds one, so that its sender is not left waiting."""
    try:
        return id_of(json.loads(data))
    except (ValueError, RecursionError):
        return None


def result_reply(id: RequestId, result: Json) -> Json:
    return {"jsonrpc": "2.0", "id": id, "result": result}


def error_reply(id: RequestId | None, code: int, message: str, data: object = None) -> Json:
    error = {"code": code, "message": message} | ({} if data is None else {"data": data})
    return {"jsonrpc": "2.0", "id": id, "error": error}
