"""Deadlines, kills and the pool, with real processes."""

import json
import os
import signal
from pathlib import Path

import pytest
import trio

from driver import children
from tests.support.questions import HARD, check, expect, load, status
from tests.support.service import WHY, Agent, open_agent

pytestmark = [
    pytest.mark.own_fork_server,
    pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="finds child processes through /proc"),
]

# Z3 ignores both its timeout and an interrupt on this.
UNSTOPPABLE = "(declare-const root Real) (assert (= (^ root 4001) 3.0))"
# Z3 multiplies this out as soon as it is given it, before any timeout applies.
SQUARES = "".join(f"(define-fun s{k + 1} () Int (* s{k} s{k}))" for k in range(40))
ENDLESS = f"(define-fun s0 () Int 7) {SQUARES} (assert (= x s40))"


def fork_servers():
    return [pid for pid in children(os.getpid()) if b"solver.worker" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def solvers():
    return [pid for server in fork_servers() for pid in children(server)]


async def until(condition):
    with trio.fail_after(20):
        while not condition():
            await trio.sleep(0.02)


async def test_what_was_decided_survives_a_solver_that_will_not_stop(agent):
    await agent.rules(r="x > 1")
    result = await check(agent, set_rules={"hard": ENDLESS}, timeout_ms=1000)
    assert (result["baseline"]["status"], result["candidate"]["status"]) == ("sat", "unknown")
    assert agent.service.counters.kills == 1 and await status(agent, x=1) == "unsat"


async def test_a_stored_rule_that_hangs_z3_can_be_removed(tmp_path):
    async with open_agent(tmp_path, write_check_seconds=1) as agent:
        assert (await load(agent, {"hard": UNSTOPPABLE, "r": "x > 1"})).keys() == {"W_ASSUMED_SORT", "W_UNCHECKED"}
        assert await agent.warnings("logic_remove_rule", id="hard") == {}
        assert await status(agent, x=2) == "sat"


async def test_an_expectation_that_hangs_z3_blinds_only_one_check(tmp_path):
    async with open_agent(tmp_path, write_check_seconds=0.2, solve_seconds=30) as agent:
        await agent.rules(cap="cap == 3")
        await expect(agent, "small", "always", "cap <= 4")
        await expect(agent, "hangs", "never", UNSTOPPABLE)
        assert (await check(agent, timeout_ms=1000))["verdict"] == "unknown"
        kills = agent.service.counters.kills
        result = await check(agent, set_rules={"cap": "cap == 5"}, detail_level="more")
        assert (result["verdict"], agent.service.counters.kills) == ("breaks", kills)
        assert result["expectations"]["baseline"]["hangs"]["reason"] == "undecided_before"
        await expect(agent, "hangs", "never", "cap == 9")
        assert (await check(agent))["verdict"] == "holds"


async def test_a_text_that_does_not_load_in_time_is_refused(tmp_path):
    async with open_agent(tmp_path, load_seconds=2) as agent:
        await agent.rules(r="x > 1")
        assert (await agent.error("logic_set_rule", id="huge", rule=ENDLESS, motivation=WHY))["code"] == "E_TIMEOUT"
        assert await agent.ids() == ["r"] and await status(agent, x=2) == "sat"


async def test_a_stored_rule_that_does_not_load_can_be_removed(tmp_path):
    doubling = "".join(f"(define-fun f{k + 1} ((a Int)) Int (f{k} (f{k} a)))" for k in range(30))
    text = f"(declare-const y Int) (define-fun f0 ((a Int)) Int (+ a 1)) {doubling} (assert (= y (f30 y)))"
    rules = {
        id: [{"id": id, "version": 1, "enabled": True, "lang": lang, "content": content}]
        for id, lang, content in (("huge", "smt2", text), ("r", "pyexpr", "x > 1"))
    }
    (tmp_path / "test").mkdir()
    (tmp_path / "test/session.json").write_text(json.dumps({"rules": rules}))  # As the original server wrote it.
    async with open_agent(tmp_path, solver_bytes=300 << 20, load_seconds=2) as agent:
        assert (await agent.warnings("logic_remove_rule", id="huge")).keys() == {"W_UNCHECKED"}
        assert await agent.ids() == ["r"] and await status(agent, x=1) == "unsat"


async def test_a_rebuild_has_the_time_of_a_load_for_each_share_of_the_model(tmp_path, monkeypatch):
    async with open_agent(tmp_path) as agent:
        await agent.rules(r="x > 1", s="x < 5")
    async with open_agent(tmp_path, load_seconds=1e-6) as agent:
        assert (await agent.error("logic_check"))["code"] == "E_TIMEOUT"
        monkeypatch.setattr("logic_actors.solver.client.ITEMS_A_LOAD", 1e-7)
        assert await status(agent, x=2) == "sat"


async def test_a_solver_past_its_memory_refuses_the_write_or_answers_unknown(tmp_path):
    doubling = "".join(f"(define-fun t{k + 1} () String (str.++ t{k} t{k}))" for k in range(36))
    text = f'(declare-const s String) (define-fun t0 () String "xy") {doubling} (assert (= s t36))'
    async with open_agent(tmp_path, solver_bytes=300 << 20) as agent:
        assert (await agent.error("logic_set_rule", id="huge", rule=text, motivation=WHY))["code"] == "E_LIMIT"
        assert (await check(agent, set_rules={"huge": text}))["verdict"] == "unknown"
        assert await status(agent, x=2) == "sat"


async def test_a_frozen_solver_is_killed_from_outside(agent):
    await agent.rules(r="x > 1")
    assert await status(agent, x=2) == "sat"
    [pid] = solvers()
    os.kill(pid, signal.SIGSTOP)
    assert (await check(agent, {"x": 2}, timeout_ms=1))["verdict"] == "unknown"
    await until(lambda: pid not in solvers())
    assert await status(agent, x=2) == "sat"


@pytest.mark.parametrize("victims", [solvers, fork_servers])
async def test_a_kill_between_calls_costs_nothing(agent, victims):
    await agent.rules(r="x > 1")
    for pid in victims():
        os.kill(pid, signal.SIGKILL)
    await until(lambda: not solvers())
    assert await status(agent, x=1) == "unsat"


async def test_a_kill_during_a_call_costs_that_call(agent):
    await agent.rules(r="x > 1")

    async def kill_soon():
        await trio.sleep(0.5)
        os.kill(solvers()[0], signal.SIGKILL)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(kill_soon)
        result = await check(agent, set_rules={"hard": HARD}, timeout_ms=30_000)
    assert result["candidate"] == {"status": "unknown", "reason": "the solver stopped"}
    assert await status(agent, x=1) == "unsat"


async def test_live_solvers_are_capped_and_idle_ones_go(tmp_path):
    async with open_agent(tmp_path, live_solvers=2, solver_idle_seconds=1) as first:
        agents = [Agent(first.service, f"s{k}") for k in range(6)]

        async def work(agent, bound):
            await agent.rules(r=f"x > {bound}")
            assert (await status(agent, x=bound), await status(agent, x=bound + 1)) == ("unsat", "sat")
            assert first.service.counters.live_solvers <= 2

        async with trio.open_nursery() as nursery:
            for bound, agent in enumerate(agents):
                nursery.start_soon(work, agent, bound)
        await until(lambda: not solvers())
        assert first.service.counters.live_solvers == 0
    assert not fork_servers()


async def test_an_evicted_solvers_solution_is_only_a_guess(tmp_path):
    async with open_agent(tmp_path, live_solvers=1) as agent, open_agent(tmp_path) as elsewhere:
        await agent.rules(half="2 * x == 1.0", word="y == 'a'", fine="z == 4")
        assert await status(agent) == "sat"
        assert await status(Agent(agent.service, "takes-the-only-solver")) == "sat"
        await load(elsewhere, {"half": "2 * x == 1", "word": "y == 5"})
        assert (await check(agent))["baseline"]["unsat_core"] == ["half"]
        await agent.ok("logic_remove_rule", id="half")
        assert (await check(agent, model_scope="all"))["baseline"]["model"] == {"y": 5, "z": 4}
