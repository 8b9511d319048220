"""Which of the user's files a reference means, when it names a work and gives no path."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from urllib.parse import unquote

from citewell.domain.documents import Origin
from citewell.jobs.audit import addresses
from citewell.jobs.audit.author_year import head_of, names_in
from citewell.jobs.audit.outline import Reference
from citewell.sources.library import Library

LEAST_TITLE = 3  # words; a shorter title is in many references by chance

_YEARS = re.compile(r"(?<!\d)(?:1[89]|20)\d\d(?!\d)")


async def files_meant(reference: Reference, library: Library) -> list[Origin]:
    """Several, if they fit alike."""
    files, text = await library.documents(), reference.title
    if addresses.is_path(reference.address):  # a name alone may be that of a file in a sub-folder
        return [file for file in files if name_of(file) == reference.address]
    said = set(names_in(text))
    address = unquote(reference.address).lower()
    if same := [file for file in files if file.doi and address.endswith(file.doi)]:
        return same
    papers = [file for file in files if not file.period]
    titled = [file for file in papers if len(own := _title(file)) >= LEAST_TITLE and own <= said]
    if titled:
        return _closest(titled, said)
    head, years = head_of(text), _YEARS.findall(text)
    if not (head.names and years):
        return []
    # A company's report is known by the year that it covers, and comes out in the next one.
    covered = int(years[-1])
    asked = text if len(set(years)) == 1 else text.replace(head.year, "", 1)
    reports = [file for file in await library.named(asked) if file.period]
    reports = [file for file in reports if _years(file) & {covered, covered - 1}]
    if said <= {*head.names, head.year} and not any(map(_is_annual, reports)):
        before = await library.named(f"{head.authors} annual report {covered - 1}")
        reports = [f for f in before if _is_annual(f) and covered - 1 in _years(f)] or reports
    by_author = [
        file for file in files if head.names[0] in _names(file) and int(years[0]) in _years(file)
    ]
    return _closest(reports or by_author, said)


def name_of(file: Origin) -> str:
    return PurePosixPath(unquote(file.url)).name


def _closest(files: Sequence[Origin], said: set[str]) -> list[Origin]:
    """Where nothing tells a company's reports apart, its annual one is meant."""
    fits = [(len(said & (_title(file) | _names(file))), _is_annual(file)) for file in files]
    return [file for file, fit in zip(files, fits, strict=True) if fit == max(fits)]


def _is_annual(file: Origin) -> bool:
    return file.document_type == "annual report"


def _title(file: Origin) -> set[str]:
    return set(names_in(file.title))


def _names(file: Origin) -> set[str]:
    return set(names_in(" ".join([*file.authors, re.sub(r"[_\d]+", " ", name_of(file))])))


def _years(file: Origin) -> set[int]:
    told = f"{file.published} {file.period}" if file.published or file.period else name_of(file)
    return set(map(int, _YEARS.findall(told)))
