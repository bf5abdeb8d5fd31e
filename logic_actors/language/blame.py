"""Builds the errors that involve two inputs: the one being changed, and the one that it breaks."""

from collections.abc import Container, Iterable, Mapping

from logic_actors.errors import Code
from logic_actors.language.errors import CompileError, Refusal, describe, quote
from logic_actors.language.inputs import Key, Role
from logic_actors.language.linker import Linker, Swap
from logic_actors.language.smtlib.references import THEORY_CONSTANTS
from logic_actors.language.symbols import CODE, ROOT, SORT, SymbolKind
from logic_actors.language.units.base import Unit
from logic_actors.language.units.facts import FactsUnit
from logic_actors.text import listed

_TOGETHER = "Change or remove that first, or do both at once with logic_apply."


def with_sort_origins(linker: Linker, unit: Unit, refusal: Refusal) -> CompileError:
    """Returns the refusal as an error that says where each name in it got its sort."""
    namespace, notes = linker.namespace, []
    for name in dict.fromkeys(refusal.names):
        if name in namespace.declared:
            notes.append(f"{quote(name)} is declared in {describe(namespace.table.holder(name))}")
        elif causes := [key for key in dict.fromkeys(namespace.inference.causes(name)) if key != unit.key]:
            notes.append(f"{quote(name)} gets its sort from {listed(map(describe, causes))}")
    return unit.error(refusal, f" ({'; '.join(notes)})" if notes else "")


def kind_clash(linker: Linker, name: str, changed: Container[Key]) -> CompileError:
    """Returns the error for a sort clash that lowering never reaches, such as one in a loop with no turns."""
    keys = sorted(dict.fromkeys(linker.users([name])), key=lambda key: key not in changed)
    unit = linker.units[keys[0]]
    problem = f"{quote(name)} is used as two kinds of value, in {listed(map(describe, keys), 3)}"
    hint = "A name has one sort everywhere: rename one of its uses, or declare it in a bundle."
    at = unit.constraints.names[name] if unit.constraints else 0
    return with_sort_origins(linker, unit, Refusal(problem, hint, at, names=(name,)))


def check_no_dangling_references(linker: Linker, swap: Swap, redefined: Mapping[str, tuple[str, ...]]) -> None:
    """Raises if the edit removes a definition that another input uses, which would quietly become a free variable."""
    namespace = linker.namespace
    for name in swap.lost_code:
        keys = [*linker.users([name]), *linker.readers_of([ROOT + name, CODE + name])]
        users = [key for key in dict.fromkeys(keys) if key not in swap.former and key.role is not Role.BUNDLE]
        if users and name not in namespace.table.entries:
            problem = f"{quote(name)} would be gone, and it is still used by {listed(map(describe, users), 3)}"
            raise CompileError(_culprit(linker, swap, {CODE + name}), Code.PARSE_ERROR, problem, _TOGETHER)
    for symbol, references in redefined.items():
        entry, info = swap.table.former_entries.get(symbol), swap.table.former_infos.get(symbol)
        if symbol in namespace.table.entries or (symbol in THEORY_CONSTANTS and not (entry and entry.is_smt2)):
            continue
        if not info or info.kind not in (SymbolKind.FUNCTION, SymbolKind.GENERIC):
            # Next to a constant `mod`, `(mod a b)` is still Z3's operator.
            references = (symbol,)
        lost = [reference for reference in references if namespace.resolve(reference) is None]
        keys = linker.readers_of(lost)
        keys += [user.key for reference in lost for user in namespace.table.built_on.get(reference, ())]
        if info and info.kind is not SymbolKind.CONSTANT:
            keys += linker.users([symbol])
        if users := [key for key in dict.fromkeys(keys) if key not in swap.former]:
            culprit = entry.key if entry else _culprit(linker, swap, {symbol})
            word = quote(symbol.removeprefix(SORT))
            problem = f"{word} would be gone, and it is still used by {listed(map(describe, users), 3)}"
            hint = _TOGETHER if entry else f"Declare {word} in a bundle first."
            unit = linker.units.get(culprit)
            raise CompileError(culprit, Code.PARSE_ERROR, problem, hint, unit.place_of_symbol(symbol) if unit else None)


def blame_the_edit(linker: Linker, swap: Swap, error: CompileError) -> CompileError:
    """Moves an error in an untouched input to the changed input that caused it."""
    if error.key in swap.former:
        return error
    broken = _symbols(linker.units[error.key])
    culprit = _culprit(linker, swap, broken)
    where = f" at line {error.place.line}, column {error.place.column}" if error.place else ""
    unit = linker.units.get(culprit)
    if error.bundle and unit:
        problem = f"this would break {describe(error.key)}, because {error.problem}"
        blamed = CompileError(Key(Role.BUNDLE, error.bundle), error.code, problem, error.hint, error.place)
        blamed.culprit = culprit.id
        return blamed
    problem = f"{'this' if unit else 'removing it'} would break {describe(error.key)}{where}, because {error.problem}"
    code = Code.INVALID_REQUEST if isinstance(unit, FactsUnit) else error.code
    place = unit.place_of_symbol(min(_symbols(unit) & broken, default="")) if unit else None
    return CompileError(culprit, code, problem, error.hint if unit else _TOGETHER, place)


def _culprit(linker: Linker, swap: Swap, symbols: set[str]) -> Key:
    """Returns the changed input that most likely changed these symbols."""
    changed = symbols & {*swap.resorted, *swap.table.former_entries, *swap.table.former_infos}

    def suspicion(key: Key) -> tuple[bool, ...]:
        old, new = swap.former[key], linker.units.get(key)
        touched = _symbols(old) | _symbols(new)
        declares = any(unit and unit.declares for unit in (old, new))
        return bool(touched & changed) and declares, bool(touched & changed), bool(touched & symbols), new is not None

    return max(swap.former, key=suspicion)


def _symbols(unit: Unit | None) -> set[str]:
    if unit is None:
        return set()
    parts: list[Iterable[str]] = [unit.references, unit.constraints.names if unit.constraints else ()]
    if unit.outline:
        parts += [unit.outline.texts, [CODE + name for name in unit.outline.texts]]
    if unit.declares:
        parts.append(unit.declares.saved_sorts)
        parts += [part for entry in unit.declares.entries for part in (entry.signatures, entry.references)]
    return set().union(*parts)
