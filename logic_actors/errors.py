"""Failures and warnings, as an agent reads them."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Code(StrEnum):
    INVALID_REQUEST = "E_INVALID_REQUEST"
    UNKNOWN_ID = "E_UNKNOWN_ID"
    PARSE_ERROR = "E_PARSE_ERROR"
    UNSUPPORTED = "E_UNSUPPORTED"
    SOLVER_ERROR = "E_SOLVER_ERROR"
    TIMEOUT = "E_TIMEOUT"
    LIMIT = "E_LIMIT"
    BUSY = "E_BUSY"
    STORE = "E_STORE"


class ToolError(Exception):
    """An expected failure: nothing changed, and the message says what to do. Any other exception is a bug."""

    def __init__(self, code: Code, message: str, details: dict[str, Any] | None = None) -> None:
        super().__init__(code, message, details)
        self.code = code
        self.message = message
        self.details = details or {}

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Notice:
    """A warning on a call that succeeded."""

    code: str
    message: str
    details: dict[str, Any] = field(default_factory=dict)
