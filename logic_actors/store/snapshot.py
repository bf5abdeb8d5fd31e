"""Encodes a whole model as one document, for `session.json` and for the base line of a journal."""

import re
from dataclasses import dataclass
from typing import Any

from logic_actors.model.items import LOGICAL_KINDS, Expectation, Item, Kind, compact_json
from logic_actors.model.model import Retired, State
from logic_actors.model.records import format_of, member, parse_json, read_item, read_sorts, stored_json
from logic_actors.store import frames
from logic_actors.store.disk import Disk

_SECTIONS = {kind: kind.plural for kind in Kind}
_CLAIMED_REVISION = re.compile(rb'"revision": ?(\d{1,18})')


@dataclass(frozen=True)
class Snapshot:
    state: State
    sealed: bool
    """Whether it has a checksum. The original server's snapshots have none."""
    line_checksum: str | None = None
    """The checksum of the journal's line for this revision."""
    journal_bytes: int | None = None
    """The offset at which that line ended."""


@dataclass(frozen=True)
class DamagedSnapshot:
    fault: str
    claimed_revision: int
    """The revision that it seems to have been at, or 0."""


def encode(state: State, line: tuple[str, int] | None = None) -> bytes:
    """Encode a model. `line` is the checksum and the end offset of the journal's line for this revision."""
    sections: dict[Kind, list[str]] = {kind: [] for kind in Kind}
    for item in state.items:
        record = f"[{stored_json(item)}]" if item.type in LOGICAL_KINDS else stored_json(item)
        sections[item.type].append(f"{compact_json(item.id)}:{record}")
    for id, (kind, version) in state.retired.items():
        key = compact_json(id)
        sections[kind].append(f'{key}:[{{"id":{key},"version":{version},"enabled":false}}]')
    bundles, rules, expectations, concepts, bindings, tracked = (
        f'"{_SECTIONS[kind]}":{{{",".join(sections[kind])}}}' for kind in Kind
    )
    journal = f'"journal":{{"checksum":"{line[0]}","bytes":{line[1]}}},' if line else ""
    # Format 1 has no section for tracked items, not even for removed ones.
    has_tracked = bool(sections[Kind.TRACKED])
    logic = ",".join([bundles, rules, expectations, *[tracked] * has_tracked])
    return frames.seal(
        2 if has_tracked else format_of(state.items),
        state.revision,
        f'{journal}"symbols":{compact_json(dict(state.sorts))},{logic},"defaults":{{}},'
        f'"context":{{{concepts},{bindings}}}',
    )


def read_bytes(disk: Disk, path: str) -> bytes | None:
    try:
        with disk.reader(path) as file:
            return file.read().rstrip()
    except FileNotFoundError:
        return None


def decode(text: bytes, path: str) -> Snapshot | DamagedSnapshot:
    """Decode a snapshot, or describe its damage. Only a newer format raises E_STORE."""
    try:
        sealed = frames.unseal(text, path) is not None
        document = parse_json(text)
        frames.require_known_format(member(document, "format", int, 0), path)
        if not sealed and "checksum" in document:
            _verify_reformatted(document)
        journal, state = member(document, "journal", dict, {}), read_state(document)
        if "checksum" not in document:
            _verify_expectations(state)
        return Snapshot(
            state,
            "checksum" in document,
            member(journal, "checksum", str, None),
            member(journal, "bytes", int, None),
        )
    except ValueError as error:
        claimed = _CLAIMED_REVISION.search(text[:200])
        return DamagedSnapshot(str(error), int(claimed[1]) if claimed else 0)


def read_state(document: dict[str, Any]) -> State:
    """Read the model, or raise ValueError. The original server kept every version, and only the live one is read."""
    if document and not document.keys() & {"symbols", "context", "defaults", *_SECTIONS.values()}:
        raise ValueError("it is not a session")
    items: list[Item] = []
    retired = {}
    for kind, section in _SECTIONS.items():
        if kind not in LOGICAL_KINDS:
            records = member(member(document, "context", dict, {}), section, dict, {})
            items += [read_item(kind, id, record) for id, record in records.items()]
            continue
        histories = member(document, section, dict, {})
        for id in histories:
            versions = member(histories, id, list)
            if live := [record for record in versions if member(record, "enabled", bool)]:
                items.append(read_item(kind, id, live[-1]))
            elif versions:
                retired[id] = Retired(kind, member(versions[-1], "version", int, len(versions)))
    ids = {item.id for item in items}
    if len(ids) < len(items):
        raise ValueError("two items have the same id")
    retired = {id: past for id, past in retired.items() if id not in ids}
    return State(member(document, "revision", int, 0), items, retired, read_sorts(document))


def _verify_expectations(state: State) -> None:
    """Refuse an expectation that names a missing rule. A hand edit can leave one, and it would pass."""
    rules = {item.id for item in state.items if item.type is Kind.RULE}
    for item in state.items:
        if isinstance(item, Expectation) and (missing := [ref for _, ref in item.links() if ref not in rules]):
            raise ValueError(f"expectation {item.id!r} refers to {missing[0]!r}, which is no live rule")


def _verify_reformatted(document: dict[str, Any]) -> None:
    """Verify the checksum against the compact form, so that a snapshot which was only re-indented is accepted."""
    covered = compact_json({key: value for key, value in document.items() if key != "checksum"})[1:]
    if frames.checksum(covered.encode()) != document["checksum"]:
        raise ValueError("it does not match its checksum")
