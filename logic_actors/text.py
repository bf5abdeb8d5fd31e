"""Small text helpers: cutting, quoting, lists, counts, times and spelling suggestions."""

import re
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from difflib import get_close_matches
from heapq import nlargest
from itertools import chain, islice, pairwise

ELLIPSIS = "…"
_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
# These marks reorder or hide what a person sees. The joiners stay: Persian, Indic scripts and emoji need them.
_INVISIBLE = re.compile("[\u200b\u202a-\u202e\u2066-\u2069\ufeff\U000e0000-\U000e007f]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_COMPARED_CHARACTERS = 200
_COMPARED_WORDS = 100
_RANKED_WORDS = 2000


def well_formed(text: str) -> str:
    """Replace the lone surrogates, which JSON can carry and UTF-8 cannot, with U+FFFD."""
    return _SURROGATE.sub("\ufffd", text)


def one_line(text: str) -> str:
    """Remove line breaks, control characters and invisible marks, so that the text cannot pose as a line of ours."""
    if not text.isascii():
        text = _INVISIBLE.sub("", well_formed(text))
    elif text.isprintable():
        return " ".join(text.split())
    return _BREAKS.sub(" ", text).strip()


def byte_size(text: str) -> int:
    return len(text.encode())


def shortened(text: str, most: int) -> str:
    """Keep the first `most` characters, followed by `...` if there were more."""
    return text if len(text) <= most else text[:most] + "..."


def clip(text: str, most_bytes: int) -> str:
    """Fit the text into `most_bytes`. It is cut at a nearby space, so that `8080` is not shown as `80…`."""
    encoded = text.encode()
    if len(encoded) <= most_bytes:
        return text
    kept = encoded[: max(most_bytes - byte_size(ELLIPSIS), 0)].decode(errors="ignore")
    space = text.rfind(" ", 0, len(kept) + 1)
    if space >= max(len(kept) - 24, len(kept) // 2):
        kept = kept[:space]
    return kept + ELLIPSIS


def brief(text: str, most_bytes: int = 80) -> str:
    """Return the text as one line of at most `most_bytes`."""
    return clip(one_line(text), most_bytes)


def quoted(text: str, most: int = 200) -> str:
    """Quote a user's text for a message, shortened and with unprintable characters escaped."""
    return repr(shortened(text, most))


def listed(names: Iterable[str], most: int = 8) -> str:
    """Join names as `a`, `a and b`, `a, b and c`, or `a, b and 3 more`."""
    words = list(names)
    if len(words) > most:
        words[most:] = [f"{len(words) - most} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(number: int, one: str, many: str = "") -> str:
    """Return `1 rule` or `1,200 rules`. Pass `many` for an irregular plural."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def timestamp(seconds: float) -> str:
    """Format a Unix time as ISO 8601 in UTC, to the millisecond."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def day(seconds: float) -> str:
    """Format a Unix time as a date in UTC."""
    return time.strftime("%Y-%m-%d", time.gmtime(seconds))


def age(then: float) -> str:
    """Say how long ago a Unix time was, such as `3 days ago`."""
    seconds = time.time() - then
    for unit, length, least in (("month", 2_629_800, 3), ("day", 86400, 2), ("hour", 3600, 1), ("minute", 60, 1)):
        if seconds >= length * least:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a suggestion to append to a message, with its leading space, or an empty string."""
    return "".join(f" Did you mean {quoted(match)}?" for match in nearest(word, known))


def nearest(word: str, known: Iterable[str], count: int = 1) -> list[str]:
    """Return the known words that are close to `word`, best first."""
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
    """Narrow a very long list to the words that contain a third of `word`. Two typos leave one third intact."""
    if len(known) <= _RANKED_WORDS:
        return known
    cuts = [len(word) * third // 3 for third in range(4)]
    pieces = [word[start:end] for start, end in pairwise(cuts)]
    holders = sorted(([candidate for candidate in known if piece in candidate] for piece in pieces), key=len)
    return list(islice(chain(*holders), _RANKED_WORDS))
