"""What the PDF and Word writers decide alike: the page's direction, columns, and the byline."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from citewell.domain import body
from citewell.domain.body import Element, Line, Run, text_of
from citewell.domain.report import Report, Statement
from citewell.report.citations import mark
from citewell.report.escaping import printable

# Widths are in characters of a table's type.
PORTRAIT, LANDSCAPE = 96, 150
LONGEST_WORD = 18  # a longer one is broken, and does not widen its column
WIDEST_COLUMN = 70
PADDING = 3
SAMPLED_ROWS = 200
# The targets of a printed citation that calls the footnote of its number, or that is set high.
NOTE, RAISED = "note", "raised"

_NOT_XML = re.compile("[\ud800-\udfff\ufdd0-\ufdef\ufeff\ufffe\uffff]")
_LETTER = re.compile(r"[^\W\d_]")
_LANGUAGES = {"ja": "[\u3040-\u30ff]", "ko": "[\uac00-\ud7af]", "zh": "[\u4e00-\u9fff]"}
_UNFINISHED = {"partial": "Part of the work was not done", "no_evidence": "No evidence was found"}


def blocks_of(report: Report) -> list[Element]:
    """The body under its title. Every doubtful statement has a mark, even in a check, which sorts
    them under headings that a later page does not show."""
    whole = report.body or body.Body()
    if not (whole.title or whole.blocks):
        whole = body.Body(title=[Run("Report")], blocks=[body.label("This run has no report yet.")])
    title: list[Element] = [body.Section(heading=whole.title, level=1)] if whole.title else []
    blocks = whole.blocks if report.table else whole.model_copy(deep=True).blocks
    marks = {statement.id: mark(statement.standing) for statement in report.statements}
    for block in body.walk(blocks):
        if isinstance(block, body.Paragraph):
            block.runs[:] = [
                run
                for statement, own in body.by_statement(block.runs)
                for run in own + marks.get(statement, []) * (own[-1].style != "mark")
            ]
    return [*title, *blocks]


def statements_of(report: Report) -> Iterator[Statement]:
    """With those of a table's cells, each after its row's."""
    rows = {row.statement.id: row for row in report.table.rows} if report.table else {}
    for statement in report.statements:
        yield statement
        if row := rows.get(statement.id):
            yield from (cell.statement for cells in row.cells.values() for cell in cells)


def title_of(report: Report) -> str:
    return " ".join(clean(report.title or report.question).split())


def clean(text: str) -> str:
    """Without the characters that XML or a PDF cannot hold."""
    return _NOT_XML.sub("", printable(text))


def is_right_to_left(runs: Sequence[Run]) -> bool:
    first = _LETTER.search(text_of(runs))
    return first is not None and unicodedata.bidirectional(first[0]) in ("R", "AL")


def printed(run: Run) -> Run:
    """Only links and citations keep their target, and only code and breaks end a line."""
    text = clean(run.text if run.style in ("code", "break") else re.sub(r"\s+", " ", run.text))
    style = "" if run.style == "count" else run.style
    return Run(text, style, "" if run.style in ("mark", "count") else run.target)


def leads_in(paragraph: body.Paragraph) -> bool:
    """Whether it must stay on the page of what follows it."""
    is_caption = paragraph.label and any(run.style == "bold" for run in paragraph.runs[:1])
    return is_caption or text_of(paragraph.runs).endswith(":")


def item_blocks(item: body.Item) -> list[Element]:
    match item.blocks:
        case [body.Paragraph(runs=runs), *rest] if item.task:
            return [body.Paragraph(runs=[Run("☐ "), *runs]), *rest]
    return item.blocks


class Piece(NamedTuple):
    """Columns of a table that fit side by side."""

    rows: list[list[Line]]
    shares: list[float]  # of the width
    landscape: bool


def pieces(table: body.Grid, landscape: bool = False) -> list[Piece]:
    """A table that is too wide for a page is cut up, and each piece repeats the first column."""
    head, lines = table.head, [[cell.runs for cell in row.cells] for row in table.rows]
    sample = [head, *lines[:: len(lines) // SAMPLED_ROWS + 1]]
    columns = [[text_of(row[at]) for row in sample] for at in range(len(head))]
    least, wanted = zip(*map(_widths, columns), strict=True)
    landscape = landscape or sum(least) > PORTRAIT
    room = LANDSCAPE if landscape else PORTRAIT
    groups = [[0]]
    for at in range(1, len(head)):
        if sum(least[other] for other in groups[-1]) + least[at] > room:
            groups.append([0])
        groups[-1].append(at)
    found = []
    for group in groups:
        spare = room - sum(least[at] for at in group)
        lacking = sum(wanted[at] - least[at] for at in group)
        given = min(spare / lacking, 1) if lacking else 0
        widths = [least[at] + given * (wanted[at] - least[at]) for at in group]
        rows = [[row[at] for at in group] for row in (head, *lines)]
        found.append(Piece(rows, [width / sum(widths) for width in widths], landscape))
    return found


def _widths(texts: Sequence[str]) -> tuple[float, float]:
    """The least width in which a column reads well, and the one in which it does not wrap."""
    word = max((len(word) for text in texts for word in text.split()), default=1)
    longest = min(max(map(_width, texts)), WIDEST_COLUMN)
    least = max(min(word, LONGEST_WORD), longest / 2.5)
    return least + PADDING, max(least, longest) + PADDING


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(sign) == "W") for sign in text)


def is_landscape(report: Report) -> bool:
    """True of a result that is one wide table. In prose, only a wide table's own pages turn."""
    return report.table is not None and len(report.table.columns) > 2 and bool(report.table.rows)


def language(report: Report) -> str:
    """Chinese, Japanese and Korean share characters but draw them differently. Others give ""."""
    found = (name for name, signs in _LANGUAGES.items() if re.search(signs, report.markdown))
    return next(found, "")


def byline(report: Report) -> str:
    read = max((source.retrieved_at for source in report.sources), default=None)
    facts = [
        f"citewell run {clean(report.id)}",
        f"Sources read by {read.date()}" if read else "",
        "" if report.status == "done" else _UNFINISHED.get(report.status, "The run has not ended"),
    ]
    return " · ".join(filter(None, facts))


def address(entry: body.Item) -> Run | None:
    """Where an entry of the source list leads, to be printed, because paper has no links."""
    runs = (run for block in entry.blocks if block.kind == "paragraph" for run in block.runs)
    return next((Run(run.target, target=run.target) for run in runs if "://" in run.target), None)
