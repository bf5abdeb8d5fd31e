import os
import pty
import subprocess

import pytest

from tests.support.server import COMMAND
from tests.support.terminal import Terminal
from tests.support.transcripts import ClaudeCode, Codex

IMPORT = ("import", "--from", "transcripts")


@pytest.fixture
def person(tmp_path):
    return Terminal(tmp_path / "store")


def test_the_usual_folders_are_read(person):
    assert "No transcript in" in person.ok(*IMPORT)
    ClaudeCode("one").fixed_the_stock().save(person.home / ".claude/projects/-code-depot/one.jsonl")
    file = Codex("two", "/code/mill").user("Grind").save(person.home / ".codex/sessions/2026/02/03/rollout.jsonl")
    file.write_text(file.read_text() + "{broken\n")
    (person.home / ".claude/projects/other.jsonl").write_text('{"type": "summary"}\n')

    assert "Would import 2 transcripts (6 new turns); 1 bad line skipped" in person.ok(*IMPORT, "--dry-run")
    assert not person.store.exists()
    assert [one["id"] for one in person.json(*IMPORT, "--project", "Mill")] == ["two"]
    result = person.run(*IMPORT)
    assert result.exit_code == 0 and "other.jsonl holds no turn" in result.stderr
    assert "Imported 1 transcript (5 new turns); 1 already imported" in result.stdout


def test_a_bad_path_is_one_clear_message(person, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "picture.jsonl").write_bytes(bytes(range(256)))
    os.mkfifo(tmp_path / "pipe")
    faults = {"gone": "does not exist", "empty": "no .jsonl", "picture.jsonl": "holds no turn", "pipe": "neither"}
    for name, fault in faults.items():
        assert fault in person.mistake(*IMPORT, "--path", tmp_path / name)
    assert not person.store.exists()


def test_a_person_sees_the_evidence_and_decides(person, tmp_path):
    ClaudeCode("aaa", folder="").fixed_the_stock().save(tmp_path / "in/a.jsonl")
    Codex("bbb").user("Say \x1b[31m[bold]hi\x9b").save(tmp_path / "in/b.jsonl")
    person.ok(*IMPORT, "--path", tmp_path / "in")
    person.call("ingest_harvest", session="a")
    person.call("ingest_distil", session="a", verified=["Counts\x1b[2J add up (turn 4)"], next="Release")

    listing = person.ok("review", "--candidates")
    assert "Say [bold]hi" in listing and "turn 4 | tool | Bash | ok | pytest tests/test_stock.py" in listing
    assert listing.replace("\n", "").isprintable()
    assert {one["id"]: bool(one["distillation"]) for one in person.json("review", "--candidates")} == {
        "aaa": True,
        "bbb": False,
    }

    assert "--project" in person.mistake("review", "--candidates", "--promote", "a")
    assert "of mill" in person.ok("review", "--candidates", "--promote", "a", "--project", "mill")
    assert "already promoted" in person.mistake("review", "--candidates", "--promote", "a")
    assert "no imported transcript" in person.mistake("review", "--candidates", "--reject", "")
    person.ok("review", "--candidates", "--reject", "b")
    assert "add up" in person.ok("show", "mill")
    assert person.json("review", "--candidates") == []


def test_a_terminal_gets_a_progress_bar(person, tmp_path):
    screen, terminal = pty.openpty()
    command = [COMMAND, *IMPORT, "--path", Codex().user("Go").save(tmp_path / "a.jsonl")]
    env = person.environment | {"TERM": "xterm"}
    done = subprocess.run(command, env=env, stdout=subprocess.PIPE, stderr=terminal, timeout=120, check=True)
    drawn = os.read(screen, 65536)
    os.close(screen), os.close(terminal)
    assert b"Importing" in drawn and b"%" in drawn and b"\x1b" not in done.stdout


def test_each_file_that_is_left_out_is_named(person, tmp_path):
    top = tmp_path / "in"
    left_out = ["b.jsonl.zst", "c.jsonl.gz", "session-1.json", "gone/subagents/agent-2.jsonl"]
    for name in ("a.jsonl", "a/subagents/agent-1.jsonl", *left_out):
        ClaudeCode().fixed_the_stock().save(top / name)
    (top / "dangling.jsonl").symlink_to("nowhere")
    (top / "linked").symlink_to(tmp_path)
    os.mkfifo(top / "pipe.jsonl")
    result = person.run(*IMPORT, "--path", top)
    named = [line.split()[1] for line in result.stderr.splitlines()]
    assert sorted(named) == sorted(str(top / name) for name in (*left_out, "dangling.jsonl", "linked", "pipe.jsonl"))
    assert "Imported 1 transcript" in result.stdout
