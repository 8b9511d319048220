"""The section of a refreshed report that says what changed."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from citewell.domain.report import Change, ChangeKind, Report, Statement
from citewell.refreshing.earlier import EarlierRun
from citewell.writing import markup

LISTED = 50
QUOTE_CHARACTERS = 400


def altered(changes: Sequence[Change]) -> list[Change]:
    """What a monitor should hear of. A source that is unreachable today may be back tomorrow."""
    return [change for change in changes if change.change not in ("confirmed", "unreachable")]


def with_changes(report: Report, changes: Sequence[Change], earlier: EarlierRun) -> Report:
    """The report with its changes, which are also listed under its title."""
    title, gap, rest = report.markdown.partition("\n\n")
    section = f"{_section(changes, earlier)}\n\n"
    statements = [
        s.model_copy(update={"at": (s.at[0] + len(section), s.at[1] + len(section))}) if s.at else s
        for s in report.statements
    ]
    return report.model_copy(
        update={
            "markdown": f"{title}{gap}{section}{rest}",
            "statements": statements,
            "changes": list(changes),
            "previous": earlier.report.id,
        }
    )


def _section(changes: Sequence[Change], earlier: EarlierRun) -> str:
    counts = Counter(change.change for change in changes)
    tally = " ".join(f"{_name(k)}: {counts[k]}." for k in get_args(ChangeKind) if counts[k])
    since = f"Since run {earlier.report.id} of {earlier.began.date()}."
    shown = [change for change in changes if change.change != "confirmed"]
    entries = [_entry(change) for change in shown[:LISTED]]
    if len(shown) > LISTED:
        entries.append(f"- And {len(shown) - LISTED} more, which `--json` lists.")
    blocks = ["## What changed", f"{since} {tally}".strip(), "\n".join(entries), "---"]
    return "\n\n".join(filter(None, blocks))


def _name(kind: str) -> str:
    return kind.replace("_", " ").capitalize()


def _entry(change: Change) -> str:
    statement = change.before or change.after
    assert statement is not None
    lines = [f"- **{_name(change.change)}:** {_short(statement.text)}"]
    if change.change in ("changed", "contradicted"):
        lines += [f"  - Before: {_quotes(change.before)}", f"  - Now: {_quotes(change.after)}"]
    return "\n".join(lines)


def _quotes(statement: Statement | None) -> str:
    quotes = statement.quotes if statement else []
    return " ".join(f"“{_short(quote.text)}”" for quote in quotes) or "The source does not say it."


def _short(text: str) -> str:
    return markup.escape(markup.plain(text, QUOTE_CHARACTERS, keep_urls=True))
