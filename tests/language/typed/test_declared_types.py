"""Optionals, enums, records, tuples, sets and lists, as an agent declares them and reads them back."""

import itertools
import json

import pytest

from tests.support.questions import ask, check, expect
from tests.support.service import WHY

CLASSES = """
class Status(Enum):
    PAID = "paid"
    REFUNDED = "refunded"

@dataclass
class Order:
    status: Status
    total: int
    coupon: int | None

    def due(self):
        return 0 if self.status is Status.REFUNDED else self.total - (self.coupon or 0)

class Point(NamedTuple):
    x: range(2)
    up: bool
"""
POINTS = [{"x": x, "up": up} for x in (0, 1) for up in (False, True)]
VALUES = {
    "range(1, 6, 2) | None": [None, 1, 3, 5],
    "Optional[bool]": [None, False, True],
    "Literal['a', '?b', None]": [None, "a", "??b"],
    "Literal[0.5, 2.0] | Literal['2']": ["0.5", 2, "2"],
    "Status": ["Status.PAID", "Status.REFUNDED"],
    "set[Literal['r', 'w']]": [[], ["r"], ["w"], ["r", "w"]],
    "set[Status]": [[], ["Status.PAID"], ["Status.REFUNDED"], ["Status.PAID", "Status.REFUNDED"]],
    "Annotated[list[bool], MaxLen(2)]": [[], [False], [True], *map(list, itertools.product([False, True], repeat=2))],
    "Annotated[list[Point], MaxLen(1)]": [[], *([point] for point in POINTS)],
    "Point | None": [None, *POINTS],
}


@pytest.fixture
async def shop(agent):
    await agent.declare(CLASSES, id="classes")
    await agent.declare("order: Order", "v: tuple[int, int]", "t: int | None", "xs: Annotated[list[int], MaxLen(3)]")
    return agent


def as_set(values):
    return sorted(json.dumps(value) for value in values)


@pytest.mark.parametrize("type", VALUES)
async def test_each_value_of_a_type_is_one_example_and_can_be_sent_back(agent, type):
    await agent.declare(CLASSES, f"x: {type}")
    found = await ask(agent, examples=10)
    assert found["exhausted"] and as_set(one["x"] for one in found["examples"]) == as_set(VALUES[type])
    for value in VALUES[type]:
        assert (await ask(agent, facts={"x": value}, forced=True))["forced"] == {"x": value}


async def test_a_record_or_tuple_is_one_name_a_field(shop):
    listed = await shop.ok("logic_list", show=["symbols"])
    assert "order.coupon" in json.dumps(listed) and "int | None" in json.dumps(listed) and "case" not in str(listed)
    facts = {"order": {"status": "paid", "coupon": "None"}, "order.total": 7, "v": [1, 2], "xs": "[]"}
    assert (await ask(shop, facts=facts, forced=True))["forced"] == {
        "order.status": "Status.PAID", "order.coupon": None, "order.total": 7, "v[0]": 1, "v[1]": 2, "xs": []
    }  # fmt: skip
    shown = await ask(shop, "order.due() == 3", model_symbols=["order", "v[1]"])
    assert shown["example"].keys() == {"order.status", "order.total", "order.coupon", "v[1]"}


async def test_a_placeholder_asks_for_a_whole_value(shop):
    await shop.rules(none="t is None and len(xs) == 0 and v == (4, 5)")
    result = await check(shop, {"t": "?", "xs": "?", "v": "?"})
    assert result["baseline"]["model"] == {"t": None, "xs": [], "v[0]": 4, "v[1]": 5}


async def test_unused_cells_make_no_difference(shop):
    await shop.rules(one="xs == [1]")
    assert (await ask(shop, forced=True))["forced"] == {"xs": [1]}
    patched = await check(shop, set_rules={"one": "len(xs) == 1 and xs[-1] == 1"})
    assert patched["change"]["relation"] == "equivalent"


async def test_an_expectation_keeps_null_and_empty_facts(shop):
    assert await expect(shop, "empty", "always", "t is None and len(xs) == 0", facts={"t": None, "xs": []}) == {}
    assert "W_EXPECTATION_FAILS" in await expect(shop, "empty", "always", "t is None", facts={"t": 0})


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"t": 0.5}, "Give null, or a whole number"),
        ({"xs": [1, 2, 3, 4]}, "at most 3 values"),
        ({"order.status": "SHIPPED"}, "`Status.PAID` and `Status.REFUNDED`"),
        ({"order": {"totl": 1}}, "an object with `status`"),
        ({"order.totl": 1}, "not a name of its own"),
        ({"order.total": None}, "cannot be `null`"),
        ({"unknown": []}, "cannot be `[]`"),
        ({"t": "?same", "order.coupon": "?same"}, "cannot share"),
        ({"Status": 1}, "a constant is not a variable"),
    ],
)
async def test_a_fact_of_another_type_is_refused(shop, facts, message):
    error = await shop.error("logic_ask", hypothesis={"facts": facts})
    assert error["code"] == "E_INVALID_REQUEST" and message in error["message"]


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("other is None", "`timeout: int | None`"),
        ("t is None and other is None", "`other` is not declared"),
        ("state == Status.PAID", "`state: Status`"),
        ("order.status in (Status.PAID, 'refunded')", "Write `Status.PAID`"),
        ("order.status == Status.PAYD", "Did you mean `PAID`?"),
        ("order.totl > 0", "Did you mean `total`?"),
        ("t is None or 'write' in scopes", "not declared as a set"),
        ("t is None or role == Role.ADMIN", "define the enum `Role`"),
        ("t == (1, 2)", "Write `in`"),
        ("t == 'none'", "never converted"),
        ("order.due()", "not a condition"),
        ("order.due > 0", "always raises `TypeError`"),
        ("(assert (> t 0))", "SMT-LIB cannot use"),
    ],
)
async def test_a_claim_that_could_never_be_true_is_refused(shop, claim, message):
    assert message in (await shop.error("logic_ask", claim=claim))["message"]


async def test_other_spellings_work_on_declared_types(shop):
    await shop.rules(habits="t is not None -> t ≥ 3 && t < 5", pairs="all(i <= x for i, x in enumerate(xs))")
    assert (await ask(shop, "if t: t in (3, 4)"))["verdict"] == "always"
    assert (await ask(shop, "len(xs) < 3 or min(xs[2], 9) >= 2 and max(xs, default=0) > 1"))["verdict"] == "always"
    assert (await ask(shop, ranges=["t", "len(xs)"]))["ranges"] == {
        "t": {"min": 3, "max": 4}, "len(xs)": {"min": 0, "max": 3}
    }  # fmt: skip


async def test_a_rule_that_raises_on_none_is_warned_of(shop):
    assert "W_MAY_RAISE" in await shop.warnings("logic_set_rule", id="r", rule="t + 1 > 0", motivation=WHY)


async def test_a_setting_of_a_declared_type_is_named_when_a_fact_contradicts_it(shop):
    await shop.rules(paid="order.status == Status.PAID")
    result = await check(shop, {"order.status": "Status.REFUNDED"})
    assert result["verdict"] == "conflict" and "patch" in result["summary"]


async def test_a_condition_that_never_holds_is_reviewed(shop):
    await shop.rules(some="t is not None", dead="implies(t is None, order.total > 0)")
    assert "t is None" in json.dumps((await shop.ok("logic_review"))["findings"])


async def test_a_fact_can_give_one_field_of_an_optional_record(agent):
    await agent.declare(CLASSES, "point: Point | None")
    assert (await ask(agent, "point.x == 1", {"point.x": 1}))["verdict"] == "always"
    assert (await ask(agent, facts={"point.x": 1, "point.up": True}, forced=True))["forced"] == {"point": POINTS[3]}


async def test_tuples_written_in_place_need_no_declaration(agent):
    await agent.rules(new="(major, minor) >= (3, 9)", known="(major, tier) in [(3, 'free'), (4, 'pro')]")
    assert (await ask(agent, "tier == 'pro' or minor > 8"))["verdict"] == "always"
    assert (await ask(agent, "all(a < b for a, b in [(2, major), (major, 5)])"))["verdict"] == "always"


async def test_a_type_of_too_many_scalars_is_refused(agent):
    bundle = "grid: Annotated[list[Annotated[list[int], MaxLen(256)]], MaxLen(256)]"
    assert (await agent.error("logic_set_bundle", id="b", bundle=bundle, motivation=WHY))["code"] == "E_LIMIT"


async def test_a_remembered_claim_names_the_code_that_it_rests_on(agent):
    await agent.declare("CAP = 9\ndef wait(n): return min(n, CAP)", id="code")
    saved = await agent.ok("checkpoint", project="p", task="Cap it", verified=["Capped | claim: wait(n) < 10"])
    assert "certain under `code`" in saved["text"]
    await agent.declare("CAP = 99\ndef wait(n): return min(n, CAP)", id="code")
    resumed = await agent.ok("resume", project="p")
    assert resumed["claims"][0]["status"] == "broken" and "changed: `code`" in resumed["text"]


async def test_a_question_says_that_an_argument_of_no_known_type_was_taken_as_whole(agent):
    await agent.declare("def is_set(timeout): return timeout is not None")
    assert await agent.warnings("logic_ask", claim="is_set(t)") == {"W_ASSUMED_SORT": {"sorts": {"t": "Int"}}}
    assert await agent.warnings("logic_ask", claim="is_set(t) or t > 0") == {}
