"""Putting a report together: the body, then what went wrong, then the sources."""

from collections import Counter
from collections.abc import Sequence
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from citewell.domain.documents import UPLOAD
from citewell.domain.drafts import TASK, Part
from citewell.domain.report import FAILING, Brief, Problem, Report, Source, Statement
from citewell.writing import markup, places
from citewell.writing.account import account
from citewell.writing.citations import Citations

PROBLEMS_SHOWN_PER_KIND = 10
AUTHORS_SHOWN = 3
IN_BRIEF = 6
_READ_NOTES = {
    "abstract": "Only the abstract was read",
    "snippet": "Only a search snippet was read",
}


def with_body(report: Report, parts: Sequence[Part], citations: Citations) -> Report:
    body = citations.render_tagged(parts)
    checks = "" if citations.pending else f"\n\n{account(citations.statements)}"
    entries = [_entry(source, citations.statements) for source in citations.sources]
    sources = "\n".join(entries) or "Nothing was cited."
    tagged = report.model_copy(
        update={
            "markdown": _page(report, body + checks, f"## Sources\n\n{sources}"),
            "statements": citations.statements,
            "sources": citations.sources,
            "brief": _brief(parts, report.gaps, citations.sources),
        }
    )
    return places.placed(tagged)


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
    if address.scheme not in ("http", "https"):
        # Markdown viewers refuse other links, and would show their markup.
        place = url2pathname(address.path) if address.scheme == "file" else source.url
        place = unquote(place.partition("/")[2]) if place.startswith(UPLOAD) else place
        where = markup.starting_line(f"{markup.escape(source.title).strip()}. {markup.code(place)}")
    else:
        where = markup.link(source.title, source.url)
        details.append(f"Retrieved {source.retrieved_at.date()}")
    rest = "".join(f". {markup.escape(detail).rstrip('.')}" for detail in details if detail)
    return f"{source.number}. {where}{rest}"


def _brief(parts: Sequence[Part], gaps: Sequence[str], sources: Sequence[Source]) -> Brief:
    """Made of the report's own checked sentences, so that it can add no claim."""
    steps = [part for part in parts if part.markdown.endswith(TASK)]
    sound = [
        texts
        for part in parts
        if part not in steps
        and (texts := [s.text for s in part.sentences if s.verdict == "supported"])
    ]
    opening, *rest = sound or [[]]
    doubtful = [s.text for part in parts for s in part.sentences if s.verdict in FAILING]
    actions = [
        *(
            " ".join(sentence.text for sentence in step.sentences)
            for step in steps
            if not any(sentence.verdict in FAILING for sentence in step.sentences)
        ),
        *(f"Look elsewhere for: {gap}" for gap in gaps),
        *(f"Verify before use: {text}" for text in doubtful),
    ]
    return Brief(
        summary=" ".join(opening[:3]),
        key_insights=[texts[0] for texts in rest[:IN_BRIEF]] or opening[:IN_BRIEF],
        action_items=actions[:IN_BRIEF],
        sources=[source.url for source in sources],
    )
