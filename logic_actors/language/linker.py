"""Replaces compilation units, and updates the symbol table, the inferred sorts and the indexes to match."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from logic_actors.language.inputs import Key
from logic_actors.language.sorts.constraints import SortConstraints
from logic_actors.language.sorts.namespace import Namespace, Resorted
from logic_actors.language.sorts.symbol_table import TableChange
from logic_actors.language.symbols import CALL, CODE, ROOT, discard
from logic_actors.language.terms import BASIC_SORTS
from logic_actors.language.typo_index import TypoIndex
from logic_actors.language.units.base import Unit

_NO_TABLE_CHANGE = TableChange()
_PLAIN = BASIC_SORTS | {None}


@dataclass(slots=True)
class Swap:
    former: dict[Key, Unit | None]
    table: TableChange
    resorted: Resorted
    new_names: list[str]
    """The constants, free or defined, that did not exist before."""
    new_strings: list[tuple[str, str]]
    relinked: Collection[Key]
    """The other inputs that reach Python code which changed, or whose names now start with another kind of symbol."""
    lost_code: list[str]
    """The names that Python bundles no longer define."""


class Linker:
    def __init__(self) -> None:
        self.units: dict[Key, Unit] = {}
        self.namespace = Namespace()
        self.typo_index = TypoIndex(self.namespace.terms)
        self.readers: dict[str, dict[Key, None]] = {}
        """For each reference, the units that use it outside their declarations."""

    def swap(self, units: Mapping[Key, Unit | None]) -> Swap:
        """Installs and removes units. It never raises: the caller looks for errors, and swaps `former` back to undo."""
        namespace, typo_index = self.namespace, self.typo_index
        former = {key: self.units.pop(key, None) for key in units}
        going, coming = list(filter(None, former.values())), list(filter(None, units.values()))
        relinked, lost_code = self._swap_code(going, coming)
        table = self._swap_declarations(going, coming, relinked)
        if table.former_infos or relinked:
            # Constraints cover undeclared names only, so they are collected again where a declaration changed.
            keys = (*self.users(table.former_infos), *self.readers_of(table.former_infos), *relinked)
            others = [self.units[key] for key in dict.fromkeys(keys) if key not in units]
            going += others
            coming += others

        stale = [constraints for unit in going if (constraints := self._detach(unit)) and constraints.strings]
        new_strings: list[tuple[str, str]] = []
        for unit in coming:
            self._attach(unit, new_strings)
        for constraints in stale:
            typo_index.remove_strings(constraints)

        was_named = {symbol: symbol in namespace.terms for symbol in table.former_infos}
        resorted = namespace.settle(table.former_infos)
        for name, (before, _) in resorted.items():
            was_named.setdefault(name, before is not None)
        new_names = []
        for name, existed in was_named.items():
            if existed and name not in namespace.terms:
                typo_index.remove_name(name)
            elif not existed and name in namespace.terms:
                typo_index.add_name(name)
                new_names.append(name)
        return Swap(former, table, resorted, new_names, new_strings, relinked, lost_code)

    def _swap_code(self, going: list[Unit], coming: list[Unit]) -> tuple[dict[Key, None], list[str]]:
        """Replaces Python bundles. Returns the inputs that this may give another meaning, and the names that went."""
        library = self.namespace.library
        old, new = ([unit.outline for unit in side if unit.outline] for side in (going, coming))
        if not old and not new:
            return {}, []
        changed, toggled = library.swap(old, new)
        keys = [*self._reaching(changed), *self.users(toggled), *self.readers_of(ROOT + name for name in toggled)]
        return dict.fromkeys(keys), [name for name in toggled if name not in library.owners]

    def _swap_declarations(self, going: list[Unit], coming: list[Unit], relinked: dict[Key, None]) -> TableChange:
        """Updates the symbol table, and adds to `relinked`. What calls imply is last, as it yields to the rest."""
        namespace, change = self.namespace, _NO_TABLE_CHANGE
        for implies in (False, True):
            keys = (*relinked, *self.users(change.former_entries)) if namespace.library.owners else relinked
            others = [self.units[key] for key in dict.fromkeys(keys) if key in self.units]
            old = [unit.declares for unit in (*going, *others) if unit.implies is implies and unit.declares]
            new = []
            for unit in (*coming, *others):
                if unit.implies is implies:
                    unit.declare(namespace)
                    new += [unit.declares] if unit.declares else []
            if old or new:
                step = namespace.table.swap(old, new)
                change = change.then(step)
                roots = self.readers_of(ROOT + name for name in step.former_entries)
                relinked |= dict.fromkeys([*roots, *self._reaching([*step.former_entries, *step.former_infos])])
        return change

    def _reaching(self, names: Iterable[str]) -> list[Key]:
        return self.readers_of(CODE + name for name in self.namespace.library.reaching(names))

    def _detach(self, unit: Unit) -> SortConstraints | None:
        for reference in unit.references:
            discard(self.readers, reference, unit.key)
        if unit.constraints:
            self.namespace.inference.remove(unit.constraints)
        return unit.constraints

    def _attach(self, unit: Unit, new_strings: list[tuple[str, str]]) -> None:
        self.units[unit.key] = unit
        unit.collect_constraints(self.namespace)
        for reference in unit.references:
            self.readers.setdefault(reference, {})[unit.key] = None
        if unit.constraints:
            self.namespace.inference.add(unit.constraints)
            if unit.constraints.strings:
                self.typo_index.add_strings(unit.constraints, new_strings)

    def redefined(self, swap: Swap) -> dict[str, tuple[str, ...]]:
        """Returns the symbols whose declaration Z3 must forget, each with the references that resolve to it or did."""
        namespace, table, former = self.namespace, self.namespace.table, swap.table.former_entries
        found = {symbol: table.references_to(symbol, entry) for symbol, entry in former.items()}
        inferred = {
            name: (name,) if old in _PLAIN and new in _PLAIN else (name, CALL + name)
            for name, (old, new) in swap.resorted.items()
            if name not in found or {old, new} - _PLAIN
        }
        if former:
            inferred |= {name: (name, CALL + name) for name in namespace.inferred_over(former)}
        if inferred and table.built_on:
            for symbol in table.dependents(reference for references in inferred.values() for reference in references):
                found.setdefault(symbol, table.references_to(symbol))
        return found | inferred

    def users(self, names: Iterable[str]) -> list[Key]:
        mentions = self.namespace.inference.mentions
        return [constraints.key for name in names for constraints in mentions.get(name, ())]

    def readers_of(self, references: Iterable[str]) -> list[Key]:
        return [key for reference in references for key in self.readers.get(reference, ())]
