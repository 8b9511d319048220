"""What the changes of a refresh amount to, so that every view of them says the same."""

from collections.abc import Sequence

from citewell.domain.report import FAILING, Change, Quote

NOT_REWORDED = "The report still has the old statement, marked as failing. It is out of date."


def altered(changes: Sequence[Change]) -> list[Change]:
    """What a monitor should hear of."""
    return [change for change in changes if change.real]


def tally(changes: Sequence[Change]) -> str:
    """Such as "5 confirmed, 1 different". What was not read is neither, and is no all-clear."""
    kinds = [change.change for change in changes]
    confirmed, unread = kinds.count("confirmed"), kinds.count("unreachable")
    different = len(altered(changes))
    known = len(changes) - confirmed - unread - different
    counts = [f"{confirmed} confirmed"]
    counts += [f"{different or 'nothing'} different"] * bool(different or not unread)
    counts += [f"{known} still without a source"] * bool(known)
    counts += [f"{unread} not checked (source unreachable)"] * bool(unread)
    return ", ".join(counts)


def is_outdated(change: Change) -> bool:
    """Whether `after` is still the old statement, which its source no longer bears out."""
    before, after = change.before, change.after
    return bool(before and after and after.verdict in FAILING and after.text == before.text)


def current_quotes(change: Change) -> list[Quote]:
    """What the source says now. Words that were corrected or overtaken may still stand in it."""
    quotes = change.after.quotes if change.after else []
    if change.before and (is_outdated(change) or change.change == "new"):
        said = {quote.text for quote in change.before.quotes}
        return [quote for quote in quotes if quote.text not in said] or quotes
    return quotes
