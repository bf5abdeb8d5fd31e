import copy
import io
import json
import random

import pytest

from logic_actors.memory.transcripts.discovery import TranscriptStream, transcript_files, usual_folders
from logic_actors.memory.transcripts.jsonl import LINE_CHARACTERS
from logic_actors.memory.transcripts.turns import TEXT_CHARACTERS, Action, Speaker, TurnStatus, excerpt
from tests.support.transcripts import ClaudeCode, Codex, CodexScripts, GeminiCli

KEY = "ghp_" + "Zq8Lm3Xv7Rt1" * 3
both = pytest.mark.parametrize("harness", [ClaudeCode, Codex])
every = pytest.mark.parametrize("harness", [ClaudeCode, Codex, CodexScripts, GeminiCli])


def read(content):
    content = content if isinstance(content, bytes) else content.text().encode()
    stream = TranscriptStream(io.BufferedReader(io.BytesIO(content)))
    return [turn for turns in stream.turns_by_line() for turn in turns], stream


@every
def test_a_call_and_its_result_are_one_turn(harness):
    turns, stream = read(harness().fixed_the_stock())
    texts = [turn.text.removeprefix("Output: ").removesuffix(" Exit Code: 1") for turn in turns]
    assert [(t.role, t.action, t.input, t.status, text) for t, text in zip(turns, texts, strict=True)] == [
        ("user", "other", "", "unknown", "Fix the stock count"),
        ("tool", "command", "pytest tests/test_old.py", "error", "1 failed"),
        ("tool", "edit", "/code/depot/stock.py", "ok", "Done"),
        ("tool", "command", "pytest tests/test_stock.py", "ok", "3 passed"),
        ("assistant", "other", "", "unknown", "Fixed."),
    ]
    info = stream.reader.info
    assert (info.id, info.folder, info.ended) == ("0a1b2c3d-1111", "/code/depot", 1770109200)


@both
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", " \n\n\t\n"])
def test_any_encoding_and_line_ending_reads_the_same(harness, encoding, newline):
    transcript = harness().user("Zähle\u2028die 在庫 🙂").fixed_the_stock()
    turns, stream = read(transcript.text().replace("\n", newline).rstrip().encode(encoding))
    assert turns == read(transcript)[0]
    assert (turns[0].text, stream.lines.skipped) == ("Zähle die 在庫 🙂", 0)


def test_bad_lines_are_counted_and_skipped():
    good = ClaudeCode().user("hello").text().encode()
    huge = ClaudeCode().user("x" * LINE_CHARACTERS).text().encode()
    bad = [b"not json\n", b"[1]\n", b"\xff\xfe\xfd\n", b"[" * 100_000 + b"\n", b'{"n":' + b"9" * 5000 + b"}\n", huge]
    turns, stream = read(good.join([b"", *bad, b'{"type":"summary"}\n{"type":"user"}\n{"cut']))
    assert (len(turns), stream.lines.skipped) == (7, 8)


def test_text_from_the_host_is_not_the_persons():
    transcript = ClaudeCode().user("Caveat", isMeta=True).user("<command-name>/clear</command-name>")
    transcript.user("<system-reminder>Be brief</system-reminder>\nFix <b>this</b>")
    assert [turn.role for turn in read(transcript)[0]] == [Speaker.HOST, Speaker.HOST, Speaker.USER]
    assert read(transcript)[0][2].text == "Fix <b>this</b>"

    transcript = Codex().user("<environment_context>x</environment_context>").user("# AGENTS.md instructions for /w")
    transcript.item("message", role="developer", content="Rules").user("Fix it")
    transcript.records.append({"type": "event_msg", "payload": {"type": "user_message", "message": "Fix it"}})
    assert [turn.text for turn in read(transcript)[0]] == ["Fix it"]


def test_a_command_that_did_not_finish_is_no_success():
    transcript = ClaudeCode().run("make", toolUseResult={"backgroundTaskId": "b1"})
    transcript.run("make", toolUseResult={"interrupted": True}).run("make", toolUseResult="text")
    assert [turn.status for turn in read(transcript)[0]] == [TurnStatus.UNKNOWN, TurnStatus.ERROR, TurnStatus.OK]


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("Exit code: 0\nWall time: 1 seconds\nOutput:\nok", TurnStatus.OK),
        ("Process exited with code -9\nOutput:\nExit code: 0", TurnStatus.ERROR),
        ("Wall time: 1 seconds\nOutput:\nProcess exited with code 0", TurnStatus.UNKNOWN),
        ("the log says\nExit code: 0", TurnStatus.UNKNOWN),
        (json.dumps({"output": "Exit code: 0", "metadata": {"exit_code": 2}}), TurnStatus.ERROR),
        ([{"type": "input_text", "text": "Exit code: 0\nOutput:\nok"}], TurnStatus.OK),
    ],
)
def test_codex_status_comes_only_from_the_header(output, status):
    [turn], _ = read(Codex().tool("shell", {"command": ["bash", "-lc", "make test"]}, output))
    assert (turn.input, turn.status) == ("make test", status)


def test_codex_follows_a_slow_command_to_its_end():
    transcript = Codex().tool("exec_command", {"cmd": "make"}, "Process running with session ID 7\nOutput:\n")
    transcript.tool("write_stdin", {"session_id": 7, "chars": ""}, "Process exited with code 0\nOutput:\nbuilt")
    assert [(turn.input, turn.status) for turn in read(transcript)[0]] == [("make", "unknown"), ("make", "ok")]


def test_a_patch_sent_through_the_shell_is_an_edit():
    patch = "*** Begin Patch\n*** Add File: a b.py\n+x\n*** Delete File: c.py\n*** End Patch"
    [turn], _ = read(Codex().tool("shell", {"command": ["apply_patch", patch]}, "Exit code: 0\nOutput:\n"))
    assert (turn.action, turn.input) == (Action.EDIT, "a b.py\nc.py")


@every
def test_a_checkpoint_counts_until_the_next_edit(harness):
    transcript = harness().fixed_the_stock().tool("mcp__logic__checkpoint", {}).run("git push")
    assert read(transcript)[1].reader.info.saved_checkpoint
    assert not read(transcript.edit("more.py"))[1].reader.info.saved_checkpoint


def test_claude_code_keeps_what_was_asked_and_what_did_not_hold():
    transcript = ClaudeCode().user("<command-name>/model</command-name><command-args>large</command-args>")
    transcript.user("<command-name>/fix</command-name>\n<command-args>a < b</command-args>")
    for mode, prompt in (("prompt", [{"type": "text", "text": "Not that"}]), ("task-notification", "Done")):
        attachment = {"type": "queued_command", "commandMode": mode, "prompt": prompt}
        transcript.records.append({"type": "attachment", "attachment": attachment})
    transcript.run("test -f out", toolUseResult={"returnCodeInterpretation": "Condition is false"})
    host, *typed, command = read(transcript)[0]
    assert [(turn.role, turn.text) for turn in typed] == [("user", "/fix a < b"), ("user", "Not that")]
    assert (host.role, command.status) == ("host", "error")


@pytest.mark.parametrize("harness", [Codex, GeminiCli])
def test_what_skills_and_hooks_add_is_not_the_persons(harness):
    transcript = harness().user("<skill>\nTidy\n</skill>").user('<hook_prompt hook_run_id="stop:2">Go on</hook_prompt>')
    assert [turn.text for turn in read(transcript.user("<hook_context>Pack</hook_context>\nFix it"))[0]] == ["Fix it"]


@pytest.mark.parametrize("with_id", [True, False])
@pytest.mark.parametrize("place", [-1, None], ids=["before the output", "after it"])
def test_a_codex_call_in_both_forms_is_one_turn(with_id, place):
    def add_event(type, **item):
        call = {"id": transcript.records[-1]["payload"]["call_id"]} if with_id else {}
        event = transcript.event(type, **call, **item).records.pop()
        transcript.records.insert(place or len(transcript.records), event)

    transcript = Codex()
    for _ in range(2):
        transcript.run("make")
        add_event("CommandExecution", command=["sh", "-c", "make"], exit_code=0)
    transcript.edit("a.py")
    add_event("FileChange", changes={"/code/depot/a.py": {}})
    transcript.tool("recall", {})
    add_event("McpToolCall", server="logic", tool="recall")
    assert [turn.input or turn.tool for turn in read(transcript)[0]] == ["make", "make", "a.py", "recall"]


def test_a_slow_codex_command_ends_with_its_event():
    transcript = Codex().tool("exec_command", {"cmd": "make"}, "Process running with session ID 7\nOutput:\n")
    transcript.event("CommandExecution", command=["make"], process_id="7", exit_code=2, status="failed")
    transcript.tool("write_stdin", {"session_id": 7}, "Process exited with code 2\nOutput:\n")
    assert [turn.status for turn in read(transcript)[0] if turn.input == "make"] == ["unknown", "error"]


@pytest.mark.parametrize(
    "transcript",
    [
        Codex().tool("apply_patch", {"input": "*** Update File: a.py"}, "apply_patch verification failed: gone"),
        Codex().tool("checkpoint", {}, 'Wall time: 0.1 seconds\nOutput:\n{"ok":false}'),
        CodexScripts().tool("mcp__logic__checkpoint", {}, status="failed"),
        CodexScripts().script(output="Script failed\nOutput:\nScript error: no such file"),
        CodexScripts().script("FileChange", changes={"a.py": {}}, status="declined"),
        CodexScripts().script("CommandExecution", command=["rm", "a"], status="declined"),
    ],
)
def test_what_failed_in_codex_with_no_exit_code_is_an_error(transcript):
    [turn], stream = read(transcript)
    assert turn.status == "error" and not stream.reader.info.saved_checkpoint


def test_a_gemini_command_in_the_background_is_no_success():
    transcript = GeminiCli().tool("run_shell_command", {"command": "make"}, "Command moved to background (PID: 7).")
    assert [turn.status for turn in read(transcript)[0]] == [TurnStatus.UNKNOWN]


def test_an_excerpt_keeps_both_ends_and_no_part_of_a_secret():
    for padding in range(0, 2600, 7):
        text = excerpt(f"start {'ab ' * (padding // 3)}{KEY}{' cd' * 40} \x1b[32mend\x1b[0m")
        assert text.startswith("start") and text.endswith("cd end") and len(text) <= TEXT_CHARACTERS
        assert "Zq8" not in text and "Rt1" not in text
    key = "-----BEGIN " + "PRIVATE KEY-----\n" + "shortline\n" * 300 + "-----END " + "PRIVATE KEY-----"
    assert "shortline" not in excerpt("word " * 500 + key)


def test_folders_are_searched_without_subagents(tmp_path):
    for name in ("p/a.jsonl", "p/a/subagents/agent-1.jsonl", "p/notes.txt", "q/2026/B.JSONL"):
        ClaudeCode().save(tmp_path / name)
    assert [file.name for file in transcript_files(tmp_path, pytest.fail)] == ["a.jsonl", "B.JSONL"]
    folders = usual_folders({"CLAUDE_CONFIG_DIR": "/c", "CODEX_HOME": "/x", "GEMINI_CLI_HOME": str(tmp_path)})
    assert list(map(str, folders)) == ["/c/projects", "/x/sessions", "/x/archived_sessions"]


def places(value):
    for place in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, place
        yield from places(value[place])


@every
def test_no_shape_of_line_breaks_a_reader(harness, seed, rounds):
    chance = random.Random(seed)
    junk = [None, True, -1, 1e999, "", "\ud800\0\x1b]0;x\x07", [], [None, [1]], {}, {"type": {}}, "{}", "[", KEY]
    junk += ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "tool_result", "local_shell_call", "write_stdin"]
    sound = harness().fixed_the_stock().records
    for _ in range(rounds(400, 40_000)):
        records = copy.deepcopy(sound)
        for holder, place in chance.sample(list(places(records)), 6):
            holder[place] = copy.deepcopy(chance.choice(junk))
        content = bytearray("\n".join(map(json.dumps, records)).encode())
        content[chance.randrange(len(content))] = chance.randrange(256)
        for turn in read(bytes(content))[0]:
            for line in (turn.text, turn.tool, *turn.input.split("\n")):
                assert line.isprintable() and KEY not in line and len(line) <= TEXT_CHARACTERS


@pytest.mark.parametrize("output", ["docs/a.md: <skill>", "<hook_context>", "<system-reminder>a</system-reminder>"])
@every
def test_tags_in_a_commands_output_do_not_hide_its_failure(harness, output):
    [turn], _ = read(harness().run("make", output, code=2))
    assert turn.status == "error"


@pytest.mark.parametrize(("ending", "status"), [("", "ok"), ("\nExit Code: 7", "error")])
def test_gemini_marks_the_output_of_a_remote_command(ending, status):
    output = f'<untrusted_context source="remote">\nOutput: up{ending}\n</untrusted_context>'
    [turn], _ = read(GeminiCli().tool("run_shell_command", {"command": "curl -f localhost"}, output))
    assert turn.status == status and turn.text.startswith("Output: up")


@pytest.mark.parametrize(
    "transcript",
    [
        ClaudeCode().run("make", "Command did not complete within its 120s timeout and was moved to the background"),
        ClaudeCode().run("make", "Command was manually backgrounded by user with ID: b1"),
        ClaudeCode().run("test -f out", isSidechain=True),
        ClaudeCode().tool("Edit", {"file_path": "a.py"}, toolUseResult={"staged": True}),
        CodexScripts().script("CommandExecution", command=["make"], status="in_progress", exit_code=0),
    ],
)
def test_a_call_with_no_known_end_is_no_success(transcript):
    assert [turn.status for turn in read(transcript)[0]] == ["unknown"]


@pytest.mark.parametrize("status", ["failed", "declined"])
def test_a_codex_command_that_failed_is_an_error_whatever_its_code(status):
    scripted = CodexScripts().script("CommandExecution", command=["make"], status=status, exit_code=0)
    direct = Codex().run("make").event("CommandExecution", command=["make"], status=status, exit_code=0)
    direct.records[-2:] = direct.records[:-3:-1]
    assert [turn.status for transcript in (scripted, direct) for turn in read(transcript)[0]] == ["error", "error"]


def test_a_running_codex_command_does_not_take_the_end_of_an_earlier_run():
    transcript = Codex().tool("exec_command", {"cmd": "make"}, "Process running with session ID 8\nOutput:\n")
    transcript.event("CommandExecution", command=["make"], process_id="7", exit_code=0)
    transcript.records[-2:] = transcript.records[:-3:-1]
    assert [turn.status for turn in read(transcript)[0]] == ["unknown"]


@pytest.mark.parametrize(
    ("words", "shown"),
    [(["wc", "-c", "a"], "wc -c a"), (["/bin/zsh", "-lc", "a b"], "a b"), (["C:\\pwsh.exe", "-Command", "a"], "a")],
)
def test_only_a_shell_is_left_out_of_a_codex_command(words, shown):
    assert read(Codex().tool("shell", {"command": words}))[0][0].input == shown


@both
def test_a_checkpoint_that_got_no_answer_is_not_saved(harness):
    transcript = harness().fixed_the_stock().tool("mcp__logic__checkpoint", {})
    transcript.records.pop()
    assert not read(transcript)[1].reader.info.saved_checkpoint
