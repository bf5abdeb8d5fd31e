"""What a text is about, and whether two texts are about the same thing. It compares words, and reads no grammar."""

import math
import re
from collections.abc import Iterable, Mapping, Set
from functools import lru_cache

from logic_actors.memory.search.approach_matching import LIGHT_WORDS
from logic_actors.memory.search.stems import stem_set
from logic_actors.memory.search.tokenizer import words

# Any task may be put in these words, so they say nothing of its subject.
_WORK_WORDS = """fix implement update improve rework refactor investigate continue resume finish start begin work task
    go keep carry pick leave next step help please take look check write run one thing stuff"""
# These speak of the handover itself. They can be a subject, but not when a question has no other.
_HANDOVER_WORDS = """agent session project repository repo branch handoff hand checkpoint status state progress last
    previous earlier current latest yesterday today stop happen know catch remain everything anything something"""
_REASON = re.compile(r"\b(?:because|since|so that|due to)\b|[;:] | [-–—] |[—；：]", re.IGNORECASE)
# A project's paths share their first folders and their extension, so only the last folder and the name are kept.
_PATH = re.compile(r"(?<![\w./\\-])[\w./\\-]*?([\w.-]+[/\\][\w.-]+)\.[A-Za-z]\w{0,7}(?![\w/\\(])")
LONGEST_COMPARED = 1000
# A text this many times longer than another holds its words by chance.
_MOST_LENGTH_RATIO = 10


def telling_words(text: str) -> Mapping[str, str]:
    """Return the terms that say what the text is about, each with the word that it came from."""
    return _telling_words(text[:LONGEST_COMPARED])


@lru_cache(maxsize=4096)
def _telling_words(text: str) -> Mapping[str, str]:
    light = stem_set(f"{LIGHT_WORDS} {_WORK_WORDS}")
    terms: dict[str, str] = {}
    for word in words(_PATH.sub(r"\1", text) if "/" in text or "\\" in text else text):
        if not word.is_stop_word:
            for term in (word.stem, *(word.parts if word.spaced else ())):
                if term not in light:
                    terms.setdefault(term, word.written)
    return terms


def asks_to_carry_on(question: str, project: str) -> bool:
    """Whether the question names no subject, as "pick up where the last agent stopped" does not."""
    return telling_words(question).keys() <= stem_set(_HANDOVER_WORDS).union(telling_words(project))


def subject(text: str, least: int = 1) -> frozenset[str]:
    """Return a statement's telling terms but for numbers. Its reason counts only if the rest has fewer than `least`."""
    head = _REASON.split(text[:LONGEST_COMPARED], maxsplit=1)[0]
    terms = _without_numbers(telling_words(head))
    return terms if len(terms) >= least else _without_numbers(telling_words(text))


def share_subject(one: Set[str], other: Set[str], share: float) -> bool:
    """Whether two subjects have `share` of the shorter in common. One term is enough only for a very short one."""
    shorter, longer = sorted((len(one), len(other)))
    common = len(one & other)
    if common == 1 and shorter > 1:
        return shorter == 2 and longer <= 3
    return common > 0 and common >= share * shorter and longer <= _MOST_LENGTH_RATIO * shorter


def least_shared(about: Set[str], share: float) -> int:
    """Return how many of a subject's terms another text should have, to be worth comparing with it."""
    return 1 if len(about) <= 3 else math.ceil(share * len(about))


def is_uncommon(holders: int, documents: int) -> bool:
    """Whether a term that `holders` of a project's documents have is rare enough to tell a subject by itself."""
    return holders <= max(8, documents // 20)


def _without_numbers(terms: Iterable[str]) -> frozenset[str]:
    return frozenset(term for term in terms if not term[0].isdigit())
