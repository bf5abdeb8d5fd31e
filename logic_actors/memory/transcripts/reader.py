"""What the readers of all harnesses share. No format is promised to be stable, so any field may have any type."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, ClassVar

from logic_actors.memory.transcripts.turns import INPUT_CHARACTERS, Action, Speaker, Turn, TurnStatus, excerpt

_MOST_OPEN_CALLS = 2000
_MOST_PATHS = 200
_SAVING_TOOL = re.compile(r"(?:^|__|[./:]|^mcp_[\w-]+_)(?:checkpoint|handoff)$")
_SAVING_COMMAND = re.compile(r"\blogic-actors call (?:checkpoint|handoff)\b")
_HOST_TAG = re.compile(
    r"<(system-reminder|command-(?:name|message|args)|local-command-[a-z]+|task-notification|bash-(?:input|stdout|stderr)"
    r"|ide_[a-z_]+|environment_context|user_instructions|turn_aborted|user_shell_command"
    r"|skill|hook_prompt|hook_context|session_context)(?: [a-z_]+=\"[^\"<>]*\")*>"
)


@dataclass(slots=True)
class TranscriptInfo:
    """What is known of the whole transcript so far."""

    id: str = ""
    folder: str = ""
    ended: float | None = None
    saved_checkpoint: bool = False
    """Whether its agent saved a checkpoint, and edited nothing after it."""
    is_subagent: bool = False


class HarnessReader(ABC):
    harness: ClassVar[str]
    bodies: ClassVar[Mapping[str, str]] = {}
    """For each `type` of line that matters, the key under which it holds an object."""

    def __init__(self) -> None:
        self.info = TranscriptInfo()
        self._open_calls: dict[str, Turn] = {}

    @classmethod
    def knows(cls, record: dict[str, Any]) -> bool:
        return as_text(record.get("type")) in cls.bodies

    @classmethod
    def is_whole(cls, record: dict[str, Any]) -> bool:
        body = cls.bodies.get(as_text(record.get("type")))
        return body is None or isinstance(record.get(body), dict)

    @abstractmethod
    def read(self, record: dict[str, Any]) -> Iterator[Turn]:
        """Yield the turns that this line completes. They never depend on later lines, so turn numbers are stable."""

    def _note_time(self, written: object) -> None:
        if (seconds := time_of(written)) > (self.info.ended or 0):
            self.info.ended = seconds

    def _open(self, call_id: object, call: Turn) -> None:
        self._open_calls[as_text(call_id)[:200]] = call
        if len(self._open_calls) > _MOST_OPEN_CALLS:
            del self._open_calls[next(iter(self._open_calls))]

    def _close(self, call_id: object, output: str, status: TurnStatus) -> Turn:
        """Join a call and its result into one turn."""
        call = self._open_calls.pop(as_text(call_id)[:200], None) or Turn(Speaker.TOOL, "")
        failed = status is TurnStatus.ERROR
        if _saves_checkpoint(call):
            self.info.saved_checkpoint = not failed
        elif not failed and call.action is Action.EDIT:
            self.info.saved_checkpoint = False
        return replace(call, text=excerpt(output), status=status)


def time_of(written: object) -> float:
    """Return a timestamp's Unix time, or 0 if it is none."""
    try:
        moment = datetime.fromisoformat(as_text(written))
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return 0


def _saves_checkpoint(call: Turn) -> bool:
    return bool(
        _SAVING_TOOL.search(call.tool) or (call.action is Action.COMMAND and _SAVING_COMMAND.search(call.input))
    )


def tool_call(tool: str, action: Action = Action.OTHER, inputs: Iterable[str] = ()) -> Turn:
    lines = [excerpt(text, INPUT_CHARACTERS) for text in list(dict.fromkeys(inputs))[:_MOST_PATHS] if text.strip()]
    return Turn(Speaker.TOOL, "", excerpt(tool, 80), action if lines else Action.OTHER, "\n".join(lines))


def without_host_text(text: str) -> str:
    """Return what the person typed, without the text that the harness wrapped in its own tags."""
    kept, position = [], 0
    while opening := _HOST_TAG.search(text, position):
        kept.append(text[position : opening.start()])
        closing = text.find(f"</{opening[1]}>", opening.end())
        position = len(text) if closing < 0 else closing + len(opening[1]) + 3
    return " ".join([*kept, text[position:]]).strip()


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def blocks(content: object) -> list[dict[str, Any]]:
    """Normalise content, which is a string or a list of blocks, to a list of blocks."""
    items = content if isinstance(content, list) else [content]
    return [{"type": "text", "text": item} if isinstance(item, str) else as_object(item) for item in items]


def spoken_text(content: object) -> str:
    spoken = (block for block in blocks(content) if block.get("type") in ("text", "input_text", "output_text"))
    return "\n".join(as_text(block.get("text")) for block in spoken).strip()
