"""logic_list and logic_read show the current items of a session."""

from collections.abc import Iterable
from heapq import merge
from itertools import islice
from typing import Literal

from pydantic import Field

from logic_actors.arguments.reader import Arguments
from logic_actors.errors import Notice, WarningCode
from logic_actors.model import Kind
from logic_actors.model.items import Record
from logic_actors.model.views import Detail, view
from logic_actors.solver.requests import Symbols
from logic_actors.tools.tool import Context, Reply, tool
from logic_actors.tools.truncation import MAX_LIMIT, abridged, fits, fitting, read_cursor, reply_room


class List(Arguments):
    show: list[
        Literal["all", "bundles", "rules", "expectations", "concepts", "code_bindings", "tracked", "symbols"]
    ] = Field(["all"], description="The kinds to list. `symbols`, the names with their sorts, is not part of `all`.")
    detail_level: Literal["minimal", "compact", "more"] = Field("compact", description="`more` adds links.")
    limit: int = Field(50, ge=1, description=f"At most {MAX_LIMIT}.")
    cursor: str | None = Field(None, description="The last page's next_cursor.")


class Read(Arguments):
    id: str = Field(description="An item of any kind.")
    detail_level: Literal["minimal", "compact", "more", "full"] = Field(
        "full", description="Only `full` has the whole text and the motivation."
    )


@tool(
    "List Inventory",
    "List this session's items by id. Look before you add, to reuse the names and rules that are there.",
    read_only=True,
)
async def logic_list(context: Context, arguments: List) -> Reply:
    await context.session.sync()
    model, detail = context.session.model, Detail[arguments.detail_level.upper()]
    start = read_cursor(arguments.cursor) or 0
    stop = start + min(arguments.limit, MAX_LIMIT)
    ids = model.sorted_ids(kind for kind in Kind if "all" in arguments.show or kind.plural in arguments.show)
    rows: Iterable[Record]
    if "symbols" in arguments.show:
        symbols = await context.session.solve(Symbols(), context.limits.solve_seconds)
        total = len(ids) + len(symbols.sorts)
        names = merge(((id, False) for id in ids), ((name, True) for name in sorted(symbols.sorts)))
        rows = (
            {"id": id, "type": "symbol", "sort": symbols.sorts[id], "declared": id in symbols.declared}
            if is_symbol
            else view(model, model.items[id], detail)
            for id, is_symbol in islice(names, start, stop)
        )
    else:
        total, rows = len(ids), (view(model, model.items[id], detail) for id in ids[start:stop])

    warnings = []
    if "limit" in arguments.model_fields_set:
        items = list(rows)
    else:
        items = fitting(rows, reply_room(context))
        if len(items) == 1 and detail is not Detail.MORE and not fits(items, reply_room(context)):
            items = abridged(items)
            message = f"{items[0]['id']!r} is long, and was cut short. logic_read gives all of it."
            warnings.append(Notice(WarningCode.TRUNCATED, message))
    following = start + len(items)
    return Reply({"items": items} | ({"next_cursor": str(following)} if following < total else {}), warnings)


@tool("Read Item", "Read one item: its text, links, version and motivation.", read_only=True)
async def logic_read(context: Context, arguments: Read) -> Reply:
    if context.session.model.kind_of(arguments.id) is Kind.TRACKED:
        await context.session.sync()
    model = context.session.model
    if arguments.id not in model.items:
        raise model.unknown(arguments.id)
    return Reply({"item": view(model, model.items[arguments.id], Detail[arguments.detail_level.upper()])})
