"""The command that audits a report."""

import asyncio
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from citewell.cli import options
from citewell.domain.errors import CitewellError, UsageError

if TYPE_CHECKING:
    from citewell.domain.report import Report
    from citewell.jobs.audit.annotating.copies import Copy


def check(
    report: Annotated[
        Path,
        Argument(
            metavar="REPORT", help="A Markdown, HTML, Word or PDF report, or an evidence bundle."
        ),
    ],
    docs: Annotated[
        list[str] | None,
        Option("--docs", metavar="PATH", help="Another folder or file it may cite. Repeatable."),
    ] = None,
    model: options.Model = None,
    offline: Annotated[bool, Option("--offline", help="Read cited files, but no pages.")] = False,
    fail_under: Annotated[
        str | None,
        Option(
            "--fail-under",
            metavar="SHARE",
            help="Exit with 1 if less than this share of facts is supported: 0.9 or 90%.",
        ),
    ] = None,
    annotate: Annotated[
        Path | None,
        Option(
            "--annotate",
            metavar="FILE",
            help="Save a copy of a Word, PDF or Markdown report, with a comment on each doubt.",
        ),
    ] = None,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Check a report by anyone against the sources it cites."""
    least = 0.0 if fail_under is None else _share(fail_under)

    from citewell import Researcher
    from citewell.cli.output import complain, conclude, present, summary, tell
    from citewell.cli.progress import watching
    from citewell.domain.body import text_of
    from citewell.jobs.audit.bundle_check import failure
    from citewell.jobs.audit.result import supported_share, tally
    from citewell.report import formats

    if output:
        formats.check_destination(output)
        if _is_same(output, report):
            raise UsageError(f"{output} is the report itself. Save the result under another name.")
    if annotate:
        _check_copy(annotate, report, output)
    with watching() as listener:
        result = Researcher(docs, model=model, on_event=listener).check(report, offline=offline)
    if annotate and result.status in ("done", "partial"):
        _save_copy(annotate, report, result)
    share = supported_share(result.statements)
    complaint = failure(result)
    if not complaint and share < least and not math.isclose(share, least):
        said = text_of(tally(result.statements))
        complaint = f"{said} That is below --fail-under {100 * least:g}%."
    if complaint:
        present(result, as_json, output)
        tell(summary(result))
        complain(complaint)
        raise Exit(1)
    conclude(result, as_json, output)


def _is_same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:  # one of them is yet to be made
        return os.path.realpath(one) == os.path.realpath(other)


def _check_copy(copy: Path, report: Path, output: Path | None) -> None:
    from citewell.jobs.audit.annotating.copies import format_of
    from citewell.jobs.audit.job import require_report

    require_report(report)
    format_of(report.name)
    if _is_same(copy, report):
        raise UsageError(f"{copy} is the report itself. Give --annotate another name.")
    if output and _is_same(copy, output):
        raise UsageError(f"--annotate and -o both name {copy}. Give each a file of its own.")
    if copy.suffix.lower() != report.suffix.lower():
        raise UsageError(
            f"The annotated copy has the report's own format, so {copy.name} must end "
            f"in {report.suffix}."
        )
    if not os.access(copy.parent, os.W_OK) or not copy.parent.is_dir():
        raise UsageError(f"Cannot write {copy}: its folder is missing or read-only.")
    try:
        if copy.exists() and not (copy.is_file() and os.access(copy, os.W_OK)):
            raise UsageError(f"Cannot write {copy}: it is a folder, or read-only.")
    except OSError as error:
        raise UsageError(f"Cannot write {copy}: {error.strerror}.") from None


def _save_copy(path: Path, report: Path, result: "Report") -> None:
    from citewell.cli.output import tell
    from citewell.jobs.audit.annotating.comments import comments_on
    from citewell.jobs.audit.annotating.copies import annotated
    from citewell.reading.pool import ReaderPool

    comments = comments_on(result, result)

    async def made() -> "Copy":
        async with ReaderPool(1) as pool:
            return await annotated(report.name, report.read_bytes(), comments, pool)

    kept = f"The check is kept as run {result.id}."
    try:
        copy = asyncio.run(made())
        path.write_bytes(copy.data)
    except OSError as error:
        raise CitewellError(f"Cannot write {path}: {error.strerror}. {kept}") from None
    except CitewellError as error:
        raise CitewellError(f"{error} {kept}") from None
    tell(f"Saved {path}, with {copy.comments} comment{'s' * (copy.comments != 1)}")
    for statement in copy.unplaced:
        tell(f"The place of “{statement}” was not found, so its comment quotes it.")


def _share(written: str) -> float:
    wrong = UsageError(f"--fail-under takes a share such as 0.9 or 90%, not {written!r}.")
    number = written.strip()
    try:
        share = float(number[:-1]) / 100 if number.endswith("%") else float(number)
    except ValueError:
        raise wrong from None
    if not 0 <= share <= 1:
        raise wrong
    return share
