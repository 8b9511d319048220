"""A table as parts of a report, and as a whole report."""

from collections.abc import Mapping, Sequence

from citewell.domain.documents import Document
from citewell.domain.drafts import Part, Sentence
from citewell.domain.report import Brief, Cell, Coverage, Report, Row, Statement, Table
from citewell.store.record import Record
from citewell.tabulating.rows import DraftCell, DraftRow, Tabulated
from citewell.tabulating.values import shown
from citewell.writing import markup
from citewell.writing.citations import DOUBTS, Citations
from citewell.writing.report import IN_BRIEF, with_body

QUOTED_CHARACTERS = 200
QUERIES_SHOWN = 12


def render(
    report: Report, tabulated: Tabulated, record: Record, before: Sequence[Part] = ()
) -> Report:
    """`report` with the table, its coverage, the problems and the sources. Its status is kept.

    The rows' statements are the last of `report.statements`, after those of the parts `before`.
    """
    citations = Citations(record.documents)
    for part in before:
        for span in (span for sentence in part.sentences for span in sentence.quotes):
            citations.quote(span)
    count = len(tabulated.rows)
    summary = f"{count} {'row was' if count == 1 else 'rows were'} found."
    conditions = [f"- {markup.starting_line(markup.escape(c))}" for c in tabulated.conditions]
    record.draft = [
        *before,
        Part(kind="fixed", markdown="\n".join([f"{summary} The conditions:\n", *conditions])),
        *table_parts(tabulated, record.documents, citations),
        Part(kind="heading", markdown="## Coverage"),
        coverage_part(tabulated.coverage),
    ]
    report = with_body(report, record.draft, citations)
    statements = report.statements[len(report.statements) - count :]
    rows = [
        Row(
            subject=row.subject,
            statement=statement,
            cells={
                column.name: [_cell(cell, citations) for cell in row.cells.get(column.name, [])]
                for column in tabulated.columns
            },
        )
        for row, statement in zip(tabulated.rows, statements, strict=True)
    ]
    table = Table(
        conditions=tabulated.conditions,
        columns=tabulated.columns,
        rows=rows,
        coverage=tabulated.coverage,
    )
    brief = Brief(
        summary=summary,
        key_insights=[s.text for s in statements if s.verdict == "supported"][:IN_BRIEF],
        action_items=report.brief.action_items,
        sources=report.brief.sources,
    )
    return report.model_copy(update={"table": table, "brief": brief})


def table_parts(
    tabulated: Tabulated, documents: Mapping[str, Document], citations: Citations | None = None
) -> list[Part]:
    """With `citations`, each cell cites its own sources. Without, its row cites them all."""
    names = [column.name for column in tabulated.columns]
    head = " | ".join(["Subject", *map(_text, names), "Quotation"])
    rule = "|---" * (len(names) + 2)
    rows = [
        Part(kind="row", sentences=[_line(row, names, documents, citations)])
        for row in tabulated.rows
    ]
    return [Part(kind="fixed", markdown=f"| {head} |\n{rule}|"), *rows] if rows else []


def _line(
    row: DraftRow,
    names: Sequence[str],
    documents: Mapping[str, Document],
    citations: Citations | None,
) -> Sentence:
    cells = [
        " **or** ".join(_value(cell, citations) for cell in row.cells.get(name, []))
        or "*not found*"
        for name in names
    ]
    if citations:
        for span in row.sentence.quotes:  # before the next row's cells take their numbers
            citations.quote(span)
    own = [span for span in row.sentence.quotes if span.url == row.sentence.quotes[0].url]
    quoted = " … ".join(documents[url].text[start:end] for url, start, end in own)
    quotation = f"“{_text(markup.plain(quoted, QUOTED_CHARACTERS, keep_urls=True))}”"
    quotes = row.sentence.quotes if citations else list(dict.fromkeys(row.quotes))
    line = " | ".join([_text(label(row)), *cells, quotation])
    return row.sentence.model_copy(update={"markdown": line, "quotes": quotes})


def label(row: DraftRow) -> str:
    return f"{row.subject} ({row.event})" if row.event else row.subject


def _text(text: str) -> str:
    """An address becomes code, in which a bar would still end the cell."""
    return markup.escape(markup.URL.sub(lambda url: url[0].replace("|", "%7C"), text))


def _value(cell: DraftCell, citations: Citations | None) -> str:
    numbers = {citations.quote(s).source for s in cell.sentence.quotes} if citations else set()
    doubt = DOUBTS.get(cell.sentence.verdict)
    pieces = [
        _text(shown(cell.value, cell.unit)),
        "".join(f"[{number}]" for number in sorted(numbers)),
        f"**(⚠ {doubt})**" if doubt else "",
    ]
    return " ".join(filter(None, pieces))


def _cell(cell: DraftCell, citations: Citations) -> Cell:
    sentence = cell.sentence
    statement = Statement(
        text=sentence.text,
        verdict=sentence.verdict,
        score=round(sentence.score, 3),
        reason=sentence.reason,
        quotes=[citations.quote(span) for span in sentence.quotes],
    )
    return Cell(value=cell.value, unit=cell.unit, statement=statement)


def coverage_part(coverage: Coverage) -> Part:
    queries = "; ".join(f"“{query}”" for query in coverage.queries[:QUERIES_SHOWN])
    if (more := len(coverage.queries) - QUERIES_SHOWN) > 0:
        queries += f"; and {more} more"
    guess = coverage.estimate
    missing = (
        f"Still missing: about {guess.missing} (from {guess.low} to {guess.high}). "
        if guess
        else ""
    )
    lines = [
        f"Searched for: {queries or 'nothing'}.",
        f"Documents considered: {coverage.documents}. Unreadable: {coverage.unreadable}.",
        f"Passages screened: {coverage.screened}. Rejected: {coverage.rejected}.",
        f"New rows in each round: {', '.join(map(str, coverage.new_rows))}. {coverage.stopped}",
        f"{missing}{coverage.bias}",
    ]
    return Part(kind="fixed", markdown="\n".join(f"- {markup.escape(line)}" for line in lines))
