"""Indexes the names and string values in use, to find those that are one typo apart."""

import re
from collections.abc import Collection, Iterable

from logic_actors.language.sorts.constraints import SortConstraints
from logic_actors.language.symbols import discard

_SHORTEST = 5
_SCANNED = 8
_INDEXED_CHARACTERS = 48
_NUMBER = re.compile(r"\d+")


def is_typo(one: str, other: str) -> bool:
    """Whether two words differ by one edit, one swap or only letter case. It assumes that their numbers match."""
    short, long = sorted((one, other), key=len)
    if len(long) < _SHORTEST or one == other:
        return False
    if one.casefold() == other.casefold():
        return True
    k = next((k for k, (a, b) in enumerate(zip(short, long, strict=False)) if a != b), len(short))
    if len(short) < len(long):
        return short[k:] == long[k + 1 :]
    return short[k + 1 :] == long[k + 1 :] or short[k:] == long[k + 1 : k + 2] + long[k] + long[k + 2 :]


class SpellingIndex:
    """Finds similar words. Words that differ in a number are never typos, so they are grouped by their numbers.

    A large group is indexed by what is left of each word when one letter is dropped: two words that are one typo apart
    have such a remainder in common.
    """

    def __init__(self, words: Iterable[str]) -> None:
        self._groups: dict[str, dict[str, None]] = {}
        self._remainders: dict[str, dict[str, dict[str, None]]] = {}
        for word in words:
            self.add(word)

    def add(self, word: str) -> None:
        if len(word) >= _SHORTEST - 1:
            group = _numbers(word)
            self._groups.setdefault(group, {})[word] = None
            if group in self._remainders:
                self._index(group, word)

    def remove(self, word: str) -> None:
        if len(word) >= _SHORTEST - 1:
            group = _numbers(word)
            discard(self._groups, group, word)
            if group not in self._groups:
                self._remainders.pop(group, None)
            for remainder in _remainders(word) if group in self._remainders else ():
                discard(self._remainders[group], remainder, word)

    def similar(self, word: str) -> list[str]:
        group = _numbers(word)
        candidates: Collection[str] = self._groups.get(group, ())
        if len(candidates) > _SCANNED:
            if group not in self._remainders:
                self._remainders[group] = {}
                for known in candidates:
                    self._index(group, known)
            index = self._remainders[group]
            candidates = {known for remainder in _remainders(word) for known in index.get(remainder, ())}
        return sorted(known for known in candidates if known != word and is_typo(word, known))

    def _index(self, group: str, word: str) -> None:
        for remainder in _remainders(word):
            self._remainders[group].setdefault(remainder, {})[word] = None


def _numbers(word: str) -> str:
    return " ".join(_NUMBER.findall(word))


def _remainders(word: str) -> set[str]:
    start = word[:_INDEXED_CHARACTERS].lower()
    return {start[:k] + start[k + 1 :] for k in range(len(start) + 1)}


class TypoIndex:
    """Finds similar names and string values. Each index is built on first use, and kept up to date from then on."""

    def __init__(self, names: Collection[str]) -> None:
        self.strings: dict[str, dict[str, dict[SortConstraints, None]]] = {}
        """For each name and each string that it is compared with, the inputs that compare them."""
        self._names = names
        self._name_spellings: SpellingIndex | None = None
        self._string_spellings: dict[str, SpellingIndex] = {}

    def add_name(self, name: str) -> None:
        if self._name_spellings:
            self._name_spellings.add(name)

    def remove_name(self, name: str) -> None:
        if self._name_spellings:
            self._name_spellings.remove(name)

    def add_strings(self, constraints: SortConstraints, new: list[tuple[str, str]]) -> None:
        for name, value in constraints.strings:
            values = self.strings.setdefault(name, {})
            if value not in values:
                values[value] = {}
                new.append((name, value))
                if name in self._string_spellings:
                    self._string_spellings[name].add(value)
            values[value][constraints] = None

    def remove_strings(self, constraints: SortConstraints) -> None:
        for name, value in set(constraints.strings):
            values = self.strings[name]
            discard(values, value, constraints)
            if not values:
                del self.strings[name]
                self._string_spellings.pop(name, None)
            elif value not in values and name in self._string_spellings:
                self._string_spellings[name].remove(value)

    def similar_names(self, name: str) -> list[str]:
        if len(name) < _SHORTEST - 1:
            return []
        if self._name_spellings is None:
            self._name_spellings = SpellingIndex(self._names)
        return self._name_spellings.similar(name)

    def similar_strings(self, name: str, value: str) -> list[str]:
        if len(self.strings[name]) == 1:
            return []
        if name not in self._string_spellings:
            self._string_spellings[name] = SpellingIndex(self.strings[name])
        return self._string_spellings[name].similar(value)
