"""Finds transcript files, and reads one whichever harness wrote it."""

import io
import math
import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from logic_actors.errors import Code, ToolError
from logic_actors.memory.transcripts.claude_code import ClaudeCodeReader
from logic_actors.memory.transcripts.codex import CodexReader
from logic_actors.memory.transcripts.gemini_cli import GeminiCliReader
from logic_actors.memory.transcripts.jsonl import JsonLines
from logic_actors.memory.transcripts.reader import HarnessReader, time_of
from logic_actors.memory.transcripts.turns import Action, Turn, TurnStatus

_READERS = (GeminiCliReader, ClaudeCodeReader, CodexReader)
_NAME = re.compile(r"(?i:\.jsonl)$|^(?:session|rollout)-.*\.json$")
_COMPRESSED = re.compile(r"\.jsonl\.(?:zst|gz|xz|bz2|zip)$", re.I)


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


def transcript_files(path: Path, skip: Callable[[str], None]) -> list[Path]:
    """Return the file itself, or the transcripts under a folder. `skip` is told of what is left out, and why."""
    if not path.is_file() and not path.is_dir():
        what = "is neither a file nor a folder" if path.exists() else "does not exist"
        raise ToolError(Code.INVALID_REQUEST, f"{path} {what}. Give a transcript, or a folder of them.")
    files = []
    for file in [path] if path.is_file() else sorted(_candidates(path, skip)):
        if _COMPRESSED.search(file.name):
            skip(f"{file} is compressed. Unpack it, and import that.")
        elif not os.path.isfile(file):
            skip(f"{file} is no plain file, or cannot be reached.")
        elif file != path and file.suffix == ".json":
            skip(f"{file} is in an older format, which is not read.")
        elif "subagents" in file.relative_to(path).parts[:-1]:
            skip(f"{file} is a subagent's, and its parent is not here. To import it alone, give it as --path.")
        else:
            files.append(file)
    return files


def _candidates(top: Path, skip: Callable[[str], None]) -> Iterator[Path]:
    """Yield the files that are named like transcripts, but for those that are read with their parent's."""
    for folder, inner, names in os.walk(top, onerror=lambda error: skip(unreadable(top, error))):
        if "subagents" in inner and folder != str(top) and os.path.isfile(f"{folder}.jsonl"):
            inner.remove("subagents")
        for link in filter(os.path.islink, (Path(folder, name) for name in inner)):
            if not Path(os.path.realpath(link)).is_relative_to(top.resolve()):
                skip(f"{link} is a link to a folder, and is not followed. Give it as --path.")
        yield from (Path(folder, name) for name in names if _NAME.search(name) or _COMPRESSED.search(name))


def unreadable(path: Path, error: OSError) -> str:
    return f"{error.filename or path} cannot be read: {error.strerror}."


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
