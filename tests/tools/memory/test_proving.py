from tests.support.service import WHY, Agent, open_agent

DEAD_END = "route: a deeper queue | observation: runs out of memory | claim: depth >= 9"
VERIFIED = "It fits (make soak) | claim: used <= 512"


def statuses(reply):
    return [claim["status"] for claim in reply.get("claims", [])]


async def story(agent):
    await agent.rules(depth_now="depth == 4", usage="used == depth * 64", fits="used <= ram", ram_now="ram == 512")
    return await agent.ok("checkpoint", project="p", failed=[DEAD_END], verified=[VERIFIED], files=["queue.c"])


async def test_a_change_of_rules_reopens_and_breaks_and_that_is_cut_last(agent):
    assert statuses(await story(agent)) == ["proved", "proved"]
    for batch in range(3):
        await agent.ok("checkpoint", state="word " * 5000, failed=[f"Try {batch}.{n}" for n in range(150)], next="Go")
    await agent.rules(ram_now="ram == 1024", depth_now="depth == 10")
    pack = await agent.ok("resume", budget=150)
    assert sorted(statuses(pack)) == ["broken", "reopened"] and len(pack["text"].encode()) <= 600
    why = (await agent.ok("why", file="queue.c"))["text"]
    assert "reopened: possible now; changed: `ram_now`" in why
    assert "counterexample: used = 640" in why and "changed: `depth_now` and `ram_now`" in why
    assert "it is reopened" in (await agent.ok("before_you_try", approach="Use deeper queues"))["text"]
    await agent.ok("logic_reset", confirm="reset-session")
    assert "removed: `fits`, `ram_now` and `usage`" in (await agent.ok("resume"))["text"]


async def test_an_approach_is_judged_by_logic(agent):
    await story(agent)
    await agent.ok(
        "checkpoint", failed=["route: no buffering | claim: depth == 0", "route: odd | claim: depth == depth"]
    )

    async def ask(claim, project="p"):
        return await agent.ok("before_you_try", approach="Turn the knob", claim=claim, project=project)

    forbidden = await ask("depth == 12")
    assert (forbidden["verdict"], forbidden["rules"]) == ("ruled_out", ["fits", "ram_now", "usage"])
    assert "deeper queue" in forbidden["text"] and "no buffering" not in forbidden["text"]
    claims = ["depth == 5", "depth + 1 == 1", "depth > 1 and depth < 0"]
    assert [(await ask(claim))["verdict"] for claim in claims] == ["no_record", "tried", "no_record"]
    assert (await ask("depth == 0", "another"))["verdict"] == "no_record"
    assert statuses(await ask("depth >")) == ["unchecked"]


async def test_the_rules_travel_and_are_stored_once(agent):
    await story(agent)
    last = (await agent.ok("checkpoint", next="Carry on"))["checkpoint"]
    assert await agent.service.memory.run(lambda db: db.value("SELECT count(*) FROM models")) == 1
    successor = Agent(agent.service, "successor")
    pack = await successor.ok("resume", project="p")
    assert statuses(pack) == ["recorded"] * 2 and "keeps 4 rules; this session's differ" in pack["text"]
    await successor.ok("logic_apply", from_checkpoint=last)
    pack = await successor.ok("resume", project="p")
    assert statuses(pack) == ["proved"] * 2 and "are the same" in pack["text"]


async def test_a_stale_binding_is_named_and_contradictory_rules_block_nothing(agent):
    await story(agent)
    binding = {"path": "src/queue.c", "related_rule_ids": ["usage"], "stale": "changed", "motivation": WHY}
    await agent.ok("logic_context_patch", ops=[{"op": "set_code_binding", "id": "code", "set": binding}])
    assert "the binding of `usage` to src/queue.c is stale" in (await agent.ok("resume"))["text"]
    assert "used == depth * 64. Because: Needed" in (await agent.ok("why", file="queue.c"))["text"]
    await agent.rules(clash="ram == 1")
    assert statuses(await agent.ok("resume")) == ["unchecked"] * 2
    assert statuses(await agent.ok("checkpoint", failed=[DEAD_END])) == ["unchecked"]


async def test_no_claim_starts_no_solver(agent):
    await agent.ok("checkpoint", failed=["A deeper queue"], files=["queue.c"])
    await agent.ok("resume"), await agent.ok("why", file="queue.c"), await agent.ok("before_you_try", approach="queue")
    assert agent.service.counters.live_solvers == 0


async def test_a_damaged_session_can_still_save_and_resume(tmp_path):
    (tmp_path / "test").mkdir()
    (tmp_path / "test/session.json").write_text("{broken")
    async with open_agent(tmp_path) as agent:
        saved = await agent.ok("checkpoint", failed=[DEAD_END])
        assert statuses(saved) == statuses(await agent.ok("resume")) == ["unchecked"]
        error = await Agent(agent.service, "other").error("logic_apply", from_checkpoint=saved["checkpoint"])
        assert "keeps no model" in error["message"]


async def test_saved_sorts_give_way_to_rules_that_cannot_hold_with_them(agent):
    await agent.rules(wait="seconds == 3")
    await agent.ok("checkpoint", verified=["Long enough | claim: seconds >= 3"])
    await agent.rules(wait="seconds == 2.5")
    assert statuses(await agent.ok("resume")) == ["broken"]


async def test_rules_that_the_reader_never_held_are_not_called_removed(agent):
    await agent.ok("logic_set_bundle", id="types", bundle=["depth: range(0, 9)"], motivation=WHY)
    await agent.rules(usage="used == depth * 64", spare="spare == 512 - used")
    await agent.ok("checkpoint", project="p", verified=["It fits | claim: spare >= 0"])
    reader = Agent(agent.service, "reader")
    await reader.ok("logic_set_bundle", id="types", bundle=["colour: str"], motivation=WHY)
    assert statuses(await reader.ok("resume", project="p")) == ["recorded"]
    await reader.rules(usage="used == depth * 128")
    pack = await reader.ok("resume", project="p")
    assert statuses(pack) == ["broken"] and "removed" not in pack["text"]
    assert "never held by this session: `spare` (`logic_apply" in pack["text"]


async def test_a_claim_that_was_compared_with_nothing_is_not_said_to_be_allowed(agent):
    await story(agent)
    misspelt = (await agent.ok("before_you_try", approach="Turn the knob", claim="dpeth == 12"))["text"]
    assert "No rule of this session mentions" in misspelt and "compared with no" not in misspelt
    stranger = await Agent(agent.service, "stranger").ok("before_you_try", approach="Turn it", claim="depth == 12")
    assert "compared with no dead end's" in stranger["text"] and "projects: p." in stranger["text"]
