"""What a watch tells the webhook: `text` for people, and `data` for programs."""

import html
import re
from collections.abc import Sequence

from citewell.domain.report import Change, Report
from citewell.net.webhook import payload
from citewell.report.changes import current_quotes, is_outdated
from citewell.report.escaping import plain
from citewell.service.watching.baseline import left_undone
from citewell.service.watching.outcomes import ALERT_AFTER
from citewell.store.watches import StoredWatch

# So that a message stays near the 4,000 characters that Slack shows in one piece.
LISTED, TEXT_CHARACTERS = 5, 300
MOST_IN_DATA, DATA_CHARACTERS = 20, 1000
# What chat programs turn into a link or a mention: a scheme's colon, a host's dot, and @.
_ACTIVE = re.compile(r":(?=//)|(?<=\w)\.(?=[^\W\d_]{2})|@(?=\w)")


def changed(watch: StoredWatch, report: Report, news: Sequence[Change]) -> str:
    count = "1 change" if len(news) == 1 else f"{len(news)} changes"
    lines = [f"{count} in “{as_text(watch.question)}”", *map(_line, news[:LISTED])]
    lines += [f"And {len(news) - LISTED} more."] * (len(news) > LISTED)
    lines += ["The refresh did not cover everything."] * bool(left_undone(report))
    lines.append(f"To read the report: citewell show {report.id}")
    listed = [_entry(change, report) for change in news[:MOST_IN_DATA]]
    data = _about(watch, report.id) | {"changed": len(news), "changes": listed}
    return payload("watch.changed", "\n".join(lines), data)


def failing(watch: StoredWatch, refresh: str | None, problems: Sequence[str]) -> str:
    lines = [
        f"The watch on “{as_text(watch.question)}” has had trouble {ALERT_AFTER} times in a row"
    ]
    lines += [f"• {as_text(problem)}" for problem in problems[:LISTED]]
    lines += [f"And {len(problems) - LISTED} more."] * (len(problems) > LISTED)
    lines.append(f"It keeps trying. To stop it: citewell watch {watch.run} --stop")
    data = _about(watch, refresh) | {"problems": [*map(_short, problems[:MOST_IN_DATA])]}
    return payload("watch.failing", "\n".join(lines), data)


def as_text(untrusted: str) -> str:
    """One line that Slack shows as it is. It can escape only & < >, so the rest is bracketed."""
    line = plain(untrusted, TEXT_CHARACTERS, keep_urls=True)
    return html.escape(_ACTIVE.sub(r"[\g<0>]", line), quote=False)


def _about(watch: StoredWatch, refresh: str | None) -> dict[str, object]:
    question, key = _short(watch.question), watch.owner or None
    return {"run": watch.run, "refresh": refresh, "question": question, "key": key}


def _line(change: Change) -> str:
    statement = (change.after if change.change == "new" else change.before) or change.after
    kind = change.change.replace("_", " ").capitalize()
    line = f"• {kind}: {as_text(statement.text if statement else '')}"
    if change.change not in ("changed", "contradicted"):
        return line
    now = " ".join(quote.text for quote in current_quotes(change))
    return f"{line}\n   " + (f"Now: “{as_text(now)}”" if now else "The source no longer says it.")


def _entry(change: Change, report: Report) -> dict[str, object]:
    before, after = change.before, None if is_outdated(change) else change.after
    quotes = [
        {"text": _short(quote.text), "url": report.sources[quote.source - 1].url}
        for quote in current_quotes(change)[:LISTED]
    ]
    return change.model_dump(include={"change", "subject", "column"}) | {
        "before": before and _short(before.text),
        "after": after and _short(after.text),
        "quotes": quotes,
    }


def _short(text: str) -> str:
    return plain(text, DATA_CHARACTERS, keep_urls=True)
