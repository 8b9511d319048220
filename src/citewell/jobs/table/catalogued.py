"""Rows without a language model, where the documents are themselves the things asked for."""

from collections.abc import Iterator

from citewell.checking.wording import stems
from citewell.domain.documents import Document, Origin
from citewell.domain.drafts import Sentence, Span
from citewell.domain.negations import denies
from citewell.jobs.table.asked import Asked
from citewell.reading.identity import headers
from citewell.report.escaping import plain
from citewell.report.tables.rows import DraftRow


def is_of_kind(origin: Origin, asked: Asked) -> bool:
    """As "RFC 822: Mail" is an RFC."""
    first, *rest = origin.title.split()[:2] or [""]
    return asked.is_kind(first.lower()) and any(word[0].isdecimal() for word in rest)


def rows(document: Document, asked: Asked) -> Iterator[DraftRow]:
    """Its row, if its fields say all that is asked, as "Status: Rejected" says "was rejected"."""
    fitting = [
        field
        for field in headers.labelled(document)
        if set() < stems(field.value) <= asked.stems and not denies(field.value)
    ]
    said = stems(" ".join(f"{field.label.replace('-', ' ')} {field.value}" for field in fitting))
    if fitting and asked.stems <= said and not (denies(asked.predicate) or asked.quarter):
        subject = plain(document.title, 200)
        sentence = Sentence(
            text=asked.claim(subject),
            quotes=[Span(document.url, field.start, field.end) for field in fitting],
            verdict="supported",
            score=1.0,
            reason="The document's own labelled fields say so.",
        )
        yield DraftRow(subject=subject, sentence=sentence)
