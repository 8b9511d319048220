"""Holding each figure of a claim against the figure that stands in its place in the source."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from citewell.checking import mentions
from citewell.checking.figures import Figure, agrees, comparable
from citewell.checking.locating import Candidates, Line
from citewell.checking.wording import Wording, likeness

# In the units of `likeness`. A rival this close stands in the claimed figure's place. It beats an
# equal figure by a margin, which is wider if it does not stand in the most relevant line.
SAME_PLACE = 1.7
NEARER = 0.1
CLEARLY, MARGIN = 1.2, 0.4
RELATED = 0.2  # a line with less of the claim's words is about something else
_PIECE_OF_DATE = re.compile(r"\d\d?(?:[a-z]{2})?(?:,? \d{4})?")


class Sighting(NamedTuple):
    closeness: float
    line: Line
    figure: Figure


class Comparison(NamedTuple):
    claimed: Figure
    matches: list[Sighting]  # the source's figures that bear it out, the closest first
    rival: Sighting | None  # one that fits its place better than they do
    implied: bool = False  # by the source's date, title or heading
    misused: str = ""  # how the source has it, if as a level where the claim has a change

    @property
    def fails(self) -> bool:
        return not (self.matches or self.implied or self.claimed.soft)


def compare(
    claimed: Figure, claim: Wording, candidates: Candidates, translated: bool
) -> Comparison:
    """In a `translated` claim the surrounding words tell nothing, so any equal figure will do."""
    if _names_a_source(claimed, claim, candidates):
        return Comparison(claimed, [], None, implied=True)
    used = mentions.role(claim, claimed)
    near = claim.around(claimed.start, claimed.end)
    matches: list[Sighting] = []
    rivals: list[Sighting] = []
    misused = ""
    others = claim.stems - Wording(claimed.text).stems
    relevance = {line: candidates.share(others, line.stems) for line in candidates.lines}
    for line, related in relevance.items():
        for stated in line.prose_figures if mentions.is_amount(claimed) else line.figures:
            same = agrees(claimed, _with_year(stated, claimed, candidates))
            same |= translated and _same_digits(claimed, stated)
            other = mentions.role(line, stated) if same and used else ""
            if other not in ("", used) and "by" in (used, other):
                misused = misused or f"“{other} {stated.text}”, not “{used} {claimed.text}”"
                continue
            rivalry = related >= RELATED and comparable(claimed, stated)
            # A name's number and a table's headings are not what a sentence measures.
            rivalry &= claimed.in_name == stated.in_name and not line.cells
            if same or (rivalry and not _vaguer(stated, claimed)):
                closeness = likeness(near, line.around(stated.start, stated.end)) + related
                (matches if same else rivals).append(Sighting(closeness, line, stated))
    matches.sort(key=lambda sighting: -sighting.closeness)
    match = matches[0] if matches else None
    beating = [
        rival
        for rival in rivals
        if rival.closeness >= _needed(rival, match, claimed, relevance)
        and not _spoken_for(rival, match, claimed, claim)
    ]
    best = max(beating, key=lambda sighting: sighting.closeness, default=None)
    matches = [m for m in matches if m.closeness or translated or _follows_on(m, claim)]
    if matches:
        return Comparison(claimed, matches, None if translated else best)
    return Comparison(claimed, [], best, not best and _implied(claimed, candidates), misused)


def _names_a_source(claimed: Figure, claim: Wording, candidates: Candidates) -> bool:
    """RFC 822 calls itself "this RFC", so the numbers in its text are those of others."""
    name = " ".join(claim.text[: claimed.end].split()[-2:]) if claimed.in_name else ""
    titled = re.compile(rf"{re.escape(name)}(?![.,]?\w)", re.IGNORECASE)
    return bool(name) and any(titled.match(s.document.title) for s in candidates.sources)


def _needed(
    rival: Sighting, match: Sighting | None, claimed: Figure, relevance: Mapping[Line, float]
) -> float:
    alike = rival.figure.kind == claimed.kind and rival.figure.in_digits == claimed.in_digits
    # A unit in common says nearly as much as a neighbour does.
    least = SAME_PLACE * (2 if claimed.soft else 1 if alike else 1.3) - 0.7 * bool(claimed.unit)
    if match is None:
        return least
    least *= 0.7  # the model will be asked which of the two is meant
    if alike and not claimed.soft and relevance[rival.line] >= relevance[match.line]:
        return max(least, match.closeness + NEARER)
    return max(least, CLEARLY * match.closeness + MARGIN * (1 if alike else 2))


def _with_year(stated: Figure, claimed: Figure, candidates: Candidates) -> Figure:
    """ "On 5 March" takes the claim's year, if the source gives that year anywhere."""
    year = claimed.days[0].year if claimed.days and not claimed.is_year else 0
    if not (year and stated.days and not stated.days[0].year):
        return stated
    if not any(source.has(str(year)) for source in candidates.sources):
        return stated
    return replace(stated, days=tuple(day._replace(year=year) for day in stated.days))


def _same_digits(claimed: Figure, stated: Figure) -> bool:
    """Months and units in other languages go unrecognised, which leaves bare numbers."""
    parts = {part for figure in (claimed, stated) for day in figure.days for part in day}
    bare = [f for f in (claimed, stated) if f.kind == "number" and not f.unit and not f.is_year]
    return any(value in parts for figure in bare for value in figure.values)


def _spoken_for(rival: Sighting, match: Sighting | None, claimed: Figure, claim: Wording) -> bool:
    """Whether the claim gives the rival elsewhere, and the two have not changed places."""

    def fit(own: Figure, seen: Sighting) -> float:
        theirs = seen.line.around(seen.figure.start, seen.figure.end)
        return likeness(claim.around(own.start, own.end), theirs)

    return any(
        match is None
        or fit(claimed, rival) + fit(other, match)
        < fit(claimed, match) + fit(other, rival) + MARGIN
        for other in claim.figures
        if other is not claimed and agrees(other, rival.figure)
    )


def _vaguer(stated: Figure, claimed: Figure) -> bool:
    """ "2019" does not contradict "March 2019", nor "about 400" 412, nor "May" 2019."""
    if claimed.days and stated.days:
        pairs = zip(claimed.days[0], stated.days[0], strict=True)
        return all(0 in (one, other) or one == other for one, other in pairs)
    return (stated.soft and not claimed.soft) or (
        bool(stated.hedge) and agrees(stated, claimed) and not claimed.hedge
    )


def _follows_on(match: Sighting, claim: Wording) -> bool:
    """A line that shares no word with the claim may still continue one that does."""
    line = match.line
    context = Wording(f"{line.heading} {line.previous.text if line.previous else ''}")
    return bool(claim.stems & context.stems) or bool(match.figure.unit or match.figure.days)


def _implied(claimed: Figure, candidates: Candidates) -> bool:
    headings = {line.heading for line in candidates.lines}
    around: Sequence[Wording] = [*(s.label for s in candidates.sources), *map(Wording, headings)]
    return any(agrees(claimed, stated) for wording in around for stated in wording.figures)


def respelled(
    claim: Wording, comparisons: Sequence[Comparison]
) -> tuple[str, dict[str, list[Line]]]:
    """The claim with each figure as its source spells it, as the model cannot do arithmetic.

    With it come the lines that give each figure.
    """
    text, lines = claim.text, {}
    for claimed, matches, *_ in reversed(comparisons):
        if matches and not claimed.soft:
            stated = matches[0].figure
            spelling = stated.text if _spelled_alike(claimed, stated) else claimed.text
            text = text[: claimed.start] + spelling + text[claimed.end :]
            lines[spelling] = [match.line for match in matches]
    return text, lines


def _spelled_alike(claimed: Figure, stated: Figure) -> bool:
    """Whether swapping the two keeps the sentence whole."""
    if claimed.days or stated.days:
        # The "5" of "5-7 March" and the "24" of "FY24" are no dates out of their place.
        torn = any(_PIECE_OF_DATE.fullmatch(figure.text) for figure in (claimed, stated))
        return claimed.days == stated.days and not torn
    return claimed.kind == stated.kind and (claimed.unit is None) == (stated.unit is None)
