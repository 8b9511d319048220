"""Which run a watch's next refresh starts from."""

from citewell.domain.report import ENDED, Problem, Report
from citewell.domain.unfinished import UNFINISHED
from citewell.store.runs import Store
from citewell.store.watches import Watches


def left_undone(report: Report) -> list[Problem]:
    """What a run that was cut short has read but not compared would pass for old in the next."""
    kinds = set() if report.status == "done" else set(UNFINISHED)
    if report.kind == "refresh":  # these leave a run `done`, but they do the comparing
        kinds |= {"judge_failed", "checker_failed"}
    return [problem for problem in report.problems if problem.kind in kinds]


def newest_good(store: Store, run_id: str) -> str:
    """In this run's chain. If all of them were cut short, it is the oldest."""
    results = Watches(store.database).results_in_chain_of(run_id) or [run_id]
    reports = (store.report(each) for each in results)
    return next((r.id for r in reports if r.status in ENDED and not left_undone(r)), results[-1])
