"""Finds where the tracked values of a counterexample stand, and how far each may go before the expectation fails."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from logic_actors.errors import ToolError
from logic_actors.language.inputs import Lang, Text
from logic_actors.language.values import to_wire
from logic_actors.model import Expectation, ExpectationKind, Tracked
from logic_actors.model.items import joined
from logic_actors.rule_files.source import Source
from logic_actors.solver.model_logic import patch_of
from logic_actors.solver.requests import Ask, Hypothesis
from logic_actors.solver.results import AskResult, Bound, ClaimVerdict, Values

MOST_VALUES = 12


class PlacedValue(NamedTuple):
    name: str
    value: bool | int | str
    path: str
    line: int | None
    margin: str = ""
    """How far it may go with the others as they are, such as `passes up to 10`."""


async def placed_values(
    source: Source, expectation: Expectation, counterexample: Values, ask: Callable[[Ask], Awaitable[AskResult]]
) -> list[PlacedValue]:
    """Returns the tracked values in the counterexample. Without one, it takes those that the claim names."""
    named = counterexample.keys() or set(re.findall(r"[\w.]+", joined(expectation.claim or "")))
    found = [
        (item, name, value)
        for _, item in sorted(source.model.all(Tracked).items())
        if item.reading and not item.unreadable
        for name, value in item.reading.values.items()
        if name in named
    ]
    placed = []
    for item, name, value in found[:MOST_VALUES]:
        line = source.observed[item.id].result.lines.get(name) if item.id in source.observed else None
        margin = ""
        # A claim that is valid by itself may not compile inside these questions.
        with suppress(ToolError):
            margin = "" if isinstance(value, bool | str) else await _margin(item, name, value, expectation, ask)
        placed.append(PlacedValue(name, to_wire(value), item.path, line, margin))
    return placed


async def _margin(
    item: Tracked,
    name: str,
    value: int | Fraction,
    expectation: Expectation,
    ask: Callable[[Ask], Awaitable[AskResult]],
) -> str:
    """Frees the name, finds the ends of its failing values, and proves the claim for all that lies beyond one."""
    is_always = expectation.kind is ExpectationKind.ALWAYS
    if expectation.claim_lang is not Lang.PYEXPR or not (is_always or expectation.kind is ExpectationKind.NEVER):
        return ""
    claim = joined(expectation.claim or "")
    freed = patch_of([item], free=[name])

    def given(*conditions: str) -> Hypothesis:
        assumptions = {f"margin {n}": Text(Lang.PYEXPR, text) for n, text in enumerate(conditions) if text}
        return replace(freed, facts=expectation.facts, assumptions=assumptions)

    failing = f"not ({claim}\n)" if is_always else claim
    # Many claims fail at zero or below as well, where no setting would be.
    for floor in ("", f"{name} > 0") if value > 0 else ("",):
        ends = (await ask(Ask(given(failing, floor), ranges=(name,)))).ranges.get(name)
        for end, side in ((ends.low, -1), (ends.high, 1)) if ends else ():
            if end is None:
                continue
            comparison, words, limit = _beyond(end, side, isinstance(value, int))
            proof = await ask(Ask(given(f"{name} {comparison} {limit}", floor), Text(Lang.PYEXPR, claim)))
            if proof.verdict is (ClaimVerdict.ALWAYS if is_always else ClaimVerdict.NEVER):
                return f"passes {words} {limit}" + (", if above 0" if floor and side < 0 else "")
    return ""


def _beyond(end: Bound, side: int, is_whole: bool) -> tuple[str, str, bool | int | str]:
    """Returns the comparison, its words and the limit, for the values below (-1) or above (1) the failing ones."""
    if end.reached and not (is_whole and end.value.denominator == 1):
        return ("<", "below", to_wire(end.value)) if side < 0 else (">", "above", to_wire(end.value))
    limit = to_wire(end.value + side * end.reached)
    return ("<=", "up to", limit) if side < 0 else (">=", "from", limit)
