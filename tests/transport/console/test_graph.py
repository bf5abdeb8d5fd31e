"""Which nodes are drawn."""

import pytest

from logic_actors.model import Bundle, Concept, Rule
from transport.console.graph import MOST_IN_COLUMN, NAME, Graph, GraphNode
from transport.console.health import Health


def rule(id, text, lang="pyexpr"):
    return Rule(id=id, lang=lang, content=text)


def drawn(drawing, type):
    return {node["id"] for node in drawing["nodes"] if node["type"] == type}


@pytest.mark.parametrize(
    ("lang", "text", "names"),
    [
        ("pyexpr", "max(a, cart.total) >= 1e3 and role == 'an admin' or not True  # b", {"a", "cart.total", "role"}),
        ("pyexpr", "a and (größe > 0)", {"a", "größe"}),
        ("pyexpr", r"""s == 'it\'s me' AND t == "a \"b\"" OR req.path.startswith('/x')""", {"s", "t", "req.path"}),
        ("smt2", '(assert (=> (> x 10) (= |a b| "c"))) ; d', {"x", "a b"}),
    ],
)
def test_names_are_read_off_the_text(lang, text, names):
    assert drawn(Graph([rule("r", text, lang)]).drawing(None, Health()), NAME) == names


def test_a_small_session_is_drawn_whole_but_for_its_bundles():
    concept = Concept(id="c", concept="C", meaning="m", related_rule_ids=("x",))
    items = [rule("x", "x > 0"), concept, Bundle(id="b", lang="pydecl", content="x: int\nunused: int")]
    drawing = Graph(items).drawing(None, Health())
    nodes = [(node["type"], node["id"]) for node in drawing["nodes"]]
    assert drawing["focus"] is None and nodes == [("concept", "c"), ("name", "x"), ("rule", "x")]
    assert sorted(drawing["edges"]) == [(0, 2), (1, 2)]


def test_a_large_session_is_drawn_round_its_trouble_or_round_what_was_asked_for():
    graph = Graph([rule(f"r{n}", f"x{n} < x{n + 1} + shared") for n in range(1000)])
    drawing = graph.drawing(None, Health(conflict=frozenset({"r500", "r900"})))
    assert drawing["nodes"][drawing["focus"]]["id"] == "r500" and len(drawn(drawing, "rule")) == MOST_IN_COLUMN
    assert {"r499", "r501", "r900"} <= drawn(drawing, "rule")
    assert {"r6", "r7"} <= drawn(graph.drawing(GraphNode(NAME, "x7"), Health()), "rule")
