"""The projects on record, and which one a call is about."""

import time
from dataclasses import dataclass
from enum import Enum, auto

from logic_actors.caller import Caller
from logic_actors.memory.database import Database
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.repositories.local import project_at
from logic_actors.projects import project_key, project_name, require_expanded
from logic_actors.text import brief, listed, nearest


@dataclass(frozen=True, slots=True)
class Project:
    id: int
    name: str
    active: float


@dataclass(frozen=True, slots=True)
class ProjectSummary:
    name: str
    active: float
    checkpoints: int
    memories: int
    queued: int
    notes: int
    """The number of notes that no checkpoint holds yet."""
    task: str
    """The task of the last checkpoint."""


class ProjectOrigin(Enum):
    ARGUMENT = auto()
    DEFAULT = auto()
    SESSION_ID = auto()


@dataclass(frozen=True, slots=True)
class ProjectChoice:
    name: str
    origin: ProjectOrigin
    project: Project | None
    """None if nothing is recorded under that name."""


def find_project(db: Database, name: str) -> Project | None:
    key = project_key(project_name(name))
    row = db.execute("SELECT id, name, active FROM projects WHERE key = ?", (key,)).fetchone()
    return Project(*row) if row else None


def choose_project(db: Database, caller: Caller, named: str | None) -> ProjectChoice:
    origin = ProjectOrigin.ARGUMENT if named else ProjectOrigin.DEFAULT
    name = (project_at(db.store, named.strip()) or named) if named else caller.project
    if not name:
        name = db.value(
            "SELECT name FROM session_projects JOIN projects ON id = project WHERE session = ?", (caller.session_id,)
        )
    if not name:
        name, origin = caller.session_id, ProjectOrigin.SESSION_ID
    if (project := find_project(db, name)) is None:
        require_expanded(name, "The project's name")
    return ProjectChoice(project.name if project else project_name(name), origin, project)


def touch_project(db: Database, name: str, when: float | None = None) -> Project:
    """Mark the project as active, creating it if it is new."""
    name = project_name(name)
    if when is None:
        # Make it the most recent project, even if the clock has been set back.
        when = max(time.time(), (db.value("SELECT max(active) FROM projects") or 0) + 1e-6)
    db.execute(
        "INSERT INTO projects (key, name, active) VALUES (?, ?, ?)"
        " ON CONFLICT (key) DO UPDATE SET active = max(active, excluded.active)",
        (project_key(name), name, when),
    )
    return Project(*db.execute("SELECT id, name, active FROM projects WHERE key = ?", (project_key(name),)).fetchone())


def choose_for_write(db: Database, caller: Caller, named: str | None) -> tuple[ProjectChoice, Project]:
    """Choose and touch the project for a write. One that the call names becomes the session's default."""
    choice = choose_project(db, caller, named)
    project = touch_project(db, choice.name)
    if named:
        db.execute("INSERT OR REPLACE INTO session_projects VALUES (?, ?)", (caller.session_id, project.id))
    return choice, project


def recent_projects(db: Database, limit: int) -> list[Project]:
    rows = db.execute("SELECT id, name, active FROM projects ORDER BY active DESC, id DESC LIMIT ?", (limit,))
    return [Project(*row) for row in rows]


def has_records(db: Database, project: Project) -> bool:
    """Whether the project has a memory, a checkpoint or a note."""
    tests = (f"EXISTS (SELECT 1 FROM {table} WHERE project = :id)" for table in ("memories", "checkpoints"))
    notes = "EXISTS (SELECT 1 FROM entries WHERE checkpoint IS NULL AND project = :id)"
    return bool(db.value(f"SELECT {' OR '.join(tests)} OR {notes}", {"id": project.id}))


def list_projects(db: Database, limit: int = -1) -> list[ProjectSummary]:
    """Return a summary of each project, most recently active first."""
    rows = db.execute(
        """SELECT name, active,
            (SELECT count(*) FROM checkpoints WHERE project = p.id),
            (SELECT coalesce(sum(documents), 0) FROM scope_sizes
             WHERE corpus IN (:memories, :procedures) AND scope = CAST(p.id AS TEXT))
                + (SELECT count(*) FROM memories INDEXED BY memories_excluded
                   WHERE project = p.id AND visibility = 'excluded' AND status = 'live'),
            (SELECT count(*) FROM memories WHERE project = p.id AND status = 'queued'),
            (SELECT count(*) FROM entries WHERE project = p.id AND checkpoint IS NULL),
            coalesce((SELECT title FROM tasks WHERE project = p.id AND fingerprint = (
                SELECT task_fingerprint FROM checkpoints WHERE project = p.id AND auto = 0
                ORDER BY time DESC, id DESC LIMIT 1
            )), '')
        FROM projects AS p ORDER BY active DESC, id DESC LIMIT :limit""",
        # The word indexes keep a count of the live memories that are not excluded.
        {"memories": Corpus.MEMORIES, "procedures": Corpus.PROCEDURES, "limit": limit},
    )
    return [ProjectSummary(*row) for row in rows]


def suggest_projects(db: Database, but: str) -> str:
    """Return a sentence that names the projects spelt most like `but`, or else the most recent ones."""
    names = [name for (name,) in db.execute("SELECT name FROM projects ORDER BY active DESC LIMIT 5000") if name != but]
    if not names:
        return "No other project is on record."
    key = project_key(but)
    near = nearest(but, names, 3) or [name for name in names if project_key(name) in key and len(name) > 2][:3]
    if near:
        return f"Nearest projects: {listed(brief(name) for name in near)}."
    return f"Known projects: {listed([*(brief(name) for name in names[:8]), *names[8:]])}."
