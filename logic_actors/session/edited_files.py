"""Reads tracked items as they would be after a what-if's edits. No file is touched."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from logic_actors.errors import Code, Notice, ToolError, WarningCode
from logic_actors.model import Tracked
from logic_actors.model.items import Reading
from logic_actors.session.session import Session
from logic_actors.solver.results import SourceResult
from logic_actors.sources.file_edits import FileEdit, edited
from logic_actors.sources.reader import FileReader, FolderUnreachable, UnreadableFile
from logic_actors.sources.readings import ReadError
from logic_actors.text import did_you_mean, listed, quoted


async def items_after(session: Session, edits: Sequence[FileEdit]) -> list[Tracked]:
    """Return the items whose readings the edits would change, with those readings."""
    await session.sync()
    by_path = defaultdict(list)
    for edit in edits:
        by_path[posixpath.normpath(edit.path.strip().replace("\\", "/"))].append(edit)
    observer, changed, affected = session.sources.observer, [], set[str]()
    try:
        reader = session.sources.reader()
        contents = {path: await _content(session, reader, path, each) for path, each in by_path.items()}
        for id, item in session.model.all(Tracked).items():
            if paths := sorted(contents.keys() & observer.seen[id].digests.keys()):
                observation = await observer.read(reader, observer.seen[id].request, contents)
                if (result := observation.result).refusal:
                    cause = f"{quoted(id)} could no longer be read. {result.refusal}"
                    raise _refusal(paths[0], cause, observation.code)
                if item.unreadable or repr(result.reading) != repr(item.reading):
                    changed.append(replace(item, reading=_numbered_on(session, id, result), unreadable=None))
                    affected.update(paths)
    except FolderUnreachable as error:
        raise ToolError(Code.INVALID_REQUEST, f"An edit by path needs the file. {error}") from None
    if idle := sorted(contents.keys() - affected):
        ids = sorted(id for id, observation in observer.seen.items() if not observation.digests.keys().isdisjoint(idle))
        message = f"The edit to {listed(idle, 3)} changes no tracked value or code, so nothing was proved about it."
        session.sources.warn(Notice(WarningCode.UNGUARDED, message, {"ids": ids}))
    return changed


def _numbered_on(session: Session, id: str, result: SourceResult) -> Reading | None:
    """Return the reading with its code's lines numbered after the stored code's, so that a line tells its side."""
    if result.reading is None or not result.origins:
        return result.reading
    session.sources.edited_origins[id] = result.origins
    stored_lines = len(session.sources.observer.seen[id].result.origins)
    return result.reading._replace(code="\n" * stored_lines + result.reading.code)


async def _content(session: Session, reader: FileReader, path: str, edits: Sequence[FileEdit]) -> bytes:
    known = session.sources.observer.present
    if path not in known:
        if inside := max((each for each in known if path.endswith(f"/{each}")), key=len, default=None):
            raise _refusal(path, f"Paths start at the project's root. Did you mean {quoted(inside)}?")
        advice = did_you_mean(path, known) or " logic_apply's op `track` starts following a file."
        raise _refusal(path, f"Nothing is tracked in that file, or it is gone.{advice}")
    content = (await reader.read([path]))[path]
    if isinstance(content, UnreadableFile):
        raise _refusal(path, f"{content.reason}.")
    try:
        return await session.threads.run(edited, content, edits)
    except ReadError as error:
        raise _refusal(path, error.cause) from None


def _refusal(path: str, cause: str, code: Code = Code.INVALID_REQUEST) -> ToolError:
    return ToolError(code, f"The edit to {quoted(path)} cannot be tried. {cause}", {"path": path[:1000]})
