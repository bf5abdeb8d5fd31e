"""Rebuilds a model from the snapshot and the journal, either of which may be missing or damaged. It only reads.

A model is returned only when the files show that no later revision is lost. docs/store.md has the table.
"""

from dataclasses import dataclass

from logic_actors.model.model import Model
from logic_actors.store import journal, snapshot
from logic_actors.store.disk import Disk, StoreError
from logic_actors.store.journal import Scan
from logic_actors.store.paths import SessionPaths
from logic_actors.store.snapshot import DamagedSnapshot, Snapshot


@dataclass(frozen=True)
class Recovered:
    model: Model
    scan: Scan | None
    """None if the journal is missing or cannot be continued, so that the next write must start a new one."""
    snapshot_behind: bool = False
    """Whether the snapshot is missing or old, though not damaged."""
    fault: tuple[str, str] | None = None
    """A damaged file that the other one made up for, and what is wrong with it."""


def recover(disk: Disk, paths: SessionPaths) -> Recovered:
    # The snapshot is read first: it may be replaced meanwhile, but only by one that the journal already covers.
    text = snapshot.read_bytes(disk, paths.snapshot)
    saved = None if text is None else snapshot.decode(text, paths.snapshot)
    try:
        scan = journal.scan(disk, paths.journal)
    except FileNotFoundError:
        scan = None
    if isinstance(saved, Snapshot):
        return _with_snapshot(disk, paths, saved, scan) if scan else Recovered(Model(saved.state), None)
    if saved is None and scan is None:
        return Recovered(Model(), None)
    return _from_journal_alone(disk, paths, saved, scan)


def _with_snapshot(disk: Disk, paths: SessionPaths, saved: Snapshot, scan: Scan) -> Recovered:
    revision = saved.state.revision
    if scan.ends_damaged:
        # If the journal is as long as it was at the snapshot, nothing was added after it.
        if scan.size != saved.journal_bytes or scan.highest > revision:
            raise _refusal(paths.journal, f"{_fault(scan)}, and may hold writes that came after the snapshot")
        return Recovered(Model(saved.state), None, fault=(paths.journal, _fault(scan)))
    if scan.highest < revision:
        fault = (paths.journal, f"ends before revision {revision}") if scan.size else None
        return Recovered(Model(saved.state), None, fault=fault)

    behind = scan.highest > revision
    if scan.is_whole and (scan.oldest > revision or not saved.sealed):
        model = journal.replay(disk, paths.journal, scan.lines)
        if saved.sealed or _starts_from(scan, saved, paths.journal):
            return Recovered(model, scan, behind)
        return Recovered(model, scan, fault=(paths.snapshot, "has no checksum and is ignored beside this journal"))
    if scan.oldest > revision or scan.lines[-1].revision < scan.highest:
        raise _refusal(paths.journal, f"{_fault(scan)}, and the snapshot is too old to make up for it")
    for line in scan.lines:
        if line.revision == revision and not line.is_base and saved.line_checksum not in (None, line.checksum):
            raise _refusal(paths.journal, f"and {paths.snapshot} come from different histories")
    model = journal.replay(disk, paths.journal, [line for line in scan.lines if line.revision > revision], saved.state)
    return (
        Recovered(model, scan, behind) if scan.is_whole else Recovered(model, None, fault=(paths.journal, _fault(scan)))
    )


def _from_journal_alone(disk: Disk, paths: SessionPaths, saved: DamagedSnapshot | None, scan: Scan | None) -> Recovered:
    if saved is None:
        assert scan is not None
        if not (scan.is_whole and scan.lines):
            raise _refusal(paths.journal, f"{_fault(scan)}, and there is no snapshot")
        return Recovered(journal.replay(disk, paths.journal, scan.lines), scan, snapshot_behind=True)
    damage = f"is damaged ({saved.fault})"
    if scan is None or not scan.size:
        raise _refusal(paths.snapshot, f"{damage}, and there is no journal")
    if not (scan.is_whole and scan.lines):
        raise _refusal(paths.snapshot, f"{damage}, and {paths.journal} {_fault(scan)}")
    if scan.torn or scan.highest < saved.claimed_revision:
        raise _refusal(paths.snapshot, f"{damage}, and {paths.journal} is cut short")
    return Recovered(journal.replay(disk, paths.journal, scan.lines), scan, fault=(paths.snapshot, damage))


def _starts_from(scan: Scan, saved: Snapshot, path: str) -> bool:
    """Return whether the journal's first line holds this snapshot's model."""
    base = journal.line_of(snapshot.encode(saved.state), 0, path)
    return base is not None and base.checksum == scan.lines[0].checksum


def _fault(scan: Scan) -> str:
    if not scan.lines and scan.damaged_line is None:
        return "has no intact line"
    if scan.damaged_line is None:
        return f"lacks its lines before revision {scan.oldest + 1}"
    return f"is damaged at line {scan.damaged_line}"


def _refusal(path: str, fault: str) -> StoreError:
    advice = "The files were left as they are. Restore this session's folder from a backup, or use another session."
    return StoreError(f"{path} {fault}.", advice, file=path)
