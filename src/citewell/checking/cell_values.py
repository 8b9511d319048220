"""Whether a figure in a sentence has a cell's value: its digits, scale, unit and sign."""

import math
import re
from dataclasses import replace
from typing import Literal

from citewell.checking import cells, figures, units
from citewell.checking.labels import own_label, without_asides
from citewell.checking.mentions import Mention
from citewell.checking.units import PERCENT
from citewell.domain.documents import TableCell

# The last three say that the digits agree, and what does not.
Match = Literal["equal", "different", "scale", "unit", "sign"]

_GOOD = re.compile(
    r"(?i)\b(?:income(?! tax)|profits?|earn(?:ings|ed)|gains?|provided|generated|margin|surplus"
    r"|inflows?|returns?|equity|cash flows?|growth|EBITD?A?|EPS)\b"
)
_BAD = re.compile(
    r"(?i)\b(?:loss(?:es)?|lost|used|deficit|outflows?|negative|minus|expenses?|costs?|charges?"
    r"|declin\w+|decreas\w+|purchases?|payments?|paid|less|non-?controlling)\b"
)
_LOSS = re.compile(r"(?i)\b(?:loss|lost|used|deficit|outflow|negative|minus)\b")
_IS_LOSS = re.compile(r"(?i)\b(?:loss(?! carr)|used|deficit|outflow)\b")
_PERCENT = re.compile(r"(?i)%|\bper ?cent")
_RELATIVE = re.compile(r"(?i)%|\b(?:per ?cent\w*|change|growth|margin|rates?|ratio|share|yield)\b")
_SCALE_WORD = re.compile(r"(?i)(?<![\d.,])(?<!\d )(thousand|million|billion|bn|mn|000)s?\b")
_WORTH = {"thousand": 10**3, "000": 10**3, "million": 10**6, "mn": 10**6}


def compare(mention: Mention, sentence: str, cell: TableCell) -> Match:
    claimed, number = mention.figure, float(cell.number)
    unit = units.named(cell.unit)
    convertible = claimed.unit and unit and unit.dimension not in ("money", "percent")
    near = (_near(value, number * cell.scale) for value in claimed.values)
    if not convertible and not any(near) and not (claimed.unit and claimed.unit.size != 1):
        return "different"
    if claimed.unit is None and unit == PERCENT and _PERCENT.search(sentence):
        claimed = replace(claimed, unit=PERCENT)
    relative = _RELATIVE.search(f"{cell.row} {cell.column}") or _PERCENT.search(cell.caption)
    if claimed.unit == PERCENT and not unit and relative:
        cell = cell._replace(unit="%", scale=1)
    size = replace(claimed, values=tuple(map(abs, claimed.values)))
    cell_size = cell._replace(number=cell.number.lstrip("-"))
    # A sentence or a report's table may give the scale once, for all of its figures.
    shared = figures.stated_scale(sentence) if claimed.step <= 1 else 1
    if shared == 1 and claimed.step <= 1 and (word := _SCALE_WORD.search(sentence)):
        shared = _WORTH.get(word[1].lower(), 10**9)
    if shared > 1 and cell.scale > 1:
        scaled = tuple(value * shared for value in size.values[:1])
        size = replace(size, values=scaled, step=size.step * shared)
    if cells.equals(size, cell_size):
        return "equal" if _same_sign(mention, cell) else "sign"
    if cells.equals(replace(size, unit=None), cell_size._replace(unit="")):
        return "unit"
    others = (cell_size._replace(scale=1000**power) for power in range(4))
    exact = (other for other in others if size.step <= cells.figure_of(other).step * 1.001)
    return "scale" if any(cells.equals(size, other) for other in exact) else "different"


def as_claimed(mention: Mention, cell: TableCell) -> str:
    """The cell's figure, without a minus sign for which the sentence has a word such as "loss"."""
    if mention.figure.values[0] > 0 and _same_sign(mention, cell):
        said = without_asides(mention.words)
        if _BAD.search(said) or (mention.role == "by" and mention.direction):
            cell = cell._replace(number=cell.number.lstrip("-"))
    # A table prints its currency only in some rows.
    stated, currency = cells.figure_of(cell).text, re.search("[$€£¥]", mention.figure.text)
    return re.sub(r"^-?", rf"\g<0>{currency[0]}", stated) if currency and not cell.unit else stated


def _near(one: float, other: float) -> bool:
    """Roughly the same at some scale. It spares most cells the exact comparison."""
    if not one or not other:
        return one == other
    return not 0.2 < math.log10(abs(one / other)) % 3 < 2.8


def _same_sign(mention: Mention, cell: TableCell) -> bool:
    """A cost is often printed in brackets and rightly given without them. A result is not."""
    claimed, stated = mention.figure.values[0], float(cell.number)
    label, said = without_asides(own_label(cell.row)), without_asides(mention.words)
    if not stated:
        return True
    if mention.role == "by" and mention.direction:
        falls = re.search(r"(?i)declin|decreas|reduc", without_asides(f"{label} {cell.column}"))
        grows = re.search(r"(?i)increas|growth", f"{label} {cell.column}")
        return (stated < 0 or bool(falls and not grows)) == (mention.direction < 0)
    is_loss = bool(_IS_LOSS.search(label)) and not _GOOD.search(own_label(cell.row))
    if claimed < 0:
        return stated < 0 or is_loss
    says_good = bool(_GOOD.search(said)) and not _BAD.search(said)
    # Under "(Gain) loss on sale", the brackets mark the gain.
    if (
        _GOOD.search(own_label(cell.row))
        and not _GOOD.search(label)
        and "(gain" in cell.row.lower()
    ):
        return (stated < 0) == says_good or not (says_good or _LOSS.search(said))
    if stated < 0 or is_loss:
        return not says_good
    return not (_LOSS.search(said) and not _LOSS.search(label) and _GOOD.search(label))
