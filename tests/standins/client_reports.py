"""A report over local files with pages, with a table of figures, for the tests of exports."""

from citewell.domain.documents import Document, Passage
from citewell.domain.report import Problem
from citewell.report.building import with_body
from citewell.report.citations import Citations
from citewell.report.reply import read_draft
from standins import reports

PAGES = [
    "Orle Energy runs three tidal plants.",
    "Revenue was $1.2 billion in 2024 and $950 million in 2023. The margin rose to 14%.",
]
ANNUAL = Document(
    url="file:///home/Ada%20Okafor/secret_client/annual%20report.pdf",
    title="Orle Energy annual report",
    authors=["Orle Energy Ltd"],
    published="2024",
    text="\n".join(PAGES),
    page_starts=[0, len(PAGES[0]) + 1],
)
OUTLOOK = ANNUAL.model_copy(
    update={"url": "upload:00c0ffee00c0ffee/annual%20report.pdf", "title": "Orle Energy outlook"}
)
DOCUMENTS = {each.url: each for each in (ANNUAL, OUTLOOK, reports.FISH)}
PROBLEMS = [
    "The index /tmp/tmpsecret_x/My Files/index.db was damaged, so it was rebuilt.",
    r"Cannot open C:\Users\secret name\notes.docx: it is locked.",
    "file:///srv/secret%20share/old.pdf: there is no such file",
    "upload:00c0ffee00c0ffee/scan.pdf: page 2 was not read, and/or is blank",
    "https://site.example/a/b/c: it is behind a paywall",
]
TABLE = """
| Measure | 2023 | 2024 |
|---|---|---|
| Revenue | $950 million [E2] | $1.2 billion [E2] |
| Net income | -$80 million [E2] | $168 million [E2] |
| Cash | $999 million [E2] | not given |
| Margin | 11% [E2] | 14% [E2] |
"""
TEXT = f"""
Orle Energy runs three tidal plants [E1]. Its revenue was $1.2 billion in 2024 [E2][E3].
Its cash was $999 million [E2]. Salmon numbers fell after the plant opened [E4].

## Results
{TABLE}
"""


def _passage(document, text):
    start = document.text.index(text)
    return Passage(url=document.url, title="", text=text, start=start, end=start + len(text))


def written(text=TEXT):
    """Each statement is supported by what it cites, unless it has the figure 999."""
    cited = [(ANNUAL, PAGES[0]), (ANNUAL, PAGES[1]), (OUTLOOK, PAGES[1])]
    cited.append((reports.FISH, reports.FISH.text))
    parts = read_draft(text, {f"E{n}": _passage(*each) for n, each in enumerate(cited, 1)})
    for sentence in (sentence for part in parts for sentence in part.sentences):
        sentence.quotes = sentence.cites
        sentence.verdict = "unsupported" if "999" in sentence.text else "supported"
    problems = [Problem(kind="unreadable", message=message) for message in PROBLEMS]
    blank = reports.BLANK.model_copy(update={"problems": problems})
    return with_body(blank, parts, Citations(DOCUMENTS), "Orle Energy in 2024")


def accepted(report, words, note):
    statements = [
        s.model_copy(update={"accepted": note}) if words in s.text else s for s in report.statements
    ]
    return report.model_copy(update={"statements": statements})
