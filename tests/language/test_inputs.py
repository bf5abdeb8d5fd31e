import pytest

from logic_actors.language.inputs import bundle_lang, rule_lang


@pytest.mark.parametrize(
    "text",
    [
        "(assert true)",
        " \n( declare-const x Int)",
        "\ufeff; a note",
        "(check-sat)",
        "(push 1)(pop)",
        '(echo "a")',
        "(exit)",
    ],
)
def test_a_command_or_a_comment_is_smt2(text):
    assert rule_lang(text) == "smt2"


@pytest.mark.parametrize(
    "text",
    ["x > 0", "(a or b)", "(exit == 0)", "(reset) or x", "(push > 1)", "(assertion)", "(set-x > 0)", "(echo)", ""],
)
def test_anything_else_is_pyexpr(text):
    assert rule_lang(text) == "pyexpr"


def test_a_bundle_is_smt2_if_it_starts_like_it():
    assert [bundle_lang(text) for text in (" (asert x)", "; c", "x: int", "# c")] == ["smt2"] * 2 + ["pydecl"] * 2
