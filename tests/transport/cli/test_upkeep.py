"""`sessions`, `backup` and `doctor`."""

import json
import os
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from logic_actors.admin import doctor
from tests.support.server import Server, cli, wait_for
from transport.cli import main


def run(store, *arguments, **env):
    return CliRunner().invoke(main, [*map(str, arguments), "--store", str(store)], env=env, catch_exceptions=False)


@pytest.fixture(scope="module")
def sound_store(tmp_path_factory):
    store = tmp_path_factory.mktemp("sound") / "store"
    for tool, arguments in [
        ("logic_set_rule", {"id": "r", "rule": "x > 0", "motivation": "Why"}),
        ("remember", {"text": "Backups run nightly", "project": "p"}),
    ]:
        assert run(store, "call", tool, json.dumps(arguments), "--session", "shop").exit_code == 0
    return store


@pytest.fixture
def store(sound_store, tmp_path):
    return shutil.copytree(sound_store, tmp_path / "store")


def test_sessions_are_listed_and_a_deleted_one_stays_deleted_under_a_running_server(server):
    client = server.session()
    client.rules(old="x > 0")
    assert client.name in run(server.store, "sessions", "list").stdout
    assert client.name in [row["id"] for row in json.loads(run(server.store, "sessions", "list", "--json").stdout)]
    assert run(server.store, "sessions", "delete", client.name).exit_code == 0
    assert not client.folder.exists()
    client.rules(new="x > 1")
    assert client.ids() == ["new"]


def test_a_backup_taken_during_writes_is_a_whole_private_store(server, tmp_path):
    client, acknowledged, done = server.session(), [], threading.Event()
    memory = client.ok("remember", text="Restores are rehearsed monthly")["id"]

    def write():
        while not done.wait(0.01):
            k = len(acknowledged)
            ops = [{"op": "set_rule", "id": f"{k}{half}", "rule": f"x{k} > 0"} for half in "ab"]
            acknowledged.append(client.ok("logic_apply", ops=ops, motivation="Why"))

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write)
        try:
            before = wait_for(lambda: len(acknowledged))
            assert cli(server.store, "backup", tmp_path / "copy").returncode == 0
        finally:
            done.set()
        writer.result()

    assert not [path for path in (tmp_path / "copy").rglob("*") if path.stat().st_mode & 0o077]
    copy = Server(tmp_path / "copy", "--require-token")
    try:
        restored = copy.session(client.name, token=run(server.store, "token").stdout.strip())
        revision = restored.ok("logic_history")["revision"]
        assert revision >= before and set(restored.ids()) == {f"{k}{half}" for k in range(revision) for half in "ab"}
        assert restored.ok("recall", query="restores")["ids"] == [memory]
    finally:
        copy.stop()


def test_a_backup_overwrites_nothing_and_stays_out_of_the_store(store, tmp_path):
    for target, reason in ((tmp_path, "not empty"), (store / "copy", "inside the store")):
        done = run(store, "backup", target)
        assert done.exit_code == 2 and reason in done.stderr


def test_a_backup_goes_on_past_what_it_cannot_read_and_names_it(store, tmp_path):
    shutil.copytree(store / "shop", store / "broken")
    (store / "broken/journal.jsonl").unlink()
    (store / "broken/journal.jsonl").mkdir()
    (store / ".memory/memory.db").write_bytes(b"ruined\n" * 1000)
    done = run(store, "backup", tmp_path / "copy")
    assert done.exit_code == 2 and all(part in done.stderr for part in ("1 session,", "broken/journal", "memory.db"))
    assert (tmp_path / "copy/shop/journal.jsonl").exists() and not (tmp_path / "copy/broken").exists()
    assert "did not finish" in run(tmp_path / "copy", "doctor").stdout


def test_an_interrupted_backup_is_refused_until_its_marker_is_deleted(store, tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    copy = tmp_path / "copy"
    monkeypatch.setattr("logic_actors.admin.backup.backup_sessions", interrupt)
    assert run(store, "backup", copy).exit_code != 0
    for command, code in ((["doctor"], 1), (["sessions", "list"], 2), (["backup", tmp_path / "second"], 2)):
        done = run(copy, *command)
        assert done.exit_code == code and "did not finish" in done.output
    (copy / ".unfinished-backup").unlink()
    assert run(copy, "sessions", "list").exit_code == 0


def test_doctor_finds_a_sound_store_and_an_absent_one_sound(store, tmp_path):
    for folder in (store, tmp_path / "absent"):
        done = run(folder, "doctor")
        assert done.exit_code == 0 and "FAIL" not in done.stdout, done.stdout
        assert f"SQLite: {sqlite3.sqlite_version}" in done.stdout
    assert not (tmp_path / "absent").exists()


def test_doctor_names_every_problem_with_advice_and_changes_nothing(store, monkeypatch):
    ruined = [store / "shop/session.json", store / "shop/journal.jsonl", store / ".memory/memory.db"]
    for file in ruined:
        file.write_bytes(b"ruined\n" * 1000)
    (store / "shop/log.jsonl").chmod(0o644)
    (store / ".token").touch(0o600)
    full = os.statvfs_result((4096, 4096, 1000, 0, 0, 0, 0, 0, 0, 255))
    monkeypatch.setattr(doctor.os, "statvfs", lambda folder: full)

    done = run(store, "doctor", "--json", LOGOS_TOOLS="logik", LOGIC_LIMIT_SOLVER_BYTES="1000")
    problems = json.loads(done.stdout)["problems"]
    assert done.exit_code == 1 and all(problem["advice"] for problem in problems)
    checks = {"settings", "permissions", "free space", "token", "sessions", "memory", "solver"}
    assert {problem["check"] for problem in problems} == checks
    assert all(file.read_bytes() == b"ruined\n" * 1000 for file in ruined)


def test_doctor_reports_each_bad_limit(store):
    done = run(store, "doctor", LOGIC_LIMIT_BODY="1", LOGIC_LIMIT_LOG_FILES="-1")
    assert done.exit_code == 1 and "LOGIC_LIMIT_BODY is not a limit" in done.stdout and "'-1'" in done.stdout
    assert "LOGIC_LIMIT_SOLVE_MAX_SECONDS" in run(store, "doctor", LOGIC_LIMIT_SOLVE_SECONDS="99").stdout


@pytest.mark.parametrize(
    ("entry", "is_dropped"),
    [
        ('command = "logic-actors"', True),
        ('command = "logic-actors"\nenv_vars = ["LOGIC_STORE"]', False),
        ('command = "logic-actors"\nargs = ["mcp", "serve", "--store", "/s"]', False),
        ('url = "http://127.0.0.1:8765/sessions/dev/"', False),
    ],
)
def test_doctor_finds_a_variable_that_codex_would_drop(tmp_path, entry, is_dropped):
    (tmp_path / "config.toml").write_text(f"[mcp_servers.logic]\n{entry}\n")
    _, problems = next(doctor.examine(tmp_path, {"CODEX_HOME": str(tmp_path), "LOGIC_STORE": "/s"}))
    assert ["without LOGIC_STORE" in problem.what for problem in problems] == [True] * is_dropped
