"""Registers a session's URL with the clients that have a command for it."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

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
    is_global: bool
    """Whether it has one entry for all projects."""

    @property
    def program(self) -> str | None:
        return shutil.which(self.add[0])


def clients(entry: Registration) -> list[Client]:
    url, with_token = entry.url, entry.with_token
    # Each is given the variable's name, so the token itself is in no command line and no file.
    codex_token = ("--bearer-token-env-var", "LOGIC_TOKEN") if with_token else ()
    claude_token = ("--header", "Authorization: Bearer ${LOGIC_TOKEN}") if with_token else ()
    return [
        Client("Codex", ("codex", "mcp", "add", "logic", "--url", url, *codex_token), True),
        Client("Claude Code", ("claude", "mcp", "add", "--transport", "http", "logic", url, *claude_token), False),
    ]


def registered(client: Client, project: Path) -> Registration | None:
    done = _run(client, ("mcp", "get", "logic"), project)
    found = re.search(r"https?://[^\s\"?]+", done.stdout)
    return Registration(found[0], "LOGIC_TOKEN" in done.stdout) if found and not done.returncode else None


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
    command = [str(Path(client.program or client.add[0]).absolute()), *arguments]
    try:
        return subprocess.run(
            command, cwd=project, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", f"no answer in {_SECONDS} s")
    except OSError as error:
        return subprocess.CompletedProcess(command, 1, "", str(error))
