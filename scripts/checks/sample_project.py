"""A morning's work on an invented shop, as tool calls. The console's screenshot shows it, and its tests use it."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from driver import COMMAND, HttpSession, Json, Server, environment, wait_for

DECLARATIONS = """retries: int
timeout_ms: int
backoff_ms: int
worst_case_ms: int
price: float
discount: float
total: float"""

RULES = {
    "retry_count": ("retries == 3", "A charge is tried again three times"),
    "attempt_timeout": ("timeout_ms == 6000", "The client's timeout for one attempt"),
    "backoff": ("backoff_ms == 500 * retries", "Half a second between attempts"),
    "worst_case": ("worst_case_ms == (retries + 1) * timeout_ms + backoff_ms", "Every attempt times out"),
    "price_range": ("price >= 1", "The catalogue has nothing under 1"),
    "coupon": ("discount == (5 if has_coupon else 0)", "A coupon takes 5 off"),
    "cart_total": ("total == price - discount", "What the customer is charged"),
}
EXPECTATIONS = {
    "meets_deadline": ("always", "worst_case_ms <= 30000", "The gateway cuts requests at 30 s"),
    "survives_failover": ("always", "retries >= 2", "Two retries cover one failover"),
    "never_pays_out": ("never", "total < 0", "A negative charge is sent as a refund"),
}
CONCEPTS = {
    "retry_budget": ("Retry budget", "How long one charge may take", ["retry_count", "backoff", "worst_case"]),
    "pricing": ("Pricing", "From list price to charge", ["price_range", "coupon", "cart_total"]),
}
BINDINGS = {
    "max_retries": ("payments/client.py", 14, "MAX_RETRIES = 3", "retry_count", "retry_budget"),
    "http_timeout": ("payments/client.py", 15, "TIMEOUT_MS = 6000", "attempt_timeout", "retry_budget"),
    "apply_coupon": ("cart/totals.py", 41, "return price - discount", "cart_total", "pricing"),
}

FILES = {
    "deploy/values.yaml": "# The refund workers\nworkers: 4\npool: 10\n",
    "billing/fees.py": '''"""What a refund costs."""

FLAT_FEE = 30


def fee_each(cents: int, items: int) -> int:
    # The fee is shared between the items.
    fee = FLAT_FEE + cents // 100
    return fee // items
''',
}
PAYMENT = """class Payment:
    def __init__(self, amount: range(1, 1000)):
        self.amount = amount
        self.refunded = 0

    def refund(self, cents: range(1, 1000)):
        if cents > self.amount:
            raise ValueError("too much")
        self.refunded += cents"""
REFUND_RULES = {
    "connections": "connections == workers * pool",
    "jobs_each": "jobs_each == 100 // idle",
}
REFUND_EXPECTATIONS: dict[str, Json] = {
    "fits_database": {"kind": "always", "claim": "connections <= 50"},
    "can_burst": {"kind": "possible", "claim": "connections > 45"},
    "fee_is_known": {"kind": "always", "claim": "fee_each(cents, items) >= 0"},
    "no_over_refund": {"kind": "invariant", "of": "Payment", "claim": "self.refunded <= self.amount"},
    "fair_share": {"kind": "always", "claim": "jobs_each <= 50", "waived": "One idle worker takes all, until March"},
}


@contextmanager
def refunds(server: Server, folder: Path, name: str = "refunds") -> Iterator[HttpSession]:
    """Fills a session that has Python code and tracks files in the folder. Its sidecar runs until the block ends."""
    for path, text in FILES.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    values = [{"name": key, "key": key} for key in ("workers", "pool")]
    ops = [
        {"op": "set_bundle", "id": "names", "bundle": "cents: range(0, 9999)\nitems: range(0, 9)\nidle: range(0, 5)"},
        {"op": "set_bundle", "id": "payment", "bundle": PAYMENT},
        {"op": "track", "id": "chart", "path": "deploy/values.yaml", "values": values},
        {"op": "track", "id": "fees", "path": "billing/fees.py", "symbols": ["fee_each"]},
        *({"op": "set_rule", "id": id, "rule": rule} for id, rule in REFUND_RULES.items()),
        *({"op": "set_expectation", "id": id, **fields} for id, fields in REFUND_EXPECTATIONS.items()),
    ]
    command = [COMMAND, "sidecar", "--workdir", str(folder), "--remote", server.url, "--session", name]
    with subprocess.Popen(command, env=environment(server.store), stdout=subprocess.DEVNULL) as sidecar:
        try:
            wait_for(lambda: str(folder).encode() in server.request("GET", "/supervisor/api/sidecars")[1])
            session = server.session(name)
            session.ok("logic_apply", ops=ops, motivation="Read from the refund service")
            yield session
        finally:
            sidecar.terminate()


def record(server: Server) -> None:
    """Fills the sessions `checkout`, `search-api` and `billing-worker`, and the project `shop`."""
    search, billing, checkout = map(server.session, ("search-api", "billing-worker", "checkout"))
    search.rules(page_size="1 <= page_size <= 100")
    billing.ok("remember", project="shop", text="The payment gateway port is 8443")
    billing.ok("remember", project="shop", text="The payment gateway port is 9443")
    billing.ok("remember", project="shop", kind="preference", text="Amounts are whole cents, never floats")
    billing.ok("remember", project="shop", text="Run the cart tests with pytest tests/cart before a release")

    checkout.ok("logic_set_bundle", id="names", bundle=DECLARATIONS, motivation="The types in the code")
    for id, (rule, why) in RULES.items():
        checkout.ok("logic_set_rule", id=id, rule=rule, motivation=why)
    checkout.ok("logic_context_patch", ops=_context())
    for id, (kind, claim, why) in EXPECTATIONS.items():
        checkout.ok("logic_set_expectation", id=id, kind=kind, claim=claim, motivation=why)

    checkout.ok("logic_check", hypothesis={"patch": {"set_rules": {"retry_count": "retries == 5"}}})
    checkout.ok("logic_ask", claim="worst_case_ms <= 26000")
    checkout.ok("logic_check", hypothesis={"patch": {"set_rules": {"cart_total": "total == max(0, price - discount)"}}})
    checkout.ok(
        "checkpoint",
        project="shop",
        task="Make charges survive a gateway failover",
        state="Three retries fit the deadline. Found a coupon bug on the way.",
        next="Clamp the total at zero in cart/totals.py",
        decisions=["Keep the backoff linear, because the deadline leaves no room for doubling"],
        failed=["route: five retries | observation: passes the gateway's deadline | claim: retries >= 5"],
        verified=["Three retries fit the deadline | claim: worst_case_ms <= 30000"],
        commands=["cd payments\npytest -k retry"],
        files=["payments/client.py", "cart/totals.py"],
    )
    checkout.ok("before_you_try", project="shop", approach="raise it to five retries")


def _context() -> list[Json]:
    concepts = {
        id: {"concept": name, "meaning": meaning, "related_rule_ids": rules, "motivation": "Groups these rules"}
        for id, (name, meaning, rules) in CONCEPTS.items()
    }
    bindings = {
        id: {
            "path": path,
            "from": {"line": line},
            "line_excerpt": excerpt,
            "related_rule_ids": [rule],
            "related_concept_ids": [concept],
            "motivation": "Where the rule comes from",
        }
        for id, (path, line, excerpt, rule, concept) in BINDINGS.items()
    }
    bindings["http_timeout"]["stale"] = "changed"
    kinds: dict[str, Json] = {"set_concept": concepts, "set_code_binding": bindings}
    return [{"op": op, "id": id, "set": fields} for op, items in kinds.items() for id, fields in items.items()]
