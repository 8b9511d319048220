"""Rows from a language model, each row and cell checked against the passages that it names."""

from collections.abc import Mapping, Sequence

from citewell.checking.claims import Claim, Excerpt, Judgement
from citewell.domain.documents import Passage
from citewell.domain.drafts import Span
from citewell.domain.report import Column
from citewell.jobs.table import proposals
from citewell.jobs.table.proposals import names
from citewell.jobs.table.tally import Tally
from citewell.jobs.table.turns import in_turns
from citewell.llm.errors import PromptTooLongError, RequestRejectedError, UnusableReplyError
from citewell.llm.tabling import Extractor, ReadRow
from citewell.report.escaping import plain
from citewell.report.tables.names import spelling
from citewell.report.tables.rows import DraftRow, judged
from citewell.session.context import Context

AT_ONCE = 4


class Extraction:
    def __init__(
        self, extractor: Extractor, columns: Sequence[Column], tally: Tally, context: Context
    ) -> None:
        self._extractor = extractor
        self._columns = {column.name.casefold(): column for column in columns}
        self._tally = tally
        self._context = context

    async def read(self, passages: Sequence[Passage]) -> None:
        """Rows go into the tally batch by batch. If one call fails, those under way still end."""
        batches = list(self._extractor.batches(passages))
        begun, progress = 0, self._context.record.progress("search")

        async def step(batch: Mapping[str, Passage]) -> None:
            nonlocal begun
            begun += 1
            await self._batch(batch)
            progress("Extracting rows", begun, len(batches))

        await in_turns(batches, step, AT_ONCE)

    async def _batch(self, evidence: Mapping[str, Passage], halved: bool = False) -> None:
        try:
            rows, read = await self._extractor.rows(evidence)
        except (UnusableReplyError, PromptTooLongError, RequestRejectedError) as error:
            if halved or len(evidence) == 1:
                titles = plain("; ".join(dict.fromkeys(p.title for p in evidence.values())), 200)
                self._context.went_without("extract_failed", error, f"Not read: {titles}")
                return
            # Most often there were too many rows for one reply.
            items = list(evidence.items())
            for half in (items[: len(items) // 2], items[len(items) // 2 :]):
                await self._batch(dict(half), halved=True)
            return
        await self._check(rows, read)
        if rest := {label: passage for label, passage in evidence.items() if label not in read}:
            await self._batch(rest, halved)

    async def _check(self, rows: Sequence[ReadRow], evidence: Mapping[str, Passage]) -> None:
        record, planned = self._context.record, []
        for row in rows:
            subject, claim = plain(row.subject, 200), plain(row.claim, proposals.LONGEST_CLAIM)
            cited = proposals.cited(row.evidence, evidence, record.documents)
            passages = [p for p in evidence.values() if Span.of(p) in map(_span, cited)]
            if not (spelling(subject) and cited and names(claim, subject)):
                self._leave_out(subject, "It names no passage, or not its subject.")
                continue
            if not any(names(" ".join([p.title, *p.headings, p.text]), subject) for p in passages):
                self._leave_out(subject, "Its passages do not have that name.")
                continue
            cells: list[proposals.Proposal] = []
            for cell in row.cells:
                own = proposals.cited(cell.evidence, evidence, record.documents) or cited
                if column := self._columns.get(cell.column.strip().casefold()):
                    cells += filter(None, [proposals.propose(column, cell, subject, own)])
            planned.append((row, subject, (Claim(claim), cited), cells))
        cases = [
            each
            for *_, case, cells in planned
            for each in (case, *(cell.case for cell in cells if not cell.fault))
        ]
        judgements = iter(await self._context.verifier.verify(cases))
        for row, subject, (claimed, cited), cells in planned:
            verdict = next(judgements)
            others = [
                Judgement("unchecked", 0.0, cell.fault) if cell.fault else next(judgements)
                for cell in cells
            ]
            if (sentence := judged(claimed.text, verdict)) is None:
                self._leave_out(subject, verdict.reason)
                continue
            draft = DraftRow(subject=subject, event=plain(row.event or "", 80), sentence=sentence)
            for proposal, judgement in zip(cells, others, strict=True):
                proposals.place(proposal, judgement, draft, record)
            self._tally.add(draft, [*map(_span, cited)])

    def _leave_out(self, subject: str, reason: str) -> None:
        self._context.record.note(proposals.left_out(f"The row “{subject}”", reason))


def _span(excerpt: Excerpt) -> Span:
    return Span(excerpt.document.url, excerpt.start, excerpt.end)
