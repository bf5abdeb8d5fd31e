"""A tool's work on the memory database, as one transaction."""

from collections.abc import Callable
from typing import TypeVar

from logic_actors.memory.db.connection import Database
from logic_actors.memory.db.erasure import finish_erasures
from logic_actors.tools.tool import Context

T = TypeVar("T")


async def read(context: Context, job: Callable[[Database], T]) -> T:
    def in_one_state(db: Database) -> T:
        with db.reading():
            return job(db)

    return await context.memory.run(in_one_state)


async def write(context: Context, job: Callable[[Database], T]) -> T:
    def all_or_nothing(db: Database) -> T:
        with db.writing():
            result = job(db)
        finish_erasures(db)
        return result

    return await context.memory.run(all_or_nothing)
