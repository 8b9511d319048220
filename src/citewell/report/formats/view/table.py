"""A table's columns as the HTML lays them out and sorts them."""

from collections import Counter
from typing import NamedTuple

from citewell.domain.body import Element
from citewell.domain.report import Column, Row, Source, Table
from citewell.report.building import file_name
from citewell.report.formats.cells import State, state_of
from citewell.report.formats.magnitudes import Magnitude, Ruler
from citewell.report.tables.building import caution_parts, formula_parts
from citewell.report.tables.formulas import formula_of
from citewell.report.tables.values import BLANKS

LONG_NAME, LONG_VALUE = 28, 48  # characters, above which a column is given room to wrap

# What each state other than "filled" is called, and what it means.
LEGEND: dict[State, tuple[str, str]] = {
    "doubtful": ("found, but doubtful", "Its source does not fully bear it out."),
    "conflict": ("conflict", "The sources give different values."),
    "not_stated": (BLANKS["not_stated"], "It was searched for, and no passage gave it."),
    "not_looked_for": (BLANKS["not_looked_for"], "The sources may have it."),
    "not_calculated": (BLANKS["not_calculated"], "Its figures are missing or do not fit."),
    "not_found": (BLANKS[None], "The passages that were read did not give it."),
}


class ShownColumn(NamedTuple):
    name: str
    look: str  # its cells' classes
    formula: str
    caution: str
    magnitudes: dict[int, Magnitude]  # by row. Without any, it sorts as text


def columns_of(table: Table) -> list[ShownColumn]:
    return [_column(column, table) for column in table.columns]


def _column(column: Column, table: Table) -> ShownColumn:
    own = (row.cells.get(column.name) for row in table.rows)
    cells = {at: cells[0] for at, cells in enumerate(own) if cells}
    texts = {at: cell.value for at, cell in cells.items() if isinstance(cell.value, str)}
    ruler = Ruler()
    magnitudes = {
        at: ruler.measure(cell.value, cell.unit)
        for at, cell in cells.items()
        if not isinstance(cell.value, (str, bool))
    }
    if column.type == "text" and (amounts := ruler.measure_texts(texts.values())):
        magnitudes |= zip(texts, amounts, strict=True)
    look = [column.type, *["asked"] * (len(column.name) > LONG_NAME)]
    look += ["long"] * any(len(text) > LONG_VALUE for text in texts.values())
    caution = table.cautions.get(column.name, "")
    return ShownColumn(column.name, " ".join(look), formula_of(column), caution, magnitudes)


def notes_at_columns(table: Table) -> list[Element]:
    """The body has these above the table, for the formats whose column heads have no room."""
    parts = [*formula_parts(table.columns), *caution_parts(table.cautions)]
    return [part.block for part in parts if part.block]


def states_of(table: Table) -> Counter[State]:
    return Counter(state_of(row, column.name) for row in table.rows for column in table.columns)


def file_of(row: Row, sources: list[Source]) -> str:
    """The name of a row's document, where its title does not give it."""
    quotes = row.statement.quotes
    name = file_name(sources[quotes[0].source - 1].url) if quotes else ""
    return "" if name in row.label else name
