"""Gives vectors to what was stored before the model was fetched, or by a process without the extra."""

from collections.abc import Iterator

from logic_actors.memory.db.connection import Connection
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.search.documents import EMBEDDED_CORPORA, documents
from logic_actors.memory.search.semantic.download import model_folder

_BATCH = 200


def without_vectors(db: Connection) -> dict[Corpus, list[int]]:
    sql = "SELECT rowid FROM {} WHERE rowid NOT IN (SELECT id FROM vectors WHERE corpus = ?)"
    with db.reading():
        return {corpus: [id for (id,) in db.execute(sql.format(corpus), (corpus,))] for corpus in EMBEDDED_CORPORA}


def backfill(db: Connection, waiting: dict[Corpus, list[int]]) -> Iterator[int]:
    """Yields how many each step did. The write lock is held only to store a batch, never to compute it."""
    from logic_actors.memory.search.semantic.embedder import Embedder
    from logic_actors.memory.search.semantic.vectors import packed, save_vectors

    embedder = Embedder(model_folder(db.store))
    for corpus, ids in waiting.items():
        for start in range(0, len(ids), _BATCH):
            batch = ids[start : start + _BATCH]
            texts = list(documents(db, corpus, batch))
            rows = [(id, scope, packed(embedder.embed_if_english(text))) for id, scope, text in texts]
            with db.writing():
                save_vectors(db, corpus, rows)
            yield len(batch)
