"""The sentences that sum up a check and a question."""

from collections.abc import Sequence

from logic_actors.language.inputs import Invariant
from logic_actors.model import Model, Tracked
from logic_actors.solver import phrases, results
from logic_actors.solver.requests import Ask, Hypothesis
from logic_actors.text import counted, listed, quoted


def check_summary(
    result: results.CheckResult, verdict: results.CheckVerdict, patched: Sequence[str], model: Model
) -> str:
    if lost := result.lost:
        rule = "the patched rule" if lost.rule in patched else "rule"
        return f"{phrases.loss(lost, rule)} {phrases.LOSS_ADVICE[lost.reason]}"
    match verdict:
        case results.CheckVerdict.HOLDS:
            count = result.expectation_count
            passing = "the expectation passes" if count == 1 else f"all {count} expectations pass"
            waived = f", leaving aside {len(result.waived)} waived" if result.waived else ""
            return f"Consistent, and {passing}{waived}.{_effect(result.effect)}"
        case results.CheckVerdict.CONSISTENT:
            lack = "every expectation waived" if result.waived else "no expectations"
            return f"Consistent, but with {lack} nothing was proved safe.{_effect(result.effect)}"
        case results.CheckVerdict.BREAKS:
            return f"The patch breaks {_faults(result.candidate, result.broken, 'the rules: ', '')}."
        case results.CheckVerdict.CONFLICT:
            opening = "With or without the patch, there is" if patched else "There is"
            faults = _faults(result.candidate, result.candidate.expectations.failing)
            return f"{opening} a conflict: {faults}.{_setting_advice(result.settings, model)}"
        case results.CheckVerdict.FIXES:
            faults = _faults(result.baseline, result.baseline.expectations.failing)
            return f"The patch fixes a conflict. Without it, {faults}."
        case results.CheckVerdict.UNKNOWN:
            reason = result.undecided_reason or results.Reason.TIMEOUT
            return f"Undecided ({reason}){_open(result)}. Do not read this as safe."


def patch_summary(hypothesis: Hypothesis, model: Model) -> str:
    """Returns a sentence that says which ids the patch adds, replaces and removes, so that a wrong id shows."""
    put = [*hypothesis.set_rules, *hypothesis.set_bundles]
    edits = {
        "adds": [id for id in put if id not in model.items],
        "replaces": [id for id in put if id in model.items],
        "removes": hypothesis.remove_rules,
    }
    parts = [f"{verb} {phrases.ids(ids)}" for verb, ids in edits.items() if ids]
    return f" The patch {'; '.join(parts)}." if parts else ""


def ask_summary(request: Ask, result: results.AskResult, model: Model) -> str:
    if result.verdict is results.ClaimVerdict.UNKNOWN:
        return f"Undecided ({result.reason}).{_searched(result.depth)}"
    if result.verdict is results.ClaimVerdict.CONTRADICTORY and result.blame:
        return f"Nothing follows, because {phrases.clash(result.blame)}.{_setting_advice(result.settings, model)}"
    if isinstance(request.claim, Invariant) and result.verdict is results.ClaimVerdict.ALWAYS:
        calls = f"any sequence of calls of {phrases.ids(result.steps)}" if result.steps else "it has no method to call"
        return f"The claim holds after the constructor, and {'after ' * bool(result.steps)}{calls}."
    if isinstance(request.claim, Invariant):
        return f"The claim can fail{phrases.for_example(result.counterexample)}."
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


def _searched(depth: int | None) -> str:
    return "" if depth is None else f" No trace of up to {counted(depth, 'call')} was found, which is no proof."


def _open(result: results.CheckResult) -> str:
    """Names the expectations that are undecided, and says how the rest stand."""
    candidate = result.candidate.expectations
    if not (ids := candidate.undecided or result.baseline.expectations.undecided):
        is_loss = result.loss_undecided and result.loss_undecided == result.undecided_reason
        is_loss = is_loss and candidate.all_unknown is None and result.baseline.status is not results.Status.UNKNOWN
        return ": the expectations pass, but the patch may leave an input with no solution" if is_loss else ""
    text = f": {phrases.named('expectation', ids)}{'' if candidate.undecided else ', without the patch'}"
    if candidate.failing:
        return f"{text}; and {phrases.failures(candidate.failing, candidate.of(candidate.failing[0]))}"
    return f"{text}; the others pass" if candidate.all_unknown is None and result.expectation_count > len(ids) else text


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


def _setting_advice(ids: Sequence[str], model: Model) -> str:
    """Returns advice to patch these rules, since a fact cannot override the value that a rule sets."""
    tracked, ways = model.all(Tracked), []
    if rules := [id for id in ids if id not in tracked]:
        ways.append(f"patch {phrases.named('rule', rules)} in hypothesis.patch.set_rules")
    if paths := dict.fromkeys(tracked[id].path for id in ids if id in tracked):
        ways.append(f"edit {listed(paths, 3)} with {{path, old, new}} in hypothesis.patch.edits")
    return f" To try another setting, {', or '.join(ways)}." if ways else ""
