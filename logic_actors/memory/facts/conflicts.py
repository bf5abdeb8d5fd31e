"""Whether two statements give one subject different values: another number, a negation, or a swapped word.

A false alarm hides a true memory until a person looks, and a miss only leaves two on show. So every test here asks
that the statements be the same apart from the value, and that the difference not lie in their subject.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from logic_actors.memory.search.stems import is_past, stem_set
from logic_actors.memory.search.tokenizer import Word, plain, word_set, words

_LONGEST_COMPARED = 600
_NEGATIONS = word_set("not no never neither nor without")
_COPULAS = word_set("is are was were be am")
_AUXILIARIES = word_set("must should shall will would can could may might do does did has have had")
_PRONOUNS = word_set("i we you they he she it")
_PREPOSITIONS = word_set("in on at to from with by via as for of under into through over during after before per when")
# These narrow a statement to one case, so what follows them is part of its subject.
_NARROWING = word_set("for of during when if unless while per")
_FILLERS = word_set("""
    a an the do does did now currently actually still always longer anymore instead today also just only really
    our its their my please
""")
_STATES = word_set("on off up down before after above below")
_COUNTING = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
_NUMBER_WORDS = {word: str(number) for number, word in enumerate(_COUNTING.split())}
_NUMBER_WORDS |= {word: str(10 * tens) for tens, word in enumerate(_TENS.split(), 2)} | {"once": "1", "twice": "2"}
_UNIT_SPELLINGS = """ms millisecond milliseconds, s sec secs second seconds, min m mins minute minutes,
    h hr hrs hour hours, d day days, week weeks, month months, year years, am, pm, percent, k, x, times,
    byte bytes, kb kib, mb mib mi, gb gib gi, tb tib"""
_UNITS = {spelling: group.split()[0] for group in _UNIT_SPELLINGS.split(",") for spelling in group.split()}
# Verbs whose subject has one object at a time, and verbs whose subject may well have many.
_EXCLUSIVE = """use prefer run live default target deploy store host listen point require expect take equal return
    report go happen start end expire time pin set name locate base keep serve"""
_EXCLUSIVE_WHEN_PASSIVE = "own lead maintain manage write build call"
_INCLUSIVE = """support include contain depend need like love enjoy have allow accept handle cover provide offer know
    want add fix import export expose send emit read log check test avoid"""
_OPPOSITES = (
    ("enable allow permit accept", "disable forbid ban block deny reject prohibit"),
    ("require mandatory", "optional"),
    ("include", "exclude"),
)
_CHANGES = "change move switch update set become raise lower increase decrease reduce bump"


@dataclass(frozen=True, slots=True)
class _Token:
    text: str
    stem: str
    is_value: bool = False
    is_grammar: bool = False
    is_name: bool = False


@dataclass(frozen=True, slots=True)
class _Statement:
    tokens: Sequence[_Token]
    """Without negations and fillers."""
    negated: bool
    verb: int | None
    """Where the predicate starts, if that can be told."""

    @property
    def content(self) -> list[str]:
        return [token.stem for token in self.tokens if not token.is_grammar and not token.is_value]

    @property
    def values(self) -> list[str]:
        return [token.stem for token in self.tokens if token.is_value]


def may_contradict(terms: Sequence[str], other_terms: Sequence[str]) -> bool:
    """A quick test on indexed terms, which spares most candidates the full one."""
    one, other = set(terms), set(other_terms)
    return 3 * len(one & other) >= max(len(one), len(other)) - 1


def contradicts(new_text: str, old_text: str) -> bool:
    if any(len(text) > _LONGEST_COMPARED or re.search(r"[!?](?:\s|$)", text) for text in (new_text, old_text)):
        return False
    new, old = _read(new_text), _read(old_text)
    if not (new.content and old.content):
        return False
    if _tells_of_event(new) or _tells_of_event(old):
        return False
    if new.negated != old.negated:
        return _same_but_for_negation(new, old)
    # "It is not A" and "it is not B" can both hold, but "not above 5" and "not above 9" set one limit twice.
    is_one_sentence = not re.search(r"\w\w\. +[A-Z]", new_text)
    return _other_number(new, old) or (is_one_sentence and not new.negated and _swapped_word(new, old))


def _same_but_for_negation(one: _Statement, other: _Statement) -> bool:
    def said(statement: _Statement) -> set[str]:
        return {token.stem for token in statement.tokens if not token.is_grammar or token.text in _STATES - {"on"}}

    return said(one) == said(other)


def _other_number(new: _Statement, old: _Statement) -> bool:
    new_labels, old_labels = _labels(new), _labels(old)
    new_values, old_values = new.values[len(new_labels) :], old.values[len(old_labels) :]
    if not (new_values and old_values) or new_labels != old_labels:
        return False
    if set(new_values) <= set(old_values) or (set(old_values) <= set(new_values) and not _tells_of_change(new)):
        return False
    if len(new_values) == len(old_values) > 1 and _conditions(new) != _conditions(old):
        return False
    if _has_verb(new, _INCLUSIVE) and not _counts_something(new):
        return False
    return _only_rephrases(new, old) and _only_rephrases(old, new)


def _labels(statement: _Statement) -> list[str]:
    """Numbers that say which thing is meant (`shard 3 is …`), rather than what its value is."""
    subject = statement.tokens[: statement.verb or 0]
    if statement.verb is None and len(statement.values) > 1:
        return statement.values[:1]
    return [token.stem for token in subject if token.is_value]


def _conditions(statement: _Statement) -> list[str]:
    """Numbers after the first that narrow the statement: `… is 30 s for tier 2`."""
    rest = statement.tokens[next(at for at, token in enumerate(statement.tokens) if token.is_value) :]
    before = list(takewhile(lambda token: token.text not in _NARROWING | {"on", "in"}, rest))
    return [token.stem for token in rest[len(before) :] if token.is_value]


def _counts_something(statement: _Statement) -> bool:
    """`has 4 workers` or `allows 30 s` gives an amount; `supports Python 3.11` names one thing of several."""
    tokens = statement.tokens
    at = next(at for at in range(statement.verb or 0, len(tokens)) if tokens[at].is_value)
    needs = _has_verb(statement, "need depend")
    return needs or at - 1 == statement.verb or tokens[at - 1].is_grammar or not tokens[at].stem[-1].isdigit()


def _only_rephrases(statement: _Statement, other: _Statement) -> bool:
    """Whether the words that only `statement` has are a verb or a unit, and so leave its subject the same."""
    known = set(other.content) | stem_set(f"{_CHANGES} version value")
    tokens = statement.tokens
    extra = [at for at, token in enumerate(tokens) if not (token.is_grammar or token.is_value or token.stem in known)]
    shared = set(statement.content) & set(other.content)
    if not extra:
        return bool(shared)
    other_has_own_verb = any(token.stem not in statement.content for token in _main_verb(other))
    is_verb = [tokens[at] for at in extra] == _main_verb(statement)
    alike = not other_has_own_verb or (_has_verb(statement, _EXCLUSIVE) and _has_verb(other, _EXCLUSIVE))
    return is_verb and alike and len(shared) >= 2


def _swapped_word(new: _Statement, old: _Statement) -> bool:
    one, other = new.tokens, old.tokens
    start = _common_length(one, other)
    end = _common_length(one[start:][::-1], other[start:][::-1])
    spans = [tokens[start : len(tokens) - end] for tokens in (one, other)]
    if not all(0 < len(span) <= 3 for span in spans) or new.verb is None or old.verb is None:
        return False
    if not all(any(not token.is_grammar or token.text in _STATES for token in span) for span in spans):
        return False
    if start >= new.verb and all(len(span) == 1 for span in spans) and _are_opposites(spans[0][0], spans[1][0]):
        return True
    if start == 0 and _other_holder(new, old, end):
        return True
    if start <= max(new.verb, old.verb) or _has_verb(new, _INCLUSIVE):
        return False
    if all(token.is_value for span in spans for token in span) and set(new.values) == set(old.values):
        return False
    # A bare `I` or `it` could be anyone, but `we` is the project: `we deploy on Tuesdays`.
    is_custom = one[0].text == "we" and _has_verb(new, _EXCLUSIVE) and one[start - 1].text in _PREPOSITIONS
    if all(token.is_grammar for token in one[: new.verb]) and not (is_custom or _has_verb(new, "use prefer")):
        return False
    return _is_first_complement(new, start, one[len(one) - end :], spans)


def _other_holder(new: _Statement, old: _Statement, shared_end: int) -> bool:
    """`Ada owns billing` is `billing is owned by Ada`, so its value comes first."""
    same_predicate = all(
        statement.verb == len(statement.tokens) - shared_end == 1 and not statement.tokens[0].is_grammar
        for statement in (new, old)
    )
    return same_predicate and shared_end > 1 and _has_verb(new, "own lead maintain manage")


def _are_opposites(one: _Token, other: _Token) -> bool:
    shorter, longer = sorted((one.text, other.text), key=len)
    if longer in (prefix + shorter for prefix in ("un", "non", "dis", "in", "im")):
        return True
    pair = {one.stem, other.stem}
    return any(pair & stem_set(yes) and pair & stem_set(no) for yes, no in _OPPOSITES)


def _is_first_complement(
    statement: _Statement, start: int, after: Sequence[_Token], spans: Sequence[Sequence[_Token]]
) -> bool:
    """In `logs go to S3 in staging`, `S3` is the value. `staging` comes once a value is given, and narrows it."""
    between = statement.tokens[(statement.verb or 0) : start]
    if any(token.text in _NARROWING or token.is_value for token in between):
        return False
    content = [token for token in between if not token.is_grammar]
    prepositions = [token for token in between if token.text in _PREPOSITIONS]
    verb = _main_verb(statement)
    objects = [token for token in content if token not in verb]
    if objects and prepositions:
        # `stores sessions in Redis` and `is owned by Ada` give a value; `is disabled in staging` gives a case.
        return _has_verb(statement, "store host deploy write build run") and between[-1] == prepositions[0]
    if len(objects) > 1 or len(prepositions) > 1:
        return False
    if any(len(span) > 1 and not all(token.is_name or token.is_value for token in span[1:]) for span in spans):
        return all(len(span) <= 2 for span in spans) and not verb and not after
    if not verb:
        return True
    is_passive = statement.tokens[statement.verb or 0].text in _COPULAS | _AUXILIARIES
    if _has_verb(statement, _EXCLUSIVE) or (is_passive and _has_verb(statement, _EXCLUSIVE_WHEN_PASSIVE)):
        return True
    if prepositions:
        return not (is_passive and prepositions[0].text in ("in", "on")) or all(span[0].is_name for span in spans)
    return all(span[0].text.endswith("ly") for span in spans)


def _common_length(one: Sequence[_Token], other: Sequence[_Token]) -> int:
    def same(pair: tuple[_Token, _Token]) -> bool:
        return pair[0].stem == pair[1].stem or {pair[0].text, pair[1].text} <= _COPULAS

    return len(list(takewhile(same, zip(one, other, strict=False))))


def _main_verb(statement: _Statement) -> list[_Token]:
    """The verb that carries meaning, if there is one: `runs`, or `stored` in `are stored in`."""
    if statement.verb is None:
        return []
    predicate = statement.tokens[statement.verb :]
    helpers = list(takewhile(lambda token: token.text in _COPULAS | _AUXILIARIES, predicate))
    rest = predicate[len(helpers) :]
    if not rest or rest[0].is_grammar or rest[0].is_value:
        return []
    if helpers and helpers[-1].text in _COPULAS | {"has", "have", "had"}:
        is_participle = is_past(rest[0].text) or rest[0].text.endswith("ing") or rest[0].text in ("set", "run")
        return [rest[0]] if is_participle and len(rest) > 1 else []
    return [rest[0]]


def _has_verb(statement: _Statement, verbs: str) -> bool:
    if verb := _main_verb(statement):
        return verb[0].stem in stem_set(verbs)
    has = statement.verb is not None and statement.tokens[statement.verb].text in ("has", "have", "had")
    return has and "have" in verbs.split()


def _tells_of_event(statement: _Statement) -> bool:
    """Two things that happened can both have happened."""
    in_past = statement.verb is not None and is_past(statement.tokens[statement.verb].text)
    return in_past and not _tells_of_change(statement)


def _tells_of_change(statement: _Statement) -> bool:
    return _has_verb(statement, _CHANGES)


def _read(text: str) -> _Statement:
    text = re.sub(r"(?<=\d):(?=\d)|(?<=\d)[-/](?=\d)", ".", plain(text))
    text = re.sub(r"\s*(?:==?|:(?=\s+\S+\s*$))\s*", " is ", text).replace("%", " percent")
    text = re.sub(r"\b[A-Za-z]\w*(?:-\w+)+", lambda name: name[0].replace("-", "_"), text)
    found = words(text)
    negations = sum(word.written.lower() in _NEGATIONS for word in found) + len(
        re.findall("[不没未]|ない|ません", text)
    )
    tokens: list[_Token] = []
    for position, word in enumerate(found):
        lower = word.written.lower()
        if lower in _UNITS and tokens and tokens[-1].is_value and tokens[-1].stem[-1].isdigit():
            tokens[-1] = _Token(tokens[-1].text, tokens[-1].stem + _UNITS[lower], is_value=True)
        elif lower not in _NEGATIONS | _FILLERS:
            tokens.append(_token(word, position))
    return _Statement(tokens, negations % 2 == 1, _find_verb(tokens))


def _token(word: Word, position: int) -> _Token:
    lower = word.written.lower()
    if number := re.fullmatch(r"v?(\d[\d.]*)([a-z]*)", _NUMBER_WORDS.get(lower, lower)):
        return _Token(lower, number[1] + _UNITS.get(number[2], number[2]), is_value=True)
    is_name = bool(word.parts) or not lower.isalpha() or (position > 0 and not word.written.islower())
    is_grammar = word.is_stop_word or lower in _AUXILIARIES
    return _Token(lower, word.stem, is_grammar=is_grammar, is_name=is_name)


def _find_verb(tokens: Sequence[_Token]) -> int | None:
    """By grammar words where there are any, else by a known verb, else by agreement: `job runs`, `jobs run`."""
    clause = list(takewhile(lambda token: token.text not in ("because", "when", "if", "which", "that", "so"), tokens))
    if tokens and tokens[0].text in ("use", "prefer", "uses", "prefers"):
        return 0
    for at, token in enumerate(clause):
        if token.text in _COPULAS | _AUXILIARIES:
            return at
        if token.text in _PRONOUNS and at + 1 < len(clause):
            return at + 1
    known = stem_set(f"{_EXCLUSIVE} {_EXCLUSIVE_WHEN_PASSIVE} {_INCLUSIVE} {_CHANGES}")
    agreeing = [
        at
        for at in range(1, len(clause) - 1)
        if not (clause[at].is_grammar or clause[at].is_value or clause[at].is_name or clause[at - 1].is_grammar)
        if _ends_in_s(clause[at]) != _ends_in_s(clause[at - 1])
        or clause[at].text.endswith("ed")
        or clause[at - 1].is_name
    ]
    # In `unit tests run in CI`, both `tests` and `run` could be the verb. The later of two neighbours is.
    for candidates in ([at for at in agreeing if clause[at].stem in known], agreeing):
        for at in candidates:
            if not (at + 1 in candidates and _ends_in_s(clause[at]) and not _ends_in_s(clause[at + 1])):
                return at
    return None


def _ends_in_s(token: _Token) -> bool:
    return token.text.endswith("s") and not token.text.endswith(("ss", "us", "is")) and not token.is_value
