"""The result of an audit as Markdown: the tally, the problems, the verdicts, the references."""

from collections import Counter
from collections.abc import Sequence
from urllib.parse import urlsplit
from urllib.request import url2pathname

from citewell.domain.report import Quote, Report, Source, Statement
from citewell.net.urls import is_web
from citewell.writing import markup, places
from citewell.writing.citations import DOUBTS

QUOTE_CHARACTERS = 600

_NAMES = {**DOUBTS, "supported": "supported"}  # the worst first


def supported_share(statements: Sequence[Statement]) -> float:
    """Of the statements of fact. A report that has none has nothing unsupported."""
    verdicts = [statement.verdict for statement in statements if statement.verdict != "uncited"]
    return verdicts.count("supported") / len(verdicts) if verdicts else 1.0


def tally(statements: Sequence[Statement]) -> str:
    counts = Counter[str](statement.verdict for statement in statements)
    facts = len(statements) - counts["uncited"]
    if not facts:
        return "The report makes no statement of fact."
    # Rounded down, so that only a faultless report shows 100%.
    percent = 100 * counts["supported"] // facts
    return f"{counts['supported']} of {facts} statements of fact are supported ({percent}%)."


def rendered(report: Report) -> Report:
    """A check of a bundle opens with its `brief.summary`, which says whether the bundle holds."""
    numbered = list(enumerate(report.statements))
    groups = {v: [(i, s) for i, s in numbered if s.verdict == v] for v in (*_NAMES, "uncited")}
    summary = [tally(report.statements)]
    summary += [f"{DOUBTS[v].capitalize()}: {len(groups[v])}." for v in DOUBTS if groups[v]]
    if groups["uncited"]:
        summary.append(f"Analysis or advice, which cites nothing: {len(groups['uncited'])}.")
    read = sum(source.read != "none" for source in report.sources)
    summary.append(f"References read: {read} of {len(report.sources)}.")
    opening = [f"**{_text(report.brief.summary)}**"] if report.brief.summary else []
    blocks = [f"# {_text(report.question)}", *opening, " ".join(summary)]
    if report.problems:
        blocks += ["## Problems", "\n".join(f"- {_text(p.message)}" for p in report.problems)]
    for verdict, name in _NAMES.items():
        if groups[verdict]:
            blocks += [f"## {name.capitalize()}", *(_statement(*s) for s in groups[verdict])]
    if groups["uncited"]:
        items = (f"- {places.tagged(i, _text(s.text))}" for i, s in groups["uncited"])
        blocks += ["## Uncited", "\n".join(items)]
    entries = "\n".join(map(_entry, report.sources))
    markdown = "\n\n".join([*blocks, "## Sources", entries or "The report cites nothing."]) + "\n"
    return places.placed(report.model_copy(update={"markdown": markdown}))


def _text(text: str) -> str:
    return markup.starting_line(markup.escape(text)).rstrip()


def _statement(index: int, statement: Statement) -> str:
    said = places.tagged(index, _text(statement.text))
    lines = [said, _text(statement.reason), *map(_quote, statement.quotes)]
    return "- " + "\n\n  ".join(filter(None, lines))


def _quote(quote: Quote) -> str:
    text = quote.text[:QUOTE_CHARACTERS] + ("…" if len(quote.text) > QUOTE_CHARACTERS else "")
    return f"> {_text(text)} [{quote.source}]" + (f" p. {quote.page}" if quote.page else "")


def _entry(source: Source) -> str:
    if is_web(source.url):
        where = markup.link(source.title, source.url)
    elif source.url.startswith("file:///"):
        where = f"{_text(source.title)}. {markup.code(url2pathname(urlsplit(source.url).path))}"
    else:
        where = _text(source.title)
    return f"{source.number}. {where}" + (". **Not read**" if source.read == "none" else "")
