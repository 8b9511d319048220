"""The run that a refresh starts from. It is only read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from citewell.domain.documents import COLLECTION, Document
from citewell.domain.drafts import Span
from citewell.domain.report import Quote, Report
from citewell.jobs.refresh.readings import is_same_file, is_untouched
from citewell.jobs.refresh.rereading import Reread


@dataclass(frozen=True)
class EarlierRun:
    report: Report
    documents: dict[str, Document]  # all that it kept, cited or not
    queries: list[str]
    began: datetime

    def span(self, quote: Quote) -> Span:
        return Span(self.report.sources[quote.source - 1].url, quote.start, quote.end)

    def following(self, sources: Mapping[str, Reread]) -> "EarlierRun":
        """With the stored copy of each source also under the URL that it has now."""
        return replace(self, documents=under_new_urls(self.documents, sources))

    def had(self, document: Document) -> bool:
        """Whether the run had this very source to hand. Of a folder it keeps only what it used."""
        if kept := self.documents.get(document.url):
            return kept.text == document.text or is_same_file(kept, document)
        if document.url.startswith(COLLECTION):
            return document.retrieved_at < self.began  # which is when it joined its collection
        return is_untouched(document.url, self.began)


def under_new_urls(
    before: Mapping[str, Document], now: Mapping[str, Reread]
) -> dict[str, Document]:
    """The stored copies, and those of the sources that have moved again under their new URLs."""
    moved = {new.url: before[url] for url, (_, new) in now.items() if new.url != url}
    return {**before, **{url: old.model_copy(update={"url": url}) for url, old in moved.items()}}
