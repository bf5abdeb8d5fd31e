"""Decides what counts as near in meaning. docs/semantic.md says how the thresholds were measured."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy

from logic_actors.memory.db.connection import Connection
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.search.documents import EMBEDDED_CORPORA, documents
from logic_actors.memory.search.semantic.embedder import Embedder, Vector
from logic_actors.memory.search.semantic.vectors import Vectors, packed, save_vectors
from logic_actors.memory.search.tokenizer import document_terms, words

_RECALL_FLOOR = 0.42
_PARAPHRASE_FLOOR = 0.35
_NEAR_THE_BEST = 0.15
_MOST_RECALLED = 50
_MOST_REREAD = 8
_MOST_PARAPHRASES = 3
_COMPARED_CHARACTERS = 1000


class Matcher:
    def __init__(self, folder: Path) -> None:
        self._embedder = Embedder(folder)
        self._vectors = {corpus: Vectors(corpus, self._embedder) for corpus in EMBEDDED_CORPORA}

    def store(self, db: Connection, corpus: Corpus, id: int, scope: str, text: str) -> None:
        unsaved = self._vectors[corpus].unsaved
        save_vectors(db, corpus, [*unsaved, (id, scope, packed(self._embedder.embed_if_english(text)))])
        unsaved.clear()

    def catch_up(self, db: Connection, corpus: Corpus) -> int:
        return self._vectors[corpus].catch_up(db)

    def fuse(self, query: str, scopes: Sequence[str] | None, by_words: dict[int, float]) -> dict[int, float]:
        """Score each memory half by words and half by meaning, each relative to the best match."""
        vectors = self._vectors[Corpus.MEMORIES]
        if not vectors.live or not document_terms(query[:_COMPARED_CHARACTERS]):
            return by_words
        ids, cosines = vectors.cosines(self._embedder.embed_if_english(query), scopes)
        nearest = dict(islice(_above(_floor(_RECALL_FLOOR, len(ids)), ids, cosines, vectors.live), _MOST_RECALLED))
        best = max(nearest.values(), default=0)
        also_by_words = numpy.isin(ids, list(by_words))
        by_meaning = dict(zip(ids[also_by_words].tolist(), cosines[also_by_words].tolist(), strict=True))
        by_meaning |= {id: cosine for id, cosine in nearest.items() if cosine >= best - _NEAR_THE_BEST}
        # Where nothing is near, the cosines are noise, and must not be stretched to weigh as much as the words.
        best_meaning, best_words = max(best, 0.5), max(by_words.values(), default=0) or 1
        return {
            id: (by_words.get(id, 0) / best_words + max(by_meaning.get(id, 0), 0) / best_meaning) / 2
            for id in by_words | by_meaning
        }

    def paraphrases(self, db: Connection, corpus: Corpus, approach: str) -> dict[int, float]:
        vectors = self._vectors[corpus]
        if not vectors.live:
            return {}
        ids, cosines = vectors.cosines(self._embedder.embed_if_english(approach), None)
        floor = _floor(_PARAPHRASE_FLOOR, len(vectors.live))
        nearest = [id for id, _ in islice(_above(floor, ids, cosines, vectors.live), _MOST_REREAD)]
        scores = [(self._nearness_apart(approach, text), id) for id, _, text in documents(db, corpus, nearest)]
        scores.sort(reverse=True)
        return {id: score for score, id in scores[:_MOST_PARAPHRASES] if score >= max(floor, scores[0][0] - 0.1)}

    def _nearness_apart(self, one: str, other: str) -> float:
        """Return the cosine of two texts without the words they share.

        Any two sentences that name one technology have a high cosine. Only a paraphrase stays near without the name.
        """
        phrases = [
            [(chunk, {word.stem for word in words(chunk) if not word.is_stop_word}) for chunk in text.split()]
            for text in (one[:_COMPARED_CHARACTERS], other[:_COMPARED_CHARACTERS])
        ]
        shared = set.intersection(*({stem for _, stems in phrase for stem in stems} for phrase in phrases))
        rests = [[(chunk, stems) for chunk, stems in phrase if not stems or stems - shared] for phrase in phrases]
        if not all(any(stems for _, stems in rest) for rest in rests):
            return 0
        first, second = (self._embedder.embed(" ".join(chunk for chunk, _ in rest)) for rest in rests)
        return float(first @ second)


def _floor(among_few: float, compared: int) -> float:
    """Return the least cosine that counts. It rises with the number compared, as chance matches do."""
    return among_few + 0.08 * math.log10(max(compared / 50, 1))


def _above(floor: float, ids: Vector, cosines: Vector, live: set[int]) -> Iterator[tuple[int, float]]:
    """Yield the live ids whose cosine reaches the floor, nearest first."""
    places = numpy.flatnonzero(cosines >= floor)
    for place in places[numpy.argsort(-cosines[places], kind="stable")]:
        if int(ids[place]) in live:
            yield int(ids[place]), float(cosines[place])
