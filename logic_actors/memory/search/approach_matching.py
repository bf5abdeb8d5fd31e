"""Decides by words alone whether a proposed approach repeats a recorded attempt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise

from logic_actors.memory.route_records import RouteRecord
from logic_actors.memory.search.stems import is_past, stem_set
from logic_actors.memory.search.tokenizer import STOP_WORDS, Word, compounds, words

_FAILURE = re.compile(
    r"\b(?:failed|fails|broke|crashed|deadlock(?:ed|s)|reverted|rolled back|backed out|vetoed|abandoned|gave up"
    r"|ruled out|dead end|no luck|no good|no effect|too (?:slow|flaky|expensive)|made (?:it|things) worse"
    r"|(?:did|does|do|will|wo)(?: ?not|n['’]?t) (?:work|help|fix))\b",
    re.IGNORECASE,
)
_SUCCESS = re.compile(
    r"^\W*(?:fixed|repaired|resolved)\b|\b(?:0|no|none|nothing|never)(?: \w+)? (?:failed|fails|broke)\b", re.IGNORECASE
)
_TRIED = re.compile(r"\b(?:tried|attempted)\b", re.IGNORECASE)
_OUTCOME = re.compile(
    r"[;:.,!?] | [-–—|] |[—→；：。，]| -+> | => | \(|\b(?:but|because|since|which|so that|was|were|did)\b|"
    rf"\b(?:is|are) (?:too|still|not)\b|{_FAILURE.pattern}|(?<=\w )(?P<word>[a-z]+\b)",
    re.IGNORECASE,
)
_LONGEST_COMPARED = 600
# Any proposal may use these words. They weigh little, and never count as something in common.
LIGHT_WORDS = """try attempt use switch swap change make put set get let maybe instead rather simply perhaps add
    introduce adopt apply move replace turn plan propose want need think idea approach way new every"""
_LIGHT = 0.25
_OPPOSITES = (
    ("increase raise bump higher larger bigger longer", "decrease lower reduce smaller shorter shrink"),
    ("enable add introduce", "disable remove delete drop"),
    ("upgrade", "downgrade"),
)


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
    """The stems, and those of neighbours run together."""
    neighbours: frozenset[tuple[str, str]]


def tells_of_failure(note: str) -> bool:
    return _FAILURE.search(note) is not None and _SUCCESS.search(note) is None


def attempt_of(record: RouteRecord) -> str:
    """Return what was tried, without its outcome. In prose, that ends at the first break or past-tense verb."""
    if record.typed:
        return record.route
    prose = record.route[:_LONGEST_COMPARED]
    if (tried := _TRIED.search(prose)) and _weight(prose[tried.end() :]) >= 2:
        prose = prose[tried.start() :]
    for match in _OUTCOME.finditer(prose):
        opening = prose[: match.start()]
        if match["word"] and (not is_past(match["word"]) or opening.split()[-1].lower() in STOP_WORDS):
            continue
        if _weight(opening) >= 2:
            return opening.strip()
    return prose


def similarity(approach: str, record: RouteRecord) -> float:
    """Return a score up to 1 if the approach is what the record describes, and otherwise 0."""
    asked = _phrase(approach[: 4 * _LONGEST_COMPARED])
    attempt = _phrase(attempt_of(record)[:_LONGEST_COMPARED])
    if _opposed(asked, attempt):
        return 0
    if (score := _similarity(asked, attempt)) or record.typed:
        return score
    # Where the attempt ends is a guess, so prose that holds nearly all of the approach counts too.
    share, things = _covered(asked, _phrase(record.route[: 4 * _LONGEST_COMPARED]))
    return share / 2 if things >= 3 and share >= 0.75 and _covered(asked, attempt)[1] else 0


def go_opposite_ways(approach: str, attempt: str) -> bool:
    """Whether one raises what the other lowers, or adds what it removes."""
    return _opposed(_phrase(approach[: 4 * _LONGEST_COMPARED]), _phrase(attempt[:_LONGEST_COMPARED]))


def _similarity(asked: _Phrase, tried: _Phrase) -> float:
    asked_share, asked_things = _covered(asked, tried)
    tried_share, tried_things = _covered(tried, asked)
    things = min(asked_things, tried_things)
    if not things:
        return 0
    low, high = sorted((asked_share, tried_share))
    if things > 1 and high < 0.75 and _share_only_a_name(asked, tried, things):
        return 0
    if things == 1:
        # One thing in common is enough only if it is all that was tried.
        alike = low > 0.7 or (tried_share > 0.7 and sum(unit.weight == 1 for unit in tried.units) <= 1)
    elif things == 2:
        alike = low >= 0.55 or high >= 0.8 or (high >= 0.62 and low >= 0.45)
    else:
        alike = high >= 0.55 and (low >= 0.3 or high >= 0.7)
    return (low + high) / 2 if alike else 0


def _share_only_a_name(one: _Phrase, other: _Phrase, things: int) -> bool:
    """Whether all that the two share is one name of adjacent words, such as `connection pool`."""
    same_way = any(_direction(one, *pair) * _direction(other, *pair) > 0 for pair in _OPPOSITES)
    return not same_way and things - len(one.neighbours & other.neighbours) <= 1


def _weight(text: str) -> float:
    return sum(unit.weight for unit in _phrase(text).units)


def _covered(phrase: _Phrase, other: _Phrase) -> tuple[float, int]:
    """Return the share of the phrase's weight that the other has too, and how many separate things that is."""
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
    """Whether two stems are one typo apart, or one is a prefix of the other (`config`, `configur`)."""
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
    return any(_direction(one, *pair) * _direction(other, *pair) < 0 for pair in _OPPOSITES)


def _direction(phrase: _Phrase, up: str, down: str) -> int:
    return bool(phrase.stems & stem_set(up)) - bool(phrase.stems & stem_set(down))


@lru_cache(maxsize=4096)
def _phrase(text: str) -> _Phrase:
    found = words(text)
    joined = compounds(found)
    light = stem_set(LIGHT_WORDS)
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
    telling = {stem for stem, unit in units.items() if unit.weight == 1}
    neighbours = frozenset(pair for pair in pairwise(word.stem for word in found) if telling.issuperset(pair))
    return _Phrase(list(units.values()), own, own.union(joined.values()), neighbours)


def _is_proper(word: Word) -> bool:
    return word.written[0].isupper() and not word.is_stop_word
