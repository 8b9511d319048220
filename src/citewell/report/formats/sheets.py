"""A report's table, or else its statements, as CSV or as a workbook. No cell becomes a formula."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from datetime import date

from citewell.domain.report import Cell, Column, Coverage, Report, Row, Source, Statement, Table
from citewell.net.urls import is_web
from citewell.report.account import workings
from citewell.report.building import file_name
from citewell.report.escaping import printable
from citewell.report.tables.values import FAILED, shown

Field = bool | int | float | str | date | None
Sheet = list[list[Field]]

NOT_FOUND = "not found"
ACCEPTED = "accepted by a person"
PLACE = ("source", "page", "link")
LONGEST_LINK = 2_000
LONGEST_CELL = 32_767  # Excel's limit
WIDEST_COLUMN = 60
_OPENS_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def as_csv(report: Report) -> bytes:
    """With a byte order mark, without which Excel misreads UTF-8."""
    out = io.StringIO()
    csv.writer(out).writerows([_inert(field) for field in line] for line in _main(report))
    return out.getvalue().encode("utf-8-sig")


def _inert(field: Field) -> Field:
    if isinstance(field, bool):
        return "yes" if field else "no"
    if not isinstance(field, str):
        return field
    text = _clean(field)
    # Where the list separator is a semicolon, Excel starts a new cell after one.
    text = re.sub(r";(?=[=+\-@])", "; ", text)
    return f"'{text}" if _OPENS_FORMULA.match(text) else text


def _clean(text: str) -> str:
    return " ".join(_NOT_XML.sub("", printable(text)).split())[:LONGEST_CELL]


def as_xlsx(report: Report) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    sheets = {"Table" if report.table else "Statements": _main(report)}
    if report.table:
        sheets |= {
            "Cells": _cells(report.table, report),
            "Coverage": _coverage(report.table.coverage, report),
        }
    book = Workbook()
    book.remove(book.worksheets[0])
    for title, lines in (sheets | {"Sources": _sources(report)}).items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        links = {at for at, name in enumerate(lines[0], 1) if str(name).endswith(("link", "url"))}
        for row, line in enumerate(lines, 1):
            for column, field in enumerate(line, 1):
                if field is None or field == "":
                    continue
                cell = sheet.cell(row, column, _clean(field) if isinstance(field, str) else field)
                if isinstance(field, str):
                    cell.data_type = "s"
                    if _OPENS_FORMULA.match(field):
                        cell.quotePrefix = True  # keeps it text when someone edits the cell, too
                    if (
                        column in links
                        and is_web(field)
                        and " " not in field
                        and len(field) < LONGEST_LINK
                    ):
                        cell.hyperlink, cell.style = cell.value, "Hyperlink"
                if row == 1:
                    cell.font = Font(bold=True)
        for column, fields in enumerate(zip(*lines, strict=True), 1):
            width = min(max(len(str(field)) for field in fields) + 2, WIDEST_COLUMN)
            sheet.column_dimensions[get_column_letter(column)].width = width
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def _statements(report: Report) -> Sheet:
    texts = {statement.id: statement.text for statement in report.statements}
    lines: Sheet = [["statement", "verdict", "quote", "source", "reason", "kind", "rests on"]]
    lines[0] += ["page", "link", "accepted"]
    for s in report.statements:
        basis = " ".join([*workings(s), *(texts[id_] for id_ in s.rests_on if id_ in texts)])
        source, page, link = _place([s], report)
        lines.append([s.text, *_evidence(s), source, s.reason, s.kind, basis])
        lines[-1] += [page, link, s.accepted]
    return lines


def _main(report: Report) -> Sheet:
    table = report.table
    if table is None:
        return _statements(report)
    units = {
        column.name
        for column in table.columns
        if any(cell.unit for row in table.rows for cell in row.cells.get(column.name, []))
    }
    taken = {column.name.casefold() for column in table.columns}

    def own(name: str) -> str:
        return own(f"row {name}") if name.casefold() in taken else name

    head: list[Field] = [own("subject")]
    for column in table.columns:
        head += [column.name, *[own(f"{column.name} unit")] * (column.name in units)]
    lines = [[*head, *map(own, ("statement", "verdict", "quote", "source", "doubts"))]]
    lines[0] += map(own, ("page", "link", "accepted"))
    lines[0] += (own(f"{column.name} {part}") for column in table.columns for part in PLACE)
    for row in table.rows:
        line: list[Field] = [row.subject]
        for column in table.columns:
            cells = row.cells.get(column.name, [])
            unit = " | ".join(dict.fromkeys(cell.unit or "" for cell in cells))
            value = FAILED if column.name in row.failed and not cells else _value(cells, column)
            line += [value, *[unit] * (column.name in units)]
        doubts = [
            f"{name}: {'conflict' if len(cells) > 1 else _standing(cells[0].statement)}"
            for name, cells in row.cells.items()
            if len(cells) > 1 or any(cell.statement.standing != "supported" for cell in cells)
        ]
        doubts += (
            f"{name}: {shown(cell.value, cell.unit)} {FAILED}"
            for name, cells in row.failed.items()
            for cell in cells
        )
        source, page, link = _place([row.statement], report)
        line += [row.statement.text, *_evidence(row.statement), source, "; ".join(doubts)]
        line += [page, link, "; ".join(_acceptances(row))]
        for column in table.columns:
            line += _place([cell.statement for cell in row.cells.get(column.name, [])], report)
        lines.append(line)
    return lines


def _value(cells: Sequence[Cell], column: Column) -> Field:
    if len(cells) != 1:
        return (
            " | ".join(
                str(_inert(c.value) if isinstance(c.value, bool) else c.value) for c in cells
            )
            or NOT_FOUND
        )
    value = cells[0].value
    if column.type == "date" and isinstance(value, str) and value >= "1900":
        try:
            return date.fromisoformat(value)
        except ValueError:  # only a year or a month is known
            return value
    return value


def _standing(statement: Statement) -> str:
    return statement.verdict if statement.accepted is None else ACCEPTED


def _acceptances(row: Row) -> Iterator[str]:
    if row.statement.accepted:
        yield row.statement.accepted
    for name, cells in row.cells.items():
        yield from (f"{name}: {c.statement.accepted}" for c in cells if c.statement.accepted)


def _evidence(statement: Statement) -> list[Field]:
    quoted = " … ".join(quote.text + " (OCR)" * quote.ocr for quote in statement.quotes)
    return [_standing(statement), quoted]


def _place(statements: Sequence[Statement], report: Report) -> list[Field]:
    """The source, page and link. Those of several sources are in one order, between bars."""
    pages: dict[int, set[int]] = {}
    for quote in (quote for statement in statements for quote in statement.quotes):
        pages.setdefault(quote.source, set()).update([quote.page] if quote.page else [])
    cited = [(s, sorted(pages[s.number])) for s in report.sources if s.number in pages]
    listed = " | ".join(", ".join(map(str, own)) for _, own in cited) if any(pages.values()) else ""
    return [
        " | ".join(source.title for source, _ in cited),
        int(listed) if listed.isdecimal() else listed,
        " | ".join(_link(source, own) for source, own in cited),
    ]


def _link(source: Source, pages: Sequence[int] = ()) -> str:
    """A file has only its name."""
    if pages and is_web(source.url):
        return f"{source.url.partition('#')[0]}#page={pages[0]}"
    return file_name(source.url) or source.url


def _cells(table: Table, report: Report) -> Sheet:
    lines: Sheet = [["row", "subject", "column", "value", "unit", "verdict", "quote"]]
    lines[0] += [*PLACE, "accepted"]
    for number, row in enumerate(table.rows, 2):
        for column in table.columns:
            for cell in row.cells.get(column.name, []):
                said = cell.statement
                lines.append([number, row.subject, column.name, _value([cell], column), cell.unit])
                lines[-1] += [*_evidence(said), *_place([said], report), said.accepted]
    return lines


def _coverage(coverage: Coverage, report: Report) -> Sheet:
    guess = coverage.estimate
    facts: list[tuple[str, Field]] = [
        ("question", report.question),
        ("status", report.status),
        *(("condition", text) for text in (report.table.conditions if report.table else [])),
        *(("query", query) for query in coverage.queries),
        ("documents considered", coverage.documents),
        ("passages screened", coverage.screened),
        ("passages rejected", coverage.rejected),
        ("unreadable", coverage.unreadable),
        *((f"new rows in round {n}", rows) for n, rows in enumerate(coverage.new_rows, 1)),
        ("stopped", coverage.stopped),
        *(
            (f"rows missing, {name}", n)
            for name, n in zip(
                ("estimate", "low", "high"),
                guess.model_dump().values() if guess else (),
                strict=False,
            )
        ),
        ("bias", coverage.bias),
        *(("problem", problem.message) for problem in report.problems),
    ]
    return [["what", "value"], *([name, value] for name, value in facts)]


def _sources(report: Report) -> Sheet:
    lines: Sheet = [["number", "title", "url", "published", "retrieved", "read", "sha256"]]
    for s in report.sources:
        lines.append(
            [s.number, s.title, _link(s), s.published, s.retrieved_at.date(), s.read, s.sha256]
        )
    return lines
