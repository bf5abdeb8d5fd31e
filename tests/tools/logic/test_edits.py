"""Setting and removing single items, and reading them back."""

import json

from tests.support.service import WHY, open_agent


async def item(agent, id, **arguments):
    return (await agent.ok("logic_read", id=id, **arguments))["item"]


async def test_a_rule_at_each_level(agent):
    sent = {"id": "r", "rule": " p or\n q", "intent": " Either ", "motivation": " A plain reason "}
    assert await agent.call("logic_set_rule", **sent) == {"ok": True}
    minimal = {"id": "r", "type": "rule", "lang": "pyexpr"}
    assert await item(agent, "r", detail_level="minimal") == minimal
    assert await item(agent, "r", detail_level="more") == minimal | {"summary": "p or  q", "intent": "Either"}
    full = {"intent": "Either", "version": 1, "content": " p or\n q", "motivation": {"rationale": "A plain reason"}}
    assert await item(agent, "r") == minimal | full


async def test_languages_are_detected_and_content_is_echoed(agent):
    await agent.declare("price: float", "tier: Literal['free', 'pro']", id="python")
    await agent.ok("logic_set_bundle", id="smt", bundle="(declare-const n Int)", motivation=WHY)
    await agent.ok("logic_set_rule", id="r", rule=["(assert (> n 0))", "(assert (< n 9))"], motivation=WHY)
    assert [(await item(agent, id))["lang"] for id in ("python", "smt", "r")] == ["pydecl", "smt2", "smt2"]
    assert (await item(agent, "r"))["content"] == ["(assert (> n 0))", "(assert (< n 9))"]
    error = await agent.error("logic_set_rule", id="q", rule=["n > 0", "-n < 3"], motivation=WHY)
    assert "one string" in error["message"]


async def test_versions_count_changes_and_outlive_a_removal_until_a_reset(agent):
    for rule, version in [("x > 1", 1), ("x > 1", 1), ("x > 2", 2)]:
        await agent.rules(r=rule)
        assert (await item(agent, "r"))["version"] == (await agent.ok("logic_history"))["revision"] == version
    await agent.ok("logic_remove_rule", id="r")
    assert "removed" in (await agent.error("logic_read", id="r"))["message"]
    error = await agent.error("logic_set_bundle", id="r", bundle="x: int", motivation=WHY)
    assert error["details"] == {"id": "r", "owner": "rule"}
    await agent.rules(r="x > 3")
    assert (await item(agent, "r"))["version"] == 3

    reset = await agent.ok("logic_reset", confirm="reset-session", wipe_logs="false")
    assert reset == {"session_id": "test", "wiped_inventory": True, "wiped_logs": False}
    await agent.declare("x: int", id="r")
    assert (await item(agent, "r"))["version"] == 1


async def test_ids(agent):
    await agent.rules(**{'é "odd" ' + "x" * 190: "p", "deadline": "p"})
    for id in ("", "x" * 201, "a\nb"):
        assert (await agent.error("logic_set_rule", id=id, rule="p", motivation=WHY))["code"] == "E_INVALID_REQUEST"
    error = await agent.error("logic_remove_rule", id="dedline")
    assert (error["code"], error["details"]) == ("E_UNKNOWN_ID", {"id": "dedline"}) and "'deadline'" in error["message"]
    assert "is a rule" in (await agent.error("logic_remove_bundle", id="deadline"))["message"]


async def test_an_expectation_takes_the_arguments_of_its_kind_and_holds_its_rules(agent):
    await agent.rules(a="x > 1", b="x > 0")
    await agent.declare("x: int", id="bundle")
    for arguments in [
        {"kind": "entails", "a_ref": "a"},
        {"kind": "entails", "a_ref": "a", "b_ref": "bundle"},
        {"kind": "equivalent", "a_ref": "a", "b_ref": "b", "claim": "p"},
        {"kind": "always"},
        {"kind": "never", "claim": "p", "a_ref": "a"},
    ]:
        error = await agent.error("logic_set_expectation", id="e", motivation=WHY, **arguments)
        assert error["code"] == "E_INVALID_REQUEST"
    await agent.ok("logic_set_expectation", id="e", kind="entails", a_ref="a", b_ref="b", motivation=WHY)
    assert (await agent.error("logic_remove_rule", id="b"))["details"] == {"id": "e", "a_ref": "a", "b_ref": "b"}

    subject = {"kind": "possible", "claim": "x > 5", "facts": {"name": "", "on": False}}
    await agent.ok("logic_set_expectation", id="e", motivation=WHY, **subject)
    assert await item(agent, "e", detail_level="compact") == {"id": "e", "type": "expectation", **subject}
    await agent.ok("logic_remove_rule", id="b")
    await agent.ok("logic_remove_expectation", id="e")
    assert await agent.ids() == ["a", "bundle"]


async def test_a_fact_that_only_changes_type_is_a_change_and_is_checked(agent):
    await agent.declare("on: bool")
    expectation = {"id": "e", "kind": "possible", "claim": "on", "motivation": WHY}
    await agent.ok("logic_set_expectation", facts={"on": True}, **expectation)
    assert not (await agent.call("logic_set_expectation", facts={"on": 1}, **expectation))["ok"]


async def test_what_motivated_an_item_must_be_live_when_it_is_named(agent):
    rule = {"id": "r", "rule": "p", "motivation": {"rationale": "why", "motivatedByItem": "cause"}}
    assert (await agent.error("logic_set_rule", **rule))["details"] == {"id": "r", "motivatedByItem": "cause"}
    await agent.rules(cause="q")
    await agent.ok("logic_set_rule", **rule)
    await agent.ok("logic_remove_rule", id="cause")
    assert "removed" in (await item(agent, "r"))["motivation"]["note"]
    await agent.ok("logic_set_rule", **rule)


async def test_limits(tmp_path):
    async with open_agent(tmp_path, item_bytes=100, session_items=2) as agent:
        await agent.rules(a="p #" + "\t" * 97, b="q")
        for arguments in [{"rule": "p #" + "é" * 49}, {"motivation": "x" * 101}, {"id": "c"}]:
            error = await agent.error("logic_set_rule", **{"id": "a", "rule": "p", "motivation": WHY} | arguments)
            assert error["code"] == "E_LIMIT"
        swap = [{"op": "set_rule", "id": "c", "rule": "r"}, {"op": "remove_rule", "id": "a"}]
        await agent.ok("logic_apply", ops=swap, motivation=WHY)


async def test_pages(agent):
    ids = [f"r{number:03}" for number in range(120)]
    ops = [{"op": "set_rule", "id": id, "rule": "p", "intent": "Words. " * 40} for id in ids]
    await agent.ok("logic_apply", ops=ops, motivation=WHY)
    seen, page = [], {"next_cursor": None}
    while "next_cursor" in page:
        page = await agent.ok("logic_list", cursor=page["next_cursor"])
        assert len(json.dumps(page, separators=(",", ":"))) < 8000
        seen += [each["id"] for each in page["items"]]
    assert seen == ids
    assert len((await agent.ok("logic_list", limit=5000))["items"]) == 120
    assert await agent.ok("logic_list", cursor="9" * 5000) == await agent.ok("logic_list", show=[]) == {"items": []}
    assert (await agent.error("logic_list", cursor="-1"))["code"] == "E_INVALID_REQUEST"


async def test_one_long_item_is_cut_in_a_list_and_whole_when_read(agent):
    await agent.ok("logic_set_rule", id="r", rule="p #" + "x" * 200, intent="x" * 9000, motivation=WHY)
    listed = await agent.call("logic_list")
    assert listed["warnings"][0]["code"] == "W_TRUNCATED" and len(json.dumps(listed)) < 8000
    assert len(listed["result"]["items"][0]["summary"]) == 120
    assert len((await item(agent, "r"))["intent"]) == 9000


async def test_symbols_are_listed_only_on_request(agent):
    await agent.declare("b: float", id="a")
    await agent.rules(c="b > d")
    assert (await agent.ok("logic_list", show=["rules", "symbols"], detail_level="minimal"))["items"] == [
        {"id": "b", "type": "symbol", "sort": "Real", "declared": True},
        {"id": "c", "type": "rule", "lang": "pyexpr"},
        {"id": "d", "type": "symbol", "sort": "Real", "declared": False},
    ]
    assert await agent.ids() == ["a", "c"]
