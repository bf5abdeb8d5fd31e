"""Whether two statements are the same but for one number, or but for a negation."""

import re

from logic_actors.memory.search.stems import stem
from logic_actors.memory.search.tokenizer import plain, word_set

_NUMBER = "0"
_TOKEN = re.compile(r"(?P<number>(?<![A-Za-z_\d])(?:(?<!\S)-)?\d+(?:[.:/-]\d+)*)|[A-Za-z_]\w*|[^\W\d]+|[^\w\s.,;。]")
_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBER_WORDS = {word: str(number) for number, word in enumerate(_COUNTING.split())}
_NEGATIONS = word_set("not no never")
# These come and go with a negation or a restatement.
_FILLERS = word_set("a an the do does did now always longer anymore")


def contradicts(one: str, other: str) -> bool:
    (words, numbers, negated), (other_words, other_numbers, other_negated) = _read(one), _read(other)
    if words != other_words or set(words) <= {_NUMBER}:
        return False
    # Two differences can both be true: "node 1 has 8 cores" and "node 2 has 16", or "is 80" and "is not 90".
    differences = sum(number != twin for number, twin in zip(numbers, other_numbers, strict=True))
    return differences + (negated != other_negated) == 1


def _read(text: str) -> tuple[list[str], list[str], bool]:
    """Return the words with a mark in the place of each number, the numbers, and whether the text is negated."""
    words, numbers, negated = [], [], False
    for match in _TOKEN.finditer(plain(text)):
        token = match[0].casefold()
        if number := match["number"] or _NUMBER_WORDS.get(token):
            words.append(_NUMBER)
            numbers.append(number)
        elif token in _NEGATIONS:
            negated = not negated
        elif token not in _FILLERS:
            words.append(stem(token))
    return words, numbers, negated
