"""Streams a transcript file into the database.

Turns are stored a batch at a time, each in a short transaction of its own, and parsed while no lock is held. A batch
is first compared with what is stored under those numbers. That one rule makes it safe to import a file again, to
import one that grew, to go on after an interruption, and to run two imports at once.
"""

import io
import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from logic_actors.errors import Code, ToolError
from logic_actors.memory.database import Database
from logic_actors.memory.project_catalog import find_project
from logic_actors.memory.repositories.local import local_project
from logic_actors.memory.transcripts import records
from logic_actors.memory.transcripts.discovery import TranscriptStream, subagent_files, unreadable
from logic_actors.memory.transcripts.promotion import drop_auto_record, save_auto_record
from logic_actors.memory.transcripts.reader import HarnessReader
from logic_actors.memory.transcripts.records import ReviewState, Transcript
from logic_actors.memory.transcripts.turns import Action, Turn
from logic_actors.projects import LONGEST_NAME, project_key, project_name
from logic_actors.text import one_line, well_formed

_BATCH_TURNS = 500
_READER_VERSION = 2
"""Part of each stamp. It rises when the readers come to make other turns of the same file."""


@dataclass(frozen=True, slots=True)
class ImportOptions:
    file_under: str | None = None
    """The project to file transcripts under, in place of that of the folder in which they ran."""
    only: str | None = None
    """The one project whose transcripts are wanted."""
    auto: bool = False
    dry_run: bool = False


@dataclass(frozen=True, slots=True)
class ImportResult:
    id: str
    harness: str
    project: str | None
    turns: int
    new_turns: int
    skipped_lines: int
    auto_record: str | None
    """The address of the auto record that this import made or updated."""


class NotATranscript(ToolError):
    pass


class _Differs(Exception):
    """The id belongs to another transcript: a session that was forked or resumed can repeat one."""


def import_file(
    db: Database, path: Path, options: ImportOptions, progress: Callable[[int], None] = lambda _: None
) -> ImportResult | None:
    """Import one file, or return None if its project is not wanted. `progress` gets the number of bytes read."""
    variant = 1
    while True:
        try:
            file = path.open("rb")
        except OSError as error:
            raise _unreadable(path, error) from None
        with file:
            try:
                return _Import(db, path, file, options, variant).run(progress)
            except _Differs:
                variant += 1


class _Import:
    def __init__(self, db: Database, path: Path, file: io.BufferedReader, options: ImportOptions, variant: int) -> None:
        self._db, self._path, self._file, self._options, self._variant = db, path, file, options, variant
        self._status = os.fstat(file.fileno())
        self._source = well_formed(str(path.resolve())).strip()
        self._subagents = subagent_files(path)
        self._file_stamp = f"{self._status.st_size}:{self._status.st_mtime_ns}:{self._status.st_ctime_ns}"
        self._stamp = f"{self._file_stamp} {sum(map(os.path.getsize, self._subagents))} v{_READER_VERSION}"
        self._transaction = db.reading if options.dry_run else db.writing
        self._id = self._folder = ""
        self._project: str | None = None
        self._turns = self._new_turns = 0

    def run(self, progress: Callable[[int], None]) -> ImportResult | None:
        for stamp in (self._stamp, self._file_stamp):  # The second is what the first readers wrote.
            for known in records.select_transcripts(self._db, "source = ? AND stamp = ?", (self._source, stamp)):
                self._project = known.project
                if not self._is_wanted():
                    return None
                if stamp == self._stamp or not self._clear_if_unread(known):
                    self._id, self._turns = known.id, known.turns
                    return self._finish(known.harness, known.handed_over, 0)

        stream = TranscriptStream(self._file, self._subagents)
        for reader, batch in self._batches(stream, progress):
            if not self._id:
                self._identify(reader)
                if not self._is_wanted():
                    return None
                # The first readers may have stored this file before it grew or moved. A stamp starts with the size.
                earlier = "id = ? AND stamp NOT LIKE '% v%' AND CAST(stamp AS INTEGER) <= ? AND substr(source, ?) = ?"
                name = Path(self._source).name
                for known in records.select_transcripts(
                    self._db, earlier, (self._id, self._status.st_size, -len(name), name)
                ):
                    self._clear_if_unread(known)
            with self._transaction():
                self._store(reader, batch)
        if stream.reader is None or not self._turns:
            raise NotATranscript(
                Code.INVALID_REQUEST,
                f"{self._path} holds no turn of a Claude Code, Codex or Gemini CLI session. "
                "A transcript is a .jsonl file as they write it, with one JSON object a line.",
            )
        info = stream.reader.info
        handed_over = info.saved_checkpoint or info.is_subagent
        if not self._options.dry_run:
            with self._db.writing():
                # An older, shorter copy of the transcript knows nothing of how it ended.
                self._db.execute(
                    "UPDATE transcripts SET source = ?, stamp = ?, handed_over = ?, ended = ?"
                    " WHERE id = ? AND turns = ?",
                    (self._source, self._stamp, handed_over, self._ended(stream.reader), self._id, self._turns),
                )
        return self._finish(stream.reader.harness, handed_over, stream.lines.skipped)

    def _clear_if_unread(self, known: Transcript) -> bool:
        """Drop the turns that earlier readers made, unless something may cite them. Return whether they went."""
        db = self._db
        with self._transaction():
            was_shown = db.value("SELECT 1 FROM transcript_turns WHERE transcript = ? AND shown", (known.key,))
            if self._options.dry_run or was_shown or known.review != ReviewState.PENDING:
                return False
            db.execute("DELETE FROM transcript_turns WHERE transcript = ?", (known.key,))
            db.execute(
                "UPDATE transcripts SET turns = 0, commands = 0, recorded_turns = 0, stamp = NULL WHERE key = ?",
                (known.key,),
            )
        return True

    def _batches(
        self, stream: TranscriptStream, progress: Callable[[int], None]
    ) -> Iterator[tuple[HarnessReader, list[Turn]]]:
        batch: list[Turn] = []
        try:
            for line, turns in enumerate(stream.turns_by_line()):
                batch += turns
                if line % 100 == 0:
                    progress(self._file.tell())
                if stream.reader and len(batch) >= _BATCH_TURNS:
                    yield stream.reader, batch
                    batch = []
        except OSError as error:
            raise _unreadable(self._path, error) from None
        if stream.reader and batch:
            yield stream.reader, batch

    def _identify(self, reader: HarnessReader) -> None:
        # The id must be safe to type in a shell, to show on a terminal and to put in an address.
        name = re.sub(r"[^a-z0-9_.]+", "-", (reader.info.id or self._path.stem)[:100].lower()).strip(".-")
        self._id = (name or "transcript") + (f"-{self._variant}" if self._variant > 1 else "")
        self._folder = one_line(reader.info.folder[:1000]).rstrip("/\\")
        self._project = _project_of(self._folder, self._db.store, claim=not self._options.dry_run)

    def _is_wanted(self) -> bool:
        only = self._options.only
        return only is None or project_key(project_name(only)) == project_key(self._project or "")

    def _ended(self, reader: HarnessReader) -> float:
        return min(reader.info.ended or self._status.st_mtime, time.time())

    def _stored(self) -> Transcript | None:
        return next(iter(records.select_transcripts(self._db, "id = ?", (self._id,))), None)

    def _store(self, reader: HarnessReader, batch: list[Turn]) -> None:
        db, stored = self._db, self._stored()
        known = records.read_turns(db, stored.key, self._turns + 1, self._turns + len(batch)) if stored else []
        if known != batch[: len(known)]:
            raise _Differs
        fresh, first = batch[len(known) :], self._turns + len(known) + 1
        self._turns += len(batch)
        self._new_turns += len(fresh)
        if self._options.dry_run or not fresh:
            return
        info = {"id": self._id, "harness": reader.harness, "folder": self._folder, "project": self._project}
        key = stored.key if stored else db.insert("transcripts", source=self._source, ended=0, **info)
        db.executemany(
            "INSERT INTO transcript_turns (transcript, number, role, text, tool, action, input, status)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (key, number, turn.role, turn.text, turn.tool, turn.action, turn.input, turn.status)
                for number, turn in enumerate(fresh, first)
            ],
        )
        # New turns reopen a promoted transcript for review. A rejected one stays rejected.
        db.execute(
            "UPDATE transcripts SET turns = ?, commands = commands + ?, ended = ?, stamp = NULL,"
            " status = CASE status WHEN 'promoted' THEN 'pending' ELSE status END WHERE key = ?",
            (self._turns, sum(turn.action is Action.COMMAND for turn in fresh), self._ended(reader), key),
        )

    def _finish(self, harness: str, handed_over: bool, skipped_lines: int) -> ImportResult:
        """Files the transcript under its project, and makes, renews or drops its auto record."""
        db, options = self._db, self._options
        with self._transaction():
            stored = self._stored()
            is_open = stored is None or stored.review == ReviewState.PENDING
            project = (options.file_under if is_open else None) or (stored.project if stored else self._project)
            if project:
                project = known.name if (known := find_project(db, project)) else project_name(project)
            if stored and stored.turns > self._turns:
                handed_over = stored.handed_over
            deserves_record = is_open and project is not None and not handed_over
            if stored and stored.auto_record is not None:
                makes_record = deserves_record and (stored.project != project or stored.recorded_turns < self._turns)
            else:
                makes_record = deserves_record and options.auto
            if stored and not options.dry_run:
                if stored.project != project:
                    db.execute("UPDATE transcripts SET project = ? WHERE key = ?", (project, stored.key))
                if makes_record:
                    save_auto_record(db, replace(stored, project=project))
                elif not deserves_record:
                    drop_auto_record(db, stored)
        address = records.auto_record_address(project, self._id) if makes_record else None
        return ImportResult(self._id, harness, project, self._turns, self._new_turns, skipped_lines, address)


def _unreadable(path: Path, error: OSError) -> NotATranscript:
    return NotATranscript(Code.INVALID_REQUEST, unreadable(path, error))


def _project_of(folder: str, store: Path, claim: bool) -> str | None:
    """Return the project name that an agent in that folder would use. The folder may be gone, or on another machine."""
    try:
        is_here = os.path.isabs(folder) and os.path.isdir(folder)
        name = (
            local_project(folder, {"HOME": str(Path.home())}, store, claim=claim).name
            if is_here
            else PureWindowsPath(folder).name
        )
    except (OSError, ValueError):
        return None
    return (name or "").strip()[:LONGEST_NAME] or None
