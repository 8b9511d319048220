"""Commands over stored runs."""

from __future__ import annotations

import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from citewell.cli import options

if TYPE_CHECKING:
    from citewell.store.runs import Store

QUESTION_WIDTH = 70


def open_store() -> closing[Store]:
    from citewell.settings import Settings
    from citewell.sources.providers import registry
    from citewell.store.runs import Store

    return closing(Store.of(Settings.load(registry.variables())))


def runs(as_json: options.Json = False) -> None:
    """List the stored runs, newest first."""
    from citewell.cli.output import print_json, tell
    from citewell.writing.markup import one_line

    with open_store() as store:
        summaries = store.summaries()
    if as_json:
        print_json([summary.model_dump(mode="json") for summary in summaries])
        return
    if not summaries:
        tell("There are no runs yet. Start one with `citewell ask`.")
    for run in summaries:
        question = one_line(run.question)
        if len(question) > QUESTION_WIDTH:
            question = f"{question[: QUESTION_WIDTH - 1]}…"
        print(
            f"{run.id}  {run.created_at.astimezone():%Y-%m-%d %H:%M}  {run.status:11}  {question}"
        )


def show(
    run: options.Run,
    source: Annotated[
        int | None, Option(metavar="N", help="Print the stored text of this source instead.")
    ] = None,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Print a stored report, or the text of one of its sources."""
    from citewell.cli.output import present, summary, tell

    with open_store() as store:
        run_id = store.find(run)
        if source is not None:
            sys.stdout.write(store.source_text(run_id, source))
            return
        report = store.report(run_id)
    present(report, as_json, output)
    tell(summary(report))


def export(
    run: options.Run,
    output: Annotated[
        Path, Option("-o", "--output", metavar="FILE", help="Its extension is the format.")
    ],
) -> None:
    """Save a stored report as a file."""
    from citewell.cli.output import present

    with open_store() as store:
        report = store.report(store.find(run))
    present(report, False, output)


def delete(run: options.Run) -> None:
    """Delete a run, with the sources stored for it."""
    from citewell.cli.output import tell

    with open_store() as store:
        run_id = store.find(run)
        store.delete(run_id)
    tell(f"Deleted run {run_id}")
