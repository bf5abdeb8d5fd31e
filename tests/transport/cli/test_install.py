"""The installer, with a scratch home and stand-ins for the clients that only write down how they were called."""

import json
import os
import resource
import shlex
import subprocess

import pytest
from click.testing import CliRunner

from tests.support.server import COMMAND, ROOT, environment
from transport.cli import main

URL = "http://127.0.0.1:8765/sessions/dev/"


class Machine:
    def __init__(self, folder):
        self.folder, self.project, self.programs = folder, folder / "my 'shop' $(x)", folder / "bin"
        self.agents = self.project / "AGENTS.md"
        self.project.mkdir()
        self.programs.mkdir()

    def add_client(self, name, then=""):
        program = self.programs / name
        program.write_text(f'#!/bin/sh\necho "{name} $*" >> "{self.folder}/calls"\n{then}\n')
        program.chmod(0o755)

    def install(self, *arguments, **variables):
        cleared = dict.fromkeys(name for name in os.environ if name.startswith(("LOGIC_", "LOGOS_")))
        ours = {"PATH": str(self.programs), "HOME": str(self.folder), "PROJECT_DIR": str(self.project)}
        return CliRunner().invoke(main, ["install", *arguments], env=cleared | ours | variables, catch_exceptions=False)

    def calls(self):
        return (self.folder / "calls").read_text().splitlines()

    def files(self):
        found = filter(os.path.isfile, self.project.rglob("*"))
        return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in found}


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Machine(tmp_path)


def test_with_no_client_it_prints_the_commands_and_a_second_run_touches_nothing(machine):
    first = machine.install("dev")
    assert first.exit_code == 0 and f"codex mcp add logic --url {URL}" in first.stdout
    assert f"claude mcp add --transport http logic {URL}" in first.stdout
    assert """`"my 'shop' $(x)"` as `project`""" in machine.agents.read_text()
    assert (machine.project / ".logic_mcp_manifest/manifest.md").is_file()
    before = machine.files()
    assert machine.install("another-session").stdout.count("unchanged") == 2
    assert machine.files() == before


def test_both_clients_get_the_tokens_name_and_never_the_token(machine):
    machine.add_client("codex")
    machine.add_client("claude")
    done = machine.install("dev", "https://logic.example/base//", LOGIC_TOKEN="s3cret")
    url = "https://logic.example/base/sessions/dev/"
    assert [call for call in machine.calls() if " add " in call] == [
        f"codex mcp add logic --url {url} --bearer-token-env-var LOGIC_TOKEN",
        f"claude mcp add --transport http logic {url} --header Authorization: Bearer ${{LOGIC_TOKEN}}",
    ]
    assert "s3cret" not in done.output + str(machine.files()) and not done.stderr


def test_a_remote_server_without_a_token_gets_a_warning(machine):
    done = machine.install("dev", LOGIC_MCP_BASE_URL="logic.example:9000")
    assert done.exit_code == 0 and "token --session dev" in done.stderr
    assert "http://logic.example:9000/sessions/dev/" in done.stdout
    assert not machine.install("dev", "http://[::1]:8765").stderr


def test_an_entry_that_claude_code_will_not_replace_is_removed_first(machine):
    gone = machine.folder / "gone"
    machine.add_client(
        "claude", f'[ $2 = remove ] && : > "{gone}"; [ -f "{gone}" ] || {{ echo already exists >&2; exit 1; }}'
    )
    assert machine.install("dev").exit_code == 0
    assert [call.split()[2] for call in machine.calls()] == ["get", "add", "remove", "add"]


@pytest.mark.parametrize(
    ("held", "token", "is_kept"),
    [
        (URL, "", True),
        (f"{URL}?tools=logic", "", True),
        (f"{URL} bearer_token_env_var: LOGIC_TOKEN", "s3cret", True),
        (f"{URL} bearer_token_env_var: LOGIC_TOKEN", "", False),
        (URL, "s3cret", False),
        (URL.replace("dev", "dev2"), "", False),
    ],
)
def test_an_entry_that_is_right_already_keeps_the_users_settings(machine, held, token, is_kept):
    for name in ("codex", "claude"):
        machine.add_client(name, f"echo 'url: {held}'")
    assert machine.install("dev", LOGIC_TOKEN=token).exit_code == 0
    assert sum(" add " in call for call in machine.calls()) == (0 if is_kept else 2)


def test_taking_over_another_projects_codex_entry_is_said(machine):
    machine.add_client("codex", "echo '  url: http://127.0.0.1:8765/sessions/other/?token=s3cret'")
    warning = machine.install("dev").stderr
    assert "sessions/other/" in warning and "s3cret" not in warning


def test_one_failing_client_does_not_stop_the_other(machine):
    machine.add_client("codex", "echo 'config.toml is broken' >&2; exit 1")
    machine.add_client("claude")
    done = machine.install("dev")
    assert done.exit_code == 2 and "config.toml is broken" in done.stderr
    assert "Claude Code: registered" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "variables", "said"),
    [
        ([], {}, "SESSION"),
        (["../up"], {}, "not a session id"),
        (["a;b"], {}, "not a session id"),
        (["dev", "ftp://host"], {}, "http or https"),
        (["dev", "http://host/$(id)"], {}, "http or https"),
        (["dev", "http://host:port"], {}, "bad host or port"),
        (["dev", "http://host/?token=x"], {}, "LOGIC_TOKEN"),
        (["dev", URL], {}, "ends before /sessions/"),
        (["dev"], {"PROJECT_DIR": "absent"}, "PROJECT_DIR"),
        (["dev"], {"MANIFEST_SOURCE_DIR": "absent"}, "MANIFEST_SOURCE_DIR"),
        (["dev"], {"MANIFEST_SOURCE_DIR": "."}, "inside its source"),
        (["dev"], {"MANIFEST_TARGET_DIR": "bin/codex"}, "not a folder"),
        (["dev"], {"AGENTS_FILE": "bin"}, "not a plain file"),
    ],
)
def test_a_mistake_stops_it_before_any_write(machine, arguments, variables, said):
    machine.add_client("codex")
    done = machine.install(*arguments, **variables)
    assert done.exit_code == 2 and said in done.stderr
    assert machine.files() == {} and not (machine.folder / "calls").exists()


def test_a_linked_agents_file_stays_a_link_with_its_mode(machine):
    real = machine.project / "CLAUDE.md"
    real.write_text("Mine")
    real.chmod(0o640)
    machine.agents.symlink_to("CLAUDE.md")
    machine.install("dev")
    assert machine.agents.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert real.read_text().startswith("Mine\n\n<!-- logic-mcp:begin")


def test_a_write_that_fails_half_way_is_undone(machine):
    mine = b"## Logic MCP\n\n## Mine\n" + b"Keep\n" * 100
    machine.agents.write_bytes(mine)
    done = subprocess.run(
        [COMMAND, "install", "dev"],
        cwd=machine.project,
        env=environment(machine.folder / "store", PATH=str(machine.programs), PYTHONDONTWRITEBYTECODE="1"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(mine) + 50, len(mine) + 50)),
        capture_output=True,
        timeout=120,
    )
    assert done.returncode == 2 and b"AGENTS.md" in done.stderr and machine.agents.read_bytes() == mine


def test_the_manifest_is_not_written_through_a_link(machine):
    other = machine.folder / "other"
    other.write_text("Mine")
    (machine.project / ".logic_mcp_manifest").mkdir()
    (machine.project / ".logic_mcp_manifest/manifest.md").symlink_to(other)
    assert machine.install("dev").exit_code == 2 and other.read_text() == "Mine"


def test_what_an_unmarked_section_said_is_kept(machine):
    machine.agents.write_text("## Logic MCP\nMy own advice\n")
    assert "replaced-section-1.md" in machine.install("dev").stdout
    assert "My own advice" in (machine.project / ".logic_mcp_manifest/replaced-section-1.md").read_text()


def test_the_places_can_be_chosen(machine):
    (machine.folder / "own").mkdir()
    (machine.folder / "own/AGENTS.snippet.md").write_text("Read .logic_mcp_manifest/rules.md", encoding="utf-16")
    machine.install("dev", MANIFEST_SOURCE_DIR="own", MANIFEST_TARGET_DIR="new/copy", AGENTS_FILE="docs/AGENTS.md")
    assert "## Logic MCP\n\nRead ../new/copy/rules.md\n" in (machine.folder / "docs/AGENTS.md").read_text()
    assert os.listdir(machine.folder / "new/copy") == ["AGENTS.snippet.md"] and machine.files() == {}


def test_the_script_works_through_a_link(machine):
    machine.add_client("codex")
    machine.add_client("claude")
    (machine.folder / "install").symlink_to(ROOT / "scripts/install_logic_mcp.sh")
    variables = environment(machine.folder / "store", PATH=f"{machine.programs}{os.pathsep}{os.environ['PATH']}")
    subprocess.run([machine.folder / "install", "dev"], cwd=machine.project, env=variables, check=True, timeout=120)
    assert machine.agents.is_file() and f"codex mcp add logic --url {URL}" in machine.calls()


@pytest.mark.parametrize(
    ("entry", "is_overridden"),
    [
        ('url = "http://127.0.0.1:1/"', True),
        ('command = "x"', True),
        (f'url = "{URL}"', False),
        ("required = true", False),
        (f'url = "{URL}"\nenabled = false', True),
    ],
)
def test_a_projects_own_codex_entry_is_not_called_registered(machine, entry, is_overridden):
    machine.add_client("codex")
    (machine.project / ".codex").mkdir()
    (machine.project / ".codex/config.toml").write_text(f"[mcp_servers.logic]\n{entry}\n")
    done = machine.install("dev")
    assert ("config.toml would override" in done.stderr) == is_overridden == (done.exit_code == 2)
    assert ("Codex: registered" in done.stdout) != is_overridden


@pytest.mark.parametrize("name", ["CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md"])
def test_a_file_that_hides_the_agents_file_gets_the_section_unless_it_imports_it(machine, name):
    file = machine.project / name
    file.parent.mkdir(exist_ok=True)
    ours, other = (f"See @{path}.\n" for path in ("../AGENTS.md", "AGENTS.md")[:: 1 if "/" in name else -1])
    file.write_text(ours)
    assert machine.install("dev").exit_code == 0 and file.read_text() == ours
    file.write_text(other)
    machine.install("dev")
    assert file.read_text().startswith(f"{other}\n<!-- logic-mcp:begin")
    assert "## Logic MCP" in machine.agents.read_text()


def test_a_codex_home_in_the_project_overrides_nothing(machine, monkeypatch):
    machine.add_client("codex")
    (machine.project / ".codex").mkdir()
    (machine.project / ".codex/config.toml").write_text('[mcp_servers.logic]\ncommand = "x"\n')
    monkeypatch.setenv("CODEX_HOME", str(machine.project / ".codex"))
    assert "Codex: registered" in machine.install("dev").stdout


def test_gemini_is_registered_once_and_told_of_the_server(machine):
    machine.add_client("gemini")
    machine.install("dev")
    assert machine.calls() == [f"gemini mcp add --transport http logic {URL}"]
    assert "## Logic MCP" in (machine.project / "GEMINI.md").read_text()
    (machine.project / "GEMINI.md").unlink()
    (machine.project / ".gemini").mkdir()
    settings = {"context": {"fileName": ["AGENTS.md"]}, "mcpServers": {"logic": {"url": URL}}}
    (machine.project / ".gemini/settings.json").write_text("// Mine\n" + json.dumps(settings))
    assert "Gemini CLI: already registered" in machine.install("dev").stdout
    assert not (machine.project / "GEMINI.md").exists()


def test_a_folder_that_gemini_does_not_trust_is_left_to_the_user(machine):
    machine.add_client("gemini", "echo 'Error: Cannot modify settings in an untrusted workspace.' >&2; exit 1")
    done = machine.install("dev")
    assert done.exit_code == 0 and "does not trust this folder" in done.stdout and len(machine.calls()) == 1


def test_hooks_join_the_users_own_and_follow_a_new_session(machine):
    for name in ("codex", "claude", "gemini"):
        machine.add_client(name)
    file, mine = machine.project / ".claude/settings.json", {"matcher": "Edit", "hooks": [{"command": "./tidy é"}]}
    file.parent.mkdir()
    text = json.dumps({"model": "mine", "hooks": {"PostToolUse": [mine]}}, indent="\t", ensure_ascii=False)
    file.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert "/hooks" in machine.install("dev", "--hooks").stdout
    before = machine.files()
    assert machine.install("dev", "--hooks").stdout.count("hooks already in") == 3 and machine.files() == before
    assert file.read_bytes().startswith('{\r\n\t"model": "mine",'.encode("utf-8-sig"))

    machine.install("next", "--hooks", "--store", "my store")
    first, ours = json.loads(file.read_bytes())["hooks"]["PostToolUse"]
    wanted = [COMMAND, "hook", "--session", "next", "--store", str(machine.folder / "my store")]
    assert first == mine and shlex.split(ours["hooks"][0]["command"]) == wanted
    gemini = json.loads((machine.project / ".gemini/settings.json").read_text())["hooks"]
    assert gemini == {event: [ours] for event in ("SessionStart", "AfterTool", "AfterAgent")}

    file.with_name("settings.local.json").write_text('{"disableAllHooks": true}')
    assert "settings.local.json sets disableAllHooks" in machine.install("next", "--hooks").stderr


@pytest.mark.parametrize("text", ["{oops", "// Mine\n{}", "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}'])
def test_settings_that_do_not_parse_are_named_and_left(machine, text):
    machine.add_client("claude")
    machine.add_client("codex")
    file = machine.project / ".claude/settings.json"
    file.parent.mkdir()
    file.write_text(text)
    done = machine.install("dev", "--hooks")
    assert done.exit_code == 2 and str(file) in done.stderr and file.read_text() == text
    assert (machine.project / ".codex/hooks.json").exists() and not (machine.project / ".gemini").exists()
