"""Nothing acknowledged is lost and nothing is half applied, whichever call fails and whenever the power goes."""

import itertools
import json
import random
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from logic_actors.errors import Code, ToolError
from tests.support.disks import FaultyDisk, PowerCut, Writer

KEEP = 2
NEW = {"new_1": "n > 1", "new_2": "n > 2"}


def filled(store, revisions=2):
    with closing(FaultyDisk(store.parent)) as disk:
        writer = Writer(store, disk)
        for number in range(revisions):
            writer.write(**{f"r{number}": f"x > {number}"})
        writer.compact()
    return writer


def torn(store):
    with filled(store).journal.open("ab") as journal:
        journal.write(b'{"checksum":"12')


def snapshot_alone(store):
    filled(store).journal.unlink()


def ruined_snapshot(store):
    filled(store).snapshot.write_text("ruined")


def ruined_first_line(store):
    journal = filled(store).journal
    journal.write_bytes(journal.read_bytes().replace(b"x > 0", b"x > 9"))


def original(store):
    (store / "s").mkdir(parents=True)
    rule = {"id": "r", "version": 1, "enabled": True, "lang": "pyexpr", "content": "x > 0"}
    (store / "s/session.json").write_text(json.dumps({"rules": {"r": [rule]}}))


STARTS = {
    "nothing": lambda store: None,
    "healthy": filled,
    "due for a trim": lambda store: filled(store, 2 * KEEP),
    "torn": torn,
    "snapshot alone": snapshot_alone,
    "ruined snapshot": ruined_snapshot,
    "ruined first line": ruined_first_line,
    "the original's": original,
}


def attempts(tmp_path, start, **fault):
    """Opens, writes and tidies, with the first call failing, then the second, until none is left to fail."""
    for call in itertools.count(1):
        (root := tmp_path / str(call)).mkdir()
        STARTS[start](root / "store")
        before = Writer(root / "store").rules()
        with closing(FaultyDisk(root)) as disk:
            writer, acknowledged, error = Writer(root / "store", disk, KEEP), False, None
            disk.fail(call, **fault)
            try:
                writer.write(**NEW)
                acknowledged = True
                writer.compact()
            except (ToolError, PowerCut) as raised:
                error = raised
            disk.heal()
            yield disk, writer, before, acknowledged, error
        if not disk.struck:
            assert call > 15
            return


@pytest.mark.parametrize("for_good", [False, True], ids=["once", "for good"])
@pytest.mark.parametrize("start", STARTS)
def test_each_call_fails_in_turn(tmp_path, seed, start, for_good):
    rng = random.Random(seed)
    for disk, writer, before, acknowledged, error in attempts(tmp_path, start, for_good=for_good):
        assert error is None or error.code is Code.STORE
        found = Writer(disk.root / "store").rules()
        if acknowledged:
            assert found == before | NEW
        elif "logic_history" in error.message:
            assert for_good and found in (before, before | NEW)
        else:
            assert found == before
        assert writer.rules() == found

        writer.write(later="y > 0")
        survivor = disk.lose_power(rng, tmp_path / f"{disk.root.name}-after")
        assert Writer(survivor / "store").rules() == found | {"later": "y > 0"}


def lose_power_at_each_call(tmp_path, start, rng, tries):
    for disk, _, before, acknowledged, _ in attempts(tmp_path, start, for_good=True, error=PowerCut()):
        for number in range(tries):
            survivor = disk.lose_power(rng, tmp_path / f"{disk.root.name}-{number}")
            with closing(FaultyDisk(survivor)) as next_disk:
                writer = Writer(survivor / "store", next_disk)
                found = writer.rules()
                assert found == before | NEW or (found == before and not acknowledged)
                writer.write(later="y > 0")
            assert Writer(survivor / "store").rules() == found | {"later": "y > 0"}


@pytest.mark.parametrize("start", STARTS)
def test_the_power_goes_at_each_call(tmp_path, seed, rounds, start):
    lose_power_at_each_call(tmp_path, start, random.Random(seed), rounds(3, 40))


@pytest.mark.parametrize("call", ["sync", "sync_folder"])
def test_leaving_out_a_sync_is_noticed(tmp_path, monkeypatch, call):
    monkeypatch.setattr(FaultyDisk, call, lambda self, what: None)
    with pytest.raises((AssertionError, ToolError)):
        lose_power_at_each_call(tmp_path, "nothing", random.Random(1), 5)


def test_a_real_writer_that_is_killed_loses_nothing(tmp_path, seed, rounds):
    program = """
import sys
from pathlib import Path
from tests.support.disks import Writer
writer = Writer(Path(sys.argv[1]), keep=2)
while True:
    number = writer.model().revision + 1
    writer.write(a=f"x > {number}", b=f"y > {number}  # " + "padding " * 9000)
    print(number, flush=True)
    writer.compact()
"""
    rng, root = random.Random(seed), Path(__file__).parents[2]
    for _ in range(rounds(4, 200)):
        with subprocess.Popen([sys.executable, "-c", program, tmp_path], stdout=subprocess.PIPE, cwd=root) as process:
            first = process.stdout.readline()
            time.sleep(rng.random() / 20)
            process.kill()
            acknowledged = int((first + process.stdout.read()).split()[-1])
        survivor = Writer(tmp_path)
        revision = survivor.model().revision
        assert revision in (acknowledged, acknowledged + 1)
        assert [text.split()[2] for text in survivor.rules().values()] == [str(revision)] * 2


def test_random_writes_faults_and_restarts_of_two_processes_match_a_plain_model(tmp_path, seed, rounds):
    rng, expected, revision = random.Random(seed), {}, 0
    (root := tmp_path / "0").mkdir()
    disk = FaultyDisk(root)
    writers = [Writer(root / "store", disk, 3) for _ in range(2)]
    for step in range(1, rounds(500, 20_000)):
        edits = {f"r{rng.randrange(8)}": f"x > {step}" for _ in range(rng.randrange(1, 4))}
        edits |= {id: None for id in expected if rng.random() < 0.1}
        edited = {id: text for id, text in (expected | edits).items() if text}
        fault = rng.choices([None, "once", "for good", "power"], [6, 2, 1, 1])[0]
        if fault:
            disk.fail(rng.randrange(1, 40), for_good=fault != "once", error=PowerCut() if fault == "power" else None)
        acknowledged = False
        try:
            rng.choice(writers).write(**edits)
            acknowledged = True
            if rng.random() < 0.4:
                rng.choice(writers).compact()
        except (ToolError, PowerCut):
            assert fault
        disk.heal()
        if fault in ("power", "for good"):
            root = disk.lose_power(rng, tmp_path / str(step))
            disk.close()
            disk = FaultyDisk(root)
            writers = [Writer(root / "store", disk, 3) for _ in range(2)]
        elif rng.random() < 0.1:
            writers[0] = Writer(root / "store", disk, 3)

        model = (reader := rng.choice(writers)).model()
        if acknowledged or (fault != "once" and model.revision > revision):
            expected, revision = edited, revision + 1
        assert (reader.rules(), model.revision) == (expected, revision)
    disk.close()
    assert revision > 100 and len(writers[0].journal.read_bytes().splitlines()) < 40
