"""Comments in a PDF: highlights with a note, appended to the original bytes as an update."""

import ctypes
import io
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import accumulate
from typing import Any

import pypdfium2
from pypdfium2 import raw

from citewell.domain.errors import UnreadableError
from citewell.jobs.audit.annotating.comments import AUTHOR, Comment
from citewell.jobs.audit.annotating.placing import places
from citewell.jobs.audit.pdf import text_of

Box = tuple[float, float, float, float]  # left, bottom, right, top

_RED, _AMBER = (255, 170, 170), (255, 225, 130)
_COLOURS = {"contradicted": _RED, "unsupported": _RED, "accepted": (190, 215, 255)}
_NOTE_SIZE = 20


def annotate(data: bytes, comments: Sequence[Comment]) -> tuple[bytes, list[Comment]]:
    with closing(pypdfium2.PdfDocument(data)) as file:
        texts = []
        for number in range(len(file)):
            with closing(file[number]) as page, closing(page.get_textpage()) as chars:
                texts.append(text_of(chars) + "\n")
        starts = [0, *accumulate(map(len, texts))]
        spans = places([comment.statement for comment in comments], "".join(texts))
        doubts = [(span, each) for span, each in zip(spans, comments, strict=True) if each.lines]
        for (start, end), comment in ((span, each) for span, each in doubts if span):
            for number in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
                own = range(len(texts[number]))[
                    max(start - starts[number], 0) : end - starts[number]
                ]
                with closing(file[number]) as page:
                    _highlight(page, [at for at in own if not texts[number][at].isspace()], comment)
        if unplaced := [comment for span, comment in doubts if not span]:
            with closing(file[0]) as page:
                _note(page, unplaced)
        written = io.BytesIO()
        file.save(written, flags=raw.FPDF_INCREMENTAL)
    return written.getvalue(), unplaced


def _highlight(page: Any, characters: Sequence[int], comment: Comment) -> None:
    with closing(page.get_textpage()) as chars:
        lines = _lines([chars.get_charbox(at, loose=True) for at in characters])
    if not lines:
        return
    colour = _COLOURS.get(comment.standing, _AMBER)
    with _annotation(page, raw.FPDF_ANNOT_HIGHLIGHT, _around(lines), colour, comment.lines) as mark:
        for left, bottom, right, top in lines:
            corners = raw.FS_QUADPOINTSF(left, top, right, top, left, bottom, right, bottom)
            _require(raw.FPDFAnnot_AppendAttachmentPoints(mark, corners))


def _note(page: Any, comments: Sequence[Comment]) -> None:
    left, _, _, top = page.get_bbox()
    box = (left + _NOTE_SIZE, top - 2 * _NOTE_SIZE, left + 2 * _NOTE_SIZE, top - _NOTE_SIZE)
    lines = [line for comment in comments for line in comment.unplaced()]
    with _annotation(page, raw.FPDF_ANNOT_TEXT, box, _AMBER, lines):
        pass


@contextmanager
def _annotation(
    page: Any, kind: int, box: Box, colour: tuple[int, int, int], lines: Sequence[str]
) -> Iterator[Any]:
    annotation = _require(raw.FPDFPage_CreateAnnot(page, kind))
    try:
        left, bottom, right, top = box
        _require(raw.FPDFAnnot_SetRect(annotation, raw.FS_RECTF(left, top, right, bottom)))
        _require(raw.FPDFAnnot_SetColor(annotation, raw.FPDFANNOT_COLORTYPE_Color, *colour, 255))
        _require(raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_PRINT))
        for key, value in ((b"T", AUTHOR), (b"Contents", "\n\n".join(lines))):
            wide = ctypes.create_string_buffer(f"{value}\0".encode("utf-16-le", "replace"))
            text = ctypes.cast(wide, raw.FPDF_WIDESTRING)
            _require(raw.FPDFAnnot_SetStringValue(annotation, key, text))
        yield annotation
    finally:
        raw.FPDFPage_CloseAnnot(annotation)


def _require(outcome: Any) -> Any:
    if not outcome:
        raise UnreadableError("a page takes no annotation; print it to a new PDF and check that")
    return outcome


def _lines(boxes: Sequence[Box]) -> list[Box]:
    """One box for each stretch of characters that stand side by side."""
    lines: list[Box] = []
    for box in boxes:
        if lines and min(box[3], lines[-1][3]) - max(box[1], lines[-1][1]) > (box[3] - box[1]) / 2:
            box = _around([lines.pop(), box])
        lines.append(box)
    return lines


def _around(boxes: Sequence[Box]) -> Box:
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    return min(lefts), min(bottoms), max(rights), max(tops)
