"""Short ways to put questions to an agent's session."""

from tests.support.service import WHY

# No small solution is known, so Z3 searches until it is stopped.
HARD = "i**3 + j**3 + k**3 == 114"


def hypothesis(facts=None, set_rules=None, remove_rules=None):
    return {"facts": facts or {}, "patch": {"set_rules": set_rules or {}, "remove_rules": remove_rules or []}}


async def check(agent, facts=None, set_rules=None, remove_rules=None, **arguments):
    return await agent.ok("logic_check", hypothesis=hypothesis(facts, set_rules, remove_rules), **arguments)


async def status(agent, **facts):
    return (await check(agent, facts, detail_level="minimal"))["baseline"]["status"]


async def ask(agent, claim=None, facts=None, **arguments):
    return await agent.ok("logic_ask", claim=claim, hypothesis=hypothesis(facts), **arguments)


async def expect(agent, id, kind, claim=None, **arguments):
    """The warnings."""
    return await agent.warnings("logic_set_expectation", id=id, kind=kind, claim=claim, motivation=WHY, **arguments)


async def load(agent, rules):
    ops = [{"op": "set_rule", "id": id, "rule": rule} for id, rule in rules.items()]
    return await agent.warnings("logic_apply", ops=ops, motivation=WHY)
