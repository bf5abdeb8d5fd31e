"""Keeps text that was copied from the project's files out of the audit log."""

import json
from contextlib import suppress
from typing import Any

from logic_actors.redaction import mask

_LEADING_THERE = ("hypothesis", "patch", "edits", "ops", "values")


def without_file_text(arguments: Any, depth: int = 12) -> Any:
    """Return the arguments with only the length of a file edit's texts, and with a tracked value's secrets masked."""
    if not depth:
        return arguments
    if type(arguments) is list:
        return [without_file_text(each, depth - 1) for each in arguments]
    if type(arguments) is str and ("path" in arguments or "pattern" in arguments):
        # Some clients send an object as JSON text.
        with suppress(ValueError, RecursionError):
            return json.dumps(without_file_text(json.loads(arguments), depth - 1), ensure_ascii=False)
        return mask(arguments)[0]
    if type(arguments) is not dict:
        return arguments
    kept = {key: without_file_text(arguments[key], depth - 1) for key in _LEADING_THERE if key in arguments}
    if arguments.get("path"):
        kept |= {key: f"({len(str(arguments[key])):,} characters)" for key in ("old", "new") if key in arguments}
    kept |= {key: mask(arguments[key])[0] for key in ("pattern", "key") if key in arguments}
    return arguments | kept if kept else arguments
