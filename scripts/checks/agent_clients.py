"""Runs Claude Code, Codex and Gemini CLI through one task, each with a scratch home and a scripted model."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from checks.stand_in_model import Step, ToolCall, stand_in_model
from driver import COMMAND, Json, Server

TASK = "Raise the retries"
NEXT_STEP = "Measure the failover first"
DEAD_END = "Nine retries outlast the gateway"
MODEL = """
[tracked.settings]
path = "settings.toml"
values = [{ name = "retries", key = "retries" }]
motivation = "The client"

[expectations.in_time]
kind = "always"
claim = "(retries + 1) * 6000 <= 30000"
motivation = "The gateway hangs up after 30 s"
"""
APPLY = {"motivation": {"rationale": "The pool"}, "ops": [{"op": "set_rule", "id": "pool", "rule": "pool <= 10"}]}
PASSES, FAILS = "cat settings.toml", "test -f absent.bin"
PATCH = "*** Begin Patch\n*** Update File: settings.toml\n@@\n-retries = 3\n+retries = 5\n*** End Patch"
NO_KEY = "none"
"""The clients want some API key. This one goes only to the stand-in."""


class Agent(ABC):
    """One client, in a home and a project of its own."""

    program: str

    def __init__(self, server: Server, programs: Path) -> None:
        self.server, self.home = server, Path(tempfile.mkdtemp(dir=server.store.parent)).resolve()
        self.name = f"{self.program}-{self.home.name}".replace("_", "-")
        self.project = self.home / self.name
        for folder in ("tmp", "bin"):
            (self.home / folder).mkdir()
        for program in (programs / self.program, Path(shutil.which("node") or "node")):
            (self.home / "bin" / program.name).symlink_to(program)
        path = os.pathsep.join([str(self.home / "bin"), os.defpath])
        self.environment = {"PATH": path, "HOME": str(self.home), "TMPDIR": str(self.home / "tmp")}

    def run(self, *command: str) -> str:
        options: Json = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 300}
        done = subprocess.run(command, env=self.environment, cwd=self.project, **options)
        assert done.returncode == 0, f"{command[:2]} exited with {done.returncode}: {done.stdout}{done.stderr}"
        return str(done.stdout)

    def write(self, name: str, text: str) -> None:
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        with (self.home / name).open("a") as file:
            file.write(text)

    @abstractmethod
    def prepare(self, model_url: str) -> None:
        """Points the client at the stand-in, and trusts the project, as its user would."""

    @abstractmethod
    def steps(self) -> list[Step]:
        """Calls logic_apply, runs a command that passes and one that fails, and then makes the breaking edit."""

    @abstractmethod
    def work(self) -> None:
        """Runs the task to its end, unattended."""


class ClaudeCode(Agent):
    program = "claude"

    def prepare(self, model_url: str) -> None:
        self.environment |= {"ANTHROPIC_BASE_URL": model_url, "ANTHROPIC_API_KEY": NO_KEY}
        self.environment["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        self.write(".claude.json", json.dumps({"projects": {str(self.project): {"hasTrustDialogAccepted": True}}}))
        (self.project / "CLAUDE.md").write_text("Use tabs.\n")

    def steps(self) -> list[Step]:
        file = {"file_path": str(self.project / "settings.toml")}
        return [
            ToolCall("mcp__logic__logic_apply", APPLY),
            *(ToolCall("Bash", {"command": command}) for command in (PASSES, FAILS)),
            ToolCall("Read", file),
            ToolCall("Edit", file | {"old_string": "3", "new_string": "5"}),
        ]

    def work(self) -> None:
        self.run("claude", "-p", TASK, "--allowedTools", "Bash,Read,Edit,mcp__logic")


class Codex(Agent):
    """With its default model, which calls every tool from JavaScript."""

    program = "codex"
    settings = ""

    def prepare(self, model_url: str) -> None:
        self.write(
            ".codex/config.toml",
            f'{self.settings}check_for_update_on_startup = false\nmodel_provider = "stand_in"\n'
            "[analytics]\nenabled = false\n[features]\nplugins = false\napps = false\n"
            f'[model_providers.stand_in]\nname = "stand_in"\nbase_url = "{model_url}"\n'
            f'[projects.{json.dumps(str(self.project))}]\ntrust_level = "trusted"\n',
        )

    def steps(self) -> list[Step]:
        calls = [
            ("mcp__logic__logic_apply", APPLY),
            *(("exec_command", {"cmd": command}) for command in (PASSES, FAILS)),
            ("apply_patch", PATCH),
        ]
        return [ToolCall("exec", f"text(await tools.{name}({json.dumps(given)}))") for name, given in calls]

    def work(self) -> None:
        with self.app_server() as ask:
            [found] = ask("hooks/list", {"cwds": [str(self.project)]})["data"]
        for hook in found["hooks"]:
            self.write(".codex/config.toml", f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')
        self.run("codex", "exec", "--sandbox", "workspace-write", TASK)

    @contextmanager
    def app_server(self, *flags: str) -> Iterator[Callable[[str, Json], Any]]:
        """Yields a function that makes one request of Codex itself, with no model."""

        def ask(method: str, params: Json) -> Any:
            assert process.stdout
            print(json.dumps({"id": method, "method": method, "params": params}), file=process.stdin, flush=True)
            reply: Json = next((reply for reply in map(json.loads, process.stdout) if reply.get("id") == method), {})
            assert "result" in reply, reply or f"Codex ended before it answered {method}"
            return reply["result"]

        pipes: Json = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with subprocess.Popen(
            ["codex", "app-server", *flags], env=self.environment, cwd=self.project, **pipes
        ) as process:
            deadline = threading.Timer(120, process.terminate)
            deadline.start()
            try:
                ask("initialize", {"clientInfo": {"name": "check_clients", "version": "1"}})
                print(json.dumps({"method": "initialized"}), file=process.stdin, flush=True)
                yield ask
            finally:
                deadline.cancel()


class CodexWithPlainCalls(Codex):
    """With an older model, whose transcript has each call in two forms."""

    settings = 'model = "gpt-5.5"\n'

    def steps(self) -> list[Step]:
        return [
            ToolCall("mcp__logic.logic_apply", APPLY),
            *(ToolCall("exec_command", {"cmd": command}) for command in (PASSES, FAILS)),
            ToolCall("apply_patch", PATCH),
        ]


class GeminiCli(Agent):
    program = "gemini"

    def prepare(self, model_url: str) -> None:
        self.environment |= {"GOOGLE_GEMINI_BASE_URL": model_url, "GEMINI_API_KEY": NO_KEY}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        self.write(".gemini/settings.json", json.dumps(settings))
        self.write(".gemini/trustedFolders.json", json.dumps({str(self.project): "TRUST_FOLDER"}))

    def steps(self) -> list[Step]:
        edit = {"file_path": "settings.toml", "instruction": TASK, "old_string": "3", "new_string": "5"}
        return [
            ToolCall("mcp_logic_logic_apply", APPLY),
            *(ToolCall("run_shell_command", {"command": command}) for command in (PASSES, FAILS)),
            ToolCall("replace", edit),
        ]

    def work(self) -> None:
        self.run("gemini", "--model", "gemini-2.5-pro", "--approval-mode", "yolo", "--prompt", TASK)


def make_project(agent: Agent) -> None:
    agent.project.mkdir()
    agent.run("git", "init", "--quiet")
    (agent.project / "settings.toml").write_text("retries = 3\n")
    (agent.project / "logic.toml").write_text(MODEL)


def check_task(agent: Agent) -> str:
    """Installs, runs the task, and checks what the model was shown and what the transcript imports as."""
    session, store = agent.server.session(agent.name), ["--store", str(agent.server.store)]
    make_project(agent)
    session.ok("checkpoint", project=agent.name, task=TASK, next=NEXT_STEP, files=["settings.toml"], failed=[DEAD_END])
    steps = [*agent.steps(), "Done.", "It breaks in_time."]
    with stand_in_model(steps) as model:
        agent.prepare(model.url)
        install = [COMMAND, "install", agent.name, agent.server.url, "--hooks", *store]
        agent.run(*install)
        assert "already registered" in agent.run(*install), "a second install did not find the first"
        agent.work()

    assert len(model.prompts) == len(steps), f"the model was asked {len(model.prompts)} times, not {len(steps)}"
    first, *_, before_edit, after_edit, after_stop = model.prompts
    assert "## Logic MCP" in first, "our section was not shown"
    assert NEXT_STEP in first, "the pack was not shown"
    assert session.ids() == ["pool"], "logic_apply did not run"
    assert "went from 3 to 5" in after_edit and "from 3 to 5" not in before_edit, "the breaking edit was not told"
    assert after_edit.count(DEAD_END) > before_edit.count(DEAD_END), "the file's history was not told"
    assert "passed when this conversation began" in after_stop, "the stop was not refused"
    _check_transcript(agent, store)
    return "registered; got the pack; stored a rule; told of its edit; refused a stop; transcript imported"


def _check_transcript(agent: Agent, store: list[str]) -> None:
    found = json.loads(agent.run(COMMAND, "import", "--from", "transcripts", "--json", *store))
    assert len(found) == 1, f"{len(found)} transcripts were imported"
    [imported] = found
    assert (imported["project"], imported["skipped_lines"]) == (agent.name, 0), imported
    text = agent.server.session(agent.name).ok("ingest_harvest", session=imported["id"])["text"]
    turns = "\n".join(line for line in text.splitlines() if line.startswith("turn "))
    once = [
        r"\| user \|",
        rf"\| user \| {TASK}$",
        r"logic_apply \| ok",
        rf"\| ok \| {PASSES} .*retries = 3",
        rf"\| error \| {FAILS}",
        r"(?i)\| (edit|replace|apply_patch) \| ok \| \S*settings.toml",
        r"\| assistant \| Done",
    ]
    wrong = [pattern for pattern in once if len(re.findall(pattern, turns, re.MULTILINE)) != 1]
    assert not wrong, f"the transcript does not have exactly one of each of {wrong}:\n{turns}"
