"""What the checker is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from citewell.checking.scoring import Signals
from citewell.domain.body import Verdict
from citewell.domain.documents import Document
from citewell.domain.drafts import Sentence, Span
from citewell.domain.report import Calculation, Cause


class Claim(NamedTuple):
    """`before` and `heading` only say what "it" or "the company" means. They are not checked."""

    text: str
    before: str = ""
    heading: str = ""
    calculation: Calculation | None = None  # of which the text gives the result
    versions: tuple[str, ...] = ()  # that the question names: the 12 of "PostgreSQL 12"

    @classmethod
    def of(cls, sentence: Sentence, before: str = "", heading: str = "") -> "Claim":
        return cls(sentence.text, before, heading, sentence.calculation)


class Excerpt(NamedTuple):
    """A stretch of a document in which support may be sought, up to the whole of it."""

    document: Document
    start: int
    end: int

    @classmethod
    def whole(cls, document: Document) -> "Excerpt":
        return cls(document, 0, len(document.text))


Case = tuple[Claim, Sequence[Excerpt]]


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    score: float  # from 0 to 1
    reason: str  # for a reader: "The source says 12%, not 21%."
    quotes: list[Span] = field(default_factory=list)  # the closest words, even if they fall short
    # A figure or quotation is in no cited passage, which no judge may overrule. A failure that
    # is not final rests on a guess, such as which of the source's figures was meant.
    final: bool = False
    settled: bool = False  # code is sure either way, as of a copy or a cell: no judge is needed
    borderline: bool = False  # a second opinion is worth paying for
    signals: Signals | None = None  # what the score was made from, if the model decided
    cause: Cause | None = None
    judge: str | None = None  # the language model that gave the verdict
    calculation: Calculation | None = None  # that gives a figure which the source lacks
    instead: tuple[str, str] | None = None  # a figure of the claim, and the source's for it
    correction: str | None = None  # the claim with the source's figure

    def __post_init__(self) -> None:
        object.__setattr__(self, "settled", self.settled or self.final)

    def given_to(self, sentence: Sentence) -> Sentence:
        own = ("verdict", "score", "reason", "quotes", "cause", "judge", "correction")
        update = {name: getattr(self, name) for name in own}
        if self.calculation:
            update |= {"calculation": self.calculation, "kind": "calculation"}
        return sentence.model_copy(update=update)
