"""A picture of one page of a PDF, with some of its words highlighted."""

import io
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing
from difflib import SequenceMatcher
from typing import Any

import pypdfium2
from pydantic import BaseModel, ConfigDict

from citewell.reading import pdf_marks, pdf_page
from citewell.reading.cells import Box

LONGER_SIDE = 1600  # pixels
MARKER = (255, 232, 120)
# In letters and digits. A shorter stretch that the page shares with the words may be chance.
SHORTEST_MATCH = 12


class Highlight(BaseModel):
    page: int  # from 1
    boxes: list[Box] = []  # of cells
    words: str = ""
    # The text around the words, which tells one place that has them from another.
    before: str = ""
    after: str = ""


class Picture(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    png: bytes
    marked: tuple[float, float] | None  # from its top to its bottom, as shares of the height


def draw(data: bytes, request: str) -> Picture:
    """Runs in a reader's process. `request` is a `Highlight` as JSON."""
    from PIL import Image, ImageChops, ImageDraw

    wanted = Highlight.model_validate_json(request)
    with (
        closing(pypdfium2.PdfDocument(data)) as pdf,
        closing(pdf_marks.page_of(pdf, wanted.page - 1)) as page,
    ):
        bitmap = page.render(scale=LONGER_SIDE / max(page.get_size()))
        place, image = bitmap.get_posconv(page).to_bitmap, bitmap.to_pil().convert("RGB")
        corners = [
            (place(left, bottom), place(right, top))
            for left, bottom, right, top in [*wanted.boxes, *_boxes_of_words(page, wanted)]
        ]
    marker = Image.new("RGB", image.size, "white")
    for (x0, y0), (x1, y1) in corners:
        area = min(x0, x1) - 2, min(y0, y1) - 3, max(x0, x1) + 2, max(y0, y1) + 3
        ImageDraw.Draw(marker).rectangle(area, MARKER)
    ImageChops.multiply(image, marker).save(out := io.BytesIO(), "PNG", compress_level=2)
    heights = [min(max(y / image.height, 0), 1) for pair in corners for _, y in pair]
    return Picture(png=out.getvalue(), marked=(min(heights), max(heights)) if heights else None)


def _boxes_of_words(page: Any, wanted: Highlight) -> Iterator[Box]:
    with closing(page.get_textpage()) as chars:
        for first, last in places(pdf_page.text_of(chars), wanted):
            for index in range(chars.count_rects(first, last - first + 1)):
                yield chars.get_rect(index)


def places(printed: str, wanted: Highlight) -> Iterator[tuple[int, int]]:
    """The first and last offset of each stretch of `printed` that has the words.

    Only letters and digits count, since a reader mends spaces, hyphens and ligatures.
    """
    offsets = [at for at, character in enumerate(printed) for _ in _letters(character)]
    page, before, words, after = map(_letters, (printed, wanted.before, wanted.words, wanted.after))
    start, end = len(before), len(before) + len(words)
    whole = before + words + after
    if words and (at := page.find(whole)) >= 0:
        matches: Sequence[tuple[int, int, int]] = [(0, at, len(whole))]
    else:
        matches = SequenceMatcher(None, whole, page, autojunk=False).get_matching_blocks()
    for own, at, size in matches:
        first, last = max(own, start), min(own + size, end) - 1
        if first <= last and size >= min(SHORTEST_MATCH, len(words)):
            yield offsets[at + first - own], offsets[at + last - own]


def _letters(text: str) -> str:
    plain = (unicodedata.normalize("NFKD", character).casefold() for character in text)
    return "".join(filter(str.isalnum, "".join(plain)))
