"""The compiler's entry point: a set of inputs compiled together, where an edit recompiles only what it affects."""

import copy
import sys
from collections.abc import Callable, Collection, Container, Iterable, Mapping
from dataclasses import dataclass, replace

from logic_actors.errors import Code
from logic_actors.language import blame
from logic_actors.language.errors import CompileError, Place, Refusal, past_limit
from logic_actors.language.formulas import Declaration, Formula
from logic_actors.language.inputs import Facts, Input, Invariant, Key, Lang, Quantity, Sorts
from logic_actors.language.linker import Linker, Swap
from logic_actors.language.pyexpr.parser import parse_name
from logic_actors.language.python.definitions import CodeRefusal
from logic_actors.language.sorts.namespace import Resorted, sort_references
from logic_actors.language.sorts.symbol_table import UnitDeclarations
from logic_actors.language.terms import BASIC_SORTS, INT, REAL, BasicSort, Sort, Term, parse_sort
from logic_actors.language.units.base import Unit
from logic_actors.language.units.declarations import DeclarationsUnit
from logic_actors.language.units.expression import ExpressionUnit
from logic_actors.language.units.facts import FactsUnit, hidden_sort, plain_facts
from logic_actors.language.units.invariant import InvariantUnit
from logic_actors.language.units.python_bundle import PythonUnit
from logic_actors.language.units.script import ScriptUnit
from logic_actors.language.units.settings import SettingsUnit
from logic_actors.limits import Limits

_FRAMES_A_PYEXPR_LEVEL = 100
_FRAMES_AN_SMT2_LEVEL = 6
_MOST_FRAMES = 10_000_000
_BUNDLES: dict[Lang, Callable[[Key, str, Limits], Unit]] = {
    Lang.SMT2: ScriptUnit, Lang.PYDECL: DeclarationsUnit, Lang.PYTHON: PythonUnit
}  # fmt: skip


@dataclass(slots=True)
class Edit:
    recompiled: Mapping[Key, tuple[Formula, ...]]
    """The former formulas of every input that was put, dropped, or compiled again because of those."""
    resorted: Resorted
    """Each changed name's old and new sort. None means that the name did not exist, or no longer does."""
    redefined: frozenset[str]
    """The symbols whose declaration appeared, changed or went, or depends on one that did."""
    declared: tuple[Declaration, ...]
    """The SMT-LIB declarations among those, dependencies first. Only Z3 can tell whether they are well formed."""
    swap: Swap


class Program:
    def __init__(self, limits: Limits) -> None:
        self.linker = Linker()
        self._namespace = self.linker.namespace
        self._limits = limits
        self._settings_keys: set[Key] = set()
        """The keys under which a tracked item's values have ever been put."""
        self._formulas: dict[Key, tuple[Formula, ...]] = {}
        # Text is walked by recursion, and its nesting is limited to more than Python allows by default.
        frames = max(limits.pyexpr_depth * _FRAMES_A_PYEXPR_LEVEL, limits.smt2_depth * _FRAMES_AN_SMT2_LEVEL)
        sys.setrecursionlimit(max(sys.getrecursionlimit(), min(frames, _MOST_FRAMES)))

    def edit(self, changes: Mapping[Key, Input | None], *, keep_definitions: bool = True) -> Edit:
        """Puts inputs, and drops those given as None. On a `CompileError`, nothing has changed.

        With `keep_definitions`, an input that is not in the edit may not lose a definition that it uses. Without it,
        any state that would compile from scratch is accepted, as a restore needs.
        """
        units = {key: None if given is None else self._read(key, given) for key, given in changes.items()}
        names_before = len(self._namespace.sorts)
        swap = self.linker.swap(units)
        try:
            redefined = self.linker.redefined(swap) if swap.resorted or swap.table.former_entries else {}
            declared = self._to_validate(redefined) if redefined and self._namespace.table.entries else ()
            self._check(swap, names_before)
            if (redefined or swap.lost_code) and keep_definitions:
                blame.check_no_dangling_references(self.linker, swap, redefined)
            formulas = {key: self._compile(key) for key in self._affected(swap, redefined)}
            if clashes := self._namespace.inference.clashes:
                self._explain_clash(clashes[0], units)
        except CompileError as error:
            blamed = blame.blame_the_edit(self.linker, swap, error)
            self.linker.swap(swap.former)
            raise blamed from None
        return Edit(self._install(formulas), swap.resorted, frozenset(redefined), declared, swap)

    def undo(self, edit: Edit) -> Edit:
        """Takes back the latest edit. Undoing the result makes that edit again, with the same formulas."""
        swap = self.linker.swap(edit.swap.former)
        return replace(edit, recompiled=self._install(edit.recompiled), resorted=swap.resorted, swap=swap)

    def sets_sorts(self, keys: Iterable[Key]) -> bool:
        """Returns whether these inputs declare something, or a name would have another sort without them."""
        namespace, units = self._namespace, [self.linker.units[key] for key in keys]
        if any(unit.declares for unit in units):
            return True
        without = namespace.inference.sorts_without([unit.constraints for unit in units if unit.constraints])
        return any(
            sort not in (None, namespace.sorts.get(name)) and name not in namespace.declared
            for name, sort in without.items()
        )

    def _read(self, key: Key, given: Input) -> Unit:
        limits, unit = self._limits, Unit(key)
        if isinstance(given, Sorts):
            saved = {name: BasicSort(sort) for name, sort in given.sorts.items() if sort in BASIC_SORTS}
            unit.declares = UnitDeclarations(key, saved_sorts=saved)
            return unit
        text = ""
        if isinstance(given, Facts):
            unit = FactsUnit(key, given.values, limits)
        elif isinstance(given, Invariant):
            unit, text = InvariantUnit(key, given, limits), given.text
        elif not isinstance(given, Quantity) and given.lang == Lang.SETTINGS:
            self._settings_keys.add(key)
            unit = SettingsUnit(key, text := given.text, limits, is_quantity=False)
        elif isinstance(given, Quantity) or given.lang == Lang.PYEXPR:
            unit = ExpressionUnit(key, text := given.text, limits, isinstance(given, Quantity))
        else:
            unit = _BUNDLES[given.lang](key, text := given.text, limits)
        if 4 * len(text) > limits.item_bytes and len(text.encode(errors="surrogatepass")) > limits.item_bytes:
            problem = f"the text is longer than {limits.item_bytes:,} bytes"
            raise CompileError(key, Code.LIMIT, problem, "Split it into several items.", Place(1, 1))
        try:
            unit.read()
        except Refusal as refusal:
            raise unit.error(refusal) from None
        return unit

    def _check(self, swap: Swap, names_before: int) -> None:
        if swap.table.fault:
            raise swap.table.fault
        if len(self._namespace.sorts) > max(self._limits.session_names, names_before):
            problem = f"the session would have more than {self._limits.session_names:,} names"
            key = max(swap.former, key=lambda key: key in self.linker.units)
            raise CompileError(key, Code.LIMIT, problem, "Remove rules that are no longer needed, or use two sessions.")

    def _to_validate(self, redefined: Collection[str]) -> tuple[Declaration, ...]:
        """Returns the redefined SMT-LIB declarations in order, or raises on a cycle, which must lie among them."""
        entries = self._namespace.table.entries
        symbols = dict.fromkeys(symbol for symbol in redefined if symbol in entries and entries[symbol].is_smt2)
        ordered = self._namespace.in_order(symbols, within=symbols)
        return tuple(entries[symbol].declaration for symbol in ordered)

    def _affected(self, swap: Swap, redefined: Mapping[str, tuple[str, ...]]) -> Collection[Key]:
        """Returns the inputs to recompile. The changed ones come first, so that their errors are found first."""
        if not redefined and not swap.table.former_infos and not swap.relinked:
            return swap.former
        declared = self._namespace.declared
        loosened = [
            name
            for name, former in swap.table.former_infos.items()
            if former and (name not in declared or declared[name].bound != former.bound)
        ]
        readers = self.linker.readers_of(reference for references in redefined.values() for reference in references)
        return dict.fromkeys([*swap.former, *self.linker.users([*redefined, *loosened]), *readers, *swap.relinked])

    def _compile(self, key: Key) -> tuple[Formula, ...]:
        unit = self.linker.units.get(key)
        if unit is None:
            return ()
        try:
            return unit.compile(self._namespace)
        except Refusal as refusal:
            raise blame.with_sort_origins(self.linker, unit, refusal) from None
        except CodeRefusal as refusal:
            raise unit.code_error(refusal) from None
        except RecursionError:
            raise unit.error(past_limit("the text is nested too deeply", "Split it into several rules.")) from None

    def _explain_clash(self, name: str, changed: Container[Key]) -> None:
        # Lowering gives the exact place, and the best hint.
        for key in self.linker.users([name]):
            self._compile(key)
        raise blame.kind_clash(self.linker, name, changed)

    def _install(self, formulas: Mapping[Key, tuple[Formula, ...]]) -> dict[Key, tuple[Formula, ...]]:
        former = {}
        for key, new in formulas.items():
            former[key] = self._formulas.pop(key, ())
            if new:
                self._formulas[key] = new
        return former

    def formulas(self, key: Key) -> tuple[Formula, ...]:
        """Returns an input's formulas, which are the same objects until it is recompiled."""
        return self._formulas.get(key, ())

    def plain_facts(self, key: Key, facts: Facts) -> tuple[Formula, ...] | None:
        """Compiles facts without an edit, or returns None. The formulas last while their names keep their sorts."""
        return plain_facts(key, facts.values, self._namespace)

    def names(self) -> Collection[str]:
        """Returns the names of the free constants."""
        return self._namespace.sorts.keys()

    def sort_of(self, name: str) -> Sort | None:
        if sort := self._namespace.sorts.get(name):
            return sort
        drawn_by = self._namespace.drawn_by.get(name)
        return hidden_sort(name) if drawn_by is None else drawn_by.draws[name]

    def find_names(self, text: str) -> list[str]:
        """Returns the known name that this text spells, with or without bars, or else the fields of that record."""
        name = text if text in self._namespace.sorts else parse_name(text, self._limits) or text.strip("|")
        return [leaf for leaf in self._namespace.leaves(name) if leaf in self._namespace.sorts]

    def is_declared(self, name: str) -> bool:
        return name in self._namespace.declared

    def is_tracked(self, name: str) -> bool:
        """Returns whether a tracked file gives the name its value, so that its sort is no guess."""
        units = map(self.linker.units.get, self._settings_keys)
        return any(isinstance(unit, SettingsUnit) and name in unit.constraints.names for unit in units)

    def int_by_default(self, name: str) -> bool:
        if self.sort_of(name) is not INT or self.is_declared(name) or self._namespace.inference.is_whole(name):
            return False
        return not self.is_tracked(name)

    def users(self, name: str) -> Collection[Key]:
        """Returns the inputs whose formulas depend on the name, also through definitions."""
        table = self._namespace.table
        symbols = [name, *table.dependents([name])]
        references = [reference for symbol in symbols for reference in table.references_to(symbol)]
        keys = [*self.linker.users(symbols), *self.linker.readers_of(references), *table.bounds.get(name, ())]
        return dict.fromkeys(keys)

    def declarations_for(
        self, what: Formula | Declaration | Sort | str, skip: Container[str] = ()
    ) -> list[Declaration]:
        """Returns the declarations that Z3 needs before it can read `what`, dependencies first. A `str` is a symbol."""
        namespace = self._namespace
        if isinstance(what, Formula):
            needed = namespace.resolved(self.linker.units[what.key].references)
        elif isinstance(what, Declaration):
            needed = namespace.uses(what.symbols[0])
        else:
            # A basic sort is never a symbol here, even if a rule has a name that is spelled like one.
            text = str(what)
            is_symbol = text not in BASIC_SORTS or text in namespace.table.entries
            needed = namespace.resolved([text, *sort_references(parse_sort(text))] if is_symbol else [])
        return [namespace.declaration(symbol) for symbol in namespace.in_order(needed, skip)]

    def all_declarations(self) -> list[Declaration]:
        namespace = self._namespace
        symbols = namespace.in_order(sorted({*namespace.table.entries, *namespace.sorts}))
        return [namespace.declaration(symbol) for symbol in symbols]

    def conditions(self, key: Key) -> tuple[tuple[str, Formula], ...]:
        """Returns the text of each implication's condition in a rule, with a formula that it is reached and true."""
        unit = self.linker.units.get(key)
        return unit.conditions(self._namespace) if isinstance(unit, ExpressionUnit) else ()

    def settings(self, key: Key) -> frozenset[str]:
        """Returns the names that a rule sets with `name == constant`, `flag` or `not flag`, alone or under `and`."""
        unit = self.linker.units.get(key)
        return unit.settings(self._namespace) if isinstance(unit, ExpressionUnit) else frozenset()

    def without_settings(self, key: Key, names: Collection[str]) -> tuple[Formula, ...]:
        unit = self.linker.units.get(key)
        if isinstance(unit, ExpressionUnit) and not self.settings(key).isdisjoint(names):
            return unit.without_settings(self._namespace, names)
        return self.formulas(key)

    def relaxed(self, formula: Formula, names: frozenset[str]) -> Formula:
        """Recompiles the formula with these names as Real. Returns it unchanged if that is not possible."""
        unit, current = self.linker.units.get(formula.key), self.formulas(formula.key)
        if not isinstance(unit, ExpressionUnit | FactsUnit) or unit.constraints is None or formula not in current:
            return formula
        if not (relaxed := names.intersection(unit.constraints.names)):
            return formula
        scope, terms = copy.copy(self._namespace), self._namespace.terms
        scope.terms = {name: terms[name] for name in (*unit.constraints.names, *formula.names) if name in terms}
        scope.terms |= {name: Term("var", (name,), REAL) for name in relaxed}
        scope.sorts = {name: term.sort for name, term in scope.terms.items() if name in scope.sorts}
        try:
            return unit.compile(scope)[current.index(formula)]
        except (Refusal, CodeRefusal):
            return formula
