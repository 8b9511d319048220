"""A report's table, or else its statements, as lines of fields and as CSV. No cell is a formula."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from datetime import date

from citewell.domain import body
from citewell.domain.report import Cell, Column, Report, Row, Source, Statement, Table
from citewell.net.urls import is_web
from citewell.report.account import workings
from citewell.report.building import file_name
from citewell.report.citations import DOUBTS
from citewell.report.escaping import printable
from citewell.report.formats.cells import without_value
from citewell.report.tables.formulas import formula_of
from citewell.report.tables.values import FAILED, shown

Field = bool | int | float | str | date | None
Sheet = list[list[Field]]

ACCEPTED = "accepted by a person"
PLACE = ("source", "page", "link")
LONGEST_CELL = 32_767  # Excel's limit
_WORST_FIRST = (*DOUBTS, body.ACCEPTED, "supported")
OPENS_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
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
    text = clean(field)
    # Where the list separator is a semicolon, Excel starts a new cell after one.
    text = re.sub(r";(?=[=+\-@])", "; ", text)
    return f"'{text}" if OPENS_FORMULA.match(text) else text


def clean(text: str) -> str:
    return " ".join(_NOT_XML.sub("", printable(text)).split())[:LONGEST_CELL]


def sheets_of(report: Report) -> dict[str, Sheet]:
    """A workbook's, by their titles. The first is what the CSV holds."""
    sheets = {"Table" if report.table else "Statements": _main(report)}
    if report.table:
        sheets["Cells"] = _cells(report.table, report)
        sheets["Coverage"] = _coverage(report.table, report)
    return sheets | {"Sources": _sources(report)}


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
    taken = {column.name.casefold() for column in table.columns}

    def own(name: str) -> str:
        return own(f"row {name}") if name.casefold() in taken else name

    has_events = any(row.event for row in table.rows)
    details = {column.name: _details(column, table) for column in table.columns}
    calculated = [column.name for column in table.columns if column.formula]
    head: list[Field] = [own("subject"), *[own("event")] * has_events]
    for name, more in details.items():
        head += [name, *(own(f"{name} {detail}") for detail in more)]
    head += map(own, ("statement", "verdict", "quote", "source", "doubts"))
    head += map(own, ("page", "link", "accepted"))
    head += (own(f"{column.name} {part}") for column in table.columns for part in PLACE)
    head += (own(f"{name} calculation") for name in calculated)
    head += [own("cautions")] * bool(table.cautions)
    lines = [head]
    for row in table.rows:
        line: list[Field] = [row.subject, *[row.event] * has_events]
        for column in table.columns:
            cells = row.cells.get(column.name, [])
            line.append(_value(cells, column) if cells else without_value(row, column.name))
            line += (
                " | ".join(dict.fromkeys(getattr(cell, detail) or "" for cell in cells))
                for detail in details[column.name]
            )
        line += _about_row(row, table, report)
        for column in table.columns:
            line += _place(_said(row, column.name), report)
        line += (" ".join(workings(*_said(row, name))) for name in calculated)
        cautions = (f"{name}: {text}" for name, text in table.cautions.items() if _said(row, name))
        lines.append(line + [" ".join(cautions)] * bool(table.cautions))
    return lines


def _details(column: Column, table: Table) -> list[str]:
    """The fields of its cells that need columns of their own."""
    cells = [cell for row in table.rows for cell in row.cells.get(column.name, [])]
    return [name for name in ("unit", "period") if any(getattr(cell, name) for cell in cells)]


def _said(row: Row, column: str) -> list[Statement]:
    return [cell.statement for cell in row.cells.get(column, [])]


def _about_row(row: Row, table: Table, report: Report) -> list[Field]:
    """A matrix's row states nothing itself, so it has the verdict of its least sure cell."""
    doubts = [
        f"{name}: {'conflict' if len(cells) > 1 else _standing(cells[0].statement)}"
        for name, cells in row.cells.items()
        if len(cells) > 1 or any(cell.statement.standing != "supported" for cell in cells)
    ]
    doubts += (
        f"{name}: {shown(cell.value, cell.unit, cell.scale)} {FAILED}"
        for name, cells in row.failed.items()
        for cell in cells
    )
    verdict, quote = _evidence(row.statement)
    cited = [row.statement]
    if table.kind != "list":
        held = [said for name in row.cells for said in _said(row, name)]
        failed = (cell.statement for cells in row.failed.values() for cell in cells)
        standings = {said.standing: _standing(said) for said in (*held, *failed)}
        verdict = next((standings[each] for each in _WORST_FIRST if each in standings), "")
        quote = " … ".join(dict.fromkeys(filter(None, map(_quoted, held))))
        cited = held or cited
    source, page, link = _place(cited, report)
    notes = "; ".join(_acceptances(row))
    return [row.statement.text, verdict, quote, source, "; ".join(doubts), page, link, notes]


def _value(cells: Sequence[Cell], column: Column) -> Field:
    if len(cells) != 1:
        return " | ".join(
            str(_inert(c.value) if isinstance(c.value, bool) else c.value) for c in cells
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
    return [_standing(statement), _quoted(statement)]


def _quoted(statement: Statement) -> str:
    return " … ".join(quote.text + " (OCR)" * quote.ocr for quote in statement.quotes)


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
    lines[0] += [*PLACE, "accepted", "period", "event"]
    for number, row in enumerate(table.rows, 2):
        for column in table.columns:
            for cell in row.cells.get(column.name, []):
                said = cell.statement
                lines.append([number, row.subject, column.name, _value([cell], column), cell.unit])
                lines[-1] += [*_evidence(said), *_place([said], report), said.accepted]
                lines[-1] += [cell.period, row.event]
    return lines


def _coverage(table: Table, report: Report) -> Sheet:
    coverage, guess = table.coverage, table.coverage.estimate
    screening = [("passages screened", coverage.screened), ("passages rejected", coverage.rejected)]
    facts: list[tuple[str, Field]] = [
        ("question", report.question),
        ("status", report.status),
        *(("condition", text) for text in table.conditions),
        *(("query", query) for query in coverage.queries),
        ("documents considered", coverage.documents),
        *(screening if table.kind == "list" else ()),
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
        *(("formula", f"{c.name} = {formula_of(c)}") for c in table.columns if c.formula),
        *(("caution", f"{name}: {text}") for name, text in table.cautions.items()),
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
