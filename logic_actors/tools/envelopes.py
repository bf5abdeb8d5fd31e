"""Wraps a result or an error in the envelope that every reply has."""

from typing import Any, TypeAlias

from logic_actors.errors import ToolError
from logic_actors.tools.tool import Reply

Envelope: TypeAlias = dict[str, Any]


def success(reply: Reply) -> Envelope:
    envelope: Envelope = {"ok": True}
    if reply.result is not None:
        envelope["result"] = reply.result
    if reply.warnings:
        envelope["warnings"] = [_coded(notice.code.value, notice.message, notice.details) for notice in reply.warnings]
    return envelope


def failure(error: ToolError) -> Envelope:
    return {"ok": False, "error": _coded(error.code.value, error.message, error.details)}


def _coded(code: str, message: str, details: dict[str, Any]) -> dict[str, Any]:
    return {"code": code, "message": message} | ({"details": details} if details else {})
