"""How the listener ends connections, with an application that the test controls."""

from contextlib import asynccontextmanager

import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from logic_actors.limits import Limits
from transport.http import listener
from transport.http.exchange import respond

WHOLE = b"POST /sessions/a/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 0\r\n\r\n"
NOT_WHOLE = WHOLE.replace(b"/sessions/a/", b"/other")
BOTH_WAYS = pytest.mark.parametrize("data", [WHOLE, NOT_WHOLE], ids=["whole", "hypercorn"])


@asynccontextmanager
async def connected(app):
    """Yields a client's stream and the event that stops the server."""
    listening, stopping = listener.listen("127.0.0.1", 0), trio.Event()
    with listening, trio.fail_after(30):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(listener.serve, app, listening, Limits(), stopping)
            async with await trio.open_tcp_stream(*listening.getsockname()) as stream:
                yield stream, stopping
            stopping.set()


async def read_to_end(stream):
    return b"".join([part async for part in stream])


@BOTH_WAYS
async def test_a_shutdown_answers_the_request_in_flight_and_starts_none_behind_it(data):
    calls, started, released = [], trio.Event(), trio.Event()

    async def slow(scope, receive, send):
        calls.append(scope)
        started.set()
        await released.wait()
        await respond(send, 200, b"{}")

    async with connected(slow) as (stream, stopping):
        await stream.send_all(data)
        await started.wait()
        await stream.send_all(data)
        await wait_all_tasks_blocked()
        stopping.set()
        await wait_all_tasks_blocked()
        released.set()
        assert (await stream.receive_some()).startswith(b"HTTP/1.1 200")
    assert len(calls) == 1


@BOTH_WAYS
async def test_an_application_that_fails_gives_500_and_ends_the_connection(data, caplog):
    async def failing(scope, receive, send):
        raise LookupError

    async with connected(failing) as (stream, _):
        await stream.send_all(data)
        assert await read_to_end(stream) == b"HTTP/1.1 500 \r\ncontent-length: 0\r\nconnection: close\r\n\r\n"
    assert "LookupError" in caplog.text


@BOTH_WAYS
async def test_a_failure_after_the_reply_does_not_replace_it(data):
    async def failing(scope, receive, send):
        await respond(send, 200, b"{}")
        raise LookupError

    async with connected(failing) as (stream, _):
        await stream.send_all(data)
        assert (await stream.receive_some()).startswith(b"HTTP/1.1 200")


async def test_an_http2_connection_that_asks_nothing_does_not_hold_up_a_shutdown():
    async with connected(None) as (stream, stopping):
        await stream.send_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        assert await stream.receive_some()
        stopping.set()
        assert b"HTTP/1.1" not in await read_to_end(stream)
