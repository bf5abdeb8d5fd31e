"""Python settings: a module's constants, folded by the interpreter. Only the entry that a key reaches must fold."""

import ast
import sys
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cache, partial
from typing import Any

from logic_actors.language.formulas import CannotTell
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import (
    Class,
    CodeRefusal,
    Constant,
    Definition,
    External,
    Site,
    Unreadable,
)
from logic_actors.language.python.interpreter.interpreter import Interpreter
from logic_actors.language.python.interpreter.values import ConcreteObject
from logic_actors.language.python.modules import Module, parse_module
from logic_actors.sources.formats.tree import Array, Branch, Entry, Leaf, Undetermined, null
from logic_actors.sources.numerals import MOST_DIGITS
from logic_actors.sources.readings import ReadError
from logic_actors.sources.secrecy import LOOKS_SECRET
from logic_actors.sources.secret_literals import secret_line

_BUNDLE = "settings"
_BY_PATTERN = "A pattern can still read one line, but is blind to other lines that change the value."
_NOT_CONSTANT = "It is not a constant: it depends on the environment, another file, or a call that cannot be followed."


def parse_file(bundle: str, text: str) -> Module:
    """Raises ReadError."""
    try:
        return parse_module(bundle, text)
    except CodeRefusal as refusal:
        invalid = "The file is not valid Python {}.{}.".format(*sys.version_info)
        cause = invalid if refusal.code == "E_PARSE_ERROR" else f"The file cannot be read: {refusal.problem}."
        raise ReadError(cause, refusal.site.line) from None


def parse(text: str) -> Entry:
    module = parse_file(_BUNDLE, text)
    settings = _Settings(module)
    return Branch(_LazyEntries({name: partial(settings.top_level, name) for name in module.definitions}), 1)


class _LazyEntries(Mapping[str, Entry]):
    def __init__(self, makers: Mapping[str, Callable[[], Entry]]) -> None:
        self._makers = makers

    def __getitem__(self, name: str) -> Entry:
        return self._makers[name]()

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)


class _Folder(Interpreter):
    """Also refuses to read a list, a dict or an object that some code may change."""

    def defined(self, definition: Definition) -> Any:
        if isinstance(definition, Unreadable):
            raise ReadError(f"{definition.problem}.", definition.site.line)
        value = super().defined(definition)
        escape = isinstance(definition, Constant) and self.codebase.escape(definition)
        if escape and _is_mutable(value, escape[0]):
            raise ReadError("It depends on something that this line may change.", escape[1].line)
        return value


def _is_mutable(value: Any, depth: int) -> bool:
    """Whether anything can change that lies `depth` or more steps inside a value."""
    if isinstance(value, ConcreteObject):
        return True
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return (depth <= 0 and isinstance(value, list | dict | set)) or any(_is_mutable(part, depth - 1) for part in parts)


class _Settings:
    def __init__(self, module: Module) -> None:
        self._tree = module.tree
        self._codebase = codebase = Codebase({_BUNDLE: module})
        self._folders = [_Folder(codebase), _Folder(codebase, doubles=True)]
        self._defined = cache(self._definition)

    def top_level(self, name: str) -> Entry:
        return self._defined(self._codebase.resolve(_BUNDLE, name))

    def _definition(self, found: Definition | None) -> Entry:
        if isinstance(found, Unreadable):
            return Undetermined(f"{found.problem}. {_BY_PATTERN}", found.site.line)
        if isinstance(found, Class):
            names = (name for owner in found.lineage() for name in owner.attributes)
            makers = {name: partial(self._attribute, found, name) for name in (*names, *(f.name for f in found.fields))}
            return Branch(_LazyEntries(makers), found.site.line)
        if not isinstance(found, Constant):
            return Undetermined("It is a function or an import, not a constant of this file.", 0)
        if found.path:
            return self._folded(found)
        return self._expression(found.value, found.owner, self._codebase.escape(found))

    def _attribute(self, cls: Class, name: str) -> Entry:
        found = self._codebase.attribute(cls, name)
        match found:
            case Constant(value=ast.Call()) | None if field := next((f for f in cls.fields if f.name == name), None):
                default = field.default
                return self._expression(default, cls, None) if default else null(field.site.line)
        return self._defined(found)

    def _expression(self, node: ast.expr, owner: Class | None, escape: tuple[int, Site] | None) -> Entry:
        """`escape` says how deep inside the value some code may change it."""
        pairs = self._pairs(node)
        if pairs is None and not isinstance(node, ast.List | ast.Tuple):
            entry = self._folded(Constant("", Site(_BUNDLE, node.lineno), node, owner=owner))
            return _changed(escape[1]) if escape and isinstance(entry, Branch | Array) else entry
        if escape and escape[0] <= 0 and not isinstance(node, ast.Tuple):
            return _changed(escape[1])
        inner = escape and (escape[0] - 1, escape[1])
        if isinstance(node, ast.List | ast.Tuple):
            if any(isinstance(item, ast.Starred) for item in node.elts):
                return Undetermined("The list unpacks another, so its positions are not in the file.", node.lineno)
            return Array([self._expression(item, owner, inner) for item in node.elts], node.lineno)
        makers: dict[str, Callable[[], Entry]] = {}
        unknown_line = 0
        for key, value in reversed(pairs or []):
            name = self._expression(key, owner, None) if key else None
            if not isinstance(name, Leaf):
                unknown_line = unknown_line or value.lineno
            elif unknown_line:
                cause = "A later entry, whose key is not in the file, may replace it."
                makers.setdefault(name.text, partial(Undetermined, cause, unknown_line))
            else:
                makers.setdefault(name.text, partial(self._expression, value, owner, inner))
        return Branch(_LazyEntries(makers), node.lineno)

    def _pairs(self, node: ast.expr) -> list[tuple[ast.expr | None, ast.expr]] | None:
        """Returns the entries of `{...}` or `dict(...)`. One that unpacks another dict has no key."""
        if isinstance(node, ast.Dict):
            return list(zip(node.keys, node.values, strict=True))
        if not isinstance(node, ast.Call) or node.args:
            return None
        if self._codebase.resolve_dotted(_BUNDLE, node.func) != External("builtins.dict"):
            return None
        return [(ast.copy_location(ast.Constant(k.arg), k) if k.arg else None, k.value) for k in node.keywords]

    def _folded(self, constant: Constant) -> Entry:
        line = constant.value.lineno
        try:
            exact, rounded = (folder.defined(constant) for folder in self._folders)
            is_built = isinstance(exact, str) and not isinstance(constant.value, ast.Constant)
            if is_built and secret_line(self._tree, within=exact):
                return Undetermined(LOOKS_SECRET, line)
            return _concrete(exact, rounded, line)
        except ReadError as error:
            return Undetermined(error.cause, error.line or line)
        except (CannotTell, CodeRefusal, RecursionError):
            return Undetermined(_NOT_CONSTANT, line)


def _changed(site: Site) -> Undetermined:
    return Undetermined(f"This line may change what holds it. {_BY_PATTERN}", site.line)


def _concrete(exact: Any, rounded: Any, line: int) -> Entry:
    """`rounded` is the same value as CPython's floats give it."""
    if type(exact) is dict and type(rounded) is dict:
        keys = (key for key in exact if type(key) in (str, int))
        return Branch(_LazyEntries({str(k): partial(_concrete, exact[k], rounded.get(k), line) for k in keys}), line)
    if type(exact) in (list, tuple) and type(rounded) is type(exact) and len(exact) == len(rounded):
        return Array([_concrete(*pair, line) for pair in zip(exact, rounded, strict=True)], line)
    if exact is None:
        return null(line)
    if type(exact) not in (bool, int, Fraction, str):
        return Undetermined(_NOT_CONSTANT, line)
    if type(exact) is not Fraction and exact != rounded:
        return Undetermined("Its value depends on how floats are rounded.", line)
    if isinstance(exact, bool | str):
        return Leaf(str(exact), line)
    if max(abs(exact.numerator), exact.denominator) > 10**MOST_DIGITS:
        return Undetermined(f"The number has more than {MOST_DIGITS} digits.", line)
    return Leaf(str(rounded), line, amount=exact)
