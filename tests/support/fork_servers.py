"""Lets tests share a fork server, whose start costs about a second. Each solver is still a fresh process."""

from dataclasses import replace

import pytest
import trio

from logic_actors.solver.processes import ForkServer


class _KeptForkServer(ForkServer):
    async def stop(self):
        """The next pool will use it."""


@pytest.fixture(scope="session")
def _fork_servers():
    by_limits = {}
    yield by_limits
    for each in by_limits.values():
        trio.run(ForkServer.stop, each)


@pytest.fixture
def shared_fork_server(_fork_servers, monkeypatch):
    """For tests that neither kill the fork server nor count processes."""
    start = _KeptForkServer.start

    async def start_once(limits):
        key = replace(limits, load_seconds=round(limits.load_seconds))  # It grows a little with a model file's items.
        if key not in _fork_servers:
            _fork_servers[key] = await start(limits)
        return _fork_servers[key]

    monkeypatch.setattr(ForkServer, "start", start_once)
