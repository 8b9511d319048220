"""Commands over stored runs."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Option

from citewell.cli import options
from citewell.cli.opening import open_store
from citewell.domain.errors import CitewellError

if TYPE_CHECKING:
    from citewell.domain.report import Report
    from citewell.store.runs import Store

QUESTION_WIDTH = 70


def runs(as_json: options.Json = False) -> None:
    """List the stored runs, newest first."""
    from citewell.cli.output import print_json, tell
    from citewell.jobs.interrupted import mark_killed

    with open_store() as store:
        mark_killed(store)
        summaries, orphaned = store.summaries(), store.orphaned()
    stopped = orphaned | {run.id for run in summaries if run.status == "cancelled"}
    if as_json:
        print_json([summary.model_dump(mode="json") for summary in summaries])
        return
    if not summaries:
        tell("There are no runs yet. Start one with `citewell ask`.")
    for run in summaries:
        notes = ["watched"] * run.watched + [f"{run.changed} changed"] * bool(run.changed)
        question = shortened(run.question) + f"  ({', '.join(notes)})" * bool(notes)
        status = "interrupted" if run.id in stopped else run.status
        print(f"{run.id}  {run.created_at.astimezone():%Y-%m-%d %H:%M}  {status:11}  {question}")
    if stopped:
        tell("To go on with an interrupted run: citewell resume RUN")


def shortened(question: str) -> str:
    from citewell.report.escaping import plain

    return plain(question, QUESTION_WIDTH, keep_urls=True)


def stored(store: Store, run_id: str) -> tuple[Report, str | None]:
    """The run's report, and why it holds no result, if it was stopped or is still at work."""
    from citewell.cli.output import way_on
    from citewell.jobs.interrupted import mark_killed
    from citewell.report.format1 import opened

    mark_killed(store, run_id)
    report = opened(store.report(run_id))
    if run_id in store.orphaned() or (report.status == "cancelled" and not report.statements):
        return report, f"Run {run_id} was interrupted before it had a result. {way_on(report)}"
    if report.status in ("queued", "running"):
        return report, f"Run {run_id} is {report.status}, and has no result yet. Wait for it."
    return report, None


def show(
    run: options.Run,
    source: Annotated[
        int | None, Option(metavar="N", help="Print the stored text of this source instead.")
    ] = None,
    revision: Annotated[
        int | None, Option(metavar="N", help="An earlier revision, and not the latest.")
    ] = None,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Print a stored report, or the text of one of its sources."""
    from citewell.cli.output import present, summary, tell, way_on
    from citewell.domain.unfinished import has_work_left
    from citewell.report.format1 import opened
    from citewell.store import revisions

    with open_store() as store:
        run_id = store.find(run)
        report, lacking = stored(store, run_id)
        if revision is not None:
            report = opened(revisions.read(store, run_id, revision))
        if source is not None:
            sys.stdout.write(store.source_text(run_id, source, report))
            return
    if lacking and (output or not as_json):  # the JSON says so itself, and scripts poll for it
        raise CitewellError(lacking)
    present(report, as_json, output)
    tell(lacking or summary(report))
    if has_work_left(report) and not lacking:
        tell(way_on(report))


def delete(run: options.Run) -> None:
    """Delete a run, with the sources stored for it."""
    from citewell.cli.output import tell

    with open_store() as store:
        run_id = store.find(run)
        store.delete(run_id)
    tell(f"Deleted run {run_id}")
