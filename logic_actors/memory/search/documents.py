"""What a search document is: the scope it belongs to, and the part of its text that is compared."""

import json
from collections.abc import Iterator, Sequence

from logic_actors.memory.db.connection import Connection
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.route_records import TAGS, read_record
from logic_actors.memory.search.approach_matching import attempt_of

EMBEDDED_CORPORA = (Corpus.MEMORIES, Corpus.DEAD_ENDS, Corpus.PROCEDURES)


def scope_of(project_id: int | None, in_passing: bool = False) -> str:
    """Return a project's scope, or the global one for None. Failures that a note mentions in passing have their own."""
    return str(project_id or 0) + ("n" if in_passing else "")


def finding_scope(project_id: int, role: str) -> str:
    return f"{project_id}.{role}"


def finding_text(role: str, text: str) -> str:
    """Return a finding's words, without the keys and tags of a dead end's record."""
    if role != "failed":
        return text
    record = read_record(text)
    return " ".join([record.route, *(said for key, said in record.fields.items() if key not in TAGS), *record.remarks])


def searched_text(corpus: Corpus, text: str) -> str:
    """Return what was tried for a dead end, the route for a procedure, and otherwise the whole text."""
    if corpus == Corpus.DEAD_ENDS:
        return attempt_of(read_record(text))
    return read_record(text).route if corpus == Corpus.PROCEDURES else text


def documents(db: Connection, corpus: Corpus, ids: Sequence[int]) -> Iterator[tuple[int, str, str]]:
    """Yield the id, scope and searched text of those ids that are still in one of the `EMBEDDED_CORPORA`."""
    source = "role = 'note', text FROM entries" if corpus == Corpus.DEAD_ENDS else "0, text FROM memories"
    indexed = f"SELECT rowid FROM {corpus} WHERE rowid IN (SELECT value FROM json_each(?))"
    rows = db.execute(f"SELECT id, project, {source} WHERE id IN ({indexed})", (json.dumps(list(ids)),))
    for id, project, in_passing, text in rows:
        yield id, scope_of(project, in_passing), searched_text(corpus, text)
