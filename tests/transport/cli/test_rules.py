"""`logic-actors rules`, with the real solver."""

import json
import os
import pty
import shlex
import shutil
import subprocess

import pytest
from click.testing import CliRunner

from tests.support.server import COMMAND, HARD, ROOT, audit_lines, environment
from transport.cli import main

MODELS = ROOT / "manifest/models"
FIXES = {
    "retries": ("        sleep(", "        if attempt < RETRIES:\n            sleep("),
    "pricing": ("0, cart.subtotal)", "0, discounted)"),
    "access": ("author or (staff and not suspended)", "(author or staff) and not suspended"),
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOGIC_STORE", str(tmp_path / "store"))
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def check(run, tmp_path):
    def checked(text, *flags, name="rules.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return run("rules", "check", name, *flags)

    return checked


def table(header, **fields):
    return f"[{header}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in fields.items())


def rules(**texts):
    """Three lines each."""
    return "".join(table(f"rules.{id}", rule=text, motivation=f"Why {id}") for id, text in texts.items())


def expectation(id="e", **fields):
    return table(f"expectations.{id}", **fields, motivation=f"Why {id}")


@pytest.mark.parametrize("name", FIXES)
def test_each_example_fails_until_it_is_fixed_and_no_store_is_made(run, check, tmp_path, monkeypatch, name):
    assert json.dumps(FIXES[name][1]) in (MODELS / "README.md").read_text()
    (tmp_path / f"{name}.py").write_text((MODELS / f"{name}.py").read_text().replace(*FIXES[name]))
    assert check((MODELS / f"{name}.toml").read_text()).exit_code == 0
    monkeypatch.chdir(MODELS)
    failed = run("rules", "check", f"{name}.toml", "--json")
    outcome = json.loads(failed.stdout)
    assert (failed.exit_code, len(outcome["failed"]), "warnings" in outcome) == (1, 1, False)
    assert sorted(os.listdir(tmp_path)) == [f"{name}.py", "rules.toml"]


def test_the_guide_shows_the_real_report(run, monkeypatch):
    monkeypatch.chdir(MODELS)
    shown = (ROOT / "docs/guide.md").read_text().partition("$ logic-actors rules check retries.toml\n")[2]
    report = run("rules", "check", "retries.toml").stdout
    assert shown and all(part in report for part in shown.partition("```")[0].split("    ...\n"))


def test_the_json_of_a_check(run, check):
    def printed(content):
        check(table("bundles.names", bundle="x: int", motivation="Why") + content)
        return json.loads(run("rules", "check", "rules.toml", "--json").stdout)

    conflict = [{"id": "high", "line": 7}, {"id": "low", "line": 4}]
    assert printed(rules(low="x < 0", high="x > 5")) == {"verdict": "failed", "status": "unsat", "unsat_core": conflict}
    claims = expectation("a", kind="always", claim="x > 0") + expectation("b", kind="possible", claim="x == 7")
    assert printed(rules(low="x >= 0") + claims) == {
        "verdict": "failed",
        "status": "sat",
        "passed": [{"id": "b", "line": 11}],
        "failed": [{"id": "a", "line": 7, "counterexample": {"x": 0}}],
    }


@pytest.mark.parametrize(("fact", "exit_code"), [("1.5", 1), ("1.500_000_000_000_000_000_01", 0), ("+1e400", 0)])
def test_a_decimal_is_read_as_it_is_written(check, fact, exit_code):
    model = rules(a="x > 1.5") + expectation(kind="possible", claim="x > 0") + f"facts = {{ x = {fact} }}"
    assert check(model).exit_code == exit_code


def test_a_conflict_shows_just_its_rules_in_the_files_order(check):
    done = check(rules(low="x < 0", other="y > 0", high="x > 5") + expectation(kind="possible", claim="y > 1"))
    assert done.exit_code == 1
    assert done.stdout.splitlines()[1:8] == [
        "    rules.toml:1: rule 'low'",
        "        x < 0",
        "        # Why low",
        "    rules.toml:7: rule 'high'",
        "        x > 5",
        "        # Why high",
        "",
    ]
    assert done.stdout.endswith("\nFAILED: the rules contradict each other.\n")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (expectation(kind="possible", claim="x > 9"), "claim can never hold, because of:\n    rules.toml:1: rule 'a'"),
        (expectation(kind="always", claim="x > 0") + "facts = { x = 7 }", "facts can never hold, because of:"),
        (expectation(kind="never", claim="x == 2"), "Counterexample:\n    x = 2"),
        (expectation(kind="entails", a_ref="a", b_ref="b"), "'a' entails 'b'"),
    ],
)
def test_each_kind_of_failure_is_explained(check, text, said):
    done = check(rules(a="x < 3", b="x > -5") + text)
    assert done.exit_code == 1 and done.stdout.startswith("rules.toml:7: expectation 'e' fails\n")
    assert said in done.stdout


def test_every_failure_is_named_however_many(check):
    done = check(rules(a="x > 0") + "".join(expectation(f"e{n}", kind="always", claim=f"x > {n}") for n in range(31)))
    assert done.stdout.count(" fails\n") == 30 and "of 31 expectations, 1 passed and 30 failed" in done.stdout
    assert "rules.toml:4: warning: Expectation 'e0' only restates" in done.stdout


@pytest.mark.parametrize("text", [rules(hard=HARD), expectation(kind="never", claim=HARD)], ids=["rule", "claim"])
def test_what_is_undecided_is_exit_3(check, monkeypatch, text):
    monkeypatch.setenv("LOGIC_LIMIT_WRITE_CHECK_SECONDS", "0.1")
    done = check(text, "--timeout", "0.2")
    assert done.exit_code == 3 and "UNDECIDED" in done.stdout and "--timeout" in done.stdout


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('[rules.a]\nmotivation = "Why"\nrule = """\nx > 0 and\n\n  y <= 30s"""', 6),
        ('[bundles.a]\nbundle = [\n"x: int", # first\n# none\n"y: integer",\n]\nmotivation = "Why"', 5),
        (rules(a="x > 0") + expectation(kind="always", claim="x >"), 6),
    ],
)
def test_text_that_does_not_compile_is_one_message_with_its_line(check, text, line):
    done = check(text)
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert f"rules.toml:{line}: " in done.stderr


def test_text_cannot_steer_the_terminal(check):
    done = check(table("rules.a", rule="x > 0 and x < 0", motivation="\x1b[2J\rPASSED"))
    assert r"# \x1b[2J PASSED" in done.stdout


@pytest.mark.parametrize(
    ("query", "exit_code", "said"),
    [
        ("(check-sat)\n(get-model)\n(exit)", 0, "PASSED"),
        ("(check-sat-assuming ((< x 2)))", 1, "q.smt2:2: rule 'assertion 1'"),
        ("(assert (> y 0))", 2, "q.smt2:4: "),
        ("(check-sat)\n(check-sat)", 2, "q.smt2:5: "),
    ],
)
def test_a_whole_script(check, query, exit_code, said):
    done = check(f"(set-logic ALL) (declare-const x Int)\n(assert (> x 5))\n(assert (< x 50))\n{query}", name="q.smt2")
    assert done.exit_code == exit_code and said in done.output and "q.smt2:3" not in done.output


def test_a_stale_binding_fails_and_a_moved_one_does_not(check, tmp_path):
    binding = table("code_bindings.b", path="a.py", line_excerpt="limit = 5", related_rule_ids=["a"], motivation="Why")
    text = rules(a="limit == 5") + binding + "from = { line = 1 }"
    assert check(text).exit_code == 0
    assert "is stale" in check(text, "--bindings").stdout
    (tmp_path / "a.py").write_text("\nlimit = 5\n")
    moved = check(text, "--bindings")
    assert moved.exit_code == 0 and "to line 2" in moved.stdout
    (tmp_path / "a.py").write_text("limit = 50\n")
    changed = check(text, "--bindings")
    assert changed.exit_code == 1 and "a.py:1: limit = 5" in changed.stdout and "limit == 5" in changed.stdout


def test_load_is_one_revision_that_can_be_undone(run, tmp_path):
    shutil.copytree(MODELS, tmp_path / "models")
    run("rules", "load", "models/pricing.toml")
    pricing = run("rules", "export").stdout
    # `coupons` was a rule and `inputs` a bundle, which separate edits could not turn into other kinds.
    (tmp_path / "next.toml").write_text(rules(inputs="x > 0") + expectation("coupons", kind="possible", claim="x > 3"))
    assert "Nothing was stored" in run("rules", "load", "next.toml", "--dry-run").stdout
    loaded = run("rules", "load", "next.toml")
    assert "revision 2: changed 'coupons' and 'inputs'; removed" in loaded.stdout
    assert run("rules", "export").stdout.split() == (tmp_path / "next.toml").read_text().split()
    assert "already equals" in run("rules", "load", "next.toml").stdout

    (tmp_path / "bad.toml").write_text(rules(a="x > 0", b="x <"))
    assert "bad.toml:5: " in run("rules", "load", "bad.toml").stderr
    undone = run(*shlex.split(loaded.stdout.partition("Undo: logic-actors")[2]))
    assert json.loads(undone.stdout)["result"] == {"revision": 3} and run("rules", "export").stdout == pricing
    [folder] = (tmp_path / "store").glob("[!.]*")
    assert [line["call"]["name"] for line in audit_lines(folder)] == ["rules load", "rules load", "logic_apply"]


def test_inherited_sorts_travel_with_the_file(run, check, tmp_path):
    rule = {"id": "r", "version": 1, "enabled": True, "lang": "pyexpr", "content": "0 < share < 1"}
    (tmp_path / "store/old").mkdir(parents=True)
    (tmp_path / "store/old/session.json").write_text(json.dumps({"symbols": {"share": "Real"}, "rules": {"r": [rule]}}))
    exported = run("rules", "export", "--session", "old").stdout
    assert check(exported).exit_code == 0
    run("rules", "load", "rules.toml", "--session", "new")
    assert run("rules", "check", "--session", "old").exit_code == 0
    assert run("rules", "export", "--session", "new").stdout == exported
    assert check(exported.replace('share = "Real"', "")).exit_code == 1


@pytest.mark.parametrize(("rule", "exit_code"), [("x // 2 == -2 and x % 2 == 1", 0), ("x / 2 == 1 and x % 2 == 1", 1)])
def test_an_exported_script_gets_the_same_verdict(run, check, rule, exit_code):
    assert check(rules(a=rule, b="'é' + name != 'éa'")).exit_code == exit_code
    run("rules", "load", "rules.toml")
    assert check(run("rules", "export", "--format", "smt2").stdout, name="out.smt2").exit_code == exit_code


def test_review_shows_the_items_of_each_finding(run, tmp_path):
    (tmp_path / "rules.toml").write_text(rules(tight="x < 3", loose="x < 50"))
    done = run("rules", "review", "rules.toml")
    assert done.exit_code == 0 and "redundant_rule" in done.stdout and "rules.toml:4: rule 'loose'" in done.stdout
    (tmp_path / "rules.toml").write_text(rules(broken="x <"))
    assert run("rules", "review", "rules.toml").exit_code == 2
    assert json.loads(run("rules", "review", "--json").stdout) == {"findings": [], "complete": True}


def test_a_session_that_does_not_exist_is_pointed_out(run, tmp_path):
    (tmp_path / "rules.toml").write_text(rules(cap="x > 0"))
    run("rules", "load", "rules.toml", "--session", "billing")
    assert "Did you mean 'billing'" in run("rules", "check", "--session", "biling").stderr


def test_a_terminal_sees_progress(tmp_path):
    ours, theirs = pty.openpty()
    command = [COMMAND, "rules", "check", MODELS / "access.toml"]
    variables = environment(tmp_path / "store", TERM="xterm")
    done = subprocess.run(command, env=variables, stdout=subprocess.PIPE, stderr=theirs, timeout=120)
    seen = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    assert b"Checking 4 items" in seen and b"Checking" not in done.stdout and b"FAILED" in done.stdout


def test_the_manuals_model_file_passes(check):
    shown = (ROOT / "docs/model-files.md").read_text().partition("```toml\n")[2].partition("```")[0]
    assert "of 1 expectation, 1 passed" in check(shown).stdout


@pytest.mark.parametrize(
    ("rule", "expectation", "statuses", "words"),
    [
        ("half == n // 2", 'claim = "half <= n"', (0, 0), "PASSED"),
        ("half == n / 2", 'claim = "half <= n"', (0, 1), "gives a fraction to the Int 'half'"),
        ("implies(n > 1, half == n / 2)", 'claim = "n < 9"', (0, 1), "gives a fraction to the Int 'half'"),
        ("half == n // 2 and 1 <= k <= half", 'claim = "half > 0"', (0, 1), "hides that expectation 'e' fails"),
        ("half == 4 // n", 'claim = "half <= 4"', (0, 1), "divide by zero"),
        ("half == n and max-age > 0", 'claim = "half <= n"', (0, 1), "max_age"),
        ("half == n", 'claim = "implies(n > 9, half < 0)"', (0, 1), "can never hold"),
        ("half == n", 'claim = "(declare-const a Int)"', (0, 1), "no `assert`"),
        ("half == n", 'claim = "half < 0"\nwaived = "A known bug"', (0, 0), "fails, and is waived: A known bug"),
    ],
)
def test_strict_fails_on_what_is_otherwise_only_printed(run, tmp_path, rule, expectation, statuses, words):
    file = tmp_path / "rules.toml"
    items = {
        "bundles.names": 'bundle = ["n: range(0, 9)", "half: int"]',
        "rules.half": f'rule = "{rule}"',
        "expectations.e": f'kind = "always"\n{expectation}',
    }
    file.write_text("".join(f'[{name}]\n{body}\nmotivation = "m"\n' for name, body in items.items()))
    plain, strict = run("rules", "check", str(file)), run("rules", "check", str(file), "--strict")
    assert (plain.exit_code, strict.exit_code) == statuses and plain.stdout.count(words) == 1


def test_a_file_with_no_items_is_a_mistake(run, tmp_path):
    (tmp_path / "rules.toml").write_text("# The export failed.\n")
    assert run("rules", "check", str(tmp_path / "rules.toml")).exit_code == 2
