"""Pieces of the sentences that explain an answer."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from logic_actors.errors import Notice, WarningCode
from logic_actors.language.inputs import Role
from logic_actors.solver.worker.analysis.cores import UnsatCore
from logic_actors.solver.worker.analysis.expectations import FACTS_IMPOSSIBLE, RULE_REMOVED
from logic_actors.solver.worker.backend.decode import on_wire
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.verdict_cache import CachedVerdict
from logic_actors.text import listed, quoted

SHOWN_VALUES = 6
SHOWN_CHARACTERS = 40


def ids(names: Iterable[str]) -> str:
    return listed([quoted(name, 80) for name in names])


def counted(noun: str, names: list[str]) -> str:
    """`rule 'a'`, or `rules 'a' and 'b'`."""
    return f"{noun}{'s' if len(names) > 1 else ''} {ids(names)}"


def values(example: Mapping[str, Any]) -> str:
    def shown(value: Any) -> str:
        text = json.dumps(value, ensure_ascii=False)
        return text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "..."

    pairs = [f"{name} = {shown(value)}" for name, value in list(example.items())[:SHOWN_VALUES]]
    return ", ".join(pairs) + (" and more" if len(example) > SHOWN_VALUES else "")


def for_example(example: Mapping[str, Any] | None) -> str:
    return f" (for example {values(example)})" if example else ""


def culprits(conflict: UnsatCore) -> str:
    """`'a' and 'b', with the fact 'x'`."""
    parts = [ids(conflict.ids), counted("the fact", conflict.facts) if conflict.facts else ""]
    return ", with ".join(filter(None, parts))


def clash(conflict: UnsatCore) -> str:
    if conflict.ids and conflict.facts:
        return f"{ids(conflict.ids)} cannot hold with {counted('the fact', conflict.facts)}"
    alone = len(conflict.ids) + len(conflict.facts) == 1
    return f"{culprits(conflict)} {'can never hold' if alone else 'cannot hold together'}"


def setting_advice(state: SolverState, conflict: UnsatCore) -> str:
    """A fact cannot override a rule, which surprises those who ask about another value of a setting."""
    if not conflict.facts:
        return ""
    settings = {f.key.id: state.program.settings(f.key) for f in conflict.formulas if f.key.role is Role.RULE}
    direct = [id for id, names in settings.items() if not names.isdisjoint(conflict.facts)]
    if not (found := sorted(direct or [id for id, names in settings.items() if names])):
        return ""
    return f" To try another setting, patch {counted('rule', found)} in hypothesis.patch.set_rules."


def how_it_fails(verdict: CachedVerdict) -> str:
    if verdict.reason == FACTS_IMPOSSIBLE:
        return " (the rules forbid its facts)"
    if verdict.reason == RULE_REMOVED:
        return " (a rule that it names is removed, and no longer follows)"
    return for_example(on_wire(verdict.counterexample)) or (" (its claim can never hold)" if verdict.core else "")


def failures(verdicts: Mapping[str, CachedVerdict], verb: str = " fails") -> str:
    """`expectation 'a' fails (for example x = 1), and also 'b' and 'c'`."""
    first, *others = verdicts
    also = f", and also {ids(others)}" if others else ""
    return f"expectation {ids([first])}{verb}{how_it_fails(verdicts[first])}{also}"


def may_raise(id: str, verdict: CachedVerdict) -> Notice:
    example = on_wire(verdict.counterexample)
    message = (
        f"Rule {ids([id])} can divide by zero or miss a key{for_example(example)}, and silently "
        "excludes those inputs. Guard it as the code does, or add a rule that says they cannot occur."
    )
    return Notice(WarningCode.MAY_RAISE, message, {"id": id, "example": example})
