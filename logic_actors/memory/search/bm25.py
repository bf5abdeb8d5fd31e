"""BM25 over an FTS5 table, with terms ORed, at a cost that hardly grows with the corpus.

FTS5's own `bm25()` scores every document that holds any term, and takes its statistics from all projects at once.
Here FTS5 supplies each term's documents, which are kept as the bits of an integer. Adding up whole bit sets finds the
documents that hold the most telling terms, and only those are scored, by the statistics of the scopes searched.
"""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from logic_actors.memory.db.connection import Connection
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.search import bitsets

_K1 = 1.2
# This is below the usual 0.75, because a longer memory tends to say more and not to repeat itself.
_B = 0.5
_QUERY_TERMS = 256
_WEIGHED_TERMS = 48
_WEIGHT_STEPS = 8
_RARE = 8
_CACHED_TERMS = 2048
# Each document starts with its scope, marked by a character that no word can hold.
_SCOPE = "§"
ALL_IDS = range(2**62)


@dataclass(frozen=True, slots=True)
class Hit:
    id: int
    score: float
    terms: Sequence[str]
    shares: Mapping[str, float]
    """What each term of the query adds to the score."""


class WordIndex:
    """One corpus's word index. Use it inside a transaction, so that its cache and its table agree."""

    def __init__(self, db: Connection, corpus: Corpus) -> None:
        self._db = db
        self._corpus = corpus
        self._cache: dict[str, tuple[int, int]] = {}
        """For each term, its documents and the corpus's highest id when read. The least recently used is first."""
        self._rewrites = -1

    def add(self, id: int, scope: str, terms: Sequence[str]) -> None:
        self._db.insert(self._corpus, rowid=id, terms=" ".join([_SCOPE + scope, _SCOPE, *terms]))
        self._resize(scope, 1, len(terms))
        raised = self._db.execute(
            "UPDATE corpus_states SET highest = :id WHERE corpus = :corpus AND highest < :id",
            {"id": id, "corpus": self._corpus},
        )
        if not raised.rowcount:
            self._rewrite(id, [_SCOPE + scope, _SCOPE, *terms], is_held=True)

    def remove(self, id: int) -> None:
        stored = self._db.value(f"SELECT terms FROM {self._corpus} WHERE rowid = ?", (id,))
        if stored is None:
            return
        scope, _, *terms = stored.split(" ")
        self._db.execute(f"DELETE FROM {self._corpus} WHERE rowid = ?", (id,))
        self._db.execute("DELETE FROM vectors WHERE corpus = ? AND id = ?", (self._corpus, id))
        self._resize(scope.removeprefix(_SCOPE), -1, -len(terms))
        self._rewrite(id, [scope, _SCOPE, *terms], is_held=False)

    def compact(self) -> None:
        """Drop the terms of deleted documents, which FTS5 otherwise only marks as deleted."""
        self._db.execute(f"INSERT INTO {self._corpus} ({self._corpus}) VALUES ('optimize')")

    def drop_cache(self) -> None:
        self._cache.clear()

    def count(self, scopes: Sequence[str] | None) -> int:
        return self._sizes(scopes)[0]

    def frequencies(self, terms: Iterable[str], scopes: Sequence[str] | None) -> dict[str, int]:
        """Return how many documents hold each term."""
        highest = self._catch_up()
        within = self._within(scopes, highest)
        return {term: within and (self._holders(term, highest) & within).bit_count() for term in terms}

    def holding_any(self, terms: Iterable[str]) -> int:
        """Return the documents that hold any of the terms, as the bits of an integer."""
        highest = self._catch_up()
        return reduce(or_, (self._holders(term, highest) for term in list(terms)[:_QUERY_TERMS]), 0)

    def overlapping(self, terms: Iterable[str], scopes: Sequence[str], least: int, limit: int, ids: range) -> list[int]:
        """Return up to `limit` documents among `ids` that hold `least` of the terms, or two rare ones.

        It reads no document, so it is cheap enough to ask for each line of a pack.
        """
        highest = self._catch_up()
        everything = self._within(scopes, highest)
        within = (everything & ((1 << min(ids.stop, highest + 1)) - 1)) >> ids.start
        if not within:
            return []
        holders = [self._holders(term, highest) & everything for term in list(terms)[:_WEIGHED_TERMS]]
        documents, counts = everything.bit_count(), [bits.bit_count() for bits in holders]
        holders = [bits >> ids.start & within for bits in holders]
        rare = (bits for bits, count in zip(holders, counts, strict=True) if count <= max(_RARE, documents // 200))
        found = bitsets.in_at_least(holders, min(least, _WEIGHED_TERMS // 2)) | bitsets.in_at_least(rare, 2)
        weighted = [
            (bits & found, math.ceil(_weight(count, documents) * _WEIGHT_STEPS))
            for bits, count in zip(holders, counts, strict=True)
        ]
        return [id + ids.start for id in bitsets.top_by_weight(weighted, limit)] if found else []

    def search(
        self, terms: Iterable[str], scopes: Sequence[str] | None, candidates: int, beside: int = 0, above: int = 0
    ) -> list[Hit]:
        """Return up to `candidates` documents that hold any of the terms, best first. No `scopes` means all.

        It adds those whose id is next to that of one of the `beside` best, however few of the terms they hold.
        With `above`, only documents with a higher id are searched.
        """
        documents, total_terms = self._sizes(scopes)
        if not documents:
            return []
        highest = self._catch_up()
        within = self._within(scopes, highest)
        if not within >> above:
            return []
        holders = {term: self._holders(term, highest) & within for term in list(dict.fromkeys(terms))[:_QUERY_TERMS]}
        counts = sorted((bits.bit_count(), term) for term, bits in holders.items() if bits)[:_WEIGHED_TERMS]
        weights = {term: _weight(count, documents) for count, term in counts}
        first = above and above + 1
        weighted = [(holders[term] >> first, math.ceil(weight * _WEIGHT_STEPS)) for term, weight in weights.items()]
        chosen = [id + first for id in bitsets.top_by_weight(weighted, candidates)]
        hits = self._scored(chosen, weights, total_terms / documents)
        if beside and len(chosen) == candidates:
            adjacent = {hit.id + step for hit in hits[:beside] for step in (-1, 1)}.difference(chosen)
            matching = bitsets.from_members(list(adjacent)) & reduce(or_, (holders[term] for term in weights))
            hits += self._scored(bitsets.highest_members(matching, len(adjacent)), weights, total_terms / documents)
            hits.sort(key=_rank)
        return hits

    def _scored(self, ids: Sequence[int], weights: Mapping[str, float], usual_length: float) -> list[Hit]:
        hits = []
        for id, stored in self._db.execute(
            f"SELECT rowid, terms FROM {self._corpus} WHERE rowid IN (SELECT value FROM json_each(?))",
            (json.dumps(ids),),
        ):
            held = stored.split(" ")[2:]
            damping = _K1 * (1 - _B + _B * len(held) / usual_length)
            shares = {
                term: weight * times * (_K1 + 1) / (times + damping)
                for term, weight in weights.items()
                if (times := held.count(term))
            }
            hits.append(Hit(id, sum(shares.values()), held, shares))
        return sorted(hits, key=_rank)

    def _rewrite(self, id: int, terms: Sequence[str], *, is_held: bool) -> None:
        """Tell other processes to drop their caches, and bring this one's up to date."""
        self._catch_up()
        self._db.execute("UPDATE corpus_states SET rewrites = rewrites + 1 WHERE corpus = ?", (self._corpus,))
        self._rewrites += 1
        for term in self._cache.keys() & terms:
            bits, read_to = self._cache[term]
            self._cache[term] = (bits | 1 << id if is_held else bits & ~(1 << id), read_to)

    def _within(self, scopes: Sequence[str] | None, highest: int) -> int:
        return reduce(
            or_, (self._holders(_SCOPE + scope, highest) for scope in ([""] if scopes is None else scopes)), 0
        )

    def _catch_up(self) -> int:
        highest, rewrites = self._db.execute(
            "SELECT highest, rewrites FROM corpus_states WHERE corpus = ?", (self._corpus,)
        ).fetchone()
        if rewrites != self._rewrites:
            self._cache.clear()
            self._rewrites = rewrites
        return int(highest)

    def _holders(self, term: str, highest: int) -> int:
        bits, read_to = self._cache.pop(term, (0, 0))
        if read_to < highest:
            ids = self._db.value(
                f"SELECT json_group_array(rowid) FROM {self._corpus} WHERE {self._corpus} MATCH ? AND rowid > ?",
                ('"' + term.replace('"', '""') + '"', read_to),
            )
            bits |= bitsets.from_members(json.loads(ids))
        self._cache[term] = (bits, highest)
        if len(self._cache) > _CACHED_TERMS:
            del self._cache[next(iter(self._cache))]
        return bits

    def _sizes(self, scopes: Sequence[str] | None) -> tuple[int, int]:
        documents, terms = self._db.execute(
            "SELECT total(documents), total(terms) FROM scope_sizes"
            " WHERE corpus = ? AND scope IN (SELECT value FROM json_each(?))",
            (self._corpus, json.dumps([""] if scopes is None else list(scopes))),
        ).fetchone()
        return int(documents), int(terms)

    def _resize(self, scope: str, documents: int, terms: int) -> None:
        self._db.executemany(
            "INSERT INTO scope_sizes VALUES (?, ?, ?, ?) ON CONFLICT (corpus, scope) DO UPDATE"
            " SET documents = documents + excluded.documents, terms = terms + excluded.terms",
            [(self._corpus, part, documents, terms) for part in (scope, "")],
        )


def _weight(holders: int, documents: int) -> float:
    return math.log(1 + (documents - holders + 0.5) / (holders + 0.5))


def _rank(hit: Hit) -> tuple[float, int]:
    return -hit.score, -hit.id
