"""English word forms and spellings, brought to one stem."""

import re
import sqlite3
import threading
from collections.abc import Iterable
from functools import cache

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
_REMEMBERED = 100_000
_stems: dict[str, str] = {}
_lock = threading.Lock()


def stems(words: Iterable[str]) -> dict[str, str]:
    """Lower-case word -> stem. A word that is not plain English letters is its own stem."""
    with _lock:
        if len(_stems) > _REMEMBERED:
            _stems.clear()
        wanted = set(words)
        new = [word for word in wanted if word not in _stems and word.isascii() and word.isalpha() and len(word) > 2]
        if new:
            for word, stem in zip(new, _porter([_regular(word) for word in new]), strict=True):
                # Porter leaves `deploy` from `deployment`, but `deploi` from `deploys`.
                _stems[word] = stem[:-1] + "i" if stem.endswith("y") and len(stem) > 2 else stem
        return {word: _stems.get(word, word) for word in wanted}


@cache
def stem_set(words: str) -> frozenset[str]:
    """The stems of a fixed list of words. It is worked out on first use, which keeps importing quick."""
    return frozenset(stems(words.split()).values())


def is_past(word: str) -> bool:
    """Whether a lower-case word looks like a past tense or participle."""
    return word in _PAST or (len(word) > 3 and word.endswith("ed") and not word.endswith("eed"))


def _regular(word: str) -> str:
    word = _PAST.get(word) or _OTHER.get(word, word)
    for british, american in _SPELLINGS:
        word = british.sub(american, word)
    return word


def _porter(words: list[str]) -> list[str]:
    connection = _stemmer()
    try:
        connection.execute("INSERT INTO words VALUES (?)", (" ".join(words),))
        return [stem for (stem,) in connection.execute("SELECT term FROM stems ORDER BY offset")]
    finally:
        connection.rollback()


@cache
def _stemmer() -> sqlite3.Connection:
    """SQLite ships Porter's stemmer as a tokenizer, and a scratch table is the way to call it."""
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    connection.execute("CREATE VIRTUAL TABLE words USING fts5(text, tokenize = 'porter ascii')")
    connection.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance)")
    return connection
