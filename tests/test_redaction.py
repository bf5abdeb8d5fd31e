"""Fake secrets are built from pieces, so that scanners do not flag the repository."""

import json
import random
import string

import pytest

from logic_actors.redaction import REDACTED, mask, mask_transcript

BODY = "q7Zx" + "K2mP9vLw4RtB8nYc3HdJ6sFg1AeU5oXi0TbN"
HEX = "9f8e7d6c5b4a3921" * 2
WORD = "hunter" + "2go"
PEM = "-----BEGIN RSA " + "PRIVATE KEY-----"
PREFIXES = "sk- sk_live_ sk_test_ rk_live_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- AKIA xoxb- AIza ya29. xai- gsk_"

SECRETS = [
    *[(f"log in with {prefix}{BODY}, then push", BODY) for prefix in PREFIXES.split()],
    *[(f"({prefix}{BODY})", BODY) for prefix in ("hf_", "r8_", "pplx-", "npm_", "pypi-Ag", "sq0atp-", "key-")],
    *[(f"use {prefix}{HEX}", HEX) for prefix in ("dapi", "dop_v1_", "shpat_")],
    ("ASIA" + BODY.upper()[:16], BODY.upper()[:16]),
    (f"SG.{BODY[:22]}.{BODY}", BODY[:22]),
    (f"M{BODY[:23]}.{BODY[:6]}.{BODY}", BODY),
    (f"https://api.telegram.org/bot123456789:AA{BODY}/getMe", BODY),
    ("https://hooks.slack" + f".com/services/T000/B000/{BODY}", BODY),
    (f"eyJ{BODY}.eyJ{BODY}.{BODY}", BODY),
    (f"{PEM}\n{BODY}\n{PEM.replace('BEGIN', 'END')}", BODY),
    (f"{PEM}\n{BODY}", BODY),
    (f"line\\nghp_{BODY}", BODY),
    (f"curl -H 'Authorization: Bearer {WORD}' host", WORD),
    (f'{{"Authorization": "Basic {BODY}=="', BODY),
    (f"send Bearer {BODY}", BODY),
    (f"postgres://app:{WORD}@db/app", WORD),
    (f"redis://:p@{WORD}@cache:6379", WORD),
    (f"amqp://app:a/{WORD}@queue", WORD),
    (f"mysql -u root -p{WORD} shop", WORD),
    (f"mysqldump -p'a {WORD}' shop", WORD),
    (f"sshpass -p {WORD} ssh host", WORD),
    (f"curl -s -u ada:{WORD} host", WORD),
    (f"AWS secret access key {BODY}", BODY),
    (f"aws_secret_access_key = {BODY[:20]}/{BODY[21:]}", BODY[21:]),
    ("password=swordfish", "swordfish"),
    ("password=supersecret", "supersecret"),
    ("PGPASSWORD=1234 psql", "1234"),
    ("password=pa&ss;wo,xy", "xy"),
    ("password=$uper$ecret", "ecret"),
    ("password=mötley·crüe", "crüe"),
    ('db_password = "correct horse battery"', "horse"),
    ("{'password': 'swordfish'}", "swordfish"),
    ('password="never closed', "never"),
    ('-d "{\\"password\\":\\"swordfish\\"}"', "swordfish"),
    ("env['DB_PASSWORD'] = 'swordfish'", "swordfish"),
    (f"Password: {WORD}", WORD),
    (f"The admin password is {WORD}.", WORD),
    (f"login --password {WORD}", WORD),
    (f"Server=db;Uid=sa;Pwd={WORD};", WORD),
    (f"DB_PASS={WORD}", WORD),
    (f"https://host/path?access_token={WORD}&page=2", WORD),
    (f"X-Api-Key: {HEX}", HEX),
    (f"token: $A,password={WORD}", WORD),
    ("clientSecret=swordfish", "swordfish"),
    ("db:\n  password: swordfish\n  host: db", "swordfish"),
    ("POSTGRES_PASSWORD: swordfish", "swordfish"),
    (f"export MAPS_KEY={HEX}", HEX),
    (f"docker login -u ada -p {WORD} registry", WORD),
    (f"git clone https://{HEX}@host/team/repo", HEX),
    ("fetch with credentials: 'swordfish'", "swordfish"),
    (f"pad_token={WORD}", WORD),
    ("api_token=my_secret_token", "my_secret"),
    ("AUTH_TOKEN=staging_token", "staging"),
    ("password = correct_horse_battery", "horse"),
    ("password = my_password", "my_"),
    ("password = Summer(2024)!", "Summer"),
    ("connect(user=app, password=swordfish)", "swordfish"),
    (f"self.password = my_{WORD}", WORD),
    (f"f(token=next_token,password={WORD})", WORD),
    ("mysql needs gcc -pthread, then log in with -pswordfish", "swordfish"),
    ("mysql -pthread2024", "2024"),
    ("mysql -u make -pswordfish", "swordfish"),
    ("Reach mysql over ssh as root -pswordfish", "swordfish"),
    (f"Reach mysql over ssh -p{WORD}", WORD),
    ("password = await swordfish", "await"),
    ("'password' => swordfish", "swordfish"),
    (f"login(password=b'{WORD}')", WORD),
    (f'api_key=r"{WORD}"', WORD),
    (f"password=SecretStr('{WORD}')", WORD),
    ("password = k3.Lp(x7", "k3"),
    ("user[password]=swordfish", "swordfish"),
]

PROSE = [
    "route: longer prompts | observation: cut off | claim: token_count >= 5",
    'claim: password == "" or token != old_token',
    "max_tokens=4096, token=5, pass=3 fail=0, PWD=/srv/shop, bypass=enabled",
    "tests/test_auth.py::test_password_reset_token_expires_after_24h passes",
    "tests/test_token::test_refresh2_twice and auth::token::parse_v2",
    "Reset the password: it expires monthly. The password is bcrypt-hashed; the token is base64url encoded.",
    "The token is `expired` and the secret is stored in Vault",
    "Send Authorization: Bearer token on every call; Bearer authentication-scheme only",
    "Authorization: Bearer $TOKEN",
    "password=$DB_PASSWORD password=${PW} password=<yours> password=… password=None",
    "connect(password=settings.db_password, token=os.environ['T'], api_key=read_key())",
    "postgres://app:${PASSWORD}@db/app and http://localhost:4873/@scope/name and git@host:team/repo",
    "mysql -u root -p shop; mkdir -pv build; mysql --port 3306",
    "task-runner, risk-assessment, sk-learn-style, ASIA-PACIFIC, key-value-store, npm_config_cache, hf_hub_download",
    "private_key=/etc/ssl/shop.pem and unexpected token: identifier",
    "All tests pass: `LoginSuite2` and 'oauth2_flow'. Expired token: test_refresh_after_24h, password: tests/a2.py",
    "Tests pass: AuthSuite2024",
    "Reset password: failed\npassword: required\npassword: SecretStr\npassword: string",
    "CACHE_KEY=user_profile_v2, SORT_KEY=createdAtDescendingOrder, docker run -p 8080:80, https://ada@host/repo",
    "Fixed in 3f786850e387550fdab836ed7e6dc881de23001b",
    "fetch(url, {credentials: 'include'}) works, and credentials: \"same-origin\" does not",
    "Set pad_token=eos_token, or tokenizer.pad_token = tokenizer.eos_token, or mask_token='[MASK]'",
    "credentials = base64.b64encode(pair), private_key = Ed25519PrivateKey.generate()",
    "client_id=client_id, client_secret=client_secret, and listeners[token] = listener",
    "list(next_token=next_token), login(password=password), Client(api_key=settings.openai, secret=appSecret)",
    "self.password = db_password; page['NextToken'] = next_marker; token = Token(kind); token = token.next",
    "The mysql driver needs gcc -O2 -pthread -pedantic. docker run mysql -p3306:3306, for mysql find . -print",
    "mysql is slow: go test -parallel 4; for mysql use java -jar a.jar -port 1; mysql dump: tar -pxvf a.tar",
    "password = await prompt(); token = cached or fetch(); token=uuid4().hex, let token = &self.tokens[i];",
    "private_key: Ed25519PrivateKey, and password => password.length > 8",
    "数据库备份在夜间运行",
]


@pytest.mark.parametrize(("text", "secret"), SECRETS, ids=range(len(SECRETS)))
@pytest.mark.parametrize("masker", [mask, mask_transcript])
def test_a_secret_is_hidden_once(masker, text, secret):
    masked, count = masker(text)
    assert secret not in masked
    assert count == masked.count(REDACTED) == 1
    assert masker(masked) == (masked, 0)


@pytest.mark.parametrize("text", PROSE)
def test_prose_is_left_alone(text):
    assert mask(text) == (text, 0)


def test_what_surrounds_a_secret_stays():
    assert mask(f"psql postgres://app:{WORD}@db/app")[0] == "psql postgres://app:[REDACTED]@db/app"
    assert mask(f"(password={WORD}), ?token={WORD}&page=2")[0] == "(password=[REDACTED]), ?token=[REDACTED]&page=2"
    assert mask(f"route: password='{WORD}' | observation: no")[0] == "route: password='[REDACTED]' | observation: no"


def test_any_json_value_is_masked_in_a_copy():
    value = {"list": [f"ghp_{BODY}", 3, None, True], "password": "swordfish", f"ghp_{BODY}": {"token": 5}}
    before = json.dumps(value)
    assert mask(value) == ({"list": [REDACTED, 3, None, True], "password": REDACTED, REDACTED: {"token": 5}}, 3)
    assert json.dumps(value) == before


def test_a_list_sent_as_json_text_still_parses():
    masked, count = mask(json.dumps([f'password="{WORD}"', f"{PEM}\n{BODY}", "kept"]))
    assert (json.loads(masked), count) == (['password="[REDACTED]"', REDACTED, "kept"], 2)


def test_deep_nesting_is_no_obstacle():
    value = [f"ghp_{BODY}"]
    for _ in range(5000):
        value = [value]
    assert mask(value)[1] == 1
    assert mask("[" * 100_000)[1] == 0


def test_transcripts_lose_random_words_and_header_values():
    for text in (f"export X={BODY}", f"got {HEX}", "Authorization: letmein", "Cookie: sid=abc; theme=dark"):
        assert mask(text)[1] == 0
        assert mask_transcript(text)[1] == 1, text
    chance = random.Random(1)
    keys = ["".join(chance.choices(string.ascii_letters + string.digits, k=32)) for _ in range(500)]
    assert sum(mask_transcript(key)[1] for key in keys) >= 480


@pytest.mark.parametrize(
    "text",
    [
        "test_refund_is_idempotent_after_3_retries AbstractSingletonProxyFactoryBean XMLHttpRequestEventTarget",
        f"/var/cache/{HEX}/index.js https://host/files/{BODY} github.com/golang/protobuf/v2/ptypes",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "rollout-2026-03-01T10-00-00-0199a213-81c0-7800-8aa1-bbab2a035a53",
        "x86_64-unknown-linux-gnu 20260301120000_add_users ======================== ERR_SSL_PROTOCOL_ERROR",
    ],
)
def test_transcripts_keep_names_paths_and_commits(text):
    assert mask_transcript(text) == (text, 0)


def test_a_second_pass_changes_nothing():
    chance = random.Random(2)
    parts = [*PREFIXES.split(), BODY, HEX, WORD, PEM, REDACTED, *"=:@/\"'`\\ \n.,&[]{}$-", " ", " is ", "://", "eyJ"]
    parts += ["password", "token", "password=", "--password ", "mysql -p", "Authorization: ", "Bearer ", "curl -u a:"]
    for _ in range(3000):
        text = "".join(chance.choices(parts, k=chance.randint(1, 12)))
        for masker in (mask, mask_transcript):
            masked, _ = masker(text)
            assert masker(masked) == (masked, 0), text


@pytest.mark.parametrize(
    "unit", ["a", "eyJ", "eyJaaaaaa-", "://a:", "token=$", "token:", 'token:"', "mysql ", PEM, "SG.", "1", " ", "a."]
)
def test_repetitive_text_is_read_to_its_end(unit):
    """A quadratic pattern would take minutes on each of these."""
    text = unit * (100_000 // len(unit)) + f"\n-----END \nghp_{BODY}"
    assert BODY not in mask_transcript(text)[0]
