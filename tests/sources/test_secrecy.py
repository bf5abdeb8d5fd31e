"""A right guess at part of a secret gets the same refusal as a wrong one."""

import pytest

from logic_actors.sources.file_edits import FileEdit, edited
from logic_actors.sources.readings import ReadError, SourceRefusal, ValueQuery
from logic_actors.sources.values import read_values

KEY = "-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEAu1SU1LfVLPHCozMx\nVTLw7on\n-----END RSA PRIVATE KEY-----"
PAIR = "env:\n- name: DB_PASSWORD\n  value: hunter2hunter2\n"


def read(path, text, **where):
    return read_values(path, text.encode(), [ValueQuery("v", is_text=True, **where)])[0]


@pytest.mark.parametrize(
    ("path", "text", "right", "wrong"),
    [
        (".env", "DB_PASSWORD=hunter2hunter2", "{}hunter2", "{}hunter3"),
        (".env", "# DB_PASSWORD=hunter2hunter2", "{}hunter2", "{}hunter3"),
        (".env", "PIN_SECRET=8a37b49201", "PIN_SECRET=8{}", "PIN_SECRET=9{}"),
        (".env", "URL=postgres://u:hunter2hunter2@h/db", "URL=postgres://u:h{}", "URL=postgres://u:x{}"),
        ("a.ts", 'const apiKey = "hunter2hunter2";', 'const apiKey = "h{}";', 'const apiKey = "x{}";'),
        ("key.pem", KEY, "VT{}", "XT{}"),
        ("a.yaml", PAIR, "value: h{}", "value: x{}"),
    ],
)
def test_a_pattern_cannot_confirm_a_guess(path, text, right, wrong):
    assert len({read(path, text, pattern=guess).message.replace(guess, "") for guess in (right, wrong)}) == 1


def test_a_value_is_secret_by_the_name_beside_it_and_cannot_select_an_item():
    assert "secret" in read("a.yaml", PAIR, pattern="value: {}").message
    assert isinstance(read("a.yaml", "- {password: hunter2x, port: 5}", key="[password=hunter2x].port"), SourceRefusal)


def test_an_edit_cannot_take_the_name_from_beside_a_secret():
    with pytest.raises(ReadError, match="uncover a secret"):
        edited(PAIR.encode(), [FileEdit("a.yaml", "DB_PASSWORD", "POOL")])


def test_a_secret_in_a_comment_hides_no_value():
    assert read("a.conf", "pool = 5  # password=hunter2hunter2", pattern="pool = {}").value == "5"


def test_a_selector_cannot_confirm_a_guess():
    guesses = ("hunter2hunter2", "hunter3hunter3")
    assert len({read("a.yaml", PAIR, key=f"env[value={each}].name").message.replace(each, "") for each in guesses}) == 1
    assert read("a.yaml", "env: [{name: MODE, value: fast}]", key="env[value=fast].name").value == "MODE"


@pytest.mark.parametrize(
    ("path", "text", "where"),
    [
        (".env", "PIN_SECRET=83749201", {"key": "PIN_SECRET"}),
        (".env", "SIM_PIN=4711", {"pattern": "SIM_PIN={}"}),
        ("a.json", '{"adminPin": 471100}', {"key": "adminPin"}),
        ("a.yaml", "passwords: [hunter2hunter2]", {"key": "passwords[0]"}),
        ("a.yaml", "secrets:\n  db: {main: hunter2}", {"key": "secrets.db.main"}),
        ("a.yaml", "secrets:\n  db:\n    main: hunter2", {"pattern": "main: {}"}),
        ("a.yaml", "kind: Secret\nstringData: {db: hunter2}", {"key": "stringData.db"}),
        ("a.ini", "[credentials]\ndb = hunter2", {"pattern": "db = {}"}),
        ("a.properties", "app.secrets.db=hunter2", {"key": "app.secrets.db"}),
        (".secrets.toml", "db = 'hunter2'", {"key": "db"}),
        ("a.yaml", "password: &p hunter2\ndb: *p", {"key": "db"}),
        ("a.yaml", "db: &p hunter2\nenv: [{name: DB_PASSWORD, value: *p}]", {"key": "db"}),
        ("a.py", "PASSWORD = 'hunter2'\nDB = 'app:' + PASSWORD", {"key": "DB"}),
    ],
)
def test_a_value_is_secret_by_any_name_that_it_stands_under(path, text, where):
    assert "looks like a secret" in read(path, text, **where).message


@pytest.mark.parametrize("value", ["86400", "0.12345", "1h30m0s", "false", "vault"])
def test_the_settings_of_secrets_can_be_read(value):
    assert read("a.yaml", f"a: &a {value}\nsecrets: {{b: *a}}", key="secrets.b").value == value


@pytest.mark.parametrize("line", ["MAX_TOKEN=100000", "SECRET_TTL=86400", "LED_PIN=13", "SPIN=10000"])
def test_a_count_is_no_secret(line):
    name, value = line.split("=")
    assert read(".env", line, key=name).value == value
