from logic_actors.limits import Limits
from logic_actors.store.admin import backup_sessions, examine_sessions
from tests.support.disks import Writer


def test_a_backup_is_whole_and_private(tmp_path):
    writer = Writer(tmp_path / "store")
    writer.write(a="x > 0")
    writer.compact()
    writer.write(b="x < 9")
    (tmp_path / "copy").mkdir(0o700)
    assert backup_sessions(tmp_path / "store", tmp_path / "copy", Limits()) == (["s"], [])
    assert Writer(tmp_path / "copy").rules() == writer.rules()
    assert not any(path.stat().st_mode & 0o077 for path in tmp_path.rglob("*"))


def test_examining_tells_mendable_from_lost_and_changes_nothing(tmp_path):
    writer = Writer(tmp_path)
    writer.write(a="x > 0")
    writer.compact()
    assert examine_sessions(tmp_path, Limits()) == examine_sessions(tmp_path / "absent", Limits()) == []

    writer.snapshot.write_text("ruined")
    (problem,) = examine_sessions(tmp_path, Limits())
    assert problem.where == writer.paths.snapshot and "next write repairs" in problem.advice

    writer.journal.write_text("ruined")
    (problem,) = examine_sessions(tmp_path, Limits())
    assert "journal.jsonl" in problem.what and "backup" in problem.advice
    assert writer.snapshot.read_text() == writer.journal.read_text() == "ruined"


def test_a_full_stop_in_the_path_does_not_split_the_problem(tmp_path):
    store = tmp_path / "Dr. Who"
    (store / "s").mkdir(parents=True)
    (store / "s/session.json").write_text("ruined")
    (problem,) = examine_sessions(store, Limits())
    assert problem.what.startswith(problem.where) and problem.advice.startswith("The files were left")
