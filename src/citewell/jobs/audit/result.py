"""The result of a check: the tally, the problems, the verdicts, the references."""

from collections.abc import Sequence

from citewell.domain import body
from citewell.domain.body import ACCEPTED, Element, Line, Run, label
from citewell.domain.report import Quote, Report, Source, Statement
from citewell.net.urls import is_web
from citewell.report.account import count, counts
from citewell.report.building import problem_section, source_section, titled, whereabouts
from citewell.report.citations import DOUBTS, cited_with_page

QUOTE_CHARACTERS = 600

_ACCEPTED = {ACCEPTED: "accepted by a person"}
_NAMES = {**DOUBTS, **_ACCEPTED, "supported": "supported", "uncited": "uncited"}  # the worst first
_OPINION = {"kind": "judgement"}


def supported_share(statements: Sequence[Statement]) -> float:
    """Of the statements of fact. A report that has none has nothing unsupported."""
    verdicts = [statement.verdict for statement in statements if statement.verdict != "uncited"]
    return verdicts.count("supported") / len(verdicts) if verdicts else 1.0


def tally(statements: Sequence[Statement]) -> Line:
    found = counts(statements)
    if not found["facts"]:
        return [Run("The report makes no statement of fact.")]
    return [
        *(count("supported", found), Run(" of "), count("facts", found)),
        *(Run(" statements of fact are supported ("), count("percent", found), Run("%).")),
    ]


def rendered(report: Report) -> Report:
    """A check of a bundle opens with its `brief.summary`, which says whether the bundle holds."""
    statements = [
        s.model_copy(update={"id": f"s{number}", **(_OPINION if s.verdict == "uncited" else {})})
        for number, s in enumerate(report.statements, 1)
    ]
    return laid_out(report.model_copy(update={"statements": statements}))


def laid_out(report: Report) -> Report:
    statements = report.statements
    found, summary = counts(statements), tally(statements)
    for verdict, name in {
        **DOUBTS,
        **_ACCEPTED,
        "uncited": "analysis or advice, which cites nothing",
    }.items():
        summary += [Run(f" {name.capitalize()}: "), count(verdict, found), Run(".")] * bool(
            found[verdict]
        )
    read = sum(source.read != "none" for source in report.sources)
    summary.append(Run(f" References read: {read} of {len(report.sources)}."))
    blocks: list[Element] = (
        [label(Run(report.brief.summary, "bold"))] if report.brief.summary else []
    )
    blocks += [label(*summary), *problem_section(report.problems, len(report.problems))]
    for verdict, name in _NAMES.items():
        if items := [_item(s) for s in statements if s.standing == verdict]:
            listed = body.Items(items=items)
            blocks.append(body.Section(heading=[Run(name.capitalize())], blocks=[listed]))
    blocks.append(source_section([*map(_entry, report.sources)], "The report cites nothing."))
    return titled(report.model_copy(update={"kind": "check"}), blocks)


def _item(statement: Statement) -> body.Item:
    blocks: list[Element] = [
        body.Paragraph(runs=[Run(statement.text.strip(), statement=statement.id)])
    ]
    if statement.accepted is not None:
        blocks.append(label(f"Their note: {statement.accepted}"))
    if statement.verdict != "uncited":
        blocks += [label(statement.reason)] * bool(statement.reason)
        blocks += map(_quote, statement.quotes)
    return body.Item(blocks=blocks)


def _quote(quote: Quote) -> body.Quotation:
    text = quote.text[:QUOTE_CHARACTERS] + ("…" if len(quote.text) > QUOTE_CHARACTERS else "")
    return body.Quotation(
        blocks=[body.Paragraph(runs=[Run(text.strip()), *cited_with_page(quote)])]
    )


def _entry(source: Source) -> Line:
    known = is_web(source.url) or source.url.startswith("file:///")
    unread = [Run(". "), Run("Not read", "bold")] * (source.read == "none")
    return [*(whereabouts(source) if known else [Run(source.title.strip())]), *unread]
