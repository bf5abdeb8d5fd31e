#!/usr/bin/env python3
# /// script
# requires-python = ">=3.11"
# dependencies = ["trio>=0.25", "trio-websocket>=0.12"]
# ///
"""LogiCar: runs beside your code for a logic-actors server, which cannot see it.

It hands the server the files that a model tracks or binds, registers the server with Codex or Claude Code, and fetches
Cursor rules. It reads and writes only inside its work folder.
Start it with `uv run logicar.py --session ID --remote URL`.

This is one file so that it can be downloaded. In order: the work folder, settings, commands, the connection.
"""

import argparse
import base64
import contextlib
import hashlib
import http.client
import itertools
import json
import os
import random
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlsplit

try:
    import trio
    import trio_websocket
except ImportError as lacking:
    sys.exit(f"logicar: {lacking}. Use `uv run logicar.py`, or first `pip install trio trio-websocket`.")

Json = dict[str, Any]

CONFIG_FILE = ".logic_mcp/logic_config.json"
RULES_FOLDER = ".cursor/rules"
PROJECT_MARKS = (".logic_mcp", "AGENTS.md", "CLAUDE.md", ".cursor", ".git")
SESSION_ID = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}")

OPEN_SECONDS = 10
HEARTBEAT_SECONDS = 20
FETCH_SECONDS = 20
PROGRAM_SECONDS = 25  # Less than the 30 s for which the server awaits a command, so that it hears why.
RETRY_SECONDS = (0.25, 10)
OUTPUT_CHARACTERS = 20_000
MOST_BYTES = 64 * 1024 * 1024
PART_BYTES = 512 * 1024
SETTLED_NANOSECONDS = 2_100_000_000  # A file that changed more recently can change again and keep its times.
READS = ("read_files", "digest_files", "git_state")
GIT_SECONDS = 1.5


class SidecarError(Exception):
    """Something that the user can put right. `token` is for programs, the text for people."""

    def __init__(self, token: str, message: str) -> None:
        super().__init__(message)
        self.token = token


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


# The work folder


def inside(workdir: Path, relative: str) -> Path:
    """Returns the real path of a file, after every link. Raises PermissionError if that is not in the work folder."""
    root = Path(os.path.realpath(workdir))
    path = Path(os.path.realpath(root / relative))
    # `realpath` gives up at a loop of links, and what it leaves unresolved could still lead out.
    if not path.is_relative_to(root) or any(os.path.islink(part) for part in (path, *path.parents)):
        raise PermissionError(f"{relative} leads outside the work folder")
    return path


def read_inside(workdir: Path, relative: str) -> bytes:
    path = inside(workdir, relative)
    if not path.is_file():  # Opening a pipe would wait for ever.
        raise FileNotFoundError(f"{relative} is not there")
    if path.stat().st_size > MOST_BYTES:
        raise OSError(f"{relative} is too large to read")
    return path.read_bytes()


def digest_inside(workdir: Path, relative: str, settled: dict[str, tuple[tuple[int, ...], str]]) -> str:
    """Returns a file's SHA-256, `absent` or `unreadable`. `settled` remembers it, so an unchanged file is not read."""
    try:
        now, found = time.time_ns(), os.stat(workdir / relative)
        status = found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
        if (known := settled.get(relative)) and known[0] == status:
            return known[1]
        digest = hashlib.sha256(read_inside(workdir, relative)).hexdigest()
    except (FileNotFoundError, NotADirectoryError):
        return "absent"
    except (OSError, ValueError):
        return "unreadable"
    # On Windows the change time is the time of creation.
    if now - max(status[-2:]) > SETTLED_NANOSECONDS:
        settled[relative] = status, digest
    return digest


def git_outputs(workdir: Path, commits: list[str]) -> list[str]:
    """Returns what git says of the branch, of HEAD and of each commit, or nothing outside a repository.

    These commands read only refs and commits, and may not fetch, so none of the repository's own code is run.
    """
    if not any(os.path.exists(place / ".git") for place in (workdir, *workdir.parents) if place != Path.home()):
        return []
    environment = {name: value for name, value in os.environ.items() if name[:4] != "GIT_" or "CONFIG_" in name}
    environment |= {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}

    def git(*arguments: str) -> str:
        command = ["git", "--no-pager", "-c", "core.fsmonitor=false", "-C", str(workdir), *arguments]
        try:
            return (
                subprocess.run(
                    command, env=environment, input=b"", capture_output=True, timeout=GIT_SECONDS, check=True
                )
                .stdout.decode(errors="replace")
                .strip()
            )
        except (OSError, subprocess.SubprocessError):
            return ""

    counts = [
        git("rev-list", "--left-right", "--count", f"HEAD...{commit}", "--")
        if re.fullmatch("[0-9a-f]+", commit)
        else ""
        for commit in commits
    ]
    return [git("symbolic-ref", "--quiet", "HEAD"), git("rev-parse", "--is-shallow-repository", "HEAD", "--"), *counts]


def write_inside(workdir: Path, relative: str, content: bytes) -> None:
    path = inside(workdir, relative)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


# Settings


class Settings(NamedTuple):
    workdir: Path
    remote: str
    session: str = ""
    stored_tool_url: str = ""
    token: str = ""

    @property
    def tool_url(self) -> str:
        return f"{self.remote}/sessions/{self.session}/" if self.session else self.stored_tool_url

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}

    def save(self) -> None:
        """Writes the settings without the token, because the work folder is often a repository."""
        config = {"Remote": self.remote, "Session": self.session, "ToolUrl": self.tool_url}
        text = json.dumps({key: value for key, value in config.items() if value}, indent=2) + "\n"
        try:
            write_inside(self.workdir, CONFIG_FILE, text.encode())
        except OSError as error:
            raise SidecarError("config_write_failed", f"Cannot save {CONFIG_FILE}: {error}.") from None


def read_settings(arguments: list[str], environment: Mapping[str, str]) -> Settings:
    parser = argparse.ArgumentParser(prog="logicar", description="Shows a session the files of this folder.")
    parser.add_argument("--workdir", help="the project's folder (default: this one, if it looks like a project)")
    parser.add_argument("--session", help="the session to attach to (default: the one last used here)")
    parser.add_argument("--remote", help="the server, as host:port or a URL (default: the one last used here)")
    parser.add_argument("--token", help="an admin or session token (default: LOGIC_TOKEN)")
    flags = parser.parse_args(arguments)

    workdir = Path(flags.workdir or ".").expanduser().resolve()
    if not workdir.is_dir():
        raise SidecarError("invalid_workdir", f"{workdir} is not a folder.")
    if not flags.workdir and not any((workdir / mark).exists() for mark in PROJECT_MARKS):
        marks = ", ".join(PROJECT_MARKS)
        raise SidecarError(
            "invalid_workdir", f"{workdir} holds none of {marks}. Start in a project, or pass --workdir."
        )
    token = (flags.token or environment.get("LOGIC_TOKEN", "")).strip()
    if not (token.isascii() and token.isprintable()):
        raise SidecarError("invalid_token", "The token holds characters that no token has.")
    config = read_config(workdir)
    remote = base_url(flags.remote or config.get("Remote") or default_remote(environment))
    session = checked_session(config.get("Session", "") if flags.session is None else flags.session)
    return Settings(workdir, remote, session, config.get("ToolUrl", "") if flags.session is None else "", token)


def read_config(workdir: Path) -> dict[str, str]:
    try:
        config = json.loads(read_inside(workdir, CONFIG_FILE))
        return {key: value for key, value in config.items() if isinstance(value, str)}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, AttributeError) as error:
        say(f"Ignoring {CONFIG_FILE}: {error}.")
        return {}


def checked_session(session: object) -> str:
    if not isinstance(session, str) or (session and not SESSION_ID.fullmatch(session)):
        advice = "Use up to 128 ASCII letters, digits, '_', '.' and '-', and do not start with '.' or '-'"
        raise SidecarError("invalid_session", f"{session!r} is not a session id. {advice}.")
    return session


def base_url(remote: str) -> str:
    schemes = {"http": "http", "ws": "http", "https": "https", "wss": "https"}
    with contextlib.suppress(ValueError):
        url = urlsplit(remote.strip() if "://" in remote else f"http://{remote.strip()}")
        is_plain = re.fullmatch(r"[\w.:\[\]-]+", url.netloc, re.ASCII) and not url.query
        if url.scheme in schemes and is_plain and url.hostname and url.hostname.encode("idna") and url.port != 0:
            return f"{schemes[url.scheme]}://{url.netloc}{quote(url.path.rstrip('/'), safe='/%')}"
    raise SidecarError(
        "invalid_remote", "The remote must be host:port or an http(s) URL, with no query and no user name."
    )


def default_remote(environment: Mapping[str, str]) -> str:
    """Returns the address of this machine, which a container sees as its gateway."""
    if not os.path.exists("/.dockerenv") and "KUBERNETES_SERVICE_HOST" not in environment:
        return "127.0.0.1:8765"
    routes = Path("/proc/net/route")
    return f"{gateway(routes.read_text() if routes.exists() else '')}:8765"


def gateway(route_table: str) -> str:
    route = re.search(r"^\S+\s+00000000\s+(?!00000000)([0-9A-F]{8})\s", route_table, re.MULTILINE)
    return socket.inet_ntoa(int(route[1], 16).to_bytes(4, sys.byteorder)) if route else "172.17.0.1"


# Commands


def client_command(settings: Settings, client: object, action: str) -> list[str]:
    if client not in ("codex", "claude"):
        raise SidecarError("invalid_client", "The client must be codex or claude.")
    start = [str(client), "mcp", action]
    if action == "list":
        return start
    if action == "remove":
        # Claude Code wants a scope when the name is in two, and `add` uses this one.
        return [*start, "logic", *(["--scope", "local"] if client == "claude" else [])]
    if not settings.tool_url.startswith(("http://", "https://")):
        raise SidecarError("missing_tool_url", "Attach this sidecar to a session first.")
    # Both clients are given the variable's name, so the token itself is in no command line and no reply.
    if client == "codex":
        bearer = ["--bearer-token-env-var", "LOGIC_TOKEN"] if settings.token else []
        return [*start, "logic", "--url", settings.tool_url, *bearer]
    bearer = ["--header", "Authorization: Bearer ${LOGIC_TOKEN}"] if settings.token else []
    return [*start, "--transport", "http", "logic", settings.tool_url, *bearer]


async def run_client(settings: Settings, client: object, action: str) -> Json:
    command = client_command(settings, client, action)
    result = await run_program(command, settings)
    if action == "add" and not result["ok"] and "already exists" in result["stdout"] + result["stderr"]:
        # Claude Code does not replace an entry.
        await run_program(client_command(settings, client, "remove"), settings)
        result = await run_program(command, settings)
    return {**result, "command": command, "shell": shlex.join(command), "client": client, "action": action}


async def run_program(command: list[str], settings: Settings) -> Json:
    def shown(output: bytes) -> str:
        text = output.decode(errors="replace")
        return (text.replace(settings.token, "[token]") if settings.token else text)[:OUTPUT_CHARACTERS]

    def failed(token: str, message: str, exit_code: int) -> Json:
        return {"ok": False, "error": token, "message": message, "stdout": "", "stderr": "", "exit_code": exit_code}

    program = shutil.which(command[0])
    if program is None:
        return failed("command_not_found", f"{command[0]} is not on the sidecar's PATH.", 127)
    try:
        with trio.fail_after(PROGRAM_SECONDS):
            done = await trio.run_process(
                [program, *command[1:]],
                stdin=subprocess.DEVNULL,
                capture_stdout=True,
                capture_stderr=True,
                check=False,
                cwd=settings.workdir,
                start_new_session=True,
                deliver_cancel=kill_with_children,
            )
    except trio.TooSlowError:
        return failed("command_timeout", f"{command[0]} was stopped after {PROGRAM_SECONDS} s.", 124)
    except OSError as error:
        return failed("command_failed", f"{command[0]} did not start: {error}.", 126)
    code = done.returncode
    outcome = failed("command_failed", f"{command[0]} exited with {code}.", code) if code else {"ok": True}
    return {**outcome, "stdout": shown(done.stdout), "stderr": shown(done.stderr), "exit_code": code}


async def kill_with_children(process: trio.Process) -> None:
    with contextlib.suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()


def fetch(settings: Settings, path: str) -> bytes:
    """Asks the sidecar's own server and no other: `http.client` follows no redirect and uses no proxy."""
    url = urlsplit(settings.remote)
    connect = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
    try:
        with contextlib.closing(connect(url.netloc, timeout=FETCH_SECONDS)) as connection:
            connection.request("GET", url.path + path, headers=settings.headers)
            response = connection.getresponse()
            if response.status != 200:
                raise OSError(f"HTTP {response.status}")
            return response.read(MOST_BYTES)
    except (OSError, http.client.HTTPException) as error:
        raise SidecarError("bootstrap_request_failed", f"Cannot fetch {path}: {error}.") from None


def write_bootstrap(settings: Settings) -> Json:
    try:
        urls = json.loads(fetch(settings, "/agents/bootstrap")).get("bootstrap_urls")
    except (ValueError, AttributeError):
        raise SidecarError("bootstrap_response_not_json", "The server's list of rule files is not JSON.") from None
    # Only the names are taken from the list.
    names = [unquote(str(url).rpartition("/")[2]) for url in urls] if isinstance(urls, list) else []
    names = [name for name in names if re.fullmatch(r"\w[\w.-]*\.mdc", name, re.ASCII)]
    if not names:
        raise SidecarError("bootstrap_urls_missing", "The server lists no rule files.")
    files = {f"{RULES_FOLDER}/{name}": fetch(settings, f"/agents/bootstrap/resources/{name}") for name in names}
    try:
        found = {relative: inside(settings.workdir, relative) for relative in files}
        # A file that differs may hold the user's edits.
        kept = [relative for relative, file in found.items() if file.is_file() and file.read_bytes() != files[relative]]
        for relative in files.keys() - kept:
            write_inside(settings.workdir, relative, files[relative])
    except OSError as error:
        raise SidecarError("bootstrap_write_failed", f"Cannot write the rule files: {error}.") from None
    return {"written_files": [relative for relative in files if relative not in kept], "kept_files": kept}


# The connection


class Sidecar:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.instance_id = str(uuid.uuid4())
        self.digests: dict[str, tuple[tuple[int, ...], str]] = {}
        self.retry_seconds: float = RETRY_SECONDS[0]

    async def run(self) -> None:
        """Stays connected. Raises SidecarError only when the server refuses this sidecar, which no retry would cure."""
        reported = ""
        while True:
            trouble = await self.connect()
            if trouble != reported or self.retry_seconds == RETRY_SECONDS[0]:
                say(f"No connection to {self.settings.remote} ({trouble}). Trying again.")
            reported = trouble
            await trio.sleep(self.retry_seconds * random.uniform(0.5, 1))
            self.retry_seconds = min(self.retry_seconds * 2, RETRY_SECONDS[1])

    async def connect(self) -> str:
        """Serves one connection, and says why it ended."""
        # The server ignores the query. A proxy uses it to pick the process that answers this session.
        query = f"?session={self.settings.session}" if self.settings.session else ""
        try:
            async with trio_websocket.open_websocket_url(
                f"ws{self.settings.remote.removeprefix('http')}/supervisor/sidecar/ws{query}",
                extra_headers=[(name.encode(), value.encode()) for name, value in self.settings.headers.items()],
                max_message_size=MOST_BYTES,
                connect_timeout=OPEN_SECONDS,
                disconnect_timeout=2,
            ) as websocket:
                await ServerConnection(self, websocket).serve()
                closed = websocket.closed
        except trio_websocket.ConnectionRejected as rejection:
            if rejection.status_code in (401, 403):
                advice = "Pass --token, or set LOGIC_TOKEN, to one that `logic-actors token` prints there"
                raise SidecarError(
                    "refused", f"The server refused us with HTTP {rejection.status_code}. {advice}."
                ) from None
            return f"HTTP {rejection.status_code}"
        except (OSError, trio_websocket.HandshakeError) as error:
            return "it cannot be reached" if not isinstance(error.__cause__, OSError) else str(error.__cause__)
        if closed and closed.code == 4403:
            raise SidecarError("refused", closed.reason or "The token does not open this session.")
        return "it closed" if closed else "it stopped answering"


class ServerConnection:
    def __init__(self, sidecar: Sidecar, websocket: trio_websocket.WebSocketConnection) -> None:
        self.sidecar = sidecar
        self.websocket = websocket
        self.call_ids = itertools.count(1)
        self.awaited: dict[str, trio.MemorySendChannel[Json]] = {}
        self.acknowledged = trio.Event()
        self.server_checks_bindings = False
        self.to_obey, self.commands = trio.open_memory_channel[Json](64)
        # Reads have their own queue, because a running command may be waiting for the server to finish one.
        self.to_read, self.reads = trio.open_memory_channel[Json](64)

    async def serve(self) -> None:
        async with trio.open_nursery() as nursery:

            async def end_with(task: Callable[[], Awaitable[None]]) -> None:
                with contextlib.suppress(trio_websocket.ConnectionClosed, trio.TooSlowError):
                    await task()
                nursery.cancel_scope.cancel()

            for task in (self.listen, self.work, self.hand_over_files, self.beat):
                nursery.start_soon(end_with, task)

    async def send(self, frame: Json) -> None:
        await self.websocket.send_message(json.dumps(frame))

    async def report(self, type: str, **more: object) -> None:
        settings, local = self.sidecar.settings, self.websocket.local
        state = {
            "instance_id": self.sidecar.instance_id,
            "workdir": str(settings.workdir),
            "local": f"{socket.gethostname()} {getattr(local, 'address', '')}".strip(),
            "pid": os.getpid(),
            "session": settings.session,
            "remote": settings.remote,
            "tool_url": settings.tool_url,
        }
        await self.send({"type": type, **state, **more})

    async def beat(self) -> None:
        while True:
            await trio.sleep(HEARTBEAT_SECONDS)
            with trio.fail_after(HEARTBEAT_SECONDS):  # Only a timeout shows that the network is gone.
                await self.report("heartbeat")
                await self.websocket.ping()

    async def listen(self) -> None:
        while True:
            try:
                frame = json.loads(await self.websocket.get_message())
            except (ValueError, RecursionError):
                continue
            match frame:
                case {"type": "hello_ack", "instance_id": str(instance_id)}:
                    self.sidecar.instance_id = instance_id
                    self.server_checks_bindings = frame.get("checks_bindings") is True
                    self.acknowledged.set()
                case {"type": "call_result", "call_id": str(call_id), "response": {"ok": bool()} as response}:
                    if caller := self.awaited.pop(call_id, None):
                        caller.send_nowait(dict(response))
                case {"type": "command"}:
                    try:  # Waiting here would hold up the replies that the running command needs.
                        (self.to_read if frame.get("command") in READS else self.to_obey).send_nowait(frame)
                    except trio.WouldBlock:
                        await self.answer(frame, {"ok": False, "error": "busy", "message": "Too many commands wait."})
                case {"type": "ping"}:
                    await self.send({"type": "pong"})

    async def ask_for_check(self) -> Json:
        """Has the server judge the bindings, and returns its answer. Meanwhile it asks for their files."""
        call_id = str(next(self.call_ids))
        self.awaited[call_id], reply = trio.open_memory_channel[Json](1)
        with contextlib.suppress(trio_websocket.ConnectionClosed):  # `listen` ends the connection, and this wait.
            await self.send({"type": "check_bindings", "call_id": call_id})
        return await reply.receive()

    async def work(self) -> None:
        await self.report("hello", reads_files=True)
        with trio.fail_after(OPEN_SECONDS):
            await self.acknowledged.wait()
        self.sidecar.retry_seconds = RETRY_SECONDS[0]
        print("Ready.", flush=True)
        await self.attach()
        async for frame in self.commands:
            result = await self.outcome(frame)
            await self.answer(frame, result)
            await self.report("status")
            if frame.get("command") == "set_session" and result["ok"]:
                await self.attach()

    async def hand_over_files(self) -> None:
        async for frame in self.reads:
            await self.answer(frame, await self.outcome(frame))

    async def attach(self) -> None:
        if self.sidecar.settings.session:
            result = await self.outcome({"command": "check_bindings"})
            if not result["ok"]:
                say(f"The bindings were not checked: {result['message']}")

    async def answer(self, frame: Json, result: Json) -> None:
        settings = self.sidecar.settings
        await self.send(
            {
                "type": "command_result",
                **{key: frame.get(key) for key in ("command_id", "command")},
                **{key: result[key] for key in ("ok", "error", "message") if key in result},
                "result": result,
                "session": settings.session,
                "tool_url": settings.tool_url,
            }
        )

    async def outcome(self, frame: Json) -> Json:
        try:
            return {"ok": True, **await self.obey(frame)}
        except SidecarError as failure:
            return {"ok": False, "error": failure.token, "message": str(failure)}

    async def obey(self, frame: Json) -> Json:
        settings, command = self.sidecar.settings, frame.get("command")
        args = frame["args"] if isinstance(frame.get("args"), dict) else {}
        match command:
            case "set_session":
                settings = settings._replace(session=checked_session(args.get("session", "")), stored_tool_url="")
                await trio.to_thread.run_sync(settings.save)
                self.sidecar.settings = settings
                return {"session": settings.session, "tool_url": settings.tool_url}
            case "add_tool" | "list_tools" | "remove_tool":
                return await run_client(settings, args.get("client"), command.partition("_")[0])
            case "write_bootstrap":
                return await trio.to_thread.run_sync(write_bootstrap, settings, abandon_on_cancel=True)
            case "check_bindings":
                return await self.check_bindings()
            case "read_files":
                return await self.read_files(frame.get("command_id"), args)
            case "digest_files":
                workdir, known = self.attached_to(args).workdir, self.sidecar.digests
                digests = (digest_inside(workdir, path, known) for path in args["paths"])
                return {"digests": await trio.to_thread.run_sync(list, digests)}
            case "git_state":
                workdir = self.attached_to(args).workdir
                return {"outputs": await trio.to_thread.run_sync(git_outputs, workdir, args["commits"])}
            case None | "":
                raise SidecarError("missing_command", "The frame names no command.")
        raise SidecarError(
            "unknown_command", f"This sidecar has no command {command!r}. Download it again from the server."
        )

    def attached(self) -> Settings:
        """Returns the settings, once it is sure that there is a session and a work folder."""
        settings = self.sidecar.settings
        if not settings.session:
            raise SidecarError("missing_session", "Attach this sidecar to a session first.")
        if not settings.workdir.is_dir():  # A folder that was moved or unmounted says nothing about the code.
            raise SidecarError("invalid_workdir", f"The work folder {settings.workdir} is gone.")
        return settings

    def attached_to(self, args: Json) -> Settings:
        settings = self.attached()
        if args.get("session") != settings.session:
            raise SidecarError("other_session", "This sidecar is now attached to another session.")
        return settings

    async def read_files(self, command_id: object, args: Json) -> Json:
        """Sends each file in one or more `file` frames, or else the reason why it cannot be read."""
        settings = self.attached_to(args)
        step = min(args["part_bytes"], PART_BYTES)
        for index, path in enumerate(args["paths"]):
            heading = {"type": "file", "command_id": command_id, "index": index}
            try:
                content = await trio.to_thread.run_sync(read_inside, settings.workdir, path)
            except (OSError, ValueError) as error:
                await self.send({**heading, "error": str(error), "absent": isinstance(error, FileNotFoundError)})
                continue
            for start in range(0, len(content) or 1, step):
                await self.send({**heading, "data": base64.b64encode(content[start : start + step]).decode()})
        return {}

    async def check_bindings(self) -> Json:
        settings = self.attached()
        if not self.server_checks_bindings:
            raise SidecarError("server_too_old", "This server is older than the sidecar. Download the sidecar from it.")
        result = await self.ask_for_check()
        if not result["ok"]:
            raise SidecarError(result["error"], result["message"])
        counts = {"checked": result["checked"], "moved": len(result["moved"]), "stale": len(result["stale"])}
        say(f"Bindings of {settings.session}: " + ", ".join(f"{count} {word}" for word, count in counts.items()) + ".")
        await self.report("status", bindings=counts)
        return result


async def run_until_stopped(settings: Settings) -> int:
    status = 0
    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
        async with trio.open_nursery() as nursery:

            async def stop_on_signal() -> None:
                await anext(signals)
                nursery.cancel_scope.cancel()

            nursery.start_soon(stop_on_signal)
            try:
                await Sidecar(settings).run()
            except SidecarError as failure:
                say(f"logicar: {failure}")
                status = 1
            nursery.cancel_scope.cancel()
    return status


def main() -> int:
    try:
        settings = read_settings(sys.argv[1:], os.environ)
    except SidecarError as failure:
        say(f"logicar: {failure}")
        return 1
    try:
        settings.save()
    except SidecarError as failure:  # A read-only checkout can still have its bindings checked.
        say(str(failure))
    return trio.run(run_until_stopped, settings)


if __name__ == "__main__":
    sys.exit(main())
