"""Filling a matrix row by row, or only the cells that a finished table lacks."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from citewell.domain.documents import Document
from citewell.domain.errors import UsageError
from citewell.domain.report import Column, Coverage, Problem
from citewell.jobs.table.matrix import fields, planning, subjects
from citewell.jobs.table.matrix.reading import RowReader
from citewell.jobs.table.matrix.subjects import Subject
from citewell.jobs.table.preview import Preview
from citewell.jobs.table.turns import in_turns
from citewell.llm.errors import BudgetSpentError
from citewell.report.tables.calculated import calculate
from citewell.report.tables.rows import DraftRow, Tabulated
from citewell.session.context import Context

AT_ONCE = 8  # rows
TIME_SHARE = 0.92  # of what the budget gives to research
NOT_STATED = "“Not stated” means that two searches of the row's sources did not find it."

Skip = Callable[[Document], bool]


class Given(NamedTuple):
    """The rows that a table is to have, beside those that it has."""

    per_document: bool = False
    names: Sequence[str] = ()


async def fill(
    table: Tabulated, question: str, given: Given, context: Context, skip: Skip, preview: Preview
) -> Tabulated:
    """`table` with the `given` rows, and with every cell looked for that the budget allows.

    A new row is left out if `skip` is true of all its documents.
    """
    matrix = _Matrix(table, question, context, skip, preview)
    stopped = "Every cell was looked for."
    matrix.add(Subject(name) for name in given.names)
    try:
        async with context.budget.until(TIME_SHARE * context.budget.share):
            await matrix.fill(given.per_document)
    except (TimeoutError, BudgetSpentError) as error:
        context.went_without("budget", error, "The remaining cells were not looked for.")
    table.rows = [row for row, _ in matrix.rows if id(row) not in matrix.skipped]
    if left := sum(len(_unread(row, table.columns)) for row in table.rows):
        stopped = f"Cells that were not looked for: {left}."
    searches = [planning.first_search(c, table) for c in table.columns if not c.formula]
    coverage = table.coverage
    update: dict[str, object] = {"queries": list(dict.fromkeys([*coverage.queries, *searches]))}
    if table.kind != "list":
        read = {url for _, subject in matrix.rows for url in (*subject.own, *subject.others)}
        update |= {"documents": max(len(read), coverage.documents), "stopped": stopped}
        update["unreadable"] = sum(p.kind == "unreadable" for p in context.record.problems)
        update["bias"] = NOT_STATED * any("not_stated" in r.blanks.values() for r in table.rows)
    table.coverage = Coverage.model_validate(dict(coverage) | update)
    return table


def _unread(row: DraftRow, columns: Sequence[Column]) -> list[Column]:
    return [
        c for c in columns if row.is_blank(c.name) and row.blanks.get(c.name) == "not_looked_for"
    ]


class _Matrix:
    def __init__(
        self, table: Tabulated, question: str, context: Context, skip: Skip, preview: Preview
    ) -> None:
        self._table = table
        self._question = question
        self._context = context
        self._skip = skip
        self._preview = preview
        self.rows = [(row, self._subject_of(row)) for row in table.rows]
        self.skipped: set[int] = set()

    def _subject_of(self, row: DraftRow) -> Subject:
        quoted = list(dict.fromkeys(span.url for span in row.quotes))
        if self._table.kind == "documents" and row.subject not in self._context.options.rows:
            return Subject(row.subject, True, quoted[:1])
        return Subject(row.subject, others=quoted if self._table.kind == "list" else [])

    def add(self, new: Iterable[Subject]) -> None:
        known = {row.label for row, _ in self.rows}
        for subject in (subject for subject in new if subject.name not in known):
            row = DraftRow(subject=subject.name, sentence=subjects.introduced(subject, None))
            row.blanks = {column.name: "not_looked_for" for column in self._table.columns}
            self.rows.append((row, subject))

    async def fill(self, per_document: bool) -> None:
        context, table = self._context, self._table
        context.library.open(embedding_seconds=0)
        if per_document:
            self.add(await subjects.of_documents(context))
        model = await context.roles.get("summary")
        if not self.rows:
            return
        had = list(table.columns)
        await planning.plan(table, self._question, [row.label for row, _ in self.rows], context)
        if not table.columns:
            raise UsageError(
                "Name the columns with --column. Only a language model can choose them."
            )
        for row, _ in self.rows if not had else ():
            row.blanks = {column.name: "not_looked_for" for column in table.columns}
        reader = RowReader(model, self._question, table, context) if model else None
        waiting = [pair for pair in self.rows if _unread(pair[0], table.columns)]
        done, progress = 0, context.record.progress("search")
        self._show()

        async def step(pair: tuple[DraftRow, Subject]) -> None:
            nonlocal done
            await self._fill_row(*pair, reader)
            done += 1
            progress("Filling rows", done, len(waiting))
            self._show()

        await in_turns(waiting, step, AT_ONCE)
        if reader is None:
            self._note_unread()

    async def _fill_row(self, row: DraftRow, subject: Subject, reader: RowReader | None) -> None:
        context, columns = self._context, self._table.columns
        unread = _unread(row, columns)
        wanted = [column for column in unread if not column.formula]
        if wanted and not subject.is_document:
            await self._find_sources(subject, reader is not None)
        documents = [await context.library.document(u) for u in (*subject.own, *subject.others)]
        skipped = await asyncio.to_thread(all, map(self._skip, documents))
        if documents and skipped:
            self.skipped.add(id(row))
            return
        own = documents[: len(subject.own)]
        if own and not row.sentence.quotes:
            row.sentence = subjects.introduced(subject, own[0])
        try:
            if reader:
                await reader.fill(row, subject, wanted)
            for column in () if reader else wanted:
                asked = column, row.label, own, self._question, columns
                row.cells[column.name] = await asyncio.to_thread(fields.settled, *asked)
        finally:
            names = [column.name for column in unread]
            for fault in calculate(row, columns, context.record.documents, names):
                context.record.note(Problem(kind="removed", message=fault))
        if wanted and not (subject.own or subject.others):
            message = f"No source on “{row.label}” was found. Check the name, or give a source."
            context.record.note(Problem(kind="no_source", message=message))
            row.blanks |= {column.name: "not_looked_for" for column in unread}

    async def _find_sources(self, subject: Subject, with_model: bool) -> None:
        context, options = self._context, self._context.options
        columns = self._table.columns
        topic = " ".join(column.name for column in columns[:3] if not column.formula)
        if options.search:  # first, because a page that it finds may be the subject's own
            await subjects.find_others(subject, topic, context)
        await subjects.find_own(
            subject, " ".join([self._question, *(c.name for c in columns)]), context
        )
        subject.others = [url for url in subject.others if url not in subject.own]
        if with_model and not (subject.own or subject.others):
            await subjects.find_others(subject, topic, context)

    def _show(self) -> None:
        self._preview.show(self._table.columns, lambda: [row for row, _ in self.rows])

    def _note_unread(self) -> None:
        rows = [row for row, _ in self.rows if id(row) not in self.skipped]
        unread = [column.name for row in rows for column in _unread(row, self._table.columns)]
        if unread:
            message = (
                f"{len(unread)} cells need a language model, because no labelled field or table "
                f"settles them: {'; '.join(dict.fromkeys(unread))}. Name one with --model."
            )
            self._context.record.note(Problem(kind="needs_model", message=message))
