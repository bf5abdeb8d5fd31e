"""What Z3 keeps between calls must never outlive the text that it came from."""

import pytest
import z3

from logic_actors.solver.requests import Export
from tests.support.questions import ask, check, expect, status
from tests.support.service import WHY


async def test_a_datatype_can_be_replaced(agent):
    await agent.declare("(declare-datatype Tier ((free) (pro)))", "(declare-const tier Tier)")
    await agent.rules(neither="(assert (not (= tier free)))", nor="(assert (not (= tier pro)))")
    assert await status(agent) == "unsat"
    await agent.declare("(declare-datatype Tier ((free) (pro) (gold)))", "(declare-const tier Tier)")
    assert (await ask(agent, forced=True))["forced"] == {"tier": "gold"}


async def test_a_recursive_definition_in_a_hypothesis_is_gone_afterwards(agent):
    await agent.rules(positive="x > 0")
    text = "(define-fun-rec tri ((n Int)) Int (ite (<= n 0) {} (+ n (tri (- n 1))))) (assert (= x (tri 3)))"
    for base in (0, 10):
        result = await check(agent, {"x": "?"}, {"sum": text.format(base)})
        assert result["candidate"]["model"] == {"x": 6 + base}


async def test_a_call_that_never_returns_proves_nothing_and_taints_nothing(agent):
    await agent.declare("(define-fun-rec spin ((n Int)) Int (ite (> n 0) (+ 1 (spin n)) 0))")
    await agent.rules(positive="y > 0")
    assert (await ask(agent, "spin(y) == 0"))["verdict"] == "unknown"
    assert await status(agent) == "sat"
    for kind in ("always", "never"):
        assert (await expect(agent, "e", kind, "spin(y) == 5")).keys() == {"W_UNCHECKED"}
        assert (await check(agent))["verdict"] == "unknown"
    await agent.rules(caller="spin(y) == 0")
    assert (await check(agent))["baseline"]["unsat_core"] == ["caller", "positive"]
    assert (await check(agent, remove_rules=["caller"]))["candidate"]["status"] == "sat"


async def test_review_finds_a_dead_condition_in_smtlib_text(agent):
    await agent.declare("(declare-const x Int) (declare-const p Bool)")
    await agent.rules(
        low="x < 5", live="(assert (=> (> x 3) p))", dead="(assert (> x 0)) (assert (=> (> x 7) (not p)))"
    )
    [finding] = (await agent.ok("logic_review"))["findings"]
    assert (finding["code"], finding["ids"]) == ("dead_condition", ["dead"]) and "(> x 7)" in finding["message"]


async def test_a_text_that_z3_refuses_leaves_none_of_its_assertions(agent):
    await agent.rules(low="(declare-const x Int) (assert (> x 1))")
    error = await agent.error("logic_set_rule", id="bad", rule="(assert (> x 5))\n(assert (bvult x x))", motivation=WHY)
    assert (error["code"], error["details"]["id"], error["details"]["line"]) == ("E_PARSE_ERROR", "bad", 2)
    await agent.rules(high="(assert (< x 3))")
    assert await status(agent) == "sat"


async def test_a_changed_definition_that_breaks_a_user_names_both(agent):
    await agent.declare("(define-fun f ((n Int)) Int n)", id="defs")
    await agent.rules(user="(assert (> (f 1) 0))")
    error = await agent.error("logic_set_bundle", id="defs", bundle="(define-fun f ((s String)) Int 1)", motivation=WHY)
    assert "'defs'" in error["message"] and "'user'" in error["message"] and await status(agent) == "sat"


async def test_a_quantifier_limits_a_sort_for_everyone(agent):
    await agent.declare("(declare-sort Host 0) (declare-const a Host) (declare-const b Host)")
    await agent.rules(one="(assert (forall ((x Host) (y Host)) (= x y)))")
    assert (await ask(agent, "a == b"))["verdict"] == "always"


async def test_user_text_cannot_name_a_selector(agent):
    names = [f"on!{k}" for k in range(40)]
    await agent.declare(*(f"(declare-const {name} Bool) (assert (not {name}))" for name in names))
    await agent.rules(r="x > 1")
    assert (await status(agent, x=2), await status(agent, x=1)) == ("sat", "unsat")


async def test_a_problem_that_incremental_mode_loses_is_decided_afresh(agent):
    await agent.declare(
        "(declare-const u (_ BitVec 32)) (declare-const v (_ BitVec 32)) (declare-const w (_ BitVec 32))"
    )
    await agent.rules(step="(assert (= w (bvadd v #x00000002)))", other="(assert (bvult u #x70000000))")
    result = await check(agent, set_rules={"denial": "(assert (distinct (bvmul u w) (bvadd (bvmul u v) u u)))"})
    assert result["candidate"]["status"] == "unsat" and {"denial", "step"} <= set(result["candidate"]["unsat_core"])


@pytest.mark.parametrize(("bound", "expected"), [(7, z3.sat), (5, z3.unsat)])
async def test_an_exported_script_means_the_same_to_plain_z3(agent, bound, expected):
    await agent.declare("(define-fun twice ((n Int)) Int (* 2 n))")
    await agent.declare("tries: range(3, 9)", id="bounds")
    await agent.rules(
        a="order.total == twice(tries)", b=f"(assert (< |order.total| {bound}))", c="notes['a|b'] == 'é\"'"
    )
    answer = await agent.service.visit("test", lambda session: session.solve(Export(), 5))
    solver = z3.Solver(ctx=z3.Context())
    solver.from_string(answer.script)
    assert solver.check() == expected


@pytest.mark.parametrize(("total", "expected"), [(6, z3.sat), (7, z3.unsat)])
async def test_an_exported_script_spells_out_types_and_stubs(agent, total, expected):
    await agent.declare(
        "def roll() -> range(3) | None: ...",
        "xs: Annotated[list[range(3)], MaxLen(2)]",
        "tags: set[Literal['a|b', 'é']]",
    )
    await agent.rules(total=f"sum(xs) + roll() == {total}", tags="len(tags) == 2")
    answer = await agent.service.visit("test", lambda session: session.solve(Export(), 5))
    solver = z3.Solver(ctx=z3.Context())
    solver.from_string(answer.script)
    assert solver.check() == expected and "; xs: Annotated[list[range(0, 3)], MaxLen(2)]" in answer.script
