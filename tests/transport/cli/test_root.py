"""What all commands share, and `call`."""

import json
from importlib import metadata

import pytest
from click.testing import CliRunner

from tests.support.server import audit_lines, cli
from transport.cli import COMMANDS, main


def test_help_and_version_import_nothing_heavy(tmp_path):
    done = cli(tmp_path / "store", "--help", PYTHONPROFILEIMPORTTIME="1")
    assert all(f"\n  {name} " in done.stdout for name in COMMANDS)
    assert not {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()} & {"trio", "pydantic", "rich"}
    assert CliRunner().invoke(main, ["--version"]).output == f"logic-actors {metadata.version('logic-actors')}\n"


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "sidecar"])
def test_every_command_takes_a_store(name):
    command = main.get_command(None, name)
    for leaf in getattr(command, "commands", {name: command}).values():
        assert any("--store" in option.opts for option in leaf.params), leaf.name


@pytest.mark.parametrize(
    ("arguments", "env", "named"),
    [
        (["call", "logic_list", "{limit: 1}"], {}, "column 2"),
        (["call", "logic_list", "--session", "../x"], {}, "'../x'"),
        (["call", "logic_list", "--store", "file"], {}, "is a file"),
        (["call", "logic_list"], {"LOGIC_LIMIT_SOLVE_SECONDS": "soon"}, "LOGIC_LIMIT_SOLVE_SECONDS"),
        (["serve", "--tools", "logik"], {}, "logic"),
        (["serve", "--require-token", "--no-auth"], {}, "not both"),
        (["serve", "--allow-host", "https://a.test/"], {}, "not a host"),
        (["serve"], {"LOGIC_HTTP_PORT": "http"}, "--port"),
        (["mcp", "serve", "--port", "0"], {}, "--http"),
        (["token", "--store", "file/below"], {}, "file/below"),
        (["token"], {"LOGIC_TOKEN": "sécret"}, "ASCII"),
        (["sessions", "delete", "absent"], {}, "absent"),
        (["backup", "copy"], {}, "no store"),
    ],
)
def test_a_mistake_is_one_message_and_exit_2(tmp_path, monkeypatch, arguments, env, named):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    done = CliRunner().invoke(main, arguments, env={"LOGIC_STORE": "store"} | env)
    assert (done.exit_code, done.stdout) == (2, "") and named in done.stderr, done.output


def test_the_store_is_the_flag_the_variable_the_local_folder_or_the_users(tmp_path, monkeypatch):
    def made_by(*flags, variable=""):
        before = set(tmp_path.rglob(".token"))
        CliRunner().invoke(main, ["token", *flags], env=home | {"LOGIC_STORE": variable}, catch_exceptions=False)
        [token] = set(tmp_path.rglob(".token")) - before
        return token.parent.name

    home = {"HOME": str(tmp_path), "XDG_DATA_HOME": None, "LOGIC_TOKEN": None}
    monkeypatch.chdir(tmp_path)
    assert made_by() == "logic-actors"
    (tmp_path / "logic_store").mkdir()
    assert made_by("--store", "flag", variable="variable") == "flag"
    assert made_by(variable="variable") == "variable"
    assert made_by() == "logic_store"


def test_the_help_of_call_lists_the_tools():
    assert "\n  logic_check " in CliRunner().invoke(main, ["call", "--help"]).output


def test_call_prints_the_envelope_and_uses_the_projects_session(tmp_path):
    store, project = tmp_path / "store", tmp_path / "web shop"
    (project / ".git").mkdir(parents=True)
    rule = json.dumps({"id": "größe", "rule": "x > 1", "motivation": "Why"})
    stored = cli(store, "call", "logic_set_rule", "-", input=rule, cwd=project, PYTHONIOENCODING="ascii")
    missing = cli(store, "call", "logic_read", '{"id": "grösse"}', cwd=project, PYTHONIOENCODING="ascii")
    assert (stored.returncode, missing.returncode) == (0, 1)
    assert [line["response"] for line in audit_lines(store / "web_shop")] == [
        json.loads(done.stdout) for done in (stored, missing)
    ]
