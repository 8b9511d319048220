"""CSV and TSV, with whichever separator the file uses."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from citewell.domain.errors import UnreadableError
from citewell.reading import tables
from citewell.reading.draft import Draft, check_outlook
from citewell.reading.tables import Row

# In order of preference when they split alike: commas are the likeliest to be part of a value.
_SEPARATORS = "\t;|,"
_DECLARED = re.compile(r'"?sep=([^"\n])"?[,;\t]*\n', re.IGNORECASE)
_SAMPLE = 200_000  # characters
_SAMPLE_ROWS = 200


def read(text: str) -> Draft:
    tables.check_rows(lines := text.count("\n"))
    csv.field_size_limit(2**31 - 1)  # the file's size is limited already
    if declared := _DECLARED.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text[:_SAMPLE], candidate))
    if len(text) > 5 * _SAMPLE:
        _check_outlook(text, lines, separator)
    draft = Draft()
    for kind, block in tables.blocks(_rows(text, separator)):
        draft.add(kind, block)
    return draft


def is_table(opening: str) -> bool:
    """True if all but the last of these lines, which may be cut off, split alike into cells."""
    lines = opening.splitlines()[:-1]
    if len(lines) < 3 or ", " in lines[0]:
        return False
    return any(_fit("\n".join(lines), sign) == min(len(lines), _SAMPLE_ROWS) for sign in ",;\t")


def _check_outlook(text: str, lines: int, separator: str) -> None:
    opening = text[:_SAMPLE]
    length = tables.text_length(map(_row, _records(opening, separator)))
    # Later rows may be longer or shorter than these, so the lower estimate counts.
    check_outlook(length * min(len(text) / len(opening), lines / (opening.count("\n") + 1)))


def _records(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=separator != " ")


def _fit(sample: str, separator: str) -> int:
    """How many rows the separator splits into the same number of cells.

    `csv.Sniffer` is misled by titles above the header and by decimal commas.
    """
    widths = Counter(len(cells) for cells in islice(_records(sample, separator), _SAMPLE_ROWS))
    return max((count for width, count in widths.items() if width > 1), default=0)


def _rows(text: str, separator: str) -> Iterator[Row]:
    # An unclosed quote swallows the rest of the file, and with it this last line.
    end = "\uffff"
    line = 1
    for cells in _records(f"{text}\n{end}", separator):
        if cells == [end]:
            return
        if cells and cells[-1].endswith(end):
            raise UnreadableError(f"a quotation mark on line {line} is never closed; close it")
        line += 1 + "".join(cells).count("\n")
        yield _row(cells)


def _row(cells: list[str]) -> Row:
    return Row({at: value for at, cell in enumerate(cells) if (value := cell.strip())})
