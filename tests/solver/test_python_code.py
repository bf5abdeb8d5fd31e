"""The solver's side of Python bundles: loops that are cut short, stubs, exceptions, and sampling."""

import random
from collections import Counter
from textwrap import dedent

import pytest

from logic_actors.solver.worker.search.prover import FAILED_REPLAY
from tests.support.random_python import PARAMETERS, function_of, random_program
from tests.support.service import WHY

# Past the unrolling limit it does something else, which no input that sampling can afford would show.
SLOW = """
def count(n):
    total = 0
    while total < n:
        total += 1 if total < 10**9 else 2
    return total
"""
RETRY = """
def reply(timeout_ms: int) -> bool: ...
def attempts():
    for attempt in range(1, 4):
        if reply(100):
            return attempt
    raise TimeoutError
def tried():
    try:
        return attempts()
    except TimeoutError:
        return 0
"""


async def code(agent, source, *declarations):
    await agent.ok("logic_set_bundle", id="code", bundle=dedent(source).strip(), motivation=WHY)
    if declarations:
        await agent.declare(*declarations)


async def expect(agent, claim, kind="always", id="claim"):
    return await agent.warnings("logic_set_expectation", id=id, kind=kind, claim=claim, motivation=WHY)


@pytest.mark.parametrize("claim", ["count(n) == max(n, 0)", "raises(count(n))"])
async def test_a_loop_that_can_run_on_gives_no_proof_either_way(agent, claim):
    await code(agent, SLOW, "n: int")
    answer = await agent.ok("logic_ask", claim=claim)
    assert answer["verdict"] == "unknown"
    assert "line 3 of 'code'" in answer["reason"]


async def test_a_bound_from_anywhere_restores_the_proof(agent):
    await code(agent, SLOW, "n: int")
    assert (await agent.ok("logic_ask", claim="implies(0 <= n <= 20, count(n) == n)"))["verdict"] == "always"
    await agent.rules(small="n <= 20")
    answer = await agent.ok("logic_ask", claim="count(n) == max(n, 0)")
    assert (answer["verdict"], answer["because"]["rules"]) == ("always", ["small"])


async def test_a_counterexample_within_the_limit_counts(agent):
    await code(agent, SLOW, "n: int")
    assert (await agent.ok("logic_ask", claim="count(n) != 7"))["counterexample"] == {"n": 7}


async def test_no_kind_of_question_is_decided_by_a_run_that_was_cut(agent):
    await code(agent, SLOW, "n: int", "total: int", "large: bool")
    await agent.rules(total="total == count(n)", large="large == (total > 10**6)")
    answer = await agent.ok("logic_ask", ranges=["total"], forced=True)
    assert answer["ranges"] == {"total": {"unknown": True}}
    assert "large" not in answer.get("forced", {}) and answer["forced_complete"] is False
    for kind, claim in ("always", "not large"), ("possible", "large"):
        await expect(agent, claim, kind)
        assert (await agent.ok("logic_check"))["verdict"] == "unknown", (kind, claim)
    far = await agent.ok("logic_ask", hypothesis={"facts": {"n": 10**7}})
    assert far["verdict"] == "unknown"
    patch = {"set_rules": {"total": {"rule": "total == max(n, 0)"}}}
    result = await agent.ok("logic_check", hypothesis={"patch": patch}, detail_level="full")
    assert result["change"]["relation"] == "unknown"


async def test_a_range_leaves_out_no_number_that_a_function_can_give(agent):
    source = "from lib import TOP\nclass L(IntEnum):\n    HIGH = 9\n"
    source += "def f(n: int, top): return top if n > 5 else 0\ndef g(n: int): return f(n, TOP)"
    await agent.ok("logic_set_bundle", id="code", bundle=source, motivation=WHY)
    for text, top in ("f(n, L.HIGH)", 9), ("f(n, True)", 1):
        assert (await agent.ok("logic_ask", ranges=[text]))["ranges"] == {text: {"min": 0, "max": top}}
    for text in "g(n)", "f(n, math.inf)":
        assert "no known number" in (await agent.error("logic_ask", ranges=[text]))["message"]


async def test_a_built_in_function_can_be_passed_and_a_variable_cannot_be_called(agent):
    await code(agent, "def fold(step, a, b): return step(a, b)\ndef clamp(x, top): return min(x, top)", "n: int")
    for claim in "fold(max, n, 1) >= 1", "clamp(n, max) <= max":
        assert (await agent.ok("logic_ask", claim=claim))["verdict"] == "always"
    assert "calls `largest`" in (await agent.error("logic_ask", claim="fold(largest, n, 1) >= 1"))["message"]


async def test_a_stub_that_could_already_make_a_rule_raise_loses_no_case(agent):
    await code(agent, "def r() -> int: ...\ndef f(n: int): return 10 // r() + n", "n: int", "y: int")
    await agent.rules(y="y == f(n)")
    await expect(agent, "y <= n + 10")
    for new, verdict in ("r() +  n", "holds"), ("(r() - 1) + n", "breaks"):
        patch = {"edits": [{"id": "code", "old": "r() + n", "new": new}]}
        assert (await agent.ok("logic_check", hypothesis={"patch": patch}))["verdict"] == verdict


async def test_a_case_that_is_lost_past_the_limit_prevents_holds(agent):
    source = "def share(n):\n    left = 1\n    for _ in range(n):\n        left += 1\n    return 10 // left"
    await code(agent, source, "n: int", "part: int", "ready: bool")
    await agent.rules(part="part == share(n)", ready="ready")
    await expect(agent, "ready")
    crash = {"edits": [{"id": "code", "old": "left = 1", "new": "left = -10**7"}]}
    assert (await agent.ok("logic_check", hypothesis={"patch": crash}, timeout_ms=3000))["verdict"] == "unknown"
    unrelated = {"set_rules": {"other": {"rule": "retries <= 3"}}}
    assert (await agent.ok("logic_check", hypothesis={"patch": unrelated}))["verdict"] == "holds"


async def test_the_interpreter_finds_a_failure_past_the_limit(agent):
    await code(agent, SLOW.replace("10**9", "LONG") + "LONG = 10 * 60", "n: int")
    answer = await agent.ok("logic_ask", claim="count(n) == max(n, 0)")
    assert answer["verdict"] == "sometimes"
    assert answer["counterexample"]["n"] > 600 and answer["counterexample"]["n"] % 2 == 1


async def test_sampling_computes_what_the_rules_define(agent):
    await code(agent, SLOW.replace("10**9", "600"), "n: range(2000)", "total: int", "extra: int")
    await agent.rules(total="total == count(n)", extra="extra == total - n")
    found = (await agent.ok("logic_ask", claim="extra == 0"))["counterexample"]
    assert found["total"] == found["n"] + 1 > 601


async def test_a_counterexample_shows_the_stubs_results_in_order(agent):
    await code(agent, RETRY)
    answer = await agent.ok("logic_ask", claim="tried() != 3")
    assert answer["stub_results"] == ["reply() -> False", "reply() -> False", "reply() -> True"]
    answer = await agent.ok("logic_ask", claim="attempts() <= 3")
    assert answer["raised"] == {"exception": "TimeoutError", "id": "code", "line": 6}
    assert (
        "reply() gives False, then False, then False; TimeoutError is raised at line 6 of 'code'" in answer["summary"]
    )


async def test_an_expectation_shows_the_stubs_of_the_rules_that_it_rests_on(agent):
    await code(agent, RETRY, "tries: int")
    await agent.rules(tries="tries == attempts()")
    await expect(agent, "tries != 2")
    failed = (await agent.ok("logic_check", detail_level="more"))["expectations"]["candidate"]["claim"]
    assert failed["counterexample"] == {"tries": 2}
    assert failed["stub_results"] == ["reply() -> False", "reply() -> True"]


async def test_a_failing_expectation_names_the_exception(agent):
    await code(agent, "def share(total, n):\n    return total // n", "n: range(4)")
    await expect(agent, "share(12, n) >= 4")
    failed = (await agent.ok("logic_check", detail_level="more"))["expectations"]["candidate"]["claim"]
    assert failed["counterexample"] == {"n": 0}
    assert failed["raised"] == {"exception": "ZeroDivisionError", "id": "code", "line": 2}


@pytest.mark.parametrize(("sides", "relation"), [("2 * 3", "equivalent"), ("7", "looser"), ("5", "stricter")])
async def test_a_rule_allows_what_any_results_of_its_stubs_allow(agent, sides, relation):
    await code(agent, "def die(n): return random.randint(1, n)\ndef roll(): return die(6)", "x: int")
    await agent.rules(x="x == roll()")
    in_code = {"edits": [{"id": "code", "old": "6", "new": sides}]}
    in_rule = {"set_rules": {"x": {"rule": f"x == die({sides})"}}}
    for patch in in_code, in_rule:
        change = (await agent.ok("logic_check", hypothesis={"patch": patch}, detail_level="full"))["change"]
        assert change["relation"] == relation
        assert change.get("newly_allowed", {"x": 7}) == {"x": 7}
        assert change.get("newly_forbidden", {"x": 6}) == {"x": 6}


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
async def test_z3_reads_seeded_programs_as_the_interpreter_does(agent, seed, rounds):
    """Every example is replayed, so a translation that Z3 reads differently shows as a failed replay."""
    rng, verdicts = random.Random(seed), Counter()
    call = f"f({', '.join(PARAMETERS)})"
    await code(agent, random_program(rng), *(f"{name}: {kind}" for name, (kind, _) in PARAMETERS.items()))
    for _ in range(rounds(16, 400)):
        await code(agent, program := random_program(rng))
        claim = rng.choice([f"raises({call})", f"{call}[{rng.randrange(13)}] == {rng.randrange(4)}"])
        envelope = await agent.call("logic_ask", claim=claim, timeout_ms=1000)
        answer = envelope.get("result") or {"verdict": envelope["error"]["code"]}
        assert answer.get("reason") != FAILED_REPLAY, f"{claim}\n{function_of(program)}"
        verdicts[answer["verdict"]] += 1
    assert verdicts["sometimes"], verdicts
    assert verdicts.keys() <= {"always", "never", "sometimes", "unknown", "E_UNSUPPORTED", "E_PARSE_ERROR"}, verdicts
