"""Inputs for which a rule has no solution, against hand-made cases and against running random programs."""

import itertools
import random
from collections import Counter

import pytest

from tests.support.questions import check, expect, hypothesis, load
from tests.support.service import WHY

CASES = {
    "a divisor can be zero": (
        ["used: range(0, 9)", "size: range(0, 9)", "full: bool"],
        {"full": "full == (used >= size)"},
        "implies(full, used >= size)",
        {"full": "full == (used / size >= 1)"},
        ("full", "raises", "size == 0"),
    ),
    "two rules fail on the same input": (
        ["n: int", "a: int", "b: int"],
        {"in": "n >= 1", "a": "a == 6 // n", "b": "b == 8 // n"},
        "a <= b",
        {"in": "n >= 0"},
        ("a", "raises", "n == 0"),
    ),
    "a rule on the missing value would have excluded the input": (
        ["n: range(0, 5)", "each: int", "k: int"],
        {"each": "each == 12 // max(n, 1)", "k": "0 <= k <= each and each < 0 * n + 99"},
        "each <= 12",
        {"each": "each == 12 // n"},
        ("each", "raises", "n == 0"),
    ),
    "the name stands on the right": (
        ["cents: int", "half: int"],
        {"half": "cents >= 0 and cents // 2 == half"},
        "half <= cents",
        {"half": "cents >= 0 and cents / 2 == half"},
        ("half", "not_whole", "cents % 2"),
    ),
    "a setting pushes a name out of its range": (
        ["step: int", "tries: range(0, 4)", "wait: range(0, 60)"],
        {"step": "step == 10", "wait": "wait == step * tries"},
        "wait < 60",
        {"step": "step == 25"},
        ("wait", "outside_declaration", "tries == 3"),
    ),
    "a broken cycle makes a definition": (
        ["n: int", "m: int"],
        {"n": "n == 4 // m", "m": "m == 4 // n"},
        "n <= 4",
        {"m": "0 <= m <= 4"},
        ("n", "raises", "m == 0"),
    ),
    "a second definition": (
        ["asked: int", "given: int"],
        {"clamp": "given == min(asked, 50)"},
        "given <= 50",
        {"clamps": "given == asked"},
        ("clamps", "defined_twice", "asked > 50"),
    ),
    "two guards hide it together": (
        ["rows: int", "last: int", "page: int", "link: int"],
        {"in": "rows >= 0", "last": "last == max(1, rows)", "page": "1 <= page <= last", "link": "0 <= link < last"},
        "last >= 1",
        {"last": "last == rows"},
        (None, "excluded", "rows == 0"),
    ),
    "the guard is in the patched rule": (
        ["rows: int", "last: int", "page: int"],
        {"pages": "rows >= 0 and last == max(1, rows) and 1 <= page <= last"},
        "last >= 1",
        {"pages": "rows >= 0 and last == rows and 1 <= page <= last"},
        ("pages", "excluded", "rows == 0"),
    ),
    "a function raises": (
        ["def half(n):", "    if n > 8:", "        raise ValueError", "    return n // 2", "n: range(0, 12)", "h: int"],
        {"h": "h == half(min(n, 8))"},
        "h <= 4",
        {"h": "h == half(n)"},
        ("h", "raises", "n > 8"),
    ),
    "None goes to an int": (
        ["limit: int | None", "used: int"],
        {"used": "used == (0 if limit is None else min(limit, 9))"},
        "used <= 9",
        {"used": "used == (limit if limit is None else min(limit, 9))"},
        ("used", "outside_declaration", "limit is None"),
    ),
    "a fraction goes to an optional int": (
        ["n: range(0, 9)", "half: int | None"],
        {"half": "half == (n // 2 if n else None)"},
        "half is None or half <= 4",
        {"half": "half == (n / 2 if n else None)"},
        ("half", "not_whole", "n % 2"),
    ),
    "a record's field leaves its range": (
        ["@dataclass", "class Box:", "    size: range(0, 5)", "    open: bool", "n: range(0, 9)", "box: Box"],
        {"box": "box == Box(min(n, 4), True)"},
        "box.size <= 4",
        {"box": "box == Box(n, True)"},
        ("box", "outside_declaration", "n > 4"),
    ),
    "an enum gets None": (
        ["class Mode(Enum):", "    ON = 1", "    OFF = 2", "n: range(0, 3)", "mode: Mode"],
        {"mode": "mode == (Mode.ON if n else Mode.OFF)"},
        "implies(n > 0, mode == Mode.ON)",
        {"mode": "mode == (Mode.ON if n else None)"},
        ("mode", "outside_declaration", "n == 0"),
    ),
    "a branch gives a fraction": (
        ["total: range(0, 9)", "paid: bool", "fee: int"],
        {"paid": "implies(paid, fee == total // 2)", "free": "implies(not paid, fee == 0)", "cap": "fee <= 99"},
        "fee <= 4",
        {"paid": "implies(paid, fee == total / 2)"},
        ("paid", "not_whole", "paid and total % 2"),
    ),
    "an inner branch gives a new state": (
        ['was: Literal["new", "paid"]', 'now: Literal["new", "paid"]', "ok: bool"],
        {"step": "implies(ok, implies(was == 'paid', now == 'paid'))"},
        "implies(ok and was == 'paid', now != 'new')",
        {"step": "implies(ok, implies(was == 'paid', now == 'sent'))"},
        ("step", "outside_declaration", "ok and was == 'paid'"),
    ),
    "a setting pushes a branch out of its range": (
        ["step: int", "tries: range(0, 4)", "wait: range(0, 60)", "slow: bool"],
        {"step": "step == 10", "wait": "implies(tries > 0, slow and wait == step * tries)"},
        "wait < 60",
        {"step": "step == 25"},
        ("wait", "outside_declaration", "tries == 3"),
    ),
    "an arm of `if` divides by zero": (
        ["n: range(0, 9)", "each: int"],
        {"each": "each == 0 if n < 1 else each == 8 // n"},
        "each <= 8",
        {"each": "each == 0 if n < 1 else each == 8 // (n - 1)"},
        ("each", "raises", "n == 1"),
    ),
    "a branch that calls code raises": (
        ["def share(n):", "    return 12 // n", "n: range(0, 5)", "each: int | None"],
        {"each": "implies(n > 0, each == share(n))"},
        "implies(n > 0, each is not None)",
        {"each": "implies(n >= 0, each == share(n))"},
        ("each", "raises", "n == 0"),
    ),
}


@pytest.mark.parametrize("case", CASES)
async def test_a_lost_case_breaks_a_patch_and_is_a_warning_on_a_write(agent, case):
    declarations, rules, claim, patch, (rule, reason, telling) = CASES[case]
    imports = ["from dataclasses import dataclass", "from enum import Enum"] * any("class" in d for d in declarations)
    await agent.declare(*imports, *declarations)
    await load(agent, rules)
    await expect(agent, "e", "always", claim)
    assert (await check(agent, set_rules=rules))["verdict"] == "holds"

    result = await check(agent, set_rules=patch)
    lost = result["lost"]
    assert (result["verdict"], lost["reason"], lost["rule"]) == ("breaks", reason, rule or lost["rule"])
    assert eval(telling, {}, lost["example"]) and result["summary"].startswith("With ")
    assert ("W_MAY_RAISE" if reason == "raises" else "W_CASES_LOST") in await load(agent, patch)


async def test_an_edit_of_code_or_of_a_declaration_can_lose_a_case(agent):
    await agent.declare("def share(n):", "    return 100 // max(n, 1)", id="code")
    await agent.declare("n: range(0, 9)", "each: range(0, 101)")
    await agent.rules(each="each == share(n)")
    await expect(agent, "e", "always", "each <= 100")
    for id, old, new, reason in [
        ("code", "max(n, 1)", "n", "raises"),
        ("declarations", "101", "100", "outside_declaration"),
        ("declarations", "range(0, 9)", "range(0, 5)", None),
    ]:
        result = await agent.ok("logic_check", hypothesis={"patch": {"edits": [{"id": id, "old": old, "new": new}]}})
        assert (result["verdict"], result.get("lost", {}).get("reason")) == ("breaks" if reason else "holds", reason)


async def test_a_case_that_was_lost_before_is_no_news_even_under_another_sort(agent):
    await agent.rules(rate="rate == 1", size="0 <= n <= 5 and 0 <= m <= 5", cost="cost == rate * (10 // n)")
    await expect(agent, "e", "always", "cost <= 50")
    for patch in ({"rate": "rate == 2"}, {"rate": "rate == 2.5"}, {"size": "0 <= n <= 9 and 1 <= m <= 5"}):
        assert (await check(agent, set_rules=patch))["verdict"] == "holds"
    assert (await check(agent, set_rules={"cost": "cost == rate * (10 // (n * m))"}))["lost"]["example"]["m"] == 0


async def test_a_branch_that_only_constrains_or_that_lost_before_is_no_news(agent):
    await agent.declare("n: range(0, 9)", "m: range(0, 3)", "twice: int", "half: int", "on: bool")
    await agent.rules(twice="twice == 2 * n")
    await expect(agent, "e", "always", "implies(on, half <= 4)", waived="Not yet")
    await expect(agent, "f", "always", "twice < 18")
    for rule in ("implies(on, twice == n / 2)", "implies(m == 1, m == n)", "implies(on, n == twice - 3)"):
        assert (await check(agent, set_rules={"r": rule}))["verdict"] == "holds", rule
    assert "W_CASES_LOST" in await load(agent, {"half": "implies(on, half == n / 2)"})
    await expect(agent, "e", "always", "implies(on, half <= 4)")
    reply = await agent.call("logic_check", hypothesis=hypothesis(set_rules={"half": "implies(on, half == n / 4)"}))
    assert reply["result"]["verdict"] == "holds" and "W_CASES_LOST" in str(reply["warnings"])
    assert "cases_lost" in [finding["code"] for finding in (await agent.ok("logic_review"))["findings"]]


async def test_a_branch_is_checked_again_when_its_name_is_bounded_or_loses_its_definition(agent):
    await agent.declare("n: range(0, 9)", "on: bool", "level: int", "half: int")
    await agent.rules(level="implies(on, level == 7)", half="implies(on, half == n / 2)", whole="half == n // 2")
    await expect(agent, "e", "always", "n < 9")
    assert (await check(agent, remove_rules=["whole"]))["lost"]["rule"] == "half"
    edit = {"id": "declarations", "old": "level: int", "new": "level: range(0, 5)"}
    assert (await agent.ok("logic_check", hypothesis={"patch": {"edits": [edit]}}))["lost"]["rule"] == "level"


async def test_a_stored_rule_that_hides_a_failure_is_told_of_until_it_is_mended(agent):
    await agent.declare("rows: range(0, 9)", *(f"{name}: int" for name in ("last", "page", "used", "quota")))
    await agent.rules(last="last == rows", page="page >= 1 and page <= last", used="used == 2 * rows")
    await agent.rules(within="used <= quota", quota="quota <= 10")
    await expect(agent, "some", "always", "last >= 1")
    await expect(agent, "fits", "always", "used <= 10")
    lost = {"rule": "page", "reason": "excluded", "example": {"rows": 0}}
    assert await agent.warnings("logic_check") == {"W_CASES_LOST": lost}
    findings = (await agent.ok("logic_review"))["findings"]
    assert [each["ids"] for each in findings if each["code"] == "cases_lost"] == [["page", "some"]]
    await agent.rules(rows="rows >= 1")
    assert await agent.warnings("logic_check") == {}


async def test_a_patch_that_leaves_a_conflict_still_tells_of_a_case_that_it_loses(agent):
    await agent.declare("n: range(0, 9)", "each: int")
    await agent.rules(each="each == (12 // n if n > 0 else -1)")
    await expect(agent, "sign", "always", "each >= 0")
    await expect(agent, "small", "always", "each <= 6")
    reply = await agent.call("logic_check", hypothesis=hypothesis(set_rules={"each": "each == 12 // n"}))
    [warning] = reply["warnings"]
    assert (reply["result"]["verdict"], warning["details"]["example"]) == ("conflict", {"n": 0})


async def test_a_stored_loss_does_not_break_a_patch_to_another_program(agent):
    await agent.declare("n: int", "each: int", "spare: int", "tries: int")
    await agent.rules(n="0 <= n <= 5", spare="0 <= spare <= 5", each="each == spare // n", tries="0 <= tries <= 3")
    await expect(agent, "shared", "always", "each <= 9")
    await expect(agent, "few", "always", "tries <= 5")
    reply = await agent.call("logic_check", hypothesis=hypothesis(set_rules={"tries": "0 <= tries <= 4"}))
    assert (reply["result"]["verdict"], reply["warnings"][0]["code"]) == ("holds", "W_MAY_RAISE")
    assert (await check(agent, set_rules={"spare": "0 <= spare <= 6"}))["lost"]["example"] == {"n": 0, "spare": 6}


async def test_facts_do_not_hide_a_lost_case(agent):
    await agent.rules(low="n >= 1", each="each == 9 // n")
    await expect(agent, "e", "always", "each <= 9")
    assert (await check(agent, {"n": 3}, {"low": "n >= 0"}))["lost"]["example"] == {"n": 0}


async def test_a_loss_that_cannot_be_decided_is_unknown(agent):
    await agent.declare("i: int", "j: int", "k: int", "q: int")
    await agent.rules(q="q == 0")
    await expect(agent, "e", "always", "q == 0")
    patch = {"q": "q == [0][int(i**3 + j**3 + k**3 == 114)]"}
    result = await check(agent, set_rules=patch, timeout_ms=1500)
    assert result["verdict"] == "unknown" and "lost" not in result


INPUTS = {"x": range(-2, 3), "y": range(3), "z": range(3)}
COMPUTED = {"limit": None, "p": None, "q": range(-3, 5), "r": None}
FORMS = [
    "{} + {}", "{} * {}", "{} // {}", "{} % {}", "({} + {}) / 2", "max({}, {})", "[0, 3, 1][{}]", "abs({}) + 1",
    "({0} // {1} if {1} > 0 else 1)", "min({}, 2)",
]  # fmt: skip
GUARDS = ["{} >= 0", "{} != 0", "{} <= {}", "{} != {}", "{} + {} >= 1", "{} <= limit", "0 <= {} <= {} + 1"]


def random_line(rng, id):
    if id == "limit":
        return f"limit == {rng.randrange(3)}"
    if id in COMPUTED:
        earlier = [*INPUTS, *itertools.takewhile(id.__ne__, COMPUTED)]
        return f"{id} == {rng.choice(FORMS).format(*rng.sample(earlier, 2))}"
    return rng.choice(GUARDS).format(*rng.sample([*INPUTS, *INPUTS, "p", "q"], 2))


def run(program):
    """The values of each allowed input that has them all, and the allowed inputs that do not."""
    complete, lost = [], set()
    for inputs in itertools.product(*INPUTS.values()):
        values = dict(zip(INPUTS, inputs, strict=True))
        for name, declared in COMPUTED.items():
            code = compile(program[name].partition("== ")[2], "rule", "eval")
            try:
                value = eval(code, {}, values) if has_values(code, values) else None
            except (ZeroDivisionError, IndexError):
                continue
            if value is not None and value == int(value) and (declared is None or value in declared):
                values[name] = int(value)
        guards = [compile(program[id], "rule", "eval") for id in program if id not in COMPUTED]
        if all(eval(guard, {}, values) for guard in guards if has_values(guard, values)):
            complete.append(values) if values.keys() >= COMPUTED.keys() else lost.add(inputs)
    return complete, lost


def has_values(code, values):
    return all(name in values for name in code.co_names if name in COMPUTED)


async def test_the_verdict_on_a_program_with_guards_and_settings_is_what_running_it_gives(agent, seed, rounds):
    rng, seen = random.Random(seed), Counter()
    await agent.declare(*(f"{name}: {values or 'int'}" for name, values in (INPUTS | COMPUTED).items()))
    program = {id: random_line(rng, id) for id in (*COMPUTED, "g1", "g2")}
    await load(agent, program)
    for _ in range(rounds(120, 3000)):
        # The claim reads every input, so that no guard can count as hiding a case from it.
        (before, lost_before), id = run(program), rng.choice(list(program))
        most = max((values["r"] for values in before), default=0) + rng.choice([-1, 0, 9, 9, 9])
        await expect(agent, "e", "always", f"r <= {most} or x + y + z > 99")
        patch = {id: random_line(rng, id)}
        after, lost_after = run(program | patch)
        supposed = hypothesis(set_rules=patch)
        if rng.random() < 0.3:  # With a bundle, the patch is tried as a write.
            supposed["patch"]["set_bundles"] = {"spare": ["unused: int"]}
        result = await agent.ok("logic_check", hypothesis=supposed)

        is_news = bool(lost_after - lost_before)
        passed, passes = (bool(side) and all(values["r"] <= most for values in side) for side in (before, after))
        verdict = [["conflict", "fixes"], ["breaks", "holds"]][passed][passes]
        verdict = "breaks" if (before and not after) or (passes and is_news) else verdict
        assert (result["verdict"], "lost" in result) == (verdict, passes and is_news), (program, patch, most)
        if lost := result.get("lost"):
            shown = [(list(INPUTS).index(name), value) for name, value in lost["example"].items()]
            assert any(all(inputs[at] == value for at, value in shown) for inputs in lost_after - lost_before)
        seen[lost["reason"] if lost else verdict] += 1

        # A lossy program is kept less often, or nearly every baseline would be one.
        if not before or (after and rng.random() < (0.3 if lost_after else 0.9)):
            warned = await agent.warnings("logic_set_rule", id=id, rule=patch[id], motivation=WHY)
            if after and patch[id] != program[id]:
                assert is_news <= bool(warned.keys() & {"W_CASES_LOST", "W_MAY_RAISE"}), (program, patch)
                assert ("W_CASES_LOST" in warned) <= is_news, (program, patch)
            program |= patch
    assert seen.keys() >= {"holds", "breaks"} and seen.keys() & {"raises", "not_whole", "outside_declaration"}
