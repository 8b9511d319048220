"""Telling the statements of citewell's own exports from what they say about themselves."""

import json
import re
from collections.abc import Iterator, Sequence

from lxml import etree
from lxml.etree import _Element as Element

from citewell.jobs.audit import marks
from citewell.reading.markup import Part

MAKER = "citewell"  # in a file's metadata

_ACCOUNT = re.compile(r"\d+ of \d+ statements of fact ")
_CONDITIONS = re.compile(r"\d+ rows? (?:was|were) found\. The conditions:")
_COVERAGE = re.compile(
    r"Searched for: (?:“.*|nothing\.)|Documents considered: \d+\. Unreadable: \d+\."
    r"|Passages screened: \d+\. Rejected: \d+\.|New rows in each round: .*"
    r"|Still missing: about \d+ \(from .*|There is no estimate: it takes .*"
)
_DIGEST = "This is a digest of verbatim quotations"
_DIGEST_LABEL = re.compile(f"{_DIGEST}.*|From .*:")
_LATER_SECTIONS = ("Problems", "Appendix: quotations and calculations")
_NOTE = re.compile(r"\[(\d{1,4})\](, pp?\. \d[\d, ]*)?\.$")
_CONTROLS = ("verdicts", "question", "notice", "chart", "curve", "rows-bar", "changes", "eyebrow")


def without_account(parts: Sequence[Part]) -> Iterator[Part]:
    """How a report was made and checked is no statement."""
    is_own = is_digest = skipping = conditions = False
    for part, following in zip(parts, [*parts[1:], None], strict=False):
        text = marks.plain(part.text)
        if part.kind == "heading":
            skipping = is_own and text in _LATER_SECTIONS
            if text == "Checks" and following and _ACCOUNT.match(marks.plain(following.text)):
                is_own = skipping = True
        skipping = skipping and not text.startswith("[^")  # footnotes come after the appendix
        conditions = bool(_CONDITIONS.fullmatch(text)) or (conditions and part.kind == "item")
        is_digest = is_digest or text.startswith(_DIGEST)
        is_label = is_digest and _DIGEST_LABEL.fullmatch(text)
        if not (skipping or conditions or is_label or _COVERAGE.fullmatch(text)):
            yield part


def cited_in_note(note: str) -> str:
    """ "[1, p. 2]" for the footnote "A title [1], p. 2.", which only points to the list."""
    found = _NOTE.search(" ".join(note.split()))
    return f"[{found[1]}{found[2] or ''}]" if found else ""


def keep_report(root: Element) -> None:
    """Take the controls and the tally out of a page, if it is an HTML export."""
    data = root.findtext(".//script[@id='data']")
    articles = root.xpath("//main/div[contains(@class, 'report')]/article[@class='prose']")
    if not (data and articles):
        return
    article = articles[0]
    for other in [*article.itersiblings(), *article.itersiblings(preceding=True)]:
        other.tag = "template"  # which is not shown, and keeps the text after it
    for element in article.iter():
        names = element.get("class", "").split()
        if "flag" in names or any(name in _CONTROLS for name in names):
            element.tag = "template"
    for button in article.xpath(".//th/button"):
        button.tag = "span"
    etree.strip_attributes(article, "role")
    _cite_in_rows(article, data)


def _cite_in_rows(article: Element, data: str) -> None:
    """The cells of a table's page show their sources only when they are clicked."""
    rows = article.xpath(".//div[@class='rows']//tbody/tr")
    statements = json.loads(data)["statements"] if rows else []
    for row in rows:
        claims = row.xpath(".//*[@data-s]")
        cited = {q["source"] for c in claims for q in statements[int(c.get("data-s"))]["quotes"]}
        claims[0].tail = "".join(f" [{number}]" for number in sorted(cited))
        # Such a cell says of itself that it has no value, or none that holds.
        for cell in row.xpath("td[@class='absent']"):
            cell.clear()
