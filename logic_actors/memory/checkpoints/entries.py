"""Stored entries, and the findings among them: the statements that outlive their checkpoint."""

import json
import re
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from logic_actors.memory.database import Database
from logic_actors.memory.db.connection import Parameters
from logic_actors.memory.db.schema import FORMAT, Corpus
from logic_actors.memory.route_records import read_record
from logic_actors.memory.search.approach_matching import attempt_of, tells_of_failure
from logic_actors.memory.search.documents import finding_scope, finding_text, scope_of
from logic_actors.memory.search.tokenizer import document_terms
from logic_actors.memory.stored_text import fingerprint, same_text

_CLAIM = re.compile(r"(?:^|(?<!\|)\|)\s{0,8}claim:(?!:)", re.IGNORECASE | re.ASCII)
_PLACEHOLDER = re.compile(
    r"\W*(?:none|nothing|n/?a|nil|null|no (?:failures?|dead ends?|blockers?|questions?))?"
    r"(?: (?:failed|yet|so far|this session))?\W*",
    re.IGNORECASE,
)


class EntryKind(StrEnum):
    """Each value but the last is the name of a `checkpoint` argument."""

    DECISION = "decisions"
    FAILED = "failed"
    VERIFIED = "verified"
    BLOCKER = "blockers"
    COMMAND = "commands"
    QUESTION = "questions"
    FILE = "files"
    NOTE = "notes"


@dataclass(frozen=True, slots=True)
class Entry:
    text: str
    """The text as it was written, including any claim."""
    sorts: Mapping[str, str] | None = None
    proof: Mapping[str, str] | None = None
    """The digest of each rule that proved the claim when it was saved, by id. None if it was not proved."""


class EntryRole(StrEnum):
    DEAD_END = "failed"
    DECISION = "decision"
    VERIFIED = "verified"
    BLOCKER = "blocker"
    QUESTION = "question"
    REMARK = "remark"
    PASSING_FAILURE = "note"
    """A note in prose that says something failed. `before_you_try` searches it, but it is no dead end."""


OPEN_LOOPS = (EntryRole.BLOCKER, EntryRole.QUESTION)
NOTES = (EntryRole.REMARK, EntryRole.PASSING_FAILURE)
_ROLES = {
    EntryKind.FAILED: EntryRole.DEAD_END,
    EntryKind.DECISION: EntryRole.DECISION,
    EntryKind.VERIFIED: EntryRole.VERIFIED,
    EntryKind.BLOCKER: EntryRole.BLOCKER,
    EntryKind.QUESTION: EntryRole.QUESTION,
}


@dataclass(frozen=True, slots=True)
class Author:
    agent: str
    conversation: str


@dataclass(frozen=True, slots=True)
class StoredEntry:
    id: int
    checkpoint: int | None
    project_id: int
    project: str
    kind: EntryKind
    agent: str
    time: float
    inferred: bool
    finding: int | None
    """The id of the first entry that said this, which is the id that agents see."""
    role: EntryRole | None
    replaced_by: str | None
    text: str
    """The text without its claim."""
    claim: str | None
    sorts: Mapping[str, str] | None
    proof: Mapping[str, str] | None


def split_claim(text: str) -> tuple[str, str | None]:
    """Return the entry's prose and its claim. The claim runs to the end, so it may hold ` | ` itself."""
    if (match := _CLAIM.search(text)) and (claim := text[match.end() :].strip()):
        return text[: match.start()].strip(), claim
    return text, None


def is_placeholder(text: str) -> bool:
    """Whether the text is `none`, `n/a` or the like, which agents write to fill a list."""
    return len(text) < 40 and _PLACEHOLDER.fullmatch(text) is not None


def add_entry(
    db: Database,
    checkpoint: int | None,
    project_id: int,
    author: Author,
    time: float,
    kind: EntryKind,
    entry: Entry,
    inferred: bool = False,
) -> int:
    prose, claim = split_claim(entry.text) if kind in (EntryKind.FAILED, EntryKind.VERIFIED) else (entry.text, None)
    role = None if inferred else _role(kind, prose)
    if inferred:
        prose, claim = entry.text, None
    # Case matters in a claim: `Total` is not `total`.
    mark = fingerprint(prose) + (fingerprint(claim.encode().hex()) if claim else b"") if role else None
    id = db.insert(
        "entries",
        checkpoint=checkpoint,
        project=project_id,
        kind=kind,
        agent=author.agent,
        conversation=author.conversation,
        time=time,
        inferred=inferred,
        role=role,
        fingerprint=mark,
        claim=claim,
        sorts=None if entry.sorts is None else json.dumps(entry.sorts),
        proof=None if entry.proof is None else json.dumps(entry.proof),
        text=prose,
        format=FORMAT,
    )
    if role is None:
        return id
    alike = db.execute(
        "SELECT id, finding, time, text FROM entries WHERE current AND project = ? AND role = ? AND fingerprint = ?",
        (project_id, role, mark),
    ).fetchall()
    former = next((row for row in alike if same_text(row["text"], prose)), None)
    # An old transcript that is promoted today does not replace what was said since.
    current = former is None or former["time"] <= time
    if former and current:
        db.execute("UPDATE entries SET current = 0 WHERE id = ?", (former["id"],))
    db.execute(
        "UPDATE entries SET finding = ?, current = ? WHERE id = ?", (former["finding"] if former else id, current, id)
    )
    if former is None:
        _index(db, id, project_id, role, prose, claim)
    return id


def select_entries(db: Database, condition: str, parameters: Parameters = ()) -> list[StoredEntry]:
    """Return the entries that meet `condition`, an SQL WHERE clause that never holds a user's text."""
    rows = db.execute(
        f"SELECT *, (SELECT name FROM projects WHERE id = project) AS name FROM entries WHERE {condition}", parameters
    )
    return [_stored(row) for row in rows]


def current_entries(db: Database, findings: Iterable[int]) -> list[StoredEntry]:
    """Return the latest statement of each finding, in the order given."""
    wanted = list(dict.fromkeys(findings))
    found = select_entries(db, "current AND finding IN (SELECT value FROM json_each(?))", (json.dumps(wanted),))
    by_finding = {entry.finding: entry for entry in found}
    return [by_finding[finding] for finding in wanted if finding in by_finding]


def newest_findings(db: Database, project_id: int, role: EntryRole, limit: int) -> list[StoredEntry]:
    condition = "current AND project = ? AND role = ? ORDER BY time DESC, id DESC LIMIT ?"
    return select_entries(db, condition, (project_id, role, limit))


def finding_scopes(project_id: int, roles: Iterable[EntryRole] = EntryRole) -> list[str]:
    return [finding_scope(project_id, role) for role in roles]


def replace_finding(db: Database, finding: int, by: str) -> None:
    """Take every statement of a finding out of use. They stay in their checkpoints, for history and exports."""
    db.execute("UPDATE entries SET current = 0, replaced_by = ? WHERE finding = ?", (by, finding))
    db.execute("DELETE FROM task_findings WHERE finding = ?", (finding,))
    db.words[Corpus.FINDINGS].remove(finding)
    db.words[Corpus.DEAD_ENDS].remove(finding)


def claim_names(claim: str) -> Sequence[str]:
    """Return the claim's names as index terms. Extra words are harmless: they only widen what the solver is asked."""
    found = re.findall(r"(?<![\w])[^\W\d]\w*", claim.casefold())
    return [name for name in dict.fromkeys(found) if name not in ("and", "or", "not", "in", "if", "else")]


def _role(kind: EntryKind, prose: str) -> EntryRole | None:
    if kind != EntryKind.NOTE:
        return _ROLES.get(kind)
    if read_record(prose).typed:
        return EntryRole.DEAD_END
    return EntryRole.PASSING_FAILURE if tells_of_failure(prose) else EntryRole.REMARK


def _index(db: Database, id: int, project_id: int, role: EntryRole, prose: str, claim: str | None) -> None:
    db.words[Corpus.FINDINGS].add(id, finding_scope(project_id, role), document_terms(finding_text(role, prose)))
    if role in (EntryRole.DEAD_END, EntryRole.PASSING_FAILURE):
        record = read_record(prose)
        scope = scope_of(project_id, in_passing=role == EntryRole.PASSING_FAILURE)
        terms = document_terms(f"{record.route} {record.fields.get('observation', '')}")
        db.words[Corpus.DEAD_ENDS].add(id, scope, terms)
        db.semantic.add(db, Corpus.DEAD_ENDS, id, scope, attempt_of(record))
        if claim and not db.value(
            "SELECT 1 FROM entries WHERE project = ? AND role = ? AND claim = ? AND id != ?",
            (project_id, role, claim, id),
        ):
            db.words[Corpus.CLAIMS].add(id, scope, claim_names(claim))


def _stored(row: sqlite3.Row) -> StoredEntry:
    return StoredEntry(
        row["id"],
        row["checkpoint"],
        row["project"],
        row["name"],
        EntryKind(row["kind"]),
        row["agent"],
        row["time"],
        bool(row["inferred"]),
        row["finding"],
        row["role"] and EntryRole(row["role"]),
        row["replaced_by"],
        row["text"],
        row["claim"],
        row["sorts"] and json.loads(row["sorts"]),
        row["proof"] and json.loads(row["proof"]),
    )
