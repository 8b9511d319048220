"""A run whose whole result is a table."""

from collections.abc import Callable
from typing import Any

from citewell.domain.report import Problem, Report, Status, Usage
from citewell.store.record import Record
from citewell.tabulating.context import Context
from citewell.tabulating.rendering import render
from citewell.tabulating.rows import Tabulated
from citewell.tabulating.workflow import tabulate

_KEY = ["tabulated"]


async def table_report(question: str, context: Context, blank: Callable[[], Report]) -> Report:
    """`blank` gives the run's report so far, with its problems and usage."""
    record = context.record
    context.budget.share = 1
    if not record.documents:  # an outage may have passed
        record.forgive("search_failed", "unreadable")
    tabulated = await tabulate(question, context.options.columns or [], context)
    if not tabulated.rows and not any(problem.kind == "budget" for problem in record.problems):
        context.library.raise_if_outage()
    tabulated = await keep(tabulated, record)
    report = blank()
    return render(
        report.model_copy(update={"status": status(tabulated, report.problems)}), tabulated, record
    )


def status(tabulated: Tabulated, problems: list[Problem]) -> Status:
    """A sweep that was cut short is `partial` even without rows: there may yet be some."""
    kinds = {problem.kind for problem in problems} - {"judge_failed", "checker_failed"}
    if any(kind in ("budget", "cut_off") or kind.endswith("_failed") for kind in kinds):
        return "partial"
    return "done" if tabulated.rows else "no_evidence"


async def keep(tabulated: Tabulated, record: Record) -> Tabulated:
    """Store the run's final table, for `kept`. The first one stored stays, and is returned."""

    async def store() -> tuple[Any, Usage]:
        return tabulated.model_dump(mode="json"), Usage()

    return Tabulated.model_validate(await record.once(_KEY, store))


async def kept(record: Record) -> Tabulated:
    """The table that a finished run has stored. Raises `LookupError` if there is none."""

    async def missing() -> tuple[Any, Usage]:
        raise LookupError("The run has stored no table.")

    return Tabulated.model_validate(await record.once(_KEY, missing))
