"""Reads Claude Code's transcripts."""

from collections.abc import Iterator
from typing import Any

from logic_actors.memory.transcripts import reader
from logic_actors.memory.transcripts.reader import HarnessReader
from logic_actors.memory.transcripts.turns import Action, Speaker, Turn, TurnStatus, excerpt

_TOOLS = {
    "Bash": (Action.COMMAND, "command"),
    "PowerShell": (Action.COMMAND, "command"),
    "Read": (Action.READ, "file_path"),
    "Edit": (Action.EDIT, "file_path"),
    "MultiEdit": (Action.EDIT, "file_path"),
    "Write": (Action.EDIT, "file_path"),
    "NotebookEdit": (Action.EDIT, "notebook_path"),
}


class ClaudeCodeReader(HarnessReader):
    harness = "claude-code"
    line_types = ("user", "assistant")
    body = "message"

    def read(self, record: dict[str, Any]) -> Iterator[Turn]:
        self._note_info(record)
        content = record["message"].get("content")
        for block in reader.blocks(content):
            if block.get("type") == "tool_result":
                output = reader.spoken_text(block.get("content"))
                yield self._close(block.get("tool_use_id"), output, _status(block, record, output))
            elif block.get("type") == "tool_use":
                name = reader.as_text(block.get("name"))
                action, field = _TOOLS.get(name, (Action.OTHER, None))
                inputs = [reader.as_text(reader.as_object(block.get("input")).get(field))] if field else []
                self._open(block.get("id"), reader.tool_call(name, action, inputs))
        if text := reader.spoken_text(content):
            yield Turn(Speaker.ASSISTANT, excerpt(text)) if record["type"] == "assistant" else _user_turn(record, text)

    def _note_info(self, record: dict[str, Any]) -> None:
        info = self.info
        if not info.id and not info.is_subagent:
            # A subagent's file carries its parent's session id.
            info.is_subagent = record.get("isSidechain") is True
            agent = reader.as_text(record.get("agentId"))
            info.id = (agent and f"agent-{agent}") if info.is_subagent else reader.as_text(record.get("sessionId"))
        info.folder = info.folder or reader.as_text(record.get("cwd"))
        self._note_time(record.get("timestamp"))


def _user_turn(record: dict[str, Any], text: str) -> Turn:
    injected = any(record.get(flag) for flag in ("isMeta", "isCompactSummary", "isSidechain"))
    typed = "" if injected or text.startswith("[Request interrupted") else reader.without_host_text(text)
    return Turn(Speaker.USER, excerpt(typed)) if typed else Turn(Speaker.HOST, excerpt(text))


def _status(block: dict[str, Any], record: dict[str, Any], output: str) -> TurnStatus:
    details = reader.as_object(record.get("toolUseResult"))
    if block.get("is_error") or details.get("interrupted"):
        return TurnStatus.ERROR
    # A command sent to the background has only started.
    if details.get("backgroundTaskId") or output.startswith("Command running in background"):
        return TurnStatus.UNKNOWN
    return TurnStatus.OK
