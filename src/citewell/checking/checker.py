"""The local checker: whether some excerpts support a claim, in which words, and if not, why."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from citewell.checking import clauses, names, polarity, quantities, quotations, scoring
from citewell.checking.claims import Claim, Excerpt, Judgement
from citewell.checking.entailing import Reader, Reading
from citewell.checking.locating import Candidates, Indexes, Line
from citewell.checking.quantities import Comparison
from citewell.checking.wording import Wording, stems
from citewell.domain.drafts import Span
from citewell.domain.report import Problem, Verdict
from citewell.evidence import language
from citewell.evidence.models import LocalModels

LONGEST_CLAIM = 2000  # characters; the model could not read a longer one beside its source
FOREIGN_QUOTES = 5
FOREIGN_LINES = 120
# A clause with fewer of its words in the quotes is checked alone, even if the whole has passed.
COVERED = 0.6
CONTRADICTS = 0.55
SAME_SUBJECT = 0.6


class Checker:
    """Every method blocks, and may be called from any number of threads."""

    def __init__(self, models: LocalModels) -> None:
        self._models = models
        self._indexes = Indexes()

    @property
    def problems(self) -> list[Problem]:
        return list(self._models.problems)

    def warm_up(self) -> None:
        self._models.checker()

    def check(self, claim: Claim, excerpts: Sequence[Excerpt]) -> Judgement:
        wording = Wording(clauses.standing_alone(claim))
        wanted = wording.stems | stems(claim.text)
        candidates = Candidates(wanted, excerpts, self._indexes)
        if not candidates.lines:
            return Judgement("unsupported", 0.0, "There is no text to support it.")
        if lines := quotations.copied(wording.text, candidates.lines) or _copied(
            claim, wording, candidates
        ):
            return Judgement("supported", 1.0, "The source says so in these words.", _spans(lines))
        if len(wording.text) > LONGEST_CLAIM:
            reason = f"It is over {LONGEST_CLAIM:,} characters long. Check it sentence by sentence."
            return Judgement("unchecked", 0.0, reason)
        return _Case(wording, candidates, self._models).judge()


def _copied(claim: Claim, resolved: Wording, candidates: Candidates) -> list[Line]:
    """ "It rose" is a copy only if the source's "it" may be the claim's."""
    lines = quotations.copied(claim.text, candidates.lines) if resolved.text != claim.text else []
    if not lines:
        return []
    first = lines[0]
    around = (
        f"{first.source.label.text} {first.heading} {first.previous.text if first.previous else ''}"
    )
    added = resolved.stems - stems(claim.text)
    return lines if not added or added & stems(around) else []


class _Case:
    def __init__(self, claim: Wording, candidates: Candidates, models: LocalModels) -> None:
        self._claim = claim
        self._candidates = candidates
        self._models = models
        self._nearest = candidates.cover(claim.stems)
        sample = " ".join(line.text for line in self._nearest)
        self._english = language.is_english(claim.text) and language.is_english(sample)
        self._figures = quantities.compare(claim, candidates, translated=not self._english)
        self._matched = [c.match.line for c in self._figures if c.match and not c.claimed.soft]

    def judge(self) -> Judgement:
        candidates = self._candidates
        if quoted := quotations.false_quotation(self._claim.text, candidates.sources):
            reason = f"The source does not have the words “{quoted}”."
            return Judgement("unsupported", 0.0, reason, self._quotes(self._nearest), final=True)
        failing = [comparison for comparison in self._figures if comparison.fails]
        if wrong := next((comparison for comparison in failing if comparison.rival), None):
            assert wrong.rival
            reason = f"The source says {wrong.rival.figure.text}, not {wrong.claimed.text}."
            return Judgement("contradicted", 0.0, reason, [wrong.rival.line.span], final=True)
        text = quantities.respelled(self._claim, self._figures)
        if not failing and (lines := quotations.copied(text, candidates.lines)):
            return Judgement("supported", 1.0, "The source gives the same figures.", _spans(lines))

        model = self._models.checker() if self._english else None
        if model is None:
            closest = self._nearest if self._english else self._closest_in_any_language()
            if failing:
                return self._lacking_figure(failing[0], "unsupported", closest)
            cause = "is not available" if self._english else "reads only English"
            reason = f"Its figures and quotations hold, but the local model {cause}."
            return Judgement("unchecked", 0.0, reason, self._quotes([*closest, *self._matched]))
        reader = Reader(candidates, model, self._models)
        if failing:
            return self._lacking_figure(failing[0], self._shortfall(), self._nearest)
        if name := names.missing(self._claim, candidates.sources):
            return self._lacking_name(names.shown(name, self._claim))
        return self._entailed(text, reader)

    def _shortfall(self) -> Verdict:
        """For a claim with a detail that the source lacks: whether the rest is there."""
        found = set().union(*(line.stems for line in self._nearest))
        close = self._candidates.share(self._claim.stems, found) >= SAME_SUBJECT
        return "partial" if close else "unsupported"

    def _lacking_figure(
        self, lacking: Comparison, verdict: Verdict, lines: list[Line]
    ) -> Judgement:
        # A count in words may be the writer's own count of a list, which a judge can confirm.
        final = lacking.claimed.in_digits
        reason = f"The source does not give {lacking.claimed.text} for this."
        return Judgement(verdict, 0.1, reason, self._quotes(lines), final, borderline=not final)

    def _lacking_name(self, name: str) -> Judgement:
        quotes = self._quotes(self._nearest)
        if swap := names.replaced(self._claim, self._nearest):
            return Judgement("contradicted", 0.0, _instead(*swap), quotes)
        verdict = self._shortfall()
        reason = f"The source does not mention {name}."
        return Judgement(verdict, 0.2, reason, quotes, borderline=verdict == "partial")

    def _entailed(self, text: str, reader: Reader) -> Judgement:
        whole = reader.read(text, self._matched)
        reading, weak = whole, ""
        parts = clauses.clauses(text)
        found = set().union(*(line.stems | line.source.label.stems for line in whole.lines))
        passed = whole.score >= scoring.SUPPORTED
        doubted = [
            p for p in parts if not passed or self._candidates.share(stems(p), found) < COVERED
        ]
        readings = {part: reader.read(part) for part in doubted}
        if readings:
            weakest = min(readings, key=lambda part: readings[part].score)
            lines = [line for each in readings.values() for line in each.lines]
            if readings[weakest].score < scoring.SUPPORTED:
                holding = passed or any(r.score >= scoring.SUPPORTED for r in readings.values())
                weak = weakest if holding else ""
                reading = (
                    readings[weakest]._replace(lines=[*whole.lines, *lines]) if holding else whole
                )
            elif not passed and whole.signals.contradiction < CONTRADICTS:
                reading = readings[weakest]._replace(lines=lines)
        judgement = self._scored(reading, weak)
        objection = (
            self._objection(text, reading, reader)
            if reading.score >= scoring.BORDERLINE[0] or judgement.verdict == "contradicted"
            else None
        )
        if objection:
            doubt = whole.entails >= 0.5
            return Judgement("contradicted", 0.1, objection, judgement.quotes, borderline=doubt)
        return replace(judgement, signals=reading.signals)

    def _scored(self, reading: Reading, weak: str) -> Judgement:
        score, signals = reading.score, reading.signals
        verdict: Verdict
        if score >= scoring.SUPPORTED:
            verdict, reason = "supported", "The quotation says this in other words."
        elif weak:
            verdict, reason = "partial", f"The source does not support this part: “{weak}”"
        elif signals.contradiction >= CONTRADICTS:
            verdict, reason = "contradicted", "The quotation says otherwise."
        elif score >= scoring.BORDERLINE[0]:
            verdict, reason = "partial", "The source comes close, but does not say all of this."
        else:
            verdict, reason = "unsupported", "The source does not say this."
        borderline = scoring.BORDERLINE[0] <= score < scoring.BORDERLINE[1]
        return Judgement(verdict, score, reason, self._quotes(reading.lines), borderline=borderline)

    def _objection(self, text: str, reading: Reading, reader: Reader) -> str | None:
        """What the model tends to miss: another name, the opposite direction, a "not"."""
        claim, lines = (
            Wording(text),
            self._candidates.in_order([*reading.lines, *self._nearest[:1]]),
        )
        swap = (
            names.replaced(claim, lines)
            or polarity.reversed_direction(claim, lines)
            or polarity.reversed_negation(claim, lines)
        )
        if swap:
            return _instead(*swap)
        if reading.score < scoring.SUPPORTED:
            return None
        denial = polarity.unmatched_denial(claim, lines)
        if denial and reading.entails < 0.95:
            return f"The source does not say “{denial}”."
        opposite = polarity.affirmed(claim)
        if opposite and reader.entails(opposite, reading.lines) >= reading.entails:
            return "The source fits the statement better without its negation."
        return None

    def _closest_in_any_language(self) -> list[Line]:
        lines = self._candidates.ranked(self._claim.stems, FOREIGN_LINES)
        embedder = self._models.embedder(multilingual=True) if len(lines) > FOREIGN_QUOTES else None
        if embedder:
            vectors = embedder.embed([self._claim.text, *(line.text for line in lines)])
            lines = [lines[at] for at in np.argsort(-(vectors[1:] @ vectors[0]))]
        return lines[:FOREIGN_QUOTES]

    def _quotes(self, lines: Sequence[Line]) -> list[Span]:
        return _spans(self._candidates.in_order(lines))


def _instead(claimed: str, stated: str) -> str:
    return f"The source says “{stated}”, not “{claimed}”."


def _spans(lines: Sequence[Line]) -> list[Span]:
    """Lines that follow each other make one quote."""
    spans: list[Span] = []
    for before, line in zip([None, *lines], lines, strict=False):
        if before and line.previous is before:
            spans[-1] = spans[-1]._replace(end=line.span.end)
        else:
            spans.append(line.span)
    return spans
