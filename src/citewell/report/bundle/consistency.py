"""What can be verified of a bundle without a model: spans, and that its parts agree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from citewell.domain.documents import Document
from citewell.domain.report import Quote, Report, Statement
from citewell.report.bundle import recomputing, records
from citewell.report.bundle.archive import Bundle
from citewell.report.bundle.shown import Place, bare
from citewell.report.citations import mark


def statement_faults(bundle: Bundle, places: Mapping[str, Place]) -> dict[int, list[str]]:
    """By the statement's place among the report's statements, followed by those of its cells."""
    report, documents = bundle.report, bundle.documents
    rows = report.table.rows if report.table else []
    row_at = dict(enumerate(rows, len(report.statements) - len(rows)))
    computed, is_check = records.recomputed(report, places), report.kind == "check"
    faults: defaultdict[int, list[str]] = defaultdict(list)
    for index, statement in enumerate(report.statements):
        own, place, row = faults[index], places.get(statement.id), row_at.get(index)
        own += span_faults(statement.quotes, documents)
        if row and row.statement.model_copy(update={"at": statement.at}) != statement:
            own.append("Its row in the JSON has another statement.")
        if statement.calculation:
            own += recomputing.faults(statement, documents, report.question)
        elif statement.kind == "calculation" and bare(statement.text) not in computed:
            own += [] if is_check else ["It does not follow from the rows of the table."]
        if place is None:
            own.append("It has no place in the Markdown.")
        elif is_check:
            own += _word_faults(statement, place)
        else:
            own += _ending_faults(statement, place, report)
            if row or place.is_record:
                own += records.row_faults(statement, place, documents, row)
            else:
                own += _word_faults(statement, place)
    for index, (column, cell) in enumerate(records.cells(report.table), len(report.statements)):
        faults[index] += span_faults(cell.statement.quotes, documents)
        faults[index] += filter(None, [records.cell_fault(cell, column)])
    return {index: own for index, own in faults.items() if own}


def other_faults(bundle: Bundle) -> Iterator[str]:
    """In the parts of the JSON that repeat statements, or that quote without being one."""
    report = bundle.report
    later = [change.after for change in report.changes if change.after]
    rows = report.table.rows if report.table else []
    failed = [cell.statement for row in rows for own in row.failed.values() for cell in own]
    quoting = {
        "A value that failed": [quote for statement in failed for quote in statement.quotes],
        "A finding": [quote for finding in report.findings for quote in finding.quotes],
        "A contradiction": [quote for clash in report.contradictions for quote in clash.quotes],
        "A change": [quote for statement in later for quote in statement.quotes],
    }
    for name, quotes in quoting.items():
        yield from (f"{name}: {fault}" for fault in span_faults(quotes, bundle.documents))
    if report.table and len(report.table.rows) > len(report.statements):
        yield "The table has rows that are not among the statements."
    sound = [s.text for s in report.all_statements() if s.verdict == "supported" and s.text]
    summary = "" if report.table or report.kind == "check" else report.brief.summary
    for text in sorted(sound, key=len, reverse=True) if summary else []:
        summary = summary.replace(text, "")
    for text in [summary.strip(), *sorted(set(report.brief.key_insights) - set(sound))]:
        if text:
            yield f"The brief says “{text}”, which is not a supported statement."


def span_faults(quotes: Iterable[Quote], documents: Mapping[int, Document]) -> Iterator[str]:
    for quote in quotes:
        document = documents.get(quote.source)
        if document is None:
            yield f"It quotes source {quote.source}, whose text is not in the bundle."
        elif not is_exact(quote, document):
            yield f"Its quote is not what source {quote.source} says at that place."
        elif quote.page != document.page_at(quote.start):
            yield f"Its quote is not on the page of source {quote.source} that it names."


def is_exact(quote: Quote, document: Document) -> bool:
    within = 0 <= quote.start <= quote.end <= len(document.text)
    return within and document.text[quote.start : quote.end] == quote.text


def _ending_faults(statement: Statement, place: Place, report: Report) -> Iterator[str]:
    quotes = statement.quotes[:1] if place.quotation else statement.quotes
    shown = {run.text for run in place.runs if run.style == "citation" and run.target}
    leads_in = not shown and bool(place.runs) and place.runs[0].style == "bold"
    if shown != {f"[{quote.source}]" for quote in quotes} and not leads_in:
        yield "The Markdown cites other sources for it than those it quotes."
    marks = [run.target for run in place.runs if run.style == "mark" and run.target]
    pending = report.status not in ("done", "partial") and statement.verdict == "unchecked"
    if marks != [run.target for run in mark(statement.standing)[1:]] and not pending:
        yield f"Its mark in the Markdown does not fit its verdict, {statement.verdict}."


def _word_faults(statement: Statement, place: Place) -> Iterator[str]:
    if bare(place.text) != bare(statement.text):
        yield f"The Markdown says “{place.text[:300]}” instead."
