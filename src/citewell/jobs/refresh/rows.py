"""Refreshing a table, row by row and cell by cell."""

from collections.abc import Iterator, Sequence

from citewell.domain.report import Change, Report, Row
from citewell.jobs.refresh.comparing import Comparer
from citewell.jobs.refresh.earlier import EarlierRun
from citewell.jobs.refresh.rereading import keep_lost, reread
from citewell.jobs.refresh.row_update import Note, RowUpdate
from citewell.jobs.refresh.summary import with_changes
from citewell.jobs.table import job
from citewell.jobs.table.merging import groups
from citewell.jobs.table.rounds import tabulate
from citewell.report.tables.rows import DraftRow, Tabulated
from citewell.session.attempt import Attempt
from citewell.session.context import Context


async def refresh(
    earlier: EarlierRun, old: Tabulated, context: Context, attempt: Attempt
) -> Report:
    record, shown = context.record, earlier.report.table
    context.budget.share = 1
    sources = await reread((earlier.documents[s.url] for s in earlier.report.sources), context)
    earlier = earlier.following(sources)
    # A sweep that was cut short had documents that it never read.
    skip = earlier.had if earlier.report.status != "partial" else lambda _: False
    found = await tabulate(earlier.report.question, old.columns, context, skip, like=old)
    comparer = Comparer(earlier.documents, sources, context.verifier)

    count = len(old.rows)
    again: dict[int, list[DraftRow]] = {}
    added: list[DraftRow] = []
    for group in groups([*old.rows, *found.rows]):
        fresh = [found.rows[at - count] for at in group if at >= count]
        if min(group) < count:
            again[min(group)] = fresh
        else:
            added += fresh
    pairs = enumerate(zip(old.rows, shown.rows if shown else [], strict=True))
    updates = [
        RowUpdate(row, before, again.get(at, []), comparer.is_new) for at, (row, before) in pairs
    ]
    compared, bearings, _ = await comparer.compare_all([s for u in updates for s in u.stated()])
    outcomes = zip(compared, bearings, strict=True)
    updated = [update.applied(outcomes) for update in updates]
    updated += [(row, [Note("new", None)]) for row in added]
    keep_lost(sources, record)

    table = found.model_copy(update={"rows": [row for row, _ in updated]})
    report = job.concluded(table, attempt)
    rows = zip(report.table.rows if report.table else [], updated, strict=True)
    return with_changes(
        report, [c for row, (_, notes) in rows for c in _changes(row, notes)], earlier
    )


def _changes(row: Row, notes: Sequence[Note]) -> Iterator[Change]:
    for change, before, column, place, failed in notes:
        cells = row.failed if failed else row.cells
        after = cells[column][place].statement if column else row.statement
        yield Change(change=change, before=before, after=after, subject=row.subject, column=column)
