"""What an editor needs of a report, whichever kind it is."""

from collections.abc import Mapping
from typing import Protocol

from citewell.domain.documents import Document
from citewell.domain.drafts import Part, Sentence
from citewell.domain.report import Report


class Editable(Protocol):
    @property
    def parts(self) -> list[Part]:
        """Every statement in its context. A change to one of their sentences is kept."""

    def reword(self, sentence: Sentence, text: str) -> None:
        """Raises `UsageError` if the text does not fit the sentence's place."""

    def remove(self, sentence: Sentence) -> None: ...

    def report(self, documents: Mapping[str, Document]) -> Report:
        """As it now stands."""
