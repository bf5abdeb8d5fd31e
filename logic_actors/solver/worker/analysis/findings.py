"""What a check has found so far on one side, which can be sent at any moment."""

from dataclasses import dataclass, field

from logic_actors.model.views import Detail
from logic_actors.solver import results
from logic_actors.solver.results import ExpectationResults, Reason, Status
from logic_actors.solver.worker.analysis.cores import UnsatCore
from logic_actors.solver.worker.analysis.scheduling import ExpectationRun
from logic_actors.solver.worker.backend.decode import on_wire
from logic_actors.solver.worker.backend.engine import SatResult


@dataclass(slots=True)
class SideFindings:
    """What is known so far of the baseline or the candidate."""

    run: ExpectationRun
    expectations: ExpectationResults = field(default_factory=ExpectationResults)
    outcome: SatResult = field(default_factory=lambda: SatResult(Status.UNKNOWN, reason=Reason.TIMEOUT))
    core: UnsatCore | None = None
    core_recurs: bool = False
    seconds: float = 0

    def result(self, detail: Detail) -> results.SideResult:
        outcome, blame = self.outcome, None
        if outcome.unsat and detail >= Detail.COMPACT:
            blame = (self.core or UnsatCore(tuple(outcome.core), minimal=False)).blame
        model = on_wire(outcome.values)
        return results.SideResult(
            outcome.status, outcome.reason, model, self.expectations, blame, self.core_recurs, self.seconds
        )
