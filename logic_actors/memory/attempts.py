"""Whether an approach is an attempt that is on record, going by its words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from logic_actors.memory.entries import Record
from logic_actors.memory.stems import stems
from logic_actors.memory.words import Word, compounds, words

_FAILURE = re.compile(
    r"\b(?:failed|fails|broke|crashed|deadlock(?:ed|s)|reverted|rolled back|backed out|vetoed|abandoned|gave up"
    r"|ruled out|dead end|no luck|no good|no effect|too (?:slow|flaky|expensive)|made (?:it|things) worse"
    r"|(?:did|does|do|will|wo)(?: ?not|n['’]?t) (?:work|help|fix))\b",
    re.IGNORECASE,
)
_SUCCESS = re.compile(
    r"^\W*(?:fixed|repaired|resolved)\b|\b(?:0|no|none|nothing|never)(?: \w+)? (?:failed|fails|broke)\b", re.I
)
_OUTCOME = re.compile(
    r"[;:.,!?] | [-–—|] |[—→；：。，]| -+> | => | \(|"
    rf"\b(?:but|because|since|which|so that|caused|led to|resulted|(?:was|were|is) (?:too|still|not))\b|{_FAILURE.pattern}",
    re.IGNORECASE,
)
_LONGEST_COMPARED = 600


def _stems_of(text: str) -> frozenset[str]:
    return frozenset(stems(text.split()).values())


@lru_cache(maxsize=1)
def _vocabulary() -> tuple[frozenset[str], list[tuple[frozenset[str], frozenset[str]]]]:
    """Words that any proposal may be phrased with, and pairs of directions that exclude each other."""
    light = """try attempt use using switch swap change make put set get go let maybe instead rather simply perhaps
        add introduce adopt apply move replace turn plan propose want need think idea approach way new every"""
    opposites = [
        ("increase raise bump higher larger bigger longer grow", "decrease lower reduce smaller shorter shrink"),
        ("enable add introduce", "disable remove delete drop"),
        ("upgrade", "downgrade"),
    ]
    return _stems_of(light), [(_stems_of(one), _stems_of(other)) for one, other in opposites]


@dataclass(frozen=True, slots=True)
class _Unit:
    stem: str
    weight: float
    name: int
    """Units of one name (`GitHub Actions`, `max_retries`) share this, and count as one thing in common."""
    joined: frozenset[str]
    """The stems of compounds that it is part of."""


@dataclass(frozen=True, slots=True)
class _Phrase:
    units: Sequence[_Unit]
    stems: frozenset[str]
    forms: frozenset[str]


def tells_of_failure(note: str) -> bool:
    return _FAILURE.search(note) is not None and _SUCCESS.search(note) is None


def attempt_of(record: Record) -> str:
    """What was tried, without what came of it. In prose, that is the opening clause."""
    if record.typed:
        return record.route
    for match in _OUTCOME.finditer(record.route, 0, _LONGEST_COMPARED):
        opening = record.route[: match.start()]
        if sum(unit.weight for unit in _phrase(opening).units) >= 2:
            return opening.strip()
    return record.route


def likeness(approach: str, record: Record) -> float:
    """0 unless the approach is what the record describes; else up to 1."""
    asked = _phrase(approach[: 4 * _LONGEST_COMPARED])
    readings = dict.fromkeys([attempt_of(record), record.route])
    return max(_likeness(asked, _phrase(reading[:_LONGEST_COMPARED])) for reading in readings)


def go_opposite_ways(approach: str, attempt: str) -> bool:
    """One raises what the other lowers, or adds what it removes."""
    return _opposed(_phrase(approach[: 4 * _LONGEST_COMPARED]), _phrase(attempt[:_LONGEST_COMPARED]))


def _likeness(asked: _Phrase, tried: _Phrase) -> float:
    asked_share, asked_things = _covered(asked, tried)
    tried_share, tried_things = _covered(tried, asked)
    things = min(asked_things, tried_things)
    if not things or _opposed(asked, tried):
        return 0
    low, high = sorted((asked_share, tried_share))
    if things == 1:
        # One thing in common is enough only if it is all that was tried.
        alike = tried_share > 0.7 and sum(unit.weight == 1 for unit in tried.units) <= 1 or low > 0.7
    elif things == 2:
        alike = low >= 0.55 or high >= 0.8 or (high >= 0.62 and low >= 0.45)
    else:
        alike = high >= 0.55 and (low >= 0.3 or high >= 0.7)
    return (low + high) / 2 if alike else 0


def _covered(phrase: _Phrase, other: _Phrase) -> tuple[float, int]:
    """The share of the phrase's weight that the other has too, and how many separate things that is."""
    shared = [
        unit
        for unit in phrase.units
        if unit.stem in other.forms
        or not unit.joined.isdisjoint(other.stems)
        or any(_misspelt(unit.stem, stem) for stem in other.stems)
    ]
    total = sum(unit.weight for unit in phrase.units)
    things = {unit.name for unit in shared if unit.weight > _LIGHT}
    return (sum(unit.weight for unit in shared) / total if shared else 0), len(things)


def _misspelt(one: str, other: str) -> bool:
    """One slip of the keys apart, or one the other cut short (`config`, `configur`)."""
    if one[0] != other[0] or min(len(one), len(other)) < 4 or not (one.isalpha() and other.isalpha()):
        return False
    shorter, longer = sorted((one, other), key=len)
    if longer.startswith(shorter):
        return len(shorter) >= 5 or len(longer) == 5
    if len(longer) - len(shorter) > 1 or len(longer) < 5:
        return False
    if len(longer) == len(shorter) == 5:
        return sorted(one) == sorted(other)
    return sum(block.size for block in SequenceMatcher(None, one, other).get_matching_blocks()) >= len(longer) - 1


def _opposed(one: _Phrase, other: _Phrase) -> bool:
    def direction(phrase: _Phrase, up: frozenset[str], down: frozenset[str]) -> int:
        return bool(phrase.stems & up) - bool(phrase.stems & down)

    return any(direction(one, *pair) * direction(other, *pair) < 0 for pair in _vocabulary()[1])


_LIGHT = 0.25


@lru_cache(maxsize=4096)
def _phrase(text: str) -> _Phrase:
    found = words(text)
    joined = compounds(found)
    light, _ = _vocabulary()
    units: dict[str, _Unit] = {}
    name = 0
    for position, word in enumerate(found):
        if not (position > 1 and _is_proper(word) and _is_proper(found[position - 1])):
            name += 1
        if word.is_stop_word:
            continue
        around = frozenset({word.stem, *(joined[at] for at in (position - 1, position) if at in joined)})
        pieces = word.parts if word.spaced and word.parts else (word.stem,)
        for stem in pieces:
            if "_" in word.written or (word.parts and word.written[0].islower()):
                name += 1
            weight = _LIGHT if stem in light else 0.5 if stem[0].isdigit() or not word.spaced else 1.0
            if word.written[0].isupper() and "_" not in word.written:
                weight = max(weight / len(pieces), min(weight, 0.3))
            units.setdefault(stem, _Unit(stem, weight, name, around))
    own = frozenset(units) | {word.stem for word in found if not word.is_stop_word}
    return _Phrase(list(units.values()), own, own.union(joined.values()))


def _is_proper(word: Word) -> bool:
    return word.written[0].isupper() and not word.is_stop_word
