"""A report's sheets as an Excel workbook. No cell becomes a formula."""

import io

from openpyxl import Workbook
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from citewell.domain.report import Report, Table
from citewell.net.urls import is_web
from citewell.report.formats.cells import State, state_of
from citewell.report.formats.sheets import OPENS_FORMULA, Sheet, clean, sheets_of
from citewell.report.tables.formulas import formula_of

LONGEST_LINK = 2_000
WIDEST_COLUMN = 60
WIDEST_HEAD = 30  # a longer one wraps
LEAST_GROUPED = 10_000  # a smaller number may be a year, which has no comma

_HEAD, _BLANK = Font(bold=True), Font(italic=True, color="586369")
_WRAPPED = Alignment(wrap_text=True, vertical="top")
_AMBER = PatternFill("solid", fgColor="FCEBC8")
_FILLS: dict[State, PatternFill] = {
    "doubtful": _AMBER,
    "conflict": _AMBER,
    "not_looked_for": PatternFill("lightUp", fgColor="D5D5D5"),
    "not_calculated": PatternFill("solid", fgColor="EEEEEE"),
}


def as_xlsx(report: Report) -> bytes:
    book, sheets = Workbook(), sheets_of(report)
    book.remove(book.worksheets[0])
    for title, lines in sheets.items():
        _fill(book.create_sheet(title), lines)
    if report.table:
        _mark(book["Table"], sheets["Table"], report.table)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def _fill(sheet: Worksheet, lines: Sheet) -> None:
    sheet.freeze_panes = "A2"
    links = {at for at, name in enumerate(lines[0], 1) if str(name).endswith(("link", "url"))}
    for row, line in enumerate(lines, 1):
        for column, field in enumerate(line, 1):
            if field is None or field == "":
                continue
            cell = sheet.cell(row, column, clean(field) if isinstance(field, str) else field)
            if isinstance(field, str):
                cell.data_type = "s"
                if OPENS_FORMULA.match(field):
                    cell.quotePrefix = True  # keeps it text when someone edits the cell, too
                if column in links and _is_link(field):
                    cell.hyperlink, cell.style = cell.value, "Hyperlink"
            elif isinstance(field, int) and abs(field) >= LEAST_GROUPED:
                cell.number_format = "#,##0"  # or Excel shows 1.2E+11
            if row == 1:
                cell.font, cell.alignment = _HEAD, _WRAPPED
    for column, (name, *fields) in enumerate(zip(*lines, strict=True), 1):
        sizes = (len(f"{field:,}" if isinstance(field, int) else str(field)) for field in fields)
        width = max(min(len(str(name)), WIDEST_HEAD), max(sizes, default=0)) + 2
        sheet.column_dimensions[get_column_letter(column)].width = min(width, WIDEST_COLUMN)


def _is_link(text: str) -> bool:
    return is_web(text) and " " not in text and len(text) < LONGEST_LINK


def _mark(sheet: Worksheet, lines: Sheet, table: Table) -> None:
    """Sets doubts and blanks off from values, and notes a formula or caution at its column."""
    sheet.freeze_panes = "B2"
    for column in table.columns:
        at = lines[0].index(column.name) + 1
        notes = [f"Calculated as {formula_of(column)}."] * bool(column.formula)
        if note := clean(" ".join([*notes, table.cautions.get(column.name, "")])):
            sheet.cell(1, at).comment = Comment(note, "citewell", width=280)
        if column.name in table.cautions:
            sheet.cell(1, at).fill = _AMBER
        for number, row in enumerate(table.rows, 2):
            cell, state = sheet.cell(number, at), state_of(row, column.name)
            if state in _FILLS:
                cell.fill = _FILLS[state]
            if not row.cells.get(column.name):
                cell.font = _BLANK
            elif len(str(cell.value)) > WIDEST_COLUMN:
                cell.alignment = _WRAPPED
