"""A `session.json` that the original server wrote."""

import json

import pytest

from logic_actors.limits import Limits
from logic_actors.store.admin import examine_sessions
from tests.support.service import WHY, open_agent


def versions(id, lang, *contents, enabled=True):
    last = len(contents)
    return [
        {"id": id, "version": number, "enabled": enabled and number == last, "lang": lang, "content": content}
        for number, content in enumerate(contents, 1)
    ]


ORIGINAL = {
    "symbols": {"n": "Int", "share": "Real"},
    "bundles": {"b": versions("b", "smt2", ["(declare-const n Int)"])},
    "rules": {
        "r": versions("r", "pyexpr", "n > 100", "n > 1"),
        "share": versions("share", "pyexpr", "0 < share < 1"),
        "gone": versions("gone", "pyexpr", "n < 0", enabled=False),
    },
    "expectations": {"e": versions("e", "expect", {"kind": "entails", "a_ref": "r", "b_ref": "r"})},
    "defaults": {},
    "context": {
        "concepts": {"c": {"id": "c", "concept": "N", "meaning": "m", "related_rule_ids": ["r"], "source_ref": "x"}},
        "code_bindings": {"k": {"id": "k", "path": "a.py", "anchor": {"line": 3}, "related_concept_ids": ["c"]}},
    },
}


def place(store, document):
    (store / "test").mkdir()
    (store / "test/session.json").write_text(text := json.dumps(document, indent=2))
    return text


async def test_it_opens_goes_on_counting_and_can_be_gone_back_to(tmp_path):
    text = place(tmp_path, ORIGINAL)
    async with open_agent(tmp_path) as agent:
        assert await agent.ids() == ["b", "c", "e", "k", "r", "share"]
        assert (await agent.ok("logic_read", id="k"))["item"]["from"] == {"line": 3}
        await agent.rules(r="n > 2", gone="n < 50")
        assert [(await agent.ok("logic_read", id=id))["item"]["version"] for id in ("r", "gone")] == [3, 2]
        await agent.ok("logic_reset", confirm="reset-session")
        assert "W_CONTRADICTION" in await agent.warnings("logic_set_rule", id="q", rule="0 < share < 1", motivation=WHY)
    assert (agent.folder / "session.json.original-1").read_text() == text

    async with open_agent(tmp_path) as agent:
        assert await agent.call("logic_apply", restore_revision=0) == {"ok": True, "result": {"revision": 5}}
        assert (await agent.ok("logic_read", id="r"))["item"]["content"] == "n > 1"
        assert (await agent.ok("logic_check"))["baseline"]["status"] == "sat"


async def test_reading_it_changes_nothing(tmp_path):
    text = place(tmp_path, ORIGINAL)
    async with open_agent(tmp_path) as agent:
        assert await agent.ok("logic_history") == {"revision": 0, "entries": []}
    assert sorted(path.name for path in agent.folder.iterdir()) == ["log.jsonl", "session.json"]
    assert (agent.folder / "session.json").read_text() == text


@pytest.mark.parametrize(
    "mend", [{"op": "remove_rule"}, {"op": "set_rule", "rule": "x > 0"}], ids=["remove", "replace"]
)
async def test_a_rule_that_does_not_compile_is_kept_until_it_is_mended(tmp_path, mend):
    place(tmp_path, {"rules": {"bad": versions("bad", "pyexpr", "x is None")}})
    async with open_agent(tmp_path) as agent:
        assert await agent.ids() == ["bad"]
        assert "bad" in (await agent.error("logic_check"))["message"]
        await agent.ok("logic_apply", ops=[{"id": "bad", **mend}], motivation=WHY)
        assert (await agent.ok("logic_check"))["verdict"] == "consistent"


async def test_an_expectation_whose_rule_was_edited_away_is_not_passed(tmp_path):
    place(tmp_path, ORIGINAL | {"rules": {}})
    async with open_agent(tmp_path) as agent:
        error = await agent.error("logic_check")
    assert error["code"] == "E_STORE" and "'e' refers to 'r'" in error["message"]


async def test_one_that_the_journal_did_not_start_from_is_reported(tmp_path):
    text = place(tmp_path, ORIGINAL)
    async with open_agent(tmp_path) as agent:
        await agent.rules(r="n > 2")
    (agent.folder / "session.json").write_text(text)
    assert examine_sessions(tmp_path, Limits()) == []
    (agent.folder / "session.json").write_text(text.replace("n > 1", "n > 7"))
    (problem,) = examine_sessions(tmp_path, Limits())
    assert "ignored" in problem.what


async def test_an_empty_one_opens(tmp_path):
    place(tmp_path, {})
    async with open_agent(tmp_path) as agent:
        await agent.rules(a="x > 0")
        assert await agent.ids() == ["a"]
