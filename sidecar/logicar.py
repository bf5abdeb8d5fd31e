#!/usr/bin/env python3
# /// script
# requires-python = ">=3.11"
# dependencies = ["trio>=0.25", "trio-websocket>=0.12"]
# ///
"""LogiCar: runs beside your code for a logic-actors server, which cannot see it.

It keeps code bindings true, registers the server with Codex or Claude Code, and fetches Cursor rules. It reads and
writes only inside its work folder. Start it with `uv run logicar.py --session ID --remote URL`.

This is one file so that it can be downloaded. In order: the work folder, bindings, settings, commands, the connection.
"""

import argparse
import codecs
import contextlib
import functools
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
import unicodedata
import uuid
from collections.abc import Awaitable, Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple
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
CALLS_AT_ONCE = 16
UPDATES_AT_ONCE = 200
UPDATE_ATTEMPTS = 10


class Failure(Exception):
    """Something that the user can put right. `token` is for programs, the text for people."""

    def __init__(self, token: str, message: str) -> None:
        super().__init__(message)
        self.token = token


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


# The work folder


def inside(workdir: Path, relative: str) -> Path:
    """The real path of a file, after every link. Raises PermissionError if that is not in the work folder."""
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


def write_inside(workdir: Path, relative: str, content: bytes) -> None:
    path = inside(workdir, relative)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


# Bindings

BYTE_ORDER_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
    ((codecs.BOM_UTF8,), "utf-8-sig"),
)
LEGACY_ENCODINGS = ("latin-1", "cp1252", "cp1250", "cp1251", "koi8-r", "cp932", "euc-jp", "gb18030", "big5", "cp949")
# Letters of the scripts that put spaces between words. In the others, an excerpt may start anywhere.
WORD = r"[0-9A-Za-z_\u00c0-\u052f]"


class Finding(NamedTuple):
    state: Literal["no_excerpt", "in_place", "moved", "changed", "missing"]
    reason: str = ""
    """A phrase for people, unless the excerpt is in place."""
    place: Json | None = None
    """For `moved`, the binding's new `from`, and its new `to` if it had one."""

    @property
    def is_stale(self) -> bool:
        return self.state in ("changed", "missing")


def judge_binding(workdir: Path, binding: Mapping[str, Any]) -> Finding:
    """Looks for a code binding's `line_excerpt` in its file. Changes nothing."""
    excerpt = unicodedata.normalize("NFC", binding.get("line_excerpt") or "").strip()
    if not excerpt:
        return Finding("no_excerpt", "it has no line_excerpt to look for")
    try:
        content = read_inside(workdir, binding["path"])
    except (OSError, ValueError) as error:
        return Finding("missing", str(error))

    pattern = excerpt_pattern(excerpt)
    text = next((text for text in readings(content) if pattern.search(text)), None)
    if text is None:
        return Finding("changed", "its excerpt is no longer in the file")
    if not binding.get("from"):
        return Finding("in_place")

    first = binding["from"]["line"]
    last = (binding.get("to") or binding["from"])["line"]
    found = list(occurrences(pattern, text))
    if any(first <= start and end <= max(last, first + end - start) for start, end in found):
        return Finding("in_place")
    if len(found) > 1:
        return Finding("changed", f"its excerpt left line {first}, and is in {len(found)} other places")

    start, end = found[0]
    if last - first > excerpt.count("\n"):  # The excerpt quotes only part of the range, which keeps its length.
        end = max(end, min(start + last - first, text.rstrip("\n").count("\n") + 1))
    return Finding("moved", f"its excerpt moved from line {first} to line {start}", new_place(binding, start, end))


def excerpt_pattern(excerpt: str) -> re.Pattern[str]:
    """Ignores whitespace, but not the rest of a name or number: `limit = 5` is not in `limit = 50`."""
    before = f"(?<!{WORD})" if re.match(WORD, excerpt[0]) else ""
    after = f"(?!{WORD})" if re.match(WORD, excerpt[-1]) else ""
    if excerpt[0].isdigit():
        before += r"(?<!\d\.)"
    if excerpt[-1].isdigit():
        after += r"(?!\.\d)"
    return re.compile(before + r"\s*".join(map(re.escape, "".join(excerpt.split()))) + after)


def readings(content: bytes) -> Iterator[str]:
    """What a file may say. Only a byte order mark or valid UTF-8 settles its encoding."""
    marked = [encoding for marks, encoding in BYTE_ORDER_MARKS if content.startswith(marks)]
    if marked:
        yield decoded(content, marked[0])
        return
    text = decoded(content, "utf-8")
    yield text
    if "\0" in text:
        yield from (decoded(content, encoding) for encoding in ("utf-16-le", "utf-16-be"))
    if "\ufffd" in text:
        yield from (decoded(content, encoding) for encoding in LEGACY_ENCODINGS)


@functools.lru_cache(maxsize=16)
def decoded(content: bytes, encoding: str) -> str:
    return unicodedata.normalize("NFC", content.decode(encoding, "replace")).replace("\r\n", "\n").replace("\r", "\n")


def occurrences(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
    """The first and last line of each match."""
    line, counted, position = 1, 0, 0
    while match := pattern.search(text, position):
        line += text.count("\n", counted, match.start())
        counted, position = match.start(), match.start() + 1
        yield line, line + match[0].count("\n")


def new_place(binding: Mapping[str, Any], start: int, end: int) -> Json:
    place = {"from": {**binding["from"], "line": start}}
    if binding.get("to"):
        place["to"] = {**binding["to"], "line": end}
        if start == end and place["to"].get("col", 1) < place["from"].get("col", 1):
            return {"from": {"line": start}, "to": {"line": end}}
    return place


def correction(binding: Json, finding: Finding) -> Json:
    """The fields to set, so that the binding says what was found."""
    fields = dict(finding.place or {})
    stale = finding.state if finding.is_stale else "no"
    if finding.state != "no_excerpt" and stale != binding.get("stale", "no"):
        fields["stale"] = stale
    return fields


class BindingCheck:
    """One run of `check_bindings`. `call` reaches the session's tools, and returns an envelope."""

    def __init__(self, workdir: Path, call: Callable[[str, Json], Awaitable[Json]]) -> None:
        self.workdir = workdir
        self.call = call
        self.findings: dict[str, Finding] = {}

    async def run(self) -> Json:
        revision = await self.revision()
        due = await self.judge(await self.binding_ids())
        ids = list(due)
        for index in range(0, len(ids), UPDATES_AT_ONCE):
            await self.update({id: due[id] for id in ids[index : index + UPDATES_AT_ONCE]}, revision)
        return {
            "checked": sum(finding.state != "no_excerpt" for finding in self.findings.values()),
            "moved": sorted(id for id, finding in self.findings.items() if finding.state == "moved"),
            "stale": sorted(id for id, finding in self.findings.items() if finding.is_stale),
        }

    async def revision(self) -> int:
        return int(result_of(await self.call("logic_history", {"limit": 1}))["revision"])

    async def binding_ids(self) -> list[str]:
        """Sorted by path, so that each file is decoded once."""
        paths: dict[str, str] = {}
        arguments: Json = {"show": ["code_bindings"], "detail_level": "minimal", "limit": 1000}
        while True:
            page = result_of(await self.call("logic_list", arguments))
            paths |= {item["id"]: item["path"] for item in page["items"]}
            if not page.get("next_cursor"):
                return sorted(paths, key=paths.__getitem__)
            arguments = {**arguments, "cursor": page["next_cursor"]}

    async def judge(self, ids: list[str]) -> dict[str, Json]:
        """Reads these bindings as they are now, and returns the corrections that are due."""
        due = {}
        for index in range(0, len(ids), CALLS_AT_ONCE):
            for id, reply in (await self.read(ids[index : index + CALLS_AT_ONCE])).items():
                self.findings.pop(id, None)
                if reply.get("error", {}).get("code") == "E_UNKNOWN_ID":
                    continue
                item = result_of(reply)["item"]
                if item["type"] == "code_binding":
                    self.findings[id] = await trio.to_thread.run_sync(judge_binding, self.workdir, item)
                    if fields := correction(item, self.findings[id]):
                        due[id] = fields
        return due

    async def read(self, ids: list[str]) -> dict[str, Json]:
        replies = {}

        async def read_one(id: str) -> None:
            replies[id] = await self.call("logic_read", {"id": id, "detail_level": "full"})

        async with trio.open_nursery() as nursery:
            for id in ids:
                nursery.start_soon(read_one, id)
        return replies

    async def update(self, due: dict[str, Json], revision: int) -> None:
        """Writes only to the revision that was read, so an agent's edit in between is judged afresh, never undone."""
        for _ in range(UPDATE_ATTEMPTS):
            if not due:
                return
            ops = [{"op": "set_code_binding", "id": id, "set": fields} for id, fields in due.items()]
            reply = await self.call("logic_apply", {"ops": ops, "expected_revision": revision})
            now = reply.get("error", {}).get("details", {}).get("revision")
            if now is None:
                result_of(reply)
                return
            touched = await self.touched(list(due), revision, now)
            due = {id: fields for id, fields in due.items() if id not in touched} | await self.judge(touched)
            revision = now
        raise Failure("session_busy", "The session kept changing during the check. Run it again.")

    async def touched(self, ids: list[str], since: int, now: int) -> list[str]:
        """Which of these may have changed after a revision: all, unless history names every change."""
        history = result_of(await self.call("logic_history", {"limit": 50}))
        entries = [entry for entry in history.get("entries", []) if since < entry["revision"] <= now]
        if len(entries) != now - since or any(len(e.get("changed", [])) < e["changed_count"] for e in entries):
            return ids
        changed = {id for entry in entries for id in entry.get("changed", [])}
        return [id for id in ids if id in changed]


def result_of(reply: Json) -> Json:
    if not reply["ok"]:
        raise Failure("call_failed", reply["error"]["message"])
    return dict(reply.get("result", {}))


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
        """The token is left out: the work folder is often a repository."""
        config = {"Remote": self.remote, "Session": self.session, "ToolUrl": self.tool_url}
        text = json.dumps({key: value for key, value in config.items() if value}, indent=2) + "\n"
        try:
            write_inside(self.workdir, CONFIG_FILE, text.encode())
        except OSError as error:
            raise Failure("config_write_failed", f"Cannot save {CONFIG_FILE}: {error}.") from None


def read_settings(arguments: list[str], environment: Mapping[str, str]) -> Settings:
    parser = argparse.ArgumentParser(prog="logicar", description="Keeps a session's code bindings true to this folder.")
    parser.add_argument("--workdir", help="the project's folder (default: this one, if it looks like a project)")
    parser.add_argument("--session", help="the session to attach to (default: the one last used here)")
    parser.add_argument("--remote", help="the server, as host:port or a URL (default: the one last used here)")
    parser.add_argument("--token", help="an admin or session token (default: LOGIC_TOKEN)")
    flags = parser.parse_args(arguments)

    workdir = Path(flags.workdir or ".").expanduser().resolve()
    if not workdir.is_dir():
        raise Failure("invalid_workdir", f"{workdir} is not a folder.")
    if not flags.workdir and not any((workdir / mark).exists() for mark in PROJECT_MARKS):
        marks = ", ".join(PROJECT_MARKS)
        raise Failure("invalid_workdir", f"{workdir} holds none of {marks}. Start in a project, or pass --workdir.")
    token = (flags.token or environment.get("LOGIC_TOKEN", "")).strip()
    if not (token.isascii() and token.isprintable()):
        raise Failure("invalid_token", "The token holds characters that no token has.")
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
        raise Failure("invalid_session", f"{session!r} is not a session id. {advice}.")
    return session


def base_url(remote: str) -> str:
    schemes = {"http": "http", "ws": "http", "https": "https", "wss": "https"}
    with contextlib.suppress(ValueError):
        url = urlsplit(remote.strip() if "://" in remote else f"http://{remote.strip()}")
        is_plain = re.fullmatch(r"[\w.:\[\]-]+", url.netloc, re.ASCII) and not url.query
        if url.scheme in schemes and is_plain and url.hostname and url.hostname.encode("idna") and url.port != 0:
            return f"{schemes[url.scheme]}://{url.netloc}{quote(url.path.rstrip('/'), safe='/%')}"
    raise Failure("invalid_remote", "The remote must be host:port or an http(s) URL, with no query and no user name.")


def default_remote(environment: Mapping[str, str]) -> str:
    """This machine, which a container sees as its gateway."""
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
        raise Failure("invalid_client", "The client must be codex or claude.")
    start = [str(client), "mcp", action]
    if action != "add":
        return start if action == "list" else [*start, "logic"]
    if not settings.tool_url.startswith(("http://", "https://")):
        raise Failure("missing_tool_url", "Attach this sidecar to a session first.")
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
        raise Failure("bootstrap_request_failed", f"Cannot fetch {path}: {error}.") from None


def write_bootstrap(settings: Settings) -> Json:
    try:
        urls = json.loads(fetch(settings, "/agents/bootstrap")).get("bootstrap_urls")
    except (ValueError, AttributeError):
        raise Failure("bootstrap_response_not_json", "The server's list of rule files is not JSON.") from None
    # Only the names are taken from the list.
    names = [unquote(str(url).rpartition("/")[2]) for url in urls] if isinstance(urls, list) else []
    names = [name for name in names if re.fullmatch(r"\w[\w.-]*\.mdc", name, re.ASCII)]
    if not names:
        raise Failure("bootstrap_urls_missing", "The server lists no rule files.")
    files = {f"{RULES_FOLDER}/{name}": fetch(settings, f"/agents/bootstrap/resources/{name}") for name in names}
    try:
        for relative in files:
            inside(settings.workdir, relative)
        for relative, content in files.items():
            write_inside(settings.workdir, relative, content)
    except OSError as error:
        raise Failure("bootstrap_write_failed", f"Cannot write the rule files: {error}.") from None
    return {"written_files": list(files)}


# The connection


class Sidecar:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.instance_id = str(uuid.uuid4())
        self.retry_seconds: float = RETRY_SECONDS[0]

    async def run(self) -> None:
        """Stays connected. Raises Failure only when the server refuses this sidecar, which no retry would cure."""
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
        try:
            async with trio_websocket.open_websocket_url(
                f"ws{self.settings.remote.removeprefix('http')}/supervisor/sidecar/ws",
                extra_headers=[(name.encode(), value.encode()) for name, value in self.settings.headers.items()],
                max_message_size=MOST_BYTES,
                connect_timeout=OPEN_SECONDS,
                disconnect_timeout=2,
            ) as websocket:
                await Connection(self, websocket).serve()
                closed = websocket.closed
        except trio_websocket.ConnectionRejected as rejection:
            if rejection.status_code in (401, 403):
                advice = "Pass --token, or set LOGIC_TOKEN, to one that `logic-actors token` prints there"
                raise Failure(
                    "refused", f"The server refused us with HTTP {rejection.status_code}. {advice}."
                ) from None
            return f"HTTP {rejection.status_code}"
        except (OSError, trio_websocket.HandshakeError) as error:
            return "it cannot be reached" if not isinstance(error.__cause__, OSError) else str(error.__cause__)
        if closed and closed.code == 4403:
            raise Failure("refused", closed.reason or "The token does not open this session.")
        return "it closed" if closed else "it stopped answering"


class Connection:
    def __init__(self, sidecar: Sidecar, websocket: trio_websocket.WebSocketConnection) -> None:
        self.sidecar = sidecar
        self.websocket = websocket
        self.call_ids = itertools.count(1)
        self.awaited: dict[str, trio.MemorySendChannel[Json]] = {}
        self.acknowledged = trio.Event()
        self.to_obey, self.commands = trio.open_memory_channel[Json](64)

    async def serve(self) -> None:
        async with trio.open_nursery() as nursery:

            async def end_with(task: Callable[[], Awaitable[None]]) -> None:
                with contextlib.suppress(trio_websocket.ConnectionClosed, trio.TooSlowError):
                    await task()
                nursery.cancel_scope.cancel()

            for task in (self.listen, self.work, self.beat):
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
            with trio.fail_after(HEARTBEAT_SECONDS):  # A dead network closes nothing.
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
                    self.acknowledged.set()
                case {"type": "call_result", "call_id": str(call_id), "response": {"ok": bool()} as response}:
                    if caller := self.awaited.pop(call_id, None):
                        caller.send_nowait(dict(response))
                case {"type": "command"}:
                    try:  # Waiting here would hold up the replies that the running command needs.
                        self.to_obey.send_nowait(frame)
                    except trio.WouldBlock:
                        await self.answer(frame, {"ok": False, "error": "busy", "message": "Too many commands wait."})
                case {"type": "ping"}:
                    await self.send({"type": "pong"})

    async def call(self, name: str, arguments: Json) -> Json:
        call_id = str(next(self.call_ids))
        self.awaited[call_id], reply = trio.open_memory_channel[Json](1)
        with contextlib.suppress(trio_websocket.ConnectionClosed):  # `listen` ends the connection, and this wait.
            await self.send({"type": "call", "call_id": call_id, "name": name, "arguments": arguments})
        return await reply.receive()

    async def work(self) -> None:
        await self.report("hello")
        with trio.fail_after(OPEN_SECONDS):
            await self.acknowledged.wait()
        self.sidecar.retry_seconds = RETRY_SECONDS[0]
        print("Ready.", flush=True)
        await self.attach()
        async for frame in self.commands:
            args = frame.get("args")
            result = await self.outcome(frame.get("command"), args if isinstance(args, dict) else {})
            await self.answer(frame, result)
            await self.report("status")
            if frame.get("command") == "set_session" and result["ok"]:
                await self.attach()

    async def attach(self) -> None:
        if self.sidecar.settings.session:
            result = await self.outcome("check_bindings", {})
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

    async def outcome(self, command: object, args: Json) -> Json:
        try:
            return {"ok": True, **await self.obey(command, args)}
        except Failure as failure:
            return {"ok": False, "error": failure.token, "message": str(failure)}

    async def obey(self, command: object, args: Json) -> Json:
        settings = self.sidecar.settings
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
            case None | "":
                raise Failure("missing_command", "The frame names no command.")
        raise Failure("unknown_command", f"This sidecar has no command {command!r}. Download it again from the server.")

    async def check_bindings(self) -> Json:
        settings = self.sidecar.settings
        if not settings.session:
            raise Failure("missing_session", "Attach this sidecar to a session first.")
        if not settings.workdir.is_dir():  # A folder that was moved or unmounted says nothing about the code.
            raise Failure("invalid_workdir", f"The work folder {settings.workdir} is gone.")
        result = await BindingCheck(settings.workdir, self.call).run()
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
            except Failure as failure:
                say(f"logicar: {failure}")
                status = 1
            nursery.cancel_scope.cancel()
    return status


def main() -> int:
    try:
        settings = read_settings(sys.argv[1:], os.environ)
    except Failure as failure:
        say(f"logicar: {failure}")
        return 1
    try:
        settings.save()
    except Failure as failure:  # A read-only checkout can still have its bindings checked.
        say(str(failure))
    return trio.run(run_until_stopped, settings)


if __name__ == "__main__":
    sys.exit(main())
