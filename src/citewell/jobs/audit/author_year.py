"""Citations by author and year: "(Lee, 2024; Kim & Park 2023a, p. 9)" and "Lee et al. (2024)"."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from citewell.checking.wording import fold
from citewell.jobs.audit import marks, pages
from citewell.jobs.audit.pages import Pages
from citewell.ranking import words

_WORD = r"(?:[A-ZÀ-ÖØ-ÞĀ-ž]|\d[A-Z])[\w'’.&-]{0,40}+"
_PARTICLES = r"(?:(?:v[ao]n|de[nrl]?|d[aiu]|l[ae]) ){0,2}"
_AUTHORS = (
    rf"{_PARTICLES}{_WORD}(?:,? (?:(?:and|&|of|for) )?{_PARTICLES}{_WORD}){{0,8}}(?:,? et al\.?)?"
)
_YEAR = r"(?:(?:1[89]|20)\d\d[a-z]?(?!\w)|n\.d\.(?:-?[a-z](?!\w))?)"
_KIND = r"(?:,? (?:(?:Form )?(?:10-[KQ]|8-K|20-F)|(?i:annual report)))"
_PART = (
    r"(?i:tab(?:le|\.)|fig(?:ure|\.)|sec(?:tion|\.)|ch(?:apter|ap\.|\.)|para(?:graph|s?\.)"
    r"|note|item|exhibit|appendix|slide|§) ?[\dA-Z][\w.–-]{0,10}"
)
_PAGES = rf"[,:] ?(?:{pages.SIGN} ?)?{pages.RANGE}(?:, {pages.RANGE}){{0,10}}"
_WHEN = rf"{_YEAR}(?:[,;] {_YEAR}){{0,5}}{_KIND}?(?:, {_PART})?(?:{_PAGES})?(?:, {_PART})?"
_LEAD = r"(?i:(?:sources?:|see also|see|cf\.|e\.g\.,?|(?:as )?(?:cited|reported) (?:in|by)) ){0,2}"
_WORK = rf"{_LEAD}{_AUTHORS}{_KIND}?,? (?:FY ?)?{_WHEN}"

SAME_WORK = rf"[(\[](?i:ibid\.?)(?:{_PAGES})?[)\]]"
# The works may follow a remark, as in "(up 4%; Lee, 2024)".
IN_BRACKETS = rf"(?:[(\[]|; (?=[^()]{{1,400}}\))){_WORK}(?:[;,] {_WORK}){{0,20}}[)\]]"
# A work without an author is cited by its title.
BY_TITLE = rf"\((?:[^()\[{marks.ALL}]|\([^()]{{1,60}}\)){{1,600}}?, {_YEAR}(?:{_PAGES})?\)"
IN_SENTENCE = rf"(?<![\w'’.&-]){_AUTHORS}(?:['’]s)? \({_WHEN}\)"

_PARTS = re.compile(
    rf"{_LEAD}(?P<authors>{_AUTHORS})(?:['’]s)?{_KIND}?,? (?:\(|FY ?)?(?P<when>{_WHEN})"
)
_TITLED = re.compile(rf"(?P<title>.+?), (?P<year>{_YEAR})(?P<pages>{_PAGES})?(?:; |$)")
_ANY_YEAR = re.compile(rf"(?<!\w){_YEAR}")
_ET_AL = re.compile(r",? et al\.?$")
# What stands before a year to date something, and names nobody.
_DATING = re.compile(
    r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)(?:\.|[a-z]{0,6}(?<=[yhlert]))?"
    r"|Fiscal(?: Year)?|FY|[QH][1-4]|Spring|Summer|Autumn|Fall|Winter|Year"
)
_REPORTS = (
    r"(?:(?:also|further|recently) )?(?:f(?:ound|inds?)|(?:show|report|stat|not|observ|conclud"
    r"|confirm|demonstrat|explain|argu)(?:e?s|ed|e)?|wr(?:ote|ites?)|sa(?:id|ys?))"
)
_IS_SPEAKER = re.compile(rf" {_REPORTS}\b")
_INTRODUCED = re.compile(r"(?i)(?:according to|see|reported by|shown by|cited in) $")
_NO_NAME = frozenset("inc co corp ltd plc llc et al van von de der den la le di da".split())


class Work(NamedTuple):
    authors: str  # as they are written
    year: str
    pages: Pages | None = None

    @property
    def label(self) -> str:
        return f"{self.authors}, {self.year}"

    @property
    def names(self) -> list[str]:
        return names_in(self.authors)


def names_in(text: str) -> list[str]:
    """Without accents and apostrophes, which a citation and its entry may spell differently."""
    found = map(fold, words.split(re.sub(r"['’]s\b|['’]", "", text)))
    return [word for word in found if len(word) > 1 and word not in _NO_NAME | words.STOPWORDS]


def head_of(entry: str) -> Work:
    """What an entry of a reference list says before its first year, and that year."""
    year = _ANY_YEAR.search(entry)
    return Work(entry[: year.start()], year[0]) if year else Work(entry, "n.d.")


class Bibliography:
    """The texts of a report's entries, for telling which of them a citation means."""

    def __init__(self, entries: Sequence[str], by_number: bool) -> None:
        """In a report that cites `by_number`, "(Paris, 2015)" is more likely no citation."""
        self._heads = [(names_in(head.authors), head.year) for head in map(head_of, entries)]
        self._entries = [*map(fold, entries)]
        self._by_number = by_number

    def listed(self, work: Work) -> list[int]:
        """The indexes of the entries that fit best. The first author may have a given name."""
        if same := self._opening_with(work):
            return same
        names = work.names
        # "Lee et al." means an entry with more authors, and "Lee" the one with the fewest.
        more = bool(_ET_AL.search(work.authors))
        fitting = {
            at: (own[0] != names[0], len(own) <= len(names) if more else len(own))
            for at, (own, year) in enumerate(self._heads)
            if names and names[0] in own[:4] and set(names) <= set(own)
            if work.year in (year, year[:4])
        }
        best = min(fitting.values(), default=None)
        return [at for at, misfit in fitting.items() if misfit == best]

    def _opening_with(self, work: Work) -> list[int]:
        opening = fold(work.authors + work.year)
        return [at for at, entry in enumerate(self._entries) if entry.startswith(opening)]

    def in_brackets(self, text: str) -> list[Work]:
        """Empty if the bracket cites nothing, as "(March 2024)" and "(Windows 2000)" do not."""
        works = list(_works(text))
        if any(map(self.listed, works)):
            return works
        if any(_DATING.fullmatch(work.authors) for work in works):
            return []
        is_plain = re.search(rf"et al|{pages.SIGN} ?\d|(?i:sources?:)|{_KIND}", text)
        is_usual = len(works) > 1 or re.search(rf"\D, (?:FY ?)?{_YEAR}", text)
        return works if is_plain or (is_usual and not self._by_number) else []

    def by_title(self, text: str) -> list[Work]:
        """Any words may stand before a year, so they cite only if an entry opens with them."""
        works = [
            Work(found["title"], found["year"], pages.spanned(found["pages"] or ""))
            for found in _TITLED.finditer(text[1:-1])
        ]
        return works if any(map(self._opening_with, works)) else []

    def in_sentence(self, found: re.Match[str]) -> list[Work]:
        """Its authors are the end of the capitalised words: not the "However" before them."""
        works = list(_works(found[0]))
        authors = works[0].authors
        starts = [word.start() for word in re.finditer(rf"(?<!\S){_PARTICLES}{_WORD}", authors)]
        tails = [authors[at:] for at in starts if names_in(authors[at:].split()[0])]
        for tail in tails:
            if any(self.listed(work._replace(authors=tail)) for work in works):
                return [work._replace(authors=tail) for work in works]
        before = found.string[max(found.start() - 20, 0) : found.start()]
        speaks = _IS_SPEAKER.match(found.string, found.end()) or _INTRODUCED.search(before)
        if not tails or _DATING.fullmatch(tails[-1]) or not (speaks or _ET_AL.search(authors)):
            return []
        # A comma after the sentence's first word more often ends an adverb than an author.
        opens = not before.strip() or before.rstrip().endswith((".", "!", "?"))
        tail = tails[1] if opens and tails[1:] and re.match(r"\S+, ", tails[0]) else tails[0]
        return [work._replace(authors=tail) for work in works]


def _works(text: str) -> Iterator[Work]:
    for found in _PARTS.finditer(text):
        years = re.match(rf"{_YEAR}(?:[,;] {_YEAR})*", found["when"])
        assert years is not None
        cited = re.search(_PAGES, found["when"][years.end() :])
        place = pages.spanned(cited[0]) if cited else None
        authors = re.sub(rf"['’]s$|(?:{_KIND}|,? FY)+$", "", found["authors"])
        yield from (Work(authors, year, place) for year in _ANY_YEAR.findall(years[0]))


def unattributed(text: str, authors: str) -> str:
    """The claim without the names of its source's authors, which their own text need not have."""
    name = re.escape(authors)
    frames = rf"(?:[Aa]ccording to|[Aa]s (?:shown|reported|noted) (?:by|in)) {name}"
    frames += rf"|(?:[Aa]s )?{name} {_REPORTS}(?: that\b|(?=[,.]))"
    said = re.sub(rf"(?:, )?(?:{frames}),? ?", lambda cut: " " * bool(cut.start()), text)
    said = re.sub(r" (?=\.$)", "", said.replace(authors, "the authors")).replace("s's", "s'")
    return said[:1].upper() + said[1:]
