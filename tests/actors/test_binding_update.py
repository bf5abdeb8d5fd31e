"""Correcting the bindings of a real session."""

import pytest

from logic_actors.actors.binding_update import SessionKeptChanging, update_bindings
from logic_actors.sources.reader import FolderReader


def binding(id, excerpt, line=1, path="a.py", **more):
    fields = {"path": path, "from": {"line": line}, "line_excerpt": excerpt, "related_rule_ids": ["r"], **more}
    return {"op": "set_code_binding", "id": id, "set": {**fields, "motivation": "why"}}


@pytest.fixture
async def check(agent, tmp_path):
    """`check(meanwhile)` runs one check. `meanwhile()` is awaited just before each of its writes."""
    await agent.rules(r="x > 0")
    (tmp_path / "a.py").write_text("one = 1\ntwo = 2\n")

    async def run(meanwhile=None):
        class Meddled:
            visit = agent.service.visit

            async def call(self, caller, name, arguments):
                if name == "logic_apply" and meanwhile:
                    await meanwhile()
                return await agent.service.call(caller, name, arguments)

        findings = await update_bindings(Meddled(), agent.caller, FolderReader(tmp_path))
        return {
            "checked": sum(finding.state != "no_excerpt" for finding in findings),
            "moved": [finding.id for finding in findings if finding.state == "moved"],
            "stale": [finding.id for finding in findings if finding.is_stale],
        }

    return run


async def items(agent):
    return {item["id"]: item for item in (await agent.ok("logic_list", show=["code_bindings"], limit=1000))["items"]}


async def test_it_moves_marks_and_clears_in_one_revision(agent, check):
    ops = [
        binding("healed", "one = 1", stale="changed"),
        binding("moved", "two = 2", stale="missing"),
        binding("edited", "two = 3"),
        binding("gone", "x", path="b.py"),
        binding("bare", None, path="b.py", stale="missing"),
    ]
    revision = (await agent.ok("logic_apply", ops=ops))["revision"]
    assert await check() == {"checked": 4, "moved": ["moved"], "stale": ["edited", "gone"]}
    found = await items(agent)
    stale = {id: item["stale"] for id, item in found.items() if "stale" in item}
    assert stale == {"edited": "changed", "gone": "missing", "bare": "missing"} and found["moved"]["from"] == {
        "line": 2
    }
    assert await check() == {"checked": 4, "moved": [], "stale": ["edited", "gone"]}
    assert (await agent.ok("logic_history"))["revision"] == revision + 1


async def test_it_corrects_more_bindings_than_one_write_holds(agent, check):
    await agent.ok("logic_apply", ops=[binding(f"b{n}", "two = 2") for n in range(1050)])
    assert len((await check())["moved"]) == 1050
    assert (await agent.ok("logic_read", id="b999"))["item"]["from"] == {"line": 2}


@pytest.mark.parametrize("bystanders", [0, 30])
async def test_what_an_agent_changed_meanwhile_is_judged_afresh(agent, check, bystanders):
    await agent.ok("logic_apply", ops=[binding(id, "two = 2") for id in ("kept", "repointed", "removed")])
    edits = [binding(f"a{n}", "one = 1") for n in range(bystanders)]
    edits = [[*edits, binding("repointed", "one = 1"), {"op": "remove_code_binding", "id": "removed"}]]

    async def meanwhile():
        if edits:
            await agent.ok("logic_apply", ops=edits.pop())

    assert await check(meanwhile) == {"checked": 2 + bystanders, "moved": ["kept"], "stale": []}
    found = await items(agent)
    assert (found["kept"]["from"], found["repointed"]["from"]) == ({"line": 2}, {"line": 1}) and "removed" not in found


async def test_it_gives_up_on_a_session_that_never_rests(agent, check):
    await agent.ok("logic_apply", ops=[binding("b", "two = 2")])
    bounds = iter(range(100))
    with pytest.raises(SessionKeptChanging, match="kept changing"):
        await check(lambda: agent.rules(busy=f"y > {next(bounds)}"))
