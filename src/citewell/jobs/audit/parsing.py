"""From a report's file to its outline."""

from importlib import import_module
from pathlib import Path

from citewell.domain.errors import UnreadableError
from citewell.jobs.audit import addresses, limits, marks
from citewell.jobs.audit.outline import Outline, outline_of
from citewell.reading.decoding import decode
from citewell.reading.pool import ReaderPool

# The module of this package that reads each kind of file.
READERS = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".txt": "markdown",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".docx": "word",
    ".pdf": "pdf",
}
_BINARY = ("word", "pdf")


def parse(data: bytes, suffix: str) -> Outline:
    """Raises `UnreadableError` with the cause, but not the name."""
    if not data.strip():
        raise UnreadableError("it is empty")
    name = READERS[suffix.lower()]
    reader = import_module(f"{__package__}.{name}")
    if name == "pdf" and (own := reader.read_tagged(data)):
        return outline_of(marks.marked(own, addresses.of_link))
    document = reader.read(data if name in _BINARY else decode(data))
    marked = marks.marked(document, addresses.of_link)
    if name == "pdf":
        marked.parts = reader.mended(marked.parts, document, data)
    return outline_of(marked)


async def parse_file(path: Path, deadline: float = limits.MAX_SECONDS) -> Outline:
    """In a process of its own, which a damaged or endless file cannot take the run down with."""
    async with ReaderPool(1, deadline) as pool:
        return Outline.model_validate_json(await pool.parse(path, parse))
