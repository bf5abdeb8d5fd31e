"""A store that the first release wrote. Every later one must open it, so the fixture is never made again."""

import shutil
from pathlib import Path

import pytest

from logic_actors.limits import Limits
from logic_actors.memory.admin import examine_memory
from logic_actors.store.admin import examine_sessions
from tests.support.service import Agent, open_agent

FIXTURE = Path(__file__).parent.parent / "fixtures/store-format-1"
SHOP = ["can_retry", "client", "deadline", "inputs", "positive", "retry", "same"]


@pytest.fixture
def store(tmp_path):
    copy = shutil.copytree(FIXTURE, tmp_path / "store")
    for path in [copy, *copy.rglob("*")]:
        path.chmod(0o700 if path.is_dir() else 0o600)
    return copy


async def test_its_sessions_open_with_their_history(store):
    assert examine_sessions(store, Limits()) == []
    async with open_agent(store, "shop") as shop:
        assert await shop.ids() == SHOP and (await shop.ok("logic_check"))["verdict"] == "holds"
        assert (await shop.ok("logic_read", id="client"))["item"] == {
            "id": "client",
            "type": "code_binding",
            "path": "src/client.py",
            "from": {"line": 12},
            "to": {"line": 14, "col": 3},
            "kind": "source",
            "stale": "changed",
            "related_expectation_ids": ["can_retry"],
            "related_concept_ids": ["retry"],
            "line_excerpt": "for attempt in range(retries + 1):",
            "symbols_used": ["retries"],
            "motivation": {"rationale": "Read from the café's code"},
        }
        history = await shop.ok("logic_history", id="deadline")
        assert [entry.get("item", {}).get("version") for entry in history["entries"]] == [2, None, 2, 1]
        assert await shop.ok("logic_apply", restore_revision=2) == {"revision": 8}
        assert (await shop.ok("logic_ask", claim="retries <= 1"))["verdict"] == "always"

        trimmed, inherited = Agent(shop.service, "trimmed"), Agent(shop.service, "inherited")
        await trimmed.ok("logic_apply", restore_revision=3)
        await trimmed.rules(b="q")
        assert await trimmed.ids() == ["a", "b"] and (await trimmed.ok("logic_read", id="b"))["item"]["version"] == 2
        assert (await inherited.ok("logic_ask", ranges=["share"]))["ranges"] == {"share": {"above": 0, "below": "0.5"}}


@pytest.mark.parametrize(("lost", "ids"), [("session.json", SHOP), ("journal.jsonl", sorted([*SHOP, "dropped"]))])
async def test_each_file_opens_alone(store, lost, ids):
    """The fixture's snapshot is one revision behind its journal."""
    (store / "shop" / lost).unlink()
    async with open_agent(store, "shop") as shop:
        assert await shop.ids() == ids


async def test_its_memory_opens(store):
    async with open_agent(store, "successor") as agent:
        recalled = await agent.ok("recall", project="shop", query="API port")
        assert recalled["ids"] == [2] and "9090" in recalled["text"]
        pack = await agent.ok("resume", project="shop")
        assert "Add jitter" in pack["text"] and pack["claims"] == [{"claim": "retries >= 5", "status": "recorded"}]
        await agent.ok("logic_apply", from_checkpoint=pack["checkpoint"])
        assert await agent.ids() == sorted([*SHOP, "dropped"])
        assert (await agent.ok("remember", project="shop", text="Builds use Node 20"))["id"] == 4
    assert examine_memory(store) == []
