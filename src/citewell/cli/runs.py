"""Commands over stored runs."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from citewell.cli import options
from citewell.cli.opening import open_store
from citewell.domain.errors import CitewellError

if TYPE_CHECKING:
    from datetime import datetime

    from citewell.domain.report import Report
    from citewell.store.runs import RunSummary, Store

QUESTION_WIDTH = 70


def runs(
    words: Annotated[
        list[str] | None,
        Argument(help="Only runs with all of these in their question or report, or with this id."),
    ] = None,
    group: Annotated[
        str | None, Option(metavar="RUN", help="Only this run and its refreshes and extensions.")
    ] = None,
    every: Annotated[
        bool, Option("--all", help="Also list each refresh in which a watch found no change.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """List or search the stored runs, newest first."""
    from citewell.cli.output import print_json, tell
    from citewell.jobs.interrupted import mark_killed

    having = " ".join(words or ())
    with open_store() as store:
        mark_killed(store)
        summaries = store.summaries(None, having, group="" if group is None else store.find(group))
        orphaned = store.orphaned()
    stopped = {run.id for run in summaries if run.status == "cancelled" or run.id in orphaned}
    if as_json:
        print_json([summary.model_dump(mode="json") for summary in summaries])
        return
    if not summaries:
        none = "There are no runs yet. Start one with `citewell ask`."
        tell("No run has all of these words. Try fewer." if having.strip() else none)
    for newest, *older in _in_groups(summaries):
        shown = [run for run in older if every or group or not _is_quiet(run)]
        hidden = len(older) - len(shown)
        print(_line(newest, stopped, "", [f"{hidden} more with no change"] * bool(hidden)))
        for run in shown:
            print(_line(run, stopped, "  ", []))
    if stopped:
        tell("To go on with an interrupted run: citewell resume RUN")


def _is_quiet(run: RunSummary) -> bool:
    return run.scheduled and run.status == "done" and not run.changed


def _in_groups(summaries: list[RunSummary]) -> list[list[RunSummary]]:
    """In the order of the app's History, where a watch lifts its group only with a change."""
    groups: dict[str, list[RunSummary]] = {}
    for run in summaries:
        groups.setdefault(run.group, []).append(run)

    def latest_news(group: list[RunSummary]) -> datetime:
        return next((r for r in group if r.changed or not r.scheduled), group[-1]).created_at

    return sorted(groups.values(), key=latest_news, reverse=True)


def _line(run: RunSummary, stopped: set[str], indent: str, more: list[str]) -> str:
    notes = ["watched"] * run.watched + [f"{run.changed} changed"] * bool(run.changed)
    notes += ["refresh"] * bool(run.previous and not run.changed)
    notes += ["extension"] * bool(run.extends) + more
    question = indent + shortened(run.question) + f"  ({', '.join(notes)})" * bool(notes)
    status = "interrupted" if run.id in stopped else run.status
    return f"{run.id}  {run.created_at.astimezone():%Y-%m-%d %H:%M}  {status:11}  {question}"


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


def delete(
    run: options.Run,
    uploads: Annotated[
        bool, Option("--uploads", help="Also its uploads that no other run or collection uses.")
    ] = False,
) -> None:
    """Delete a run, with the sources stored for it."""
    from citewell.cli.output import tell
    from citewell.service.deleting import delete_run

    with open_store() as store:
        run_id = store.find(run)
        left = delete_run(store, run_id, uploads)
    tell(f"Deleted run {run_id}")
    for upload in left:
        why = "Another run or a collection uses it." if upload.shared else "The app can delete it."
        tell(f"Its upload {upload.name} stays. {why}")
