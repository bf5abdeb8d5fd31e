"""A write, tried before it is stored: refused if it cannot load, and otherwise given its warnings."""

from dataclasses import dataclass

from logic_actors.errors import Notice, WarningCode
from logic_actors.language import lints
from logic_actors.solver.requests import Answer, Expected, Trial
from logic_actors.solver.unknown import TIMEOUT, unchecked_write
from logic_actors.solver.worker import phrases
from logic_actors.solver.worker.analysis.caveats import leans_on
from logic_actors.solver.worker.analysis.cores import minimise
from logic_actors.solver.worker.analysis.expectations import refresh_expectations, refresh_raising, restated_rule
from logic_actors.solver.worker.analysis.hypothesis import NO_PATCH
from logic_actors.solver.worker.search.query import STORED
from logic_actors.solver.worker.state import SolverState, sources
from logic_actors.solver.worker.verdict_cache import Verdict, VerdictCache

MOST_OF_A_KIND = 5


@dataclass(frozen=True)
class Before:
    """What a ledger knew before the write."""

    failing: frozenset[str]
    unjudged: frozenset[str]

    @classmethod
    def of(cls, ledger: VerdictCache) -> "Before":
        return cls(frozenset(ledger.failures()), frozenset(ledger.stale))


def answer(book: SolverState, request: Trial) -> Answer:
    watchdog = book.engine.watchdog
    # While rules contradict each other no expectation fails, so every failure after that is news.
    fresh_start = Before(frozenset(), frozenset())
    before = [fresh_start if book.witness.conflicts else Before.of(each) for each in (book.expectations, book.raising)]
    write = book.try_write(request)
    keys = [key for id, item in request.changes.items() for key in sources(id, item)]
    warnings = [*lints.assumed_sorts(book.program, write.edit, False), *lints.slips(book.program, write.edit, keys)]

    def unfinished(reason: str = TIMEOUT) -> Answer:
        return Answer({}, [*warnings, unchecked_write(reason)])

    if left := sorted(book.uncompilable.keys() - request.changes.keys()):
        message = (
            f"Nothing is checked while {phrases.counted('stored item', left)} cannot be compiled. See logic_review."
        )
        return Answer({}, [*warnings, Notice(WarningCode.UNCHECKED, message)])
    watchdog.last_words = unfinished
    watchdog.restart(fallback=unfinished())
    book.prover.settle()
    consistency = book.prover.solve(STORED, watchdog.deadline)
    if consistency.unknown:
        return unfinished(consistency.reason)
    if consistency.unsat:
        conflict = minimise(book.prover, consistency.core, watchdog.deadline)
        message = (
            f"The rules contradict each other: {phrases.clash(conflict)}. Nothing can be proved until one changes."
        )
        details = {"unsat_core": conflict.ids, **({} if conflict.minimal else {"core_minimal": False})}
        warnings.insert(0, Notice(WarningCode.CONTRADICTION, message, details))
        leaning = leans_on(book, conflict, NO_PATCH, watchdog.deadline)
        return Answer({}, warnings + [notice for notice in leaning if notice.code == WarningCode.MAY_RAISE])
    reason = _standing_warnings(book, request, before, warnings)
    return Answer({}, warnings) if reason is None else unfinished(reason)


def _standing_warnings(book: SolverState, request: Trial, before: list[Before], warnings: list[Notice]) -> str | None:
    """Adds to `warnings`, and gives the reason if something was left undecided."""
    watchdog, ledgers = book.engine.watchdog, (book.expectations, book.raising)
    due = [set(ledger.stale) for ledger in ledgers]
    refresh_expectations(book, watchdog.share(0.7 if due[1] else 1), retry=False)
    refresh_raising(book, watchdog.deadline, retry=False)
    reason = TIMEOUT if any(ledger.stale for ledger in ledgers) else None
    for ledger, ids in zip(ledgers, due, strict=True):
        for id in ids & ledger.undecided:
            reason = reason or ledger.verdicts[id].reason
    try:
        circular = _circular(book, request)
    except TimeoutError:
        circular, reason = [], reason or TIMEOUT

    failing = [ledger.failures() for ledger in ledgers]
    if any(
        was.unjudged.intersection(now).difference(request.changes) for was, now in zip(before, failing, strict=True)
    ):
        before = _judge_former_rules(book, before)
    failed, raising = (
        {id: verdict for id, verdict in now.items() if id in request.changes or id not in was.failing}
        for was, now in zip(before, failing, strict=True)
    )
    if failed:
        warnings.insert(0, _expectations_fail(failed))
    warnings += [phrases.may_raise(id, raising[id]) for id in list(raising)[:MOST_OF_A_KIND]] + circular
    return reason


def _judge_former_rules(book: SolverState, before: list[Before]) -> list[Before]:
    """A new solver has not judged the rules as they were. It does so last, or rules that hang Z3 could never go."""
    book.take_back()
    book.prover.settle()
    deadline = book.engine.watchdog.deadline
    if not book.prover.solve(STORED, deadline).sat:
        return before
    refresh_expectations(book, deadline)
    refresh_raising(book, deadline)
    return [Before.of(book.expectations), Before.of(book.raising)]


def _circular(book: SolverState, request: Trial) -> list[Notice]:
    notices: list[Notice] = []
    for id, item in request.changes.items():
        if len(notices) < MOST_OF_A_KIND and isinstance(item, Expected):
            rule = restated_rule(book, id, book.engine.watchdog.deadline)
            if rule is not None:
                message = (
                    f"Expectation {phrases.ids([id])} only restates rule {phrases.ids([rule])}, so it proves nothing. "
                    "If that rule is a requirement and not what the code does, remove the rule."
                )
                notices.append(Notice(WarningCode.CIRCULAR, message, {"id": id, "rule": rule}))
    return notices


def _expectations_fail(failed: dict[str, Verdict]) -> Notice:
    message = f"Now {phrases.failures(failed)}. logic_check at detail_level more gives the counterexamples."
    return Notice(WarningCode.EXPECTATION_FAILS, message, {"ids": list(failed)})
