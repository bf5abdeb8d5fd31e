import pytest

from tests.support.questions import HARD, ask, load


async def test_a_proof_names_a_minimal_reason(agent):
    await agent.rules(deadline="attempts * timeout <= 30", slow="timeout >= 10", other="pool > 1")
    answer = await ask(agent, "attempts <= 3", {"pool": 2})
    assert (answer["verdict"], answer["because"]) == ("always", {"rules": ["deadline", "slow"]})
    assert answer["summary"] == "The claim always holds, because of 'deadline' and 'slow'."


async def test_nothing_is_proved_from_a_contradiction(agent):
    await agent.rules(cap="x <= 5")
    answer = await ask(agent, "y == 1", {"x": 6}, ranges=["y"], forced=True)
    assert answer.keys() == {"verdict", "summary", "because"}
    assert (answer["verdict"], answer["because"]) == ("contradictory", {"rules": ["cap"], "facts": ["x"]})


async def test_what_is_not_decided_is_unknown(agent):
    answer = await ask(agent, HARD, timeout_ms=300)
    assert (answer["verdict"], answer["reason"]) == ("unknown", "timeout")


@pytest.mark.parametrize(
    ("rule", "quantity", "expected"),
    [
        ("0 < r <= 0.5", "r", {"above": 0, "max": "0.5"}),
        ("n > 7 or n < -7", "n", {}),
        ("0 < 3 * r < 1", "r + 1", {"above": 1, "below": "4/3"}),
        ("r < 1 or r == 2", "r", {"max": 2}),
        ("n % 7 == 3 and n < 100", "n", {"max": 94}),
        ("1 <= n <= 9 and 0.5 <= r <= 2.5", "n * r", {"min": "0.5", "max": "22.5"}),
        ("n > 0 and m > 0", "n * m", {"min": 1}),
        ("n >= 1 and r > 0 and s == n * r", "s", {"above": 0}),
        ("(n + 1) * m <= 30 and m == 6", "n", {"max": 4}),
        ("r * r < 4", "r", {"above": -2, "below": 2}),
        ("r >= 1", "1 / r", {"above": 0, "max": 1}),
        ("-2 <= n <= 2", "6 / n", {"min": -6, "max": 6}),
        ("0 <= n <= 10**50", "n * n", {"min": 0, "max": str(10**100)}),
        ("r * r <= 2", "r", {"unknown": True}),
        ("tier in ('a', 'b') and n == {'a': 3, 'b': 8}[tier]", "n", {"min": 3, "max": 8}),
        ("len(tier) <= 3", "len(tier)", {"min": 0, "max": 3}),
    ],
)
async def test_ranges(agent, rule, quantity, expected):
    await agent.declare("r: float", "s: float", "n: int", "m: int", "tier: str")
    await agent.rules(rule=rule)
    assert (await ask(agent, ranges=[quantity], timeout_ms=20_000))["ranges"] == {quantity: expected}


async def test_forced_values_of_every_sort(agent):
    await agent.declare(
        "(declare-datatypes ((Mode 0) (Unit 0)) (((fast) (safe)) ((only))))",
        "(declare-const mode Mode) (declare-const unit Unit) (declare-const bits (_ BitVec 8))",
        "(declare-const free Int)",
        "(assert (not (= mode fast))) (assert (= (bvadd bits #x01) #x00))",
    )
    await agent.rules(a="3 * share == 1.0", b="env == 'prod'", c="n == 2 or n == 3", d="on and (on or maybe)")
    forced = {"bits": "#xff", "env": "prod", "mode": "safe", "on": True, "share": "1/3", "unit": "only"}
    assert (await ask(agent, forced=True))["forced"] == forced


@pytest.mark.parametrize("extra", ["f0", "f0 and (f7 or size > 3)"], ids=["Booleans", "mixed"])
async def test_forced_values_in_a_large_component(agent, extra):
    rules = {f"chain{k}": f"f{k} -> f{k + 1}" for k in range(150)} | {f"fan{k}": f"g{k} -> f{k}" for k in range(150)}
    await load(agent, rules | {"root": extra, "off": "not (f150 and g3)"})
    answer = await ask(agent, forced=True, timeout_ms=30_000)
    assert answer["forced"] == {f"f{k}": True for k in range(151)} | {"g3": False} and "forced_complete" not in answer


async def test_a_proof_warns_when_it_needs_whole_numbers(agent):
    await agent.rules(positive="price > 0")
    assert await agent.warnings("logic_ask", claim="price >= 1") == {"W_ASSUMED_SORT": {"sorts": {"price": "Int"}}}
    await agent.declare("price: int")
    assert await agent.warnings("logic_ask", claim="price >= 1") == {}


async def test_values_that_python_cannot_hold_are_shown_as_text(agent):
    await agent.rules(root="r * r == 2.0 and r > 0", long="len(name) == 12", next="step > r")
    example = (await ask(agent, model_symbols=["r", "name"]))["example"]
    assert example["r"] == "1.4142135623?" and len(example["name"]) == 12
    assert (await ask(agent, "step > 1.41"))["verdict"] == "always"


async def test_examples_are_exhausted_only_when_no_name_can_differ(agent):
    await load(agent, {f"r{k}": f"a{k:02} == {k}" for k in range(30)} | {"early": "A in (1, 2)", "late": "z in (1, 2)"})
    answer = await ask(agent, examples=9)
    assert sorted((each["A"], each["z"]) for each in answer["examples"]) == [(1, 1), (1, 2), (2, 1), (2, 2)]
    assert answer["exhausted"]


@pytest.mark.parametrize("budget", [30_000, -30_000, 0, 3, -5])
async def test_a_nonlinear_range_with_one_open_end(agent, budget):
    await agent.rules(tries="2 <= tries <= 4", fits=f"tries * wait <= {budget}")
    most = max(budget // tries for tries in (2, 3, 4))
    ranges = (await ask(agent, ranges=["wait", "-wait"], timeout_ms=50_000))["ranges"]
    assert ranges == {"wait": {"max": most}, "-wait": {"min": -most}}


async def test_examples_are_rounded_where_the_rules_allow(agent):
    await agent.rules(between="1 / 70001 <= slack <= 7001 / 70001", exact="70001 * share == 1.0")
    assert (await ask(agent, model_symbols=["slack", "share"]))["example"] == {"share": "1/70001", "slack": "0.1"}
