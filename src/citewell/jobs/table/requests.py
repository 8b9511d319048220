"""What a caller asks of a table, checked."""

from collections.abc import Iterable, Sequence

from citewell.domain.errors import UsageError
from citewell.domain.options import Options
from citewell.domain.report import ENDED, Column, Report
from citewell.jobs.table.columns import parse_columns
from citewell.report.escaping import one_line

MOST_ROWS = 2000
LONGEST_ROW = 200


def tabling(columns: Iterable[str | Column], per_document: bool, rows: Iterable[str]) -> Options:
    named = parse_rows(rows)
    if per_document and named:
        raise UsageError("Give either --per-document or --row, not both.")
    return Options(columns=parse_columns(columns), per_document=per_document, rows=named)


def extending(
    report: Report, options: Options, columns: Iterable[str | Column], rows: Iterable[str]
) -> Options:
    """The options of a run that adds to the table of `report`, which was made with `options`."""
    if report.status not in ENDED or report.table is None:
        raise UsageError(f"Run {report.id} is not a finished table, so nothing can be added to it.")
    table = report.table
    wider = parse_columns(columns, table.columns)
    named = parse_rows(rows, [row.label for row in table.rows])
    unread = any("not_looked_for" in row.blanks.values() for row in table.rows)
    if not (wider or named or unread):
        raise UsageError("Name a column or a row to add, with --column or --row.")
    update = {"columns": [*table.columns, *wider], "rows": [*options.rows, *named]}
    return options.model_copy(update=update | {"extends": report.id, "refreshes": None})


def parse_rows(given: Iterable[str] | str, having: Sequence[str] = ()) -> list[str]:
    names = {name.casefold(): name for name in having}
    had = len(names)
    for each in [given] if isinstance(given, str) else given:
        name = one_line(each.encode(errors="replace").decode()) if isinstance(each, str) else ""
        if not any(map(str.isalnum, name)) or len(name) > LONGEST_ROW:
            raise UsageError(f"A row needs a name of 1 to {LONGEST_ROW} characters: {each!r}.")
        if name.casefold() in names:
            raise UsageError(f"The row {name!r} is there twice. Drop or rename one.")
        names[name.casefold()] = name
    if len(names) > MOST_ROWS:
        raise UsageError(f"A table has at most {MOST_ROWS:,} named rows, not {len(names):,}.")
    return list(names.values())[had:]
