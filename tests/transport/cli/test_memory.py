import pytest
from markdown_it import MarkdownIt

from tests.support.terminal import Terminal


@pytest.fixture
def person(tmp_path):
    return Terminal(tmp_path / "store")


def test_the_life_of_a_memory(person):
    def listed():
        return [(memory["id"], memory["visibility"]) for memory in person.json("memory", "list")]

    assert person.ok("memory", "add", "The dock", "has 4 doors").startswith("✓ ")
    person.ok("memory", "correct", "#1", "The dock has 6 doors")
    assert [memory["text"] for memory in person.json("memory", "recall", "dock", "doors")] == ["The dock has 6 doors"]
    for verb, visibility in (("pin", "pinned"), ("exclude", "excluded"), ("unpin", "normal")):
        person.ok("memory", verb, 2)
        assert listed() == [(2, visibility)]
    assert person.ok("memory", "list") == "#2 (depot, fact) The dock has 6 doors\n"
    assert "6 doors" in person.ok("memory", "diff", "dock")
    person.ok("memory", "forget", 2)
    assert listed() == [] and {event["text"] for event in person.json("memory", "diff")} == {None}


def test_a_memory_can_replace_others(person):
    for text in ("The dock has 4 doors", "The dock is red"):
        person.ok("memory", "add", text)
    person.ok("memory", "add", "The dock is gone", "--replaces", "#1,2")
    assert [memory["id"] for memory in person.json("memory", "list")] == [3]


def test_projects_and_global_memories(person):
    person.ok("memory", "add", "Flour is weighed in grams", "--project", "Mill")
    person.ok("memory", "add", "Prefers grams to ounces", "--global", "--kind", "preference")
    assert len(person.json("memory", "recall", "grams")) == 1
    assert len(person.json("memory", "recall", "grams", "--all-projects")) == 2
    assert [memory["id"] for memory in person.json("memory", "list", "--project", "mill")] == [1]
    assert "Mill" in [project["name"] for project in person.json("show", "--projects")]
    assert "Mill (just now, 0 checkpoints, 1 memory)" in person.ok("show", "--projects")
    assert "Mill" in person.mistake("memory", "export", "--project", "mil")


def test_a_dispute_waits_for_a_person(person):
    for doors in (4, 5, 6):
        person.ok("memory", "add", f"The dock has {doors} doors")
    assert [(one["id"], one["disputes"]["id"]) for one in person.json("review")] == [(2, 1), (3, 1)]
    assert "queued #2 The dock has 5 doors" in person.ok("review")
    assert "not in the review queue" in person.mistake("review", "--accept", 1)
    assert "one of" in person.mistake("review", "--accept", 2, "--reject", 3)
    person.ok("review", "--reject", 2)
    person.ok("review", "--accept", "#3")
    assert [memory["text"] for memory in person.json("memory", "list")] == ["The dock has 6 doors"]
    assert person.ok("review") == "No memory waits for review.\n"


def test_an_empty_store_and_mistakes(person):
    for listing in (("memory", "list"), ("memory", "diff"), ("show", "--projects"), ("review",)):
        assert person.json(*listing) == []
    assert "Nothing is on record" in person.ok("memory", "export")
    assert not person.store.exists()
    for wrong in (("memory", "forget", 7), ("memory", "pin", "x"), ("review", "--accept", 7), ("memory", "add", " ")):
        assert person.mistake(*wrong).startswith("Error: ")


def test_stored_text_stays_text_on_a_terminal(person):
    text = "Gate [red]7[/red] \x1b]0;title\x07\x1b[2J\x9b\u202e\n✓ forged"
    person.call("remember", text=text, project=text)
    person.call("remember", text=text.replace("7[", "8["), project=text)
    person.call("checkpoint", task=text, failed=[text], agent=text, project=text)
    commands = ["memory list", "memory recall gate --all-projects", "memory diff", "show", "show --projects", "review"]
    for command in (*commands, "memory export", "memory list --json", "memory export --json"):
        output = person.ok(*command.split())
        assert "[red]7[/red]" in output or command == "memory export", command
        assert output.replace("\n", "").isprintable() and "\n✓ forged" not in output, command


def test_the_markdown_export_renders_as_what_was_stored(person, tmp_path):
    texts = ["# Title", "<img src=x> ![a](b) [c]: d", "**b** _i_ `c` ~~s~~ &amp; \\* end\\", "1. one", "> q", "---x"]
    plain = "max_retries * 2 < 9 in C:\\temp"
    person.call("checkpoint", task="Count", next="Recount", decisions=texts, failed=[f"{plain} | claim: x > 1"])
    person.call("note_progress", text="Half done")
    person.ok("memory", "add", "Prefers tea", "--global")
    person.ok("memory", "export", "-o", tmp_path / "out.md")
    exported = (tmp_path / "out.md").read_text()
    assert all(part in exported for part in ("## depot", "Prefers tea", "Half done", f"{plain} | claim: x > 1"))
    lines = [token.children for token in MarkdownIt("commonmark").enable("strikethrough").parse(exported)]
    rendered = [line[0].content for line in lines if line and [part.type for part in line] == ["text"]]
    assert set(texts) <= set(rendered)
    assert person.json("memory", "export")[1]["checkpoints"][0]["decisions"] == texts


def test_a_person_keeps_both_and_an_export_holds_what_was_replaced(person):
    for doors in (4, 5):
        person.ok("memory", "add", f"The dock has {doors} doors")
    assert "Kept both #1 and #2" in person.ok("review", "--keep", 2) and len(person.json("memory", "list")) == 2
    person.call("checkpoint", task="Doors", decisions=["Paint them red"])
    person.call("checkpoint", task="Doors", replaces=["e1", "#1"], done=True)
    exported = person.ok("memory", "export")
    assert "(replaced by checkpoint 2) Paint them red" in exported
    assert "4 doors (#1, replaced by a checkpoint" in exported and ", done)" in exported
