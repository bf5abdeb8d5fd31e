"""The wording that the solver's warnings and findings share with the tools' summaries."""

import json
from collections.abc import Iterable, Sequence

from logic_actors.errors import Notice, WarningCode
from logic_actors.language.formulas import Cut
from logic_actors.solver.replayed import replay_fields, replay_of, replay_phrases
from logic_actors.solver.results import Blame, ExpectationResult, Reason, Values
from logic_actors.text import listed, quoted, shortened

PAST_LIMIT = "an allowed input runs past the unrolling limit"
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
    pairs = [f"{name} = {shortened(_as_json(value), SHOWN_CHARACTERS)}" for name, value in shown]
    named_values = ", ".join(pairs) + (" and more" if len(example) > SHOWN_VALUES else "")
    return "; ".join(filter(None, [named_values, *replay_phrases(example)]))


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


def past_limit(cut: Cut) -> str:
    return f"{PAST_LIMIT} at line {cut.line} of {ids([cut.item])}: {cut.what}"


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
    elif reason.startswith(PAST_LIMIT):
        advice = "Bound what it runs on, with a declaration such as `n: range(0, 100)` or a rule."
    return Notice(WarningCode.UNCHECKED, f"Not decided ({reason}), so nothing was proved. {advice}")


def unchecked_write(reason: str) -> Notice:
    return Notice(
        WarningCode.UNCHECKED,
        f"The checks for contradictions and failing expectations did not finish ({reason}). "
        "Run logic_check, which has more time.",
    )
