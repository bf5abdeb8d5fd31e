"""Batches, history and going back."""

import json

from tests.support.service import WHY, Agent, open_agent


def set_rules(**rules):
    return [{"op": "set_rule", "id": id, "rule": rule} for id, rule in rules.items()]


async def everything(agent):
    return [(await agent.ok("logic_read", id=id))["item"] for id in await agent.ids()]


async def test_only_the_final_state_must_be_valid(agent):
    ops = [
        {"op": "set_expectation", "id": "e", "kind": "entails", "a_ref": "a", "b_ref": "a"},
        {"op": "set_rule", "id": "a", "rule": "x <"},
        {
            "op": "set_rule",
            "id": "a",
            "rule": "twice(x) > 2",
            "motivation": {"rationale": "own", "motivatedByItem": "f"},
        },
        {
            "op": "set_bundle",
            "id": "f",
            "bundle": ["(define-fun twice ((k Int)) Int (* 2 k))"],
            "facts": {},
            "rule": "",
        },
    ]
    assert await agent.ok("logic_apply", ops=ops, motivation="shared") == {"revision": 1}
    assert [item["motivation"]["rationale"] for item in await everything(agent)] == ["own", "shared", "shared"]


async def test_a_bad_op_is_named_and_the_batch_changes_nothing(agent):
    await agent.ok("logic_set_bundle", id="f", bundle="(define-fun twice ((k Int)) Int (* 2 k))", motivation=WHY)
    await agent.rules(user="twice(x) > 2")
    for op, code in [
        ({"op": "set_rule", "id": "b", "rule": "x <"}, "E_PARSE_ERROR"),
        ({"op": "set_rule", "id": "b", "rule": "x == 'text'"}, "E_PARSE_ERROR"),
        ({"op": "set_rule", "id": "b"}, "E_INVALID_REQUEST"),
        ({"op": "set_rule", "id": "b", "rule": "p", "claim": "q"}, "E_INVALID_REQUEST"),
        ({"op": "set_rule", "id": "b", "rul": "p"}, "E_INVALID_REQUEST"),
        ({"op": "remove_rule", "id": "absent"}, "E_UNKNOWN_ID"),
        ({"op": "remove_bundle", "id": "f"}, "E_PARSE_ERROR"),
        (7, "E_INVALID_REQUEST"),
    ]:
        error = await agent.error("logic_apply", ops=[*set_rules(a="p"), op, *set_rules(c="q")], motivation=WHY)
        assert (error["code"], error["details"]["index"]) == (code, 1), error
    assert "motivation" in (await agent.error("logic_apply", ops=set_rules(a="p")))["message"]
    for arguments in [{}, {"ops": []}, {"ops": set_rules(a="p"), "restore_revision": 0}]:
        assert "exactly one" in (await agent.error("logic_apply", **arguments))["message"]
    assert await agent.ids() == ["f", "user"]


async def test_the_op_that_breaks_an_untouched_rule_is_named(agent):
    await agent.ok("logic_set_bundle", id="f", bundle="(declare-fun f ((Array Int Int)) Int)", motivation=WHY)
    await agent.rules(a="p", user="(assert (> (f ((as const (Array Int Int)) 0)) 2))")
    retyped = {"op": "set_bundle", "id": "f", "bundle": "(declare-fun f (String) Int)"}
    error = await agent.error("logic_apply", ops=[*set_rules(a="not p"), retyped], motivation=WHY)
    assert (error["details"]["id"], error["details"]["index"]) == ("user", 1), error


async def test_a_dry_run_and_an_expected_revision(agent):
    await agent.rules(a="x > 0")
    edit = {"ops": set_rules(b="x < 0"), "motivation": WHY}
    dry = await agent.call("logic_apply", dry_run=True, **edit)
    assert dry["result"] == {"revision": 1} and dry["warnings"][0]["code"] == "W_CONTRADICTION"
    assert (await agent.error("logic_apply", expected_revision=0, **edit))["details"] == {"revision": 1}
    assert await agent.call("logic_apply", expected_revision=1, **edit) == dry | {"result": {"revision": 2}}
    assert await agent.ok("logic_apply", **edit) == {"revision": 2}


async def test_a_reset_and_a_restore_can_both_be_undone(agent):
    link = {"path": "a.py", "related_rule_ids": ["a"]}
    ops = [*set_rules(a="x > 0"), {"op": "set_code_binding", "id": "k", "set": link}]
    await agent.ok("logic_apply", ops=ops, motivation=WHY)
    before = await everything(agent)
    await agent.ok("logic_reset", confirm="reset-session")
    await agent.ok("logic_reset", confirm="reset-session")
    assert await agent.ok("logic_apply", restore_revision=1) == {"revision": 3} and await everything(agent) == before
    assert await agent.ok("logic_apply", restore_revision=1) == {"revision": 3}
    assert await agent.ok("logic_apply", restore_revision=0) == {"revision": 4} and await agent.ids() == []
    assert (await agent.error("logic_apply", restore_revision=5))["details"] == {"oldest": 0, "revision": 4}

    history = await agent.ok("logic_history", id="a")
    assert [(entry["revision"], entry["tool"], entry.get("item")) for entry in history["entries"]] == [
        (4, "logic_apply", None),
        (3, "logic_apply", before[0]),
        (2, "logic_reset", None),
        (1, "logic_apply", before[0]),
    ]


async def test_a_restore_may_go_back_to_before_a_definition(agent):
    await agent.rules(a="x <= most")
    await agent.declare("(define-fun most () Int 10)")
    await agent.ok("logic_apply", restore_revision=1)
    assert await agent.ids() == ["a"]


async def test_a_checkpoints_model_can_be_taken_over(agent):
    await agent.rules(a="x > 0")
    checkpoint = (await agent.ok("checkpoint", project="shop", task="Model the retries"))["checkpoint"]
    successor = Agent(agent.service, "successor")
    await successor.declare("y: int", id="a")
    assert await successor.ok("logic_apply", from_checkpoint=checkpoint) == {"revision": 2}
    assert (await everything(successor))[0]["content"] == "x > 0"
    assert (await successor.error("logic_apply", from_checkpoint="999"))["code"] == "E_UNKNOWN_ID"


async def test_history_is_paged_by_revision_and_kept_through_a_trim(tmp_path):
    async with open_agent(tmp_path, history_revisions=4) as agent:
        await agent.rules(**{f"r{number}": "p" for number in range(1, 10)})
    async with open_agent(tmp_path, history_revisions=4) as agent:
        first = await agent.ok("logic_history", limit=3)
        await agent.rules(r10="p")
        second = await agent.ok("logic_history", limit=3, cursor=first["next_cursor"])
        assert [entry["changed"] for entry in first["entries"]] == [["r9"], ["r8"], ["r7"]]
        assert second["entries"][0]["changed"] == ["r6"]
        await agent.ok("logic_apply", restore_revision=5)
        assert len(await agent.ids()) == 5
        assert (await agent.error("logic_apply", restore_revision=0))["details"]["oldest"] > 0


async def test_a_large_batch_gets_a_small_reply(agent):
    ops = set_rules(**{f"r{number}": f"name_{number} > 0" for number in range(1500)})
    envelope = await agent.call("logic_apply", ops=ops, motivation=WHY)
    assert len(json.dumps(envelope)) < 8000
    assert {"W_ASSUMED_SORT", "W_TRUNCATED"} <= {warning["code"] for warning in envelope["warnings"]}
    (entry,) = (await agent.ok("logic_history"))["entries"]
    assert (len(entry["changed"]), entry["changed_count"]) == (20, 1500)


async def test_a_default_motivation_cannot_blow_a_batch_up(tmp_path):
    async with open_agent(tmp_path, body_bytes=10_000) as agent:
        ops = set_rules(**{f"r{number}": "p" for number in range(100)})
        assert (await agent.error("logic_apply", ops=ops, motivation="x" * 5000))["code"] == "E_LIMIT"


async def test_an_empty_set_beside_a_rule_is_ignored(agent):
    for rule in ("x > 1", "x > 2"):
        await agent.ok("logic_apply", ops=[op | {"set": {}} for op in set_rules(a=rule)], motivation=f"For {rule}")
        item = (await agent.ok("logic_read", id="a"))["item"]
        assert (item["content"], item["motivation"]) == (rule, {"rationale": f"For {rule}"})


async def test_a_batch_may_remove_an_item_that_motivated_itself(agent):
    ops = [*set_rules(a="x > 1"), {"op": "remove_rule", "id": "a"}]
    await agent.ok("logic_apply", ops=ops, motivation={"rationale": "why", "motivatedByItem": "a"})
    assert await agent.ids() == []
