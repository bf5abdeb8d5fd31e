"""Reads a JSON Lines file one object at a time, skipping damaged lines."""

import io
import json
from collections.abc import Iterator
from typing import Any

from logic_actors.decoding import encoding_of

LINE_CHARACTERS = 16 * 1024 * 1024


class JsonLines:
    """Takes UTF-8, UTF-16 or UTF-32 with any line ending. A line that is no JSON object, or too long, is counted."""

    def __init__(self, file: io.BufferedReader) -> None:
        # Only the start is looked at, since the zeros that a crash leaves further on could pass for UTF-16.
        encoding = encoding_of(file.peek(32)[:32])
        self._text = io.TextIOWrapper(file, encoding=encoding, errors="replace")
        self.skipped = 0

    def __iter__(self) -> Iterator[dict[str, Any]]:
        while line := self._text.readline(LINE_CHARACTERS):
            if len(line) == LINE_CHARACTERS and not line.endswith("\n"):
                while line and not line.endswith("\n"):
                    line = self._text.readline(io.DEFAULT_BUFFER_SIZE)
                self.skipped += 1
                continue
            # Files that were joined have byte order marks in the middle, and a crash leaves zeros.
            line = line.strip().strip("\ufeff\0\x1a")
            if not line:
                continue
            if (record := json_object(line)) is None:
                self.skipped += 1
            else:
                yield record


def json_object(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
