"""The states of a table's cell, which every format tells apart."""

from typing import Literal

from citewell.domain.report import Blank, Row
from citewell.report.citations import DOUBTS
from citewell.report.tables.values import BLANKS, FAILED

State = Literal["filled", "doubtful", "conflict", "not_found"] | Blank


def state_of(row: Row, column: str) -> State:
    cells = row.cells.get(column, [])
    if not cells:
        return "doubtful" if row.failed.get(column) else row.blanks.get(column, "not_found")
    if len(cells) > 1:
        return "conflict"
    return "doubtful" if cells[0].statement.standing in DOUBTS else "filled"


def without_value(row: Row, column: str) -> str:
    return FAILED if row.failed.get(column) else BLANKS[row.blanks.get(column)]
