"""The memory database's tables. Times are Unix seconds, and no id is ever used twice."""

from enum import StrEnum

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"LgAc")


class Corpus(StrEnum):
    """A collection of searchable text. Each value is the name of an FTS5 table."""

    MEMORIES = "memory_words"
    PROCEDURES = "procedure_words"
    DEAD_ENDS = "dead_end_words"
    CLAIMS = "claim_names"
    QUEUED = "queued_words"
    FINDINGS = "finding_words"
    TASKS = "task_words"
    CHECKPOINTS = "checkpoint_words"


def word_index(corpus: Corpus) -> tuple[str, str]:
    """Return the statements that make a corpus. Its terms are split and stemmed already, and only part at spaces."""
    return (
        f"""CREATE VIRTUAL TABLE {corpus} USING fts5(
            terms, tokenize = "ascii tokenchars '._'", detail = none, columnsize = 0
        )""",
        f"INSERT INTO corpus_states VALUES ('{corpus}', 0, 0)",
    )


_PROJECTS = (
    """CREATE TABLE projects (
        id INTEGER PRIMARY KEY,
        key TEXT NOT NULL UNIQUE,
        name TEXT NOT NULL,
        active REAL NOT NULL
    )""",
    "CREATE INDEX projects_by_activity ON projects (active)",
    # The project that each session last named in a write.
    "CREATE TABLE session_projects (session TEXT PRIMARY KEY, project INTEGER NOT NULL REFERENCES projects)",
)

_MEMORIES = (
    """CREATE TABLE memories (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        project INTEGER REFERENCES projects,  -- NULL: holds everywhere
        kind TEXT NOT NULL,
        text TEXT NOT NULL,
        fingerprint BLOB NOT NULL,
        status TEXT NOT NULL,  -- live, queued or replaced
        visibility TEXT NOT NULL DEFAULT 'normal',  -- or pinned, or excluded
        agent TEXT NOT NULL,
        time REAL NOT NULL,
        disputes INTEGER,  -- while queued: the live memory that says otherwise
        replaced_by INTEGER  -- NULL if it was a checkpoint that replaced it
    )""",
    "CREATE INDEX memories_by_text ON memories (project, fingerprint)",
    "CREATE INDEX memories_by_project ON memories (project, status)",
    "CREATE INDEX memories_pinned ON memories (project) WHERE visibility = 'pinned' AND status = 'live'",
    "CREATE INDEX memories_preferred ON memories (project) WHERE kind = 'preference' AND status = 'live'",
    "CREATE INDEX memories_queued ON memories (disputes) WHERE status = 'queued'",
    "CREATE INDEX memories_replaced ON memories (replaced_by) WHERE replaced_by IS NOT NULL",
    # An event holds no text, so it can outlive a memory that was forgotten.
    """CREATE TABLE memory_events (
        id INTEGER PRIMARY KEY,
        time REAL NOT NULL,
        change TEXT NOT NULL,
        memory INTEGER NOT NULL,
        project INTEGER REFERENCES projects,
        format INTEGER
    )""",
    "CREATE INDEX memory_events_by_time ON memory_events (time)",
    # A row for each deletion whose bytes may still lie in the files.
    "CREATE TABLE pending_erasures (id INTEGER PRIMARY KEY AUTOINCREMENT)",
)

_CHECKPOINTS = (
    """CREATE TABLE models (
        id INTEGER PRIMARY KEY,
        digest BLOB NOT NULL UNIQUE,
        rules INTEGER NOT NULL,
        logic_digest BLOB NOT NULL,  -- of the rules and bundles alone
        dump TEXT NOT NULL
    )""",
    """CREATE TABLE checkpoints (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        project INTEGER NOT NULL REFERENCES projects,
        time REAL NOT NULL,
        agent TEXT NOT NULL,
        conversation TEXT NOT NULL,
        successor TEXT NOT NULL,
        auto INTEGER NOT NULL,
        address TEXT UNIQUE,
        provenance TEXT NOT NULL,
        model INTEGER REFERENCES models,
        digest BLOB NOT NULL,
        task_fingerprint BLOB NOT NULL,  -- of the task that it names or continues
        task TEXT NOT NULL,
        intent TEXT NOT NULL,
        next TEXT NOT NULL,
        state TEXT NOT NULL,
        done INTEGER NOT NULL DEFAULT 0,
        code TEXT,  -- JSON: the branch, the commit and a digest of each file; NULL if no repository was in sight
        format INTEGER
    )""",
    "CREATE INDEX checkpoints_by_time ON checkpoints (project, auto, time)",
    "CREATE INDEX checkpoints_by_conversation ON checkpoints (conversation, project, time)",
    "CREATE INDEX checkpoints_with_intent ON checkpoints (project, task_fingerprint, time) WHERE intent != ''",
    """CREATE TABLE entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        checkpoint INTEGER REFERENCES checkpoints ON DELETE CASCADE,  -- NULL: a note that none holds yet
        project INTEGER NOT NULL REFERENCES projects,
        kind TEXT NOT NULL,
        agent TEXT NOT NULL,
        conversation TEXT NOT NULL,
        time REAL NOT NULL,
        inferred INTEGER NOT NULL DEFAULT 0,
        -- Agents repeat themselves. Entries that state one finding share the id of the first, which is what the word
        -- index holds, and only the latest of them is `current`.
        finding INTEGER,
        current INTEGER NOT NULL DEFAULT 0,
        role TEXT,  -- what the finding is: an `EntryRole`
        fingerprint BLOB,
        claim TEXT,
        sorts TEXT,  -- JSON: the claim's names and their sorts
        proof TEXT,  -- JSON: id -> digest of the rules that proved the claim; NULL if none did
        text TEXT NOT NULL,
        replaced_by TEXT,  -- such as `checkpoint 7` or `memory #12`
        format INTEGER
    )""",
    "CREATE INDEX entries_by_checkpoint ON entries (checkpoint) WHERE checkpoint IS NOT NULL",
    "CREATE INDEX entries_pending ON entries (project, agent, conversation, time) WHERE checkpoint IS NULL",
    "CREATE INDEX entries_pending_by_age ON entries (project) WHERE checkpoint IS NULL",
    "CREATE INDEX entries_by_text ON entries (project, role, fingerprint) WHERE current",
    "CREATE INDEX entries_by_time ON entries (project, role, time) WHERE current",
    "CREATE INDEX entries_by_claim ON entries (project, role, claim) WHERE claim IS NOT NULL",
    "CREATE INDEX entries_proved ON entries (project, time) WHERE current AND proof IS NOT NULL",
    """CREATE TABLE mentions (
        key TEXT NOT NULL,  -- the path's segments, last first
        path TEXT NOT NULL,
        checkpoint INTEGER NOT NULL REFERENCES checkpoints ON DELETE CASCADE,
        entry INTEGER  -- NULL: one of the checkpoint's files; else the entry whose text names it
    )""",
    "CREATE INDEX mentions_by_key ON mentions (key)",
    "CREATE INDEX mentions_by_checkpoint ON mentions (checkpoint)",
)

_SEARCH = (
    """CREATE TABLE scope_sizes (
        corpus TEXT NOT NULL,
        scope TEXT NOT NULL,
        documents INTEGER NOT NULL,
        terms INTEGER NOT NULL,
        PRIMARY KEY (corpus, scope)
    ) WITHOUT ROWID""",
    # These counters tell each process what its cache of a corpus has missed.
    """CREATE TABLE corpus_states (
        corpus TEXT PRIMARY KEY,
        highest INTEGER NOT NULL,
        rewrites INTEGER NOT NULL  -- changes other than adding a document above `highest`
    ) WITHOUT ROWID""",
    *(statement for corpus in Corpus for statement in word_index(corpus)),
    """CREATE TABLE vectors (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        corpus TEXT NOT NULL,
        id INTEGER NOT NULL,
        scope TEXT NOT NULL,
        vector BLOB NOT NULL,
        UNIQUE (corpus, id)
    )""",
)

_TRANSCRIPTS = (
    """CREATE TABLE transcripts (
        key INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        harness TEXT NOT NULL,
        source TEXT NOT NULL,
        stamp TEXT,  -- the size and time of the file when it was read to its end; NULL while an import is under way
        folder TEXT NOT NULL,
        project TEXT,
        ended REAL NOT NULL,
        turns INTEGER NOT NULL DEFAULT 0,
        commands INTEGER NOT NULL DEFAULT 0,
        handed_over INTEGER NOT NULL DEFAULT 0,  -- its agent saved a checkpoint, or reported to another agent
        status TEXT NOT NULL DEFAULT 'pending',
        distillation TEXT,  -- JSON
        auto_record INTEGER,  -- the checkpoint that `import --auto` made of it
        recorded_turns INTEGER NOT NULL DEFAULT 0
    )""",
    "CREATE INDEX transcripts_by_source ON transcripts (source)",
    """CREATE TABLE transcript_turns (
        transcript INTEGER NOT NULL REFERENCES transcripts (key) ON DELETE CASCADE,
        number INTEGER NOT NULL,
        role TEXT NOT NULL,
        text TEXT NOT NULL,
        tool TEXT NOT NULL,
        action TEXT NOT NULL,
        input TEXT NOT NULL,  -- the command, or one path a line
        status TEXT NOT NULL,
        shown INTEGER NOT NULL DEFAULT 0,  -- by ingest_harvest: only then may it be cited
        PRIMARY KEY (transcript, number)
    )""",
)

SINCE_FORMAT_2 = (
    """CREATE TABLE tasks (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        project INTEGER NOT NULL REFERENCES projects,
        fingerprint BLOB NOT NULL,
        title TEXT NOT NULL,
        latest INTEGER NOT NULL,  -- its last checkpoint, from which the other columns are copied
        time REAL NOT NULL,
        done INTEGER NOT NULL DEFAULT 0,
        successor TEXT NOT NULL,  -- as a key that all spellings of the name share
        branch TEXT,
        worktree TEXT,
        UNIQUE (project, fingerprint)
    )""",
    "CREATE INDEX tasks_by_time ON tasks (project, done, time, latest)",
    "CREATE INDEX tasks_handed_over ON tasks (project, successor) WHERE NOT done",
    # What each task's checkpoints have stated. A task that is done keeps no blocker or question here.
    """CREATE TABLE task_findings (
        task INTEGER NOT NULL REFERENCES tasks,
        finding INTEGER NOT NULL,
        role TEXT NOT NULL,
        entry INTEGER NOT NULL,  -- the task's last statement of it
        PRIMARY KEY (task, finding)
    ) WITHOUT ROWID""",
    "CREATE INDEX task_findings_by_role ON task_findings (task, role, entry)",
    "CREATE INDEX task_findings_by_finding ON task_findings (finding)",
    "CREATE INDEX entries_of_finding ON entries (finding, current) WHERE finding IS NOT NULL",
    "CREATE INDEX memories_by_time ON memories (time)",
    "CREATE INDEX memories_excluded ON memories (project) WHERE visibility = 'excluded' AND status = 'live'",
    "CREATE INDEX memories_unsearched ON memories (id) WHERE status = 'replaced' OR visibility = 'excluded'",
    "CREATE INDEX memory_events_by_memory ON memory_events (memory)",
    "CREATE INDEX checkpoints_by_author ON checkpoints (conversation, project, agent, time) WHERE NOT auto",
    "CREATE INDEX checkpoints_by_task ON checkpoints (project, task_fingerprint, time)",
    # A process of format 1 checks the format before it waits for the write lock, so it may wake after a migration.
    # Its write would miss the tasks and the word indexes, so it fails, and the process's next call says why.
    *(
        f"""CREATE TRIGGER {table}_need_format BEFORE INSERT ON {table} WHEN new.format IS NULL BEGIN
            SELECT RAISE(ABORT, 'The memory database has a newer format. Upgrade logic-actors.');
        END"""
        for table in ("checkpoints", "entries", "memory_events")
    ),
)

STATEMENTS = (*_PROJECTS, *_MEMORIES, *_CHECKPOINTS, *_SEARCH, *_TRANSCRIPTS, *SINCE_FORMAT_2)
