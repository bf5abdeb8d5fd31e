"""What the protocol's revisions require, and the instructions that each connection gets."""

import json
import re

import pytest

from logic_actors.tools.registry import TOOL_SETS, all_tools, select_tools
from tests.support.server import StdioSession, call_message, request_message
from transport.protocol import messages

NOTIFICATION = {"jsonrpc": "2.0", "method": "notifications/initialized"}
HELLO = {"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
BATCH = [
    call_message("logic_set_rule", id="cap", rule="n < 3", motivation={"rationale": "A test"}),
    NOTIFICATION,
    call_message("logic_list"),
    request_message("prompts/get", {"name": "logic_orient"}),
    request_message("initialize", HELLO),
    7,
]


def assert_answers_the_batch(replies):
    stored, listed, prompt, *refused = replies
    assert [reply["id"] for reply in replies] == [*(BATCH[index]["id"] for index in (0, 2, 3, 4)), None]
    assert not stored["result"]["isError"] and prompt["result"]["messages"]
    assert listed["result"]["structuredContent"]["result"]["items"][0]["id"] == "cap"
    assert [reply["error"]["code"] for reply in refused] == [-32600, -32600]


@pytest.mark.parametrize("headers", [{}, {"MCP-Protocol-Version": "2025-03-26"}])
def test_a_batch_over_http_runs_in_order(server, client, headers):
    status, body = server.request("POST", client.path, BATCH, headers)
    assert status == 200 and len(client.audit()) == 2
    assert_answers_the_batch(json.loads(body))
    assert server.request("POST", client.path, [NOTIFICATION], headers) == (202, b"")
    for wrong_size in ([], [request_message("ping")] * 65):
        status, body = server.request("POST", client.path, wrong_size, headers)
        assert status == 400 and b"1 to 64 messages" in body


def test_a_stream_takes_batches_once_it_has_agreed_on_their_revision(tmp_path):
    with StdioSession(tmp_path / "store") as agent:
        assert "2025-03-26" in agent.exchange(BATCH)["error"]["message"] and agent.ids() == []
        agent.rpc("initialize", HELLO)
        agent.send([NOTIFICATION])
        assert_answers_the_batch(agent.exchange(BATCH))


@pytest.mark.parametrize("method", ["tools/list", "prompts/list", "resources/list", "resources/templates/list"])
def test_a_cursor_that_the_server_never_gave_is_refused(client, method):
    assert client.exchange(request_message(method, {"cursor": "page-2"}))["error"]["code"] == -32602
    assert client.rpc(method, {"cursor": ""}) == client.rpc(method)


@pytest.mark.parametrize("tools", TOOL_SETS)
def test_the_instructions_name_only_tools_that_are_served(server, tools):
    client = server.session(query=f"?tools={tools}")
    text = client.initialize()["instructions"]
    assert set(re.findall(r"`(\w+)`", text)) & all_tools().keys() <= select_tools(tools)
    # Codex shows only the first line until the model searches for a tool.
    assert set(re.findall(r"`(\w+)`", text.splitlines()[0])) & select_tools(tools)

    client.headers = {"MCP-Protocol-Version": messages.STATELESS_REVISION, "Mcp-Method": "server/discover"}
    meta = {messages.REVISION_KEY: messages.STATELESS_REVISION, messages.CAPABILITIES_KEY: {}}
    assert client.rpc("server/discover", {"_meta": meta})["instructions"] == text
