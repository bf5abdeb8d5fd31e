"""The semantic index. Without a model it leaves word matches as they are, and reports a broken one."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from logic_actors.memory.db.connection import Connection
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.search.semantic import download
from logic_actors.memory.search.semantic.download import UnusableModel

if TYPE_CHECKING:
    from logic_actors.memory.search.semantic.matcher import Matcher


class SemanticIndex:
    def __init__(self, store: Path) -> None:
        self._store = store
        self._folder = download.model_folder(store)
        self._loaded_from: tuple[int, int] | None = None
        self._matcher: Matcher | None = None
        self._fault: str | None = None
        self.problem: str | None = None
        """A caveat on the last search, to show with its results."""

    @property
    def active(self) -> bool:
        return self._matcher is not None

    def add(self, db: Connection, corpus: Corpus, id: int, scope: str, text: str) -> None:
        if matcher := self._load():
            matcher.store(db, corpus, id, scope, text)

    def fuse(
        self, db: Connection, query: str, scopes: Sequence[str] | None, by_words: dict[int, float]
    ) -> dict[int, float]:
        """Merge word scores with matches by meaning, and return a score for each memory id. Higher is better."""
        matcher = self._for_search(db, [Corpus.MEMORIES])
        return matcher.fuse(query, scopes, by_words) if matcher else by_words

    def paraphrases(self, db: Connection, corpus: Corpus, approach: str) -> dict[int, float]:
        """Return a score for each attempt, in any project, that paraphrases the approach."""
        # `before_you_try` searches both corpora and shows one `problem`, so both are counted.
        matcher = self._for_search(db, [Corpus.DEAD_ENDS, Corpus.PROCEDURES])
        return matcher.paraphrases(db, corpus, approach) if matcher else {}

    def _for_search(self, db: Connection, corpora: list[Corpus]) -> Matcher | None:
        matcher = self._load()
        self.problem = self._fault
        if matcher is None:
            if self._fault is None and db.value("SELECT 1 FROM vectors"):
                self.problem = download.unusable(self._store, UnusableModel(f"{self._folder} is missing"))
        elif waiting := sum(matcher.catch_up(db, corpus) for corpus in corpora):
            self.problem = (
                f"Older records ({waiting:,}) were compared only by words. "
                f"`{download.fetch_command(self._store)}` indexes them by meaning."
            )
        return matcher

    def _load(self) -> Matcher | None:
        """Return the matcher, reloading it if the model's folder changed, so that a fetch needs no restart."""
        try:
            status = os.stat(self._folder)
            version = (status.st_ino, status.st_ctime_ns)
        except OSError:
            version = None
        if version != self._loaded_from:
            self._loaded_from, self._matcher, self._fault = version, None, None
            if version is not None:
                try:
                    download.require_libraries()
                    from logic_actors.memory.search.semantic.matcher import Matcher

                    self._matcher = Matcher(self._folder)
                except Exception as fault:  # a native library that fails to load must not fail a write
                    self._fault = download.unusable(self._store, fault)
        return self._matcher
