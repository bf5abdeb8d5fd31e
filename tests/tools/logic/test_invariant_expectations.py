"""An invariant is stored, cached, patched and tracked like any other expectation."""

import json

import pytest

from tests.support.documented_calls import blocks
from tests.support.server import ROOT
from tests.support.service import WHY, open_agent
from tests.support.terminal import Terminal
from tests.support.traces import assert_breaks
from tests.support.tracking import answer, by_path, edit, expect, statuses

SEATS = """\
MOST = 3


class Seats:
    def __init__(self):
        self.taken = 0

    def take(self):
        if self.taken < MOST:
            self.taken += 1

    def force(self):
        self.taken += 1
"""
SLOW = {"solve_seconds": 30, "write_check_seconds": 30}


def invariant(claim="self.taken <= 3", **more):
    return expect("fits", claim, "invariant") | {"of": "Seats", "steps": ["take"]} | more


def patch(old, new):
    return {"patch": {"edits": [{"id": "code", "old": old, "new": new}]}}


async def store(agent, *ops, source=SEATS):
    code = {"op": "set_bundle", "id": "code", "bundle": source}
    return await agent.warnings("logic_apply", ops=[code, *ops], motivation=WHY)


@pytest.fixture
async def agent(tmp_path):
    async with open_agent(tmp_path / "store", folder=tmp_path, **SLOW) as agent:
        yield agent


async def test_it_follows_what_ifs_and_writes_and_survives_a_restart(agent, tmp_path):
    assert await store(agent, invariant()) == {}
    assert await answer(agent, hypothesis=patch("MOST = 3", "MOST = 2")) == ("holds", {})
    checked = await agent.ok("logic_check", hypothesis=patch("<", "<="), detail_level="more")
    assert checked["verdict"] == "breaks" and "self.take(); self.take()` gives self.taken = 4" in checked["summary"]
    assert_breaks(SEATS.replace("<", "<="), "self.taken <= 3", checked["expectations"]["candidate"]["fits"]["trace"])
    assert await answer(agent) == ("holds", {}) and not (await agent.ok("logic_review")).get("findings")
    assert "W_EXPECTATION_FAILS" in await store(agent, source=SEATS.replace("MOST = 3", "MOST = 4"))
    assert "still used" in (await agent.error("logic_remove_bundle", id="code"))["message"]
    async with open_agent(tmp_path / "store", **SLOW) as other:
        assert await statuses(other) == {"fits": "fail"}


async def test_a_new_public_method_is_a_new_step(agent):
    await store(agent, invariant(steps=[]), source=SEATS.replace("force", "_force"))
    assert (await answer(agent, hypothesis=patch("_force", "force")))[0] == "breaks"


async def test_it_is_judged_under_the_rules_on_the_names_that_it_reads(agent):
    source = SEATS.replace("MOST = 3", "MOST: int")
    rules = {"most": "MOST == rows * 2", "rows": "0 <= rows <= 2", "room": "room == 4"}
    ops = [{"op": "set_rule", "id": id, "rule": rule} for id, rule in rules.items()]
    assert "W_EXPECTATION_FAILS" not in await store(agent, *ops, invariant("self.taken <= room"), source=source)
    assert await statuses(agent) == {"fits": "pass"}
    for change in {"set_rules": {"rows": "0 <= rows <= 3"}}, {"remove_rules": ["room"]}:
        assert (await answer(agent, hypothesis={"patch": change}))[0] == "breaks"
    await agent.rules(room="room == 3")
    failed = (await agent.ok("logic_check", detail_level="more"))["expectations"]["baseline"]["fits"]
    assert failed["counterexample"] == {"self.taken": 4, "MOST": 4, "room": 3}
    await store(agent, invariant("self.taken <= room", facts={"rows": 1}), source=source)
    assert await statuses(agent) == {"fits": "pass"}


async def test_one_that_is_undecided_is_not_tried_again_with_no_more_time(tmp_path):
    async with open_agent(tmp_path, write_check_seconds=0.5) as agent:
        source = SEATS.replace("self.taken += 1", "self.taken += n * n * n").replace("take(self", "take(self, n: int")
        assert "W_UNCHECKED" in await store(agent, invariant("self.taken != 33"), source=source.replace("3", "99"))
        for _ in range(2):
            checked = await agent.ok("logic_check", detail_level="more", timeout_ms=500)
        assert checked["expectations"]["baseline"]["fits"]["reason"] == "undecided_before"


async def test_a_tracked_class_follows_its_file_and_is_unknown_while_that_is_unreadable(agent, tmp_path):
    (file := tmp_path / "seats.py").write_text(SEATS)
    track = {"op": "track", "id": "seats", "path": "seats.py", "symbols": ["Seats"]}
    await agent.ok("logic_apply", ops=[track, invariant()], motivation=WHY)
    assert (await answer(agent, hypothesis=by_path("<", "<=", "seats.py")))[0] == "breaks"
    for old, new, status in ("= 3", "= (", "unknown"), ("= (", "= 3", "pass"), ("= 3", "= 4", "fail"):
        edit(file, f"MOST {old}", f"MOST {new}")
        assert await statuses(agent) == {"fits": status}


@pytest.mark.parametrize(
    "wrong", [{"of": None}, {"kind": "always"}, {"claim": "(assert true)"}, {"steps": ["x"] * 101}]
)
async def test_arguments_that_do_not_fit_the_kind_are_refused(agent, wrong):
    await store(agent)
    await agent.error("logic_apply", ops=[invariant(**wrong)], motivation=WHY)
    assert await agent.ids() == ["code"]


def test_the_gate_prints_the_trace(tmp_path):
    (file := tmp_path / "logic.toml").write_text(
        f"[bundles.code]\nbundle = '''{SEATS}        raise KeyError'''\nmotivation = 'The code'\n"
        "[expectations.fits]\nkind = 'invariant'\nof = 'Seats'\nsteps = ['force']\nclaim = 'self.taken < 1'\n"
        "motivation = 'A limit'\n"
    )
    result = Terminal(tmp_path / "store").run("rules", "check", str(file))
    assert result.exit_code == 1 and "invariant of Seats (force): self.taken < 1" in result.stdout
    assert "    self = Seats()\n    self.force()  # raises KeyError\n" in result.stdout


def test_the_gate_gives_the_depth_of_an_undecided_one(tmp_path):
    (file := tmp_path / "logic.toml").write_text(
        "[bundles.code]\nmotivation = 'The code'\nbundle = '''class Log:\n"
        "    def __init__(self): self.lines = []\n    def add(self): self.lines.append(1)'''\n"
        "[expectations.short]\nkind = 'invariant'\nof = 'Log'\nclaim = 'len(self.lines) < 50'\nmotivation = 'A limit'\n"
    )
    terminal = Terminal(tmp_path / "store")
    result = terminal.run("rules", "check", str(file))
    assert result.exit_code == 3 and "; searched to depth " in result.stdout
    assert json.loads(terminal.run("rules", "check", "--json", str(file)).stdout)["undecided"][0]["depth"] >= 8


async def test_the_manuals_traces_fail_in_cpython(agent):
    examples = [
        calls for _, calls in blocks((ROOT / "docs/sequences.md").read_text()) if "bundle" in calls[0].arguments
    ]
    assert len(examples) == 2
    for code, question, *_ in examples:
        await agent.ok(code.tool, **code.arguments)
        trace = (await agent.ok(question.tool, **question.arguments))["trace"]
        assert_breaks("\n".join(code.arguments["bundle"]), question.arguments["claim"], trace)
