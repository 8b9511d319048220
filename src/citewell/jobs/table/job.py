"""A run whose whole result is a table."""

from citewell.domain.report import Problem, Report
from citewell.domain.unfinished import INHERITED
from citewell.jobs.table.matrix import filling
from citewell.jobs.table.matrix.filling import Given
from citewell.jobs.table.preview import Preview
from citewell.jobs.table.rounds import tabulate
from citewell.report.format1 import opened
from citewell.report.tables.building import render
from citewell.report.tables.redrafting import table_of
from citewell.report.tables.rows import Tabulated
from citewell.session.attempt import Attempt
from citewell.session.context import Context
from citewell.store import baselines


async def work(attempt: Attempt, context: Context) -> Report:
    record = context.record
    context.budget.share = 1
    if not record.documents:  # an outage may have passed
        record.retry_reading()
    options = context.options
    if options.extends:
        return concluded(await _extended(options.extends, attempt, context), attempt)
    given = (
        Given(options.per_document, options.rows) if options.per_document or options.rows else None
    )
    tabulated = await tabulate(attempt.question, options.columns or [], context, given=given)
    if not any(row.quotes for row in tabulated.rows) and not any(
        problem.kind == "budget" for problem in record.problems
    ):
        context.library.raise_if_outage()
    return concluded(tabulated, attempt)


async def _extended(run_id: str, attempt: Attempt, context: Context) -> Tabulated:
    baseline = baselines.read(attempt.store.database, attempt.record.run_id, run_id)
    earlier, options = opened(baseline.report), context.options
    table = table_of(earlier) if earlier.edits else Tabulated.model_validate(baseline.table)
    for column in (options.columns or [])[len(table.columns) :]:
        table.columns.append(column)
        for row in table.rows:
            row.blanks[column.name] = "not_looked_for"
    if table.kind == "list" and earlier.status == "partial":
        message = f"Run {earlier.id} did not finish its sweep, so rows may be missing."
        context.record.note(Problem(kind=INHERITED, message=message))
    given, preview = Given(names=options.rows), Preview(context.record, on=True)
    return await filling.fill(table, attempt.question, given, context, lambda _: False, preview)


def concluded(tabulated: Tabulated, attempt: Attempt) -> Report:
    """The report. A sweep that was cut short is `partial` even without rows: there may be some."""
    attempt.record.replace(baselines.TABLE, tabulated.model_dump(mode="json"))
    report = attempt.report()
    if report.status == "done" and not any(row.quotes for row in tabulated.rows):
        report = attempt.report("no_evidence")
    return render(report, tabulated, attempt.record.documents)
