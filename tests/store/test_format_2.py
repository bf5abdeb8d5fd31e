"""Format 2, the step to it from format 1, and the first release beside it."""

import itertools
import json
import random
import shutil
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import pytest

import driver
from logic_actors.errors import ToolError
from logic_actors.language.inputs import Lang
from logic_actors.limits import Limits
from logic_actors.memory.admin import examine_memory
from logic_actors.model import Bundle, Change, Expectation, ExpectationKind, Model, Tracked, dump_model, load_model
from logic_actors.model.items import Reading, TrackedValue
from logic_actors.model.model import State
from logic_actors.store.admin import examine_sessions
from tests.support.disks import FaultyDisk, PowerCut, Writer
from tests.support.server import StdioSession
from tests.support.service import WHY, open_agent

FIXTURES = Path(__file__).parent.parent / "fixtures"
SETTINGS = {"n": -3, "share": Fraction(1, 3), "whole": Fraction(2), "on": True, "tier": "1/3"}
CLAIM = {"claim": "x", "claim_lang": Lang.PYEXPR}
NEW_ITEMS = [
    Tracked(
        id="tracked",
        path="a.py",
        values=tuple(TrackedValue(name, name, unit="ms") for name in SETTINGS),
        symbols=("f",),
        reading=Reading(SETTINGS, "def f(): ..."),
        unreadable="It is gone.",
        folder="/shop",
    ),
    Bundle(id="python", lang=Lang.PYTHON, content="CAP = 1"),
    Expectation(id="waived", kind=ExpectationKind.ALWAYS, waived="Known", **CLAIM),
    Expectation(id="invariant", kind=ExpectationKind.INVARIANT, of="Payment", steps=("refund",), **CLAIM),
    Expectation(id="null", kind=ExpectationKind.ALWAYS, facts={"t": None}, **CLAIM),
    Expectation(id="list", kind=ExpectationKind.ALWAYS, facts={"none": [], "xs": [1, None]}, **CLAIM),
]
ALL_NEW = Change({item.id: item for item in NEW_ITEMS})


def formats(writer):
    lines = [*writer.journal.read_bytes().splitlines(), writer.snapshot.read_bytes()]
    return [json.loads(line)["format"] for line in lines]


@pytest.mark.parametrize("item", NEW_ITEMS, ids=lambda item: item.id)
def test_only_what_needs_format_2_is_written_in_it_and_comes_back_exactly(tmp_path, item):
    writer = Writer(tmp_path)
    writer.write(a="x > 0")
    writer.compact()
    assert formats(writer) == [1, 1] and json.loads(dump_model(writer.model()))["format"] == 1
    writer.append(Change({item.id: item}))
    writer.compact()
    assert formats(writer) == [1, 2, 2]

    dump = dump_model(Model(State(0, [item], {}, {})))
    assert json.loads(dump)["format"] == 2 and load_model(dump).items[item.id].canonical == item.canonical
    from_both = Writer(tmp_path).model().items[item.id]
    writer.snapshot.unlink()
    for found in (from_both, Writer(tmp_path).model().items[item.id]):
        assert found.record() == item.record()
        assert repr(getattr(found, "reading", None)) == repr(getattr(item, "reading", None))


@pytest.mark.parametrize("fault", ["once", "for good", "power"])
@pytest.mark.parametrize("session", ["shop", "trimmed", "inherited"])
def test_the_step_from_format_1_survives_a_fault_at_each_call(tmp_path, seed, rounds, session, fault):
    """The first write in format 2 is followed by a snapshot and a trim, which rewrite both files."""
    rng = random.Random(seed)
    for call in itertools.count(1):
        shutil.copytree(FIXTURES / "store-format-1" / session, (root := tmp_path / str(call)) / "store/s")
        model = Writer(root / "store").model()
        before = dump_model(model)
        model.apply(ALL_NEW)
        with closing(FaultyDisk(root)) as disk:
            writer, allowed = Writer(root / "store", disk, keep=1), {before, dump_model(model)}
            disk.fail(call, for_good=fault != "once", error=PowerCut() if fault == "power" else None)
            try:
                writer.append(ALL_NEW)
                allowed.remove(before)
                writer.compact()
            except (ToolError, PowerCut):
                assert disk.struck
            disk.heal()
            for number in range(rounds(2, 20)):
                survivor = Writer(disk.lose_power(rng, tmp_path / f"{call}-{number}") / "store")
                assert dump_model(survivor.model()) in allowed
                survivor.write(later="y > 0")
                assert Writer(survivor.snapshot.parent.parent).model().items == survivor.model().items
        if not disk.struck:
            assert call > 15 and formats(writer) == [1, 2, 2]
            return


async def test_a_store_in_format_2_opens_whole(tmp_path):
    """Every later release must open this fixture, so it is never made again."""
    store = shutil.copytree(FIXTURES / "store-format-2", tmp_path / "store")
    for path in [store, *store.rglob("*")]:
        path.chmod(0o700 if path.is_dir() else 0o600)
    assert examine_sessions(store, Limits()) == [] and examine_memory(store) == []
    async with open_agent(store, "shop") as shop:
        items = {item["id"]: item for item in (await shop.ok("logic_list"))["items"]}
        assert list(items) == ["capped", "chart", "empty", "known", "old", "pool", "retry", "types"]
        assert items["chart"]["settings"] == {"replicas": 3, "cpu": "0.25", "tier": "gold", "debug": False}
        assert items["empty"]["facts"] == {"after": None, "scopes": []}
        checked = await shop.ok("logic_check")
        assert (checked["verdict"], checked["waived"]) == ("holds", {"known": "fail"})
        assert (await shop.ok("logic_ask", claim="pool == 10"))["verdict"] == "unknown"
        assert "It was removed" in (await shop.error("logic_read", id="dropped"))["message"]

        pack = await shop.ok("resume", project="shop")
        assert pack["claims"] == [{"claim": "backoff(errors) <= 120", "status": "proved"}]
        assert all(text in pack["text"] for text in ("Add jitter", "Use two pools", "Bun", "queued #4", "branch main"))
        assert not any(text in pack["text"] for text in ("Keep one pool", "Node 18", "Rename the queue"))
        await shop.ok("logic_apply", from_checkpoint="1")
        assert await shop.ids() == list(items)


def test_the_first_release_shares_a_session_until_it_needs_format_2(released, tmp_path, monkeypatch):
    store, track = (
        tmp_path / "store",
        {"op": "track", "id": "t", "path": "a.json", "values": [{"name": "n", "key": "n"}]},
    )
    (tmp_path / "a.json").write_text('{"n": 1}')
    with StdioSession(store, "--session", "s") as new:
        monkeypatch.setattr(driver, "COMMAND", str(released / "logic-actors"))
        with StdioSession(store, "--session", "s", PYTHONPATH=str(released)) as old:
            new.rules(a="x > 0")
            old.rules(b="x < 9")
            new.ok("logic_apply", ops=[track], motivation=WHY)
            journal = (store / "s/journal.jsonl").read_bytes()
            for tool, arguments in [
                ("logic_check", {}),
                ("logic_set_rule", {"id": "c", "rule": "x > 1", "motivation": WHY}),
                ("logic_reset", {"confirm": "reset-session"}),
            ]:
                error = old.error(tool, **arguments)
                assert (
                    error["code"] == "E_STORE" and "has format 2" in error["message"] and "Upgrade" in error["message"]
                )
    assert (store / "s/journal.jsonl").read_bytes() == journal
    assert sorted(Writer(store).model().items) == ["a", "b", "t"]
    assert sorted(file.name for file in (store / "s").iterdir()) == ["journal.jsonl", "log.jsonl", "session.json"]
