"""The clients that the installer knows, and registering a session's URL with their own commands."""

import os
import re
import shutil
import subprocess
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from logic_actors.decoding import decode
from logic_actors.errors import Code, ToolError
from logic_actors.text import quoted

_SECONDS = 60
_BASE_PATH = re.compile(r"[\w.~%/-]*", re.ASCII)
_HOST = re.compile(r"[\w.-]+|\[[0-9A-Fa-f:.]+\]", re.ASCII)


def session_url(base: str, session_id: str) -> str:
    def refusal(reason: str) -> ToolError:
        return ToolError(Code.INVALID_REQUEST, f"The base URL {reason}. It looks like http://127.0.0.1:8765.")

    base = base.strip()
    if re.search("[?#@]", base):
        raise refusal("cannot hold a query or a login: put a token in LOGIC_TOKEN")
    try:
        parts = urlsplit(base if "://" in base else f"http://{base}")
        host = parts.netloc if parts.port is None else parts.netloc.rpartition(":")[0]
    except ValueError:
        raise refusal(f"{quoted(base)} has a bad host or port") from None
    if parts.scheme not in ("http", "https") or not _HOST.fullmatch(host) or not _BASE_PATH.fullmatch(parts.path):
        raise refusal(f"{quoted(base)} is not the http or https address of a server")
    if "sessions" in parts.path.split("/"):
        raise refusal("ends before /sessions/")
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}/sessions/{session_id}/"


@dataclass(frozen=True)
class Registration:
    """What a client holds under the name `logic`."""

    url: str
    """The query is left out, because it may hold a token."""
    with_token: bool


@dataclass(frozen=True)
class Client:
    title: str
    add: tuple[str, ...]
    """The command that registers the server."""
    hooks_file: str
    hook_events: tuple[str, ...]
    trust_advice: str
    """What the user must do before the client runs a project's hooks."""

    @property
    def name(self) -> str:
        return self.add[0]

    @property
    def program(self) -> str | None:
        return shutil.which(self.name)


def clients(entry: Registration) -> list[Client]:
    # Each is given the variable's name, so the token itself is in no command line and no file.
    bearer = ("--bearer-token-env-var", "LOGIC_TOKEN") if entry.with_token else ()
    header = ("--header", "Authorization: Bearer ${LOGIC_TOKEN}") if entry.with_token else ()
    add_http = ("mcp", "add", "--transport", "http", "logic", entry.url, *header)
    return [
        Client(
            "Codex",
            ("codex", "mcp", "add", "logic", "--url", entry.url, *bearer),
            ".codex/hooks.json",
            ("SessionStart", "PostToolUse", "Stop"),
            "It skips them without a word until you trust the project, and then the hooks with /hooks.",
        ),
        Client(
            "Claude Code",
            ("claude", *add_http),
            ".claude/settings.json",
            # A command that edits a file and then fails has an event of its own.
            ("SessionStart", "PostToolUse", "PostToolUseFailure", "Stop"),
            "It runs them once you trust the folder.",
        ),
        Client(
            "Gemini CLI",
            ("gemini", *add_http),
            ".gemini/settings.json",
            ("SessionStart", "AfterTool", "AfterAgent"),
            "It runs them once you trust the folder.",
        ),
    ]


def registered(client: Client, project: Path) -> Registration | None:
    if client.name == "gemini":
        # It has no `mcp get`, and its settings may hold comments.
        shown = settings_text(project / client.hooks_file).partition('"logic"')[2]
    else:
        done = _run(client, ("mcp", "get", "logic"), project)
        shown = "" if done.returncode else done.stdout
    found = re.search(r"https?://[^\s\"?]+", shown)
    return Registration(found[0], "LOGIC_TOKEN" in shown) if found else None


def overriding_file(client: Client, project: Path, url: str) -> Path | None:
    """Returns the project's own Codex settings, if they turn `logic` off or send it elsewhere."""
    if client.name != "codex":
        return None
    # The user's own settings may lie on the way up, and `codex mcp add` does change those.
    homes = {os.path.realpath(home) for home in (Path.home() / ".codex", os.environ.get("CODEX_HOME")) if home}
    for folder in (project, *project.parents):
        file = folder / ".codex/config.toml"
        with suppress(tomllib.TOMLDecodeError):
            match {} if os.path.realpath(file.parent) in homes else tomllib.loads(settings_text(file)):
                case {"mcp_servers": {"logic": {"enabled": False} | {"command": _}}}:
                    return file
                case {"mcp_servers": {"logic": {"url": str(held)}}}:
                    return None if held.partition("?")[0].rstrip("/") == url.rstrip("/") else file
        if (folder / ".git").exists():
            break
    return None


def settings_text(file: Path) -> str:
    return decode(file.read_bytes()) if file.is_file() else ""


def register(client: Client, project: Path) -> str | None:
    """Registers the server with the client. Returns the reason if that fails, else None."""
    done = _run(client, client.add[1:], project)
    if done.returncode and "already exists" in done.stdout + done.stderr:
        # Claude Code does not replace an entry, and adds to this scope.
        _run(client, ("mcp", "remove", "logic", "--scope", "local"), project)
        done = _run(client, client.add[1:], project)
    if done.returncode:
        return quoted((done.stderr or done.stdout).strip() or f"exit status {done.returncode}", 500)
    return None


def _run(client: Client, arguments: tuple[str, ...], project: Path) -> subprocess.CompletedProcess[str]:
    command = [str(Path(client.program or client.name).absolute()), *arguments]
    try:
        return subprocess.run(
            command, cwd=project, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", f"no answer in {_SECONDS} s")
    except OSError as error:
        return subprocess.CompletedProcess(command, 1, "", str(error))
