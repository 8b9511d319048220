"""What a comment says."""

from collections.abc import Iterator

from pydantic import BaseModel

from citewell.domain.report import Report, Statement
from citewell.report.citations import DOUBTS
from citewell.report.escaping import one_line

AUTHOR = "citewell"
QUOTES_SHOWN = 3
QUOTE_CHARACTERS = 600


class Comment(BaseModel):
    """A statement of the file. One without `lines` only helps to find the place of the next."""

    statement: str
    standing: str
    lines: list[str] = []

    def unplaced(self) -> list[str]:
        """Its lines, for a place that is not its statement's."""
        return [f"On a statement whose place was not found: “{self.statement}”", *self.lines]


def comments_on(check: Report) -> list[Comment]:
    """One for each statement, in reading order."""
    titles = {source.number: source.title for source in check.sources}
    return [
        Comment(
            statement=one_line(statement.text),
            standing=statement.standing,
            lines=[*map(one_line, _lines(statement, titles))],
        )
        for statement in check.statements
    ]


def _lines(statement: Statement, titles: dict[int, str]) -> Iterator[str]:
    if statement.verdict not in DOUBTS:
        return
    if statement.accepted is not None:
        yield f"Accepted by a person: {statement.accepted}"
    yield f"{DOUBTS[statement.verdict].capitalize()}. {statement.reason}".strip()
    for quote in statement.quotes[:QUOTES_SHOWN]:
        words = quote.text[:QUOTE_CHARACTERS] + "…" * (len(quote.text) > QUOTE_CHARACTERS)
        page = f", page {quote.page}" if quote.page else ""
        yield f"{titles.get(quote.source) or f'Source {quote.source}'}{page}: “{words.strip()}”"
    if statement.correction and statement.accepted is None:
        yield f"Suggested correction: {statement.correction}"
