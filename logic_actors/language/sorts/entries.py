"""The symbol table's entries, and the SMT-LIB spelling of a constant's declaration."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from logic_actors.language.errors import Place
from logic_actors.language.formulas import Declaration
from logic_actors.language.inputs import Key
from logic_actors.language.smtlib.declarations import Signature
from logic_actors.language.smtlib.lexer import spell_symbol
from logic_actors.language.symbols import SORT, SymbolKind
from logic_actors.language.terms import BASIC_SORTS, Sort, TypedSort
from logic_actors.language.typed.library import Annotation

_STRING_OR_SYMBOL = re.compile(r'"[^"]*"|\|((?:[^|\\]|\\.)*)\|')
_ESCAPE = re.compile(r"\\(.)")


@dataclass(eq=False, slots=True)
class SymbolEntry:
    key: Key
    declaration: Declaration
    signatures: Mapping[str, Signature]
    canonical: str
    references: frozenset[str] = frozenset()
    is_smt2: bool = True
    sort: TypedSort | None = None
    annotation: Annotation | None = None
    """The declaration that it comes from, if its type is no scalar."""

    @property
    def place(self) -> Place:
        return Place(self.declaration.line, self.declaration.column)

    def is_callable(self, symbol: str) -> bool:
        """Whether `(symbol ...)` can refer to this entry. Z3 lets an array be applied like a function."""
        kind, result, _ = self.signatures[symbol]
        is_plain = (
            kind in (SymbolKind.CONSTANT, SymbolKind.DEFINED) and isinstance(result, str) and result in BASIC_SORTS
        )
        return not is_plain and self.is_smt2 and not symbol.startswith(SORT)


def constant_entry(key: Key, name: str, sort: Sort, place: Place) -> SymbolEntry:
    """Returns the entry for a Python-style declaration such as `name: int`."""
    declaration = Declaration(declare_constant(name, sort), (name,), key, *place)
    canonical = f"(declare-fun {spell_symbol(name)} () {sort})"
    return SymbolEntry(key, declaration, {name: Signature(SymbolKind.CONSTANT, str(sort))}, canonical, is_smt2=False)


def declare_constant(name: str, sort: Sort) -> str:
    return f"(declare-const |{_legal(name)}| {sort})"


def with_legal_symbols(printed: str) -> str:
    """Respells the names in a term that Z3 printed, so that they match `declare_constant`."""

    def respell(match: re.Match[str]) -> str:
        return match[0] if match[1] is None else "|" + _legal(_ESCAPE.sub(r"\1", match[1])) + "|"

    return _STRING_OR_SYMBOL.sub(respell, printed)


def _legal(name: str) -> str:
    """Percent-encodes the bars and backslashes of a subscript. Z3 prints them escaped, but cannot read that."""
    return name.removeprefix("|").replace("\\", "%5C").replace("|", "%7C")
