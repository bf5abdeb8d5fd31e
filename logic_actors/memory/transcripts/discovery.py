"""Finds transcript files, and reads one whichever harness wrote it."""

import io
import math
import os
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from logic_actors.errors import Code, ToolError
from logic_actors.memory.transcripts.claude_code import ClaudeCodeReader
from logic_actors.memory.transcripts.codex import CodexReader
from logic_actors.memory.transcripts.gemini_cli import GeminiCliReader
from logic_actors.memory.transcripts.jsonl import JsonLines
from logic_actors.memory.transcripts.reader import HarnessReader, time_of
from logic_actors.memory.transcripts.turns import Action, Turn, TurnStatus

_READERS = (GeminiCliReader, ClaudeCodeReader, CodexReader)
COMPRESSED = ".jsonl.zst"


def usual_folders(environment: Mapping[str, str]) -> list[Path]:
    def chosen(variable: str, *otherwise: Path) -> list[Path]:
        return [Path(value).expanduser()] if (value := environment.get(variable)) else list(otherwise)

    [claude] = chosen("CLAUDE_CONFIG_DIR", Path.home() / ".claude")
    [codex] = chosen("CODEX_HOME", Path.home() / ".codex")
    [gemini] = chosen("GEMINI_CLI_HOME", Path.home())
    return [
        *chosen("LOGOS_CLAUDE_PROJECTS", claude / "projects"),
        *chosen("LOGOS_CODEX_SESSIONS", codex / "sessions", codex / "archived_sessions"),
        *sorted(gemini.glob(".gemini/tmp/*/chats")),
    ]


def transcript_files(path: Path) -> list[Path]:
    """Return the file itself, or the transcripts under a folder. Those in `subagents` are read with their parent's."""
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
        found += (Path(folder, name) for name in names if name.lower().endswith((".jsonl", COMPRESSED)))
    return sorted(file for file in found if file.is_file())


def subagent_files(transcript: Path) -> list[Path]:
    """Return the files in which Claude Code keeps what the transcript's subagents did."""
    return sorted(file for file in (transcript.parent / transcript.stem).glob("subagents/**/*.jsonl") if file.is_file())


class TranscriptStream:
    """The turns of an open file. Its first line of a known type decides the harness; other types are passed over."""

    def __init__(self, file: io.BufferedReader, subagents: Sequence[Path] = ()) -> None:
        self.lines = JsonLines(file)
        self.reader: HarnessReader | None = None
        self._subagents = subagents

    def turns_by_line(self) -> Iterator[list[Turn]]:
        """Subagents' edits come in at their own times, so that turns keep their numbers while the files grow."""
        edits = deque(sorted((edit for file in self._subagents for edit in _edits_in(file)), key=lambda edit: edit[0]))
        for record in self.lines:
            kind = next((kind for kind in _READERS if kind.knows(record)), None)
            if kind is None:
                yield []
            elif kind.is_whole(record) and (self.reader is None or isinstance(self.reader, kind)):
                self.reader = self.reader or kind()
                earlier = self._take(edits, time_of(record.get("timestamp"))) if edits else []
                yield [*earlier, *self.reader.read(record)]
            else:
                self.lines.skipped += 1
        yield self._take(edits, math.inf)

    def _take(self, edits: deque[tuple[float, Turn]], until: float) -> list[Turn]:
        turns = []
        while self.reader and edits and edits[0][0] < until:
            turns.append(edits.popleft()[1])
            self.reader.info.saved_checkpoint = False
        return turns


def _edits_in(path: Path) -> Iterator[tuple[float, Turn]]:
    with path.open("rb") as file:
        stream = TranscriptStream(file)
        for turn in (turn for turns in stream.turns_by_line() for turn in turns):
            if stream.reader and turn.action is Action.EDIT and turn.status is not TurnStatus.ERROR:
                yield stream.reader.info.ended or 0, turn
