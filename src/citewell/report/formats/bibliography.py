"""A report's sources for a reference manager, as BibTeX or CSL-JSON."""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple
from urllib.parse import quote, unquote, urlsplit

from citewell.domain.report import Report, Source
from citewell.net.urls import is_web
from citewell.reading.periods import periods
from citewell.report.citations import DOUBTS
from citewell.report.formats.pages import clean, statements_of

_TEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_"}
    | {
        # BibTeX counts braces even after a backslash.
        "{": r"\textbraceleft{}",
        "}": r"\textbraceright{}",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_DATE = re.compile(r"([0-9]{4})(?:-(0[1-9]|1[0-2])(?:-([0-9]{2}))?)?")
_PREPRINT = re.compile(r"(?:ar|bior|medr|chemr)xiv", re.IGNORECASE)
_ORGANISATION = re.compile(
    r"\b(?:and|of|for|inc|ltd|llc|gmbh|team|group|staff|agency|institute|university|council|news"
    r"|incorporated|corp|corporation|company|co|limited|plc|ag|holdings|bank|ministry|commission"
    r"|organi[sz]ation|consortium|collaboration|committee|department|foundation|contributors)\b|&",
    re.IGNORECASE,
)
_PARTICLES = frozenset("van von der den de del della di da dos du la le ter bin al".split())
_READ = {
    "abstract": "Only the abstract was read.",
    "snippet": "Only a search snippet was read.",
    "none": "Not read.",
}
_CSL_TYPES = {
    "paper": "article-journal",
    "preprint": "article",
    "page": "webpage",
    "file": "document",
}


class _Work(NamedTuple):
    key: str
    kind: Literal["paper", "preprint", "page", "file"]
    source: Source
    date: list[int]
    note: str


def as_bibtex(report: Report) -> bytes:
    return ("\n".join(map(_entry, _works(report))) or "% The report cites nothing.\n").encode()


def as_csl(report: Report) -> bytes:
    return json.dumps(csl_items(report), indent=2, ensure_ascii=False).encode() + b"\n"


def csl_items(report: Report) -> list[dict[str, Any]]:
    return [_item(work) for work in _works(report)]


def _entry(work: _Work) -> str:
    source = work.source
    in_journal = work.kind == "paper" and source.venue
    fields = {
        "author": " and ".join(map(_tex_name, _authors(source))),
        "title": f"{{{_tex(source.title)}}}",  # the second braces keep its capitals
        "journal" if in_journal else "howpublished": _tex(_container(work)),
        "year": str(work.date[0]) if work.date else "",
        "doi": _verbatim(source.doi or ""),
        "url": _verbatim(source.url) if is_web(source.url) else "",
        "urldate": _accessed(source),
        "note": _tex(work.note),
    }
    lines = [f"  {name} = {{{value}}}," for name, value in fields.items() if value]
    lines += [f"  month = {_MONTHS[month - 1]}," for month in work.date[1:2]]
    return "\n".join([f"@{'article' if in_journal else 'misc'}{{{work.key},", *lines, "}\n"])


def _item(work: _Work) -> dict[str, Any]:
    source, accessed = work.source, _accessed(work.source)
    container = {"preprint": "publisher", "file": "archive_location"}
    fields = {
        "id": work.key,
        "citation-key": work.key,
        "type": _CSL_TYPES[work.kind],
        "title": _csl_text(source.title),
        "author": [
            {part: _csl_text(words) for part, words in name.items()} for name in _authors(source)
        ],
        container.get(work.kind, "container-title"): _csl_text(_container(work)),
        "issued": work.date and {"date-parts": [work.date]},
        "accessed": accessed and {"date-parts": [_date(accessed)]},
        "DOI": _verbatim(source.doi or ""),
        "URL": _verbatim(source.url) if is_web(source.url) else "",
        "note": work.note,
    }
    return {name: value for name, value in fields.items() if value}


def _works(report: Report) -> Iterator[_Work]:
    doubts: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for statement in statements_of(report):
        for number in {each.source for each in statement.quotes if statement.standing in DOUBTS}:
            doubts[number][DOUBTS[statement.verdict]] += 1
    taken: Counter[str] = Counter()
    for source in report.sources:
        date = _date(source.published or "") or _period_year(source)
        stem = _key(source, date)
        taken[stem] += 1
        tally = ", ".join(f"{count} {name}" for name, count in doubts[source.number].items())
        notes = [
            "Retracted." * source.retracted,
            f"Source {source.number} of the report.",
            _READ.get(source.read, ""),
            tally and f"Cited by doubtful statements: {tally}.",
        ]
        key = stem if taken[stem] == 1 else f"{stem}-{taken[stem]}"
        yield _Work(key, _kind(source), source, date, " ".join(filter(None, notes)))


def _kind(source: Source) -> Literal["paper", "preprint", "page", "file"]:
    if _PREPRINT.match(source.venue or ""):
        return "preprint"
    if source.venue or source.doi:
        return "paper"
    return "page" if is_web(source.url) else "file"


def _container(work: _Work) -> str:
    """A file is named without its folder, which means nothing to a reader elsewhere."""
    url = work.source.url
    if work.kind == "file":
        return url and f"File {unquote(url.rpartition('/')[2])}"
    host = urlsplit(url).hostname if work.kind == "page" else ""
    return work.source.venue or (host or "").removeprefix("www.")


def _accessed(source: Source) -> str:
    return str(source.retrieved_at.date()) if is_web(source.url) and source.read != "none" else ""


def _date(written: str) -> list[int]:
    found = _DATE.match(written)
    return [int(part) for part in found.groups() if part] if found else []


def _period_year(source: Source) -> list[int]:
    """An undated annual report is cited by the year that it covers."""
    return [period.year for period, _ in periods(source.period or "")][:1]


def _key(source: Source, date: list[int]) -> str:
    """The first author, the year and a word of the title, as in okafor2024tidal."""
    first = next(iter(_authors(source)), {})
    author = _ascii_words(first.get("family") or first.get("literal", ""))[-1:]
    words = [word for word in _ascii_words(source.title) if len(word) > 3]
    name, *rest = [*author, *words][:2] or ["source"]
    return "".join([name[:20], *map(str, date[:1]), *rest])[:50]


def _ascii_words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.findall(r"[a-z]+", plain.lower())


def _authors(source: Source) -> list[dict[str, str]]:
    """The title of a report for a period opens with an organisation, and not a person."""
    names = filter(None, map(_one_line, source.authors))
    is_issuer = len(source.authors) == 1 and bool(source.period)
    return [{"literal": n} if is_issuer and source.title.startswith(n) else _name(n) for n in names]


def _name(written: str) -> dict[str, str]:
    """In CSL's parts. A name that may not be a person's is kept whole."""
    words = written.split()
    if len(words) < 2 or len(words) > 5 or written.count(",") > 1 or _ORGANISATION.search(written):
        return {"literal": written}
    if "," in written:
        family, given = (part.strip() for part in written.split(","))
    else:
        at = next((i for i, word in enumerate(words) if i and word in _PARTICLES), -1)
        family, given = " ".join(words[at:]), " ".join(words[:at])
    return {"family": family, "given": given} if family and given else {"literal": written}


def _tex_name(name: dict[str, str]) -> str:
    if "literal" in name:
        return f"{{{_tex(name['literal'])}}}"
    return f"{_tex(name['family'])}, {_tex(name['given'])}"


def _one_line(text: str) -> str:
    return " ".join(clean(text).split())


def _tex(text: str) -> str:
    return _one_line(text).translate(_TEX)


def _verbatim(text: str) -> str:
    """For the fields that are read without escapes."""
    return quote(_one_line(text), safe="/:?#@!$&'()*+,;=%~")


def _csl_text(text: str) -> str:
    """Citation processors read HTML tags in text, so what looks like one gets other brackets."""
    return re.sub(
        r"<(?=[/!A-Za-z])([^<>]*)(>?)", lambda m: f"‹{m[1]}{m[2] and '›'}", _one_line(text)
    )
