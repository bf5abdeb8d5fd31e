"""Turns whatever a client sent into JSON that every reader accepts."""

import json
import math
from typing import Any

_DEEPEST = 32
_encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, allow_nan=False, check_circular=False).encode
# These are legal inside a JSON string, but some readers end a line at them.
_LINE_BREAKS = {character: f"\\u{ord(character):04x}" for character in "\x85\u2028\u2029"}


def json_line(value: object) -> bytes | None:
    """Return the value as one line of UTF-8 with its newline, or None if it needs `json_safe` first."""
    try:
        text = _encode(value)
        if not text.isascii():
            for character, escape in _LINE_BREAKS.items():
                text = text.replace(character, escape)
        return text.encode() + b"\n"
    except (ValueError, TypeError, RecursionError):
        return None


def json_safe(value: object, depth: int = 0) -> Any:
    """Return the value with a description in place of each part that JSON cannot hold or that nests too deeply."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()
    if isinstance(value, float):
        return value if math.isfinite(value) else json.dumps(value)
    if isinstance(value, int):
        return value if value.bit_length() < 14_000 else f"(a number of {value.bit_length()} bits)"
    if isinstance(value, dict | list | tuple) and depth >= _DEEPEST:
        return "(nested too deeply)"
    if isinstance(value, dict):
        return {str(json_safe(key)): json_safe(each, depth + 1) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [json_safe(each, depth + 1) for each in value]
    return None if value is None else f"({type(value).__name__})"
