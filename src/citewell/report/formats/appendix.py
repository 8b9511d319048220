"""The appendix of a PDF or Word export: what each statement rests on."""

from collections.abc import Iterator, Mapping

from citewell.domain.body import Element, Paragraph, Quotation, Run, Section, label
from citewell.domain.report import Report, Statement
from citewell.report.account import workings
from citewell.report.citations import cited_with_page, mark
from citewell.report.formats import pages

HEADING = "Appendix: quotations and calculations"


def appendix(report: Report) -> Section:
    texts = {statement.id: statement.text for statement in report.statements}
    blocks: list[Element] = []
    for statement in pages.statements_of(report):
        if basis := list(_basis(statement, texts)):
            blocks += [label(Run(statement.text, "bold"), *mark(statement.standing)), *basis]
    return Section(heading=[Run(HEADING)], blocks=blocks or [label("Nothing was quoted.")])


def _basis(statement: Statement, texts: Mapping[str, str]) -> Iterator[Element]:
    if statement.accepted:
        yield label(f"The note of the person who accepted it: {statement.accepted}")
    if statement.verdict not in ("supported", "uncited") and statement.reason:
        yield label(statement.reason)
    yield from (label(f"Calculation: {line}") for line in workings(statement))
    yield from (label(f"Rests on: {texts[id_]}") for id_ in statement.rests_on if id_ in texts)
    for quote in statement.quotes:
        yield Quotation(blocks=[Paragraph(runs=[Run(quote.text.strip()), *cited_with_page(quote)])])
