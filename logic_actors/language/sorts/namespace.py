"""Every symbol of a program, declared or inferred, and how they depend on each other."""

import re
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from weakref import WeakValueDictionary

from logic_actors.errors import Code
from logic_actors.language.errors import CompileError, describe, quote
from logic_actors.language.formulas import Declaration
from logic_actors.language.python.scopes import words_in
from logic_actors.language.python.types import ScalarType, Type
from logic_actors.language.smtlib.references import THEORY_CONSTANTS
from logic_actors.language.sorts.entries import SymbolEntry, declare_constant
from logic_actors.language.sorts.inference import Inference
from logic_actors.language.sorts.symbol_table import IMPLIED, SymbolTable
from logic_actors.language.symbols import CALL, SORT, SymbolInfo, SymbolKind, prefixes, root_of
from logic_actors.language.terms import BasicSort, SmtSort, Sort, Term
from logic_actors.language.typed.library import Library
from logic_actors.language.typed.sorts import FlatSort, pieces
from logic_actors.language.typed.variables import Variables

_SORT_WORD = re.compile(r"\|([^|]*)\||([^\s()|]+)")

Resorted = dict[str, tuple[Sort | None, Sort | None]]


class Namespace:
    def __init__(self) -> None:
        self.table = SymbolTable()
        self.inference = Inference()
        self.library = Library()
        self.drawn_by: WeakValueDictionary[str, Variables] = WeakValueDictionary()
        """For each hidden variable of a stub, what knows its sort, for as long as its formula lives."""
        self.declared: Mapping[str, SymbolInfo] = self.table.infos
        self.terms: dict[str, Term] = {}
        """The term for each name, declared or not, and for each defined constant and constructor."""
        self.sorts: dict[str, Sort] = {}
        """The sort of each free constant."""
        self._with_smt_sort: dict[str, None] = {}
        """The undeclared names that were inferred to have an `SmtSort`."""

    def settle(self, redeclared: Iterable[str]) -> Resorted:
        """Brings `terms` and `sorts` up to date with the table and the constraints."""
        inferred, resorted = self.inference.settle(), Resorted()
        for symbol in redeclared:
            inferred.setdefault(symbol, None)
            self.terms.pop(symbol, None)
            self._with_smt_sort.pop(symbol, None)
        for name, sort in inferred.items():
            if info := self.declared.get(name):
                sort = info.sort if info.kind is SymbolKind.CONSTANT else None
                if info.sort and info.kind in (SymbolKind.DEFINED, SymbolKind.CONSTRUCTOR) and name not in self.terms:
                    self.terms[name] = Term("apply", (name,), info.sort)
            before = self.sorts.get(name)
            if sort is None:
                if before is not None:
                    del self.sorts[name]
                    if info is None:
                        self.terms.pop(name, None)
                    self._with_smt_sort.pop(name, None)
            elif sort != before or name not in self.terms:
                self.sorts[name] = sort
                self.terms[name] = Term("var", (name,), sort)
                self._with_smt_sort.pop(name, None)
                if info is None and isinstance(sort, SmtSort):
                    self._with_smt_sort[name] = None
            if sort != before:
                resorted[name] = (before, sort)
        return resorted

    def is_code(self, name: str) -> bool:
        """Whether the name starts with one that a Python bundle defines."""
        root = root_of(name)
        return root in self.library.owners and (name == root or name not in self.table.entries)

    def is_explicit(self, name: str) -> bool:
        """Whether a text declares the name, rather than passing it to an annotated parameter."""
        return name in self.table.entries and not self.table.entries[name].canonical.startswith(IMPLIED)

    def typed_part(self, name: str) -> str | None:
        """Returns the declared name that this one is or starts with, unless it is simply a scalar.

        That is `order` for `order.due`, `order.coupon` for itself if it is optional, and None for `order.total`.
        """
        found = None
        for prefix in prefixes(name) if self.table.annotated else ():
            if (entry := self.table.entries.get(prefix)) is None:
                continue
            if entry.annotation is None:
                return prefix if found and prefix != name else None
            found = prefix
            if self.declared[prefix].kind is not SymbolKind.RECORD:
                break
        return found

    def leaves(self, name: str) -> list[str]:
        """Returns the free constants that make up a record or tuple, or the name itself if it is none."""
        info = self.declared.get(name)
        if info is None or info.kind is not SymbolKind.RECORD:
            return [name]
        parts = pieces(name, info.sort.type) if isinstance(info.sort, FlatSort) else ()
        return [part for part, _ in parts if part in self.declared and self.declared[part].kind is SymbolKind.CONSTANT]

    def type_of(self, name: str) -> Type | None:
        """Returns a name's Python type, if it has one. Raises a `CodeRefusal` if its declaration cannot be read."""
        entry, info = self.table.entries.get(name), self.declared.get(name)
        if entry and entry.annotation:
            return self.library.types(entry.annotation)[name]
        sort = self.sorts.get(name) if info is None else info.sort if info.kind is SymbolKind.CONSTANT else None
        return ScalarType(sort) if isinstance(sort, BasicSort) else None

    def words_of(self, name: str) -> Collection[str]:
        """Returns the names in the annotation that gave a name its type."""
        entry = self.table.entries.get(name)
        return words_in(entry.annotation.node) if entry and entry.annotation else ()

    def inferred_over(self, symbols: Container[str]) -> list[str]:
        """Returns the undeclared names whose sort is built from one of these symbols."""
        return [
            name for name in self._with_smt_sort if any(part in symbols for part in sort_references(self.sorts[name]))
        ]

    def resolve(self, reference: str) -> str | None:
        """Returns the symbol that a reference in SMT-LIB text means, or None if it is built in or unknown."""
        symbol = reference.removeprefix(CALL)
        entry = self.table.entries.get(symbol)
        if symbol != reference:
            return symbol if (entry.is_callable(symbol) if entry else symbol in self._with_smt_sort) else None
        if symbol in THEORY_CONSTANTS:
            return symbol if entry and entry.is_smt2 else None
        return symbol if entry or symbol in self.sorts else None

    def constants_under(self, references: Iterable[str]) -> frozenset[str]:
        """Returns the free constants among these references, and those that their definitions reach."""
        constants, seen, waiting = set(), set[SymbolEntry](), list(references)
        while waiting:
            symbol = self.resolve(waiting.pop())
            if symbol in self.sorts:
                constants.add(symbol)
            elif symbol is not None and (entry := self.table.entries[symbol]) not in seen:
                seen.add(entry)
                waiting += entry.references
        return frozenset(constants)

    def constructors(self, sort: Sort) -> Collection[str]:
        entry = next(filter(None, map(self.table.entries.get, sort_references(sort))), None)
        wanted = SymbolInfo(SymbolKind.CONSTRUCTOR, sort)
        return [symbol for symbol in (entry.signatures if entry else ()) if self.declared.get(symbol) == wanted]

    def declaration(self, symbol: str) -> Declaration:
        if entry := self.table.entries.get(symbol):
            return entry.declaration
        return Declaration(declare_constant(symbol, self.sorts[symbol]), (symbol,), None)

    def uses(self, symbol: str) -> Iterator[str]:
        """Yields the symbols that this one's declaration uses."""
        entry = self.table.entries.get(symbol)
        return self.resolved(entry.references if entry else sort_references(self.sorts[symbol]))

    def resolved(self, references: Iterable[str]) -> Iterator[str]:
        # Sorted, so that Z3 sees the same text in every process.
        return iter(sorted(symbol for reference in references if (symbol := self.resolve(reference)) is not None))

    def in_order(self, symbols: Iterable[str], skip: Container[str] = (), within: Container[str] = ()) -> list[str]:
        """Returns one symbol for each declaration that these need, their own included, dependencies first. It leaves
        out the symbols in `skip` and, if `within` has any, those outside it."""
        ordered: list[str] = []
        done: set[str] = set()
        path: dict[str, None] = {}
        stack = [iter(symbols)]
        while stack:
            symbol = next(stack[-1], None)
            if symbol is None:
                stack.pop()
                if path:
                    ordered.append(finished := path.popitem()[0])
                    entry = self.table.entries.get(finished)
                    done.update(entry.signatures if entry else (finished,))
            elif symbol in path:
                raise self._cycle(symbol, next(reversed(path)))
            elif symbol not in done and symbol not in skip and (not within or symbol in within):
                path[symbol] = None
                stack.append(self.uses(symbol))
        return ordered

    def _cycle(self, symbol: str, through: str) -> CompileError:
        entry = self.table.entries[symbol]
        problem = f"{quote(symbol.removeprefix(SORT))} is defined in terms of itself"
        if through != symbol:
            problem += f", through {quote(through.removeprefix(SORT))} in {describe(self.table.holder(through))}"
        hint = "Recursion needs one command: `define-fun-rec`, `define-funs-rec` or `declare-datatypes`."
        return CompileError(entry.key, Code.PARSE_ERROR, problem, hint, entry.place)


def sort_references(sort: Sort) -> list[str]:
    words = _SORT_WORD.findall(sort.text) if isinstance(sort, SmtSort) else ()
    return [SORT + (quoted or plain) for quoted, plain in words]
