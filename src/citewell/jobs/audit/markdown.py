"""A Markdown report with its links, forgiving what research products get wrong about Markdown."""

import re
from collections.abc import Sequence
from html import escape
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from citewell.domain.documents import Document
from citewell.jobs.audit import addresses, html, marks
from citewell.jobs.audit.limits import MAX_CHARACTERS, require_within
from citewell.reading.inline import joined, wrapped
from citewell.reading.markup import MAX_DEPTH

_FRONT_MATTER = re.compile(r"---\n\w[\w-]*:.*?\n(?:---|\.\.\.)(?:\n|$)", re.DOTALL)
_FOOTNOTE = re.compile(r"^ {0,3}\[(?=\^[^\s\[\]]{1,50}\]:)", re.MULTILINE)
_NUMBER_BEFORE_BRACKET = re.compile(r"\[\d{1,4}\](?=\[)")
_TEXT_FRAGMENT = re.compile(
    r"(\]\(https?://[^\s#\[\]]++)#[^\s:\[\]]*+:~:text="
    r"(?:(?:[^\n()]|\([^\n()]{0,200}+\)){0,2000}+|[^\n)]{0,2000}+)(?=\))"
)
_INLINE_TAG = re.compile(
    r"</?(?:a|b|br|cite|code|em|i|img|kbd|mark|small|span|strong|sub|sup|u)[\s/>]|<!--", re.I
)
# In a bare URL, these would be taken for emphasis.
_HIDE = str.maketrans("_*", "\U000f0010\U000f0011")
_IDLE_BRACKET = "\U000f0012"
_SHOW = str.maketrans("\U000f0010\U000f0011" + _IDLE_BRACKET, "_*[")
_BRACKET = re.compile(r"\\.|[\[\]]|\n\n")
_LONGEST_LABEL = 1000
_MOST_BRACKETS = 10  # in one link's label


class _Parser(MarkdownIt):
    """Links are only read, never shown, so each is kept as it is written."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url


def _inline_html(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """A tag such as <title> in a sentence would swallow the rest of the report."""
    tag = tokens[index].content
    return tag if _INLINE_TAG.match(tag) else escape(tag)


_PARSER = _Parser("commonmark", {"maxNesting": MAX_DEPTH + 1, "breaks": True}).enable("table")
_PARSER.add_render_rule("html_inline", _inline_html)


def read(text: str) -> Document:
    require_within(len(text), MAX_CHARACTERS, "characters")
    found: dict[str, Any] = {}
    tokens = _PARSER.parse(_mended(text), found)
    _keep_numbers(tokens)
    page = _PARSER.renderer.render(tokens, _PARSER.options, found)
    draft = html.drafted(f"<body>{page.translate(_SHOW)}")
    # `[1]: url` is an entry of the reference list, though Markdown does not show it.
    for label, link in found.get("references", {}).items():
        if label.isdecimal() and addresses.of_link(target := link["href"].translate(_SHOW)):
            title = wrapped(link["title"].translate(_SHOW), "link", target)
            draft.add("paragraph", joined(" ", [f"[{label}]:", title]))
    return draft.finish("", "")


def _keep_numbers(tokens: Sequence[Token]) -> None:
    """Markdown counts a list's items anew. Citations go by the written numbers, if those rise."""
    lists: list[list[Token]] = []
    for token in tokens:
        if token.type == "ordered_list_open":
            lists.append([])
        elif token.type == "list_item_open" and token.info:
            lists[-1].append(token)
        elif token.type == "ordered_list_close":
            items = lists.pop()
            if all(int(one.info) < int(other.info) for one, other in pairwise(items)):
                for item in items:
                    item.attrSet("value", item.info)


def _mended(text: str) -> str:
    text = marks.plain(text).replace("\f", "\n")
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
    text = _FOOTNOTE.sub(r"\n\\[", text)
    # Parted by a space of no width, [1][2] is two citations and not one link named "1".
    text = _NUMBER_BEFORE_BRACKET.sub("\\g<0>\u200b", text)
    text = _TEXT_FRAGMENT.sub(r"\1", text)
    return _without_idle_brackets(addresses.BARE_URL.sub(_without_emphasis, text))


def _without_idle_brackets(text: str) -> str:
    """Hide each `[` that cannot open a link, since the parser would search far for its end."""
    signs = list(text)
    opened: list[int] = []
    for found in _BRACKET.finditer(text):
        if found[0] == "[":
            signs[found.start()] = _IDLE_BRACKET
            opened.append(found.start())
        elif found[0] == "]" and opened:
            start = opened.pop()
            if text.count("[", start, min(found.start(), start + _LONGEST_LABEL)) < _MOST_BRACKETS:
                signs[start] = "["
        elif found[0] == "\n\n":
            opened.clear()
    return "".join(signs)


def _without_emphasis(match: re.Match[str]) -> str:
    url = match[0].rstrip(addresses.TRAILING)
    return url.replace("\\_", "_").translate(_HIDE) + match[0][len(url) :]
