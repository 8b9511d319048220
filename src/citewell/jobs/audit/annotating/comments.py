"""What a comment says."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from pydantic import BaseModel

from citewell.checking.wording import stems
from citewell.domain.report import Report, Statement
from citewell.report.citations import DOUBTS
from citewell.report.escaping import one_line

AUTHOR = "citewell"
PLACES_QUOTED = 2
QUOTE_CHARACTERS = 700


class Comment(BaseModel):
    """A statement of the file. One without `lines` only helps to find the place of the next."""

    statement: str
    standing: str
    lines: list[str] = []

    def unplaced(self) -> list[str]:
        """Its lines, for a place that is not its statement's."""
        return [f"On a statement whose place was not found: “{self.statement}”", *self.lines]


def comments_on(first: Report, latest: Report) -> list[Comment]:
    """One for each statement. Only a check's `first` revision has the words of the file."""
    titles = {source.number: source.title for source in latest.sources}
    now = {statement.id: statement for statement in latest.statements}
    comments = []
    for written in first.statements:
        statement = now.get(written.id)
        lines = [*_lines(statement, titles)] if statement else ["Removed by a person."]
        if statement and statement.text != written.text:
            lines.insert(0, f"Reworded by a person: {statement.text}")
        standing = (statement or written).standing
        said = [*map(one_line, lines)]
        comments.append(Comment(statement=one_line(written.text), standing=standing, lines=said))
    return comments


def _lines(statement: Statement, titles: Mapping[int, str]) -> Iterator[str]:
    if statement.verdict not in DOUBTS:
        return
    if statement.accepted is not None:
        yield f"Accepted by a person: {statement.accepted}"
    yield f"{DOUBTS[statement.verdict].capitalize()}. {statement.reason}".strip()
    yield from _quotations(statement, titles)
    if statement.correction and statement.accepted is None:
        yield f"Suggested correction: {statement.correction}"


def _quotations(statement: Statement, titles: Mapping[int, str]) -> Iterator[str]:
    """A margin has little room, so only the pages that come closest to the statement."""
    quoted: defaultdict[str, list[str]] = defaultdict(list)
    for quote in statement.quotes:
        title = titles.get(quote.source) or f"Source {quote.source}"
        quoted[f"{title}, page {quote.page}" if quote.page else title].append(quote.text.strip())
    own = stems(statement.text)
    closest = sorted(quoted, key=lambda place: -len(own & stems(" ".join(quoted[place]))))
    for place in closest[:PLACES_QUOTED]:
        words = " … ".join(quoted[place])
        yield f"{place}: “{words[:QUOTE_CHARACTERS]}{'…' * (len(words) > QUOTE_CHARACTERS)}”"
