"""Turns a name's annotation into entries for the symbol table: one for the name, and one for each field or item."""

from collections.abc import Iterator
from contextlib import suppress

from logic_actors.language.errors import Place
from logic_actors.language.formulas import Declaration
from logic_actors.language.inputs import Key
from logic_actors.language.pyexpr.python_names import RuleNames
from logic_actors.language.python.definitions import CodeRefusal
from logic_actors.language.python.types import RecordType, ScalarType, TupleType, Type
from logic_actors.language.smtlib.declarations import Signature
from logic_actors.language.sorts.entries import SymbolEntry, constant_entry, declare_constant
from logic_actors.language.sorts.symbol_table import IMPLIED, AllowedValues, UnitDeclarations
from logic_actors.language.symbols import SymbolKind, prefixes
from logic_actors.language.terms import BOOL, INT, REAL, STRING
from logic_actors.language.typed.library import Annotation
from logic_actors.language.typed.sorts import FlatSort, pieces

_NARROWEST_FIRST = (BOOL, INT, REAL, STRING)


def declared_entries(
    key: Key, annotation: Annotation, type: Type, place: Place, bounds: dict[str, AllowedValues]
) -> Iterator[SymbolEntry]:
    """Yields the entries of a declaration, and adds to `bounds` the values that a `range` or a `Literal` allows."""
    for name, part in pieces(annotation.name, type):
        if not isinstance(part, ScalarType):
            yield _typed_entry(key, name, annotation, part, place)
            continue
        yield constant_entry(key, name, part.sort, place)
        if part.values is not None:
            bounds[name] = AllowedValues(part.values, place)


def implied_declarations(key: Key, names: RuleNames) -> UnitDeclarations | None:
    """Declares each name that no text declares and that a rule passes to an annotated parameter."""
    scope, entries = names.scope, list[SymbolEntry]()
    for annotation in names.annotated_arguments():
        if not any(map(scope.is_explicit, prefixes(annotation.name))):
            with suppress(CodeRefusal):
                entries += _implied_entries(key, annotation, scope.library.types(annotation)[annotation.name])
    return UnitDeclarations(key, entries) if entries else None


def _implied_entries(key: Key, annotation: Annotation, type: Type) -> Iterator[SymbolEntry]:
    """Yields the entries of an implied declaration.

    A claim cannot assert bounds, so a `range` or a `Literal` goes into the sort. Where one name is passed to several
    parameters, the entry that sorts first wins, which is that of the narrowest type.
    """
    for name, part in pieces(annotation.name, type):
        if isinstance(part, ScalarType) and part.values is None:
            entry, rank = constant_entry(key, name, part.sort, Place(1, 1)), 1 + _NARROWEST_FIRST.index(part.sort)
        else:
            entry = _typed_entry(key, name, annotation, part, Place(1, 1))
            rank = 0 if isinstance(part, ScalarType) else 5 if isinstance(part, RecordType | TupleType) else 6
        entry.canonical = f"{IMPLIED}{rank}{entry.canonical}"
        yield entry


def unreadable_entry(key: Key, annotation: Annotation, place: Place) -> SymbolEntry:
    """Returns the entry of a declaration whose type cannot be read, which is refused wherever the name is used."""
    name = annotation.name
    signatures = {name: Signature(SymbolKind.RECORD)}
    declaration = Declaration("", (name,), key, *place)
    return SymbolEntry(key, declaration, signatures, "(unreadable)", is_smt2=False, annotation=annotation)


def _typed_entry(key: Key, name: str, annotation: Annotation, type: Type, place: Place) -> SymbolEntry:
    sort, is_record = FlatSort(type), isinstance(type, RecordType | TupleType)
    variables = () if is_record else sort.variables(name)
    lines = [f"; {name}: {sort.layout}", *(declare_constant(one.args[0], one.sort) for one in variables), ""]
    declaration = Declaration("\n".join(lines), (name,), key, *place)
    signatures = {name: Signature(SymbolKind.RECORD if is_record else SymbolKind.CONSTANT)}
    canonical = f"(typed {sort.layout})"
    return SymbolEntry(key, declaration, signatures, canonical, is_smt2=False, sort=sort, annotation=annotation)
