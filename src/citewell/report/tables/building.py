"""A table as parts of a report, and as a whole report."""

from collections.abc import Mapping, Sequence
from itertools import count

from citewell.domain.body import Datum, Element, Grid, GridCell, Line, Run, bullets, label
from citewell.domain.documents import Document
from citewell.domain.drafts import Part, fixed, heading
from citewell.domain.report import Cell, Coverage, Report, Row, Statement, Table
from citewell.report import escaping
from citewell.report.building import IN_BRIEF, with_body
from citewell.report.citations import Citations, belonging, cited, mark
from citewell.report.tables.rows import DraftCell, DraftRow, Tabulated
from citewell.report.tables.values import FAILED, shown

QUOTED_CHARACTERS = 200
QUERIES_SHOWN = 12

_Values = Sequence[tuple[Datum, Statement | None]]  # of one cell


def render(report: Report, tabulated: Tabulated, documents: Mapping[str, Document]) -> Report:
    """`report` with the table, its coverage, the problems and the sources. Its status is kept."""
    citations, numbers = Citations(documents), count(1)

    def stated(drafts: Sequence[DraftCell]) -> list[Cell]:
        return [
            Cell(
                value=cell.value,
                unit=cell.unit,
                statement=citations.statement(cell.sentence, f"c{next(numbers)}"),
            )
            for cell in drafts
        ]

    rows: list[dict[str, list[Cell]]] = []
    parts = []
    for row in tabulated.rows:
        cells = {c.name: stated(row.cells.get(c.name, [])) for c in tabulated.columns}
        for span in row.sentence.quotes:  # before the next row's cells take their numbers
            citations.quote(span)
        rows.append(cells)
        values = {name: [(_datum(c), c.statement) for c in own] for name, own in cells.items()}
        parts.append(_row(row, values, documents))
    # Last, so that a source which only they quote takes no number from one that is cited.
    failed = [{name: stated(own) for name, own in row.failed.items()} for row in tabulated.rows]
    summary = f"{len(rows)} {'row was' if len(rows) == 1 else 'rows were'} found."
    opening: list[Element] = [
        label(f"{summary} The conditions:"),
        bullets(map(label, tabulated.conditions)),
    ]
    parts = [
        *map(fixed, opening[: 1 + bool(tabulated.conditions)]),
        *_headed(tabulated, parts),
        heading("Coverage", "coverage"),
        coverage_part(tabulated.coverage),
    ]
    report = with_body(report, parts, citations)
    table = Table(
        conditions=tabulated.conditions,
        columns=tabulated.columns,
        rows=[
            Row(subject=row.subject, statement=statement, cells=cells, failed=others)
            for row, statement, cells, others in zip(
                tabulated.rows, report.statements, rows, failed, strict=True
            )
        ],
        coverage=tabulated.coverage,
    )
    insights = [s.text for s in report.statements if s.verdict == "supported"][:IN_BRIEF]
    brief = report.brief.model_copy(update={"summary": summary, "key_insights": insights})
    return report.model_copy(update={"table": table, "brief": brief})


def table_parts(tabulated: Tabulated, documents: Mapping[str, Document]) -> list[Part]:
    """For a written report, in which a row cites the sources of all its cells."""
    parts = []
    for row in tabulated.rows:
        values = {
            column.name: [
                (Datum(value=c.value, unit=c.unit, verdict=c.sentence.verdict), None)
                for c in row.cells.get(column.name, [])
            ]
            for column in tabulated.columns
        }
        parts.append(_row(row, values, documents))
        parts[-1].sentences[0].quotes = list(dict.fromkeys(row.quotes))
    return _headed(tabulated, parts)


def _datum(cell: Cell) -> Datum:
    verdict, accepted = cell.statement.verdict, cell.statement.accepted is not None
    return Datum(value=cell.value, unit=cell.unit, verdict=verdict, accepted=accepted)


def _headed(tabulated: Tabulated, rows: list[Part]) -> list[Part]:
    names = ["Subject", *(column.name for column in tabulated.columns), "Quotation"]
    return [fixed(Grid(head=[[Run(name)] for name in names], records=True)), *rows] if rows else []


def _row(row: DraftRow, values: Mapping[str, _Values], documents: Mapping[str, Document]) -> Part:
    own = [span for span in row.sentence.quotes if span.url == row.sentence.quotes[0].url]
    quoted = " … ".join(documents[url].text[start:end] for url, start, end in own)
    quotation = f"“{escaping.plain(quoted, QUOTED_CHARACTERS, keep_urls=True)}”"
    held = (
        _cell(own, FAILED if name in row.failed else "not found") for name, own in values.items()
    )
    cells = [GridCell(runs=[Run(row.label)]), *held, GridCell(runs=[Run(quotation)])]
    return Part(kind="row", sentences=[row.sentence.model_copy(update={"cells": cells})])


def _cell(values: _Values, otherwise: str) -> GridCell:
    runs: Line = []
    for datum, statement in values:
        own = [Run(shown(datum.value, datum.unit)), *cited(statement.quotes if statement else [])]
        own += mark(datum.standing)
        runs += [Run(" or ", "bold")] * bool(runs) + (
            belonging(own, statement) if statement else own
        )
    return GridCell(runs=runs or [Run(otherwise, "italic")], data=[datum for datum, _ in values])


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
    return fixed(bullets(label(line) for line in lines if line))
