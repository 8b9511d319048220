"""Refreshing a table, row by row and cell by cell."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from citewell.checking.claims import Claim
from citewell.domain.drafts import Sentence
from citewell.domain.report import Change, ChangeKind, Report, Row, Statement
from citewell.jobs.refresh.comparing import Compared, Comparer
from citewell.jobs.refresh.earlier import EarlierRun
from citewell.jobs.refresh.rereading import keep_lost, reread
from citewell.jobs.refresh.summary import with_changes
from citewell.jobs.table import job
from citewell.jobs.table.merging import groups, still_failed
from citewell.jobs.table.rounds import tabulate
from citewell.report.tables.rows import DraftCell, DraftRow, Tabulated
from citewell.report.tables.values import covers
from citewell.session.attempt import Attempt
from citewell.session.context import Context


class _Note(NamedTuple):
    """A change to a row, or with a `column` to the cell at `place` in it."""

    change: ChangeKind
    before: Statement | None
    column: str | None = None
    place: int = 0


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
    updated = await asyncio.gather(
        *(_updated(row, before, again.get(at, []), comparer) for at, (row, before) in pairs)
    )
    updated += [(row, [_Note("new", None)]) for row in added]
    keep_lost(sources, record)

    table = found.model_copy(update={"rows": [row for row, _ in updated]})
    report = job.concluded(table, attempt)
    rows = zip(report.table.rows if report.table else [], updated, strict=True)
    return with_changes(
        report, [c for row, (_, notes) in rows for c in _changes(row, notes)], earlier
    )


async def _updated(
    row: DraftRow, before: Row, fresh: Sequence[DraftRow], comparer: Comparer
) -> tuple[DraftRow, list[_Note]]:
    """`fresh` are the records of the same thing in sources that are new or have changed."""

    async def compare(sentence: Sentence) -> Compared:
        return await comparer.compare(sentence, Claim(sentence.text))

    change, sentence = await compare(row.sentence)
    if change in ("changed", "contradicted") and fresh:
        change, sentence = "changed", fresh[0].sentence
    notes = [_Note(change, before.statement)] if change else []
    cells: dict[str, list[DraftCell]] = {}
    for name in dict.fromkeys([*row.cells, *(name for other in fresh for name in other.cells)]):
        olds, own = row.cells.get(name, []), cells.setdefault(name, [])
        offers = [cell for other in fresh for cell in other.cells.get(name, [])]
        offers = [cell for cell in offers if not any(covers(old, cell) for old in olds)]
        for old, shown in zip(olds, before.cells.get(name, []), strict=True):
            change, now = await compare(old.sentence)
            edited = change in ("changed", "contradicted")
            own.append(
                offers.pop(0) if edited and offers else old.model_copy(update={"sentence": now})
            )
            notes += [_Note(change, shown.statement, name, len(own) - 1)] if change else []
        for offer in offers:
            own.append(offer)
            rival = before.cells[name][0].statement if olds else None
            notes.append(_Note("contradicted" if rival else "new", rival, name, len(own) - 1))
    earlier = row.model_copy(update={"failed": {}})
    for name, olds in row.failed.items():
        for old in olds:
            # If an edited source now gives the value, reading it again has offered a cell.
            if (now := (await compare(old.sentence)).sentence).verdict != "supported":
                earlier.failed.setdefault(name, []).append(old.model_copy(update={"sentence": now}))
    failed = still_failed([earlier, *fresh], cells)
    return row.model_copy(update={"sentence": sentence, "cells": cells, "failed": failed}), notes


def _changes(row: Row, notes: Sequence[_Note]) -> Iterator[Change]:
    for change, before, column, place in notes:
        after = row.cells[column][place].statement if column else row.statement
        yield Change(change=change, before=before, after=after, subject=row.subject, column=column)
