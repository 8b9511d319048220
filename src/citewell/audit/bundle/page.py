"""Whether a bundle's Markdown says what its statements say, and nothing besides."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from citewell.audit import findings
from citewell.domain.report import Report
from citewell.tabulating.rendering import coverage_part
from citewell.writing import digest, markup, unchecked
from citewell.writing.citations import Citations
from citewell.writing.report import with_body

_GAP = "\x01"  # where a statement stood
_STATEMENTS_ONLY = re.compile(rf" *(?:(?:-|1\.) (?:\[ \] )?|\| )?{_GAP}(?: {_GAP})*+(?: \|)?")
_TABLE_RULE = re.compile(r"\|(?: ?--- ?\|)++")
_FENCE = re.compile(r"(`{3,}+)[\w+#-]*+")
# What code puts between statements, in words that the report's JSON does not repeat.
_LABELS = re.compile(
    r"#{2,4} .*|---|From \*.*\*:|One says:|Against that:|- (?:Assumed|Not found): .*"
    r"|- Searched for: .*|- Documents considered: \d+\. Unreadable: \d+\."
    r"|- Passages screened: \d+\. Rejected: \d+\.|- New rows in each round: .*"
    r"|- (?:Still missing: about \d+|There is no estimate).*"
)
_CHANGES = re.compile(
    r"Since run \w+ of [\d-]+\.(?: [A-Z][a-z ]+: \d+\.)*+|- \*\*[A-Z][a-z ]+:\*\* .*"
    r"|  - (?:Before|Now): .*|- And \d+ more, which `--json` lists\."
)
_PATH = re.compile(r"(?<=\. )`+[^`]++`+")


@dataclass
class Place:
    """Where a statement stands."""

    markdown: str
    heading: str
    lead: str  # what opens its line, such as a bullet
    head: str  # of its table, if it is a row


def is_check(report: Report) -> bool:
    return report.question.startswith("Check of ") and "\n## Checks\n" not in report.markdown


def read(report: Report) -> tuple[dict[int, Place], list[str]]:
    """The place of each statement that has one, and the lines that nothing accounts for."""
    spans, pieces, position = [], [], 0
    markdown = report.markdown.replace(_GAP, "?")
    for (start, end), index in sorted((s.at, i) for i, s in enumerate(report.statements) if s.at):
        if position <= start < end <= len(markdown):
            spans.append((index, markdown[start:end]))
            pieces.append(markdown[position:start])
            position = end
    lines = _GAP.join([*pieces, markdown[position:]]).split("\n")
    expected = {_portable(line) for line in _derived(report)}
    waiting, places, strays = iter(spans), {}, []
    heading = head = fence = ""
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        for _ in range(line.count(_GAP)):
            index, text = next(waiting)
            is_row = line.startswith("|")
            places[index] = Place(text, heading, line.partition(_GAP)[0], head * is_row)
        if _GAP in line:
            accounted = bool(_STATEMENTS_ONLY.fullmatch(line)) and not fence
        elif fence or _FENCE.fullmatch(line):
            fence = "" if line == fence else fence or "`" * line.count("`")
            accounted = True
        elif line.startswith("| ") and _TABLE_RULE.fullmatch(following):
            head, accounted = line[1:-1], True
        else:
            heading = line.lstrip("# ") if line.startswith("##") else heading
            accounted = _portable(line) in expected or _is_label(line, heading, report)
        if not accounted:
            strays.append(line.replace(_GAP, "…"))
    return places, strays


def _is_label(line: str, heading: str, report: Report) -> bool:
    if is_check(report):
        return False
    if not heading and report.status not in ("done", "partial"):  # why there is no report
        return line.startswith(
            ("No evidence: ", "Paused for ", "Before starting: ", "There is no ")
        )
    if heading == "What changed" and report.previous and _CHANGES.fullmatch(line):
        return True
    return bool(_LABELS.fullmatch(line) or _TABLE_RULE.fullmatch(line))


def _derived(report: Report) -> Iterator[str]:
    """The lines that follow from the JSON: the title, the tally, the problems, the sources."""
    if is_check(report):
        yield from findings.rendered(report).markdown.split("\n")
        return
    citations = Citations({})
    citations.statements, citations.sources = report.statements, report.sources
    yield from with_body(report, [], citations).markdown.split("\n")
    yield from (digest.LABEL, unchecked.OWN_CODE)
    if table := report.table:
        count = len(table.rows)
        yield f"{count} {'row was' if count == 1 else 'rows were'} found. The conditions:"
        yield from (f"- {markup.starting_line(markup.escape(c))}" for c in table.conditions)
        yield from coverage_part(table.coverage).markdown.split("\n")


def _portable(line: str) -> str:
    """A file's path is written as the system that made the report writes it."""
    return _PATH.sub(lambda path: path[0].replace("\\", "/").lstrip("`/"), line).rstrip()
