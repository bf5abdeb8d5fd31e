"""The hook events of Claude Code, Codex and Gemini CLI, and the replies that they expect."""

import json
import os
import re
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from logic_actors.project_root import project_root

MODEL_FILE = "logic.toml"


class Moment(Enum):
    START = auto()
    AFTER_TOOL = auto()
    STOP = auto()


_MOMENTS = {
    "SessionStart": Moment.START,
    "PostToolUse": Moment.AFTER_TOOL,
    "PostToolUseFailure": Moment.AFTER_TOOL,
    "AfterTool": Moment.AFTER_TOOL,
    "Stop": Moment.STOP,
    "AfterAgent": Moment.STOP,
}
_EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "write_file", "replace")
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)"


class Event(NamedTuple):
    name: str
    moment: Moment
    conversation: str
    cwd: Path
    root: Path
    edited_paths: list[str]
    """The files that the tool edited, as the client spells them."""
    was_blocked: bool
    """Whether the agent went on only because a hook stopped it from ending this turn."""
    client: str | None
    """The name that the client gives itself over MCP, if the event shows which client it is."""

    @property
    def edited(self) -> list[str]:
        """The project's files that the tool edited, relative to the root."""
        # The client may spell the folder and the file through different links.
        root = os.path.realpath(self.root)
        relative = (os.path.relpath(os.path.realpath(self.cwd / path), root) for path in self.edited_paths)
        return [path for path in dict.fromkeys(relative) if not path.startswith("../")]

    @property
    def model_files(self) -> list[str]:
        """The root's model file, even if absent, and any in a folder on the way down to the agent's."""
        folder = self.cwd.relative_to(self.root)
        below = [(each / MODEL_FILE).as_posix() for each in (folder, *folder.parents)][:-1]
        return [MODEL_FILE, *(path for path in below if os.path.lexists(self.root / path))]

    def reply(self, text: str) -> str:
        if self.moment is Moment.STOP:
            return json.dumps({"decision": "deny" if self.name == "AfterAgent" else "block", "reason": text})
        return json.dumps({"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": text}})


def read_event(data: bytes) -> Event:
    """Parse what a client wrote to the hook's stdin, or raise ValueError."""
    try:
        fields = json.loads(data, strict=False)
    except ValueError as fault:
        raise ValueError(f"The event is not JSON: {fault}.") from None
    match fields:
        case {"hook_event_name": str(name), "session_id": str(conversation), "cwd": str(cwd)}:
            if name not in _MOMENTS:
                raise ValueError(f"The event {name[:80]!r} is not one of {', '.join(_MOMENTS)}.")
        case _:
            raise ValueError("An event is a JSON object with the texts hook_event_name, session_id and cwd.")
    if not os.path.isdir(cwd):
        raise ValueError(f"The event's cwd, {cwd[:500]!r}, is not a folder.")
    folder = Path(os.path.abspath(cwd))
    root = project_root(folder, os.environ)
    paths = [] if name == "PostToolUseFailure" else _edited_paths(fields.get("tool_name"), fields.get("tool_input"))
    was_blocked, client = fields.get("stop_hook_active") is True, _client(fields.get("transcript_path"), conversation)
    return Event(name, _MOMENTS[name], conversation, folder, root, paths, was_blocked, client)


def _client(transcript: object, conversation: str) -> str | None:
    """No event names its client, but each client names its transcript in its own way. The file is not opened."""
    path = Path(transcript if isinstance(transcript, str) else "")
    if path.name.startswith("rollout-"):
        return "codex-mcp-client"
    if path.parent.name == "chats":
        return "gemini-cli-mcp-client"
    return "claude-code" if path.stem == conversation else None


def _edited_paths(tool: object, arguments: object) -> list[str]:
    match arguments:
        case {"file_path": str(path)} | {"notebook_path": str(path)} if tool in _EDITING_TOOLS:
            paths = [path]
        case {"command": str(patch)} if tool == "apply_patch" or "apply_patch" in patch:
            paths = re.findall(_PATCHED_FILE, patch)
        case _:
            paths = []
    return [path for path in paths if path.isprintable()]
