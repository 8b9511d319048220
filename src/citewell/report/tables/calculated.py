"""The cells of calculated columns, which code works out from the row's other cells."""

import re
from collections.abc import Mapping, Sequence

from citewell.checking import units
from citewell.checking.calculations import results
from citewell.checking.calculations.calculator import letter, term
from citewell.checking.calculations.formula import FormulaError, without_labels
from citewell.checking.calculations.verdicts import SCORE
from citewell.checking.claims import Excerpt
from citewell.domain.documents import Document
from citewell.domain.drafts import Sentence
from citewell.domain.report import Calculation, Column, Operand
from citewell.report.tables import amounts, formulas, values
from citewell.report.tables.rows import DraftCell, DraftRow


def calculate(
    row: DraftRow,
    columns: Sequence[Column],
    documents: Mapping[str, Document],
    only: Sequence[str] | None = None,
) -> list[str]:
    """Fill the row's calculated cells anew, or `only` some. Gives the faults, for a reader."""
    faults = []
    for column in formulas.in_order(columns):
        if only is not None and column.name not in only:
            continue
        earlier = [*row.cells.pop(column.name, []), *row.failed.pop(column.name, [])]
        names = formulas.inputs(column, columns)
        unread = any(row.is_blank(n) and row.blanks.get(n) == "not_looked_for" for n in names)
        row.blanks[column.name] = "not_looked_for" if unread else "not_calculated"
        given = {name: row.cells.get(name, []) for name in names}
        if any(len(cells) != 1 for cells in given.values()):  # missing, doubtful or disputed
            continue
        try:
            cell = _cell(row.label, column, {n: cells[0] for n, cells in given.items()}, documents)
        except FormulaError as error:
            faults.append(f"{column.name} of “{row.label}” cannot be calculated. {error}")
        else:
            cell.sentence.id = earlier[0].sentence.id if earlier else ""
            row.cells[column.name] = [cell]
    return faults


def _cell(
    subject: str, column: Column, given: Mapping[str, DraftCell], documents: Mapping[str, Document]
) -> DraftCell:
    known = filter(None, (units.named(cell.unit or "") for cell in given.values()))
    currencies = sorted({unit.code for unit in known if unit.dimension == "money"})
    if len(currencies) > 1:
        raise FormulaError(f"Its figures are in {' and '.join(currencies)}.")
    taken: dict[Operand, str] = {}
    ordered = sorted(given, key=lambda name: column.formula.index(f"[{name}]"))
    terms = {f"[{name}]": _term(name, given[name], taken, documents) for name in ordered}
    named = "|".join(map(re.escape, terms))
    formula, _, form = re.sub(named, lambda name: terms[name[0]], column.formula).partition("|")
    operands = tuple(operand.model_copy(update={"name": name}) for operand, name in taken.items())
    asked = Calculation(formula=formula.strip(), form=form.strip(), operands=operands)
    result = results.computed(asked)
    # A table prints its currency in only some of its rows.
    if currencies and not result.unit and result.shown.endswith(tuple(results.SCALES)):
        result = results.computed(
            asked.model_copy(update={"form": f"{currencies[0]} {asked.form}"})
        )
    if result.fault:
        raise FormulaError(result.fault)
    periods = {cell.period for cell in given.values()}
    period = periods.pop() if len(periods) == 1 else None
    sentences = [cell.sentence for cell in given.values()]
    doubtful = [name for name, cell in given.items() if cell.sentence.verdict != "supported"]
    reason = f"Worked out by code: {without_labels(result.formula)} gives {result.shown}."
    sentence = Sentence(
        text=values.said(column.name, subject, result.shown, period or ""),
        kind="calculation",
        calculation=result,
        quotes=list(dict.fromkeys(span for each in sentences for span in each.quotes)),
        verdict="partial" if doubtful else "supported",
        score=min(SCORE, *(each.score for each in sentences)),
        reason=reason
        + f" It rests on {' and '.join(doubtful)}, which is in doubt." * bool(doubtful),
    )
    return of_result(result, sentence, period)


def of_result(result: Calculation, sentence: Sentence, period: str | None) -> DraftCell:
    """With the value that its sentence gives, and not the digits that were rounded away."""
    if isinstance(result.value, bool | str):
        return DraftCell(value=result.value, sentence=sentence)
    value, unit = values.typed(result.shown, "number") or (result.shown, None)
    scale = next((size for word, size in results.SCALES.items() if word in result.shown), 1)
    return DraftCell(value=value, unit=unit, scale=scale, period=period, sentence=sentence)


def _term(
    name: str, cell: DraftCell, taken: dict[Operand, str], documents: Mapping[str, Document]
) -> str:
    """What stands for the cell in a formula. Its figures in the sources join those `taken`."""

    def letter_of(operand: Operand) -> str:
        return taken.setdefault(operand.model_copy(update={"name": ""}), letter(len(taken)))

    own = cell.sentence.calculation
    if own and not own.others:
        letters = {operand.name: letter_of(operand) for operand in own.operands}
        return "(" + re.sub(r"\[(\w+)\]", lambda old: f"[{letters[old[1]]}]", own.formula) + ")"
    figure = amounts.only_figure(values.shown(cell.value, cell.unit, cell.scale))
    excerpts = [Excerpt(documents[url], start, end) for url, start, end in cell.sentence.quotes]
    source = figure and amounts.source_of(figure, cell.sentence.text, excerpts)
    if not (figure and source):
        raise FormulaError(f"{name} is not a number that its source prints.")
    written = term(source.model_copy(update={"name": letter_of(source)}))
    if (figure.values[0] < 0) == source.value.startswith("-"):
        return written
    return f"abs({written})" if figure.values[0] >= 0 else f"(-({written}))"
