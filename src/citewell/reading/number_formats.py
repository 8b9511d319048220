"""A cell's number as Excel shows it under a format code such as `0.0%` or `d mmm yyyy`."""

import math
import operator
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

# Some of these follow the viewer's country. Their dates are given in ISO 8601, which cannot be
# misread, and their currency signs are left out, because the file does not say which is meant.
BUILT_IN = {
    **{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00"},
    **{12: "# ?/?", 13: "# ??/??", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM"},
    **{19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss", 22: "yyyy-mm-dd h:mm", 32: "h:mm"},
    **{33: "h:mm:ss", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0", 48: "##0.0E+0"},
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
    **dict.fromkeys((14, *range(27, 32), 34, 35, 36, *range(50, 59)), "yyyy-mm-dd"),
}

_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[-+]|y+|m+|d+|h+|s+|.',
    re.IGNORECASE | re.DOTALL,
)
_TIME = re.compile(r"y+|m+|d+|h+|s+|\[(?:h+|m+|s+)\]|am/pm|a/p")
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_COMPARE = {
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"=": operator.eq, "<>": operator.ne},
}
_DIGITS = ("0", "#", "?")
_MONTHS = """January February March April May June July August September October November
December"""
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_LAST_DAY = 2_957_000  # close to the year 9999
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)


class _Section(NamedTuple):
    tokens: tuple[str, ...]  # codes in lower case; literal text behind a quotation mark
    condition: tuple[str, float] | None
    is_time: bool


def show(value: float, code: str, from_1904: bool = False) -> str:
    if code in ("", "General", "@") or not math.isfinite(value):
        return _general(value)
    section, is_signed = _choose(_sections(code), value)
    if section.is_time:
        is_date = 0 <= value < _LAST_DAY
        return _moment(value, section.tokens, from_1904) if is_date else _general(value)
    text = " ".join(_number(abs(value), section.tokens).split())
    is_zero = not any(digit in text for digit in "123456789")
    return f"-{text}" if value < 0 and is_signed and not is_zero else text


def _general(value: float) -> str:
    return f"{value:.15g}".upper()  # the digits that Excel keeps


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[_Section]:
    groups: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:255]):
        if token == ";":
            groups.append([])
        else:
            groups[-1].append(token)
    sections = []
    for group in groups[:3]:  # the fourth is for text
        tokens = tuple(map(_token, group))
        tests = [(m[1], float(m[2])) for token in group if (m := _CONDITION.fullmatch(token))]
        is_time = any(map(_TIME.fullmatch, tokens))
        sections.append(_Section(tokens, tests[0] if tests else None, is_time))
    return [section for section in sections if "@" not in section.tokens] or _sections("General")


def _token(token: str) -> str:
    if token.startswith("[$"):
        return '"' + token[2:-1].partition("-")[0]
    if token[0] in '"\\':
        return '"' + (token[1:-1] if token[0] == '"' else token[1:])
    if _TIME.fullmatch(lower := token.lower()) or lower in ("general", "e+", "e-"):
        return lower
    return '"' if token[0] in "[_*" else token  # colours and padding


def _choose(sections: list[_Section], value: float) -> tuple[_Section, bool]:
    """The section for this value, and whether a minus has to be put before it."""
    if any(section.condition for section in sections):
        for section in sections:
            if not section.condition or _COMPARE[section.condition[0]](value, section.condition[1]):
                break
    elif value < 0 and len(sections) > 1:
        section = sections[1]
    else:
        section = sections[2 if value == 0 and len(sections) > 2 else 0]
    # Some formats mark a loss by colour alone, which text cannot carry.
    has_sign = any(sign in token for token in section.tokens for sign in "-−(▲△▼")
    return section, section is sections[0] or not has_sign


def _literal(tokens: tuple[str, ...]) -> str:
    return "".join(token.removeprefix('"') for token in tokens)


def _number(value: float, tokens: tuple[str, ...]) -> str:
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places or "general" in tokens:
        return _literal(tuple(_general(value) if t == "general" else t for t in tokens))
    start, end = places[0], places[-1] + 1
    start -= tokens[start - 1 : start] == (".",)
    number = Decimal(_general(value)).scaleb(2 * tokens.count("%"))
    while tokens[end : end + 1] == (",",):  # each scales by a thousand
        number, tokens = number.scaleb(-3), tokens[:end] + tokens[end + 1 :]
    before, body, after = _literal(tokens[:start]), tokens[start:end], _literal(tokens[end:])
    if fixed := re.fullmatch(r"[#?0 ]+/[1-9]\d*(.*)", _literal(tokens[start:])):
        return before + _general(value) + fixed[1]  # eighths and the like, given exactly
    if "/" in body:
        return before + _fraction(value, 10 ** min(len(body) - body.index("/") - 1, 9) - 1) + after
    exponent = ""
    if mark := next((token for token in body if token in ("e+", "e-")), None):
        body, width = body[: body.index(mark)], len(body) - body.index(mark) - 1
        decimals = len(body) - body.index(".") - 1 if "." in body else 0
        number = Context(prec=decimals + 1, rounding=ROUND_HALF_UP).plus(number)
        power = number.adjusted() if number else 0
        number, exponent = number.scaleb(-power), f"E{power:+0{width + 1}}"
    return before + _fixed(number, body) + exponent + after


def _fixed(number: Decimal, body: tuple[str, ...]) -> str:
    point = body.index(".") if "." in body else len(body)
    left, right = body[:point], [token for token in body[point:] if token in _DIGITS]
    rounded = _EXACT.quantize(number, Decimal(1).scaleb(-len(right)))
    whole, _, part = f"{rounded:f}".partition(".")
    whole = whole.lstrip("0").zfill(left.count("0"))
    part = part.rstrip("0").ljust(right.count("0"), "0")
    if "," in left:
        whole = f"{int(whole):,}" if whole else ""
    else:  # digits fill their places from the right, around text such as the dashes in 000-0000
        pieces = []
        for token in reversed(left):
            pieces.append(whole[-1:] if token in _DIGITS else token.removeprefix('"'))
            whole = whole[:-1] if token in _DIGITS else whole
        whole += "".join(reversed(pieces))
    return f"{whole}.{part}" if part else whole


def _fraction(value: float, largest: int) -> str:
    whole, rest = divmod(Fraction(value).limit_denominator(max(largest, 1)), 1)
    return f"{whole or ''} {rest or ''}".strip() or "0"


def _moment(value: float, tokens: tuple[str, ...], from_1904: bool) -> str:
    decimals = min(tokens.count("0"), 3)
    elapsed = timedelta(seconds=round(value * 86400, decimals))
    # Excel counts a 29 February 1900 that never was.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 + (value < 60))
    moment = epoch + elapsed
    codes = [
        (at, token.strip("[]")[0]) for at, token in enumerate(tokens) if _TIME.fullmatch(token)
    ]
    letters = " " + "".join(letter for _, letter in codes) + " "
    minutes = {at for n, (at, _) in enumerate(codes) if letters[n] == "h" or letters[n + 2] == "s"}
    hour = (moment.hour % 12 or 12) if "a" in letters else moment.hour
    fraction = iter(f"{moment.microsecond:06}")
    pieces = []
    for at, token in enumerate(tokens):
        letter, width = token[0], len(token)
        if token == "0":
            text = next(fraction, "0")
        elif not _TIME.fullmatch(token):
            text = token.removeprefix('"')
        elif letter == "[":
            unit = {"h": 3600, "m": 60, "s": 1}[token[1]]
            text = f"{int(elapsed.total_seconds() // unit):0{width - 2}}"
        elif letter == "a":
            text = ("AM" if moment.hour < 12 else "PM")[: 2 if width > 3 else 1]
        elif letter == "y":
            text = str(moment.year)[-2 if width < 3 else 0 :]
        elif letter in "md" and width > 2:
            names, index = (
                (_MONTHS, moment.month - 1) if letter == "m" else (_DAYS, moment.weekday())
            )
            text = names.split()[index][: 3 if width == 3 else None]
        else:
            month = moment.minute if at in minutes else moment.month
            count = {"m": month, "d": moment.day, "h": hour, "s": moment.second}[letter]
            text = f"{count:0{min(width, 2)}}"
        pieces.append(text)
    return "".join(pieces).strip()
