"""What a report states, and which of its references each statement cites."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from citewell.checking.judgements import amounts, heading_claim
from citewell.domain.drafts import Form
from citewell.jobs.audit import addresses, limits, marks, references, sentences, short_notes
from citewell.jobs.audit.author_year import Bibliography, Work
from citewell.jobs.audit.limits import require_within
from citewell.jobs.audit.marks import Marked
from citewell.jobs.audit.pages import Pages
from citewell.jobs.audit.references import ListedSource
from citewell.jobs.audit.sentences import Citable, Cite
from citewell.reading.draft import MAX_TITLE
from citewell.reading.markup import Part
from citewell.reading.periods import first_date
from citewell.reading.sentences import ends_sentence

_BYLINE = re.compile(
    r"(?i:(?:prepared|written|compiled) (?:by|for) )|By [A-Z](?!.*[.!?]$)"
    r"|(?i:authors?|analysts?|from|to|cc|date|subject|re): "
)
# "Jane Doe, Equity Research": a sentence would have a word in lower case.
_NAMES = re.compile(r"[A-Z][\w.'’-]*(?:(?:,| [|·–—&-]| and| of| at)? [A-Z][\w.'’-]*){1,12}(?<!\.)")


class Reference(BaseModel):
    number: int = 0  # its place in `Outline.references`, from 1
    label: str = ""  # what the report calls it, if it has a name for it
    title: str = ""
    address: str = ""  # a URL or a path; a printed work may have neither
    cited: bool = False
    listed: bool = True  # or else the text cites it by author and year, and no entry has it


class Assertion(BaseModel):
    """A sentence or a table's row, before it is checked."""

    text: str
    before: str = ""
    heading: str = ""
    form: Form = "sentence"
    cites: list[int] = []
    missing: list[str] = []  # labels that it cites and no entry has
    nearby: list[int] = []  # if it cites nothing: what its paragraph, lead-in or section cites
    pages: dict[int, Pages] = {}  # that it cites, by reference
    authors: dict[int, str] = {}  # of references, as its own words name them


class _Cited(NamedTuple):
    numbers: list[int]
    missing: list[str]  # labels that no entry has
    pages: dict[int, Pages]
    authors: dict[int, str]


class _Labelled(NamedTuple):
    position: int
    references: list[Reference]
    pages: Pages | None


class Outline(BaseModel):
    assertions: list[Assertion]
    references: list[Reference]
    missing: list[str]


def outline_of(marked: Marked) -> Outline:
    require_within(
        sum(len(part.text) for part in marked.parts), limits.MAX_CHARACTERS, "characters"
    )
    prose, entries = references.separate(marked)
    catalogue = _Catalogue(entries)
    walk = _Walk(marked, catalogue)
    for position, part in prose:
        walk.add(position, part)
    return Outline(
        assertions=walk.assertions,
        references=catalogue.references,
        missing=list(catalogue.missing),
    )


class _Catalogue:
    """The references, numbered from 1: numbered entries, other entries, then links as they come."""

    def __init__(self, entries: Sequence[ListedSource]) -> None:
        require_within(len(entries), limits.MAX_REFERENCES, "references")
        self.references: list[Reference] = []
        self.missing: dict[str, None] = {}
        self._by_address: dict[str, Reference] = {}
        # Where two lists use one label, the list that gives addresses is the one that is meant.
        addressed = {entry.label for entry in entries if entry.addresses}
        for entry in entries:
            entry.label = "" if entry.label in addressed and not entry.addresses else entry.label
        firsts = {entry.label: entry for entry in reversed(entries)}

        def order(entry: ListedSource) -> tuple[bool, int]:
            number = entry.label.lstrip("^")
            numbered = number.isdecimal() and firsts[entry.label] is entry
            return not numbered, int(number) if numbered else 0

        meant = {id(e): short_notes.meant_by(e, entries[:at]) for at, e in enumerate(entries)}
        self._listed = [
            (entry, self._add(entry.label, entry.title, "".join(entry.addresses[:1])))
            for entry in sorted(entries, key=order)
            if not meant[id(entry)]
        ]
        self.bibliography = Bibliography(
            [entry.title for entry, _ in self._listed], any(entry.label for entry in entries)
        )
        self._latest: list[Reference] = []  # what "ibid." stands for
        self._unlisted: dict[str, Reference] = {}
        self.labels: dict[str, list[_Labelled]] = {}
        found = {
            id(entry): _Labelled(
                entry.position,
                [own, *(self._at(Cite(address=address)) for address in entry.addresses[1:])],
                short_notes.pages_of(entry, False),
            )
            for entry, own in self._listed
        }
        for entry in entries:
            if earlier := meant[id(entry)]:
                works = found[id(earlier)].references
                found[id(entry)] = _Labelled(
                    entry.position, works, short_notes.pages_of(entry, True)
                )
            if entry.label:
                self.labels.setdefault(entry.label, []).append(found[id(entry)])

    def _add(self, label: str, title: str, address: str) -> Reference:
        number = len(self.references) + 1
        require_within(number, limits.MAX_REFERENCES, "references")
        reference = Reference(number=number, label=label, title=title[:MAX_TITLE], address=address)
        self.references.append(reference)
        self._by_address.setdefault(addresses.identity(address), reference)
        return reference

    def _at(self, cite: Cite) -> Reference:
        known = self._by_address.get(addresses.identity(cite.address))
        return known or self._add(cite.label, cite.title, cite.address)

    def _labelled(self, label: str, position: int) -> _Labelled:
        """Where each section has a list of its own, a label means the next entry that has it."""
        other_spelling = label[1:] if label.startswith("^") else f"^{label}"
        entries = self.labels.get(label) or self.labels.get(other_spelling)
        if not entries:
            return _Labelled(position, [], None)
        at = bisect_left(entries, position, key=lambda entry: entry.position)
        return entries[min(at, len(entries) - 1)]

    def _by_author(self, work: Work) -> list[Reference]:
        if listed := self.bibliography.listed(work):
            return [self._listed[at][1] for at in listed]
        if work.label not in self._unlisted:
            self._unlisted[work.label] = self._add("", work.label, "")
            self._unlisted[work.label].listed = False
        return [self._unlisted[work.label]]

    def resolve(self, cites: Iterable[Cite], position: int) -> _Cited:
        numbers, missing = [], []
        authors: dict[int, str] = {}
        places: dict[int, list[Pages | None]] = {}
        for cite in dict.fromkeys(cites):
            _, found, pages = self._labelled(cite.label, position)
            if cite.work:
                found = self._by_author(cite.work)
                authors |= {one.number: cite.work.authors for one in found if cite.named}
            if cite.address:
                if found and not found[0].address:
                    found[0].address = cite.address
                wanted = addresses.identity(cite.address)
                same = [one for one in found if addresses.identity(one.address) == wanted]
                found = same or [self._at(cite)]
            if cite.repeats:
                found, cite = self._latest, cite._replace(label="ibid.")
            self._latest = found
            if not found:
                missing.append(cite.label)
                self.missing[cite.label] = None
                require_within(len(self.missing), limits.MAX_REFERENCES, "references")
            for reference in found:
                reference.cited = True
                numbers.append(reference.number)
                places.setdefault(reference.number, []).append(cite.pages or pages)
        spanned = {
            number: (min(first for first, _ in own), max(last for _, last in own))
            for number, given in places.items()
            if len(own := [each for each in given if each]) == len(given)
        }
        return _Cited(_distinct(numbers), missing, spanned, authors)


class _Walk:
    def __init__(self, marked: Marked, catalogue: _Catalogue) -> None:
        self.assertions: list[Assertion] = []
        self._catalogue = catalogue
        labels = {label.lstrip("^") for label in catalogue.labels}
        self._citable = Citable(marked, labels, catalogue.bibliography)
        self._heading = self._before = self._kind = ""
        self._lead_in: list[int] = []
        self._headline: Assertion | None = None  # the section's heading, if that states something
        self._last: list[Assertion] = []  # of the latest paragraph, or whole list or table

    def add(self, position: int, part: Part) -> None:
        found = sentences.split(part, self._citable)
        is_front = all(assertion.form == "heading" for assertion in self.assertions[:3])
        if is_front and _is_byline(part) and not any(sentence.cites for sentence in found):
            return
        require_within(len(self.assertions) + len(found), limits.MAX_STATEMENTS, "statements")
        cited = [self._catalogue.resolve(sentence.cites, position) for sentence in found]
        if part.kind == "heading":
            self._heading, self._before = "".join(sentence.text for sentence in found), ""
            self._lead_in = [number for each in cited for number in each.numbers]
            self._headline = None
            if claim := heading_claim(self._heading):
                missing = [label for each in cited for label in each.missing]
                self._headline = Assertion(
                    text=claim,
                    heading=self._heading,
                    form="heading",
                    cites=_distinct(self._lead_in),
                    missing=missing,
                )
                self.assertions.append(self._headline)
        if part.kind in ("heading", "code"):
            self._last, self._kind = [], part.kind
        elif found and not found[0].text:
            self._cite_last(cited[0].numbers, cited[0].missing)
        elif found:
            self._state(part, [sentence.text for sentence in found], cited)

    def _state(self, part: Part, texts: Sequence[str], cited: Sequence[_Cited]) -> None:
        listed = part.kind in ("item", "row")
        own = _distinct(number for each in cited for number in each.numbers)
        if self._headline and not self._headline.cites:
            self._headline.nearby = _distinct([*self._headline.nearby, *own])
        if self._kind in ("item", "row") and part.kind != self._kind:
            self._lead_in = []
        nearby = own or (self._lead_in if listed or self._kind == "heading" else [])
        if not (listed and part.kind == self._kind):
            self._last = []
        for text, (numbers, missing, pages, authors) in zip(texts, cited, strict=True):
            assertion = Assertion(
                text=text,
                before=self._before,
                heading=self._heading,
                form="row" if part.kind == "row" else "sentence",
                cites=numbers,
                missing=missing,
                nearby=[] if numbers or missing else nearby,
                pages=pages,
                authors=authors,
            )
            self.assertions.append(assertion)
            self._last.append(assertion)
            self._before = self._before if assertion.form == "row" else text
        if not listed:
            self._lead_in = nearby if texts[-1].endswith((":", "：")) else []
        self._kind = part.kind

    def _cite_last(self, numbers: list[int], missing: list[str]) -> None:
        """Citations on a line of their own hold for the paragraph, list or table above them."""
        for assertion in self._last[:-1]:
            if not (assertion.cites or assertion.missing):
                assertion.nearby = _distinct([*assertion.nearby, *numbers])
        for assertion in self._last[-1:]:
            assertion.cites = _distinct([*assertion.cites, *numbers])
            assertion.missing = list(dict.fromkeys([*assertion.missing, *missing]))
            assertion.nearby = []
        self._last = self._last[-1:]


def _is_byline(part: Part) -> bool:
    """Whether, above the text, it says who wrote the report, for whom or when."""
    text = marks.plain(part.text)
    is_dateline = len(text) < 100 and first_date(text) and not ends_sentence(text)
    is_credit = _BYLINE.match(text) or (part.kind == "paragraph" and _NAMES.fullmatch(text))
    return part.kind != "heading" and bool(is_credit or is_dateline) and not amounts(text)


def _distinct(numbers: Iterable[int]) -> list[int]:
    return list(dict.fromkeys(numbers))
