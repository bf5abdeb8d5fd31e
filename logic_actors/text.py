"""Small pieces of the sentences that errors and replies are made of."""

from collections.abc import Iterable
from difflib import get_close_matches
from heapq import nlargest
from itertools import chain, islice, pairwise

_COMPARED_CHARACTERS = 200
_COMPARED_WORDS = 100
_RANKED_WORDS = 2000


def nearest(word: str, known: Iterable[str], count: int = 1) -> list[str]:
    """The known words most like `word`, best first. Empty if none is close."""
    wanted = word[:_COMPARED_CHARACTERS].casefold()
    spellings = {candidate[:_COMPARED_CHARACTERS].casefold(): candidate for candidate in _likely(word, list(known))}
    # difflib is too slow for a whole model's ids, so it sees only those that share the most letter pairs.
    pairs = list({wanted[start : start + 2] for start in range(min(len(wanted), 24))})

    def likeness(candidate: str) -> int:
        return 2 * sum(map(candidate.__contains__, pairs)) - abs(len(candidate) - len(wanted))

    shortlist = nlargest(_COMPARED_WORDS, spellings, key=likeness)
    found = get_close_matches(wanted, shortlist, count)
    if not found and len(wanted) >= 3:
        found = [candidate for candidate in shortlist if wanted in candidate][:count]
    return [spellings[candidate] for candidate in found]


def _likely(word: str, known: list[str]) -> list[str]:
    """Of very many words, those that hold a third of this one, the rarest third first: two slips leave one intact."""
    if len(known) <= _RANKED_WORDS:
        return known
    cuts = [len(word) * third // 3 for third in range(4)]
    pieces = [word[start:end] for start, end in pairwise(cuts)]
    holders = sorted(([candidate for candidate in known if piece in candidate] for piece in pieces), key=len)
    return list(islice(chain(*holders), _RANKED_WORDS))


def listed(names: Iterable[str], most: int = 8) -> str:
    """`a`, `a and b`, `a, b and c`, or `a, b and 3 more`."""
    words = list(names)
    if len(words) > most:
        words[most:] = [f"{len(words) - most} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(text: str, most: int = 200) -> str:
    """A user's text for a message: quoted, cut short, and with whatever cannot be printed escaped."""
    return repr(text if len(text) <= most else text[:most] + "...")


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append, with its leading space, or nothing."""
    return "".join(f" Did you mean {quoted(match)}?" for match in nearest(word, known))
