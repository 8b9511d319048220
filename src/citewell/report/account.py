"""The short account of how a report's statements fared."""

from collections import Counter
from collections.abc import Iterator, Sequence

from citewell.checking.calculations.formula import without_labels
from citewell.domain.body import ACCEPTED, Element, Run, Section, bullets, label
from citewell.domain.report import Operand, Statement
from citewell.report.citations import DOUBTS

LISTED = 5


def counts(statements: Sequence[Statement]) -> Counter[str]:
    """By verdict, with the number of `facts` and the `percent` of those that are supported."""
    found = Counter[str](statement.standing for statement in statements)
    found["facts"] = sum(statement.verdict != "uncited" for statement in statements)
    # Rounded down, so that only a faultless report shows 100%.
    found["percent"] = 100 * found["supported"] // max(found["facts"], 1)
    return found


def count(name: str, found: Counter[str]) -> Run:
    """A number that a bundle's verifier can count again, whatever words stand around it."""
    return Run(str(found[name]), "count", name)


def account(statements: Sequence[Statement], notes: Sequence[Element] = ()) -> Section:
    found = counts(statements)
    summary = [count("supported", found), Run(" of "), count("facts", found)]
    summary.append(Run(" statements of fact are supported by their quotations."))
    if found["uncited"]:
        analysis = Run(" Conclusions and advice of the report’s own: ")
        summary += [analysis, count("uncited", found), Run(".")]
    if found[ACCEPTED]:
        summary += [Run(" Accepted by a person: "), count(ACCEPTED, found), Run(".")]
    doubtful = [s for verdict in DOUBTS for s in statements if s.standing == verdict]
    lines = [
        label(Run(f"⚠ {DOUBTS[s.verdict].capitalize()}:", "mark"), f" “{s.text}” {s.reason}")
        for s in doubtful[:LISTED]
    ]
    if len(doubtful) > LISTED:
        lines.append(label(f"And {len(doubtful) - LISTED} more, each marked where it stands."))
    lines += [
        label(Run("Accepted by a person:", "mark"), f" “{s.text}” Their note: {s.accepted}")
        for s in statements
        if s.standing == ACCEPTED
    ]
    blocks: list[Element] = [label(*summary), *[bullets(lines)] * bool(lines), *notes]
    if sums := [label(line) for line in workings(*statements)]:
        more = [label(f"And {len(sums) - LISTED} more, which the HTML and JSON exports give.")]
        blocks.append(label("Calculations, which code worked out from the cited figures:"))
        blocks.append(bullets(sums[:LISTED] + more * (len(sums) > LISTED)))
    return Section(heading=[Run("Checks")], role="checks", blocks=blocks)


def workings(*statements: Statement) -> Iterator[str]:
    """Each formula once, and where each of its figures is from, unless an earlier one has said."""
    given: set[str] = set()
    for statement in statements:
        for each in statement.calculation.results if statement.calculation else ():
            formula = f"{each.shown} = {without_labels(each.formula)}."
            if each.fault or formula in given:
                continue
            new = [
                text for text in dict.fromkeys(map(_operand, each.operands)) if text not in given
            ]
            given.update([formula, *new])
            yield f"{formula} Figures: {'; '.join(new)}." if new else formula


def _operand(operand: Operand) -> str:
    where = f"source {operand.source}" if operand.source else "the question"
    details = filter(None, [operand.label, where, f"p. {operand.page}" if operand.page else ""])
    return f"{operand.text} ({', '.join(details)})"
