import pytest

from logic_actors.errors import ToolError
from logic_actors.limits import Limits
from logic_actors.rule_files.reading import read_model_file

RULE = '[rules.a]\nrule = "x > 0"\nmotivation = "Why"\n'
BINDING = RULE + '[code_bindings.b]\nmotivation = "Why"\nrelated_rule_ids = ["a"]\n'
EXPECTATION = RULE + '[expectations.e]\nmotivation = "Why"\n'


def read(tmp_path, content, limits=None):
    file = tmp_path / "rules.toml"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_model_file(file, limits or Limits())


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("\n[rules.a\n", 2, "not valid TOML"),
        (RULE + 'intent = """open', 4, "Unterminated string"),
        (RULE + RULE, 4, "twice"),
        (RULE + "<<<<<<< HEAD\n", 4, "merge conflict"),
        (RULE.replace("Why", "Café").encode("cp1252"), 3, "Save the file as UTF-8"),
        (RULE.encode("utf-16")[:-1], 3, "UTF-16"),
        (RULE + '[expectation.e]\nkind = "always"', 4, "Did you mean 'expectations'"),
        ('[[rules]]\nid = "a"', 1, "[rules.my_id]"),
        ('[rules]\na = "x > 0"', 2, "must be a table"),
        (RULE.replace("rules.a", "rules.billing.total"), 1, '[rules."billing.total"]'),
        (RULE + 'intnet = "What"', 4, "Did you mean 'intent'"),
        (RULE + 'id = "b"', 4, "has no meaning in a rule"),
        ('\n[rules.a]\nrule = "x > 0"', 2, "needs `motivation`"),
        (RULE.replace('"x > 0"', "2026-01-01"), 2, "`rule` must be text"),
        (RULE.replace("rules.a", 'rules.""'), 1, "cannot be an id"),
        (RULE + '[bundles.a]\nbundle = "x: int"\nmotivation = "Why"', 4, "belongs to a rule"),
        (EXPECTATION + 'kind = "allways"', 6, "'always'"),
        (EXPECTATION + 'kind = "always"', 4, "takes a claim"),
        (EXPECTATION + 'kind = "never"\nclaim = "x > 0"\nfacts = { x = nan }', 8, "finite"),
        (EXPECTATION + 'kind = "entails"\na_ref = "a"\nb_ref = "absent"', 4, "no such rule"),
        (BINDING + 'path = "../a.py"', 4, "relative"),
        (BINDING + 'path = "a.py"\nfrom = { line = 0 }', 8, "from.line"),
        (BINDING + 'path = "a.py"\nfrom = 12', 8, "`from = { line = 12 }`"),
        (BINDING + 'path = "a.py"\nto = { line = 2 }', 8, "no `from`"),
        ('[sorts]\nx = "Int"\ny = "Float"', 3, "'Real'"),
    ],
)
def test_a_broken_file_gets_its_line_and_the_cause(tmp_path, content, line, cause):
    with pytest.raises(ToolError) as refusal:
        read(tmp_path, content)
    assert refusal.value.message.startswith(f"{tmp_path}/rules.toml:{line}: ") and cause in refusal.value.message


@pytest.mark.parametrize("content", ["a = " + "[" * 5000, "a = " + "9" * 5000], ids=["nesting", "digits"])
def test_what_python_cannot_read_is_a_message_too(tmp_path, content):
    with pytest.raises(ToolError, match=r"rules\.toml"):
        read(tmp_path, content)


def test_a_file_obeys_the_limit_on_items(tmp_path):
    with pytest.raises(ToolError, match=r"rules\.toml.*at most 1 items"):
        read(tmp_path, BINDING + 'path = "a.py"', Limits(session_items=1))


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be", "utf-32"])
def test_rarer_encodings_and_line_ends_read_the_same(tmp_path, codec):
    assert read(tmp_path, RULE.replace("\n", "\r").encode(codec)).model.items["a"].content == "x > 0"


def test_a_dotted_fact_is_one_name(tmp_path):
    source = read(tmp_path, EXPECTATION + 'kind = "never"\nclaim = "x > 0"\nfacts = { order.total = 5 }')
    assert source.model.items["e"].facts == {"order.total": 5}
