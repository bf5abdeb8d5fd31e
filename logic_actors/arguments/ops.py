"""An op is one edit. Every writing tool is one op or a batch of them, and they are all drafted here."""

from collections.abc import Sequence
from dataclasses import fields
from enum import Enum, auto
from typing import Any, Literal

from logic_actors import model
from logic_actors.arguments.fields import ContextFields, ExpectationKind, PositionArguments, RuleLang, Why, Words
from logic_actors.arguments.reader import Arguments, Content, Facts, Lines
from logic_actors.errors import Code, ToolError
from logic_actors.model import Binding, Concept, Kind, Motivation, edits
from logic_actors.model.draft import Draft, at_op
from logic_actors.text import listed, quoted


class Op(Arguments):
    op: Literal[
        "set_rule",
        "remove_rule",
        "set_bundle",
        "remove_bundle",
        "set_expectation",
        "remove_expectation",
        "set_concept",
        "remove_concept",
        "set_code_binding",
        "remove_code_binding",
    ]
    id: str
    rule: Content | None = None
    lang: RuleLang | None = None
    intent: Words | None = None
    bundle: Lines | None = None
    kind: ExpectationKind | None = None
    claim: Content | None = None
    facts: Facts | None = None
    a_ref: str | None = None
    b_ref: str | None = None
    set: ContextFields | None = None
    motivation: Why | None = None

    @classmethod
    def from_read(cls, name: str, arguments: Arguments) -> "Op":
        """The op that another tool's arguments amount to. They are not validated again."""
        given: dict[str, Any] = {field: getattr(arguments, field) for field in arguments.model_fields_set}
        given["op"] = name
        return cls.model_construct(**given)


class Causes(Enum):
    """When the item that a `motivatedByItem` names must be live."""

    AT_THE_OP = auto()
    AT_THE_OP_OR_THE_END = auto()
    NEVER = auto()


# What each op takes besides `op` and `id`. The first is required.
_TAKES = {
    "set_rule": ("rule", "lang", "intent", "motivation"),
    "set_bundle": ("bundle", "motivation"),
    "set_expectation": ("kind", "claim", "facts", "a_ref", "b_ref", "motivation"),
    "set_concept": ("set", "motivation"),
    "set_code_binding": ("set", "motivation"),
}


def draft_ops(
    draft: Draft, ops: Sequence[Op], default: Why | None = None, causes: Causes = Causes.AT_THE_OP_OR_THE_END
) -> None:
    """An error names the index of its op."""
    awaited = []
    try:
        for draft.index, op in enumerate(ops):
            if cause := draft_op(draft, op, default, check_cause=causes is Causes.AT_THE_OP):
                awaited.append((draft.index, op.id, cause))
        for draft.index, id, cause in awaited if causes is not Causes.NEVER else ():
            edits.require_cause(draft, id, cause)
    except ToolError as error:
        raise at_op(error, draft.index) from None


def draft_op(draft: Draft, op: Op, default: Why | None = None, *, check_cause: bool = True) -> str | None:
    """Returns the `motivatedByItem` that it stored, if that is not live and was not to be checked."""
    _check_arguments(op)
    if op.op.startswith("remove_"):
        draft.remove(Kind(op.op.removeprefix("remove_")), op.id)
        return None
    why = (op.set.motivation if op.set else None) or op.motivation
    # An update of some of a concept's or a binding's fields keeps its motivation, like its other fields.
    if why is None and not (op.set and draft.get(op.id)):
        why = default
    cause = why.motivated_by if why and why.motivated_by and not draft.get(why.motivated_by) else None
    if not _set(draft, op, why.motivation() if why else None) or cause is None:
        return None
    if check_cause:
        edits.require_cause(draft, op.id, cause)
    return cause


def _check_arguments(op: Op) -> None:
    takes = _TAKES.get(op.op, ("motivation",))
    if stray := sorted(name for name in op.model_fields_set.difference(takes, ("op", "id")) if _is_given(op, name)):
        raise ToolError(Code.INVALID_REQUEST, f"{op.op} takes {listed(('id', *takes))}, not {listed(stray)}.")
    if op.op in _TAKES and getattr(op, takes[0]) is None:
        raise ToolError(Code.INVALID_REQUEST, f"{op.op} of {quoted(op.id)} needs `{takes[0]}`.")


def _is_given(arguments: Arguments, name: str) -> bool:
    """Some clients fill in every list and object that a schema offers."""
    value = getattr(arguments, name)
    return bool(value.model_fields_set if isinstance(value, Arguments) else value)


def _set(draft: Draft, op: Op, motivation: Motivation | None) -> bool:
    if op.op in ("set_concept", "set_code_binding"):
        is_concept = op.op == "set_concept"
        given = _context_fields(op, Concept if is_concept else Binding)
        if motivation:
            given["motivation"] = motivation
        return (edits.set_concept if is_concept else edits.set_binding)(draft, op.id, given)
    if motivation is None:
        message = f"{op.op} of {quoted(op.id)} needs a `motivation`: its own, or one for the whole call."
        raise ToolError(Code.INVALID_REQUEST, message)
    if op.rule is not None:
        return edits.set_rule(draft, op.id, op.rule, op.lang, op.intent, motivation)
    if op.bundle is not None:
        return edits.set_bundle(draft, op.id, op.bundle, motivation)
    assert op.kind is not None
    return edits.set_expectation(draft, op.id, op.kind, (op.a_ref, op.b_ref), op.claim, op.facts, motivation)


def _context_fields(op: Op, kind: type[model.Item]) -> dict[str, Any]:
    assert op.set is not None
    own = {field.name for field in fields(kind)}
    if stray := [name for name in op.set.model_fields_set - own if _is_given(op.set, name)]:
        names = sorted(ContextFields.model_fields[name].alias or name for name in stray)
        raise ToolError(Code.INVALID_REQUEST, f"A {kind.type.noun} has no {listed(names)}.", {"id": op.id[:1000]})
    given = {name: getattr(op.set, name) for name in op.set.model_fields_set & own - {"motivation"}}
    return {
        name: model.Position(value.line, value.col) if isinstance(value, PositionArguments) else value
        for name, value in given.items()
    }
