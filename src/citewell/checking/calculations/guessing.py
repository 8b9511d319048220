"""Trying a figure that its source lacks as the calculation which its sentence describes.

Among enough cells, some sum gives any figure. So a guess is sure only if the sentence names the
operation, the rows and the years.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice, permutations, product
from typing import NamedTuple

from citewell.checking import figures, units
from citewell.checking.calculations import intervals, measures, named_figures, naming
from citewell.checking.calculations.named_figures import MOST_NAMED, Series
from citewell.checking.calculations.trials import (
    Trial,
    changes,
    growths,
    less,
    mean,
    mean_of,
    over,
    single,
    total,
    value_of,
    worked_out,
)
from citewell.checking.figures import Figure
from citewell.domain.report import Calculation, Operand

MOST_TRIED = 20_000
# Of so many calculations, one is likely to give a figure with 1, 2 or 3 significant digits.
COINCIDENT = {1: 12, 2: 40, 3: 400}


def _cue(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b", re.IGNORECASE)


_CHANGE = _cue(
    r"chang\w+|differ\w+|increase|decrease|growth|movement|variance|gap|improv\w+|sw[iu]ng"
)
_DIFFERENCE = _cue(r"differ\w+|gap|than|exceed\w*|excluding|less|minus|without")
_AVERAGE, _SUM = naming.AVERAGE, naming.SUM
_SHARE = _cue(r"percent(?:age)?|proportion|ratio|share|margin|times|fraction|portion|per|return")
_RELATIVE = re.compile(r"(?:percent(?:age)?|%) (?:of )?(?:change|increase|decrease|growth)", re.I)
_COMPOUND = _cue(
    r"CAGR|compound\w*|annuali[sz]ed|a year(?! ago| earlier| before)|per year|annually"
)
_RANGE = re.compile(
    r"(\d{4}) ?(?:[-–]|to|through) ?\D{0,12}(\d{4})|between \D{0,20}(\d{4})\D+(\d{4})"
)


class Guess(NamedTuple):
    calculation: Calculation
    sure: bool


def may_calculate(text: str) -> bool:
    cues = (_CHANGE, _DIFFERENCE, _AVERAGE, _SUM, _SHARE, _COMPOUND, measures.NAMED)
    amounts = [figure for figure in figures.find(text) if figure.in_digits and not figure.days]
    moves = any(naming.direction(text, f.start, f.end) or f.unit == units.PERCENT for f in amounts)
    moves |= any(map(intervals.is_days, amounts))
    return bool(amounts) and (moves or any(cue.search(text) for cue in cues))


def guess(figure: Figure, text: str, among: Sequence[Series]) -> Guess | None:
    """None if a cell that the sentence names has the figure, or no calculation gives it."""
    # Many results are "about" or "up to" a figure, so one that a source gives is taken as quoted.
    # Only a calculation that the sentence describes, and that rounds to it, is then a better guess.
    exact = replace(figure, hedge="")
    if figure.hedge and _Sentence(exact, text, among).is_stated():
        return guess(exact, text, among) if figure.hedge == "about" else None
    sentence = _Sentence(figure, text, among)
    trials = list(islice(sentence.described(), MOST_TRIED))
    digits = len(re.sub(r"\D", "", figure.text).strip("0"))
    distinct = len({round(abs(trial.value), 9) for trial in trials})
    if found := sentence.first_giving(trials):
        # Any small share rounds to 0%.
        is_rounded_away = not digits and bool(found.value)
        sure = distinct <= COINCIDENT.get(max(digits, 1), MOST_TRIED) and not is_rounded_away
        return Guess(found, sure)
    if sentence.is_stated() or (digits < 2 and figure.unit != units.TIMES):
        return None
    found = sentence.first_giving(islice(sentence.any_usual(), MOST_TRIED))
    # Among the bare numbers of running text, such as versions, some pair always gives another.
    if found is None or not any(operand.row or operand.unit for operand in found.operands):
        return None
    return Guess(found, False)


class _Sentence:
    def __init__(self, figure: Figure, text: str, among: Sequence[Series]) -> None:
        self._figure, self._among = figure, among
        self._text = naming.part_about(text, figure)
        self._words = named_figures.words_for(self._text, among)
        self._named = named_figures.named(self._words, among)
        # "Sales" is among these, though the sentence also has "cost of sales".
        self._in_full = [s for s in among if s.required and s.required <= self._words]
        self._years = list(dict.fromkeys(naming.years_in(self._text) or naming.years_in(text)))
        self._direction = naming.direction(self._without_labels(text), figure.start, figure.end)
        self._is_level = naming.is_level(text, figure.start)
        self._is_share = bool(figure.unit and figure.unit.dimension in ("percent", "points"))
        self._rest = self._text.replace(figure.text, " ")

    def _without_labels(self, text: str) -> str:
        return naming.without_labels(text, [series.first for series in self._named])

    def _says(self, cue: re.Pattern[str]) -> bool:
        return cue.search(self._rest) is not None

    def is_stated(self) -> bool:
        stated = (operand for series in self._among for operand in series.values.values())
        return any(self._equals(value_of(operand)) for operand in stated)

    def described(self) -> Iterator[Trial]:
        moved = self._direction or _CHANGE.search(self._without_labels(self._rest))
        changed = moved and not self._is_level
        parts = self._named[:MOST_NAMED]
        if self._says(_COMPOUND):
            yield from self._compound_rates()
            if self._is_share and self._years and max(self._years) - min(self._years) > 1:
                return
        if measure := measures.named(self._rest, self._among):
            yield from self._derived(measure, bool(changed))
        if changed:
            yield from self._changes()
        if (changed or self._says(_DIFFERENCE)) and not self._is_level:
            yield from self._differences(parts)
        if changed:
            return
        if self._says(_AVERAGE):
            yield from map(mean, self._sets())
            yield from self._mean_ratios() if self._says(_SHARE) else ()
        elif self._says(_SUM):
            yield from map(total, self._sets())
        if self._says(_SHARE) or self._is_share:
            for year in self._years or self._latest(parts):
                yield from (trial for _, trial in self._ratios(year))
            for series in self._named if len(self._years) == 2 else ():
                if both := series.in_years(self._years):
                    yield from over(*map(single, both))
                    # "In 2021 it was 1.2 times its 2019 level" has its years in either order.
                    yield from over(*map(single, both[::-1])) if self._is_multiple() else ()

    def _is_multiple(self) -> bool:
        base = re.match(r"\D{0,24}(\d{4})", self._text.partition(self._figure.text)[2])
        return self._figure.unit == units.TIMES and bool(base and int(base[1]) == self._years[0])

    def _derived(self, measure: measures.Measure, changed: bool) -> Iterator[Trial]:
        is_margin = self._is_share and "margin" in self._rest.lower()
        for parts in measure.parts:
            for year in () if changed else self._years or self._latest(parts[:1]):
                yield from measure.trials(parts, year, is_margin)
            for period in self._periods(parts[0]) if changed else ():
                for old, new in product(*(measure.trials(parts, y, is_margin) for y in period)):
                    yield from self._moved(old, new, is_margin)

    def _mean_ratios(self) -> Iterator[Trial]:
        spans = {
            tuple(map(naming.year_of, own)) for s in self._named for own in self._over_years(s)
        }
        for years in sorted(spans, key=str):
            each = [dict(self._ratios(year)) for year in years]
            for key in each[0]:
                if all(key in ratios for ratios in each):
                    yield mean_of([ratios[key] for ratios in each])

    def _latest(self, some: Sequence[Series]) -> list[int | None]:
        return list({max(series.values, key=lambda year: year or 0) for series in some})

    def _periods(self, series: Series) -> Iterator[tuple[int, int]]:
        """Each pair of years that a change may be between, the earlier first."""
        years = sorted(self._years) or sorted(filter(None, series.values))[-2:]
        if len(years) == 1:
            since = re.search(rf"\b(?:from|since|over|than)\D{{1,14}}{years[0]}", self._text)
            later = max(filter(None, series.values), default=0)
            yield (years[0], later) if since and later > years[0] else (years[0] - 1, years[0])
        yield from combinations(years, 2)

    def _changes(self) -> Iterator[Trial]:
        for series in self._named:
            for period in self._periods(series):
                if both := series.in_years(period):
                    yield from self._moved(single(both[0]), single(both[1]), series.is_percent)
                spans = [series.in_years((year - 1, year)) for year in period]
                if self._says(_AVERAGE) and all(spans):
                    yield from self._moved(mean(spans[0]), mean(spans[1]), series.is_percent)
        if len(self._years) == 2 or self._figure.unit == units.POINTS:
            for first, last in self._periods(self._named[0]) if self._named else ():
                before = dict(self._ratios(first)) if self._says(_SHARE) else {}
                for key, ratio in self._ratios(last) if not self._says(_RELATIVE) else ():
                    yield from [less(ratio, before[key])] if key in before else []

    def _moved(self, old: Trial, new: Trial, is_percent: bool) -> Iterator[Trial]:
        # "The change between 2019 and 2018" may be meant in either order.
        backward = self._years != sorted(self._years) and not re.search(r"\bfrom\b", self._text)
        either = not self._direction and (self._says(_DIFFERENCE) or backward)
        trials: list[Trial] = []
        if is_percent or not self._is_share:
            trials += changes(old, new)
        if self._is_share and self._figure.unit != units.POINTS:
            trials += growths(old, new) if not is_percent or self._says(_RELATIVE) else []
        yield from (trial._replace(signed=not either) for trial in trials)

    def _differences(self, parts: Sequence[Series]) -> Iterator[Trial]:
        for one, other in combinations(self._with_nested(parts), 2):
            if one.is_percent != other.is_percent or not self._are_two(one, other):
                continue
            sides = [
                (single(a), single(b))
                for year in self._years or self._latest([one])
                if (a := one.in_year(year)) and (b := other.in_year(year))
            ]
            if self._says(_AVERAGE):
                both = product(self._over_years(one), self._over_years(other))
                sides += [(mean(a), mean(b)) for a, b in both if len(a) == len(b)]
            for pair in sides:
                own, base = pair if self._mention(one) <= self._mention(other) else pair[::-1]
                trials = [less(own, base)]
                if self._is_share and not one.is_percent:
                    trials = [
                        *growths(base, own),
                        *([] if self._direction else growths(own, base)),
                    ]
                yield from (trial._replace(signed=bool(self._direction)) for trial in trials)

    def _are_two(self, one: Series, other: Series) -> bool:
        """Whether the sentence names each for itself, and not both by the same words."""
        differ = (one.words ^ other.words) & self._words or not (one.first.row or other.first.row)
        return bool(differ) and one.is_in_line_with(other)

    def _with_nested(self, parts: Sequence[Series]) -> list[Series]:
        """ "Sales" is named beside "cost of sales" if the sentence has its words twice."""
        said = [stem for word in self._text.split() for stem in naming.words_of(word)]
        twice = {stem for stem in said if said.count(stem) > 1}
        again = [s for s in self._in_full if s not in parts and s.required <= twice]
        return [*parts, *again[:MOST_NAMED]]

    def _mention(self, series: Series) -> float:
        """About where the sentence names it."""
        others = [s.words for s in self._named if s is not series]
        own = series.words - frozenset.intersection(*others) if others else series.words
        places = [at for at, word in enumerate(self._text.split()) if naming.words_of(word) & own]
        return sum(places) / len(places) if places else len(self._text)

    def _over_years(self, series: Series) -> Iterator[list[Operand]]:
        choices: list[Sequence[int | None]] = [self._years or list(series.values)]
        if span := _RANGE.search(self._text):
            low, high = sorted(int(year) for year in span.groups() if year)
            whole = range(low, min(high, low + 30) + 1)
            choices = [whole, *choices] if span[3] else [whole]
        elif len(self._years) == 1 and self._says(_AVERAGE):
            count = re.search(r"\b(two|three|four|five|[2-5])[ -]year", self._text)
            length = int(figures.find(count[1])[0].values[0]) if count else 2
            choices = [range(self._years[0] - length + 1, self._years[0] + 1)]
        for years in choices:
            if len(taken := series.in_years(years)) > 1:
                yield taken

    def _sets(self) -> Iterator[list[Operand]]:
        """What a total or an average may be of."""
        for series in self._named:
            yield from self._over_years(series)
        parts = [s for s in self._named if s.is_percent == self._is_share]
        leaves = [series for series in parts if not series.is_total]
        groups = [parts, leaves, *map(list, combinations(parts[:MOST_NAMED], 2))]
        groups += map(list, combinations(leaves[:MOST_NAMED], 3)) if "," in self._rest else []
        # Rows that have the same of its words, as those under one heading do, go all together.
        for group in groups:
            pairs = list(combinations(group, 2))
            whole = group in (parts, leaves) and all(a.column == b.column for a, b in pairs)
            if not pairs or not (whole or all(self._are_two(*pair) for pair in pairs)):
                continue
            by_year = [
                [series.in_year(year) for series in group]
                for year in self._years or self._latest(group)
            ]
            for taken in (*by_year, [o for one in by_year for o in one] * (len(by_year) > 1)):
                if taken and all(taken):
                    yield list(dict.fromkeys(filter(None, taken)))

    def _ratios(self, year: int | None) -> Iterator[tuple[object, Trial]]:
        named = [s for s in self._with_nested(self._named[:MOST_NAMED]) if not s.is_percent]
        wholes = self._in_full[:MOST_NAMED]
        if re.search(r"(?i)\b(?:total|proportion|percentage of|share of)\b", self._text):
            wholes += [s for s in self._among if s.is_total and s.first.row][: 2 * MOST_NAMED]
        inverted = re.search(r"(?i)\b(?:percentage|proportion|share) of\b|^of\b", self._text)
        for whole in dict.fromkeys([*named, *wholes]):
            below = whole.in_year(year)
            if below is None or whole.is_percent:
                continue
            parts = (s for s in named if s is not whole and s.is_in_line_with(whole))
            above = [(part, operand) for part in parts if (operand := part.in_year(year))]
            for part, operand in above:
                smaller = abs(value_of(operand)) <= abs(value_of(below))
                in_order = whole in named and self._mention(part) <= self._mention(whole)
                if in_order or (smaller and (inverted or whole not in named)):
                    yield from (((part, whole), t) for t in over(single(operand), single(below)))
            for (a, one), (b, other) in combinations(above, 2) if " and " in self._text else ():
                yield from (((a, b, whole), t) for t in over(total([one, other]), single(below)))

    def _compound_rates(self) -> Iterator[Trial]:
        for series in self._named:
            for first, last in self._periods(series):
                both, years = series.in_years((first, last)), last - first
                if both and min(map(value_of, both)) > 0:
                    rate = (value_of(both[1]) / value_of(both[0])) ** (1 / years) - 1
                    yield Trial(f"cagr({{0}}, {{1}}, {years})", both, rate, is_ratio=True)

    def any_usual(self) -> Iterator[Trial]:
        """Over the cells of one row or one column, those that the sentence names first."""
        ranked = sorted(self._among, key=lambda series: -len(series.words & self._words))[:40]
        lines = [list(series.values.values())[:8] for series in ranked]
        for year in self._years or self._latest(ranked[:1]):
            lines.append([o for series in ranked if (o := series.in_year(year))])
        for line in lines:
            for one, other in permutations(map(single, line), 2):
                yield from (less(one, other), *over(one, other), *growths(one, other))
            line.sort(key=lambda operand: operand.start)
            runs = (line[a : b + 1] for a, b in combinations(range(len(line)), 2) if b - a < 8)
            for taken in (*map(list, combinations(line, 2)), *runs):
                yield from (total(taken), mean(taken))

    def _equals(self, value: float) -> bool:
        figure = self._figure
        if figure.hedge:
            return figures.agrees(figure, Figure(0, 0, "", "number", (abs(value),), figure.unit))
        size = figure.unit.size if figure.unit else 1
        gap = abs(abs(figure.values[0]) - abs(value) / size)
        return gap <= figure.step * 0.5001 and gap <= max(figures.ROUNDING * abs(value), 0.005)

    def first_giving(self, trials: Iterator[Trial] | Sequence[Trial]) -> Calculation | None:
        figure = self._figure
        sign = -1 if figure.values[0] < 0 or self._direction < 0 else 1
        for trial in trials:
            value = trial.value * (100 if trial.is_ratio and self._is_share else 1)
            of_percents = all(operand.unit == "%" for operand in trial.operands)
            if self._is_share and not (trial.is_ratio or of_percents):
                continue
            is_cost = any(value_of(operand) < 0 for operand in trial.operands)
            # A total of costs in brackets is rightly given without its sign.
            turned = value * sign < 0 and (
                trial.signed or (sign < 0 and not is_cost and "-" not in trial.formula)
            )
            if self._equals(value) and not turned and (found := worked_out(trial, figure)):
                return found
        return None
