"""The messages between a session and its solver process, and their framing.

Pickle is safe here: both ends are ours, and the socket pair is reachable by no one else.
"""

import copyreg
import pickle
import struct
import zlib
from collections.abc import Mapping
from enum import IntEnum, auto
from typing import NamedTuple

from logic_actors.errors import ToolError
from logic_actors.language.terms import Value
from logic_actors.solver import requests, results
from logic_actors.solver.requests import Logic, SolverRequest
from logic_actors.solver.results import Result

HEADER = struct.Struct("!I")
PID = struct.Struct("!i")
FORK = 0
"""Sent to the fork server in place of a pid, with the socket that the new solver is to serve."""


class Sync(NamedTuple):
    """What changed since the revision that the solver holds."""

    since: int | None
    """That revision, or None for a new solver."""
    changes: Mapping[str, Logic | None]
    sorts: Mapping[str, str]
    guesses: Mapping[str, Value] = {}
    """For a new solver, the last one's witness. A rule that holds on these values needs no solving."""
    timed_out: Mapping[str, float] = {}
    """For a new solver, what the last one could not decide at this revision, and in how many seconds."""


class Order(NamedTuple):
    """A request, with the changes that bring the solver to `revision` first."""

    revision: int
    sync: Sync | None
    request: SolverRequest[Result]
    seconds: float
    """The time allowed for solving, once the model is loaded."""
    most_seconds: float
    """The time allowed for loading and solving together."""
    tenancy: int
    """Which of the process's models is meant. A new number starts an empty one."""
    departed: tuple[int, ...]
    """The models to free first."""


class Usage(IntEnum):
    """Whether a process can hold other sessions' models after a request."""

    LIGHT = auto()
    FULL = auto()
    """It can keep those that it has, and take no more."""
    HEAVY = auto()
    """It must serve only the session that made the request."""


class Progress(NamedTuple):
    """The text has loaded, and the answer is due within `seconds`."""

    seconds: float
    fallback: Result | None = None
    """The answer to give if the process dies first."""


class Done(NamedTuple):
    """The last message for an order. With `dying`, the process exits after sending it."""

    outcome: Result | ToolError
    dying: bool = False
    moved: Mapping[str, Value | None] = {}
    """How the witness changed since the last answer."""
    usage: int = Usage.HEAVY.value
    """A `Usage`, as a number because that unpickles faster."""


# Unpickling imports a class's module each time that it meets one, unless the class has an extension code.
for _class in (*vars(requests).values(), *vars(results).values(), Sync, Order, Done):
    if isinstance(_class, type) and _class.__module__.startswith("logic_actors."):
        copyreg.add_extension(_class.__module__, _class.__name__, zlib.crc32(_class.__name__.encode()) >> 1)


def encode(message: Order | Progress | Done) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(body)) + body


def take(buffer: bytearray) -> Order | Progress | Done | None:
    """Removes and returns the first message, if all of it has arrived."""
    if len(buffer) < HEADER.size:
        return None
    end = HEADER.size + HEADER.unpack_from(buffer)[0]
    if len(buffer) < end:
        return None
    message: Order | Progress | Done = pickle.loads(buffer[HEADER.size : end])
    del buffer[:end]
    return message
