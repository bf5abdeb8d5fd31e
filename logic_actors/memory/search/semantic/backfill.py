"""Gives vectors to what was stored before the model was fetched, or by a process without the extra."""

from collections.abc import Callable

from logic_actors.memory.db.connection import Connection
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.search.documents import EMBEDDED_CORPORA, documents
from logic_actors.memory.search.semantic.download import model_folder

_BATCH = 200


def without_vectors(db: Connection) -> dict[Corpus, list[int]]:
    sql = "SELECT rowid FROM {} WHERE rowid NOT IN (SELECT id FROM vectors WHERE corpus = ?)"
    with db.reading():
        return {corpus: [id for (id,) in db.execute(sql.format(corpus), (corpus,))] for corpus in EMBEDDED_CORPORA}


def backfill(db: Connection, progress: Callable[[int, int], None]) -> int:
    """Embed what has no vector, and return the count. The write lock is held to store a batch, not to compute it."""
    from logic_actors.memory.search.semantic.embedder import Embedder
    from logic_actors.memory.search.semantic.vectors import packed, save_vectors

    waiting = without_vectors(db)
    done, total = 0, sum(map(len, waiting.values()))
    progress(done, total)
    embedder = Embedder(model_folder(db.store))
    for corpus, ids in waiting.items():
        for start in range(0, len(ids), _BATCH):
            batch = ids[start : start + _BATCH]
            texts = list(documents(db, corpus, batch))
            rows = [(id, scope, packed(embedder.embed_if_english(text))) for id, scope, text in texts]
            with db.writing():
                save_vectors(db, corpus, rows)
            done += len(batch)
            progress(done, total)
    return total
