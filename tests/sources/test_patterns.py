"""Reading a tracked value from any language by a line pattern."""

from fractions import Fraction

import pytest

from logic_actors.sources.readings import ValueQuery, ValueReading
from logic_actors.sources.values import read_values


def read(path, text, pattern, **options):
    return read_values(path, text.encode(), [ValueQuery("v", pattern=pattern, **options)])[0]


@pytest.mark.parametrize(
    ("path", "text", "pattern", "value", "line"),
    [
        ("a.ts", "// const N = 1;\n  const  N=2 * 5 ; // each", "const N = {};", 10, 2),
        ("a.ts", "/*\nconst N = 1;\n*/\nconst s = `\nconst N = 2;\n`;\nconst N = 3;", "const N = {};", 3, 7),
        ("a.js", "const glob = '/*';\nconst N = 5 /* x */ * 2;\n// */", "const N = {};", 10, 2),
        ("a.js", "const URL = 'http://a/#b'; // c", "const URL = {};", "http://a/#b", 1),
        ("a.js", "n = 1\nif (a)\nn == 2", "n = {}", 1, 1),
        ("a.c", "#if 0\n#define N 1\n#endif\n#define N (1 << 4) /* x */\n#define N_MAX 2", "#define N {}", 16, 4),
        ("A.java", "long T = 30L * 24 * 3600 * 1000;", "long T = {};", 2_592_000_000, 1),
        ("A.java", "float F = 1 / 4f;", "float F = {};", Fraction(1, 4), 1),
        ("a.rs", "const N: usize = 1_024usize / 2;", "const N: usize = {};", 512, 1),
        ("a.go", "\tTimeout = 30 * time.Second // x", "Timeout = {} * time.Second", 30, 1),
        ("a.rb", "=begin\nN = 1\n=end\nN = 2 # x", "N = {}", 2, 4),
        ("a.sql", "-- SET n = 1;\nSET n = 2; -- x", "SET n = {};", 2, 2),
        ("a.sh", "cat <<E\nN=1\nE\nN=2", "N={}", 2, 4),
        ("pom.xml", "<!--\n<n>1</n>\n-->\n<n>2</n> <!-- x -->", "<n>{}</n>", 2, 4),
        ("a.xml", '<pool max="20"/>', '<pool max="{}"/>', 20, 1),
        ("Dockerfile", "FROM a\nENV N=4", "ENV N={}", 4, 2),
        ("site.conf", "include a/*.conf;\n# n 1;\nn-max 2;\nn 3; # x", "n {};", 3, 4),
        ("haproxy.cfg", "  maxconn 100 # x", "maxconn {}", 100, 1),
        ("a.conf", "size 10m;", "size {}m;", 10, 1),
        ("a.yaml", "a:\n  n: 1 # web\nb:\n  n: 2 # jobs", "n: {} # jobs", 2, 4),
    ],
)
def test_a_pattern_reads_the_one_line_of_code(path, text, pattern, value, line):
    reading = read(path, text, pattern)
    assert reading == ValueReading("v", value, line) and type(reading.value) is type(value)


def test_units_and_words():
    assert read("nginx.conf", "timeout 1m;", "timeout {};", unit="s").value == 60
    assert read("nginx.conf", "gzip on;", "gzip {};", is_text=True).value == "on"
    assert "variable" in read("a.ts", "mode = FAST;", "mode = {};", is_text=True).message


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("7 / 2", "remainder"),
        ("010", "octal"),
        ("2 ^ 3", "disagree"),
        ("-7 % 2", "disagree"),
        ("1 << 2 + 1", "disagree"),
        ("1 / 0", "disagree"),
        ("9 ** 9 ** 9", "disagree"),
        ("30 * 24 * 3600 * 1000", "overflow"),
        ("8000-9000", "range"),
        ("LIMIT", "variable"),
        ("5 * LIMIT", "variable"),
        ("5; n = 6", "not a literal"),
        ('"a" + "b"', "several parts"),
        ('"${N}"', "variable"),
    ],
)
def test_a_value_that_languages_read_differently_is_refused(value, cause):
    assert cause in read("A.java", f"n = {value};", "n = {};").message


@pytest.mark.parametrize(
    ("path", "text", "pattern", "cause"),
    [
        ("a.ts", "n = 1;\nn = f();", "n = {};", "lines 1 and 2"),
        ("a.ts", "/*\nn = 1;\n*/", "n = {};", "Line 2 would"),
        ("a.conf", "/*\nn = 1;\n*/", "n = {};", "Line 2 would"),
        ("a.ts", "export n = 1;", "n = {};", "whole line"),
        ("a.ts", "n = 5\n  * 2", "n = {}", "next line"),
        ("a.py", "n = 10 // 2", "n = {}", "disagree"),
        ("a.go", "n = 1 + 2 * time.Second", "n = {} * time.Second", "sum"),
        ("a.ts", "n = 1", "n = 1", "{} once"),
        ("a.ts", 'const password: string = "hunter2";', "const password: string = {};", "secret"),
        ("a.ts", 'u = "redis://a:hunter2@b";', 'u = "redis://a:{}@b";', "secret"),
        ("redis.conf", "requirepass hunter2", "requirepass {}", "secret"),
    ],
)
def test_refusals_name_the_cause_and_not_the_value(path, text, pattern, cause):
    message = read(path, text, pattern).message
    assert cause in message and "hunter2" not in message
