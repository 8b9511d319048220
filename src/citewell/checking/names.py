"""Names in a claim that its sources lack, or that stand where the source has another."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from citewell.checking.locating import Indexed, Line
from citewell.checking.wording import Word, Wording, fold, likeness, stem, stems, without_possessive

# A rival must share this much of a name's surroundings: both its neighbours, or several near ones.
SAME_PLACE = 1.8
ROOT_LETTERS = 4
SUBJECT_USES = 4  # a name that is used this often may be what any sentence is about
NAME_SPREAD = 40  # characters, within which two words may belong to one name
_OPENERS = frozenset("Only Even Unlike Like Since Although Though Despite Today".split())
_WEEKDAYS = frozenset("monday tuesday wednesday thursday friday saturday sunday".split())
_TITLES = frozenset("mr mrs ms dr prof sir inc ltd corp co plc llc jr st fy".split())
# Adjectives that do not begin as their countries do, and the countries' other names.
_KIN = """british britain uk england english scotland; american america us usa states;
french france; dutch netherlands holland; spanish spain; swiss switzerland; danish denmark;
welsh wales; greek greece; irish ireland; polish poland; finnish finland; eu european europe"""
_ALIASES = {name: line.split() for line in _KIN.split(";") for name in line.split()}

# Only a name, or one of these roles, owns or announces something without an article.
_ACTS = re.compile(
    r"\w+['’]s\b|\w+(?<!s) (?:reported|announced|said|says|expects|earned|spent|posted|recorded"
    r"|acquired|bought|employs|repurchased|paid|owns|operates)\b"
)
# A row of a report's table is checked as "For Logical replication, the risk is…".
_ROW_LABEL = re.compile(r"For [A-Z][a-z]+ [a-z][^,]*, the ")
_ROLES = frozenset(
    """management managements todays yesterdays tomorrows everyones womens mens childrens peoples
    governments government police staff research cash revenue income interest tax lets
    earths""".split()
)

Name = list[Word]


def names(wording: Wording) -> Iterator[Name]:
    """Runs of capitalised words. A sentence's first word counts only if it is plainly a name."""
    dated = [figure for figure in wording.figures if figure.kind != "code"]
    run: Name = []
    for word in wording.words:
        capital = word.stem and any(map(str.isupper, word.text)) and len(word.text) > 1
        inside = any(figure.start <= word.start < figure.end for figure in dated)
        apart = inside or (len(run) == 1 and _only_opens(run[0], word))
        if run and (not capital or apart or wording.text[run[-1].end : word.start].strip(" -")):
            yield run
            run = []
        if capital and not inside and fold(word.text) not in _TITLES:
            run.append(word)
    if run:
        yield run


def _only_opens(first: Word, following: Word) -> bool:
    """As in "Using CREATE INDEX" and "Only Saturn", where the name begins with the second word."""
    is_verb = first.text.endswith("ing") and following.text.isupper()
    return not first.start and (is_verb or first.text in _OPENERS)


def shown(name: Name, wording: Wording) -> str:
    return without_possessive(wording.text[name[0].start : name[-1].end])


def missing(
    claim: Wording,
    sources: Sequence[Indexed],
    given: Name | None = None,
    cells: Collection[Line] = (),
) -> Name | None:
    """The first name that no source has. Only one word, and not its last, may be added to it."""
    for name in names(claim):
        if name == given or maybe_ordinary(name, claim):
            continue
        if any(_abbreviated(name, source) for source in sources):
            continue
        absent = [word for word in name if not any(_traced(word, s) for s in sources)]
        absent = [word for word in absent if not any(word.stem in cell.stems for cell in cells)]
        joined = any(claim.text[word.end : word.end + 1] == "-" for word in absent)
        if len(absent) > 1 or absent == name[-1:] or joined:
            return name
    return None


def misplaced(claim: Wording, lines: Sequence[Line], sources: Sequence[Indexed]) -> Name | None:
    """A name that the sources have, but in pieces, or only in passing and not in these lines."""
    known = set().union(*(line.stems | line.source.label.stems for line in lines))
    known |= stems(" ".join(line.heading for line in lines))
    for name in names(claim):
        if maybe_ordinary(name, claim):
            continue
        uses = [sum(len(source.uses(word.text)) for source in sources) for word in name]
        quoted = any(_among(word, known) for word in name)
        shorts = (short for line in lines for short in names(line) if short[0].text.isupper())
        quoted |= len(name) > 1 and any(_initials(short, name) for short in shorts)
        if any(uses) and not (
            quoted
            or any(_is_subject(word, sources) for word in name)
            or any(
                _short_forms(shown(name, claim), x.source) & {w.text for w in x.words}
                for x in lines
            )
        ):
            return name
        for (one, other), used in zip(pairwise(name), pairwise(uses), strict=True):
            if all(used) and not any(_together(one, other, source) for source in sources):
                return name
    return None


def _short_forms(name: str, source: Indexed) -> set[str]:
    """Those that the source itself defines, as in "Global Services (BGS)"."""
    definition = rf"{re.escape(name)} \(\W?([A-Z][A-Z&]{{1,7}})\W?\)"
    return set(re.findall(definition, source.document.text))


def _is_subject(word: Word, sources: Sequence[Indexed]) -> bool:
    """Only uses with a capital count: a text about pages is not about Larry Page."""
    bare = re.escape(without_possessive(word.text))
    if any(re.match(rf"{bare}\b", source.document.text) for source in sources):
        return True
    texts = (text for source in sources for text in (source.label.text, source.document.text))
    return sum(len(re.findall(f"{bare}|{bare.upper()}", text)) for text in texts) >= SUBJECT_USES


def _together(one: Word, other: Word, source: Indexed) -> bool:
    places = source.uses(other.text)
    return any(
        bisect_left(places, at - NAME_SPREAD) < bisect_left(places, at + NAME_SPREAD)
        for at in source.uses(one.text)
    )


def replaced(
    claim: Wording, lines: Sequence[Line], least: float = SAME_PLACE
) -> tuple[str, str] | None:
    """A name that the lines lack, and the one which they have in its place."""
    known = set().union(*(_surroundings(line) for line in lines))
    for name in names(claim):
        absent = [word for word in name if not _among(word, known)]
        if not absent or any(shown(name, claim) == line.source.document.title for line in lines):
            continue
        near = claim.around(absent[0].start, absent[-1].end)
        for line in lines:
            for rival in names(line):
                new = [word for word in rival if not _among(word, claim.stems)]
                if not new or maybe_ordinary(rival, line) != maybe_ordinary(name, claim):
                    continue
                # "Kate" may be added to "Winslet", but may not replace "Anna".
                kin = len(absent) < len(name), len(new) < len(rival)
                if kin[0] != kin[1] or _initials(name, rival) or _initials(rival, name):
                    continue
                if likeness(near, line.around(new[0].start, new[-1].end)) >= least:
                    if maybe_ordinary(name, claim) and not _used_as_name(new[0], line.source):
                        continue
                    return shown(name, claim), shown(rival, line)
    return None


def exchanged(claim: Wording, lines: Sequence[Line]) -> tuple[str, str] | None:
    """A name of the claim, and the claim as it would be with another name from the lines.

    It is the pair in which the other name best outdoes the claim's at having the same neighbours.
    """
    seen = [(name, line) for line in lines for name in names(line)]
    leads: dict[tuple[str, str], float] = {}
    for name in names(claim):
        if maybe_ordinary(name, claim):
            continue
        own, near = {word.stem for word in name}, claim.around(name[0].start, name[-1].end)
        fits = [likeness(near, line.around(n[0].start, n[-1].end)) for n, line in seen]
        held = [fit for fit, (n, _) in zip(fits, seen, strict=True) if _among(n[-1], own)]
        old = shown(name, claim)
        before, after = claim.text[: name[0].start], claim.text[name[0].start + len(old) :]
        for fit, (rival, line) in zip(fits, seen, strict=True):
            is_new = not any(_among(word, claim.stems) for word in rival)
            is_short = rival[0].text.isupper() and (
                _initials(rival, name) or rival[0].text in _short_forms(old, line.source)
            )
            if fit and is_new and not is_short:
                key = old, before + shown(rival, line) + after
                leads[key] = max(leads.get(key, -fit), fit - max(held, default=0))
    return max(leads, key=leads.__getitem__, default=None)


def _surroundings(line: Line) -> set[str]:
    return line.stems | (
        line.previous.stems if line.previous and len(line.previous.text) < 60 else set()
    )


def maybe_ordinary(name: Name, wording: Wording) -> bool:
    """One word at the start of a sentence or after a colon has its capital anyway."""
    if _ACTS.match(wording.text, name[0].start) and fold(name[0].text) not in _ROLES:
        return False
    if len(name) == 1 and name[0].start == len("For ") and _ROW_LABEL.match(wording.text):
        return True
    opens = not wording.text[: name[0].start].rstrip(" \"“'(")[-1:].isalnum()
    opens &= not wording.text[: name[0].start].rstrip().endswith(",")
    return len(name) == 1 and opens and name[0].text.removesuffix("'s").istitle()


def _used_as_name(word: Word, source: Indexed) -> bool:
    return re.search(rf"[a-z,] {re.escape(word.text)}\b", source.document.text) is not None


def _among(word: Word, known: set[str]) -> bool:
    others = _ALIASES.get(fold(word.text), ())
    if word.stem in known or any(stem(other.upper()) in known for other in others):
        return True
    root = word.stem[: max(ROOT_LETTERS, len(word.stem) - 2)]
    return len(root) >= ROOT_LETTERS and any(other.startswith(root) for other in known)


def _initials(short: Name, long: Name) -> bool:
    letters, spelled = "".join(fold(word.text)[0] for word in long), fold(short[0].text)
    # A long name's abbreviation may skip one of its words.
    skipping = {letters[:at] + letters[at + 1 :] for at in range(1, len(letters)) if len(long) > 3}
    return len(short) == 1 and (spelled.startswith(letters) or spelled in skipping)


def _traced(word: Word, source: Indexed) -> bool:
    spelling = fold(without_possessive(word.text))
    others = [stem(other.upper()) for other in _ALIASES.get(spelling, ())]
    if source.has(word.stem) or any(map(source.has, others)):
        return True
    if spelling in _WEEKDAYS:
        return False
    # "Germany" for "German", and "WeWork" for "We Work".
    if len(spelling) > ROOT_LETTERS and spelling[: max(5, len(spelling) - 3)] in source.letters:
        return True
    if word.text.removesuffix("s").isupper() and 2 <= len(spelling) <= 6:
        spelled_out = r"[a-z]+[ -](?:(?:of|and|for|the|on) )*".join(spelling.upper())
        return re.search(rf"\b{spelled_out}[a-z]", source.document.text) is not None
    return False


def _abbreviated(name: Name, source: Indexed) -> bool:
    return len(name) > 1 and source.has("".join(fold(word.text)[0] for word in name))
