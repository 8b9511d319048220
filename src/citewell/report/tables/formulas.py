"""A column's formula, in which each other column stands in brackets: `[profit] / [sales] | %`."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter

from citewell.checking.calculations.formula import FormulaError, parse
from citewell.checking.calculations.results import read_form
from citewell.domain.report import Column

_ASIDE = re.compile(r"\s*\([^()]*\)$")


def bracketed(written: str, others: Sequence[str]) -> str | None:
    """A formula as a person types it, with the columns' names in brackets.

    None unless it is a formula, and takes all but its constants from the `others`.
    """
    formula, bar, form = written.partition("|")
    # "revenue" may stand for "revenue (USD)", if no other column can be meant.
    short = [_ASIDE.sub("", name) for name in others]
    uses = Counter(map(str.casefold, short))
    names = {
        s: name for s, name in zip(short, others, strict=True) if s and uses[s.casefold()] == 1
    }
    names = {name: name for name in others} | {s: n for s, n in names.items() if s not in others}
    spellings = sorted(names, key=len, reverse=True)
    # A group for each, because a pattern and `casefold` differ on such letters as "ß" and "İ".
    groups = "|".join(f"({re.escape(spelling)})" for spelling in spellings)
    named = re.compile(rf"[\[\"“]?(?<!\w)(?:{groups})(?![\w(])[\]\"”]?", re.IGNORECASE)
    if not others or not named.search(formula):
        return None
    try:
        parse(named.sub("1 [a]", formula))
        read_form(form)
    except FormulaError:
        return None
    formula = named.sub(lambda at: f"[{names[spellings[(at.lastindex or 1) - 1]]}]", formula)
    return f"{formula.strip()} {bar} {form.strip()}".strip()


def formula_of(column: Column) -> str:
    """As a person would write it: without the brackets, and without the form of its result."""
    terms = column.formula.rpartition("]")
    written = terms[0] + terms[2].partition("|")[0]
    return written.replace("[", "").replace("]", "").strip()


def inputs(column: Column, columns: Iterable[Column]) -> list[str]:
    """The names of the columns that it is calculated from."""
    return [other.name for other in columns if f"[{other.name}]" in column.formula]


def in_order(columns: Sequence[Column]) -> list[Column]:
    """The calculated ones, each after its inputs. A circle raises `FormulaError`."""
    by_name = {column.name: column for column in columns}
    try:
        order = [*TopologicalSorter({c.name: inputs(c, columns) for c in columns}).static_order()]
    except CycleError as error:
        circle = " and ".join(map(repr, dict.fromkeys(error.args[1])))
        raise FormulaError(f"The columns {circle} are calculated from each other.") from None
    return [by_name[name] for name in order if by_name[name].formula]
