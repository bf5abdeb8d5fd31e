"""Access and body limits on every route of a real server, and connections that misbehave."""

import json
import os
import socket
import sys

import pytest
from trio_websocket import ConnectionRejected, open_websocket_url

from tests.support.server import Server, call_message, cli, wait_for

LIST = call_message("logic_list")
PAGES = ["/metrics", "/supervisor", "/supervisor/api/sessions", "/agents/bootstrap", "/sessions/a/", "/nothing"]
SOCKETS = ["/supervisor/ws", "/supervisor/sidecar/ws", "/nothing"]
BODY_BYTES = 200_000


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = {"LOGIC_LIMIT_BODY_BYTES": str(BODY_BYTES), "LOGIC_LIMIT_BODY_SECONDS": "1.5"}
    store = tmp_path_factory.mktemp("strict") / "store"
    server = Server(store, "--require-token", "--log-level", "trace", **limits)
    server.admin = cli(store, "token").stdout.strip()
    server.auth = {"Authorization": f"Bearer {server.admin}"}
    yield server
    assert server.stop() == 0
    assert "Traceback" not in server.output.read_text()


def head(server, length, path="/sessions/a/"):
    return (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.admin}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {length}\r\n\r\n"
    ).encode()


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=30)


def open_sockets(server):
    folder = f"/proc/{server.process.pid}/fd"
    return sum(os.path.realpath(f"{folder}/{name}").count("socket:") for name in os.listdir(folder))


async def handshake(server, path, **headers):
    try:
        pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
        async with open_websocket_url(f"ws://127.0.0.1:{server.port}{path}", extra_headers=pairs):
            return 101
    except ConnectionRejected as rejection:
        return rejection.status_code


@pytest.mark.parametrize("path", PAGES)
def test_every_page_is_closed_to_other_sites_and_to_proxies_without_a_token(server, path):
    cases = [{"Origin": "https://other.test"}, {"Host": "other.test"}, {"X-Forwarded-For": "192.0.2.7"}]
    assert [server.request("GET", path, None, headers)[0] for headers in cases] == [403, 403, 401]


@pytest.mark.parametrize("path", SOCKETS)
async def test_every_websocket_is_checked_too(strict, path):
    assert await handshake(strict, path) == 401
    assert await handshake(strict, f"{path}?token={strict.admin}", origin="https://other.test") == 403
    assert await handshake(strict, f"{path}?token={strict.admin}") == (404 if path == "/nothing" else 101)


def test_health_needs_nothing(strict):
    status, body = strict.request("GET", "/healthz", None, {"Host": "other.test", "Origin": "https://other.test"})
    assert status == 200 and json.loads(body).items() >= {"ok": True, "service": "logic-mcp-server"}.items()


def test_a_session_token_works_and_no_token_reaches_a_log(strict):
    mine = cli(strict.store, "token", "--session", "mine").stdout.strip()
    assert strict.session("mine", token=mine).ids() == strict.session("mine", f"?token={mine}").ids() == []
    assert strict.request("POST", f"/sessions/mine/?token={mine}", b"broken")[0] == 400
    assert strict.request("POST", f"/sessions/other/?token={mine}", LIST)[0] == 403
    assert strict.request("GET", f"/nothing?token={strict.admin}")[0] == 404
    logs = strict.output.read_text() + (strict.store / "mine/log.jsonl").read_text()
    assert "403" in logs and mine not in logs and strict.admin not in logs


def test_the_body_limit_is_exact_also_for_a_body_in_chunks(strict):
    fits = json.dumps(LIST).encode().ljust(BODY_BYTES)
    assert strict.request("POST", "/sessions/a/", fits, strict.auth)[0] == 200
    assert strict.request("POST", "/sessions/a/", fits + b" ", strict.auth)[0] == 413
    assert strict.request("POST", "/supervisor/api/sessions/a/reset", iter([fits, fits]), strict.auth)[0] == 413


def test_a_body_that_stalls_is_408_unless_it_was_announced_as_too_large(strict):
    with connect(strict) as small, connect(strict) as large:
        small.sendall(head(strict, 100) + b"{")
        large.sendall(head(strict, BODY_BYTES + 1))
        assert small.makefile("rb").read().startswith(b"HTTP/1.1 408")
        assert large.makefile("rb").read().startswith(b"HTTP/1.1 413")


def test_a_head_that_stalls_is_hung_up_on(strict):
    with connect(strict) as connection:
        connection.sendall(b"POST /sessions/a/ HTTP/1.1\r\nHost:")
        assert connection.recv(100) == b""


def test_pipelined_requests_are_answered_in_order(strict):
    bodies = [json.dumps(LIST | {"id": f"call-{k}"}).encode() for k in range(3)]
    with connect(strict) as connection:
        connection.sendall(b"".join(head(strict, len(body)) + body for body in bodies))
        received = b""
        while b"call-2" not in received:
            received += connection.recv(65536) or pytest.fail("closed early")
    assert received.index(b"call-0") < received.index(b"call-1") < received.index(b"call-2")


@pytest.mark.skipif(sys.platform != "linux", reason="counts sockets in /proc")
def test_no_refusal_or_bad_client_leaks_its_connection(strict):
    before = open_sockets(strict)
    assert strict.request("POST", "/sessions/a/", b" " * 1_500_000)[0] == 401
    assert strict.request("POST", "/nothing", b" " * 1_500_000, strict.auth)[0] == 413
    odd = [b"\x16\x03\x01 not http\r\n\r\n", b"GET /\xff HTTP/1.1\r\nHost: localhost\r\n\r\n", head(strict, 50) + b"{"]
    for data in odd:
        with connect(strict) as connection:
            connection.sendall(data)
    with connect(strict) as endless, pytest.raises(OSError):
        endless.sendall(head(strict, 10**12))
        while True:
            endless.sendall(b" " * 65536)
    with connect(strict) as deaf:
        listing = b'{"jsonrpc":"2.0","id":1,"method":"tools/list"}'
        deaf.sendall((head(strict, len(listing)) + listing) * 300)
        assert deaf.recv(12) == b"HTTP/1.1 200"
        wait_for(lambda: open_sockets(strict) <= before)
    assert strict.request("GET", "/healthz")[0] == 200


def test_urls_handed_out_behind_a_proxy_have_its_scheme_and_host(strict):
    headers = strict.auth | {"Host": "logic.test", "X-Forwarded-Proto": "https"}
    urls = json.loads(strict.request("GET", "/agents/bootstrap", None, headers)[1])["bootstrap_urls"]
    assert urls[0].startswith("https://logic.test/agents/")
