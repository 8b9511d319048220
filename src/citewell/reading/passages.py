"""Cutting a document into passages that can be ranked and quoted alone."""

from collections.abc import Iterator

from citewell.domain.documents import Block, Document, Passage
from citewell.reading import sentences

MAX_CHARS = 1000
MAX_HEADING = 200  # in a passage's path, where it is repeated

Span = tuple[int, int]


def cut(document: Document) -> list[Passage]:
    """Exact spans in order. None is longer than `MAX_CHARS`, or holds or crosses a heading."""
    text = document.text
    return [
        Passage(
            url=document.url,
            title=document.title,
            text=text[start:end],
            start=start,
            end=end,
            headings=headings,
            page=document.page_at(start),
        )
        for headings, blocks in _sections(document)
        for start, end in _pack(text, [span for block in blocks for span in _pieces(text, block)])
    ]


def _sections(document: Document) -> Iterator[tuple[tuple[str, ...], list[Block]]]:
    """Runs of blocks that share a heading path and begin on the same page."""
    path: list[tuple[int, str]] = []
    run: list[Block] = []
    first_heading = True

    def headings() -> tuple[str, ...]:
        return tuple(name for _, name in path if name)

    # A search snippet or an abstract comes as bare text.
    for block in document.blocks or [Block("paragraph", 0, len(document.text))]:
        is_heading = block.kind == "heading"
        leaves_section = bool(path) and 0 < block.level < path[-1][0]
        turns_page = run and document.page_at(block.start) != document.page_at(run[0].start)
        if run and (is_heading or leaves_section or turns_page):
            yield headings(), run
            run = []
        if is_heading:
            name = document.text[block.start : block.end]
            is_title = first_heading and name == document.title
            first_heading = False
            path = [entry for entry in path if entry[0] < block.level]
            path.append((block.level, "" if is_title else _shorten(name)))
        else:
            if leaves_section:
                path = [entry for entry in path if entry[0] <= block.level]
            run.append(block)
    yield headings(), run


def _shorten(name: str) -> str:
    return name if len(name) <= MAX_HEADING else name[: MAX_HEADING - 1] + "…"


def _pieces(text: str, block: Block) -> Iterator[Span]:
    """The block whole if it fits in a passage, or else its sentences or stretches of code."""
    start, end = sentences.trim(text, block.start, block.end)
    if end - start <= MAX_CHARS or block.kind == "code":
        yield from _chop(text, start, end)
    else:
        for first, last in sentences.spans(text[start:end]):
            yield from _chop(text, start + first, start + last)


def _chop(text: str, start: int, end: int) -> Iterator[Span]:
    """Split what is too long at the widest gap to be had."""
    while end - start > MAX_CHARS:
        limit = start + MAX_CHARS
        gaps = (text.rfind(gap, start + MAX_CHARS // 3, limit) for gap in ("\n\n", "\n", "; ", " "))
        at = next((gap + 1 for gap in gaps if gap >= 0), limit)
        yield sentences.trim(text, start, at)
        start = at
        while text[start].isspace():
            start += 1
    if start < end:
        yield start, end


def _pack(text: str, pieces: list[Span]) -> Iterator[Span]:
    held: list[Span] = []
    for start, end in pieces:
        if held and end - held[0][0] > MAX_CHARS:
            lead_in = text[held[-1][1] - 1] in ":：" and end - held[-1][0] <= MAX_CHARS
            carried = [held.pop()] if lead_in else []
            yield held[0][0], held[-1][1]
            held = carried
        held.append((start, end))
    if held:
        yield held[0][0], held[-1][1]
