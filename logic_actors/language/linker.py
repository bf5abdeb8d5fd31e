"""Replaces compilation units, and updates the symbol table, the inferred sorts and the indexes to match."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from logic_actors.language.inputs import Key
from logic_actors.language.sorts.constraints import SortConstraints
from logic_actors.language.sorts.namespace import Namespace, Resorted
from logic_actors.language.sorts.symbol_table import TableChange
from logic_actors.language.symbols import CALL, discard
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
        old = [unit.declares for unit in going if unit.declares]
        new = [unit.declares for unit in coming if unit.declares]
        table = namespace.table.swap(old, new) if old or new else _NO_TABLE_CHANGE
        if table.former_infos:
            # Constraints cover undeclared names only, so they are collected again where a declaration changed.
            keys = (*self.users(table.former_infos), *self.readers_of(table.former_infos))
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
        return Swap(former, table, resorted, new_names, new_strings)

    def _detach(self, unit: Unit) -> SortConstraints | None:
        for reference in unit.references:
            discard(self.readers, reference, unit.key)
        if unit.constraints:
            self.namespace.inference.remove(unit.constraints)
        return unit.constraints

    def _attach(self, unit: Unit, new_strings: list[tuple[str, str]]) -> None:
        self.units[unit.key] = unit
        unit.collect_constraints(self.namespace.declared)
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
