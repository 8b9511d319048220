"""What each row of a matrix is about, and which documents are its own."""

import asyncio
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from citewell.domain.documents import Document, Origin
from citewell.domain.drafts import Sentence, Span
from citewell.domain.errors import UsageError
from citewell.domain.report import Usage
from citewell.jobs.table.proposals import names
from citewell.jobs.table.requests import LONGEST_ROW, MOST_ROWS
from citewell.reading import sentences
from citewell.reading.periods import periods
from citewell.report.escaping import plain
from citewell.session.context import Context

MOST_OWN = 4  # documents that a name may stand for
MOST_MENTIONING = 8
LONGEST_QUOTE = 200

_NAME = r"[A-Z0-9][\w&.'’-]*(?: (?:& )?[A-Z0-9][\w&.'’-]*)*"
_LISTED = re.compile(rf"(?<= ){_NAME}(?:, {_NAME})*,? (?:and|or|vs\.?|versus) {_NAME}")


@dataclass
class Subject:
    name: str
    is_document: bool = False
    own: list[str] = field(default_factory=list)  # the URLs of documents that are all about it
    others: list[str] = field(default_factory=list)  # and of those that mention it


async def of_documents(context: Context) -> list[Subject]:
    """One for each of the user's files and given pages, in the order of their names."""
    files = await context.library.documents()
    pages = [context.record.documents.get(url) for url in await context.library.given_pages()]
    origins = sorted(files, key=_natural) + [page for page in pages if page]
    if len(origins) > MOST_ROWS:
        raise UsageError(
            f"A table has at most {MOST_ROWS:,} rows, and there are {len(origins):,} documents. "
            "Give a folder with fewer."
        )
    labels = [plain(origin.title, LONGEST_ROW, keep_urls=True) for origin in origins]
    titles = list(labels)
    for depth in (1, 2, 99):  # of the path, until the rows can be told apart
        counts = Counter(label.casefold() for label in labels)
        labels = [
            label if label and counts[label.casefold()] == 1 else f"{title} ({_path(o, depth)})"
            for label, title, o in zip(labels, titles, origins, strict=True)
        ]
    seen: Counter[str] = Counter()
    for at, label in enumerate(labels):  # uploads have no folder, and may share a name
        seen[label.casefold()] += 1
        if (count := seen[label.casefold()]) > 1:
            labels[at] = f"{label} ({count})"
    return [Subject(label.strip(), True, [o.url]) for label, o in zip(labels, origins, strict=True)]


def _path(origin: Origin, depth: int) -> str:
    return "/".join(PurePosixPath(unquote(origin.url)).parts[1:][-depth:])


def _natural(origin: Origin) -> list[str]:
    place = _path(origin, 1 if origin.is_upload else 99).casefold()
    return [part.zfill(20) for part in re.findall(r"\d+|\D+", place)]


async def listed_in(question: str, context: Context) -> list[str]:
    """The names in "… of Acme, Birch and Corvid", if each has a document of its own."""
    for found in _LISTED.finditer(question):
        listed = [name.rstrip(".") for name in re.findall(_NAME, found[0])]
        own = [await context.library.urls_named(name, MOST_OWN) for name in listed]
        if all(own) and len({tuple(urls) for urls in own}) == len(listed):
            return listed
    return []


async def find_own(subject: Subject, asked: str, context: Context) -> None:
    """Of a company's reports, those for the periods that are `asked` about."""
    library = context.library
    subject.own = await library.urls_named(subject.name, MOST_OWN)
    documents = [await library.document(url) for url in subject.own]
    when = " ".join(dict.fromkeys(found[0] for _, found in periods(asked)))
    if when and not any(periods(subject.name)) and any(each.filing for each in documents):
        subject.own = await library.urls_named(f"{subject.name} {when}", MOST_OWN) or subject.own


async def find_others(subject: Subject, topic: str, context: Context) -> None:
    """Search for the subject with these words, and add the documents that mention it."""
    query = f"{subject.name} {topic}"[:300]
    pages = await context.online.pages(query)

    async def in_files() -> tuple[Any, Usage]:
        indexes = await context.library.indexes()
        found = await asyncio.to_thread(context.ranker.search, query, indexes, 3 * MOST_MENTIONING)
        having = (p.url for p in found if names(f"{p.title} {p.headings} {p.text}", subject.name))
        return list(dict.fromkeys(having))[:MOST_MENTIONING], Usage()

    has_files = "files" in context.library.places or context.options.urls
    files = await context.record.once(["mentioning", query], in_files) if has_files else []
    for url in dict.fromkeys([*pages, *files]):
        document = await context.library.document(url)
        is_new = url not in (*subject.own, *subject.others) and not context.retractions.cover_kept(
            url
        )
        if is_new and names(f"{document.title} {document.text}", subject.name):
            subject.others.append(url)


def introduced(subject: Subject, document: Document | None) -> Sentence:
    """What a row says by itself: no fact, but where its subject's own document begins."""
    reason = "It only says what the row is about. Each cell has its own check."
    text = f"This row is about {subject.name}."
    opening = sentences.spans(document.text[:LONGEST_QUOTE]) if document else []
    quotes = [Span(document.url, *span) for span in list(opening)[:1] if document]
    return Sentence(text=text, kind="judgement", verdict="uncited", reason=reason, quotes=quotes)
