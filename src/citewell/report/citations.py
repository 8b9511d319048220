"""Numbering a draft's statements and citations in reading order, which makes its blocks."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest

from citewell.domain import body
from citewell.domain.body import ACCEPTED, Element, Line, Run
from citewell.domain.documents import Document, Origin, sha256
from citewell.domain.drafts import Part, Sentence, Span
from citewell.domain.report import Calculation, Operand, Quote, Source, Statement
from citewell.report.premises import with_premises

DOUBTS = {
    "contradicted": "contradicted",
    "unsupported": "unsupported",
    "partial": "partly supported",
    "unchecked": "unchecked",
}

_FINAL_STOP = ".!?。！？:; "


def cited(quotes: Sequence[Quote]) -> Line:
    numbers = sorted({quote.source for quote in quotes})
    return [Run(" ")] * bool(numbers) + [Run(f"[{n}]", "citation", str(n)) for n in numbers]


def cited_with_page(quote: Quote) -> Line:
    page = [Run(" "), Run(f"p. {quote.page}", "citation")] if quote.page else []
    return [*cited([quote]), *page, *[Run(" "), Run("(OCR)", "citation")] * quote.ocr]


def mark(standing: str) -> Line:
    if standing == ACCEPTED:
        return [Run(" "), Run("(accepted by a person)", "mark", standing)]
    return (
        [Run(" "), Run(f"(⚠ {DOUBTS[standing]})", "mark", standing)] if standing in DOUBTS else []
    )


def belonging(runs: Line, statement: Statement) -> Line:
    return [Run(text, style, target, statement.id) for text, style, target, _ in runs]


class Citations:
    """Gives each document its number the first time that it is cited."""

    def __init__(self, documents: Mapping[str, Document], pending: bool = False) -> None:
        """While verdicts are `pending`, sentences cite what their writer named, unmarked."""
        self.pending = pending
        self.sources: list[Source] = []
        self.statements: list[Statement] = []
        self._documents = documents
        self._numbers: dict[str, int] = {}

    def keep_numbers(self, sources: Sequence[Source]) -> None:
        """For a text whose author has numbered its sources."""
        self.sources = list(sources)
        self._numbers = {source.url: source.number for source in reversed(sources)}

    def quote(self, span: Span) -> Quote:
        document = self._documents[span.url]
        return Quote(
            source=self._number(document),
            text=document.text[span.start : span.end],
            start=span.start,
            end=span.end,
            page=(page := document.page_at(span.start)),
            ocr=document.by_ocr(page),
        )

    def _number(self, document: Document) -> int:
        if document.url not in self._numbers:
            number = self._numbers[document.url] = len(self.sources) + 1
            origin = {name: getattr(document, name) for name in Origin.model_fields}
            self.sources.append(Source(number=number, sha256=sha256(document.text), **origin))
        return self._numbers[document.url]

    def statement(self, sentence: Sentence, name: str) -> Statement:
        opinion = _is_opinion(sentence)
        return Statement(
            id=sentence.id or name,
            text=sentence.text,
            kind="calculation" if sentence.computed else "judgement" if opinion else sentence.kind,
            verdict=sentence.verdict,
            score=round(sentence.score, 3),
            reason=sentence.reason,
            cause=sentence.cause,
            judge=sentence.judge,
            correction=sentence.correction,
            accepted=sentence.accepted,
            quotes=[self.quote(span) for span in self._spans(sentence)],
            calculation=numbered(sentence.calculation, self._source_of),
        )

    def _spans(self, sentence: Sentence) -> list[Span]:
        named = self.pending and not _is_opinion(sentence)
        return sentence.quotes or (sentence.cites if named else [])

    def _leads_into(self, sentence: Sentence, following: Sentence) -> bool:
        """Whether it is a bold opening whose sources the next sentence names anyway."""
        bold = bool(sentence.runs) and sentence.runs[0].style == "bold"
        plain = any(re.search(r"\w", run.text) for run in sentence.runs if not run.style)
        own, named = ({span.url for span in self._spans(each)} for each in (sentence, following))
        return bold and not plain and own <= named

    def _source_of(self, operand: Operand) -> int | None:
        document = self._documents.get(operand.url)
        return self._number(document) if document else None

    def blocks(self, parts: Sequence[Part]) -> list[Element]:
        """The parts, nested in their sections and lists. Their sentences join `statements`."""
        top: list[Element] = []
        first = len(self.statements)
        for part in parts:
            within = top
            for _ in range(part.depth - (part.kind == "item")):
                if within and isinstance(within[-1], body.Items):
                    within = within[-1].items[-1].blocks
            self._add(part, within)
        self.statements[first:] = with_premises(self.statements[first:], parts)
        return body.in_sections(top)

    def _add(self, part: Part, blocks: list[Element]) -> None:
        last = blocks[-1] if blocks else None
        if part.block:
            # A table is copied, because its rows are added to it.
            blocks.append(part.block.model_copy(deep=part.block.kind == "table"))
        elif part.kind == "heading":
            runs = self._line(part.sentences) or part.runs
            blocks.append(body.Section(heading=runs, level=part.level, role=part.role))
        elif part.kind == "row" and isinstance(last, body.Grid):
            last.rows.extend([self._cells(part)] if part.cells else map(self._row, part.sentences))
        elif part.kind == "quotation" and not part.side:
            blocks.append(self._quotation(part.sentences[0]))
        elif part.kind == "quotation":
            side = body.Side(label=part.runs, quotation=self._quotation(part.sentences[0]))
            if part.side == 2 and isinstance(last, body.Dispute) and len(last.sides) == 1:
                last.sides.append(side)
            else:
                blocks.append(body.Dispute(sides=[side]))
        elif part.kind == "item":
            item = body.Item(
                blocks=[body.Paragraph(runs=self._line(part.sentences))], task=part.task
            )
            if isinstance(last, body.Items) and part.number == _next_number(last):
                last.items.append(item)
            else:
                blocks.append(body.Items(start=part.number, items=[item]))
        else:
            blocks.append(body.Paragraph(runs=self._line(part.sentences)))

    def _line(self, sentences: Sequence[Sentence]) -> Line:
        line: Line = []
        for sentence, following in zip_longest(sentences, sentences[1:]):
            statement, runs = self._state(sentence), sentence.runs or [Run(sentence.text)]
            if following and self._leads_into(sentence, following):
                runs = [*runs, *self._mark(statement)]
            else:
                runs = self._ended(runs, statement)
            line += [Run(" ")] * bool(line) + belonging(runs, statement)
        return line

    def _row(self, sentence: Sentence) -> body.GridRow:
        statement, (*others, last) = self._state(sentence), sentence.cells
        last = last.model_copy(update={"runs": self._ended(last.runs, statement)})
        return body.GridRow(cells=[*others, last], statement=statement.id)

    def _cells(self, part: Part) -> body.GridRow:
        cells = list(part.cells)
        for sentence in part.sentences:
            statement = self._state(sentence)
            runs = belonging(self._ended(sentence.cells[-1].runs, statement), statement)
            cells[sentence.columns[-1]] = body.GridCell(runs=runs)
        return body.GridRow(cells=cells)

    def _quotation(self, sentence: Sentence) -> body.Quotation:
        statement = self._state(sentence)
        ending = cited_with_page(statement.quotes[0]) + self._mark(statement)
        blocks = [block.model_copy(deep=True) for block in sentence.blocks]
        if isinstance(last := [*body.walk(blocks)][-1], body.Paragraph):
            last.runs.extend(ending)
        else:
            blocks.append(body.Paragraph(runs=ending[1:]))
        return body.Quotation(blocks=blocks, statement=statement.id)

    def _ended(self, runs: Line, statement: Statement) -> Line:
        """The citations stand before the full stop, and the mark after it."""
        stop: Line = []
        if statement.quotes and runs and not runs[-1].style:
            words = runs[-1].text.rstrip(_FINAL_STOP)
            runs, stop = [*runs[:-1], Run(words)], [Run(runs[-1].text[len(words) :])]
        ended = [*runs, *cited(statement.quotes), *stop, *self._mark(statement)]
        return [run for run in ended if run.text]

    def _state(self, sentence: Sentence) -> Statement:
        self.statements.append(self.statement(sentence, f"s{len(self.statements) + 1}"))
        return self.statements[-1]

    def _mark(self, statement: Statement) -> Line:
        return [] if self.pending else mark(statement.standing)


def _is_opinion(sentence: Sentence) -> bool:
    return sentence.verdict == "uncited" or sentence.kind == "judgement"


def _next_number(items: body.Items) -> int | None:
    return None if items.start is None else items.start + len(items.items)


def numbered(
    calculation: Calculation | None, source_of: Callable[[Operand], int | None]
) -> Calculation | None:
    """With the number of each operand's source."""

    def own(operand: Operand) -> Operand:
        return operand.model_copy(update={"source": source_of(operand)})

    return Calculation.joined(
        each.model_copy(update={"operands": tuple(map(own, each.operands))})
        for each in (calculation.results if calculation else ())
    )
