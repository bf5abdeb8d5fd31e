"""Converts the values that clients really send, such as JSON in a string, to the declared type.

A value that cannot be converted is returned unchanged, for pydantic to refuse.
"""

import json
from collections.abc import Callable
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAlias, Union, get_args, get_origin

from pydantic import BaseModel

Coercion: TypeAlias = Callable[[Any], Any]


class TooManyEntries(ValueError):
    def __init__(self, count: int, most: int) -> None:
        super().__init__(f"has {count:,} entries, and the limit is {most:,}")
        self.most = most


def coercion_for(annotation: Any, most: int) -> Coercion:
    """Return the conversion to a type. It raises TooManyEntries for a list or map with more than `most`."""
    origin, parameters = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return coercion_for(parameters[0], most)
    if origin in (Union, UnionType):
        choices = [choice for choice in parameters if choice is not NoneType]
        return coercion_for(choices[0], most) if len(choices) == 1 else _one_of(choices, most)
    if origin is Literal:
        return _choice(parameters)
    if origin in (list, tuple):
        return _list_of(coercion_for(parameters[0], most), most)
    if origin is dict:
        return _map_of(coercion_for(parameters[1], most), most)
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return _choice(tuple(member.value for member in annotation))
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return decoded_object
    return {str: _text, int: _number, float: _number, bool: _boolean}.get(annotation, valid_unicode)


def decoded_object(value: Any) -> Any:
    return _decoded(value, "{")


def _decoded(value: Any, opening: str) -> Any:
    if type(value) is str and value.lstrip().startswith(opening):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


def valid_unicode(value: Any) -> Any:
    """Refuse a string with a lone surrogate. Every argument passes here, so no handler meets one."""
    if type(value) is str and not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError as error:
            raise ValueError(
                f"holds half of a surrogate pair ({value[error.start]!a}) at character {error.start + 1}. "
                "Send valid Unicode"
            ) from None
    return value


def _text(value: Any) -> Any:
    return json.dumps(value) if type(value) in (int, float, bool) else valid_unicode(value)


def _number(value: Any) -> Any:
    if type(value) is bool:
        raise ValueError("must be a number, not a boolean")
    return value


def _boolean(value: Any) -> Any:
    return value.strip() if type(value) is str else value


def _choice(choices: tuple[Any, ...]) -> Coercion:
    def plain(word: Any) -> str:
        return str(word).strip().casefold().replace("-", "_")

    spellings = {plain(choice): choice for choice in choices}
    return lambda value: spellings.get(plain(valid_unicode(value)), value) if type(value) in (str, bool) else value


def _bounded(value: Any, most: int) -> Any:
    if isinstance(value, list | tuple | dict) and len(value) > most:
        raise TooManyEntries(len(value), most)
    return value


def _list_of(element: Coercion, most: int) -> Coercion:
    def coerce(value: Any) -> Any:
        value = _bounded(_decoded(value, "["), most)
        return [element(each) for each in value] if isinstance(value, list | tuple) else [element(value)]

    return coerce


def _map_of(element: Coercion, most: int) -> Coercion:
    def coerce(value: Any) -> Any:
        value = _bounded(decoded_object(value), most)
        return {valid_unicode(key): element(each) for key, each in value.items()} if type(value) is dict else value

    return coerce


def _one_of(choices: list[Any], most: int) -> Coercion:
    """Coerce to a union. A scalar keeps its type, and JSON text is decoded if a list or an object is allowed."""
    lists = [coercion_for(choice, most) for choice in choices if get_origin(choice) is list]
    takes_object = any(isinstance(choice, type) and issubclass(choice, BaseModel) for choice in choices)

    def coerce(value: Any) -> Any:
        if lists and isinstance(decoded := _decoded(value, "["), list):
            return lists[0](decoded)
        return valid_unicode(decoded_object(value) if takes_object else value)

    return coerce
