import sqlite3
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from logic_actors.limits import Limits
from logic_actors.memory.checkpoints.entries import EntryKind
from logic_actors.memory.checkpoints.records import list_checkpoints
from logic_actors.memory.database import open_database
from logic_actors.memory.transcripts import promotion
from logic_actors.memory.transcripts.importing import ImportOptions, NotATranscript, import_file
from logic_actors.memory.transcripts.records import find_transcript, pending_transcripts, read_turns
from tests.support.transcripts import ClaudeCode, Codex


@pytest.fixture
def db(tmp_path):
    with open_database(tmp_path / "store", Limits()) as opened:
        yield opened


@pytest.fixture
def load(db, tmp_path):
    def load(transcript, name="session.jsonl", **options):
        return import_file(db, transcript.save(tmp_path / name), ImportOptions(**options))

    return load


def steps(count):
    transcript = ClaudeCode()
    for step in range(1, count + 1):
        transcript.run(f"make step{step}", "done")
    return transcript


def assert_whole(db, count):
    [stored] = pending_transcripts(db)
    assert (stored.turns, stored.commands, stored.complete) == (count, count, True)
    turns = read_turns(db, stored.key, 1, count + 9)
    assert [turn.input for turn in turns] == [f"make step{step}" for step in range(1, count + 1)]


def test_the_same_turns_are_stored_once_wherever_the_file_is(db, load, tmp_path):
    assert load(steps(700)).new_turns == 700
    assert import_file(db, tmp_path / "session.jsonl", ImportOptions()).new_turns == 0
    assert load(steps(700), "copy.jsonl").new_turns == 0
    assert load(steps(3), "older.jsonl").new_turns == 0
    assert_whole(db, 700)


def test_a_file_cut_anywhere_and_then_completed_gives_the_same_turns(db, tmp_path):
    content, file = steps(4).text().encode(), tmp_path / "live.jsonl"
    for size in [*range(len(content) // 3, len(content), 37), len(content)]:
        file.write_bytes(content[:size])
        import_file(db, file, ImportOptions())
    assert_whole(db, 4)


def test_an_interrupted_import_is_marked_and_goes_on(db, tmp_path):
    file = steps(1200).save(tmp_path / "long.jsonl")

    def interrupt(read):
        if read > file.stat().st_size * 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_file(db, file, ImportOptions(), interrupt)
    [partial] = pending_transcripts(db)
    assert (partial.turns, partial.complete) == (500, False)
    assert import_file(db, file, ImportOptions()).new_turns == 700
    assert_whole(db, 1200)


def test_two_imports_at_once_store_each_turn_once(db, tmp_path):
    file = steps(1600).save(tmp_path / "long.jsonl")

    def run(_):
        with open_database(db.store, Limits()) as own:
            return import_file(own, file, ImportOptions(auto=True)).new_turns

    with ThreadPoolExecutor() as pool:
        assert sum(pool.map(run, range(2))) == 1600
    with open_database(db.store, Limits()) as fresh:
        assert_whole(fresh, 1600)
        assert len(list_checkpoints(fresh, "depot")) == 1


def test_others_can_write_while_a_file_is_read(db, load, tmp_path):
    load(Codex("other").user("first"))
    other = sqlite3.connect(db.files.database, timeout=0)
    written = []

    def write(read):
        written.append(other.executescript("BEGIN IMMEDIATE; COMMIT"))

    import_file(db, steps(1100).save(tmp_path / "long.jsonl"), ImportOptions(), write)
    other.close()
    assert len(written) > 10


def test_memory_does_not_grow_with_the_file(db, tmp_path, monkeypatch):
    monkeypatch.setattr("logic_actors.memory.transcripts.importing._BATCH_TURNS", 20)
    peaks = []
    for count in (100, 1000):
        file = steps(count).save(tmp_path / f"{count}.jsonl")
        tracemalloc.start()
        import_file(db, file, ImportOptions(dry_run=True))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 2 * peaks[0]


def test_another_transcript_with_the_same_id_is_kept_beside_it(db, load):
    load(steps(600).user("one way"))
    for _ in range(2):
        assert load(steps(600).user("another way"), "fork.jsonl").id == "0a1b2c3d-1111-2"
    assert [transcript.turns for transcript in pending_transcripts(db)] == [601, 601]
    assert find_transcript(db, "0A1B2C3D-1111").id == "0a1b2c3d-1111"


def test_a_subagent_does_not_take_its_parents_place(db, load):
    load(ClaudeCode().fixed_the_stock())
    imported = load(ClaudeCode().user("Search", isSidechain=True, agentId="b7"), "agent.jsonl", auto=True)
    assert (imported.id, imported.auto_record) == ("agent-b7", None)


def test_a_subagents_edits_are_its_parents_and_keep_their_place(db, load, tmp_path):
    parent = ClaudeCode(time="2026-02-03T09:00:00Z").user("Fix it").tool("mcp__logic__checkpoint", {})
    assert load(parent, auto=True).auto_record is None
    helper = ClaudeCode(time="2026-02-03T09:05:00Z").user("Help", isSidechain=True).run("ls").edit("/code/depot/a.py")
    helper.save(tmp_path / "session/subagents/agent-1.jsonl")
    assert load(parent, auto=True).auto_record is not None
    parent.time = "2026-02-03T09:10:00Z"
    load(parent.says("Done."))
    [stored] = pending_transcripts(db)
    assert [turn.input or turn.text for turn in read_turns(db, stored.key, 3, 9)] == ["/code/depot/a.py", "Done."]


@pytest.mark.parametrize(("was_shown", "status"), [(False, "error"), (True, "ok")])
def test_what_earlier_readers_stored_is_read_again_unless_it_may_be_cited(db, load, tmp_path, was_shown, status):
    load(ClaudeCode().run("test -f out", toolUseResult={"returnCodeInterpretation": "Condition is false"}))
    with db.writing():
        db.execute("UPDATE transcripts SET stamp = substr(stamp, 1, instr(stamp, ' ') - 1)")
        db.execute("UPDATE transcript_turns SET status = 'ok', shown = ?", (was_shown,))
    import_file(db, tmp_path / "session.jsonl", ImportOptions())
    [stored] = pending_transcripts(db)
    assert [turn.status for turn in read_turns(db, stored.key, 1, 9)] == [status] and stored.commands == 1


@pytest.mark.parametrize(("name", "statuses"), [("moved/session.jsonl", ["error"]), ("fork.jsonl", ["ok", "error"])])
def test_so_is_one_that_has_grown_or_moved_but_no_other_file_of_its_id(db, load, name, statuses):
    transcript = ClaudeCode().run("test -f out", toolUseResult={"returnCodeInterpretation": "Condition is false"})
    load(transcript)
    with db.writing():
        db.execute("UPDATE transcripts SET stamp = substr(stamp, 1, instr(stamp, ' ') - 1)")
        db.execute("UPDATE transcript_turns SET status = 'ok'")
    assert load(transcript.says("Gone."), name).new_turns == 2
    keys = sorted(stored.key for stored in pending_transcripts(db))
    assert [read_turns(db, key, 1, 1)[0].status for key in keys] == statuses


def test_a_dry_run_counts_and_creates_nothing(db, load):
    imported = load(steps(600), dry_run=True, auto=True)
    assert (imported.new_turns, imported.auto_record) == (600, "sessions/depot/0a1b2c3d-1111")
    assert not db.store.exists()
    load(steps(10))
    assert load(steps(600), dry_run=True).new_turns == 590
    assert_whole(db, 10)


def test_a_file_with_no_turn_is_refused(db, load):
    with pytest.raises(NotATranscript, match="holds no turn"):
        load(Codex())
    assert not db.store.exists()


def test_the_project_is_the_one_its_agent_worked_in(db, load, tmp_path):
    (tmp_path / "mill/.git").mkdir(parents=True)
    (tmp_path / "mill/src").mkdir()
    folders = {str(tmp_path / "mill/src"): "mill", "C:\\Users\\ada\\Web Shop\\": "Web Shop", "": None, "/": None}
    for number, (folder, project) in enumerate(folders.items()):
        assert load(Codex(f"s{number}", folder).user("Go"), auto=True).project == project
    assert load(Codex("s2", "").user("Go"), file_under="MILL").project == "mill"
    assert load(Codex("s9").user("Go"), only="mill") is None


def test_an_id_is_made_safe(load):
    assert load(ClaudeCode("../$(rm x)/\x1b").user("Go")).id == "rm-x"
    assert load(ClaudeCode(None).user("Go"), "My Session.jsonl").id == "my-session"


@pytest.mark.parametrize("harness", [ClaudeCode, Codex])
def test_an_auto_record_follows_its_transcript(db, load, harness):
    transcript = harness().fixed_the_stock()
    load(transcript)
    assert list_checkpoints(db, "depot") == []
    assert load(transcript, auto=True).auto_record == "sessions/depot/0a1b2c3d-1111"
    assert load(transcript, auto=True).auto_record is None

    load(transcript.edit("/elsewhere/more.py"))
    [record] = list_checkpoints(db, "depot")
    assert (record.auto, record.task, record.agent) == (
        True,
        "Fix the stock count",
        "codex" * (harness is Codex) or "claude-code",
    )
    assert [entry.text for entry in record.of_kind(EntryKind.FILE)] == ["stock.py", "/elsewhere/more.py"]
    assert record.of_kind(EntryKind.COMMAND)[0].text == "pytest tests/test_old.py (failed)"

    load(transcript.tool("mcp__logic__handoff", {}), auto=True)
    assert list_checkpoints(db, "depot") == []


def test_a_rejection_stands_but_work_after_a_promotion_is_new(db, load):
    kept, refused = ClaudeCode("kept").user("Go"), ClaudeCode("refused").user("Go")
    load(kept, auto=True), load(refused, auto=True)
    promotion.promote(db, "kept"), promotion.reject(db, "ref")
    load(kept, auto=True), load(refused, auto=True)
    assert pending_transcripts(db) == []
    assert [saved.auto for saved in list_checkpoints(db, "depot")] == [False]
    load(kept.user("More")), load(refused.user("More"))
    assert [transcript.id for transcript in pending_transcripts(db)] == ["kept"]


def test_no_secret_reaches_the_files(db, load):
    secret = "Zq8Lm3Xv" + "7Rt1Bn5Kw2Hd9Yc4"
    transcript = Codex().user(f"use password={secret}").run(f"deploy --key {secret}", f"KEY\n{secret}").says(secret)
    load(transcript, auto=True)
    assert not [file for file in db.files.folder.iterdir() if secret.encode() in file.read_bytes()]
