import time

from logic_actors.memory.checkpoints.entries import Entry, EntryKind
from logic_actors.memory.checkpoints.saving import CheckpointDraft, replace_inferred, save_checkpoint
from tests.support.service import Agent


async def text(agent, tool="resume", /, **arguments):
    return (await agent.ok(tool, **arguments))["text"]


async def backdate(agent, table, seconds):
    def shift(db):
        with db.writing():
            db.execute(f"UPDATE {table} SET time = time - ?", (seconds,))

    await agent.service.memory.run(shift)


async def test_the_next_step_comes_first_and_the_intent_is_inherited(ada, bo):
    await ada.ok("handoff", to="bo", task="Fix lag", intent="Players quit", failed=["Bigger buffers"], next="Profile")
    await bo.ok("checkpoint", task="fix  LAG", next="Ship")
    pack = await text(ada)
    assert pack.splitlines()[2:5] == ["Next step: Ship", "Task: fix LAG", "Why: Players quit"]
    assert "Bigger buffers (ada, just now, checkpoint 1)" in pack and "Profile" not in pack


async def test_another_agent_s_notes_are_folded_only_after_silence(ada, bo):
    await bo.ok("note_progress", text="Reading the netcode")
    await ada.ok("note_progress", text="Found the stall")
    assert "with 1 note" in await text(ada, "checkpoint")
    assert "no checkpoint holds yet\n- [e1] Reading the netcode" in await text(ada)
    await backdate(ada, "entries", 31 * 60)
    assert "with 1 note" in await text(ada, "checkpoint", task="Lag")
    assert "in the task's checkpoints\n- [e1] Reading the netcode (bo)" in await text(ada)


async def test_a_repeat_is_stored_once_unless_something_came_between(ada):
    async def save():
        return (await ada.ok("checkpoint", task="Lag"))["checkpoint"]

    assert [await save(), await save()] == [1, 1]
    await ada.ok("note_progress", text="More")
    assert [await save(), await save()] == [2, 2]


async def test_an_old_dead_end_that_bears_on_the_task_beats_newer_ones(ada):
    await ada.ok("checkpoint", task="Old", failed=["Interpolating the camera made players seasick"])
    for batch in range(3):
        await ada.ok("checkpoint", task="Other", failed=[f"Attempt {batch}.{n} at packing atlases" for n in range(80)])
    await ada.ok("checkpoint", task="Smooth the camera", next="Try easing")
    pack = await text(ada, budget=300)
    assert "seasick" in pack and f"{241 - pack.count('] Attempt') - 1} dead ends" in pack


async def test_another_project_s_state_is_never_shown(ada, agent):
    await ada.ok("checkpoint", task="Secret plan")
    await agent.ok("checkpoint", project="shop", task="Other plan")
    for tool, arguments in [("resume", {}), ("context", {"task": "plan"})]:
        reply = await agent.ok(tool, project="gmae", **arguments)
        assert "checkpoint" not in reply and "plan" not in reply["text"] and "Nearest projects: game" in reply["text"]
    assert (await agent.error("resume", project="shop", conversation="1"))["code"] == "E_UNKNOWN_ID"
    assert "most recently active" in await text(Agent(agent.service, "new"))


async def test_a_path_given_as_the_project_is_a_hint(ada):
    await ada.ok("remember", text="The netcode drops late packets")
    assert "late packets" not in await text(ada, "context", task="tidy up")
    assert "late packets" in await text(ada, "context", task="tidy up", project="src/netcode.rs")


async def test_only_since_hides_by_age_and_it_says_so(ada):
    await ada.ok("remember", text="Lag comes from the physics step")
    await backdate(ada, "memories", 400 * 86400)
    await ada.ok("checkpoint", task="Fix lag")
    assert "physics" in await text(ada)
    recent = await text(ada, since="week")
    assert "physics" not in recent and "hides 1" in recent


async def test_a_later_memory_on_the_next_step_survives_the_least_budget(ada):
    await ada.ok("checkpoint", next="Port the renderer to Metal")
    await ada.ok("remember", text="The Metal port of the renderer is cancelled")
    assert "Metal\nLater, on that step: #1 The Metal port" in await text(ada, budget=100)


async def test_a_conversation_is_found_by_id_checkpoint_or_intent(ada, bo):
    await ada.ok("checkpoint", intent="Players quit", state="word " * 9000 + "end")
    await bo.ok("checkpoint", intent="Players cheat", state="Looking")
    for wanted in ("ada", "1", "RS QUIT"):
        assert "word end" in await text(bo, conversation=wanted, budget=100)
    assert (await bo.error("resume", conversation="players"))["details"]["checkpoints"] == [2, 1]


async def test_an_auto_record_is_unverified_and_displaces_nothing(ada):
    await ada.ok("checkpoint", task="Lag", next="Profile")

    def record(db):
        draft = CheckpointDraft(
            "game", "codex", "c1", task="Add fog", time=time.time(), auto=True, address="sessions/game/c1"
        )
        id = save_checkpoint(db, draft).id
        for attempt in ("Volumetric fog shader", "Baked fog cards"):
            replace_inferred(db, id, {EntryKind.FAILED: [Entry(attempt)]})

    await ada.service.memory.run(record)
    pack = await text(ada)
    assert "Next step: Profile" in pack and "Unverified auto record sessions/game/c1" in pack
    assert "Baked fog cards (inferred, unverified)" in pack and "Volumetric" not in pack
    assert (await ada.ok("before_you_try", approach="Baked fog cards"))["verdict"] == "no_record"


async def test_dead_ends_are_found_in_every_project_and_in_notes(ada, agent):
    await agent.ok("checkpoint", project="shop", failed=["route: cache the atlas | observation: stale"])
    await ada.ok("note_progress", text="Caching the atlas didn't help")
    await ada.ok("remember", kind="procedure", text="route: cache an atlas with bake.sh | trap: mips go missing")
    reply = await ada.ok("before_you_try", approach="Add atlas caching")
    places = [reply["text"].index(part) for part in ("didn't help", "another project: shop", "mips go missing")]
    assert reply["verdict"] == "tried" and places == sorted(places)
    assert (await ada.ok("recall", query="atlas"))["ids"] == []


async def test_why_finds_a_file_in_the_list_or_in_a_decision(ada):
    await ada.ok("checkpoint", decisions=["Sleep first, because the driver lies"], files=["src/gpu/init.c"])
    await ada.ok("checkpoint", decisions=["Split gpu/init.c, because it is long", "Rename the game"])
    found = await text(ada, "why", file="gpu\\init.c")
    assert found.index("it is long") < found.index("driver lies") and "Rename" not in found
    assert "raise `limit`" in await text(ada, "why", file="init.c", limit=1)
    assert (await text(ada, "why", file="cpu/init.c")).startswith("Nothing is recorded")


async def test_a_bare_name_in_prose_means_the_file_that_the_checkpoint_lists(agent):
    await agent.ok(
        "checkpoint", decisions=["Keep the sleep in utils.py, as the vendor throttles"], files=["a/utils.py"]
    )
    assert "throttles" in (await agent.ok("why", file="src/a/utils.py"))["text"]
    assert "throttles" not in (await agent.ok("why", file="b/utils.py"))["text"]


async def test_a_session_id_that_stands_for_a_project_is_pointed_out(agent):
    for tool, arguments in (("context", {"task": "Tidy"}), ("note_progress", {"text": "Started"})):
        assert "No project was named" in (await agent.ok(tool, **arguments))["text"]
