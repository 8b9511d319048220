"""Wikipedia's articles, whose tables and infoboxes a general article finder takes for clutter."""

from itertools import pairwise

from lxml import etree
from lxml.etree import _Element as Element

from citewell.reading import markup
from citewell.reading.draft import one_line

_CLUTTER = frozenset(
    (
        *("ambox", "catlinks", "hatnote", "metadata", "mw-editsection", "mw-references-wrap"),
        *("navbar", "navbox", "noprint", "reference", "references", "reflist", "sidebar"),
        *("sistersitebox", "sortkey", "toc", "vertical-navbox"),
    )
)
_IS_OUTPUT = "[contains(concat(' ', @class, ' '), ' mw-parser-output ')]"
_OUTPUT = f"//*{_IS_OUTPUT}"
_CONTENT = "/descendant::*/@id[.='mw-content-text']/.."
_HEADING = "/descendant::h1[@id='firstHeading']"


def is_wiki(root: Element) -> bool:
    """False for a page that only has a piece of an article pasted into it."""
    return bool(root.xpath(f"{_CONTENT} | {_HEADING} | /*/body{_IS_OUTPUT}"))


def title(root: Element) -> str:
    return one_line(root.xpath(f"string({_HEADING})"))


def article(root: Element) -> Element | None:
    """The article without footnotes and navigation, if there is one. The tree is changed."""
    # Badges above the article have the same class.
    found: list[Element] = root.xpath(_OUTPUT) or root.xpath(_CONTENT)
    if not found:
        return None
    body = max(found, key=lambda element: element.xpath("string-length()"))
    for formula in list(body.iterfind(".//img[@alt]")):
        if "mwe-math" in formula.get("class", ""):
            formula.tag, formula.text = "span", formula.attrib.pop("alt")
            formula.attrib.clear()
    for element in body.iterdescendants():
        if not _CLUTTER.isdisjoint(element.get("class", "").split()):
            element.tag = "clutter"
    etree.strip_elements(body, "clutter", "style", "script", "link", "img", with_tail=False)
    # Most names are links, and a row of them must not pass for a menu.
    etree.strip_tags(body, "a")
    for cell in body.iter("td"):
        for _, item in pairwise(cell.iter("li")):
            item.text = f"· {item.text or ''}"
    for box in list(body.iter("table")):
        if "infobox" in box.get("class", "").split():
            _unpack(box)
    return body


def _unpack(box: Element) -> None:
    """An infobox has a label in each row, and its first row is a title and names no column."""
    blocks, section = [], ""
    for row in box.xpath("tr | */tr"):
        cells = row.xpath("th | td")
        if row.find(".//table") is not None:
            row.tag = "div"
            blocks.append(row)
        elif [cell.tag for cell in cells] == ["th"]:
            section = one_line(" ".join(part.text for part in markup.parts(cells[0])))
        elif cells:
            if section and len(cells) == 2 and cells[0].tag == "th":
                cells[0].text = f"{section}, {cells[0].text or ''}"
            blocks.append(table := etree.Element("table"))
            table.append(row)
    captions = box.findall("caption")
    box.clear(keep_tail=True)
    box.tag = "div"
    box.extend([*captions, *blocks])
