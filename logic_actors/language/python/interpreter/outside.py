"""Gives the results of stubs, `random` and the clocks from a list of draws, and checks that each could occur."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from logic_actors.language.formulas import CannotTell
from logic_actors.language.python.interpreter.operators import NUMBERS, seen
from logic_actors.language.python.interpreter.values import concrete, copied
from logic_actors.language.python.symbolic.flatten import decode
from logic_actors.language.python.types import Type

_WALL_CLOCKS = ("time.time", "time.time_ns")
_STEADY_CLOCKS = tuple(
    f"time.{name}{unit}" for name in ("monotonic", "perf_counter", "process_time") for unit in ("", "_ns")
)
BUILT_IN_STUBS = frozenset(
    {"random.random", "random.randrange", "random.randint", "random.uniform", "random.choice"}
).union(_WALL_CLOCKS, _STEADY_CLOCKS)


class Drawn(NamedTuple):
    """A `Draw` that a run reached, with the values of its parts."""

    stub: str
    parts: Mapping[str, Any]


class OutsideWorld:
    def __init__(self, draws: Iterable[Drawn], real: Callable[[Any], Any]) -> None:
        self.results: list[tuple[str, Any]] = []
        """Each stub that was called, with a copy of its result, in order."""
        self._draws, self._real = iter(draws), real
        self._clocks: dict[str, Any] = {}

    def call_stub(self, stub: str, kind: Type) -> Any:
        parts = self._next(stub)
        return self._give(stub, concrete(kind, decode(kind, "", lambda variable: parts[variable.args[0]])))

    def call_built_in(self, stub: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if kwargs:
            raise CannotTell(f"{stub} is called with keywords")
        seen(*args)
        if stub in ("random.choice", "random.randint", "random.randrange"):
            return self._give(stub, self._pick(stub, _population(stub, args)))
        if len(args) != 2 * (stub == "random.uniform") or not all(isinstance(each, NUMBERS) for each in args):
            raise TypeError
        drawn = self._next(stub)[""]
        result = drawn if stub.endswith("_ns") else self._real(drawn)
        if stub == "random.random":
            _require(0 <= result < 1)
        elif stub == "random.uniform":
            _require(min(args) <= result <= max(args))
        elif stub in _STEADY_CLOCKS:
            _require(result >= self._clocks.get(stub, result))
            self._clocks[stub] = result
        return self._give(stub, result)

    def _pick(self, stub: str, population: Sequence[Any]) -> Any:
        if not population:
            raise IndexError if stub == "random.choice" else ValueError
        drawn = self._next(stub)[""]
        _require(drawn in (range(len(population)) if stub == "random.choice" else population))
        return population[drawn] if stub == "random.choice" else drawn

    def _next(self, stub: str) -> Mapping[str, Any]:
        drawn = next(self._draws, None)
        if drawn is None or drawn.stub != stub:
            raise CannotTell(f"no result of {stub} is given")
        return drawn.parts

    def _give(self, stub: str, result: Any) -> Any:
        self.results.append((stub, copied(result, {})))
        return result if stub == "random.choice" else copied(result, {}, self._real)


def _require(possible: bool) -> None:
    if not possible:
        raise CannotTell("a stub's result could not occur")


def _population(stub: str, args: Sequence[Any]) -> Sequence[Any]:
    """Returns what `choice`, `randint` or `randrange` picks from, or raises as they do."""
    if stub == "random.choice":
        if len(args) != 1 or not isinstance(args[0], list | tuple | str | range):
            raise CannotTell("random.choice is given no sequence")
        return args[0]
    if not all(isinstance(each, int) for each in args if each is not None) or None in args[1:]:
        raise CannotTell(f"Python's versions differ on what {stub} does with what is no int")
    if stub == "random.randint" and len(args) != 2:
        raise TypeError
    return range(args[0], args[1] + 1) if stub == "random.randint" else range(*args)
