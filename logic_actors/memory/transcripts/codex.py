"""Reads the Codex CLI's rollout files."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from logic_actors.memory.transcripts.jsonl import json_object
from logic_actors.memory.transcripts.reader import (
    HarnessReader,
    as_object,
    as_text,
    blocks,
    spoken_text,
    tool_call,
    without_host_text,
)
from logic_actors.memory.transcripts.turns import Action, Speaker, Turn, TurnStatus, excerpt

_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "container.exec")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.M)
_APPLIES_PATCH = re.compile(r"\bapply_?patch\b")
_OUTPUT_MARK = re.compile(r"^Output:", re.M)
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})\b", re.M)
_STILL_RUNNING = re.compile(r"^Process running with session ID (\d{1,18})\b", re.M)


class CodexReader(HarnessReader):
    harness = "codex"
    line_types = ("session_meta", "turn_context", "response_item")
    body = "payload"

    def read(self, record: dict[str, Any]) -> Iterator[Turn]:
        self._note_time(record.get("timestamp"))
        item, info = record["payload"], self.info
        kind = item.get("type")
        if record["type"] != "response_item":
            info.folder = info.folder or as_text(item.get("cwd"))
            if record["type"] == "session_meta" and not info.id:
                info.id = as_text(item.get("id"))
                info.is_subagent = "subagent" in as_object(item.get("source"))
        elif kind == "message":
            yield from _message(item)
        elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
            self._open(item.get("call_id") or item.get("id"), self._call(item))
        elif kind in ("function_call_output", "custom_tool_call_output", "local_shell_call_output"):
            yield self._result(item)

    def _call(self, item: dict[str, Any]) -> Turn:
        name = "shell" if item["type"] == "local_shell_call" else as_text(item.get("name"))
        given = item.get("arguments") or item.get("action") or item.get("input")
        arguments = json_object(as_text(given)) or as_object(given)
        if name == "apply_patch":
            return tool_call(name, Action.EDIT, _PATCHED_FILE.findall(as_text(arguments.get("input", given))))
        if name in _SHELL_TOOLS:
            command = _command_line(arguments.get("cmd") or arguments.get("command"))
            # A patch sent through the shell is still an edit, and so proves nothing.
            if _APPLIES_PATCH.search(command) and (paths := _PATCHED_FILE.findall(command)):
                return tool_call("apply_patch", Action.EDIT, paths)
            return tool_call(name, Action.COMMAND, [command])
        process = arguments.get("session_id")
        if name == "write_stdin" and isinstance(process, int | str):
            return self._open_calls.get(f"process {process}") or tool_call(name)
        return tool_call(name)

    def _result(self, item: dict[str, Any]) -> Turn:
        given = item.get("output")
        wrapped = json_object(as_text(given)) or as_object(given)
        code = as_object(wrapped.get("metadata")).get("exit_code")
        header, output = "", as_text(wrapped.get("output")) or as_text(wrapped.get("content")) or spoken_text(given)
        if type(code) is not int:
            # The command's own output may say anything, so the status is read only above it.
            if mark := _OUTPUT_MARK.search(output):
                header, output = output[: mark.start()], output[mark.end() :]
            else:
                header = output.partition("\n")[0]
            code = int(exited[1]) if (exited := _EXIT_CODE.search(header)) else None
        status = TurnStatus.UNKNOWN if code is None else TurnStatus.ERROR if code else TurnStatus.OK
        turn = self._close(item.get("call_id"), output, status)
        # A slow command ends in a later call that polls it.
        if running := _STILL_RUNNING.search(header):
            self._open(f"process {running[1]}", replace(turn, text=""))
        return turn


def _message(item: dict[str, Any]) -> Iterator[Turn]:
    if item.get("role") == "assistant" and (text := spoken_text(item.get("content"))):
        yield Turn(Speaker.ASSISTANT, excerpt(text))
    elif item.get("role") == "user":
        parts = (spoken_text(block) for block in blocks(item.get("content")))
        typed = without_host_text("\n".join(part for part in parts if not part.startswith("# AGENTS.md instructions")))
        if typed:
            yield Turn(Speaker.USER, excerpt(typed))


def _command_line(command: object) -> str:
    if not isinstance(command, list):
        return as_text(command)
    words = [as_text(word) for word in command]
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc", "-Command") else shlex.join(words)
