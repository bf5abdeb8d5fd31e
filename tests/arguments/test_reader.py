"""Arguments are read as real clients send them, and a mistake is named."""

import re
from typing import Literal

import pytest
from pydantic import Field

from logic_actors.arguments.reader import Arguments, Content, Facts, read_arguments
from logic_actors.errors import Code, ToolError


class Text(Arguments):
    shorthand = "rule"
    rule: Content


class Sample(Arguments):
    name: str | None = None
    limit: int = Field(5, ge=1, le=10)
    everywhere: bool = Field(True, alias="global")
    level: Literal["compact", "code_bindings"] = "compact"
    tags: list[str] | None = None
    facts: Facts | None = None
    text: Text | None = None
    texts: list[Text] | None = None
    named: dict[str, Text] | None = None


@pytest.mark.parametrize(
    ("sent", "read"),
    [
        (None, {}),
        ('{"limit": 2}', {"limit": 2}),
        ({"limit": "7", "global": "False"}, {"limit": 7, "everywhere": False}),
        ({"limit": 7.0, "name": 41}, {"limit": 7, "name": "41"}),
        ({"limit": "1000"}, {"limit": 10}),
        ({"limit": 10**400}, {"limit": 10}),
        ({"limit": None, "name": "null", "level": "", "tags": ["null"]}, {}),
        ({"name": [], "text": {}, "tags": [], "facts": {}}, {"tags": [], "facts": {}}),
        ({"level": " Code-Bindings"}, {"level": "code_bindings"}),
        ({"tags": "one"}, {"tags": ["one"]}),
        ({"tags": '["one", 2]'}, {"tags": ["one", "2"]}),
        ({"tags": "[draft] notes"}, {"tags": ["[draft] notes"]}),
        (
            {"facts": '{"a": "5", "b": "", "c": "null", "d": 1.0}'},
            {"facts": {"a": "5", "b": "", "c": "null", "d": 1.0}},
        ),
        ({"texts": "x > 1"}, {"texts": [{"rule": "x > 1"}]}),
        ({"texts": ['{"rule": "x > 1"}']}, {"texts": [{"rule": "x > 1"}]}),
        ({"named": {"a": '{"eu": 1}[zone] > 0'}}, {"named": {"a": {"rule": '{"eu": 1}[zone] > 0'}}}),
        ({"texts": {"rule": '["(assert p)"]'}}, {"texts": [{"rule": ["(assert p)"]}]}),
    ],
    ids=lambda value: str(value)[:50],
)
def test_accepted(sent, read):
    assert repr(read_arguments(Sample, sent).model_dump(exclude_unset=True, warnings=False)) == repr(
        {name: read[name] for name in Sample.model_fields if name in read}
    )


@pytest.mark.parametrize(
    ("sent", "message"),
    [
        ([1], "The arguments must be a JSON object, not a list."),
        ({"limti": 1}, "`limti` is not an argument. Did you mean 'limit'?"),
        ({"texts": [{"rule": "p"}, {"rul": "q"}]}, "`texts[1].rul` is not an argument. Did you mean 'rule'?"),
        ({"rule": "p"}, "`rule` is not an argument. Put it inside `text`."),
        ({"texts": [{}]}, "`texts[0].rule` is required."),
        ({"limit": True}, "`limit` must be a number, not a boolean."),
        ({"limit": "many"}, "`limit` must be a whole number, not 'many'."),
        ({"limit": 0}, "`limit` should be greater than or equal to 1."),
        ({"level": "huge"}, "`level` must be 'compact' or 'code_bindings', not 'huge'."),
        ({"facts": '{"x": NaN}'}, "`facts` gives 'x' nan."),
        ({"facts": '{"x": 1'}, "`facts` must be an object"),
        ({"facts": '{"x": "\\ud800"}'}, "`facts` holds half of a surrogate pair"),
        ({"tags": ["a\udc00"]}, "`tags` holds half of a surrogate pair ('\\udc00') at character 2."),
        ({"texts": ["\ud800"]}, "`texts[0].rule` holds half of a surrogate pair"),
        ({"named": "{" * 100_000}, "`named` must be an object"),
    ],
    ids=lambda value: ascii(value)[:50],
)
def test_refused(sent, message):
    with pytest.raises(ToolError, match=re.escape(message)) as refusal:
        read_arguments(Sample, sent)
    assert refusal.value.code is Code.INVALID_REQUEST
