"""How a sentence uses each of its figures: for what, for when, and as a level or as a change."""

import re
from itertools import pairwise
from typing import Literal, NamedTuple

from citewell.checking import polarity
from citewell.checking.figures import Figure
from citewell.checking.units import HALF_YEAR, QUARTER
from citewell.checking.wording import Wording

Role = Literal["", "by", "to", "from"]

# Where the words of one figure end and those of the next begin, the surest first.
_BOUNDARIES = [
    re.compile(pattern)
    for pattern in (
        ";",
        r",? (?:while|whereas|but|versus|vs\.?|against|compared)\b|, (?:and|up|down|with|or)\b",
        ",",
        r" (?:and|or|to|from|up|down|on|with)\b| \(",
    )
]
# "Made up 5%" is a share, and no rise.
_MOVE = rf"(?<!ade )(?<!ake )(?<!kes )(?<!ook )(?<!aking )(?:{'|'.join(polarity.MOVEMENTS)})"
_BY = re.compile(rf"\b{_MOVE}(?: (?:just|only|\w+ly))?(?: of)? $|\b{_MOVE}\b[^.;]* by $", re.I)
_CHANGE_AFTER = re.compile(r" (?:increase|decrease|rise|decline|drop|growth|higher|lower)\b")
_END_POINT = re.compile(rf"\b{_MOVE}\b[^;]*? ((?<!compared )(?<! up )to|from) $", re.IGNORECASE)
_EARLIER = re.compile(r"\b(?:(?:prior|previous|preceding) (?:fiscal )?year|year (?:earlier|ago))")
_BASELINE = re.compile(
    r"\b(?:from|since|over|than|versus|vs\.?|compared (?:with|to)) (?:fiscal (?:year )?|FY ?)?$"
)
# In "5, against 4 in 2020", the 5 is of any year but that one.
_COMPARED = re.compile(
    r",? (?:against|versus|vs\.?|compared (?:with|to)|(?:up|down) from)"
    r" (?:about |around |roughly )?\D{0,3}\d[\d.,]*%?(?: \w+){0,2} (?:in|for|at|during) "
)


class Mention(NamedTuple):
    figure: Figure
    words: str  # the part of the sentence that belongs to it
    periods: list[Figure]  # the dates and quarters that it is given for
    role: Role
    direction: int  # 1 if it is said to have risen, -1 if fallen
    earlier: bool  # it is of some time before `periods`, as in "up from 5"


def is_period(figure: Figure) -> bool:
    return bool(figure.days) or figure.unit in (QUARTER, HALF_YEAR)


def is_amount(figure: Figure) -> bool:
    if figure.text == "000":  # a scale, as in "Sales (000 units)"
        return False
    return figure.kind == "number" and not (is_period(figure) or figure.soft or figure.in_name)


def role(sentence: Wording, figure: Figure) -> Role:
    """ "Rose by 5", "rose to 5" or "rose from 5"."""
    before = sentence.text[max(figure.start - 160, 0) : figure.start]
    if _BY.search(before) or _CHANGE_AFTER.match(sentence.text, figure.end):
        return "by"
    if not (point := _END_POINT.search(before)):
        return ""
    if point[1].lower() == "from":
        return "from"
    # "Rose by 10 to 20%" may be a range.
    low = next((f for f in sentence.figures if f.end == figure.start - len(" to ")), None)
    return "" if low and low.unit == figure.unit and role(sentence, low) == "by" else "to"


def mentions(sentence: Wording) -> list[Mention]:
    text, amounts = sentence.text, list(filter(is_amount, sentence.figures))
    if not amounts:
        return []
    periods = [
        figure
        for figure in filter(is_period, sentence.figures)
        if not _BASELINE.search(text, max(figure.start - 30, 0), figure.start)
    ]
    edges = [0, *(_boundary(sentence, *pair) for pair in pairwise(amounts)), len(text)]
    parts = [text[start:end] for start, end in pairwise(edges)]
    dated = [[p for p in periods if start <= p.start < end] for start, end in pairwise(edges)]
    if (listed := sum(a.end <= text.rfind("respectively") for a in amounts)) > 1:
        end = edges[listed]
        shared = [period for period in periods if period.start < end]
        days = [period for period in shared if period.days]
        items = re.split(", and |, | and ", text[: amounts[0].start])[-listed:]
        parts[:listed], dated[:listed] = [text[:end]] * listed, [shared] * listed
        if len(days) == listed:
            dated[:listed] = [[day, *(p for p in shared if not p.days)] for day in days]
        elif len(items) == listed:
            parts[:listed] = items
    found: list[Mention] = []
    for at, (figure, words, own) in enumerate(zip(amounts, parts, dated, strict=True)):
        used = role(sentence, figure)
        later = zip(parts[at + 1 :], dated[at + 1 :], strict=True)
        around = [*reversed(dated[:at]), *(d for part, d in later if not _COMPARED.match(part))]
        if not own and used in ("to", "from"):
            # In "A rose to 5 in 2021 from 4 in 2020, and B to 3 from 2", B has A's years.
            alike = [m.periods for m in found if m.role == used and not m.earlier]
            own = alike[-1] if alike else own
        has_day = any(period.days for period in own)
        shared = [] if has_day else next((d for d in around if any(p.days for p in d)), [])
        if own and not has_day:
            shared = [period for period in shared if period.days]
        moves = [polarity.MOVEMENTS.get(word.lower(), 0) for word in re.findall(r"\w+", words)]
        direction = next(filter(None, reversed(moves)), found[-1].direction if found else 0)
        earlier = (
            not own and used != "by" and (used == "from" or bool(at and _EARLIER.search(words)))
        )
        found.append(Mention(figure, words, [*own, *shared], used, direction, earlier))
    return found


def _boundary(sentence: Wording, one: Figure, other: Figure) -> int:
    for pattern in _BOUNDARIES:
        for match in pattern.finditer(sentence.text, one.end, other.start):
            if not any(f.start <= match.start() < f.end for f in sentence.figures):
                return match.start()
    return one.end
