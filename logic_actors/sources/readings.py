"""What is asked of a tracked file, and what comes back."""

import re
from dataclasses import dataclass
from fractions import Fraction

from logic_actors.decoding import decode

MOST_TRACKED_BYTES = 2 * 1024 * 1024

Setting = bool | int | Fraction | str
"""A number written with a point or an exponent is a Fraction, even if it is whole."""


@dataclass(frozen=True, slots=True)
class ValueQuery:
    """One value to read, by either `key` or `pattern`."""

    name: str
    key: str | None = None
    pattern: str | None = None
    unit: str | None = None
    is_text: bool = False
    """Whether the name is declared `str`, so that `"12"` and `30s` stay text."""


@dataclass(frozen=True, slots=True)
class ValueReading:
    name: str
    value: Setting
    line: int


@dataclass(frozen=True, slots=True)
class SourceLine:
    path: str
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass(frozen=True, slots=True)
class SymbolReading:
    code: str
    """One Python bundle, with the project's imports resolved. Comments, layout and other functions leave no trace."""
    origins: tuple[SourceLine, ...]
    """Where each line of `code` stands. These move when `code` does not."""
    paths: tuple[str, ...]
    """Every file that the reading depends on, including those that must stay absent."""


@dataclass(frozen=True, slots=True)
class FilesNeeded:
    """The reading cannot go on without these files, or the knowledge that they do not exist."""

    paths: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class SourceRefusal:
    path: str
    message: str
    """Names the path, the key or pattern, and the cause. It never quotes a value from the file."""
    line: int | None = None


class ReadError(Exception):
    """A cause for a `SourceRefusal`, as a sentence. The entry points add the path and the key."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line

    def refusal(self, path: str, subject: str) -> SourceRefusal:
        place = SourceLine(path, self.line) if self.line else path
        return SourceRefusal(path, f"{place}, {subject}: {self.cause}", self.line or None)


def text_of(content: bytes) -> str:
    """Returns a tracked file's text, with `\\n` for every line ending. Raises ReadError."""
    if len(content) > MOST_TRACKED_BYTES:
        raise ReadError(f"The file is larger than {MOST_TRACKED_BYTES // 2**20} MiB, the limit for a tracked file.")
    text = re.sub(r"\r\n?", "\n", decode(content))
    if conflict := re.search(r"(?m)^<{7} ", text):
        raise ReadError("The file has an unresolved merge conflict.", text.count("\n", 0, conflict.start()) + 1)
    return text
