"""From a value that a model has read to a claim that checks it, and to its place in a row."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from citewell.checking import figures
from citewell.checking.calculations import naming
from citewell.checking.claims import Case, Claim, Excerpt, Judgement
from citewell.checking.wording import fold, stems
from citewell.domain.documents import Document, Passage
from citewell.domain.drafts import Sentence
from citewell.domain.negations import denies
from citewell.domain.report import Column, Problem
from citewell.llm.tabling import ReadCell
from citewell.report.escaping import plain
from citewell.report.tables import amounts, values
from citewell.report.tables.names import spelling
from citewell.report.tables.rows import DraftCell, DraftRow, judged
from citewell.store.record import Record

LONGEST_CLAIM = 600
SENTENCE_WORDS = 6  # with which a value can be its own claim


class Proposal(NamedTuple):
    column: str
    cell: DraftCell  # without a verdict
    case: Case
    fault: str = ""  # why it is no value of its column's type


def propose(
    column: Column,
    read: ReadCell,
    subject: str,
    excerpts: Sequence[Excerpt],
    period: str = "",
    own_source: bool = False,
) -> Proposal | None:
    """None if there is no value. What is in the subject's `own_source` need not name it."""
    written = plain("" if read.value is None else str(read.value), LONGEST_CLAIM, keep_urls=True)
    if values.typed(written, "text") is None:
        return None
    claim, scale = plain(read.claim, LONGEST_CLAIM, keep_urls=True), 1
    if column.type == "text" and len(written.split()) >= SENTENCE_WORDS:
        claim = claim if values.stated(written, "text", claim) else written
        claim = claim if own_source or names(claim, subject) else f"{subject}: {claim}"
    figure = amounts.only_figure(written) if column.type in ("number", "text") else None
    source = figure and amounts.source_of(figure, claim or column.name, excerpts)
    if figure and source:
        written, scale = amounts.completed(figure, source), source.scale
        for own in figures.find(claim, bracketed=True)[::-1] if written != figure.text else ():
            if own.values == figure.values:
                claim = claim[: own.start] + written + claim[own.end :]
    found = values.typed(written, column.type)
    sound = bool(found) and values.stated(written, column.type, claim)
    sound = sound and (own_source or names(claim, subject))
    period = plain(period, 60) if column.type == "number" else ""
    if found and column.type == "boolean":
        if not sound or denies(claim) == found[0]:
            claim = values.answered(column.name, subject, bool(found[0]))
    elif not sound:
        claim = values.said(column.name, subject, written, period)
    if not {word for word in stems(period) if not word.isalpha()} <= stems(claim):
        period = ""  # then nothing has checked it
    if source and column.type == "number" and not period:
        period = str(naming.year_of(source) or "") if source.row else ""
    value, unit = found or (written, None)
    scale = 1 if isinstance(value, str) else scale
    sentence = Sentence(text=claim)
    cell = DraftCell(value=value, unit=unit, scale=scale, period=period or None, sentence=sentence)
    fault = "" if found else f"It is not one {column.type}."
    return Proposal(column.name, cell, (Claim(claim), excerpts), fault)


def place(proposal: Proposal, judgement: Judgement, row: DraftRow, record: Record) -> None:
    """Among the row's cells, or among those that failed."""
    cell = proposal.cell
    # Silence comes close to a "no", and must not pass for one.
    is_silent = isinstance(cell.value, bool) and judgement.verdict == "partial"
    holds = judged(cell.sentence.text, judgement) is not None and not is_silent
    made = cell.model_copy(update={"sentence": judgement.given_to(cell.sentence)})
    (row.cells if holds else row.failed).setdefault(proposal.column, []).append(made)
    if not holds:
        value = plain(values.shown(cell.value, cell.unit, cell.scale), 80)
        what = f"The value “{value}” for {proposal.column} of “{row.subject}”"
        record.note(left_out(what, judgement.reason))


def left_out(what: str, reason: str) -> Problem:
    return Problem(kind="removed", message=f"{what} was left out. {reason}")


def cited(
    labels: Sequence[str], evidence: Mapping[str, Passage], documents: Mapping[str, Document]
) -> list[Excerpt]:
    named = dict.fromkeys(re.findall(r"E\d+", " ".join(labels).upper()))
    passages = (evidence[label] for label in named if label in evidence)
    return [Excerpt(documents[p.url], p.start, p.end) for p in passages]


def names(claim: str, subject: str) -> bool:
    """A true sentence about something else must not vouch for a row."""
    return fold(spelling(subject)) in fold(claim.replace("&", "and"))
