"""Reads SMT-LIB's declaring commands, to find the symbols that each introduces and uses."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from logic_actors.language.errors import Refusal, quote
from logic_actors.language.smtlib.lexer import Command, Group, Literal, Sexp, spell
from logic_actors.language.smtlib.references import References, pairs
from logic_actors.language.symbols import SORT, SymbolKind


class Signature(NamedTuple):
    """A symbol's sorts as written. For a sort alias, `result` is its body and `parameters` are its parameters."""

    kind: SymbolKind
    result: Sexp | None = None
    parameters: Sequence[Sexp] = ()


class ParsedDeclaration(NamedTuple):
    signatures: dict[str, Signature]
    canonical: str
    """A normal form, equal for two commands that declare the same thing."""
    is_recursive: bool


class _Malformed(Exception):
    pass


def read_declaration(command: Command, references: References) -> ParsedDeclaration:
    read, usage = _READERS[command.name]
    reader = _DeclarationReader(references, command.body.at)
    try:
        canonical = read(reader, command.body[1:])
    except (_Malformed, ValueError):  # The latter is from unpacking the wrong number of parts.
        raise Refusal(f"this `{command.name}` is malformed", f"Write it as `{usage}`.", command.body.at) from None
    is_recursive = command.name.endswith("-rec") or "datatype" in command.name
    return ParsedDeclaration(reader.signatures, spell(Group(canonical)), is_recursive)


class _DeclarationReader:
    def __init__(self, references: References, at: int) -> None:
        self.signatures: dict[str, Signature] = {}
        self._references = references
        self._at = at

    def _add(self, name: Sexp, signature: Signature) -> None:
        symbol = (SORT if signature.kind is SymbolKind.SORT else "") + _symbol(name)
        if symbol in self.signatures:
            raise Refusal(f"{quote(_symbol(name))} is declared twice", "Give each its own name.", self._at)
        self.signatures[symbol] = signature

    def declare_const(self, parts: list[Sexp]) -> list[Sexp]:
        name, sort = parts
        return self.declare_fun([name, Group(), sort])

    def declare_fun(self, parts: list[Sexp]) -> list[Sexp]:
        name, parameters, result = parts
        self._add(
            name, Signature(SymbolKind.FUNCTION if parameters else SymbolKind.CONSTANT, result, _group(parameters))
        )
        self._references.sort(Group([parameters, result]))
        return ["declare-fun", *parts]

    def define_const(self, parts: list[Sexp]) -> list[Sexp]:
        name, sort, body = parts
        return self.define_fun([name, Group(), sort, body])

    def define_fun(self, parts: list[Sexp]) -> list[Sexp]:
        name, parameters, result, body = parts
        if (bindings := pairs(parameters)) is None:
            raise _Malformed
        sorts = [sort for _, sort in bindings]
        self._add(name, Signature(SymbolKind.FUNCTION if sorts else SymbolKind.DEFINED, result, sorts))
        self._references.sort(Group([Group(sorts), result]))
        self._references.under([_symbol(variable) for variable, _ in bindings], body)
        return ["define-fun", *parts]

    def define_fun_rec(self, parts: list[Sexp]) -> list[Sexp]:
        *header, body = parts
        return self.define_funs_rec([Group([Group(header)]), Group([body])])

    def define_funs_rec(self, parts: list[Sexp]) -> list[Sexp]:
        headers, bodies = parts
        if not headers:
            raise _Malformed
        for header, body in zip(_group(headers), _group(bodies), strict=True):
            self.define_fun([*_group(header), body])
        return ["define-funs-rec", *parts]

    def declare_sort(self, parts: list[Sexp]) -> list[Sexp]:
        name, arity = parts if len(parts) > 1 else [*parts, Literal("0")]
        self._add(name, Signature(SymbolKind.SORT))
        return ["declare-sort", name, arity]

    def define_sort(self, parts: list[Sexp]) -> list[Sexp]:
        name, parameters, body = parts
        self._add(name, Signature(SymbolKind.SORT, body, [_symbol(parameter) for parameter in _group(parameters)]))
        self._references.sort(body, _group(parameters))
        return ["define-sort", *parts]

    def declare_datatype(self, parts: list[Sexp]) -> list[Sexp]:
        name, body = parts
        return ["declare-datatypes", self._datatype(name, body, ())]

    def declare_datatypes(self, parts: list[Sexp]) -> list[Sexp]:
        heads, bodies = map(_group, parts)
        if not bodies:
            raise _Malformed
        if named := pairs(heads):
            types = [self._datatype(name, body, ()) for (name, _), body in zip(named, bodies, strict=True)]
        else:
            # Z3's older form: the sort parameters, then each datatype's name among its constructors.
            split = [(_group(body)[:1], Group(_group(body)[1:])) for body in bodies]
            types = [self._datatype(name, body, [_symbol(head) for head in heads]) for (name,), body in split]
        return ["declare-datatypes", *types]

    def _datatype(self, name: Sexp, body: Sexp, parameters: Sequence[Sexp]) -> Group:
        constructors = _group(body)
        if constructors[:1] == ["par"]:
            _, parameters, constructors = constructors[0], *map(_group, constructors[1:])
        self._add(name, Signature(SymbolKind.SORT))
        canonical = Group([name, Group(parameters)])
        for written in constructors:
            canonical.append(whole := written if isinstance(written, Group) else Group([written]))
            constructor, *rest = whole
            if (fields := pairs(Group(rest))) is None:
                raise _Malformed
            sorts = [sort for _, sort in fields]
            self._references.sort(Group([Group(sorts)]), parameters)
            built = Signature(SymbolKind.FUNCTION if fields else SymbolKind.CONSTRUCTOR, name, sorts)
            selectors = [(selector, Signature(SymbolKind.FUNCTION, sort, [name])) for selector, sort in fields]
            for symbol, signature in ((constructor, built), *selectors):
                self._add(symbol, Signature(SymbolKind.GENERIC) if parameters else signature)
        return canonical


def _symbol(sexp: Sexp) -> str:
    if type(sexp) is not str:
        raise _Malformed
    return sexp


def _group(sexp: Sexp) -> Group:
    if not isinstance(sexp, Group):
        raise _Malformed
    return sexp


_READERS: dict[str, tuple[Callable[[_DeclarationReader, list[Sexp]], list[Sexp]], str]] = {
    "declare-const": (_DeclarationReader.declare_const, "(declare-const x Int)"),
    "declare-fun": (_DeclarationReader.declare_fun, "(declare-fun f (Int Int) Bool)"),
    "declare-sort": (_DeclarationReader.declare_sort, "(declare-sort User 0)"),
    "declare-datatype": (_DeclarationReader.declare_datatype, "(declare-datatype Colour ((red) (green)))"),
    "declare-datatypes": (_DeclarationReader.declare_datatypes, "(declare-datatypes ((Colour 0)) (((red) (green))))"),
    "define-const": (_DeclarationReader.define_const, "(define-const MAX Int 10)"),
    "define-fun": (_DeclarationReader.define_fun, "(define-fun twice ((n Int)) Int (* 2 n))"),
    "define-fun-rec": (_DeclarationReader.define_fun_rec, "(define-fun-rec f ((n Int)) Int body)"),
    "define-funs-rec": (_DeclarationReader.define_funs_rec, "(define-funs-rec ((f ((n Int)) Int)) (body))"),
    "define-sort": (_DeclarationReader.define_sort, "(define-sort Byte () (_ BitVec 8))"),
}
DECLARING = tuple(_READERS)
