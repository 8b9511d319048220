"""A row's cells without a language model: from labelled fields, and from the cells of tables."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from citewell.checking import cells, labels
from citewell.checking.wording import stems
from citewell.domain.documents import Document, TableCell
from citewell.domain.drafts import Sentence, Span
from citewell.domain.report import Column
from citewell.jobs.table.matrix import accounts
from citewell.ranking import accounting
from citewell.reading.identity import headers
from citewell.reading.periods import periods
from citewell.report.tables import amounts, values
from citewell.report.tables.rows import DraftCell

MOST_VALUES = 2  # that are shown as a conflict. With more, the label is used for many things
LONGEST_FIGURE = 5  # words

_YEARS_ENDED = re.compile(r"^(?:for )?(?:the )?(?:fiscal )?years? ended", re.IGNORECASE)


class _Found(NamedTuple):
    label: str
    written: str
    quotes: list[Span]
    scale: int = 1
    period: str = ""


def settled(
    column: Column,
    subject: str,
    documents: Sequence[Document],
    question: str,
    columns: Sequence[Column] = (),
) -> list[DraftCell]:
    """The values that stand under the column's name. Nothing, unless that is plain."""
    year = next((period.year for period, _ in periods(f"{column.name} {question}")), None)
    found = [each for document in documents for each in _in_tables(column, document, year)]
    unfiled = (document for document in documents if not document.filing)
    found = found or [each for d in unfiled for each in _in_fields(column, d, columns)]
    made: list[DraftCell] = []
    for each in found:
        typed = values.typed(each.written, column.type)
        # A number or a date in a sentence may be that of anything.
        if typed is None or (column.type != "text" and len(each.written.split()) > LONGEST_FIGURE):
            continue
        sentence = Sentence(
            text=values.said(column.name, subject, each.written, each.period),
            quotes=each.quotes,
            verdict="supported",
            score=1.0,
            reason=f"Copied from what the source labels “{each.label}”.",
        )
        if column.type == "boolean":
            sentence.text = values.answered(column.name, subject, bool(typed[0]))
        scale = each.scale if column.type == "number" else 1
        cell = DraftCell(
            value=typed[0],
            unit=typed[1],
            scale=scale,
            period=each.period or None,
            sentence=sentence,
        )
        if not any(values.covers(a, b) for o in made for a, b in ((o, cell), (cell, o))):
            made.append(cell)
    return made if len(made) <= MOST_VALUES else []


def _in_fields(column: Column, document: Document, columns: Sequence[Column]) -> list[_Found]:
    """A longer label will do, as "Due date" does for "date", if it is the only such one."""
    wanted = stems(labels.without_asides(column.name))
    listed = headers.labelled(document, (labels.without_asides(c.name).strip() for c in columns))
    fields = [(stems(field.label.replace("-", " ")), field) for field in listed]
    exact = [field for own, field in fields if wanted and own == wanted]
    wider = [field for own, field in fields if wanted and wanted < own]
    return [
        _Found(field.label, field.value, [Span(document.url, field.start, field.end)])
        for field in exact or (wider if len({field.label for field in wider}) == 1 else [])
    ]


def _in_tables(column: Column, document: Document, year: int | None) -> Iterator[_Found]:
    """Of a column for each period, the one for `year`, or else the latest."""
    named = [cell for cell in _labelled(column, document) if cell.end > cell.start]
    dated = {cell: days[0] for cell in named if (days := labels.days_in(cell.column, cell.caption))}
    if dated:
        # A fiscal year need not be the year in which it ends.
        is_own = year is None or (document.filing and document.filing.year == year)
        last = max((day for day in dated.values() if is_own or day.year == year), default=None)
        named = [cell for cell in dated if dated[cell] == last]
        if len({cell.column for cell in named}) > 1:  # a quarter and a half-year, or two segments
            return
    for cell in named:
        written = document.text[cell.start : cell.end]
        if cell.number and (column.type == "number" or cell.scale > 1):
            is_spending = _is_spending(column)
            number = abs(Decimal(cell.number)) if is_spending else Decimal(cell.number)
            written = amounts.spelled(number, cell.unit or _currency(cell, document), cell.scale)
        quotes = [cells.row_of(document, cell), *cells.headings_of(document, cell)]
        period = _YEARS_ENDED.sub("year ended", cell.column) if cell in dated else ""
        yield _Found(labels.own_label(cell.row), written, quotes, cell.scale, period)


def _labelled(column: Column, document: Document) -> list[TableCell]:
    """In a company's report, only the financial statements count: other tables are of its parts."""
    name = column.name
    for _, found in reversed(list(periods(name))):
        name = name[: found.start()] + name[found.end() :]
    name = labels.without_asides(name)
    wanted = labels.required_terms(name)
    lines, rest = accounting.lines_named(name)
    line = lines[0] if len(lines) == 1 and not labels.terms(rest) - labels.OPTIONAL else None
    has_statements = document.filing and document.filing.statements
    listed = (
        accounts.statement_cells(document, line)
        if has_statements
        else document.cells_in(0, len(document.text))
    )
    rows = {cell.row for cell in listed}
    same = {row for row in rows if wanted and labels.required_terms(row) == wanted}
    same = same or {row for row in rows if line and accounts.is_labelled(row, line)}
    totals = {row for row in same if labels.own_label(row).casefold().startswith("total")}
    same = totals or same
    return [cell for cell in listed if cell.row in same] if len(same) == 1 else []


def _is_spending(column: Column) -> bool:
    """A cash flow statement prints what was paid in brackets."""
    paid = [accounting.LINES[name] for name in ("capex", "dividends", "buybacks")]
    return any(line in paid for line in accounting.lines_named(column.name)[0])


def _currency(cell: TableCell, document: Document) -> str:
    """A table prints its currency in only some of its rows."""
    tables = document.tables_in(cell.start, cell.end) if cell.scale > 1 else []
    around = [other for table in tables for other in document.cells_in(table.start, table.end)]
    known = {other.unit for other in around if other.unit and other.scale == cell.scale}
    return known.pop() if len(known) == 1 else ""
