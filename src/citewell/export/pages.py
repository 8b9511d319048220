"""What the PDF and Word writers decide alike: the page's direction, columns, and the byline."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from citewell.domain.report import Report
from citewell.export.blocks import Block, Line, Run, clean, text_of

# Widths are in characters of a table's type.
PORTRAIT, LANDSCAPE = 96, 150
LONGEST_WORD = 18  # a longer one is broken, and does not widen its column
WIDEST_COLUMN = 70
PADDING = 3
SAMPLED_ROWS = 200

_LANGUAGES = {"ja": "[\u3040-\u30ff]", "ko": "[\uac00-\ud7af]", "zh": "[\u4e00-\u9fff]"}
_UNFINISHED = {"partial": "Part of the work was not done", "no_evidence": "No evidence was found"}


class Grid(NamedTuple):
    """Columns of a table that fit side by side."""

    rows: list[list[Line]]
    shares: list[float]  # of the width
    landscape: bool


def grids(table: Block, landscape: bool = False) -> list[Grid]:
    """A table that is too wide for a page is cut up, and each piece repeats the first column."""
    head, *body = table.rows
    sample = [head, *body[:: len(body) // SAMPLED_ROWS + 1]]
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
        rows = [[row[at] for at in group] for row in table.rows]
        found.append(Grid(rows, [width / sum(widths) for width in widths], landscape))
    return found


def _widths(texts: Sequence[str]) -> tuple[float, float]:
    """The least width in which a column reads well, and the one in which it does not wrap."""
    word = max((len(word) for text in texts for word in text.split()), default=1)
    longest = min(max(map(_width, texts)), WIDEST_COLUMN)
    least = max(min(word, LONGEST_WORD), longest / 2.5)
    return least + PADDING, max(least, longest) + PADDING


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(sign) == "W") for sign in text)


def is_landscape(report: Report, blocks: Sequence[Block]) -> bool:
    """True of a result that is one wide table. In prose, only a wide table's own pages turn."""
    return report.table is not None and len(report.table.columns) > 2 and any(_tables(blocks))


def _tables(blocks: Sequence[Block]) -> Iterator[Block]:
    return (block for block in blocks if block.kind == "table")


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


def address(entry: Sequence[Block]) -> Run | None:
    """Where an entry of the source list leads, to be printed, because paper has no links."""
    link = next((run.link for block in entry for run in block.runs if "://" in run.link), None)
    return Run(link, link=link) if link else None
