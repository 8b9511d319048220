"""A calculation's result, from its formula and operands alone, and how a sentence gives it."""

import re
from dataclasses import replace
from datetime import date
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import NamedTuple

from citewell.checking import figures, units
from citewell.checking.calculations import amounts
from citewell.checking.calculations.amounts import Amount
from citewell.checking.calculations.evaluating import evaluate
from citewell.checking.calculations.formula import Call, FormulaError, Node, Number, parse
from citewell.checking.figures import Figure
from citewell.domain.report import Calculation, Operand

NOT_CALCULATED = "(not calculated)"
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}

_SHORT_SCALES = {"k": "thousand", "mn": "million", "bn": "billion"}
_SCALE = re.compile(rf"\b({'|'.join([*SCALES, *_SHORT_SCALES])})s?\b", re.IGNORECASE)
_PLACES = re.compile(r"(?:^|[,|\s])\s*(\d)(?: ?(?:dp|decimals?|decimal places?))?\s*$")
_CURRENCY = re.compile(r"[A-Z]{0,2}[$€£¥₹₩]|\b[A-Z]{3}\b")
_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£"}
_ROUNDING = Context(prec=120, rounding=ROUND_HALF_UP)


class ResultForm(NamedTuple):
    """What follows a formula's bar: "%, 1" or "$ billion"."""

    label: str = ""
    currency: str = ""
    scale: str = ""
    places: int | None = None


def read_form(text: str) -> ResultForm:
    places = _PLACES.search(text)
    text = text[: places.start()] if places else text
    scale = next((word.lower() for word in _SCALE.findall(text)), "")
    currency = next(filter(amounts.is_currency, _CURRENCY.findall(text)), "")
    label = " ".join(re.sub("[,|]", " ", _SCALE.sub("", text).replace(currency, "")).split())
    if currency and label.lower() in ("m", "b"):
        label, scale = "", "million" if label.lower() == "m" else "billion"
    if len(label) > 30 or re.search(r"[\d{}\[\]]", label.replace("m2", "")):
        raise FormulaError(f"“{label[:30]}” is no unit. After the bar, write for example: %, 1")
    label = "" if label.lower() in ("number", "ratio", "none") else label
    return ResultForm(
        label, currency, _SHORT_SCALES.get(scale, scale), int(places[1]) if places else None
    )


def figure_in(number: Number) -> Figure:
    found = figures.find(number.text.replace("–", "-"), bracketed=True)
    if not found or found[0].kind == "code":
        raise FormulaError(f"“{number.text}” is not a figure.")
    return found[0]


def amount_of(operand: Operand) -> Amount | date:
    if operand.unit == "date":
        return date.fromisoformat(operand.value)
    return amounts.measured(Decimal(operand.value), operand.unit, operand.scale)


def computed(calculation: Calculation) -> Calculation:
    """With the result that its formula gives for its operands, or else with a fault."""
    operands = {operand.name: operand for operand in calculation.operands}

    def value_of(number: Number) -> Amount | date:
        if not number.labels:
            figure = figure_in(number)
            if not figure.values:
                raise FormulaError(f"It does not say where {number.text} is from.")
            unit = "%" if figure.unit == units.PERCENT else ""
            return replace(amounts.measured(amounts.decimal(figure.values[0]), unit), constant=True)
        if number.labels[0] not in operands:
            raise FormulaError(f"It does not say where {number.text} is from.")
        amount = amount_of(operands[number.labels[0]])
        # The minus of "-14 [a]" is the formula's own, unless the operand is negative.
        if isinstance(amount, Amount) and amount.value > 0 and number.text[0] in "-−–":
            return replace(amount, value=-amount.value)
        return amount

    try:
        form = read_form(calculation.form)
        node = _without_rescaling(parse(calculation.formula), form, calculation)
        result = evaluate(node, value_of)
        if isinstance(result, Amount):
            number, unit, shown = written(result, form)
            update = {"value": float(number), "unit": unit, "shown": shown}
        elif isinstance(result, bool):
            update = {"value": result, "shown": "yes" if result else "no"}
        else:
            update = {"value": str(result), "shown": str(result)}
    except FormulaError as error:
        return failed(calculation, str(error))
    except (ValueError, ArithmeticError):  # in a bundle, an operand may have been tampered with
        return failed(calculation, "An operand is not a number or a date.")
    if calculation.unsigned:
        update["shown"] = str(update["shown"]).removeprefix("-")
    return calculation.model_copy(update=update | {"fault": ""})


def failed(calculation: Calculation, fault: str) -> Calculation:
    return calculation.model_copy(update={"value": None, "shown": NOT_CALCULATED, "fault": fault})


def _without_rescaling(node: Node, form: ResultForm, calculation: Calculation) -> Node:
    """In "7,500 / 1000 | billion" the writer has turned millions into billions, as code will."""
    match node:
        case Call("/", (rest, Number(labels=()) as divisor)) if form.scale:
            by = figure_in(divisor).values[:1]
            if any((SCALES[form.scale] / each.scale,) == by for each in calculation.operands):
                return rest
    return node


def written(amount: Amount, form: ResultForm) -> tuple[Decimal, str, str]:
    """The value, its unit, and the two as a sentence gives them."""
    if any(power > 1 and amounts.is_currency(name) for name, power in amount.powers):
        raise FormulaError("It multiplies money by money.")
    wanted = units.POINTS if form.label.lower() == "points" else units.named(form.label)
    if not form.label and amount.kind in ("percent", "points"):
        wanted = units.PERCENT if amount.kind == "percent" else units.POINTS
    if wanted and wanted.dimension in ("percent", "points", "times"):
        return _share(amount, wanted, form)
    for name in filter(None, (form.currency, form.label if wanted else "")):
        amount = _converted(amount, name)
    currency = next((n for n, power in amount.powers if power == 1 and amounts.is_currency(n)), "")
    rest = replace(amount, powers=tuple(p for p in amount.powers if p != (currency, 1))).unit
    above, _, below = rest.partition("/")
    if (per := units.named(below)) and per.dimension == "duration":
        rest = above and f"{above}/{per.name}"  # a sentence says "a month" in its own words
    elif form.label and not wanted and (span := units.named(rest)) and span.dimension == "duration":
        rest = ""  # 13 months + 1 may count partitions
    own = "" if wanted or (not amount.is_money and rest) else form.label
    words = own if own and amount.is_money else rest or own
    scale = form.scale or _fitting_scale(amount)
    digits = _digits(abs(amount.value) / SCALES.get(scale, 1), form.places)
    if scale and amount.value and not digits.strip("0."):
        raise FormulaError(f"Its result is not zero, but would be written as {digits} {scale}.")
    sign = _SIGNS.get(currency, currency)
    text = f"{sign}{' ' * sign[-1:].isalpha()}{digits} {scale}".strip()
    text += words if words.startswith("/") else f" {words}".rstrip()
    return amount.value, amount.unit, "-" * _below_zero(amount.value, digits) + text


def _converted(amount: Amount, name: str) -> Amount:
    """A result without a unit takes the one that is asked for, as a count of days does."""
    wanted = amounts.measured(Decimal(1), name)
    if not amount.powers:
        return replace(amount, powers=wanted.powers)
    converted = amounts.in_units_of(wanted, amount)
    if not set(wanted.powers) <= set(converted.powers):
        raise FormulaError(f"Its result is in {amount.unit}, not in {name}.")
    return converted


def _share(amount: Amount, wanted: units.Unit, form: ResultForm) -> tuple[Decimal, str, str]:
    if len(amount.powers) > 1 or amount.scale != 1:
        raise FormulaError(f"Its result is an amount{f' in {amount.unit}' * bool(amount.unit)}.")
    value = amount.value
    if wanted != units.TIMES:
        value = value * (100 if amount.kind else 1) / amounts.decimal(wanted.size)
    usual = 2 if wanted == units.TIMES else 1 if wanted.size == 1 else 0
    fine = abs(value) < 1 and form.places is None
    digits = _digits(abs(value), None if fine else usual if form.places is None else form.places)
    name = "%" if wanted == units.PERCENT else "x" if form.label in ("x", "×") else wanted.name
    shown = "-" * _below_zero(value, digits) + digits + " " * (len(name) > 1) + name
    return value, wanted.name, shown


def _fitting_scale(amount: Amount) -> str:
    """The source's own, unless that gives "0.02 billion" or "4,300 thousand"."""
    size = abs(amount.value)
    fitting = [name for name, scale in SCALES.items() if 1000 < scale <= size]
    own = [name for name in fitting if SCALES[name] == amount.scale]
    return (own or fitting or [""])[-1] if amount.scale != 1 else ""


def _digits(size: Decimal, places: int | None) -> str:
    usual = min(max(2, 1 - size.adjusted()), 12) if size else 0
    step = Decimal(1).scaleb(-(usual if places is None else places))
    text = f"{size.quantize(step, context=_ROUNDING):,f}"
    return text.removesuffix(".00") if places is None else text


def _below_zero(value: Decimal, digits: str) -> bool:
    return value < 0 and bool(digits.strip("0."))


def form_of(figure: Figure) -> str:
    """What gives a result the look of this figure."""
    decimals = re.search(r"\.(\d{1,9})", figure.text)
    places = len(decimals[1]) if decimals else 0
    scale = next((n for n, size in SCALES.items() if round(figure.step * 10**places) == size), "")
    unit = figure.unit.name.replace("_", " ") if figure.unit else ""
    if figure.unit and figure.unit.dimension == "money":
        unit = figures.stated_currency(figure.text) or figure.unit.code
    return f"{unit} {scale}, {places}".strip()
