"""What the command line and the console may do with memory, beyond the tools: listings and a person's decisions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from logic_actors.limits import Limits
from logic_actors.memory import project_catalog
from logic_actors.memory.checkpoints.entries import StoredEntry
from logic_actors.memory.checkpoints.notes import pending_notes
from logic_actors.memory.checkpoints.records import Checkpoint, list_checkpoints
from logic_actors.memory.checkpoints.saving import SavedCheckpoint
from logic_actors.memory.database import Database, open_database
from logic_actors.memory.facts import review_queue
from logic_actors.memory.facts.history import MemoryEvent, events
from logic_actors.memory.facts.records import Memory, find_memories, list_memories, select_memories
from logic_actors.memory.facts.review_queue import Dispute
from logic_actors.memory.project_catalog import Project, ProjectSummary
from logic_actors.memory.search.semantic import download
from logic_actors.memory.search.semantic.backfill import backfill, without_vectors
from logic_actors.memory.transcripts import promotion
from logic_actors.memory.transcripts.distillation import evidence
from logic_actors.memory.transcripts.harvest import headline, turn_line
from logic_actors.memory.transcripts.importing import ImportOptions, ImportResult, import_file
from logic_actors.memory.transcripts.records import Transcript, first_request, pending_transcripts
from logic_actors.text import well_formed


@dataclass(frozen=True, slots=True)
class ProjectRecords:
    project: str | None
    """None for the global memories."""
    memories: Sequence[Memory]
    notes: Sequence[StoredEntry] = ()
    checkpoints: Sequence[Checkpoint] = ()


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

    def memories_by_id(self, ids: Sequence[int]) -> list[Memory]:
        return find_memories(self._db, ids)

    def changes(self, since: float, subject: str) -> list[MemoryEvent]:
        with self._db.reading():
            return list(events(self._db, since, subject))

    def disputes(self, limit: int = -1) -> list[Dispute]:
        return review_queue.review_queue(self._db, limit)

    def count_disputes(self) -> int:
        return int(self._db.value("SELECT count(*) FROM memories WHERE status = 'queued'"))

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
