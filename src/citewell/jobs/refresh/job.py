"""A run that brings an earlier one up to date."""

from citewell.domain.report import Problem, Report
from citewell.domain.unfinished import INHERITED
from citewell.jobs.refresh import prose, rows
from citewell.jobs.refresh.earlier import EarlierRun
from citewell.jobs.refresh.restoring import restored
from citewell.jobs.research.outcome import Outcome
from citewell.jobs.research.shaping import shaped
from citewell.jobs.research.state import State
from citewell.report.format1 import opened
from citewell.report.tables.redrafting import table_of
from citewell.report.tables.rows import Tabulated
from citewell.session.attempt import Attempt
from citewell.session.context import Context
from citewell.store import baselines


async def work(attempt: Attempt, context: Context) -> Report:
    run_id = attempt.options.refreshes or ""
    baseline = baselines.read(attempt.store.database, attempt.record.run_id, run_id)
    stored = opened(baseline.report)
    report = restored(stored)
    earlier = EarlierRun(report, baseline.documents, attempt.options.queries, baseline.began)
    if attempt.options.columns is not None:
        altered = report.edits or report is not stored
        table = table_of(report) if altered else Tabulated.model_validate(baseline.table)
        return await rows.refresh(earlier, table, context, attempt)
    if report.status == "partial":  # a table is swept again in full instead
        message = (
            f"Run {run_id} left a part of its work undone, and a refresh does not make up "
            "for that. Go on with that run first."
        )
        attempt.record.note(Problem(kind=INHERITED, message=message))
    outcome = Outcome(State(title=report.title), attempt)
    fresh = await prose.refresh(earlier, context, outcome.written)
    if attempt.options.answer_schema is None:
        return fresh
    answer, now = await shaped(fresh, context), outcome.blank("done")
    update = {"answer": answer, "usage": now.usage, "problems": now.problems}
    return fresh.model_copy(update=update | ({} if answer else {"status": "partial"}))
