"""From lines placed on pages to headings and paragraphs in reading order."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby, pairwise
from statistics import median
from typing import NamedTuple

from citewell.reading import scales
from citewell.reading.draft import Draft
from citewell.reading.pdf_tables.phrases import PageTable
from citewell.reading.pdf_tables.writing import TableWriter
from citewell.reading.sentences import ends_sentence

_BULLET = re.compile(r"[•◦▪■●‣\uf0b7] *|[-*] +")
_ITEM_NUMBER = re.compile(r"(?:\d\d?\.|\(?(?:\d\d?|[a-z]|[ivx]{2,4})\)) ")
_ITEM_END = re.compile(r"(?:[.:;]|[,;] (?:and|or))$")
_SECTION_NUMBER = re.compile(r"\d{1,2}((?:\.\d{1,2})*)\.? ")
_PAGE_NUMBER = re.compile(r"[^\w#]*(?:page )?#(?: ?(?:of|/) ?#)?[^\w#]*", re.IGNORECASE)
_FIGURES = re.compile(
    r" [-−+$€£]?\d[\d.,]{0,15}(?<![.,])%? [-−+$€£]?\d[\d.,]{0,15}(?<![.,])%?(?: |$)"
)
_CAPTION = re.compile(r"(?:Fig\.|Figure|Table) ?\d+(?:[.:]| [A-Z])")
_CONTINUED = re.compile(r"(?i)\bcont(?:inued|['’]d)\b")
# The divisions of a company's filing, outermost first. Their type often says nothing of their rank.
_DIVISIONS = (
    re.compile(r"(?:PART|Part) [IV]{1,3}\b(?:$|[.:]| ?[-—–]| [A-Z]{2})"),
    re.compile(r"(?:ITEM|Item) \d\d?(?:[A-C]|\.\d\d)?(?:\.?$|(?: ?[.:—–-] ?| )[A-Z\[(])"),
)
_NOTE = re.compile(r"(?:NOTE|Note) \d\d?(?: ?[.:—–-] ?| )[A-Z]")
_STATEMENT = re.compile(
    r"(?:^|CONDENSED |[A-Z.)] )(?:Condensed )?C(?:ONSOLIDATED|onsolidated) "
    r"(?i:balance sheets?|statements? of [\w’' /]{4,60}?)(?: ?\([^()]*\))*$"
)
_WORD = re.compile(r"\w+(?:-\w+)*")
_LONGEST_HEADING = 300  # characters
_LIGATURE = re.compile("[ﬀ-ﬄ]")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


class PrintedLine(NamedTuple):
    text: str
    left: float
    right: float
    y: float  # of the baseline, upward
    size: float
    bold: bool
    table: PageTable | None = None  # then the line stands for the whole table


def compose(pages: list[list[PrintedLine]], bookmarks: list[tuple[str, int]]) -> Draft:
    """`bookmarks` are the file's own list of its headings, with their levels."""
    draft = Draft()
    outline = {_letters(title): level for title, level in bookmarks if _letters(title)}
    running = _running_heads(pages)
    draft.printed_pages = _printed_numbers(running)
    pages = [
        _in_reading_order([line for line in page if line not in heads])
        for page, heads in zip(pages, running, strict=True)
    ]
    words = _words(pages)
    groups = [_paragraphs(page, outline) for page in pages]
    body_size = _body_size([group for page in groups for group in page])
    groups = [_rejoined(page, body_size) for page in groups]
    continued = _bridge_pages(groups, body_size)
    levels = _heading_levels([group for page in groups for group in page], outline, body_size)
    last: PrintedLine | None = None  # of the paragraph before
    tables = TableWriter()
    for number, group_page in enumerate(groups):
        draft.start_page()
        for group in group_page:
            level = next(levels)
            if table := group[0].table:
                for block in tables.blocks(table):
                    draft.add(*block)
                last = None
                continue
            text = _joined(group, words)
            is_footer = group is group_page[-1] and len(group) == 1 and not level
            if not (is_footer or _CONTINUED.search(text[-40:])):
                tables.interrupt()
            if level:
                draft.add("heading", text, level)
            elif bullet := _BULLET.match(text):
                draft.add("item", text[bullet.end() :])
            elif (
                last
                and group is group_page[0]
                and (number in continued or _runs_on(last, group[0]))
            ):
                draft.extend(*_joint(last, group[0], words), text)
            elif _ITEM_NUMBER.match(text) and not _is_figures(group[0]):
                draft.add("item", text)
            else:
                draft.add("row" if _is_figures(group[0]) else "paragraph", text)
            last = group[-1] if not level and any(map(str.isalpha, text)) else None
    return draft


def _words(pages: list[list[PrintedLine]]) -> set[str]:
    spaced = {word for page in pages for line in page for word in line.text.lower().split()}
    return set(_WORD.findall(" ".join(spaced)))


def _body_size(groups: list[list[PrintedLine]]) -> float:
    sizes: Counter[float] = Counter()
    for line in chain.from_iterable(groups):
        sizes[line.size] += 1 if line.table else len(line.text)
    return max(sizes, key=sizes.__getitem__, default=0.0)


def _is_aside(group: list[PrintedLine], body_size: float) -> bool:
    """True of a footnote, a caption or a table."""
    first = group[0]
    return first.size < body_size - 0.6 or bool(first.table or _CAPTION.match(first.text))


def _resumes(before: list[PrintedLine], after: list[PrintedLine], body_size: float) -> bool:
    """True if `after` goes on with a sentence that the end of a column broke off."""
    last, line = before[-1], after[0]
    if _is_heading(after, body_size) or _BULLET.match(line.text) or _is_figures(line):
        return False
    is_full = len(before) > 1 and abs(last.right - before[-2].right) < last.size / 2
    is_open = last.text[-1:].isalpha() or last.text.endswith(",")
    return _runs_on(last, line) or (is_full and is_open and abs(last.size - line.size) <= 0.6)


def _rejoined(page: list[list[PrintedLine]], body_size: float) -> list[list[PrintedLine]]:
    """Join the paragraphs that a new column or an aside interrupts. The aside then follows."""
    joined: list[list[PrintedLine]] = []
    before: list[PrintedLine] = []
    for group in page:
        is_broken = before and (joined[-1] is not before or group[0].y > before[-1].y)
        if _is_aside(group, body_size):
            joined.append(group)
        elif is_broken and _resumes(before, group, body_size):
            before += group
        else:
            joined.append(before := group)
    return joined


def _bridge_pages(pages: list[list[list[PrintedLine]]], body_size: float) -> set[int]:
    """Move asides out of paragraphs that cross a page, and return the pages that these run onto.

    An aside stays on its own page, so that it is still cited there.
    """
    continued: set[int] = set()
    for number, (page, following) in enumerate(pairwise(pages), 1):
        ends, starts = (
            [at for at, group in enumerate(groups) if not _is_aside(group, body_size)]
            for groups in (page, following)
        )
        if not (ends and starts and _resumes(page[ends[-1]], following[starts[0]], body_size)):
            continue
        if ends[-1] == 0 and len(page) > 1 and number - 1 in continued:
            continue  # it fills the page, so its asides have nowhere to go
        page.append(page.pop(ends[-1]))
        following.insert(0, following.pop(starts[0]))
        continued.add(number)
    return continued


def _heading_levels(
    groups: list[list[PrintedLine]], outline: dict[str, int], body_size: float
) -> Iterator[int]:
    """For each group of lines, its level as a heading, or 0."""
    heads = Counter(group[0].size for group in groups if _is_heading(group, body_size))
    # Only type that stands alone at the top of the scale can be the title, which is level 1.
    top = max(heads, default=0.0)
    has_title = heads[top] == 1 and top > 1.25 * body_size
    ranks = {size: rank for rank, size in enumerate(sorted(heads)[::-1], 1 if has_title else 2)}
    # The bookmarks' levels are carried over to headings in the same type that they leave out.
    texts = (" ".join(line.text for line in group[:5]) if outline else "" for group in groups)
    listed = [outline.get(_letters(text)) for text in texts]
    ranks |= {g[0].size: level + 1 for g, level in zip(groups, listed, strict=True) if level}
    divisions = [_division(group) for group in groups]
    is_filing, is_inside = divisions.count(len(_DIVISIONS)) > 3, False
    for group, level, division in zip(groups, listed, divisions, strict=True):
        if group[0].table:
            yield 0
        elif is_filing and division:
            is_inside = True
            yield 1 + division
        elif is_inside:
            yield _level_in_filing(group, body_size, bool(level))
        elif level and not group[-1].text.endswith("."):
            yield 1 if has_title and group[0].size == top else level + 1
        elif not _is_heading(group, body_size):
            yield 0
        elif number := _SECTION_NUMBER.match(group[0].text):
            yield 2 + number[1].count(".")
        else:
            yield ranks[group[0].size]


def _division(group: list[PrintedLine]) -> int:
    """1 for the heading of a filing's part, 2 for that of an item, and otherwise 0."""
    first = group[0]
    rank = next((at for at, form in enumerate(_DIVISIONS, 1) if form.match(first.text)), 0)
    if not rank or first.table or len(group) > 3:
        return 0
    words = " ".join(line.text for line in group).split()
    is_title = 2 * sum(word[0].islower() for word in words) < len(words)
    is_in_contents = len(words) > 2 and words[-1].isdecimal()
    return rank if (first.bold or is_title) and not is_in_contents else 0


def _level_in_filing(group: list[PrintedLine], body_size: float, is_listed: bool) -> int:
    """Of a heading under a filing's item: a note or statement, then capitals, then the rest."""
    text = " ".join(line.text for line in group[:5])
    is_statement = len(group) < 5 and bool(_STATEMENT.search(text)) and len(text) < 200
    is_note = len(group) < 3 and _NOTE.match(text) and not text.endswith(".") and len(text) < 120
    if is_statement or is_note:
        return 4
    if not (is_listed or _is_heading(group, body_size)):
        return 0
    return 5 if text.isupper() or group[0].size > 1.15 * body_size else 6


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, _unligated(text[:_LONGEST_HEADING]))).lower()


def _unligated(text: str) -> str:
    return text.translate(_LIGATURES) if _LIGATURE.search(text) else text


def _running_heads(pages: list[list[PrintedLine]]) -> list[set[PrintedLine]]:
    """Page numbers, and lines that recur in the same place at the top or foot of pages."""

    def key(line: PrintedLine) -> tuple[str, int]:
        return re.sub(r"\d+", "#", line.text), round(line.y / 4)

    margins = [_margins(page) for page in pages]
    seen = Counter(found for lines in margins for found in {key(line) for line in lines})
    often = max(2, min(len(pages) // 3, 4))
    return [
        {line for line in lines if seen[key(line)] >= often or _PAGE_NUMBER.fullmatch(key(line)[0])}
        for lines in margins
    ]


def _printed_numbers(running: list[set[PrintedLine]]) -> dict[int, int]:
    """A page's number is the one in its margins that a page nearby counts on from, or up to."""
    shifts = [
        {int(n) - page for line in lines for n in re.findall(r"(?<!\d)\d{1,5}(?!\d)", line.text)}
        for page, lines in enumerate(running, 1)
    ]
    found = {}
    for at, own in enumerate(shifts):
        shared = own & set().union(*shifts[max(at - 2, 0) : at], *shifts[at + 1 : at + 3])
        if shift := min(sorted(shared), key=abs, default=0):
            found[at + 1] = at + 1 + shift
    return found


def _margins(page: list[PrintedLine]) -> list[PrintedLine]:
    """The lines at either end of a page that a gap sets apart from the rest."""
    found: list[PrintedLine] = []
    downward = sorted(page, key=lambda line: -line.y)
    for ordered in (downward[:5], downward[:-6:-1]):
        for count, (line, following) in enumerate(pairwise(ordered), 1):
            if abs(line.y - following.y) > 1.8 * line.size:
                found += [edge for edge in ordered[:count] if not _is_content(edge)]
                break
    return found


def _is_content(line: PrintedLine) -> bool:
    """A sentence, a table or a scale may recur with other figures, and still be the content."""
    if line.table or scales.stated(line.text):
        return True
    return line.text.endswith(".") and not re.search("©|rights|copyright", line.text, re.I)


def _in_reading_order(page: list[PrintedLine]) -> list[PrintedLine]:
    """Most files store a column at a time, which is kept. Two stored row by row are parted."""
    if not page:
        return page
    middle = (min(line.left for line in page) + max(line.right for line in page)) / 2
    steps_across = sum(
        a.right < b.left and abs(a.y - b.y) < a.size and min(len(a.text), len(b.text)) > 25
        for a, b in pairwise(page)
    )
    if steps_across < 3:
        return page
    ordered: list[PrintedLine] = []
    reach = 3 * page[0].size
    for _, band in groupby(page, lambda line: line.left < middle - reach < line.right - 2 * reach):
        ordered += sorted(band, key=lambda line: line.left > middle - reach)
    return ordered


def _paragraphs(page: list[PrintedLine], outline: dict[str, int]) -> list[list[PrintedLine]]:
    drops = [(a.y - b.y) / a.size for a, b in pairwise(page) if 0.9 < (a.y - b.y) / a.size < 2.6]
    leading = median(drops) if len(drops) > 3 else 1.25
    groups: list[list[PrintedLine]] = []
    for line in page:
        is_second = outline and groups and len(groups[-1]) == 1
        after_heading = is_second and _letters(groups[-1][0].text) in outline
        if groups and not after_heading and _continues(groups[-1], line, leading):
            groups[-1].append(line)
        else:
            groups.append([line])
    return groups


def _continues(group: list[PrintedLine], line: PrintedLine, leading: float) -> bool:
    last = group[-1]
    if last.table or line.table:
        return False
    drop = (last.y - line.y) / last.size
    if abs(drop) < 0.6 and line.left >= last.right - last.size:
        return True  # the rest of a line, after a superscript or a wide gap
    if last.text.isdecimal() and last.size < line.size and 0 < drop < 1 and line.left > last.left:
        return True  # a footnote after its raised number
    if last.text.endswith("-") and line.text[:1].isupper() and 0 < drop <= 1.3 * leading:
        return True  # the rest of a word, though small capitals give its line another size
    if _BULLET.match(line.text) or _opens_item(group, line) or abs(last.size - line.size) > 0.6:
        return False
    if (line.bold or last.text.isupper()) and _stands_apart(last, line):
        return False
    if _is_figures(last) or _is_figures(line):
        return False
    is_near = (
        drop <= (1.6 if last.bold and line.bold and line.text[:1].islower() else 1.3) * leading
    )
    if last.bold != line.bold or drop <= 0 or not is_near:
        return is_near and _runs_on(last, line)
    if last.text.endswith(":") and line.text[:1].islower():
        return True
    is_brief = last.right - last.left < 0.5 * (line.right - line.left)
    if len(group) == 1 and is_brief and last.text[0].isupper() and line.text[0].isupper():
        return not last.text[-1].isalnum() and not ends_sentence(last.text)  # or else a title
    indented = line.left > last.left + 0.6 * line.size
    stops_short = last.right < max(line.right, group[0].right) - 4 * line.size
    return not (ends_sentence(last.text) and (indented or stops_short))


def _opens_item(group: list[PrintedLine], line: PrintedLine) -> bool:
    """A number that opens a line may also be the end of a sentence that wraps."""
    if not _ITEM_NUMBER.match(line.text):
        return False
    first, last = group[0], group[-1]
    if not (_ITEM_NUMBER.match(first.text) and abs(first.left - line.left) < line.size):
        return last.text.endswith(":")
    return bool(_ITEM_END.search(last.text)) or last.left > first.left + 1 or len(last.text) < 50


def _stands_apart(last: PrintedLine, line: PrintedLine) -> bool:
    """True of the lines of a stack of titles that are not one heading."""
    is_division = any(form.match(line.text) for form in _DIVISIONS)
    return is_division or scales.is_note(line.text) or bool(_DIVISIONS[0].fullmatch(last.text))


def _runs_on(last: PrintedLine, line: PrintedLine) -> bool:
    unfinished = not ends_sentence(last.text) and len(last.text) > 25
    resumes = line.text[:1].islower() or last.text.endswith("-")
    return unfinished and resumes and abs(last.size - line.size) <= 0.6


def _is_figures(line: PrintedLine) -> bool:
    """True of a table's row, whose figures must not run into those of the next."""
    return bool(_FIGURES.search(line.text))


def _is_heading(group: list[PrintedLine], body_size: float) -> bool:
    first, text = group[0], " ".join(line.text for line in group[:5])
    stands_out = first.size > 1.15 * body_size or (first.bold and first.size > 0.9 * body_size)
    reads_as_one = len(group) < 5 and len(text) < 200 and not text.endswith((".", ",", "。"))
    if not (stands_out and reads_as_one) or first.table or scales.is_note(text):
        return False
    return sum(map(str.isalpha, text)) > len(text) / 2


def _joined(group: list[PrintedLine], words: set[str]) -> str:
    pieces: list[str] = []
    for line, following in pairwise(group):
        drop, joint = _joint(line, following, words)
        pieces += (line.text[: len(line.text) - drop], joint)
    return _unligated("".join([*pieces, group[-1].text]))


def _joint(line: PrintedLine, following: PrintedLine, words: set[str]) -> tuple[int, str]:
    """How many characters to drop from the end of a line, and what to put before the next.

    A hyphen there goes, unless the document's `words` or its neighbours show that it belongs.
    """
    if not (line.text.endswith("-") and line.text[-2:-1].isalnum()):
        return 0, "\n"
    head = _WORD.findall(line.text[-60:].lower())[-1]
    tail = "".join(_WORD.findall(following.text[:60].lower())[:1])
    is_compound = f"{head}-{tail}" in words or not following.text[:1].islower()
    is_seen_whole = head + tail.partition("-")[0] in words
    if tail in ("and", "or") and not is_seen_whole:
        return 0, "\n"  # "short- and long-term"
    in_address = re.search("[@/]", line.text.rpartition(" ")[2])
    belongs = (is_compound and not is_seen_whole) or in_address or head[-1].isdigit()
    return 0 if belongs else 1, ""
