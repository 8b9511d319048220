"""Holding each figure of a claim against the figure that stands in its place in the source."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from citewell.checking.figures import Figure, agrees, comparable
from citewell.checking.locating import Candidates, Line
from citewell.checking.wording import Wording, likeness

# In the units of `likeness`. A rival this close stands in the claimed figure's place, and it beats
# an equal figure elsewhere if it is closer by both a factor and a margin.
SAME_PLACE = 1.2
CLEARLY, MARGIN = 1.3, 0.6
NEARER = 0.4
RELATED = 0.2  # a line with less of the claim's words is about something else


class Sighting(NamedTuple):
    closeness: float
    line: Line
    figure: Figure


class Comparison(NamedTuple):
    claimed: Figure
    match: Sighting | None  # the source's figure that bears it out
    rival: Sighting | None  # or else the one that it should have been
    implied: bool = False  # by the source's date, title or heading

    @property
    def fails(self) -> bool:
        return bool(self.rival) or not (self.match or self.implied or self.claimed.soft)


def compare(claim: Wording, candidates: Candidates, translated: bool = False) -> list[Comparison]:
    """In a `translated` claim the surrounding words tell nothing, so any equal figure will do."""
    return [_compare(figure, claim, candidates, translated) for figure in claim.figures]


def _compare(
    claimed: Figure, claim: Wording, candidates: Candidates, translated: bool
) -> Comparison:
    near = claim.around(claimed.start, claimed.end)
    matches, rivals = [], []
    own = Wording(claimed.text).stems
    for line in candidates.lines:
        related = candidates.share(claim.stems - own, line.stems)
        related = related if related >= RELATED else 0
        for stated in line.figures:
            same = agrees(claimed, _with_year(stated, claimed, candidates))
            same |= translated and _same_digits(claimed, stated)
            if same or (related and comparable(claimed, stated)):
                closeness = likeness(near, line.around(stated.start, stated.end)) + related
                (matches if same else rivals).append(Sighting(closeness, line, stated))
    match = max(matches, key=lambda sighting: sighting.closeness, default=None)
    # A figure that the claim gives elsewhere is spoken for, unless the two have changed places.
    rivals = [
        r for r in rivals if not _spoken_for(r, claimed, claim) and not _vaguer(r.figure, claimed)
    ]
    beating = [rival for rival in rivals if rival.closeness >= _needed(rival, match, claimed)]
    if beating and not (translated and match):
        return Comparison(claimed, None, max(beating, key=lambda sighting: sighting.closeness))
    if match and not (match.closeness or translated or claimed.days or _follows_on(match, claim)):
        match = None
    return Comparison(claimed, match, None, implied=not match and _implied(claimed, candidates))


def _needed(rival: Sighting, match: Sighting | None, claimed: Figure) -> float:
    least = SAME_PLACE * (3 if claimed.soft else 1)
    if match is None:
        return least
    # Within one sentence the two have the same words around them, only at other distances.
    if rival.line is match.line and not claimed.soft:
        return max(least, match.closeness + NEARER)
    return max(least, CLEARLY * match.closeness + MARGIN)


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


def _spoken_for(rival: Sighting, claimed: Figure, claim: Wording) -> bool:
    around = rival.line.around(rival.figure.start, rival.figure.end)
    here = likeness(claim.around(claimed.start, claimed.end), around)
    return any(
        agrees(other, rival.figure)
        and likeness(claim.around(other.start, other.end), around) >= here
        for other in claim.figures
        if other is not claimed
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
    return bool(claim.stems & context.stems) or bool(match.figure.unit)


def _implied(claimed: Figure, candidates: Candidates) -> bool:
    headings = {line.heading for line in candidates.lines}
    around: Sequence[Wording] = [*(s.label for s in candidates.sources), *map(Wording, headings)]
    return any(agrees(claimed, stated) for wording in around for stated in wording.figures)


def respelled(claim: Wording, comparisons: Sequence[Comparison]) -> str:
    """The claim with each figure as its source spells it, as the model cannot do arithmetic."""
    text = claim.text
    for claimed, match, _, _ in reversed(comparisons):
        if match and not claimed.soft and _spelled_alike(claimed, match.figure):
            text = text[: claimed.start] + match.figure.text + text[claimed.end :]
    return text


def _spelled_alike(claimed: Figure, stated: Figure) -> bool:
    """Whether swapping the two keeps the sentence whole."""
    if claimed.days or stated.days:
        return claimed.days == stated.days
    return claimed.kind == stated.kind and (claimed.unit is None) == (stated.unit is None)
