"""The session models that checkpoints keep. Each is stored once, however many checkpoints share it."""

import hashlib
import re
from dataclasses import dataclass

from logic_actors.errors import Code, ToolError
from logic_actors.memory.database import Database
from logic_actors.text import quoted


@dataclass(frozen=True, slots=True)
class RuleSet:
    """A model's number of rules, and a digest that tells whether another model has the same ones."""

    count: int
    digest: bytes


@dataclass(frozen=True, slots=True)
class SavedModel:
    dump: str
    rules: RuleSet


def keep_model(db: Database, model: SavedModel) -> int:
    digest = hashlib.sha256(model.dump.encode()).digest()
    known: int | None = db.value("SELECT id FROM models WHERE digest = ?", (digest,))
    return known or db.insert(
        "models", digest=digest, rules=model.rules.count, logic_digest=model.rules.digest, dump=model.dump
    )


def checkpoint_number(written: int | str) -> int | None:
    """Reads `12`, `"#12"` or `"checkpoint 12"`."""
    match = re.fullmatch(r"\s*(?:checkpoint\s*)?#?([0-9]{1,18})\s*", str(written), re.IGNORECASE)
    return int(match[1]) if match else None


def unknown_checkpoint(written: int | str) -> ToolError:
    return ToolError(
        Code.UNKNOWN_ID, f"There is no checkpoint {quoted(str(written))}. `handoff` and `resume` give its number."
    )


def checkpoint_model(db: Database, checkpoint_id: int | str) -> str:
    """Return the model dump that was saved with the checkpoint."""
    row = db.execute(
        "SELECT models.digest, dump FROM checkpoints LEFT JOIN models ON models.id = model WHERE checkpoints.id = ?",
        (checkpoint_number(checkpoint_id),),
    ).fetchone()
    if row is None:
        raise unknown_checkpoint(checkpoint_id)
    digest, dump = row
    if dump is None:
        raise ToolError(
            Code.INVALID_REQUEST,
            f"Checkpoint {checkpoint_id} keeps no model: it came from a transcript, or from a session whose files "
            "could not be read. This session's rules were left as they are.",
        )
    if hashlib.sha256(dump.encode()).digest() != digest:
        raise db.files.damaged(f"the model of checkpoint {checkpoint_id} does not match its checksum")
    return str(dump)
