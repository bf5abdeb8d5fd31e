"""Makes a what-if's search and replace in a file's text, in such a way that it can tell nothing about a secret."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from logic_actors.redaction import REDACTED
from logic_actors.sources.readings import ReadError, text_of
from logic_actors.sources.secrecy import masked_text


class FileEdit(NamedTuple):
    path: str
    old: str
    new: str


def edited(content: bytes, edits: Iterable[FileEdit]) -> bytes:
    """Returns the content with each edit made in turn. Raises ReadError."""
    text = text_of(content)
    masked = masked_text(text)
    for edit in edits:
        old, new = (re.sub(r"\r\n?", "\n", part) for part in (edit.old, edit.new))
        start = _place(old, text, masked)
        text = text[:start] + new + text[start + len(old) :]
        before, masked = masked, masked_text(text)
        if _secret_lines(before) - _secret_lines(masked):
            raise ReadError("The edit would uncover a secret.")
    return text.encode()


def _place(old: str, text: str, masked: str) -> int:
    """Returns the offset of `old` in the text. It is sought in the masked text, which makes guessing useless."""
    start = masked.find(old)
    if start < 0:
        raise ReadError("`old` is not in the file as it is now. It may not include a secret.")
    if masked.find(old, start + 1) >= 0:
        raise ReadError("`old` is in the file more than once. Put more of the text around it in `old`.")
    first = masked.rfind("\n", 0, start) + 1
    lines = masked[first : f"{masked}\n".index("\n", start + max(0, len(old) - 1))]
    found = f"\n{text}\n".find(f"\n{lines}\n")
    if REDACTED in lines or found < 0:
        raise ReadError("The edit touches a line that holds a secret.")
    return found + start - first


def _secret_lines(masked: str) -> Counter[str]:
    return Counter(line for line in masked.split("\n") if REDACTED in line)
