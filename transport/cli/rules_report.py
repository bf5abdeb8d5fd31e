"""A check or a review as lines for a person, with `file:line` for editors to link, and a check as JSON."""

import json
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from logic_actors.model import Binding, Bundle, Concept, Expectation, Item, Kind, Rule, Tracked
from logic_actors.model.items import ExpectationKind, joined
from logic_actors.model.views import tracked_text
from logic_actors.rule_files.checking import MOST_EXPLAINED, Failure, GateResult, GateVerdict
from logic_actors.rule_files.source import Source
from logic_actors.solver.replayed import replay_fields, replay_of, replay_phrases
from logic_actors.solver.results import ExpectationStatus, Reason, ReviewResult, Status
from logic_actors.text import counted, listed, shortened

_WIDTH = 116
_MOST_TEXT_LINES = 12
_MOST_NEARBY = 6
_MOST_PROVING = 100


def check_report(source: Source, gate: GateResult) -> list[str]:
    paragraphs: list[Iterable[str]] = []
    if gate.status is Status.UNSAT:
        paragraphs.append(_conflict(source, gate))
    paragraphs += [_failure(source, failure) for failure in gate.failures[:MOST_EXPLAINED]]
    paragraphs.append(_heading(source, failure.id, "fails") for failure in gate.failures[MOST_EXPLAINED:])
    paragraphs.append(_undecided(source, id, why, gate.depths.get(id)) for id, why in gate.undecided.items())
    paragraphs.append(_waived(source, id, status) for id, status in gate.waived.items())
    for binding in gate.bindings:
        if binding.is_stale:
            paragraphs.append(_stale(source, binding.id, binding.reason))
    moved = [binding for binding in gate.bindings if binding.state == "moved"]
    paragraphs.append(_heading(source, binding.id, f"still matches: {binding.reason}") for binding in moved)
    paragraphs.append(warning_line(source, warning.message, warning.details) for warning in gate.warnings)
    paragraphs.append([f"{gate.verdict.upper()}: {'; '.join(_summary(source, gate))}."])
    return _spaced(paragraphs)


def check_record(source: Source, gate: GateResult) -> dict[str, Any]:
    """Returns what `--json` prints. It uses the tools' words, and like them leaves out what is empty."""

    def entry(id: str, **fields: object) -> dict[str, object]:
        return _filled(id=id, line=source.line_of_item(id) or None, **fields)

    return _filled(
        verdict=gate.verdict,
        status=gate.status,
        reason=gate.reason,
        unsat_core=[entry(id) for id in gate.conflict],
        core_minimal=None if gate.conflict_is_minimal else False,
        passed=[entry(id) for id in gate.passed],
        failed=[
            entry(
                each.id,
                reason=each.reason,
                counterexample=each.counterexample,
                **source.code_places.in_value(replay_fields(each.counterexample)),
                because=each.because,
                tracked=[_filled(**value._asdict()) for value in each.values],
            )
            for each in gate.failures
        ],
        undecided=[entry(id, reason=reason, depth=gate.depths.get(id)) for id, reason in gate.undecided.items()],
        waived=[entry(id, status=status) for id, status in gate.waived.items()],
        bindings=[entry(each.id, state=each.state, reason=each.reason) for each in gate.bindings],
        warnings=[_filled(code=each.code, message=each.message, details=each.details) for each in gate.warnings],
    )


def _filled(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}


def review_report(source: Source, review: ReviewResult, limit: int) -> list[str]:
    paragraphs: list[Iterable[str]] = []
    for finding in review.findings:
        ids = [id for id in finding.ids if id in source.model.items]
        paragraphs.append([f"{finding.kind}: {finding.message}", *_items(source, ids, _MOST_NEARBY)])
    summary = f"{counted(len(review.findings), 'finding')} in {counted(len(source.model.items), 'item')}."
    if not review.complete:
        summary += f" There may be more: raise {'--limit' if len(review.findings) >= limit else '--timeout'}."
    return _spaced([*paragraphs, [summary]])


def warning_line(source: Source, message: str, details: Mapping[str, Any]) -> str:
    message = source.code_places.in_value(message)
    id = details.get("id", details.get("rule"))
    place = source.place(id) if id in source.model.items else ""
    return f"{place}: warning: {message}" if place else f"Warning: {message}"


def _spaced(paragraphs: Iterable[Iterable[str]]) -> list[str]:
    return [line for lines in map(list, paragraphs) if lines for line in ("", *lines)][1:]


def _summary(source: Source, gate: GateResult) -> Iterator[str]:
    model = source.model
    if gate.status is Status.UNSAT:
        yield "the rules contradict each other"
    elif gate.unreadable:
        yield f"{counted(len(gate.unreadable), 'tracked item')} cannot be read"
    elif gate.status is Status.UNKNOWN:
        yield f"the solver could not tell whether the rules are consistent ({gate.reason})"
    elif any(map(model.count, (Kind.RULE, Kind.BUNDLE, Kind.TRACKED))):
        yield "the rules are consistent"
    else:
        yield f"{source.name} has no rules"
    if not (total := model.count(Kind.EXPECTATION)):
        if gate.status is Status.SAT:
            yield "there are no expectations, so nothing was proved safe"
    elif gate.status is not Status.UNSAT:
        counts = {"passed": len(gate.passed), "failed": len(gate.failures), "undecided": len(gate.undecided)}
        counts["waived"] = len(gate.waived)
        yield f"of {counted(total, 'expectation')}, {listed(f'{n:,} {word}' for word, n in counts.items() if n)}"
    if gate.is_strict and gate.hazards.found:
        yield f"--strict fails on {len(gate.hazards.found):,} of the warnings"
    elif gate.is_strict and gate.hazards.unfinished:
        yield f"the checks of --strict did not finish ({gate.hazards.unfinished})"
    if gate.bindings:
        stale = sum(binding.is_stale for binding in gate.bindings)
        blind = sum(binding.state == "no_excerpt" for binding in gate.bindings)
        unchecked = f" and {blind:,} with no line_excerpt to check" if blind else ""
        yield f"of {counted(len(gate.bindings), 'code binding')}, {stale or 'none'} stale{unchecked}"
    if gate.verdict is GateVerdict.UNDECIDED:
        yield "raise --timeout, or bound the names involved"


def _conflict(source: Source, gate: GateResult) -> Iterator[str]:
    if len(gate.conflict) == 1:
        yield "This can never hold:"
    elif gate.conflict_is_minimal:
        yield "These contradict each other. Without any one of them, the rest can hold:"
    else:
        yield "These contradict each other. Time ran out before the list was narrowed down:"
    yield from _items(source, sorted(gate.conflict, key=source.line_of_item), _MOST_PROVING)


def _failure(source: Source, failure: Failure) -> Iterator[str]:
    expectation = source.model.all(Expectation)[failure.id]
    yield _heading(source, failure.id, "fails")
    yield from _indented(_body(source, expectation), 4)
    if trace := replay_of(failure.counterexample).trace:
        yield "  Trace:"
        yield from (f"    {call.source}" + f"  # raises {call.raises}" * bool(call.raises) for call in trace)
    if failure.counterexample:
        yield "  After it:" if trace else "  Counterexample:"
        yield from _indented(_values(failure.counterexample), 4)
        phrases = source.code_places.in_value(replay_phrases(failure.counterexample))
        yield from (f"    {_clipped(phrase)}" for phrase in phrases)
    if failure.values:
        yield "  The tracked values:"
    for name, value, path, line, margin in failure.values:
        setting = _clipped(f"{name} = {json.dumps(value, ensure_ascii=False)}")
        yield f"    {path}{f':{line}' if line else ''}: {setting}" + (f" ({margin})" if margin else "")
    if refs := [ref for _, ref in expectation.links()]:
        yield "  The two rules:"
        yield from _items(source, list(dict.fromkeys(refs)), 2)
    elif failure.reason == Reason.FACTS_IMPOSSIBLE or expectation.kind is ExpectationKind.POSSIBLE:
        subject = "Its facts" if failure.reason == Reason.FACTS_IMPOSSIBLE else "Its claim"
        yield f"  {subject} can never hold" + (", because of:" if failure.because else ".")
        yield from _items(source, failure.because, _MOST_PROVING)
    elif failure.nearby:
        yield "  The rules nearest to it:"
        yield from _items(source, failure.nearby[:_MOST_NEARBY], _MOST_NEARBY)


def _undecided(source: Source, id: str, reason: str, depth: int | None) -> str:
    searched = "" if depth is None else f"; searched to depth {depth}"
    return _heading(source, id, f"is undecided ({source.code_places.in_value(reason)}{searched})")


def _waived(source: Source, id: str, status: ExpectationStatus) -> str:
    stands = {ExpectationStatus.PASS: "passes", ExpectationStatus.FAIL: "fails"}.get(status, "is undecided")
    return _heading(source, id, f"{stands}, and is waived: {_clipped(source.model.all(Expectation)[id].waived or '')}")


def _stale(source: Source, id: str, reason: str) -> Iterator[str]:
    binding = source.model.all(Binding)[id]
    yield _heading(source, id, f"is stale: {reason}")
    yield from _indented(_body(source, binding), 4)
    yield "  Read the code again, then update the binding and:"
    yield from _items(source, [ref for _, ref in binding.links()], _MOST_NEARBY)


def _heading(source: Source, id: str, predicate: str = "") -> str:
    place = source.place(id)
    return f"{place}{': ' if place else ''}{source.model.items[id].type.noun} {id!r} {predicate}".rstrip()


def _items(source: Source, ids: Sequence[str], most: int) -> Iterator[str]:
    for id in ids[:most]:
        yield f"    {_heading(source, id)}"
        yield from _indented(_body(source, source.model.items[id]), 8)
    if len(ids) > most:
        yield f"    and {listed(map(repr, ids[most:]), _MOST_PROVING)}"


def _body(source: Source, item: Item) -> Iterator[str]:
    lines = _text(item).strip().splitlines()
    yield from map(_clipped, lines[:_MOST_TEXT_LINES])
    if len(lines) > _MOST_TEXT_LINES:
        yield f"... and {counted(len(lines) - _MOST_TEXT_LINES, 'more line')}"
    bound = source.model.linking(Binding, [item.id]) if isinstance(item, Rule | Expectation) else []
    code = f" (code: {listed(map(_code_place, bound), 3)})" if bound else ""
    if why := _clipped(" ".join(item.motivation.rationale.split())) + code:
        yield f"# {why.strip()}"


def _text(item: Item) -> str:
    match item:
        case Bundle() | Rule():
            return item.text
        case Expectation(claim=None):
            relation = "entails" if item.kind is ExpectationKind.ENTAILS else "is equivalent to"
            return f"{item.a_ref!r} {relation} {item.b_ref!r}"
        case Expectation():
            facts = "".join(f"\ngiven {line}" for line in _values(item.facts))
            return f"{item.heading}: {joined(item.claim or '').strip()}{facts}"
        case Tracked():
            return tracked_text(item)
        case Concept():
            return f"{item.concept}: {item.meaning}"
    assert isinstance(item, Binding)
    return f"{_code_place(item)}: {item.line_excerpt or ''}".removesuffix(": ")


def _code_place(binding: Binding) -> str:
    return f"{binding.path}:{binding.start.line}" if binding.start else binding.path


def _values(values: Mapping[str, Any]) -> Iterator[str]:
    line = ""
    for name, value in values.items():
        pair = _clipped(f"{name} = {json.dumps(value, ensure_ascii=False)}")
        if line and len(line) + len(pair) > _WIDTH - 10:
            yield line + ","
            line = ""
        line += f", {pair}" if line else pair
    if line:
        yield line


def _clipped(line: str) -> str:
    return shortened(line, 4 * _WIDTH)


def _indented(lines: Iterable[str], spaces: int) -> Iterator[str]:
    return (textwrap.indent(line, " " * spaces) for line in lines)
