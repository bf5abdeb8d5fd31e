"""One corpus's vectors, held in memory and kept in step with the database."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy

from logic_actors.memory.db.connection import Connection
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.search.documents import documents
from logic_actors.memory.search.semantic.embedder import DIMENSIONS, Embedder, Vector

# A vector has one byte a dimension. Its parts stay within ±0.3, and rounding moves a cosine by about 0.001.
_SCALE = 400
_CATCH_UP_SECONDS = 1
_CATCH_UP_BATCH = 32


def packed(vector: Vector) -> bytes:
    return bytes(numpy.rint(vector * _SCALE).clip(-127, 127).astype("int8"))


def save_vectors(db: Connection, corpus: Corpus, rows: Sequence[tuple[int, str, bytes]]) -> None:
    """Store rows of id, scope and vector, skipping those whose text has left the corpus meanwhile."""
    db.executemany(
        "INSERT OR IGNORE INTO vectors (corpus, id, scope, vector)"
        f" SELECT ?, rowid, ?, ? FROM {corpus} WHERE rowid = ?",
        [(corpus, scope, vector, id) for id, scope, vector in rows],
    )


@dataclass(slots=True)
class _ScopeVectors:
    ids: list[int] = field(default_factory=list)
    rows: bytearray = field(default_factory=bytearray)


class Vectors:
    """A cache of one corpus's vectors. They never go stale, since texts never change. `live` holds the current ids."""

    def __init__(self, corpus: Corpus, embedder: Embedder) -> None:
        self._corpus = corpus
        self._embedder = embedder
        self._by_scope: defaultdict[str, _ScopeVectors] = defaultdict(_ScopeVectors)
        self._held: set[int] = set()
        self._missing: set[int] = set()
        self._last_seq = self._highest = 0
        self._rewrites = -1
        self.live: set[int] = set()
        self.unsaved: list[tuple[int, str, bytes]] = []
        """Vectors made during a search, which may not write. The next write stores them."""

    def catch_up(self, db: Connection) -> int:
        """Read new vectors, briefly embed texts that have none, and return how many still have none."""
        with db.reading():
            self._follow_corpus(db)
            newest = db.value("SELECT max(seq) FROM vectors") or 0
            for id, scope, vector in db.execute(
                "SELECT id, scope, vector FROM vectors WHERE seq > ? AND +corpus = ?", (self._last_seq, self._corpus)
            ):
                self._hold(id, scope, vector)
            self._last_seq = newest
            deadline = time.monotonic() + _CATCH_UP_SECONDS
            waiting = sorted(self._missing)
            while waiting and time.monotonic() < deadline:
                for id, scope, text in documents(db, self._corpus, waiting[-_CATCH_UP_BATCH:]):
                    self.unsaved.append((id, scope, packed(self._embedder.embed_if_english(text))))
                    self._hold(*self.unsaved[-1])
                del waiting[-_CATCH_UP_BATCH:]
        return len(waiting)

    def cosines(self, query: Vector, scopes: Sequence[str] | None) -> tuple[Vector, Vector]:
        """Return two arrays: the ids in those scopes, and the cosine of each with the query."""
        groups = [self._by_scope[scope] for scope in (self._by_scope if scopes is None else scopes)]
        ids = [numpy.array(group.ids, "int64") for group in groups]
        # `@` would copy the bytes to floats and wake a pool of threads, and einsum does neither.
        near = [
            numpy.einsum("ij,j->i", numpy.frombuffer(group.rows, "int8").reshape(-1, DIMENSIONS), query / _SCALE)
            for group in groups
        ]
        return numpy.concatenate([numpy.empty(0, "int64"), *ids]), numpy.concatenate([numpy.empty(0), *near])

    def _follow_corpus(self, db: Connection) -> None:
        highest, rewrites = db.execute(
            "SELECT highest, rewrites FROM corpus_states WHERE corpus = ?", (self._corpus,)
        ).fetchone()
        if rewrites != self._rewrites:
            self.live, self._missing, self._highest = set(), set(), 0
        added = {id for (id,) in db.execute(f"SELECT rowid FROM {self._corpus} WHERE rowid > ?", (self._highest,))}
        self.live |= added
        self._missing |= added - self._held
        self._highest, self._rewrites = highest, rewrites

    def _hold(self, id: int, scope: str, vector: bytes) -> None:
        if id not in self._held and len(vector) == DIMENSIONS:
            self._held.add(id)
            self._missing.discard(id)
            self._by_scope[scope].ids.append(id)
            self._by_scope[scope].rows += vector
