"""How an addition to a source bears on a statement that cites it, without a language model.

Likeness of meaning alone cannot tell: "the plant has closed" is less like a statement of its
output than "the plant offers tours" is. So an addition must also give a rival figure, or say that
something was wrong, has ended or has changed.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property
from heapq import nlargest
from typing import Literal

from citewell.checking import figures, polarity
from citewell.checking.checker import Checker
from citewell.checking.claims import Claim, Excerpt
from citewell.checking.figures import Figure
from citewell.checking.wording import Wording, stems
from citewell.domain.drafts import Span
from citewell.jobs.refresh import cues
from citewell.jobs.refresh.additions import Addition, Difference
from citewell.jobs.refresh.stated import Stated
from citewell.ranking.ranker import Ranker
from citewell.reading.sentences import spans

Effect = Literal["corrects", "updates"]

# Cosines between an addition and a statement.
RELATED = 0.22
SAME_TOPIC = 0.45
SAME_MATTER = 0.6
ANSWERS = 0.78  # the reranker's score for the question
# A figure that is further than this factor from another is seldom a new value of the same thing.
SAME_SIZE = 4
# Chances of entailment, for a change in other words than the cues.
ENDED = 0.9
NO_LONGER_TRUE = 0.5
HAS_CHANGED = 0.85
ENTAILED = 2  # the sentences closest to an addition that the entailment model reads, as it is slow
EDGE = 600  # characters from a source's start or end, where notices about the whole of it stand
_COMMON_UNITS = ("money", "percent", "points", "duration")


class Reader:
    """Reads one addition. Every method blocks."""

    def __init__(
        self,
        addition: Addition,
        source: Difference,
        alike: Mapping[str, float],
        question: str,
        checker: Checker,
    ) -> None:
        """`alike` has the addition's cosine with each sentence that it is set against."""
        self._alike, self._closest = alike, nlargest(ENTAILED, alike, key=alike.__getitem__)
        self._addition, self._source, self._question = addition, source, question
        self._checker, self._ranker = checker, Ranker(checker.models)
        self._text = text = addition.with_heading
        self._stems = stems(text)
        self._title = stems(source.old.title)
        self._figures = _figures(addition.text)
        self._admits = cues.gained(cues.CORRECTION, text, addition.was)
        self._is_later = cues.gained(cues.LATER, text, addition.was)
        self._is_labelled = cues.gained(cues.UPDATE, text, addition.was)
        self._is_housekeeping = bool(cues.HOUSEKEEPING.search(text))

    def effect(self, stated: Stated, said: str) -> Effect | None:
        """On one sentence of a statement."""
        own, likeness = _own_figures(stated, said), self._alike[said]
        if effect := self._on_named_figure(own, said, likeness):
            return effect
        if self._is_housekeeping and likeness < SAME_MATTER and not self._shared(said):
            return None
        if any(self._is_rival(new, old, said, likeness) for new in self._novel for old in own):
            return "corrects" if self._is_for_same_time(said) else "updates"
        if self._admits and self._is_about(stated, said, likeness):
            # One that gives a figure is about that figure, and this statement has none like it.
            certain = not self._novel and not stated.column and likeness >= SAME_TOPIC
            return "corrects" if certain and self._shared(said) else "updates"
        if self._is_history(said if _dates(said) else stated.sentence.text):
            return None
        is_about = self._is_about(stated, said, likeness)
        announced = is_about and (self._is_labelled or self._tells_of_an_end)
        matters = announced or self._changes(said, likeness)
        return "updates" if matters and not self._only_repeats else None

    def answers_question(self) -> bool:
        """Whether it is evidence in its own right, whatever the report has said."""
        if not self._question or (self._addition.was and not self._novel):
            return False
        [score] = self._ranker.score(self._question, [self._text])
        return score >= ANSWERS and len(self._stems) > 3 and not self._only_repeats

    def _on_named_figure(self, own: Sequence[Figure], said: str, likeness: float) -> Effect | None:
        """ "388, not 412" needs no other word in common with its statement, but a year does."""
        for old in own:
            for named in (each for each in self._figures if _same(each, old)):
                if old.days and likeness < SAME_TOPIC and len(self._stems) > 4:
                    continue
                others = [each for each in self._novel if _interchangeable(each, named)]
                if cues.DISOWNING.search(self._addition.text, 0, named.start):
                    return None if self._disowned_before(named) else "corrects"
                if others and not old.days:
                    return "corrects" if self._admits and self._same_dates(said) else "updates"
        return None

    def _disowned_before(self, named: Figure) -> bool:
        was = self._addition.was
        return any(
            _same(named, each) and cues.DISOWNING.search(was, 0, each.start)
            for each in _figures(was)
        )

    def _is_rival(self, new: Figure, old: Figure, said: str, likeness: float) -> bool:
        """Whether it is another value of the same measure."""
        if new.is_year or not figures.comparable(new, old) or _same(new, old):
            return False
        if new.kind == "date":  # of the same event, not merely the day of some other one
            return old.kind == "date" and likeness >= SAME_MATTER and bool(self._shared(said))
        if new.kind == "code":
            return likeness >= SAME_MATTER
        sizes = sorted(abs(each.values[0]) for each in (new, old))
        is_close = sizes[1] <= SAME_SIZE * sizes[0]
        if not is_close:
            return likeness >= SAME_MATTER and bool(self._shared(said))
        if not RELATED <= likeness < SAME_TOPIC:
            return likeness >= SAME_TOPIC
        is_rare_unit = new.unit is not None and new.unit.dimension not in _COMMON_UNITS
        is_marked = self._admits or self._is_later or not self._same_dates(said)
        return is_rare_unit or is_marked or self._answers_with_title

    def _is_for_same_time(self, said: str) -> bool:
        if self._admits:
            return self._same_dates(said)
        if not (_dates(said) and _dates(self._text) and self._same_dates(said)):
            return False
        here = Excerpt(self._source.new, *self._addition.span[1:])
        return self._checker.check(Claim(said), [here]).verdict == "contradicted"

    def _same_dates(self, said: str) -> bool:
        """Or one has none. A full date in a correction is the day on which it was made."""
        own = _dates(said)
        given = [date for date in _dates(self._text) if not (self._admits and date.kind == "date")]
        return not (own and given) or any(_same(one, other) for one in own for other in given)

    def _is_history(self, said: str) -> bool:
        """What ended in 1974 is no news of what was so in 2021."""
        own, given = ([date.days[0].year for date in _dates(text)] for text in (said, self._text))
        return bool(own and given) and max(given) < min(own)

    def _changes(self, said: str, likeness: float) -> bool:
        """Whether it tells of a change in what the sentence says, in whatever words."""
        if self._addition.was and not (self._is_later or self._novel):
            return False
        shared = bool(self._shared(said))
        if likeness >= SAME_TOPIC and shared and self._is_later:
            return True
        if likeness >= SAME_MATTER and self._reverses(said):
            return True
        if likeness < RELATED or said not in self._closest:
            return False
        both = f"{said} {self._text}"
        return self._entails(both, f"It is no longer true that {said}") >= NO_LONGER_TRUE or (
            (shared or likeness >= SAME_TOPIC)
            and self._entails(both, "The situation has changed.") >= HAS_CHANGED
        )

    def _is_about(self, stated: Stated, said: str, likeness: float) -> bool:
        """About this statement, or about the subject of the source or section that it is from."""
        if likeness >= SAME_TOPIC or len(self._shared(said)) > 1:
            return True
        named = self._stems & (self._title | stems(said) | stems(stated.subject))
        loosely = named or likeness >= RELATED or cues.ITS_SUBJECT.search(self._text)
        return bool(loosely) and any(map(self._reaches, stated.sentence.quotes))

    def _reaches(self, quote: Span) -> bool:
        """A notice deep in one section of a long source is not about the other sections."""
        document, span = self._source.new, self._addition.span
        if self._addition.heading or span.start < EDGE or len(document.text) - span.end < EDGE:
            return True
        starts = [block.start for block in document.blocks if block.kind == "heading"]
        same_section = bisect_right(starts, quote.start) == bisect_right(starts, span.start)
        return quote.url == span.url and same_section

    def _shared(self, said: str) -> set[str]:
        """The words that both have, other than those that name the source's subject."""
        return {stem for stem in self._stems & stems(said) - self._title if stem.isalpha()}

    def _reverses(self, said: str) -> bool:
        claim, own = Wording(said), [Wording(self._text)]
        return bool(
            polarity.reversed_negation(claim, own) or polarity.reversed_direction(claim, own)
        )

    @cached_property
    def _novel(self) -> list[Figure]:
        """Its figures that the source did not already give in like words."""
        texts = [self._addition.was, *self._source.neighbours(self._addition)]
        known = [figure for text in texts for figure in _figures(text)]
        return [new for new in self._figures if not any(_same(new, old) for old in known)]

    @cached_property
    def _only_repeats(self) -> bool:
        found = self._checker.check(Claim(self._addition.text), [Excerpt.whole(self._source.old)])
        return found.verdict == "supported"

    @cached_property
    def _answers_with_title(self) -> bool:
        """A sentence seldom repeats the name of its source's subject."""
        titled = f"{self._source.old.title}. {self._text}"
        return bool(self._question) and self._ranker.score(self._question, [titled])[0] >= ANSWERS

    @cached_property
    def _tells_of_an_end(self) -> bool:
        if cues.ROUTINE.search(self._text):
            return False
        if cues.gained(cues.ENDING, self._text, self._addition.was):
            return True
        ended = "Something has ended, been stopped or been withdrawn."
        return not self._addition.was and self._entails(self._text, ended) >= ENDED

    def _entails(self, premise: str, claim: str) -> float:
        model = self._checker.models.checker()
        return model.chances([(premise, claim)])[0][0] if model else 0.0


def sentences_of(stated: Stated) -> list[str]:
    """A quotation may have several."""
    text = stated.sentence.text
    return [text[start:end] for start, end in spans(text)] if stated.verbatim else [text]


def likenesses(
    additions: Sequence[Addition], said: Sequence[str], checker: Checker
) -> list[dict[str, float]]:
    """For each addition, its cosine with each sentence: of their words, if there is no embedder."""
    texts = [addition.text for addition in additions]
    vectors = Ranker(checker.models).embed([*texts, *said])
    if vectors is None:
        others = [stems(each) for each in said]
        rows = [
            [len(own & other) / max(len(own) * len(other), 1) ** 0.5 for other in others]
            for own in map(stems, texts)
        ]
    else:
        rows = (vectors[: len(texts)] @ vectors[len(texts) :].T).tolist()
    return [dict(zip(said, row, strict=True)) for row in rows]


def _own_figures(stated: Stated, said: str) -> list[Figure]:
    """A cell has only its value's. A calculation also rests on its operands."""
    found, calculation = _figures(said), stated.sentence.calculation
    if stated.column:
        value = _figures(stated.value)
        found = [each for each in found if any(_same(each, own) for own in value)] or value
    operands = [o for result in calculation.results for o in result.operands] if calculation else []
    return found + [figure for operand in operands for figure in _figures(operand.text)]


def _figures(text: str) -> list[Figure]:
    return [figure for figure in figures.find(text) if not figure.soft and not figure.in_name]


def _dates(text: str) -> list[Figure]:
    """Those with a year. "On 9 March" does not tell one period from another."""
    return [figure for figure in figures.find(text) if figure.days and figure.days[0].year]


def _same(one: Figure, other: Figure) -> bool:
    return figures.agrees(one, other, exact=True) or figures.agrees(other, one, exact=True)


def _interchangeable(one: Figure, other: Figure) -> bool:
    """In "388 GWh, down from 412" one unit serves both."""
    bare = not (one.days or other.days) and not (one.unit and other.unit)
    return not _same(one, other) and (figures.comparable(one, other) or bare)
