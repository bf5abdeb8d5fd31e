"""Reading tracked values by key, from each format."""

import json
import tomllib
from fractions import Fraction

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from logic_actors.sources.readings import MOST_TRACKED_BYTES, ValueQuery, ValueReading
from logic_actors.sources.values import read_values

CHART = """\
base: &base
  threads: 5
  port: 1
web:
  <<: *base
  port: 8080  # public
  share: 0.10
  spring.pool.size: 7
  labels: {app.io/tier: gold}
  containers:
  - {name: proxy, port: 81}
  - name: web
    port: "82"
"""
MANIFESTS = "---\nkind: Service\nmetadata: {name: a}\n---\nkind: Deployment\nmetadata: {name: b}\nreplicas: 3\n---\n"
JSONC = '{ // "a": 1\n "url": "http://x/*,]", /* two\n lines */ "a": [1,\n 2.50,],\n "b":\n true,\n}'
TOML = """\
note = '''
a = 1 # [
'''
[tool.my-app]  # ]
when = 1979-05-27 07:32:00
sizes = [
  1,  # one
  { max = 0x10 },
]
[[workers]]
threads = 1_000
[other]
[[workers]]
"a.b".share = 0.1
"""
ENV = "A=1\n\n\n# A=2\nexport A='3' # why\nTEXT=\"two\nlines\"\nb.c = 4\n"
INI = "top = 1\n[DEFAULT]\nwait = 9\n[a]\nx: 2 ; why\nWait = 8\n[a.b]\nflag\n\nx = 'on'\n"
PROPERTIES = "! note\na.b=1\nlong = one\\\n  two\na.b : 2 \n"
READINGS = [
    ("a.yaml", CHART, "web.threads", 5, 2),
    ("a.yaml", CHART, "web.port", 8080, 6),
    ("a.yaml", CHART, "web.share", Fraction(1, 10), 7),
    ("a.yaml", CHART, "web.spring.pool.size", 7, 8),
    ("a.yaml", CHART, 'web.labels["app.io/tier"]', "gold", 9),
    ("a.yaml", CHART, "web.containers[0].port", 81, 11),
    ("a.yaml", CHART, "web.containers[name=web].port", 82, 13),
    ("a.yml", MANIFESTS, "[kind=Deployment].replicas", 3, 7),
    ("a.yml", MANIFESTS, "[metadata.name=b].replicas", 3, 7),
    ("a.yml", MANIFESTS, "[-1].replicas", 3, 7),
    ("a.yml", "kind: Deployment\nreplicas: 3\n---\n", "[kind=Deployment].replicas", 3, 2),
    ("a.yml", "a: &a {x: 1}\nb: &b {x: 2}\nc: {<<: [*a, *b]}", "c.x", 1, 1),
    ("a.json", JSONC, "url", "http://x/*,]", 2),
    ("a.json", JSONC, "a[1]", Fraction(5, 2), 4),
    ("a.json", JSONC, "b", True, 6),
    ("a.toml", TOML, "tool.my-app.sizes[1].max", 16, 8),
    ("a.toml", TOML, "workers[0].threads", 1000, 11),
    ("a.toml", TOML, 'workers[1]."a.b".share', Fraction(1, 10), 14),
    (".env", ENV, "A", 3, 5),
    ("conf/.env.local", ENV, "b.c", 4, 8),
    ("a.ini", INI, "top", 1, 1),
    ("a.ini", INI, "a.x", 2, 5),
    ("a.ini", INI, "a.wait", 8, 6),
    ("a.cfg", INI, "a.b.wait", 9, 3),
    ("a.cfg", INI, "a.b.x", "on", 10),
    ("a.properties", PROPERTIES, "a.b", 2, 5),
    ("a.properties", 'a="5"', "a", 5, 1),
    ("a.properties", PROPERTIES, "long", "onetwo", 3),
]


def read(path, content, key, **options):
    content = content.encode() if isinstance(content, str) else content
    return read_values(path, content, [ValueQuery("v", key, **options)])[0]


@pytest.mark.parametrize(("path", "text", "key", "value", "line"), READINGS)
def test_a_value_is_read_with_its_line_however_the_file_was_saved(path, text, key, value, line):
    for encoding, ending in [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]:
        reading = read(path, text.replace("\n", ending).encode(encoding), key)
        assert reading == ValueReading("v", value, line) and type(reading.value) is type(value)


@pytest.mark.parametrize(
    ("written", "options", "value"),
    [
        ("1e3", {}, Fraction(1000)),
        ("-0.1000000000000000000001", {}, Fraction(-(10**21) - 1, 10**22)),
        ("'False'", {}, False),
        ("'no'", {}, "no"),
        ("007", {}, 7),
        ("0o17", {}, 15),
        ("10.0.0.1", {}, "10.0.0.1"),
        *[(text, {"is_text": True}, text) for text in ("no", "010", "1:30", "30s", "1.10")],
        ("1m30s", {"unit": "ms"}, 90_000),
        ("1h05m", {"unit": "s"}, 3900),
        ("1500 ms", {"unit": "s"}, Fraction(3, 2)),
        ("PT1M0.5S", {"unit": "ms"}, 60_500),
        ("30", {"unit": "s"}, 30),
        ("1.5Gi", {"unit": "bytes"}, 3 * 2**29),
        ("2G", {"unit": "bytes"}, 2 * 10**9),
        ("250m", {"unit": "cpu"}, Fraction(1, 4)),
    ],
)
def test_spellings_and_units(written, options, value):
    reading = read("a.yaml", f"a: {written}", "a", **options)
    assert reading.value == value and type(reading.value) is type(value)


@pytest.mark.parametrize(
    ("path", "text", "key", "unit", "cause"),
    [
        ("a.yaml", "a: no", "a", None, "YAML 1.1"),
        ("a.yaml", "a: 1:30", "a", "s", "base 60"),
        ("a.yaml", "a: 010", "a", None, "octal"),
        ("a.yaml", "a: .inf", "a", None, "finite"),
        ("a.yaml", "a: 1e999999999", "a", None, "digits"),
        ("a.yaml", "a: 1,5", "a", None, "separator"),
        ("a.yaml", "a:", "a", None, "no value"),
        ("a.yaml", "a: 30s", "a", None, "unit"),
        ("a.yaml", "a: 1m", "a", "bytes", "1024"),
        ("compose.yaml", "a: 1G", "a", "bytes", "1024"),
        ("a.ini", "a = 128MB", "a", "bytes", "1024"),
        ("a.yaml", "a: 1M", "a", "s", "does not convert"),
        ("a.yaml", "a: 1", "a", "hours", "no unit"),
        ("a.yaml", "a: 1\nb: 1\na: 2", "a", None, "lines 1 and 3"),
        ("a.json", '{"a": {"b": 1},\n"a": {}}', "a.b", None, "lines 1 and 2"),
        ("a.ini", "[s]\na=1\n[s]\nA=2", "s.a", None, "lines 2 and 4"),
        ("a.toml", "a=1\na=2\n", "a", None, "set twice"),
        ("a.yaml", "a.b: 1\na: {b: 2}", "a.b", None, "Quote"),
        ("a.yaml", "- {n: a, v: 1}\n- {n: a, v: 2}", "[n=a].v", None, "lines 1 and 2"),
        ("a.yaml", "a: !Ref b", "a", None, "tag"),
        ("a.yaml", "a: {{ .Values.a }}", "a", None, "template"),
        ("a.yaml", CHART, "share", None, "There is one inside 'web'"),
        ("a.yaml", CHART, "web.thread", None, "Did you mean 'threads'"),
        ("a.yaml", CHART, "web.containers[name=wbe].port", None, "Did you mean 'web'"),
        ("a.yaml", CHART, "web.containers[2].port", None, "2 items"),
        ("a.yaml", CHART, "web", None, "mapping"),
        ("a.yaml", CHART, "web..port", None, "character 4"),
        ("a.yaml", MANIFESTS, "replicas", None, "several documents"),
        ("a.yaml", "", "a", None, "no 'a'"),
        ("a.yaml", "a: &a [*a]", "a", None, "alias"),
        ("a.yaml", "a:\n\tb: 1", "a", None, "tabs"),
        ("a.json", '{"a": 1} /* ', "a", None, "never closed"),
        ("a.json", "[,]", "[0]", None, "not valid JSON"),
        ("a.ini", "[s]\na = 1\n  b = 2", "s.a", None, "indented"),
        ("a.ini", "[s]\na = 1\n[t\na = 2", "s.a", None, "heading"),
        ("a.ini", "[s]\na = x ; y", "s.a", None, "comment"),
        ("a.ini", "[s]\na = %(b)s", "s.a", None, "variable"),
        (".env", "A=${B:-5}", "A", None, "variable"),
        (".env", "<<<<<<< HEAD\nA=1\n=======\nA=2\n", "A", None, "merge conflict"),
        ("a.properties", "a=5 # why", "a", None, "comment"),
        ("a.toml", "a\xa0= 1", "a", None, "no-break space"),
        ("a.json", "```json\n{}\n```", "a", None, "Markdown fence"),
        ("a.go", "a = 1", "a", None, "pattern"),
    ],
)
def test_what_is_ambiguous_or_absent_is_refused_with_its_cause(path, text, key, unit, cause):
    message = read(path, text, key, unit=unit).message
    assert cause in message and message.startswith(path) and key in message


@pytest.mark.parametrize(
    ("path", "text", "key", "cause"),
    [
        (".env", "DB_PASSWORD=hunter2hunter2", "DB_PASSWORD", "secret"),
        (".env", "URL=postgres://app:hunter2@db/app", "URL", "secret"),
        ("a.yaml", "env: [{name: API_TOKEN, value: hunter2hunter2}]", "env[name=API_TOKEN].value", "secret"),
        ("a.yaml", "env: [{name: API_TOKEN, value: hunter2hunter2}]", "env[0].value", "secret"),
        ("a.yaml", "password: {value: hunter2}", "password.value", "secret"),
        ("a.toml", "passwords = 1\npassword = ['hunter2']", "password[0]", "secret"),
        ("a.yaml", "- {password: hunter2, id: 1}", "[password=hunter].id", "selects by"),
        ("a.properties", "ghp_hunter2hunter2", "ghp_hunte", "There is no"),
        ("a.yaml", "a: *hunter2", "a", "alias"),
        ("a.yaml", 'a: "hunter2\\q"', "a", "not valid"),
        ("a.json", '{"a": hunter2}', "a", "not valid"),
        ("a.toml", "[hunter2]\n[hunter2]", "a", "not valid"),
        ("a.ini", "hunter2\n  b", "a", "not valid"),
        (".env", 'A="hunter2', "A", "not a valid"),
        ("a.properties", "a=\\uhunter2", "a", "not a valid"),
    ],
)
def test_no_refusal_shows_a_secret(path, text, key, cause):
    for is_text in (False, True):
        message = read(path, text, key, is_text=is_text).message
        assert cause in message and "hunter2" not in message


def test_a_setting_about_secrets_is_no_secret():
    assert read("a.yaml", "password: {min_length: 8}", "password.min_length").value == 8


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("a.yaml", BOMB, "aliases"),
        ("a.properties", "a=\\\n" * 100_000, "500 lines"),
        ("a.ini", "a" + " " * 100_000 + "b", "spaces"),
        (".env", "a=1" + " " * 100_000 + "b", "spaces"),
        ("a.yaml", "[" * 100_000, "nested"),
        ("a.json", "[" * 100_000, "nested"),
        ("a.toml", "a = " + "[" * 100_000, "nested"),
        ("a.toml", "a." * 100_000 + "a = 1", "nested"),
        ("a.yaml", "#" * (MOST_TRACKED_BYTES + 1), "2 MiB"),
        ("a.yaml", "a: " + "x" * 1001, "1,000 characters"),
    ],
    ids=lambda value: value[:12],
)
def test_limits(path, text, cause):
    assert cause in read(path, text, "a").message


def test_one_bad_key_spoils_no_other():
    bad, good = read_values("a.yaml", b"a: no\nb: 1", [ValueQuery("a", "a"), ValueQuery("b", "b")])
    assert (bad.line, good.value) == (1, 1)


NOISE = st.recursive(
    st.text("ab\"'\\/*#,:=[]{} \n", max_size=6) | st.integers(0, 9) | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab.#=[\"' ", max_size=3), inner, max_size=3),
    max_leaves=8,
)


def toml_value(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(name)} = {toml_value(item)}" for name, item in value.items()) + "}"
    return (
        "[\n" + "".join(f"{toml_value(x)}, # ]\n" for x in value) + "]"
        if isinstance(value, list)
        else json.dumps(value)
    )


@settings(max_examples=60, derandomize=True, deadline=None)
@given(NOISE, NOISE)
def test_the_line_is_right_whatever_stands_around_it(before, after):
    document = {"before": before, "list": [after, 4242, before]}
    toml = "".join(f"{name} = {toml_value(value)}\n" for name, value in document.items())
    assert tomllib.loads(toml) == document
    for path, text in {"a.json": json.dumps(document, indent=1), "a.yaml": yaml.dump(document), "a.toml": toml}.items():
        assert read(path, text, "list[1]") == ValueReading("v", 4242, text[: text.index("4242")].count("\n") + 1)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text("a1=:-[]{}\"'\\#&*!<|, \t\n\0", max_size=14))
def test_any_text_gives_a_reading_or_a_refusal(text):
    for path in ("a.yaml", "a.json", "a.toml", ".env", "a.ini", "a.properties"):
        result = read(path, text, "a")
        assert isinstance(result, ValueReading) or result.message.startswith(path)


SETTINGS = """\
import os
from dataclasses import dataclass, field
from .base import OTHER
MINUTE = 60
A, B = 1, 2 * MINUTE
DATABASES = {"default": {"PASSWORD": os.environ["P"],
    "AGE": 5 * MINUTE, "ports": [1, 2]}}
OPTIONS = dict(share=1 / 3, on=True, wait="30s")
MERGED = {"a": 1, **OTHER, "b": 2}
class Plain:
    base = 2
    timeout = base * MINUTE
@dataclass
class Settings:
    timeout: int = 30
    retries: int = field(default=3)
"""


@pytest.mark.parametrize(
    ("key", "value", "line"),
    [
        ("B", 120, 5),
        ("DATABASES.default.AGE", 300, 7),
        ("DATABASES.default.ports[1]", 2, 7),
        ("OPTIONS.share", Fraction(1, 3), 8),
        ("OPTIONS.on", True, 8),
        ("MERGED.b", 2, 9),
        ("Plain.timeout", 120, 12),
        ("Settings.timeout", 30, 15),
        ("Settings.retries", 3, 16),
    ],
)
def test_python_settings_are_folded(key, value, line):
    assert read("settings.py", SETTINGS, key) == ValueReading("v", value, line)


@pytest.mark.parametrize(
    ("more", "key", "cause"),
    [
        ("", "DATABASES.default.PASSWORD", "environment"),
        ("", "MERGED.a", "may replace"),
        ("", "OTHER", "import"),
        ("", "MINUTES", "Did you mean 'MINUTE'"),
        ("N = int(os.getenv('N', 5))", "N", "environment"),
        ("import random\nN = random.randint(1, 5)", "N", "not a constant"),
        ("N = int(0.29 * 100)", "N", "rounded"),
        ("N = 9 ** 9 ** 9", "N", "not a constant"),
        ("API_KEY = 'hunter2hunter2'", "API_KEY", "secret"),
        ("if os.name:\n    MINUTE = 1", "B", "more than once"),
        ("def f():\n    global MINUTE\n    MINUTE = 1", "Plain.timeout", "rebound"),
        ("from .local import *", "MINUTE", "import *"),
        ("DATABASES['default']['AGE'] = 0", "DATABASES.default.AGE", "may change"),
        ("DATABASES.update(OTHER)", "DATABASES.default.AGE", "may change"),
        ("L = [1]\nL.append(2)\nN = len(L)", "N", "may change"),
        ("Settings.timeout = 1", "Settings.timeout", "may rebind"),
        ("hunter2(", "MINUTE", "not valid Python"),
    ],
)
def test_a_python_setting_that_is_not_constant_is_refused(more, key, cause):
    message = read("settings.py", SETTINGS + more, key).message
    assert cause in message and "hunter2" not in message
