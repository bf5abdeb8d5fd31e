"""A `Program` that is easy to fill, with real Z3 behind it."""

from typing import Any

import pytest
import z3

from logic_actors.language.errors import CompileError
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Facts, Input, Key, Role, Text, bundle_lang, rule_lang
from logic_actors.language.program import Edit, Program
from logic_actors.limits import Limits
from logic_actors.solver.worker.backend.encode import Asts

FACTS = Key(Role.FACTS)


def rule(id: str) -> Key:
    return Key(Role.RULE, id)


def bundle(id: str) -> Key:
    return Key(Role.BUNDLE, id)


def rules(**texts: str | None) -> dict[Key, Input | None]:
    return {rule(id): None if text is None else Text(rule_lang(text), text) for id, text in texts.items()}


def bundles(**texts: str | None) -> dict[Key, Input | None]:
    return {bundle(id): None if text is None else Text(bundle_lang(text), text) for id, text in texts.items()}


def facts(values: dict[str, Any]) -> dict[Key, Input | None]:
    return {FACTS: Facts(values)}


class Bench(Program):
    def __init__(self, declarations: str = "", limits: Limits | None = None, /, **texts: str) -> None:
        super().__init__(limits or Limits())
        self.edit((bundles(declarations=declarations) if declarations else {}) | rules(**texts))

    def put(self, **texts: str | None) -> Edit:
        return self.edit(rules(**texts))

    def formula(self, id: str) -> Formula:
        [formula] = self.formulas(rule(id))
        return formula

    def sorts(self) -> dict[str, str | None]:
        return {name: self.sort_of(name) for name in self.names()}

    def refusal(self, changes: dict[Key, Input | None]) -> CompileError:
        """The error, having checked that the edit left no trace."""
        before = self.sorts(), {key: self.formulas(key) for key in self.linker.units}
        with pytest.raises(CompileError) as caught:
            self.edit(changes)
        assert (self.sorts(), {key: self.formulas(key) for key in self.linker.units}) == before
        return caught.value

    def asts(self) -> Asts:
        asts = Asts()
        asts.needs = self.declarations_for
        return asts

    def status(self, values: dict[str, Any] | None = None, /, **more: Any) -> str:
        """Whether everything in the program can hold, with these facts, according to a fresh Z3."""
        edit, asts = self.edit(facts({**(values or {}), **more})), self.asts()
        try:
            return check(asts, [formula for key in self.linker.units for formula in self.formulas(key)])
        finally:
            self.undo(edit)


def check(asts: Asts, formulas: list[Formula]) -> str:
    solver = z3.SimpleSolver(asts.context)
    solver.set("rlimit", 5_000_000)
    solver.add(*map(asts.expression, formulas))
    return str(solver.check())
