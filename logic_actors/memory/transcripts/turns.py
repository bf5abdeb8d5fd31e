"""One turn of a transcript, and the short, masked form in which its text is kept."""

import re
from dataclasses import dataclass
from enum import StrEnum

from logic_actors.redaction import mask_transcript

TEXT_CHARACTERS = 400
INPUT_CHARACTERS = 300
_WINDOW = 600
_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]{0,40}[ -/]?[@-~]")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


class Speaker(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"
    HOST = "host"
    """Text that the harness inserted as if the user had typed it."""


class Action(StrEnum):
    COMMAND = "command"
    EDIT = "edit"
    READ = "read"
    OTHER = "other"


class TurnStatus(StrEnum):
    OK = "ok"
    ERROR = "error"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Turn:
    role: Speaker
    text: str
    tool: str = ""
    action: Action = Action.OTHER
    input: str = ""
    """The command, or one path a line."""
    status: TurnStatus = TurnStatus.UNKNOWN


def excerpt(text: str, most: int = TEXT_CHARACTERS) -> str:
    """Return one masked line of at most `most` characters. A long text keeps both ends, as results come last."""
    # Masking comes before cutting, which could leave half a secret that no rule knows. Only the ends need it, each
    # cut back to a whole word, unless a key's first line in the middle is all that gives its last lines away.
    if len(text) <= 2 * _WINDOW or "PRIVATE KEY" in text:
        head = tail = _masked_line(text)
        if len(head) <= most:
            return head
    else:
        head = _masked_line(_from_a_whole_word(text[_WINDOW::-1])[::-1])
        tail = _masked_line(_from_a_whole_word(text[-_WINDOW:]))
    tail = tail[-(most // 3) :]
    return f"{head[: most - len(tail) - 3]} … {tail}".strip()


def _from_a_whole_word(text: str) -> str:
    return re.sub(r"\A[\w+/=.-]+", "", text, flags=re.ASCII)


def _masked_line(text: str) -> str:
    return " ".join(mask_transcript(_UNPRINTABLE.sub("", _TERMINAL_CODE.sub("", text)))[0].split())
