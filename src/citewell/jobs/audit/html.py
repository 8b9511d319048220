"""An HTML report with its links, and with the numbers that a browser would show."""

import re

from lxml.etree import _Element as Element

from citewell.domain.documents import Document
from citewell.jobs.audit import own_exports
from citewell.reading import markup
from citewell.reading.draft import Draft

_NOTE_NUMBER = re.compile(r"[\[(]?(\d{1,4})[\])]?")
_OPENING_NUMBER = re.compile(r"\W{0,3}\d")
_CLOSING_CITATION = re.compile(r"(\[\d{1,4}\])(?: p\. \d+)?$")
_BACK_LINK = re.compile(r"[\s↩↑^\ufe0e\ufe0f]*")
_NOTES = ("li", "p", "div", "aside", "dd")


def read(source: str) -> Document:
    return drafted(source).finish("", "")


def drafted(source: str) -> Draft:
    root, draft = markup.load(source), Draft()
    own_exports.keep_report(root)
    _cite_throughout_quotations(root)
    _number_items(root)
    _resolve_inner_links(root)
    for part in markup.parts(root, inline=True):
        draft.add(part.kind, part.text, part.level)
    return draft


def _append(element: Element, text: str) -> None:
    if len(element):
        element[-1].tail = (element[-1].tail or "") + text
    else:
        element.text = (element.text or "") + text


def _prefix(block: Element, label: str) -> None:
    while not (block.text or "").strip() and len(block) and block[0].tag in ("p", "div"):
        block = block[0]
    block.text = label + (block.text or "").lstrip()


def _number_items(root: Element) -> None:
    """Write out the numbers that a browser would show, since citations refer to them."""
    for listing in root.iter("ol"):
        number = _whole_number(listing.get("start"), 1)
        for item in listing.iterchildren("li"):
            number = _whole_number(item.get("value"), number)
            _prefix(item, f"{number}. ")
            number += 1


def _whole_number(value: str | None, default: int) -> int:
    return int(value) if value and value.isdecimal() and len(value) < 10 else default


def _resolve_inner_links(root: Element) -> None:
    """A number that links to a note becomes `[n]`, and the note gets that number if it has none."""
    ahead = {name: element for element in root.iter() if (name := element.get("id"))}
    for element in list(root.iter()):
        ahead.pop(element.get("id", ""), None)
        target = element.get("href", "")
        if element.tag != "a" or not target.startswith("#"):
            continue
        label = markup.text_of(element).strip()
        if number := _NOTE_NUMBER.fullmatch(label):
            note = ahead.pop(target[1:], None)
            if note is not None and note.tag not in _NOTES and note.tag not in ("a", "span"):
                continue  # the number of a section, figure or table
            _replace_content(element, f"[{number[1]}]")
            if note is not None and not _OPENING_NUMBER.match(markup.text_of(note).lstrip()):
                _prefix(note, f"[{number[1]}]: " if note.tag in _NOTES else "")
        elif _BACK_LINK.fullmatch(label):
            _replace_content(element, "")


def _replace_content(element: Element, text: str) -> None:
    del element[:]
    element.text = text


def _cite_throughout_quotations(root: Element) -> None:
    """The citation that closes a block quotation holds for each of its paragraphs."""
    for quotation in root.xpath("//blockquote[not(ancestor::blockquote)]"):
        if closing := _CLOSING_CITATION.search(markup.text_of(quotation).rstrip()[-40:]):
            for block in quotation.xpath(".//p | .//li[not(p)]"):
                if "]" not in markup.text_of(block).rstrip()[-12:]:
                    _append(block, f" {closing[1]}")
