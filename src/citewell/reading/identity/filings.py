"""Companies' reports: the forms of the SEC, earnings releases, and annual reports at large."""

import re
from collections import Counter
from typing import Any

from citewell.domain.documents import Document, Filing
from citewell.reading.identity import file_names, opening
from citewell.reading.identity.opening import COMPANY, NAME
from citewell.reading.periods import Period, first_date, periods

FRONT = 60_000  # characters; a letter to shareholders may stand before the form's cover
COVER = 3000
SAMPLE = 400_000

_FORMS = {
    "10-K": "annual report",
    "20-F": "annual report",
    "40-F": "annual report",
    "10-Q": "quarterly report",
    "8-K": "current report",
    "6-K": "current report",
}
_FORM = re.compile(r"\bFORM\s(10|20|40|8|6) ?[-‑–] ?([KQF])(/A)?\b", re.IGNORECASE)
_REGISTRANT = re.compile(r"\(?\s?Exact\sname\sof\s(?:the\s)?registrant", re.IGNORECASE)
_BEFORE_NAME = re.compile(r".*(?:\d[-‑–]\d+\.?|\b\d{4}\b\)?|_{3,}|\.(?:jpg|gif|png))", re.DOTALL)
_ENDED = re.compile(r"(?:year|period|quarter)\sended.{0,80}", re.IGNORECASE | re.DOTALL)
_REPORTED = re.compile(r"Date\sof\sreport.{0,120}", re.IGNORECASE | re.DOTALL)
_EXCHANGE = r"(?i:NYSE|NASDAQ|New York Stock Exchange|LSE|TSX|ASX)"
_LISTED = re.compile(rf"\({_EXCHANGE}[\w ]{{0,25}}: ?([A-Z]{{1,5}})\b")
_SYMBOL = re.compile(r"(?:under the|ticker|trading) (?:\w+ )?symbol:? [“\"']?([A-Z]{1,5})\b")
_IN_COLUMN = re.compile(
    rf"\b(?!NYSE|LLC)([A-Z]{{1,5}})[\s;|]+(?:Name of [^:]{{0,50}}: )?(?i:The )?{_EXCHANGE}"
)
_RESULTS = re.compile(
    r"\b(?:report|announce|deliver|post|release)(?:s|e?d)?\b.{0,120}\b(?:results|earnings|quarter)"
    r"|\bearnings (?:release|call)|\b(?:quarter|Q[1-4]|year)\b.{0,40}\bresults\b",
    re.IGNORECASE,
)
_REPORT = re.compile(
    r"\b(annual|quarterly|interim|half-year|sustainability) report\b|\b(proxy statement)\b",
    re.IGNORECASE,
)
_ANY_COMPANY = re.compile(r"(?:the|our|this|a|parent|holding) (?:company|corporation)\.?", re.I)
_IN_TITLES = """
accounts and ended financial fiscal for form fy of statements the to year shareholders stockholders
january february march april may june july august september october november december final
"""
_TITLE_WORDS = frozenset(_IN_TITLES.split())


def form(document: Document, name: str) -> dict[str, Any]:
    text = document.text
    named = "registrant" in text[:FRONT].lower()  # far quicker than the pattern
    if not (registrant := named and _REGISTRANT.search(text, 0, FRONT)):
        return {}
    cover = text[max(registrant.start() - COVER, 0) : registrant.start()]
    found = _FORM.search(cover)
    number = f"{found[1]}-{found[2].upper()}" if found else ""
    if not found or number not in _FORMS or not (company := _registrant(cover, document)):
        return {}
    kind = _FORMS[number]
    is_current = kind == "current report"
    stated = (_REPORTED if is_current else _ENDED).search(cover)
    date = first_date(" ".join((stated[0] if stated else cover).split()))
    period = None
    if date and is_current:
        period = Period(int(date[:4]))
    elif date:
        period = _quarter(date, text) if number == "10-Q" else Period(_fiscal_year(date, text))
    when = date if is_current else period
    title = f"{company} {kind} (Form {number}{(found[3] or '').upper()})"
    return {
        "title": f"{title}, {when}" if when else title,
        "authors": [company],
        "document_type": kind,
        "period": f"{period}, ended {date}" if period and not is_current else None,
        "published": date if is_current else None,
        "filing": Filing(company, _tickers(text, registrant.end()), *(period or ())),
    }


def report(document: Document, name: str) -> dict[str, Any]:
    """An earnings release or a report that has no form's cover."""
    if document.filing or document.document_type not in (None, "press release"):
        return {}
    front = f"{name} {document.title} {document.text[: 3 * COVER]}".lower()
    if not any(sign in front for sign in ("report", "result", "earnings", "proxy", "quarter")):
        return {}
    lines = [text for _, text in opening.lines(document)]
    named = f"{file_names.words_of(name)} {file_names.folder_of(document)}"
    labels = [text[:300] for text in lines[:12] if len(text) < 600 and not text.endswith(".")]
    listed = _LISTED.search(document.text, 0, 3 * COVER)
    # Where a release has no headline, its first sentence says what is reported.
    lead = [document.text[listed.end() :][:300]] if listed else []
    is_release = listed or document.document_type or document.page_starts
    if not (is_release or any(map(_REPORT.search, (*labels, document.title, named)))):
        return {}
    company = _issuer(document, " \n".join(lines), named, listed)
    for text in (*labels, *lead, document.title, named):
        kind = _REPORT.search(text) if _says_only(text, company) else None
        if kind or (is_release and _RESULTS.search(text) and any(periods(text))):
            break
    else:
        return {}
    dated = (re.sub(r"(?i)act (?:of )?\d{4}", "", each) for each in (text, *labels, *lead, named))
    stated = [period for each in dated for period, _ in periods(each)]
    if not (stated and company):
        return {}
    what = kind[0].lower() if kind else "earnings call" if "call" in text.lower().split() else ""
    period = stated[0]
    if not kind:
        period = next((p for p in stated if p.quarter and p.year == period.year), period)
    dateline = document.text[max(listed.start() - 200, 0) : listed.start()] if listed else ""
    what = what or "earnings release"
    return {
        "title": f"{company} {what}, {period}",
        "authors": [company],
        "document_type": what,
        "period": str(period),
        "published": document.published or first_date(dateline),
        "filing": Filing(company, _tickers(document.text, 0), *period),
    }


def _says_only(line: str, company: str) -> bool:
    """Whether the line is a report's own title, and not that of a text about the report."""
    rest = set(re.findall(r"[a-z]{2,}", _REPORT.sub("", line).lower()))
    return rest - set(re.findall("[a-z]+", company.lower())) <= _TITLE_WORDS


def _registrant(cover: str, document: Document) -> str:
    """The name stands just above "(Exact name of registrant…)", after numbers or a rule."""
    lines = (line.strip("_ ") for line in reversed(cover.splitlines()))
    line = next((line for line in lines if re.search(r"[^\W\d_]", line)), "")[-200:]
    name = _BEFORE_NAME.sub("", line, count=1).strip(" _,;:|")
    if not 1 < len(name) <= 80 or re.search(r"(?i)commission|\bfile\b", name):
        name = "".join(_companies(document)[:1])  # the cover has a logo in its place
    return opening.calmed(name, document)


def _companies(document: Document) -> list[str]:
    """Those that its first pages name, the most often named first."""
    named = Counter(re.findall(COMPANY, document.text[:FRONT]))
    return [name for name, _ in named.most_common() if not _ANY_COMPANY.fullmatch(name)]


def _issuer(document: Document, top: str, named: str, listed: re.Match[str] | None) -> str:
    before = document.text[max(listed.start() - 120, 0) : listed.start()] if listed else ""
    quoted = re.search(rf"({COMPANY}|{NAME}),? ?(?:\([^()]*\) ?)?$", before)
    headline = re.search(rf"(?m)^({NAME}),? (?i:reports|announces|delivers|posts)\b", top)
    # An auditor or a registrar is named too, but not on the cover or in the file's name.
    shown = f"{top} {named}".lower()
    own = [n for n in _companies(document) if n.removeprefix("The ").split()[0].lower() in shown]
    if found := quoted or headline:
        name = str(found[1])
    else:
        cover = re.search(rf"(?m)^({NAME})\s+(?:\d{{4}} )?(?i:annual|quarterly) (?i:report)", top)
        name = own[0] if own else cover[1] if cover else ""
    name = re.sub(rf"(?i)^.*(?:{_REPORT.pattern}) ", "", name)
    return opening.calmed(name, document)


def _tickers(text: str, cover: int) -> tuple[str, ...]:
    heading = re.compile(r"Trading\s+Symbol", re.IGNORECASE).search(text, cover, cover + COVER)
    found = (
        (heading and _IN_COLUMN.search(text, heading.end(), heading.end() + 600))
        or _LISTED.search(text, 0, cover + 3 * COVER)
        or _SYMBOL.search(text, 0, SAMPLE)
    )
    return (found[1],) if found else ()


def _fiscal_year(end: str, text: str) -> int:
    """A year that ends early in 2023 is "fiscal 2023" to some companies, and 2022 to others."""
    year = int(end[:4])
    if end[5:] < "01-15":
        return year - 1
    if end[5:] >= "04":
        return year
    uses = Counter(re.findall(r"(?i)fiscal (?:year )?(\d{4})", text[:SAMPLE]))
    return year - (2 * uses[str(year)] < uses[str(year - 1)])


def _quarter(end: str, text: str) -> Period:
    """The cover gives only the last day. The statements show how much of the year has passed."""
    sample = " ".join(text[:SAMPLE].lower().split())
    spans = {
        2: r"(?:six months|(?:2[468]|twenty-six) weeks) ended",
        3: r"(?:nine months|(?:3[69]|40|thirty-nine) weeks) ended",
    }
    counts = {quarter: len(re.findall(span, sample)) for quarter, span in spans.items()}
    most = max(counts, key=counts.__getitem__)
    quarter = most if 5 * counts[most] > sample.count("three months ended") else 1
    months = int(end[:4]) * 12 + int(end[5:7]) - 1 - (end[8:] < "15") + 3 * (4 - quarter)
    return Period(_fiscal_year(f"{months // 12}-{months % 12 + 1:02}-28", text), quarter)
