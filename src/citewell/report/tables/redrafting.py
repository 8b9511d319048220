"""A finished table as a draft again, for a run that changes some of it."""

from collections.abc import Mapping, Sequence

from citewell.domain.body import Grid, text_of, walk
from citewell.domain.report import Cell, Report
from citewell.report.redrafting import Redraft
from citewell.report.tables.rows import DraftCell, DraftRow, Tabulated


def table_of(report: Report, keep_ids: bool = False) -> Tabulated:
    assert report.table and report.body
    sentence, table = Redraft(report, keep_ids).sentence, report.table
    grids = (block for block in walk(report.body.blocks) if isinstance(block, Grid))
    labels = {row.statement: text_of(row.cells[0].runs) for grid in grids for row in grid.rows}

    def drafts(cells: Mapping[str, Sequence[Cell]]) -> dict[str, list[DraftCell]]:
        return {
            name: [DraftCell(**dict(cell), sentence=sentence(cell.statement)) for cell in own]
            for name, own in cells.items()
        }

    rows = [
        DraftRow(
            subject=row.subject,
            event=labels.get(row.statement.id, "")[len(row.subject) + len(" (") : -1],
            sentence=sentence(row.statement),
            cells=drafts(row.cells),
            failed=drafts(row.failed),
            blanks=row.blanks,
        )
        for row in table.rows
    ]
    return Tabulated.model_validate(dict(table) | {"rows": rows})
