"""Parses SMT-LIB text with Z3, and loads each declaration only when something needs it."""

import itertools
import re
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any, TypeAlias

import z3

from logic_actors.language.formulas import Declaration, Formula
from logic_actors.language.inputs import Key

Needs: TypeAlias = Callable[[Formula | Declaration | str, Container[str]], list[Declaration]]

Z3_ERROR = re.compile(r'line (\d+) column (\d+): (.*?)\s*"\)\s*(?:\(error|$)', re.DOTALL)


class Rejected(Exception):
    """Z3 refused a text. The parser that saw it keeps parts of it, and must not be used again."""

    def __init__(self, key: Key | None, line: int, column: int, problem: str) -> None:
        super().__init__(problem)
        self.key, self.line, self.column, self.problem = key, line, column, problem


class SmtlibLoader:
    def __init__(self, context: Any, needs: Needs) -> None:
        self._parser = z3.ParserContext(context)
        self._needs = needs
        self._templates: dict[tuple[str, tuple[str, ...]], tuple[Any, list[Any]]] = {}
        self._sorts: dict[str, Any] = {}
        self.loaded: set[str] = set()
        self.has_recursion = False

    def declare(self, declaration: Declaration) -> None:
        self._load([*self._needs(declaration, self.loaded), declaration])

    def assertions(self, formula: Formula) -> list[Any]:
        assert formula.script is not None
        self._load(self._needs(formula, self.loaded))
        return self._scoped(formula.script, formula.key)

    def sort(self, text: str) -> Any:
        if text not in self._sorts:
            self._load(self._needs(text, self.loaded))
            name = next(self._unused_names())
            [equation] = self._scoped(f"(declare-const {name} {text})(assert (= {name} {name}))", None)
            self._sorts[text] = equation.arg(0).sort()
        return self._sorts[text]

    def application(self, symbol: str, sorts: tuple[str, ...], result: str, key: Key) -> tuple[Any, list[Any]]:
        """Returns the symbol applied to stand-ins, and the stand-ins. Only the parser can expand a definition."""
        if (symbol, sorts) not in self._templates:
            for text in (symbol, result, *sorts):
                self._load(self._needs(text, self.loaded))
            holder, *names = itertools.islice(self._unused_names(), len(sorts) + 1)
            call = f"(|{symbol}| {' '.join(names)})" if names else f"|{symbol}|"
            text = "".join(f"(declare-const {name} {sort})" for name, sort in zip(names, sorts, strict=True))
            text += f"(declare-fun {holder} ({' '.join((result, *sorts))}) Bool)"
            [held] = self._scoped(f"{text}(assert ({holder} {call} {' '.join(names)}))", key)
            applied, *stand_ins = held.children()
            self._templates[symbol, sorts] = applied, stand_ins
        return self._templates[symbol, sorts]

    def _unused_names(self) -> Iterator[str]:
        return (name for number in itertools.count() if (name := f"stand-in!{number}") not in self.loaded)

    def _load(self, declarations: Iterable[Declaration]) -> None:
        for declaration in declarations:
            if not self.loaded.issuperset(declaration.symbols):
                self.has_recursion |= declaration.permanent and "-rec" in declaration.command
                self._parse(declaration.command, declaration.key, declaration.line, declaration.column)
                self.loaded.update(declaration.symbols)

    def _scoped(self, text: str, key: Key | None) -> list[Any]:
        # The scope drops `:named` labels, which would clash when the text is next read.
        self._parse("(push)", key)
        assertions = self._parse(text, key)
        self._parse("(pop)", key)
        return assertions

    def _parse(self, text: str, key: Key | None, line: int = 1, column: int = 1) -> list[Any]:
        try:
            return list(self._parser.from_string(text))
        except z3.Z3Exception as error:
            report = error.value.decode(errors="replace") if isinstance(error.value, bytes) else str(error.value)
            if "out of memory" in report:
                raise MemoryError from error
            if (found := Z3_ERROR.search(report)) is None:
                raise Rejected(key, line, column, " ".join(report.split())) from error
            down, across = int(found[1]) - 1, max(int(found[2]), 1)
            # Z3 counts the first line's columns from 1, and the others' from 0.
            place = (line + down, int(found[2]) + 1) if down else (line, column + across - 1)
            raise Rejected(key, *place, " ".join(found[3].split())) from error
