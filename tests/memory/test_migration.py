"""Migrating the memory database of format 1, which the first release wrote."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from logic_actors.limits import Limits
from logic_actors.memory.admin import backup_memory, examine_memory
from logic_actors.memory.database import open_database
from logic_actors.memory.db.files import empty_database
from logic_actors.memory.stored_text import fingerprint
from tests.actors.test_memory import database, full_disk
from tests.support.service import open_agent

FIXTURE = Path(__file__).parent.parent / "fixtures/store-format-1"

# Each child dies before one more statement than the last did, until one gets to the end.
KILLER = """
import itertools, os, shutil, signal, sys
from pathlib import Path
from logic_actors.limits import Limits
from logic_actors.memory.database import Database, open_database

for step in itertools.count():
    store = Path(sys.argv[2], str(step))
    shutil.copytree(sys.argv[1], store)
    if not os.fork():
        execute, steps = Database.execute, itertools.count()

        def dying(db, *arguments):
            if next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            # Without a cache, each statement's pages go to the log at once, as a large migration's would.
            execute(db, "PRAGMA cache_size = 1")
            return execute(db, *arguments)

        Database.execute = dying
        with open_database(store, Limits()):
            os._exit(0)
    if os.wait()[1] == 0:
        break
"""
OPENER = """
import sys
from pathlib import Path
from logic_actors.limits import Limits
from logic_actors.memory.database import open_database
from logic_actors.memory.facts.curation import remember
from logic_actors.memory.facts.records import MemoryKind

print(flush=True)
input()
with open_database(Path(sys.argv[1]), Limits(lock_seconds=50)) as db:
    remember(db, 1, MemoryKind.FACT, sys.argv[2], "test")
"""


@pytest.fixture
def store(tmp_path):
    copy = shutil.copytree(FIXTURE / ".memory", tmp_path / "store/.memory")
    for path in [copy, *copy.iterdir()]:
        path.chmod(0o700 if path.is_dir() else 0o600)
    return copy.parent


def contents(store):
    with closing(sqlite3.connect(database(store))) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0], list(connection.iterdump())


def migrated(store):
    with open_database(store, Limits()):
        pass
    return contents(store)


def layout(connection):
    objects = connection.execute("SELECT type, name, sql FROM sqlite_master ORDER BY name").fetchall()
    columns = "SELECT name, type, [notnull], dflt_value, pk FROM pragma_table_info(?)"
    return [
        (name, list(map(tuple, connection.execute(columns, (name,)))) if type == "table" else sql)
        for type, name, sql in objects
    ]


def test_it_ends_with_the_layout_of_a_new_database_and_every_text(store):
    texts = ["SELECT * FROM memories", "SELECT * FROM projects", "SELECT id, checkpoint, text, claim FROM entries"]
    with closing(sqlite3.connect(database(store))) as connection, closing(empty_database()) as new:
        before = [connection.execute(sql).fetchall() for sql in texts]
        assert migrated(store)[0] == 2
        assert [connection.execute(sql).fetchall() for sql in texts] == before and layout(connection) == layout(new)


async def test_old_checkpoints_become_tasks_and_all_their_entries_can_be_found(store):
    with closing(sqlite3.connect(database(store))) as old, old:
        for id, task, successor, step in [(50, "Fix the export", "", "Old"), (51, "", "Bo", "Strip the mark")]:
            old.execute(
                "INSERT INTO checkpoints VALUES (?, 1, ?, 'ada', 'run', ?, 0, NULL, '', NULL, '', ?, ?, '', ?, '')",
                (id, id, successor, fingerprint(task), task, step),
            )
            for kind, text in [("notes", "The ledger rounds down"), ("blockers", f"No sample {id}")]:
                old.execute(
                    "INSERT INTO entries (checkpoint, project, kind, agent, conversation, time, text)"
                    " VALUES (?, 1, ?, 'ada', 'run', ?, ?)",
                    (id, kind, id, text),
                )
    async with open_agent(store) as agent:
        pack = (await agent.ok("resume", project="shop", agent="bo"))["text"]
        assert "Next step: Strip the mark\nTask: Fix the export" in pack and "50 (not mentioned since" in pack
        assert (await agent.ok("context", project="shop", task="strip a mark"))["checkpoint"] == 51
        assert (await agent.ok("recall", project="shop", query="ledger"))["text"].count("rounds down") == 1


def test_a_kill_at_any_step_leaves_one_format_whole_and_the_next_process_finishes(store, tmp_path):
    subprocess.run([sys.executable, "-c", KILLER, store, tmp_path / "kills"], check=True)
    killed = list((tmp_path / "kills").iterdir())
    old, new = contents(store), migrated(store)
    assert len(killed) > 40 and old != new
    for copy in killed:
        assert contents(copy) in (old, new) and migrated(copy) == new, copy


async def test_processes_that_open_it_at_once_all_write(store):
    pipes, words = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}, ["quokka", "wombat", "numbat"]
    openers = [subprocess.Popen([sys.executable, "-c", OPENER, store, word], **pipes) for word in words]
    assert all(opener.stdout.readline() for opener in openers)
    assert all(opener.stdin.write(b"\n") for opener in openers)
    assert [(opener.communicate(), opener.returncode)[1] for opener in openers] == [0, 0, 0]
    async with open_agent(store) as agent:
        assert len((await agent.ok("recall", project="shop", query=" ".join(words)))["ids"]) == 3
    assert examine_memory(store) == []


@pytest.mark.parametrize(
    "write",
    [
        "INSERT INTO memory_events (time, change, memory) VALUES (0, 'added', 9)",
        "INSERT INTO entries (project, kind, agent, conversation, time, text) VALUES (1, 'notes', 'a', 'c', 0, 'x')",
        "INSERT INTO checkpoints (project, time) VALUES (1, 0)",
    ],
)
def test_a_write_of_the_old_format_that_waited_for_the_migration_fails(store, write):
    with closing(sqlite3.connect(database(store))) as old:
        assert old.execute("PRAGMA user_version").fetchone() == (1,)
        migrated(store)
        with pytest.raises(sqlite3.IntegrityError, match="newer format"):
            old.execute(write)


async def test_a_full_disk_leaves_it_unmigrated_and_readable(store):
    before = contents(store)
    async with open_agent(store) as agent:
        await agent.ok("logic_list")
        with full_disk():
            read = await agent.call("resume", project="shop")
            refused = await agent.call("remember", project="shop", text="Restores are manual")
        assert "Add jitter" in read["result"]["text"] and refused["error"]["code"] == "E_STORE"
        assert contents(store) == before
        assert (await agent.ok("remember", project="shop", text="Restores are manual"))["status"] == "stored"


def test_neither_backup_nor_doctor_migrates(store, tmp_path):
    before = contents(store)
    assert examine_memory(store) == [] and backup_memory(store, tmp_path / "copy")
    assert contents(store) == contents(tmp_path / "copy") == before
