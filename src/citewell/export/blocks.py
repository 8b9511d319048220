"""A report's Markdown as blocks of styled text, which the PDF and Word writers lay out.

Nothing in them is markup. There is no HTML and no image, and a link leads to the web or to mail.
"""

import re
import unicodedata
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token

from citewell.domain.report import Report
from citewell.writing.citations import DOUBTS
from citewell.writing.markup import printable

_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 40}).enable("table")
# Unjoined, an escaped bracket stays a token of its own, so `\[1\]` is not taken for a citation.
_PARSER.disable(["reference", "text_join"])
# Every link must be seen as one, so that an unsafe one keeps its words and loses its address.
_PARSER.validateLink = lambda url: True  # type: ignore[method-assign]
_BLOCK_PARSER = MarkdownIt("commonmark", _PARSER.options).enable("table")
_BLOCK_PARSER.disable(["reference", "inline", "text_join"])

_SAFE_LINK = re.compile(r"(?:https?://|mailto:)\S{1,2000}", re.IGNORECASE)
_NOT_XML = re.compile("[\ud800-\udfff\ufdd0-\ufdef\ufeff\ufffe\uffff]")
_CITATION_OR_MARK = re.compile(r"\[([0-9]{1,5})\]|\(⚠[^()]{1,80}\)")
_HAS_MARKUP = re.compile(r"[\\`*_<&\n]|\]\(")
_LETTER = re.compile(r"[^\W\d_]")
_TASK_BOX = re.compile(r"^\[ \] ")

Style = Literal["", "bold", "italic", "bold italic", "code", "citation", "mark", "break"]


class Run(NamedTuple):
    text: str
    style: Style = ""
    link: str = ""  # an address, or the number of the source that a citation names


Line = list[Run]


@dataclass
class Block:
    kind: Literal["heading", "paragraph", "code", "quote", "list", "sources", "table", "rule"]
    runs: Line = field(default_factory=list)
    level: int = 0  # of a heading, the title being 1
    start: int | None = None  # of a numbered list
    items: list[list["Block"]] = field(default_factory=list)  # of a list; a quote has one
    rows: list[list[Line]] = field(default_factory=list)  # of a table, its head first


def blocks_of(report: Report) -> list[Block]:
    markdown = clean(_with_marks(report)) or "# Report\n\nThis run has no report yet."
    tokens = _BLOCK_PARSER.parse(markdown)
    listed = _source_list(tokens)
    reader = _Reader(markdown.split("\n"), listed)
    blocks = reader.blocks(iter(tokens))
    if listed:
        blocks[-1].kind = "sources"
    return blocks


def clean(text: str) -> str:
    """Without the characters that XML or a PDF cannot hold."""
    return _NOT_XML.sub("", printable(text))


def text_of(runs: Sequence[Run]) -> str:
    return "".join(run.text for run in runs)


def is_right_to_left(runs: Sequence[Run]) -> bool:
    first = _LETTER.search(text_of(runs))
    return first is not None and unicodedata.bidirectional(first[0]) in ("R", "AL")


def _with_marks(report: Report) -> str:
    """A check sorts its statements under headings, which a later page does not show."""
    pieces, position = [], 0
    for (start, end), verdict in sorted((s.at, s.verdict) for s in report.statements if s.at):
        if verdict in DOUBTS and start >= position and "(⚠" not in report.markdown[start:end]:
            pieces += [report.markdown[position:end], f" **(⚠ {DOUBTS[verdict]})**"]
            position = end
    return "".join(pieces) + report.markdown[position:]


def _source_list(tokens: Sequence[Token]) -> range:
    """The numbers in the list under the last heading, if that is the list of sources."""
    top = [at for at, token in enumerate(tokens) if token.level == 0 and token.nesting >= 0]
    if len(top) < 2 or tokens[top[-1]].type != "ordered_list_open":
        return range(0)
    if tokens[top[-2]].type != "heading_open" or tokens[top[-2] + 1].content != "Sources":
        return range(0)
    first = int(tokens[top[-1]].attrs.get("start", 1))
    count = sum(t.type == "list_item_open" and t.level == 1 for t in tokens[top[-1] :])
    return range(first, first + count)


class _Reader:
    def __init__(self, lines: Sequence[str], sources: Container[int]) -> None:
        self._lines = lines
        self._sources = sources
        self._known: dict[str, Line] = {}  # a table repeats itself

    def blocks(self, tokens: Iterator[Token]) -> list[Block]:
        """Up to the token that closes their container."""
        blocks: list[Block] = []
        for token in tokens:
            if token.nesting < 0:
                break
            blocks.append(self._block(token, tokens))
        return blocks

    def _block(self, token: Token, rest: Iterator[Token]) -> Block:
        if token.type in ("heading_open", "paragraph_open"):
            text, _ = next(rest).content, next(rest)
            if token.tag != "p":
                return Block("heading", self._runs(text), level=int(token.tag[1]))
            if text.startswith("|"):
                return self._line_by_line(text.split("\n"))
            return Block("paragraph", self._runs(_TASK_BOX.sub("☐ ", text)))
        if token.type in ("bullet_list_open", "ordered_list_open"):
            start = int(token.attrs.get("start", 1)) if token.tag == "ol" else None
            items = []
            while next(rest).nesting > 0:
                items.append(self.blocks(rest))
            return Block("list", start=start, items=items)
        if token.type == "blockquote_open":
            return Block("quote", items=[self.blocks(rest)])
        if token.type == "table_open":
            return self._table(token, rest)
        if token.type == "hr":
            return Block("rule")
        return Block("code", [Run(token.content.rstrip("\n").expandtabs(4), "code")])

    def _table(self, opening: Token, rest: Iterator[Token]) -> Block:
        rows: list[list[Line]] = []
        while (token := next(rest)).type != "table_close":
            if token.type == "tr_open":
                rows.append([])
            elif token.type == "inline":
                rows[-1].append(self._runs(token.content))
        lines = self._lines[slice(*opening.map or (0, 0))]
        # The parser drops the cells that the head has no column for.
        width = len(rows[0])
        crowded = (line for line in lines if line.count("|") >= width)
        if any(len(escapedSplit(line.strip(" >").strip("|"))) > width for line in crowded):
            return self._line_by_line(lines)
        return Block("table", rows=rows)

    def _line_by_line(self, lines: Sequence[str]) -> Block:
        runs = [run for line in lines for run in (Run("\n", "break"), *self._runs(line.strip()))]
        return Block("paragraph", runs[1:])

    def _runs(self, markdown: str) -> Line:
        if markdown not in self._known:
            simple = not _HAS_MARKUP.search(markdown)
            runs = self._words(markdown, "", "") if simple else self._styled(markdown)
            self._known[markdown] = _joined(runs)
        return self._known[markdown]

    def _styled(self, markdown: str) -> Iterator[Run]:
        bold = italic = 0
        link = ""
        for token in _PARSER.parseInline(markdown)[0].children or []:
            bold += token.nesting * (token.tag == "strong")
            italic += token.nesting * (token.tag == "em")
            slanted: Style = "bold italic" if bold else "italic"
            style: Style = slanted if italic else "bold" if bold else ""
            text = clean(token.content)  # an entity may name a control character
            if token.tag == "a":
                address = str(token.attrs.get("href", ""))
                link = address if _SAFE_LINK.fullmatch(address) else ""
            elif token.type == "code_inline":
                yield Run(text, "code", link)
            elif token.type == "softbreak":
                yield Run(" ", style, link)
            elif token.type == "hardbreak":
                yield Run("\n", "break")
            elif bold and text.startswith("⚠"):
                yield Run(text, "mark")
            else:  # of an image, this is its description
                yield from self._words(text, style, link)

    def _words(self, text: str, style: Style, link: str) -> Iterator[Run]:
        position = 0
        for found in () if link else _CITATION_OR_MARK.finditer(text):
            if found[1] is None or int(found[1]) in self._sources:
                yield Run(text[position : found.start()], style)
                number = str(int(found[1])) if found[1] else ""
                yield Run(found[0], "citation" if number else "mark", number)
                position = found.end()
        yield Run(text[position:], style, link)


def _joined(runs: Iterator[Run]) -> Line:
    joined: Line = []
    for run in runs:
        if joined and joined[-1][1:] == run[1:] and run.style not in ("break", "citation"):
            joined[-1] = run._replace(text=joined[-1].text + run.text)
        elif run.text:
            joined.append(run)
    return joined
