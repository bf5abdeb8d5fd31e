"""What setting each kind of item means."""

import re
from collections.abc import Mapping
from dataclasses import fields as dataclass_fields
from typing import Any

from logic_actors.errors import Code, Notice, ToolError, WarningCode
from logic_actors.language.detect import bundle_lang, rule_lang
from logic_actors.language.inputs import FactValue
from logic_actors.model.draft import Draft
from logic_actors.model.items import Binding, Bundle, Concept, Content, Expectation, Item, Motivation, Rule, joined
from logic_actors.model.records import RELATIONS
from logic_actors.text import did_you_mean, listed, quoted


def set_bundle(draft: Draft, id: str, content: Content, motivation: Motivation) -> bool:
    return draft.put(Bundle, id, lang=bundle_lang(joined(content)), content=content, motivation=motivation)


def set_rule(
    draft: Draft, id: str, content: Content, lang: str | None, intent: str | None, motivation: Motivation
) -> bool:
    lang = _lang(id, content, lang)
    return draft.put(Rule, id, lang=lang, content=content, intent=intent, motivation=motivation)


def set_expectation(
    draft: Draft,
    id: str,
    kind: str,
    refs: tuple[str | None, str | None],
    claim: Content | None,
    facts: Mapping[str, FactValue] | None,
    motivation: Motivation,
) -> bool:
    if kind in RELATIONS:
        if None in refs or claim is not None or facts:
            raise _invalid(id, f"An `{kind}` expectation takes two rule ids, a_ref and b_ref, and no claim or facts.")
        return draft.put(Expectation, id, kind=kind, a_ref=refs[0], b_ref=refs[1], motivation=motivation)
    if claim is None or any(refs):
        raise _invalid(id, f"An expectation of kind `{kind}` takes a claim, perhaps facts, and no a_ref or b_ref.")
    lang = _lang(id, claim, None)
    return draft.put(Expectation, id, kind=kind, claim=claim, claim_lang=lang, facts=facts or {}, motivation=motivation)


def set_concept(draft: Draft, id: str, given: Mapping[str, Any]) -> bool:
    """`given` holds fields of `Concept`. Those left out keep their values."""
    return draft.put(Concept, id, **_merged(draft, Concept, id, given, ("concept", "meaning", "motivation")))


def set_binding(draft: Draft, id: str, given: Mapping[str, Any]) -> bool:
    """`given` holds fields of `Binding`. Those left out keep their values."""
    fields = _merged(draft, Binding, id, given, ("path", "motivation"))
    if "path" in given:
        fields["path"] = _relative_path(id, given["path"])
    if fields.get("stale") == "no":
        fields["stale"] = None
    start, end = fields.get("start"), fields.get("end")
    if end and not start:
        fields["end"] = None
        message = f"Code binding {id!r} has `to` but no `from`, so `to` was dropped."
        draft.warnings.append(Notice(WarningCode.BINDING_TO_WITHOUT_FROM, message, {"id": id}))
    elif start and end and (end.line, end.col or 1) < (start.line, start.col or 1):
        raise _invalid(id, f"In code binding {quoted(id)}, `to` (line {end.line}) is before `from`. Set both.")
    return draft.put(Binding, id, **fields)


def require_cause(draft: Draft, id: str, cause: str) -> None:
    """An item's `motivatedByItem` must be live when it is given."""
    if draft.get(cause) is None:
        raise ToolError(
            Code.INVALID_REQUEST,
            f"The motivatedByItem of {id!r} is {quoted(cause)}, but there is no such item."
            + (did_you_mean(cause, draft.model.items) or " Add it first, or leave motivatedByItem out."),
            {"id": id, "motivatedByItem": cause},
        )


def _lang(id: str, content: Content, lang: str | None) -> str:
    lang = lang or rule_lang(joined(content))
    if lang == "pyexpr" and isinstance(content, list) and len(content) > 1:
        # Joined, `x > 0` and `-y < 3` would parse as something that nobody meant.
        raise _invalid(id, "A pyexpr text is one string, not a list. Join its parts with `and`, or make each a rule.")
    return lang


def _merged(
    draft: Draft, kind: type[Item], id: str, given: Mapping[str, Any], required: tuple[str, ...]
) -> dict[str, Any]:
    old = draft.get(id)
    draft.check_id(kind.type, id)
    if old is None and (missing := [name for name in required if name not in given]):
        raise _invalid(id, f"The new {kind.type.noun} {id!r} needs {listed(missing)} in `set`.")
    kept = {field.name: getattr(old, field.name) for field in dataclass_fields(old)} if old else {}
    fresh = {name: tuple(dict.fromkeys(value)) if isinstance(value, list) else value for name, value in given.items()}
    return {name: value for name, value in (kept | fresh).items() if name not in ("id", "version", "created_at")}


def _relative_path(id: str, path: str) -> str:
    slashed = path.strip().replace("\\", "/")
    segments = [segment for segment in slashed.split("/") if segment not in ("", ".")]
    if re.match(r"/|[A-Za-z]:/", slashed) or ".." in segments or not segments:
        raise _invalid(id, f"The path {quoted(path)} must name a file relative to the project's root, with no '..'.")
    if re.search(r":\d", slashed):
        raise _invalid(id, f'The path {quoted(path)} holds a line number. Give that as `from`: {{"line": 12}}.')
    return "/".join(segments)


def _invalid(id: str, message: str) -> ToolError:
    return ToolError(Code.INVALID_REQUEST, message, {"id": id[:1000]})
