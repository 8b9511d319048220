"""A PDF report with its links.

The PDF reader reorders and joins lines, and knows nothing of links. So links, raised numbers and
the starts of entries are found on the page, and then looked up in its text by the words nearby.
"""

import ctypes
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2
from pypdfium2 import raw

from citewell.domain.documents import Document, Inline
from citewell.jobs.audit import addresses, html, marks, own_exports, own_pdf, tagged_pdf
from citewell.jobs.audit.limits import MAX_CHARACTERS, MAX_LINKS, MAX_PAGES, require_within
from citewell.reading import pdf
from citewell.reading.markup import Part

CONTEXT = 16  # characters on either side by which a place is recognised

_NUMBERS = re.compile(r"\d{1,4}(?:[,–-] ?\d{1,4}){0,50}")
_LINE_START = re.compile(r"^(?:\[\^?\d|【\d|\d{1,4}[.)]?\s|https?://)", re.MULTILINE)
# What follows a line break belongs to the URL before it if no word would look like that.
_REST_OF_URL = re.compile(r"[\r\n]+(?!https?:|\d+[.)]\s|\[)(?=\S{0,200}?\w[/_=&%.-]\w)\S+")
_STOP_AND_CITATION = re.compile(rf"[.。] ?[\[{marks.RAISED}]\d")
_IGNORED = re.compile(r"[\s\-\xad\ufffe\x02]")


def read(data: bytes) -> Document:
    document = pdf.read(data, as_printed=True).finish("", "")
    require_within(len(document.page_starts), MAX_PAGES, "pages")
    require_within(len(document.text), MAX_CHARACTERS, "characters")
    inlines, end = [], len(document.text) + 1
    with closing(pypdfium2.PdfDocument(data)) as file:
        for number in range(len(file)):
            with closing(file[number]) as page, closing(page.get_textpage()) as chars:
                text = text_of(chars)
                places = _Places(text, document, number)
                for found in _find(file, page, chars, text):
                    if span := places.locate(found.start, found.end):
                        last = span[0] if found.kind == "line" else span[1] + 1
                        inlines.append(found._replace(start=span[0], end=last))
                    elif found.kind == "link":  # on a picture, it is still a reference
                        inlines.append(found._replace(start=end, end=end))
    return document.model_copy(update={"inlines": inlines})


def read_tagged(data: bytes) -> Document | None:
    """None unless citewell made the file, and gave it tags."""
    try:
        file = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError:
        return None  # `read` names the cause
    with closing(file):
        if file.get_metadata_value("Keywords") != own_exports.MAKER:
            return None
        require_within(len(file), MAX_PAGES, "pages")
        page = tagged_pdf.as_html(file)
    return html.read(page) if page else None


def mended(parts: list[Part], document: Document, data: bytes) -> list[Part]:
    """Undo what the page's layout made the reader get wrong. `parts` are the marked blocks."""
    # Large type is a heading to the reader unless it ends in a stop, which a citation hides.
    parts = [
        p._replace(kind="paragraph")
        if p.kind == "heading" and _STOP_AND_CITATION.search(p.text)
        else p
        for p in parts
    ]
    with closing(pypdfium2.PdfDocument(data)) as file:
        if file.get_metadata_value("Keywords") != own_exports.MAKER:
            return parts
    starts = [block.start for block in document.blocks]
    tops = {bisect_left(starts, start) for start in document.page_starts}
    return [*own_pdf.mended(parts[: len(starts)], tops), *parts[len(starts) :]]


def text_of(chars: Any) -> str:
    """One character for each of PDFium's, so that offsets are its indexes."""
    codes = (raw.FPDFText_GetUnicode(chars, at) for at in range(chars.count_chars()))
    return "".join(chr(min(code, 0x10FFFF)) for code in codes)


def _find(file: Any, page: Any, chars: Any, text: str) -> Iterator[Inline]:
    """By their offsets in the page's own text."""
    raised = [number for number in _NUMBERS.finditer(text) if _is_raised(chars, text, number)]
    # PDFium may give a raised number a line of its own, but it is no entry unless it opens one.
    inside = {number.start() for number in raised if _follows_on_line(chars, text, number.start())}
    starts = {line.start() for line in _LINE_START.finditer(text)}
    starts |= {number.start() for number in raised}
    for start in sorted(starts - inside):
        yield Inline("line", start, start + 1)
    links = _annotations(file, page, chars, text)
    linked = {at for start, end, _ in links for at in range(start, end)}
    links += [link for link in _wrapped_urls(text) if link[0] not in linked]
    for start, end, target in links:
        yield Inline("link", start, end, target)
    for number in raised:
        yield Inline("raised", *number.span())


def _annotations(file: Any, page: Any, chars: Any, text: str) -> list[tuple[int, int, str]]:
    """The stretches under the page's links. A link that runs over two lines is one stretch."""
    areas = list(_link_areas(file, page))
    if not areas:
        return []
    boxes = ((at, chars.get_charbox(at)) for at, sign in enumerate(text) if not sign.isspace())
    centres = sorted(((box[1] + box[3]) / 2, (box[0] + box[2]) / 2, at) for at, box in boxes)
    stretches = []
    for (left, bottom, right, top), target in areas:
        band = centres[bisect_left(centres, (bottom,)) : bisect_left(centres, (top,))]
        under = [at for _, x, at in band if left <= x <= right]
        stretches.append((min(under, default=0), max(under, default=-1) + 1, target))
    joined: list[tuple[int, int, str]] = []
    for start, end, target in sorted(stretches):
        if joined and joined[-1][2] == target and not _squeezed(text[joined[-1][1] : start]):
            start = joined.pop()[0]
        joined.append((start, end, target))
    return joined


def _link_areas(file: Any, page: Any) -> Iterator[tuple[tuple[float, ...], str]]:
    position, link, area = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
        require_within(position.value, MAX_LINKS, "links")
        action = raw.FPDFLink_GetAction(link)
        size = raw.FPDFAction_GetURIPath(file, action, None, 0) if action else 0
        if size and raw.FPDFLink_GetAnnotRect(link, area):
            buffer = ctypes.create_string_buffer(size)
            raw.FPDFAction_GetURIPath(file, action, buffer, size)
            if addresses.of_link(target := buffer.value.decode(errors="replace")):
                left, right = sorted((area.left, area.right))
                bottom, top = sorted((area.bottom, area.top))
                yield (left, bottom, right, top), target


def _wrapped_urls(text: str) -> Iterator[tuple[int, int, str]]:
    end = 0
    while url := addresses.BARE_URL.search(text, end):
        end = url.end()
        while rest := _REST_OF_URL.match(text, end):
            end = rest.end()
        if end > url.end():
            whole = text[url.start() : end].rstrip(addresses.TRAILING)
            target = re.sub("[\ufffe\x02]", "-", "".join(whole.split()))
            yield url.start(), url.start() + len(whole), target


def _is_raised(chars: Any, text: str, number: re.Match[str]) -> bool:
    """True of digits that are small and high beside the type before or after them."""
    _, bottom, _, top = chars.get_charbox(number.start(), loose=True)
    for at in (_neighbour(text, number.start(), -1), _neighbour(text, number.end() - 1, 1)):
        if at is not None:
            _, low, _, high = chars.get_charbox(at, loose=True)
            height = high - low
            if top - bottom < 0.85 * height and low + 0.25 * height < bottom < high:
                return True
    return False


def _follows_on_line(chars: Any, text: str, start: int) -> bool:
    at = _neighbour(text, start, -1)
    if at is None:
        return False
    left, low, _, high = chars.get_charbox(at, loose=True)
    own_left, bottom, _, _ = chars.get_charbox(start, loose=True)
    return bool(left < own_left and low < bottom < high)


def _neighbour(text: str, at: int, step: int) -> int | None:
    nearby = range(at + step, at + 5 * step, step)
    return next((i for i in nearby if 0 <= i < len(text) and not text[i].isspace()), None)


def _squeezed(text: str) -> str:
    """Without what the reader changes when it joins lines."""
    return _IGNORED.sub("", unicodedata.normalize("NFKD", text))


class _Places:
    """Finds a stretch of a page's own text in what the reader made of that page."""

    def __init__(self, text: str, document: Document, page: int) -> None:
        self._text = text
        first, last = [*document.page_starts, len(document.text)][page : page + 2]
        pieces = [(at, _squeezed(document.text[at])) for at in range(first, last)]
        self._read = "".join(piece for _, piece in pieces)
        self._offsets = [at for at, piece in pieces for _ in piece]
        self._cursor = 0

    def locate(self, start: int, end: int) -> tuple[int, int] | None:
        """The offsets in the document of the stretch's first and last character."""
        label = _squeezed(self._text[start:end])
        before = _squeezed(self._text[max(start - 2 * CONTEXT, 0) : start])[-CONTEXT:]
        after = _squeezed(self._text[end : end + 2 * CONTEXT])[:CONTEXT]
        for left, right in ((before, after), (before, ""), ("", after), ("", "")):
            wanted = left + label + right
            if not label or len(wanted) < CONTEXT / 2:
                continue
            # The same words may recur, and stretches of one kind are asked for in order.
            at = self._read.find(wanted, self._cursor)
            if at >= 0 or (at := self._read.find(wanted)) >= 0:
                self._cursor = at + 1
                at += len(left)
                return self._offsets[at], self._offsets[at + len(label) - 1]
        return None
