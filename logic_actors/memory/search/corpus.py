"""The collections of text that can be searched."""

from enum import StrEnum


class Corpus(StrEnum):
    """Each value is the name of an FTS5 table."""

    MEMORIES = "memory_words"
    PROCEDURES = "procedure_words"
    DEAD_ENDS = "dead_end_words"
    DECISIONS = "decision_words"
    CLAIMS = "claim_names"


def scope_of(project_id: int | None) -> str:
    """The part of a corpus that one project holds, or that holds everywhere."""
    return str(project_id or 0)
