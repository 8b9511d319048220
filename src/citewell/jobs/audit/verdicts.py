"""A verdict for each statement of a report, given what could be read of its references."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from citewell.checking.claims import Claim, Excerpt, Judgement
from citewell.domain.documents import Document
from citewell.domain.report import Calculation, Operand, Quote, Statement
from citewell.jobs.audit import author_year, pages
from citewell.jobs.audit.gathering import ReadReference
from citewell.jobs.audit.limits import MAX_RANGE
from citewell.jobs.audit.outline import Assertion
from citewell.session.assessment import Assessed, Assessment, PlacedClaim, with_premises_checked
from citewell.session.context import Context

BATCH = 120  # statements, which make a few calls to the judge side by side
EXCUSES_SHOWN = 3


def missing_reference(label: str) -> str:
    if "-" in label and not label.startswith("^"):
        return f"[{label}] is not a rising range of at most {MAX_RANGE} references."
    return f"[{label}] is cited, but the report has no such reference."


async def judge(
    assertions: Sequence[Assertion], readings: Sequence[ReadReference], context: Context
) -> list[Statement]:
    """`readings` are in the order of their numbers."""
    named = [_named(one, readings) for one in assertions]
    entries = [_entry(one, some) for one, some in zip(assertions, named, strict=True)]
    everything = [Excerpt.whole(document) for document in _documents(readings)]
    assessment = Assessment(entries, context.verifier, everything)
    # What a statement's own references say is not known if none of them could be read.
    unread = {at for at, one in enumerate(assertions) if _cites(one) and not entries[at].cited}
    waiting = [at for at in range(len(assertions)) if at not in unread]
    progress = context.record.progress("checker")
    for start in range(0, len(waiting), BATCH):
        progress("Checking statements", start, len(waiting))
        await assessment.run(waiting[start : start + BATCH])
    progress("Checking statements", len(waiting), len(waiting))

    outcomes: dict[int, Assessed] = {}
    for at, assertion in enumerate(assertions):
        found, premises = assessment.outcomes.get(at, (None, None))
        if found is None or premises is None:
            found = _conclude(assertion, named[at], found if everything else None)
            found = await _on_cited_pages(found, entries[at].claim, assertion, named[at], context)
        outcomes[at] = Assessed(found, premises)
    for at, assertion in enumerate(assertions):
        if assertion.form == "heading" and outcomes[at].judgement.verdict == "supported":
            section = takewhile(
                lambda o: assertions[o].heading == assertions[o - 1].heading,
                range(at + 1, len(assertions)),
            )
            below = [outcomes[o].judgement for o in section]
            outcomes[at] = await _against_section(entries[at].claim, below, context) or outcomes[at]
    return [
        _statement(assertions[at], outcome, [*named[at], *readings])
        for at, outcome in with_premises_checked(outcomes).items()
    ]


def _named(assertion: Assertion, readings: Sequence[ReadReference]) -> list[ReadReference]:
    named = [readings[number - 1] for number in assertion.cites or assertion.nearby]
    # That some sentence below cites what could not be read is no excuse for a heading.
    is_loose = assertion.form == "heading" and not assertion.cites
    return [reading for reading in named if reading.document or not is_loose] or named


async def _against_section(
    heading: Claim, below: Sequence[Judgement], context: Context
) -> Assessed | None:
    """A long source has a heading's figure somewhere. The section's quotes say which is meant."""
    documents = context.record.documents
    spans = [quote for found in below if found.verdict == "supported" for quote in found.quotes]
    if not spans:
        return None
    excerpts = [Excerpt(documents[url], start, end) for url, start, end in dict.fromkeys(spans)]
    [found] = await context.verifier.check([(heading, excerpts)], entail=False)
    return Assessed(found) if found.instead and found.final else None


def _entry(assertion: Assertion, named: Sequence[ReadReference]) -> PlacedClaim:
    texts = [Excerpt.whole(document) for document in _documents(named)]
    text = assertion.text
    for reference, document, *_ in named:
        # A company is also what its own report is about.
        if reference.number in assertion.authors and document and not document.filing:
            text = author_year.unattributed(text, assertion.authors[reference.number])
    claim = Claim(text, assertion.before, assertion.heading)
    entry = PlacedClaim(claim, form=assertion.form)
    if _cites(assertion):
        return entry._replace(cited=texts, is_fact=not texts)
    return entry._replace(nearby=texts)


async def _on_cited_pages(
    found: Judgement,
    claim: Claim,
    assertion: Assertion,
    named: Sequence[ReadReference],
    context: Context,
) -> Judgement:
    """A supported statement that cites the wrong page is marked, and the right one is named."""
    for reference, document, *_ in named if found.verdict == "supported" else ():
        cited = assertion.pages.get(reference.number)
        if not (cited and document and document.page_starts):
            continue
        own = [quote for quote in found.quotes if quote.url == document.url]
        meant = pages.meant(document, cited)
        if not own or any(q.start < e.end and e.start < q.end for q in own for e in meant):
            continue
        [there] = await context.verifier.check([(claim, meant)])
        if there.verdict == "supported":
            found = there
        else:
            right = pages.shown(document, document.page_at(own[-1].start) or 1)
            reason = f"The source says this on {right}, not on {pages.written(cited)}."
            return replace(found, verdict="partial", score=0.4, reason=reason)
    return found


def _cites(assertion: Assertion) -> bool:
    return bool(assertion.cites or assertion.missing)


def _documents(readings: Iterable[ReadReference]) -> list[Document]:
    return list({r.document.url: r.document for r in readings if r.document}.values())


def _conclude(
    assertion: Assertion, named: Sequence[ReadReference], found: Judgement | None
) -> Judgement:
    """For a fact. `named` are the sources that it or its paragraph names."""
    excuses = [reading.excuse for reading in named if not reading.document]
    excuses += map(missing_reference, assertion.missing)
    if excuses and (found is None or found.verdict not in ("supported", "contradicted")):
        reasons = excuses[:EXCUSES_SHOWN]
        if len(excuses) > EXCUSES_SHOWN:
            reasons.append(f"Other references that were not read: {len(excuses) - EXCUSES_SHOWN}.")
        if found:
            reasons.append(f"Of what was read: {found.reason}")
        quotes = found.quotes if found and found.verdict == "partial" else []
        found = Judgement("unchecked", 0.0, " ".join(reasons), quotes)
    if found is None:
        return Judgement("unchecked", 0.0, "It cites nothing, and no source was read.")
    if _cites(assertion):
        return found
    if found.verdict == "unsupported" and not found.final:
        # The nearest words are no support, and it never said that they were.
        reason = "It cites nothing, and nothing that was read supports it."
        return replace(found, reason=found.reason if found.judge else reason, quotes=[])
    return replace(found, reason=f"It has no citation of its own. {found.reason}".strip())


def _correction(assertion: Assertion, found: Judgement) -> str | None:
    """In the writer's own words, although the claim may have been checked without its authors."""
    if found.verdict != "contradicted" or not found.correction:
        return None
    if not (assertion.authors and found.instead):
        return found.correction
    wrong, right = found.instead
    return assertion.text.replace(wrong, right) if assertion.text.count(wrong) == 1 else None


def _numbered(operand: Operand, numbers: Mapping[str, int]) -> Operand:
    return operand.model_copy(update={"source": numbers.get(operand.url)})


def _statement(
    assertion: Assertion, outcome: Assessed, readings: Sequence[ReadReference]
) -> Statement:
    """Where two references are one page, a quote gets the number of the first of `readings`."""
    found, premises = outcome
    quotes = []
    for url, start, end in found.quotes:
        number, document = next(
            (r.reference.number, r.document)
            for r in readings
            if r.document and r.document.url == url
        )
        text, page = document.text[start:end], document.page_at(start)
        ocr = document.by_ocr(page)
        quotes.append(Quote(source=number, text=text, start=start, end=end, page=page, ocr=ocr))
    numbers = {r.document.url: r.reference.number for r in reversed(readings) if r.document}
    calculation = Calculation.joined(
        each.model_copy(update={"operands": tuple(_numbered(o, numbers) for o in each.operands)})
        for each in (found.calculation.results if found.calculation else ())
    )
    return Statement(
        text=assertion.text,
        kind="judgement" if premises is not None else "calculation" if calculation else "fact",
        calculation=calculation,
        rests_on=[f"s{at + 1}" for at in premises or ()],
        verdict=found.verdict,
        score=round(found.score, 3),
        reason=found.reason,
        cause=found.cause,
        judge=found.judge,
        correction=_correction(assertion, found),
        quotes=quotes,
    )
