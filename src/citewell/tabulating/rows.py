"""A table before its citations are numbered. It is plain JSON, so it can be stored and merged."""

from pydantic import BaseModel

from citewell.domain.drafts import Sentence, Span
from citewell.domain.report import Column, Coverage

Value = bool | int | float | str


class DraftCell(BaseModel):
    value: Value
    unit: str | None = None
    sentence: Sentence


class DraftRow(BaseModel):
    subject: str
    sentence: Sentence  # that the subject meets the conditions
    event: str = ""  # what tells two rows of one subject apart, such as "Series B"
    cells: dict[str, list[DraftCell]] = {}

    @property
    def quotes(self) -> list[Span]:
        """Its own, then those of its cells."""
        cells = (cell.sentence for cells in self.cells.values() for cell in cells)
        return [span for sentence in (self.sentence, *cells) for span in sentence.quotes]


class Tabulated(BaseModel):
    conditions: list[str] = []
    columns: list[Column] = []
    rows: list[DraftRow] = []
    coverage: Coverage = Coverage()
