"""From a formula as a model writes it to a calculation whose operands are places in sources."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from string import ascii_lowercase

from citewell.checking.calculations import naming, operands, results
from citewell.checking.calculations.formula import (
    LONGEST,
    FormulaError,
    Number,
    labels,
    numbers,
    parse,
)
from citewell.checking.claims import Excerpt
from citewell.domain.documents import Document, Passage
from citewell.domain.report import Calculation, Operand

# What a formula may hold without a source: small counts, the calendar's numbers, powers of ten.
CONSTANTS = {*range(13), 0.5, 24, 30, 52, 60, 90, 360, 365, 365.25, 366, 1024, 3600, 8760}
CONSTANTS |= {10**power for power in range(2, 13)}

_OPENING = re.compile(r"\s*\{*\s*(?:(?P<name>[A-Za-z_]\w{0,40})?\s*=(?!=))?")
_NAME = re.compile(r"""["“][^"“”]*["”]|\[[^\]]*\]|(?<![\w.])[A-Za-z_]\w*(?![\w(])""")


def calculate(formula: str) -> Calculation:
    """Works out a formula whose figures are taken as written, with their scales and units.

    The result is `shown`, or else `fault` says what is wrong. Nothing is raised.
    """
    return Calculator({}, trusting=True).calculate(formula)


class Calculator:
    """Calculates over the evidence that a model was shown, by its labels."""

    def __init__(
        self,
        evidence: Mapping[str, Passage],
        documents: Mapping[str, Document] | None = None,
        question: str = "",
        trusting: bool = False,
    ) -> None:
        """Without `documents`, a table's scale and headings must be within its passage."""
        self.names: dict[str, str] = {}  # the formulas that later ones may use
        self._evidence, self._documents = evidence, {} if documents is None else documents
        self._trusting = trusting
        own = {"origin": "question", "start": 0, "end": 0}
        self._found = {"Q": [each.model_copy(update=own) for each in operands.in_prose(question)]}

    def calculate(self, written: str, sentence: str = "", assuming: bool = False) -> Calculation:
        """`sentence` tells equal figures apart, and its marks stand in for any that are missing.

        When `assuming`, a figure that cites nothing is taken as written.
        """
        opening = _OPENING.match(written)
        assert opening is not None
        formula, _, form = written[opening.end() :].rstrip("} \n").partition("|")
        formula = _NAME.sub(self._spelled_out, " ".join(formula[: LONGEST + 1].split()))
        if opening["name"]:
            self.names[opening["name"]] = formula[: LONGEST + 1]
        calculation = Calculation(formula=formula[:LONGEST], form=form.strip())
        try:
            formula, taken = self._bound(formula, sentence, assuming or self._trusting)
        except FormulaError as error:
            return results.failed(calculation, str(error))
        return results.computed(Calculation(formula=formula, form=form.strip(), operands=taken))

    def _spelled_out(self, name: re.Match[str]) -> str:
        return f"({self.names[name[0]]})" if name[0] in self.names else name[0]

    def _bound(
        self, formula: str, sentence: str, assuming: bool
    ) -> tuple[str, tuple[Operand, ...]]:
        """The formula with a letter for each operand in place of the evidence's labels."""
        taken: dict[Operand, str] = {}
        pieces, position = [], 0
        nearby = labels(formula) + labels(sentence)
        for number in numbers(parse(formula)):
            if operand := self._operand(number, nearby, sentence, list(taken), assuming):
                name = taken.setdefault(operand, letter(len(taken)))
                pieces += [formula[position : number.start], _signed(number, operand, name)]
                position = number.end
        if not taken and not assuming:
            raise FormulaError("None of its figures is from a source or from the question.")
        named = (operand.model_copy(update={"name": name}) for operand, name in taken.items())
        return "".join(pieces) + formula[position:], tuple(named)

    def _operand(
        self,
        number: Number,
        nearby: Sequence[str],
        sentence: str,
        taken: Sequence[Operand],
        assuming: bool,
    ) -> Operand | None:
        """None for a constant."""
        figure = results.figure_in(number)
        plain = figure.kind == "number" and abs(figure.values[0]) in CONSTANTS
        if not number.labels and plain and (not figure.unit or number.text == "100%"):
            return None
        as_written = self._trusting or (assuming and not number.labels)
        if as_written and (operand := operands.of_figure(figure)):
            return operand.model_copy(update={"origin": "question"})
        for label in number.labels or ("Q", *nearby):
            equal = [o for o in self._operands(label.upper()) if operands.is_written_as(figure, o)]
            if equal:
                return naming.likeliest(equal, sentence, taken)
        if not number.labels:
            raise FormulaError(f"It does not say where {number.text} is from.")
        where = "The question" if number.labels[0].upper() == "Q" else "The cited passage"
        raise FormulaError(f"{where} does not have {number.text}.")

    def _operands(self, label: str) -> list[Operand]:
        if label not in self._found and (passage := self._evidence.get(label)):
            text = " " * passage.start + passage.text
            document = self._documents.get(passage.url) or Document(
                url=passage.url, title=passage.title, text=text
            )
            self._found[label] = operands.in_excerpt(Excerpt(document, passage.start, passage.end))
        return self._found.get(label, [])


def letter(index: int) -> str:
    return ascii_lowercase[index % 26] + (str(index // 26) if index > 25 else "")


def term(operand: Operand) -> str:
    """As it stands in a calculation's formula: "-1,204 [b]"."""
    if operand.unit == "date":
        return f"{operand.value} [{operand.name}]"
    digits = f"{(Decimal(operand.value) / operand.scale).normalize():,f}"
    return f"{digits}{'%' * (operand.unit == '%')} [{operand.name}]"


def _signed(number: Number, operand: Operand, name: str) -> str:
    """A cost that a table has in brackets may be written without them, and the reverse."""
    own = term(operand.model_copy(update={"name": name}))
    values = results.figure_in(number).values
    if not values or (values[0] < 0) == operand.value.startswith("-"):
        return own
    return f"abs({own})" if values[0] >= 0 else f"-({own})"
