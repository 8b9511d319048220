"""Making a true claim false by one small change, and re-spelling one without changing it.

These use patterns of their own, so that what the checker fails to notice is still altered.
"""

import re
from random import Random

MONTHS = """January February March April June July August September October November
December""".split()
_PAIRS = """rose/fell rise/fall increased/decreased increase/decrease increases/decreases
grew/shrank
higher/lower highest/lowest more/less largest/smallest larger/smaller before/after won/lost
faster/slower oldest/youngest older/younger above/below best/worst most/least first/last
longest/shortest north/south east/west improved/worsened gained/lost opened/closed high/low
early/late raised/lowered bought/sold major/minor"""
OPPOSITES = dict(pair.split("/") for pair in _PAIRS.split())
OPPOSITES |= {other: one for one, other in OPPOSITES.items()}
_YEAR = r"\b(?:1[6-9]|20)\d\d\b(?!,\d|s)"
_NAME = r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]{2,})*"


def _replace(pattern: str, text: str, change, random: Random) -> str | None:
    if not (matches := list(re.finditer(pattern, text))):
        return None
    match = random.choice(matches)
    new = change(match[0])
    return None if new in (None, match[0]) else text[: match.start()] + new + text[match.end() :]


def number(claim: str, source: str, random: Random) -> str | None:
    def change(digits: str) -> str:
        value, places = float(digits.replace(",", "")), len(digits.partition(".")[2])
        moved = value * random.choice([0.5, 0.8, 1.2, 1.5, 2, 10])
        moved = moved if round(moved, places) not in (value, 0) else value + 1
        return f"{moved:{',' * (',' in digits)}.{places}f}"

    return _replace(rf"(?<![\w.,])(?!{_YEAR})\d+(?:,\d{{3}})*(?:\.\d+)?\b", claim, change, random)


def date(claim: str, source: str, random: Random) -> str | None:
    def change(old: str) -> str:
        if old.isdecimal():
            return str(int(old) + random.choice([-10, -3, -2, -1, 1, 2, 3]))
        return random.choice([month for month in MONTHS if month != old])

    return _replace(rf"{_YEAR}|\b(?:{'|'.join(MONTHS)})\b", claim, change, random)


def name(claim: str, source: str, random: Random) -> str | None:
    """Half of the time for another name from the same source, which is harder to notice."""
    near = {
        n
        for n in re.findall(_NAME, source)
        if not set(n.split()) & {*re.findall(r"\w+", claim), *MONTHS}
    }
    far = ["Lisbon", "Helen Okafor", "Siemens", "Norway", "Daniel Reyes", "Toyota"]
    others = sorted(near) if near and random.random() < 0.5 else far
    return _replace(
        _NAME,
        claim,
        lambda old: None if old.split()[0] in MONTHS else random.choice(others),
        random,
    )


def negation(claim: str, source: str, random: Random) -> str | None:
    if re.search(r" (?:not|never) ", claim):
        return re.sub(r" (?:not|never) ", " ", claim, count=1)
    changed = re.sub(
        r"\b(is|are|was|were|can|will|has(?= been)|have(?= been)) ", r"\1 not ", claim, count=1
    )
    if changed == claim:
        changed = re.sub(r"(?<=[a-z]) ([a-z]{3,}ed (?:the|an?) )", r" never \1", claim, count=1)
    return None if changed == claim else changed


def direction(claim: str, source: str, random: Random) -> str | None:
    return _replace(rf"\b(?:{'|'.join(OPPOSITES)})\b(?!-)", claim, OPPOSITES.get, random)


ALTERATIONS = (number, date, name, negation, direction)

_WORDS = "two three four five six seven eight nine ten eleven twelve".split()
_RESPELLINGS = [
    (r"\$([\d.]+) billion", lambda m: f"${m[1]}B"),
    (r"\$([\d.]+) billion", lambda m: f"{float(m[1]) * 1000:,.0f} million dollars"),
    (r"\$([\d.]+) million", lambda m: f"${float(m[1]) * 1e6:,.0f}"),
    (r"(?<![\d$.,])(\d+(?:\.\d+)?) million", lambda m: f"{float(m[1]) * 1e6:,.0f}"),
    (r"\$(\d[\d,]*\d(?:\.\d+)?)(?![\d.,]*\w| [mb]illion)", lambda m: f"{m[1]} dollars"),
    (r"(?<![\d,])(\d{1,3}),000\b(?!,)", lambda m: f"{m[1]} thousand"),
    (r"(?<![\d,])(\d{1,3}),(\d{3})\b(?!,)", lambda m: m[1] + m[2]),
    (r"(\d) ?%", lambda m: f"{m[1]} per cent"),
    (r"(\d) percent\b", lambda m: f"{m[1]}%"),
    (r"(\d) (?:kilometers|kilometres)", lambda m: f"{m[1]} km"),
    (rf"\b({'|'.join(MONTHS)}) (\d\d?), (\d{{4}})", lambda m: f"{m[2]} {m[1][:3]} {m[3]}"),
    (rf"\b({'|'.join(MONTHS)}) (\d\d?)\b(?!,)", lambda m: f"{m[2]} {m[1]}"),
    (rf"(?<= )({'|'.join(_WORDS)})(?= [a-z]+s\b)", lambda m: str(_WORDS.index(m[1]) + 2)),
    (r"(?<=[a-z] )([2-9]|1[012])(?= [a-z]+s\b)", lambda m: _WORDS[int(m[1]) - 2]),
]


def respell(sentence: str, random: Random) -> str | None:
    options = {re.sub(pattern, change, sentence) for pattern, change in _RESPELLINGS} - {sentence}
    return random.choice(sorted(options)) if options else None
