"""What came later is shown with what it may have overtaken, `replaces` settles it, and nothing is hidden."""

import re

import pytest

from logic_actors.memory.facts import review_queue
from logic_actors.tools.registry import select_tools
from tests.support.service import Agent
from tests.tools.memory.test_resume import text

REDIS = "Keep scores in Redis, because it is fast"
READS = [
    ("resume", {}),
    ("context", {"task": "Scores"}),
    ("recall", {"query": "fast"}),
    ("why", {"file": "scores.py"}),
    ("before_you_try", {"approach": "Keep scores in Redis"}),
]


def line_with(pack, words):
    return next(line for line in pack.splitlines() if words in line)


@pytest.mark.parametrize(
    "later",
    [
        {"decisions": ["Keep scores in Postgres"]},
        {"decisions": ["Use Postgres, because Redis lost the scores"]},
        {"failed": ["route: scores in Redis | observation: lost, unlike in Postgres"]},
    ],
)
async def test_a_reversal_stands_above_its_decision_everywhere_until_that_is_replaced(ada, bo, later):
    await ada.ok("checkpoint", task="Scores", decisions=[REDIS, "Keep sprites in one atlas"], files=["scores.py"])
    await bo.ok("checkpoint", task="Outage", **later)
    for tool, arguments in READS:
        pack = await text(ada, tool, **arguments)
        assert pack.index("Postgres") < pack.index("[e1] Keep") and "overtaken" in line_with(pack, REDIS), tool
    assert "overtaken" not in line_with(await text(ada, "context", task="Scores"), "one atlas")
    assert "Replaced [e1] (Keep scores in Redis" in await text(ada, "checkpoint", replaces=["[e1]"])
    for tool, arguments in READS:
        assert "it is fast" not in await text(ada, tool, **arguments), tool
    assert "[e1] was replaced by checkpoint 3" in await text(ada, "recall", ids="e1")
    [_, exported] = await ada.service.memory.use(lambda stored: stored.export(None))
    assert (exported.checkpoints[-1].entries[0].text, exported.checkpoints[-1].entries[0].replaced_by) == (
        REDIS,
        "checkpoint 3",
    )


async def test_copied_lists_keep_their_order_and_a_decision_can_come_back(ada):
    postgres = "Keep scores in Postgres"
    for decisions in ([REDIS], [REDIS, postgres], [REDIS, postgres]):
        await ada.ok("checkpoint", task="Scores", decisions=decisions, state=str(await text(ada))[:40])
    assert "overtaken" in line_with(await text(ada), REDIS)
    await ada.ok("checkpoint", task="Scores", decisions=[REDIS])
    pack = await text(ada)
    assert "overtaken" in line_with(pack, postgres) and "overtaken" not in line_with(pack, REDIS)


async def test_a_route_that_was_verified_later_is_still_tried_until_it_is_replaced(ada):
    await ada.ok("checkpoint", verified=["Linked with mold once"])
    await ada.ok("checkpoint", failed=["route: link with mold | observation: it crashes"])
    assert "once" not in await text(ada, "before_you_try", approach="Link with mold")
    await ada.ok("checkpoint", verified=["cargo build links with mold 2.3", "The menu opens"])
    reply = await ada.ok("before_you_try", approach="Link with mold")
    assert reply["verdict"] == "tried" and "mold 2.3" in reply["text"] and "menu" not in reply["text"]
    await ada.ok("remember", text="We link with mold", replaces=["e2"])
    assert (await ada.ok("before_you_try", approach="Link with mold"))["verdict"] == "no_record"


async def test_a_decision_never_changes_the_verdict(ada):
    await ada.ok("checkpoint", decisions=["Never block the render thread, because frames drop"])
    reply = await ada.ok("before_you_try", approach="Load textures on the render thread")
    assert reply["verdict"] == "no_record" and "frames drop" in reply["text"]


async def test_only_what_came_later_and_shares_an_uncommon_word_stands_under_the_step(ada, bo):
    await bo.ok("remember", text="Metal needs macOS")
    for number in range(12):
        await bo.ok("note_progress", text=f"Renderer pass {number} is tidy")
    await ada.ok("checkpoint", task="Port", next="Port the renderer to Metal")
    await bo.ok("note_progress", text="The renderer has a new logo")
    await bo.ok("note_progress", text="Metal is off the table")
    await bo.ok("checkpoint", task="Logo")
    [line] = re.findall("^Later.*", await text(ada, "context", task="Port"), re.MULTILINE)
    assert "off the table" in line


async def test_the_receipt_s_way_to_replace_a_memory_works_and_a_pin_carries_over(ada):
    await ada.ok("pin_memory", id=(await ada.ok("remember", text="Shaders are written in GLSL"))["id"])
    new = "Shaders have moved from GLSL to WGSL"
    assert '"replaces": ["#1"]' in await text(ada, "remember", text=new)
    assert "overtaken by the later #2" in line_with(await text(ada, "context", task="sound"), "written in GLSL")
    for said in ("Replaced #1", "Already replaced: #1"):
        assert said in await text(ada, "remember", text=new, replaces=["#1"])
    pack = await text(ada, "context", task="sound")
    assert "WGSL" in pack and "written in" not in pack


async def test_a_checkpoint_replaces_a_memory_and_its_rival_stands(ada):
    for rate in (64, 128):
        await ada.ok("remember", text=f"The tick rate is {rate}")
    await ada.ok("checkpoint", replaces=[1])
    assert (await ada.ok("recall", query="tick"))["ids"] == [2]
    assert "replaced by a checkpoint" in await text(ada, "recall", ids="1")
    assert "replaced by a checkpoint" in await text(ada, "memory_diff")
    assert "replaced by a checkpoint" in (await ada.error("pin_memory", id=1))["message"]


@pytest.mark.parametrize("id", ["e1", "#1", "e99", "99", "the first"])
async def test_an_id_that_is_not_this_project_s_stores_nothing(ada, agent, id):
    await agent.ok("checkpoint", decisions=[REDIS])
    await agent.ok("remember", text="Theirs")
    for tool, arguments in (("checkpoint", {"task": "Scores"}), ("remember", {"text": "Ours"})):
        assert (await ada.error(tool, replaces=[id], **arguments))["code"] == "E_UNKNOWN_ID"
    assert (await ada.ok("list_projects"))["projects"] == ["test"]


async def test_entries_that_differ_in_the_case_of_a_flag_are_both_kept(ada):
    for flag in "dD":
        await ada.ok("checkpoint", task=flag * 2 + str(ord(flag)), failed=[f"Cleaning up with git branch -{flag}"])
    assert (await text(ada, "recall", query="git branch")).count("Cleaning up") == 2


async def test_a_queued_memory_is_found_by_its_own_words_until_it_is_settled(ada):
    for rate in (64, 128, 256):
        await ada.ok("remember", text=f"The tick rate is {rate}")
    reply = await ada.ok("recall", query="128")
    assert reply["ids"] == [] and "disputed" in line_with(reply["text"], "rate is 128")
    await ada.service.memory.run(lambda db: (review_queue.keep_both(db, 2), review_queue.reject(db, 3)))
    reply = await ada.ok("recall", query="128 256 tick")
    assert reply["ids"] == [2, 1] and "disputed" not in reply["text"].lower()


async def test_why_passes_over_checkpoints_that_only_repeat_a_reason(ada):
    await ada.ok("checkpoint", decisions=["Sleep first, because the driver lies"], files=["gpu.c"])
    for number in range(8):
        await ada.ok("checkpoint", state=str(number), decisions=["Keep C99"] * (number % 2), files=["gpu.c"])
    found = await text(ada, "why", file="gpu.c", limit=2)
    assert "driver lies" in found and found.count("Keep C99") == 1


async def test_no_reply_names_a_tool_that_is_not_served(ada, service):
    await ada.rules(cap="retries <= 3")
    await ada.ok("checkpoint", failed=["More retries | claim: retries >= 5"])
    await ada.ok("exclude_memory", id=(await ada.ok("remember", text="Hidden"))["id"])
    served = select_tools("continuity")
    narrow = Agent(service, "narrow", project="game", tools=served)
    calls = [("remember", {"text": text}) for text in ("Hidden", "The port is 1", "The port is 2")]
    calls += [("resume", {}), ("recall", {"ids": "1,3,9"}), ("recall", {"query": "retries"})]
    said = " ".join([await text(narrow, tool, **arguments) for tool, arguments in calls])
    assert set(re.findall(r"`(\w+)", said)) & select_tools("all") <= served


@pytest.mark.parametrize(
    ("kind", "earlier", "tool", "field", "later"),
    [
        ("decisions", "Use Celery for background jobs", "remember", "text", "Celery is out; background jobs run on RQ"),
        ("blockers", "Staging database is down", "note_progress", "text", "Staging database is back up"),
        ("questions", "Which font for the menus?", "checkpoint", "decisions", "Menus use the Inter font"),
        ("verified", "The login tests pass", "checkpoint", "failed", "The login tests fail since the merge"),
    ],
)
async def test_later_word_from_another_task_stands_with_an_entry(ada, bo, kind, earlier, tool, field, later):
    await ada.ok("checkpoint", task="Ship search", **{kind: [earlier]})
    await ada.ok("checkpoint", task="Ship search", next="Index the products")
    await bo.ok(tool, **({"text": later} if field == "text" else {"task": "Other", field: [later]}))
    await bo.ok("remember", text="Invoices are numbered by year")
    pack = await text(bo, "context", task="Ship search")
    assert pack.index(later) < pack.index(earlier) and "may be overtaken" in pack and "Invoices" not in pack


@pytest.mark.parametrize(
    ("tool", "said"),
    [
        ("checkpoint", {"task": "Cut costs", "decisions": ["Keep carts in Postgres, because Redis costs more"]}),
        ("note_progress", {"text": "Carts are out of Redis"}),
        ("remember", {"text": "Carts are out of Redis"}),
    ],
)
async def test_copying_a_decision_into_the_next_checkpoint_does_not_hide_what_overtook_it(ada, bo, tool, said):
    own = {"task": "Speed up the shop", "decisions": ["Keep carts in Redis, because it is fast"]}
    await ada.ok("checkpoint", **own)
    await bo.ok(tool, **said)
    await ada.ok("checkpoint", **own, next="Measure it")
    pack = await text(ada)
    assert pack.count("Postgres") + pack.count("out of Redis") == 1 + (tool == "note_progress")
    newer, older = pack.partition("## Decisions\n")[2].splitlines()[:2]
    assert "later than [e1]" in newer and "may be overtaken" in older and "may be overtaken" not in newer
