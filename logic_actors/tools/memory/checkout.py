"""The caller's checkout, as its session's reader sees it. With no repository in sight, there is nothing to say."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from logic_actors.memory.checkpoints import file_paths
from logic_actors.memory.checkpoints.code_state import CodeState, Drift
from logic_actors.memory.checkpoints.records import Checkpoint
from logic_actors.projects import project_key
from logic_actors.sources.reader import ABSENT, FolderUnreachable
from logic_actors.tools.tool import Context

_MOST_FILES = 100
_MOST_COMMITS = 10
_UNREADABLE = "unreadable"


async def code_state(context: Context, files: Sequence[str] = ()) -> CodeState | None:
    """Return the branch and commit, with a digest of each of the files that is there."""
    try:
        reader = context.session.reader()
        git = await reader.git([])
    except FolderUnreachable:
        return None
    if git is None:
        return None
    state = CodeState(git.branch, git.commit, reader.place)
    if guesses := [file_paths.in_folder(written) for written in files[:_MOST_FILES]]:
        with suppress(FolderUnreachable):
            digests = await reader.digests(list(dict.fromkeys(path for paths in guesses for path in paths)))
            found = (next((one for one in paths if digests[one] not in (ABSENT, _UNREADABLE)), "") for paths in guesses)
            state = replace(state, files={path: digests[path] for path in found if path})
    return state


async def drifts(context: Context, checkpoints: Sequence[Checkpoint]) -> dict[int, Drift]:
    """Return, by checkpoint, how the caller's code differs from what it was saved on.

    Files are compared by content, since a checkpoint is often saved before its changes are committed.
    """
    saved = [(checkpoint, checkpoint.code) for checkpoint in checkpoints if checkpoint.code][:_MOST_COMMITS]
    if not saved:
        return {}
    try:
        reader = context.session.reader()
        git = await reader.git(list({code.commit for _, code in saved if code.commit}))
        paths = list({path for _, code in saved for path in code.files})
        digests = await reader.digests(paths) if git and paths else {}
    except FolderUnreachable:
        return {}
    if git is None:
        return {}
    found = {}
    for checkpoint, code in saved:
        distance = git.distances.get(code.commit or "")
        is_home = project_key(checkpoint.project) == project_key(context.caller.project or context.caller.session_id)
        # Otherwise this may be another repository, whose files would all seem to be gone.
        if distance or is_home or code.worktree == reader.place:
            found[checkpoint.id] = Drift(
                git.branch,
                distance.since if distance else None,
                distance.lacking if distance else 0,
                changed=[path for path, then in code.files.items() if digests[path] not in (then, ABSENT)],
                gone=[path for path in code.files if digests[path] == ABSENT],
                unchanged=sum(digests[path] == then for path, then in code.files.items()),
            )
    return found
