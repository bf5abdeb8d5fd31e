"""The sentences that sum up a check and a question."""

from collections.abc import Sequence

from logic_actors.solver import phrases, results
from logic_actors.solver.requests import Ask
from logic_actors.text import listed, quoted


def check_summary(result: results.CheckResult, verdict: results.CheckVerdict, is_patched: bool) -> str:
    match verdict:
        case results.CheckVerdict.HOLDS:
            count = result.expectation_count
            passing = "the expectation passes" if count == 1 else f"all {count} expectations pass"
            return f"Consistent, and {passing}.{_effect(result.effect)}"
        case results.CheckVerdict.CONSISTENT:
            return f"Consistent, but with no expectations nothing was proved safe.{_effect(result.effect)}"
        case results.CheckVerdict.BREAKS:
            return f"The patch breaks {_faults(result.candidate, result.broken, 'the rules: ', '')}."
        case results.CheckVerdict.CONFLICT:
            opening = "With or without the patch, there is" if is_patched else "There is"
            faults = _faults(result.candidate, result.candidate.expectations.failing)
            return f"{opening} a conflict: {faults}.{_setting_advice(result.settings)}"
        case results.CheckVerdict.FIXES:
            faults = _faults(result.baseline, result.baseline.expectations.failing)
            return f"The patch fixes a conflict. Without it, {faults}."
        case results.CheckVerdict.UNKNOWN:
            return f"Undecided ({result.undecided_reason or results.Reason.TIMEOUT}). Do not read this as safe."


def ask_summary(request: Ask, result: results.AskResult) -> str:
    if result.verdict is results.ClaimVerdict.UNKNOWN:
        return f"Undecided ({result.reason})."
    if result.verdict is results.ClaimVerdict.CONTRADICTORY and result.blame:
        return f"Nothing follows, because {phrases.clash(result.blame)}.{_setting_advice(result.settings)}"
    if result.verdict is results.ClaimVerdict.CONSISTENT:
        text = "The rules and the hypothesis can hold together."
    elif result.verdict is results.ClaimVerdict.SOMETIMES:
        text = f"The claim can hold, but it can also fail{phrases.for_example(result.counterexample)}."
    else:
        culprits = result.blame and phrases.culprits(result.blame)
        text = (
            f"The claim {result.verdict} holds, {f'because of {culprits}' if culprits else 'whatever the rules say'}."
        )
    undecided = [f"the range of {quoted(each)}" for each in request.ranges if each not in result.ranges]
    if request.forced and not result.forced_complete:
        undecided.append("whether other names are forced")
    return f"{text} Not decided: {listed(undecided, 3)}." if undecided else text


def _faults(side: results.SideResult, failing: list[str], opening: str = "", verb: str = " fails") -> str:
    faults = [opening + phrases.clash(side.blame)] if side.blame else []
    if failing:
        faults.append(phrases.failures(failing, side.expectations.of(failing[0]), verb))
    return "; and ".join(faults)


def _effect(effect: results.PatchEffect | None) -> str:
    if effect is None:
        return ""
    if effect.relation is results.Relation.EQUIVALENT:
        return " The patch allows exactly the same values as before."
    examples = ("forbids", effect.newly_forbidden), ("allows", effect.newly_allowed)
    parts = [f"newly {verb} {phrases.values(each) or 'something'}" for verb, each in examples if each is not None]
    return f" For example, the patch {'; and '.join(parts)}." if parts else ""


def _setting_advice(rules: Sequence[str]) -> str:
    """Returns advice to patch these rules, since a fact cannot override the value that a rule sets."""
    if not rules:
        return ""
    return f" To try another setting, patch {phrases.named('rule', rules)} in hypothesis.patch.set_rules."
