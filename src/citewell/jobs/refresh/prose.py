"""Refreshing a written report or a digest."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from citewell.checking import figures
from citewell.checking.claims import Claim
from citewell.domain.documents import now
from citewell.domain.drafts import Part, Sentence, Span, heading
from citewell.domain.report import Change, ChangeKind, Contradiction, Problem, Report, Statement
from citewell.jobs.refresh import news
from citewell.jobs.refresh.comparing import LOST, Compared, Comparer, amended
from citewell.jobs.refresh.earlier import EarlierRun
from citewell.jobs.refresh.rereading import keep_lost, reread
from citewell.jobs.refresh.stated import Bearing, Stated
from citewell.jobs.refresh.summary import with_changes
from citewell.reading.sentences import spans
from citewell.report.excerpts import quotation
from citewell.report.redrafting import draft_of
from citewell.report.reply import without_empty
from citewell.session.context import Context
from citewell.session.repair import Repair, claims


@dataclass
class _Item:
    """One statement of the earlier report, or a new one, and what stands in its place now."""

    part: Part
    claim: Claim
    before: Statement | None
    change: ChangeKind | None = None
    now: list[Sentence] = field(default_factory=list)
    corrections: list[Span] = field(default_factory=list)  # that its source has gained


async def refresh(
    earlier: EarlierRun, context: Context, render: Callable[[list[Part]], Report]
) -> Report:
    record = context.record
    parts = draft_of(earlier.report)
    record.say("search", f"Reading {len(earlier.report.sources)} sources again")
    sources = await reread((earlier.documents[s.url] for s in earlier.report.sources), context)
    earlier = earlier.following(sources)
    passages = await news.search_again(earlier, context)

    record.say("checker", "Comparing each statement with its source")
    comparer = Comparer(earlier.documents, sources, context.verifier)

    placed = list(claims(parts))
    stated = [Stated(old, claim, part.kind == "quotation") for part, old, claim in placed]
    comparison = await comparer.compare_all(stated, earlier.report.question)
    outcomes = zip(placed, earlier.report.statements, *comparison[:2], strict=True)
    items = [
        _item(_Item(part, claim, before), compared, bearings, context)
        for (part, _, claim), before, compared, bearings in outcomes
    ]
    # What the cited sources have gained has been weighed, sentence by sentence.
    own = {document.url for _, document in sources.values()}
    passages = [passage for passage in passages if passage.url not in own]
    cited = [quote for item in items for sentence in item.now for quote in sentence.quotes]
    elsewhere = await asyncio.to_thread(news.new_quotations, passages, cited, earlier, context)
    additions = [*comparison.news, *elsewhere][: news.MOST_NEW]
    if left := len(comparison.news) + len(elsewhere) - len(additions):
        message = f"{left} more new passages were found than are quoted. Ask the question again."
        record.note(Problem(kind="more_news", message=message))
    await _reword([item for item in items if _outdated(item)], parts, context)
    for item in items:
        # No source states a calculation's result, so none can dispute it.
        if item.change == "confirmed" and not item.now[0].calculation:
            weighed = {quote.url for quote in item.now[0].quotes}
            others = [span for span in (*comparison.news, *elsewhere) if span.url not in weighed]
            await _dispute(item, others, context)

    if not items and not additions:
        return with_changes(render([]), [], earlier)

    keep_lost(sources, record)
    for part in parts:
        part.sentences = []
    for item in items:
        item.part.sentences += item.now
    if additions:
        parts.append(heading(f"New evidence, {now().date()}"))
    for span in additions:
        parts.append(quotation(span, record.documents[span.url]))
        items.append(_Item(parts[-1], Claim(""), None, "new", parts[-1].sentences))
    # A digest's label, such as "From *Title*:", goes with the quotation under it.
    parts = [
        part
        for part, following in zip(parts, [*parts[1:], parts[0]], strict=True)
        if part.kind != "fixed"
        or following.kind != "quotation"
        or following.sentences
        or following.side
    ]
    return _concluded(render(without_empty(parts)), items, earlier)


def _item(item: _Item, compared: Compared, bearings: Sequence[Bearing], context: Context) -> _Item:
    """An update leaves the statement as it is, and is quoted with the new evidence."""
    change, sentence = compared
    verbatim = item.part.kind == "quotation"
    if verbatim and change and change not in LOST:
        if not sentence.quotes:
            return replace(item, change=change)
        span = sentence.quotes[0]
        [sentence] = quotation(span, context.record.documents[span.url]).sentences
    corrections = [bearing for bearing in bearings if bearing.effect == "corrects"]
    change, sentence = amended(Compared(change, sentence), corrections, verbatim)
    return replace(item, change=change, now=[sentence], corrections=[b.span for b in corrections])


async def _dispute(item: _Item, elsewhere: Sequence[Span], context: Context) -> None:
    sentence = item.now[0]
    quoted = item.part.kind == "quotation"
    said = [Claim(sentence.text[a:b]) for a, b in spans(sentence.text)] if quoted else [item.claim]
    for claim in said:
        if found := await news.objection(claim, elsewhere, context):
            reason = f"A newer source disagrees. {found.reason}"
            quotes = [*(sentence.quotes if quoted else []), *found.quotes]
            update = {"verdict": "contradicted", "score": 0.0, "reason": reason, "quotes": quotes}
            update["accepted"] = None
            item.change, item.now = "contradicted", [sentence.model_copy(update=update)]
            return


def _outdated(item: _Item) -> bool:
    if item.part.kind == "quotation" or item.change not in ("changed", "contradicted"):
        return False
    return item.now[0].verdict != "supported" and bool(item.now[0].cites)


async def _reword(items: Sequence[_Item], parts: Sequence[Part], context: Context) -> None:
    """Have the writer reword these statements, and no others, from what their sources say now."""
    if not items or await context.roles.get("writer") is None:
        return
    cited = dict.fromkeys(span for item in items for span in item.now[0].cites)
    evidence = [context.passage([*span, 1.0, ()]) for span in cited]
    own = [Part(kind=item.part.kind, sentences=[*item.now]) for item in items]
    draft = []
    for item, part in zip(items, own, strict=True):
        at = next(index for index, other in enumerate(parts) if other is item.part)
        heads = [other for other in parts[:at] if other.kind == "fixed"]
        draft += [*(heads[-1:] if part.kind == "row" else []), part]
    await Repair(evidence, context).reword(draft)
    for item, part in zip(items, own, strict=True):
        if not item.corrections or _heeds(item, part.sentences):
            item.now = part.sentences


def _heeds(item: _Item, reworded: Sequence[Sentence]) -> bool:
    """The wrong words still stand in the source, and would support the same mistake again."""
    old, new = (
        {figure.values or figure.text for s in own for figure in figures.find(s.text)}
        for own in (item.now, reworded)
    )
    quotes = [quote for sentence in reworded for quote in sentence.quotes]
    quoted = any(quote.overlaps(span) for quote in quotes for span in item.corrections)
    return quoted and (not old or old != new)


def _concluded(report: Report, items: Sequence[_Item], earlier: EarlierRun) -> Report:
    statements, changes = iter(report.statements), []
    requoted: dict[Span, Statement] = {}
    for item in items:
        after = [next(statements).model_copy(update={"at": None}) for _ in item.now]
        if item.change:
            changes.append(Change(change=item.change, before=item.before, after=_one(after)))
        if item.change == "confirmed" and item.before and item.part.kind == "quotation":
            requoted[earlier.span(item.before.quotes[0])] = after[0]
    standing = [
        Contradiction(description=old.description, quotes=[requoted[s].quotes[0] for s in both])
        for old in earlier.report.contradictions
        if requoted.keys() >= set(both := [earlier.span(quote) for quote in old.quotes])
    ]
    carried = {"contradictions": standing, "scope": earlier.report.scope}
    return with_changes(report.model_copy(update=carried), changes, earlier)


def _one(statements: Sequence[Statement]) -> Statement | None:
    """A statement may have been reworded as two."""
    if not statements:
        return None
    quotes = [quote for statement in statements for quote in statement.quotes]
    text = " ".join(statement.text for statement in statements)
    return statements[0].model_copy(update={"text": text, "quotes": quotes})
