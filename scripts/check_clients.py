"""Runs real MCP clients against a scratch server.

    .venv/bin/python scripts/check_clients.py [--clients DIR] [conformance] [inspector] [codex] [claude] [gemini]

Needs Linux with user namespaces, and Node.js 22 or newer on the PATH. The clients are installed with npm into DIR, or a
temporary folder. They then run in a network namespace that has only loopback, with a scratch home, none of your
variables and no account. A script stands in for each one's model.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from checks import agent_clients
from checks.agent_clients import check_task
from driver import COMMAND, Json, Server, audit_lines, scratch_server

PACKAGES = {
    "@modelcontextprotocol/conformance": "0.2.0-alpha.12",
    "@modelcontextprotocol/inspector": "2.12.0",
    "@openai/codex": "0.177.3",
    "@anthropic-ai/claude-code": "2.1.358",
    "@google/gemini-cli": "0.72.0",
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
RULE = {"id": "cap", "rule": "retries <= 2", "motivation": {"rationale": "The gateway's deadline"}}
WHAT_IF = {"hypothesis": {"facts": {"retries": 3}}}

MANUAL = Path(__file__).resolve().parents[1] / "docs/clients.md"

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

    def run(self, home: Path, program: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [str(self.programs / program), *arguments]
        environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
        return subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True, timeout=180)

    def task(self, client: type[agent_clients.Agent]) -> Callable[[], str]:
        return lambda: check_task(client(self.server, self.programs))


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
    def run(over_stdio: bool, *flags: str) -> str:
        agent = agent_clients.Codex(bench.server, bench.programs)
        agent_clients.make_project(agent)
        agent.prepare(f"{bench.server.url}/no-model")
        if over_stdio:
            # These are the manual's own settings. The calls reach the store only if Codex passes the variable on.
            [settings] = re.findall(r"```toml\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
            agent.write(".codex/config.toml", settings.replace('"logic-actors"', json.dumps(COMMAND)))
            agent.environment["LOGIC_STORE"] = str(bench.server.store)
        else:
            agent.run("codex", "mcp", "add", "logic", "--url", bench.url(agent.name))
        assert not (bench.server.store / agent.name).exists(), "registering made a session"
        with agent.app_server(*flags) as ask:
            [status] = ask("mcpServerStatus/list", {})["data"]
            target = {"threadId": ask("thread/start", {"ephemeral": True})["thread"]["id"], "server": "logic"}
            proof = prove_a_conflict(
                lambda tool, given: ask("mcpServer/tool/call", target | {"tool": tool, "arguments": given})
            )
        assert len(audit_lines(bench.server.store / agent.name)) == 2, "the calls went to another store"
        return f"{len(status['tools'])} tools, {len(status['resources'])} resources, {proof}"

    yield "codex http 2026-07-28", partial(run, False, "--enable", "mcp_2026_07_28")
    yield "codex stdio", partial(run, True)
    yield "codex task", bench.task(agent_clients.Codex)
    yield "codex task, older model", bench.task(agent_clients.CodexWithPlainCalls)


def claude(bench: Bench) -> Iterator[Check]:
    yield "claude task", bench.task(agent_clients.ClaudeCode)


def gemini(bench: Bench) -> Iterator[Check]:
    yield "gemini task", bench.task(agent_clients.GeminiCli)


def prove_a_conflict(call: Callable[[str, Json], Any]) -> str:
    stored = call("logic_set_rule", RULE)["structuredContent"]
    assert stored["ok"], stored
    checked = call("logic_check", WHAT_IF)["structuredContent"]
    assert checked["result"]["baseline"]["unsat_core"] == ["cap"], checked
    return "a rule stored and a conflict proved"


def install(folder: Path) -> None:
    node = shutil.which("node") and subprocess.run(["node", "--version"], capture_output=True, text=True).stdout
    if not node or int(node[1:].split(".")[0]) < 22:
        sys.exit("These clients need Node.js 22 or newer on the PATH.")
    wanted = [f"{name}@{version}" for name, version in PACKAGES.items()]
    subprocess.run(["npm", "install", "--silent", "--no-audit", "--prefix", folder, *wanted], check=True)


def run_isolated(clients: Path, suites: list[str]) -> int:
    """Runs this script again, in a new network namespace."""
    namespace = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    return subprocess.run(
        [*namespace, sys.executable, __file__, "--isolated", "--clients", clients, *suites]
    ).returncode


def main() -> None:
    suites = {"conformance": conformance, "inspector": inspector, "codex": codex, "claude": claude, "gemini": gemini}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clients", type=Path, metavar="DIR", help="where the clients are installed and kept")
    parser.add_argument("suites", nargs="*", help="default: all")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.suites) - suites.keys():
        parser.error(f"{min(unknown)} is not one of {', '.join(suites)}")

    if not options.isolated:
        with tempfile.TemporaryDirectory() as scratch:
            install(options.clients or Path(scratch))
            sys.exit(run_isolated(options.clients or Path(scratch), options.suites))
    interfaces = subprocess.run(["ip", "-json", "link", "show", "up"], capture_output=True, check=True).stdout
    if {each.get("ifname", "lo") for each in json.loads(interfaces)} != {"lo"}:
        sys.exit("More than loopback is in reach, so no client was started.")

    failures = 0
    with scratch_server() as server:
        bench = Bench(server, options.clients.absolute() / "node_modules/.bin")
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
