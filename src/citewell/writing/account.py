"""The short account of how a report's statements fared."""

from collections.abc import Sequence

from citewell.domain.report import Statement
from citewell.writing import markup
from citewell.writing.citations import DOUBTS

LISTED = 15
EXCERPT_CHARACTERS = 90


def account(statements: Sequence[Statement]) -> str:
    factual = [statement for statement in statements if statement.verdict != "uncited"]
    doubtful = [s for verdict in DOUBTS for s in factual if s.verdict == verdict]
    supported = len(factual) - len(doubtful)
    summary = f"{supported} of {len(factual)} statements of fact are supported by their quotations."
    if analysis := len(statements) - len(factual):
        summary += f" Sentences of analysis or advice, which cite nothing: {analysis}."
    lines = [
        f"- **⚠ {DOUBTS[s.verdict].capitalize()}:** “{markup.escape(_opening(s.text))}” "
        f"{markup.escape(s.reason)}"
        for s in doubtful[:LISTED]
    ]
    if len(doubtful) > LISTED:
        lines.append(f"- And {len(doubtful) - LISTED} more, each marked where it stands.")
    return "\n\n".join(filter(None, ["## Checks", summary, "\n".join(lines)]))


def _opening(text: str) -> str:
    return text if len(text) <= EXCERPT_CHARACTERS else f"{text[:EXCERPT_CHARACTERS].rstrip()}…"
