"""Replaces secrets with `[REDACTED]` before text is written anywhere.

Every pattern starts at a fixed word or at the edge of a run, and takes what follows possessively or up to a bound, so
the cost is linear whatever the text. A second pass changes nothing.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

REDACTED = "[REDACTED]"
_MOST_PASSES = 8
_SHORT_VALUE = 100

# The start of a word, also after an escape such as `\n` in text that was once JSON.
_EDGE = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_RUN_EDGE = r"(?:(?<![\w-])|(?<=\\[nrt]))"
_QUOTED = r"""\\"[^"\\\n]{1,1024}+\\"|"(?:[^"\\\n]|\\.){1,1024}+"|'[^'\n]{1,1024}+'|`[^`\n]{1,1024}+`"""
# What may stand between a label and its quoted value, as in `b"..."` and `SecretStr("...")`.
_BEFORE_QUOTE = r"""(?:(?:Secret[A-Za-z]{0,10}\()?(?:[bfru]|br|rb)?(?="[^\s",]|'[^\s',]))?"""
_VALUE = rf"""{_BEFORE_QUOTE}(?P<secret>{_QUOTED}|(?:\\?["'])?(?:[^\s"'`\\&]|\\(?![nrt"'])|&(?!\w{{1,30}}=))++)"""
_PASSWORD = r"pass(?:word|wd|phrase)"
_CREDENTIAL = (
    r"secret|token|pwd|(?<=[_.])pass|(?<![a-z])pass(?==)|credentials?"
    r"|(?:api|access|secret|private|signing|encryption|auth|master|account|license)[_ -]?key(?:_base)?"
)
_LABEL = re.compile(rf"(?:{_PASSWORD}|{_CREDENTIAL})\Z", re.I)
_STAND_IN = re.compile(
    rf"""\$[A-Z_][A-Z0-9_]*|\$[({{].*|\{{.*|<[^>]*>?|%\w+%|%s|[*.…?]+|(?i:none|null|nil|true|false|undefined|str|string)
    |\[(?:PAD|UNK|CLS|SEP|MASK)\]                       # a tokenizer's special token
    |\$[a-z_]*(?:{_PASSWORD}|secret|token|key)          # a variable
    |(?:&self\.)?[a-z_][A-Za-z_.]*[(\[].*               # a call or a lookup
    |[a-z_][\w.]*\(\)\.[a-z_]+\(?                       # what a call returns
    |(?:[A-Za-z_]+\.)+(?i:[a-z_]*(?:{_PASSWORD}|secret|token|key))  # an attribute
    """,
    re.X,
)
_TEST_NAME = re.compile(r"tests?/|test_[a-z0-9]+_|test_\w+\.py")
# What a form, a schema or a report says of a password, where a configuration file would give one.
_DESCRIPTION = re.compile(r"[a-z]+(?:ed|ing)|optional|invalid|incorrect|unknown|[bs]crypt|\w+Str(?:ing)?|varchar", re.I)
_ALGORITHM = re.compile(
    r"sha-?\d|md5|argon2|base\d\d|pbkdf2|utf-?\d|aes-?\d|[hre]s256|(?:ed|x)25519|oauth2|uuid|\d+-?[a-z]+\Z", re.I
)


# The Fetch standard's values for `credentials`.
_CREDENTIAL_MODES = ("include", "omit", "same-origin")
_NAME = re.compile(r"[A-Za-z_]+(?:\.[A-Za-z_]+)*")
_COMPOUND = re.compile(r"[_.]|[a-z][A-Z]")
# What stands before a label in code and in no configuration file: an open call, an object's attribute, or a subscript.
_CODE_BEFORE = re.compile(r"""(?:\w\([^();]*|\b(?:self|this|cls)\.\w*|\w\[["']?\w*)\Z""")
_LOOKED_BACK = 120
# Whole options of other programs that start with `-p`: a compiler's, those of `find` and `mkdir`, and a port mapping.
_OTHER_OPTION = r"(?:threads?|edantic(?:-errors)?|ipe|ie|g|v|rint[0f]?|rune|ath|erm|\d+:\d+)[.,:)`'\"]{0,3}(?!\S)"
# A `-p` among the arguments of one of these programs is its option, even if "mysql" came before.
_OTHER_PROGRAM = re.compile(
    r"(?<!\S)[^\s-]\S* `?(?:[gc]?cc|[gc]\+\+|clang(?:\+\+)?|c?make|ld|javac?|mvn|gradle|go (?:test|build)|cargo|pytest"
    r"|cp|tar|rsync|mkdir|find|ls|ps|patch|grep|perl|ssh|scp|netstat|ffmpeg|openssl)"
    r"(?: -[^p\s]\S*| \S+[./]\w\S*){0,6} -p\Z"
)
_EXPRESSION = re.compile(
    r"(?:await|new|yield|[a-z_]+ (?:or|\|\||\?\?)) [A-Za-z_][\w.]*\(|(?:[A-Za-z_]\w*\.)+[a-z][a-z0-9_]{3,}\("
)


def _is_mixed(word: str) -> bool:
    """Whether the word has both letters and digits, as few words of prose do."""
    return any(map(str.isdigit, word)) and any(map(str.isalpha, word)) and not _ALGORITHM.match(word)


def _is_secret(label: str, link: str, value: str, quoted: bool) -> bool:
    """Whether `value` is a secret, given the `label` before it and the `link` (`=`, `:`, `is` or none) between them."""
    if not value or value.startswith(REDACTED[:-1]) or _STAND_IN.fullmatch(value):
        return False
    label = label.lower()
    if label.startswith("credential") and value in _CREDENTIAL_MODES:
        return False
    assigned = quoted or "=" in link
    if not assigned and _TEST_NAME.match(value):
        return False
    if re.fullmatch(_PASSWORD, label):
        if assigned:
            return True
        symbols = link == ":" and (value.isdigit() or any(sign in value for sign in "!@#$%^&*"))
        return len(value) >= 6 and (_is_mixed(value) or symbols)
    # The other labels also name counts, files and parts of a grammar: `pass=3`, `PWD=/srv`, `token: identifier`.
    if len(value) < 6 or value.startswith(("/", "~/", "./", "http://", "https://")):
        return False
    if assigned:
        return len(value) >= 12 or not value.isdigit()
    return len(value) >= 8 and _is_mixed(value) and "/" not in value[:8]


def _is_code(match: re.Match[str], value: str) -> bool:
    """Whether an unquoted value is a variable or a call. A name could be a passphrase, so its setting must show it."""
    name, label, start = _NAME.match(value), match["label"], match.start("secret")
    is_spaced = match["link"].startswith((" ", "\t")) and "=" in match["link"]
    if is_spaced and _EXPRESSION.match(match.string, start, start + _LOOKED_BACK):
        return True
    # What follows a comma may be the rest of a secret, or the next label.
    if any(map(str.isdigit, value.partition("(")[0])):
        return False
    if "=>" in match["link"] and value.startswith(f"{label}."):  # an arrow function's parameter
        return True
    if name is None or value[name.end() :][:1] not in ("", "(", "[", ",", ")"):
        return False
    if value[name.end() :].startswith(("(", "[")):
        return is_spaced and not value[name.end() + 1 :][:1].isdigit()
    before = match.string[max(match.start() - _LOOKED_BACK, 0) : match.start()]
    is_passed_on = name[0] == value and _COMPOUND.search(value) and (before + label).endswith(value)  # `a_b=a_b`
    if is_passed_on or (is_spaced and before.endswith("[")):
        return True
    if _CODE_BEFORE.search(before) and (_COMPOUND.search(name[0]) or _LABEL.fullmatch(name[0])):
        return True
    # People choose passwords and secrets such as `my_password`. Tokens and keys are issued, and never look like that.
    if label.isupper() or re.search("pass|pwd|secret", label + name[0], re.I):
        return False
    return bool(_LABEL.search(name[0].removesuffix("_id"))) or (is_spaced and "." in name[0])


def _hide_labelled(match: re.Match[str]) -> str | None:
    written, link = match["secret"], match["link"].strip().lower()
    quote = next((mark for mark in ('\\"', '"', "'", "`") if written.startswith(mark)), "")
    if quote and len(written) > 2 * len(quote) and written.endswith(quote):
        # Backticks in prose mark code, as in "the token is `expired`", and do not make a value of it.
        literal = quote != "`" and (link != "is" or match["label"].lower().startswith("pass"))
        secret = _is_secret(match["label"], link, written[len(quote) : -len(quote)], literal)
        return quote + REDACTED + quote if secret else None
    if written[len(quote) :].startswith(REDACTED):
        return None
    value = written[len(quote) :].rstrip(".,;:)]}")
    if not _is_secret(match["label"], link, value, quoted=False):
        return None
    if not quote and _is_code(match, value):
        return None
    return quote + REDACTED + written[len(quote) + len(value) :]


def _hide_setting(match: re.Match[str]) -> str | None:
    value = match["secret"]
    return None if _STAND_IN.fullmatch(value) or _DESCRIPTION.fullmatch(value) else REDACTED


def _hide_if_mixed(match: re.Match[str]) -> str | None:
    return REDACTED if _is_mixed(match["secret"]) else None


def _hide_unless_stand_in(match: re.Match[str]) -> str | None:
    value = match["secret"].strip("\"'")
    return None if REDACTED in value or _STAND_IN.fullmatch(value) else REDACTED


def _hide_option(match: re.Match[str]) -> str | None:
    command = match.string[match.start() : match.start("secret")]
    is_word = re.fullmatch(r"[a-z]{1,12}(?::[a-z]+)?[.,)]?", match["secret"])
    return None if is_word and _OTHER_PROGRAM.search(command) else _hide_unless_stand_in(match)


def _hide_unless_word(match: re.Match[str]) -> str | None:
    is_word = re.fullmatch(r"[A-Za-z][a-z]{0,18}(?:-[a-z]+)*|[A-Z_]+", match["secret"]) or _ALGORITHM.fullmatch(
        match["secret"]
    )
    return None if is_word else REDACTED


def _hide_random(match: re.Match[str]) -> str | None:
    word = match["secret"]
    if word is None or re.fullmatch(r"[0-9a-f]{40}", word):  # a URL, or a commit
        return None
    if "/" in word and "+" not in word and re.search(r"(?:^|/)[a-z_-]{3,}(?:/|$)", word):  # a path
        return None
    word = re.sub(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", "", word)  # a UUID names something
    if not re.search(r"[A-Za-z0-9+/]{12}", word) or sum(map(str.isalpha, word)) < 6:
        return None
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", word)
    size = sum(map(len, pieces))
    spoken = sum(
        len(piece)
        for piece in pieces
        if len(piece) >= 3 and not re.search(r"(?i)[^aeiouy0-9]{5}|^[^aeiouy0-9]+$|^[a-f]{1,4}$|^[0-9]{1,3}$", piece)
    )
    return REDACTED if size >= 18 and (size < 2.6 * len(pieces) or spoken < 0.5 * size) else None


@dataclass(frozen=True)
class _Rule:
    clues: tuple[str, ...]
    """Every match contains one of these lower-case strings. Finding them is far quicker than running the pattern."""
    pattern: re.Pattern[str]
    hide: Callable[[re.Match[str]], str | None]
    """What replaces the group `secret`, or None to leave it."""


def _rule(clues: str, pattern: str, hide: Callable[[re.Match[str]], str | None] = lambda _: REDACTED) -> _Rule:
    return _Rule(tuple(clues.split()) or ("",), re.compile(pattern, re.ASCII), hide)


_RULES = (
    _rule(
        "private",
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?!-----END )[\s\S])*+(?:-----END [A-Z0-9 ]{0,50}-{0,5})?)",
    ),
    _rule(
        "_live_ _test_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- sk- akia asia xox",
        _EDGE + r"(?P<secret>(?:[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|sk-(?!learn)|AKIA|xox[a-z]-)"
        r"[\w-]{6,}+|ASIA(?=[A-Z]{16}|[A-Z]{0,15}[0-9])[A-Z0-9]{6,}+)",
    ),
    _rule(
        "aiza ya29. xai- gsk_ hf_ r8_ pplx- dapi dop_v1_ npm_ pypi- sq0 sg. shp key- whsec_",
        _EDGE
        + r"(?P<secret>(?:AIza[\w-]{30}|ya29\.[\w.-]{19,}[\w-]|(?:xai-|gsk_|hf_|r8_|pplx-|npm_|whsec_)[A-Za-z0-9]{24}"
        r"|(?:dapi|dop_v1_|shp(?:at|ca|pa|ss)_)[0-9a-fA-F]{32}|key-[A-Za-z0-9]{32}|pypi-(?:Ag[\w-]{20}|[A-Za-z0-9]{32})"
        r"|sq0[a-z]{3}-[\w-]{20}|SG\.[\w-]{16,64}+\.[\w-]{16})[\w-]*+)",
    ),
    _rule("eyj", _RUN_EDGE + r"(?P<secret>eyJ[\w-]{6,}+\.[\w-]{2,}+\.[\w-]*+)"),
    _rule(
        ".", _EDGE + r"(?P<secret>[MNO](?=[\w-]{0,27}[0-9A-Z])[A-Za-z0-9]{22,27}+\.[\w-]{6}\.[\w-]{27,}+)"
    ),  # Discord
    _rule(":", r"(?<![0-9])(?P<secret>[0-9]{8,10}+:(?:AA[\w-]{30,}+|[\w-]{35}(?![\w-])))"),  # Telegram
    _rule("hooks.slack.com", r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<secret>[\w/-]{8,}+)"),
    _rule("/api/webhooks/", r"discord(?:app)?\.com/api/webhooks/(?P<secret>[\w/-]{20,}+)"),
    # A password may hold a raw `@` or `/`; `host:8080/@scope` is a port and a path.
    _rule(
        "://",
        r"""://[^\s:/"']{0,128}+:(?![0-9]{1,5}[/?#])(?P<secret>[^\s@"']{1,256}+(?:@[^\s/@"',]{0,64}+(?=@)){0,4})@""",
        _hide_unless_stand_in,
    ),
    _rule("://", r"https?://(?P<secret>[\w-]{20,256}+)@", _hide_if_mixed),  # a token in place of a user
    _rule(
        "mysql mariadb sshpass docker podman",
        rf"\b(?:(?:mysql|mariadb)[a-z-]{{0,12}}+(?: [^\n|;&]{{0,300}}?)? -p(?!{_OTHER_OPTION})|sshpass -p ?"
        r"|(?:docker|podman) login(?: [^\n|;&]{0,300}?)? -p ?)"
        rf"""(?P<secret>{_QUOTED}|[^\s"'`]++)""",
        _hide_option,
    ),
    _rule(
        "curl",
        r"""\bcurl(?: [^\n|;&]{0,300}?)? (?:-u ?|--user[ =])["']?[^\s:"']{1,128}+:(?P<secret>[^\s"'`]++)""",
        _hide_unless_stand_in,
    ),
    _rule(
        "authorization bearer",
        r"""(?i:authorization\\?["']?[ \t]{0,8}[:=][ \t]{0,8}\\?["']?"""
        r"(?:bearer|basic|token|digest|negotiate|bot|api-?key)"
        r"""|\bbearer(?= [\w.~+/-]{16}))[ \t]{1,8}(?P<secret>[\w~+/-]++(?:\.[\w~+/-]++)*+=*+)""",
        _hide_unless_word,
    ),
    _rule(
        "pass secret token pwd credential key",
        rf"""(?i)(?P<label>{_PASSWORD}|{_CREDENTIAL})(?:\\?["'])?\]?"""
        rf"""(?P<link>[ \t]{{0,40}}+(?::=|=>|=(?!=)|:(?!:))|[ ]is:?(?=[ ]))[ \t]{{0,40}}+{_VALUE}""",
        _hide_labelled,
    ),
    # A plain word is taken for a password only where nothing follows it on its line, as in YAML.
    _rule(
        "pass", rf"(?im){_PASSWORD}:[ \t]{{1,40}}+(?P<secret>[A-Za-z][\w-]{{5,128}}+)[ \t\r]{{0,40}}+$", _hide_setting
    ),
    # `CACHE_KEY=user` is no secret, so a key of no known kind has to look like one.
    _rule("_key", r"""[A-Z]_KEY[ \t]{0,8}+[=:][ \t]{0,8}+\\?["']?(?P<secret>[A-Za-z0-9+/]{20,}+=*+)""", _hide_if_mixed),
    _rule(
        "--",
        rf"""(?i)--(?:[a-z]{{1,20}}-){{0,3}}(?P<label>{_PASSWORD}|{_CREDENTIAL})(?P<link>[ ])(?!-){_VALUE}""",
        _hide_labelled,
    ),
    _rule("secret", r"(?i)aws[\w ]{0,12}secret[\w ]{0,16}?[ :=\"']{1,6}(?P<secret>[A-Za-z0-9/+]{40})(?![\w/+])"),
)

# Tools print what no agent would write down. These rules would eat test names and hashes in an agent's own prose.
_TRANSCRIPT_RULES = (
    *_RULES,
    _rule(
        "authorization cookie",
        r"""(?i)(?:authorization|cookie)\\?["']?:[ \t]{0,8}+(?:\\?["'])?+(?P<secret>[^\n"'\\]{1,4096}+)""",
        lambda match: None if match["secret"].partition(REDACTED)[1] else REDACTED,
    ),
    _rule("", r"://[^\s\"']*+|(?<![\w+/-])(?P<secret>[\w+/-]{20,}+={0,2})", _hide_random),
)


def _apply(rule: _Rule, text: str) -> tuple[str, int]:
    kept: list[str] = []
    done = position = 0
    while match := rule.pattern.search(text, position):
        replacement = rule.hide(match)
        position = match.end()
        if replacement is not None:
            kept += text[done : match.start("secret")], replacement
            done = match.end("secret")
        elif 0 < len(match["secret"] or "") <= _SHORT_VALUE:
            # A harmless value may hold the next label, as in `token: $A,password=x`.
            position = max(match.start("secret"), match.start() + 1)
    return "".join([*kept, text[done:]]), len(kept) // 2


def _mask_with(rules: tuple[_Rule, ...], text: str) -> tuple[str, int]:
    total = 0
    # Hiding one secret can bring the start of another to the edge of a word.
    for _ in range(_MOST_PASSES):
        before, lowered = total, text.lower()
        for rule in rules:
            if any(clue in lowered for clue in rule.clues):
                text, count = _apply(rule, text)
                total += count
        if total == before:
            break
    return text, total


def mask_transcript(text: str) -> tuple[str, int]:
    """Mask more strictly: also any Authorization or Cookie value, and words that look random."""
    return _mask_with(_TRANSCRIPT_RULES, text)


def _mask_text(text: str) -> tuple[str, int]:
    # Clients send lists and objects as JSON text, which must still parse once it is masked.
    if text.lstrip().startswith(("[", "{")):
        try:
            value, count = mask(json.loads(text))
            if count:
                return json.dumps(value, ensure_ascii=False), count
        except (ValueError, RecursionError):
            pass
    return _mask_with(_RULES, text)


def mask(value: Any) -> tuple[Any, int]:
    """Return a copy of any JSON value without its secrets, and how many there were."""
    total = 0
    root = [value]
    # This uses a stack and not recursion, because the sender chooses how deeply the value is nested.
    pending: list[tuple[Any, Any]] = [(root, 0)]
    while pending:
        holder, place = pending.pop()
        item, count = holder[place], 0
        if isinstance(item, str):
            label = _LABEL.search(place[-40:]) if isinstance(place, str) else None
            if label and _is_secret(label[0], ":", item, quoted=True):
                item, count = REDACTED, 1
            else:
                item, count = _mask_text(item)
        elif isinstance(item, list | tuple):
            item = list(item)
            pending += ((item, index) for index in range(len(item)))
        elif isinstance(item, dict):
            keys = [_mask_with(_RULES, key) if isinstance(key, str) else (key, 0) for key in item]
            count = sum(found for _, found in keys)
            item = {key: entry for (key, _), entry in zip(keys, item.values(), strict=True)}
            pending += ((item, key) for key in item)
        holder[place] = item
        total += count
    return root[0], total
