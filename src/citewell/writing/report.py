"""Putting a report together: the body, then what went wrong, then the sources."""

from collections import Counter
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit
from urllib.request import url2pathname

from citewell.domain.documents import Document
from citewell.domain.drafts import Part
from citewell.domain.report import Brief, Problem, Report, Source, Statement
from citewell.writing import markup
from citewell.writing.account import account
from citewell.writing.citations import Citations

PROBLEMS_SHOWN_PER_KIND = 10
AUTHORS_SHOWN = 3
_READ_NOTES = {
    "abstract": "Only the abstract was read",
    "snippet": "Only a search snippet was read",
}


def with_body(report: Report, parts: Sequence[Part], documents: Mapping[str, Document]) -> Report:
    citations = Citations(documents)
    body = citations.render(parts)
    entries = [_entry(source, citations.statements) for source in citations.sources]
    sources = "\n".join(entries) or "Nothing was cited."
    return report.model_copy(
        update={
            "markdown": _page(
                report, f"{body}\n\n{account(citations.statements)}", f"## Sources\n\n{sources}"
            ),
            "statements": citations.statements,
            "sources": citations.sources,
            "brief": _brief(citations.statements, citations.sources),
        }
    )


def with_notice(report: Report, notice: str) -> Report:
    """For a run that has no report to give: `notice` says why."""
    return report.model_copy(update={"markdown": _page(report, markup.escape(notice))})


def _page(report: Report, body: str, *after: str) -> str:
    title = f"# {markup.escape(report.question).strip()}"
    return "\n\n".join(filter(None, [title, body, _problems(report.problems), *after])) + "\n"


def _problems(problems: Sequence[Problem]) -> str:
    lines: list[str] = []
    counts: Counter[str] = Counter()
    for problem in problems:
        counts[problem.kind] += 1
        if counts[problem.kind] <= PROBLEMS_SHOWN_PER_KIND:
            lines.append(f"- {markup.starting_line(markup.escape(problem.message))}")
    if hidden := len(problems) - len(lines):
        lines.append(f"- And {hidden} more, which `--json` lists.")
    return "## Problems\n\n" + "\n".join(lines) if lines else ""


def _entry(source: Source, statements: Sequence[Statement]) -> str:
    authors = ", ".join(source.authors[:AUTHORS_SHOWN])
    if len(source.authors) > AUTHORS_SHOWN:
        authors += " et al"
    quotes = [q for statement in statements for q in statement.quotes if q.source == source.number]
    pages = sorted({quote.page for quote in quotes if quote.page})
    details = [
        authors,
        source.published,
        source.venue,
        f"DOI {source.doi}" if source.doi else "",
        "Retracted" if source.retracted else "",
        f"{'Pages' if len(pages) > 1 else 'Page'} {', '.join(map(str, pages))}" if pages else "",
        _READ_NOTES.get(source.read),
    ]
    address = urlsplit(source.url)
    if address.scheme == "file":
        # Markdown viewers refuse file: links, and would show their markup.
        where = f"{markup.escape(source.title).strip()}. {markup.code(url2pathname(address.path))}"
        where = markup.starting_line(where)
    else:
        where = markup.link(source.title, source.url)
        details.append(f"Retrieved {source.retrieved_at.date()}")
    rest = "".join(f". {markup.escape(detail).rstrip('.')}" for detail in details if detail)
    return f"{source.number}. {where}{rest}"


def _brief(statements: Sequence[Statement], sources: Sequence[Source]) -> Brief:
    cited = [statement.text for statement in statements if statement.verdict == "supported"]
    return Brief(
        summary=cited[0] if cited else "",
        key_insights=cited[1:6],
        sources=[source.url for source in sources],
    )
