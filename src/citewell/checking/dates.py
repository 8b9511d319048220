"""Dates in their usual spellings. A bare year is read as a number, by `figures`."""

import re
from calendar import monthrange
from collections.abc import Iterator
from typing import NamedTuple

from citewell.checking.spellings import MONTHS


class Day(NamedTuple):
    """0 stands for a part that is not given."""

    year: int
    month: int
    day: int


_NAMES = sorted({spelling for name in MONTHS for spelling in (name.title(), name.upper())}, key=len)
_MONTH = rf"(?P<month>{'|'.join(reversed(_NAMES))})\b"
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?\b(?![.,:]\d|\s?%)"
_YEAR = r"(?P<year>[12]\d{3})(?!\d)"
_PATTERNS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        rf"{_YEAR} ?年 ?(?P<month>\d\d?) ?月(?: ?(?P<day>\d\d?) ?[日号])?",
        r"(?<!\d)(?P<month>\d\d?)月(?:(?P<day>\d\d?)[日号])?",
        rf"\b{_YEAR}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?:T[\d:.+Z-]+\b|(?!\d))",
        rf"(?<![\d.])(?P<either>\d\d?)(?P<sign>[-/.])(?P<or>\d\d?)(?P=sign){_YEAR}",
        rf"(?<![\d.,])(?<![A-Z]-)\b{_DAY}\.?[ -](?:of )?{_MONTH}(?! \d\d?\b)(?:\.?,?[ -]{_YEAR})?",
        rf"\b{_MONTH}\.? (?:the )?{_DAY}(?:,? {_YEAR})?",
        rf"\b{_MONTH}\.?,? (?:of )?{_YEAR}",
        # Alone, a month needs a word before it, or "May" and "April Jones" would count.
        rf"(?:(?<=\b[Ii]n )|(?<=\b[Bb]y )|(?<=nce )|(?<=til )|(?<=ast )|(?<=ate )|(?<=rly )"
        rf"|(?<=rom )|(?<=\bto )|(?<=and )|(?<=his )|(?<=ext )|(?<=\bof )){_MONTH}(?! [A-Z])",
    )
]
_OTHER_DAY = _DAY.replace("<day>", "<other>")
_UNTIL = r"(?: ?[-–] ?| to | and )"
# "5-7 March 2019" and "March 5-7, 2019": one end has the month, and both have the year.
_RANGES = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        rf"(?<![\d.,-])\b(?P<first>{_OTHER_DAY})(?:[-–]| ?– ?)"
        rf"(?P<last>{_DAY} {_MONTH}(?:,? {_YEAR})?)",
        rf"\b(?P<first>{_MONTH}\.? {_OTHER_DAY}){_UNTIL}(?P<last>{_DAY},? {_YEAR})",
    )
]
_YEAR_AND_MONTH = re.compile(r"(?<![\w-])((?:19|20)\d\d)-(0[1-9]|1[0-2])(?![\w-])", re.ASCII)


def _exists(day: Day) -> bool:
    return 1 <= day.month <= 12 and day.day <= monthrange(day.year or 2000, day.month)[1]


def find(text: str) -> Iterator[tuple[int, int, tuple[Day, ...]]]:
    """Each date's span and readings: 03/04/2020 has two. Spans may overlap, the surest first."""
    for match in (match for pattern in _RANGES for match in pattern.finditer(text)):
        year, month = int(match["year"] or 0), MONTHS[match["month"].lower()]
        first, last = Day(year, month, int(match["other"])), Day(year, month, int(match["day"]))
        if first < last and _exists(last):
            yield *match.span("first"), (first,)
            yield *match.span("last"), (last,)
    for match in _YEAR_AND_MONTH.finditer(text):
        year, month = int(match[1]), int(match[2])
        if month <= year % 100:  # 2010-11 is more often two years
            yield *match.span(), (Day(year, month, 0),)
    for pattern in _PATTERNS:
        for match in pattern.finditer(text):
            parts = match.groupdict()
            year = int(parts.get("year") or 0)
            if "either" in parts:
                one, other = int(parts["either"]), int(parts["or"])
                days = [Day(year, other, one), Day(year, one, other)]
            else:
                month = MONTHS.get(parts["month"].lower()) or int(parts["month"])
                days = [Day(year, month, int(parts.get("day") or 0))]
            if valid := tuple(filter(_exists, days)):
                yield match.start(), match.end(), valid
