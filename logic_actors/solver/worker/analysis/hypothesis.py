"""Compiles a hypothesis: its patch as if it were stored, and its facts and assumptions for either side."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

from logic_actors.errors import Notice
from logic_actors.language import lints
from logic_actors.language.errors import CompileError
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Facts, Input, Key, Role
from logic_actors.language.program import Edit
from logic_actors.solver.requests import Hypothesis, Logic, Statement, ValidateWrite
from logic_actors.solver.worker.analysis.sides import NO_PATCH, Patch, Side, Sides
from logic_actors.solver.worker.indexed_model import STORED_ROLES, compiler_inputs
from logic_actors.solver.worker.search.query import Premises
from logic_actors.solver.worker.state import SolverState, Write

FACTS = Key(Role.FACTS)


@dataclass(frozen=True)
class Supposed:
    """One side, with the facts and the assumptions. It is valid until the state is put on a side again."""

    facts: tuple[Formula, ...]
    patch: Patch
    premises: Premises


class WhatIf(Sides):
    """The sides of a hypothesis. Each has its own sorts, so a patch that changes any is tried as a write."""

    def __init__(self, state: SolverState, hypothesis: Hypothesis) -> None:
        self.state, self._hypothesis = state, hypothesis
        self._texts: dict[Key, Input] = {Key(Role.PATCH, id): text for id, text in hypothesis.set_rules.items()}
        self._supposed: dict[Side, Supposed] = {}
        self._supposed_warnings: list[Notice] = []
        self._patch_warnings: list[Notice] = []
        self.compiles_alone = True
        """False if the patch needs what a fact or an assumption says of its names."""
        write, patch = self._compile() if hypothesis.patched else (None, NO_PATCH)
        self._layers = state.supposed_edits
        super().__init__(state, write, patch)

    @property
    def warnings(self) -> list[Notice]:
        """What the lints say of the hypothesis's text."""
        return [*self._patch_warnings, *self._supposed_warnings]

    def enter(self, side: Side) -> Patch:
        """Puts the state on that side without the facts and assumptions, which could change a sort."""
        # Plain facts need no edit, so they stay the same formulas, and the solutions found for them can be reused.
        if self.write is not None or self.state.supposed_edits > self._layers:
            self._supposed = {}
            self.state.stop_supposing(self._layers)
        return super().enter(side)

    def suppose(self, side: Side, question: Mapping[Key, Input] | None = None) -> Supposed:
        """Puts the state on that side, with the facts and assumptions, and compiles the question's texts there."""
        if not self._supposed or question or (self.write is not None and side is not self._side):
            self.enter(side)
            facts, premises = self._compile_premises(side, question or {})
            self._supposed = {Side.BASELINE: Supposed(facts, NO_PATCH, premises)}
        if side not in self._supposed:
            bare, patch = self._supposed[Side.BASELINE], self.patch
            if self.state.supposed_edits > self._layers:
                # A fact can change a sort, and then the patch's rules are compiled again.
                patch = self._overlay(patch.old.keys() - patch.new.keys())
            self._supposed[side] = Supposed(bare.facts, patch, patch.applied_to(bare.premises))
        return self._supposed[side]

    def _compile(self) -> tuple[Write | None, Patch]:
        state, hypothesis = self.state, self._hypothesis
        replaced = [
            Key(Role.RULE, id) for id in hypothesis.patched if state.is_rule(id) and id not in hypothesis.linked
        ]
        beside = None if hypothesis.set_bundles else self._suppose_beside()
        if beside is not None and not _changes_stored(beside, ()) and not state.program.sets_sorts(replaced):
            return None, self._overlay(hypothesis.remove_rules)
        write = self._try_storing()
        if write and (beside is None or _changes_stored(beside, ()) or _changes_stored(write.edit, write.changes)):
            texts = {key: text for id, item in write.changes.items() for key, text in compiler_inputs(id, item).items()}
            self._texts, self._patch_warnings = {}, self._lint(write.edit, texts)
            return write, self._overlay([id for id in hypothesis.remove_rules if id not in write.changes])
        state.take_back()
        self.compiles_alone = self._suppose_beside() is not None
        return None, self._overlay(hypothesis.remove_rules)

    def _suppose_beside(self) -> Edit | None:
        """Compiles the patch's rules beside all the stored ones. Returns None if they do not compile so."""
        try:
            edit = self.state.suppose(self._texts)
        except CompileError:
            return None
        self._patch_warnings = self._lint(edit, self._texts)
        return edit

    def _try_storing(self) -> Write | None:
        """Tries the patch as a write. A removed rule that is linked or still used is only put out of force."""
        hypothesis = self._hypothesis
        # A tracked item with both values and symbols is patched as a rule and as a bundle.
        code = {id: bundle.text for id, bundle in hypothesis.set_bundles.items()}
        changes: dict[str, Logic | None] = {
            **{id: Statement(True, *text) for id, text in hypothesis.set_bundles.items()},
            **{id: Statement(False, *text, code.get(id, "")) for id, text in hypothesis.set_rules.items()},
        }
        removals = {id: None for id in hypothesis.remove_rules if id not in hypothesis.linked}
        with suppress(CompileError):
            return self.state.try_write(ValidateWrite(changes | removals))
        return self.state.try_write(ValidateWrite(changes)) if hypothesis.set_bundles else None

    def _overlay(self, removed: Collection[str]) -> Patch:
        state = self.state
        new = {key.id: state.program.formulas(key) for key in self._texts}
        return Patch(new, {id: state.formulas(Role.RULE, [id]) for id in (*new, *removed) if state.is_rule(id)})

    def _compile_premises(self, side: Side, question: Mapping[Key, Input]) -> tuple[tuple[Formula, ...], Premises]:
        state, hypothesis = self.state, self._hypothesis
        texts: dict[Key, Input] = {} if self.compiles_alone else dict(self._texts)
        texts.update({Key(Role.ASSUMPTION, id): text for id, text in hypothesis.assumptions.items()})
        texts.update(question)
        facts = state.program.plain_facts(FACTS, given := Facts(hypothesis.facts))
        edit = state.suppose(texts, self._layers) if texts and facts is not None else None
        if facts is None or (edit is not None and not edit.resorted.keys().isdisjoint(hypothesis.facts)):
            texts[FACTS] = given
            edit = state.suppose(texts, self._layers)
            facts = state.program.formulas(FACTS)
        if edit is not None and (self.write is None or side is Side.CANDIDATE):
            self._supposed_warnings = self._lint(edit, texts)
        return facts, Premises((*facts, *state.formulas(Role.ASSUMPTION, hypothesis.assumptions)))

    def _lint(self, edit: Edit, texts: Mapping[Key, Input]) -> list[Notice]:
        program = self.state.program
        return [
            *lints.hyphenated(program, texts),
            *lints.likely_typos(program, edit, texts),
            *lints.assumed_sorts(program, edit, True),
        ]


def _changes_stored(edit: Edit, own: Collection[str]) -> bool:
    """Returns whether the edit changes a name's sort, or the formulas of a stored item other than its own."""
    if any(old is not None and new is not None for old, new in edit.resorted.values()):
        return True
    return any(key.role in STORED_ROLES and key.id not in own for key in edit.recompiled)


def selected_names(state: SolverState, wanted: tuple[str, ...]) -> list[str]:
    return sorted({name for text in wanted for name in state.program.find_names(text)})
