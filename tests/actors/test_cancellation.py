"""A call whose client has cancelled it or gone."""

import json

import trio

from logic_actors.actors.cancellation import Cancellation
from logic_actors.store.session_store import SessionStore
from tests.support.questions import HARD, status
from tests.support.service import WHY, open_agent

SLOW = {"claim": HARD, "timeout_ms": 50_000}


def outcomes(agent):
    entries = map(json.loads, (agent.folder / "log.jsonl").read_text().splitlines())
    return [(entry["call"]["name"], entry["response"].get("error", {}).get("code")) for entry in entries]


async def test_abandoned_questions_stop_and_are_audited_but_a_write_goes_on(agent):
    gone, write = Cancellation(), {"id": "r", "rule": "x > 1", "motivation": WHY}
    with trio.fail_after(30):
        async with trio.open_nursery() as nursery:
            for name, arguments in [*[("logic_ask", SLOW)] * 3, ("logic_set_rule", write)]:
                nursery.start_soon(agent.service.call, agent.caller, name, arguments, gone)
                await trio.sleep(0.1)
            gone.set()
    assert outcomes(agent) == [*[("logic_ask", "E_TIMEOUT")] * 3, ("logic_set_rule", None)]
    assert await status(agent, x=1) == "unsat"


async def test_a_sync_that_is_being_stored_is_whole_and_the_next_reply_tells_of_it(tmp_path, monkeypatch):
    gone, append = Cancellation(), SessionStore.append

    def append_as_the_client_goes(*arguments):
        trio.from_thread.run_sync(gone.set)
        append(*arguments)

    monkeypatch.setattr("logic_actors.actors.messages.ABANDONED_SECONDS", 0)
    (tmp_path / "app.json").write_text('{"x": 1}')
    async with open_agent(tmp_path / "store", folder=tmp_path) as agent:
        track = {"op": "track", "id": "app", "path": "app.json", "values": [{"name": "x", "key": "x"}]}
        await agent.ok("logic_apply", ops=[track], motivation=WHY)
        (tmp_path / "app.json").write_text('{"x": 22}')
        monkeypatch.setattr(SessionStore, "append", append_as_the_client_goes)
        assert not (await agent.service.call(agent.caller, "logic_ask", SLOW, gone))["ok"]
        assert "W_SOURCE_CHANGED" in await agent.warnings("logic_ask", claim="x == 22")
        assert (await status(agent, x=22), (await agent.ok("logic_history"))["revision"]) == ("sat", 2)
    async with open_agent(tmp_path / "store") as reopened:
        assert await status(reopened, x=1) == "unsat"
