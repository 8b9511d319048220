"""A table before its citations are numbered. It is plain JSON, so it can be stored and merged."""

from pydantic import BaseModel

from citewell.checking.claims import Judgement
from citewell.domain.body import Value
from citewell.domain.drafts import Sentence, Span
from citewell.domain.report import FAILING, Blank, Column, Coverage, TableKind

# The verdicts with which a row or cell stays in a table, the best first.
KEPT = ("supported", "unchecked", "partial")


class DraftCell(BaseModel):
    value: Value
    unit: str | None = None
    scale: int = 1
    period: str | None = None
    sentence: Sentence


class DraftRow(BaseModel):
    subject: str
    sentence: Sentence  # that the subject meets the conditions, or in a matrix what it is
    event: str = ""  # what tells two rows of one subject apart, such as "Series B"
    cells: dict[str, list[DraftCell]] = {}
    failed: dict[str, list[DraftCell]] = {}
    blanks: dict[str, Blank] = {}  # it counts only for a column without any value

    @property
    def label(self) -> str:
        return f"{self.subject} ({self.event})" if self.event else self.subject

    def is_blank(self, column: str) -> bool:
        return not (self.cells.get(column) or self.failed.get(column))

    @property
    def quotes(self) -> list[Span]:
        """Its own, then those of its cells."""
        cells = (cell.sentence for cells in self.cells.values() for cell in cells)
        return [span for sentence in (self.sentence, *cells) for span in sentence.quotes]


class Tabulated(BaseModel):
    kind: TableKind = "list"
    conditions: list[str] = []
    columns: list[Column] = []
    rows: list[DraftRow] = []
    coverage: Coverage = Coverage()
    searches: dict[str, list[str]] = {}  # by column: the words to find a cell with, and others

    def without_failures(self) -> "Tabulated":
        table = self.model_copy(deep=True)
        table.rows = [row for row in table.rows if row.sentence.verdict not in FAILING]
        for row in table.rows:
            for name, cells in row.cells.items():
                if failing := [cell for cell in cells if cell.sentence.verdict in FAILING]:
                    row.failed.setdefault(name, []).extend(failing)
                    cells[:] = [cell for cell in cells if cell not in failing]
        return table


def judged(claim: str, judgement: Judgement) -> Sentence | None:
    """The claim with its verdict, unless it has failed or has no quote."""
    wrong_figure = judgement.final and judgement.verdict in FAILING
    if judgement.verdict not in KEPT or wrong_figure or not judgement.quotes:
        return None
    return judgement.given_to(Sentence(text=claim))
