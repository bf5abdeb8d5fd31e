"""What a passing verdict says besides: the wrong id, no guard, what the proof leans on, and what guards nothing."""

import pytest

from tests.support.questions import ask, check, expect, hypothesis, load
from tests.support.service import WHY


async def warned(agent, set_rules=None, remove_rules=None, **arguments):
    return await agent.warnings("logic_check", hypothesis=hypothesis(None, set_rules, remove_rules), **arguments)


@pytest.fixture
async def pool(agent):
    await agent.declare("pool: int", "workers: int", "ttl: int")
    await agent.rules(pool_size="1 <= pool <= 8", workers="workers == 2 * pool", ttl="ttl == 60")
    await expect(agent, "fits", "always", "workers <= 20")
    return agent


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ({"pool_size": "1 <= pool <= 9"}, {}),
        ({"small": "pool <= 4"}, {}),
        ({"Pool-Size": "pool <= 4"}, {"W_NEW_RULE": {"id": "Pool-Size", "similar": "pool_size"}}),
        ({"pool_sise": "pool <= 4"}, {"W_NEW_RULE": {"id": "pool_sise", "similar": "pool_size"}}),
        ({"cap": "pool <= 50"}, {"W_NEW_RULE": {"id": "cap", "similar": "pool_size"}}),
        ({"ttl": "ttl == 5", "pool_size": "1 <= pool <= 9"}, {"W_UNGUARDED": {"ids": ["ttl"]}}),
    ],
)
async def test_a_patch_that_may_not_be_the_one_meant(pool, patch, expected):
    assert await warned(pool, patch, detail_level="minimal") == expected


async def test_a_renamed_rule_is_no_slip(pool):
    assert await warned(pool, {"pool-size": "1 <= pool <= 8"}, ["pool_size"]) == {}
    summary = (await check(pool, set_rules={"a": "pool < 5", "ttl": "ttl == 1"}, remove_rules=["pool_size"]))["summary"]
    assert summary.endswith("The patch adds 'a'; replaces 'ttl'; removes 'pool_size'.")


async def test_a_waived_expectation_guards_nothing(pool):
    await expect(pool, "fresh", "always", "ttl <= 30", waived="A known bug")
    assert await warned(pool, {"ttl": "ttl == 90"}) == {"W_UNGUARDED": {"ids": ["ttl"]}}


async def test_caveats_follow_the_patch_and_the_stored_rules(agent):
    await agent.declare("qty: int", "other: int")
    await agent.rules(price="price > 0", qty="qty >= 1", other="other == 1")
    await expect(agent, "e", "always", "price * qty >= 1")
    await expect(agent, "f", "always", "other < 5")
    leaning = {"W_ASSUMED_SORT": {"sorts": {"price": "Int"}}}
    assert await warned(agent) == await warned(agent, {"other": "other == 2"}) == leaning
    assert await warned(agent, {"price": "price >= 1"}) == await warned(agent, detail_level="minimal") == {}
    await agent.rules(price="price >= 1")
    assert await warned(agent) == {}


@pytest.mark.parametrize(
    ("declarations", "rule", "claim", "in_floats"),
    [
        (["n: int", "whole: float"], "1 <= n <= 200 and whole == 1 / n * n", "whole == 1", "1 / n * n != 1"),
        (["n: range(0, 50)", "cost: float"], "cost == n * 0.1", "cost <= n / 10", "n * 0.1 > n / 10"),
        (["def part(n):", "    return 1 / n * n", "n: range(1, 99)"], "n > 0", "part(n) >= 1", "1 / n * n < 1"),
        (
            ["def cost(n):", "    return n * 0.1", "n: range(9)", "c: float"],
            "c == cost(n)",
            "c <= n / 10",
            "n % 3 == 0",
        ),
        (["n: Literal[0, 2]", "k: int"], "k == n / 2", "[5, 6][k] > n", None),
        (["n: range(0, 50)", "half: float"], "half == n / 2", "half <= n", None),
    ],
)
async def test_every_kind_of_proof_says_where_floats_differ(agent, declarations, rule, claim, in_floats):
    await agent.declare(*declarations)
    await agent.rules(rule=rule)
    await expect(agent, "e", "always", claim)
    saved = await agent.warnings("checkpoint", project="p", task="Rates", verified=[f"It adds up | claim: {claim}"])
    for warnings in (await warned(agent), await agent.warnings("logic_ask", claim=claim), saved):
        details = warnings["W_EXACT_ARITHMETIC"]
        assert eval(in_floats, {}, details["example"]) if in_floats else details == {}


async def test_a_never_that_can_raise_and_an_assumed_call_are_named(agent):
    await agent.declare("def rate(n):", "    metrics.count(n)", "    return 10 // n", "n: range(0, 5)")
    assert (await expect(agent, "e", "never", "rate(n) > 10")).keys() == {"W_MAY_RAISE"}
    warnings = await warned(agent)
    assert (warnings["W_MAY_RAISE"]["example"], warnings["W_ASSUMED_CALL"]) == ({"n": 0}, {"names": ["metrics.count"]})


async def test_a_fact_that_changes_a_sort_cannot_make_contradictory_rules_hold(agent):
    await agent.rules(r="x > 5")
    await expect(agent, "e", "always", "x >= 5")
    for supposed in ({"facts": {"x": 0.5}}, {"assumptions": ["x != 7.5"]}):
        result = await agent.ok("logic_check", hypothesis=supposed | {"patch": {"set_rules": {"r": "0 < x < 1"}}})
        assert result["verdict"] == "unknown"


@pytest.mark.parametrize(
    ("kind", "claim", "is_vacuous"),
    [
        ("never", "tier == 'gold' and free", True),
        ("always", "free or not free and implies(tier == 'gold', free)", False),
        ("always", "tier != 'x' and implies(tier == 'gold', free)", True),
        ("always", '(assert (=> (= tier "gold") free))', True),
        ("never", "tier == 'pro' and free", False),
        ("always", "not (tier == 'gold' and free)", True),
        ("always", "tier != 'gold' or free", True),
        ("always", "tier not in ('pro', 'gold') or not free", False),
        ("never", "LIMIT > 5", False),
        ("never", "price(tier) < 0", False),
        ("never", "tier == 'gold' and price(tier) < 0", True),
    ],
)
async def test_an_expectation_that_can_never_apply(agent, kind, claim, is_vacuous):
    await agent.declare("tier: Literal['basic', 'pro']", "free: bool")
    await agent.declare("def price(tier):", "    return 9 if tier == 'pro' else 0", "LIMIT = 3", id="code")
    await agent.rules(free="free == (tier == 'basic')")
    assert ("W_VACUOUS" in await expect(agent, "e", kind, claim)) == is_vacuous


async def test_a_claim_about_code_is_not_trivial(agent):
    await agent.declare("def twice(n):", "    return 2 * n", "n: range(0, 9)")
    await expect(agent, "code", "always", "twice(n) < 99")
    await expect(agent, "none", "always", "n < 99")
    assert [finding["ids"] for finding in (await agent.ok("logic_review"))["findings"]] == [["none"]]


async def test_a_patched_rule_that_raises_is_a_caveat_though_no_proof_uses_it(agent):
    await agent.declare("n: range(0, 9)", "m: range(0, 9)", "big: bool")
    await agent.rules(big="iff(big, n > m)")
    await expect(agent, "e", "always", "n < 9")
    patch = {"set_rules": {"big": "iff(big, n // m > 1)"}}
    assert (await agent.warnings("logic_check", hypothesis={"patch": patch}))["W_MAY_RAISE"]["example"]["m"] == 0


async def test_an_example_of_raising_has_no_value_for_what_was_not_computed(agent):
    await agent.declare("idle: range(0, 9)", "each: int", "twice: int")
    await agent.rules(twice="twice == 2 * each")
    warnings = await agent.warnings("logic_set_rule", id="each", rule="each == 100 // idle", motivation=WHY)
    assert warnings["W_MAY_RAISE"]["example"] == {"idle": 0}


async def test_a_claim_with_no_assert_is_refused(agent):
    claim = "(declare-const ok Bool)"
    assert "assert" in (await agent.error("logic_ask", claim=claim))["message"]
    await agent.error("logic_set_expectation", id="e", kind="always", claim=claim, motivation=WHY)
    assert await agent.ids() == []


@pytest.mark.parametrize(
    ("rule", "name"),
    [
        ("db.max-idle-time > 0", "db.max-idle-time"),
        ("total-paid > 0", None),
        ("mode == 'read-only' and a-b > 0  # left-over", None),
    ],
)
async def test_hyphenated_words(agent, rule, name):
    await agent.declare("total: int")
    assert (await load(agent, {"r": rule})).get("W_HYPHENATED", {}).get("name") == name


async def test_a_counterexample_has_every_input_first_and_simple(agent):
    inputs = [f"in{k}" for k in range(25)]
    await agent.rules(big=" and ".join(f"{name} >= 4321" for name in inputs))
    await agent.rules(big="in0 >= 4321 and 0.31 < ratio < 0.77", all=f"all_in == ratio + {' + '.join(inputs)}")
    found = (await ask(agent, "all_in < 0"))["counterexample"]
    assert list(found)[-1] == "all_in" and found.keys() > set(inputs)
    assert found["in0"] % 1000 == 0 and len(found["ratio"]) == 3 and sum(abs(found[n]) > 10 for n in inputs) == 1
