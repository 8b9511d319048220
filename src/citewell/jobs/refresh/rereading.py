"""Reading the sources of an earlier run again."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from citewell.domain.documents import COLLECTION, Document
from citewell.domain.errors import UnreadableError
from citewell.domain.report import Problem, Usage
from citewell.jobs.refresh.readings import is_same_file, path_of, with_stored_text
from citewell.jobs.refresh.renaming import new_places
from citewell.net.failures import PageError
from citewell.net.urls import is_web
from citewell.session.context import Context
from citewell.sources.retractions import marked_retracted
from citewell.store.record import Record

Fate = Literal["read", "retracted", "source_gone", "unreachable"]

AT_ONCE = 16
_CATALOGUED = ("title", "authors", "venue", "doi")
_NO_NEW_VERSION = (
    "an upload cannot be read again, so nothing in it was checked. "
    "Upload its new version under the same name, and refresh on the server"
)


class Reread(NamedTuple):
    fate: Fate
    # As it is now, or as it was if it could not be read. A file that was renamed, and the new
    # version of an upload, have another URL than they had.
    document: Document


async def reread(documents: Iterable[Document], context: Context) -> dict[str, Reread]:
    """By the URL that each had. What could be read is kept in the record."""
    slots, listed = asyncio.Semaphore(AT_ONCE), list(documents)
    places = await _new_places(listed, context)

    async def one(old: Document) -> Reread:
        url = places.get(old.url, old.url)
        async with slots:
            fate = await context.record.once(["reread", old.url], lambda: _read(old, url, context))
        now = context.record.documents[url] if fate == "read" else old
        return Reread(fate or "unreachable", now)

    return dict(zip((d.url for d in listed), await asyncio.gather(*map(one, listed)), strict=True))


async def _new_places(documents: Sequence[Document], context: Context) -> dict[str, str]:
    """Where the sources are that have a new URL, by their old one."""
    record = context.record
    urls = [document.url for document in documents]

    async def search() -> tuple[Any, Usage]:
        missing = [d for d in documents if (path := path_of(d.url)) and not path.exists()]
        indexes = await context.library.indexes() if missing else []
        return await asyncio.to_thread(new_places, missing, indexes, set(urls)), Usage()

    renamed: dict[str, str] = await record.once(["renamed", urls], search)
    for old, new in renamed.items():
        message = f"{old}: it was found by its content, and is now {new}"
        record.note(Problem(kind="renamed", message=message))
    versions = context.options.new_versions
    return renamed | {old: new for old, new in versions.items() if new in record.documents}


def keep_lost(sources: Mapping[str, Reread], record: Record) -> None:
    """Keep the stored copies, for quoting. Call it last, so that nothing takes support from one."""
    for fate, document in sources.values():
        record.keep(document.model_copy(update={"retracted": fate == "retracted"}))


async def _read(old: Document, url: str, context: Context) -> tuple[Any, Usage]:
    """`url` is where it is now."""
    record, library, usage = context.record, context.library, Usage()
    if (old.doi or old.venue) and "papers" in library.places:
        # A retraction is announced in the catalogues, and seldom in the paper's own text.
        await context.online.look_up(old.title)
    if context.retractions.cover(old):
        return "retracted", usage
    if old.url in record.documents and record.recall(["unread", old.url]):
        return None, usage  # what the record holds may be the old copy, from `keep_lost`
    if url == old.url and old.is_upload and url not in context.options.new_versions:
        return _lost("unreachable", old, _NO_NEW_VERSION, context), usage
    if url not in record.documents:
        path = path_of(url)
        if path and not path.exists():
            return _lost("source_gone", old, "there is no such file", context), usage
        if not (path or is_web(url) or url.startswith(COLLECTION)):
            return _lost("unreachable", old, "a tool's result cannot be read again", context), usage
        try:
            new = await library.read(str(path or url))
        except UnreadableError as error:
            page = error if isinstance(error, PageError) else PageError(str(error))
            fate = _lost("source_gone" if page.gone else "unreachable", old, str(error), context)
            if not page.passing:
                return fate, usage
            record.remember(["unread", old.url], True)
            return None, usage
        usage = Usage(pages=int(is_web(url)))
        if marked_retracted(new.title):
            return _lost("retracted", old, "its title says that it is retracted", context), usage
        if new.retracted:
            return _lost("retracted", old, "its catalogue lists it as retracted", context), usage
        if new.text != old.text and is_same_file(old, new):
            new = with_stored_text(old, new)
        known = {name: getattr(old, name) for name in _CATALOGUED} if old.doi or old.venue else {}
        record.keep(new.model_copy(update={"url": url, **known}))
    return "read", usage


def _lost(fate: str, old: Document, cause: str, context: Context) -> str:
    sent = old.is_upload or old.url.startswith(COLLECTION)
    name = unquote(old.url.partition("/")[2]) if sent else old.url
    context.record.note(Problem(kind=fate, message=f"{name}: {cause}"))
    return fate
