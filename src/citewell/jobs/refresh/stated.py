"""What is compared with its sources, and how a source's new text may bear on it."""

from collections import Counter
from typing import Literal, NamedTuple

from citewell.checking import figures
from citewell.checking.claims import Claim
from citewell.domain.drafts import Sentence, Span


class Stated(NamedTuple):
    """A statement of the earlier run. In a table it is a row's or a cell's."""

    sentence: Sentence
    claim: Claim
    verbatim: bool = False  # it is its own quotation, and is quoted anew
    subject: str = ""  # of its row
    # A cell's sentence may give other cells' values too, but it stands or falls with its own.
    column: str = ""
    value: str = ""
    restated: Sentence | None = None  # with which the same value was read from the sources again

    @property
    def own_claim(self) -> str:
        return f"The {self.column} of {self.subject} is {self.value}." if self.column else ""

    def keeps_value(self, text: str) -> bool:
        """Whether an edit of its sentence has left the cell's own value alone."""
        removed = Counter(figure.text for figure in figures.find(self.sentence.text))
        removed -= Counter(figure.text for figure in figures.find(text))
        return not any(
            figures.agrees(own, figure) or figures.agrees(figure, own)
            for own in figures.find(self.value)
            for written in removed
            for figure in figures.find(written)
        )


class Bearing(NamedTuple):
    """An addition `corrects` what was wrong, and `updates` what was right at the time."""

    effect: Literal["corrects", "updates"]
    span: Span
    reason: str = ""
    judge: str | None = None
