"""Compiles an SMT-LIB text: its declarations go to the symbol table, and its assertions become one formula."""

import re
from dataclasses import replace

from logic_actors.language.errors import Lines, Place, Refusal, past_limit, quote, unsupported
from logic_actors.language.formulas import Declaration, Formula
from logic_actors.language.inputs import Key
from logic_actors.language.smtlib.declarations import DECLARING, Signature, read_declaration
from logic_actors.language.smtlib.lexer import Command, split
from logic_actors.language.smtlib.references import References
from logic_actors.language.sorts.entries import SymbolEntry
from logic_actors.language.sorts.namespace import Namespace
from logic_actors.language.sorts.symbol_table import UnitDeclarations
from logic_actors.language.symbols import CALL, SORT, SymbolKind
from logic_actors.language.terms import TypedSort
from logic_actors.language.units.base import Unit
from logic_actors.limits import Limits
from logic_actors.text import nearest

_FORWARDED = frozenset({"assert", *DECLARING})
_IGNORED = frozenset({"set-logic", "set-option", "set-info"})


class ScriptUnit(Unit):
    __slots__ = ("_limits", "_script", "_text")

    def __init__(self, key: Key, text: str, limits: Limits) -> None:
        super().__init__(key)
        self._text = text
        self._limits = limits
        self._script = ""

    def read(self) -> None:
        commands = []
        for command in split(self._text, self._limits, _FORWARDED):
            if command.name in _FORWARDED:
                commands.append(command)
            elif command.name not in _IGNORED:
                raise _refuse(command)
        lines, entries, terms = Lines(self._text), [], 0
        assertions = [command for command in commands if command.name == "assert"]
        used = References(label for command in assertions for _, _, label in command.labels)
        for command in commands:
            if command.name != "assert":
                references = References(label for _, _, label in command.labels)
                entries.append(self._entry(command, references, lines.place(command.body.at)))
                terms += references.terms
            elif len(command.body) == 2:
                used.term(command.body[1])
            else:
                raise Refusal("`assert` takes one term", "Write it as `(assert (> x 0))`.", command.body.at)
            if terms + used.terms > self._limits.expanded_terms:
                problem = f"the text has more than {self._limits.expanded_terms:,} terms"
                raise past_limit(problem, "Split it into several items.", command.body.at)
        self.declares = UnitDeclarations(self.key, _share_overloaded(entries)) if entries else None
        self.references = frozenset(used.found)
        self._script = self._lay_out(assertions, used.used_labels, lines)

    def _entry(self, command: Command, references: References, place: Place) -> SymbolEntry:
        signatures, canonical, is_recursive = read_declaration(command, references)
        if is_recursive:
            references.found -= {prefix + symbol for symbol in signatures for prefix in ("", CALL)}
        text = command.text_for_z3(self._text, references.used_labels)
        declaration = Declaration(text, tuple(signatures), self.key, *place, is_recursive)
        return SymbolEntry(self.key, declaration, signatures, canonical, frozenset(references.found))

    def _lay_out(self, assertions: list[Command], labels: set[str], lines: Lines) -> str:
        """Joins the assertions, each at its own line and column, so that Z3's messages point into the user's text."""
        pieces, at = [], Place(1, 1)
        for command in assertions:
            start = lines.place(command.body.at)
            gap = "\n" * (start.line - at.line) + " " * (start.column - (at.column if start.line == at.line else 1))
            pieces += [gap, command.text_for_z3(self._text, labels)]
            at = lines.place(command.end)
        return "".join(pieces)

    def compile(self, scope: Namespace) -> tuple[Formula, ...]:
        if not self._script:
            return ()
        names = scope.constants_under(self.references)
        for name in sorted(names) if scope.table.annotated else ():
            if isinstance(sort := scope.sorts[name], TypedSort):
                problem = f"{quote(name)} has the type {quote(sort.text)}, which SMT-LIB cannot use"
                raise unsupported(problem, "Write this rule in Python.", 0, (name,))
        return (Formula(self.key, names, script=self._script, shared=True),)

    def place(self, at: int) -> Place:
        return Lines(self._text).place(at)

    def place_of_symbol(self, symbol: str) -> Place:
        found = re.search(rf"(?<![^\s()|]){re.escape(symbol.removeprefix(SORT))}(?![^\s()|])", self._text)
        return self.place(found.start() if found else 0)


def _share_overloaded(entries: list[SymbolEntry]) -> list[SymbolEntry]:
    """Datatypes in one text may repeat a constructor's or a selector's name, which Z3 tells apart by sort.

    The last entry owns such a symbol and refers to the others. Python-style rules cannot use it.
    """
    holders: dict[str, SymbolEntry] = {}
    for entry in entries:
        for symbol in list(entry.signatures) if entry.canonical.startswith("(declare-datatypes ") else ():
            former, holders[symbol] = holders.get(symbol), entry
            if former and former.canonical != entry.canonical and not symbol.startswith(SORT):
                former.signatures = {name: kept for name, kept in former.signatures.items() if name != symbol}
                former.declaration = replace(former.declaration, symbols=tuple(former.signatures))
                entry.signatures = {**entry.signatures, symbol: Signature(SymbolKind.GENERIC)}
                entry.references |= {former.declaration.symbols[0]}
                entry.canonical += f" after {former.declaration.symbols[0]}"
    return entries


def _refuse(command: Command) -> Refusal:
    if command.name.startswith(("check-sat", "get-")):
        hint = "Leave it out: logic_check and logic_ask put the questions."
    elif matches := nearest(command.name, _FORWARDED):
        hint = f"Did you mean `{matches[0]}`?"
    else:
        hint = "A text can only declare, define and assert. Put a condition in `(assert ...)`."
    return unsupported(f"the command {quote(command.name)} is not supported", hint, command.body.at)
