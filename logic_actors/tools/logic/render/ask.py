"""The reply of `logic_ask`."""

from logic_actors.language.values import to_wire
from logic_actors.model import Model
from logic_actors.model.items import Record
from logic_actors.solver import phrases
from logic_actors.solver.replayed import replay_fields
from logic_actors.solver.requests import Ask
from logic_actors.solver.results import AskResult, ClaimVerdict, Range
from logic_actors.tools.logic.render.check import filled
from logic_actors.tools.logic.render.summaries import ask_summary
from logic_actors.tools.tool import Reply


def ask_reply(request: Ask, result: AskResult, model: Model) -> Reply:
    record = filled(verdict=result.verdict.value, summary=ask_summary(request, result, model), example=result.example)
    record |= replay_fields(result.example, "example_")
    if blame := result.blame:
        record |= filled(because=filled(rules=blame.ids, facts=blame.facts))
        if not blame.minimal:
            record["core_minimal"] = False
    if result.verdict is ClaimVerdict.CONTRADICTORY:
        return Reply(record, result.warnings)
    is_unknown = result.verdict is ClaimVerdict.UNKNOWN
    record |= filled(
        counterexample=result.counterexample,
        **replay_fields(result.counterexample),
        reason=is_unknown and result.reason,
        ranges={text: _range(result.ranges.get(text)) for text in request.ranges},
        forced=result.forced,
    )
    if result.depth is not None:
        record["depth"] = result.depth
    if request.forced and not result.forced_complete:
        record["forced_complete"] = False
    if request.examples:
        record |= filled(examples=list(result.examples)) | {"exhausted": result.exhausted}
    return Reply(record, [*result.warnings, phrases.unchecked(result.reason)] if is_unknown else result.warnings)


def _range(found: Range | None) -> Record:
    if found is None:
        return {"unknown": True}
    ends = (found.low, "min", "above"), (found.high, "max", "below")
    return {closed if end.reached else open: to_wire(end.value) for end, closed, open in ends if end}
