"""Holding each figure of a claim against the cell whose row, column and period the claim names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from citewell.checking import (
    cell_values,
    cells,
    columns,
    figures,
    labels,
    modality,
    polarity,
    units,
)
from citewell.checking.dates import Day
from citewell.checking.figures import Figure
from citewell.checking.labels import OPTIONAL, days_in, own_label, required_terms, terms
from citewell.checking.locating import Candidates, CellLine, Indexed, Line
from citewell.checking.mentions import Mention, is_period, mentions
from citewell.checking.wording import Wording
from citewell.domain.documents import TableCell

# A cell gains 1 for each word of its labels that the claim has, and loses these for the others.
UNSAID_ROW, UNSAID_COLUMN, UNSAID_OPTIONAL = 0.6, 0.4, 0.05
IN_CAPTION = 0.8  # for a word of the claim that is only in the caption, heading or title
OTHER_TABLE = 0.5  # the lead that a cell of another table needs, to be the one that was meant

_CHANGE, _COST = terms("change"), terms("cost")
_NO_COST = terms("revenue income assets liabilities cash")
_SHARE_OF = re.compile(r"(?:as an? )?(?:%|percent(?:age)?) (?:of|change)\b", re.IGNORECASE)
_NOTES = re.compile(r"(?:^|\d )notes?$", re.IGNORECASE)  # a column of cross-references
_QUARTERS = frozenset(("q1", "q2", "q3", "q4", "h1", "h2"))
_PART_OF_YEAR = terms("quarter half nine")
# Words that only join a label to its figure.
_JOINING = OPTIONAL | terms(
    """company group firm reported recorded posted stood came totalled totaled amounted reached
    shows showed gives lists listed made generated had held carried figure value period end line
    item measure metric segment table compared versus against respectively while whereas dollars
    euros prior previous earlier ago overall level same date also"""
)


class Place:
    """A cell in its source."""

    def __init__(self, source: Indexed, cell: TableCell, presumed: bool = False) -> None:
        self.source, self.cell = source, cell
        self.presumed = presumed  # its column's heading is cut off, and this one is the usual one
        self.labels = terms(cell.row) | terms(cell.column)

    @cached_property
    def context(self) -> frozenset[str]:
        texts = (self.cell.caption, self.source.heading_at(self.cell.start), self.source.label.text)
        return frozenset().union(*map(terms, texts))

    @cached_property
    def days(self) -> tuple[Day, ...]:
        """The period that it is for."""
        cell = self.cell
        if days := days_in(cell.column, cell.caption):
            # A change "2022 vs. 2021" took place in the later year.
            return (max(days),) if self.is_change else days
        above = days_in(cell.caption)
        return days_in(cell.row) or (above if len(above) == 1 and cell.column else ())

    @cached_property
    def is_change(self) -> bool:
        return bool(_CHANGE & (terms(own_label(self.cell.row)) | terms(self.cell.column)))

    @property
    def name(self) -> str:
        return ", ".join(filter(None, (self.cell.row, self.cell.column)))

    def beside(self, other: "Place") -> bool:
        """In the same row."""
        same = self.source is other.source and self.cell.row == other.cell.row
        return same and abs(self.cell.start - other.cell.start) < cells.LONGEST_ROW

    def line(self, figure: str = "") -> CellLine:
        cell = self.cell
        column = f" {'in' if days_in(cell.column) else 'for'} {cell.column}" if cell.column else ""
        text = f"{cell.row}{column} was {figure or cells.figure_of(cell).text}."
        return CellLine(self.source, cell, text)


class Lookup(NamedTuple):
    mention: Mention
    place: Place
    fault: str = ""  # why the cell does not bear the figure out
    contradicts: bool = False  # the claim names this very cell, and it says otherwise
    named: bool = False  # the claim has every word that tells this cell from others
    unique: bool = False  # no cell with another value is named as well
    present: bool = True  # some cell has the figure's digits


class TableFacts:
    def __init__(self, claim: Wording, candidates: Candidates) -> None:
        self._claim = claim
        self._mentions = mentions(claim)
        found = candidates.cells() if self._mentions else []
        self._said = terms(_without(claim.text, [m.figure for m in self._mentions]))
        self._places = list(_with_usual_years(_places(found, self._said)))
        lookups = list(self._look_up_each()) if self._places else []
        # The 3 of "Level 3 assets" belongs to a label.
        self.lookups = [
            lookup
            for lookup in lookups
            if not any(_belongs_to(lookup, other) for other in lookups if other is not lookup)
        ]

    def _look_up_each(self) -> Iterator[Lookup]:
        in_rows = frozenset().union(*(required_terms(p.cell.row) for p in self._places))
        before: frozenset[str] = frozenset()
        for mention in self._mentions:
            text = mention.words.replace(mention.figure.text, " ", 1)
            own = terms(text).union(*(terms(p.text) for p in mention.periods))
            # "... and $5 million in 2020" goes on about the row before.
            own = before = own if own & in_rows else own | (before - _QUARTERS)
            others = (m.figure.text for m in self._mentions if m is not mention)
            said = self._said.union(*map(terms, others))
            own |= terms("%") if mention.figure.unit == units.PERCENT else frozenset()
            own = own | _CHANGE if mention.role == "by" else own - _CHANGE if mention.role else own
            if lookup := self._look_up(mention, own, said | own):
                yield lookup

    def _look_up(
        self, mention: Mention, own: frozenset[str], said: frozenset[str]
    ) -> Lookup | None:
        matches = {p: cell_values.compare(mention, self._claim.text, p.cell) for p in self._places}
        alike = [place for place, match in matches.items() if match != "different"]
        misdated = _of_another_period([p for p in alike if matches[p] == "equal"], mention, own)
        fits = {
            place: _fit(place, mention, own, said)
            for place, match in matches.items()
            if match != "different" or (place.labels & said) or days_in(place.cell.row)
            if _in_period(place, mention, own) and (mention.role != "by" or place.is_change)
            if match != "different" or _comparable(mention.figure, place.cell)
            if place not in misdated
        }
        ranked = sorted(fits, key=lambda place: (-fits[place], matches[place] == "different"))
        equal = next((place for place in ranked if matches[place] == "equal"), None)
        rivals = [place for place in ranked if matches[place] != "equal"]
        if equal:
            leads = {
                rival: fits[rival] - fits[equal] - OTHER_TABLE * (not _same_table(rival, equal))
                for rival in rivals
            }
            rivals = [r for r in rivals if leads[r] > 0.01 and _stands_out(r, equal, own, said)]
            rivals = [
                r for r in rivals if r.beside(equal) or not self._is_anothers(r, mention, own)
            ]
            if not rivals:
                unique = all(fits[rival] < fits[equal] - 0.01 for rival in leads)
                fault = self._doubt(mention, equal, own)
                return Lookup(mention, equal, fault, False, _named(equal, said), unique)
        claimed = mention.figure.text
        if rivals and (_named(best := rivals[0], said) or matches[best] != "different"):
            if matches[best] == "scale" and best.cell.scale == 1 and mention.figure.step > 1:
                return Lookup(mention, best, f"The table does not give the scale of {claimed}.")
            stated = cells.figure_of(best.cell).text
            fault = f"The table gives {stated} for “{best.name}”, not {claimed}."
            same = _named(best, said) and not self._unexplained([best], own)
            same &= bool(best.days or not mention.periods) and not best.presumed
            return Lookup(mention, best, fault, same, present=bool(alike))
        other = equal or max(alike, key=lambda p: _fit(p, mention, own, said), default=None)
        if other is None or (not equal and matches[other] != "equal"):
            return None
        return Lookup(mention, other, f"The table gives {claimed} for “{other.name}”.")

    def _is_anothers(self, place: Place, mention: Mention, own: frozenset[str]) -> bool:
        """Whether the claim gives this row too, by a fuller name: "5, of total sales of 9"."""
        row = terms(place.cell.row)
        return any(
            cell_values.compare(other, self._claim.text, each.cell) == "equal"
            for other in self._mentions
            if other is not mention and terms(other.words) & row > own & row
            for each in filter(place.beside, self._places)
        )

    def _doubt(self, mention: Mention, place: Place, own: frozenset[str]) -> str:
        """What is wrong although the cell has the value and the best name."""
        cell, claimed = place.cell, mention.figure
        row = [other for other in self._places if other.beside(place)]
        under = (other.cell for other in row if other.cell.column == cell.column)
        alike = {
            c.number for c in under if not cell.column or (c.unit == "%") == (cell.unit == "%")
        }
        identity = terms(place.source.label.text)
        picks_one = own - place.labels - identity - _JOINING or (mention.periods and not place.days)
        if columns.ends_in_total([other.cell for other in row]):
            # A claim that names none of the parts is about their total.
            undated = mention.periods and not (place.days or days_in(cell.caption))
            part = own & (terms(cell.caption) | _QUARTERS) - place.labels - _JOINING
            picks_one = undated or part or place is not row[-1]
        if len(alike) > 1 and picks_one and not self._repeats(row):
            return f"The passage does not show which column {claimed.text} is in."
        if labels.is_other_measure(cell.row, place.labels | place.context, own, self._claim.text):
            return f"The table gives {claimed.text} for “{place.name}”."
        if frame := modality.dropped_forecast(self._claim, cell.caption):
            return f"The table says “{frame}”, which the statement leaves out."
        if claimed.unit and claimed.unit.dimension == "money" and not cell.unit:
            near = place.source.document.text[max(cell.start - cells.LOOK_BACK, 0) : cell.end + 500]
            used = units.named(figures.stated_currency(near))
            if used and units.converted(1, used, claimed.unit) is None:
                return f"The source does not give {claimed.text} in this currency."
        moved = self._movement(mention, place, row)
        if mention.role in ("to", "from") and moved == -mention.direction:
            return f"The table shows {'a rise' if moved > 0 else 'a fall'} in “{cell.row}”."
        return ""

    def _repeats(self, row: Sequence[Place]) -> bool:
        """Whether the claim gives a row whose headings are cut off, from its first cell on."""
        given = [
            at
            for mention in self._mentions
            for at, place in enumerate(row)
            if cell_values.compare(mention, self._claim.text, place.cell) == "equal"
        ]
        return len(given) > 1 and sorted(given) == list(range(len(given))) and self._in_turn(given)

    def _in_turn(self, places: Sequence[int]) -> bool:
        """Statements mostly put the latest year first, so the claim's years must fall."""
        days = [max((d for p in m.periods for d in p.days), default=None) for m in self._mentions]
        if len(days) != len(places) or not all(days):
            return False
        ordered = [day for _, day in sorted(zip(places, filter(None, days), strict=True))]
        return all(later > earlier for later, earlier in pairwise(ordered))

    def _movement(self, mention: Mention, place: Place, row: Sequence[Place]) -> int:
        """1 if the row rose up to this cell or on from it, -1 if it fell, and 0 if not known."""
        series = [p for p in row if p.days and not p.is_change and p.labels == place.labels]
        if place not in series or len(series) < 2:
            return 0
        series.sort(key=lambda p: p.days)
        given = [
            p
            for p in series
            for m in self._mentions
            if m.role != "by" and cell_values.compare(m, self._claim.text, p.cell) == "equal"
        ]
        years = {day.year for figure in self._claim.figures for day in figure.days}
        given = given if len(given) > 1 else [p for p in series if p.days[0].year in years]
        at = series.index(place) + (mention.role == "from")
        ends = given if len(given) == 2 else series[max(at - 1, 0) : at + 1]
        if len(ends) != 2:
            return 0
        first, last = (float(p.cell.number) for p in ends)
        first, last = (-first, -last) if first < 0 and last < 0 else (first, last)
        return (last > first) - (last < first)

    def put_in_place_of_rows(self, candidates: Candidates) -> dict[Figure, Line]:
        """A model cannot read a row, so it gets a sentence for each cell that the claim gives."""
        held = [lookup for lookup in self.lookups if not lookup.fault]
        lines: dict[Figure, Line] = {
            mention.figure: place.line(mention.figure.text) for mention, place, *_ in held
        }
        if lines:
            candidates.use([*lines.values(), *filter(_is_prose, candidates.lines)])
        return lines

    def has(self, figure: Figure) -> bool:
        """Whether any cell has these digits, whatever it is for."""
        mention = Mention(figure, "", [], "", 0, False)
        return any(cell_values.compare(mention, "", p.cell) != "different" for p in self._places)

    def explains(self, figure: Figure) -> bool:
        """Whether a figure of the claim is the period or a part of the label of a cell it gives."""
        held = [lookup.place for lookup in self.lookups if not lookup.fault]
        if not is_period(figure):
            return any(_in_label(figure, place) for place in held)
        if not figure.days:
            return any(terms(figure.text) <= place.labels | place.context for place in held)
        row = [p for p in self._places if any(map(p.beside, held))]
        if row and not any(p.cell.column for p in row) and self._repeats(row):
            return True
        days = [day for p in row for day in (*p.days, *cells.periods(p.cell))]
        return any(_same_day(asked, day) for asked in figure.days for day in days)

    def says_no_more(self, known: frozenset[str], dated: Sequence[Figure]) -> bool:
        """Whether the claim is its cells and nothing else, apart from the `known` words.

        `dated` are its dates that the source gives outside the cells' labels.
        """
        held = {lookup.mention.figure: lookup for lookup in self.lookups if not lookup.fault}
        if not held or not all(lookup.named for lookup in held.values()):
            return False
        if not all(f in held or f in dated or f.soft for f in self._claim.figures):
            return False
        text = _without(self._claim.text, [f for f in self._claim.figures if not f.soft])
        if all(map(self._moves_as_said, held.values())):
            text = re.sub(r"\w+", lambda w: "" if w[0] in polarity.MOVEMENTS else w[0], text)
        places = [lookup.place for lookup in held.values()]
        return not self._unexplained(places, terms(text) - known)

    def _moves_as_said(self, lookup: Lookup) -> bool:
        mention, place = lookup.mention, lookup.place
        moves = {polarity.MOVEMENTS.get(word) for word in re.findall(r"\w+", mention.words)}
        if not mention.direction or -mention.direction in moves:
            return not mention.direction
        row = [other for other in self._places if other.beside(place)]
        return mention.role == "by" or self._movement(mention, place, row) == mention.direction

    def _unexplained(self, places: Sequence[Place], words: frozenset[str]) -> frozenset[str]:
        words = words.difference(_JOINING, *(place.labels | place.context for place in places))
        rows = frozenset().union(*(terms(own_label(place.cell.row)) for place in places))
        # "Marketing costs" may name the row "Marketing", but "cost of revenue" not "Revenue".
        return words if rows & _NO_COST else words - _COST


def _places(found: Sequence[tuple[Indexed, TableCell]], said: frozenset[str]) -> Iterator[Place]:
    above = ""
    for source, cell in found:
        if _SHARE_OF.match(own := own_label(cell.row)):
            # "Percentage of revenue" goes on about the row above it.
            yield Place(source, cell._replace(row=f"{above}: {own}" if above else own))
        else:
            above = cell.row
            if not _NOTES.search(cell.column):
                row = labels.as_called(cell.row, said)
                yield Place(source, labels.with_unit(cell)._replace(row=row))


def _with_usual_years(places: Iterable[Place]) -> Iterator[Place]:
    for (source, _), run in groupby(places, lambda place: (place.source, place.cell.row)):
        row = list(run)
        years = columns.usual_years([place.cell for place in row], source.document)
        for place, day in zip(row, years, strict=False):
            yield Place(source, place.cell._replace(column=str(day.year)), presumed=True)
        yield from row[len(years) :]


def _is_prose(line: Line) -> bool:
    return not line.cells or len(line.stems) > 12 * len(line.cells)


def _without(text: str, found: Sequence[Figure]) -> str:
    for figure in reversed(found):
        text = f"{text[: figure.start]} {text[figure.end :]}"
    return text


def _in_label(figure: Figure, place: Place) -> bool:
    words = terms(figure.text)
    return bool(words) and words <= place.labels


def _belongs_to(lookup: Lookup, other: Lookup) -> bool:
    mutual = _in_label(other.mention.figure, lookup.place) and not lookup.fault
    return _in_label(lookup.mention.figure, other.place) and not mutual


def _same_table(one: Place, other: Place) -> bool:
    return one.source is other.source and one.cell.caption == other.cell.caption


def _comparable(claimed: Figure, cell: TableCell) -> bool:
    unit = units.named(cell.unit)
    if claimed.unit and unit:
        return claimed.unit.dimension == unit.dimension
    return claimed.unit != units.PERCENT or cell.scale == 1


def _same_day(asked: Day, stated: Day) -> bool:
    # A fiscal year of 52 or 53 weeks may end in the first days of the next.
    spills = not asked.month and stated.month == 1 and 0 < stated.day < 4
    return cells.same_period(asked, stated) or (spills and asked.year == stated.year - 1)


def _in_period(place: Place, mention: Mention, own: frozenset[str]) -> bool:
    for parts in (_QUARTERS, _PART_OF_YEAR):
        column = terms(place.cell.column) & parts or place.labels & parts
        if own & parts and column and not own & column:
            return False
    asked = [day for period in mention.periods for day in period.days]
    if days_in(place.cell.column):  # the 2030 of "Notes due 2030" is a part of its name
        named = [day for day in asked if day in days_in(place.cell.row)]
        asked = [day for day in asked if day not in named] or named[1:]
    if not (asked and place.days):
        return True
    if mention.earlier:
        return min(place.days) < max(asked)._replace(month=13) and not any(
            cells.same_period(one, other) for one in asked for other in place.days
        )
    return any(_same_day(one, other) for one in asked for other in place.days)


def _of_another_period(equal: Sequence[Place], mention: Mention, own: frozenset[str]) -> set[Place]:
    """Undated cells, as of a roll-forward, whose row and value another table dates otherwise."""

    def entry(place: Place) -> tuple[Indexed, str, str]:
        return place.source, own_label(place.cell.row), place.cell.number

    dated = [place for place in equal if place.days and not place.presumed]
    within = {entry(place) for place in dated if _in_period(place, mention, own)}
    outside = set(map(entry, dated)) - within
    return {place for place in equal if not place.days and entry(place) in outside}


def _fit(place: Place, mention: Mention, own: frozenset[str], said: frozenset[str]) -> float:
    """How well the claim names the cell. Words that belong to another figure count neither way."""
    row, column = required_terms(place.cell.row), _column_words(place.cell)
    asked = [day for period in mention.periods for day in period.days]
    dates = sum(
        any(cells.same_period(one, other) for one in asked for other in days)
        for days in (days_in(place.cell.row), days_in(place.cell.column) or place.days)
    )
    return (
        len(own & place.labels)
        + dates * (0 if mention.earlier else 0.5)
        + IN_CAPTION * len(own & place.context - place.labels)
        - UNSAID_ROW * len(row - said)
        - UNSAID_COLUMN * len(column - said)
        - UNSAID_OPTIONAL * len(place.labels - said - row - column - OPTIONAL)
    )


def _stands_out(rival: Place, equal: Place, own: frozenset[str], said: frozenset[str]) -> bool:
    """Whether something in the claim points to the rival, beyond a word such as "total"."""
    telling = own & (rival.labels | rival.context) - equal.labels - equal.context - OPTIONAL
    telling -= _COST
    is_named = _named(rival, said) and bool(rival.labels & said - OPTIONAL or rival.days)
    return bool(telling) or is_named


def _column_words(cell: TableCell) -> frozenset[str]:
    return required_terms(cell.column.replace(": ", " ")) - OPTIONAL


def _named(place: Place, said: frozenset[str]) -> bool:
    row, column = required_terms(place.cell.row), _column_words(place.cell)
    return bool(row or column or place.days) and row | column <= said
