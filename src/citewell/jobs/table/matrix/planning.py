"""Settling a matrix's columns, and the words with which each one is searched for."""

from collections.abc import Sequence

from citewell.checking.calculations.formula import FormulaError
from citewell.checking.wording import fold
from citewell.domain.report import Column
from citewell.jobs.table.columns import chosen_columns
from citewell.llm import matrix
from citewell.llm.errors import AVOIDABLE, BudgetSpentError
from citewell.report.escaping import plain
from citewell.report.tables import formulas
from citewell.report.tables.rows import Tabulated
from citewell.session.context import Context

ROWS_SHOWN = 6
SHORT_NAME = 5  # words; a longer one is a question, and makes a poor search


async def plan(table: Tabulated, question: str, labels: Sequence[str], context: Context) -> None:
    """Give searches to the columns that have none, and a formula to those that are arithmetic."""
    unplanned = [c.name for c in table.columns if not (c.formula or c.name in table.searches)]
    model = await context.roles.get("research") or await context.roles.get("summary")
    if model is None or (table.columns and not unplanned):
        return
    context.record.say("planner", "Working out how to find each column")
    more = [f"and {len(labels) - ROWS_SHOWN} more"] * (len(labels) > ROWS_SHOWN)
    rows = "\n".join(f"- {label}" for label in (*labels[:ROWS_SHOWN], *more))
    try:
        today = context.record.today().isoformat()
        planned = await matrix.layout(model, question, table.columns, rows, today)
    except BudgetSpentError:
        raise
    except AVOIDABLE as error:
        context.went_without("plan_failed", error, "Each column was searched for by its name.")
        return
    if not table.columns:
        table.columns = chosen_columns(planned)
        unplanned = [column.name for column in table.columns]
    by_name = {plain(each.name, 400).casefold(): each for each in planned}
    for at, column in enumerate(table.columns):
        each = by_name.get(column.name.casefold(), matrix.PlannedColumn(name=column.name))
        if column.name not in unplanned:
            continue
        is_filled = any(not row.is_blank(column.name) for row in table.rows)
        if not (is_filled or model.small) and (own := _calculated(table, at, each.formula or "")):
            table.columns[at] = own
        else:
            searches = (plain(each.search, 200), plain(each.other_words, 200))
            table.searches[column.name] = list(filter(None, searches))


def _calculated(table: Tabulated, at: int, written: str) -> Column | None:
    """None if the formula is not one over the other columns. The cell is then read like any."""
    column, others = table.columns[at], [*table.columns[:at], *table.columns[at + 1 :]]
    if not (formula := formulas.bracketed(written, [other.name for other in others])):
        return None
    kind = "number" if column.type == "text" else column.type
    column = Column(name=column.name, type=kind, formula=formula)
    try:
        formulas.in_order([*others, column])
    except FormulaError:
        return None
    return column


def first_search(column: Column, table: Tabulated) -> str:
    search = "".join(table.searches.get(column.name, [])[:1])
    adds = len(column.name.split()) <= SHORT_NAME and fold(column.name) not in fold(search)
    return f"{column.name} {search}".strip() if adds or not search else search


def second_search(column: Column, table: Tabulated, suggested: str) -> str:
    """The reader, who has seen how the source speaks, knows best what to try."""
    return plain(suggested, 200) or "".join(table.searches.get(column.name, [])[1:]) or column.name
