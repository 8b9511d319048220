"""A report as HTML in which every statement opens its proof. The app and the export share it."""

from collections import Counter
from itertools import accumulate
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from citewell.domain.body import ACCEPTED, text_of
from citewell.domain.report import Report, Statement
from citewell.report import changes
from citewell.report.citations import DOUBTS
from citewell.report.formats.cells import state_of
from citewell.report.formats.view.differences import CHANGE_HELPERS, differing
from citewell.report.formats.view.table import (
    LEGEND,
    columns_of,
    file_of,
    notes_at_columns,
    states_of,
)
from citewell.report.formats.view.text import Html
from citewell.report.tables.values import FAILED, shown

STATIC = Path(__file__).parent / "static"
NAMES = {
    "supported": "supported",
    ACCEPTED: "accepted by a person",
    **DOUBTS,
    "uncited": "analysis",
}

templates = Environment(
    loader=PackageLoader(__name__), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
templates.globals |= {"shown": shown, "differing": differing, "names": NAMES, "doubts": DOUBTS}
templates.globals |= {"failed": FAILED, "legend": LEGEND, "state_of": state_of}
templates.globals |= {"columns_of": columns_of, "file_of": file_of}
templates.globals |= {
    "altered": changes.altered,
    "tally": changes.tally,
    "is_outdated": changes.is_outdated,
    "current_quotes": changes.current_quotes,
    "not_reworded": changes.NOT_REWORDED,
}
templates.globals |= CHANGE_HELPERS
templates.filters["text"] = text_of


def view(report: Report, charts: bool = True) -> tuple[str, dict[str, Any]]:
    """The HTML, and the data that `report.js` needs with it."""
    statements: list[Statement] = list(report.statements)

    places = {id(statement): at for at, statement in enumerate(statements)}

    def number(statement: Statement) -> int:
        if id(statement) not in places:
            places[id(statement)] = len(statements)
            statements.append(statement)
        return places[id(statement)]

    blocks = report.body.blocks if report.body else []
    text = Html(report, number if charts and report.status != "running" else None)
    grid = next((block for block in blocks if block.kind == "table"), None)
    counts = Counter[str](statement.standing for statement in report.counted_statements())
    table = report.table
    found, states = (table.coverage.new_rows, states_of(table)) if table else ([], Counter())
    html = templates.get_template("report.html").render(
        report=report,
        blocks=blocks,
        html=text,
        table_charts=text.charts(grid) if report.table and grid else "",
        counts={verdict: counts[verdict] for verdict in NAMES if counts[verdict]},
        curve=list(accumulate(found)),
        number=number,
        counted=("rows" if table.kind == "list" else "values") if table else "statements of fact",
        states=states,
        at_columns=notes_at_columns(table) if table else [],
    )
    data: dict[str, Any] = {"statements": statements, "sources": report.sources, "names": NAMES}
    if table:
        data["table"] = {"kind": table.kind, "rows": len(table.rows), "cells": states}
    return html, data
