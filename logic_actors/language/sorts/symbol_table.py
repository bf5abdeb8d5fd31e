"""The symbol table, which merges the declarations of all inputs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from logic_actors.errors import Code
from logic_actors.language.errors import CompileError, Place, describe, quote
from logic_actors.language.inputs import Key
from logic_actors.language.smtlib.lexer import Group, Literal, Sexp, spell
from logic_actors.language.sorts.entries import SymbolEntry
from logic_actors.language.symbols import CALL, SORT, DeclaredBound, SymbolInfo, SymbolKind, discard
from logic_actors.language.terms import Sort, Value, parse_sort

IMPLIED = "~"
"""Starts the canonical form of a declaration that only follows from a call, and so sorts after any that is written."""

_LARGEST_SORT = 5000
_FLOATS = {"Float16": "5 11", "Float32": "8 24", "Float64": "11 53", "Float128": "15 113"}
_DECLARE_ONCE = "Declare it once, or the same way in both."


class AllowedValues(NamedTuple):
    values: Sequence[Value]
    place: Place


class UnitDeclarations(NamedTuple):
    """The declarations that one input adds to the table."""

    key: Key
    entries: Sequence[SymbolEntry] = ()
    bounds: Mapping[str, AllowedValues] = {}
    saved_sorts: Mapping[str, Sort] = {}


@dataclass
class TableChange:
    former_infos: dict[str, SymbolInfo | None] = field(default_factory=dict)
    """What was known before of each symbol whose `SymbolInfo` changed."""
    former_entries: dict[str, SymbolEntry | None] = field(default_factory=dict)
    """The former entry of each symbol that is now declared differently, or that depends on one that is."""
    fault: CompileError | None = None

    def then(self, later: "TableChange") -> "TableChange":
        infos, entries = later.former_infos | self.former_infos, later.former_entries | self.former_entries
        return TableChange(infos, entries, self.fault or later.fault)


class _TooLarge(Exception):
    pass


class SymbolTable:
    """Accepts any declarations and reports errors in a `TableChange`, so that a refused edit can be swapped back."""

    def __init__(self) -> None:
        self.infos: dict[str, SymbolInfo] = {}
        self.entries: dict[str, SymbolEntry] = {}
        """For each symbol, one of the entries that declare it."""
        self.built_on: dict[str, dict[SymbolEntry, None]] = {}
        """For each reference, the entries that use it."""
        self._holders: dict[str, dict[str, dict[SymbolEntry, None]]] = {}
        self.bounds: dict[str, dict[Key, AllowedValues]] = {}
        self._saved: dict[str, dict[Key, Sort]] = {}
        self.annotated = 0
        """How many entries have an annotation. With none, no name needs a second look."""
        self._steps = 0

    def swap(self, old: Iterable[UnitDeclarations], new: Iterable[UnitDeclarations]) -> TableChange:
        touched: dict[str, object] = {}
        for declares in old:
            self._remove(declares)
            touched |= _symbols(declares)
        for declares in new:
            self._add(declares)
            touched |= _symbols(declares)
        change = TableChange()
        for symbol in touched:
            former, ways = self.entries.pop(symbol, None), self._holders.get(symbol)
            if ways:
                self.entries[symbol] = next(iter(ways[min(ways)]))
            if (former and former.canonical) != (ways and min(ways)):
                change.former_entries[symbol] = former
        changed = change.former_entries
        for symbol in self.dependents([ref for s, former in changed.items() for ref in self.references_to(s, former)]):
            changed.setdefault(symbol, self.entries[symbol])
        for symbol in {**touched, **changed}:
            before, info = self.infos.pop(symbol, None), self._info(symbol, change)
            if info and info.kind is not SymbolKind.SORT:
                self.infos[symbol] = info
            if before != self.infos.get(symbol):
                change.former_infos[symbol] = before
        return change

    def references_to(self, symbol: str, former: SymbolEntry | None = None) -> tuple[str, ...]:
        """Returns the references that resolve to this symbol, or did under its former entry."""
        is_callable = any(entry and entry.is_callable(symbol) for entry in (former, self.entries.get(symbol)))
        return (symbol, CALL + symbol) if is_callable else (symbol,)

    def dependents(self, references: Iterable[str]) -> list[str]:
        """Returns the symbols whose declarations use any of these references, directly or not."""
        found: dict[str, None] = {}
        seen: set[SymbolEntry] = set()
        waiting = list(references)
        while waiting:
            for entry in self.built_on.get(waiting.pop(), ()):
                if entry not in seen:
                    seen.add(entry)
                    found |= dict.fromkeys(entry.signatures)
                    waiting += [reference for symbol in entry.signatures for reference in self.references_to(symbol)]
        return list(found)

    def holder(self, symbol: str) -> Key:
        return self.entries[symbol].key if symbol in self.entries else min(self._saved[symbol])

    def _add(self, declares: UnitDeclarations) -> None:
        for entry in declares.entries:
            self.annotated += entry.annotation is not None
            for symbol in entry.signatures:
                self._holders.setdefault(symbol, {}).setdefault(entry.canonical, {})[entry] = None
            for reference in entry.references:
                self.built_on.setdefault(reference, {})[entry] = None
        for name, allowed in declares.bounds.items():
            self.bounds.setdefault(name, {})[declares.key] = allowed
        for name, sort in declares.saved_sorts.items():
            self._saved.setdefault(name, {})[declares.key] = sort

    def _remove(self, declares: UnitDeclarations) -> None:
        for entry in declares.entries:
            self.annotated -= entry.annotation is not None
            for symbol in entry.signatures:
                discard(self._holders[symbol], entry.canonical, entry)
                if not self._holders[symbol]:
                    del self._holders[symbol]
            for reference in entry.references:
                discard(self.built_on, reference, entry)
        for name in declares.bounds:
            discard(self.bounds, name, declares.key)
        for name in declares.saved_sorts:
            discard(self._saved, name, declares.key)

    def _info(self, symbol: str, change: TableChange) -> SymbolInfo | None:
        if symbol not in self._holders:
            saved = self._saved.get(symbol)
            return SymbolInfo(SymbolKind.CONSTANT, saved[min(saved)]) if saved else None
        ways = self._holders[symbol]
        written = [next(iter(entries)) for way, entries in ways.items() if not way.startswith(IMPLIED)]
        first, *others = written or [self.entries[symbol]]
        info = self._resolve(first, symbol, change)
        for other in others:
            # Only plain declarations can be the same in spite of their text, through a sort's alias.
            is_plain = all(entry.canonical.startswith("(declare-fun ") for entry in (first, other))
            if not is_plain or self._resolve(other, symbol, change) != info:
                new, old = (self._shown(entry, symbol, change) for entry in (other, first))
                problem = (
                    f"{quote(symbol.removeprefix(SORT))} is declared as {new}, but as {old} in {describe(first.key)}"
                )
                change.fault = CompileError(other.key, Code.PARSE_ERROR, problem, _DECLARE_ONCE, other.place)
        return info._replace(bound=self._bound(symbol, change)) if symbol in self.bounds else info

    def _shown(self, entry: SymbolEntry, symbol: str, change: TableChange) -> str:
        info = self._resolve(entry, symbol, change)
        return str(info.sort) if info.kind is SymbolKind.CONSTANT or entry.sort else quote(entry.declaration.command)

    def _bound(self, name: str, change: TableChange) -> DeclaredBound:
        bounds = self.bounds[name]
        (first_key, first), *others = bounds.items()
        for key, other in others:
            if not same_values(first.values, other.values):
                problem = f"{quote(name)} is declared with other values in {describe(first_key)}"
                change.fault = CompileError(key, Code.PARSE_ERROR, problem, _DECLARE_ONCE, other.place)
        return DeclaredBound(bounds[min(bounds)].values, min(bounds).id)

    def _resolve(self, entry: SymbolEntry, symbol: str, change: TableChange) -> SymbolInfo:
        kind, result, parameters = entry.signatures[symbol]
        if result is None or kind is SymbolKind.SORT:
            return SymbolInfo(kind, entry.sort)
        try:
            self._steps = 0
            sorts = [parse_sort(self._expand(sort, {})) for sort in (result, *parameters)]
            return SymbolInfo(kind, sorts[0], tuple(sorts[1:]))
        except _TooLarge:
            problem = f"the sort of {quote(symbol)} has more than {_LARGEST_SORT:,} parts once expanded"
            change.fault = CompileError(entry.key, Code.LIMIT, problem, "Use a simpler sort.", entry.place)
            return SymbolInfo(SymbolKind.GENERIC)

    def _expand(self, sexp: Sexp, arguments: Mapping[str, str]) -> str:
        """Returns the sort's canonical spelling, with aliases expanded."""
        self._steps += 1
        if self._steps > _LARGEST_SORT:
            raise _TooLarge
        head, *rest = sexp if isinstance(sexp, Group) and sexp else [sexp]
        if isinstance(head, Group | Literal) or head == "_":
            return spell(sexp)
        if head in arguments and not rest:
            self._steps += len(arguments[head]) // 8
            return arguments[head]
        parts = [self._expand(part, arguments) for part in rest]
        if entry := self.entries.get(SORT + head):
            _, body, parameters = entry.signatures[SORT + head]
            if body is not None and len(parameters) == len(parts):
                return self._expand(body, dict(zip(map(str, parameters), parts, strict=True)))
        elif head in _FLOATS:
            return f"(_ FloatingPoint {_FLOATS[head]})"
        return f"({spell(head)} {' '.join(parts)})" if parts else spell(head)


def same_values(one: Sequence[Value], other: Sequence[Value]) -> bool:
    if isinstance(one, range) and isinstance(other, range):
        return one in (other, other[::-1])
    listed, rest = (other, one) if isinstance(one, range) else (one, other)
    return set(listed) == set(rest[: len(listed) + 1])


def _symbols(declares: UnitDeclarations) -> dict[str, object]:
    return {**{symbol: None for entry in declares.entries for symbol in entry.signatures}, **declares.saved_sorts}
