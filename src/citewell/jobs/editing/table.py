"""Editing the rows and cells of a table."""

from collections.abc import Iterator, Mapping

from citewell.checking import figures
from citewell.domain.documents import Document
from citewell.domain.drafts import Part, Sentence
from citewell.domain.errors import UsageError
from citewell.domain.report import Column, Report
from citewell.report.tables import formulas, values
from citewell.report.tables.building import render
from citewell.report.tables.calculated import calculate
from citewell.report.tables.redrafting import table_of
from citewell.report.tables.rows import KEPT, DraftCell, DraftRow


class Rows:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._table = table_of(report, keep_ids=True)
        self._reworded: Sentence | None = None
        table = self._table
        self._held = {(id(r), c.name): _held(r, c) for r in table.rows for c in table.columns}

    @property
    def parts(self) -> list[Part]:
        rows = [row.sentence for row in self._table.rows]
        cells = [cell.sentence for _, _, cell in self._cells()]
        return [Part(kind="paragraph", sentences=[sentence]) for sentence in (*rows, *cells)]

    def reword(self, sentence: Sentence, text: str) -> None:
        self._reworded = sentence
        for row, column, cell in self._cells():
            if cell.sentence is sentence:
                if column.formula:
                    raise UsageError(f"{column.name} is calculated. Edit the cells that it takes.")
                _set_value(cell, column, row.subject, text)
                return
        _rename(next(row for row in self._table.rows if row.sentence is sentence), text)

    def remove(self, sentence: Sentence) -> None:
        self._table.rows = [row for row in self._table.rows if row.sentence is not sentence]
        for row, column, cell in list(self._cells()):
            if cell.sentence is sentence:
                _take(row, column, cell)

    def report(self, documents: Mapping[str, Document]) -> Report:
        for row, column, cell in list(self._cells()):
            sentence = cell.sentence
            holds = sentence.accepted is not None or sentence.verdict in KEPT
            touched = sentence is self._reworded or sentence.accepted is not None
            if touched and holds != (cell in row.cells.get(column.name, [])):
                _take(row, column, cell)
                (row.cells if holds else row.failed).setdefault(column.name, []).append(cell)
        self._recalculate(documents)
        return render(self._report, self._table, documents)

    def _recalculate(self, documents: Mapping[str, Document]) -> None:
        """The cells that are calculated from one which has changed."""
        columns = self._table.columns
        for row in self._table.rows:
            changed = {
                c.name for c in columns if self._held.get((id(row), c.name)) != _held(row, c)
            }
            stale = []
            for column in formulas.in_order(columns):
                if changed.intersection(formulas.inputs(column, columns)):
                    changed.add(column.name)
                    stale.append(column.name)
            calculate(row, columns, documents, stale)

    def _cells(self) -> Iterator[tuple[DraftRow, Column, DraftCell]]:
        for row in self._table.rows:
            for column in self._table.columns:
                for cell in (*row.cells.get(column.name, []), *row.failed.get(column.name, [])):
                    yield row, column, cell


def _held(row: DraftRow, column: Column) -> list[object]:
    return [(c.value, c.unit, c.sentence.verdict) for c in row.cells.get(column.name, [])]


def _take(row: DraftRow, column: Column, cell: DraftCell) -> None:
    for cells in (row.cells, row.failed):
        if kept := [other for other in cells.pop(column.name, []) if other is not cell]:
            cells[column.name] = kept


def _set_value(cell: DraftCell, column: Column, subject: str, text: str) -> None:
    """`text` is the value, or the cell's statement with another value in it."""
    before, after = _around_value(cell, column) or (f"The {column.name} of {subject} is ", ".")
    if text.startswith(before) and text.endswith(after):
        text = text[len(before) : len(text) - len(after)]
    if (found := values.typed(text, column.type)) is None:
        wanted = "yes or no" if column.type == "boolean" else f"one {column.type}"
        raise UsageError(
            f"“{text}” is not {wanted}, which {column.name} needs. Give the value alone."
        )
    cell.value, cell.unit = found
    cell.sentence.text = before + text + after
    if column.type == "boolean":
        cell.sentence.text = values.answered(column.name, subject, bool(cell.value))


def _around_value(cell: DraftCell, column: Column) -> tuple[str, str] | None:
    text = cell.sentence.text
    if column.type == "text":
        before, value, after = text.rpartition(str(cell.value))
        return (before, after) if value else None
    for figure in figures.find(text):
        if values.typed(figure.text, column.type) == (cell.value, cell.unit):
            return text[: figure.start], text[figure.end :]
    return None


def _rename(row: DraftRow, text: str) -> None:
    """`text` is the subject's name, or the row's statement in other words."""
    old = row.sentence.text
    if (
        row.subject in text
        and len(text.split()) > len(old.split()) / 2 + len(row.subject.split()) / 2
    ):
        row.sentence.text = text
        return
    if row.subject not in old:
        raise UsageError(f"Give the row's whole statement, with the name {row.subject} in it.")
    cells = (cell for own in (*row.cells.values(), *row.failed.values()) for cell in own)
    for sentence in (row.sentence, *(cell.sentence for cell in cells)):
        sentence.text = sentence.text.replace(row.subject, text)
    row.subject = text
