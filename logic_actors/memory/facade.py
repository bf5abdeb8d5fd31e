"""What the command line and the console may do with memory, beyond the tools: listings and a person's decisions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from logic_actors.errors import Code, ToolError
from logic_actors.limits import Limits
from logic_actors.memory import project_catalog
from logic_actors.memory.checkpoints import tasks
from logic_actors.memory.checkpoints.entries import StoredEntry
from logic_actors.memory.checkpoints.notes import pending_notes
from logic_actors.memory.checkpoints.records import Checkpoint, list_checkpoints
from logic_actors.memory.checkpoints.saving import SavedCheckpoint
from logic_actors.memory.database import Database, open_database
from logic_actors.memory.facts import curation, review_queue
from logic_actors.memory.facts.history import MemoryEvent, events
from logic_actors.memory.facts.records import (
    Memory,
    MemoryKind,
    MemoryStatus,
    Visibility,
    find_memories,
    list_memories,
    read_memory,
    select_memories,
)
from logic_actors.memory.facts.review_queue import Dispute
from logic_actors.memory.packs.contents import PackContents, PackRequest
from logic_actors.memory.packs.gather import gather
from logic_actors.memory.packs.overtaking import later_records
from logic_actors.memory.packs.task_history import task_history
from logic_actors.memory.project_catalog import Project, ProjectSummary
from logic_actors.memory.search.semantic import download
from logic_actors.memory.search.semantic.backfill import backfill, without_vectors
from logic_actors.memory.search.tokenizer import plain
from logic_actors.memory.transcripts import promotion
from logic_actors.memory.transcripts.distillation import evidence
from logic_actors.memory.transcripts.harvest import headline, turn_line
from logic_actors.memory.transcripts.importing import ImportOptions, ImportResult, import_file
from logic_actors.memory.transcripts.records import Transcript, first_request, pending_transcripts
from logic_actors.redaction import mask
from logic_actors.text import well_formed

PERSON = "person"
"""The author of what is written in the console."""
_ENTRIES_OF_A_TASK = 200


@dataclass(frozen=True, slots=True)
class ProjectRecords:
    project: str | None
    """None for the global memories."""
    memories: Sequence[Memory]
    notes: Sequence[StoredEntry] = ()
    checkpoints: Sequence[Checkpoint] = ()


@dataclass(frozen=True, slots=True)
class ProjectTasks:
    project: Project
    resumed: PackContents
    """What `resume` draws on."""
    tasks: Sequence[PackContents]
    """Each task as it stands: the open ones and then those that are done, newest first."""


@dataclass(frozen=True, slots=True)
class PendingTranscript:
    transcript: Transcript
    headline: str
    request: str
    evidence: Mapping[str, Sequence[str]]
    """For each distilled entry, the turns that it cites, one line each."""


@dataclass(frozen=True, slots=True)
class SemanticStatus:
    on: bool
    folder: Path
    indexed: int
    not_indexed: int
    problem: str | None


class MemoryFacade:
    """A `limit` of -1 means no limit."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def projects(self, limit: int = -1) -> list[ProjectSummary]:
        return project_catalog.list_projects(self._db, limit)

    def find_project(self, name: str) -> Project | None:
        return project_catalog.find_project(self._db, name)

    def suggest_projects(self, name: str) -> str:
        return project_catalog.suggest_projects(self._db, name)

    def newest_records(self, project: Project, limit: int) -> ProjectRecords:
        """Return up to `limit` records of each kind, newest first."""
        db, name = self._db, project.name
        with db.reading():
            notes = pending_notes(db, project.id, limit)
            return ProjectRecords(name, list_memories(db, name, limit), notes, list_checkpoints(db, name, limit))

    def tasks(self, project: Project, limit: int) -> ProjectTasks:
        db = self._db
        with db.reading():
            newest = [task for done in (False, True) for task in tasks.newest_tasks(db, project.id, limit, done=done)]
            found = [task_history(db, task, _ENTRIES_OF_A_TASK, {}) for task in newest[:limit]]
            found = [replace(task, later=later_records(db, [*task.entries(), *task.loops])) for task in found]
            return ProjectTasks(project, gather(db, PackRequest(project, 16_000, PERSON, None)), found)

    def export(self, only: Project | None) -> list[ProjectRecords]:
        """Return the global memories, then each project's records. Memories and notes come oldest first.

        What was replaced is included.
        """
        db = self._db

        def memories(project_id: int | None) -> list[Memory]:
            return select_memories(db, "project IS ? AND status != 'queued' ORDER BY id", (project_id,))

        with db.reading():
            projects = [only] if only else project_catalog.recent_projects(db, -1)
            return [ProjectRecords(None, memories(None))] + [
                ProjectRecords(
                    one.name,
                    memories(one.id),
                    pending_notes(db, one.id, -1, replaced=True)[::-1],
                    list_checkpoints(db, one.name),
                )
                for one in sorted(projects, key=lambda project: project.name.casefold())
            ]

    def memories(self, project: str | None, limit: int = -1) -> list[Memory]:
        return list_memories(self._db, project, limit)

    def search_memories(self, project: Project | None, query: str, before: int, limit: int) -> list[Memory]:
        """Return the live memories that hold every word of the query, newest first. With no project, the global ones.

        Unlike `recall`, this finds excluded memories and procedures, and `#41` finds that one.
        """
        db, words = self._db, plain(query).casefold().split()
        sql = "SELECT id, text FROM memories WHERE project IS ? AND status = 'live' AND id < ? ORDER BY id DESC"
        with db.reading(), closing(db.execute(sql, (project and project.id, before))) as rows:
            folded = ((id, plain(text).casefold()) for id, text in rows)
            ids = (id for id, text in folded if all(word == f"#{id}" or word in text for word in words))
            return find_memories(db, list(islice(ids, limit)))

    def correct_memory(self, id: str, text: str) -> Memory:
        """Return the memory that replaces it."""
        return curation.correct(self._db, id, mask(well_formed(text))[0], PERSON)[1]

    def pin_memory(self, id: str, is_pinned: bool) -> Memory:
        return curation.set_visibility(self._db, id, Visibility.PINNED if is_pinned else Visibility.NORMAL)

    def forget_memory(self, id: str) -> curation.Forgotten:
        """Refuse one that was replaced meanwhile, since forgetting that would leave its successor in use."""
        if (memory := read_memory(self._db, id)).status == MemoryStatus.REPLACED:
            raise ToolError(Code.INVALID_REQUEST, f"Memory #{memory.id} has been replaced. Nothing was forgotten.")
        return curation.forget(self._db, id)

    def restore_memory(self, project: Project | None, kind: MemoryKind, text: str, agent: str) -> curation.Remembered:
        """Store a rejected memory again. It is queued if it still disputes one."""
        text, agent = mask([well_formed(text), well_formed(agent)])[0]
        return curation.remember(self._db, project.id if project else None, kind, text, agent)

    def memories_by_id(self, ids: Sequence[int]) -> list[Memory]:
        return find_memories(self._db, ids)

    def changes(self, since: float, subject: str) -> list[MemoryEvent]:
        with self._db.reading():
            return list(events(self._db, since, subject))

    def disputes(self, limit: int = -1) -> list[Dispute]:
        return review_queue.review_queue(self._db, limit)

    def count_disputes(self) -> int:
        return int(self._db.value("SELECT count(*) FROM memories WHERE status = 'queued'"))

    def settle(self, decide: Callable[["MemoryFacade", str], Dispute], id: str, against: int | None) -> Dispute | None:
        """Make the decision, unless the memory now disputes another one than `against`. Then return None."""
        with self._db.writing():
            disputed = read_memory(self._db, id).disputes
            return decide(self, id) if None in (against, disputed) or against == disputed else None

    def accept_memory(self, id: str) -> Dispute:
        return review_queue.accept(self._db, id)

    def keep_memory(self, id: str) -> Dispute:
        return review_queue.keep_both(self._db, id)

    def reject_memory(self, id: str) -> Dispute:
        return review_queue.reject(self._db, id)

    def import_transcript(
        self, path: Path, options: ImportOptions, progress: Callable[[int], None]
    ) -> ImportResult | None:
        return import_file(self._db, path, options, progress)

    def pending_transcripts(self) -> list[PendingTranscript]:
        db = self._db

        def described(transcript: Transcript) -> PendingTranscript:
            lists = transcript.distillation.entries.values() if transcript.distillation else ()
            cited = {
                text: [turn_line(*turn) for turn in evidence(db, transcript, text)] for texts in lists for text in texts
            }
            return PendingTranscript(transcript, headline(db, transcript), first_request(db, transcript), cited)

        with db.reading():
            return list(map(described, pending_transcripts(db)))

    def promote_transcript(self, id: str, project: str | None) -> SavedCheckpoint:
        return promotion.promote(self._db, well_formed(id), project)

    def reject_transcript(self, id: str) -> Transcript:
        return promotion.reject(self._db, well_formed(id))

    def semantic_status(self) -> SemanticStatus:
        db = self._db
        folder, indexed = download.model_folder(db.store), db.value("SELECT count(*) FROM vectors")
        problem = download.model_fault(db.store, expected=indexed > 0)
        waiting = sum(map(len, without_vectors(db).values()))
        return SemanticStatus(folder.exists() and problem is None, folder, indexed, waiting, problem)

    def index_by_meaning(self, progress: Callable[[int, int], None]) -> int:
        """Embed the records that have no vector, and return how many. `progress` gets the count done and the total."""
        return backfill(self._db, progress)

    def remove_vectors(self) -> None:
        if self._db.value("SELECT 1 FROM vectors"):
            with self._db.writing():
                self._db.execute("DELETE FROM vectors")


@contextmanager
def open_memory(store: Path, limits: Limits) -> Iterator[MemoryFacade]:
    """Open memory for a command that runs without the memory actor."""
    with open_database(store, limits) as db:
        yield MemoryFacade(db)
