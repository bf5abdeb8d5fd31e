"""Turns text into search terms. It splits identifiers, folds accents and word forms, and drops stop words."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from logic_actors.memory.search.stems import stem


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = word_set("""
    a about above after again against all also am an and any are as at be because been before being below between both
    but by can cannot could did do does doing done down during each else ever few for from further had has have having
    he her here hers herself him himself his how i if in into is it its itself just me might more most much must my
    myself no nor not now of off on once only onto or other our ours ourselves out over own per same shall she should
    so some such than that the their theirs them themselves then there these they this those through to too under
    until up upon us very via was we were what when where whether which while who whom whose why will with within
    would yet you your yours yourself yourselves
""")

# Scripts that put no spaces between words, or that glue particles to them. Each is matched by pairs of characters.
_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_HIRAGANA = "\u3041-\u3096"
_UNSPACED = (_HAN, _HIRAGANA, "\u30a1-\u30fa\u30fc", "\uac00-\ud7a3", "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3")
# `\w` leaves out the vowel signs of Indic scripts, which are part of their words.
_LETTER = rf"(?:[^\W{''.join(_UNSPACED)}]|[\u0900-\u0963\u0971-\u0dff])"
_TOKEN = re.compile(
    "|".join(f"[{script}]+" for script in _UNSPACED)
    + rf"|(?P<spaced>{_LETTER}+(?:(?<=\d)\.\d{_LETTER}*)*(?:(?<=\b[A-Za-z])(?:\+\+|#)(?!\w))?)"
)
_ASCII_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+(?:\.\d+)*")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u0652\u00ad\u200c\u200d]")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe"}
    | {"ß": "ss", "ı": "i", "’": "'"}
)
_NEGATIVE_CONTRACTION = re.compile(r"\b(?:(ca|wo|sha)n't|cannot)\b|n't\b", re.IGNORECASE)
_CLITIC = re.compile(r"(?<=\w)'(?:s|d|m|ll|re|ve)\b", re.IGNORECASE)
_THOUSANDS = re.compile(r"\b\d{1,3}(?:[,_]\d{3})+\b")
_LONGEST_WORD = 64


class Word(NamedTuple):
    written: str
    stem: str
    """The stem of the whole word, which `maxRetries`, `max_retries` and `maxretries` share."""
    parts: tuple[str, ...] = ()
    """The stems of an identifier's parts, or the characters of a pair from an unspaced script."""
    spaced: bool = True

    @property
    def is_stop_word(self) -> bool:
        return self.written.lower() in STOP_WORDS


def plain(text: str) -> str:
    """Remove accents, contractions and thousands separators."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).translate(_PLAIN_LETTERS)
        text = unicodedata.normalize("NFC", text)
    if "'" in text or "cannot" in text:
        text = _NEGATIVE_CONTRACTION.sub(lambda match: " not" if match[0].lower() == "n't" else "can not", text)
        text = _CLITIC.sub("", text)
    return _THOUSANDS.sub(lambda match: re.sub("[,_]", "", match[0]), text)


def words(text: str) -> list[Word]:
    """Return every word in order, stop words included."""
    return list(_split(plain(text)))


def document_terms(text: str) -> list[str]:
    return [term for word in words(text) if not word.is_stop_word for term in (word.stem, *word.parts)]


def query_terms(text: str) -> list[str]:
    """Return the terms to look for. Adjacent words are also joined, so that `web socket` finds `websocket`."""
    found = words(text)
    meaningful = [word for word in found if not word.is_stop_word]
    # One character of a longer word says too little, but a query of one character can still find that word.
    terms = [term for word in meaningful for term in (word.stem, *(word.parts if word.spaced else ()))]
    return [*terms, *compounds(found).values()]


def compounds(found: list[Word]) -> dict[int, str]:
    """Return the stem of each word joined with the next, by position."""
    return {
        position: stem((first.written + second.written).lower())
        for position, (first, second) in enumerate(pairwise(found))
        if first.spaced and second.spaced and not (first.is_stop_word and second.is_stop_word)
        if first.written.isalpha() and second.written.isalnum() and len(first.written) > 1
    }


def _split(text: str) -> Iterator[Word]:
    for match in _TOKEN.finditer(text):
        written = match[0]
        if not match["spaced"]:
            yield from _pairs(written)
        elif whole := written.replace("_", "").replace("++", "pp").replace("#", "sharp").casefold()[:_LONGEST_WORD]:
            yield Word(written, stem(whole), tuple(map(stem, _parts(written))))


def _parts(written: str) -> tuple[str, ...]:
    if written.isalpha() and (written.islower() or written.istitle()):
        return ()
    if version := re.fullmatch(r"[vV](\d[\d.]*)", written):
        return (version[1],)
    parts = _ASCII_PART.findall(written) if written.isascii() else written.split("_")
    # `s3`, `k8s` and a commit's hash are names. Their pieces mean nothing.
    is_code = "_" not in written and sum(part[:1].isdigit() for part in parts) > 1
    if len(parts) < 2 or is_code or len(written) > 4 * _LONGEST_WORD:
        return ()
    short_name = len(written) <= 3 and not written[0].isdigit()
    folded = (part.casefold()[:_LONGEST_WORD] for part in parts if not short_name and (len(part) > 1 or part.isdigit()))
    return tuple(part for part in folded if part not in STOP_WORDS)


def _pairs(run: str) -> Iterator[Word]:
    if re.match(f"[{_HIRAGANA}]", run) and len(run) < 3:
        return  # A particle or an ending.
    if len(run) == 1:
        yield Word(run, run, spaced=False)
    characters_are_words = re.match(f"[{_HAN}\uac00-\ud7a3]", run)
    for position, pair in enumerate(pairwise(run)):
        singles = pair if position == 0 else pair[1:]
        yield Word("".join(pair), "".join(pair), singles if characters_are_words else (), spaced=False)
