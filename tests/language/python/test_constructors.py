"""A declared record is held to its annotations, so its own constructor must keep to them."""

import ast

import pytest

from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import CodeRefusal
from logic_actors.language.python.modules import parse_module
from logic_actors.language.python.symbolic.executor import Executor
from logic_actors.language.python.types import NoneType


def executor(source):
    return Executor(Codebase({"m": parse_module("m", "import datetime, json\n" + source)}))


def read(source, annotation="P"):
    return executor(source).read_type("m", ast.parse(annotation, mode="eval").body)


def finished(field, body):
    return f"@dataclass\nclass P:\n    a: {field}\n    def __post_init__(self): {body}\n"


def plain(field, parameters, body):
    return f"class P:\n    a: {field}\n    def __init__(self, {parameters}): {body}\n    def up(self): self.a += 1\n"


@pytest.mark.parametrize(
    "source",
    [
        finished("range(0, 5)", "assert self.a"),
        finished("range(0, 5)", "self.a = min(self.a + 1, 4)"),
        finished("int", "self.a = abs(self.a) * 2"),
        finished("int | None", "self.a = self.a or None"),
        finished("Literal['x', 'y']", "self.a = 'x' if self.a == 'y' else 'y'"),
        finished("str", "self.a = f'{len(self.a)}'"),
        finished("float = 0", "pass"),
        finished("Annotated[list[int], MaxLen(2)] = field(default_factory=list)", "pass"),
        plain("range(0, 5)", "a: int", "assert 0 <= a < 5; self.a = a"),
        plain("Literal[1, 3]", "a", "self.a = a"),
        plain("int", "a: int", "self.at = datetime.now(); self.a = a"),
        plain("Q", "", "self.a = Q()") + "class Q:\n    b: int",
    ],
)
def test_a_constructor_that_keeps_to_the_annotations_is_accepted(source):
    assert read(source).cls.name == "P"


@pytest.mark.parametrize(
    "source",
    [
        finished("range(0, 5)", "self.a += 1"),
        finished("int", "self.a /= 2"),
        finished("int", "self.a = self.a or None"),
        finished("Literal['x', 'y']", "self.a = 'z'"),
        finished("Annotated[list[int], MaxLen(2)]", "self.a.append(1)"),
        finished("range(1, 5) = 0", "pass"),
        finished("int", "self.a = json.loads('null')"),
        finished("int", "object.__setattr__(self, 'a', None)"),
        plain("int", "a: float", "self.a = a"),
        plain("int", "a: int = None", "self.a = a"),
        plain("range(0, 5)", "a", "self.at = datetime.now(); self.a = a; self.up()"),
        "class P:\n    a: range(0, 5) = 9",
    ],
)
def test_one_that_may_not_is_refused_wherever_the_type_is_read(source):
    with pytest.raises(CodeRefusal, match=r"`a` .*outside its annotation"):
        read(source, "tuple[P | None, int]")
    with pytest.raises(CodeRefusal, match="outside its annotation"):
        executor(source + "\ndef load() -> P: ...").evaluate(ast.parse("load()", mode="eval").body)


def test_a_field_whose_default_is_none_can_be_none():
    [(_, type)] = read("@dataclass\nclass P:\n    a: int = None").fields
    assert NoneType() in type.options
