"""Runs real MCP clients against a scratch server: the conformance suite, the Inspector's CLI, and Codex.

    .venv/bin/python scripts/check_clients.py [--clients DIR] [conformance] [inspector] [codex]

Needs Node.js 22 or newer on the PATH. The clients are installed with npm into DIR, or a temporary folder. They get a
scratch home and no account, and no model is called.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from driver import COMMAND, Json, Server, audit_lines, scratch_server

PACKAGES = {
    "@modelcontextprotocol/conformance": "0.2.0-alpha.12",
    "@modelcontextprotocol/inspector": "2.12.0",
    "@openai/codex": "0.177.3",
}
# The other scenarios call tools, prompts or resources that only the suite's own sample server has.
IN_BOTH_ERAS = ["tools-list", "resources-list", "prompts-list", "completion-complete", "dns-rebinding-protection"]
SCENARIOS = {
    "2025-11-25": [*IN_BOTH_ERAS, "server-initialize", "ping"],
    "2026-07-28": [
        *IN_BOTH_ERAS,
        "caching",
        "http-header-validation",
        "sep-2164-resource-not-found",
        "server-sse-multiple-streams",
        "server-stateless",
    ],
}
# These call `test_missing_capability`, and get our reply to an unknown tool.
NEED_SAMPLE_TOOLS = {"sep-2575-server-rejects-undeclared-capability", "sep-2575-missing-capability-http-400"}
RULE = {"id": "cap", "rule": "retries <= 2", "motivation": "The gateway's deadline"}
WHAT_IF = {"hypothesis": {"facts": {"retries": 3}}}

Check = tuple[str, Callable[[], str]]


@dataclass
class Bench:
    server: Server
    programs: Path

    def url(self, session: str) -> str:
        return f"{self.server.url}/sessions/{session}/"

    def stdio(self, session: str) -> list[str]:
        return [COMMAND, "mcp", "serve", "--store", str(self.server.store), "--session", session]

    def home(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.server.store.parent))

    def environment(self, home: Path) -> dict[str, str]:
        # Whatever a client would fetch from elsewhere goes to the scratch server, which refuses it.
        proxy = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), self.server.url)
        return {"PATH": os.environ["PATH"], "HOME": str(home), "CODEX_HOME": str(home), "NO_PROXY": "127.0.0.1"} | proxy

    def run(self, home: Path, program: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [str(self.programs / program), *arguments]
        return subprocess.run(
            command, env=self.environment(home), cwd=home, capture_output=True, text=True, timeout=180
        )


def conformance(bench: Bench) -> Iterator[Check]:
    def run(revision: str, scenario: str) -> str:
        home = bench.home()
        options = ["--url", bench.url("conformance"), "--spec-version", revision, "--scenario", scenario]
        done = bench.run(home, "conformance", "server", *options, "--output-dir", "results")
        checks = [check for file in home.rglob("checks.json") for check in json.loads(file.read_text())]
        passed = [check for check in checks if check["status"] == "SUCCESS"]
        failed = [check for check in checks if check["status"] == "FAILURE"]
        untestable = [check for check in failed if check["id"] in NEED_SAMPLE_TOOLS]
        assert passed and failed == untestable, failed or done.stdout + done.stderr
        return f"{len(passed)} passed" + (
            f", {len(untestable)} fail for want of the suite's sample tools" if untestable else ""
        )

    for revision, scenarios in SCENARIOS.items():
        for scenario in scenarios:
            yield f"conformance {revision} {scenario}", partial(run, revision, scenario)


def inspector(bench: Bench) -> Iterator[Check]:
    def run(entry: Json) -> str:
        home = bench.home()
        (home / "mcp.json").write_text(json.dumps({"mcpServers": {"logic": entry}}))

        def ask(method: str, *options: str) -> Any:
            target = ["--cli", "--config", "mcp.json", "--server", "logic"]
            done = bench.run(home, "mcp-inspector", *target, "--method", method, *options)
            assert done.returncode == 0, done.stdout + done.stderr
            return json.loads(done.stdout)

        def call(tool: str, arguments: Json) -> Any:
            pairs = [f"{name}={json.dumps(value)}" for name, value in arguments.items()]
            return ask("tools/call", "--tool-name", tool, "--tool-arg", *pairs)

        tools = ask("tools/list", "--strict")["tools"]
        assert ask("resources/read", "--uri", "logic://guide/overview")["contents"][0]["text"]
        assert ask("prompts/get", "--prompt-name", "logic_orient")["messages"]
        return f"{len(tools)} tools, a resource, a prompt, {prove_a_conflict(call)}"

    program, *arguments = bench.stdio("inspector-stdio")
    yield "inspector http", partial(run, {"type": "http", "url": bench.url("inspector-http")})
    yield "inspector stdio", partial(run, {"command": program, "args": arguments})


def codex(bench: Bench) -> Iterator[Check]:
    def run(session: str, registration: list[str], *flags: str) -> str:
        home = bench.home()
        (home / "config.toml").write_text(
            'check_for_update_on_startup = false\nmodel_provider = "none"\n[analytics]\nenabled = false\n'
            f'[model_providers.none]\nname = "none"\nbase_url = "{bench.server.url}/no-model"\n'
        )
        added = bench.run(home, "codex", "mcp", "add", "logic", *registration)
        assert added.returncode == 0, added.stderr
        assert not (bench.server.store / session).exists(), "registering made a session"
        command = [str(bench.programs / "codex"), "app-server", "--disable", "plugins", "--disable", "apps", *flags]
        pipes: Json = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, env=bench.environment(home), cwd=home, text=True, **pipes) as process:
            deadline = threading.Timer(120, process.terminate)
            deadline.start()
            try:
                summary = drive_codex(process)
            finally:
                deadline.cancel()
        assert len(audit_lines(bench.server.store / session)) == 2
        return summary

    yield "codex http", partial(run, "codex-http", ["--url", bench.url("codex-http")])
    yield (
        "codex http 2026-07-28",
        partial(run, "codex-new", ["--url", bench.url("codex-new")], "--enable", "mcp_2026_07_28"),
    )
    yield "codex stdio", partial(run, "codex-stdio", ["--", *bench.stdio("codex-stdio")])


def drive_codex(process: subprocess.Popen[str]) -> str:
    def ask(method: str, params: Json) -> Any:
        assert process.stdout
        print(json.dumps({"id": method, "method": method, "params": params}), file=process.stdin, flush=True)
        reply: Json = next((reply for reply in map(json.loads, process.stdout) if reply.get("id") == method), {})
        assert "result" in reply, reply or f"Codex ended before it answered {method}"
        return reply["result"]

    ask("initialize", {"clientInfo": {"name": "check_clients", "version": "1"}})
    print(json.dumps({"method": "initialized"}), file=process.stdin, flush=True)
    [status] = ask("mcpServerStatus/list", {})["data"]
    target = {"threadId": ask("thread/start", {"ephemeral": True})["thread"]["id"], "server": "logic"}
    proof = prove_a_conflict(
        lambda tool, given: ask("mcpServer/tool/call", target | {"tool": tool, "arguments": given})
    )
    return f"{len(status['tools'])} tools, {len(status['resources'])} resources, {proof}"


def prove_a_conflict(call: Callable[[str, Json], Any]) -> str:
    stored = call("logic_set_rule", RULE)["structuredContent"]
    assert stored["ok"], stored
    checked = call("logic_check", WHAT_IF)["structuredContent"]
    assert checked["result"]["baseline"]["unsat_core"] == ["cap"], checked
    return "a rule stored and a conflict proved"


def install(folder: Path) -> Path:
    node = shutil.which("node") and subprocess.run(["node", "--version"], capture_output=True, text=True).stdout
    if not node or int(node[1:].split(".")[0]) < 22:
        sys.exit("These clients need Node.js 22 or newer on the PATH.")
    wanted = [f"{name}@{version}" for name, version in PACKAGES.items()]
    subprocess.run(["npm", "install", "--silent", "--no-audit", "--prefix", folder, *wanted], check=True)
    return folder.absolute() / "node_modules/.bin"


def main() -> None:
    suites = {"conformance": conformance, "inspector": inspector, "codex": codex}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clients", type=Path, metavar="DIR", help="where the clients are installed and kept")
    parser.add_argument("suites", nargs="*", help="default: all three")
    options = parser.parse_args()
    if unknown := set(options.suites) - suites.keys():
        parser.error(f"{min(unknown)} is not one of {', '.join(suites)}")

    failures = 0
    with scratch_server() as server:
        bench = Bench(server, install(options.clients or server.store.parent / "clients"))
        for suite in options.suites or suites:
            for name, check in suites[suite](bench):
                try:
                    print(f"ok    {name}: {check()}", flush=True)
                except (AssertionError, subprocess.TimeoutExpired) as failure:
                    failures += 1
                    print(f"FAIL  {name}: {failure}", flush=True)
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
