"""The wording that the solver's warnings and findings share with the tools' summaries."""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from logic_actors.errors import Notice, WarningCode
from logic_actors.language.formulas import Cut
from logic_actors.language.terms import INT
from logic_actors.solver.replayed import Replayed, replay_fields, replay_of, replay_phrases, trace_phrase
from logic_actors.solver.results import Blame, ExpectationResult, LossReason, LostCase, Reason, Values
from logic_actors.text import listed, quoted, shortened

PAST_LIMIT = "an allowed input runs past the unrolling limit"
LOSS_ADVICE = {
    LossReason.RAISES: "Guard it as the code does, or add a rule that excludes such inputs.",
    LossReason.NOT_WHOLE: "Round it as the code does, or declare the name `float`.",
    LossReason.OUTSIDE_DECLARATION: "If the code can give that value, widen the declaration.",
    LossReason.DEFINED_TWICE: "To replace the other definition, use its rule's id.",
    LossReason.EXCLUDED: "If such inputs cannot occur, add a rule that says so.",
}
_RAISING = {"ZeroDivisionError": "divides by zero", "IndexError": "misses a key"}
LATE_IN_UNROLLING = "timeout on the code that is unrolled"
UNREPRESENTED = "a sequence reaches a state that cannot be represented"
_INVARIANT_ADVICE: dict[str, str] = {
    Reason.NO_OBJECT: "Check the constructor's conditions and annotations.",
    Reason.NO_PROOF: "Add to the claim what else stays true, or lower the class's limits so that a trace is shorter.",
    Reason.ONLY_EXACT: "Keep such amounts as whole numbers.",
}
SHOWN_VALUES = 6
SHOWN_CHARACTERS = 40
_as_json = json.JSONEncoder(ensure_ascii=False).encode


def ids(names: Iterable[str]) -> str:
    return listed([quoted(name, 80) for name in names])


def named(noun: str, names: Sequence[str]) -> str:
    """Returns `rule 'a'`, or `rules 'a' and 'b'`."""
    return f"{noun}{'s' if len(names) > 1 else ''} {ids(names)}"


def values(example: Values) -> str:
    shown = list(example.items())[:SHOWN_VALUES]
    # The encoder is slow to start for a number, and most values are numbers.
    pairs = [
        f"{name} = {shortened(str(value) if type(value) is int else _as_json(value), SHOWN_CHARACTERS)}"
        for name, value in shown
    ]
    named_values = ", ".join(pairs) + (" and more" if len(example) > SHOWN_VALUES else "")
    if not isinstance(example, Replayed):
        return named_values
    return "; ".join(
        filter(None, [" ".join(filter(None, [trace_phrase(example), named_values])), *replay_phrases(example)])
    )


def for_example(example: Values) -> str:
    return f" (for example {values(example)})" if example else ""


def culprits(blame: Blame) -> str:
    """Returns `'a' and 'b', with the fact 'x'`, or an empty string if nothing is blamed."""
    return ", with ".join(filter(None, [ids(blame.ids), named("the fact", blame.facts) if blame.facts else ""]))


def clash(blame: Blame) -> str:
    if blame.ids and blame.facts:
        return f"{ids(blame.ids)} cannot hold with {named('the fact', blame.facts)}"
    alone = len(blame.ids) + len(blame.facts) == 1
    return f"{culprits(blame)} {'can never hold' if alone else 'cannot hold together'}"


def how_it_fails(result: ExpectationResult) -> str:
    if result.reason == Reason.FACTS_IMPOSSIBLE:
        return " (the rules forbid its facts)"
    if result.reason == Reason.RULE_REMOVED:
        return " (a rule that it names is removed, and no longer follows)"
    return for_example(result.counterexample) or (" (its claim can never hold)" if result.by_proof else "")


def failures(failing: Sequence[str], first: ExpectationResult, verb: str = " fails") -> str:
    """Returns `expectation 'a' fails (for example x = 1), and also 'b' and 'c'`."""
    also = f", and also {ids(failing[1:])}" if failing[1:] else ""
    return f"expectation {ids(failing[:1])}{verb}{how_it_fails(first)}{also}"


def may_raise(id: str, example: Values) -> Notice:
    what = "raise" if replay_of(example).raised else "divide by zero or miss a key"
    message = (
        f"Rule {ids([id])} can {what}{for_example(example)}, and silently "
        "excludes those inputs. Guard it as the code does, or add a rule that says they cannot occur."
    )
    return Notice(WarningCode.MAY_RAISE, message, {"id": id, "example": example, **replay_fields(example)})


def claim_may_raise(id: str, example: Values) -> Notice:
    message = (
        f"T{_claim(id)[1:]} can raise{for_example(example)}, which counts as not holding. "
        "To catch that, state its opposite as an `always`."
    )
    details = {"id": id} if id else {}
    return Notice(WarningCode.MAY_RAISE, message, {**details, "example": example, **replay_fields(example)})


def loss(case: LostCase, rule: str = "rule") -> str:
    """Returns a sentence such as `With n = 0, rule 'mean' divides by zero.`"""
    name, raised = quoted(case.subject, 80), replay_of(case.example).raised
    what = {
        LossReason.RAISES: "raises" if raised else _RAISING.get(case.exception, "raises"),
        LossReason.NOT_WHOLE: f"gives a fraction to the Int {name}",
        LossReason.OUTSIDE_DECLARATION: f"gives {name} a value outside its declaration",
        LossReason.DEFINED_TWICE: f"disagrees with another definition of {name}",
        LossReason.EXCLUDED: f"has no solution, which hides that expectation {name} fails",
    }[case.reason]
    inputs, replay = values(dict(case.example)), "; ".join(replay_phrases(case.example))
    sentence = f"{rule} {ids([case.rule])} {what}{f' ({replay})' if replay else ''}."
    return f"With {inputs}, {sentence}" if inputs else sentence[0].upper() + sentence[1:]


def loss_fields(case: LostCase) -> dict[str, Any]:
    return {"rule": case.rule, "reason": case.reason.value, "example": case.example, **replay_fields(case.example)}


def cases_lost(case: LostCase) -> Notice:
    message = f"{loss(case)} Such inputs drop out of every proof. {LOSS_ADVICE[case.reason]}"
    return Notice(WarningCode.CASES_LOST, message, loss_fields(case))


def taken_as_whole(names: Collection[str]) -> Notice:
    message = (
        f"This holds only because {listed(sorted(names))} {'is' if len(names) == 1 else 'are'} taken as whole. "
        f"If fractions can occur, declare so in a bundle: `{min(names)}: float`."
    )
    return Notice(WarningCode.ASSUMED_SORT, message, {"sorts": dict.fromkeys(sorted(names), str(INT))})


def assumed_calls(names: Collection[str]) -> Notice:
    message = (
        f"This takes it that calling {ids(sorted(names))} does nothing. If that is wrong, add the code to a bundle."
    )
    return Notice(WarningCode.ASSUMED_CALL, message, {"names": sorted(names)})


def exact_arithmetic(id: str, example: Values | None) -> Notice:
    if example is None:
        return Notice(WarningCode.EXACT_ARITHMETIC, "This is proved for exact numbers, and floats round.")
    message = (
        f"This is proved for exact numbers: in floats, {_claim(id)} comes out the other way{for_example(example)}."
    )
    return Notice(WarningCode.EXACT_ARITHMETIC, message, {"example": example})


def unexamined(expectations: Sequence[str]) -> Notice:
    message = f"Time ran out before what {named('expectation', expectations)} may lean on was examined. Ask again."
    return Notice(WarningCode.UNCHECKED, message)


def new_rule(id: str, similar: str | None, *, is_implied: bool) -> Notice:
    message = f"The patch adds rule {ids([id])}" + (
        ", which changes nothing: the stored rules imply it." if is_implied else "."
    )
    if similar is None:
        return Notice(WarningCode.NEW_RULE, f"{message} To replace a rule, use its id.", {"id": id})
    message += f" To replace rule {ids([similar])}, which is still in force, use that id."
    return Notice(WarningCode.NEW_RULE, message, {"id": id, "similar": similar})


def unguarded(patched: Sequence[str]) -> Notice:
    message = (
        f"No expectation depends on {ids(patched)}, so nothing was proved about that change. "
        "Add one with logic_set_expectation."
    )
    return Notice(WarningCode.UNGUARDED, message, {"ids": list(patched)})


def vacuous(id: str, what: str) -> Notice:
    message = (
        f"Expectation {ids([id])} guards nothing: by the declarations alone, its {what} can never hold. "
        "Look for a misspelt value."
    )
    return Notice(WarningCode.VACUOUS, message, {"id": id})


def asserts_nothing(id: str) -> Notice:
    message = f"Expectation {ids([id])} guards nothing: its claim has no `assert`. Write it as `(assert ...)`."
    return Notice(WarningCode.VACUOUS, message, {"id": id})


def _claim(id: str) -> str:
    return f"the claim of {ids([id])}" if id else "the claim"


def past_limit(cut: Cut) -> str:
    return f"{PAST_LIMIT} at line {cut.line} of {ids([cut.item])}: {cut.what}"


def late_in_unrolling(cut: Cut) -> str:
    return f"{LATE_IN_UNROLLING} at line {cut.line} of {ids([cut.item])}, where {cut.what}"


def unchecked(reason: str) -> Notice:
    advice = "Narrow the question with facts or bounds, or simplify the rules that it touches."
    if reason == Reason.TIMEOUT:
        advice = "Raise timeout_ms, or narrow the question with facts or bounds."
    elif reason == Reason.UNREADABLE:
        advice = "Mend the file, or change what is tracked."
    elif reason == Reason.UNDECIDED_BEFORE:
        advice = "An earlier call had as much time. Raise timeout_ms, bound its names, or set it again with `waived`."
    elif reason == Reason.NEEDS_FRACTIONS:
        advice = "Declare the name in a bundle, as in `price: float`."
    elif reason in _INVARIANT_ADVICE:
        advice = _INVARIANT_ADVICE[reason]
    elif reason.startswith(UNREPRESENTED):
        advice = "Bound it in the code, keep a count in its place, or leave the method out of `steps`."
    elif reason.startswith((PAST_LIMIT, LATE_IN_UNROLLING)):
        advice = "Bound what it runs on, with a declaration such as `n: range(0, 100)` or a rule."
    return Notice(WarningCode.UNCHECKED, f"Not decided ({reason}), so nothing was proved. {advice}")


def unchecked_write(reason: str) -> Notice:
    if reason == Reason.UNREADABLE:
        return Notice(WarningCode.UNCHECKED, "What depends on a tracked file that cannot be read was not checked.")
    if reason.startswith((PAST_LIMIT, UNREPRESENTED)) or reason in _INVARIANT_ADVICE:
        return unchecked(reason)
    return Notice(
        WarningCode.UNCHECKED,
        f"The checks for contradictions and failing expectations did not finish ({reason}). "
        "Run logic_check, which has more time.",
    )
