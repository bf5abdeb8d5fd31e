import json

import pytest

from tests.support.questions import HARD, expect, load
from tests.support.service import WHY, open_agent


async def findings(agent, **arguments):
    return [(each["code"], each["ids"]) for each in (await agent.ok("logic_review", **arguments))["findings"]]


async def test_a_sound_model_has_no_findings(agent):
    await agent.rules(inputs="0 <= retries <= 3", wait="wait == 100 * retries", alarm="retries > 2 -> alarm")
    await agent.rules(mean="retries == 0 or mean == wait / retries")
    await expect(agent, "bounded", "always", "wait <= 300")
    await expect(agent, "can_retry", "possible", "retries >= 2")
    assert await agent.ok("logic_review") == {"findings": [], "complete": True}


async def test_findings_come_worst_first_and_obey_the_limit(agent):
    await load(agent, {"cap": "retries <= 3", "loose": "retries < 9", "mean": "m == t / n", "slip": "retires > 0"})
    await agent.rules(dead="if retries > 7: alarm")
    await expect(agent, "fails", "always", "retries <= 2")
    await expect(agent, "idle", "never", "n < n")
    binding = {"path": "a.py", "related_rule_ids": ["cap"], "stale": "missing", "motivation": WHY}
    await agent.ok("logic_context_patch", ops=[{"op": "set_code_binding", "id": "code", "set": binding}])
    found = await findings(agent)
    assert [code for code, _ in found] == [
        "expectation_fails", "dead_condition", "may_raise", "similar_names", "stale_binding",
        "redundant_rule", "redundant_rule", "expectation_trivial",
    ]  # fmt: skip
    assert await findings(agent, limit=2) == found[:2] and not (await agent.ok("logic_review", limit=2))["complete"]


async def test_each_separate_contradiction_is_found(agent):
    await load(agent, {"a1": "a > 1", "a2": "a < 0", "b1": "b > 1", "b2": "b < 0", "fine": "c > 0"})
    assert sorted(await findings(agent)) == [("contradiction", ["a1", "a2"]), ("contradiction", ["b1", "b2"])]


@pytest.mark.parametrize(
    ("kind", "arguments", "why"),
    [
        ("always", {"claim": "not x <= 0"}, "restates"),
        ("never", {"claim": "y > 0", "facts": {"x": 0}}, "forbid its facts"),
        ("always", {"claim": "y + 1 > y"}, "no rules at all"),
        ("equivalent", {"a_ref": "positive", "b_ref": "positive"}, "itself"),
    ],
)
async def test_trivial_expectations(agent, kind, arguments, why):
    await agent.rules(positive="x > 0")
    await expect(agent, "e", kind, **arguments)
    [finding] = (await agent.ok("logic_review"))["findings"]
    assert finding["code"] == "expectation_trivial" and why in finding["message"]


async def test_an_undecided_review_is_not_complete(tmp_path):
    async with open_agent(tmp_path, write_check_seconds=0.1) as agent:
        await agent.rules(hard=HARD)
        assert await agent.ok("logic_review", timeout_ms=200) == {"findings": [], "complete": False}


async def test_one_finding_that_is_too_long_is_cut(agent):
    await load(agent, {f"{k:0200}": f"x{k} < x{(k + 1) % 45}" for k in range(45)})
    reply = await agent.call("logic_review")
    assert reply["warnings"][0]["details"] == {"full_lengths": {"findings[0].ids": 45}}
    assert len(json.dumps(reply)) < 8000
