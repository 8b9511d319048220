"""Columns whose numbers cannot be compared as they stand."""

from citewell.checking import units
from citewell.report.tables.rows import Tabulated


def mixtures(table: Tabulated) -> dict[str, str]:
    """By column, what a reader must know before ranking or adding its values."""
    cautions = {}
    for column in table.columns:
        cells = [cell for row in table.rows for cell in row.cells.get(column.name, [])]
        known = {cell.unit: unit for cell in cells if (unit := units.named(cell.unit or ""))}
        currencies = sorted({unit.code for unit in known.values() if unit.dimension == "money"})
        if len(currencies) > 1:
            cautions[column.name] = (
                f"It mixes currencies: {', '.join(currencies)}. None is converted."
            )
        elif len({unit.dimension for unit in known.values()}) > 1:
            listed = ", ".join(sorted(map(str, known)))
            cautions[column.name] = f"It mixes units that cannot be compared: {listed}."
    return cautions
