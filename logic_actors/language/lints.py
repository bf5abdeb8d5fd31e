"""Warnings about text that compiles, but may not say what its author meant."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice

from logic_actors.errors import Notice, WarningCode
from logic_actors.language.errors import describe, quote
from logic_actors.language.inputs import Input, Key, Lang, Role, Text
from logic_actors.language.program import Edit, Program
from logic_actors.language.pyexpr.tokens import spans
from logic_actors.language.sorts.constraints import SortConstraints
from logic_actors.language.terms import INT, REAL, STRING, Sort
from logic_actors.text import listed, quoted

_MOST_OF_A_KIND = 5
_MOST_KEYS = 5
_WORD = r"(?:[^\W\d]\w*\.)*[^\W\d]\w{2,}"
_TIGHT_MINUS = re.compile(r"\w-[^\W\d]")
_HYPHENATED = re.compile(rf"(?<![\w.]){_WORD}(?:-{_WORD})+(?![\w.(\[])")


def assumed_sorts(program: Program, edit: Edit, changed_only: bool) -> list[Notice]:
    """Warns of undeclared names whose sort changed and, unless `changed_only`, of new ones taken as Int or Real."""
    found = {
        name: (old, new)
        for name, (old, new) in edit.resorted.items()
        if new is not None
        and not program.is_declared(name)
        and (old or (new in (INT, REAL) and (not changed_only or _is_only_an_argument(program, name))))
        if not program.is_tracked(name)
    }
    if not found:
        return []
    groups: dict[tuple[Sort | None, Sort], list[str]] = {}
    for name in sorted(found):
        groups.setdefault(found[name], []).append(name)
    phrases = [
        f"{listed(map(quote, names), 5)} as {new}" + (f" (was {old})" if old else "")
        for (old, new), names in groups.items()
    ]
    message = f"Took {'; '.join(phrases)}. If that is wrong, declare the sort in a bundle, as in `price: float`."
    return [Notice(WarningCode.ASSUMED_SORT, message, {"sorts": {name: str(found[name][1]) for name in sorted(found)}})]


def _is_only_an_argument(program: Program, name: str) -> bool:
    """Whether a name goes to Python code with nothing to tell its type, though the code may expect `None` or a list."""
    namespace = program.linker.namespace
    if not namespace.library.owners or namespace.inference.has_kind(name):
        return False
    return any(formula.reaches for key in program.linker.users([name]) for formula in program.formulas(key))


def likely_typos(program: Program, edit: Edit, keys: Iterable[Key]) -> list[Notice]:
    """Warns of likely typos and unused facts in the inputs that the edit has just put under these keys."""
    if not edit.swap.new_names and not program.linker.typo_index.strings:
        return []
    order = {key: position for position, key in enumerate(keys)}
    notices, misspelled = [], set()
    for name, similar in _new_names(program, edit, order) if edit.swap.new_names else ():
        misspelled.add(name)
        if len(misspelled) <= _MOST_OF_A_KIND:
            message = f"{quote(name)} is a new name. Did you mean {quote(similar)}?"
            notices.append(Notice(WarningCode.SIMILAR_NAME, message, {"name": name, "similar": similar}))
    if edit.swap.new_strings:
        notices += islice(_new_strings(program, edit, order), _MOST_OF_A_KIND)
    if program.linker.typo_index.strings:
        notices += islice(_unquoted(program, edit, order), _MOST_OF_A_KIND)
    if unused := [
        name for name in edit.swap.new_names if name not in misspelled and _is_only_a_fact(program, name, order)
    ]:
        names = listed(map(quote, sorted(unused)))
        message = (
            f"No rule mentions {names}, so {'that fact has' if len(unused) == 1 else 'those facts have'} no effect."
        )
        notices.append(Notice(WarningCode.UNUSED_FACT, message, {"names": sorted(unused)}))
    return notices


def hyphenated(program: Program, inputs: Mapping[Key, Input]) -> Iterator[Notice]:
    """Warns of undeclared words that are joined by `-` with no space, as in a settings file. That is a subtraction."""
    for key, given in inputs.items():
        if not isinstance(given, Text) or given.lang is not Lang.PYEXPR or not _TIGHT_MINUS.search(given.text):
            continue
        # A match inside a string or a comment does not start at a token.
        starts = {start for start, _ in spans(given.text)}
        found = [match[0] for match in _HYPHENATED.finditer(given.text) if match.start() in starts]
        for name in dict.fromkeys(found):
            if all(word in program.names() and not program.is_declared(word) for word in name.split("-")):
                message = (
                    f"In {describe(key)}, {quote(name)} is a subtraction. For one name, write "
                    f"{quote(name.replace('-', '_'))}. To subtract, put spaces round the minus."
                )
                yield Notice(WarningCode.HYPHENATED, message, {"name": name})


def similar_names(program: Program) -> list[tuple[str, tuple[Key, ...]]]:
    """Returns a message for each pair of names or string values one typo apart, and their users, the rarer's first."""
    typo_index, found = program.linker.typo_index, []
    for name in sorted(program.linker.namespace.terms):
        for other in typo_index.similar_names(name):
            if name < other and not (program.is_declared(name) and program.is_declared(other)):
                found.append(_pair({quote(word): _holders(program, word) for word in (name, other)}, ""))
    for name, values in sorted(typo_index.strings.items()):
        for value in sorted(values):
            for other in typo_index.similar_strings(name, value):
                # One list that has both shows that both are meant.
                if value < other and values[value].keys().isdisjoint(values[other]):
                    users = {quoted(word, 60): _keys(values[word]) for word in (value, other)}
                    found.append(_pair(users, f" as values of {quote(name)}"))
    return found


def _pair(users: dict[str, list[Key]], role: str) -> tuple[str, tuple[Key, ...]]:
    (rare, rare_keys), (usual, usual_keys) = sorted(users.items(), key=lambda item: len(item[1]))
    keys = [*sorted(rare_keys)[:_MOST_KEYS], *sorted(usual_keys)[:1]]
    message = f"{rare} in {describe(keys[0])} and {usual} in {describe(keys[-1])} are spelled almost alike{role}."
    return f"{message} If they are the same thing, use one spelling.", tuple(dict.fromkeys(keys))


def _new_names(program: Program, edit: Edit, order: dict[Key, int]) -> Iterator[tuple[str, str]]:
    new = set(edit.swap.new_names)
    for name in edit.swap.new_names:
        if not (candidates := program.linker.typo_index.similar_names(name)):
            continue
        holders = _holders(program, name)
        if not any(key in order for key in holders):
            continue
        for other in candidates:
            if other not in new or _is_likelier_typo(holders, _holders(program, other), order):
                yield name, other
                break


def _new_strings(program: Program, edit: Edit, order: dict[Key, int]) -> Iterator[Notice]:
    typo_index, new = program.linker.typo_index, set(edit.swap.new_strings)
    for name, value in edit.swap.new_strings:
        values = typo_index.strings[name]
        holders = _keys(values[value])
        if program.sort_of(name) is not STRING or not any(key in order for key in holders):
            continue
        for other in typo_index.similar_strings(name, value):
            apart = values[value].keys().isdisjoint(values[other])
            if (name, other) not in new or (apart and _is_likelier_typo(holders, _keys(values[other]), order)):
                message = f"{quoted(value, 60)} is a new value for {quote(name)}. Did you mean {quoted(other, 60)}?"
                yield Notice(WarningCode.SIMILAR_NAME, message, {"name": value, "similar": other})
                break


def _is_likelier_typo(holders: list[Key], others: list[Key], order: dict[Key, int]) -> bool:
    """Whether the first of two words from one edit is the likelier typo: only in facts, else rarer, else later.

    Neither is, if the same inputs have both, since their author had the two in view.
    """

    def suspicion(keys: list[Key]) -> tuple[bool, int, int]:
        return all(key.role is Role.FACTS for key in keys), -len(keys), min(order.get(key, -1) for key in keys)

    return suspicion(holders) > suspicion(others)


def _unquoted(program: Program, edit: Edit, order: dict[Key, int]) -> Iterator[Notice]:
    linker = program.linker
    constraints = [unit.constraints for key in order if (unit := linker.units.get(key)) and unit.constraints]
    pairs = [pair for one in constraints for pair in one.compared]
    # The quoted value may be what this edit added.
    for pair in edit.swap.new_strings:
        pairs += [pair for one in linker.namespace.inference.mentions.get(pair[1], ()) if pair in one.compared]
    for name, other in dict.fromkeys(pairs):
        if other in linker.typo_index.strings.get(name, ()) and program.sort_of(other) is STRING:
            message = (
                f"{quote(other)} is a name here, which can have any value. If you meant the string, write {other!r}."
            )
            yield Notice(WarningCode.UNQUOTED, message, {"name": other})


def _is_only_a_fact(program: Program, name: str, keys: Collection[Key]) -> bool:
    mentions = program.linker.namespace.inference.mentions.get(name, {})
    if len(mentions) != 1 or program.is_declared(name):
        return False
    [constraints] = mentions
    if constraints.key.role is not Role.FACTS or constraints.key not in keys or len(program.users(name)) > 1:
        return False
    return not any(name in edge.names for edge in constraints.same_kind)


def _holders(program: Program, name: str) -> list[Key]:
    declaring = [program.linker.namespace.table.holder(name)] if program.is_declared(name) else []
    return list(dict.fromkeys([*program.linker.users([name]), *declaring]))


def _keys(constraints: Iterable[SortConstraints]) -> list[Key]:
    return [one.key for one in constraints]
