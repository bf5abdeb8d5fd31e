"""`logic-actors rules` on models that track files."""

import json

import pytest

from tests.support.terminal import Terminal

MODEL = """\
[expectations.fits]
kind = "always"
claim = "CLAIM"
motivation = "max_connections"

[tracked.chart]
path = "values.yaml"
values = [{ name = "replicas", key = "web.replicas" }]
motivation = "The deployment"

[tracked.client]
path = "client.ts"
values = [{ name = "pool", pattern = "const POOL = {};" }]
motivation = "Each replica's pool"
"""


@pytest.fixture
def terminal(tmp_path, monkeypatch):
    (root := tmp_path / "shop").mkdir()
    (root / ".git").mkdir()
    monkeypatch.chdir(root)
    return Terminal(tmp_path / "store")


@pytest.fixture
def write(terminal, tmp_path):
    def files(replicas=2, claim="replicas * pool <= 100", folder="."):
        (place := tmp_path / "shop" / folder).mkdir(exist_ok=True)
        (place / "values.yaml").write_text(f"# The chart\nweb:\n  replicas: {replicas}\n")
        (place / "client.ts").write_text("const POOL = 10;\n")
        (place / "logic.toml").write_text(MODEL.replace("CLAIM", claim))
        return place / "logic.toml"

    return files


@pytest.mark.parametrize(
    ("replicas", "claim", "line"),
    [
        (20, "replicas * pool <= 100", "values.yaml:3: replicas = 20 (passes up to 10)"),
        (20, "replicas * pool <= 100", "client.ts:1: pool = 10 (passes up to 5)"),
        (1, "replicas * pool >= 25", "values.yaml:3: replicas = 1 (passes from 3)"),
        (20, "1 <= replicas <= 4", "replicas = 20 (passes up to 4, if above 0)"),
        (0.75, "replicas * pool < 5", 'replicas = "0.75" (passes below 0.5)'),
        (0.75, "replicas * pool <= 5", 'replicas = "0.75" (passes up to 0.5)'),
        (3, "replicas % 2 == 0", "values.yaml:3: replicas = 3\n"),
        (3, "replicas < 2 and pool < 2", "values.yaml:3: replicas = 3\n"),
    ],
)
def test_a_failure_says_where_each_value_stands_and_how_far_it_may_go(terminal, write, replicas, claim, line):
    result = terminal.run("rules", "check", write(replicas, claim, "deploy"))
    assert result.exit_code == 1 and line in result.stdout


@pytest.mark.parametrize("damage", ["web: [", "web: {replicas: many}", None])
def test_an_unreadable_file_fails_the_gate(terminal, write, damage):
    chart = (file := write()).parent / "values.yaml"
    terminal.ok("rules", "load", file)
    chart.write_text(damage) if damage else chart.unlink()
    for source in ([file], []):
        result = terminal.run("rules", "check", *source, "--json")
        report = json.loads(result.stdout)
        assert (result.exit_code, report["undecided"][0]["id"]) == (1, "fits")
        assert report["warnings"][0]["details"] == {"id": "chart", "path": "values.yaml"}
    assert "'chart', which cannot be read" in terminal.mistake("rules", "export", "--format", "smt2")


def test_a_model_goes_into_a_session_and_comes_out_without_its_readings(terminal, write):
    file = write()
    assert "added 'chart', 'client' and 'fits'" in terminal.ok("rules", "load", file)
    assert "already equals" in terminal.ok("rules", "load", file)
    write(20)
    assert terminal.ok("rules", "export") == file.read_text()
    assert "values.yaml:3: replicas = 20" in terminal.run("rules", "check").stdout
    assert "(= replicas 20)" in terminal.ok("rules", "export", "--format", "smt2")


def test_a_model_in_a_subfolder_is_loaded_with_the_files_beside_it(terminal, write):
    write(2)
    terminal.ok("rules", "load", write(7, folder="deploy"))
    item = terminal.call("logic_read", id="chart")["item"]
    assert (item["path"], item["settings"]) == ("deploy/values.yaml", {"replicas": 7})


CODE = """
[tracked.code]
path = "fees.py"
symbols = ["fee"]
motivation = "The code"

[bundles.names]
bundle = ["n: range(0, 9)", "total: int", "other: range(0, 9)"]
motivation = "Inputs"

[rules.total]
rule = "total == n + fee(n)"
motivation = "The bill"
""" + "".join(
    f'[expectations.{id}]\nkind = "{kind}"\nclaim = "{claim}"\nmotivation = "Wanted"\n'
    for id, kind, claim in [
        ("direct", "always", "fee(n) >= 0"),
        ("joined", "possible", "total < 0"),
        ("wrong", "always", "other < 5"),
    ]
)


def test_unreadable_code_fails_the_gate_and_leaves_undecided_only_what_is_joined_to_it(terminal, write):
    (file := write()).write_text(file.read_text() + CODE)
    (code := file.parent / "fees.py").write_text("def fee(n: int) -> int:\n    return n // 2\n")
    terminal.ok("rules", "load", file)
    code.write_text("def fee(")
    for source in ([file], []):
        result = terminal.run("rules", "check", *source, "--json")
        report = json.loads(result.stdout)
        assert result.exit_code == 1 and [each["id"] for each in report["undecided"]] == ["direct", "joined"]
        assert [each["id"] for each in report["failed"]] == ["wrong"]
        cases = terminal.run("rules", "cases", "fee", *source)
        assert cases.exit_code != 0 and "returns" not in cases.stdout
        assert ("fees.py:1" if source else "'code' cannot be read") in cases.stderr
