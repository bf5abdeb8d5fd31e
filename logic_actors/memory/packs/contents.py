"""What a pack is asked for, and what it may draw on."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from logic_actors.memory.checkpoints.code_state import CodeState
from logic_actors.memory.checkpoints.entries import StoredEntry
from logic_actors.memory.checkpoints.records import Checkpoint
from logic_actors.memory.facts.records import Memory
from logic_actors.memory.packs.overtaking import LaterRecords, Record, later_entries
from logic_actors.memory.project_catalog import Project


@dataclass(frozen=True, slots=True)
class PackRequest:
    project: Project | None
    most_bytes: int
    agent: str
    code: CodeState | None
    """Where the reader works, if it is in a repository that we can see."""
    task: str | None = None
    """None for `resume`."""
    hint: str = ""
    since: str | None = None


@dataclass(frozen=True, slots=True)
class OpenTask:
    checkpoint: Checkpoint
    """Its last one, without the entries."""
    loops: Sequence[StoredEntry]
    """Its first few blockers and questions."""
    more_loops: int

    @property
    def time(self) -> float:
        return self.checkpoint.time


@dataclass(frozen=True)
class PackContents:
    checkpoint: Checkpoint | None = None
    """The leading task's last checkpoint, without what was replaced."""
    overtaken_by: Checkpoint | None = None
    """The task's last checkpoint, if the reader asked for an earlier one."""
    since_next_step: Sequence[Record] = ()
    loops: Sequence[StoredEntry] = ()
    """The task's blockers and questions that `checkpoint` does not repeat."""
    earlier: Sequence[StoredEntry] = ()
    """The other findings of the task's earlier checkpoints."""
    elsewhere: Sequence[StoredEntry] = ()
    """Findings of other tasks."""
    notes: Sequence[StoredEntry] = ()
    """Those that no checkpoint holds yet."""
    claims: Sequence[StoredEntry] = ()
    """Entries whose claim was proved. Any of them may have stopped being true."""
    pinned: Sequence[Memory] = ()
    memories: Sequence[Memory] = ()
    later: LaterRecords = field(default_factory=dict)
    tasks: Sequence[OpenTask] = ()
    auto_records: Sequence[Checkpoint] = ()
    has_tasks: bool = False
    queued: int = 0
    unread: dict[str, int] = field(default_factory=dict)
    """How many more there are, by the noun of their section."""
    gaps: Sequence[str] = ()
    """What the question asks that the record does not answer."""
    remarks: Sequence[str] = ()

    def entries(self) -> list[StoredEntry]:
        own = self.checkpoint.entries if self.checkpoint else ()
        return [entry for entry in (*own, *self.earlier, *self.elsewhere, *self.notes) if entry.finding]

    def claimed(self) -> list[StoredEntry]:
        """Return the entries that have a claim, in the order in which to check them."""
        own = self.checkpoint.entries if self.checkpoint else ()
        on_step = [record for record in self.since_next_step if isinstance(record, StoredEntry)]
        entries = (*own, *self.claims, *self.entries(), *later_entries(self.later), *on_step)
        return list({entry.id: entry for entry in entries if entry.claim}.values())
