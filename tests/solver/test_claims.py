from logic_actors.solver.requests import CheckClaims, Claim


async def check(agent, **request):
    return await agent.service.visit("test", lambda session: session.solve(CheckClaims(**request), 20))


async def test_a_dead_end_is_judged_without_its_settings_and_a_verified_claim_with_them(agent):
    await agent.rules(config="workers == 3 and memory == 8", fit="2 * workers <= memory")
    claims = [Claim("workers == 4", True), Claim("workers == 5", True), Claim("workers == 3", False)]
    possible, impossible, certain = (await check(agent, claims=tuple(claims))).claims
    assert (possible.verdict, possible.example) == ("sometimes", {"workers": 4, "memory": 8})
    assert (impossible.verdict, impossible.rules) == ("never", ("config", "fit"))
    assert (certain.verdict, certain.rules, certain.sorts) == ("always", ("config",), {"workers": "Int"})


async def test_a_claim_keeps_its_sorts_unless_the_reader_declares_others(agent):
    await agent.rules(positive="share > 0")
    saved = (Claim("share < 1", True, {"share": "Real"}),)
    assert (await check(agent, claims=saved)).claims[0].verdict == "sometimes"
    await agent.declare("share: int")
    assert (await check(agent, claims=saved)).claims[0].verdict == "never"


async def test_bad_claims_and_contradictory_rules_are_unchecked(agent):
    await agent.rules(high="x > 1", low="x < 0")
    broken, fine = (await check(agent, claims=(Claim("x >", False), Claim("x > 0", False)))).claims
    assert (broken.verdict, broken.sorts) == ("unknown", None)
    assert (fine.verdict, fine.reason) == ("unknown", "the rules contradict each other")


async def test_an_approach_implies_dead_ends_with_no_rules(agent):
    await agent.rules(tied="other == n")
    dead_ends = tuple(Claim(text, True) for text in ("n >= 5", "n >= 9", "other >= 5", "n == n", "n >"))
    assert (await check(agent, approach=Claim("n == 7", True), dead_ends=dead_ends)).implied == (0,)
    assert (await check(agent, approach=Claim("n < n", True), dead_ends=dead_ends)).implied == ()
