"""Checking someone's report against the sources it cites."""

import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from citewell.domain.documents import UPLOAD
from citewell.domain.errors import UnreadableError, UsageError
from citewell.domain.report import Problem, Report
from citewell.jobs.audit import bundle_check, gathering, limits, parsing, result, verdicts
from citewell.net.urls import is_web
from citewell.report.bundle import archive
from citewell.session.attempt import Attempt
from citewell.session.context import Context
from citewell.store.uploads import Uploads


def require_report(path: Path) -> None:
    """Raise what can be known to be wrong before a run starts."""
    # `Path` has already made one slash of the two in a URL.
    if is_web(path.as_posix().replace(":/", "://", 1)):
        raise UsageError("The report must be a file. Save the page, and give its path.")
    if not os.path.isfile(path):  # noqa: PTH113 - `Path.is_file` raises for a name that is too long
        raise UsageError(f"{path} is not a file. Give the path of a report.")
    require_type(path.name)
    if path.stat().st_size > limits.MAX_BYTES and not is_bundle(path):
        raise UsageError(
            f"{path.name} is over the limit of {limits.MAX_BYTES // 10**6} MB. Check it in parts."
        )


def require_type(name: str) -> None:
    suffixes = [*parsing.READERS, archive.SUFFIX]
    if Path(name).suffix.lower() not in suffixes:
        raise UsageError(f"{name} is not of a type that can be checked ({', '.join(suffixes)}).")


def is_bundle(path: Path) -> bool:
    return path.suffix.lower() == archive.SUFFIX


async def work(attempt: Attempt, context: Context) -> Report:
    name = attempt.options.audit or ""
    if not name.startswith(UPLOAD):
        return await _check(Path(name), Path(name).name, attempt, context)
    with TemporaryDirectory() as folder:  # it gets a folder to itself, so it can cite no file
        name, data = Uploads(attempt.store.database).file(name.removeprefix(UPLOAD))
        # Windows allows none of these signs in a file's name.
        (path := Path(folder, re.sub(r'[:*?"<>|]', "_", name))).write_bytes(data)
        return await _check(path, name, attempt, context)


async def _check(path: Path, name: str, attempt: Attempt, context: Context) -> Report:
    docs, offline = [*map(Path, attempt.options.docs)], attempt.options.offline
    record = context.record
    record.say("checker", f"Reading {name}")
    try:
        if is_bundle(path):
            return await bundle_check.verify(path, attempt, context)
        outline = await parsing.parse_file(path)
    except UnreadableError as error:
        raise UnreadableError(f"Cannot check {name}: {error}.") from None
    if not outline.assertions:
        raise UnreadableError(f"Cannot check {name}: it holds no sentences.")
    if outline.references and not offline:
        context.verifier.warm_up()
    readings = await gathering.gather(outline.references, path.absolute(), context, docs, offline)
    record.note(*gathering.problems(readings))
    for label in outline.missing:
        record.note(Problem(kind="missing_reference", message=verdicts.missing_reference(label)))
    statements = await verdicts.judge(outline.assertions, readings, context)
    sources = [reading.source() for reading in readings]
    report = attempt.report().model_copy(update={"statements": statements, "sources": sources})
    return result.rendered(report)
