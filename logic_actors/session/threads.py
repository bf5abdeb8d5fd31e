"""The threads that sessions block in, kept apart from trio's shared ones so that neither side can starve the other."""

from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

import trio

T = TypeVar("T")
Ts = TypeVarTuple("Ts")


class Threads:
    def __init__(self) -> None:
        # An actor uses one at a time, so a slow session holds one.
        self._for_calls = trio.CapacityLimiter(64)
        self._for_upkeep = trio.CapacityLimiter(8)

    async def run(self, function: Callable[[*Ts], T], *arguments: *Ts) -> T:
        """Once it has begun it is waited for, and its result is returned even if the task was cancelled."""
        return await trio.to_thread.run_sync(function, *arguments, limiter=self._for_calls)

    async def run_upkeep(self, function: Callable[[*Ts], T], *arguments: *Ts) -> T:
        """For work that is safe to leave at any point."""
        return await trio.to_thread.run_sync(function, *arguments, limiter=self._for_upkeep, abandon_on_cancel=True)
