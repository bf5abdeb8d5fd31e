import pytest

from logic_actors.errors import ToolError
from logic_actors.language.smtlib.script import script_as_bundle
from tests.support.programs import Bench


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("", "sat"),
        ("(check-sat)\n(get-value\n (p))", "sat"),
        ("(check-sat-assuming ())", "sat"),
        ("(check-sat-assuming ; which\n ((not p) ; so\n))", "unsat"),
        ('(echo "(assert false)")(check-sat)(exit)(assert false) )', "sat"),
    ],
)
def test_a_script_becomes_what_its_query_asks(query, status):
    text = f"(set-logic QF_UF)\n(declare-const p Bool)\n(assert p)\n{query}"
    bundle = script_as_bundle(text)
    assert bundle.count("\n") == text.count("\n") and Bench(bundle).status() == status


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("(assert true)\n (push 1)", "`push` makes a script of several problems"),
        ("(check-sat)\n (check-sat)", "`check-sat` comes after the query"),
        ("(check-sat)\n (assert false)", "`assert` comes after the query"),
        ("\n (check-sat-assuming p)", "this `check-sat-assuming` is malformed"),
        ("\n (assert", "this `(` is never closed"),
    ],
)
def test_anything_but_one_query_is_refused(text, problem):
    with pytest.raises(ToolError) as error:
        script_as_bundle(text)
    assert error.value.message == f"At line 2, column 2: {problem}. {error.value.details['hint']}"
