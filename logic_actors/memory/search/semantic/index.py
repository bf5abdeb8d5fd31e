"""What the rest of memory sees: an index that steps aside when there is no model, and says why when it should."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from logic_actors.memory.db.connection import Connection
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.search.semantic.download import (
    Unusable,
    fetch_command,
    model_folder,
    require_libraries,
    unusable,
)

if TYPE_CHECKING:
    from logic_actors.memory.search.semantic.matcher import Matcher


class SemanticIndex:
    def __init__(self, store: Path) -> None:
        self._store = store
        self._folder = model_folder(store)
        self._loaded_from: tuple[int, int] | None = None
        self._matcher: Matcher | None = None
        self._fault: str | None = None
        self.problem: str | None = None
        """What the reader of the last search should know."""

    @property
    def active(self) -> bool:
        return self._matcher is not None

    def add(self, db: Connection, corpus: Corpus, id: int, scope: str, text: str) -> None:
        if matcher := self._load():
            matcher.store(db, corpus, id, scope, text)

    def fuse(
        self, db: Connection, query: str, scopes: Sequence[str] | None, by_words: dict[int, float]
    ) -> dict[int, float]:
        """The memories that bear on the query by words or by meaning, with scores that are higher for better."""
        matcher = self._for_search(db, [Corpus.MEMORIES])
        return matcher.fuse(query, scopes, by_words) if matcher else by_words

    def paraphrases(self, db: Connection, corpus: Corpus, approach: str) -> dict[int, float]:
        """The attempts, in any project, that say what the approach says in other words."""
        # One reply searches both, and has one `problem`.
        matcher = self._for_search(db, [Corpus.DEAD_ENDS, Corpus.PROCEDURES])
        return matcher.paraphrases(db, corpus, approach) if matcher else {}

    def _for_search(self, db: Connection, corpora: list[Corpus]) -> Matcher | None:
        matcher = self._load()
        self.problem = self._fault
        if matcher is None:
            if self._fault is None and db.value("SELECT 1 FROM vectors"):
                self.problem = unusable(self._store, Unusable(f"{self._folder} is missing"))
        elif waiting := sum(matcher.catch_up(db, corpus) for corpus in corpora):
            self.problem = (
                f"Older records ({waiting:,}) were compared only by words. "
                f"`{fetch_command(self._store)}` indexes them by meaning."
            )
        return matcher

    def _load(self) -> Matcher | None:
        """Follows the folder, so that a running server needs no restart after a fetch or a repair."""
        try:
            status = os.stat(self._folder)
            version = (status.st_ino, status.st_ctime_ns)
        except OSError:
            version = None
        if version != self._loaded_from:
            self._loaded_from, self._matcher, self._fault = version, None, None
            if version is not None:
                try:
                    require_libraries()
                    from logic_actors.memory.search.semantic.matcher import Matcher

                    self._matcher = Matcher(self._folder)
                except Exception as fault:  # a native library that fails to load must not fail a write
                    self._fault = unusable(self._store, fault)
        return self._matcher
