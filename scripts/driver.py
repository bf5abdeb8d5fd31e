"""Drives the product from outside, as real processes on a scratch store. For the scripts here, and the tests."""

import http.client
import itertools
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

COMMAND = str(Path(sys.executable).with_name("logic-actors"))
REVISION = "2025-06-18"

T = TypeVar("T")
Json = dict[str, Any]
_numbers = itertools.count(1)


def wait_for(condition: Callable[[], T | None], seconds: float = 60) -> T:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return value


def strict_json(text: str | bytes) -> Any:
    def refuse(word: str) -> None:
        raise ValueError(f"{word} is not JSON")

    return json.loads(text, parse_constant=refuse)


def audit_lines(folder: Path) -> list[Json]:
    return [strict_json(line) for line in (folder / "log.jsonl").read_bytes().splitlines()]


def environment(store: Path, **extra: str) -> dict[str, str]:
    """This process's environment without the product's settings, with a scratch home beside the store."""
    dropped = ("LOGIC_", "LOGOS_", "XDG_", "CODEX_", "CLAUDE_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    home = store.parent / "home"
    home.mkdir(parents=True, exist_ok=True)
    return {**kept, "HOME": str(home), "LOGIC_STORE": str(store), **extra}


def cli(
    store: Path, *arguments: object, cwd: Path | None = None, input: str = "", **env: str
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [COMMAND, *map(str, arguments)],
        env=environment(store, **env),
        cwd=cwd or store.parent,
        input=input,
        capture_output=True,
        text=True,
        timeout=120,
    )


def children(pid: int) -> list[int]:
    """The live children of a process, on Linux."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
        except OSError:
            continue
        if int(parent) == pid and state != "Z":
            found.append(int(stat.parent.name))
    return found


def request_message(method: str, params: Json | None = None) -> Json:
    return {"jsonrpc": "2.0", "id": next(_numbers), "method": method, "params": params or {}}


def call_message(tool: str, /, **arguments: object) -> Json:
    return request_message("tools/call", {"name": tool, "arguments": arguments})


class Server:
    """A running `logic-actors serve`. After `stop`, `start` brings it back on the same port."""

    def __init__(
        self,
        store: Path,
        *flags: str,
        command: Sequence[str] = (COMMAND, "serve"),
        preexec: Callable[[], None] | None = None,
        **env: str,
    ) -> None:
        self.store, self.flags, self.env = store, flags, env
        self.command, self.preexec = command, preexec
        self.output = store.parent / f"server-{next(_numbers)}.out"
        self.port = 0
        self.start()

    def start(self) -> None:
        env = environment(self.store, **self.env)
        with self.output.open("wb") as output:
            self.process = subprocess.Popen(
                [*self.command, "--port", str(self.port), *self.flags],
                env=env,
                cwd=self.store.parent,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                preexec_fn=self.preexec,
            )
        self.port = wait_for(self._announced_port)
        self.url = f"http://127.0.0.1:{self.port}"

    def _announced_port(self) -> int | None:
        assert self.process.poll() is None, self.output.read_text()
        found = re.search(r"://127\.0\.0\.1:(\d+)/", self.output.read_text())
        return int(found[1]) if found else None

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self.process.send_signal(how)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()

    def solvers(self) -> list[int]:
        return [solver for fork_server in children(self.process.pid) for solver in children(fork_server)]

    def processes(self) -> list[int]:
        return [self.process.pid, *children(self.process.pid), *self.solvers()]

    def megabytes(self) -> float:
        """The memory of the server and all its descendants, with shared pages counted once (PSS)."""
        rollups = [Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in self.processes()]
        return sum(int(rollup.partition("\nPss:")[2].split()[0]) for rollup in rollups) / 1024

    def cpu_seconds(self) -> float:
        """The CPU time that the server and all its descendants have used, those that have ended included."""
        stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in self.processes()]
        return sum(int(ticks) for fields in stats for ticks in fields[11:15]) / os.sysconf("SC_CLK_TCK")

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=90)

    def request(
        self, method: str, path: str, body: object = None, headers: Mapping[str, str] | None = None
    ) -> tuple[int, bytes]:
        """One request on a connection of its own. Gives the status and the body."""
        with closing(self.connect()) as connection:
            return _send(connection, method, path, body, headers or {})

    def session(self, name: str | None = None, query: str = "", token: str | None = None) -> "HttpSession":
        return HttpSession(self, name or f"t{next(_numbers)}", query, token)


@contextmanager
def scratch_server(*flags: str, **env: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder) / "store", *flags, command=(COMMAND, "serve"), preexec=None, **env)
        try:
            yield server
        finally:
            server.stop()


def _send(
    connection: http.client.HTTPConnection, method: str, path: str, body: Any, headers: Mapping[str, str]
) -> tuple[int, bytes]:
    payload = json.dumps(body).encode() if isinstance(body, dict | list) else body
    connection.request(method, path, payload, {"Content-Type": "application/json", **headers})
    reply = connection.getresponse()
    return reply.status, reply.read()


class Client:
    """An MCP client of one session."""

    def exchange(self, message: Json) -> Any:
        raise NotImplementedError

    def rpc(self, method: str, params: Json | None = None) -> Any:
        reply = self.exchange(request_message(method, params))
        assert "result" in reply, reply
        return reply["result"]

    def initialize(self, client: str = "driver") -> Any:
        info = {"name": client, "version": "1"}
        return self.rpc("initialize", {"protocolVersion": REVISION, "capabilities": {}, "clientInfo": info})

    def tools(self) -> Json:
        return {tool["name"]: tool for tool in self.rpc("tools/list")["tools"]}

    def call(self, tool: str, /, **arguments: object) -> Any:
        """The envelope, whether or not the call succeeded. `last` keeps the whole MCP result."""
        self.last = self.rpc("tools/call", {"name": tool, "arguments": arguments})
        return self.last["structuredContent"]

    def ok(self, tool: str, /, **arguments: object) -> Any:
        envelope = self.call(tool, **arguments)
        assert envelope["ok"], envelope
        return envelope.get("result", {})

    def error(self, tool: str, /, **arguments: object) -> Any:
        envelope = self.call(tool, **arguments)
        assert not envelope["ok"], envelope
        return envelope["error"]

    def rules(self, **rules: str) -> None:
        for id, rule in rules.items():
            self.ok("logic_set_rule", id=id, rule=rule, motivation="For a test")

    def ids(self) -> list[str]:
        return [item["id"] for item in self.ok("logic_list", limit=1000)["items"]]


class HttpSession(Client):
    def __init__(self, server: Server, name: str, query: str = "", token: str | None = None) -> None:
        self.server, self.name = server, name
        self.path = f"/sessions/{name}/{query}"
        self.folder = server.store / name
        self.headers = {"MCP-Protocol-Version": REVISION} | ({"Authorization": f"Bearer {token}"} if token else {})
        self.connection: http.client.HTTPConnection | None = None
        """Set it to keep one connection alive. Otherwise each request has its own."""

    def exchange(self, message: Json) -> Any:
        if self.connection:
            status, body = _send(self.connection, "POST", self.path, message, self.headers)
        else:
            status, body = self.server.request("POST", self.path, message, self.headers)
        assert status == 200, (status, body[:300])
        return strict_json(body)

    def audit(self) -> list[Json]:
        return audit_lines(self.folder)


class StdioSession(Client):
    """A running `logic-actors mcp serve`. Leaving the `with` block closes its input and waits for it."""

    def __init__(self, store: Path, *flags: str, cwd: Path | None = None, **env: str) -> None:
        self.process = subprocess.Popen(
            [COMMAND, "mcp", "serve", *flags],
            env=environment(store, **env),
            cwd=cwd or store.parent,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.process.stdin and self.process.stdout
        self._input, self._output = self.process.stdin, self.process.stdout

    def send(self, message: object) -> None:
        self._input.write((message if isinstance(message, bytes) else json.dumps(message).encode()) + b"\n")
        self._input.flush()

    def receive(self) -> Any:
        return strict_json(self._output.readline())

    def exchange(self, message: object) -> Any:
        self.send(message)
        return self.receive()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._input.close()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
            self._output.close()
