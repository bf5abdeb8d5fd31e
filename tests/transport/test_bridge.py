import json
from contextlib import asynccontextmanager

import pytest
from trio_websocket import ConnectionClosed, ConnectionRejected, open_websocket_url

from logic_actors.admin.tokens import session_token
from tests.support.questions import HARD
from tests.support.server import COMMAND, Server, audit_lines, call_message, cli, request_message

ORIGIN = "chrome-extension://abc"
TOKEN = "the-admin-token"


def start_bridge(store):
    command = [COMMAND, "mcp", "serve", "--http", "--session", "web"]
    return Server(store, command=command, LOGOS_BRIDGE_ORIGIN=ORIGIN, LOGIC_TOKEN=TOKEN)


@pytest.fixture(scope="module")
def bridge(tmp_path_factory):
    running = start_bridge(tmp_path_factory.mktemp("bridge") / "store")
    yield running
    running.stop()


@asynccontextmanager
async def connect(bridge, token=TOKEN, origin=ORIGIN, path="/mcp"):
    headers = [(b"origin", origin.encode())] if origin else []
    async with open_websocket_url(f"ws://127.0.0.1:{bridge.port}{path}?token={token}", extra_headers=headers) as socket:
        yield socket


async def exchange(socket, message):
    await socket.send_message(message if isinstance(message, str) else json.dumps(message))
    return json.loads(await socket.get_message())


@pytest.mark.parametrize("origin", ["", "*", "https://*.example.org", "https://example.org/page"])
def test_it_does_not_start_without_one_exact_origin(tmp_path, origin):
    done = cli(tmp_path / "store", "mcp", "serve", "--http", "--port", "0", LOGOS_BRIDGE_ORIGIN=origin)
    assert done.returncode == 2 and "LOGOS_BRIDGE_ORIGIN" in done.stderr


@pytest.mark.parametrize(
    ("wrong", "status"),
    [
        ({"token": ""}, 401),
        ({"token": session_token(TOKEN, "web")}, 401),
        ({"origin": None}, 403),
        ({"origin": ORIGIN + "d"}, 403),
        ({"path": "/"}, 404),
    ],
)
async def test_it_needs_the_admin_token_and_the_origin(bridge, wrong, status):
    with pytest.raises(ConnectionRejected) as rejection:
        async with connect(bridge, **wrong):
            pass
    assert rejection.value.status_code == status
    assert TOKEN not in bridge.output.read_text()


async def test_each_connection_is_a_conversation_of_its_own(bridge):
    for name in ("first", "second"):
        async with connect(bridge) as socket:
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": name, "version": "1"}}
            assert (await exchange(socket, request_message("initialize", hello)))["result"]["instructions"]
            assert (await exchange(socket, "{broken"))["error"]["code"] == -32700
            await exchange(socket, call_message("checkpoint", project="p", task="Tidy", next="Rest"))
            assert name in (await exchange(socket, call_message("resume", project="p")))["result"]["content"][0]["text"]
    assert sum("logic_" not in str(line["call"]) for line in audit_lines(bridge.store / "web")) == 6


async def test_a_call_stops_when_it_is_cancelled_or_its_socket_closes(bridge):
    cancelled, abandoned = (call_message("logic_ask", claim=HARD, timeout_ms=50_000) for _ in range(2))
    async with connect(bridge) as socket:
        await socket.send_message(json.dumps(cancelled))
        notice = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": cancelled["id"]}}
        await socket.send_message(json.dumps(notice))
        assert (await exchange(socket, listing := call_message("logic_list")))["id"] == listing["id"]
        await socket.send_message(json.dumps(abandoned))
        assert (await exchange(socket, request_message("ping")))["result"] == {}
    async with connect(bridge) as socket:
        await exchange(socket, call_message("logic_list"))
    stopped = [line["response"]["error"]["message"] for line in audit_lines(bridge.store / "web")[-4::2]]
    assert ["cancelled it or went away" in message for message in stopped] == [True, True]


async def test_sigterm_says_goodbye(tmp_path):
    bridge = start_bridge(tmp_path / "store")
    async with connect(bridge) as socket:
        await exchange(socket, request_message("ping"))
        bridge.process.terminate()
        with pytest.raises(ConnectionClosed) as closed:
            await socket.get_message()
    assert closed.value.reason.code == 1001
    assert bridge.stop() == 0
