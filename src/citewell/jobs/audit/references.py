"""Telling a report's reference lists from its prose."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, groupby

from citewell.jobs.audit import addresses, marks, own_exports
from citewell.reading.draft import MAX_TITLE, one_line
from citewell.reading.markup import Part
from citewell.reading.sentences import ends_sentence

_HEADING = re.compile(
    r"(?:(?:\d{1,2}|[ivx]{1,4}|[一二三四五六七八九十]{1,3})[.)、]? ?)?"
    r"(?:(?:key|main|selected|cited|data|list of|notes and) )?"
    r"(?:references?(?: list| cited)?|sources?(?: cited| consulted| used)?|citations|bibliography"
    r"|(?:works|literature) cited|(?:foot|end)notes|further reading"
    r"|quellen(?:verzeichnis)?|literatur(?:verzeichnis)?|références|bibliographie|referencias"
    r"|fuentes|bibliograf[ií]a|referências|fontes|fonti|bronnen"
    r"|источники|(?:список )?литератур[аы]"
    r"|(?:主要)?[参參]考(?:文[献獻]|[资資]料|[来來]源|链接)?"
    r"|引用(?:文献|来源)?|(?:资料|数据|信息)?来源|出典|脚注"
    r"|참고 ?(?:문헌|자료)|출처)"
    r"(?: (?:and|&) (?:references|sources|notes|citations|further reading))? ?[:：]?",
    re.IGNORECASE,
)
_LABEL = re.compile(
    r"(?:[\[【［](?P<bracketed>\d{1,4})[\]】］](?! ?[\[【［]\d)"
    r"|\[(?P<note>\^[^\s\[\]]{1,50})\](?=:)"
    rf"|{marks.RAISED}\[?(?P<raised>\d{{1,4}})\]?{marks.END_RAISED}"
    r"|\(?(?P<counted>\d{1,4})(?:[.)](?= |$)|、))(?P<colon>[:：])?[ .]*"
)
_LINKED_LABEL = re.compile(rf"([{marks.OPENERS}])(\[\d{{1,4}}\]){marks.END_LINK}")
_CITATION = re.compile(rf"[\[【［{marks.RAISED}]\d|[¹²³⁴-⁹]")
_YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)")
_WORD = re.compile(r"\w")
_IN_NAMES = frozenset("and of for on in the et al van von de der la".split())
# "In 2019, the plant closed", but not "Lee, ed." or "Acme, audited accounts".
_CLAUSE_AFTER_COMMA = re.compile(
    r"[^.(“\"]{1,100}, [a-z][^.(“\"]{0,200}?(?<!,)"
    r",? (?:is|are|was|were|ha[sd]|have|will|rose|fell|grew|[a-z]{3,}ed)\b"
)


@dataclass
class ListedSource:
    label: str  # "3", "^note", or nothing
    title: str
    addresses: list[str]
    position: int  # of its block in the report
    is_note: bool = False  # a footnote or an endnote


@dataclass
class _Line:
    position: int
    part: Part
    first: bool  # of its block
    text: str
    label: str = ""
    style: str = ""  # the group of `_LABEL` that matched
    defines: bool = False  # as `[1]: …` does
    rest: str = ""  # after the label
    has_address: bool = False
    address: str = ""  # the first on this line
    role: str = "prose"  # or "entry", "continuation" or "heading" (of a reference list)


def separate(marked: marks.Marked) -> tuple[list[tuple[int, Part]], list[ListedSource]]:
    """The blocks of prose, each with its position, and the entries of all reference lists."""
    lines = list(_lines(own_exports.without_account(marked.parts), marked))
    _find_headed_lists(lines)
    _find_labelled_entries(lines)
    cites_numbers = any(line.role == "prose" and _CITATION.search(line.text) for line in lines)
    if cites_numbers and not any(line.role == "entry" for line in lines):
        _find_last_list(lines)
    for line in lines:
        if line.role == "prose" and line.part.kind == "item" and line.first and _is_bare(line):
            line.role = "entry"
    entries = list(_entries(lines, marked))
    if cites_numbers and not any(entry.label for entry in entries):
        # Word keeps a list's numbers apart from its text, and a table has them in a column.
        for number, entry in enumerate(entries, 1):
            entry.label = str(number)
    prose = []
    for position, group in groupby((n for n in lines if n.role == "prose"), lambda n: n.position):
        block = list(group)
        text = one_line("\n".join(line.text for line in block))
        prose.append((position, block[0].part._replace(text=text)))
    return prose, entries


def _lines(parts: Iterator[Part], marked: marks.Marked) -> Iterator[_Line]:
    for position, part in enumerate(parts):
        whole = part.text.replace(marks.END_RAISED + marks.RAISED, "")
        if part.kind in ("paragraph", "item"):
            texts = [text.strip() for text in whole.split(marks.LINE) if text.strip()]
        else:
            texts = ["" if part.kind == "code" else whole.replace(marks.LINE, "")]
        for index, text in enumerate(texts):
            line = _Line(position, part, index == 0, text, rest=text)
            if linked := _LINKED_LABEL.match(text):
                text = f"{linked[2]}{text[linked.end() :]} {linked[1]}{marks.END_LINK}"
            if (label := _LABEL.match(text)) and part.kind != "row":
                line.style = next(s for s in ("bracketed", "note", "raised", "counted") if label[s])
                line.label, line.defines = label[line.style], bool(label["colon"])
                line.label = str(int(line.label)) if line.label.isdecimal() else line.label
                line.rest = text[label.end() :]
            found = addresses.in_entry(line.rest, marked)
            line.has_address, line.address = bool(found), "".join(found[:1])
            yield line


def _is_list_heading(line: _Line) -> bool:
    return line.part.kind in ("heading", "paragraph") and bool(_HEADING.fullmatch(line.text))


def _find_headed_lists(lines: Sequence[_Line]) -> None:
    at = 0
    while at < len(lines):
        heading, at = lines[at], at + 1
        if not _is_list_heading(heading):
            continue
        start = at
        while at < len(lines) and not _ends_list(lines[at], heading):
            at += 1
        section = [line for line in lines[start:at] if line.part.kind not in ("heading", "code")]
        section = _without_prose_after(section)
        listed = [line for line in section if _looks_listed(line)]
        sure = sum(n.has_address or n.style == "bracketed" or _is_dated(n) for n in listed)
        cites = sum(not n.has_address and bool(_CITATION.search(n.rest)) for n in listed)
        if heading.text.lower() == "source" and any(n.part.kind == "row" for n in section[:1]):
            continue  # the name of a table's last column, which a PDF sets apart
        # "Sources" may also head a section about where something comes from.
        if cites > len(listed) / 2 or (at < len(lines) and sure < len(listed) / 2):
            continue
        heading.role = "heading"
        opening: _Line | None = None
        for line in section:
            if opening and not line.first and not line.label:
                another = line.has_address and line.address != opening.address
                starts_own = another and opening.has_address and not opening.label
                line.role = "entry" if starts_own else "continuation"
            elif opening and _is_its_address(line, opening):
                line.role = "continuation"
            elif _looks_listed(line):
                line.role = "entry"
            if line.role == "continuation" and opening:
                opening.has_address |= line.has_address
            else:
                opening = line if line.role == "entry" else None


def _without_prose_after(section: list[_Line]) -> list[_Line]:
    """The report goes on at a sentence that has not the form of the list's first entry."""
    first = next(filter(_looks_listed, section), None)
    for at, line in enumerate(section):
        if not (first and line.position > first.position and line.first and _is_sentence(line)):
            continue
        if not (_is_sentence(first) and first.part.kind == line.part.kind):
            later = (n for n in section[at:] if n.has_address or n.style == "bracketed")
            return [*section[:at], *(n for n in later if not _is_sentence(n, True))]
    return section


def _is_sentence(line: _Line, may_link: bool = False) -> bool:
    """An entry opens with names, and a sentence soon has a word in lower case."""
    text = marks.plain(line.text)
    if line.label or (line.has_address and not may_link) or not ends_sentence(text):
        return False
    opening = re.split(r"[.,:(“\"]", text, maxsplit=1)[0].split()
    soon = any(word.islower() and word not in _IN_NAMES for word in opening[1:])
    return soon or bool(_CLAUSE_AFTER_COMMA.match(text))


def _ends_list(line: _Line, heading: _Line) -> bool:
    if line.part.kind == "heading":
        return heading.part.kind != "heading" or line.part.level <= heading.part.level
    # A list under a mere label, such as "Sources:", ends where the prose goes on.
    resumes = line.first and not (line.label or line.has_address or line.part.kind != "paragraph")
    return _is_list_heading(line) or (heading.part.kind != "heading" and resumes)


def _looks_listed(line: _Line) -> bool:
    if line.label or line.has_address or line.part.kind in ("item", "row"):
        return True
    return _is_dated(line) and not _CITATION.search(line.text)


def _is_dated(line: _Line) -> bool:
    return bool(_YEAR.search(line.text))


def _is_its_address(line: _Line, entry: _Line) -> bool:
    return bool(entry.label) and not (entry.has_address or line.label) and line.has_address


def _find_labelled_entries(lines: Sequence[_Line]) -> None:
    """Entries such as `[1] …` need no heading, but a wrapped line may begin with a citation."""
    cited = False
    for before, line, after in zip([None, *lines], lines, [*lines[1:], None], strict=False):
        if line.role != "prose" or line.part.kind in ("heading", "code"):
            continue
        follows_entry = before is not None and before.role in ("entry", "continuation")
        if line.style in ("bracketed", "note", "raised") and _has_content(line):
            is_last = after is None or (after.style == line.style and after.label != line.label)
            goes_on = line.rest[:1].islower() and not line.has_address
            opens = line.first and cited and is_last and not goes_on
            if line.defines or line.has_address or opens or (follows_entry and not goes_on):
                line.role = "entry"
        elif follows_entry and not line.first:
            line.role = "continuation"
        cited = cited or bool(_CITATION.search(line.rest))


def _has_content(line: _Line) -> bool:
    """False of a citation that stands on a line of its own, perhaps with its page."""
    words = marks.plain(line.rest).strip()
    if line.defines:
        return True
    return bool(_WORD.search(words)) and not re.fullmatch(r"pp?\. ?[\d–-]+", words)


def _find_last_list(lines: Sequence[_Line]) -> None:
    """With citations by number and no other entries, the last list of addresses is theirs."""
    found: list[_Line] = []
    for is_list, group in groupby(
        lines, lambda n: n.style == "counted" or n.part.kind == "item" or not n.first
    ):
        # The wrapped lines of the paragraph above are no part of the list.
        run = list(dropwhile(lambda n: not (n.first or n.style == "counted"), group))
        counted = [at for at, line in enumerate(run) if line.style == "counted"]
        run = run[counted[0] :] if counted else run
        size = len(counted) or sum(line.first for line in run)
        plain = not any(_CITATION.search(line.rest) for line in run)
        if is_list and size and plain and sum(line.has_address for line in run) >= size / 2:
            found = run
    for line in found:
        line.role = "entry" if line.first or line.label else "continuation"


def _is_bare(line: _Line) -> bool:
    """True of an item that is one link and says nothing, as in a list of further reading."""
    rest, links = marks.LINK.subn("", line.rest)
    rest, urls = addresses.BARE_URL.subn("", rest)
    is_sentence = marks.plain(line.rest).endswith((".", "。")) and not urls
    return links + urls == 1 and not _WORD.search(rest) and not is_sentence


def _entries(lines: Sequence[_Line], marked: marks.Marked) -> Iterator[ListedSource]:
    groups: list[list[_Line]] = []
    for line in lines:
        if line.role == "entry":
            groups.append([line])
        elif line.role == "continuation":
            groups[-1].append(line)
    for first, *others in groups:
        text = " ".join([first.rest, *(line.text for line in others)])
        label = first.label
        if first.style == "counted" and (inner := _LABEL.match(text)) and inner["bracketed"]:
            label, text = str(int(inner["bracketed"])), text[inner.end() :]
        found = addresses.in_entry(text, marked)
        title = one_line(addresses.BARE_URL.sub("", marks.plain(text))).replace("()", "")
        # A footnote may cite several works. Elsewhere a second link is an author's or a journal's.
        found = found if first.style == "note" else found[:1]
        title = title.strip(" -–—:,.|<>")[:MAX_TITLE]
        yield ListedSource(label, title, found, first.position, first.style in ("note", "raised"))
