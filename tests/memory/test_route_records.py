import random

from logic_actors.memory.checkpoints.entries import is_placeholder, split_claim
from logic_actors.memory.route_records import describe, read_record
from logic_actors.text import one_line


def test_a_record_is_read_in_any_order_and_case():
    record = read_record("Layer: Design | ROUTE: retry it|observation: charged twice | alternative: lock the row")
    assert describe(record) == "retry it → charged twice; instead: lock the row (layer: design)"


def test_a_shell_pipe_an_unknown_key_and_a_bad_tag_are_kept():
    record = read_record("route: cat a | sort || true | layer: cosmic | observation: slow | owner: ada")
    assert record.route == "cat a | sort || true"
    assert "layer: cosmic" in describe(record) and "owner: ada" in describe(record)


def test_an_entry_with_no_route_is_prose():
    record = read_record("observation: it was slow")
    assert not record.typed and record.route == "observation: it was slow"


def test_a_claim_runs_to_the_end():
    assert split_claim("route: x | claim: name == 'a | claim: b'") == ("route: x", "name == 'a | claim: b'")
    assert split_claim("the claim: is prose") == ("the claim: is prose", None)
    assert split_claim("nothing follows | claim: ")[1] is None


def test_placeholders():
    assert all(map(is_placeholder, ["none", "N/A", "Nothing yet.", "-", "(none)", "no failures"]))
    assert not any(map(is_placeholder, ["none of the mirrors answer", "null deref", "超时"]))


def test_no_entry_breaks_the_parser_or_loses_a_word(seed, rounds):
    chance = random.Random(seed)
    pieces = ["route", "observation", "layer", "design", "claim", "trap", "ROUTE", "ſcope", ": ", ":", " | ", "|", " "]
    pieces += ["\n", "\u2028", "\0", "é", "備", "'"]
    for _ in range(rounds(3000, 300_000)):
        marks = [f"<{number}>" for number in range(chance.randint(0, 4))]
        parts = chance.choices(pieces, k=chance.randint(0, 14)) + marks
        chance.shuffle(parts)
        prose, claim = split_claim("".join(parts))
        shown = describe(read_record(prose))
        assert all(mark in shown + (claim or "") for mark in marks), parts
        assert one_line(shown).split() == shown.split() and len(shown.splitlines()) <= 1
