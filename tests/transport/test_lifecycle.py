"""Starting and stopping the HTTP server."""

import json
import resource
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.support.server import COMMAND, HARD, ROOT, Server, cli, environment, wait_for


def test_a_port_in_use_is_one_message(server, tmp_path):
    done = cli(tmp_path / "store", "serve", LOGIC_HTTP_PORT=str(server.port))
    assert done.returncode == 2 and len(done.stderr.splitlines()) == 1 and f"Port {server.port}" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="looks into /proc")
def test_sigterm_answers_what_is_in_flight_whatever_else_holds_on(launch):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    server = launch(preexec=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, hard)))
    assert resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)[0] > 128
    listing = b'{"jsonrpc":"2.0","id":1,"method":"tools/list"}'
    head = (
        b"POST /sessions/a HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    )
    address = ("127.0.0.1", server.port)
    with (
        ThreadPoolExecutor() as pool,
        socket.create_connection(address) as deaf,
        socket.create_connection(address) as slow,
    ):
        deaf.sendall((head % len(listing) + listing) * 300)
        slow.sendall(head % 100)
        proof = pool.submit(server.session("hard").call, "logic_ask", claim=HARD, timeout_ms=50_000)
        wait_for(server.solvers)
        writer = server.session()
        writer.rules(last="x > 0")
        server.process.send_signal(signal.SIGINT)
        assert server.stop() == 0
        envelope = proof.result()
    assert envelope["result"]["verdict"] == "unknown" if envelope["ok"] else envelope["error"]["code"] == "E_BUSY"
    assert "last" in json.loads((writer.folder / "session.json").read_text())["rules"]
    output = server.output.read_text()
    assert "Traceback" not in output and "Stopping took" not in output


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_server_whose_stderr_is_on_a_full_disk_serves_and_stops_cleanly(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()

    def is_healthy():
        assert process.poll() is None
        with suppress(ConnectionError), socket.create_connection(address) as connection:
            connection.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
            return b" 200" in connection.recv(100)

    with open("/dev/full", "wb") as full:
        command = [COMMAND, "serve", "--port", str(address[1])]
        process = subprocess.Popen(command, env=environment(tmp_path / "store"), stderr=full)
    try:
        wait_for(is_healthy)
    finally:
        process.terminate()
        assert process.wait(30) == 0


def test_the_original_launch_script_serves_a_store_in_the_current_folder(tmp_path):
    command = [sys.executable, str(ROOT / "scripts/logic_mcp_server.py"), "--host", "127.0.0.1"]
    server = Server(tmp_path / "logic_store", command=command, LOGIC_STORE="")
    try:
        client = server.session()
        assert client.ids() == [] and len(client.audit()) == 1
    finally:
        assert server.stop() == 0
