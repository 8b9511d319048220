"""Evidence that the earlier run did not have."""

import asyncio
from collections.abc import Sequence

from citewell.checking import figures
from citewell.checking.claims import Claim, Excerpt, Judgement
from citewell.checking.wording import stems
from citewell.domain.documents import Passage
from citewell.domain.drafts import Span
from citewell.jobs.refresh.additions import lines
from citewell.jobs.refresh.earlier import EarlierRun
from citewell.jobs.refresh.readings import TableReading
from citewell.report.excerpts import excerpt
from citewell.session.context import Context, reference

PASSAGES_PER_QUERY = 6
MOST_NEW = 8
# A sentence that shares this much with one that was read before only rewords it.
REWORDED = 0.5
# A rival figure contradicts a statement only in a sentence with this share of its words.
SAME_MATTER = 0.6


async def search_again(earlier: EarlierRun, context: Context) -> list[Passage]:
    """The best passages for the earlier run's sub-questions, from sources that it did not have."""
    library, documents = context.library, context.record.documents
    found = await asyncio.gather(
        *(library.evidence(query, PASSAGES_PER_QUERY) for query in earlier.queries)
    )
    passages = context.passages([reference(passage) for passage in each] for each in found)
    return [passage for passage in passages if not earlier.had(documents[passage.url])]


def new_quotations(
    passages: Sequence[Passage], cited: Sequence[Span], earlier: EarlierRun, context: Context
) -> list[Span]:
    """Quotations that say something which neither the report nor its sources said. It blocks."""
    documents = context.record.documents
    known = [
        stems(document.text[line.start : line.end])
        for document in earlier.documents.values()
        for line in lines(document, Span(document.url, 0, len(document.text)))
    ]
    found: list[Span] = []
    for passage in passages:
        document = documents[passage.url]
        span = excerpt(earlier.report.question, passage, document, context.ranker)
        said = [
            stems(document.text[line.start : line.end])
            for line in lines(document, span)
            if not any(line.overlaps(other) for other in (*cited, *found))
        ]
        own_source = passage.url in earlier.documents
        if own_source and TableReading.applies(old := earlier.documents[passage.url], document):
            # A row now repeats its headings, so it is like no one line of the stored text.
            stored = stems(old.text) if document.tables_in(span.start, span.end) else set()
            said = [own for own in said if not own <= stored]
        if any(len(own) > 3 and not _heard(own, known, own_source) for own in said):
            found.append(span)
            known += said
    return found


def _heard(own: set[str], known: Sequence[set[str]], edited: bool) -> bool:
    """In another source, the same words with another figure are news."""
    numbers = {stem for stem in own if stem[0].isdecimal()}
    return any(
        len(own & other) >= REWORDED * len(own) and (edited or numbers <= other) for other in known
    )


async def objection(claim: Claim, news: Sequence[Span], context: Context) -> Judgement | None:
    """A new source's word against a statement. One about another date is no contradiction."""
    documents, wanted = context.record.documents, stems(claim.text)
    dates = [figure for figure in figures.find(claim.text) if figure.days]
    excerpts = []
    for span in news:
        for line in lines(documents[span.url], span):
            text = documents[span.url].text[line.start : line.end]
            stated = figures.find(text)
            same_time = all(any(figures.agrees(d, other) for other in stated) for d in dates)
            if same_time and len(wanted & stems(text)) >= SAME_MATTER * len(wanted):
                excerpts.append(Excerpt(documents[span.url], line.start, line.end))
    if not excerpts:
        return None
    [found] = await context.verifier.check([(claim, excerpts)])
    return found if found.verdict == "contradicted" else None
