"""Recording where each statement stands in a report's Markdown, for viewers and exports."""

import re

from citewell.domain.report import Report

# Control characters, which `markup.printable` removes from all untrusted text.
_TAGGED = re.compile("\x01([0-9]+)\x02([^\x03]*)\x03")


def tagged(index: int, markdown: str) -> str:
    """`markdown`, marked as being `report.statements[index]` until `placed` is called."""
    return f"\x01{index}\x02{markdown}\x03"


def untagged(markdown: str) -> str:
    return _TAGGED.sub(r"\2", markdown)


def placed(report: Report) -> Report:
    """The report without tags, and with `at` set in each statement that had one."""
    statements, removed = list(report.statements), 0
    for match in _TAGGED.finditer(report.markdown):
        index, start = int(match[1]), match.start() - removed
        at = (start, start + len(match[2]))
        statements[index] = statements[index].model_copy(update={"at": at})
        removed += len(match[0]) - len(match[2])
    return report.model_copy(
        update={"markdown": untagged(report.markdown), "statements": statements}
    )
