"""The section of a refreshed report that says what changed."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from citewell.domain.body import Element, Item, Items, Rule, Run, Section, bullets, label
from citewell.domain.report import Change, ChangeKind, Quote, Report
from citewell.jobs.refresh.earlier import EarlierRun
from citewell.report import escaping
from citewell.report.building import titled
from citewell.report.changes import NOT_REWORDED, altered, current_quotes, is_outdated

__all__ = ["altered", "with_changes"]

LISTED = 50
QUOTE_CHARACTERS = 400


def with_changes(report: Report, changes: Sequence[Change], earlier: EarlierRun) -> Report:
    """The report with its changes, which are also listed under its title."""
    assert report.body
    blocks = [_section(changes, earlier), Rule(), *report.body.blocks]
    noted = report.model_copy(update={"changes": list(changes), "previous": earlier.report.id})
    return titled(noted, blocks)


def _section(changes: Sequence[Change], earlier: EarlierRun) -> Section:
    counts = Counter(change.change for change in changes)
    tally = " ".join(f"{_name(k)}: {counts[k]}." for k in get_args(ChangeKind) if counts[k])
    since = label(f"Since run {earlier.report.id} of {earlier.began.date()}. {tally}".strip())
    shown = [change for change in changes if change.change != "confirmed"]
    items = [_entry(change) for change in shown[:LISTED]]
    if len(shown) > LISTED:
        more = label(f"And {len(shown) - LISTED} more, which the JSON export lists.")
        items.append(Item(blocks=[more]))
    blocks: list[Element] = [since, *[Items(items=items)] * bool(items)]
    return Section(heading=[Run("What changed")], role="changes", blocks=blocks)


def _name(kind: str) -> str:
    return kind.replace("_", " ").capitalize()


def _entry(change: Change) -> Item:
    statement = change.before or change.after
    assert statement is not None
    said = label(Run(f"{_name(change.change)}:", "bold"), f" {_short(statement.text)}")
    before, after = change.before, change.after
    if before is None or change.change not in ("changed", "contradicted", "new"):
        return Item(blocks=[said])
    sides = [f"Before: {_quotes(before.quotes)}", f"Now: {_quotes(current_quotes(change))}"]
    if is_outdated(change):
        sides.append(NOT_REWORDED)
    elif after and after.text not in (before.text, *(quote.text for quote in after.quotes)):
        sides.append(f"The report now says: {_short(after.text)}")
    return Item(blocks=[said, bullets(map(label, sides))])


def _quotes(quotes: Sequence[Quote]) -> str:
    return (
        " ".join(f"“{_short(quote.text)}”" + " (OCR)" * quote.ocr for quote in quotes)
        or "The source does not say it."
    )


def _short(text: str) -> str:
    return escaping.plain(text, QUOTE_CHARACTERS, keep_urls=True)
