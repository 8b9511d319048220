"""Rows without a language model: subjects that the local checker finds the predicate true of."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Sequence

from citewell.checking.claims import Claim
from citewell.checking.wording import stems
from citewell.domain.drafts import Span
from citewell.domain.report import Problem
from citewell.jobs.table import catalogued
from citewell.jobs.table.asked import Asked
from citewell.jobs.table.mentions import RowMention, mentions
from citewell.jobs.table.sweep import Candidate, Sweep
from citewell.jobs.table.tally import Tally
from citewell.ranking.words import STOPWORDS
from citewell.report.escaping import plain
from citewell.report.tables.names import spelling
from citewell.report.tables.rows import DraftRow, judged
from citewell.session.context import Context

MOST_SUBJECTS = 1000  # in one round
TRIES = 3  # places that are checked for one subject
AT_ONCE = 4
LABELS_ITS_KINDS = 2  # subjects

# Words that are never a name, whether or not the documents have them in lower case.
_GRAMMAR = STOPWORDS | set(
    """above below here there several many some most few both each either neither none other others
    such all any however thus hence also again now then later earlier""".split()
)

Place = tuple[RowMention, Candidate]


async def list_subjects(
    candidates: Sequence[Candidate], asked: Asked, sweep: Sweep, tally: Tally, context: Context
) -> None:
    """Rows go into `tally` as they pass, so that a deadline loses none."""
    if (documents := await asyncio.to_thread(sweep.of_kind, asked)) is not None:
        # What such a document says of other things, however it is worded, is not about its kind.
        for document in documents:
            for row in catalogued.rows(document, asked):
                context.record.keep(document)
                tally.add(row, row.sentence.quotes)
        return
    subjects = await asyncio.to_thread(_by_subject, candidates, asked, sweep)
    if len(subjects) > MOST_SUBJECTS:
        message = f"Only {MOST_SUBJECTS} of {len(subjects)} subjects were checked. Ask for less."
        context.record.note(Problem(kind="cut_off", message=message))
    progress, turns, done = context.record.progress("checker"), asyncio.Semaphore(AT_ONCE), 0

    async def check(places: list[Place]) -> None:
        nonlocal done
        async with turns:
            if row := await _row(places, asked, context):
                tally.add(row, [Span.of(candidate.passage) for _, candidate in places])
        done += 1
        progress("Checking subjects", done, len(subjects))

    await asyncio.gather(*map(check, subjects[:MOST_SUBJECTS]))


async def _row(places: Sequence[Place], asked: Asked, context: Context) -> DraftRow | None:
    doubtful = None
    for mention, _ in places[:TRIES]:
        subject = plain(mention.named.name, 200)
        claim = asked.claim(subject)
        [judgement] = await context.verifier.verify([(Claim(claim), mention.excerpts)])
        sentence = judged(claim, judgement)
        # A doubt makes a marked row only if the words and the kind both fit.
        plainly = mention.share == 1 and (mention.named.of_kind or judgement.verdict == "unchecked")
        if sentence and (sentence.verdict == "supported" or plainly):
            context.record.keep(mention.excerpts[0].document)
            row = DraftRow(subject=subject, sentence=sentence)
            if sentence.verdict == "supported":
                return row
            doubtful = doubtful or row
    return doubtful


def _by_subject(candidates: Sequence[Candidate], asked: Asked, sweep: Sweep) -> list[list[Place]]:
    """Each subject's places, the plainest first."""
    places = [
        (mention, candidate)
        for candidate in candidates
        for mention in mentions(
            candidate.passage, sweep.document(candidate.passage.url), asked, candidate.close
        )
        if stems(asked.qualifier) <= stems(f"{candidate.passage.title} {candidate.passage.text}")
    ]
    names = {mention.named.name for mention, _ in places}
    known = {mention.named.name for mention, _ in places if mention.named.of_kind}
    known |= {name for name in names - known if _is_called(name, asked, sweep)}
    if _is_numbered(asked, candidates):
        known = {name for name in names if asked.is_kind(name.split()[0].lower())}
        places = [(m, c) for m, c in places if m.named.name in known]
    words = {name for name in names - known if _is_ordinary(name, sweep)}
    places = [(m, c) for m, c in places if m.named.name not in words]
    # In a catalogue, such as a manual, things of the kind have entries that say what they are.
    if len({m.named.name for m, _ in places if m.implied} & known) >= LABELS_ITS_KINDS:
        places = [(m, c) for m, c in places if m.named.name in known and _is_plain(m)]
    elif len(known) >= LABELS_ITS_KINDS:
        places = [(m, c) for m, c in places if not m.implied or m.named.name in known]
    grouped: dict[str, list[Place]] = defaultdict(list)
    for place in sorted(places, key=lambda p: (-p[0].share, p[0].named.name not in known)):
        if key := spelling(place[0].named.name):
            grouped[key].append(place)
    return list(grouped.values())


def _is_numbered(asked: Asked, candidates: Sequence[Candidate]) -> bool:
    """Whether things of the kind go by its name and a number, so that nothing else is one."""
    if not asked.kind.isupper():
        return False
    pattern = re.compile(rf"\b{re.escape(asked.kind)} (\d+)")
    numbers = {number for each in candidates for number in pattern.findall(each.passage.text)}
    return len(numbers) >= LABELS_ITS_KINDS


def _is_ordinary(name: str, sweep: Sweep) -> bool:
    """Whether it is a word like "Several", which has its capital only from opening a sentence."""
    if not (name.isalpha() and name.istitle()):
        return False
    text = "\n".join(sweep.has_phrase(name))
    in_lower_case = len(re.findall(rf"\b{name.lower()}\b", text)) + (name.lower() in _GRAMMAR)
    return in_lower_case > len(re.findall(rf"[a-z,] {name}\b", text))


def _is_plain(mention: RowMention) -> bool:
    """A catalogue names its things in passing all the time, so a loose likeness says little."""
    return mention.share == 1 or bool(mention.named.of_kind)


def _is_called(name: str, asked: Asked, sweep: Sweep) -> bool:
    """Whether any document speaks of "the NAME kind" or of "kind NAME"."""
    if not asked.kind or not spelling(name):
        return False
    own, kind = re.escape(name), re.escape(asked.kind)
    pattern = re.compile(rf"\b[Tt]he {own} {kind}\b|\b(?i:{kind}) {own}(?![\w(]|\.\w)")
    phrases = (f"{name} {asked.kind}", f"{asked.kind} {name}")
    return any(pattern.search(text) for phrase in phrases for text in sweep.has_phrase(phrase))
