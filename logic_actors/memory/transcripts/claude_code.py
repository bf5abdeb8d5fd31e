"""Reads Claude Code's transcripts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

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
_BACKGROUNDED = ("Command running in background", "Command was manually backgrounded", "Command did not complete")
_SLASH_COMMAND = re.compile(r"<command-name>([^<]*)</command-name>")
# These set up the client, so their arguments are no task.
_SETTINGS_COMMAND = re.compile(
    r"/?(add-dir|agents|clear|color|compact|config|context|effort|export|fast|hooks|login|mcp|memory|model"
    r"|permissions|plugin|rename|resume|theme)"
)


class ClaudeCodeReader(HarnessReader):
    harness = "claude-code"
    bodies: ClassVar = {"user": "message", "assistant": "message", "attachment": "attachment"}

    def read(self, record: dict[str, Any]) -> Iterator[Turn]:
        self._note_info(record)
        if record["type"] == "attachment":
            yield from _queued_turn(record)
            return
        content = record["message"].get("content")
        for block in reader.blocks(content):
            if block.get("type") == "tool_result":
                output = reader.spoken_text(block.get("content"))
                turn = self._close(block.get("tool_use_id"), output, _status(block, record, output))
                # Without the details, which a subagent's lines may lack, a failed `test` looks like a success.
                unsure = turn.action is Action.COMMAND and record.get("isSidechain") and "toolUseResult" not in record
                yield replace(turn, status=TurnStatus.UNKNOWN) if unsure and turn.status is TurnStatus.OK else turn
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


def _queued_turn(record: dict[str, Any]) -> Iterator[Turn]:
    """Yield what the user typed while the agent was working, if that is what the attachment holds."""
    attachment = record["attachment"]
    is_typed = attachment.get("type") == "queued_command" and attachment.get("commandMode", "prompt") == "prompt"
    if is_typed and (text := reader.spoken_text(attachment.get("prompt"))):
        yield _user_turn(record | attachment, text)


def _slash_command(text: str) -> str:
    """Return the slash command as it was typed, if it gives the agent a task."""
    name, task = _SLASH_COMMAND.search(text), text.partition("<command-args>")[2].partition("</command-args>")[0]
    return f"{name[1]} {task}" if name and task.strip() and not _SETTINGS_COMMAND.fullmatch(name[1]) else ""


def _user_turn(record: dict[str, Any], text: str) -> Turn:
    injected = any(record.get(flag) for flag in ("isMeta", "isCompactSummary", "isSidechain"))
    is_hosts = injected or text.startswith("[Request interrupted")
    typed = "" if is_hosts else reader.without_host_text(text) or _slash_command(text)
    return Turn(Speaker.USER, excerpt(typed)) if typed else Turn(Speaker.HOST, excerpt(text))


def _status(block: dict[str, Any], record: dict[str, Any], output: str) -> TurnStatus:
    details = reader.as_object(record.get("toolUseResult"))
    # An exit status of 1 from `grep`, `diff` or `test` is not marked as an error, but is given an interpretation.
    if block.get("is_error") or details.get("interrupted") or details.get("returnCodeInterpretation"):
        return TurnStatus.ERROR
    # A command sent to the background has only started, and a staged edit waits for review.
    if details.get("backgroundTaskId") or details.get("staged") or output.startswith(_BACKGROUNDED):
        return TurnStatus.UNKNOWN
    return TurnStatus.OK
