"""A session's actor over real files and a real solver: other processes, faults, cancellation and snapshots."""

import json
import os
import random
import threading
from contextlib import closing
from operator import methodcaller

import pytest
import trio

from logic_actors.errors import ToolError
from logic_actors.store.disk import Disk
from logic_actors.store.lock import FileLock
from logic_actors.store.paths import SessionPaths
from tests.support.disks import FaultyDisk
from tests.support.service import WHY, Agent, open_agent

HARD = "a*a*a + b*b*b + c*c*c == 33"


async def until(condition):
    with trio.fail_after(30):
        while not condition():
            await trio.sleep(0.02)


def snapshot_revision(agent):
    snapshot = agent.folder / "session.json"
    return json.loads(snapshot.read_text())["revision"] if snapshot.exists() else None


async def status(agent, **facts):
    return (await agent.ok("logic_check", hypothesis={"facts": facts}, detail_level="minimal"))["baseline"]["status"]


async def test_two_processes_lose_nothing_and_see_trims_and_deletions(tmp_path):
    async def write(agent, letter):
        await agent.rules(**{f"{letter}{number}": f"{letter} > {number}" for number in range(15)})

    async with open_agent(tmp_path) as one, open_agent(tmp_path) as two:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(write, one, "x")
            nursery.start_soon(write, two, "y")
        assert len(await one.ids()) == len(await two.ids()) == 30 and await status(one, y=14) == "unsat"

        def kept():
            return len((one.folder / "journal.jsonl").read_bytes().splitlines()) - 1

        # Loading the session can start a trim too, so the cut falls either before this write or after it.
        async with open_agent(tmp_path, history_revisions=5) as third:
            await third.rules(y0="y > 99")
            await until(lambda: kept() in (5, 6))
        assert await status(two, y=50) == "unsat"
        revisions = [entry["revision"] for entry in (await two.ok("logic_history"))["entries"]]
        assert revisions == [31, 30, 29, 28, 27, 26][: kept()]

        await two.rules(doomed="z > 0")
        assert await one.service.delete_session("test") and not await one.service.delete_session("test")
        await one.rules(fresh="y < 0")
        assert await two.ids() == ["fresh"] and await status(two, y=-1) == "sat"
    assert json.loads((one.folder / "session.json").read_text())["rules"].keys() == {"fresh"}


async def test_a_deleted_session_is_not_brought_back_by_a_late_snapshot(tmp_path):
    async with open_agent(tmp_path) as one, open_agent(tmp_path) as two:
        await one.rules(a="x > 0")
        assert [session.id for session in await two.service.sessions()] == ["test"]
        await two.service.delete_session("test")
        assert os.listdir(tmp_path) == [".locks"] and await two.ids() == []
    assert os.listdir(one.folder) == ["log.jsonl"]


@pytest.mark.parametrize("damage", [None, b"", b"x > 0"], ids=["removed", "emptied", "altered"])
async def test_a_journal_damaged_before_the_snapshot_is_made_up_for_from_memory(agent, damage):
    await agent.rules(a="x > 0", b="x < 9")
    journal = agent.folder / "journal.jsonl"
    if damage is None:
        journal.unlink()
    else:
        journal.write_bytes(damage and journal.read_bytes().replace(damage, b"x > 5"))
    await agent.rules(c="x != 3")
    async with open_agent(agent.service.store) as other:
        assert await other.ids() == ["a", "b", "c"] and await status(other, x=1) == "sat"


async def test_a_held_lock_makes_a_write_busy_and_lets_reads_go_on(tmp_path):
    async with open_agent(tmp_path, lock_seconds=0.05) as agent:
        await agent.rules(a="x > 0")
        with FileLock(SessionPaths(tmp_path, "test").lock, 5):
            assert (await agent.error("logic_remove_rule", id="a"))["code"] == "E_BUSY"
            assert await agent.ids() == ["a"]


async def test_a_full_disk_changes_nothing_even_in_the_solver(tmp_path):
    with closing(FaultyDisk(tmp_path)) as disk:
        async with open_agent(tmp_path / "store", disk=disk) as agent:
            await agent.rules(kept="x > 0")
            write, disk.write = disk.write, lambda *arguments: os.write(-1, b"")
            error = await agent.error("logic_set_rule", id="lost", rule="x < 0", motivation=WHY)
            assert error["code"] == "E_STORE" and error["details"]["file"].endswith("journal.jsonl")
            assert await agent.ids() == ["kept"] and await status(agent, x=1) == "sat"
            disk.write = write
            await agent.rules(after="x < 9")
            assert await status(agent, x=1) == "sat"


async def test_a_damaged_session_refuses_until_it_is_mended_while_memory_and_others_go_on(tmp_path):
    async with open_agent(tmp_path) as agent:
        await agent.rules(a="x > 0")
    files = {path: path.read_bytes() for path in (agent.folder / "session.json", agent.folder / "journal.jsonl")}
    for path in files:
        path.write_text("ruined")
    async with open_agent(tmp_path) as agent:
        for tool, arguments in [("logic_list", {}), ("logic_check", {}), ("logic_reset", {"confirm": "reset-session"})]:
            assert (await agent.error(tool, **arguments))["code"] == "E_STORE"
        await agent.ok("remember", text="The build needs Node 20")
        await Agent(agent.service, "other").rules(b="x > 0")
        for path, data in files.items():
            path.write_bytes(data)
        assert await agent.ids() == ["a"]


class StallingDisk(Disk):
    def __init__(self):
        self.reached, self.released = threading.Event(), threading.Event()

    def sync(self, descriptor):
        self.reached.set()
        self.released.wait(30)


@pytest.mark.parametrize("interruption", ["the caller leaves", "the server stops"])
async def test_a_write_that_reached_the_disk_is_finished(tmp_path, interruption):
    disk = StallingDisk()
    async with open_agent(tmp_path, disk=disk) as agent, trio.open_nursery() as nursery:
        nursery.start_soon(lambda: agent.rules(a="x > 0"))
        await until(disk.reached.is_set)
        if interruption == "the caller leaves":
            nursery.cancel_scope.cancel()
        else:
            agent.service.begin_shutdown()
        disk.released.set()
    assert snapshot_revision(agent) == 1
    assert json.loads((agent.folder / "log.jsonl").read_text())["response"]["ok"]


async def test_the_snapshot_is_written_during_a_long_solve_and_stopping_ends_the_solve(agent):
    answers = []

    async def ask():
        answers.append(await agent.call("logic_ask", claim=HARD, timeout_ms=50_000))

    await agent.rules(r="x > 0")
    async with trio.open_nursery() as nursery:
        nursery.start_soon(ask)
        await until(lambda: snapshot_revision(agent) == 1)
        agent.service.begin_shutdown()
    assert answers[0]["error"]["code"] == "E_BUSY"


async def test_a_service_that_is_cancelled_still_writes_its_snapshots(tmp_path):
    with trio.CancelScope() as scope:
        async with open_agent(tmp_path) as agent:
            await agent.rules(a="x > 0")
            scope.cancel()
            await trio.sleep_forever()
    assert snapshot_revision(agent) == 1


async def test_random_edits_crashes_and_restores_match_a_plain_model(tmp_path, seed, rounds):
    async def spoil(session):
        session.model.items.clear()
        raise RuntimeError("a bug")

    rng, past = random.Random(seed), [{}]
    for _ in range(rounds(2, 60)):
        async with open_agent(tmp_path, history_revisions=6) as one, open_agent(tmp_path) as two:
            for step in range(40):
                agent, id, bound = rng.choice([one, two]), f"r{rng.randrange(5)}", rng.randrange(8)
                bounds, choice = dict(past[-1]), rng.random()
                if step % 11 == 10:
                    with pytest.raises(ToolError):
                        await agent.service.visit("test", spoil)
                elif choice < 0.1 and bounds:
                    await agent.ok("logic_reset", confirm="reset-session")
                    bounds = {}
                elif choice < 0.25:
                    revision = rng.randrange(max(0, len(past) - 7), len(past))
                    await agent.ok("logic_apply", restore_revision=revision)
                    bounds = past[revision]
                elif choice < 0.4:
                    assert (await agent.call("logic_remove_rule", id=id))["ok"] == (bounds.pop(id, None) is not None)
                else:
                    dry_run, ops = choice < 0.5, [{"op": "set_rule", "id": id, "rule": f"x > {bound}"}]
                    await agent.ok("logic_apply", ops=ops, motivation=WHY, dry_run=dry_run)
                    bounds |= {} if dry_run else {id: bound}
                if bounds != past[-1]:
                    past.append(bounds)

                reader = rng.choice([one, two])
                assert (await reader.ok("logic_history", limit=1))["revision"] == len(past) - 1
                assert await reader.ids() == sorted(bounds)
                assert (await status(reader, x=bound) == "sat") == all(bound > each for each in bounds.values())
        assert snapshot_revision(one) == len(past) - 1


async def test_ids_are_remembered_as_far_back_as_history_goes(agent):
    await agent.rules(before="x > 0")
    await agent.ok("logic_reset", confirm="reset-session")
    for id in ("first", "second"):
        await agent.rules(**{id: "x > 0"})
        await agent.ok("logic_reset", confirm="reset-session")
        held = await agent.service.visit("test", methodcaller("ever_held", ["before", id, "never"]))
        assert held == {"before", id}


async def test_hundreds_of_sessions_hold_no_descriptors_and_all_files_are_private(agent):
    await agent.rules(a="x > 0")
    await until(lambda: snapshot_revision(agent) == 1)
    before = len(os.listdir("/dev/fd"))
    async with trio.open_nursery() as nursery:
        for number in range(300):
            nursery.start_soon(Agent(agent.service, f"s{number}").ok, "logic_history")
    assert len(os.listdir("/dev/fd")) <= before
    assert not any(path.stat().st_mode & 0o077 for path in [agent.service.store, *agent.service.store.rglob("*")])
