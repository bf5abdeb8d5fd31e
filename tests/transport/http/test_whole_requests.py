"""Requests that arrive whole are served without Hypercorn, and no client can tell."""

import http.client
import json
import socket

import pytest

from tests.support.server import HARD, call_message, wait_for
from transport.http.whole_requests import whole_request

LIST = json.dumps(call_message("logic_list")).encode()


def post(body, *extra, target="/sessions/whole/", host="localhost"):
    lines = [f"POST {target} HTTP/1.1", f"Host: {host}", "Content-Type: application/json", *extra]
    return "\r\n".join([*lines, f"Content-Length: {len(body)}", "", ""]).encode() + body


def read_reply(stream):
    status = int(stream.readline().split()[1])
    headers = {name.lower(): value for name, value in http.client.parse_headers(stream).items()}
    return status, headers, stream.read(int(headers["content-length"]))


@pytest.mark.parametrize(
    "data",
    [
        post(LIST)[:-1],
        post(LIST) + b"\r\n",
        post(LIST) * 2,
        post(LIST, f"content-length: {len(LIST)}"),
        post(LIST, "Transfer-Encoding: chunked"),
        post(LIST, "Transfer-Encoding : chunked"),
        post(LIST, "Expect: 100-continue"),
        post(LIST, "Connection: close"),
        post(LIST, "Upgrade: h2c"),
        post(LIST, "Origin: a", " folded"),
        post(LIST, "Origin: a\nHost: b"),
        post(LIST, "Origin: a "),
        post(LIST, "Host: other.test"),
        post(LIST, target="/sessions/a%2Fb/"),
        post(LIST, target="/supervisor"),
        post(LIST).replace(b"Host", b"Ghost"),
        post(LIST).replace(b"HTTP/1.1", b"HTTP/1.0"),
    ],
)
def test_anything_unusual_is_left_to_hypercorn(data):
    assert whole_request(data) is None


@pytest.mark.parametrize(
    ("body", "options", "status"),
    [
        (LIST, {}, 200),
        (LIST, {"target": "/sessions/whole?tools=memory"}, 200),
        (b'{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"logic://none"}}', {}, 200),
        (b'{"jsonrpc":"2.0","method":"notifications/initialized"}', {}, 202),
        (b"broken", {}, 400),
        (LIST, {"host": "other.test"}, 403),
        (LIST, {"target": "/sessions/whole/below"}, 404),
    ],
)
def test_both_ways_give_one_reply_on_one_connection(server, body, options, status):
    whole, other = post(body, **options), post(body, "Accept: a", "Accept: b", **options)
    assert whole_request(whole) and not whole_request(other)
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        stream, replies = connection.makefile("rb"), []
        for data in (whole, other, whole):
            connection.sendall(data)
            replies.append(read_reply(stream))
    assert replies[0] == replies[1] == replies[2] and replies[0][0] == status


def test_a_request_sent_behind_a_slow_one_is_answered_after_it(server, client):
    slow = json.dumps(call_message("logic_ask", claim=HARD, timeout_ms=300) | {"id": "slow"}).encode()
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        stream = connection.makefile("rb")
        connection.sendall(post(slow, target=f"/sessions/{client.name}/"))
        wait_for(client.folder.exists)
        connection.sendall(post(LIST))
        assert [json.loads(read_reply(stream)[2])["id"] for _ in range(2)] == ["slow", json.loads(LIST)["id"]]
