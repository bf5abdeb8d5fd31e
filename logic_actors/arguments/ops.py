"""An op is one edit as a client or a model file writes it. This module turns ops into the model's typed edits."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from enum import StrEnum, auto
from typing import Annotated, Any

from pydantic import Field

from logic_actors.arguments.fields import ContextFields, PositionArguments, RuleLang, ValueArguments, Why, Words
from logic_actors.arguments.reader import Arguments, Content, Facts, Lines
from logic_actors.errors import Code, ToolError
from logic_actors.model import ExpectationKind, Kind, Motivation, Position, Staleness
from logic_actors.model.draft import at_op
from logic_actors.model.edits import (
    BindingEdit,
    BundleEdit,
    ConceptEdit,
    ExpectationEdit,
    ItemEdit,
    Removal,
    RuleEdit,
    TrackEdit,
)
from logic_actors.model.items import TrackedValue
from logic_actors.text import listed, quoted

MOST_TRACKED_NAMES = 100


MOST_STEPS = 100
ClassName = Words | None
StepNames = Annotated[list[Words] | None, Field(max_length=MOST_STEPS)]


class OpName(StrEnum):
    SET_RULE = auto()
    REMOVE_RULE = auto()
    SET_BUNDLE = auto()
    REMOVE_BUNDLE = auto()
    SET_EXPECTATION = auto()
    REMOVE_EXPECTATION = auto()
    SET_CONCEPT = auto()
    REMOVE_CONCEPT = auto()
    SET_CODE_BINDING = auto()
    REMOVE_CODE_BINDING = auto()
    TRACK = auto()
    UNTRACK = auto()


# These are the arguments of each op that sets an item, besides `op` and `id`. The first is required.
_TAKES = {
    OpName.SET_RULE: ("rule", "lang", "intent", "motivation"),
    OpName.SET_BUNDLE: ("bundle", "motivation"),
    OpName.SET_EXPECTATION: ("kind", "claim", "facts", "of", "steps", "a_ref", "b_ref", "waived", "motivation"),
    OpName.SET_CONCEPT: ("set", "motivation"),
    OpName.SET_CODE_BINDING: ("set", "motivation"),
    OpName.TRACK: ("path", "values", "symbols", "motivation"),
}


class Op(Arguments):
    """Holds the arguments of every op, because some clients reject a union in a schema."""

    op: OpName
    id: str
    rule: Content | None = None
    lang: RuleLang | None = None
    intent: Words | None = None
    bundle: Lines | None = None
    kind: ExpectationKind | None = None
    claim: Content | None = None
    facts: Facts | None = None
    of: ClassName = None
    steps: StepNames = None
    a_ref: str | None = None
    b_ref: str | None = None
    waived: Words | None = None
    set: ContextFields | None = None
    path: str | None = None
    values: list[ValueArguments] | None = Field(None, max_length=MOST_TRACKED_NAMES)
    symbols: list[Words] | None = Field(None, max_length=MOST_TRACKED_NAMES)
    motivation: Why | None = None


def edits_of(ops: Iterable[Op], default: Why | None = None) -> Iterator[ItemEdit]:
    """Convert ops one at a time, so that a batch reports its first faulty op. An error names the index of its op."""
    motivation = default.motivation() if default else None
    for index, op in enumerate(ops):
        try:
            yield edit_of(op, motivation)
        except ToolError as error:
            raise at_op(error, index) from None


def edit_of(op: Op, default: Motivation | None = None) -> ItemEdit:
    """Convert one op. `default` is the motivation for an op that has none."""
    takes = _TAKES.get(op.op, ("motivation",))
    if stray := sorted(name for name in op.model_fields_set.difference(takes, ("op", "id")) if _is_given(op, name)):
        raise ToolError(Code.INVALID_REQUEST, f"{op.op} takes {listed(('id', *takes))}, not {listed(stray)}.")
    match op.op:
        case OpName.SET_RULE if op.rule is not None:
            return RuleEdit(op.id, op.rule, _motivation(op, default), op.lang, op.intent)
        case OpName.SET_BUNDLE if op.bundle is not None:
            return BundleEdit(op.id, op.bundle, _motivation(op, default))
        case OpName.SET_EXPECTATION if op.kind is not None:
            motivation = _motivation(op, default)
            rest = op.a_ref, op.b_ref, op.waived, op.of, op.steps
            return ExpectationEdit(op.id, op.kind, motivation, op.claim, op.facts, *rest)
        case OpName.SET_CONCEPT | OpName.SET_CODE_BINDING if op.set is not None:
            cls = ConceptEdit if op.op is OpName.SET_CONCEPT else BindingEdit
            why = op.set.motivation or op.motivation
            return cls(op.id, _item_values(op.id, op.set, cls), why.motivation() if why else None, default)
        case OpName.TRACK if op.path is not None:
            values = tuple(TrackedValue(each.name, each.key, each.pattern, each.unit) for each in op.values or ())
            return TrackEdit(op.id, op.path, values, tuple(dict.fromkeys(op.symbols or ())), _motivation(op, default))
        case OpName.UNTRACK:
            return Removal(op.id, Kind.TRACKED)
    if op.op in _TAKES:
        raise ToolError(Code.INVALID_REQUEST, f"{op.op} of {quoted(op.id)} needs `{takes[0]}`.")
    return Removal(op.id, Kind(op.op.removeprefix("remove_")))


def _is_given(arguments: Arguments, name: str) -> bool:
    """An empty list or object does not count, because some clients fill in every one that a schema offers."""
    value = getattr(arguments, name)
    return bool(value.model_fields_set if isinstance(value, Arguments) else value)


def _motivation(op: Op, default: Motivation | None) -> Motivation:
    if motivation := op.motivation.motivation() if op.motivation else default:
        return motivation
    message = f"{op.op} of {quoted(op.id)} needs a `motivation`: its own, or one for the whole call."
    raise ToolError(Code.INVALID_REQUEST, message)


def _item_values(id: str, given: ContextFields, edit: type[ConceptEdit | BindingEdit]) -> dict[str, Any]:
    own = {field.name for field in fields(edit.item_class)}
    if stray := [name for name in given.model_fields_set - own if _is_given(given, name)]:
        names = listed(sorted(ContextFields.model_fields[name].alias or name for name in stray))
        raise ToolError(Code.INVALID_REQUEST, f"A {edit.item_class.type.noun} has no {names}.", {"id": id[:1000]})
    values = {name: getattr(given, name) for name in given.model_fields_set & own - {"motivation"}}
    for name, value in values.items():
        if isinstance(value, PositionArguments):
            values[name] = Position(value.line, value.col)
        elif isinstance(value, list):
            values[name] = tuple(dict.fromkeys(value))
        elif name == "stale":
            values[name] = None if value == "no" else Staleness(value)
    return values
