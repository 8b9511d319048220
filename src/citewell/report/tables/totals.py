"""A table inside a written report, with the counts, sums and rankings that code makes of it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from citewell.domain.documents import Document
from citewell.domain.drafts import Part, Sentence, heading
from citewell.report.tables.building import caution_parts, coverage_part, formula_parts, table_parts
from citewell.report.tables.mixtures import mixtures
from citewell.report.tables.rows import DraftCell, DraftRow, Tabulated
from citewell.report.tables.values import shown

RANKED = 3


def section(title: str, tabulated: Tabulated, documents: Mapping[str, Document]) -> list[Part]:
    if tabulated.kind != "list":  # the sum of rivals' figures means nothing
        cautions = caution_parts(mixtures(tabulated))
        notes = [*formula_parts(tabulated.columns), *cautions]
        return [heading(title), *notes, *table_parts(tabulated, documents)]
    sentences = list(totals(tabulated))
    return [
        heading(title),
        *[Part(kind="paragraph", sentences=sentences)] * bool(sentences),
        *table_parts(tabulated, documents),
        coverage_part(tabulated.coverage),
    ]


def totals(tabulated: Tabulated) -> Iterator[Sentence]:
    """Only what is supported counts. Units are never mixed, and a disputed value is left out."""
    rows = [row for row in tabulated.rows if row.sentence.verdict == "supported"]
    if not rows:
        return
    yield _computed(f"Supported rows found: {len(rows)}.", [row.sentence for row in rows])
    for name in (column.name for column in tabulated.columns if column.type == "number"):
        by_unit: dict[str | None, list[tuple[DraftRow, DraftCell]]] = defaultdict(list)
        for row in rows:
            cells = row.cells.get(name, [])
            if len(cells) == 1 and cells[0].sentence.verdict == "supported":
                by_unit[cells[0].unit].append((row, cells[0]))
        for unit, filled in by_unit.items():
            if len(filled) < 2:
                continue
            filled.sort(key=lambda pair: -float(pair[1].value))
            if unit != "%" and (unit or not all(_is_year(cell) for _, cell in filled)):
                total = round(math.fsum(float(cell.value) for _, cell in filled), 9)
                amount = shown(int(total) if total.is_integer() else total, unit)
                text = (
                    f"The sum of {name} is {amount}, over {len(filled)} of these {len(rows)} rows"
                )
                rest = "; the others have no value, a disputed one or another unit"
                yield _computed(
                    f"{text}{rest * (len(filled) < len(rows))}.", [c.sentence for _, c in filled]
                )
            top = filled[:RANKED]
            ranking = "; ".join(f"{row.label}, {shown(cell.value, unit)}" for row, cell in top)
            yield _computed(f"The highest by {name}: {ranking}.", [c.sentence for _, c in top])


def _is_year(cell: DraftCell) -> bool:
    return isinstance(cell.value, int) and 1800 <= cell.value <= 2100


def _computed(text: str, behind: Sequence[Sentence]) -> Sentence:
    return Sentence(
        text=text,
        computed=True,
        quotes=list(dict.fromkeys(span for sentence in behind for span in sentence.quotes)),
        verdict="supported",
        score=min(sentence.score for sentence in behind),
        reason="Computed by code from the rows that it cites.",
    )
