"""An example on which Python code was run, and how replies show what that run did."""

from collections.abc import Mapping
from typing import Any

from logic_actors.language.formulas import Raised, Replay
from logic_actors.text import quoted, shortened

MOST_DRAWS = 50
LONGEST_RESULT = 200
DRAWS_IN_A_SENTENCE = 6
CALLS_IN_A_SENTENCE = 8
SHOWN_CHARACTERS = 40


class Replayed(dict[str, Any]):
    """The values of a solution in which something raised or a stub was called. Its keys are still only the names."""

    def __init__(self, values: Mapping[str, Any], replay: Replay) -> None:
        super().__init__(values)
        self.replay = replay

    def __bool__(self) -> bool:
        """It says something even if no name is involved."""
        return True


def replay_of(example: Mapping[str, Any]) -> Replay:
    return example.replay if isinstance(example, Replayed) else Replay()


def replay_fields(example: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Returns the `raised` and `stub_results` that stand beside an example in a reply."""
    raised, draws, trace = replay_of(example)
    fields: dict[str, Any] = {"trace": [call.source for call in trace]} if trace else {}
    if raising := [{"index": k, "exception": call.raises} for k, call in enumerate(trace) if call.raises]:
        fields["trace_raises"] = raising
    if raised:
        fields["raised"] = {"exception": raised.name} | (
            {"id": raised.item, "line": raised.line} if raised.item else {}
        )
    if draws:
        fields["stub_results"] = [
            f"{stub}() -> {shortened(result, LONGEST_RESULT)}" for stub, result in draws[:MOST_DRAWS]
        ]
        fields["stub_results"] += [f"and {len(draws) - MOST_DRAWS} more"] * (len(draws) > MOST_DRAWS)
    return {prefix + key: value for key, value in fields.items()}


def replay_phrases(example: Mapping[str, Any]) -> list[str]:
    """Returns phrases such as `reply() gives False, then True` and `ValueError is raised at line 3 of 'retry'`."""
    raised, draws, _ = replay_of(example)
    steps = [
        ("" if k and stub == draws[k - 1][0] else f"{stub}() gives ") + shortened(result, SHOWN_CHARACTERS)
        for k, (stub, result) in enumerate(draws[:DRAWS_IN_A_SENTENCE])
    ]
    more = f", and {len(draws) - len(steps)} more" if len(draws) > len(steps) else ""
    return [*filter(None, [", then ".join(steps) + more, raised and _raising(raised)])]


def trace_phrase(example: Mapping[str, Any]) -> str:
    """Returns a phrase such as "`self = Stock(); self.sell(6)` gives", which the values follow."""
    calls = [shortened(call.source, 2 * SHOWN_CHARACTERS) for call in replay_of(example).trace]
    if len(calls) > CALLS_IN_A_SENTENCE:
        calls[CALLS_IN_A_SENTENCE - 2 : -1] = [f"... {len(calls) - CALLS_IN_A_SENTENCE + 1} more ..."]
    return f"`{'; '.join(calls)}`" + " gives" * bool(len(example)) if calls else ""


def _raising(raised: Raised) -> str:
    return f"{raised.name} is raised" + (f" at line {raised.line} of {quoted(raised.item, 80)}" if raised.item else "")
