"""Reads the Codex CLI's rollout files.

Most models call their tools from a script, and what ran is then only in `item_completed` events. Older models call
tools directly, and each such call has an event too.
"""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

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
_SHELL = re.compile(r"(?:^|[/\\])(?:(?:ba|da|fi|[akz])?sh|pwsh|powershell)(?:\.exe)?$", re.I)
_SCRIPT = "exec"
# These are keys among the open calls: the prefix for a command that is still running, and the one for an event.
_PROCESS, _EVENT = "process ", "event"
_PATCH_FAILED = re.compile(r"\b(?:fail|reject|abort|invalid|error)", re.I)
_REFUSED = re.compile(r'\s*\{"ok": ?false')
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.M)
_APPLIES_PATCH = re.compile(r"\bapply_?patch\b")
_OUTPUT_MARK = re.compile(r"^Output:", re.M)
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})\b", re.M)
_STILL_RUNNING = re.compile(r"^Process running with session ID (\d{1,18})\b", re.M)


class CodexReader(HarnessReader):
    harness = "codex"
    bodies: ClassVar = dict.fromkeys(("session_meta", "turn_context", "response_item", "event_msg"), "payload")

    def __init__(self) -> None:
        super().__init__()
        self._script_has_events = False
        self._last_direct_call: Turn | None = None
        """The last direct call that ended with a known status, until its event has come."""

    def read(self, record: dict[str, Any]) -> Iterator[Turn]:
        self._note_time(record.get("timestamp"))
        item, info = record["payload"], self.info
        kind = item.get("type")
        if record["type"] == "event_msg":
            if kind == "item_completed":
                yield from self._completed(as_object(item.get("item")))
        elif record["type"] != "response_item":
            info.folder = info.folder or as_text(item.get("cwd"))
            if record["type"] == "session_meta" and not info.id:
                info.id = as_text(item.get("id"))
                info.is_subagent = "subagent" in as_object(item.get("source"))
        elif kind == "message":
            yield from _message(item)
        elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
            self._script_has_events, self._last_direct_call = False, None
            self._open(item.get("call_id") or item.get("id"), self._call(item))
        elif kind in ("function_call_output", "custom_tool_call_output", "local_shell_call_output"):
            turn = self._result(item)
            if turn.tool != _SCRIPT or turn.status is TurnStatus.ERROR or not self._script_has_events:
                yield turn

    def _completed(self, item: dict[str, Any]) -> Iterator[Turn]:
        if (event := _event_turn(item)) is None:
            return
        id = as_text(item.get("id"))[:200]
        if id not in self._open_calls and not any(call.tool == _SCRIPT for call in self._open_calls.values()):
            waiting = (
                key for key, call in self._open_calls.items() if not key.startswith(_PROCESS) and _same(call, event)
            )
            id = next(waiting, id)
        if id in self._open_calls and self._open_calls[id].tool != _SCRIPT:
            # The call's own output will make the turn.
            self._open_calls[id] = replace(self._open_calls[id], status=event.status)
        elif self._last_direct_call and _same(self._last_direct_call, event):
            self._last_direct_call = None
        else:
            self._script_has_events = True
            self._open_calls.pop(f"{_PROCESS}{item.get('process_id')}", None)
            self._open(_EVENT, event)
            yield self._close(_EVENT, event.text, event.status)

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
            return self._open_calls.get(f"{_PROCESS}{process}") or tool_call(name)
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
        call = self._open_calls.get(as_text(item.get("call_id"))[:200]) or tool_call("")
        if running := _STILL_RUNNING.search(header):
            status = TurnStatus.UNKNOWN
        elif code is None:
            status = _status_in_words(call, header, output)
        else:
            status = TurnStatus.ERROR if code or call.status is TurnStatus.ERROR else TurnStatus.OK
        turn = self._close(item.get("call_id"), output, status)
        if call.status is TurnStatus.UNKNOWN and (
            status is not TurnStatus.UNKNOWN or call.action is not Action.COMMAND
        ):
            self._last_direct_call = turn
        # A slow command ends in a later call that polls it.
        if running:
            self._open(f"{_PROCESS}{running[1]}", replace(turn, text=""))
        return turn


def _event_turn(item: dict[str, Any]) -> Turn | None:
    succeeded: bool | None = item.get("status") == "completed"
    match item.get("type"):
        case "CommandExecution":
            call = tool_call("exec_command", Action.COMMAND, [_command_line(item.get("command"))])
            output, code = as_text(item.get("aggregated_output")), item.get("exit_code")
            has_ended = type(code) is int and item.get("status") != "in_progress"
            succeeded = False if item.get("status") in ("failed", "declined") else code == 0 if has_ended else None
        case "FileChange":
            changes = as_object(item.get("changes"))
            moved_to = [as_text(as_object(change).get("move_path")) for change in changes.values()]
            call = tool_call("apply_patch", Action.EDIT, [*changes, *moved_to])
            output = as_text(item.get("stdout")) or as_text(item.get("stderr"))
        case "McpToolCall":
            call, result = tool_call(f"mcp__{item.get('server')}__{item.get('tool')}"), as_object(item.get("result"))
            output = spoken_text(result.get("content")) or as_text(as_object(item.get("error")).get("message"))
            succeeded = succeeded and not result.get("isError")
        case _:
            return None
    status = TurnStatus.UNKNOWN if succeeded is None else TurnStatus.OK if succeeded else TurnStatus.ERROR
    return replace(call, text=output, status=status)


def _same(call: Turn, event: Turn) -> bool:
    """Whether the event tells of this direct call. The two spell paths, and the names of tools, differently."""
    if call.action is Action.OTHER:
        return bool(call.tool) and event.tool.endswith(call.tool)
    return call.action is event.action and (call.action is Action.EDIT or call.input == event.input)


def _status_in_words(call: Turn, header: str, output: str) -> TurnStatus:
    """Return the status of a call whose output has no exit code."""
    if call.status is not TurnStatus.UNKNOWN:
        return call.status
    if call.action is Action.EDIT and output.lstrip().startswith("Success"):
        return TurnStatus.OK
    if call.action is Action.EDIT:
        has_failed = bool(_PATCH_FAILED.search(output))
    else:
        has_failed = call.action is Action.OTHER and (
            header.startswith("Script failed") or bool(_REFUSED.match(output))
        )
    return TurnStatus.ERROR if has_failed else TurnStatus.UNKNOWN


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
    is_wrapped = len(words) == 3 and words[1] in ("-c", "-lc", "-Command") and _SHELL.search(words[0])
    return words[2] if is_wrapped else shlex.join(words)
