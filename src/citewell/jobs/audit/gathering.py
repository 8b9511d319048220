"""Reading what a report cites, and saying why where that cannot be done."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from citewell.domain.documents import Document, Origin, sha256
from citewell.domain.errors import UnreadableError
from citewell.domain.report import Problem, Source, Usage, unread_parts
from citewell.jobs.audit import addresses, allowed_files, identifying
from citewell.jobs.audit.outline import Reference
from citewell.net.failures import PageError
from citewell.net.guard import RefusedAddressError
from citewell.net.urls import is_web
from citewell.session.context import Context

AT_ONCE = 16

DEAD, BLOCKED, UNREADABLE, OFFLINE = "dead_reference", "blocked_reference", "unreadable", "offline"
INVENTED = "missing_reference"
_STATES = {DEAD: "is dead", BLOCKED: "is blocked", OFFLINE: "was not read"}
_STATES[INVENTED] = "may be invented"
_BARRIERS = (RefusedAddressError, allowed_files.ForbiddenFileError)


class ReadReference(NamedTuple):
    """A reference with its document, or with the kind of failure and its cause."""

    reference: Reference
    document: Document | None = None
    failure: str = ""
    cause: str = ""

    @property
    def name(self) -> str:
        if not self.reference.listed:
            return f"“{self.reference.title}”"
        number, label = self.reference.number, self.reference.label
        same = label.lstrip("^") in ("", str(number))
        return f"Reference {number}" + ("" if same else f", the report's [{label}],")

    @property
    def excuse(self) -> str:
        return f"{self.name} {_STATES.get(self.failure, 'could not be read')}: {self.cause}."

    def source(self) -> Source:
        reference, document = self.reference, self.document
        if document:
            origin = {name: getattr(document, name) for name in Origin.model_fields}
            return Source(number=reference.number, sha256=sha256(document.text), **origin)
        title = reference.title or reference.address
        return Source(
            number=reference.number, url=reference.address, title=title, read="none", sha256=""
        )


async def gather(
    references: Sequence[Reference],
    report: Path,
    context: Context,
    docs: Sequence[Path],
    offline: bool,
) -> list[ReadReference]:
    """One reading for each reference. The documents are kept in the run's record."""
    record = context.record
    slots = asyncio.Semaphore(AT_ONCE)
    progress, done = record.progress("search"), 0

    async def fetch(address: str) -> tuple[Any, Usage]:
        try:
            async with slots:
                place = (
                    address if is_web(address) else str(allowed_files.locate(address, report, docs))
                )
                document = record.keep(await context.library.read(place))
                record.note(*unread_parts(place, document))
        except UnreadableError as error:
            if isinstance(error, PageError) and error.passing:
                raise  # past the journal, so that a resumed check tries again
            return _unread(error), Usage()
        return {"url": document.url}, Usage(pages=int(is_web(address)))

    async def read(reference: Reference) -> ReadReference:
        """At its address, or else from the user's own copy."""
        reading = await at_address(reference)
        failures = (OFFLINE, BLOCKED) if is_web(reference.address) else (DEAD,)
        may_have_copy = not reference.address or reading.failure in failures
        files = (
            await identifying.files_meant(reference, context.library)
            if docs and may_have_copy
            else []
        )
        if len(files) == 1:
            return ReadReference(reference, await context.library.document(files[0].url))
        if files:
            names = ", ".join(map(identifying.name_of, files[:3]))
            cause = f"it fits several files ({names}); give its title or its file in the list"
            return ReadReference(reference, None, UNREADABLE, cause)
        if docs and not reference.address:
            return reading._replace(cause=f"{reading.cause}, and no file in --docs fits it")
        return reading

    async def at_address(reference: Reference) -> ReadReference:
        address = reference.address
        if not reference.listed:
            return ReadReference(reference, None, INVENTED, "no list of references has it")
        if not address:
            return ReadReference(reference, None, UNREADABLE, "it gives no URL, DOI or file")
        if not is_web(address) and not addresses.is_path(address):
            return ReadReference(
                reference, None, UNREADABLE, "only web pages and local files are read"
            )
        if is_web(address) and offline:
            return ReadReference(reference, None, OFFLINE, "the check is offline")
        request = ["reference", addresses.identity(address)]
        try:
            result = await record.once(request, lambda: fetch(address))
        except PageError as error:
            result = _unread(error)
        if "url" in result:
            return ReadReference(reference, record.documents[result["url"]])
        return ReadReference(reference, None, result["failure"], result["cause"])

    async def counted(reference: Reference) -> ReadReference:
        nonlocal done
        reading = await read(reference)
        if addresses.is_path(reference.address):
            url = (report.parent / reference.address).as_uri()
            title = reference.title or reference.address
            shown = reference.model_copy(update={"address": url, "title": title})
            reading = reading._replace(reference=shown)
        done += 1
        progress("Reading the references", done, len(references))
        return reading

    tasks = [asyncio.create_task(counted(reference)) for reference in references]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _unread(error: UnreadableError) -> dict[str, str]:
    page = error if isinstance(error, PageError) else PageError(str(error))
    failure = UNREADABLE
    if page.blocked or isinstance(error, _BARRIERS):
        failure = BLOCKED
    elif page.gone or page.no_host or isinstance(error, allowed_files.MissingFileError):
        failure = DEAD
    return {"failure": failure, "cause": str(error).rstrip(".")}


def problems(readings: Sequence[ReadReference]) -> list[Problem]:
    found = []
    for reading in readings:
        where = reading.reference.address or reading.reference.title
        if reading.failure not in ("", OFFLINE):
            message = reading.excuse + f" ({where})" * reading.reference.listed
            found.append(Problem(kind=reading.failure, message=message))
        if not reading.reference.cited:
            message = f"{reading.name} is never cited. ({where})"
            found.append(Problem(kind="never_cited", message=message))
    if skipped := sum(reading.failure == OFFLINE for reading in readings):
        message = f"The check is offline. Pages that were not read: {skipped}."
        found.append(Problem(kind=OFFLINE, message=message))
    return found
