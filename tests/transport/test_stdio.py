import json
import os
import signal
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from tests.support.server import (
    COMMAND,
    HARD,
    StdioSession,
    audit_lines,
    call_message,
    children,
    cli,
    environment,
    request_message,
    wait_for,
)

LINE_BYTES = 100_000


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    home = tmp_path_factory.mktemp("stdio")
    (home / "shop/.git").mkdir(parents=True)
    with StdioSession(home / "store", cwd=home / "shop", LOGIC_LIMIT_BODY_BYTES=str(LINE_BYTES)) as session:
        session.initialize("some-editor")
        session.folder = home / "store/shop"
        yield session
    assert session.process.returncode == 0


@pytest.mark.parametrize("mode", [{}, {"mode": "legacy"}], ids=["newest", "legacy"])
async def test_the_official_client_works_in_both_eras(tmp_path, mode):
    arguments = ["mcp", "serve", "--session", "s", "--tools", "logic"]
    server = StdioServerParameters(command=COMMAND, args=arguments, env=environment(tmp_path / "store"))
    async with Client(server, **mode) as official:
        assert len((await official.list_tools()).tools) == 15
        assert (await official.call_tool("logic_list", {})).structured_content == {"ok": True, "result": {"items": []}}
        assert (await official.get_prompt("logic_orient")).messages[0].role == "user"


def test_the_folder_names_the_project_and_the_client_names_the_agent(agent):
    agent.ok("checkpoint", task="Fix totals", next="Round once")
    pack = agent.ok("resume")
    assert pack["project"] == "shop" and "some-editor" in pack["text"]


def test_bad_lines_are_answered_and_audited_and_the_stream_goes_on(agent):
    agent.ids()
    before = len(audit_lines(agent.folder))
    for ignored in (b"", b"\r", {"jsonrpc": "2.0", "id": 1, "result": {}}, {"jsonrpc": "2.0", "method": "x"}):
        agent.send(ignored)
    agent.send({"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "logic_list"}})
    lines = [b"{broken", b"[]", call_message("logic_read", id="\ud800") | {"id": 5}, call_message("x") | {"params": {}}]
    replies = [agent.exchange(line) for line in lines]
    assert [reply["error"]["code"] for reply in replies] == [-32700, -32600, -32700, -32602]
    assert replies[2]["id"] == 5
    assert len(audit_lines(agent.folder)) == before + 4
    assert agent.exchange(json.dumps(request_message("ping")).encode("utf-8-sig") + b"\r")["result"] == {}


@pytest.mark.parametrize("order", [("jsonrpc", "id", "method", "params"), ("method", "params", "jsonrpc", "id")])
def test_an_oversized_line_is_refused_under_its_own_id(agent, order):
    message = call_message("logic_read", id="x" * 3 * LINE_BYTES)
    reply = agent.exchange({key: message[key] for key in order})
    assert reply["id"] == message["id"] and "100,000" in reply["error"]["message"]
    assert agent.rpc("ping") == {}


def test_pipelined_calls_run_in_order(agent):
    ids = [f"order-{k}" for k in range(40)]
    agent.send(b"\n".join(json.dumps(call_message("logic_read", id=id)).encode() for id in ids))
    assert all(agent.receive()["result"]["isError"] for _ in ids)
    assert [line["call"]["arguments"]["id"] for line in audit_lines(agent.folder)[-40:]] == ids


def test_a_ping_passes_a_slow_call_and_a_cancelled_call_stops_with_no_reply(agent):
    slow = call_message("logic_ask", claim=HARD, timeout_ms=50_000)
    agent.send(slow)
    assert agent.rpc("ping") == {}
    agent.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": slow["id"]}})
    assert agent.ids() == []
    assert [line["call"]["name"] for line in audit_lines(agent.folder)[-2:]] == ["logic_ask", "logic_list"]
    assert "cancelled" in audit_lines(agent.folder)[-2]["response"]["error"]["message"]


def test_calls_piped_in_are_answered_and_the_start_loads_neither_the_sdk_nor_z3(tmp_path):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "c", "version": "1"}}
    messages = [request_message("initialize", hello), request_message("tools/list"), call_message("logic_list")]
    done = cli(
        tmp_path / "store", "mcp", "serve", input="\n".join(map(json.dumps, messages)), PYTHONPROFILEIMPORTTIME="1"
    )
    assert done.returncode == 0
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == [message["id"] for message in messages]
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "trio" in imported and not imported & {"mcp", "mcp_types", "z3", "hypercorn", "starlette", "rich", "numpy"}


def test_files_serve_as_stdin_and_stdout(tmp_path):
    (tmp_path / "in").write_text(json.dumps(request_message("ping")) + "\n")
    with (tmp_path / "in").open() as source, (tmp_path / "out").open("w") as sink:
        env = environment(tmp_path / "store")
        subprocess.run([COMMAND, "mcp", "serve"], stdin=source, stdout=sink, env=env, check=True, timeout=60)
    assert json.loads((tmp_path / "out").read_text())["result"] == {}


@pytest.mark.skipif(sys.platform != "linux", reason="finds children in /proc")
@pytest.mark.parametrize("end", ["close", signal.SIGTERM, signal.SIGKILL])
def test_no_process_is_left_behind(tmp_path, end):
    with StdioSession(tmp_path / "store") as agent:
        agent.rules(r="x > 0")
        [fork_server] = children(agent.process.pid)
        family = [fork_server, *children(fork_server)]
        if end != "close":
            agent.process.send_signal(end)
            agent.process.wait(30)
    assert agent.process.returncode == (-9 if end == signal.SIGKILL else 0)
    wait_for(lambda: not any(os.path.exists(f"/proc/{pid}/exe") for pid in family))
