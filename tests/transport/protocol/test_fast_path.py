"""What is answered directly must be what the SDK would have answered."""

import json

import mcp_types
import pytest
from mcp_types import version

from logic_actors.caller import Caller
from transport.protocol import messages, sdk
from transport.protocol.fast_path import LISTINGS, answer_directly
from transport.protocol.messages import RpcRequest, encode, result_reply

CALLER = Caller("both")
CLIENT = {"name": "tests", "version": "1"}
STATELESS = {messages.REVISION_KEY: "2026-07-28", messages.CAPABILITIES_KEY: {}, messages.CLIENT_KEY: CLIENT}
CALLS = [
    {"name": "logic_list"},
    {"name": "logic_list", "arguments": None},
    {"name": "logic_read", "arguments": {"id": "é\u2028"}},
    {"name": "logic_read", "arguments": {}},
    {"name": "recall", "arguments": {"query": "nothing"}},
    {"name": "no_such_tool", "arguments": {}},
]


async def assert_same_reply(service, revision, method, params):
    request = RpcRequest(7, method, params)
    direct = await answer_directly(service, CALLER, request)
    official = await sdk.answer_one(sdk.build_server(service), sdk.Exchange(CALLER), request, revision)
    assert json.loads(encode(result_reply(7, direct))) == official


def test_the_protocols_constants_are_the_sdks():
    assert messages.HANDSHAKE_REVISIONS == version.HANDSHAKE_PROTOCOL_VERSIONS
    assert version.MODERN_PROTOCOL_VERSIONS == (messages.STATELESS_REVISION,)
    assert messages.REVISION_KEY == mcp_types.PROTOCOL_VERSION_META_KEY
    assert messages.CAPABILITIES_KEY == mcp_types.CLIENT_CAPABILITIES_META_KEY
    assert messages.CLIENT_KEY == mcp_types.CLIENT_INFO_META_KEY
    assert messages.SERVER_KEY == mcp_types.SERVER_INFO_META_KEY


@pytest.mark.parametrize("revision", messages.HANDSHAKE_REVISIONS)
async def test_each_handshake_revision(service, revision):
    for asked in (revision, "1999-01-01"):
        hello = {"protocolVersion": asked, "capabilities": {}, "clientInfo": CLIENT}
        await assert_same_reply(service, revision, "initialize", hello)
    for method in ("ping", *LISTINGS):
        await assert_same_reply(service, revision, method, {})
    for params in CALLS:
        await assert_same_reply(service, revision, "tools/call", params | {"_meta": {"progressToken": 1}})


async def test_the_stateless_revision(service):
    for params in CALLS:
        await assert_same_reply(service, "2026-07-28", "tools/call", params | {"_meta": STATELESS})


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("initialize", {"protocolVersion": "2025-06-18"}),
        ("tools/call", {}),
        ("tools/call", {"name": "logic_list", "_meta": 7}),
        ("tools/call", {"name": "logic_list", "_meta": {"progressToken": []}}),
        ("tools/call", {"name": "logic_list", "_meta": {messages.REVISION_KEY: "2026-07-28"}}),
        ("tools/call", {"name": "logic_list", "_meta": STATELESS | {messages.REVISION_KEY: "2099-01-01"}}),
        ("ping", {"_meta": STATELESS}),
        ("logging/setLevel", {"level": "info"}),
        ("resources/read", {"uri": "logic://nothing"}),
    ],
)
async def test_a_faulty_request_is_left_to_the_sdk_which_refuses_it(service, method, params):
    request = RpcRequest(7, method, params)
    assert await answer_directly(service, CALLER, request) is None
    reply = await sdk.answer_one(sdk.build_server(service), sdk.Exchange(CALLER), request, "2025-11-25")
    assert reply["error"]["code"] in (-32601, -32602, -32022)


def test_over_http_the_two_paths_agree_and_headers_must_match_the_body(server, client):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "logic_list", "_meta": STATELESS}}

    def post(name):
        headers = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": name}
        status, body = server.request("POST", client.path, call, headers)
        return status, json.loads(body)

    # Only the SDK reads a name in base64.
    assert post("logic_list") == post("=?base64?bG9naWNfbGlzdA==?=")
    status, reply = post("logic_reset")
    assert (status, reply["error"]["code"]) == (400, -32020)
    assert ["call_parse_error" in line["call"] for line in client.audit()] == [False, False, True]


def test_whatever_a_reply_holds_it_is_strict_utf_8_json():
    assert json.loads(encode({"text": "a\ud800é", "big": 10**30})) == {"text": "a?é", "big": 10**30}
    assert json.loads(encode([float("nan")])) == ["NaN"]
