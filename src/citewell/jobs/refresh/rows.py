"""Refreshing a table, row by row and cell by cell."""

from collections.abc import Iterator, Mapping, Sequence

from citewell.domain.report import Change, Coverage, Problem, Report, Row
from citewell.domain.unfinished import INHERITED
from citewell.jobs.refresh.comparing import Comparer
from citewell.jobs.refresh.earlier import EarlierRun
from citewell.jobs.refresh.rereading import Reread, keep_lost, reread
from citewell.jobs.refresh.row_update import Note, RowUpdate
from citewell.jobs.refresh.summary import with_changes
from citewell.jobs.table import job
from citewell.jobs.table.merging import groups
from citewell.jobs.table.rounds import tabulate
from citewell.report.tables.rows import DraftRow, Tabulated
from citewell.session.attempt import Attempt
from citewell.session.context import Context

# What was read anew for each earlier row, by its place, and the rows that are new.
Matched = tuple[dict[int, list[DraftRow]], list[DraftRow]]


async def refresh(
    earlier: EarlierRun, old: Tabulated, context: Context, attempt: Attempt
) -> Report:
    record, shown = context.record, earlier.report.table
    context.budget.share = 1
    sources = await reread((earlier.documents[s.url] for s in earlier.report.sources), context)
    earlier = earlier.following(sources)
    # A sweep that was cut short had documents that it never read.
    in_full = earlier.report.status == "partial"
    skip = (lambda _: False) if in_full else earlier.had
    found = await tabulate(earlier.report.question, old.columns, context, skip, like=old)
    if not in_full:
        found.coverage = _of_changed_sources(found.coverage, earlier)
    elif cause := await _hindrance(old, found, sources, context):
        message = f"Run {earlier.report.id} was cut short, and rows may still be missing: {cause}."
        record.note(Problem(kind=INHERITED, message=message))
        found.coverage = found.coverage.model_copy(update={"stopped": message})
    comparer = Comparer(earlier.documents, sources, context.verifier)

    again, added = (
        _by_document(old.rows, found.rows, sources, context.options.rows)
        if old.kind == "documents"
        else _by_subject(old.rows, found.rows)
    )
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


def _by_subject(old: Sequence[DraftRow], found: Sequence[DraftRow]) -> Matched:
    again: dict[int, list[DraftRow]] = {}
    added: list[DraftRow] = []
    for group in groups([*old, *found]):
        fresh = [found[at - len(old)] for at in group if at >= len(old)]
        if min(group) < len(old):
            again[min(group)] = fresh
        else:
            added += fresh
    return again, added


def _by_document(
    old: Sequence[DraftRow],
    found: Sequence[DraftRow],
    sources: Mapping[str, Reread],
    named: Sequence[str],
) -> Matched:
    """A document keeps its row, though its title changes or another document comes to share it."""
    by_label = {row.label: at for at, row in enumerate(old)}
    by_url: dict[str, int] = {}
    for at, row in sorted(enumerate(old), key=lambda pair: pair[1].label in named):
        for url, _, _ in row.sentence.quotes[:1]:
            by_url.setdefault(sources[url].document.url if url in sources else url, at)
    again: dict[int, list[DraftRow]] = {}
    added: list[DraftRow] = []
    others: list[DraftRow] = []
    for row in found:
        quotes = row.sentence.quotes
        if row.label in named and row.label in by_label:
            again[by_label[row.label]] = [row]
        elif quotes and quotes[0].url in by_url:
            again.setdefault(by_url[quotes[0].url], [row])
        else:
            others.append(row)
    for row in others:  # it may have taken the place of a document that is gone
        if row.label in by_label and by_label[row.label] not in again:
            again[by_label[row.label]] = [row]
        else:
            added.append(row)
    return again, added


def _of_changed_sources(coverage: Coverage, earlier: EarlierRun) -> Coverage:
    """Whatever the earlier sweep left unread in the other sources is still unread."""
    only = f"Rows were sought only in what is new or has changed since run {earlier.report.id}."
    return coverage.model_copy(update={"stopped": f"{only} {coverage.stopped}"})


async def _hindrance(
    old: Tabulated, found: Tabulated, sources: Mapping[str, Reread], context: Context
) -> str:
    """Why sweeping again did not make up for a sweep that was cut short, if it did not."""
    at_hand = context.record.documents
    if old.columns and await context.roles.get("summary") is None:
        return "reading them needs a language model"
    if context.options.uploads and not any(document.is_upload for document in at_hand.values()):
        return "its uploads could not be read again"
    lacking = any(
        fate == "unreachable" and url not in at_hand for url, (fate, _) in sources.items()
    )
    if lacking or found.coverage.unreadable > old.coverage.unreadable:
        return "some of its sources could not be read again"
    return ""


def _changes(row: Row, notes: Sequence[Note]) -> Iterator[Change]:
    for change, before, column, place, failed in notes:
        cells = row.failed if failed else row.cells
        after = cells[column][place].statement if column else row.statement
        yield Change(change=change, before=before, after=after, subject=row.subject, column=column)
