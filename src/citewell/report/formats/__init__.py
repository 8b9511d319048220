"""A report as a file. The extension picks the format, whose code is imported only when used."""

import os
import secrets
import shutil
from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from citewell.domain.documents import Document
from citewell.domain.errors import CitewellError, UsageError, unknown_name
from citewell.domain.report import Report
from citewell.report.formats.layout import Layout

Documents = Callable[[str], Mapping[str, Document]]  # a run's stored documents by URL, given its id

_OFFICE = "application/vnd.openxmlformats-officedocument"


class Format(NamedTuple):
    writer: str  # "module:function" in this package; it takes the report and returns bytes
    media_type: str
    needs: str = ""  # a module of the `export` extra
    with_documents: bool = False  # the writer also takes the run's documents
    with_layout: bool = False  # and then the user's choices


_MARKDOWN = Format("plain:as_markdown", "text/markdown; charset=utf-8")
_HTML = Format("html:as_html", "text/html; charset=utf-8", with_documents=True, with_layout=True)
_CSL = Format("bibliography:as_csl", "application/vnd.citationstyles.csl+json")

FORMATS = {
    ".md": _MARKDOWN,
    ".markdown": _MARKDOWN,
    ".json": Format("plain:as_json", "application/json"),
    ".html": _HTML,
    ".htm": _HTML,
    ".pdf": Format("pdf:as_pdf", "application/pdf", "typst", with_layout=True),
    ".docx": Format(
        "word:as_docx", f"{_OFFICE}.wordprocessingml.document", "docx", with_layout=True
    ),
    ".csv": Format("sheets:as_csv", "text/csv; charset=utf-8"),
    ".xlsx": Format("workbook:as_xlsx", f"{_OFFICE}.spreadsheetml.sheet", "openpyxl"),
    ".bib": Format("bibliography:as_bibtex", "application/x-bibtex; charset=utf-8"),
    ".csl.json": _CSL,
    ".csl": _CSL,
    ".zip": Format("zip:as_bundle", "application/zip", with_documents=True),
}


def available() -> list[str]:
    """The extensions, each with its dot, of the formats whose extras are installed."""
    return [extension for extension, kind in FORMATS.items() if _is_installed(kind)]


def render(
    report: Report, name: str, documents: Documents, layout: Layout | None = None
) -> tuple[bytes, str]:
    """The content and the media type of a file called `name`."""
    from citewell.report.format1 import opened
    from citewell.report.formats.local_paths import without_paths

    kind, report = _format_of(name), opened(report)
    texts = documents(report.id) if kind.with_documents else {}
    if kind is not FORMATS[".json"]:  # which is the result itself, for the user's own programs
        report, texts = without_paths(report, texts)
    module, _, function = kind.writer.partition(":")
    write = getattr(import_module(f"{__name__}.{module}"), function)
    more = [*[texts] * kind.with_documents, *[layout or Layout()] * kind.with_layout]
    return write(report, *more), kind.media_type


def check_destination(path: Path) -> None:
    """Raise now what `save` would raise after the work was paid for."""
    _format_of(path.name)
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Give the name of a file.")
    if path.exists() and not os.access(path, os.W_OK):
        raise UsageError(f"Cannot write {path}: it is read-only.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise UsageError(f"Cannot write {path}: its folder is missing or read-only.")


def save(report: Report, path: Path, documents: Documents, layout: Layout | None = None) -> None:
    check_destination(path)
    kept = f"The report is kept as run {report.id}."
    try:
        data, _ = render(report, path.name, documents, layout)
    except UsageError:
        raise
    except CitewellError as error:
        raise CitewellError(f"{error} {kept}") from None
    try:
        _write_whole(path.resolve(), data)
    except OSError as error:
        raise CitewellError(f"Cannot write {path}: {error.strerror}. {kept}") from None


def _write_whole(path: Path, data: bytes) -> None:
    """A write that fails halfway must leave the earlier file as it was."""
    unfinished = path.with_name(f".citewell-{secrets.token_hex(4)}")
    try:
        unfinished.write_bytes(data)
        if path.exists():
            shutil.copymode(path, unfinished)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _format_of(name: str) -> Format:
    extension = max(filter(name.lower().endswith, FORMATS), key=len, default=None)
    if extension is None:
        _, dot, last = name.rpartition(".")
        raise unknown_name("output format", dot + last, FORMATS)
    if not _is_installed(FORMATS[extension]):
        raise UsageError(f"Saving as {extension} needs an extra: pip install 'citewell[export]'.")
    return FORMATS[extension]


def _is_installed(kind: Format) -> bool:
    return not kind.needs or find_spec(kind.needs) is not None
