"""The table of formats, and the one way from bytes to a document."""

import hashlib
import re
from importlib import import_module
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from citewell.domain.documents import Document
from citewell.domain.errors import UnreadableError
from citewell.reading import delimited, office
from citewell.reading.decoding import decode
from citewell.reading.draft import Draft
from citewell.reading.identity import identified

VERSION = 16
"""Raised whenever a reader or `passages.cut` changes its output, so that indexes read again."""

MAX_BYTES = 100_000_000


class NoTextError(UnreadableError):
    """The file is sound but holds no prose: it is empty, or only navigation or an index."""


class Format(NamedTuple):
    reader: str  # a module of this package with `read(text: str) -> Draft`
    suffixes: tuple[str, ...]
    media_types: tuple[str, ...]
    is_binary: bool = False  # then `read` takes bytes


PDF = Format("pdf", (".pdf",), ("application/pdf",), is_binary=True)
HTML = Format("html", (".html", ".htm", ".xhtml"), ("text/html", "application/xhtml+xml"))
TEXT = Format("text", (".txt",), ("text/plain",))
CSV = Format(
    "delimited",
    (".csv", ".tsv"),
    (
        "text/csv",
        "application/csv",
        "text/x-csv",
        "text/comma-separated-values",
        "text/tab-separated-values",
    ),
)
JSON = Format(
    "records",
    (".json", ".jsonl", ".ndjson"),
    (
        "application/json",
        "text/json",
        "application/jsonl",
        "application/x-ndjson",
        "application/x-jsonlines",
    ),
)
# What a zip or a compound file holds shows only inside it, so `office` names the reader.
OFFICE = Format(
    "office",
    (".docx", ".docm", ".pptx", ".pptm", ".xlsx", ".xlsm"),
    tuple(
        f"application/vnd.openxmlformats-officedocument.{kind}"
        for kind in (
            "wordprocessingml.document",
            "presentationml.presentation",
            "spreadsheetml.sheet",
        )
    ),
    is_binary=True,
)
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"
OPEN_DOCUMENT = Format(
    "opendocument",
    (".odt", ".ods", ".odp"),
    tuple(f"{_OPEN_DOCUMENT}.{kind}" for kind in ("text", "spreadsheet", "presentation")),
    is_binary=True,
)
EPUB = Format("epub", (".epub",), ("application/epub+zip",), is_binary=True)
RTF = Format("rtf", (".rtf",), ("application/rtf", "text/rtf"), is_binary=True)
XLS = Format("xls", (".xls",), (), is_binary=True)
OUTLOOK = Format("outlook", (".msg",), ("application/vnd.ms-outlook",), is_binary=True)
MAIL = Format("mail", (".eml", ".mbox"), ("message/rfc822", "application/mbox"), is_binary=True)
NOTEBOOK = Format("notebook", (".ipynb",), ("application/x-ipynb+json",))
PICTURE = Format(
    "picture",
    (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp", ".gif"),
    tuple(f"image/{kind}" for kind in ("png", "jpeg", "tiff", "webp", "bmp", "gif")),
    is_binary=True,
)
# The first match wins, so ".rst.txt" stands before ".txt".
FORMATS = (
    PDF,
    HTML,
    Format("markdown", (".md", ".markdown", ".qmd", ".rmd"), ("text/markdown", "text/x-markdown")),
    Format("rst", (".rst", ".rst.txt"), ("text/x-rst", "text/prs.fallenstein.rst")),
    TEXT,
    CSV,
    JSON,
    OFFICE,
    OPEN_DOCUMENT,
    EPUB,
    RTF,
    XLS,
    OUTLOOK,
    MAIL,
    NOTEBOOK,
    Format("latex", (".tex",), ("application/x-tex", "text/x-tex", "application/x-latex")),
    Format("org", (".org",), ("text/org", "text/x-org")),
    PICTURE,
)
SUFFIXES = frozenset("." + s.rpartition(".")[2] for known in FORMATS for s in known.suffixes)

# Servers give these types to files they know nothing about, so the name says more.
_VAGUE_TYPES = (
    "",
    "text/plain",
    "application/octet-stream",
    "binary/octet-stream",
    "application/download",
    "application/x-download",
    "application/force-download",
    "application/vnd.ms-excel",  # Windows also gives it to CSV
)
_HTML_OPENINGS = (b"<!doctype html", b"<html")
_JSON_OPENING = re.compile(rb'(?:\[\s*)?\{\s*"')
_PICTURE_OPENING = re.compile(rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*|GIF8[79]a|RIFF....WEBP", re.S)
_FENCED = re.compile(r"\s*(`{3,20}|~{3,20})[\w ]{0,20}\n")
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.ASCII)


def parse(data: bytes, url: str, content_type: str | None = None) -> Document:
    """Read a file or page. Raises `UnreadableError` with the cause, but not the name."""
    address = urlsplit(url)
    name = PurePosixPath(unquote(address.path)).name
    draft = draft_of(data, name, content_type)
    name = name or address.hostname or url
    document = identified(draft.finish(url, name), name, draft.is_page)
    return document.model_copy(update={"file_sha256": hashlib.sha256(data).hexdigest()})


def draft_of(data: bytes, name: str, content_type: str | None) -> Draft:
    check_size(len(data))
    if not data.strip():
        raise NoTextError("it is empty")
    media_type, _, parameters = (content_type or "").lower().partition(";")
    known = _recognise(data, name.lower(), media_type.strip())
    reader = office.reader_of(data) if known is OFFICE else known.reader
    charset = _CHARSET.search(parameters)
    source = data if known.is_binary else decode(data, charset[1] if charset else None)
    if known is CSV and isinstance(source, str):
        source = _unfenced(source)
    draft: Draft = import_module(f"{__package__}.{reader}").read(source)
    if not draft.has_prose:
        raise NoTextError("it holds no prose, only headings, links or scripts")
    draft.is_page = known is HTML
    return draft


def _unfenced(text: str) -> str:
    """Data that was copied from a chat comes inside a Markdown fence."""
    fence = _FENCED.match(text)
    return text[fence.end() :].rstrip().removesuffix(fence[1]) if fence else text


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UnreadableError(f"it is over the limit of {MAX_BYTES // 10**6} MB; split it up")


def _recognise(data: bytes, name: str, media_type: str) -> Format:
    opening = data[:1024].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if opening.startswith(b"%pdf-"):
        return PDF
    if opening.startswith(b"{\\rtf"):
        return RTF
    if _PICTURE_OPENING.match(data):
        return PICTURE
    # Office's lock file holds only its user's name, in under 200 bytes.
    if name.startswith("~$") and name.endswith(OFFICE.suffixes) and not opening.startswith(b"pk"):
        raise NoTextError("it is the lock file of an open Office document; read the document")
    vague = media_type in _VAGUE_TYPES
    suffix = PurePosixPath(name).suffix
    if data.startswith((office.ZIP, office.COMPOUND)):
        return OFFICE
    if media_type.endswith(("/json", "+json")):
        return NOTEBOOK if suffix in NOTEBOOK.suffixes or "ipynb" in media_type else JSON
    if vague and suffix in XLS.suffixes:  # what web applications export under that name
        return HTML if opening.startswith(b"<") else CSV
    if vague and suffix in OUTLOOK.suffixes:  # other programs keep plain messages under it
        return MAIL
    for known in FORMATS:
        if name.endswith(known.suffixes) if vague else media_type in known.media_types:
            # Web applications export HTML tables under Office's suffixes.
            return HTML if known is OFFICE and opening.startswith(_HTML_OPENINGS) else known
    if vague and opening.startswith(_HTML_OPENINGS):
        return HTML
    if vague and not suffix and _JSON_OPENING.match(opening):
        return JSON
    if vague and not suffix and delimited.is_table(data[:8192].decode("latin-1")):
        return CSV
    if media_type == "text/plain" or (vague and not suffix):
        return TEXT
    raise UnreadableError(
        f"its format ({suffix or media_type if vague else media_type}) is not supported; "
        "convert it to PDF, Word, Excel, HTML, Markdown or text"
    )
