"""Putting a report together: the body, then what went wrong, then the sources."""

from collections import Counter
from collections.abc import Sequence
from urllib.parse import unquote, urlsplit

from citewell.domain.body import Body, Element, Line, Run, Section, bullets, label
from citewell.domain.documents import COLLECTION, UPLOAD
from citewell.domain.drafts import Part, Sentence
from citewell.domain.report import FAILING, Brief, Problem, Report, Source, Statement
from citewell.report import escaping
from citewell.report.account import account
from citewell.report.citations import Citations
from citewell.report.formats.markdown import rendered

NO_REPORT = "There is no report: the run did not end."
PROBLEMS_SHOWN_PER_KIND = 10
AUTHORS_SHOWN = 3
IN_BRIEF = 6
_READ_NOTES = {
    "abstract": "Only the abstract was read",
    "snippet": "Only a search snippet was read",
}


def with_body(
    report: Report,
    parts: Sequence[Part],
    citations: Citations,
    title: str = "",
    cells: Sequence[Statement] | None = None,
) -> Report:
    """The `cells` of a matrix are what its checks and its sources' pages are about."""
    notes = [part.block for part in parts if part.block and part.role == "checks"]
    blocks = citations.blocks([part for part in parts if not (part.block and part.role)])
    statements, sources = citations.statements, citations.sources
    pages: dict[int, set[int]] = {source.number: set() for source in sources}
    counted = statements if cells is None else cells
    for quote in (quote for statement in counted for quote in statement.quotes):
        pages[quote.source] |= {quote.page} if quote.page else set()
    entries = [_entry(source, sorted(pages[source.number])) for source in sources]
    blocks += [] if citations.pending else [account(counted, notes)]
    blocks += [*problem_section(report.problems), source_section(entries, "Nothing was cited.")]
    brief = _brief(parts, report.gaps, sources)
    stated = report.model_copy(
        update={"statements": statements, "sources": sources, "brief": brief, "title": title}
    )
    return titled(stated, blocks)


def with_notice(report: Report, notice: str) -> Report:
    """For a run that has no report to give: `notice` says why."""
    return titled(report, [label(notice), *problem_section(report.problems)])


def titled(report: Report, blocks: list[Element]) -> Report:
    return rendered(
        report, Body(title=[Run(report.title or report.question.strip())], blocks=blocks)
    )


def problem_section(
    problems: Sequence[Problem], most: int = PROBLEMS_SHOWN_PER_KIND
) -> list[Element]:
    """With at most `most` of each kind. There is no section if there are no problems."""
    lines = []
    counts: Counter[str] = Counter()
    for problem in problems:
        counts[problem.kind] += 1
        lines += [label(problem.message)] * (counts[problem.kind] <= most)
    if hidden := len(problems) - len(lines):
        lines.append(label(f"And {hidden} more, which the JSON export lists."))
    section = Section(heading=[Run("Problems")], role="problems", blocks=[bullets(lines)])
    return [section] if lines else []


def source_section(entries: Sequence[Line], none: str) -> Section:
    listed = bullets((label(*entry) for entry in entries), start=1) if entries else label(none)
    return Section(heading=[Run("Sources")], role="sources", blocks=[listed])


def file_name(url: str) -> str:
    """Of a local or uploaded file, without its folder or id. Other addresses have none."""
    is_file = url.startswith(("file:", UPLOAD, COLLECTION))
    return unquote(url.rstrip("/").rpartition("/")[2]) if is_file else ""


def whereabouts(source: Source) -> Line:
    """A page's title as a link, or a file's title and name."""
    title = source.title.strip()
    if urlsplit(source.url).scheme in ("http", "https"):
        return [Run(title, target=escaping.address(source.url))]
    # Viewers refuse other links.
    return [Run(f"{title}. "), Run(file_name(source.url) or source.url, "code")]


def cautions(source: Source) -> list[str]:
    """What a reader must know before relying on it."""
    status = [f"Status: {source.status}"] if source.status else []
    unread = ["Not read"] * (source.read == "none")
    return [*status, *["Retracted"] * source.retracted, *unread, *_how_read(source)]


def _how_read(source: Source) -> list[str]:
    notes = [
        _READ_NOTES.get(source.read, ""),
        *(note.capitalize()[0] + note[1:] for note in source.reading_notes()[: source.ocr]),
        "Read only in part" if source.unread else "",
    ]
    return [note for note in notes if note]


def _entry(source: Source, pages: Sequence[int]) -> Line:
    authors = ", ".join(source.authors[:AUTHORS_SHOWN])
    if len(source.authors) > AUTHORS_SHOWN:
        authors += " et al"
    where = whereabouts(source)
    details = [
        "" if source.title.startswith(authors) else authors,
        *(detail[0].upper() + detail[1:] for detail in source.particulars()),
        source.published,
        source.venue,
        f"DOI {source.doi}" if source.doi else "",
        "Retracted" if source.retracted else "",
        f"{'Pages' if len(pages) > 1 else 'Page'} {', '.join(map(str, pages))}" if pages else "",
        *_how_read(source),
        f"Retrieved {source.retrieved_at.date()}" if where[0].target else "",
    ]
    return [*where, *(Run(f". {detail.rstrip('.')}") for detail in details if detail)]


def _is_in_doubt(sentence: Sentence) -> bool:
    return sentence.verdict in FAILING and sentence.accepted is None


def _brief(parts: Sequence[Part], gaps: Sequence[str], sources: Sequence[Source]) -> Brief:
    """Made of the report's own checked sentences, so that it can add no claim."""
    steps = [part for part in parts if part.task]
    sound = [
        texts
        for part in parts
        if not part.task and (texts := [s.text for s in part.sentences if s.verdict == "supported"])
    ]
    opening, *rest = sound or [[]]
    doubtful = [s.text for part in parts for s in part.sentences if _is_in_doubt(s)]
    actions = [
        *(
            " ".join(sentence.text for sentence in step.sentences)
            for step in steps
            if not any(map(_is_in_doubt, step.sentences))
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
