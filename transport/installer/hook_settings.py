"""Adds our hooks to a client's settings in a project. Everything else in the file stays."""

import codecs
import json
import re
import shlex
import shutil
import sysconfig
from pathlib import Path
from typing import Any

from logic_actors.errors import Code, ToolError
from transport.distribution import NAME
from transport.installer.clients import Client, settings_text
from transport.installer.project_files import write_file

_OUR_COMMAND = re.compile(rf"(?:^|[/\s]){NAME}'? hook(?: |$)")


def hook_command(session: str, store: Path | None) -> str:
    """Returns the command line for a client's settings. `store` is None for the default one."""
    own, found = Path(sysconfig.get_path("scripts"), NAME), shutil.which(NAME)
    # A virtual environment is on the PATH only while it is active, but a link to it, as pipx makes, stays there.
    stays_on_path = found is not None and (not own.exists() or (Path(found) != own and own.samefile(found)))
    store_flag = ["--store", str(store)] if store else []
    return shlex.join([NAME if stays_on_path else str(own), "hook", "--session", session, *store_flag])


def add_hooks(client: Client, project: Path, command: str) -> bool:
    """Returns whether the file changed. A file that holds no such settings is refused, and left as it is."""
    file = project / client.hooks_file
    content = file.read_bytes() if file.exists() else b""
    try:
        text = content.decode("utf-8-sig")
        settings = json.loads(text) if text.strip() else {}
    except (ValueError, RecursionError) as fault:
        raise _refusal(client, file, command, f"is not plain JSON in UTF-8 ({fault})") from None
    before = json.dumps(settings)
    try:
        for event in client.hook_events:
            _set_handler(settings.setdefault("hooks", {}).setdefault(event, []), command)
    except (AttributeError, TypeError):
        raise _refusal(client, file, command, "does not hold settings with hooks in the usual form") from None
    if json.dumps(settings) == before:
        return False
    indent = re.search(r"^[ \t]+(?=\")", text, re.MULTILINE)
    written = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    if "\r\n" in text:
        written = written.replace("\n", "\r\n")
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    write_file(file, mark + written.encode(errors="backslashreplace"))
    return True


def disabling_file(project: Path) -> Path | None:
    """Returns the settings file that turns off all of Claude Code's hooks. The first that has the key decides."""
    for file in (
        project / ".claude/settings.local.json",
        project / ".claude/settings.json",
        Path.home() / ".claude/settings.json",
    ):
        if found := re.search(r'"disableAllHooks"\s*:\s*(true|false)', settings_text(file)):
            return file if found[1] == "true" else None
    return None


def _set_handler(groups: list[Any], command: str) -> None:
    """Points our handler at the command, keeping any matcher or timeout that the user gave it, or else adds one."""
    handlers = [handler for group in groups for handler in group.get("hooks", [])]
    ours = [handler for handler in handlers if _OUR_COMMAND.search(handler.get("command", ""))]
    for handler in ours:
        handler["command"] = command
    if not ours:
        groups.append({"hooks": [{"type": "command", "command": command}]})


def _refusal(client: Client, file: Path, command: str, problem: str) -> ToolError:
    advice = f"Correct it and run this again, or add `{command}` to it for {', '.join(client.hook_events)}."
    return ToolError(Code.INVALID_REQUEST, f"{file} {problem}, and was left as it is. {advice}")
