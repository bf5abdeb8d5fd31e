"""The memory database as the rest of memory uses it: a connection together with its search indexes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from logic_actors.limits import Limits
from logic_actors.memory.db.connection import Connection
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.migration import from_format_1
from logic_actors.memory.search.bm25 import WordIndex
from logic_actors.memory.search.semantic.index import SemanticIndex


class Database(Connection):
    def __init__(self, store: Path, limits: Limits) -> None:
        super().__init__(store, limits)
        self.words = {corpus: WordIndex(self, corpus) for corpus in Corpus}
        self.semantic = SemanticIndex(store)

    def _open(self) -> None:
        super()._open()
        if self.is_outdated:
            self.migrate(lambda: from_format_1(self, self.words))

    def _drop_caches(self) -> None:
        for index in self.words.values():
            index.drop_cache()

    def _file_replaced(self) -> None:
        # Vectors that were cached from another file mean nothing in this one.
        self.semantic = SemanticIndex(self.store)


@contextmanager
def open_database(store: Path, limits: Limits) -> Iterator[Database]:
    """Open the database for a command that runs without the memory actor."""
    db = Database(store, limits)
    try:
        with db.in_use():
            yield db
    finally:
        db.close()
