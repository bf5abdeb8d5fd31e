import json

import pytest

from tests.support.questions import HARD, check, expect, hypothesis, load, status
from tests.support.service import WHY, open_agent


async def test_a_breaking_patch_names_the_rules_and_the_code_at_stake(agent):
    await agent.rules(floor="pool >= 4", unrelated="workers > 1")
    binding = {"path": "db.py", "from": {"line": 3}, "related_rule_ids": ["floor"], "motivation": WHY}
    await agent.ok("logic_context_patch", ops=[{"op": "set_code_binding", "id": "code", "set": binding}])
    assert await check(agent, set_rules={"cap": "pool <= 2"}, include_metrics=False) == {
        "verdict": "breaks",
        "summary": "The patch breaks the rules: 'cap' and 'floor' cannot hold together. The patch adds 'cap'.",
        "breaks": True,
        "baseline": {"status": "sat"},
        "candidate": {"status": "unsat", "unsat_core": ["cap", "floor"]},
        "affected": {"code_bindings": [{"id": "code", "path": "db.py", "from": {"line": 3}}]},
        "delta": {"newly_failed": ["cap", "floor"]},
    }


async def test_minimal_is_only_the_verdict_and_the_statuses(agent):
    await agent.rules(floor="pool >= 4")
    sides = {"baseline": {"status": "unsat"}, "candidate": {"status": "sat"}}
    assert await check(agent, {"pool": 1}, {"floor": "pool >= 0"}, detail_level="minimal") == {
        "verdict": "fixes",
        "breaks": False,
        **sides,
    }


async def test_a_fact_against_a_setting_is_told_to_patch_it(agent):
    await agent.rules(config="workers == 3 and cached")
    assert "patch rule 'config'" in (await check(agent, {"workers": 4}))["summary"]


@pytest.mark.parametrize("fixed", ["a2", "b2"])
async def test_a_conflict_that_the_patch_did_not_touch_is_not_new(agent, fixed):
    await load(agent, {"a1": "a > 1", "a2": "a < 0", "b1": "b > 1", "b2": "b < 0"})
    result = await check(agent, remove_rules=[fixed])
    other = "b" if fixed == "a2" else "a"
    assert result["verdict"] == "conflict" and "newly_failed" not in result["delta"]
    assert result["delta"]["still_failed"] == [f"{other}1", f"{other}2"]


async def test_a_rewritten_conflict_is_not_reported_as_fixed(agent):
    await load(agent, {"a1": "a > 1", "a2": "a < 0", "b1": "b > 1", "b2": "b < 0"})
    for rewritten in ("a", "b"):
        delta = (await check(agent, set_rules={f"{rewritten}2": f"{rewritten} < -1"}))["delta"]
        assert delta.keys() == {"still_failed"}


async def test_two_duplicates_matter_together_but_not_alone(agent):
    await agent.rules(one="x > 0", two="0 < x")
    influence = (await check(agent, remove_rules=["one", "two"], detail_level="full"))["influence"]
    assert influence == {"patch_influence": True, "details": {"delete": {"one": False, "two": False}}}


async def test_repairs_offer_rules_or_facts_but_never_assumptions(agent):
    await agent.rules(cap="x <= 5")
    supposed = {"facts": {"x": 9, "y": 1}, "assumptions": ["y > 0"]}
    result = await agent.ok("logic_check", hypothesis=supposed, detail_level="more")
    assert result["candidate"]["repair"] == {"rules": ["cap"], "facts": ["x"]}
    result = await agent.ok("logic_check", hypothesis={"assumptions": ["y > 0", "y < 0"]}, detail_level="more")
    assert result["candidate"] == {"status": "unsat", "unsat_core": ["assumption_1", "assumption_2"]}


async def test_a_core_names_the_bundle_whose_bounds_a_rule_needs(agent):
    await agent.declare("attempt: range(0, 4)")
    await agent.rules(wait="wait == 2 ** attempt")
    side = (await check(agent, {"attempt": 2, "wait": 5}))["baseline"]
    assert side["unsat_core"] == ["declarations", "wait"]


async def test_facts_never_reach_an_expectation_even_through_a_sort(agent):
    await agent.rules(positive="price > 0")
    await expect(agent, "whole", "always", "2 * price >= 2")
    assert (await check(agent, {"price": 0.5}))["verdict"] == "holds"
    assert (await check(agent, set_rules={"scaled": "price <= 9.5"}))["verdict"] == "breaks"


async def test_removing_a_rule_that_an_expectation_names(agent):
    await agent.rules(strong="x > 100", weak="x > 0")
    await expect(agent, "e", "entails", a_ref="strong", b_ref="weak")
    verdict = (await check(agent, remove_rules=["strong"], detail_level="more"))["expectations"]["candidate"]["e"]
    assert (verdict["status"], verdict["reason"]) == ("fail", "rule_removed") and verdict["counterexample"]["x"] <= 100


async def test_contradictory_rules_prove_no_expectation(agent):
    await agent.rules(high="x > 1", low="x < 0")
    await expect(agent, "e", "always", "x == 7")
    result = await check(agent, detail_level="more")
    assert result["verdict"] == "conflict"
    assert result["expectations"]["baseline"] == {"e": {"status": "unknown", "reason": "rules_contradict"}}


async def test_a_patch_that_removes_a_hard_rule_is_still_decided(tmp_path):
    async with open_agent(tmp_path, write_check_seconds=0.1) as agent:
        assert "W_UNCHECKED" in await load(agent, {"hard": HARD, "easy": "x > 1"})
        reply = await agent.call("logic_check", hypothesis=hypothesis(remove_rules=["hard"]), timeout_ms=2000)
        result = reply["result"]
        assert (result["verdict"], result["breaks"], result["candidate"]["status"]) == ("unknown", False, "sat")
        assert [warning["code"] for warning in reply["warnings"]] == ["W_UNCHECKED"]
        assert await status(agent, x=0) == "unsat"


async def test_a_new_solver_does_not_warn_of_an_old_failure(tmp_path):
    async with open_agent(tmp_path, write_check_seconds=30) as agent:
        await agent.rules(low="x > 0", high="y > 0")
        await expect(agent, "old", "always", "x > 5")
        await expect(agent, "new", "always", "y >= 0")
    async with open_agent(tmp_path, write_check_seconds=30) as agent:
        assert await load(agent, {"high": "y > -9"}) == {"W_EXPECTATION_FAILS": {"ids": ["new"]}}
        assert (await check(agent))["expectation_failures"]["baseline"] == ["new", "old"]


@pytest.mark.parametrize(
    ("supposed", "code"),
    [
        ({"patch": {"remove_rules": ["capp"]}}, "E_UNKNOWN_ID"),
        ({"patch": {"set_rules": {"cap": "x < 3"}, "remove_rules": ["cap"]}}, "E_INVALID_REQUEST"),
        ({"patch": {"set_rules": {"declarations": "x < 3"}}}, "E_INVALID_REQUEST"),
        ({"assumptions": [{"id": "cap", "rule": "x < 3"}]}, "E_INVALID_REQUEST"),
        ({"assumptions": ["x <"]}, "E_PARSE_ERROR"),
        ({"assumptions": ["(assert (< x nowhere))"]}, "E_PARSE_ERROR"),
        ({"facts": {"x": 0.5}}, "E_INVALID_REQUEST"),
    ],
)
async def test_a_bad_hypothesis_is_refused_and_leaves_nothing_behind(agent, supposed, code):
    await agent.declare("x: int")
    await agent.rules(cap="x <= 5")
    assert (await agent.error("logic_check", hypothesis=supposed))["code"] == code
    assert (await status(agent, x=5), await status(agent, x=6)) == ("sat", "unsat")


async def test_a_long_reply_is_cut_unless_it_was_asked_for(agent):
    rules = {f"step_{k:04}": f"level_{k:04} < level_{k + 1:04}" for k in range(300)}
    await load(agent, rules)
    facts = {"level_0000": 0, "level_0300": 0}
    reply = await agent.call("logic_check", hypothesis=hypothesis(facts), timeout_ms=50_000)
    assert len(json.dumps(reply, separators=(",", ":"))) < 8000 and reply["warnings"][-1]["code"] == "W_TRUNCATED"
    assert len((await check(agent, model_scope="all"))["baseline"]["model"]) == 301
