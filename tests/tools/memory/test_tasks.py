"""Which task a pack leads with, and what belongs to it."""

import json
import re

import pytest

from tests.support.service import Agent
from tests.tools.memory.test_resume import backdate, text

LAG = {"task": "Fix the input lag", "intent": "Players quit", "next": "Profile the netcode"}
FOG = {"task": "Add volumetric fog", "next": "Bake the noise"}


async def step(agent, tool="resume", /, **arguments):
    return next(iter(re.findall("^Next step: (.*)", await text(agent, tool, **arguments), re.MULTILINE)), None)


async def test_a_handoff_leads_until_its_task_has_another_checkpoint(ada, bo, service):
    await ada.ok("handoff", to="Codex", **LAG)
    await bo.ok("checkpoint", **FOG)
    codex = Agent(service, "c", project="game", agent="codex-mcp-client")
    assert await step(codex) == await step(bo, agent="codex") == LAG["next"]
    assert await step(bo) == await step(bo, agent="codex-2") == FOG["next"]
    assert 'continues the task "Fix the input lag"' in await text(codex, "checkpoint", next="Batch the packets")
    await bo.ok("checkpoint", next="Tune the density")
    assert await step(codex) == "Tune the density"
    assert await step(codex, "context", task="fix the  INPUT lag") == "Batch the packets"


async def test_other_tasks_are_listed_with_a_call_that_opens_them(ada):
    await ada.ok("checkpoint", **LAG, blockers=["No test server"])
    await ada.ok("checkpoint", task=LAG["task"], next="Batch the packets")
    await ada.ok("checkpoint", **FOG)
    [line] = (await text(ada)).partition("## Other open tasks\n")[2].splitlines()
    assert "Players quit" in line and "No test server" in line and "Batch" not in line
    opened = await text(ada, **json.loads(re.search("`resume (.*)`", line)[1]))
    assert "Next step: Batch the packets" in opened and "No test server (not mentioned since checkpoint 1" in opened


async def test_an_earlier_checkpoint_s_step_is_not_shown_as_next(ada, bo):
    await ada.ok("checkpoint", **LAG)
    await bo.ok("checkpoint", task=LAG["task"], next="Ship")
    assert await step(bo, conversation="ada") is None
    assert "moved on to checkpoint 2" in await text(bo, conversation="1")


async def test_done_closes_a_task_and_its_loops_and_a_checkpoint_opens_it_again(ada, bo):
    await bo.ok("checkpoint", **FOG)
    await ada.ok("checkpoint", **LAG, questions=["Who owns the relay?"], files=["net.rs"], decisions=["Keep UDP"])
    assert '"Fix the input lag" is done' in await text(ada, "checkpoint", done=True)
    assert await step(ada) == FOG["next"] and "lag" not in await text(ada)
    assert await step(ada, "context", task="input lag") == "none. This task is done."
    assert "Who owns" not in await text(ada, "recall", query="relay") + await text(ada, "why", file="net.rs")
    assert "open again" in await text(ada, "checkpoint", task=LAG["task"], next="Measure again")
    pack = await text(ada)
    assert "Why: Players quit" in pack and "Keep UDP" in pack and "Who owns" not in pack


async def test_done_says_when_it_closed_nothing(ada, bo):
    await ada.ok("checkpoint", **LAG)
    assert "no open task was closed" in await text(ada, "checkpoint", task="Fix lag", done=True)
    assert (await bo.error("checkpoint", done=True))["code"] == "E_INVALID_REQUEST"
    assert await step(bo) == LAG["next"]


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("Go on with the lag", LAG["next"]),
        ("profiling netcode", LAG["next"]),
        ("Why does the predictor rubber-band?", LAG["next"]),
        ("Fix the save files", None),
        ("Add a noise gate to voice chat", None),
        ("Please continue the work", "Step 39"),
        ("Pick up the game where the last agent stopped", "Step 39"),
    ],
)
async def test_context_leads_with_the_task_that_matches_however_old(ada, task, expected):
    await ada.ok("checkpoint", **LAG, failed=["A longer predictor made players rubber-band"])
    await ada.ok("checkpoint", **FOG)
    for number in range(40):
        await ada.ok("checkpoint", task=f"Chore {number}", next=f"Step {number}")
    assert await step(ada, "context", task=task) == expected


async def test_context_is_not_padded_and_says_what_is_unheard_of(ada, bo):
    await ada.ok("checkpoint", **LAG, decisions=["Keep UDP"])
    await ada.ok("note_progress", text="Halfway through the trace")
    await bo.ok("checkpoint", **FOG, decisions=["Use half resolution"], failed=["Ray marching adds input lag"])
    await bo.ok("note_progress", text="The shader compiles")
    await bo.ok("remember", text="Artists use Blender")
    pack = await text(bo, "context", task="Fix the input lag on Android")
    assert all(part in pack for part in ("Keep UDP", "Halfway", "Ray marching", 'mentions "Android".'))
    assert not any(part in pack for part in ("half resolution", "shader", "Blender", "Bake"))


async def test_the_few_notes_of_an_agent_that_was_cut_off_come_together(ada, bo):
    for note in ("Started on the save files", "The header has no version"):
        await ada.ok("note_progress", text=note)
    await bo.ok("note_progress", text="The shader compiles")
    pack = await text(bo, "context", task="Finish the save files")
    assert "no version" in pack and "shader" not in pack and "`resume` shows 1 recent note" in pack


async def test_a_checkpoint_that_continues_no_task_is_told_so(ada, bo):
    await ada.ok("checkpoint", **LAG)
    assert "filed apart" in await text(bo, "checkpoint", next="More")


async def test_a_silent_agent_s_notes_stay_with_its_own_task(ada, bo):
    await ada.ok("checkpoint", **LAG)
    await ada.ok("note_progress", text="Halfway through the trace")
    await backdate(ada, "entries", 31 * 60)
    assert "with 1 note" in await text(bo, "checkpoint", **FOG)
    assert "Halfway" in await text(bo, "context", task=LAG["task"])


async def test_a_path_finds_its_project_and_task(ada, agent):
    await ada.ok("checkpoint", **LAG, files=["src/net/relay.rs"])
    await ada.ok("checkpoint", **FOG)
    await agent.ok("checkpoint", project="shop", task="Other")
    assert (await agent.ok("resume", project="net/relay.rs"))["project"] == "game"
    assert await step(agent, "context", task="tidy up", project="/home/ada/game/src/net/relay.rs") == LAG["next"]


async def test_a_default_project_with_no_records_is_not_swapped_for_another(ada, service):
    await ada.ok("checkpoint", **LAG)
    assert await step(Agent(service, project="shop")) is None


@pytest.mark.parametrize("budget", [100, 130, 250, 700])
async def test_the_budget_holds_and_a_step_never_goes_without_what_followed(ada, budget):
    for number in range(30):
        await ada.ok("checkpoint", task=f"Chore {number} " * 20, blockers=["Blocked " * 50], decisions=["Keep UDP"])
    await ada.ok("checkpoint", **LAG, state="é" * 3000, decisions=["Send inputs over UDP"])
    await ada.ok("note_progress", text="Vetoed: profiling the netcode. " + "Reasons. " * 100)
    for pack in (await text(ada, budget=budget), await text(ada, "context", task="input lag on iOS", budget=budget)):
        assert len(pack.encode()) <= 4 * budget and "netcode\nLater, on that step" in pack and "Vetoed" in pack


async def test_a_task_that_shares_only_the_opening_verb_is_no_match(ada):
    await ada.ok("checkpoint", task="Upgrade the renderer", next="Port the shaders")
    assert await step(ada, "context", task="Upgrade Django") is None
    assert await step(ada, "context", task="Renderer crashes") == "Port the shaders"


async def test_a_task_that_may_be_another_s_says_so_before_its_step_in_any_budget(ada):
    await ada.ok("checkpoint", task="Fix the flaky login test", next="Freeze the clock", state="Long. " * 200)
    pack = await text(ada, "context", task="Fix the flaky upload test", budget=100)
    assert pack.index("may not be yours") < pack.index("Freeze the clock")
    assert "may not be yours" not in await text(ada, "context", task="the flaky test")


async def test_a_checkpoint_with_no_step_does_not_hide_the_last_one_given(ada, bo):
    await ada.ok("checkpoint", **LAG)
    await bo.ok("checkpoint", task=LAG["task"], decisions=["Keep UDP"])
    await bo.ok("note_progress", text="The netcode was profiled in May")
    assert re.search(r"Last step given: Profile the netcode .*checkpoint 1.*\nLater.*in May", await text(ada))
    await bo.ok("checkpoint", done=True)
    await bo.ok("checkpoint", state="It is back")
    assert "Profile the netcode" not in await text(ada)


async def test_a_checkpoint_that_only_replaces_an_entry_goes_to_that_entry_s_task(ada, bo):
    await ada.ok("checkpoint", **LAG, blockers=["No test server"])
    assert 'continues the task "Fix the input lag"' in await text(bo, "checkpoint", replaces=["e1"])


async def test_an_author_is_told_that_saving_again_ends_its_handoff(ada, bo):
    await ada.ok("handoff", to="bo", **LAG)
    assert "ends your handoff to bo" in await text(ada, "checkpoint", state="One more thing")
    await ada.ok("handoff", to="bo", **LAG)
    assert "ends your handoff" not in await text(bo, "checkpoint", state="On it")


async def test_a_pack_repeats_no_later_note_and_blames_no_budget_for_parallel_work(ada, bo):
    await ada.ok("handoff", to="bo", **LAG)
    await ada.ok("note_progress", text="The netcode is frozen")
    await ada.ok("checkpoint", **FOG, decisions=["Use froxels"])
    pack = await text(bo)
    assert pack.count("The netcode is frozen") == 1 and "Parallel work has decisions" in pack and "budget" not in pack


async def test_part_of_an_intent_is_found_whatever_its_case_and_spacing(ada, bo):
    await ada.ok("checkpoint", task="Map", intent="The Straße  is 100% dark", next="Add lamps")
    await bo.ok("checkpoint", **LAG)
    assert await step(bo, conversation="STRASSE is 100%") == "Add lamps"
    assert await step(ada, conversation="layers  QUI") == LAG["next"]


async def test_a_checkpoint_with_no_task_takes_up_a_handoff_unless_its_author_has_a_task_in_hand(ada, bo):
    await bo.ok("checkpoint", **FOG)
    await ada.ok("handoff", to="bo", **LAG)
    closed = await text(bo, "checkpoint", done=True)
    assert '"Add volumetric fog" is done' in closed and '"Fix the input lag" to you is still open' in closed
    assert 'continues the task "Fix the input lag"' in await text(bo, "checkpoint", next="Batch the packets")
    # An agent that shares a conversation does not take the task that another has moved on to.
    await ada.ok("handoff", to="cy", task="Port the shaders")
    await ada.ok("checkpoint", task="Mix the audio")
    assert 'continues the task "Port the shaders"' in await text(ada, "checkpoint", agent="cy", next="Compile")


async def test_paths_match_by_their_names_and_not_by_the_folders_and_extension_that_all_share(ada):
    await ada.ok("checkpoint", **LAG, files=["src/game/net/socket.py"])
    await ada.ok("checkpoint", **FOG, files=["src/game/render/fog.py"], decisions=["Split src/game/render/fog.py"])
    await ada.ok("checkpoint", decisions=["Split src/game/audio/mixer.py"])
    assert await step(ada, "context", task="src/game/net/socket.py") == LAG["next"]
    assert await step(ada, "context", task="Fix a typo in src/game/ui/menu.py") is None
    assert "overtaken" not in await text(ada)


async def test_a_doubtful_match_says_what_it_shares_and_keeps_room_for_the_other_tasks(ada):
    await ada.ok("checkpoint", **FOG)
    await ada.ok("checkpoint", **LAG, state="Slow. " * 200, failed=["Smaller packets " * 30])
    pack = await text(ada, "context", task="Rename InputBuffer", budget=150)
    assert 'shares only part of "InputBuffer"' in pack and FOG["task"] in pack
