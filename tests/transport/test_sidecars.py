"""The hub, through raw sockets to a real server."""

import itertools
import json
from contextlib import asynccontextmanager
from urllib.parse import quote

import pytest
import trio
from trio_websocket import ConnectionClosed, open_websocket_url

from tests.support.server import cli, strict_json, wait_for

numbers = itertools.count()


class Peer:
    def __init__(self, server, socket):
        self.server, self.socket = server, socket

    async def send(self, type, **fields):
        await self.socket.send_message(json.dumps({"type": type, **fields}))

    async def receive(self):
        with trio.fail_after(60):
            return strict_json(await self.socket.get_message())

    async def hello(self, **fields):
        await self.send("hello", **{"instance_id": f"raw-{next(numbers)}", **fields})
        self.id = (await self.receive())["instance_id"]
        return self.id

    async def row(self):
        await self.send("ping")
        assert await self.receive() == {"type": "pong"}
        return rows(self.server)[self.id]

    async def close_code(self):
        with pytest.raises(ConnectionClosed) as closed:
            await self.receive()
        return closed.value.reason.code


@asynccontextmanager
async def connected(server, token=None, **options):
    headers = [(b"Authorization", f"Bearer {token}".encode())] if token else []
    url = f"ws://127.0.0.1:{server.port}/supervisor/sidecar/ws"
    async with open_websocket_url(url, extra_headers=headers, disconnect_timeout=5, **options) as socket:
        yield Peer(server, socket)


def rows(server):
    return {
        row["instance_id"]: row for row in strict_json(server.request("GET", "/supervisor/api/sidecars")[1])["sidecars"]
    }


async def command(server, id, name, **args):
    path = f"/supervisor/api/sidecars/{quote(id, safe='')}/command"
    status, body = await trio.to_thread.run_sync(server.request, "POST", path, {"command": name, "args": args})
    return status, strict_json(body)


async def commanded(peer, react):
    """Sends a command over HTTP while `react(frame)` plays the sidecar."""

    async def play():
        await react(await peer.receive())

    async with trio.open_nursery() as nursery:
        nursery.start_soon(play)
        return await command(peer.server, peer.id, "check_bindings")


async def test_calls_reach_the_sessions_actor_in_order_and_are_audited(server, client):
    async with connected(server) as peer:
        await peer.hello(session=client.name)
        assert (await peer.row())["state"] == "Tentative"
        for n in range(80):
            arguments = {"id": "r", "rule": f"x == {n}", "motivation": "why"} if n % 20 == 19 else {}
            await peer.send(
                "call", call_id=n, name="logic_set_rule" if arguments else "logic_list", arguments=arguments
            )
        replies = [await peer.receive() for _ in range(80)]
        assert [(reply["call_id"], reply["response"]["ok"]) for reply in replies] == [(n, True) for n in range(80)]
        assert (await peer.row())["state"] == "Attached"
    assert len(client.audit()) == 80 and client.ok("logic_read", id="r")["item"]["content"] == "x == 79"


async def test_malformed_frames_are_ignored(server, client):
    junk = ["not json", "[]", "7", "{}", '{"type": []}', "[" * 100_000, b"\xff", '{"type": "call"}', '{"type": "new"}']
    junk += [
        '{"type": "command_result", "command_id": {}}',
        '{"type": "status", "session": 1, "pid": "x", "workdir": []}',
    ]
    async with connected(server) as peer:
        await peer.socket.send_message("not json")
        await peer.hello(session=client.name, workdir="/w\udc80")
        for frame in junk:
            await peer.socket.send_message(frame)
        row = await peer.row()
        assert (row["session_id"], row["workdir"][:2], row["pid"]) == (client.name, "/w", None)
        await peer.send("call", call_id="1", name=None, arguments=7)
        assert (await peer.receive())["response"]["error"]["code"] == "E_INVALID_REQUEST"


async def test_the_first_frame_must_be_hello(server):
    async with connected(server) as peer:
        await peer.send("status")
        assert await peer.close_code() == 4400


@pytest.mark.parametrize("session", ["", "../escape"])
async def test_a_call_needs_a_valid_session(server, session):
    async with connected(server) as peer:
        assert (await peer.hello(session=session, instance_id="")).startswith("sidecar-")
        await peer.send("call", call_id="1", name="logic_list")
        assert "no session" in (await peer.receive())["response"]["error"]["message"]
        assert (await peer.row())["state"] == "Idle" and not (server.store.parent / "escape").exists()


async def test_a_command_gets_the_whole_result_frame_whatever_the_sidecar_is_called(server):
    async with connected(server) as peer:
        await peer.hello(instance_id="</b>/'?#\" $(x)")

        async def fail(frame):
            assert rows(server)[peer.id]["last_command_summary"] == "pending"
            await peer.send(
                "command_result", command_id=frame["command_id"], ok=False, error="nope", result=float("nan")
            )

        status, body = await commanded(peer, fail)
        assert (status, body["result"]["error"]) == (200, "nope")
        assert (await peer.row())["last_command_summary"] == "nope"


async def test_a_sidecar_that_vanishes_fails_its_pending_command(server):
    async with connected(server) as peer:
        await peer.hello()
        status, body = await commanded(peer, lambda frame: peer.socket.aclose())
    assert (status, body["error"]) == (409, "sidecar_offline") and "disconnected before it answered" in body["message"]
    assert rows(server)[peer.id]["state"] == "Disconnected"
    assert (await command(server, peer.id, "check_bindings"))[0] == 409


@pytest.mark.parametrize(
    ("name", "args", "status", "error"),
    [
        ("explode", {}, 400, "invalid_command"),
        ("read_files", {"paths": [".env"]}, 400, "invalid_command"),
        (["add_tool"], {}, 400, "invalid_command"),
        ("add_tool", {"client": "sh"}, 400, "invalid_client"),
        ("set_session", {"session": 3}, 400, "session_must_be_string"),
        ("set_session", {"session": "a b"}, 400, "E_INVALID_REQUEST"),
        ("write_bootstrap", {}, 404, "sidecar_not_found"),
    ],
)
async def test_bad_commands_are_refused(server, name, args, status, error):
    found, body = await command(server, "nobody", name, **args)
    assert (found, body["error"]) == (status, error)


@pytest.mark.parametrize("ending", [{"ok": True}, {"ok": False, "message": "The work folder is gone."}])
async def test_a_read_that_brings_no_file_marks_no_binding(server, client, ending):
    client.rules(r="x > 0")
    fields = {"path": "a.py", "line_excerpt": "x", "related_rule_ids": ["r"]}
    client.ok("logic_apply", ops=[{"op": "set_code_binding", "id": "b", "set": fields}], motivation="why")
    async with connected(server) as peer:
        await peer.hello(session=client.name)
        await peer.send("check_bindings", call_id="1")
        read = await peer.receive()
        assert (read["command"], read["args"]["paths"]) == ("read_files", ["a.py"])
        await peer.send("file", command_id=read["command_id"], index=7, data="")
        await peer.send("command_result", command_id=read["command_id"], **ending)
        assert (await peer.receive())["response"]["error"] == "invalid_workdir"
    assert "stale" not in client.ok("logic_read", id="b")["item"]


async def test_a_known_id_takes_over_its_entry(server):
    async with connected(server) as first, connected(server) as second:
        await second.hello(instance_id=await first.hello(workdir="/kept"))
        assert await first.close_code() == 4409
        row = await second.row()
        assert (second.id, row["connected"], row["workdir"]) == (first.id, True, "/kept")


async def test_a_session_token_stays_in_its_session(server):
    token = cli(server.store, "token", "--session", "mine").stdout.strip()
    async with connected(server, token) as peer:
        await peer.send("hello", session="theirs")
        assert await peer.close_code() == 4403
    async with connected(server) as owner, connected(server, token) as peer:
        theirs = await owner.hello(session="theirs")
        assert await peer.hello(session="mine", instance_id=theirs) != theirs
        assert (await owner.row())["session_id"] == "theirs"
        assert (await command(server, peer.id, "set_session", session="theirs"))[0] == 403
        await peer.send("status", session="theirs")
        await peer.send("call", call_id="1", name="logic_list")
        assert await peer.close_code() == 4403
    assert not (server.store / "theirs").exists()


async def test_a_sidecar_that_stops_reading_holds_up_no_actor(server, client):
    client.ok("logic_set_rule", id="big", rule="x > 0", motivation="m" * 60_000)
    async with connected(server, message_queue_size=1) as peer:
        await peer.hello(session=client.name)
        for n in range(400):
            await peer.send("call", call_id=n, name="logic_read", arguments={"id": "big"})
        await trio.to_thread.run_sync(wait_for, lambda: (client.folder / "log.jsonl").stat().st_size > 4_000_000)
        client.rules(other="y > 0")
        assert [(await peer.receive())["call_id"] for _ in range(400)] == list(range(400))


async def test_time_limits_the_tool_set_and_stopping(launch):
    seconds = {
        "LOGIC_SUPERVISOR_SIDECAR_COMMAND_TIMEOUT_SEC": "0.1",
        "LOGIC_SUPERVISOR_STALE_SIDECAR_REMOVE_SEC": "0.1",
    }
    server = launch("--tools", "continuity", **seconds)
    async with connected(server) as peer:
        await peer.hello(session="s")
        await peer.send("call", call_id="1", name="logic_list")
        assert not (await peer.receive())["response"]["ok"]
        assert (await command(server, peer.id, "check_bindings"))[1]["error"] == "sidecar_command_timeout"
    wait_for(lambda: not rows(server))
    async with connected(server) as peer:
        await peer.hello()
        server.process.terminate()
        assert await peer.close_code() == 1001
    assert server.stop() == 0 and "Traceback" not in server.output.read_text()
