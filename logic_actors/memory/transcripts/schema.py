"""The tables that hold imported transcripts."""

STATEMENTS = (
    """CREATE TABLE transcripts (
        key INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        harness TEXT NOT NULL,
        source TEXT NOT NULL,
        project TEXT,
        request TEXT NOT NULL DEFAULT '',
        ended REAL NOT NULL,
        turns INTEGER NOT NULL DEFAULT 0,
        commands INTEGER NOT NULL DEFAULT 0,
        digest TEXT NOT NULL DEFAULT '',  -- of the turns stored so far: tells a file that grew from another with its id
        complete INTEGER NOT NULL DEFAULT 0,  -- 0 until an import has reached the end of the file
        checkpointed INTEGER NOT NULL DEFAULT 0,  -- the agent saved a checkpoint after its last piece of work
        status TEXT NOT NULL DEFAULT 'pending',
        shown_head INTEGER NOT NULL DEFAULT 0,  -- the last harvest showed turns 1..head and tail..last
        shown_tail INTEGER NOT NULL DEFAULT 0,
        shown_last INTEGER NOT NULL DEFAULT 0,
        distillation TEXT,  -- JSON
        auto_record INTEGER  -- the checkpoint that `import --auto` made of it
    )""",
    """CREATE TABLE transcript_turns (
        transcript INTEGER NOT NULL REFERENCES transcripts (key) ON DELETE CASCADE,
        number INTEGER NOT NULL,
        role TEXT NOT NULL,
        text TEXT NOT NULL,
        tool TEXT NOT NULL,
        command TEXT NOT NULL,
        files TEXT NOT NULL,  -- one path a line
        edits INTEGER NOT NULL,
        status TEXT NOT NULL,
        PRIMARY KEY (transcript, number)
    )""",
)
