"""A table as parts of a report, and as a whole report."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count

from citewell.domain.body import Datum, Element, Grid, GridCell, Line, Run, bullets, label
from citewell.domain.documents import Document
from citewell.domain.drafts import Part, Sentence, fixed, heading
from citewell.domain.report import (
    Calculation,
    Cell,
    Column,
    Coverage,
    Report,
    Row,
    Statement,
    Table,
)
from citewell.report import escaping
from citewell.report.building import IN_BRIEF, with_body
from citewell.report.citations import Citations, belonging, cited, mark
from citewell.report.tables.formulas import formula_of
from citewell.report.tables.mixtures import mixtures
from citewell.report.tables.rows import KEPT, DraftCell, DraftRow, Tabulated
from citewell.report.tables.values import BLANKS, FAILED, shown

QUOTED_CHARACTERS = 200
QUERIES_SHOWN = 12

_FILLED, _DISPUTED, _DOUBTFUL = (
    "filled and checked",
    "with values in conflict",
    "found but doubtful",
)

_Values = Sequence[tuple[DraftCell, Statement | None]]  # of one cell


def render(report: Report, tabulated: Tabulated, documents: Mapping[str, Document]) -> Report:
    """`report` with the table, its coverage, the problems and the sources. Its status is kept."""
    citations, numbers = Citations(documents), count(1)

    def stated(drafts: Sequence[DraftCell]) -> list[Cell]:
        return [
            Cell(**dict(cell), statement=citations.statement(cell.sentence, f"c{next(numbers)}"))
            for cell in drafts
        ]

    rows: list[dict[str, list[Cell]]] = []
    parts = []
    for row in tabulated.rows:
        cells = {c.name: stated(row.cells.get(c.name, [])) for c in tabulated.columns}
        for span in row.sentence.quotes:  # before the next row's cells take their numbers
            citations.quote(span)
        rows.append(cells)
        values = {
            name: list(zip(row.cells.get(name, []), (c.statement for c in own), strict=True))
            for name, own in cells.items()
        }
        parts.append(_row(row, values, documents, tabulated))
    # Last, so that a source which only they quote takes no number from one that is cited.
    failed = [{name: stated(own) for name, own in row.failed.items()} for row in tabulated.rows]
    summary, cautions = _summary(tabulated), mixtures(tabulated)
    opening: list[Element] = [label(summary + " The conditions:" * bool(tabulated.conditions))]
    opening += [bullets(map(label, tabulated.conditions))] * bool(tabulated.conditions)
    parts = [
        *map(fixed, opening),
        *formula_parts(tabulated.columns),
        *caution_parts(cautions),
        *_headed(tabulated, parts),
        heading("Coverage", "coverage"),
        coverage_part(tabulated.coverage),
    ]
    columns = (own for pair in zip(rows, failed, strict=True) for c in pair for own in c.values())
    in_cells = [cell.statement for own in columns for cell in own]
    is_list = tabulated.kind == "list"
    report = with_body(report, parts, citations, cells=None if is_list else in_cells)
    table = Table(
        kind=tabulated.kind,
        conditions=tabulated.conditions,
        columns=tabulated.columns,
        rows=[
            Row(
                subject=row.subject,
                event=row.event,
                statement=statement,
                cells=cells,
                failed=others,
                blanks={n: why for n, why in row.blanks.items() if row.is_blank(n)},
            )
            for row, statement, cells, others in zip(
                tabulated.rows, report.statements, rows, failed, strict=True
            )
        ],
        coverage=tabulated.coverage,
        cautions=cautions,
    )
    said = report.statements if is_list else in_cells
    insights = [s.text for s in said if s.verdict == "supported"][:IN_BRIEF]
    brief = report.brief.model_copy(update={"summary": summary, "key_insights": insights})
    return report.model_copy(update={"table": table, "brief": brief})


def _summary(table: Tabulated) -> str:
    rows = len(table.rows)
    if table.kind == "list":
        return f"{rows} {'row was' if rows == 1 else 'rows were'} found."
    states = Counter(_state(row, column.name) for row in table.rows for column in table.columns)
    order = (_FILLED, _DISPUTED, _DOUBTFUL, *BLANKS.values())
    told = ", ".join(f"{states[state]} {state}" for state in order if states[state])
    return f"Rows: {rows}. Cells: {told or 'none'}."


def _state(row: DraftRow, column: str) -> str:
    cells = row.cells.get(column, [])
    if row.is_blank(column):
        return BLANKS[row.blanks.get(column)]
    if len(cells) > 1:
        return _DISPUTED
    holds = cells and (cells[0].sentence.verdict == "supported" or cells[0].sentence.accepted)
    return _FILLED if holds else _DOUBTFUL


def formula_parts(columns: Sequence[Column]) -> list[Part]:
    calculated = (column for column in columns if column.formula)
    return [fixed(label(Run(c.name, "bold"), f" = {formula_of(c)}")) for c in calculated]


def caution_parts(cautions: Mapping[str, str]) -> list[Part]:
    return [fixed(label(Run(f"⚠ {name}:", "bold"), f" {text}")) for name, text in cautions.items()]


def table_parts(tabulated: Tabulated, documents: Mapping[str, Document]) -> list[Part]:
    """For a written report, in which a row cites the sources of all its cells."""
    parts = []
    for row in tabulated.rows:
        values = {
            c.name: [(own, None) for own in row.cells.get(c.name, [])] for c in tabulated.columns
        }
        if tabulated.kind != "list":
            row = row.model_copy(update={"sentence": _all_cells(row)})
        parts.append(_row(row, values, documents, tabulated))
        parts[-1].sentences[0].quotes = list(dict.fromkeys(row.quotes))
    return _headed(tabulated, parts)


def _all_cells(row: DraftRow) -> Sentence:
    """What a matrix's row says, as one statement that is as sure as its least sure cell."""
    said = [cell.sentence for own in row.cells.values() for cell in own]
    if not said:
        return row.sentence
    worst = max(said, key=lambda each: KEPT.index(each.verdict))
    calculation = Calculation.joined(
        r for s in said if s.calculation for r in s.calculation.results
    )
    text = " ".join([f"{row.subject}:", *(each.text for each in said)])
    reason = "Each cell was checked against its source." if worst.verdict == "supported" else ""
    update: dict[str, object] = {"text": text, "kind": "fact", "calculation": calculation}
    return worst.model_copy(update=update | {"reason": reason or worst.reason})


def _headed(tabulated: Tabulated, rows: list[Part]) -> list[Part]:
    last = "Quotation" if tabulated.kind == "list" else "Source"
    first = "Document" if tabulated.kind == "documents" else "Subject"
    names = [first, *(column.name for column in tabulated.columns), last]
    return [fixed(Grid(head=[[Run(name)] for name in names], records=True)), *rows] if rows else []


def _row(
    row: DraftRow,
    values: Mapping[str, _Values],
    documents: Mapping[str, Document],
    table: Tabulated,
) -> Part:
    own = [span for span in row.sentence.quotes if span.url == row.sentence.quotes[0].url]
    quoted = " … ".join(documents[url].text[start:end] for url, start, end in own)
    quotation = f"“{escaping.plain(quoted, QUOTED_CHARACTERS, keep_urls=True)}”"
    last = [Run(quotation)] if own and table.kind == "list" else []
    held = (
        _cell(own, BLANKS[row.blanks.get(name)] if row.is_blank(name) else FAILED)
        for name, own in values.items()
    )
    cells = [GridCell(runs=[Run(row.label)]), *held, GridCell(runs=last)]
    return Part(kind="row", sentences=[row.sentence.model_copy(update={"cells": cells})])


def _cell(values: _Values, otherwise: str) -> GridCell:
    runs: Line = []
    data = []
    for cell, statement in values:
        verdict, accepted = cell.sentence.verdict, cell.sentence.accepted is not None
        data.append(Datum(**dict(cell), verdict=verdict, accepted=accepted))
        own = [Run(shown(cell.value, cell.unit, cell.scale))]
        own += [Run(" "), Run(f"({cell.period})", "italic")] * bool(cell.period)
        own += [*cited(statement.quotes if statement else []), *mark(data[-1].standing)]
        runs += [Run(" or ", "bold")] * bool(runs) + (
            belonging(own, statement) if statement else own
        )
    return GridCell(runs=runs or [Run(otherwise, "italic")], data=data)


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
    rounds = ", ".join(map(str, coverage.new_rows))  # a matrix has none
    lines = [
        f"Searched for: {queries or 'nothing'}.",
        f"Documents considered: {coverage.documents}. Unreadable: {coverage.unreadable}.",
        f"Passages screened: {coverage.screened}. Rejected: {coverage.rejected}." * bool(rounds),
        f"New rows in each round: {rounds}. " * bool(rounds) + coverage.stopped,
        f"{missing}{coverage.bias}",
    ]
    return fixed(bullets(label(line) for line in lines if line))
