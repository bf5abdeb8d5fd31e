"""Finds transcript files, and reads one whichever harness wrote it."""

import io
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from logic_actors.errors import Code, ToolError
from logic_actors.memory.transcripts.claude_code import ClaudeCodeReader
from logic_actors.memory.transcripts.codex import CodexReader
from logic_actors.memory.transcripts.jsonl import JsonLines
from logic_actors.memory.transcripts.reader import HarnessReader
from logic_actors.memory.transcripts.turns import Turn

_READERS = (ClaudeCodeReader, CodexReader)


def usual_folders(environment: Mapping[str, str]) -> list[Path]:
    def chosen(variable: str, *otherwise: Path) -> list[Path]:
        return [Path(value).expanduser()] if (value := environment.get(variable)) else list(otherwise)

    [claude] = chosen("CLAUDE_CONFIG_DIR", Path.home() / ".claude")
    [codex] = chosen("CODEX_HOME", Path.home() / ".codex")
    return [
        *chosen("LOGOS_CLAUDE_PROJECTS", claude / "projects"),
        *chosen("LOGOS_CODEX_SESSIONS", codex / "sessions", codex / "archived_sessions"),
    ]


def transcript_files(path: Path) -> list[Path]:
    """Return the file itself, or the `.jsonl` files under a folder, except those of subagents."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        what = "is neither a file nor a folder" if path.exists() else "does not exist"
        raise ToolError(Code.INVALID_REQUEST, f"{path} {what}. Give a transcript, or a folder of them.")

    def refuse_the_top(error: OSError) -> None:
        if error.filename == str(path):
            raise error

    found: list[Path] = []
    for folder, inner, names in os.walk(path, onerror=refuse_the_top):
        inner[:] = [name for name in inner if name != "subagents"]
        found += (Path(folder, name) for name in names if name.lower().endswith(".jsonl"))
    return sorted(file for file in found if file.is_file())


class TranscriptStream:
    """The turns of an open file. Its first line of a known type decides the harness; other types are passed over."""

    def __init__(self, file: io.BufferedReader) -> None:
        self.lines = JsonLines(file)
        self.reader: HarnessReader | None = None

    def turns_by_line(self) -> Iterator[list[Turn]]:
        for record in self.lines:
            kind = next((kind for kind in _READERS if record.get("type") in kind.line_types), None)
            if kind is None:
                yield []
            elif isinstance(record.get(kind.body), dict) and (self.reader is None or isinstance(self.reader, kind)):
                self.reader = self.reader or kind()
                yield list(self.reader.read(record))
            else:
                self.lines.skipped += 1
