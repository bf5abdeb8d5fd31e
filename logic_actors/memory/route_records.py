"""Parses and formats route records (`route: … | observation: …`), in which dead ends and procedures are written."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from logic_actors.text import one_line


@dataclass(frozen=True, slots=True)
class RouteRecord:
    route: str
    """What was done. For prose, the whole text."""
    fields: Mapping[str, str] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    """Segments with no known key. They are shown, so that nothing written is lost."""
    typed: bool = False


TAGS = {
    "layer": ("implementation", "design", "environment", "dependency", "requirement"),
    "scope": ("local", "version-bound", "general"),
    "degree": ("contradicted", "partial", "inconclusive", "unstable"),
    "action": ("retry", "change-method", "narrow-scope", "abandon"),
    "evidence": ("verified", "once", "reported"),
}
_KEYS = "|".join(("route", "observation", "alternative", "trap", "verify", *TAGS))
_FIELD = re.compile(rf"({_KEYS}) ?:(?!:) ?(.*)", re.IGNORECASE | re.ASCII)
_BEFORE_FIELD = re.compile(rf" ?(?<!\|)\| ?(?=(?:{_KEYS}) ?:(?!:))", re.IGNORECASE | re.ASCII)


def read_record(prose: str) -> RouteRecord:
    """Parse a record. Only a known key starts a segment, so a shell pipe inside a value stays in it."""
    line = one_line(prose)
    fields: dict[str, str] = {}
    remarks = []
    for segment in _BEFORE_FIELD.split(line):
        if not (match := _FIELD.fullmatch(segment)):
            remarks.append(segment)
            continue
        key, value = match[1].lower(), match[2].strip()
        if key in TAGS:
            tag, _, rest = value.partition(" | ")
            if tag.lower() not in TAGS[key]:
                remarks.append(segment)
                continue
            value = tag.lower()
            remarks.append(rest)
        if key in fields and fields[key] != value:
            remarks.append(f"{key}: {fields[key]}")
        fields[key] = value
    if not (route := fields.pop("route", "")):
        return RouteRecord(line)
    return RouteRecord(
        route, {key: value for key, value in fields.items() if value}, tuple(filter(None, remarks)), True
    )


def describe(record: RouteRecord) -> str:
    """Return the record as one line of prose."""
    fields = record.fields
    parts = [f"{record.route} → {fields['observation']}" if "observation" in fields else record.route]
    labels = {"trap": "trap", "verify": "verify with", "alternative": "instead"}
    parts += [f"{label}: {fields[key]}" for key, label in labels.items() if key in fields]
    tags = ", ".join(f"{key}: {fields[key]}" for key in TAGS if key in fields)
    return "; ".join([*parts, *record.remarks]) + (f" ({tags})" if tags else "")
