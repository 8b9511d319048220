"""The local checker: whether some excerpts support a claim, in which words, and if not, why."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from citewell.checking import clauses, figures, modality, names, polarity, quotations, scoring
from citewell.checking.calculations import verdicts
from citewell.checking.claims import Claim, Excerpt, Judgement
from citewell.checking.entailing import EntailmentReader, Reading
from citewell.checking.locating import Candidates, Indexes, Line
from citewell.checking.quantities import Comparison
from citewell.checking.rules import Rules, instead, may_be_counted, spans_of
from citewell.checking.wording import Wording, stems
from citewell.domain.body import Verdict
from citewell.domain.report import Problem
from citewell.onnx.models import LocalModels

LONGEST_CLAIM = 2000  # characters; the model could not read a longer one beside its source
FOREIGN_QUOTES = 5
FOREIGN_LINES = 120
# A clause with fewer of its words in the quotes is checked alone, even if the whole has passed.
COVERED = 0.6
CONTRADICTS = 0.55
SURE = 0.95
PLAINLY = 1.8  # in the units of `wording.likeness`
TURNED = 0.3  # log-odds by which the opposite direction must fit the source better
EXCHANGED = 1.5  # and another name from the quotes
CERTAIN = 0.98  # at this chance of entailment, no other name is tried
COUNTED = 2.0  # the log-odds of entailment at which a count that the source lacks may stand


class Checker:
    """Every method blocks, and may be called from any number of threads."""

    def __init__(self, models: LocalModels) -> None:
        self._models = models
        self.indexes = Indexes()

    @property
    def models(self) -> LocalModels:
        return self._models

    @property
    def problems(self) -> list[Problem]:
        return list(self._models.problems)

    def warm_up(self) -> None:
        self._models.checker()

    def check(self, claim: Claim, excerpts: Sequence[Excerpt], entail: bool = True) -> Judgement:
        """Without `entail`, only the rules run, and what they leave open is `unchecked`."""
        found = verdicts.judged(claim, excerpts, partial(self._check_fact, entail=entail))
        return replace(found, correction=_corrected(claim, found))

    def _check_fact(self, claim: Claim, excerpts: Sequence[Excerpt], entail: bool) -> Judgement:
        wording = Wording(clauses.standing_alone(claim))
        wanted = wording.stems | stems(claim.text)
        candidates = Candidates(wanted, excerpts, self.indexes)
        if not candidates.lines:
            return Judgement("unsupported", 0.0, "There is no text to support it.")
        if lines := quotations.copied(wording.text, candidates.lines) or _copied(
            claim, wording, candidates
        ):
            reason = "The source says so in these words."
            return Judgement("supported", 1.0, reason, spans_of(lines), settled=True)
        if len(wording.text) > LONGEST_CLAIM:
            reason = f"It is over {LONGEST_CLAIM:,} characters long. Check it sentence by sentence."
            return Judgement("unchecked", 0.0, reason)
        return _Case(Rules(wording, candidates, claim.versions), self._models).judge(entail)


def _corrected(claim: Claim, found: Judgement) -> str | None:
    """Only where it is plain which figure is meant. A formula's result is not the writer's."""
    if found.verdict != "contradicted" or not found.instead or claim.calculation:
        return None
    wrong, right = found.instead
    places = [figure for figure in figures.find(claim.text) if figure.text == wrong]
    if len(places) != 1 or wrong == right:
        return None
    return claim.text[: places[0].start] + right + claim.text[places[0].end :]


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
    def __init__(self, rules: Rules, models: LocalModels) -> None:
        self._rules = rules
        self._models = models

    def judge(self, entail: bool) -> Judgement:
        candidates = self._rules.candidates
        if quoted := quotations.false_quotation(self._rules.claim.text, candidates.sources):
            reason = f"The source does not have the words “{quoted}”."
            return Judgement(
                "unsupported", 0.0, reason, self._rules.quotes(self._rules.nearest), final=True
            )
        if ruled := self._rules.verdict():
            return ruled
        failing = [comparison for comparison in self._rules.figures if comparison.fails]
        model = self._models.checker() if self._rules.english and entail else None
        if model is None:
            closest = (
                self._rules.nearest if self._rules.english else self._closest_in_any_language()
            )
            if failing:
                return self._rules.lacking_figure(failing[0], "unsupported", closest)
            cause = "is not available" if self._rules.english else "reads only English"
            reason = f"Its figures and quotations hold, but the local model {cause}."
            giving = [lines[0] for lines in self._rules.giving.values()]
            found = Judgement("unchecked", 0.0, reason, self._rules.quotes([*closest, *giving]))
            return replace(found, cause="no_checker") if self._rules.english else found
        if failing and not all(may_be_counted(comparison) for comparison in failing):
            return self._rules.lacking_figure(
                failing[0], self._rules.shortfall(), self._rules.nearest
            )
        if name := self._rules.missing_name():
            return self._rules.lacking_name(name)
        reader = EntailmentReader(
            candidates, self._rules.giving, model, self._models, self._rules.owners
        )
        judgement = self._entailed(clauses.as_levels(self._rules.text), reader)
        for comparison in [c for c in self._rules.figures if c.rival][:2]:
            if self._prefers_rival(comparison, judgement, reader):
                return self._rules.wrong_figure(comparison)
        if failing and not (judgement.signals and judgement.signals.entailment >= COUNTED):
            return self._rules.lacking_figure(
                failing[0], self._rules.shortfall(), self._rules.nearest
            )
        return judgement

    def _prefers_rival(
        self, comparison: Comparison, own: Judgement, reader: EntailmentReader
    ) -> bool:
        """The source has both figures. Whether the claim fits it better with the other one."""
        claimed, rival, text = comparison.claimed, comparison.rival, self._rules.claim.text
        assert rival is not None
        mended = text[: claimed.start] + rival.figure.text + text[claimed.end :]
        lines = self._rules.candidates.in_order([rival.line, *self._rules.nearest[:1]])
        entails = reader.entails(mended, lines)
        if entails < 0.5 or not own.signals:
            return entails >= 0.5
        giving = [match.line for match in comparison.matches[:2]]
        fits = [scoring.log_odds(reader.entails(text, [line])) for line in giving]
        return scoring.log_odds(entails) >= max([own.signals.unaided, *fits])

    def _entailed(self, text: str, reader: EntailmentReader) -> Judgement:
        whole = _read_clause(text, reader)
        reading, weak = whole, ""
        parts = clauses.clauses(text)
        found = set().union(*(line.stems | line.source.label.stems for line in whole.lines))
        passed = whole.score >= scoring.SUPPORTED
        shares = {part: self._rules.candidates.share(stems(part), found) for part in parts}
        doubted = [part for part in parts if not passed or shares[part] < COVERED]
        readings = _read_until_mixed(sorted(doubted, key=shares.__getitem__), passed, reader)
        if readings:
            weakest = min(readings, key=lambda part: readings[part].score)
            lines = [line for each in readings.values() for line in each.lines]
            if readings[weakest].score < scoring.SUPPORTED:
                holding = passed or any(r.score >= scoring.SUPPORTED for r in readings.values())
                weak = weakest if holding else ""
                reading = (
                    readings[weakest]._replace(lines=[*whole.lines, *lines]) if holding else whole
                )
            elif not passed and whole.contradicts < CONTRADICTS:
                reading = readings[weakest]._replace(lines=lines)
        judgement = self._scored(reading, weak)
        if objection := self._objection(text, reading, reader):
            doubt = reading.score >= scoring.SUPPORTED
            judgement = Judgement(
                "contradicted", 0.1, objection, judgement.quotes, borderline=doubt
            )
        if judgement.verdict == "contradicted":
            same = self._rules.same_matter(reading.lines) and not self._rules.about_another(
                reading.lines
            )
            return judgement if same else replace(judgement, verdict="unsupported")
        if judgement.verdict == "supported" and (other := self._rules.other_subject(reading.lines)):
            return other
        if judgement.verdict == "supported" and (lacking := self._lacking(text, reading, reader)):
            return Judgement("partial", 0.3, lacking, judgement.quotes, borderline=True)
        return replace(judgement, signals=reading.signals)

    def _scored(self, reading: Reading, weak: str) -> Judgement:
        score = reading.score
        verdict: Verdict
        if score >= scoring.SUPPORTED:
            verdict, reason = "supported", "The quotation says this in other words."
        elif weak:
            verdict, reason = "partial", f"The source does not support this part: “{weak}”"
        elif reading.contradicts >= CONTRADICTS:
            verdict, reason = "contradicted", "The quotation says otherwise."
        elif score >= scoring.BORDERLINE[0]:
            verdict, reason = "partial", "The source comes close, but does not say all of this."
        else:
            verdict, reason = "unsupported", "The source does not say this."
        borderline = scoring.BORDERLINE[0] <= score < scoring.BORDERLINE[1]
        return Judgement(
            verdict, score, reason, self._rules.quotes(reading.lines), borderline=borderline
        )

    def _objection(self, text: str, reading: Reading, reader: EntailmentReader) -> str | None:
        """What the model tends to miss: another name, the opposite direction, a "not"."""
        claim, lines = (
            Wording(text),
            self._rules.candidates.in_order([*reading.lines, *self._rules.nearest[:1]]),
        )
        # Another line may have the name, and the closest one still show that it is misplaced.
        misplaced = names.replaced(claim, self._rules.nearest[:1], 2 * names.SAME_PLACE)
        if swap := names.replaced(claim, lines) or misplaced:
            return instead(*swap)
        for find in (polarity.reversed_direction, polarity.reversed_negation):
            if (found := find(claim, lines)) and _convincing(found, reading, reader, lines):
                return instead(found.claimed, found.stated)
        if reading.score < scoring.SUPPORTED:
            return None
        denial = polarity.unmatched_denial(claim, lines)
        if denial and reading.entails < SURE:
            return f"The source does not say “{denial}”."
        opposite = polarity.affirmed(claim)
        if opposite and reader.entails(opposite, reading.lines) >= reading.entails:
            return "The source fits the statement better without its negation."
        return None

    def _lacking(self, text: str, reading: Reading, reader: EntailmentReader) -> str | None:
        """A name or a direction that the model let by, though the quotes do not bear it out."""
        claim = Wording(text)
        if name := names.misplaced(claim, reading.lines, self._rules.candidates.sources):
            return f"The source does not say this of {names.shown(name, claim)}."

        if frame := modality.dropped_frame(claim, reading.lines):
            return f"The source says “{frame}”, which the statement leaves out."
        if word := modality.overstated(claim, reading.lines):
            return f"The source does not say “{word}”."
        if speaker := modality.other_speaker(claim, reading.lines):
            return f"In the source, it is not {speaker} who says this."

        def gain(mended: str) -> float:
            chance = reader.entails(mended, reading.lines)
            return scoring.log_odds(chance) - scoring.log_odds(reading.entails)

        if (turn := polarity.turned(claim, reading.lines)) and gain(turn[1]) > TURNED:
            return f"The source does not say “{turn[0]}”."
        swap = names.exchanged(claim, reading.lines) if reading.entails < CERTAIN else None
        if swap and gain(swap[1]) > EXCHANGED:
            return f"The source does not say this of {swap[0]}."
        return None

    def _closest_in_any_language(self) -> list[Line]:
        lines = self._rules.candidates.ranked(self._rules.claim.stems, FOREIGN_LINES)
        embedder = self._models.embedder(multilingual=True) if len(lines) > FOREIGN_QUOTES else None
        if embedder:
            vectors = embedder.embed([self._rules.claim.text, *(line.text for line in lines)])
            lines = [lines[at] for at in np.argsort(-(vectors[1:] @ vectors[0]))]
        return lines[:FOREIGN_QUOTES]


def _read_until_mixed(
    parts: Sequence[str], passed: bool, reader: EntailmentReader
) -> dict[str, Reading]:
    """Once something holds and something fails, the other clauses cannot change the verdict.

    `parts` come with the least likely first, and are taken from the end that is still needed.
    """
    readings: dict[str, Reading] = {}
    left, seen = list(parts), {True} if passed else set()
    while left and len(seen) < 2:
        part = left.pop(-1 if False in seen else 0)
        readings[part] = _read_clause(part, reader)
        seen.add(readings[part].score >= scoring.SUPPORTED)
    return {part: readings[part] for part in parts if part in readings}


def _read_clause(clause: str, reader: EntailmentReader) -> Reading:
    reading = reader.read(clause)
    plainer = clauses.without_column(clause) or clauses.as_levels(clause)
    if reading.score < scoring.SUPPORTED and plainer != clause:
        return max(reading, reader.read(plainer), key=lambda each: each.score)
    return reading


def _convincing(
    found: polarity.Reversal, own: Reading, reader: EntailmentReader, lines: list[Line]
) -> bool:
    """Matching words can mislead, so the model is asked how the mended claim fares."""
    if found.mended is None:
        unsure = own.score >= scoring.BORDERLINE[0] and own.entails < SURE
        return unsure or found.closeness >= PLAINLY
    if own.score < scoring.SUPPORTED:
        return found.closeness >= PLAINLY
    return own.entails < SURE or reader.entails(found.mended, lines) >= 0.5
