"""The syntax of a `key`, and the walk from a file's tree to the value that it names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from logic_actors.sources.formats.tree import MOST_DEPTH, Array, Branch, Entry, Leaf, Undetermined
from logic_actors.sources.readings import ReadError
from logic_actors.sources.secrecy import group_labels, is_safe_hint, is_secret
from logic_actors.text import counted, listed, nearest, quoted

_STEP = re.compile(
    r"""(?:\A|(?<!\A)\.)(?:(?P<quoted>"[^"]*"|'[^']*')|(?P<bare>[^.\[\]"']+))
    |\.?\[\ *+(?:(?P<index>-?[0-9]{1,9})|(?P<bracketed>"[^"]*"|'[^']*')
        |(?P<field>[^=\[\]"']+)=\ *+(?P<wanted>"[^"]*"|'[^']*'|[^\[\]"'=]+))\ *+\]""",
    re.X,
)
_GENERIC_NAMES = ("value", "default", "data", "stringdata", "val")


@dataclass(frozen=True, slots=True)
class NameStep:
    name: str
    is_quoted: bool = False


@dataclass(frozen=True, slots=True)
class SelectorStep:
    """`[field=wanted]`, which picks one item of a list."""

    field: str
    wanted: str


KeyStep = NameStep | SelectorStep | int


@dataclass(frozen=True, slots=True)
class LabelledLeaf:
    leaf: Leaf
    labels: tuple[str, ...]
    """The names that say what the value is, by which a secret is recognised."""


def parse_key(key: str) -> list[KeyStep]:
    steps: list[KeyStep] = []
    position = 0
    while position < len(key) or not steps:
        match = _STEP.match(key, position)
        if not match or len(steps) == MOST_DEPTH:
            raise ReadError(
                f"The key cannot be read from character {position + 1}. "
                'Write it like web.port, workers[0], containers[name=web] or labels["app.io/tier"].'
            )
        position = match.end()
        if match["index"]:
            steps.append(int(match["index"]))
        elif wanted := match["wanted"]:
            steps.append(SelectorStep(match["field"].strip(), wanted[1:-1] if wanted[0] in "\"'" else wanted.strip()))
        elif match["bare"]:
            steps.append(NameStep(match["bare"]))
        else:
            steps.append(NameStep((match["quoted"] or match["bracketed"])[1:-1], is_quoted=True))
    return steps


class _AbsentKey(ReadError):
    def __init__(self, cause: str, steps_left: int) -> None:
        super().__init__(cause)
        self.steps_left = steps_left


def look_up(entry: Entry, steps: Sequence[KeyStep], labels: tuple[str, ...] = ()) -> LabelledLeaf:
    """Returns the one value that the steps lead to. Raises ReadError."""
    if isinstance(entry, Undetermined):
        raise ReadError(entry.cause, entry.line)
    if not steps:
        if isinstance(entry, Leaf):
            return LabelledLeaf(entry, labels)
        kind = "list" if isinstance(entry, Array) else "mapping"
        raise ReadError(f"It is a {kind}, not one value. Name one of its entries.", entry.line)
    step = steps[0]
    if isinstance(entry, Leaf):
        raise _AbsentKey(f"Line {entry.line} has one value where the key expects more parts.", len(steps))
    if isinstance(step, SelectorStep):
        # A file keeps its keys when it goes from several documents to one.
        items = entry.items if isinstance(entry, Array) else [entry]
        return look_up(_select(items, step, len(steps), labels), steps[1:], (*labels, step.wanted))
    if isinstance(entry, Branch):
        return _look_up_name(entry, [NameStep(str(step), True), *steps[1:]] if isinstance(step, int) else steps, labels)
    if isinstance(step, NameStep):
        cause = "there is a list, or a file of several documents. Pick an item with [0] or [name=web]"
        raise _AbsentKey(f"Where the key has {quoted(step.name)}, {cause}.", len(steps))
    if not -len(entry.items) <= step < len(entry.items):
        raise _AbsentKey(f"There is no [{step}] in a list of {counted(len(entry.items), 'item')}.", len(steps))
    return look_up(entry.items[step], steps[1:], _item_labels(labels))


def _look_up_name(branch: Branch, steps: Sequence[KeyStep], labels: tuple[str, ...]) -> LabelledLeaf:
    """A name in the file may hold dots, so `a.b` is tried both as one name and as two."""
    names = list(_dotted_names(steps))
    found, misses = [], []
    for length, name in enumerate(names, 1):
        if name in branch.entries:
            try:
                found.append(look_up(branch.entries[name], steps[length:], _labels(branch, name, labels)))
            except _AbsentKey as miss:
                misses.append(miss)
    if len(found) > 1:
        lines = listed(str(each.leaf.line) for each in found)
        raise ReadError(f'It names the values on lines {lines}. Quote its parts, as in ["a.b"] or ["a"]["b"].')
    if found:
        return found[0]
    if misses:
        raise min(misses, key=lambda miss: miss.steps_left)
    name = names[-1] if any("." in known for known in branch.entries) else names[0]
    hint = _deeper_hint(name, branch) or _hint(name, branch.entries)
    raise _AbsentKey(f"There is no {quoted(name)}.{hint}", len(steps))


def _deeper_hint(name: str, branch: Branch) -> str:
    """Names a mapping one level down that has the name, since a key often leaves out its section or class."""
    for outer, entry in branch.entries.items():
        if isinstance(entry, Branch) and name in entry.entries and is_safe_hint(outer):
            return f" There is one inside {quoted(outer)}: put that before it in the key."
    return ""


def _dotted_names(steps: Sequence[KeyStep]) -> Iterator[str]:
    parts: list[str] = []
    for step in steps:
        if not isinstance(step, NameStep) or (parts and step.is_quoted):
            return
        parts.append(step.name)
        yield ".".join(parts)
        if step.is_quoted:
            return


def _labels(branch: Branch, name: str, outer: tuple[str, ...]) -> tuple[str, ...]:
    """In `{name: DB_PASSWORD, value: x}` and `password: {value: x}`, another name says what the value is."""
    group = group_labels([*outer, *name.split(".")[:-1]])
    if name.lower() not in _GENERIC_NAMES:
        return (name, *group)
    siblings = (branch.entries.get(field) for field in ("name", "key", "Name", "Key", "kind"))
    return (*outer, *group, *(sibling.text for sibling in siblings if isinstance(sibling, Leaf)))


def every_label(tree: Entry) -> dict[int, set[str]]:
    """Returns all the labels of each leaf, by its `id`. Aliases put one leaf in several places."""
    found: dict[int, set[str]] = {}
    pending: list[tuple[Entry, tuple[str, ...]]] = [(tree, ())]
    while pending:
        entry, labels = pending.pop()
        if isinstance(entry, Branch):
            pending += ((each, _labels(entry, name, labels)) for name, each in entry.entries.items())
        elif isinstance(entry, Array):
            pending += ((item, _item_labels(labels)) for item in entry.items)
        else:
            found.setdefault(id(entry), set()).update(labels)
    return found


def _item_labels(labels: tuple[str, ...]) -> tuple[str, ...]:
    """Each item of `passwords` is a password."""
    return tuple(dict.fromkeys([*labels, *group_labels(labels), *(label.removesuffix("s") for label in labels)]))


def _select(items: Sequence[Entry], step: SelectorStep, steps_left: int, labels: tuple[str, ...]) -> Entry:
    if is_secret([step.field], step.wanted):
        raise ReadError("It selects by what looks like a secret. Select by another field, or by position.")
    field = parse_key(step.field)
    by_value: dict[str, list[Entry]] = {}
    for item in items:
        value = _field(item, field)
        if isinstance(value, Undetermined):
            raise ReadError(f"An item's {quoted(step.field)} cannot be read. {value.cause}", value.line)
        # An item is never picked by its secret, or the reply would confirm a guess.
        if isinstance(value, Leaf) and not _holds_secret(item, field, value, labels):
            by_value.setdefault(value.text, []).append(item)
    chosen = by_value.get(step.wanted, [])
    selector = quoted(f"{step.field}={step.wanted}")
    if len(chosen) > 1:
        lines = listed(str(item.line) for item in chosen)
        raise ReadError(f"{selector} fits the items on lines {lines}. Select by another field, or by position.")
    if not chosen:
        # Only fields that name an item are hinted at, since any other may hold a secret.
        is_name = step.field.rpartition(".")[2].lower() in ("name", "kind", "id", "type")
        raise _AbsentKey(f"No item has {selector}.{_hint(step.wanted, by_value) if is_name else ''}", steps_left)
    return chosen[0]


def _holds_secret(item: Entry, field: Sequence[KeyStep], value: Leaf, outer: tuple[str, ...]) -> bool:
    holder, last = _field(item, field[:-1]), field[-1]
    if not (isinstance(holder, Branch) and isinstance(last, NameStep) and last.name.lower() in _GENERIC_NAMES):
        return False
    inner = tuple(step.name for step in field[:-1] if isinstance(step, NameStep))
    return is_secret(_labels(holder, last.name, (*outer, *inner)), value.text)


def _field(entry: Entry | None, steps: Sequence[KeyStep]) -> Entry | None:
    for step in steps:
        if isinstance(entry, Undetermined):
            break
        entry = entry.entries.get(step.name) if isinstance(entry, Branch) and isinstance(step, NameStep) else None
    return entry


def _hint(word: str, known: Iterable[str]) -> str:
    return "".join(f" Did you mean {quoted(match)}?" for match in nearest(word, known) if is_safe_hint(match))
