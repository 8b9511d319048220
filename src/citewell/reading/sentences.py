"""Where the sentences of a text begin and end."""

import re
from collections.abc import Iterator
from itertools import pairwise

from sentencex import get_sentence_boundaries

# sentencex takes quadratic time on text that is not ASCII, so it is shown a window at a time.
_WINDOW = 2000
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_CLOSERS = "\"')]”’»"


def spans(text: str) -> list[tuple[int, int]]:
    """The sentences in order, without the white space around them. A blank line ends one."""
    edges = {0, len(text), *_ends(text), *(gap.start() for gap in _BLANK_LINE.finditer(text))}
    trimmed = (trim(text, start, end) for start, end in pairwise(sorted(edges)))
    return [(start, end) for start, end in trimmed if start < end]


def trim(text: str, start: int, end: int) -> tuple[int, int]:
    """The span without the white space at its ends."""
    rest = text[start:end].lstrip()
    start = end - len(rest)
    return start, start + len(rest.rstrip())


def ends_sentence(text: str) -> bool:
    """Whether the text closes as a sentence or a lead-in does."""
    return text.rstrip(_CLOSERS).endswith((".", "!", "?", ":", "。", "！", "？", "：", "।"))


def _ends(text: str) -> Iterator[int]:
    start = 0
    while start < len(text):
        found = get_sentence_boundaries("en", text[start : start + _WINDOW])
        # The last sentence ends only because the window does.
        ends = [start + sentence["end_index"] for sentence in found[:-1]]
        ends = [end for end in ends if not _inside_word(text, end)]
        yield from ends
        if start + _WINDOW >= len(text):
            return
        start = max([start + _WINDOW // 2, *ends[-1:]])


def _inside_word(text: str, at: int) -> bool:
    """True within "asyncio.Task" or "page?id=1": ASCII stops need a space after them."""
    before = text[max(at - 4, 0) : at].rstrip(_CLOSERS)
    return before.endswith((".", "?", "!")) and not text[at : at + 1].isspace()
