"""Giving statements back the verdicts that they had before their source became unreachable."""

from collections.abc import Mapping, Sequence

from citewell.domain.report import Cell, Report, Statement

_VERDICT = ("verdict", "score", "reason", "cause", "judge")


def restored(report: Report) -> Report:
    """An outage is no change, so the next refresh starts from what was last known.

    Checking them anew would turn each difference between two checkers into a change.
    """
    last_known = {
        change.after.id: change.before
        for change in report.changes
        if change.change == "unreachable" and change.before and change.after
    }
    if not last_known:
        return report

    def statement(own: Statement) -> Statement:
        if own.cause != "unreachable" or own.id not in last_known:
            return own
        return own.model_copy(update={name: getattr(last_known[own.id], name) for name in _VERDICT})

    def cells(columns: Mapping[str, Sequence[Cell]]) -> dict[str, list[Cell]]:
        return {
            name: [cell.model_copy(update={"statement": statement(cell.statement)}) for cell in own]
            for name, own in columns.items()
        }

    table = report.table
    if table:
        rows = [
            row.model_copy(
                update={
                    "statement": statement(row.statement),
                    "cells": cells(row.cells),
                    "failed": cells(row.failed),
                }
            )
            for row in table.rows
        ]
        table = table.model_copy(update={"rows": rows})
    statements = [*map(statement, report.statements)]
    return report.model_copy(update={"statements": statements, "table": table})
