"""Sets up a serving process, and stops it cleanly on a signal."""

import contextlib
import gc
import io
import logging
import os
import resource
import signal
import sys
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path

import trio

from logic_actors.actors.service import Service, open_service
from logic_actors.limits import Limits

FINISH_SECONDS = 3
"""How long calls in flight may go on after a signal. Then they are failed."""
FAIL_SECONDS = 2
"""How long the failed calls' replies may take to be sent. Then snapshots are written."""
EXIT_SECONDS = 9
WANTED_OPEN_FILES = 65_536

Serve = Callable[[Service, trio.Event], Awaitable[None]]


def run_server(
    store: Path, limits: Limits, serve: Serve, log_level: str = "warning", *, folder: Path | None = None
) -> None:
    """Runs `serve(service, stopping)`. When `stopping` is set, it takes no more work, answers what it has, and ends."""
    # Stderr is unbuffered, or text that a full disk refused would be tried again at exit and make the exit code 120.
    sys.stderr = io.TextIOWrapper(io.FileIO(2, "w", closefd=False), errors="backslashreplace", write_through=True)
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    for package in ("logic_actors", "transport", "hypercorn"):
        logging.getLogger(package).setLevel(log_level.upper())
    if log_level in ("error", "critical"):
        logging.getLogger().setLevel(log_level.upper())
    _raise_open_files_limit()
    # Imported objects live as long as the process, so freezing them shortens each full garbage collection.
    gc.freeze()
    # While a thread loads a large session, the event loop waits this long for the GIL after each system call.
    sys.setswitchinterval(0.0005)
    trio.run(_run, store, limits, serve, folder)


def announce(text: str) -> None:
    """Prints a line for the operator. A failure is ignored, since a full disk must not stop the server."""
    with contextlib.suppress(OSError):
        sys.stderr.write(text + "\n")


async def _run(store: Path, limits: Limits, serve: Serve, folder: Path | None) -> None:
    stopping = trio.Event()

    async def stop_on_signal() -> None:
        await anext(signals)
        stopping.set()
        watchdog = threading.Timer(EXIT_SECONDS, _exit_now)
        watchdog.daemon = True
        watchdog.start()

    async def hurry_the_end() -> None:
        await stopping.wait()
        await trio.sleep(FINISH_SECONDS)
        service.begin_shutdown()
        await trio.sleep(FAIL_SECONDS)
        nursery.cancel_scope.cancel()

    # Under nohup a hang-up is ignored, and must stay so.
    hang_up = [] if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN else [signal.SIGHUP]
    ending = [signal.SIGTERM, signal.SIGINT, *hang_up]
    # The receiver restores these handlers when it closes. Ignoring keeps a second signal from killing a clean stop.
    for number in ending:
        signal.signal(number, signal.SIG_IGN)
    with trio.open_signal_receiver(*ending) as signals:
        async with open_service(store, limits, folder=folder) as service, trio.open_nursery() as nursery:
            nursery.start_soon(stop_on_signal)
            nursery.start_soon(hurry_the_end)
            await serve(service, stopping)
            nursery.cancel_scope.cancel()


def _exit_now() -> None:
    """Ends the process even if the disk hangs. Every acknowledged write is already in a journal."""
    logging.getLogger(__name__).warning("Stopping took %d s, so some snapshots were left unwritten.", EXIT_SECONDS)
    os._exit(0)


def _raise_open_files_limit() -> None:
    """Raises the soft limit, which is usually 1,024 or 256, because each live session holds several files."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS reports no hard limit, but refuses more than 10,240.
    for wanted in (WANTED_OPEN_FILES, 10_240):
        wanted = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        with contextlib.suppress(ValueError, OSError):
            if soft != resource.RLIM_INFINITY and soft < wanted:
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            return
