"""Finding the numbers and dates in a text, and telling whether two of them say the same."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from citewell.checking import dates, spellings
from citewell.checking.dates import Day
from citewell.checking.spellings import DECADE, HALF_YEAR, ORDINAL, PERCENT, QUARTER, TIMES, Unit

# How far rounding may move a value. 3.2 may become 3, but 1.4 may not become 1.
ROUNDING = 0.07
HEDGED_ROUNDING = 0.12  # after "about" and the like
ROUND_NUMBER = 0.01  # 1,500,000 for 1,498,000, but not 400 for 412
BOUND = 0.35  # "over 400" is honest of 412, and misleading of 900


@dataclass(frozen=True)
class Figure:
    start: int
    end: int
    text: str  # with its hedge, currency and unit
    kind: Literal["number", "date", "code"]  # a code, such as 3.11.2 or 14:30, has no size
    values: tuple[float, ...] = ()  # 1.500 has two readings
    unit: Unit | None = None
    step: float = 1.0  # the worth of the last digit written
    hedge: str = ""
    days: tuple[Day, ...] = ()
    soft: bool = False  # "one" or "first", which are often not counts

    @property
    def is_year(self) -> bool:
        return self.kind == "number" and bool(self.days)

    @property
    def in_digits(self) -> bool:
        return any(map(str.isdecimal, self.text))


def _any_of(names: Iterable[str]) -> str:
    ordered = sorted(names, key=lambda name: (-len(name), name))
    return "|".join(map(re.escape, ordered))


_END = r"(?![a-zà-ÿ\d])"
_SMALL, _SCALE = _any_of(spellings.SMALL), _any_of(spellings.SCALES)
_SIGNS = _any_of(name for name in spellings.CURRENCIES if len(name) <= 3 and name != "yen")
_DIGITS = (
    r"\d{1,3}(?:[\u00a0\u202f\u2009'’]\d{3}){1,6}(?:[.,]\d{1,9})?"
    r"|\d{1,3}(?:(?: \d{3}){1,3} 000|(?: \d00){1,4})(?!\d)"
    r"|\d{1,30}(?:[.,]\d{1,30}){0,8}|(?<![\w.])\.\d{1,9}"
)
_WORDS = (
    rf"(?:{_SMALL}|an?(?= (?:dozen|hundred|thousand|[mb]illion|trillion|decade)\b))"
    rf"(?:[ -](?:{_SMALL})\b| hundred\b(?: and(?= (?:{_SMALL})\b))?"
    rf"| thousand(?: and(?= (?:{_SMALL})\b(?![ -]\w+ (?:{_SCALE})| (?:{_SCALE})))"
    rf"|(?= (?:{_SMALL})\b))){{0,8}}\b"
)
_MINUS = r"(?:(?<![\w%)])[-−]|(?<![^ (])(?<![\d%] )–)"
_NUMBER = re.compile(
    rf"(?:(?P<debit>{_MINUS}(?=[$€£¥₹]))?(?<![a-z])(?P<sign>{_SIGNS}) ?)?"
    rf"(?:(?P<minus>{_MINUS}(?=\d))?(?<!\d)(?P<digits>{_DIGITS})|\b(?P<words>{_WORDS}))"
    rf"(?P<fraction>{_any_of(spellings.FRACTIONS)})?"
    rf"(?:(?:e|\s?[×x]\s?10\^)(?P<power>[-+−]?\d\d?){_END})?"
    rf"(?:(?P<place>st|nd|rd|th){_END}|(?P<decade>(?<=0)['’]?s){_END}"
    rf"|(?:[ -]?(?P<scale>{_SCALE}){_END}|(?P<letter>[kmbt]){_END}(?![²/]))?"
    rf"(?P<plus>\+)?(?:[ \u00a0\u202f-]?(?P<unit>{_any_of(spellings.UNITS)}){_END})?)",
    re.IGNORECASE,
)
_CODE = re.compile(r"(?<![\d.:])(?:\d{1,4}(?:\.\d{1,2})(?:\.\d{1,4}){1,2}|\d\d?:\d\d)(?!\d)")
_PART = re.compile(
    r"\b(?:(?P<count>a|one|two|three|four|nine)[ -](?P<part>third|quarter|fourth|fifth|sixth|tenth)"
    r"s?(?= of\b|[.,;]| (?:after|in|since|from|to|over|more|less|higher|lower)\b)"
    r"|(?<!first )(?<!second )(?<!and a )(?<!-)half(?= (?:of|the|their|its|as)\b|[.,;])"
    r"|(?P<million>half an? million))",
    re.IGNORECASE,
)
_RANK = re.compile(
    rf"\b(?:(?P<tens>twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety)-)?(?P<word>{_any_of(spellings.ORDINALS)})\b"
    rf"|\b(?P<multiple>{_any_of(spellings.MULTIPLES)})\b(?!-)",
    re.IGNORECASE,
)
_PLACE = r"first|second|third|fourth|1st|2nd|3rd|4th"
_PERIOD = re.compile(
    r"(?:\b|(?<=\d{4}))Q(?P<quarter>[1-4])(?!\d|\.\d)|\b(?P<before>[1-4])Q(?![a-z])"
    r"|\bH(?P<half>[12])(?= (?:of )?(?:FY ?|['’])?\d\d)|\b(?P<early>[12])H(?= ?\d\d)"
    rf"|(?i:\b(?P<place>{_PLACE})(?:[ -](?:fiscal )?quarters?\b"
    rf"|(?= (?:and|or|to) (?:the )?(?:{_PLACE})[ -]quarter)"
    r"|[ -](?P<months>half|three months|six months)(?= of (?:the year|(?:fiscal |FY ?)?\d{4}))))"
)
_SHORT_YEAR = re.compile(
    r"(?:(?<=\bFY)|(?<=\bFY )|(?<=\b[1-4][QH])|(?<=\bQ[1-4]['’])|(?<=\b[QH][1-4] ['’]))\d\d\b"
)
# Between digits, a space of another kind may group them, and a line break does not.
_ODD_SPACE = re.compile(r"(?<!\d)[^\S ]|[^\S ](?!\d)")
_HEDGE = re.compile(rf"(?<![a-z])({_any_of(spellings.HEDGES)}) ?$", re.IGNORECASE)
_RANGE = re.compile(r" ?[-–—~至到] ?| (?:to|and|or) ")
# A table row names its unit in the column: "Revenue ($ million): 1,500".
_COLUMN = re.compile(r"[(,] ?(?:in )?([^():;]{1,25})\)?: $|(%|percent\w*)[^:;]{0,25}: $", re.I)
# `re` ignores the difference between these and ASCII letters, but `str.lower` does not.
_LOOKALIKES = str.maketrans("ſıİ\u212a\u2010\u2011", "siIK--")
_COLUMN_WORD = re.compile(r"[a-z]+|\S")


def find(text: str) -> list[Figure]:
    """In reading order, and never overlapping."""
    written, text = text, _ODD_SPACE.sub(" ", text.translate(_LOOKALIKES))
    taken = bytearray(len(text))
    found = []
    for figure in _candidates(text):
        if not any(taken[figure.start : figure.end]):
            taken[figure.start : figure.end] = b"\x01" * (figure.end - figure.start)
            found.append(figure)
    found.sort(key=lambda figure: figure.start)
    for at, (low, high) in enumerate(pairwise(list(found))):
        if _RANGE.fullmatch(text, low.end, high.start):
            found[at : at + 2] = _as_range(found[at], high, text[low.end : high.start])
    hedged = (_hedged(figure, text) for figure in found)
    return [replace(figure, text=written[figure.start : figure.end]) for figure in hedged]


def _candidates(text: str) -> Iterator[Figure]:
    for start, end, days in dates.find(text):
        yield Figure(start, end, text[start:end], "date", days=days)
    yield from map(_period, _PERIOD.finditer(text))
    for match in _SHORT_YEAR.finditer(text):
        year = int(match[0]) + (2000 if int(match[0]) < 70 else 1900)
        yield Figure(*match.span(), match[0], "number", (year,), days=(Day(year, 0, 0),))
    for match in _CODE.finditer(text):
        yield Figure(*match.span(), match[0], "code")
    for match in _PART.finditer(text):
        count = spellings.SMALL.get((match["count"] or "").lower(), 1)
        share = 100 * count / spellings.PARTS[(match["part"] or "half").lower()]
        value, unit = (5e5, None) if match["million"] else (share, PERCENT)
        yield Figure(*match.span(), match[0], "number", (value,), unit, step=value / 8)
    for match in _RANK.finditer(text):
        if match["tens"]:  # before "twenty" is taken for a number
            yield _rank(match)
    for match in _NUMBER.finditer(text):
        yield _number(match, text)
    yield from map(_rank, _RANK.finditer(text))


def _period(match: re.Match[str]) -> Figure:
    """A quarter or half of a year. It is no date, because a fiscal year may begin in any month."""
    place = match["quarter"] or match["before"] or match["half"] or match["early"] or match["place"]
    value = spellings.ORDINALS.get(place.lower()) or int(place[0])
    months = (match["months"] or "").lower()
    half = match["half"] or match["early"] or months in ("half", "six months")
    return Figure(*match.span(), match[0], "number", (value,), HALF_YEAR if half else QUARTER)


def _rank(match: re.Match[str]) -> Figure:
    if match["multiple"]:
        times = spellings.MULTIPLES[match["multiple"].lower()]
        return Figure(*match.span(), match[0], "number", (times,), TIMES, step=0.3, soft=True)
    place = spellings.ORDINALS[match["word"].lower()]
    place += spellings.SMALL.get((match["tens"] or "").lower(), 0)
    return Figure(*match.span(), match[0], "number", (place,), ORDINAL, soft=place <= 3)


def _number(match: re.Match[str], text: str) -> Figure:
    digits, letter = match["digits"], (match["letter"] or "")
    values, step = _readings(digits) if digits else ((_spoken(match["words"]),), 1.0)
    if not values:
        return Figure(*match.span(), match[0], "code")
    if fraction := spellings.FRACTIONS.get((match["fraction"] or "").lower()):
        values, step = tuple(value + fraction for value in values), 0.1
    unit = spellings.UNITS.get((match["sign"] or match["unit"] or "").lower())
    scale = spellings.SCALES.get((match["scale"] or "").lower(), 1.0)
    scale *= spellings.SCALE_LETTERS.get(letter.lower(), 1.0)
    scale *= 1e6 if match["sign"] and (match["unit"] or "").lower() == "mm" else 1.0
    scale *= 10.0 ** int((match["power"] or "0").replace("−", "-"))
    scales = [scale, 1.0] if letter in ("m", "t") and not unit else [scale]
    if (
        not unit
        and scale == 1
        and (column := _COLUMN.search(text, max(match.start() - 40, 0), match.start()))
    ):
        for word in _COLUMN_WORD.findall((column[1] or "%").lower()):
            size = spellings.SCALES.get(word.removesuffix("s")) or spellings.SCALE_LETTERS.get(word)
            scales += [size] if size else []
            unit = unit if size else spellings.UNITS.get(word, unit)
    sign = -1 if match["minus"] or match["debit"] else 1
    bare = match[0] == digits and digits.isdecimal() and len(digits) == 4
    figure = Figure(
        *match.span(),
        match[0],
        "number",
        tuple(sign * value * size for size in scales for value in values),
        ORDINAL if match["place"] else unit,
        step * scale,
        hedge="over" if match["plus"] else "",
        days=(Day(int(digits), 0, 0),) if bare and 1000 <= values[0] <= 2199 else (),
        soft=match[0].lower() in ("one", "zero"),
    )
    if match["decade"]:
        return replace(figure, values=values[:1], unit=DECADE)
    return figure


def _readings(digits: str) -> tuple[tuple[float, ...], float]:
    """The values that the digits may stand for, the English one first, and that one's step."""
    digits = re.sub(r"[^\d.,]", "", digits)
    found: list[str] = []
    for group, point in (",.", ".,"):
        whole, _, fraction = digits.partition(point)
        grouped = re.fullmatch(rf"\d*|[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}}", whole)
        if grouped and (fraction.isdecimal() or not fraction):
            found.append(f"{whole.replace(group, '') or 0}.{fraction}")
    if found and re.fullmatch(r"\d+,\d{3}", digits):
        del found[1:]  # 1,500 is rarely one and a half
    step = 10.0 ** -len(found[0].partition(".")[2]) if found else 1.0
    return tuple(dict.fromkeys(map(float, found))), step


def _spoken(words: str) -> float:
    total = current = 0
    for word in re.split("[ -]", words.lower()):
        if word == "thousand":
            total, current = total + 1000 * current, 0
        elif word == "hundred":
            current *= 100
        elif word != "and":
            current += spellings.SMALL.get(word, 1)
    return total + current


def _as_range(low: Figure, high: Figure, joint: str) -> list[Figure]:
    """In "10-20%" and "$1-2 billion", each end shares what the other spells out."""
    if low.is_year and len(high.text) == 2 and high.text.isdecimal() and joint in "-–":
        year = int(low.values[0]) // 100 * 100 + int(high.text)
        year += 100 if year < low.values[0] else 0
        return [low, replace(high, values=(*high.values, year), days=(Day(year, 0, 0),))]
    if low.kind != "number" or high.kind != "number" or low.is_year or high.is_year:
        return [low, high]
    if low.text[-1].isdecimal() or low.text.isalpha():
        scale = max((s for s in (1e3, 1e6, 1e9, 1e12) if s <= high.step * 1000), default=1)
        scaled = [v * s for s in (scale, scale / 1000) for v in low.values if high.step > 1]
        low = replace(low, values=(*low.values, *(v for v in scaled if v < high.values[0])))
    if {low.unit, high.unit} & _PLACES or (joint == " and " and low.soft):
        return [low, high]
    return [replace(low, unit=low.unit or high.unit), replace(high, unit=high.unit or low.unit)]


def _hedged(figure: Figure, text: str) -> Figure:
    hedge = _HEDGE.search(text, max(figure.start - 16, 0), figure.start)
    if hedge is None or figure.kind != "number" or figure.is_year or figure.soft:
        return figure
    if figure.unit in (QUARTER, HALF_YEAR):
        return figure
    if hedge[1].lower() == "over" and figure.unit and figure.unit.dimension == "time":
        return figure  # "over three years" is mostly a span of time, not a bound
    start, kind = hedge.start(), spellings.HEDGES[hedge[1].lower()]
    return replace(figure, start=start, hedge=kind)


def comparable(claimed: Figure, stated: Figure) -> bool:
    """Whether one could have been written in place of the other."""
    if claimed.days or stated.days:
        return bool(claimed.days and stated.days)
    return claimed.kind == stated.kind and _family(claimed.unit) == _family(stated.unit)


def _family(unit: Unit | None) -> str:
    return unit.dimension.partition(":")[0].replace("points", "percent") if unit else ""


def agrees(claimed: Figure, stated: Figure) -> bool:
    """Whether `claimed` is `stated`: re-spelled, converted, honestly rounded or less precise."""
    if claimed.days and stated.days:
        return any(_within(one, other) for one in claimed.days for other in stated.days)
    if "code" in (claimed.kind, stated.kind):
        own, other = claimed.text.removesuffix(":00").lstrip("0"), stated.text.lstrip("0")
        return f"{other}.".startswith(f"{own}.") or other == f"{own}:00"
    if "date" in (claimed.kind, stated.kind) or {claimed.hedge, stated.hedge} in _OPPOSED:
        return False
    ratio = _ratio(claimed.unit, stated.unit)
    if ratio is None:
        return False
    if claimed.unit == DECADE:
        one, two = sorted((claimed.values[0], stated.values[0]))
        return one in (two, two % 100)
    exact = claimed.is_year or stated.is_year or claimed.unit in _PLACES
    return any(
        abs(own - value * ratio) <= 1e-9 * abs(own)
        or (not exact and _rounds(claimed, own, value * ratio, converted=ratio != 1))
        for own in claimed.values
        # "Fell 3%" may rest on "-3%", but "-3%" not on "3%".
        for value in (*stated.values, *(-v for v in stated.values if v < 0))
    )


_PLACES = {ORDINAL, QUARTER, HALF_YEAR}
_NEVER_IMPLIED = ("percent", "decade", "quarter", "half-year")
_OPPOSED = ({"over", "under"}, {"over", "nearly"})


def _within(claimed: Day, stated: Day) -> bool:
    return all(part in (0, given) for part, given in zip(claimed, stated, strict=True))


def _ratio(claimed: Unit | None, stated: Unit | None) -> float | None:
    """What turns the stated value into the claim's unit, if anything does."""
    if claimed and stated:
        return stated.size / claimed.size if claimed.dimension == stated.dimension else None
    return None if _family(claimed or stated) in _NEVER_IMPLIED else 1.0


def _rounds(claimed: Figure, own: float, value: float, converted: bool) -> bool:
    if not own or not value or own * value < 0:
        return False
    gap = abs(own) - abs(value)
    error, place = abs(gap / value), claimed.step
    while abs(own / (place * 10) - round(own / (place * 10))) < 1e-9 and place * 10 <= abs(own):
        place *= 10  # 400 may be given to the nearest hundred
    if claimed.hedge == "over":
        return 0 <= -gap <= place and error <= BOUND
    if claimed.hedge in ("under", "nearly"):
        return 0 <= gap <= place and error <= HEDGED_ROUNDING
    if claimed.hedge:
        return abs(gap) <= place / 2 and error <= HEDGED_ROUNDING
    if abs(gap) <= claimed.step / 2 * (1 + 1e-9):
        return error <= ROUNDING
    return abs(gap) <= place / 2 and error <= ROUND_NUMBER * (3 if converted else 1)
