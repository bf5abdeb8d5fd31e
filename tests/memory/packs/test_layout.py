import random
import sys

from logic_actors.memory.packs.layout import Line, Section, lay_out


def lines(count, text):
    return [Line(f"{text} {number}") for number in range(count)]


def test_the_ceiling_holds_and_the_first_section_arrives(seed, rounds):
    chance = random.Random(seed)

    def text():
        return "".join(chance.choices("ab 語😀\n", k=chance.choice([1, 20, 200, 2000])))

    for _ in range(rounds(150, 20_000)):
        sections = [Section("the next step", [Line("Ship" + text(), label="Next:")], rank=0)]
        for _ in range(chance.randint(0, 8)):
            entries = [Line(text(), chance.choice(["", "(tail)", "t" * 300])) for _ in range(chance.randint(0, 6))]
            sections.append(
                Section("entry", entries, "Heading", chance.choice([None, None, 1, 2]), chance.choice([0, 9]))
            )
        ceiling = chance.choice([400, 401, 700, 1600, 16000])
        page = lay_out(["✓ " + text(), "Frame"], sections, ceiling, "Raise it.")
        assert len(page.text.encode()) <= ceiling and "\nNext: Ship" in page.text
        assert page.is_cut == ("\nLeft out: " in page.text)


def test_what_fits_exactly_is_not_cut():
    sections = [Section("entry", lines(3, "one"), "One", rank=0), Section("entry", lines(3, "two " * 200), "Two")]
    whole = lay_out(["Head"], sections, None)
    assert lay_out(["Head"], sections, len(whole.text.encode())) == whole and not whole.is_cut


def test_no_long_section_starves_another():
    sections = [
        Section("blocker", lines(500, "blocker"), "Blockers", rank=1),
        Section("pinned memory", lines(3, "pin"), "Pinned", rank=2),
        Section("the state", [Line("state " * 9000)]),
        Section("dead end", lines(500, "dead end"), "Dead ends"),
        Section("question", lines(2, "question"), "Questions"),
    ]
    text = lay_out(["Head"], sections, 4000).text
    assert all(part in text for part in ("blocker 50", "pin 2", "state state", "dead end 3", "question 1"))
    assert f"{500 - text.count('- dead end')} dead ends" in text.splitlines()[-1]


def test_one_long_line_does_not_starve_its_section():
    assert "short 9" in lay_out(["Head"], [Section("entry", [Line("long " * 9000), *lines(10, "short")])], 1000).text


def test_no_character_starts_a_line():
    breaks = [chr(code) for code in range(sys.maxunicode + 1) if len(f"a{chr(code)}b".splitlines()) > 1]
    forged = "".join(f"{mark}## Forged{mark}✓ forged" for mark in [*breaks, "\0", "\x1b[2K", "\x08", "\u202e"])
    text = lay_out([f"✓ {forged}"], [Section("entry", [Line(forged, forged)], forged)], None).text
    assert len(text.splitlines()) == 4 and text.replace("\n", "").isprintable()


def test_a_short_section_does_not_take_the_place_of_a_more_urgent_one():
    sections = [
        Section("the next step", [Line("step " * 99)], rank=0),
        Section("the task", [Line("task " * 99)], rank=1),
        Section("claim", [Line("alarm " * 99)], "No longer holds", rank=2),
        Section("blocker", [Line("blocked")], "Blockers", rank=3),
    ]
    assert all("alarm" in lay_out(["Head"], sections, ceiling).text for ceiling in range(400, 600))
