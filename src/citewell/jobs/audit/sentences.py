"""Cutting a block into sentences, each with the citations that belong to it."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from citewell.checking.judgements import amounts
from citewell.jobs.audit import addresses, author_year, marks, pages
from citewell.jobs.audit.author_year import Bibliography, Work
from citewell.jobs.audit.limits import MAX_RANGE
from citewell.jobs.audit.pages import Pages
from citewell.reading.markup import Part
from citewell.reading.sentences import ends_sentence, spans

_NUMBERS = r"\d{1,4}(?:(?: ?[-‐‑–—−,，、;] ?|,? (?:and|&) )\d{1,4}){0,200}+"
_NAMED = r"(?i:(?:sources?|references?|refs?\.?|来源)[:：]? ?)"
_PLACE = r"(?i:pp?\.|pages?|tab(?:le|\.)|fig(?:ure|\.)|sec(?:tion|\.)|ch(?:apter|\.)|§)"
_WHERE = rf", pp\. \d{{1,5}}(?:, \d{{1,5}}){{1,50}}|, {_PLACE} ?[\d.–-]{{1,11}}"
# IEEE style writes a range as [1]–[3].
_PARTED_RANGE = re.compile(r"(\[\d{1,4})\][-–]\[(?=\d{1,4}\])")
# "[1, p. 9; 2, p. 3]" is two citations, and "[1] (p. 9)" is one.
_WITH_PAGES = re.compile(r"\[\d{1,4}(?:(?:, pp?\. ?[\d–-]{1,11})?(?:; \d{1,4}|(?=\]))){1,20}\]")
_PAGE_AFTER = re.compile(r"(\[\d{1,4})\] \((pp?\. ?[\d–-]{1,11})\)")
_TOKEN = re.compile(
    rf"(?P<code>{marks.CODE}[^{marks.CODE}{marks.END_CODE}]*+{marks.END_CODE})"
    rf"|(?P<opener>[{marks.OPENERS}])(?P<words>[^{marks.OPENERS}{marks.END_LINK}]*+)"
    rf"{marks.END_LINK}?"
    rf"|(?P<url>{addresses.BARE_URL.pattern})"
    rf"|[\[【［] ?{_NAMED}?(?P<numbers>{_NUMBERS})"
    rf"(?:†[^\[\]【】]{{0,80}}|(?P<place>{_WHERE}))? ?[\]】］]"
    r"|\[(?P<note>\^[^\s\[\]]{1,50})\]"
    rf"|{marks.RAISED} ?(?P<raised>{_NUMBERS}) ?{marks.END_RAISED}"
    rf"|(?P<same>{author_year.SAME_WORK})"
    rf"|(?P<works>{author_year.IN_BRACKETS})|(?P<authors>{author_year.IN_SENTENCE})"
    rf"|(?P<titled>{author_year.BY_TITLE})"
    r"|(?P<small>[⁰¹²³⁴-⁹]{1,4}(?:[,˒⁻][⁰¹²³⁴-⁹]{1,4}){0,50})"
)
_SMALL_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹˒⁻", "0123456789,-")
_HAS_EXPONENT = re.compile(r"(?:(?<![\w.,])(?:10|\d|[A-Za-z]|[kcmµn]m|ft|mi|mc)|[⁻^])$")
_RAISED_FIGURE = re.compile(rf"{marks.RAISED}(?=[-−+]?\d)")

# A citation that has been taken out of the text. Brackets that held only citations go with it.
_GAP = "\U000f0020"
_LEAD = r"(?i:sources?|see(?: also)?|via|refs?\.?|来源|资料来源|参见)[:：]? ?"
_ANY_CITED = rf"(?:{_GAP}|[{marks.OPENERS}][^{marks.OPENERS}{marks.END_LINK}]*+{marks.END_LINK})"
_BRACKETED = re.compile(
    rf"[(\[（【] ?(?:{_LEAD})?{_ANY_CITED}(?:(?:[ ,;，、；]|and ){{0,5}}+{_ANY_CITED}){{0,50}}+"
    r"(?:,? pp?\. ?[\d–-]{1,11})? ?[)\]）】]"
)
_GAPS = re.compile(rf" ?{_GAP}(?:[ ,;，、]{{0,3}}{_GAP})*+(?: pp?\. ?\d[\d–-]{{0,10}}$)?")
_SOURCE_NOTE = re.compile(rf"(?:^|(?<=[.!?。！？] )|(?<=。)){_LEAD}(?=(?:{_ANY_CITED}[ ,;.]*+)++$)")
_NO_WORDS_OF_ITS_OWN = re.compile(
    r"\W*(?:\^?\d{1,3}|(?:source|ref|reference|link|来源) ?\d{0,3}|(?:https?://|www\.).*"
    r"|[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|gov|edu|info|cn|uk|de|md|pdf|html|txt|docx)(?:\+\d+)?)?\W*",
    re.IGNORECASE,
)
_PAGE_TITLE = re.compile(r" [-|–—] |^\[")
_LIST_NUMBER = re.compile(r"\d{1,4}[.)] ")
_LONE_NUMBER = re.compile(r"\d{1,2}[.)]")
_OWN_MARK = re.compile(r" ?\((?:⚠[^()]{1,80}|accepted\s+by\s+a\s+person)\)")
_WORD = re.compile(r"\w")
_SOURCE_LABEL = r"(?i:(?:data )?sources?|source\(s\)|references?|refs?\.?|citations?): "
_SOURCE_CELL = re.compile(rf"(?:^|; ){_SOURCE_LABEL}((?:(?!; [^;:]{{1,100}}: ).){{0,2000}})")
_SOURCE_LINE = re.compile(rf"{_SOURCE_LABEL}(.{{1,300}})")
# What tells "Source: Company filings" from "Source: Wind".
_DOCUMENTS = re.compile(
    r"(?i)\d{4}|\b(?:filings?|reports?|releases?|websites?|estimates?|analysis|calculations?|data"
    r"|accounts|statements|presentation|survey|research|transcript|10-[KQ]|8-K|20-F)\b"
)


class Cite(NamedTuple):
    """A label in the reference list, an address, the address behind a label, or a work."""

    label: str = ""
    address: str = ""
    title: str = ""
    pages: Pages | None = None
    work: Work | None = None
    named: bool = False  # the sentence has the work's authors among its own words
    repeats: bool = False  # the citation before it, as "ibid." does


class Citable(NamedTuple):
    """What a report's citations may point to."""

    marked: marks.Marked
    labels: Container[str]
    bibliography: Bibliography


@dataclass
class Sentence:
    text: str
    cites: list[Cite] = field(default_factory=list)


def split(part: Part, citable: Citable) -> list[Sentence]:
    """A table's row is one sentence. A block of citations alone is one without text."""
    text = _OWN_MARK.sub("", part.text)
    if part.kind == "item" and (number := _LIST_NUMBER.match(text)):
        text = text[number.end() :]
    sourced: list[Cite] = []
    if part.kind == "row":
        text, sourced = _without_source_cell(text, citable)
    elif (line := _SOURCE_LINE.fullmatch(text)) and not _goes_on(line[1], citable):
        cited = _where_from(line[1], citable)
        text, sourced = (text, []) if cited is None else ("", cited)
    text, cites = _without_citations(text, citable)
    cites += [(len(text), cite) for cite in sourced]
    whole = part.kind in ("row", "heading")
    found = [(0, len(text))] if whole else spans(text)
    found = [
        (start, end)
        for start, end in found
        if _WORD.search(text, start, end) and not _LONE_NUMBER.fullmatch(text, start, end)
    ]
    sentences = [Sentence(" ".join(text[start:end].split())) for start, end in found]
    if cites and not sentences:
        sentences = [Sentence("")]
    starts = [start for start, _ in found]
    for offset, cite in cites:
        # A citation at the very start of a sentence follows the stop of the one before.
        sentences[max(bisect_left(starts, offset) - 1, 0)].cites.append(cite)
    return sentences


def _without_source_cell(row: str, citable: Citable) -> tuple[str, list[Cite]]:
    """A cell that says where the row is from is no part of what it states."""
    cell = _SOURCE_CELL.search(row)
    if not cell or (cites := _where_from(cell[1], citable)) is None:
        return row, []
    return (row[: cell.start()] + row[cell.end() :]).removeprefix("; "), cites


def _goes_on(note: str, citable: Citable) -> bool:
    """Whether more than names follows "Source:", be it a second sentence or an amount."""
    words = _without_citations(note, citable)[0]
    return len(list(spans(words))) > 1 or any(figure.unit for figure in amounts(words))


def _where_from(text: str, citable: Citable) -> list[Cite] | None:
    """What the words after "Source:" cite. None if they do not speak of a document at all."""
    cited = _without_citations(text, citable)[1]
    for bracketed in (f"({text})", f"({text.rstrip('.')})", f"(Source: {text.rstrip('.')})"):
        cited = cited or _without_citations(bracketed, citable)[1]
    place = pages.named_in(marks.plain(text)) if len(cited) < 2 else None
    if not (cited or place or _DOCUMENTS.search(text)):
        return None
    return [cite._replace(pages=cite.pages or place, named=False) for _, cite in cited]


def _without_citations(text: str, citable: Citable) -> tuple[str, list[tuple[int, Cite]]]:
    """The words alone, and each citation with the offset at which it stood."""
    groups: list[list[Cite]] = []

    def take(token: re.Match[str]) -> str:
        left, cites = _read_token(token, citable)
        if cites:
            groups.append(cites)
        elif token["titled"]:  # no title after all, but a citation may stand within it
            return "(" + _TOKEN.sub(take, left[1:])
        return left

    # After this, each gap and each link in the text stands for one of `groups`, in order.
    text = _TOKEN.sub(take, _respelled(text))
    text = _BRACKETED.sub(lambda match: _as_gaps(match[0]), text)
    if note := _SOURCE_NOTE.search(text, max(len(text) - 2000, 0)):
        text = text[: note.start()] + _as_gaps(text[note.start() :])
    text = marks.LINK.sub(_link_in_sentence, text)
    text = _RAISED_FIGURE.sub("^", text)
    text = re.sub(f"[{marks.END_LINK}-{marks.LINE}]", "", text)
    pieces: list[str] = []
    cites: list[tuple[int, Cite]] = []
    waiting, position, length = iter(groups), 0, 0
    for gaps in _GAPS.finditer(text):
        pieces.append(text[position : gaps.start()])
        length += len(pieces[-1])
        cites += [(length, cite) for _ in range(gaps[0].count(_GAP)) for cite in next(waiting)]
        if place := pages.named_in(gaps[0]):
            cites[-1] = length, cites[-1][1]._replace(pages=place)
        position = gaps.end()
        following = text[position : position + 1]
        if following.isascii() and following.isalnum():
            pieces.append(" ")
            length += 1
        elif following == "." and text[gaps.start() - 1 : gaps.start()] == ".":
            position += 1
    return "".join([*pieces, text[position:]]), cites


def _respelled(text: str) -> str:
    text = _WITH_PAGES.sub(lambda several: several[0].replace("; ", "]["), text)
    return _PARTED_RANGE.sub(r"\1-", _PAGE_AFTER.sub(r"\1, \2]", text))


def _read_token(token: re.Match[str], citable: Citable) -> tuple[str, list[Cite]]:
    """What is left in the token's place, and what it cites."""
    marked, labels, bibliography = citable
    if token["same"]:
        return _GAP, [Cite(pages=pages.spanned(token[0]), repeats=True)]
    if token["works"] or token["titled"]:
        works = (
            bibliography.by_title(token[0])
            if token["titled"]
            else bibliography.in_brackets(token[0])
        )
        closing = ")" * token[0].startswith(";")
        return closing + _GAP if works else token[0], [Cite(pages=w.pages, work=w) for w in works]
    if token["authors"]:
        works = bibliography.in_sentence(token)
        left = token[0].rpartition(" (")[0] + _GAP if works else token[0]
        return left, [Cite(pages=work.pages, work=work, named=True) for work in works]
    if token["code"]:
        return marks.plain(token[0]), []
    if token["opener"]:
        address = addresses.of_link(marked.target(token["opener"]))
        words = marks.plain(token["words"])
        if len(words) < 2000 and _NO_WORDS_OF_ITS_OWN.fullmatch(words) and not _is_figure(token):
            number = words.strip(" []()^")
            return _GAP, [Cite(number if number.isdecimal() else "", address)]
        return token["opener"] + words + marks.END_LINK, [Cite("", address, words.strip())]
    if token["url"]:
        url = token[0].rstrip(addresses.TRAILING)
        return _GAP + token[0][len(url) :], [Cite("", addresses.of_link(url))]
    if token["note"]:
        return _GAP, [Cite(token["note"])]
    named = list(_labels(token["numbers"] or token["raised"] or token[0].translate(_SMALL_DIGITS)))
    if token["numbers"]:
        # [0, 1] is an interval and [2024] is a year.
        cited = all(n in labels or not (n == "0" or _is_year(n)) for n in named)
    else:
        before = token.string[max(token.start() - 4, 0) : token.start()]
        cited = any(label in labels for label in named) and not _HAS_EXPONENT.search(before)
    is_paged = len(named) == 1 and pages.named_in(token["place"] or "")
    place = pages.spanned(token["place"]) if is_paged else None
    return (_GAP, [Cite(label, pages=place) for label in named]) if cited else (token[0], [])


def _is_figure(link: re.Match[str]) -> bool:
    """True of the link in "rose by [12%](…)", and of that in "has [24](…) turbines"."""
    words = link["words"].strip()
    before = link.string[max(link.start() - 2, 0) : link.start()]
    after = link.string[link.end() : link.end() + 2]
    counts = re.fullmatch(r"\w ", before) and re.match(r" [a-z]|%", after) and words.isdecimal()
    return bool(counts or re.search(r"\d ?[%€]|[$€£]\d", words))


def _is_year(label: str) -> bool:
    first = label.partition("-")[0]
    return len(first) == 4 and int(first) >= 1500


def _labels(numbers: str) -> Iterator[str]:
    """A range that is too wide, or runs backward, stays one label, which no entry has."""
    for item in re.split(",? (?:and|&) |[,，、;]", numbers):
        ends = [int(end) for end in re.split("[-‐‑–—−]", item)]
        if len(ends) <= 2 and 0 <= ends[-1] - ends[0] < MAX_RANGE:
            yield from map(str, range(ends[0], ends[-1] + 1))
        else:
            yield "-".join(map(str, ends))


def _as_gaps(text: str) -> str:
    return _GAP * len(re.findall(f"[{_GAP}{marks.OPENERS}]", text))


def _link_in_sentence(link: re.Match[str]) -> str:
    """A link's words stay where they are part of the sentence, and go where they name a source."""
    words = link[2]
    before = marks.plain(link.string[max(link.start() - 8, 0) : link.start()]).rstrip()
    after = link.string[link.end() : link.end() + 4].lstrip()[:1]
    next_is_link = bool(re.match(f"[{_GAP}{marks.OPENERS}]", after))
    chained = link.string[max(link.start() - 3, 0) : link.start()].rstrip(" ,;")[-1:]
    ends = not after or next_is_link or after in ".。;"
    after_stop = ends_sentence(before) and not before.endswith((":", "："))
    is_title = bool(_PAGE_TITLE.search(words))
    after_figure = bool(re.search(r"[\d%]$", before)) and words[:1].isupper()
    if (after_stop and (not after or next_is_link or after.isupper())) or (
        ends and (is_title or after_figure or (chained == marks.END_LINK and not after))
    ):
        return _GAP * (1 + words.count(_GAP))
    return words + _GAP
