"""Validates raw arguments against a pydantic model, and words the errors."""

import math
from functools import cache
from itertools import chain, islice
from types import NoneType
from typing import Annotated, Any, ClassVar, NamedTuple, TypeAlias, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, FailFast, PlainValidator, ValidationError, WithJsonSchema, model_validator
from pydantic_core import ErrorDetails

from logic_actors.arguments.coercion import Coercion, TooManyEntries, coercion_for, decoded_object, valid_unicode
from logic_actors.arguments.sizes import most_entries
from logic_actors.errors import Code, ToolError
from logic_actors.text import did_you_mean, listed, quoted

_ABSENT = (None, "", "null", ["null"], [None], [""])
_CAPPED = ("limit", "timeout_ms", "examples")
_FACT_SCALARS = (bool, int, float, str, type(None))
_MOST_FACT_PARTS, _DEEPEST_FACT = 10_000, 16
_WANTED = {
    "string": "a string",
    "int": "a whole number",
    "float": "a number",
    "finite": "a finite number",
    "bool": "true or false",
    "list": "a list",
    "dict": "an object",
    "model": "an object",
}


class _Reader(NamedTuple):
    coerce: Coercion
    absent: tuple[object, ...]
    """The values that clients send to mean that the argument is left out."""
    cap: int | None


class _BadArgument(ValueError):
    """Carries the name of the faulty field, because pydantic reports this error against the whole object."""

    def __init__(self, name: str, complaint: str, limit: int | None = None) -> None:
        super().__init__(complaint)
        self.name = name
        self.limit = limit


class Arguments(BaseModel):
    """The base of every argument model, nested ones too."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    shorthand: ClassVar[str | None] = None
    """The field that a plain string stands for, where one may be sent in place of the object."""

    @classmethod
    def __pydantic_init_subclass__(cls, **keywords: Any) -> None:
        """Stop each list at its first faulty entry. An error for every entry takes 300 times the request's memory."""
        for field in cls.model_fields.values():
            choices = get_args(field.annotation) if NoneType in get_args(field.annotation) else (field.annotation,)
            if [get_origin(choice) for choice in choices if choice is not NoneType] == [list]:
                field.metadata = [FailFast(), *field.metadata]

    @model_validator(mode="before")
    @classmethod
    def _as_clients_send_it(cls, raw: Any) -> Any:
        if type(raw) is not dict:
            if cls.shorthand is None or not isinstance(raw, str | list):
                return raw
            raw = {cls.shorthand: raw}
        readers, clean = _readers(cls), {}
        for name, value in raw.items():
            reader = readers.get(name)
            if reader is None:
                known = f"The arguments here are {listed(readers, 30)}" if readers else "None is taken here"
                home = _nested_home(cls, str(name))
                hint = f" Put it inside `{home}`." if home else did_you_mean(str(name), readers)
                raise _BadArgument(str(name), f"is not an argument.{hint} {known}")
            if value in reader.absent:
                continue
            try:
                clean[name] = reader.coerce(value) if reader.cap is None else _capped(reader.coerce(value), reader.cap)
            except TooManyEntries as error:
                raise _BadArgument(name, str(error), error.most) from None
            except ValueError as error:
                raise _BadArgument(name, str(error)) from None
        return clean


@cache
def _readers(model: type[Arguments]) -> dict[str, _Reader]:
    readers = {}
    for name, field in model.model_fields.items():
        caps = [constraint.le for constraint in field.metadata if name in _CAPPED and hasattr(constraint, "le")]
        wire_name = field.validation_alias if isinstance(field.validation_alias, str) else name
        absent = (None,) if field.is_required() else _ABSENT + _meaningless_when_empty(field.annotation)
        coerce = coercion_for(field.annotation, most_entries(wire_name))
        readers[wire_name] = _Reader(coerce, absent, caps[0] if caps else None)
    return readers


def _nested_home(model: type[Arguments], name: str) -> str | None:
    """Return the dotted path of the nested object that takes an argument of this name."""
    for outer, field in model.model_fields.items():
        for inner in _models_in(field.annotation):
            if name in _readers(inner):
                return outer
            if deeper := _nested_home(inner, name):
                return f"{outer}.{deeper}"
    return None


def _models_in(annotation: Any) -> list[type[Arguments]]:
    """Return the argument model that a required or optional field holds. A list or a map of models has none."""
    choices = get_args(annotation) if NoneType in get_args(annotation) else (annotation,)
    return [choice for choice in choices if isinstance(choice, type) and issubclass(choice, Arguments)]


def _meaningless_when_empty(annotation: Any) -> tuple[object, ...]:
    """Return the empty values that mean "left out" for this type. Some clients fill in every list and object."""
    choices = (annotation, *get_args(annotation))
    if any(get_origin(choice) in (list, tuple) for choice in choices):
        return ()
    models = [choice for choice in choices if isinstance(choice, type) and issubclass(choice, Arguments)]
    has_required = any(field.is_required() for model in models for field in model.model_fields.values())
    return ([], {}) if has_required else ([],)


def _capped(value: Any, cap: int) -> Any:
    try:
        return cap if float(value) > cap else value
    except OverflowError:
        return cap if value > 0 else value
    except (TypeError, ValueError):
        return value


def _facts(value: Any) -> Any:
    if type(value) is not dict:
        raise ValueError('must be an object of names and values, such as {"retries": 3}')
    for name, fact in value.items():
        parts = [(fact, 0)]
        for part, depth in parts:
            if type(part) in (list, dict):
                inside = part if type(part) is list else chain(part, part.values())
                parts += [(inner, depth + 1) for inner in islice(inside, _MOST_FACT_PARTS)]
            elif type(valid_unicode(part)) not in _FACT_SCALARS or (type(part) is float and not math.isfinite(part)):
                raise ValueError(f"gives {quoted(name)} {_shown(part)}. A fact is JSON, and its numbers are finite")
            if len(parts) > _MOST_FACT_PARTS or depth > _DEEPEST_FACT:
                raise ValueError(f"gives {quoted(name)} over {_MOST_FACT_PARTS:,} values or {_DEEPEST_FACT} levels")
    return value


def _content(value: Any) -> Any:
    if type(value) is bool:
        return str(value)
    if type(value) is str or (type(value) is list and value and all(type(line) is str for line in value)):
        return value
    raise ValueError("must be text, or a list of one or more lines of text")


Facts: TypeAlias = Annotated[
    dict[str, Any],
    PlainValidator(_facts),
    WithJsonSchema({"type": "object", "additionalProperties": {"type": ["boolean", "number", "string"]}}),
]
"""The schema advertises scalars, since some clients reject more. They can send "None", or a list as JSON text."""
Content: TypeAlias = Annotated[str | list[str], PlainValidator(_content), WithJsonSchema({"type": "string"})]
"""Rule text, as a string or a list of lines. The schema advertises a string."""
Lines: TypeAlias = Annotated[
    str | list[str], PlainValidator(_content), WithJsonSchema({"type": "array", "items": {"type": "string"}})
]
"""Rule text like `Content`, for which the schema advertises a list."""

ArgumentsT = TypeVar("ArgumentsT", bound=Arguments)


def read_arguments(model: type[ArgumentsT], raw: object) -> ArgumentsT:
    """Return the validated arguments, or raise E_INVALID_REQUEST or E_LIMIT with the names of the faulty ones."""
    if type(raw) is not dict:
        raw = {} if raw in _ABSENT else decoded_object(raw)
        if type(raw) is not dict:
            raise ToolError(Code.INVALID_REQUEST, f"The arguments must be a JSON object, not {_shown(raw)}.")
    try:
        return model.model_validate(raw)
    except ValidationError as refusal:
        faults = refusal.errors(include_url=False)
    place = _place(faults[0])
    details: dict[str, Any] = {"argument": _spelled(place)}
    if indexes := [step for step in place if isinstance(step, int)]:
        details["index"] = indexes[0]
    if isinstance(cause := faults[0].get("ctx", {}).get("error"), _BadArgument) and cause.limit:
        raise ToolError(Code.LIMIT, _complaint(faults[0]), details | {"limit": cause.limit})
    raise ToolError(Code.INVALID_REQUEST, " ".join(map(_complaint, faults[:3])), details)


def _place(fault: ErrorDetails) -> tuple[int | str, ...]:
    cause = fault.get("ctx", {}).get("error")
    return (*fault["loc"], cause.name) if isinstance(cause, _BadArgument) else fault["loc"]


def _spelled(place: tuple[int | str, ...]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else "." + quoted(step, 80)[1:-1] for step in place)
    return "".join(steps).removeprefix(".")


def _complaint(fault: ErrorDetails) -> str:
    kind, context, given = fault["type"], fault.get("ctx", {}), fault["input"]
    if kind == "missing":
        complaint = "is required"
    elif kind == "value_error":
        complaint = str(context["error"])
    elif kind in ("literal_error", "enum"):
        complaint = f"must be {context['expected']}, not {_shown(given)}"
    elif kind in ("too_short", "string_too_short") and context["min_length"] == 1:
        complaint = "must not be empty"
    elif kind.endswith(("_type", "_parsing", "_from_float", "_number")) and kind.split("_")[0] in _WANTED:
        complaint = f"must be {_WANTED[kind.split('_')[0]]}, not {_shown(given)}"
    else:
        complaint = "should" + fault["msg"].partition("should")[2] if "should" in fault["msg"] else fault["msg"]
    place = _spelled(_place(fault))
    return (f"`{place}` " if place else "") + complaint + ("" if complaint.endswith((".", "?")) else ".")


def _shown(value: object) -> str:
    if isinstance(value, str):
        return quoted(value, 60)
    if isinstance(value, float) or (type(value) is int and abs(value) < 10**20):
        return str(value)
    names: dict[type, str] = {dict: "an object", list: "a list", bool: "a boolean", int: "a number", type(None): "null"}
    return names.get(type(value), type(value).__name__)
