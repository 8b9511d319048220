"""Optical character recognition: from the picture of a page to its words and their places.

RapidOCR's models come in its wheel, so nothing is downloaded. `scans` says when this is called.
"""

import math
import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from statistics import median
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from rapidocr import RapidOCR
from rapidocr.ch_ppocr_rec import TextRecInput
from rapidocr.utils.process_img import get_rotate_crop_image

from citewell.domain.threads import cores

Pixels = NDArray[Any]

_FINDING_PIXELS = 1_300_000  # lines are found on a smaller copy, and read on the whole picture
_LINE_HEIGHT = 48  # pixels, as the recogniser was trained
# Time goes by a line's width. Prose reads as well when narrowed so far, and worse beyond it.
_NARROWED = 0.8
_SURE = 0.97
_LEGIBLE = 0.5
_WORD = re.compile(r"\S+")


class Phrase(NamedTuple):
    """Words that stand together on one line. Places are in pixels, from the top left."""

    text: str
    left: float
    right: float
    middle: float
    height: float
    words: list[tuple[str, float, float]]  # each with its left and right


class _Reading(NamedTuple):
    text: str
    score: float
    places: list[float]  # of each character other than a space, as a share of the line's width


@cache
def _models() -> tuple[Any, Any]:
    engine: Any = RapidOCR(
        params={
            "Global.log_level": "critical",
            # Lines are read side by side, which uses the cores better than splitting each line.
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
            "Det.limit_side_len": 32,
            "Det.max_candidates": 3000,
            "Rec.rec_img_shape": [3, _LINE_HEIGHT, 2 * _LINE_HEIGHT],
        }
    )
    return engine._load_det_model(), engine._load_rec_model()


def recognise(picture: Pixels) -> tuple[list[Phrase], int]:
    """The phrases on a page, turned upright and straightened, and the height that it then has."""
    boxes = _boxes(picture)
    if sum(_width(box) for box in boxes) < sum(_height(box) for box in boxes):
        picture = cv2.rotate(picture, cv2.ROTATE_90_CLOCKWISE)
        boxes = _boxes(picture)
    if _is_upside_down(picture, boxes):
        picture = cv2.rotate(picture, cv2.ROTATE_180)
        corner = np.array(picture.shape[1::-1], dtype=np.float32)
        boxes = [np.roll(corner - box, 2, axis=0) for box in boxes]
    with ThreadPoolExecutor(min(cores(), 8)) as threads:
        readings = list(threads.map(lambda box: _read(_crop(picture, box)), boxes))
    slopes = [math.atan2(*(box[1] - box[0])[::-1]) for box in sorted(boxes, key=_width)[-15:]]
    cos, sin = (turn(median(slopes or [0.0])) for turn in (math.cos, math.sin))
    phrases = [
        _phrase(reading, box @ np.array([[cos, -sin], [sin, cos]]))
        for box, reading in zip(boxes, readings, strict=True)
        if reading.text and reading.score >= _LEGIBLE
    ]
    return phrases, picture.shape[0]


def _boxes(picture: Pixels) -> list[Pixels]:
    """The corners of each line, clockwise from the top left."""
    scale = min(1.0, math.sqrt(_FINDING_PIXELS / (picture.shape[0] * picture.shape[1])))
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    found = _models()[0](small).boxes
    return [] if found is None else [(box / scale).astype(np.float32) for box in found]


def _width(box: Pixels) -> float:
    return float(np.linalg.norm(box[1] - box[0]))


def _height(box: Pixels) -> float:
    return float(np.linalg.norm(box[3] - box[0]))


def _crop(picture: Pixels, box: Pixels) -> Pixels:
    line: Pixels = get_rotate_crop_image(picture, box.copy())
    # The library lays a tall box on its side, but a lone digit is as tall and stands upright.
    return np.rot90(line, -1) if 1.5 <= _height(box) / _width(box) < 3 else line


def _is_upside_down(picture: Pixels, boxes: list[Pixels]) -> bool:
    widest = (_crop(picture, box) for box in sorted(boxes, key=_width)[-3:])
    samples = [line[:, : 8 * line.shape[0]] for line in widest]
    upright = sum(_read_at(sample, 1).score for sample in samples)
    return upright < _SURE * len(samples) and upright < sum(
        _read_at(np.rot90(sample, 2), 1).score for sample in samples
    )


def _read(line: Pixels) -> _Reading:
    if line.shape[1] > 12 * line.shape[0] and (quick := _read_at(line, _NARROWED)).score >= _SURE:
        return quick
    return _read_at(line, 1)


def _read_at(line: Pixels, narrowed: float) -> _Reading:
    width = max(1, round(narrowed * _LINE_HEIGHT * line.shape[1] / line.shape[0]))
    sized = cv2.resize(np.ascontiguousarray(line), (width, _LINE_HEIGHT))
    result = _models()[1](TextRecInput(img=sized, return_word_box=True))
    found = result.word_results[0]
    places = [(column + 0.5) / found.line_txt_len for word in found.word_cols for column in word]
    return _Reading(result.txts[0].strip(), result.scores[0], places)


def _phrase(reading: _Reading, box: Pixels) -> Phrase:
    left, width, height = float(box[0, 0] + box[3, 0]) / 2, _width(box), _height(box)
    words, at, reach = [], 0, height / 6  # a character's place is its middle
    for word in _WORD.findall(reading.text):
        first, last = reading.places[at], reading.places[at + len(word) - 1]
        words.append((word, left + first * width - reach, left + min(last, 1) * width + reach))
        at += len(word)
    return Phrase(reading.text, words[0][1], words[-1][2], float(box[:, 1].mean()), height, words)


def looks_like_writing(grey: Pixels) -> bool:
    """True of many letter-sized marks in rows, on a plain ground. It loads no model."""
    if np.median(grey) < 100:  # light on dark
        grey = 255 - grey
    ground = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((15, 15), np.uint8))
    depth = cv2.subtract(ground, grey)
    if np.mean(depth < 20) < 0.6:
        return False
    marks = cv2.connectedComponentsWithStats((depth > 50).astype(np.uint8))[2][1:, :4]
    marks = marks[(marks[:, 3] >= 4) & (marks[:, 3] <= 80) & (marks[:, 2] <= 8 * marks[:, 3])]
    # Either way up, since a page may lie on its side.
    return max(_in_rows(marks), _in_rows(marks[:, [1, 0, 3, 2]])) >= max(16, len(marks) / 4)


def _in_rows(marks: Pixels) -> int:
    """How many marks have a close neighbour to their right, on the same baseline."""
    left, top, width, height = marks[np.lexsort((marks[:, 0], (marks[:, 1] + marks[:, 3]) // 3))].T
    gap = left[1:] - (left + width)[:-1]
    level = abs(np.diff(top + height)) < 3
    return int(np.sum(level & (gap >= -1) & (gap <= height[:-1])))
