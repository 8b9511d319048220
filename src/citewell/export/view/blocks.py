"""A report's Markdown as blocks of safe HTML, with each statement marked as one."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from citewell.domain.report import Report

# They must be punctuation, or emphasis next to them would not close.
_OPEN, _THEN, _CLOSE = "⸦⸧⸨"
_OPENING = re.compile(f"{_OPEN}([0-9]+){_THEN}")
_CITATION = re.compile(r"\[\d{1,6}\]")
_FLAG = re.compile(r"<strong>\((⚠ [^<]*)\)</strong>")
_TABLE = re.compile(r"(?:^\|.*\n)+", re.MULTILINE)
_RIVALS = ("<p>One says:</p>\n", "<p>Against that:</p>\n")


class Block(NamedTuple):
    """The template draws a `table` and the `changes` from the report's own fields."""

    kind: Literal["html", "heading", "rivals", "table", "changes"]
    html: tuple[Markup, ...] = ()
    title: str = ""


def _citation(state: StateInline, silent: bool) -> bool:
    if not (match := _CITATION.match(state.src, state.pos)) or state.src.startswith(
        "(", match.end()
    ):
        return False
    if not silent:
        state.push("html_inline", "", 0).content = f'<span class="cite">{match[0]}</span>'
    state.pos = match.end()
    return True


_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["image", "reference"])
_PARSER.inline.ruler.before("link", "citation", _citation)
_PARSER.validateLink = lambda url: url.lower().startswith(("http://", "https://"))  # type: ignore[method-assign]


def blocks(report: Report) -> list[Block]:
    markdown, by_line = _tagged(report)
    if report.table:  # thousands of rows are slow to parse
        markdown = _TABLE.sub("| |\n|-|\n", markdown, count=1)
    found: list[Block] = []
    skipping = False
    for tokens in _top_level(_PARSER.parse(markdown)):
        first = tokens[0]
        if first.tag == "h1" and not found:
            found += [Block("changes")] if (skipping := report.previous is not None) else []
        elif skipping:
            skipping = first.type != "hr"
        elif first.type == "table_open" and report.table:
            found.append(Block("table"))
        elif first.tag == "h2":
            title = "".join(child.content for child in tokens[1].children or [])
            found.append(Block("heading", title=title))
        else:
            found.append(Block("html", (_html(tokens, by_line, report),)))
            last = [block.html[0] if block.kind == "html" else Markup() for block in found[-4:]]
            if tuple(last[::2]) == _RIVALS and len(last) == 4:
                found[-4:] = [Block("rivals", tuple(last[1::2]))]
    return found


def _tagged(report: Report) -> tuple[str, dict[int, int]]:
    """Sentences get tags around them. Rows and quotations are known by their first line."""
    text = report.markdown.translate({ord(tag): "\ufffd" for tag in (_OPEN, _THEN, _CLOSE)})
    breaks = [match.end() for match in re.finditer("\n", text)]
    pieces, by_line, position = [], {}, 0
    for (start, end), index in sorted((s.at, i) for i, s in enumerate(report.statements) if s.at):
        line = bisect_right(breaks, start)
        if text.startswith(("|", ">"), breaks[line - 1] if line else 0):
            by_line[line] = index
        else:
            pieces += [text[position:start], f"{_OPEN}{index}{_THEN}", text[start:end], _CLOSE]
            position = end
    return "".join(pieces) + text[position:], {} if report.table else by_line


def _top_level(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    group = []
    for token in tokens:
        group.append(token)
        if token.level == 0 and token.nesting <= 0:
            yield group
            group = []


def _html(tokens: list[Token], by_line: dict[int, int], report: Report) -> Markup:
    for token in tokens:
        token.attrs.pop("style", None)
        if token.type in ("tr_open", "blockquote_open") and token.map and token.map[0] in by_line:
            index = by_line[token.map[0]]
            verdict = report.statements[index].verdict
            token.attrs |= {"class": f"claim {verdict}", "data-s": index, "tabindex": 0}
        for child in token.children or []:
            if child.type == "link_open":
                child.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}

    def opening(match: re.Match[str]) -> str:
        verdict = report.statements[int(match[1])].verdict
        return f'<span class="claim {verdict}" data-s="{match[1]}" role="button" tabindex="0">'

    html = _PARSER.renderer.render(tokens, _PARSER.options, {})
    html = _OPENING.sub(opening, html).replace(_CLOSE, "</span>")
    html = _FLAG.sub(r'<strong class="flag">\1</strong>', html)
    if tokens[0].type == "table_open":
        html = f'<div class="scroller" tabindex="0">{html}</div>'
    return Markup(html)
