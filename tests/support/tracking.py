"""Short forms for the tests of tracked files."""


def track(id="chart", path="values.yaml", **keys):
    values = [{"name": name, "key": key} for name, key in (keys or {"replicas": "web.replicas"}).items()]
    return {"op": "track", "id": id, "path": path, "values": values}


def expect(id, claim, kind="always"):
    return {"op": "set_expectation", "id": id, "kind": kind, "claim": claim}


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def by_path(old, new, path="values.yaml"):
    return {"patch": {"edits": [{"path": path, "old": old, "new": new}]}}


async def answer(agent, tool="logic_check", **arguments):
    """The verdict, and the details of each warning."""
    reply = await agent.call(tool, **arguments)
    assert reply["ok"], reply
    return reply["result"]["verdict"], {each["code"]: each.get("details") for each in reply.get("warnings", [])}


async def statuses(agent):
    expectations = (await agent.ok("logic_check", detail_level="more"))["expectations"]["baseline"]
    return {id: each["status"] for id, each in expectations.items()}


async def verdict_on(agent, claim):
    return (await answer(agent, "logic_ask", claim=claim))[0]
