"""A row's cells from a language model, each checked against the passages that it names."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from citewell.checking.calculations.calculator import Calculator
from citewell.checking.claims import Claim, Judgement
from citewell.domain.documents import Passage
from citewell.domain.drafts import Sentence, Span
from citewell.domain.report import Column
from citewell.jobs.table import proposals
from citewell.jobs.table.matrix import planning, subjects
from citewell.jobs.table.matrix.searching import CellSearch
from citewell.jobs.table.matrix.subjects import Subject
from citewell.jobs.table.proposals import Proposal
from citewell.llm import matrix
from citewell.llm.errors import PromptTooLongError, RequestRejectedError, UnusableReplyError
from citewell.report.escaping import plain
from citewell.report.tables import calculated, values
from citewell.report.tables.rows import DraftRow, Tabulated
from citewell.session.context import Context

if TYPE_CHECKING:
    from citewell.llm.model import LanguageModel

COLUMNS_PER_CALL = 8


class RowReader:
    def __init__(
        self, model: LanguageModel, question: str, table: Tabulated, context: Context
    ) -> None:
        self._model = model
        self._question = question
        self._table = table
        self._context = context
        self._search = CellSearch(context)

    async def fill(self, row: DraftRow, subject: Subject, columns: Sequence[Column]) -> None:
        """A cell stays "not looked for" until both of its searches have been read."""
        size = 1 if self._model.small else COLUMNS_PER_CALL
        for at in range(0, len(columns), size):
            some = columns[at : at + size]
            try:
                await self._fill(row, subject, some)
            except (UnusableReplyError, PromptTooLongError, RequestRejectedError) as error:
                self._context.went_without("extract_failed", error, f"Not read: {row.label}")

    async def _fill(self, row: DraftRow, subject: Subject, columns: Sequence[Column]) -> None:
        context, seen = self._context, set[Span]()
        queries = [planning.first_search(column, self._table) for column in columns]
        suggested = await self._read(row, subject, columns, queries, seen)
        blank = [column for column in columns if row.is_blank(column.name)]
        queries = [planning.second_search(c, self._table, suggested.get(c.name, "")) for c in blank]
        # What one company's report says of another is no source for that one's figures.
        filed = any(context.record.documents[url].filing for url in subject.own)
        for query in () if subject.is_document or filed else queries:
            await subjects.find_others(subject, query, context)
        if blank:
            await self._read(row, subject, blank, queries, seen)
        row.blanks |= {column.name: "not_stated" for column in blank}

    async def _read(
        self,
        row: DraftRow,
        subject: Subject,
        columns: Sequence[Column],
        queries: Sequence[str],
        seen: set[Span],
    ) -> dict[str, str]:
        """Gives, by column, what the model would search for next."""
        passages = await self._search.passages(subject, queries, seen)
        if not passages:
            return {}
        read, evidence = await matrix.cells(
            self._model, self._question, row.label, columns, passages
        )
        seen.update(map(Span.of, evidence.values()))
        by_name = {column.name.casefold(): column for column in columns}
        cells = [
            (column, cell)
            for cell in read
            if (column := by_name.get(_without_type(cell.column, by_name)))
        ]
        made = await asyncio.to_thread(
            lambda: [p for pair in cells if (p := self._proposal(*pair, subject, evidence))]
        )
        verify = self._context.verifier.verify
        judgements = iter(await verify([each.case for each in made if not each.fault]))
        for each in made:
            judgement = Judgement("unchecked", 0.0, each.fault) if each.fault else next(judgements)
            if not any(values.covers(own, each.cell) for own in row.cells.get(each.column, [])):
                proposals.place(each, judgement, row, self._context.record)
        return {column.name: cell.search or "" for column, cell in cells}

    def _proposal(
        self,
        column: Column,
        cell: matrix.RowCell,
        subject: Subject,
        evidence: Mapping[str, Passage],
    ) -> Proposal | None:
        documents = self._context.record.documents
        labels = [*cell.evidence, cell.formula or ""]
        excerpts = proposals.cited(labels, evidence, documents)
        excerpts = excerpts or proposals.cited(list(evidence), evidence, documents)
        period = plain(cell.period or "", 60)
        if not cell.formula:
            own = subject.is_document
            return proposals.propose(column, cell, subject.name, excerpts, period, own)
        claim = plain(cell.claim, proposals.LONGEST_CLAIM, keep_urls=True)
        if claim.count("{}") != 1 or not (
            subject.is_document or proposals.names(claim, subject.name)
        ):
            claim = values.said(column.name, subject.name, "{}", period)
        result = Calculator(evidence, documents, self._question).calculate(cell.formula, claim)
        text = claim.replace("{}", result.shown)
        sentence = Sentence(text=text, kind="calculation", calculation=result)
        made = calculated.of_result(result, sentence, period or None)
        return Proposal(column.name, made, (Claim.of(sentence), excerpts))


def _without_type(name: str, known: Mapping[str, Column]) -> str:
    """The prompt lists a column as "amount (number)", and a model may answer so."""
    name = " ".join(name.casefold().split())
    return name if name in known else name.rpartition(" (")[0]
