"""The audit log: one strict line a call, rotated, and never a reason to fail."""

import json
import subprocess
import sys

import pytest

from logic_actors.caller import Caller
from logic_actors.limits import Limits
from logic_actors.store.audit import AuditLog
from logic_actors.store.paths import SessionPaths
from tests.support.service import open_agent

SECRET = "password=hunter2-correct-horse"


def entries(*paths):
    def refuse(word):
        raise ValueError(word)

    return [json.loads(line, parse_constant=refuse) for path in paths for line in path.read_text().splitlines()]


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


async def test_a_line_holds_the_call_and_its_envelope(agent):
    arguments = {"id": "é\n\u2028", "extra": 1}
    envelope = await agent.call("logic_read", **arguments)
    await agent.service.call(agent.caller, "logic_list", None)
    refused, bare = entries(agent.folder / "log.jsonl")
    assert list(refused) == ["time", "call", "response", "request_duration_ms"]
    assert (refused["call"], refused["response"]) == ({"name": "logic_read", "arguments": arguments}, envelope)
    assert bare["call"] == {"name": "logic_list"}
    assert await agent.service.recent_calls("test", 1) == [bare]


@pytest.mark.parametrize("tool", ["logic_set_expectation", "remember", "no\ud800tool"], ids=ascii)
async def test_whatever_comes_in_the_line_and_the_envelope_are_strict_json(agent, tool):
    odd = [float("nan"), float("-inf"), "\ud800", 10**5000, nested(900), nested(50_000), {"\udfff": b"bytes"}]
    sent = [*odd, *({"facts": {"x": value}} for value in odd), *({"id": value} for value in odd)]
    for arguments in sent:
        envelope = await agent.service.call(agent.caller, tool, arguments)
        assert envelope["error"]["code"] in ("E_INVALID_REQUEST", "E_LIMIT")
        json.dumps(envelope, ensure_ascii=False, allow_nan=False).encode()
    assert len(entries(agent.folder / "log.jsonl")) == len(sent)


async def test_secrets_never_reach_it(agent):
    await agent.call("remember", text=SECRET)
    await agent.call("remember", txet=SECRET)
    await agent.call("remeber", text=SECRET)
    await agent.call("remember", text="long " * 10_000 + SECRET)
    await agent.service.call(Caller("test", tools=frozenset()), "remember", {"text": SECRET})
    await agent.service.record_unparsed("test", "Not JSON.", b'{"text": "' + SECRET.encode())
    log = agent.folder / "log.jsonl"
    assert len(entries(log)) == 6 and "hunter2" not in log.read_text()


async def test_a_body_that_is_not_json_is_kept_escaped_and_cut(agent, monkeypatch):
    await agent.service.record_unparsed("test", "Not JSON.", b'{"broken\n\xff')
    await agent.service.record_unparsed("test", "Not JSON.", b"x " * 100_000)
    await agent.service.record_unparsed("../bad", "Not JSON.", b"x")
    monkeypatch.setenv("LOGIC_STRICT_RAW_CALL_LOGGING", "0")
    await agent.service.record_unparsed("test", "Not JSON.", b"x")
    await agent.service.record_unparsed("test", "It has no id.", b"x", "logic_list")
    broken, long, named = (entry["call"] for entry in entries(agent.folder / "log.jsonl"))
    assert broken == {"call_parse_error": {"message": "Not JSON.", "raw_body": '{"broken\n\\xff'}}
    assert len(long["call_parse_error"]["raw_body"]) == 20_000 and named == {"name": "logic_list"}


async def test_a_log_that_cannot_be_written_is_reported_once_and_fails_no_call(agent, caplog):
    (agent.folder / "log.jsonl").mkdir(parents=True)
    assert await agent.ids() == await agent.ids() == []
    assert caplog.text.count("unrecorded") == 1


async def test_a_torn_line_does_not_spoil_the_next(agent):
    await agent.ids()
    with (agent.folder / "log.jsonl").open("a") as log:
        log.write('{"time":"20')
    await agent.ok("logic_history")
    assert [entry["call"]["name"] for entry in await agent.service.recent_calls("test", 9)] == [
        "logic_list",
        "logic_history",
    ]


async def test_it_rotates_and_a_reset_wipes_the_old_files_too(tmp_path):
    async with open_agent(tmp_path, log_bytes=1000, log_files=2) as agent:
        for limit in range(1, 40):
            await agent.ok("logic_list", limit=limit)
        files = sorted(agent.folder.glob("log*"), reverse=True)
        assert [file.name for file in files] == ["log.jsonl.2", "log.jsonl.1", "log.jsonl"]
        assert all(file.stat().st_size <= 1000 for file in files)
        kept = [entry["call"]["arguments"]["limit"] for entry in entries(*files)]
        assert kept == list(range(40 - len(kept), 40))

        assert (await agent.ok("logic_reset", confirm="reset-session"))["wiped_logs"] is True
        assert [entry["call"]["name"] for entry in entries(*agent.folder.glob("log*"))] == ["logic_reset"]


def test_processes_that_rotate_one_log_lose_no_line(tmp_path):
    program = f"""
import sys
from pathlib import Path
from logic_actors.limits import Limits
from logic_actors.store.audit import AuditLog
from logic_actors.store.paths import SessionPaths
log = AuditLog(SessionPaths(Path({str(tmp_path)!r}), "s"), Limits(log_bytes=8000, log_files=99))
sys.stdin.read()
for n in range(5000):
    log.write(b'{{"by":%s,"n":%d}}\\n' % (sys.argv[1].encode(), n))
"""
    writers = [subprocess.Popen([sys.executable, "-c", program, str(n)], stdin=subprocess.PIPE) for n in range(3)]
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait(60) for writer in writers] == [0, 0, 0]
    files = list((tmp_path / "s").iterdir())
    assert len(files) > 5 and len({(entry["by"], entry["n"]) for entry in entries(*files)}) == 15_000


def test_recent_entries_are_found_across_blocks(tmp_path):
    log = AuditLog(SessionPaths(tmp_path, "s"), Limits())
    for number in range(9):
        log.write(json.dumps({"n": number, "padding": "x" * 50_000 * (number % 4)}).encode() + b"\n")
    assert [entry["n"] for entry in log.recent(7)] == list(range(2, 9))
