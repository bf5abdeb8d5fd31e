"""The table of embeddings. It is only a cache, and stays empty without the [semantic] extra."""

STATEMENTS = (
    """CREATE TABLE vectors (
        kind TEXT NOT NULL,
        id INTEGER NOT NULL,
        vector BLOB NOT NULL,
        PRIMARY KEY (kind, id)
    )""",
)
