"""Whatever a session can hold is written and read back as the same model."""

import random
import tomllib

import pytest

from logic_actors.errors import ToolError
from logic_actors.language.inputs import bundle_lang
from logic_actors.limits import Limits
from logic_actors.model import Binding, Bundle, Concept, Expectation, Model, Motivation, Position, Rule, dump_model
from logic_actors.model.model import State
from logic_actors.rule_files.key_lines import key_lines
from logic_actors.rule_files.reading import read_model_file
from logic_actors.rule_files.writing import model_as_toml, toml_key

PRINTABLE = [*"\"'\\.#=[]{} ,aé店😀", '"""', "'''", "[rules.x]", "\\n"]
ANY = [*PRINTABLE, *"\n\n\n\r\t\0\x7f\x1b\u2028\u202e\ufeff\U000e0001", "\r\n", " \n"]


def random_model(rng):
    def text(pieces=ANY):
        return "".join(rng.choices(pieces, k=rng.randint(1, 8)))

    def words():
        return f"a{text()}b"

    ids = [f"{text(PRINTABLE)}{number}" for number in range(7)]
    why = Motivation(words(), rng.choice([None, ids[0], "removed since"]))
    facts = {text(): rng.choice([True, 1, -(10**30), 0.1, 1e22, 1.0, "", text()]) for _ in range(rng.randrange(4))}
    bundle = words()
    items = [
        Rule(id=ids[0], lang="pyexpr", content=text(), intent=rng.choice([None, words()]), motivation=why),
        Rule(id=ids[1], lang="smt2", content=[text(), text()], motivation=why),
        Bundle(id=ids[2], lang=bundle_lang(bundle), content=rng.choice([bundle, [bundle, ""]]), motivation=why),
        Expectation(id=ids[3], kind="never", claim=words(), claim_lang="pyexpr", facts=facts, motivation=why),
        Expectation(id=ids[4], kind="entails", a_ref=ids[0], b_ref=ids[1], motivation=why),
        Concept(id=ids[5], concept=words(), meaning=words(), related_code_binding_ids=(ids[6],), motivation=why),
        Binding(
            id=ids[6],
            path="src/a b.py",
            kind=rng.choice(["source", "document"]),
            start=Position(3),
            end=rng.choice([None, Position(4, 2)]),
            line_excerpt=text(),
            symbols_used=(words(),),
            stale=rng.choice([None, "missing"]),
            related_rule_ids=(ids[1], ids[0]),
            motivation=why,
        ),
    ]
    rng.shuffle(items)
    return Model(State(0, items, {}, rng.choice([{}, {"order.total": "Real", text(): "Bool"}])))


def test_any_model_comes_back_exactly_and_each_item_is_found_at_its_line(tmp_path, seed, rounds):
    rng, file = random.Random(seed), tmp_path / "rules.toml"
    for _ in range(rounds(150, 5000)):
        model = random_model(rng)
        text = model_as_toml(model)
        file.write_text(text, encoding=rng.choice(["utf-8", "utf-8-sig", "utf-16"]), newline=rng.choice(["\n", "\r\n"]))
        source = read_model_file(file, Limits())
        assert dump_model(source.model) == dump_model(model)
        assert model_as_toml(source.model) == text
        for id, item in model.items.items():
            line = int(source.place(id).rpartition(":")[2])
            assert text.split("\n")[line - 1] == f"[{item.type.plural}.{toml_key(id)}]"


def test_the_text_is_what_a_person_would_write():
    why = Motivation("Why")
    items = [
        Rule(id="b.c", lang="pyexpr", content='role == "admin"', motivation=why),
        Rule(id="a", lang="pyexpr", content='x > 0\nand s == "a" or y', motivation=Motivation()),
        Bundle(id="z", lang="pydecl", content=["x: int", "y: bool"], motivation=why),
    ]
    assert model_as_toml(Model(State(0, items, {}, {}))) == (
        '[bundles.z]\nbundle = [\n    "x: int",\n    "y: bool",\n]\nmotivation = "Why"\n\n'
        '[rules.a]\nrule = """\nx > 0\nand s == "a" or y"""\nmotivation = "Not recorded"\n\n'
        '[rules."b.c"]\nrule = \'role == "admin"\'\nmotivation = "Why"\n'
    )


def test_text_that_toml_cannot_hold_is_refused():
    with pytest.raises(ToolError, match=r"rules\.a"):
        model_as_toml(Model(State(0, [Rule(id="a", lang="pyexpr", content="'\ud800'")], {}, {})))


def test_keys_are_found_however_the_file_is_laid_out():
    text = "# [rules.no]\n[ rules ] # a = 1\na . rule = '''\n[rules.no]\n''''\n'b.c' = { x = [\n'#', # ]\n1] }\nd = 1"
    assert tomllib.loads(text)
    assert key_lines(text) == {
        ("rules",): 2,
        ("rules", "a"): 3,
        ("rules", "a", "rule"): 3,
        ("rules", "b.c"): 6,
        ("rules", "d"): 9,
    }
