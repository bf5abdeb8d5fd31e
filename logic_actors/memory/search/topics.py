"""A question or a task to search by, which tells the documents that bear on it from those that share a stray word."""

from collections.abc import Iterable, Mapping, Sequence

from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.search.bm25 import Hit, WordIndex
from logic_actors.memory.search.subjects import LONGEST_COMPARED, is_uncommon, telling_words
from logic_actors.memory.search.tokenizer import compounds, words

Scopes = Mapping[Corpus, Sequence[str]]


class Topic:
    def __init__(self, indexes: Mapping[Corpus, WordIndex], scopes: Scopes, text: str) -> None:
        """`scopes` are the documents by which a word counts as common or as unheard of."""
        self._indexes, self._scopes = indexes, scopes
        self.text, self.words = text[:LONGEST_COMPARED], telling_words(text)
        self.terms = [*self.words, *compounds(words(self.text)).values()] if self.words else []
        counts = [indexes[corpus].frequencies(self.terms, within) for corpus, within in scopes.items()]
        self.holders = {term: sum(count[term] for count in counts) for term in self.terms}
        self.documents = sum(indexes[corpus].count(within) for corpus, within in scopes.items())

    def bears(self, terms: Iterable[str]) -> bool:
        """Whether a document shares an uncommon word with the topic, or two words, or half of a short topic."""
        shared = self.holders.keys() & terms
        if len(shared) != 1:
            return bool(shared)
        [term] = shared
        is_bare_number = term.isdigit() and len(term) < 3
        return not is_bare_number and (len(self.words) <= 2 or is_uncommon(self.holders[term], self.documents))

    def search(self, corpus: Corpus, limit: int, scopes: Sequence[str] | None = None, above: int = 0) -> list[Hit]:
        """Return the documents that bear on the topic, best first."""
        held = [term for term in self.terms if self.holders[term]]
        hits = self._indexes[corpus].search(held, scopes or self._scopes[corpus], limit, above=above) if held else []
        return [hit for hit in hits if self.bears(hit.shares)]

    def unheard_of(self, also: Iterable[str] = ()) -> list[str]:
        """Return the topic's words, as written, that no document holds and that are not among the terms `also`."""
        known = {term for term, count in self.holders.items() if count}.union(also)
        heard = {word for term, word in self.words.items() if term in known}
        return [word for word in dict.fromkeys(self.words.values()) if word not in heard]
