"""The columns that a caller asks for, checked."""

import difflib
import re
from collections.abc import Iterable, Sequence
from typing import get_args

from citewell.checking.calculations.formula import FormulaError
from citewell.domain.errors import UsageError, unknown_name
from citewell.domain.report import Column, ColumnType
from citewell.llm.tabling import ProposedColumn
from citewell.report.escaping import one_line, plain
from citewell.report.tables import formulas

MOST_COLUMNS = 20
CHOSEN_COLUMNS = 6
LONGEST_NAME = 300
TYPES = get_args(ColumnType)


def parse_columns(
    given: Iterable[str | Column] | str, having: Sequence[Column] = ()
) -> list[Column]:
    """Each is `NAME`, `NAME:TYPE`, `NAME = FORMULA` or a `Column`, to follow those in `having`."""
    asked = [_column(each) for each in ([given] if isinstance(given, str) else given)]
    if (count := len(having) + len(asked)) > MOST_COLUMNS:
        raise UsageError(f"A table has at most {MOST_COLUMNS} columns, not {count}.")
    columns = _with_formulas(asked, having)
    seen: set[str] = set()
    for column in (*having, *columns):
        if column.name.casefold() in seen:
            raise UsageError(f"The column {column.name!r} is given twice. Drop or rename one.")
        seen.add(column.name.casefold())
    try:
        formulas.in_order([*having, *columns])
    except FormulaError as error:
        raise UsageError(f"{error} Change one of their formulas.") from None
    return columns


def _column(given: object) -> Column:
    if isinstance(given, Column):
        given = f"{given.name}{' = ' * bool(given.formula)}{given.formula}:{given.type}"
    if not isinstance(given, str):
        raise UsageError(f"A column is NAME or NAME:TYPE, such as 'amount:number', not {given!r}.")
    name, kind = given, "text"
    if typed := re.fullmatch(r"(.*):(\s*+)(\w*+)\s*+", given, re.DOTALL):
        # In "Risk: summary", the colon is a part of the name.
        word = typed[3].lower()
        if not typed[2] or difflib.get_close_matches(word, TYPES, cutoff=0.75):
            name, kind = typed[1], word
    name = one_line(name.encode(errors="replace").decode())
    if kind not in TYPES:
        error = unknown_name("column type", kind, TYPES)
        raise UsageError(f"{error} The types are {', '.join(TYPES)}.")
    if not 0 < len(name) <= LONGEST_NAME:
        raise UsageError(f"A column needs a name of 1 to {LONGEST_NAME} characters: {given!r}.")
    return Column.model_validate({"name": name, "type": kind})


def _with_formulas(asked: Sequence[Column], having: Sequence[Column]) -> list[Column]:
    """A column that turns out to have no formula keeps its whole name, so others are read anew."""
    names = [column.name.partition("=")[0].strip() for column in asked]
    kept = [column.name for column in having]
    while True:
        columns = [
            column
            if name == column.name
            else _with_formula(column, [*names[:at], *names[at + 1 :], *kept])
            for at, (name, column) in enumerate(zip(names, asked, strict=True))
        ]
        if names == (settled := [column.name for column in columns]):
            return columns
        names = settled


def _with_formula(column: Column, others: Sequence[str]) -> Column:
    """What is no formula over the other columns stays in the name, for a model to follow."""
    name, _, written = (part.strip() for part in column.name.partition("="))
    if name and (formula := formulas.bracketed(written, list(filter(None, others)))):
        kind = "number" if column.type == "text" else column.type
        return Column(name=name, type=kind, formula=formula)
    return column


def chosen_columns(proposed: Sequence[ProposedColumn]) -> list[Column]:
    """Those that a model has proposed, as far as they can be used."""
    columns: dict[str, Column] = {}
    for column in proposed:
        kind = column.type.lower() if column.type.lower() in TYPES else "text"
        if name := plain(column.name, LONGEST_NAME):
            columns.setdefault(name.casefold(), Column.model_validate({"name": name, "type": kind}))
    return list(columns.values())[:CHOSEN_COLUMNS]
