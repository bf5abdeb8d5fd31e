"""The name and version that the product gives to clients."""

from functools import cache

NAME = "logic-actors"


@cache
def version() -> str:
    from importlib import metadata

    return metadata.version(NAME)
