"""The edits that a write is made of, and what each does to a draft. Tools and model files both produce them."""

import keyword
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, ClassVar

from logic_actors.errors import Code, Notice, ToolError, WarningCode
from logic_actors.language.inputs import FactValue, Lang, bundle_lang, rule_lang
from logic_actors.model import items
from logic_actors.model.draft import Draft, at_op
from logic_actors.model.items import Content, ExpectationKind, Item, Kind, Motivation, TrackedValue, joined
from logic_actors.redaction import mask
from logic_actors.text import did_you_mean, listed, quoted


@dataclass(frozen=True)
class ItemEdit(ABC):
    id: str

    @abstractmethod
    def apply(self, draft: Draft) -> Motivation | None:
        """Make the edit. Return the motivation that it stored, or None if it changed nothing or gave none."""

    def _put(self, draft: Draft, cls: type[Item], motivation: Motivation, /, **values: Any) -> Motivation | None:
        return motivation if draft.put(cls, self.id, motivation=motivation, **values) else None

    def _lang_of(self, content: Content, given: Lang | None = None) -> Lang:
        lang = given or rule_lang(joined(content))
        if lang is Lang.PYEXPR and isinstance(content, list) and len(content) > 1:
            # Joined, `x > 0` and `-y < 3` would parse as something that nobody meant.
            raise self._invalid(
                "A pyexpr text is one string, not a list. Join its parts with `and`, or make each a rule."
            )
        return lang

    def _relative(self, path: str, advice_on_a_line: str) -> str:
        slashed = path.strip().replace("\\", "/")
        segments = [segment for segment in slashed.split("/") if segment not in ("", ".")]
        if re.match(r"/|[A-Za-z]:/", slashed) or ".." in segments or not segments:
            message = f"The path {quoted(path)} must name a file relative to the project's root, with no '..'."
            raise self._invalid(message)
        if re.search(r":\d", slashed):
            raise self._invalid(f"The path {quoted(path)} holds a line number. {advice_on_a_line}")
        return "/".join(segments)

    def _invalid(self, message: str) -> ToolError:
        return ToolError(Code.INVALID_REQUEST, message, {"id": self.id[:1000]})


@dataclass(frozen=True)
class Removal(ItemEdit):
    kind: Kind

    def apply(self, draft: Draft) -> None:
        draft.remove(self.kind, self.id)


@dataclass(frozen=True)
class BundleEdit(ItemEdit):
    content: Content
    motivation: Motivation

    def apply(self, draft: Draft) -> Motivation | None:
        return self._put(
            draft, items.Bundle, self.motivation, lang=bundle_lang(joined(self.content)), content=self.content
        )


@dataclass(frozen=True)
class RuleEdit(ItemEdit):
    content: Content
    motivation: Motivation
    lang: Lang | None = None
    intent: str | None = None

    def apply(self, draft: Draft) -> Motivation | None:
        lang = self._lang_of(self.content, self.lang)
        return self._put(draft, items.Rule, self.motivation, lang=lang, content=self.content, intent=self.intent)


@dataclass(frozen=True)
class ExpectationEdit(ItemEdit):
    kind: ExpectationKind
    motivation: Motivation
    claim: Content | None = None
    facts: Mapping[str, FactValue] | None = None
    a_ref: str | None = None
    b_ref: str | None = None
    waived: str | None = None
    of: str | None = None
    steps: Sequence[str] | None = None

    def apply(self, draft: Draft) -> Motivation | None:
        kind, claim = self.kind, self.claim
        if kind is not ExpectationKind.INVARIANT and (self.of or self.steps):
            raise self._invalid("Only an expectation of kind `invariant` takes `of` and `steps`.")
        put = partial(self._put, draft, items.Expectation, self.motivation, kind=kind, waived=self.waived)
        if kind.relates_rules:
            if self.a_ref is None or self.b_ref is None or claim is not None or self.facts:
                message = f"An `{kind}` expectation takes two rule ids, a_ref and b_ref, and no claim or facts."
                raise self._invalid(message)
            return put(a_ref=self.a_ref, b_ref=self.b_ref)
        if claim is None or self.a_ref or self.b_ref:
            raise self._invalid(f"An expectation of kind `{kind}` takes a claim, perhaps facts, and no a_ref or b_ref.")
        if kind is ExpectationKind.INVARIANT:
            if not self.of or self._lang_of(claim) is not Lang.PYEXPR:
                raise self._invalid("An `invariant` takes a class in `of`, and a Python-style claim about `self`.")
            put = partial(put, of=self.of, steps=tuple(dict.fromkeys(self.steps or ())))
        return put(claim=claim, claim_lang=self._lang_of(claim), facts=self.facts or {})


@dataclass(frozen=True)
class TrackEdit(ItemEdit):
    """Drafts a tracked item with no reading. Whoever has the files gives it one before the draft is finished."""

    path: str
    values: tuple[TrackedValue, ...]
    symbols: tuple[str, ...]
    motivation: Motivation

    def apply(self, draft: Draft) -> Motivation | None:
        if not (self.values or self.symbols):
            raise self._invalid(f"Tracking {quoted(self.path)} needs `values` or `symbols`.")
        names = [value.name for value in self.values]
        for name in (*names, *self.symbols):
            if not all(part.isidentifier() and not keyword.iskeyword(part) for part in name.split(".")):
                raise self._invalid(f"{quoted(name)} cannot be a name. Use one such as `max_retries`.")
            if names.count(name) > 1:
                raise self._invalid(f"Two values are named {quoted(name)}. Give each a name of its own.")
        if any(mask(value.pattern.replace("{}", "1"))[1] for value in self.values if value.pattern):
            raise self._invalid("A pattern holds what looks like a secret, and secrets are never stored.")
        path = self._relative(self.path, "Leave it out: a key or a pattern finds the line.")
        return self._put(draft, items.Tracked, self.motivation, path=path, values=self.values, symbols=self.symbols)


@dataclass(frozen=True)
class PartialEdit(ItemEdit):
    """Sets some fields of an item. The others, the motivation included, keep their values."""

    item_class: ClassVar[type[Item]]
    required: ClassVar[tuple[str, ...]]
    """The fields that a new item needs."""

    values: Mapping[str, Any]
    """The new values, by the names of the item's fields."""
    motivation: Motivation | None = None
    motivation_if_new: Motivation | None = None

    def apply(self, draft: Draft) -> Motivation | None:
        cls, old = self.item_class, draft.get(self.id)
        draft.check_id(cls.type, self.id)
        motivation = self.motivation or (None if old else self.motivation_if_new)
        merged = {field.name: getattr(old, field.name) for field in fields(old)} if old else {}
        merged |= {**self.values, "motivation": motivation} if motivation else self.values
        if missing := [name for name in self.required if name not in merged]:
            raise self._invalid(f"The new {cls.type.noun} {self.id!r} needs {listed(missing)} in `set`.")
        for name in ("id", "version", "created_at"):
            merged.pop(name, None)
        return motivation if draft.put(cls, self.id, **self._validated(draft, merged)) else None

    def _validated(self, draft: Draft, merged: dict[str, Any]) -> dict[str, Any]:
        return merged


class ConceptEdit(PartialEdit):
    item_class = items.Concept
    required = ("concept", "meaning", "motivation")


class BindingEdit(PartialEdit):
    item_class = items.Binding
    required = ("path", "motivation")

    def _validated(self, draft: Draft, merged: dict[str, Any]) -> dict[str, Any]:
        if "path" in self.values:
            merged["path"] = self._relative(merged["path"], 'Give that as `from`: {"line": 12}.')
        start, end = merged.get("start"), merged.get("end")
        if end and not start:
            merged["end"] = None
            message = f"Code binding {self.id!r} has `to` but no `from`, so `to` was dropped."
            draft.warnings.append(Notice(WarningCode.BINDING_TO_WITHOUT_FROM, message, {"id": self.id}))
        elif start and end and (end.line, end.col or 1) < (start.line, start.col or 1):
            message = f"In code binding {quoted(self.id)}, `to` (line {end.line}) is before `from`. Set both."
            raise self._invalid(message)
        return merged


def apply_edit(draft: Draft, edit: ItemEdit) -> None:
    """Make one edit. The item that its `motivatedByItem` names must be live."""
    if cause := _apply(draft, edit):
        raise _unknown_cause(draft, edit.id, cause)


def apply_batch(draft: Draft, edits: Iterable[ItemEdit], *, forward_causes: bool) -> None:
    """Make edits in order. An error names the index of its edit.

    With `forward_causes`, a `motivatedByItem` may also name an item that a later edit adds.
    """
    awaited = []
    for draft.index, edit in enumerate(edits):
        try:
            if not forward_causes:
                apply_edit(draft, edit)
            elif cause := _apply(draft, edit):
                awaited.append((draft.index, edit.id, cause))
        except ToolError as error:
            raise at_op(error, draft.index) from None
    for index, id, cause in awaited:
        if draft.get(cause) is None:
            raise at_op(_unknown_cause(draft, id, cause), index)


def _apply(draft: Draft, edit: ItemEdit) -> str | None:
    """Make the edit, and return the `motivatedByItem` that it stored if that item is not live."""
    motivation = edit.apply(draft)
    cause = motivation.motivated_by if motivation else None
    return cause if cause and not draft.get(cause) else None


def _unknown_cause(draft: Draft, id: str, cause: str) -> ToolError:
    advice = did_you_mean(cause, draft.model.items) or " Add it first, or leave motivatedByItem out."
    message = f"The motivatedByItem of {id!r} is {quoted(cause)}, but there is no such item.{advice}"
    return ToolError(Code.INVALID_REQUEST, message, {"id": id, "motivatedByItem": cause})
