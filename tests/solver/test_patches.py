"""Patches that replace bundles or edit text, and checks among expectations that cannot be decided."""

import pytest

from tests.support.questions import HARD, check, expect, hypothesis
from tests.support.service import open_agent


@pytest.fixture
async def retries(agent):
    await agent.declare("(define-fun wait ((n Int)) Int (* 100 n))", id="code")
    await agent.declare("tries: range(0, 4)")
    await agent.rules(total="total == wait(tries) + 1 + 1")
    await expect(agent, "e", "always", "total <= 500")
    return agent


@pytest.mark.parametrize(
    ("patch", "verdict", "relation"),
    [
        ({"set_bundles": {"declarations": ["tries: range(0, 9)"]}}, "breaks", "looser"),
        ({"set_bundles": {"code": "(define-fun wait ((n Int)) Int (* n 100))"}}, "holds", "equivalent"),
        ({"edits": [{"id": "code", "old": "100", "new": "200"}]}, "breaks", "different"),
        ({"edits": [{"id": "total", "old": " + 1 + 1", "new": ""}]}, "holds", "different"),
        ({"set_bundles": {"declarations": ["tries: range(0, 2)"]}}, "holds", "stricter"),
    ],
)
async def test_a_bundle_or_an_edit_is_judged_and_leaves_nothing_behind(retries, patch, verdict, relation):
    result = await retries.ok("logic_check", hypothesis={"patch": patch}, detail_level="full")
    assert (result["verdict"], result["change"]["relation"]) == (verdict, relation)
    asked = await retries.ok("logic_ask", claim="total <= 500", hypothesis={"patch": patch})
    assert asked["verdict"] == ("always" if verdict == "holds" else "sometimes")
    assert (await retries.ok("logic_ask", ranges=["total"]))["ranges"] == {"total": {"min": 2, "max": 302}}
    assert (await check(retries))["verdict"] == "holds"


@pytest.mark.parametrize(
    ("patch", "words"),
    [
        ({"edits": [{"id": "total", "old": "+ 1", "new": ""}]}, "more than once"),
        ({"edits": [{"id": "total", "old": "+ 2", "new": ""}]}, "has no text"),
        ({"edits": [{"id": "totals", "old": "a", "new": "b"}]}, "Did you mean 'total'"),
        ({"edits": [{"id": "e", "old": "500", "new": "900"}]}, "is an expectation"),
        ({"set_bundles": {"total": ["a: int"]}}, "set_rules"),
        ({"set_bundles": {"code": ["a: int"]}}, "still used"),
    ],
)
async def test_a_bad_patch_is_refused(retries, patch, words):
    assert words in (await retries.error("logic_check", hypothesis={"patch": patch}))["message"]
    assert (await check(retries))["verdict"] == "holds"


async def test_an_open_problem_is_named_and_not_tried_again(tmp_path):
    async with open_agent(tmp_path) as agent:
        await agent.rules(cap="cap == 3")
        await expect(agent, "small", "always", "cap <= 4")
        await expect(agent, "hard", "never", HARD)

        async def reason(timeout_ms, cap):
            result = await check(agent, set_rules={"cap": f"cap == {cap}"}, detail_level="more", timeout_ms=timeout_ms)
            assert result["verdict"] == "unknown" and "'hard'; the others pass" in result["summary"]
            return result["expectations"]["baseline"]["hard"]["reason"]

        assert [await reason(1500, 4), await reason(1500, 4.0), await reason(1200, 2)] == [
            "timeout",
            *["undecided_before"] * 2,
        ]
        assert (await check(agent, set_rules={"cap": "cap == 5"}))["verdict"] == "breaks"


async def test_a_waived_expectation_is_judged_but_decides_nothing(agent):
    await agent.rules(cap="cap == 3")
    assert await expect(agent, "known", "always", "cap <= 1", waived="A known bug") == {}
    result = await check(agent)
    assert (result["verdict"], result["waived"]) == ("consistent", {"known": "fail"})
    await expect(agent, "small", "always", "cap <= 4")
    result = await agent.ok("logic_check", hypothesis=hypothesis(set_rules={"cap": "cap == 1"}))
    assert (result["verdict"], result["waived"]) == ("holds", {"known": "pass"})
