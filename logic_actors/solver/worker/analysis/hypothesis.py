"""A hypothesis as premises: the baseline, and the candidate that its patch makes."""

from collections.abc import Mapping
from dataclasses import dataclass

from logic_actors.errors import Notice
from logic_actors.language import lints
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Facts, Input, Key, Role
from logic_actors.solver.requests import Hypothesis
from logic_actors.solver.worker.search.query import Premises
from logic_actors.solver.worker.state import SolverState

FACTS = Key(Role.FACTS)


@dataclass(frozen=True)
class Patch:
    """A patch's rules as formulas, which are valid only while they are supposed."""

    new: Mapping[str, tuple[Formula, ...]]
    old: Mapping[str, tuple[Formula, ...]]
    """The stored rules that it replaces or removes."""

    @staticmethod
    def texts(hypothesis: Hypothesis) -> dict[Key, Input]:
        return {Key(Role.PATCH, id): text for id, text in hypothesis.set_rules.items()}

    @classmethod
    def of(cls, state: SolverState, hypothesis: Hypothesis) -> "Patch":
        formulas = state.program.formulas
        new = {id: formulas(Key(Role.PATCH, id)) for id in hypothesis.set_rules}
        return cls(
            new, {id: formulas(Key(Role.RULE, id)) for id in (*new, *hypothesis.remove_rules) if state.is_rule(id)}
        )

    @property
    def added(self) -> list[Formula]:
        return [formula for formulas in self.new.values() for formula in formulas]

    @property
    def removed(self) -> list[Formula]:
        return [formula for formulas in self.old.values() for formula in formulas]

    def applied_to(self, premises: Premises) -> Premises:
        return Premises((*premises.added, *self.added), frozenset(self.removed))

    def __bool__(self) -> bool:
        return bool(self.new or self.old)


NO_PATCH = Patch({}, {})


@dataclass(frozen=True)
class Supposed:
    """A compiled hypothesis: the premises of each side, and the warnings about its text."""

    facts: tuple[Formula, ...]
    patch: Patch
    baseline: Premises
    candidate: Premises
    warnings: list[Notice]


def suppose(state: SolverState, hypothesis: Hypothesis, question: Mapping[Key, Input] | None = None) -> Supposed:
    texts = Patch.texts(hypothesis)
    texts.update({Key(Role.ASSUMPTION, id): text for id, text in hypothesis.assumptions.items()})
    texts.update(question or {})
    state.stop_supposing()
    facts = state.program.plain_facts(FACTS, given := Facts(hypothesis.facts))
    edit = None if facts is None else state.suppose(texts)
    if facts is None or edit is None or not edit.resorted.keys().isdisjoint(hypothesis.facts):
        texts[FACTS] = given
        edit = state.suppose(texts)
        facts = state.program.formulas(FACTS)
    warnings = [*lints.likely_typos(state.program, edit, list(texts)), *lints.assumed_sorts(state.program, edit, True)]
    baseline = Premises((*facts, *state.formulas(Role.ASSUMPTION, hypothesis.assumptions)))
    patch = Patch.of(state, hypothesis)
    return Supposed(facts, patch, baseline, patch.applied_to(baseline), warnings)


def selected_names(state: SolverState, wanted: tuple[str, ...]) -> list[str]:
    return sorted({name for name in map(state.program.find_name, wanted) if name is not None})
