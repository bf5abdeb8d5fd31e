"""The memory database on a real disk: shared by processes, and faulty."""

import random
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest
import trio

from logic_actors.errors import ToolError
from logic_actors.limits import Limits
from logic_actors.memory.admin import backup_memory, examine_memory
from logic_actors.memory.database import open_database
from logic_actors.memory.db.erasure import erase_deleted, finish_erasures
from logic_actors.memory.facts.curation import forget
from logic_actors.memory.facts.records import index_memory, list_memories
from tests.support.service import open_agent

WRITER = """
import sys, trio
from pathlib import Path
from logic_actors.actors.service import open_service
from logic_actors.caller import Caller
from logic_actors.limits import Limits

async def main(name):
    async with open_service(Path(sys.argv[1]), Limits(lock_seconds=50)) as service:
        print(flush=True)
        input()
        for number in range(20):
            for tool, text in (("remember", f"{name}{number}x"), ("remember", "shared"), ("note_progress", name)):
                reply = await service.call(Caller(name, project="p"), tool, {"text": text})
                assert reply["ok"], reply
        print(flush=True)
        input()

trio.run(main, sys.argv[2])
"""


def database(store):
    return store / ".memory/memory.db"


async def stock(store):
    async with open_agent(store) as agent:
        await agent.ok("remember", text="Backups run nightly", project="p")


@contextmanager
def full_disk():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


async def test_processes_that_write_at_once_and_are_killed_lose_nothing(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, tmp_path, name], **pipes) for name in ("ada", "bob")]
    try:
        assert all(writer.stdout.readline() for writer in writers)
        assert all(writer.stdin.write(b"\n") for writer in writers)
        assert all(writer.stdout.readline() for writer in writers)
    finally:
        for writer in writers:
            writer.kill()
            writer.communicate()
    async with open_agent(tmp_path) as agent:
        assert "41 memories, 40 open notes" in (await agent.ok("list_projects"))["text"]
    assert examine_memory(tmp_path) == []


async def test_reading_creates_nothing_and_writing_is_private(agent):
    folder = database(agent.service.store).parent
    await agent.ok("resume")
    assert not folder.exists()
    await agent.ok("remember", text="Backups run nightly")
    assert [path.name for path in (folder, *folder.iterdir()) if path.stat().st_mode & 0o077] == []


def make_newer(file):
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA user_version = 99")


DAMAGE = {
    "garbage": (lambda file: file.write_bytes(b"not a database" * 500), "damaged"),
    "cut short": (lambda file: file.write_bytes(file.read_bytes()[:9000]), "damaged"),
    "zeroed": (lambda file: file.write_bytes(file.read_bytes()[:4096].ljust(file.stat().st_size, b"\0")), "damaged"),
    "schema garbled": (
        lambda file: file.write_bytes(file.read_bytes().replace(b"CREATE T", b"CREATE \xd4")),
        "damaged",
    ),
    "emptied": (lambda file: file.write_bytes(b""), "emptied"),
    "missing": (lambda file: file.unlink(), "missing"),
    "newer": (make_newer, "format 99"),
}


@pytest.mark.parametrize("damage", DAMAGE)
async def test_damage_is_never_read_as_empty_nor_destroyed(tmp_path, damage):
    await stock(tmp_path)
    file, (spoil, complaint) = database(tmp_path), DAMAGE[damage]
    sound = file.read_bytes()
    spoil(file)
    spoilt = file.exists() and file.read_bytes()
    async with open_agent(tmp_path) as agent:
        for tool, arguments in (("recall", {"query": "backups"}), ("remember", {"text": "More"})):
            error = await agent.error(tool, project="p", **arguments)
            assert error["code"] == "E_STORE" and str(file) in error["message"] and complaint in error["message"]
        await agent.ok("logic_list")
        assert (file.exists() and file.read_bytes()) == spoilt and len(examine_memory(tmp_path)) == 1
        file.write_bytes(sound)
        assert (await agent.ok("recall", query="backups", project="p"))["ids"] == [1]


async def test_a_write_soon_depends_on_the_log_no_longer(agent):
    await agent.ok("remember", text="Backups run nightly", project="p")
    file = database(agent.service.store)
    with trio.fail_after(60):
        while file.with_name("memory.db-wal").stat().st_size:
            await trio.sleep(0.05)
    assert subprocess.run(["grep", "-qa", "nightly", file]).returncode == 0


async def test_a_file_that_goes_while_it_is_open_takes_no_write(agent):
    await agent.ok("remember", text="Backups run nightly")
    database(agent.service.store).unlink()
    assert (await agent.error("remember", text="Lost"))["code"] == "E_STORE"
    shutil.rmtree(database(agent.service.store).parent)
    assert (await agent.ok("remember", text="A fresh start"))["id"] == 1


@pytest.mark.parametrize("already_open", [True, False])
async def test_a_full_disk_refuses_writes_and_still_reads(tmp_path, already_open):
    await stock(tmp_path)
    async with open_agent(tmp_path) as agent:
        await agent.ok("list_projects" if already_open else "logic_list")
        with full_disk():
            refused = await agent.call("remember", text="Restores are manual", project="p")
            read = await agent.call("recall", query="backups restores", project="p")
        assert refused["error"]["code"] == "E_STORE" and read["result"]["ids"] == [1]
        assert (await agent.ok("remember", text="Restores are manual", project="p"))["status"] == "stored"


async def test_a_held_lock_is_busy_and_does_not_stop_reads(tmp_path):
    await stock(tmp_path)
    async with open_agent(tmp_path, lock_seconds=0.05) as agent:
        with closing(sqlite3.connect(database(tmp_path))) as other:
            other.execute("BEGIN IMMEDIATE")
            assert (await agent.error("remember", text="More"))["code"] == "E_BUSY"
            assert (await agent.ok("list_memories"))["ids"] == [1]


def holds(store, word):
    # Read by another process: closing the file here would drop this one's locks on it.
    return subprocess.run(["grep", "-rqa", word, store / ".memory"]).returncode == 0


async def test_forgetting_erases_every_version_from_the_files(agent):
    first = (await agent.ok("remember", text="The codename is quokkazan " + "padding " * 2000))["id"]
    for number in range(60):
        await agent.ok("remember", text=f"filler{number}x")
    last = (await agent.ok("correct", id=first, text="The codename is wombatrix"))["id"]
    assert holds(agent.service.store, "quokkazan")
    assert "1 earlier version" in (await agent.ok("forget", id=last))["text"]
    assert not holds(agent.service.store, "quokkazan\\|wombatrix\\|codenam")
    assert "filler7x" in (await agent.ok("recall", query="filler7x", limit=1))["text"]


def test_forgetting_erases_the_copies_that_moving_rows_between_pages_left_behind(tmp_path):
    """`secure_delete` misses these. The memories whose text is in the file most often are the ones forgotten."""
    chance = random.Random(1)
    words = ["".join(chance.choices("bcdfghjkmnpqrtvwxz", k=14)) for _ in range(400)]
    with open_database(tmp_path, Limits()) as db:
        with db.writing():
            for word in words:
                text = word.upper() + " ~" * chance.randrange(500)
                db.insert(
                    "memories", kind="fact", text=text, fingerprint=bytes(16), status="live", agent="ada", time=1.5
                )
            # Deletions make SQLite merge pages.
            db.executemany("DELETE FROM memories WHERE id = ?", [(id,) for id in chance.sample(range(1, 401), 200)])
            for memory in list_memories(db):
                index_memory(db, memory)
        db.fold_log()
        before = db.files.database.read_bytes()
        copies = {id: before.count(words[id - 1].upper().encode()) for (id,) in db.execute("SELECT id FROM memories")}
        for id in sorted(copies, key=copies.get)[-5:]:
            assert copies[id] and forget(db, id).erased
            end = words[id - 1][4:]  # The word index is in lower case, and drops a start that two words share.
            assert not holds(tmp_path, end) and not holds(tmp_path, end.upper())


async def test_an_erasure_that_a_reader_holds_up_is_owned_up_to_and_finished_later(tmp_path):
    await stock(tmp_path)
    async with open_agent(tmp_path, lock_seconds=0.05) as agent:
        with closing(sqlite3.connect(database(tmp_path))) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM memories").fetchall()
            assert "W_NOT_ERASED" in await agent.warnings("forget", id=1)
        assert len(examine_memory(tmp_path)) == 1
        await agent.ok("note_progress", text="Carrying on")
        assert not holds(tmp_path, "nightl") and examine_memory(tmp_path) == []


async def test_a_backup_holds_what_is_still_in_the_log(agent, tmp_path):
    assert not backup_memory(agent.service.store, tmp_path / "empty")
    await agent.ok("remember", text="Backups run nightly", project="p")
    assert backup_memory(agent.service.store, tmp_path / "copy")
    async with open_agent(tmp_path / "copy") as restored:
        assert (await restored.ok("recall", query="backup", project="p"))["ids"] == [1]


def test_nothing_is_written_or_checkpointed_while_another_process_holds_the_write_lock(tmp_path):
    """A commit that overlaps a checkpoint can meet SQLite's WAL-reset bug."""
    limits = Limits(lock_seconds=0.05)
    with open_database(tmp_path, limits) as db, open_database(tmp_path, limits) as other:
        with db.writing():
            db.execute("INSERT INTO pending_erasures DEFAULT VALUES")
            with pytest.raises(ToolError, match="has held"), other.write_lock(0):
                pass
        statements = []
        db.connection.set_trace_callback(statements.append)
        with other.write_lock(0):
            with pytest.raises(ToolError, match="has held"), db.writing():
                pass
            with pytest.raises(ToolError, match="has held"):
                db.fold_log()
            finish_erasures(db)
            assert not erase_deleted(db)
        assert [sql for sql in statements if not sql.startswith(("SELECT", "PRAGMA busy_timeout"))] == []
        assert db.has_unfolded_writes and erase_deleted(db)
