"""Proofs about the real functions follow their files, and point into them."""

import json

import pytest

from tests.support.service import WHY, open_agent
from tests.support.tracking import answer, by_path, edit, expect, statuses, verdict_on

RETRY = '''\
"""Retries."""
from limits import CAP, share

TRIES = 3


def backoff(errors: int) -> int:
    return min(CAP, share(2 * errors))


def unrelated():
    return "quokka"
'''
LIMITS = "CAP = 120\nPARTS = 1\n\n\ndef share(n):\n    return n // PARTS\n"
TRACK = {"op": "track", "id": "retry", "path": "retry.py", "symbols": ["backoff", "CAP"]}


@pytest.fixture
def shop(tmp_path):
    (folder := tmp_path / "shop").mkdir()
    (folder / "retry.py").write_text(RETRY)
    (folder / "limits.py").write_text(LIMITS)
    return folder


@pytest.fixture(params=[[], [{"name": "tries", "key": "TRIES"}]], ids=["symbols", "symbols and values"])
async def agent(tmp_path, shop, request):
    async with open_agent(tmp_path / "store", folder=shop) as agent:
        await agent.declare("errors: range(0, 100)", "other: range(0, 5)")
        ops = [
            TRACK | {"values": request.param},
            expect("capped", "backoff(errors) <= 120"),
            expect("apart", "other < 9"),
        ]
        await agent.ok("logic_apply", ops=ops, motivation=WHY)
        yield agent


async def test_only_the_reached_code_matters_and_is_stored(agent, shop):
    edit(shop / "retry.py", "quokka", "wombat")
    edit(shop / "retry.py", "def backoff", "# Moved\n\ndef backoff")
    assert await answer(agent) == ("holds", {})
    edit(shop / "limits.py", "120", "600")
    verdict, warnings = await answer(agent)
    assert verdict == "conflict" and [each["name"] for each in warnings["W_SOURCE_CHANGED"]["changes"]] == ["CAP"]
    stored = b"".join(file.read_bytes() for file in agent.folder.iterdir())
    assert b"quokka" not in stored and b"wombat" not in stored


async def test_places_are_the_files_own_on_either_side_of_a_what_if(agent, shop):
    raising = by_path("PARTS = 1\n", "\n\nPARTS = 0\n", "limits.py")
    result = await agent.ok("logic_check", hypothesis=raising, detail_level="more")
    assert result["verdict"] == "breaks" and "ZeroDivisionError is raised at limits.py:8" in result["summary"]
    raised = {"exception": "ZeroDivisionError", "id": "retry", "path": "limits.py", "line": 8}
    assert result["expectations"]["candidate"]["capped"]["raised"] == raised

    edit(shop / "limits.py", "PARTS = 1", "PARTS = 0")
    assert "limits.py:6" in json.dumps((await agent.call("logic_check"))["warnings"])
    edit(shop / "limits.py", "CAP =", "# Moved\nCAP =")
    result = await agent.ok("logic_check", hypothesis=by_path("PARTS = 0", "\nPARTS = 1", "limits.py"))
    assert result["verdict"] == "fixes" and "limits.py:7" in result["summary"]

    refused = await agent.error("logic_check", hypothesis=by_path("min(CAP,", "min(CAP, len(open('a')),", "retry.py"))
    assert "retry.py:8" in refused["message"] and refused["details"]["line"] == 8


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("def backoff(", "def backoff((", "retry.py:7"),
        ("def backoff", "def wait", "backoff"),
        ("min(CAP,", "min(CAP, len(open('a')),", "retry.py:8"),
        ("def unrelated():", "def unrelated():\n    global CAP\n    CAP = 999", "CAP"),
    ],
)
async def test_code_that_cannot_be_read_proves_nothing(agent, shop, old, new, cause):
    await agent.declare("def twice(n):", "    return 2 * backoff(n)", id="wrapper")
    await agent.rules(wait="wait == twice(3)")
    await agent.ok("logic_apply", ops=[expect("constant", "CAP == 120"), expect("far", "wait == 12")], motivation=WHY)
    assert (await answer(agent))[0] == "holds"
    edit(shop / "retry.py", old, new)
    warning = (await agent.call("logic_check"))["warnings"][0]
    assert warning["code"] == "W_SOURCE_UNREADABLE" and cause in warning["message"]
    assert await statuses(agent) == {"apart": "pass"} | dict.fromkeys(("capped", "constant", "far"), "unknown")
    for claim in ("CAP == 120", "twice(1) == 4", "wait == 12"):
        assert await verdict_on(agent, claim) == "unknown"
    assert "wait" not in (await agent.ok("logic_ask", claim="other < 9", forced=True)).get("forced", {})
    (shop / "retry.py").write_text(RETRY)
    assert (await answer(agent))[0] == "holds"


async def test_an_expectation_can_follow_a_new_signature(agent, shop):
    edit(shop / "retry.py", "errors: int)", "errors: int, jitter: int)")
    assert (await answer(agent))[0] == "unknown"
    await agent.ok("logic_apply", ops=[expect("capped", "backoff(errors, 0) <= 120")], motivation=WHY)
    assert await answer(agent) == ("holds", {})


BUCKET = """\
class Bucket:
    def __init__(self):
        self.level = 0

    def fill(self):
        self.level = min(self.level + 1, 3)

    def leak(self) -> int:
        return self.level - drip
"""


async def test_an_undefined_name_in_a_method_is_refused_only_when_that_is_called(agent, shop):
    (shop / "bucket.py").write_text(BUCKET)
    tracked = {"op": "track", "id": "bucket", "path": "bucket.py", "symbols": ["Bucket"]}
    await agent.ok("logic_apply", ops=[tracked], motivation=WHY)
    assert await verdict_on(agent, "Bucket().level == 0") == "always"
    refusal = (await agent.error("logic_ask", claim="Bucket().leak() <= 0"))["message"]
    assert "`drip` is not defined" in refusal and "bucket.py:9" in refusal


async def test_an_unreadable_file_leaves_invariants_and_changes_of_functions_unknown(agent, shop):
    (shop / "bucket.py").write_text(BUCKET.replace("drip", "1"))
    tracked = {"op": "track", "id": "bucket", "path": "bucket.py", "symbols": ["Bucket"]}
    invariant = expect("full", "self.level <= 3", "invariant") | {"of": "Bucket"}
    await agent.ok("logic_apply", ops=[tracked, invariant], motivation=WHY)
    await agent.declare("def first() -> int:", "    return Bucket().level", id="first")
    assert (await statuses(agent))["full"] == "pass"
    (shop / "bucket.py").write_text("class Bucket(")
    assert await statuses(agent) == {"full": "unknown", "capped": "pass", "apart": "pass"}
    patch = {"edits": [{"id": "first", "old": "Bucket().level", "new": "0"}]}
    result = await agent.ok("logic_check", hypothesis={"patch": patch})
    assert result["change"]["functions"]["first"]["relation"] == "unknown"
