"""The errors and warnings that callers see, and their codes."""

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


class WarningCode(StrEnum):
    ASSUMED_CALL = "W_ASSUMED_CALL"
    ASSUMED_SORT = "W_ASSUMED_SORT"
    BINDING_TO_WITHOUT_FROM = "W_BINDING_TO_WITHOUT_FROM"
    CASES_LOST = "W_CASES_LOST"
    CIRCULAR = "W_CIRCULAR"
    CONTRADICTION = "W_CONTRADICTION"
    EXACT_ARITHMETIC = "W_EXACT_ARITHMETIC"
    EXPECTATION_FAILS = "W_EXPECTATION_FAILS"
    HYPHENATED = "W_HYPHENATED"
    MAY_RAISE = "W_MAY_RAISE"
    NEW_RULE = "W_NEW_RULE"
    NOT_ERASED = "W_NOT_ERASED"
    SIMILAR_NAME = "W_SIMILAR_NAME"
    SOURCE_CHANGED = "W_SOURCE_CHANGED"
    SOURCE_UNREADABLE = "W_SOURCE_UNREADABLE"
    SOURCE_UNSEEN = "W_SOURCE_UNSEEN"
    STALE_BINDING = "W_STALE_BINDING"
    TRUNCATED = "W_TRUNCATED"
    UNCHECKED = "W_UNCHECKED"
    UNGUARDED = "W_UNGUARDED"
    UNQUOTED = "W_UNQUOTED"
    UNUSED_FACT = "W_UNUSED_FACT"
    VACUOUS = "W_VACUOUS"


class ToolError(Exception):
    """An expected failure: nothing changed, and the message says what to do. Any other exception is a bug."""

    def __init__(self, code: Code, message: str, details: dict[str, Any] | None = None, culprit: str = "") -> None:
        super().__init__(code, message, details)
        self.code = code
        self.message = message
        self.details = details or {}
        self.culprit = culprit
        """The id of a changed item that caused a fault in another item. Clients do not see it."""

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Notice:
    """A warning on a call that succeeded."""

    code: WarningCode
    message: str
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Problem:
    """A fault that `doctor` found."""

    where: str
    what: str
    advice: str
