"""What code can say of a claim without a model: its subject, cells, figures and names."""

from collections.abc import Sequence
from dataclasses import replace

from citewell.checking import (
    modality,
    names,
    polarity,
    quantities,
    quotations,
    respectively,
    subjects,
)
from citewell.checking.cell_values import as_claimed
from citewell.checking.cells import same_period
from citewell.checking.claims import Judgement
from citewell.checking.figures import Figure
from citewell.checking.labels import required_terms, terms
from citewell.checking.locating import Candidates, Line
from citewell.checking.names import Name
from citewell.checking.quantities import Comparison, Sighting
from citewell.checking.table_facts import Lookup, TableFacts
from citewell.checking.wording import Wording, stems
from citewell.domain.body import Verdict
from citewell.domain.drafts import Span
from citewell.domain.negations import denies
from citewell.ranking import language

SAME_SUBJECT = 0.6
SAME_MEASURE = 0.5  # of a claim's words, without which a line does not contradict it
_PRESUMED = "The row gives this, if its latest year comes first. Its headings are cut off."
_IS_NOT = (" is not ", " are not ", " was not ", " were not ")
_MOVING = stems(" ".join(polarity.MOVEMENTS))


class Rules:
    def __init__(
        self, claim: Wording, candidates: Candidates, versions: Sequence[str] = ()
    ) -> None:
        self.claim = claim
        self._versions = versions
        self.candidates = candidates
        self._subject = subjects.subject(claim)
        self._stranger = self._subject and subjects.set_aside_others(self._subject, candidates)
        if "respectively" not in claim.text:
            candidates.use(
                [own for each in candidates.lines for own in respectively.separated(each)]
            )
        self._tables = TableFacts(claim, candidates)
        self._cells = self._tables.put_in_place_of_rows(candidates)
        self.nearest = candidates.cover(claim.stems, list(self._cells.values()))
        sample = " ".join(line.text for line in self.nearest)
        self.english = language.is_english(claim.text) and language.is_english(sample)
        self.figures = [self._compare(figure) for figure in claim.figures]
        self.text, self.giving = quantities.respelled(claim, self.figures)
        self.owners = subjects.owners(claim, candidates.sources, self.nearest)

    def _compare(self, figure: Figure) -> Comparison:
        if figure in self._cells:
            return Comparison(figure, [Sighting(1.0, self._cells[figure], figure)], None)
        if self._tables.explains(figure):
            return Comparison(figure, [], None, implied=True)
        found = quantities.compare(figure, self.claim, self.candidates, not self.english)
        # The reader's own version needs no source, unless the source has another in its place.
        is_readers = figure.text in self._versions and not (figure.unit or found.rival)
        return found._replace(implied=True) if is_readers and found.fails else found

    def verdict(self) -> Judgement | None:
        """What needs no model: another's figures, a cell, a wrong figure, a copy."""
        lacking = any(c.fails and not may_be_counted(c) for c in self.figures)
        if self._subject and (other := self.other_subject(list(self._cells.values()))):
            return replace(other, final=lacking and not self._tables.lookups)
        by_figure = {comparison.claimed: comparison for comparison in self.figures}
        for lookup in self._tables.lookups:
            if lookup.fault and not _in_prose(by_figure[lookup.mention.figure], lookup):
                verdict: Verdict = "contradicted" if lookup.contradicts else "unsupported"
                quotes = lookup.place.line().quotes
                found = Judgement(verdict, 0.0, lookup.fault, quotes, final=not lookup.present)
                swap = lookup.mention.figure.text, as_claimed(lookup.mention, lookup.place.cell)
                return replace(found, instead=swap)
        for comparison in self.figures:
            if comparison.misused:
                reason = f"The source says {comparison.misused}."
                return Judgement("unsupported", 0.0, reason, self.quotes(self.nearest))
            if line := self._affirming(comparison):
                reason = instead(f"not {comparison.claimed.text}", comparison.claimed.text)
                return Judgement("unsupported", 0.0, reason, line.quotes)
            if comparison.rival and not comparison.matches and not comparison.claimed.soft:
                return self.wrong_figure(comparison)
        if any(comparison.fails for comparison in self.figures):
            return None
        owners = terms(" ".join(self.owners.values()))
        dated = [c.claimed for c in self.figures if c.implied or (c.matches and c.claimed.days)]
        if self._tables.says_no_more(owners, dated) and not modality.is_hedged(self.claim):
            sure = all(lookup.unique for lookup in self._tables.lookups)
            sure &= not self._subject or not self.missing_name(strictly=True)
            quotes = self.quotes(list(self._cells.values()))
            if any(lookup.place.presumed for lookup in self._tables.lookups):
                return Judgement("supported", 0.6, _PRESUMED, quotes, borderline=True)
            return Judgement("supported", 1.0, "The table gives this.", quotes, settled=sure)
        if not self._cells and (lines := quotations.copied(self.text, self.candidates.lines)):
            reason = "The source gives the same figures."
            return Judgement("supported", 1.0, reason, spans_of(lines), settled=True)
        return None

    def _affirming(self, comparison: Comparison) -> Line | None:
        """The line that gives a figure which the claim denies, if there is no other for it."""
        before = self.claim.text[: comparison.claimed.start]
        lines = [match.line for match in comparison.matches]
        if not before.endswith(_IS_NOT) or comparison.rival or any(denies(x.text) for x in lines):
            return None
        return next(iter(lines), None)

    def other_subject(self, lines: Sequence[Line]) -> Judgement | None:
        if not self._subject:
            return None
        if not (other := self._stranger or subjects.speaks_of_owner(self._subject, lines)):
            return None
        reason = f"The source is about {other}, not {names.shown(self._subject, self.claim)}."
        return Judgement("unsupported", 0.0, reason, self.quotes(lines or self.nearest))

    def missing_name(self, strictly: bool = False) -> Name | None:
        given = self._subject if self.owners and not strictly else None
        return names.missing(self.claim, self.candidates.sources, given, self._cells.values())

    def same_matter(self, lines: Sequence[Line], apart_from: str = "") -> bool:
        """Whether the lines are about the claim's subject and period, and what it measures."""
        claim, subject = self.claim, self._subject
        if subject and (self.other_subject(lines) or not self._is_there(subject, lines)):
            return False
        asked = [d for f in claim.figures if f.text != apart_from for d in f.days if d.year]
        stated = [day for line in lines for f in line.figures for day in f.days if day.year]
        if asked and stated and not any(same_period(a, b) for a in asked for b in stated):
            return False
        wanted = claim.stems - stems(apart_from) - {word.stem for word in subject or ()}
        wanted = {word for word in wanted if word.isalpha()} - _MOVING
        around = (f"{line.heading} {line.source.label.text} {line.text}" for line in lines)
        return not wanted or self.candidates.share(wanted, stems(" ".join(around))) >= SAME_MEASURE

    def _is_there(self, subject: Name, lines: Sequence[Line]) -> bool:
        sources = list(dict.fromkeys(line.source for line in lines))
        unknown = names.missing(self.claim, sources) == subject
        return any(source in self.owners for source in sources) or not unknown

    def wrong_figure(self, comparison: Comparison) -> Judgement:
        assert comparison.rival is not None
        (_, line, stated), claimed = comparison.rival, comparison.claimed.text
        final = not comparison.matches and not self._tables.has(comparison.claimed)
        if self.same_matter([line], claimed):
            reason = f"The source says {stated.text}, not {claimed}."
            swap = claimed, stated.text
            return Judgement("contradicted", 0.0, reason, line.quotes, final, instead=swap)
        reason = f"The source does not give {claimed} for this."
        return Judgement("unsupported", 0.0, reason, line.quotes, final)

    def about_another(self, lines: Sequence[Line]) -> bool:
        swap = names.replaced(self.claim, lines)
        return bool(swap and self._subject and swap[0] == names.shown(self._subject, self.claim))

    def shortfall(self) -> Verdict:
        """For a claim with a detail that the source lacks: whether the rest is there."""
        found = set().union(*(line.stems for line in self.nearest))
        close = self.candidates.share(self.claim.stems, found) >= SAME_SUBJECT
        return "partial" if close else "unsupported"

    def lacking_figure(self, lacking: Comparison, verdict: Verdict, lines: list[Line]) -> Judgement:
        final = not may_be_counted(lacking) and not self._tables.has(lacking.claimed)
        reason = f"The source does not give {lacking.claimed.text} for this."
        return Judgement(verdict, 0.1, reason, self.quotes(lines), final, borderline=not final)

    def lacking_name(self, name: Name) -> Judgement:
        quotes, shown = self.quotes(self.nearest), names.shown(name, self.claim)
        if name == self._subject:
            return Judgement("unsupported", 0.0, f"The source does not mention {shown}.", quotes)
        if swap := names.replaced(self.claim, self.nearest):
            return Judgement("contradicted", 0.0, instead(*swap), quotes)
        verdict = self.shortfall()
        reason = f"The source does not mention {shown}."
        return Judgement(verdict, 0.2, reason, quotes, borderline=verdict == "partial")

    def quotes(self, lines: Sequence[Line]) -> list[Span]:
        return spans_of(self.candidates.in_order(lines))


def _in_prose(comparison: Comparison, lookup: Lookup) -> bool:
    """Whether a sentence gives the figure for the row that the claim names, though no cell does."""
    if comparison.implied:
        return True
    if lookup.contradicts and lookup.present:  # a cell has it for something else
        return False
    row = required_terms(lookup.place.cell.row) if lookup.contradicts else frozenset()
    return any(row <= terms(match.line.text) for match in comparison.matches)


def may_be_counted(comparison: Comparison) -> bool:
    """A small count in words may be the writer's own, of things that the source lists."""
    claimed = comparison.claimed
    return not (claimed.in_digits or claimed.unit or claimed.days) and claimed.values[0] <= 12


def instead(claimed: str, stated: str) -> str:
    return f"The source says “{stated}”, not “{claimed}”."


def spans_of(lines: Sequence[Line]) -> list[Span]:
    """Lines that follow each other make one quote."""
    spans: list[Span] = []
    for before, line in zip([None, *lines], lines, strict=False):
        if before and line.previous is before:
            spans[-1] = spans[-1]._replace(end=line.span.end)
        else:
            spans += (span for span in line.quotes if span not in spans)
    return spans
