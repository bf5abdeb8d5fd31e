"""The downloaded file as a process, against a real server."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import trio_websocket

from logic_actors.sources.reader import FolderUnreachable
from sidecar import logicar
from tests.support.repositories import commit, repository
from tests.support.server import PATIENT, cli, environment, wait_for
from tests.support.service import WHY
from tests.support.terminal import Terminal
from transport.sidecars.link import Link, SidecarReader

CLIENTS = {
    "codex": 'echo "codex $*" >> calls',
    # Like the real one, it does not replace an entry.
    "claude": """echo "claude $*" >> calls
case $2 in
add) if [ -e added ]; then echo "logic already exists" >&2; exit 1; fi; : > added ;;
remove) /bin/rm added ;;
list) echo "token $LOGIC_TOKEN"; exit 3 ;;
esac""",
}


class Car:
    def __init__(self, server, folder, *flags, admin=None, source=None, **env):
        self.server, self.workdir, self.bin = server, folder / "my work", folder / "bin"
        self.headers = {"Authorization": f"Bearer {admin}"} if admin else {}
        self.workdir.mkdir(exist_ok=True)
        self.bin.mkdir(exist_ok=True)
        for name, script in CLIENTS.items():
            (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.bin / name).chmod(0o755)
        file = folder / "logicar.py"
        file.write_bytes(server.request("GET", "/agents/bootstrap/sidecar/logicar.py", None, self.headers)[1])
        self.process = subprocess.Popen(
            [sys.executable, source or file, "--workdir", self.workdir, "--remote", server.url, *flags],
            env=environment(folder / "store", PATH=os.fspath(self.bin), **env),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def row(self):
        def mine():
            rows = json.loads(self.server.request("GET", "/supervisor/api/sidecars", None, self.headers)[1])["sidecars"]
            return next((row for row in rows if row["connected"] and row["pid"] == self.process.pid), None)

        return wait_for(mine)

    def command(self, name, **args):
        path = f"/supervisor/api/sidecars/{self.row()['instance_id']}/command"
        status, body = self.server.request("POST", path, {"command": name, "args": args}, self.headers)
        assert status == 200, body
        return json.loads(body)["result"]["result"]

    def end(self):
        """Gives the exit code and all that it printed."""
        output = self.process.communicate(timeout=60)[0]
        return self.process.returncode, output


@pytest.fixture
def start(tmp_path):
    cars = []

    def start_one(server, *flags, **options):
        cars.append(Car(server, tmp_path, *flags, **options))
        return cars[-1]

    yield start_one
    for car in cars:
        with car.process:
            car.process.kill()


def test_it_registers_each_client_in_its_own_syntax(server, start):
    car = start(server)
    assert car.command("add_tool", client="codex")["error"] == "missing_tool_url"
    assert car.command("check_bindings")["error"] == "missing_session"
    url = car.command("set_session", session="registered")["tool_url"]
    assert json.loads((car.workdir / ".logic_mcp/logic_config.json").read_text())["ToolUrl"] == url
    assert all(car.command("add_tool", client=client)["ok"] for client in ("codex", "claude", "claude"))
    assert car.command("remove_tool", client="codex")["ok"]
    add = f"claude mcp add --transport http logic {server.url}/sessions/registered/"
    assert (car.workdir / "calls").read_text().splitlines() == [
        f"codex mcp add logic --url {url}",
        *[add, add, "claude mcp remove logic --scope local", add],
        "codex mcp remove logic",
    ]
    failed = car.command("list_tools", client="claude")
    assert (failed["error"], failed["exit_code"]) == ("command_failed", 3)
    (car.bin / "codex").unlink()
    assert car.command("list_tools", client="codex")["exit_code"] == 127
    car.process.terminate()
    status, output = car.end()
    assert status == 0 and "Ready." in output


def test_it_writes_cursor_rules_only_inside_its_folder(server, start, tmp_path):
    car = start(server)
    (tmp_path / "elsewhere").mkdir()
    (car.workdir / ".cursor").symlink_to(tmp_path / "elsewhere")
    assert car.command("write_bootstrap")["error"] == "bootstrap_write_failed"
    assert list((tmp_path / "elsewhere").iterdir()) == []
    (car.workdir / ".cursor").unlink()
    written = car.command("write_bootstrap")["written_files"]
    assert written and sorted(written) == sorted(f".cursor/rules/{f.name}" for f in car.workdir.glob(".cursor/rules/*"))
    (car.workdir / written[0]).write_text("My own rule")
    again = car.command("write_bootstrap")
    assert (again["kept_files"], again["written_files"]) == (written[:1], written[1:])
    assert (car.workdir / written[0]).read_text() == "My own rule"


def test_it_reconnects_with_its_token_and_checks_bindings_on_attaching(launch, start):
    server = launch("--require-token", **PATIENT)
    admin, token = (Terminal(server.store).ok("token", *flags).strip() for flags in ([], ["--session", "car"]))
    for flags, advice in (
        (["--session", "car"], "--token"),
        (["--session", "other", "--token", token], "another session"),
    ):
        status, output = start(server, *flags, admin=admin).end()
        assert status == 1 and advice in output and token not in output and "Traceback" not in output

    car, agent = start(server, "--session", "car", admin=admin, LOGIC_TOKEN=token), server.session("car", token=token)
    assert car.command("write_bootstrap")["ok"]
    assert car.command("list_tools", client="claude")["stdout"] == "token [token]\n"
    agent.rules(r="x > 0")
    fields = {
        "path": "a.py",
        "from": {"line": 1},
        "line_excerpt": "x = 1",
        "related_rule_ids": ["r"],
        "motivation": "m",
    }
    agent.ok("logic_context_patch", ops=[{"op": "set_code_binding", "id": "b", "set": fields}])
    (car.workdir / "a.py").write_text("\nx = 1\n")
    id = car.row()["instance_id"]
    server.stop()
    server.start()
    assert wait_for(lambda: car.row()["bindings"])["moved"] == 1 and car.row()["instance_id"] == id
    assert agent.ok("logic_read", id="b")["item"]["from"] == {"line": 2}


async def test_a_program_that_hangs_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(logicar, "PROGRAM_SECONDS", 0.2)
    result = await logicar.run_program(
        [sys.executable, "-c", "import time; time.sleep(600)"], logicar.Settings(tmp_path, "")
    )
    assert (result["ok"], result["error"]) == (False, "command_timeout")


def test_it_hands_over_files_larger_than_a_frame_and_none_from_outside(launch, start, tmp_path):
    server = launch(LOGIC_LIMIT_BODY_BYTES="20000", **PATIENT)
    car, agent = start(server, "--session", "car"), server.session("car")
    (tmp_path / "outside.py").write_text("x = 1\n")
    (car.workdir / "link.py").symlink_to(tmp_path / "outside.py")
    (car.workdir / "empty.py").touch()
    (car.workdir / "large.py").write_text("# private words\n" * 10_000 + "x = 1\n", encoding="utf-16")
    wait_for(lambda: car.row()["bindings"])
    agent.rules(r="x > 0")
    for id in ("link", "empty", "large"):
        fields = {"path": f"{id}.py", "from": {"line": 1}, "line_excerpt": "x = 1", "related_rule_ids": ["r"]}
        agent.ok("logic_apply", ops=[{"op": "set_code_binding", "id": id, "set": fields}], motivation="m")
    assert car.command("check_bindings") == {"ok": True, "checked": 3, "moved": ["large"], "stale": ["empty", "link"]}
    items = {item["id"]: item for item in agent.ok("logic_list", show=["code_bindings"])["items"]}
    assert (items["large"]["from"], items["link"]["stale"]) == ({"line": 10_001}, "missing")
    kept = [file.read_bytes() for file in (server.output, *server.store.rglob("*")) if file.is_file()]
    assert not any(b"private words" in content for content in kept)

    car.workdir.rename(tmp_path / "moved")
    assert car.command("check_bindings")["error"] == "invalid_workdir"
    assert "stale" not in agent.ok("logic_read", id="large")["item"]


TRACK = {"op": "track", "id": "chart", "path": "values.yaml", "values": [{"name": "replicas", "key": "replicas"}]}
FITS = {"op": "set_expectation", "id": "fits", "kind": "always", "claim": "replicas <= 10"}


def checked(session):
    reply = session.call("logic_check", detail_level="minimal")
    return reply["result"]["verdict"], [warning["code"] for warning in reply.get("warnings", [])]


def test_answers_follow_the_files_that_it_hands_over(server, client, start, tmp_path):
    car = start(server, "--session", client.name)
    (chart := car.workdir / "values.yaml").write_text("replicas: 2\n")
    wait_for(lambda: client.call("logic_apply", ops=[TRACK, FITS], motivation=WHY)["ok"])
    assert checked(client) == ("holds", [])
    chart.write_text("replicas: 20\n")
    health = f"/supervisor/api/sessions/{client.name}/health"
    assert json.loads(server.request("GET", health)[1])["state"] == "failing"
    verdict, warnings = checked(client)
    assert verdict == "conflict" and "W_SOURCE_CHANGED" in warnings

    # A command on this machine reads the same folder, and so is no second checkout.
    chart.write_text("replicas: 21\n")
    said = cli(server.store, "call", "logic_check", "--session", client.name, cwd=car.workdir).stdout
    assert "went from 20 to 21" in said and "a session of its own" not in said

    # The sidecar waits for this correction, and the actor asks the sidecar before it writes it.
    place = {
        "path": "values.yaml",
        "from": {"line": 1},
        "line_excerpt": "replicas:",
        "related_expectation_ids": ["fits"],
    }
    client.ok("logic_apply", ops=[{"op": "set_code_binding", "id": "b", "set": place}], motivation=WHY)
    chart.write_text("\nreplicas: 3\n")
    assert car.command("check_bindings")["moved"] == ["b"]
    verdict, warnings = checked(client)
    assert verdict == "holds" and "W_SOURCE_CHANGED" in warnings

    car.command("set_session", session="")
    chart.unlink()
    assert checked(client) == ("holds", ["W_SOURCE_UNSEEN"])
    assert "last reading" in json.loads(server.request("GET", health)[1])["unseen"]
    car.command("set_session", session=client.name)
    assert checked(client) == ("unknown", ["W_SOURCE_UNREADABLE", "W_UNCHECKED"])

    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "values.yaml").write_text("replicas: 2\n")
    start(server, "--session", client.name, "--workdir", elsewhere).row()
    assert checked(client) == ("unknown", ["W_SOURCE_UNREADABLE", "W_SOURCE_UNSEEN", "W_UNCHECKED"])
    assert "several folders" in client.error("logic_apply", ops=[TRACK], motivation=WHY)["message"]


async def test_a_sidecar_that_does_not_answer_is_not_awaited(autojump_clock):
    with pytest.raises(FolderUnreachable, match="within 2 s"):
        await SidecarReader(Link(None), "car", "here", 2, 1000).digests(["values.yaml"])


def test_the_command_line_starts_it(tmp_path):
    refusal = cli(tmp_path / "store", "sidecar", "--workdir", tmp_path, "--session", "a b")
    assert refusal.returncode == 1 and "'a b' is not a session id" in refusal.stderr


def test_the_first_releases_sidecar_still_checks_bindings(server, client, start, released):
    client.rules(cap="cap == 5")
    place = {"path": "a.py", "from": {"line": 1}, "line_excerpt": "cap = 5", "related_rule_ids": ["cap"]}
    client.ok("logic_apply", ops=[{"op": "set_code_binding", "id": "b", "set": place}], motivation=WHY)
    car = start(server, "--session", client.name, source=released / "sidecar/logicar.py")
    (car.workdir / "a.py").write_text("\ncap = 5\n")
    car.command("check_bindings")
    assert client.ok("logic_read", id="b")["item"]["from"] == {"line": 2}
    (car.workdir / "a.py").write_text("cap = 6\n")
    assert car.command("check_bindings")["stale"] == ["b"]
    assert "W_STALE_BINDING" in json.dumps(client.call("logic_ask", claim="cap < 9"))
    assert "too old" in client.error("logic_apply", ops=[TRACK], motivation=WHY)["message"]


def test_a_pack_over_http_says_how_the_code_moved_on(server, client, start, tmp_path):
    folder = repository(tmp_path / "my work", cart="1")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    start(server, "--session", client.name).row()
    client.ok("checkpoint", task="Totals", files=["cart.py"])
    commit(folder, cart="2")
    assert "Code: 1 commit since. Changed: cart.py. Saved on branch main" in client.ok("resume")["text"]


def test_a_proof_says_when_its_bound_files_are_out_of_sight(server, client, start):
    car = start(server, "--session", client.name)
    (car.workdir / "a.py").write_text("replicas = 5\n")
    assert car.command("check_bindings")["ok"]
    client.rules(five="replicas == 5")
    place = {"path": "a.py", "line_excerpt": "replicas = 5", "related_rule_ids": ["five"]}
    client.ok("logic_apply", ops=[FITS, {"op": "set_code_binding", "id": "b", "set": place}], motivation=WHY)
    assert checked(client) == ("holds", [])
    car.process.kill()
    car.process.wait()
    assert checked(client) == ("holds", ["W_SOURCE_UNSEEN"])


async def test_its_url_names_the_session_for_a_proxy(tmp_path, nursery):
    paths = []

    async def refuse(request):
        paths.append(request.path)
        await request.reject(503)

    server = await nursery.start(trio_websocket.serve_websocket, refuse, "127.0.0.1", 0, None)
    for session in ("dev-1", ""):
        await logicar.Sidecar(logicar.Settings(tmp_path, f"http://127.0.0.1:{server.port}", session)).connect()
    assert paths == ["/supervisor/sidecar/ws?session=dev-1", "/supervisor/sidecar/ws"]
