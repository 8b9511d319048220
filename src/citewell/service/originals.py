"""The page of a PDF that a quotation is from. A run stores only text, so the file is read again."""

import asyncio
import hashlib
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from citewell.domain.documents import COLLECTION, UPLOAD, Document
from citewell.domain.errors import NotFoundError, UnreadableError
from citewell.net.fetch import Fetcher
from citewell.net.urls import is_web
from citewell.reading import page_picture
from citewell.reading.page_picture import Highlight, Picture
from citewell.reading.pool import ReaderPool
from citewell.reading.readers import MAX_BYTES
from citewell.service.actions import Service
from citewell.store.uploads import id_in

CONTEXT_CHARACTERS = 80
MOST_HIGHLIGHTED = 3000  # characters


def stored(service: Service, owner: str, run_id: str, number: int) -> Document:
    service.store.summary(run_id, owner)
    urls = [each.url for each in service.store.report(run_id).sources if each.number == number]
    for document in service.store.documents(run_id, urls).values():
        return document
    raise NotFoundError(f"Run {run_id} has no text of a source {number}.")


def highlight(document: Document, page: int, start: int, end: int) -> Highlight:
    """Of a table's rows, the cells alone: their text repeats the headings, as the page does not."""
    if not 1 <= page <= len(document.page_starts):
        raise NotFoundError(f"The source has no page {page}.")
    first, last = [*document.page_starts, len(document.text)][page - 1 : page + 1]
    start, end = max(start, first), min(end, last, max(start, first) + MOST_HIGHLIGHTED)
    around = document.cells_in(first, last)
    boxes = [cell.box for cell in around if cell.box and cell.start < end and start < cell.end]
    if boxes and not document.by_ocr(page):
        return Highlight(page=page, boxes=boxes)
    text = document.text
    return Highlight(
        page=page,
        words=text[start:end],
        before=text[max(start - CONTEXT_CHARACTERS, first) : start],
        after=text[end : min(end + CONTEXT_CHARACTERS, last)],
    )


async def picture(
    service: Service, document: Document, wanted: Highlight, pool: ReaderPool
) -> Picture:
    try:
        if not find_spec("PIL"):
            raise UnreadableError("that needs an extra: pip install 'citewell[export]'")
        data = await _original(service, document.url)
        if b"%PDF-" not in data[:1024]:
            raise UnreadableError("it is not a PDF")
        if document.file_sha256 != hashlib.sha256(data).hexdigest():
            known = document.file_sha256 is not None  # format 1 kept no hash
            raise UnreadableError(f"it {'has' if known else 'may have'} changed since it was read")
        drawn = await pool.call(page_picture.draw, data, wanted.model_dump_json())
    except UnreadableError as error:
        raise NotFoundError(f"The page cannot be shown: {error}.") from None
    return Picture.model_validate_json(drawn)


async def _original(service: Service, url: str) -> bytes:
    if is_web(url):
        fetcher = Fetcher(service.capabilities.wiring.settings)
        return (await fetcher.fetch(url)).body
    if url.startswith((UPLOAD, COLLECTION)):
        upload_id: str | None = id_in(url)
        if url.startswith(COLLECTION):
            upload_id = await asyncio.to_thread(service.collections.upload_at, url)
        if upload_id is None:
            raise UnreadableError("it is no longer in its collection")
        try:
            return (await asyncio.to_thread(service.uploads.file, upload_id))[1]
        except NotFoundError:
            raise UnreadableError("its upload has been deleted") from None
    return await asyncio.to_thread(_file, Path(url2pathname(urlsplit(url).path)))


def _file(path: Path) -> bytes:
    if not path.is_file():
        raise UnreadableError("its file is no longer where it was")
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UnreadableError(f"its file cannot be opened ({error.strerror})") from None
