"""The table of formats, and the one way from bytes to a document."""

from importlib import import_module
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from citewell.domain.documents import Document
from citewell.domain.errors import UnreadableError
from citewell.reading.draft import Draft

VERSION = 3
"""Raised whenever a reader or `passages.cut` changes its output, so that indexes read again."""

MAX_BYTES = 100_000_000


class NoTextError(UnreadableError):
    """The file is sound but holds no prose: it is empty, or only navigation or an index."""


class Format(NamedTuple):
    reader: str  # a module of this package with `read(data: bytes) -> Draft`
    suffixes: tuple[str, ...]
    media_types: tuple[str, ...]


PDF = Format("pdf", (".pdf",), ("application/pdf",))
HTML = Format("html", (".html", ".htm", ".xhtml"), ("text/html", "application/xhtml+xml"))
TEXT = Format("text", (".txt",), ("text/plain",))
# The first match wins, so ".rst.txt" stands before ".txt".
FORMATS = (
    PDF,
    HTML,
    Format("markdown", (".md", ".markdown"), ("text/markdown", "text/x-markdown")),
    Format("rst", (".rst", ".rst.txt"), ("text/x-rst", "text/prs.fallenstein.rst")),
    TEXT,
)
SUFFIXES = frozenset("." + s.rpartition(".")[2] for known in FORMATS for s in known.suffixes)

# Servers give these types to files they know nothing about, so the name says more.
_VAGUE_TYPES = ("", "text/plain", "application/octet-stream", "binary/octet-stream")


def parse(data: bytes, url: str, content_type: str | None = None) -> Document:
    """Read a file or page. Raises `UnreadableError` with the cause, but not the name."""
    check_size(len(data))
    if not data.strip():
        raise NoTextError("it is empty")
    address = urlsplit(url)
    name = PurePosixPath(unquote(address.path)).name
    reader = _recognise(data, name.lower(), content_type).reader
    draft: Draft = import_module(f"{__package__}.{reader}").read(data)
    if not draft.has_prose:
        raise NoTextError("it holds no prose, only headings, links or scripts")
    return draft.finish(url, name or address.hostname or url)


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UnreadableError(f"it is over the limit of {MAX_BYTES // 10**6} MB; split it up")


def _recognise(data: bytes, name: str, content_type: str | None) -> Format:
    opening = data[:1024].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if opening.startswith(b"%pdf-"):
        return PDF
    media_type = (content_type or "").partition(";")[0].strip().lower()
    vague = media_type in _VAGUE_TYPES
    for known in FORMATS:
        if name.endswith(known.suffixes) if vague else media_type in known.media_types:
            return known
    if vague and opening.startswith((b"<!doctype html", b"<html")):
        return HTML
    suffix = PurePosixPath(name).suffix
    if media_type == "text/plain" or (vague and not suffix):
        return TEXT
    raise UnreadableError(
        f"its format ({suffix if vague else media_type}) is not supported; "
        "convert it to PDF, HTML, Markdown or text"
    )
