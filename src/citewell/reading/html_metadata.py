"""The title, authors and date that a web page declares. Nothing is guessed from its prose."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from lxml.etree import _Element as Element

from citewell.reading.draft import Draft, iso_date, one_line

_AUTHORS = ("citation_author", "dc.creator", "dcterms.creator", "ld:author", "author")
_DATES = (
    *("citation_publication_date", "citation_date", "article:published_time", "datepublished"),
    *("dcterms.issued", "dc.date.issued", "dc.date", "date"),
)


def describe(draft: Draft, root: Element) -> None:
    fields: defaultdict[str, list[str]] = defaultdict(list)
    for name, value in (*_meta_tags(root), *_linked_data(root)):
        if value := one_line(value):
            fields[name].append(value)
    titles = [*fields["citation_title"], *fields["og:title"], root.findtext("head/title") or ""]
    draft.title = one_line(titles[0])
    authors = next((fields[name] for name in (*_AUTHORS, "article:author") if fields[name]), [])
    draft.authors = [author for author in authors if "://" not in author]
    dates = (iso_date(value) for name in _DATES for value in fields[name])
    draft.published = next(filter(None, dates), None)


def _meta_tags(root: Element) -> Iterator[tuple[str, str]]:
    for meta in root.iter("meta"):
        name = meta.get("name") or meta.get("property") or meta.get("itemprop") or ""
        yield name.lower(), meta.get("content", "")


def _linked_data(root: Element) -> Iterator[tuple[str, str]]:
    for script in root.iterfind(".//script[@type='application/ld+json']"):
        try:
            data = json.loads(script.text or "", strict=False)
        except (ValueError, RecursionError):
            continue  # Browsers ignore it too. The result is an unknown author and date.
        for thing in (node for top in _objects(data) for node in _objects(top.get("@graph", top))):
            if isinstance(published := thing.get("datePublished"), str):
                yield "datepublished", published
            authors = thing.get("author")
            for author in authors if isinstance(authors, list) else [authors]:
                name = author.get("name") if isinstance(author, dict) else author
                if isinstance(name, str):
                    yield "ld:author", name


def _objects(value: object) -> list[dict[str, Any]]:
    return [v for v in (value if isinstance(value, list) else [value]) if isinstance(v, dict)]
