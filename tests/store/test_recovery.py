"""Each pattern of damage is repaired in full or refused by name, and the damaged bytes are kept."""

import json
import random
from contextlib import closing

import pytest

from logic_actors.errors import Code, ToolError
from logic_actors.store import frames
from logic_actors.store.disk import Disk
from logic_actors.store.history import History
from tests.support.disks import FaultyDisk, Writer

RULES = {f"r{number}": f"x > {number}" for number in range(1, 5)}


def saved(store, snapshot_at=4, keep=1000):
    writer = Writer(store, keep=keep)
    for revision, (id, text) in enumerate(RULES.items(), 1):
        writer.write(**{id: text})
        if revision == snapshot_at:
            writer.compact()
    return writer


def keep(data):
    return data


def remove(data):
    return None


def altered(number):
    return lambda data: data.replace(b"x > %d" % number, b"x > 9")


def without_line(number):
    return lambda data: b"".join(line for at, line in enumerate(data.splitlines(True), 1) if at != number)


def edited(**members):
    return lambda data: json.dumps(json.loads(data) | members, indent=2).encode()


# The revision of the snapshot, what happens to it and to the journal, and the file that is named if it is refused.
DAMAGE = {
    "torn last line": (2, keep, lambda data: data + b'{"checksum":"0a', None),
    "unwritten last line": (2, keep, lambda data: data + bytes(100) + b'"}]}\n', None),
    "no last newline": (2, keep, bytes.rstrip, None),
    "last newline altered": (2, keep, lambda data: data[:-1] + b"*", None),
    "CRLF and blank lines": (2, keep, lambda data: data.replace(b"\n", b"\r\n\r\n"), None),
    "no journal": (4, keep, remove, None),
    "no journal, snapshot re-indented": (4, edited(), remove, None),
    "empty journal": (4, keep, lambda data: b"", None),
    "journal cut short": (4, keep, lambda data: data[: len(data) // 3], None),
    "no snapshot": (4, remove, keep, None),
    "cut snapshot": (4, lambda data: data[:50], keep, None),
    "empty snapshot": (4, lambda data: b"", keep, None),
    "altered snapshot": (4, altered(1), keep, None),
    "snapshot of something else": (4, lambda data: b'{"name":"x"}', keep, None),
    "line altered before the snapshot": (2, keep, altered(2), None),
    "line lost before the snapshot": (2, keep, without_line(1), None),
    "last line altered, in the snapshot": (4, keep, altered(4), None),
    "line altered after the snapshot": (2, keep, altered(3), "journal"),
    "line lost after the snapshot": (2, keep, without_line(3), "journal"),
    "last line altered after the snapshot": (2, keep, altered(4), "journal"),
    "early line repeated at the end": (1, keep, lambda data: data + data.splitlines(True)[1], "journal"),
    "journal overwritten": (2, keep, lambda data: b"ruined\n", "journal"),
    "no snapshot, line altered": (4, remove, altered(2), "journal"),
    "no snapshot, journal overwritten": (4, remove, lambda data: b"ruined", "journal"),
    "no snapshot, empty journal": (4, remove, lambda data: b"", "journal"),
    "no snapshot, journal zeroed": (4, remove, lambda data: bytes(len(data)), "journal"),
    "no snapshot, journal cut in its first line": (4, remove, lambda data: data[:60], "journal"),
    "cut snapshot, blank journal": (4, lambda data: data[:50], lambda data: b"\n", "snapshot"),
    "altered snapshot alone": (4, altered(1), remove, "snapshot"),
    "cut snapshot, empty journal": (4, lambda data: data[:50], lambda data: b"", "snapshot"),
    "cut snapshot, journal a line short": (4, lambda data: data[:90], without_line(4), "snapshot"),
    "both altered": (4, altered(1), altered(2), "snapshot"),
    "newer snapshot": (4, edited(format=3), keep, "snapshot"),
}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("running", [False, True], ids=["at start", "while running"])
@pytest.mark.parametrize("name", DAMAGE)
def test_damage(tmp_path, name, running):
    snapshot_at, to_snapshot, to_journal, blamed = DAMAGE[name]
    writer = saved(tmp_path, snapshot_at)
    for path, damage in ((writer.snapshot, to_snapshot), (writer.journal, to_journal)):
        data = damage(path.read_bytes())
        path.unlink()
        if data is not None:
            path.write_bytes(data)
    before = contents(writer.journal.parent)
    if not running or (blamed and to_snapshot is not keep):
        writer = Writer(tmp_path)

    if blamed:
        with pytest.raises(ToolError) as refusal:
            writer.write(later="y > 0")
        assert (refusal.value.code, refusal.value.details["file"]) == (Code.STORE, getattr(writer.paths, blamed))
        assert contents(writer.journal.parent) == before
        return
    assert writer.rules() == RULES and contents(writer.journal.parent) == before
    writer.write(later="y > 0")
    writer.compact()
    after = contents(writer.journal.parent)
    if "altered" in name and "newline" not in name:
        assert any(b"x > 9" in data for data in after.values())
    # Either file alone is whole again.
    for alone in ("session.json", "journal.jsonl"):
        (tmp_path / alone / "s").mkdir(parents=True)
        (tmp_path / alone / "s" / alone).write_bytes(after[alone])
        reopened = Writer(tmp_path / alone)
        assert (reopened.rules(), reopened.model().revision) == (RULES | {"later": "y > 0"}, 5)


def test_history_behind_a_damaged_line_is_refused_and_not_left_out(tmp_path):
    writer = saved(tmp_path)
    writer.journal.write_bytes(altered(2)(writer.journal.read_bytes()))
    history = History(Disk(), writer.paths.journal)
    for read in (lambda: history.entries_of("r1", 4, 10), lambda: history.model_at(3, 4)):
        with pytest.raises(ToolError, match=r"journal\.jsonl is damaged"):
            read()


def test_a_line_in_a_newer_format_is_refused(tmp_path):
    writer = saved(tmp_path)
    covered = b'"format":3,"revision":5,"novelty":true}'
    with writer.journal.open("ab") as journal:
        journal.write(frames.OPENING + frames.checksum(covered).encode() + b'",' + covered + b"\n")
    with pytest.raises(ToolError, match=r"journal\.jsonl has format 3"):
        writer.rules()


def test_a_newer_snapshot_is_never_overwritten(tmp_path):
    writer = saved(tmp_path)
    writer.snapshot.write_text('{"format": 3}')
    with pytest.raises(ToolError, match="Upgrade"):
        writer.compact()
    assert writer.snapshot.read_text() == '{"format": 3}'


def test_files_from_two_histories_are_refused(tmp_path):
    other = Writer(tmp_path / "other")
    other.write(unrelated="z > 0")
    other.compact()
    saved(tmp_path).snapshot.write_bytes(other.snapshot.read_bytes())
    with pytest.raises(ToolError, match="different histories"):
        Writer(tmp_path).rules()


def mutated(rng, data):
    at, span = rng.randrange(len(data)), rng.choice([1, 1, 3, 40, 400])
    return rng.choice(
        [
            data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :],
            data[:at] + rng.randbytes(span) + data[at + span :],
            data[:at] + data[at + span :],
            data[:at] + data[at : at + span] + data[at:],
            data[:at] + rng.choice([b"\n", b"[" * 5000, b"\xff", b"9" * 5000]) + data[at:],
            data[:at],
        ]
    )


@pytest.mark.parametrize("keep", [1000, 2], ids=["whole journal", "trimmed journal"])
def test_fuzzed_files_give_the_whole_model_or_a_refusal(tmp_path, seed, rounds, keep):
    rng, writer, outcomes = random.Random(seed), saved(tmp_path, keep=keep), set()
    files = {path: path.read_bytes() for path in (writer.snapshot, writer.journal)}
    for _ in range(rounds(300, 50_000)):
        victims = rng.sample(sorted(files), rng.choice([1, 1, 2]))
        for path, data in files.items():
            path.write_bytes(mutated(rng, data) if path in victims else data)
        try:
            found = Writer(tmp_path).rules()
        except ToolError as refusal:
            # A flipped bit can make the snapshot's format a newer one, which must not be repaired.
            assert refusal.code is Code.STORE and (writer.journal in victims or "format" in refusal.details)
            outcomes.add("refused")
        else:
            # A cut exactly between two lines leaves no trace, if the snapshot is too ruined to give its revision.
            untraceable = len(victims) == 2 and files[writer.journal].startswith(writer.journal.read_bytes())
            assert found == RULES or untraceable
            outcomes.add("repaired")
    assert outcomes == {"refused", "repaired"}


def test_fuzzed_documents_with_no_checksum_give_a_model_or_a_refusal(tmp_path, seed, rounds):
    rng, writer, refused = random.Random(seed), saved(tmp_path), 0
    text = writer.snapshot.read_text()
    for _ in range(rounds(200, 20_000)):
        holder = document = json.loads(text)
        del document["checksum"]
        while True:
            key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (holder[key] and isinstance(holder[key], dict | list) and rng.random() < 0.85):
                break
            holder = holder[key]
        holder[key] = rng.choice([None, True, -1, 1e400, 10**400, "", "\ud800", [], [[]], [7], {}, {"a": 1}])
        writer.snapshot.write_text(json.dumps(document))
        writer.journal.unlink(missing_ok=True)
        with closing(FaultyDisk(tmp_path)) as disk:
            try:
                Writer(tmp_path, disk).write(later="y > 0")
            except ToolError as refusal:
                refused += refusal.code is Code.STORE
            else:
                assert "later" in Writer(tmp_path).rules()
    assert refused
