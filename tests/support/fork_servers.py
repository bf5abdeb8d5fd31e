"""Lets tests share a fork server, whose start costs more than most tests do. Each solver is still a fresh process."""

from dataclasses import replace

import pytest
import trio

from logic_actors.solver.processes import ForkServer

MOST_KEPT = 3


class _KeptForkServer(ForkServer):
    async def stop(self):
        """The next pool will use it."""


def _stop_all_but(by_limits, count):
    while len(by_limits) > count:
        trio.run(ForkServer.stop, by_limits.pop(next(iter(by_limits))))


@pytest.fixture(scope="session")
def _fork_servers():
    """The least recently used comes first."""
    by_limits = {}
    yield by_limits
    _stop_all_but(by_limits, 0)


@pytest.fixture(autouse=True)
def _share_fork_servers(_fork_servers, request):
    """A test that kills or counts processes has the mark `own_fork_server`."""
    is_own, start = request.node.get_closest_marker("own_fork_server"), _KeptForkServer.start
    _stop_all_but(_fork_servers, 0 if is_own else MOST_KEPT)

    async def start_once(limits):
        key = replace(limits, load_seconds=round(limits.load_seconds))  # It grows a little with a model file's items.
        _fork_servers[key] = _fork_servers.pop(key, None) or await start(limits)
        return _fork_servers[key]

    with pytest.MonkeyPatch.context() as patch:
        if not is_own:
            patch.setattr(ForkServer, "start", start_once)
        yield
