"""`/sessions/<id>` on a real server: URLs, odd messages and their audit, and the official client."""

import json
from contextlib import closing

import pytest
from mcp import Client

from driver import audit_lines, wait_for
from tests.support.server import HARD, call_message, request_message

LIST = call_message("logic_list")


@pytest.mark.parametrize("mode", [{}, {"mode": "legacy"}], ids=["newest", "legacy"])
async def test_the_official_client_does_the_whole_job(server, client, mode):
    async with Client(server.url + client.path, **mode) as official:
        assert len((await official.list_tools()).tools) == 33
        await official.call_tool("logic_set_rule", {"id": "r", "rule": "x > 1", "motivation": "Why"})
        checked = await official.call_tool("logic_check", {"hypothesis": {"facts": {"x": 0}}})
        missing = await official.call_tool("logic_read", {"id": "absent"})
        snapshot = await official.read_resource("logic://session/current/item/r")
    assert checked.structured_content["result"]["baseline"]["unsat_core"] == ["r"]
    assert missing.is_error and missing.structured_content["error"]["code"] == "E_UNKNOWN_ID"
    assert "x > 1" in snapshot.contents[0].text


@pytest.mark.parametrize(
    "name", ["", "..", "%2e%2e", ".memory", "-a", "a%20b", "a%2Fb", "a%00", "a%0A", "%ff", "x" * 129]
)
def test_a_bad_session_id_is_400_and_touches_no_file(server, name):
    before = set(server.store.iterdir())
    for body in (LIST, b"broken"):
        status, reply = server.request("POST", f"/sessions/{name}/", body)
        assert status == 400 and "not a session id" in json.loads(reply)["message"]
    assert set(server.store.iterdir()) == before


def test_only_a_tool_call_or_a_broken_body_makes_a_folder(server, client):
    client.initialize()
    client.tools()
    client.rpc("resources/read", {"uri": "logic://session/current/snapshot"})
    assert server.request("POST", client.path, {"jsonrpc": "2.0", "method": "notifications/initialized"})[0] == 202
    assert [server.request("POST", client.path, body)[0] for body in (b"[]", b"null", b"{}")] == [400] * 3
    assert [server.request(method, client.path)[0] for method in ("GET", "DELETE", "HEAD", "PUT")] == [405] * 4
    assert server.request("GET", f"{client.path}.well-known/openid-configuration")[0] == 404
    assert not client.folder.exists()


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b'{"broken\n\xff',
        b"[" * 100_000,
        b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"logic_read","arguments":{"id":"\\ud800"}}}',
        b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"logic_list","arguments":{"limit":%s}}}'
        % (b"9" * 5000),
    ],
    ids=["empty", "broken", "deep", "surrogate", "digits"],
)
def test_a_body_that_is_not_json_is_refused_with_the_place_and_audited(server, client, body):
    status, reply = server.request("POST", client.path, body)
    error = json.loads(reply)["error"]
    assert (status, error["code"]) == (400, -32700) and "column" in error["message"]
    [line] = client.audit()
    assert line["call"]["call_parse_error"]["message"] == error["message"]


@pytest.mark.parametrize(
    ("message", "headers", "status", "name"),
    [
        ({key: value for key, value in LIST.items() if key != "id"}, {}, 202, "logic_list"),
        (LIST | {"id": True}, {}, 400, "logic_list"),
        (LIST | {"jsonrpc": "1.0"}, {}, 400, "logic_list"),
        (LIST | {"params": 7}, {}, 400, ""),
        (LIST | {"params": {"name": 7}}, {}, 200, ""),
        ([LIST], {"MCP-Protocol-Version": "2025-06-18"}, 400, "logic_list"),
        (LIST, {"Content-Type": "text/plain"}, 400, "logic_list"),
        (LIST, {"MCP-Protocol-Version": "1999-01-01"}, 400, "logic_list"),
    ],
    ids=["no id", "bad id", "old rpc", "params", "name", "batch", "content type", "revision"],
)
def test_a_call_that_breaks_the_protocol_is_audited_once(server, client, message, headers, status, name):
    assert server.request("POST", client.path, message, headers)[0] == status
    [line] = client.audit()
    assert line["call"].get("name", "") == name and "not run" in line["call"]["call_parse_error"]["message"]


@pytest.mark.parametrize(
    "arguments",
    [7, [1], "text", {"limit": float("nan")}, {"limit": float("inf")}, json.loads('{"a":' * 150 + "1" + "}" * 150)],
)
def test_odd_arguments_get_an_envelope_and_a_line(client, arguments):
    envelope = client.rpc("tools/call", {"name": "logic_list", "arguments": arguments})["structuredContent"]
    assert envelope["error"]["code"] in ("E_INVALID_REQUEST", "E_LIMIT")
    assert [line["response"] for line in client.audit()] == [envelope]


def test_a_byte_order_mark_changes_nothing(server, client):
    assert server.request("POST", client.path, json.dumps(LIST).encode("utf-8-sig"))[0] == 200


def test_the_url_names_the_project_and_the_agent(server):
    server.session(query="?project=caf%C3%A9+shop&agent=ada").ok("checkpoint", task="Fix totals", next="Round once")
    text = server.session().ok("resume", project="café shop")["text"]
    assert "ada" in text and "Round once" in text


def test_the_url_narrows_the_servers_tool_set_and_never_widens_it(launch):
    server = launch(LOGOS_TOOLS="memory")
    sizes = [len(server.session(query=query).tools()) for query in ("", "?tools=all", "?tools=continuity,logic")]
    assert sizes == [18, 18, 11]
    assert server.session(query="?tools=all").error("logic_list")["code"] == "E_INVALID_REQUEST"
    assert not server.session(query="?tools=continuity").call("list_projects")["ok"]
    status, reply = server.request("POST", "/sessions/a/?tools=memroy", request_message("tools/list"))
    assert status == 400 and "memory" in json.loads(reply)["message"]


@pytest.mark.parametrize("hangs_up", [True, False], ids=["gone", "cancelled"])
def test_an_abandoned_question_stops_and_is_audited(server, client, hangs_up):
    slow, headers = call_message("logic_ask", claim=HARD, timeout_ms=50_000), {"content-type": "application/json"}
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": slow["id"]}}
    with closing(server.connect()) as asking, closing(server.connect()) as cancelling:
        asking.request("POST", f"/sessions/{client.name}/", json.dumps(slow), headers)
        wait_for(client.folder.exists)
        if not hangs_up:
            cancelling.request("POST", f"/sessions/{client.name}/", json.dumps(cancel), headers)
            assert cancelling.getresponse().status == 202
            assert json.load(asking.getresponse())["result"]["isError"]
    assert client.ids() == []
    assert "cancelled" in audit_lines(client.folder)[0]["response"]["error"]["message"]
