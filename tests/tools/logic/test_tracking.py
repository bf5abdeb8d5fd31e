"""Answers follow the tracked files, and never come from text that is no longer there."""

import json
import os
import random
import time
from contextlib import AsyncExitStack

import pytest

from logic_actors.sources import reader
from tests.support.service import WHY, open_agent
from tests.support.tracking import answer, by_path, edit, expect, statuses, track, verdict_on

CHART = "web:\n  replicas: 2\n  timeout: 30s\n  tag: '12'\nworker:\n  threads: 4\n"
SECRET = "hunter2hunter2"


@pytest.fixture
def chart(tmp_path):
    (tmp_path / "shop").mkdir()
    (file := tmp_path / "shop/values.yaml").write_text(CHART)
    return file


@pytest.fixture
async def agent(tmp_path, chart):
    async with open_agent(tmp_path / "store", folder=chart.parent) as agent:
        await agent.ok("logic_apply", ops=[track(), expect("fits", "replicas * 10 <= 100")], motivation=WHY)
        yield agent


async def test_a_change_that_matters_is_one_revision_and_is_said_once(agent, chart):
    edit(chart, "threads: 4", "threads: 5  # More")
    assert await answer(agent) == ("holds", {})
    edit(chart, "replicas: 2", "replicas: 20")
    change = {"id": "chart", "path": "values.yaml", "name": "replicas", "before": 2, "after": 20}
    warnings = {"W_SOURCE_CHANGED": {"changes": [change]}, "W_EXPECTATION_FAILS": {"ids": ["fits"]}}
    assert await answer(agent) == ("conflict", warnings)
    assert await answer(agent) == ("conflict", {})
    entries = (await agent.ok("logic_history", id="chart"))["entries"]
    assert [(each["tool"], each["item"]["settings"]) for each in entries] == [
        ("sync", {"replicas": 20}),
        ("logic_apply", {"replicas": 2}),
    ]


async def test_a_settled_file_costs_no_read_and_an_edit_that_keeps_its_size_and_time_is_seen(agent, chart, monkeypatch):
    monkeypatch.setattr(reader, "SETTLED_NANOSECONDS", 20_000_000)
    time.sleep(0.05)
    await answer(agent)
    with monkeypatch.context() as unread:
        unread.delattr(reader, "_content")
        assert await answer(agent) == ("holds", {})
    for old, new in ("23", "34", "45"):
        stamp = chart.stat()
        edit(chart, f"replicas: {old}", f"replicas: {new}")
        os.utime(chart, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
        assert await verdict_on(agent, f"replicas == {new}") == "always"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("logic_review", {}),
        ("logic_list", {"show": ["tracked"]}),
        ("logic_read", {"id": "chart"}),
        ("logic_set_rule", {"id": "other", "rule": "other == 1", "motivation": WHY}),
        ("logic_apply", {"ops": [expect("more", "replicas > 0")], "motivation": WHY, "dry_run": True}),
        ("resume", {}),
    ],
)
async def test_every_kind_of_answer_looks_at_the_file(agent, chart, tool, arguments):
    await agent.ok("checkpoint", task="Scale", verified=["It fits | claim: replicas <= 10"])
    edit(chart, "replicas: 2", "replicas: 20")
    warnings = await agent.warnings(tool, **arguments)
    assert warnings["W_SOURCE_CHANGED"]["changes"][0]["after"] == 20
    assert warnings["W_EXPECTATION_FAILS"] == {"ids": ["fits"]}
    pack = await agent.ok("resume")
    assert pack["claims"][0]["status"] == "broken" and "changed: `chart`" in pack["text"]


async def test_a_change_that_the_console_saw_first_still_reaches_the_agent(agent, chart):
    for old, new in (("2", "15"), ("15", "20")):
        edit(chart, f"replicas: {old}", f"replicas: {new}")
        await agent.service.visit("test", lambda session: session.sync())
    warnings = (await answer(agent))[1]
    assert [(each["before"], each["after"]) for each in warnings["W_SOURCE_CHANGED"]["changes"]] == [(2, 20)]
    assert warnings["W_EXPECTATION_FAILS"] == {"ids": ["fits"]}


@pytest.mark.parametrize("damage", ["web: [", "web: {}", "web: {replicas: many}", None])
async def test_an_unreadable_file_makes_exactly_its_dependents_unknown(agent, chart, tmp_path, damage):
    await agent.rules(pool="connections == replicas * 10", other="other == 1")
    ops = [
        expect("joined", "connections <= 20"),
        expect("apart", "other < 5"),
        expect("can", "replicas == 2", "possible"),
    ]
    await agent.ok("logic_apply", ops=ops, motivation=WHY)
    assert (await answer(agent))[0] == "holds"
    chart.write_text(damage) if damage else chart.unlink()

    async def assert_unknown(agent):
        verdict, warnings = await answer(agent, detail_level="minimal")
        assert (verdict, warnings["W_SOURCE_UNREADABLE"]) == ("unknown", {"id": "chart", "path": "values.yaml"})
        assert await statuses(agent) == {"apart": "pass"} | dict.fromkeys(("can", "fits", "joined"), "unknown")
        claims = {"connections == 20": "unknown", "connections == 30": "unknown", "other == 1": "always"}
        assert {claim: await verdict_on(agent, claim) for claim in claims} == claims
        asked = await agent.ok("logic_ask", ranges=["connections", "other"], forced=True, examples=2)
        assert asked["verdict"] == "unknown" and "20" not in json.dumps(asked)
        assert asked["ranges"] == {"connections": {"unknown": True}, "other": {"min": 1, "max": 1}}
        assert await agent.ok("logic_review") == {"findings": [], "complete": False}
        assert "settings" not in (await agent.ok("logic_read", id="chart"))["item"]

    await assert_unknown(agent)
    async with open_agent(tmp_path / "store") as blind:
        await assert_unknown(blind)
    assert (await agent.ok("logic_history"))["revision"] == 5
    chart.write_text(CHART)
    assert await answer(agent) == ("holds", {})


async def test_a_write_may_fit_the_model_to_a_value_of_another_type(agent, chart):
    edit(chart, "replicas: 2", "replicas: auto")
    assert (await answer(agent))[0] == "unknown"
    warnings = await agent.warnings("logic_apply", ops=[expect("fits", "replicas == 'auto'")], motivation=WHY)
    assert "W_SOURCE_UNREADABLE" not in warnings and await answer(agent) == ("holds", {})


async def test_a_value_that_does_not_fit_is_noticed_each_time(agent, chart):
    for value, verdict in [("auto", "unknown"), ("2", "holds")] * 2:
        chart.write_text(f"web: {{replicas: {value}}}")
        assert (await answer(agent))[0] == verdict


async def test_two_files_can_change_a_type_one_after_the_other(agent, chart):
    for name in "ab":
        (chart.parent / f"{name}.json").write_text('{"v": 1}')
    ops = [track("a", "a.json", a="v"), track("b", "b.json", b="v"), expect("same", "a == b")]
    await agent.ok("logic_apply", ops=ops, motivation=WHY)
    for name, verdict in ("a", "unknown"), ("b", "holds"):
        (chart.parent / f"{name}.json").write_text('{"v": "one"}')
        assert (await answer(agent))[0] == verdict


async def test_with_no_reader_the_last_reading_answers_and_says_so(agent, chart, tmp_path):
    edit(chart, "replicas: 2", "replicas: 20")
    async with open_agent(tmp_path / "store") as blind:
        assert await answer(blind, detail_level="minimal") == ("holds", {"W_SOURCE_UNSEEN": {"paths": ["values.yaml"]}})
        for tool, arguments in [
            ("logic_apply", {"ops": [track()], "motivation": WHY}),
            ("logic_check", {"hypothesis": by_path("2", "3")}),
        ]:
            assert "logic-actors sidecar --session test" in (await blind.error(tool, **arguments))["message"]


async def test_two_checkouts_on_one_session_are_each_answered_about_their_own_files(agent, tmp_path):
    (other := tmp_path / "branch").mkdir()
    (other / "values.yaml").write_text(CHART.replace("replicas: 2", "replicas: 20"))
    async with open_agent(tmp_path / "store", folder=other) as second:
        for caller, verdict in [(second, "conflict"), (agent, "holds")] * 2:
            reply = await caller.call("logic_check")
            assert reply["result"]["verdict"] == verdict
            assert "give each a session of its own" in reply["warnings"][0]["message"]


async def test_a_restore_takes_the_file_as_it_is_now(agent, chart):
    saved = (await agent.ok("checkpoint", task="Scale"))["checkpoint"]
    for restore in ({"restore_revision": 1}, {"from_checkpoint": str(saved)}):
        await agent.ok("logic_apply", ops=[{"op": "untrack", "id": "chart"}])
        assert await verdict_on(agent, "replicas == 20") == "sometimes"
        chart.write_text(CHART.replace("replicas: 2", "replicas: 20"))
        await agent.ok("logic_apply", **restore)
        assert await verdict_on(agent, "replicas == 20") == "always"


async def test_why_names_what_is_tracked_in_a_file(agent):
    assert "chart: replicas in values.yaml" in (await agent.ok("why", file="values.yaml"))["text"]


async def test_values_of_one_item_are_not_joined(agent):
    both = track(replicas="web.replicas", threads="worker.threads")
    assert await agent.warnings("logic_apply", ops=[both], motivation=WHY) == {}
    unguarded = "holds", {"W_UNGUARDED": {"ids": ["chart"]}}
    assert await answer(agent, hypothesis=by_path("threads: 4", "threads: 99")) == unguarded
    assert await answer(agent, hypothesis=by_path("replicas: 2", "replicas: 3")) == ("holds", {})
    assert (await agent.ok("logic_ask", claim="replicas > 5"))["counterexample"] == {"replicas": 2}


async def test_an_edit_that_makes_a_definition_raise_breaks(agent):
    await agent.declare("load: range(0, 100)")
    await agent.rules(share="share == load // (replicas - 1)")
    await agent.ok(
        "logic_apply",
        ops=[track(replicas="web.replicas", threads="worker.threads"), expect("low", "share < 100")],
        motivation=WHY,
    )
    assert (await answer(agent, hypothesis=by_path("replicas: 2", "replicas: 1")))[0] == "breaks"


async def test_tracking_the_same_again_changes_nothing(agent):
    assert await agent.ok("logic_apply", ops=[track()], motivation=WHY) == {"revision": 1}


async def test_a_name_that_is_declared_str_keeps_its_text(agent):
    declaration = {"op": "set_bundle", "id": "types", "bundle": ["timeout: str"]}
    await agent.ok("logic_apply", ops=[track("web", tag="web.tag", timeout="web.timeout"), declaration], motivation=WHY)
    assert (await agent.ok("logic_read", id="web"))["item"]["settings"] == {"tag": 12, "timeout": "30s"}
    await agent.declare("timeout: str", "tag: str", id="types")
    assert (await agent.ok("logic_read", id="web"))["item"]["settings"] == {"tag": "12", "timeout": "30s"}


@pytest.mark.parametrize("value", [-3, 10**30, 0.1, -2.5, 2.0, 1e-7, True, 'it\'s "é" \\n or x', "?"])
async def test_a_value_reaches_the_solver_exactly(agent, chart, value):
    (chart.parent / "a.json").write_text(json.dumps({"v": value}))
    await agent.ok("logic_apply", ops=[track("a", "a.json", v="v")], motivation=WHY)
    assert await verdict_on(agent, f"v == {value!r}") == "always"


@pytest.mark.parametrize(
    ("op", "cause"),
    [
        (track(path="../values.yaml"), "no '..'"),
        (track(path="absent.yaml"), "There is no file absent.yaml in /"),
        (track(**{"x == 1 or y": "web.replicas"}), "cannot be a name"),
        (track(threads="worker.thread"), "threads"),
        (track("fits"), "belongs to an expectation"),
        ({"op": "track", "id": "t", "path": "values.yaml"}, "needs `values` or `symbols`"),
        (track() | {"values": track()["values"] * 2}, "Two values are named"),
        (track(path="large.yaml"), "larger than 2 MiB"),
        ({"op": "untrack", "id": "fits"}, "no tracked item"),
    ],
)
async def test_a_refused_op_changes_nothing(agent, chart, op, cause):
    (chart.parent / "large.yaml").write_text(CHART + "#" * 2**21)
    error = await agent.error("logic_apply", ops=[expect("new", "True"), op], motivation=WHY)
    assert cause in error["message"] and error["details"]["index"] == 1
    assert await agent.ids() == ["chart", "fits"] and await answer(agent) == ("holds", {})


async def test_a_what_if_edits_the_file_in_memory(agent, chart):
    chart.write_bytes(b"\xef\xbb\xbf" + CHART.replace("\n", "\r\n").encode())
    before = chart.read_bytes()
    assert (await answer(agent, hypothesis=by_path("web:\n  replicas: 2", "web:\n  replicas: 11")))[0] == "breaks"
    assert await answer(agent, hypothesis=by_path("replicas: 2", "replicas: 10", "./values.yaml")) == ("holds", {})
    assert await answer(agent, hypothesis=by_path("threads: 4", "threads: 99")) == (
        "holds",
        {"W_UNGUARDED": {"ids": ["chart"]}},
    )
    asked = await answer(agent, "logic_ask", claim="replicas == 7", hypothesis=by_path("replicas: 2", "replicas: 7"))
    assert asked[0] == "always"
    for hypothesis, cause in [
        (by_path("replicas: 2", "copies: 2"), "could no longer be read"),
        (by_path("replicas: 2", "replicas: many"), "In the values from values.yaml: the Int"),
        (by_path("replicas: 3", ""), "is not in the file"),
        (by_path("2", "3"), "more than once"),
        (by_path("a", "b", "value.yaml"), "values.yaml"),
        ({"patch": {"set_rules": {"chart": {"rule": "replicas == 3"}}}}, "patch.edits"),
    ]:
        assert cause in (await agent.error("logic_check", hypothesis=hypothesis))["message"]
    assert chart.read_bytes() == before and (await agent.ok("logic_history"))["revision"] == 1


async def test_no_call_reads_a_secret_out_or_tells_a_right_guess_from_a_wrong_one(agent, chart):
    (chart.parent / ".env").write_text(f"POOL=3\nDB_PASSWORD={SECRET}\n")
    await agent.ok("logic_apply", ops=[track("env", ".env", pool="POOL")], motivation=WHY)

    async def guessed(guess):
        pattern = track("guess", ".env") | {"values": [{"name": "rest", "pattern": guess + "{}"}]}
        replies = [
            await agent.error("logic_apply", ops=[pattern], motivation=WHY),
            await agent.error("logic_check", hypothesis=by_path(guess, "POOL=", ".env")),
            await agent.error("logic_check", hypothesis=json.dumps(by_path(guess[-3:], "x", ".env"))),
        ]
        return json.dumps(replies).replace(guess, "")

    assert await guessed("DB_PASSWORD=hun") == await guessed("DB_PASSWORD=xyz")
    for old, new in [("DB_PASSWORD=", "POOL="), ("3\n", "3\nPOOL="), (f"DB_PASSWORD={SECRET}", ""), ("POOL=3", SECRET)]:
        reply = await agent.call("logic_ask", forced=True, hypothesis=by_path(old, new, ".env"))
        assert not reply["ok"] and "hunter2" not in json.dumps(reply)
    await agent.error(
        "logic_apply",
        ops=[track("p", ".env") | {"values": [{"name": "p", "pattern": f"DB_PASSWORD={SECRET} {{}}"}]}],
        motivation=WHY,
    )
    assert not [file for file in agent.service.store.rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()]


async def test_a_proof_names_the_stale_bindings_of_the_rules_that_it_uses(agent, chart):
    (code := chart.parent / "limits.go").write_text("cap := 120\nidle := 5\n")
    await agent.rules(cap="cap == 120", idle="idle == 5")
    bindings = [
        {
            "op": "set_code_binding",
            "id": f"at_{id}",
            "set": {"path": "limits.go", "line_excerpt": text, "related_rule_ids": [id]},
        }
        for id, text in (("cap", "cap := 120"), ("idle", "idle := 5"))
    ]
    await agent.ok("logic_apply", ops=[*bindings, expect("capped", "cap <= 300")], motivation=WHY)
    await agent.ok("checkpoint", task="Cap", verified=["Capped | claim: cap <= 300"])
    edit(code, "5", "6")
    assert await answer(agent) == ("holds", {})
    assert await answer(agent, "logic_ask", claim="idle < 9") == ("always", {"W_STALE_BINDING": {"ids": ["at_idle"]}})
    edit(code, "120", "600")
    for tool in ("logic_check", "resume"):
        assert await agent.warnings(tool) == {"W_STALE_BINDING": {"ids": ["at_cap"]}}
    findings = (await agent.ok("logic_review"))["findings"]
    assert [each["ids"] for each in findings if each["code"] == "stale_binding"] == [["at_cap"], ["at_idle"]]
    edit(code, "600", "120")
    assert await answer(agent) == ("holds", {})


async def test_random_edits_and_restarts_match_the_files(tmp_path, seed, rounds):
    rng, values, files = random.Random(seed), {"a": 1, "b": 1, "c": 1}, tmp_path / "files"
    files.mkdir()
    claims = {"ab": (lambda: values["a"] + values["b"] <= 6, "total <= 6"), "c": (lambda: values["c"] <= 3, "c <= 3")}
    for name in values:
        (files / f"{name}.toml").write_text("v = 1")
    async with AsyncExitStack() as stack:
        agents = [await stack.enter_async_context(open_agent(tmp_path / "store", folder=files)) for _ in range(2)]
        ops = [track(f"in_{name}", f"{name}.toml", **{name: "v"}) for name in values]
        ops += [{"op": "set_rule", "id": "sum", "rule": "total == a + b"}]
        await agents[0].ok(
            "logic_apply", ops=ops + [expect(id, each[1]) for id, each in claims.items()], motivation=WHY
        )
        for step in range(rounds(60, 2000)):
            name, agent = rng.choice("abc"), rng.choice(agents)
            values[name] = rng.choice([1, 3, 4, 5, None, None])
            (files / f"{name}.toml").write_text(f"v = {values[name] or rng.choice(['', '[1]', 'true', 'true'])}")
            if rng.random() < 0.2:
                await agent.rules(noise=f"noise == {step}")
            if rng.random() < 0.1:
                await agent.service.visit("test", _end_solver)
            expected = {
                id: "unknown" if None in map(values.get, id) else "pass" if holds() else "fail"
                for id, (holds, _) in claims.items()
            }
            assert await statuses(agent) == expected


async def _end_solver(session):
    session.close()


@pytest.mark.parametrize(
    ("declared", "rule", "claim", "code"),
    [
        ("load: range(0, 30)", "load == replicas * n", "load < 30", "W_CASES_LOST"),
        ("load: int", "load == n * 6 / replicas", "load <= 54", "W_CASES_LOST"),
        ("load: range(-9, 30)", "load == 9 // (n + 3 - replicas)", "load < 30", "W_MAY_RAISE"),
    ],
)
async def test_a_case_that_an_edit_on_disk_loses_is_a_caveat_of_every_proof_until_it_is_mended(
    agent, chart, declared, rule, claim, code
):
    await agent.declare("n: range(0, 10)", declared)
    await agent.rules(load=rule)
    await agent.ok("logic_apply", ops=[expect("bounded", claim)], motivation=WHY)
    assert code not in (await answer(agent))[1]
    edit(chart, "replicas: 2", "replicas: 4")
    await agent.ok("logic_list")
    for tool, arguments in [("logic_check", {}), ("logic_check", {}), ("logic_ask", {"claim": claim})]:
        assert code in (await answer(agent, tool, **arguments))[1]
    assert await answer(agent, "logic_ask", claim="replicas < 9") == ("always", {})
    assert code not in (await answer(agent, hypothesis=by_path("replicas: 4", "replicas: 2")))[1]
    edit(chart, "replicas: 4", "replicas: 2")
    assert code not in (await answer(agent))[1]
    assert code in (await answer(agent, "logic_ask", claim=claim, hypothesis=by_path("replicas: 2", "replicas: 4")))[1]


async def test_a_fact_that_clashes_with_a_tracked_value_is_pointed_to_an_edit_of_its_file(agent):
    for tool in ("logic_check", "logic_ask"):
        summary = (await agent.ok(tool, hypothesis={"facts": {"replicas": 5}}))["summary"]
        assert "edit values.yaml with {path, old, new} in hypothesis.patch.edits" in summary
        assert "set_rules" not in summary


async def test_the_warnings_about_files_count_towards_a_replys_size(agent, chart):
    def write(word):
        (chart.parent / "texts.yaml").write_text("".join(f"k{n}: {f'{word} ' * 60}\n" for n in range(30)))

    write("old")
    texts = track("texts", "texts.yaml", **{f"k{n}": f"k{n}" for n in range(30)})
    bounds = [expect(f"{'bound_' * 15}{n}", f"replicas < {n + 3}") for n in range(90)]
    await agent.ok("logic_apply", ops=[texts, *bounds], motivation=WHY)
    write("new")
    edit(chart, "replicas: 2", "replicas: 200")
    reply = await agent.call("logic_check")
    assert {"W_SOURCE_CHANGED", "W_EXPECTATION_FAILS"} <= {each["code"] for each in reply["warnings"]}
    assert len(json.dumps(reply, separators=(",", ":"))) <= 8000


async def test_bindings_whose_file_cannot_be_searched_in_time_count_as_changed(tmp_path, chart):
    (chart.parent / "pool.ts").write_text("const POOL = 10;\n" + "f(a, b);\n" * 100_000)
    bound = {"path": "pool.ts", "line_excerpt": "const POOL = 10;", "related_rule_ids": ["pool"]}
    async with open_agent(tmp_path / "store", folder=chart.parent, read_seconds=0.05) as agent:
        await agent.rules(pool="pool == 10")
        await agent.ok(
            "logic_context_patch", ops=[{"op": "set_code_binding", "id": "b", "set": bound | {"motivation": WHY}}]
        )
        verdict, warnings = await answer(agent, "logic_ask", claim="pool == 10", timeout_ms=10_000)
        assert (verdict, warnings) == ("always", {"W_STALE_BINDING": {"ids": ["b"]}})


async def test_a_file_that_cannot_be_parsed_in_time_is_a_timeout(agent, tmp_path, chart):
    chart.write_text(CHART + "more: [" + "a," * 1_000_000 + "]")
    async with open_agent(tmp_path / "store", folder=chart.parent, read_seconds=0.05) as hurried:
        tried = await hurried.call("logic_check", hypothesis=by_path("replicas: 2", "replicas: 3"))
        tracked = await hurried.call("logic_apply", ops=[track("jobs", threads="worker.threads")], motivation=WHY)
        assert tried["error"]["code"] == tracked["error"]["code"] == "E_TIMEOUT"
        assert (await answer(hurried))[0] == "unknown"


async def test_an_edit_by_an_absolute_path_is_told_the_relative_one(agent, chart):
    reply = await agent.call("logic_check", hypothesis=by_path("replicas: 2", "replicas: 3", str(chart)))
    assert "Did you mean 'values.yaml'?" in reply["error"]["message"]


async def test_a_repair_names_a_tracked_item_once(agent):
    values = [{"name": "a", "key": "web.replicas"}, {"name": "b", "key": "worker.threads"}]
    await agent.ok("logic_apply", ops=[track() | {"id": "both", "values": values}], motivation=WHY)
    patch = {"set_rules": {"x": "a == 9 and b == 9"}}
    result = await agent.ok("logic_check", hypothesis={"patch": patch}, detail_level="more")
    rules = result["candidate"]["repair"]["rules"]
    assert len(rules) == len(set(rules))
