"""Reads Gemini CLI's chat files. A message is written again, under the same id, each time that it changes."""

import re
from collections import deque
from collections.abc import Iterator
from typing import Any

from logic_actors.memory.transcripts.reader import (
    HarnessReader,
    as_object,
    as_text,
    blocks,
    tool_call,
    without_host_text,
)
from logic_actors.memory.transcripts.turns import Action, Speaker, Turn, TurnStatus, excerpt

_TOOLS = {
    "run_shell_command": (Action.COMMAND, "command"),
    "read_file": (Action.READ, "file_path"),
    "replace": (Action.EDIT, "file_path"),
    "write_file": (Action.EDIT, "file_path"),
}
_WORKSPACE = re.compile(r"\A<session_context>.*?Workspace Directories:\W*\n +- ([^\n]+)", re.S)
_WRAPPER = re.compile(r"</?untrusted_context\b[^<>]*>")
_COMMAND_FAILED = re.compile(r"^(?:Exit Code: -?[1-9]|Signal: \w|Command was (?:automatically )?cancelled)", re.M)
_RECENT_IDS = 1000


class GeminiCliReader(HarnessReader):
    harness = "gemini-cli"

    def __init__(self) -> None:
        super().__init__()
        self._seen: deque[str] = deque(maxlen=_RECENT_IDS)

    @classmethod
    def knows(cls, record: dict[str, Any]) -> bool:
        is_message = record.get("type") in ("user", "gemini") and "content" in record and "message" not in record
        return is_message or "projectHash" in record

    def read(self, record: dict[str, Any]) -> Iterator[Turn]:
        info = self.info
        self._note_time(record.get("timestamp"))
        if "projectHash" in record and not info.id:
            info.id, info.is_subagent = as_text(record.get("sessionId")), record.get("kind") == "subagent"
        parts = (as_text(block.get("text")) for block in blocks(record.get("content")) if not block.get("thought"))
        if (text := "\n".join(parts).strip()) and self._is_new(record.get("id")):
            if workspace := _WORKSPACE.match(text):
                info.folder = info.folder or workspace[1]
            if record.get("type") == "gemini":
                yield Turn(Speaker.ASSISTANT, excerpt(text))
            elif typed := without_host_text(text):
                # What a hook says against stopping is written as if the user had typed it.
                yield Turn(Speaker.HOST if typed.startswith("From logic-actors:") else Speaker.USER, excerpt(typed))
        for call in blocks(record.get("toolCalls")):
            if call.get("status") in ("success", "error", "cancelled") and self._is_new(call.get("id")):
                yield self._tool_turn(call)

    def _is_new(self, id: object) -> bool:
        key = as_text(id)[:200]
        if key and key in self._seen:
            return False
        self._seen.append(key)
        return True

    def _tool_turn(self, call: dict[str, Any]) -> Turn:
        name = as_text(call.get("name"))
        action, field = _TOOLS.get(name, (Action.OTHER, ""))
        self._open(call.get("id"), tool_call(name, action, [as_text(as_object(call.get("args")).get(field))]))
        response = as_object(as_object((blocks(call.get("result")) or [{}])[0].get("functionResponse")).get("response"))
        output = _WRAPPER.sub("", as_text(response.get("output") or response.get("error"))).strip()
        # A command that fails is still a `success` of the tool, whose output then names the exit code.
        if call["status"] != "success" or (action is Action.COMMAND and _COMMAND_FAILED.search(output)):
            status = TurnStatus.ERROR
        elif action is Action.COMMAND and (not output.startswith("Output:") or "\nBackground PIDs:" in output):
            status = TurnStatus.UNKNOWN
        else:
            status = TurnStatus.OK
        # The host's text goes only now, since a tag that the command printed would take the exit code with it.
        return self._close(call.get("id"), without_host_text(output), status)
