"""Reading a model's Markdown into the parts of a report."""

import re
from collections.abc import Iterator, Mapping, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from citewell.domain.documents import Passage
from citewell.domain.drafts import TASK, Part, Sentence
from citewell.writing import markup
from citewell.writing.inline import InlineReader

_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table")
# Left alone, "[E1]: text" would define a link, and every later [E1] would point at it.
_PARSER.disable("reference")
# Every link must be seen as one, so that it can be taken out.
_PARSER.validateLink = lambda url: True  # type: ignore[method-assign]

_OWN_SOURCES = re.compile(
    r"\W*(sources?|references?|bibliography|citations?|works cited|quellen|fuentes|références"
    r"|参考文献|参考资料|来源|tài liệu tham khảo)\W*",
    re.IGNORECASE,
)
_LINK_DEFINITION = re.compile(r"^ {0,3}\[[^\]\n]{1,40}\]:[ \t]*<?\w+://.*$", re.MULTILINE)
_FINISHED = re.compile(r"[.!?。！？:][\"'”’)]*$")


def read_draft(markdown: str, evidence: Mapping[str, Passage], cut_off: bool = False) -> list[Part]:
    """`evidence` holds what the model was shown, by label.

    The model's title and its own list of sources are left out, as code writes both. So are
    sentences that repeat earlier ones, which is how weak models fill their token allowance.
    """
    tree = SyntaxTreeNode(_PARSER.parse(_LINK_DEFINITION.sub("", markdown)))
    reader = InlineReader(evidence)
    parts: list[Part] = []
    in_sources = False
    for index, node in enumerate(tree.children):
        label = node.children[0].content if node.type in ("heading", "paragraph") else ""
        if _OWN_SOURCES.fullmatch(label.partition("\n")[0]):
            in_sources = True
        elif node.type == "heading":
            in_sources = False
        if not in_sources and not (index == 0 and node.tag == "h1"):
            parts += _parts(node, reader, "")
    if cut_off and parts and parts[-1].sentences:
        last = parts[-1].sentences
        if parts[-1].kind == "row" or not _FINISHED.search(last[-1].text):
            last.pop()
    return without_empty(_without_repeats(parts))


def _parts(node: SyntaxTreeNode, reader: InlineReader, indent: str) -> Iterator[Part]:
    if node.type == "heading":
        level = min(max(int(node.tag[1]), 2), 4)
        if title := reader.whole(_inline(node)).markdown:
            yield Part(kind="heading", markdown=f"{'#' * level} {title}")
    elif node.type == "paragraph":
        yield Part(kind="paragraph", sentences=reader.sentences(_inline(node)))
    elif node.type in ("fence", "code_block"):
        yield Part(kind="fixed", markdown=markup.code_block(node.content, node.info.strip()))
    elif node.type in ("bullet_list", "ordered_list"):
        bullet = "- " if node.type == "bullet_list" else "1. "
        for item in node.children:
            marker = indent + bullet + _take_task_box(item)
            inner = [p for child in item.children for p in _parts(child, reader, indent + "   ")]
            if inner and inner[0].kind == "paragraph":
                inner[0] = Part(kind="item", markdown=marker, sentences=inner[0].sentences)
            yield from inner
    elif node.type == "table":
        yield from _table(node, reader)
    else:
        # A block quote becomes plain prose: the model's words must not pass for a source's.
        for child in node.children:
            yield from _parts(child, reader, indent)


def _take_task_box(item: SyntaxTreeNode) -> str:
    opens = item.children and item.children[0].type == "paragraph"
    for first in (_inline(item.children[0]).children or [])[:1] if opens else []:
        if first.content.startswith(TASK):
            first.content = first.content.removeprefix(TASK)
            return TASK
    return ""


def _inline(node: SyntaxTreeNode) -> Token:
    token = node.children[0].token
    assert token is not None
    return token


def _table(table: SyntaxTreeNode, reader: InlineReader) -> Iterator[Part]:
    head, *rows = (
        [reader.whole(_inline(cell)) for cell in row.children]
        for section in table.children
        for row in section.children
    )
    if not rows:
        return
    yield Part(kind="fixed", markdown=f"| {_cells(head)} |\n|{' --- |' * len(head)}")
    for cells in rows:
        named = zip(head, cells, strict=True)
        row = Sentence(
            markdown=_cells(cells),
            text="; ".join(
                f"{name.text}: {cell.text}" if name.text else cell.text
                for name, cell in named
                if cell.text
            ),
            cites=list(dict.fromkeys(span for cell in cells for span in cell.cites)),
            invented=any(cell.invented for cell in cells),
        )
        yield Part(kind="row", sentences=[row])


def _cells(cells: Sequence[Sentence]) -> str:
    # A bar ends a cell even inside code.
    return " | ".join(re.sub(r"(?<!\\)\|", r"\\|", cell.markdown) for cell in cells)


def _without_repeats(parts: list[Part]) -> list[Part]:
    seen: set[str] = set()
    for part in parts:
        fresh = []
        for sentence in part.sentences:
            words = " ".join(re.findall(r"\w+", sentence.text.lower()))
            if words and (words not in seen or len(words) < 30):
                fresh.append(sentence)
            seen.add(words)
        part.sentences = fresh
    return parts


def without_empty(parts: Sequence[Part]) -> list[Part]:
    """Drop parts that have lost their sentences, and headings and table heads left over nothing."""
    kept: list[Part] = []
    for part in reversed(parts):
        following = kept[-1] if kept else None
        if part.kind == "heading":
            level = part.markdown.index(" ")
            wanted = following is not None and (
                following.kind != "heading" or following.markdown.index(" ") > level
            )
        elif part.kind == "fixed":
            wanted = not part.markdown.startswith("|") or (
                following is not None and following.kind == "row"
            )
        else:
            wanted = bool(part.sentences)
        if wanted:
            kept.append(part)
    return kept[::-1]
