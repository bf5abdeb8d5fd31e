"""Reduces English word forms and spellings to one stem."""

import re
import threading
from functools import cache, lru_cache

import Stemmer

# Forms that no suffix rule reaches. Those that are also common nouns (`left`, `bit`, `saw`) are left alone.
_PAST_FORMS = """
    become became, begin began begun, bind bound, break broke broken, bring brought, build built, buy bought,
    catch caught, choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten, fall fell fallen,
    feed fed, feel felt, find found, fly flew flown, forget forgot forgotten, freeze froze frozen, get got gotten,
    give gave given, go went gone, grow grew grown, hang hung, hear heard, hide hid hidden, hold held, keep kept,
    know knew known, lose lost, make made, mean meant, meet met, override overrode overridden,
    overwrite overwrote overwritten, pay paid, rebuild rebuilt, rerun reran, rewrite rewrote rewritten, run ran,
    say said, see seen, sell sold, send sent, show shown, sing sang sung, sleep slept, speak spoke spoken, spend spent,
    spin spun, stand stood, stick stuck, swim swam, take took taken, teach taught, tell told, think thought,
    throw threw thrown, understand understood, wake woke, wear wore worn, write wrote written
"""
_OTHER_FORMS = """
    go goes, child children, person people, man men, woman women, mouse mice, index indices, matrix matrices,
    vertex vertices, schema schemata, analysis analyses, alias aliases, status statuses
"""
_PAST, _OTHER = (
    {form: group.split()[0] for group in forms.split(",") for form in group.split()[1:]}
    for forms in (_PAST_FORMS, _OTHER_FORMS)
)
_SPELLINGS = [
    (re.compile(british), american)
    for british, american in (
        (r"(?<=\w{3})([iy])s(e|es|ed|ers?|ing|ations?|able)$", r"\1z\2"),
        (r"(?<=\w{3})our(s|ed|ing|al|ites?|able)?$", r"or\1"),
        (r"(?<=\w{2}[tb])re(s?)$", r"er\1"),
        (r"(?<=\w{3})ogue(s?)$", r"og\1"),
        (r"(?<=lic|def|off)ence(s?)$", r"ense\1"),
    )
]
_LONGEST_STEMMED = 64
_STEMMER = Stemmer.Stemmer("porter", maxCacheSize=0)
_STEMMER_LOCK = threading.Lock()
# Stored indexes hold the stems of Porter's later revision, which differs from the library's in these three endings.
_BLY = re.compile(r".*[aeiouy][^aeiou].*bl[iy](?:e?s|ed|ings?)?")
_LOGY = re.compile(r".*[aeiouy][^aeiou].*log[iy](?:e?s|ed|ings?)?")
_DOUBLED = re.compile(r".*[aeiouy].*([chjkqvwx])\1(?:ed|ing)s?")


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """Return the stem of a lower-case word. A word that is not plain English letters is its own stem."""
    if not (word.isascii() and word.isalpha() and len(word) > 2):
        return word
    found = _porter(_regular(word))
    # Porter leaves `deploy` from `deployment`, but `deploi` from `deploys`.
    return found[:-1] + "i" if found.endswith("y") and len(found) > 2 else found


@cache
def stem_set(words: str) -> frozenset[str]:
    """Return the stems of a fixed, space-separated list of words."""
    return frozenset(map(stem, words.split()))


def is_past(word: str) -> bool:
    """Whether a lower-case word looks like a past tense or participle."""
    return word in _PAST or (len(word) > 3 and word.endswith("ed") and not word.endswith("eed"))


def _regular(word: str) -> str:
    word = _PAST.get(word) or _OTHER.get(word, word)
    for british, american in _SPELLINGS:
        word = british.sub(american, word)
    return word


def _porter(word: str) -> str:
    if len(word) > _LONGEST_STEMMED:
        return word
    if _BLY.fullmatch(word):
        word = word[: word.rindex("bl")] + "ble"
    with _STEMMER_LOCK:
        found: str = _STEMMER.stemWord(word)
    return found[:-1] if _LOGY.fullmatch(word) or _DOUBLED.fullmatch(word) else found
