"""Compiles a Python bundle. Its code is read only when an item reaches it, and so are the types that it declares."""

import ast

from logic_actors.language.errors import CompileError, Place
from logic_actors.language.pyexpr.parser import parse_name
from logic_actors.language.python.definitions import CodeRefusal
from logic_actors.language.python.modules import parse_module
from logic_actors.language.typed.library import Annotation, Outline
from logic_actors.language.units.declarations import DeclarationsUnit


class PythonUnit(DeclarationsUnit):
    __slots__ = ()

    def read(self) -> None:
        try:
            module = parse_module(self.key.id, self._text, self._limits)
        except CodeRefusal as refusal:
            place = Place(refusal.site.line, refusal.column)
            raise CompileError(self.key, refusal.code, refusal.problem, refusal.hint, place) from None
        self.outline = Outline(module, self._text)
        for node in module.declarations:
            name = parse_name(ast.unparse(node.target), self._limits)
            if name and name not in module.definitions:
                place = Place(node.lineno, node.col_offset + 1)
                self._annotations.append((Annotation(name, self.key.id, node.annotation), place))

    def place(self, at: int) -> Place:
        return Place(1, 1)
