"""logic_apply makes many edits as one revision, or restores an earlier model."""

from pydantic import Field

from logic_actors.arguments.fields import Why
from logic_actors.arguments.ops import Op, edits_of
from logic_actors.arguments.reader import Arguments
from logic_actors.errors import Code, ToolError
from logic_actors.memory.checkpoints.saved_models import checkpoint_model
from logic_actors.model import load_model
from logic_actors.model.draft import Draft
from logic_actors.model.edits import apply_batch
from logic_actors.session.session import BULKY_ITEMS
from logic_actors.tools.tool import Context, Reply, tool
from logic_actors.tools.truncation import fitting_warnings, reply_room


class Apply(Arguments):
    ops: list[Op] | None = Field(
        None,
        fail_fast=True,
        description="Each takes the arguments of the tool of its name, or of logic_context_patch's op. "
        "`track` follows a real file, at a `path` from the project's root. It takes top-level Python `symbols`, or "
        "`values`: each has a `name` for rules to use, and either a `key` (`web.replicas`, `Config.timeout`) or the "
        "`pattern` of its line (`const POOL = {};`).",
    )
    restore_revision: int | None = Field(None, ge=0, description="Go back to the model of this revision.")
    from_checkpoint: str | None = Field(None, description="Take the model that this checkpoint saved.")
    motivation: Why | None = Field(None, description="For ops that have none.")
    dry_run: bool = Field(False, description="Get the errors and warnings, and store nothing.")
    expected_revision: int | None = Field(None, ge=0, description="Refuse unless the session is at this revision.")


@tool(
    "Apply Edits",
    "Make many edits as one revision, all or none; only the final state must be valid. Or undo with "
    "`restore_revision` (see logic_history), or take over another agent's model with `from_checkpoint`. "
    "Give exactly one of the three.",
)
async def logic_apply(context: Context, arguments: Apply) -> Reply:
    session, ops, revision = context.session, arguments.ops, arguments.restore_revision
    checkpoint = arguments.from_checkpoint
    if bool(ops) + (revision is not None) + (checkpoint is not None) != 1:
        message = "Give exactly one of `ops` (at least one op), `restore_revision` and `from_checkpoint`."
        raise ToolError(Code.INVALID_REQUEST, message)
    saved = await context.memory.run(lambda db: checkpoint_model(db, checkpoint)) if checkpoint else None

    def edit(draft: Draft) -> None:
        current = draft.model.revision
        if arguments.expected_revision not in (None, current):
            raise ToolError(
                Code.INVALID_REQUEST,
                f"The session is at revision {current}, not {arguments.expected_revision}. "
                "See what changed with logic_history, then try again.",
                {"revision": current},
            )
        if ops:
            apply_batch(draft, edits_of(ops, arguments.motivation), forward_causes=True)
        elif saved is not None:
            draft.become(load_model(saved))
        elif revision is not None and revision != current:
            draft.become(session.history.model_at(revision, current))

    bulky = not ops or len(ops) > BULKY_ITEMS
    warnings = await session.write("logic_apply", edit, bulky=bulky, dry_run=arguments.dry_run)
    return Reply({"revision": session.revision}, fitting_warnings(warnings, reply_room(context)))
