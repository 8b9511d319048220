"""Printing results. A terminal gets them rendered, and a pipe gets them as they are."""

import json
import sys
from pathlib import Path
from typing import NoReturn, TextIO

import typer

from citewell.cli.opening import open_store
from citewell.domain.body import Body
from citewell.domain.documents import Document
from citewell.domain.report import Report
from citewell.domain.unfinished import has_work_left
from citewell.report import formats
from citewell.report.changes import tally
from citewell.report.escaping import one_line
from citewell.report.formats import plain
from citewell.report.formats.layout import Layout

WIDEST = 100


def tell(message: str) -> None:
    print(one_line(message), file=sys.stderr)


def complain(message: str) -> None:
    tell(f"citewell: {message}")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False))


def print_body(whole: Body, plain: str, on: TextIO) -> None:
    """`plain` is the same as Markdown."""
    if not on.isatty():
        on.write(plain)
        return
    from rich.console import Console

    from citewell.report.formats.terminal import for_terminal

    console = Console(file=on)
    console.print(for_terminal(whole), width=min(console.width, WIDEST))


def present(
    report: Report, as_json: bool, output: Path | None, layout: Layout | None = None
) -> None:
    if as_json:
        sys.stdout.write(plain.as_json(report).decode())
    elif output is None:
        print_body(report.body or Body(), report.markdown, sys.stdout)
        if report.answer:
            tell("The answer in your schema's shape is in the JSON result: add --json.")
    if output is not None:
        formats.save(report, output, _stored_documents, layout)
        tell(f"Saved {output}")


def _stored_documents(run_id: str) -> dict[str, Document]:
    with open_store() as store:
        return store.documents(run_id)


def conclude(report: Report, as_json: bool, output: Path | None) -> NoReturn:
    """End a command that ran a run, with the exit code for its status."""
    if report.status == "failed":
        if as_json:
            present(report, as_json, None)
        cause = report.problems[-1]
        paid = report.usage.model_calls or report.usage.searches
        complain(f"{cause.message} {way_on(report)}" if paid or cause.cap else cause.message)
        raise typer.Exit(2 if cause.kind == "settings" else 1)
    if report.status == "no_evidence":
        # A file that is already there is worth more than a notice.
        present(report, as_json, None)
        complain(f"No evidence was found, so there is no report. Run {report.id}.")
        raise typer.Exit(3)
    if report.status == "paused":
        present(report, as_json, None)
        tell(f"Paused. {way_on(report)}")
        raise typer.Exit(0)
    present(report, as_json, output)
    tell(summary(report))
    if has_work_left(report):
        tell(f"A part of the work was not done. {way_on(report)}")
    raise typer.Exit(0)


def way_on(report: Report) -> str:
    """The command that goes on with the run. It suggests twice each cap that ran out."""
    caps = {problem.cap.name: problem.cap.value for problem in report.problems if problem.cap}
    flags = [f"--{name.replace('_', '-')} {2 * value:.12g}" for name, value in caps.items()]
    if report.pause:
        flags = [f"--pause {report.pause.id}"] * bool(report.pause.id)
        flags.append("[--reject] [--feedback TEXT]")
    return " ".join([f"To go on: citewell resume {report.id}", *flags])


def summary(report: Report) -> str:
    usage = report.usage
    facts = [f"Run {report.id}: {report.status}", _count(len(report.sources), "source")]
    if report.previous:
        facts.append(tally(report.changes))
    if usage.searches:
        facts.append(f"{usage.searches} searched, {_count(usage.pages, 'page')} read")
    if usage.model_calls:
        cost = "cost unknown" if usage.cost_usd is None else f"${usage.cost_usd:.4f}"
        facts.append(f"{usage.input_tokens + usage.output_tokens:,} tokens, {cost}")
    return " · ".join(facts)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
