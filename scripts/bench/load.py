"""The benchmark's two other ends of the wire: a bare echo server, and many clients at once."""

import itertools
import json
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import hypercorn.trio
import trio
from hypercorn.config import Config

from bench.workload import Loaded
from driver import REVISION, call_message

CLIENTS = 16
CASES_PER_SESSION = 20


async def echo(scope: Any, receive: Any, send: Any) -> None:
    if scope["type"] == "lifespan":
        for step in ("startup", "shutdown"):
            await receive()
            await send({"type": f"lifespan.{step}.complete"})
        return
    while (await receive()).get("more_body"):
        pass
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"2")]})
    await send({"type": "http.response.body", "body": b"{}"})


@contextmanager
def echo_server() -> Iterator[int]:
    """The port of a process that only answers `{}`, under Hypercorn and trio."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", __name__, str(listener.fileno())]
        process = subprocess.Popen(command, cwd=Path(__file__).parents[1], pass_fds=[listener.fileno()])
        try:
            yield listener.getsockname()[1]
        finally:
            process.kill()
            process.wait()


class Throughput(NamedTuple):
    calls_per_second: float
    p99_ms: float


def throughput(sessions: list[Loaded], seconds: float) -> Throughput:
    """What-ifs from up to 16 clients, each of which goes round its share of the sessions without a pause."""
    clients = min(CLIENTS, len(sessions))
    shares = [
        [_request(each) for _ in range(CASES_PER_SESSION) for each in sessions[k::clients]] for k in range(clients)
    ]
    latencies: list[float] = []

    async def client(requests: list[bytes], until: float) -> None:
        async with await trio.open_tcp_stream("127.0.0.1", sessions[0].session.server.port) as stream:
            for request in itertools.cycle(requests):
                if (started := time.perf_counter()) > until:
                    return
                await stream.send_all(request)
                reply = b""
                while not _is_whole(reply):
                    reply += (data := await stream.receive_some())
                    assert data, "the server closed the connection"
                latencies.append(time.perf_counter() - started)
                assert b'"ok":true' in reply and b"unknown" not in reply, reply

    async def run() -> None:
        async with trio.open_nursery() as nursery:
            for requests in shares:
                nursery.start_soon(client, requests, time.perf_counter() + seconds)

    trio.run(run)
    return Throughput(len(latencies) / seconds, 1000 * statistics.quantiles(latencies, n=100)[-1])


def _request(loaded: Loaded) -> bytes:
    body = json.dumps(call_message("logic_check", **loaded.fleet.what_if().arguments("minimal")))
    return (
        f"POST {loaded.session.path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
        f"MCP-Protocol-Version: {REVISION}\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    ).encode()


def _is_whole(reply: bytes) -> bool:
    head, separator, body = reply.partition(b"\r\n\r\n")
    return bool(separator) and len(body) >= int(head.partition(b"content-length: ")[2].split()[0])


if __name__ == "__main__":
    config = Config()
    config.bind, config.loglevel, config.keep_alive_max_requests = [f"fd://{sys.argv[1]}"], "ERROR", 10**9
    trio.run(hypercorn.trio.serve, echo, config)
