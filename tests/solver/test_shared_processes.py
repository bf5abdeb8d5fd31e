"""Sessions that share a solver process: none sees another's model, or pays for another's trouble with its answer."""

import os
import random
import signal
from dataclasses import replace
from pathlib import Path

import pytest
import trio

from logic_actors.actors.cancellation import Cancellation
from tests.solver.test_processes import ENDLESS, solvers, until
from tests.support.questions import HARD, check, status
from tests.support.service import Agent, open_agent

pytestmark = [
    pytest.mark.own_fork_server,
    pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="finds child processes through /proc"),
]


@pytest.fixture
def limits(limits):
    return replace(limits, unshared_solvers=1, sessions_per_solver=4)


async def neighbours(service, count=3):
    """Session `k` has the rule `x > k`."""
    agents = [Agent(service, f"s{k}") for k in range(count)]
    for k, agent in enumerate(agents):
        await agent.rules(r=f"x > {k}")
    return agents


async def assert_answers(agent):
    bound = int(agent.caller.session_id[1:])
    assert (await status(agent, x=bound), await status(agent, x=bound + 1)) == ("unsat", "sat")


async def test_sessions_fill_a_process_before_another_starts(service):
    agents = await neighbours(service, 9)
    assert len(solvers()) == service.counters.live_solvers == 3
    async with trio.open_nursery() as nursery:
        for agent in agents:
            nursery.start_soon(assert_answers, agent)


async def test_one_name_has_its_own_sort_and_definition_in_each_session(service):
    agents = [Agent(service, name) for name in "abc"]
    for agent, (sort, value) in zip(agents, [("Int", "1"), ("Int", "2"), ("String", '"s"')], strict=True):
        await agent.declare(f"(declare-const x {sort})", f"(define-fun f () {sort} {value})")
        await agent.rules(r="(assert (= x f))")
    assert [(await check(agent, model_scope="all"))["baseline"]["model"]["x"] for agent in agents] == [1, 2, "s"]
    assert len(solvers()) == 1


async def test_a_session_with_a_datatype_keeps_the_process_to_itself(service):
    agents = await neighbours(service)
    for agent, colours in zip(agents, ["(red)", "(red) (blue)"], strict=False):
        await agent.declare(f"(declare-datatype Colour ({colours}))", "(declare-const c Colour)")
    verdicts = [(await agent.ok("logic_ask", claim="(assert (= c red))"))["verdict"] for agent in agents[:2] * 2]
    assert verdicts == ["always", "sometimes"] * 2
    await assert_answers(agents[2])
    assert len(solvers()) == 3


async def test_a_plain_definition_does_not_bar_a_recursive_one_of_its_name(service):
    plain, recursive = "(define-fun f ((n Int)) Int 1)", "(define-fun-rec f ((n Int)) Int (ite (< n 1) 2 (f (- n 1))))"
    first, second = await neighbours(service, 2)
    for agent, text in (first, plain), (second, recursive), (first, recursive), (first, plain), (first, recursive):
        await agent.declare(text)
        verdict = (await agent.ok("logic_ask", claim="(assert (= (f 3) 2))"))["verdict"]
        assert verdict == ("always" if text is recursive else "never")


@pytest.mark.parametrize("rule", [HARD, ENDLESS], ids=["hard", "unstoppable"])
async def test_neighbours_are_answered_during_a_hard_problem_and_after_it_is_abandoned(service, rule):
    hog, waiting, late, idle = await neighbours(service, 4)
    arguments, gone = {"hypothesis": {"patch": {"set_rules": {"h": rule}}}, "timeout_ms": 50_000}, Cancellation()
    async with trio.open_nursery() as nursery:
        nursery.start_soon(service.call, hog.caller, "logic_check", arguments, gone)
        await trio.sleep(0.05)
        await assert_answers(waiting)
        await assert_answers(late)
        assert nursery.child_tasks
        gone.set()
    await assert_answers(idle)
    await assert_answers(hog)


async def test_a_process_that_dies_during_a_request_costs_no_session_its_answer(service):
    agents = await neighbours(service)
    [pid] = solvers()
    async with trio.open_nursery() as nursery:
        nursery.start_soon(lambda: check(agents[0], set_rules={"h": HARD}, timeout_ms=1000))
        await trio.sleep(0.05)
        for agent in agents[1:]:
            nursery.start_soon(assert_answers, agent)
        await trio.sleep(0.05)
        os.kill(pid, signal.SIGKILL)
    await assert_answers(agents[0])


async def test_a_request_that_was_cut_short_in_a_shared_process_is_tried_again_alone(service):
    agent, _ = await neighbours(service, 2)
    [pid] = solvers()

    async def kill_soon():
        await trio.sleep(0.3)
        os.kill(pid, signal.SIGKILL)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(kill_soon)
        result = await check(agent, set_rules={"h": HARD}, timeout_ms=2000)
    assert result["candidate"]["reason"] == "timeout"


async def test_a_neighbour_that_runs_out_of_memory_costs_only_its_own_answer(tmp_path):
    doubling = "".join(f"(define-fun t{k + 1} () String (str.++ t{k} t{k}))" for k in range(36))
    text = f'(declare-const s String) (define-fun t0 () String "xy") {doubling} (assert (= s t36))'
    async with open_agent(tmp_path, unshared_solvers=1, solver_bytes=700 << 20) as first:
        hog, other = await neighbours(first.service, 2)
        assert len(solvers()) == 1
        assert (await check(hog, set_rules={"huge": text}))["verdict"] == "unknown"
        await assert_answers(other)


async def test_an_idle_model_leaves_a_process_that_another_still_uses(tmp_path):
    async with open_agent(tmp_path, unshared_solvers=1, solver_idle_seconds=1) as first:
        idle, busy = await neighbours(first.service, 2)
        for _ in range(15):
            await assert_answers(busy)
            await trio.sleep(0.1)
        await idle.rules(other="x < 9")
        await assert_answers(idle)
        await until(lambda: not solvers())


async def test_random_writes_questions_and_deletions_in_too_few_processes(tmp_path, seed, rounds):
    async def work(agent, rng):
        bound = None
        for _ in range(rounds(15, 300)):
            if bound is None or rng.random() < 0.3:
                await agent.rules(r=f"x > y + {(bound := rng.randrange(9))}")
            x = rng.randrange(10)
            assert await status(agent, x=x, y=0) == ("sat" if x > bound else "unsat")
            if rng.random() < 0.03:
                await agent.service.delete_session(agent.caller.session_id)
                bound = None

    limits = {"live_solvers": 3, "unshared_solvers": 1, "sessions_per_solver": 3, "solve_seconds": 30}
    async with open_agent(tmp_path, **limits) as first, trio.open_nursery() as nursery:
        for k in range(12):
            nursery.start_soon(work, Agent(first.service, f"s{k}"), random.Random(f"{seed} {k}"))
