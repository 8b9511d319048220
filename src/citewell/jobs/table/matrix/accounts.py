"""Where a company's financial statements give a line that an analyst asks for."""

import re

from citewell.checking import labels
from citewell.domain.documents import Document, TableCell
from citewell.ranking.accounting import AccountLine


def statement_cells(document: Document, line: AccountLine | None = None) -> list[TableCell]:
    """Those of the statement that has `line`, or else of all the statements."""
    statements = document.filing.statements if document.filing else ()
    own = (each for each in statements if not line or each.kind == line.statement)
    return [cell for each in own for cell in document.cells_in(each.start, each.end)]


def is_labelled(row: str, line: AccountLine) -> bool:
    label = " ".join(labels.without_asides(labels.own_label(row)).split())
    return bool(re.fullmatch(line.label, label, re.IGNORECASE))
