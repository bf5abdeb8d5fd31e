"""The tables that hold imported transcripts."""

STATEMENTS = (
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
