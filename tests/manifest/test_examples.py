"""Every example call in the manual and the manifest gets the reply that is shown."""

import json
import re
import runpy
import shlex
import shutil
import subprocess

import pytest

from logic_actors.actors.rule_transfer import load_into
from logic_actors.actors.service import open_service
from logic_actors.caller import Caller
from logic_actors.limits import Limits
from logic_actors.rule_files.reading import read_model_file
from logic_actors.tools.registry import all_tools
from tests.support.documented_calls import Call, blocks, matches, schema_faults
from tests.support.server import ROOT
from tests.support.terminal import Terminal

MANIFEST = sorted((ROOT / "manifest").rglob("*.md*"))
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *MANIFEST]


@pytest.fixture
def limits():
    """So that a slow machine gets the same replies."""
    return Limits(solve_seconds=30, write_check_seconds=20, claim_seconds=20)


@pytest.fixture
async def service(tmp_path, limits, page):
    """Only the pages that track files have a project to read."""
    example = ROOT / "docs/example"
    folders = {"README.md": example, "manifest/manifest.md": example, "manifest/models/README.md": page.parent}
    folder = folders.get(name_of(page))
    async with open_service(tmp_path / "store", limits, folder=folder) as opened:
        yield opened


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if "```mcp" in text_of(page)], ids=name_of)
async def test_the_replies_are_as_shown(service, page):
    found = list(blocks(text_of(page)))
    assert len(found) == len(re.findall(r"^ *```mcp", text_of(page), re.MULTILINE))
    for options, calls in found:
        session = options.get("session", "demo")
        if "load" in options:
            await load_into(service, session, read_model_file(page.parent / options["load"], Limits()), False)
        for call in calls:
            envelope = await service.call(Caller(session), call.tool, call.arguments)
            real = json.dumps(envelope, ensure_ascii=False)
            assert call.is_answered_by(envelope), f"{call.tool} {call.arguments}\nshown: {call.shown}\nreal: {real}"
            assert schema_faults(envelope) == []


@pytest.mark.parametrize("page", ["README.md", "docs/settings-example.md"])
def test_edits_on_disk_give_the_reports_that_are_shown(tmp_path, monkeypatch, page):
    monkeypatch.chdir(shutil.copytree(ROOT / "docs/example", tmp_path / "shop"))
    terminal, text = Terminal(tmp_path / "store"), text_of(ROOT / page)
    for _, calls in list(blocks(text))[:1]:
        terminal.call(calls[0].tool, **calls[0].arguments)
    session = "".join(re.findall(r"^```console\n(.*?)^```$", text, re.MULTILINE | re.DOTALL))
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE)
    assert len(steps) >= 2
    for command, shown in steps:
        program, *arguments = shlex.split(command)
        if program == "sed":
            subprocess.run([program, *arguments], check=True)
            continue
        result = terminal.run(*arguments)
        assert matches(shown, result.stdout) and result.exit_code == ("PASSED" not in shown), result.output


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_call_fits_its_advertised_schema(page):
    """Gemini CLI refuses a call that does not, although the server would accept it."""
    assert schema_faults(text_of(page)) == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text_of(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{name_of(page)}: {path}#{anchor}")
    assert broken == []


def test_a_call_that_breaks_its_schema_is_noticed():
    reply = {"warnings": [{"message": 'Load them with `logic_apply {"from_checkpoint": 1}`.'}]}
    assert schema_faults(reply) == ["logic_apply: 1 is not of type 'string'"]


@pytest.mark.parametrize(
    "shown", ['{"result": {"n": true}}', '{"result": {"ids": []}}', '{"result": {"m": "..."}}', '{"ok": true}', "a...c"]
)
def test_a_reply_that_differs_is_noticed(shown):
    envelope = {"ok": True, "result": {"n": 1, "ids": ["a"], "text": "a b"}}
    assert Call("", {}, '{"result": {"n": 1, "text": "a..."}}').is_answered_by(envelope)
    warned = {"warnings": [{"code": "W_UNCHECKED"}]} if shown == '{"ok": true}' else {}
    assert not Call("", {}, shown).is_answered_by(envelope | warned)


def test_the_manifest_names_only_tools_and_warnings_that_exist():
    words = set(re.findall(r"`(logic_[a-z_]+|[WE]_[A-Z_]+)`", "".join(map(text_of, MANIFEST))))
    code = "".join(map(text_of, (ROOT / "logic_actors").rglob("*.py")))
    assert len(words) > 20 and [word for word in words if word not in all_tools() and f'"{word}"' not in code] == []


def takes_too_long(code, case):
    spent = []
    code["fetch"](spent.append, spent.append)
    return sum(spent) == 33500


def pays_out(code, case):
    return code["total"](code["Cart"](**{name.removeprefix("cart."): value for name, value in case.items()})) < 0


def lets_in(code, case):
    return case["suspended"] and code["can_edit"](**case | {"role": eval(case["role"], code)})


@pytest.mark.parametrize(
    ("name", "expectation", "is_real"),
    [
        ("retries", "in_time", takes_too_long),
        ("pricing", "no_payout", pays_out),
        ("access", "suspension_locks_out", lets_in),
    ],
)
@pytest.mark.parametrize("page", [ROOT / "manifest/models/README.md"], ids=name_of)
async def test_each_models_bug_shows_when_its_code_is_run(service, name, expectation, is_real):
    file = ROOT / f"manifest/models/{name}.toml"
    await load_into(service, name, read_model_file(file, Limits()), False)
    checked = (await service.call(Caller(name), "logic_check", {"detail_level": "more"}))["result"]
    assert checked["expectation_failures"]["baseline"] == [expectation]
    case = checked["expectations"]["baseline"][expectation].get("counterexample")
    assert is_real(runpy.run_path(str(file.with_suffix(".py"))), case)
