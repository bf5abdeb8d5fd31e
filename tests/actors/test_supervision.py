"""Queues, deadlines, crashes and stopping, on trio's virtual clock."""

import pytest
import trio
import trio.testing

from logic_actors.actors.supervisor import BACKOFF_SECONDS, CRASH_WINDOW_SECONDS, MOST_CRASHES
from logic_actors.errors import Code, ToolError
from logic_actors.model import Model
from tests.support.service import Agent, open_agent


async def occupy(nursery, service, seconds):
    """Keeps the actor of session `test` busy. The list gets the error that ends the visit, if one does."""
    errors = []

    async def visit():
        try:
            await service.visit("test", lambda session: trio.sleep(seconds))
        except ToolError as error:
            errors.append(error)

    nursery.start_soon(visit)
    await trio.testing.wait_all_tasks_blocked()
    return errors


async def send(nursery, agent, count):
    """The list gets each call's number and outcome as it ends."""
    outcomes = []

    async def call(number):
        envelope = await agent.call("logic_list", limit=number)
        outcomes.append((number, envelope.get("error", {}).get("code", "ok")))

    for number in range(1, count + 1):
        nursery.start_soon(call, number)
        await trio.testing.wait_all_tasks_blocked()
    return outcomes


def audited(agent):
    log = agent.folder / "log.jsonl"
    return len(log.read_text().splitlines()) if log.exists() else 0


async def crash(session):
    raise RuntimeError("a bug")


async def test_a_full_queue_refuses_at_once_and_the_rest_run_in_order(tmp_path, autojump_clock):
    events = []
    async with open_agent(tmp_path, queued_calls=3) as agent:
        with agent.service.watch(events.append):
            async with trio.open_nursery() as nursery:
                await occupy(nursery, agent.service, 10)
                outcomes = await send(nursery, agent, 4)
                assert outcomes == [(4, "E_BUSY")]
                assert await Agent(agent.service, "other").ids() == [] and trio.current_time() == 0
    assert outcomes[1:] == [(1, "ok"), (2, "ok"), (3, "ok")]
    assert audited(agent) == 3 and [event.outcome for event in events] == ["E_BUSY", *["ok"] * 4]


async def test_a_call_that_never_began_is_busy_and_one_that_overruns_is_cancelled(tmp_path, autojump_clock):
    async with open_agent(tmp_path) as agent:
        async with trio.open_nursery() as nursery:
            errors = await occupy(nursery, agent.service, 1000)
            assert (await agent.error("logic_list"))["code"] == "E_BUSY" and trio.current_time() == 55
        assert errors[0].code is Code.TIMEOUT and trio.current_time() == 57
        assert await agent.ids() == [] and audited(agent) == 1


async def test_a_call_whose_sender_gave_up_is_not_run(tmp_path, autojump_clock):
    async with open_agent(tmp_path) as agent, trio.open_nursery() as nursery:
        await occupy(nursery, agent.service, 10)
        with trio.move_on_after(1):
            await agent.call("logic_list")
        await agent.ids()
        assert audited(agent) == 1


async def test_a_crash_fails_one_call_and_those_behind_it_go_on(tmp_path, autojump_clock, monkeypatch, caplog):
    def crash_once(*arguments):
        monkeypatch.undo()
        raise RuntimeError("a bug")

    monkeypatch.setattr(Model, "sorted_ids", crash_once)
    async with open_agent(tmp_path) as agent, trio.open_nursery() as nursery:
        await occupy(nursery, agent.service, 1)
        outcomes = await send(nursery, agent, 2)
    assert sorted(outcomes) == [(1, "E_SOLVER_ERROR"), (2, "ok")]
    assert audited(agent) == 2 and agent.service.counters.restarts == 1 and "a bug" in caplog.text


@pytest.mark.parametrize(("pause", "rests"), [(1, True), (CRASH_WINDOW_SECONDS / 3, False)])
async def test_crashes_in_quick_succession_rest_the_session(tmp_path, autojump_clock, pause, rests):
    async with open_agent(tmp_path) as agent:
        for _ in range(MOST_CRASHES):
            with pytest.raises(ToolError, match="internal error"):
                await agent.service.visit("test", crash)
            await trio.sleep(pause)
        assert (await agent.call("logic_list"))["ok"] is not rests
        assert await Agent(agent.service, "other").ids() == []
        await trio.sleep(BACKOFF_SECONDS)
        assert await agent.ids() == []


async def test_an_idle_actor_goes_and_a_call_at_that_very_moment_is_served(tmp_path, autojump_clock):
    async with open_agent(tmp_path, actor_idle_seconds=100) as agent:
        for turns in range(40):
            await trio.sleep(100)
            for _ in range(turns % 5):
                await trio.lowlevel.checkpoint()
            assert await agent.ids() == []
        assert agent.service.counters.live_actors == 1
        await trio.sleep(111)
        assert agent.service.counters.live_actors == 0


async def test_stopping_answers_everything_at_once(tmp_path, autojump_clock):
    async with open_agent(tmp_path) as agent:
        async with trio.open_nursery() as nursery:
            errors = await occupy(nursery, agent.service, 30)
            outcomes = await send(nursery, agent, 64)
            agent.service.begin_shutdown()
        assert errors[0].code is Code.BUSY and [code for _, code in outcomes] == ["E_BUSY"] * 64
        assert "stopping" in (await Agent(agent.service, "new").error("logic_list"))["message"]
        assert trio.current_time() == 0


async def test_a_visit_leaves_no_file_and_a_failing_watcher_fails_no_call(tmp_path):
    async def revision(session):
        return session.revision

    async with open_agent(tmp_path / "store") as agent:
        assert await agent.service.visit("test", revision) == 0 and not agent.service.store.exists()
        with agent.service.watch(lambda event: 1 / 0):
            assert await agent.ids() == []


async def test_an_error_leaves_the_service_as_it_was_raised(tmp_path):
    with pytest.raises(ToolError):
        async with open_agent(tmp_path):
            raise ToolError(Code.LIMIT, "Too much.")
