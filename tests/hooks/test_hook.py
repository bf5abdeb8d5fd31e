"""`logic-actors hook`, given the events that the clients send."""

import io
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from logic_actors.hooks import conversation
from logic_actors.store.lock import FileLock
from tests.support.server import COMMAND, cli, environment
from tests.support.terminal import Terminal

WHY = {"rationale": "The gateway hangs up after 30 s"}
TRACK = {"op": "track", "id": "settings", "path": "settings.toml", "values": [{"name": "retries", "key": "RETRIES"}]}
IN_TIME = {"op": "set_expectation", "id": "in_time", "kind": "always", "claim": "(retries + 1) * 6000 <= 30000"}
SETTING = """
[tracked.settings]
path = "settings.toml"
values = [{ name = "retries", key = "RETRIES" }]
motivation = "The client"
"""
EXPECTATION = """
[expectations.in_time]
kind = "always"
claim = "(retries + 1) * 6000 <= 30000"
motivation = "The gateway hangs up after 30 s"
"""


class Project:
    """A repository in which an agent works. Its hook runs in the test's process, which saves starting Python."""

    def __init__(self, folder, monkeypatch):
        self.root, self.person = folder / "depot", Terminal(folder / "store")
        (self.root / ".git").mkdir(parents=True)
        self.person.environment |= {f"LOGIC_LIMIT_{name}_SECONDS": "30" for name in ("WRITE_CHECK", "SOLVE", "CLAIM")}
        monkeypatch.chdir(self.root)
        self.set_retries(3)

    def set_retries(self, value):
        """Keeps the modification time, as an edit within one tick of the clock does."""
        file = self.root / "settings.toml"
        file.write_text(f"RETRIES = {value}\n")
        os.utime(file, (1e9, 1e9))

    def write(self, name, text):
        (self.root / name).write_text(text)

    def apply(self, *ops):
        self.person.call("logic_apply", ops=ops, motivation=WHY)

    def event(self, name, **fields):
        return json.dumps({"session_id": "c1", "cwd": str(self.root), "hook_event_name": name} | fields)

    def hook(self, name, *flags, **fields):
        done = self.person.run("hook", *flags, input=io.BytesIO(self.event(name, **fields).encode()))
        assert done.exit_code == 0
        self.complaint = done.stderr
        return json.loads(done.stdout) if done.stdout else None

    def told(self, name="PostToolUse", *flags, **fields):
        reply = self.hook(name, *flags, **fields)
        assert not self.complaint and (reply is None or reply["hookSpecificOutput"]["hookEventName"] == name)
        return reply["hookSpecificOutput"]["additionalContext"] if reply else ""

    def objection(self):
        reply = self.hook("Stop", stop_hook_active=False)
        assert not self.complaint and (reply is None or reply["decision"] == "block")
        return reply["reason"] if reply else ""


@pytest.fixture
def project(tmp_path, monkeypatch):
    return Project(tmp_path, monkeypatch)


@pytest.fixture(params=["session", "logic.toml"])
def guarded(project, request):
    project.apply(TRACK, IN_TIME) if request.param == "session" else project.write("logic.toml", SETTING + EXPECTATION)
    assert project.told("SessionStart", source="startup") == ""
    return project


def assert_loads_nothing_heavy(project):
    command = [sys.executable, "-X", "importtime", COMMAND, "hook"]
    options = {"env": project.person.environment, "capture_output": True, "text": True, "timeout": 120}
    for event in ("PostToolUse", "Stop"):
        done = subprocess.run(command, input=project.event(event), **options)
        loaded = {line.split()[-1] for line in done.stderr.splitlines()}
        assert done.stdout == "" and "logic_actors.hooks.conversation" in loaded
        assert not loaded & {"click", "trio", "pydantic", "chardet", "sqlite3", "subprocess", "dataclasses"}


def test_a_breaking_edit_is_told_once_and_stops_the_agent_until_it_is_mended(guarded):
    guarded.set_retries(4)
    assert guarded.told() == guarded.objection() == ""
    guarded.set_retries(4)
    assert_loads_nothing_heavy(guarded)
    guarded.set_retries(5)
    told = guarded.told("PostToolUseFailure")
    assert "`retries` in settings.toml went from 4 to 5" in told and "'in_time'" in told and "retries = 5" in told
    guarded.set_retries(6)
    assert guarded.told("SessionStart", source="compact") == ""
    refusal = guarded.hook("AfterAgent")
    assert refusal["decision"] == "deny" and "went from 3 to 6" in refusal["reason"]
    assert guarded.hook("Stop", stop_hook_active=True) is None
    guarded.set_retries(2)
    assert guarded.objection() == ""
    guarded.set_retries(7)
    assert "'in_time'" in guarded.told("AfterTool", cwd=str(guarded.root / ".git"))


def test_a_file_that_cannot_be_read_is_no_pass(guarded):
    guarded.write("settings.toml", "RETRIES = int(input())\n")
    assert "cannot be decided" in guarded.told() and "settings.toml" in guarded.objection()
    assert "No edit can be checked" in guarded.told("SessionStart", session_id="c2")
    guarded.set_retries(9)
    assert "fails" in guarded.told()


def test_a_model_file_that_checks_less_is_told_once_and_stops_nobody(project):
    project.write("logic.toml", SETTING + EXPECTATION)
    project.told("SessionStart")
    untracked = '[rules.retries]\nrule = "retries == 3"\nmotivation = "m"\n'
    project.write("logic.toml", untracked + EXPECTATION.replace("30000", "90000"))
    told = project.told()
    assert "<= 30000`, and is now" in told and "`retries` in settings.toml is no longer tracked" in told
    assert project.told() == project.objection() == ""


def test_a_new_method_that_breaks_an_invariant_is_told_with_its_calls(project):
    code = "class Till:\n    def __init__(self) -> None:\n        self.cash = 0\n"
    code += "    def sell(self) -> None:\n        self.cash += 1\n"
    project.write("till.py", code)
    invariant = {"op": "set_expectation", "id": "solvent", "kind": "invariant", "of": "Till", "claim": "self.cash >= 0"}
    project.apply({"op": "track", "id": "till", "path": "till.py", "symbols": ["Till"]}, invariant)
    assert project.told("SessionStart") == ""
    project.write("till.py", code + "    def refund(self) -> None:\n        self.cash -= 1\n")
    told = project.told()
    assert "invariant of Till" in told and "self.refund()" in told


def test_what_failed_before_the_conversation_is_not_held_against_it(project):
    project.apply(TRACK, IN_TIME)
    project.set_retries(9)
    assert project.told("SessionStart") == project.objection() == ""


def test_an_edit_is_told_although_a_call_has_already_synced_it(project):
    project.apply(TRACK, IN_TIME)
    project.told("SessionStart")
    project.set_retries(5)
    project.person.call("logic_check")
    assert "went from 3 to 5" in project.told()


@pytest.mark.parametrize("has_started", [True, False])
def test_a_model_that_is_made_between_two_events_is_guarded(project, has_started):
    if has_started:
        project.told("SessionStart")
    project.apply(TRACK, IN_TIME)
    project.set_retries(5)
    assert "'in_time'" in project.told() and project.told() == ""


def test_news_that_is_no_ground_to_object_waits_for_the_next_tool(project):
    project.told("SessionStart")
    project.write("logic.toml", SETTING + EXPECTATION)
    assert project.told() == ""
    project.set_retries(5)
    assert project.objection() == "" and "'in_time'" in project.told()


def test_a_write_to_the_session_that_breaks_an_expectation_stops_the_agent(project):
    project.apply({"op": "set_rule", "id": "retries", "rule": "retries == 3"}, IN_TIME)
    assert project.told("SessionStart", "--session", "other") == project.told("SessionStart") == ""
    project.apply({"op": "set_rule", "id": "more", "rule": "retries == 5"})
    assert project.told() == "" and "contradict" in project.objection()
    assert project.hook("Stop", "--session=other") is None


@pytest.mark.parametrize(
    ("text", "said", "lasts"),
    [
        (SETTING, "was removed", False),
        (SETTING + EXPECTATION.replace("30000", "1") + 'waived = "Later"', "was waived", False),
        (SETTING + EXPECTATION + "[oops", "cannot be loaded", True),
    ],
)
def test_editing_the_model_file_is_no_quiet_way_out(project, text, said, lasts):
    project.write("logic.toml", SETTING + EXPECTATION)
    project.told("SessionStart")
    project.write("logic.toml", text)
    assert said in (told := project.told()) and "altered" not in told and project.told() == ""
    assert said in project.objection() and bool(project.objection()) == lasts


def test_a_file_that_tracked_code_imports_is_watched(project):
    project.write("limits.py", "RETRIES = 3\n")
    project.write("retry.py", "from limits import RETRIES\ndef worst() -> int:\n    return (RETRIES + 1) * 6000\n")
    tracked = '[tracked.code]\npath = "retry.py"\nsymbols = ["worst"]\nmotivation = "The client"\n'
    project.write("logic.toml", tracked + EXPECTATION.replace("(retries + 1) * 6000", "worst()"))
    assert project.told("SessionStart") == ""
    project.write("limits.py", "RETRIES = 5\n")
    assert "'in_time'" in project.told()


@pytest.mark.parametrize(
    ("rule", "in_session"), [("share == 100 // (retries - n)", False), ("share == retries + n + 95", True)]
)
def test_an_edit_that_makes_inputs_drop_out_is_told(project, rule, in_session):
    names = '[bundles.names]\nbundle = ["n: range(0, 3)", "share: range(0, 101)"]\nmotivation = "m"\n'
    claim = EXPECTATION.replace("(retries + 1) * 6000", "share")
    project.write(
        "model.toml" if in_session else "logic.toml",
        f'{SETTING}{names}{claim}[rules.share]\nrule = "{rule}"\nmotivation = "m"',
    )
    if in_session:
        project.person.ok("rules", "load", "model.toml")
    assert project.told("SessionStart") == ""
    project.set_retries(4 if in_session else 2)
    assert "'share'" in project.told() and project.told() == ""


@pytest.mark.parametrize("in_session", [False, True])
def test_a_change_to_bound_code_is_told_once(project, in_session):
    rule = '[rules.three]\nrule = "retries <= 3"\nmotivation = "m"\n'
    binding = '[code_bindings.b]\npath = "settings.toml"\nline_excerpt = "RETRIES = 3"\nmotivation = "m"\n'
    name = "model.toml" if in_session else "logic.toml"
    project.write(name, f'{EXPECTATION}{rule}{binding}related_rule_ids = ["three"]')
    if in_session:
        project.person.ok("rules", "load", name)
    assert project.told("SessionStart") == ""
    project.set_retries(9)
    assert "'three' may be out of date" in project.told() and project.told() == project.objection() == ""
    assert "--bindings says more" in project.person.ok("rules", "check", *([] if in_session else [name]))
    if in_session:
        project.person.call("checkpoint", task="Retry", files=["a.py"], failed=["Many | claim: retries > 4"])
        assert "code has changed" in project.told("SessionStart") and "changed" in project.person.run("show").stderr
        assert "code has changed" in project.told(tool_name="Edit", tool_input={"file_path": "a.py"})


def test_going_into_a_submodule_does_not_end_the_guard_but_a_worktree_is_apart(guarded):
    for name, git in (("vendor", "modules"), ("branch", "worktrees")):
        (guarded.root / name).mkdir()
        guarded.write(f"{name}/.git", f"gitdir: {guarded.root}/.git/{git}/{name}\n")
    guarded.set_retries(5)
    assert guarded.hook("Stop", cwd=str(guarded.root / "branch")) is None
    assert "'in_time'" in guarded.told(cwd=str(guarded.root / "vendor"))


def test_a_model_file_in_the_agents_part_of_a_repository_is_guarded(project):
    (project.root / "api").mkdir()
    project.write("api/logic.toml", SETTING + EXPECTATION)
    project.write("api/settings.toml", "RETRIES = 3")
    assert project.told("SessionStart", cwd=str(project.root / "api")) == ""
    project.write("api/settings.toml", "RETRIES = 5")
    assert "of api/logic.toml" in project.objection()


def test_a_start_gets_its_own_projects_pack_within_the_limit(project):
    project.person.call("checkpoint", project="other", task="Theirs", next="Not ours")
    assert project.told("SessionStart") == ""
    project.person.call("checkpoint", task="Totals", next="Round last", state="Длинно. " * 3000)
    pack = project.told("SessionStart", source="compact")
    assert "Round last" in pack and "Not ours" not in pack and len(pack.encode()) <= 9000


def test_a_start_gets_the_handoff_to_its_client(project):
    transcripts = {"claude": "/h/p/c1.jsonl", "codex": "/h/rollout-1.jsonl", "gemini-cli": "/h/chats/session-1.jsonl"}
    for name in transcripts:
        project.person.call("handoff", to=name, task=f"Work of {name}", next=f"Step of {name}")
    project.person.call("checkpoint", task="Totals", next="Round last")
    for name, path in transcripts.items():
        assert f"Next step: Step of {name}" in project.told("SessionStart", transcript_path=path)
    assert "Next step: Round last" in project.told("SessionStart", transcript_path=None)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Edit", {"file_path": "{root}/src/cart.py"}),
        ("replace", {"file_path": "src/cart.py"}),
        ("apply_patch", {"command": "*** Begin Patch\r\n*** Add File: new.py\r\n*** Update File: src/cart.py\r\n"}),
    ],
)
def test_the_first_edit_of_a_file_brings_its_history(project, tool, arguments):
    work = {"task": "Totals", "files": ["src/cart.py"]}
    project.person.call("checkpoint", **work, failed=["Rounding each line"], decisions=["Keep cents"], next="Go on")
    project.person.call("checkpoint", **work, project="other", failed=["Theirs"])
    arguments = {key: value.format(root=project.root) for key, value in arguments.items()}
    assert project.told(tool_name="Read", tool_input={"file_path": "src/cart.py"}) == ""
    assert project.told(tool_name="Write", tool_input={"file_path": "../src/cart.py"}) == ""
    told = project.told(tool_name=tool, tool_input=arguments)
    assert "Rounding each line (dead end" in told and "Keep cents (decision" in told and "Theirs" not in told
    assert project.told(tool_name=tool, tool_input=arguments) == ""


def test_a_busy_session_is_one_line_and_the_edit_is_told_later(project):
    project.apply(TRACK, IN_TIME)
    project.told("SessionStart")
    project.set_retries(5)
    project.person.environment["LOGIC_LIMIT_LOCK_SECONDS"] = "0.05"
    with FileLock(str(project.person.store / ".locks/depot"), 1):
        assert project.hook("PostToolUse") is None and project.complaint.count("\n") == 1
    assert "'in_time'" in project.told()


def test_only_the_latest_conversations_are_kept_and_a_damaged_one_starts_again(project, monkeypatch):
    monkeypatch.setattr(conversation, "MOST_CONVERSATIONS", 2)
    for id in ("a", "../b", "c"):
        project.told("SessionStart", session_id=id)
    files = list((project.person.store / ".hooks").iterdir())
    assert len({file.stem for file in files}) == 2 and not any(file.stat().st_mode & 0o077 for file in files)
    for file in files:
        file.write_text("[1, 2")
    assert project.told(session_id="c") == ""


def test_hooks_that_run_at_once_say_it_once(project):
    project.write("logic.toml", SETTING + EXPECTATION)
    project.told("SessionStart")
    project.set_retries(5)

    def run(_):
        options = {"env": project.person.environment, "capture_output": True, "text": True, "timeout": 120}
        return subprocess.run([COMMAND, "hook"], input=project.event("PostToolUse"), **options).stdout

    with ThreadPoolExecutor() as pool:
        assert sorted("in_time" in said for said in pool.map(run, range(2))) == [False, True]


@pytest.mark.parametrize(
    ("flags", "event"),
    [
        ([], ""),
        ([], "[" * 100_000),
        ([], '{"hook_event_name": "Stop", "session_id": "c", "cwd": "/absent"}'),
        ([], '{"hook_event_name": "Lunch", "session_id": "c", "cwd": "."}'),
        (["--sesion", "dev"], ""),
        (["--session", "../up"], '{"hook_event_name": "Stop", "session_id": "c", "cwd": "."}'),
        (["--store", "${STORE}"], '{"hook_event_name": "Stop", "session_id": "c", "cwd": "."}'),
    ],
    ids=range(7),
)
def test_a_mistake_is_one_line_and_never_stops_the_client(tmp_path, flags, event):
    options = {"env": environment(tmp_path / "store"), "capture_output": True, "text": True, "timeout": 120}
    done = subprocess.run([COMMAND, "hook", *flags], input=event, cwd=tmp_path, **options)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (0, "", 1), done.stderr


def test_it_has_help(tmp_path):
    assert "--session ID" in cli(tmp_path / "store", "hook", "--help").stdout
