import pytest

from logic_actors.errors import ToolError
from logic_actors.memory.facts import review_queue
from tests.support.service import Agent


async def saved(agent, text, **arguments):
    return (await agent.ok("remember", text=text, **arguments))["id"]


async def recalled(agent, query, **arguments):
    return (await agent.ok("recall", query=query, **arguments))["ids"]


async def test_duplicates_and_conflicts_are_judged_within_one_project(agent):
    async def status(text, **arguments):
        return (await agent.ok("remember", text=text, **arguments))["status"]

    assert await status("The tick rate is 64", project="Big Game") == "stored"
    assert await status("the tick  rate is 64.", project="big_game") == "reinforced"
    assert await status("The tick rate is 128", project="other") == "stored"
    assert await status("The tick rate is 32", **{"global": True}) == "stored"
    assert [await status("The tick rate is 128", project="big-game") for _ in range(2)] == ["queued"] * 2
    assert (await agent.ok("list_projects"))["projects"] == ["Big Game", "other"]
    assert sorted(await recalled(agent, "tick")) == [1, 3]
    assert len(await recalled(agent, "tick", all_projects=True)) == 3


async def test_a_dispute_is_shown_wherever_the_live_memory_is_until_it_is_settled(agent):
    live, queued = await saved(agent, "The tick rate is 64"), await saved(agent, "The tick rate is 128")
    for tool, arguments in [("recall", {"query": "tick", "compact": True}), ("resume", {}), ("list_memories", {})]:
        assert f"disputed by queued #{queued}: The tick rate is 128" in (await agent.ok(tool, **arguments))["text"]
    assert "review" in (await agent.error("pin_memory", id=queued))["message"]
    await agent.ok("pin_memory", id=live)
    assert (await agent.ok("correct", id=live, text="The tick rate is 128"))["id"] == queued
    pack = (await agent.ok("context", task="repaint the menu"))["text"]
    assert "rate is 128" in pack and "rate is 64" not in pack and "disputed" not in pack
    assert f"replaced by #{queued}" in (await agent.error("correct", id=live, text="Anything"))["message"]


async def test_a_person_accepts_or_rejects(agent):
    ids = [await saved(agent, f"The tick rate is {rate}") for rate in (64, 128, 32)]
    run = agent.service.memory.run
    await run(lambda db: review_queue.accept(db, ids[1]))
    assert [(one.queued.id, one.live.id) for one in await run(review_queue.review_queue)] == [(ids[2], ids[1])]
    await run(lambda db: review_queue.reject(db, ids[2]))
    assert await recalled(agent, "tick") == [ids[1]] and await run(review_queue.review_queue) == []
    with pytest.raises(ToolError, match="not in the review queue"):
        await run(lambda db: review_queue.accept(db, ids[1]))


async def test_forgetting_the_disputed_memory_lets_its_rival_stand(agent):
    live, queued = await saved(agent, "The tick rate is 64"), await saved(agent, "The tick rate is 128")
    await agent.ok("forget", id=f"#{live}")
    assert await recalled(agent, "tick") == [queued]
    assert "rate is 64" not in (await agent.ok("memory_diff"))["text"]


async def test_a_corrected_text_that_is_said_again_is_told_what_replaced_it(agent):
    new = (await agent.ok("correct", id=await saved(agent, "Ask Ada about keys"), text="Keys live in the vault"))["id"]
    again = await agent.ok("remember", text="Ask Ada about keys")
    assert again["status"] == "stored" and f"once replaced by #{new}: Keys live in the vault" in again["text"]


async def test_an_excluded_memory_is_listed_but_never_shown(agent):
    id = await saved(agent, "Shaders compile slowly")
    await agent.ok("exclude_memory", id=id)
    assert (await agent.ok("remember", text="Shaders compile slowly"))["status"] == "reinforced"
    for tool, arguments in [("recall", {"ids": id}), ("recall", {"query": "shader"}), ("resume", {})]:
        assert "slowly" not in (await agent.ok(tool, **arguments))["text"]
    assert "excluded" in (await agent.ok("list_memories"))["text"]
    await agent.ok("pin_memory", id=id, unpin=True)
    assert await recalled(agent, "shader") == [id]


async def test_ids_are_answered_in_order_and_each_gap_is_explained(agent):
    await saved(agent, "One"), await saved(agent, "Two")
    reply = await agent.ok("recall", ids="#2, 9, x,1")
    assert reply["ids"] == [2, 1] and "no memory #9" in reply["text"] and "'x' is not" in reply["text"]
    assert (await agent.ok("recall", ids=[1, "#2"]))["ids"] == [1, 2]


async def test_pages_cover_every_memory_once(agent):
    ids = [await saved(agent, word) for word in ("ant", "bee", "cat")]
    first = await agent.ok("list_memories", limit=2)
    second = await agent.ok("list_memories", limit=2, cursor=first["next_cursor"])
    assert first["ids"] + second["ids"] == ids[::-1] and "next_cursor" not in second


async def test_the_default_project(agent):
    await saved(Agent(agent.service, "elsewhere"), "Bees hum", project="hive")
    assert "hive" in (await agent.ok("recall", query="bees"))["text"] and await recalled(agent, "bees") == []
    await agent.ok("note_progress", text="Looking", project="hive")
    assert await recalled(agent, "bees") == [1]
    assert await recalled(Agent(agent.service, project="nest"), "bees") == []


async def test_a_long_memory_is_cut_unless_it_is_asked_for(agent):
    id = await saved(agent, "lorem " * 5000 + "finis")
    assert "W_TRUNCATED" in await agent.warnings("recall", query="lorem")
    assert "finis" in (await agent.ok("recall", ids=str(id)))["text"]


@pytest.mark.parametrize(
    ("tool", "arguments", "code"),
    [
        ("remember", {"text": " \n\0"}, "E_INVALID_REQUEST"),
        ("remember", {"text": "é" * 33_000}, "E_LIMIT"),
        ("remember", {"text": "ghp_" + "a1B2c3D4e5" * 4}, "E_INVALID_REQUEST"),
        ("remember", {"text": "route: just deploy", "kind": "procedure"}, "E_INVALID_REQUEST"),
        ("remember", {"text": "Fine", "project": "p" * 300}, "E_LIMIT"),
        ("note_progress", {"text": "x" * 70_000}, "E_LIMIT"),
        ("checkpoint", {"failed": ["none"], "state": " "}, "E_INVALID_REQUEST"),
        ("checkpoint", {"task": "Fine", "files": ["x" * 70_000]}, "E_LIMIT"),
        ("handoff", {"task": "Fine", "to": " "}, "E_INVALID_REQUEST"),
        ("recall", {}, "E_INVALID_REQUEST"),
        ("recall", {"ids": "7"}, "E_UNKNOWN_ID"),
        ("forget", {"id": 10**30}, "E_UNKNOWN_ID"),
        ("correct", {"id": "seven", "text": "Fine"}, "E_UNKNOWN_ID"),
        ("list_memories", {"cursor": "later"}, "E_INVALID_REQUEST"),
        ("resume", {"conversation": "7"}, "E_UNKNOWN_ID"),
    ],
)
async def test_bad_input_is_refused_and_stores_nothing(agent, tool, arguments, code):
    assert (await agent.error(tool, **arguments))["code"] == code
    assert (await agent.ok("list_projects"))["projects"] == []


async def test_the_diff_tells_what_became_of_a_subject(agent):
    await saved(agent, "Shaders compile slowly")
    await agent.ok("correct", id=await saved(agent, "The tick rate is 64"), text="Ticks come 128 a second")
    lines = (await agent.ok("memory_diff", subject="ticks"))["text"].splitlines()[1:]
    assert [line[:4] for line in lines] == ["- #2", "+ #3", "+ #2"] and "replaced by #3" in lines[0]


async def test_a_project_that_was_emptied_is_not_resumed(agent):
    await Agent(agent.service, "other").ok("checkpoint", project="game", task="Lag")
    await agent.ok("forget", id=await saved(agent, "Stray"))
    assert (await agent.ok("resume"))["project"] == "game"


async def test_forgetting_does_not_bring_back_a_corrected_text_that_was_said_again(agent):
    old = await agent.ok("remember", text="The quokka port is 1")
    new = await agent.ok("correct", id=old["id"], text="The quokka port is 2")
    assert (await agent.ok("remember", text="The quokka port is 1"))["status"] == "queued"
    await agent.ok("forget", id=new["id"])
    assert (await agent.ok("list_memories"))["ids"] == []
    assert not any(b"quokka" in file.read_bytes() for file in (agent.service.store / ".memory").iterdir())


async def test_an_answer_is_found_by_the_words_of_the_memory_before_it(agent, monkeypatch):
    monkeypatch.setattr("logic_actors.memory.facts.recall._CANDIDATES", 5)
    texts = ["Bo: What did you name the puppy?", "Ada: Waffles!", *(f"Ada: Hello{'!' * n}" for n in range(9))]
    ids = [(await agent.ok("remember", text=text))["id"] for text in texts]
    assert (await agent.ok("recall", query="the name of Ada's puppy", limit=2))["ids"] == ids[:2]
    assert (await agent.ok("recall", query="puppy"))["ids"] == ids[:1]
