"""What a follow-up may take over from the run that it follows."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from urllib.parse import unquote

from citewell.domain.documents import Document, Frozen
from citewell.domain.errors import unknown_name
from citewell.domain.options import Filters, Options
from citewell.domain.report import Report
from citewell.researcher.arguments import following
from citewell.service.capabilities import CATCHALL, Capabilities
from citewell.sources.library import portable
from citewell.store.runs import Store
from citewell.store.uploads import Uploads, id_in

PAGES_READ, OTHERS = "pages", "others"


class EarlierUpload(Frozen):
    id: str
    name: str
    deleted: bool  # then only the run has its text


class Inheritance(Frozen):
    """What the run used, in the words of a request."""

    question: str
    sources: list[str]
    others: list[str]  # its sources that are not on offer, for a person to read
    collections: list[str]
    uploads: list[EarlierUpload]
    pages: int  # how many it read on the web
    since: date | None
    until: date | None
    model: str | None  # none if it is not on offer
    tools: list[str]


def inheritance(store: Store, capabilities: Capabilities, owner: str, run_id: str) -> Inheritance:
    question, options = store.summary(run_id, owner).question, store.options(run_id)
    held = {upload.id for upload in Uploads(store.database).all(owner)}
    read = [*filter(portable, store.documents(run_id).values())]
    names = {id_in(d.url): unquote(d.url.partition("/")[2]) for d in read if d.is_upload}
    offered, beyond = capabilities.choices, capabilities.beyond_offer(options)
    return Inheritance(
        question=question,
        sources=capabilities.offered_in(options),
        others=[
            *(Path(path).name for path in beyond.docs),
            *beyond.search,
            *["the model's own search"] * beyond.model_search,
            *[CATCHALL] * beyond.catchall,
        ],
        collections=[*options.collections],
        uploads=[
            EarlierUpload(id=own, name=name, deleted=own not in held)
            for own, name in sorted(names.items(), key=lambda pair: pair[1])
        ],
        pages=len(read) - len(names),
        since=options.filters.since,
        until=options.filters.until,
        model=capabilities.model_of(options),
        tools=[name for name in offered.tools if options.tools is None or name in options.tools],
    )


def carried(
    store: Store, earlier: Report, keep: Sequence[str] | None
) -> tuple[Options, list[Document]]:
    """The options and documents that a follow-up starts from. See `requests.Research.keep`."""
    options = following(earlier, store.options(earlier.id))
    read = [*filter(portable, store.documents(earlier.id).values())]
    if keep is None:
        return options, read
    known = [PAGES_READ, OTHERS, *(id_in(document.url) for document in read if document.is_upload)]
    for name in keep:
        if name not in known:
            raise unknown_name("thing to keep", name, known)
    kept = [d for d in read if (id_in(d.url) if d.is_upload else PAGES_READ) in keep]
    titles = [document.title for document in kept if document.is_upload]
    return options.model_copy(update={"uploads": titles, "filters": Filters()}), kept
