"""The product as real processes: `logic-actors serve`, `mcp serve` and the other commands, on scratch stores."""

import http.client
import itertools
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

COMMAND = str(Path(sys.executable).with_name("logic-actors"))
ROOT = Path(__file__).resolve().parents[2]
REVISION = "2025-06-18"
HARD = "a*a*a + b*b*b + c*c*c == 33"
"""Z3 searches for a solution until it is stopped."""

_numbers = itertools.count(1)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return value


def strict_json(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def environment(store, **extra):
    """This process's environment without the product's settings, with a scratch home beside the store."""
    dropped = ("LOGIC_", "LOGOS_", "XDG_", "CODEX_", "CLAUDE_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    home = Path(store).parent / "home"
    home.mkdir(parents=True, exist_ok=True)
    return {**kept, "HOME": str(home), "LOGIC_STORE": str(store), **extra}


def cli(store, *arguments, cwd=None, input="", **env):
    """Runs one command to its end. Gives the CompletedProcess, with text output."""
    return subprocess.run(
        [COMMAND, *map(str, arguments)],
        env=environment(store, **env),
        cwd=cwd or Path(store).parent,
        input=input,
        capture_output=True,
        text=True,
        timeout=120,
    )


def request_message(method, params=None):
    return {"jsonrpc": "2.0", "id": next(_numbers), "method": method, "params": params or {}}


def call_message(tool, /, **arguments):
    return request_message("tools/call", {"name": tool, "arguments": arguments})


class Server:
    """A running `logic-actors serve`. After `stop`, `start` brings it back on the same port."""

    def __init__(self, store, *flags, command=(COMMAND, "serve"), preexec=None, **env):
        self.store, self.flags, self.env = Path(store), flags, env
        self.command, self.preexec = command, preexec
        self.output = self.store.parent / f"server-{next(_numbers)}.out"
        self.port = 0
        self.start()

    def start(self):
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
        self.port = int(wait_for(self._announced_port))
        self.url = f"http://127.0.0.1:{self.port}"

    def _announced_port(self):
        assert self.process.poll() is None, self.output.read_text()
        found = re.search(r"://[^/\s]+:(\d+)/", self.output.read_text())
        return found and found[1]

    def stop(self, how=signal.SIGTERM):
        """Gives the exit code."""
        self.process.send_signal(how)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()

    def request(self, method, path, body=None, headers=None):
        """One request on a connection of its own. Gives the status and the body."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=90)
        try:
            payload = json.dumps(body).encode() if isinstance(body, dict | list) else body
            connection.request(method, path, payload, {"Content-Type": "application/json", **(headers or {})})
            reply = connection.getresponse()
            return reply.status, reply.read()
        finally:
            connection.close()

    def session(self, name=None, query="", token=None):
        return HttpSession(self, name or f"t{next(_numbers)}", query, token)


class Client:
    """An MCP client. Subclasses supply `exchange(message) -> reply`."""

    def rpc(self, method, params=None):
        reply = self.exchange(request_message(method, params))
        assert "result" in reply, reply
        return reply["result"]

    def initialize(self, client="tests"):
        info = {"name": client, "version": "1"}
        return self.rpc("initialize", {"protocolVersion": REVISION, "capabilities": {}, "clientInfo": info})

    def tools(self):
        return {tool["name"]: tool for tool in self.rpc("tools/list")["tools"]}

    def call(self, tool, /, **arguments):
        """The envelope, whether or not the call succeeded. `last` keeps the whole MCP result."""
        self.last = self.rpc("tools/call", {"name": tool, "arguments": arguments})
        return self.last["structuredContent"]

    def ok(self, tool, /, **arguments):
        envelope = self.call(tool, **arguments)
        assert envelope["ok"], envelope
        return envelope.get("result", {})

    def error(self, tool, /, **arguments):
        envelope = self.call(tool, **arguments)
        assert not envelope["ok"], envelope
        return envelope["error"]

    def rules(self, **rules):
        for id, rule in rules.items():
            self.ok("logic_set_rule", id=id, rule=rule, motivation="For a test")

    def ids(self):
        return [item["id"] for item in self.ok("logic_list", limit=1000)["items"]]


class HttpSession(Client):
    def __init__(self, server, name, query="", token=None):
        self.server, self.name = server, name
        self.path = f"/sessions/{name}/{query}"
        self.folder = server.store / name
        self.headers = {"MCP-Protocol-Version": REVISION} | ({"Authorization": f"Bearer {token}"} if token else {})

    def exchange(self, message):
        status, body = self.server.request("POST", self.path, message, self.headers)
        assert status == 200, (status, body[:300])
        return strict_json(body)

    def audit(self):
        return audit_lines(self.folder)


def audit_lines(folder):
    return [strict_json(line) for line in (folder / "log.jsonl").read_bytes().splitlines()]


class StdioSession(Client):
    """A running `logic-actors mcp serve`. Leaving the `with` block closes its input and waits for it."""

    def __init__(self, store, *flags, cwd=None, **env):
        self.process = subprocess.Popen(
            [COMMAND, "mcp", "serve", *flags],
            env=environment(store, **env),
            cwd=cwd or Path(store).parent,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def send(self, message):
        self.process.stdin.write((message if isinstance(message, bytes) else json.dumps(message).encode()) + b"\n")
        self.process.stdin.flush()

    def receive(self):
        return strict_json(self.process.stdout.readline())

    def exchange(self, message):
        self.send(message)
        return self.receive()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
            self.process.stdout.close()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for all tests that need no store or flags of their own. They must not stop it."""
    running = Server(tmp_path_factory.mktemp("server") / "store")
    yield running
    running.stop()


@pytest.fixture
def client(server):
    """A new session on the shared server."""
    return server.session()


@pytest.fixture
def launch(tmp_path):
    """`launch(*flags, **env)` starts a server on `tmp_path / "store"`, and stops it after the test."""
    servers = []

    def start(*flags, **options):
        servers.append(Server(tmp_path / "store", *flags, **options))
        return servers[-1]

    yield start
    for running in servers:
        running.stop()
