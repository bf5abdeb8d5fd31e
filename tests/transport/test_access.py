"""The rules of access, as a table. `http/test_gate.py` shows that a real server applies them."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from logic_actors.admin.tokens import TOKEN_FILE, admin_token, session_token
from logic_actors.errors import ToolError
from transport.access import Policy, Refused, TokenNeed, folded_headers

ADMIN = "admin+token"
MINE = session_token(ADMIN, "my.app")
REMOTE = "192.0.2.7"


def outcome(path="/sessions/my.app/", peer="127.0.0.1", query="", need=TokenNeed.REMOTE, token=None, **headers):
    headers = {"host": "127.0.0.1:8765"} | headers | ({"authorization": f"Bearer {token}"} if token else {})
    pairs = [
        (name.replace("_", "-").encode(), value.encode())
        for name, values in headers.items()
        for value in ([values] if isinstance(values, str) else values)
    ]
    scope = {"path": path, "client": (peer, 50000), "query_string": query.encode()}
    try:
        return Policy(ADMIN, need, frozenset({"logic.test"})).admit(scope, folded_headers(pairs)).session or "all"
    except Refused as refusal:
        assert not token or token not in str(refusal.body)
        return refusal.status


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ({}, "all"),
        ({"peer": "::1", "host": "[::1]:8765"}, "all"),
        ({"peer": "::ffff:127.0.0.1", "host": "LOCALHOST"}, "all"),
        ({"token": "stale"}, "all"),
        ({"peer": REMOTE}, 401),
        ({"peer": REMOTE, "token": "wrong"}, 401),
        ({"peer": REMOTE, "token": "wröng"}, 401),
        ({"peer": REMOTE, "query": "token="}, 401),
        ({"peer": REMOTE, "token": ADMIN, "host": "anything.test"}, "all"),
        ({"peer": REMOTE, "authorization": f"bearer  {ADMIN}"}, "all"),
        ({"peer": REMOTE, "query": f"tools=logic&token={ADMIN}"}, "all"),
        ({"peer": REMOTE, "query": "token=admin%2Btoken"}, "all"),
        ({"peer": REMOTE, "need": TokenNeed.NEVER, "host": "logic.test"}, "all"),
        ({"x_forwarded_for": "127.0.0.1"}, 401),
        ({"forwarded": ""}, 401),
        ({"need": TokenNeed.ALWAYS}, 401),
    ],
)
def test_who_needs_a_token(request_, expected):
    assert outcome(**request_) == expected


@pytest.mark.parametrize(
    "host", ["other.test", "localhost.other.test", "127.0.0.1.other.test", "a@localhost", "localhost/x", "", "[::1"]
)
def test_a_foreign_host_needs_a_token(host):
    assert outcome(host=host) == outcome(host=host, token="wrong") == outcome(host=host, need=TokenNeed.NEVER) == 403
    assert outcome(host=host, token=ADMIN) == "all"


def test_a_repeated_host_or_origin_matches_nothing():
    assert outcome(host=["localhost", "other.test"]) == 403
    assert outcome(origin=["http://127.0.0.1:8765", "http://other.test"]) == 403


@pytest.mark.parametrize(
    ("origin", "host", "admitted"),
    [
        ("http://127.0.0.1:8765", "127.0.0.1:8765", True),
        ("http://localhost:8765", "127.0.0.1:8765", True),
        ("https://logic.test", "logic.test", True),
        ("https://logic.test:8443", "logic.test", True),
        ("https://logic.test", "127.0.0.1:8765", True),
        ("http://logic.test:3000", "logic.test:8765", False),
        ("http://localhost:3000", "localhost:8765", False),
        ("http://other.test:8765", "127.0.0.1:8765", False),
        ("chrome-extension://abc", "127.0.0.1:8765", False),
        ("null", "127.0.0.1:8765", False),
        ("", "127.0.0.1:8765", False),
        ("http://", "", False),
    ],
)
def test_a_foreign_origin_is_refused_even_with_a_token(origin, host, admitted):
    assert outcome(origin=origin, host=host, token=ADMIN) == ("all" if admitted else 403)


def test_a_session_token_opens_its_session_the_sidecar_socket_and_the_downloads():
    opened = ["/sessions/my.app", "/sessions/my.app/", "/supervisor/sidecar/ws", "/agents/bootstrap/sidecar/logicar.py"]
    closed = [
        "/sessions/my.app2/",
        "/sessions/my/",
        "/sessions/MY.APP/",
        "/supervisor",
        "/metrics",
        "/agents/bootstrapx",
    ]
    assert {outcome(path, token=MINE) for path in opened} == {"my.app"}
    assert {outcome(path, token=MINE) for path in closed} == {403}


def test_a_session_token_cannot_be_renamed_and_ends_with_its_admin_token():
    renamed = MINE.replace("my.app", "other")
    assert outcome("/sessions/other/", REMOTE, token=renamed) == 401
    assert outcome(peer=REMOTE, token=session_token("former", "my.app")) == 401


def test_the_admin_token_is_made_once_and_is_private(tmp_path):
    store = tmp_path / "store"
    with ThreadPoolExecutor(8) as pool:
        [token] = set(pool.map(lambda _: admin_token(store, {}), range(8)))
    assert len(token) == 48
    assert [(file.name, file.stat().st_mode & 0o777) for file in store.iterdir()] == [(TOKEN_FILE, 0o600)]
    assert admin_token(store, {"LOGIC_TOKEN": "given\n"}) == "given"
    assert admin_token(store, {"LOGIC_TOKEN": ""}) == token


def test_an_emptied_token_file_lets_no_one_in(tmp_path):
    (tmp_path / TOKEN_FILE).write_text("\n")
    with pytest.raises(ToolError, match="Delete it"):
        admin_token(tmp_path, {})
