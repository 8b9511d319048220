"""Where in a file's own text each statement stands.

A statement has lost its citations, markup and line ends, and a table's row has gained its columns'
names. So words are aligned, with gaps allowed, and the statement before says where to look first.
"""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

Span = tuple[int, int]

LEAST_SHARE = 0.6  # of a statement's words, which must be found
MOST_WORDS = 120  # that are aligned; a longer statement is marked as far as these go
WIDEST_GAP = 60  # words, as of a citation or a page's footer
ANCHORS, PLACES_TRIED = 3, 4  # a statement's rarest words, and the places of each

# Scripts without spaces go by character. The last three signs are hyphens at a line's end.
_WORD = re.compile(
    r"[\u2e80-\ud7ff]|\d+|(?:[^\W\d_\u2e80-\ud7ff][\u0300-\u036f\xad\ufffe\x02]*)+",
)
_COLUMN = re.compile(r"(?:^|; )[^;:]{1,100}: ")
_OPENING = re.compile(r"[$€£¥“‘\"(−]{0,3}\Z")
_BRACKETS = r"\([^()]{0,2000}\)|\[[^\[\]]{0,100}\]"
_SIGN = r"[%°)\]”’\"'*_`~]"
_CLOSING = re.compile(rf"(?:{_SIGN}| ?(?:{_BRACKETS}))*+[.!?:。！？]*+(?:{_SIGN}|{_BRACKETS})*+")


class _Match(NamedTuple):
    score: float
    words: int
    first: int
    last: int

    def worth(self, cursor: int) -> float:
        """The nearest place ahead counts for more than a citation's gap, and less than a word."""
        ahead = self.first - cursor
        return self.score - (2 if ahead < 0 else ahead / (ahead + 10))


def places(statements: Sequence[str], text: str) -> list[Span | None]:
    """Each span takes in the statement's closing citation and stop."""
    found = list(_WORD.finditer(text))
    index: defaultdict[str, list[int]] = defaultdict(list)
    for at, word in enumerate(found):
        index[_folded(word[0])].append(at)
    spans: list[Span | None] = []
    cursor = 0
    for statement in statements:
        match = _best(_words(statement), index, cursor)
        if match:
            cursor = match.last + 1
        spans.append(match and _widened(text, found[match.first].start(), found[match.last].end()))
    return spans


def _folded(word: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", word))).casefold()


def _words(statement: str) -> list[str]:
    is_row = "; " in statement and _COLUMN.search(statement, 1) and not statement.endswith(".")
    own = _COLUMN.sub(" ", statement) if is_row else statement
    return [_folded(word) for word in _WORD.findall(own)[:MOST_WORDS]]


def _best(words: Sequence[str], index: dict[str, list[int]], cursor: int) -> _Match | None:
    matches = (
        _aligned(words, index, start, end, cursor) for start, end in _windows(words, index, cursor)
    )
    enough = (match for match in matches if match.words >= LEAST_SHARE * len(words))
    return max(enough, key=lambda match: match.worth(cursor), default=None)


def _windows(words: Sequence[str], index: dict[str, list[int]], cursor: int) -> Iterator[Span]:
    rarest = sorted({word for word in words if word in index}, key=lambda w: (len(index[w]), w))
    reach, tried = len(words) + WIDEST_GAP, set()
    for word in rarest[:ANCHORS]:
        following = bisect_left(index[word], cursor)
        for at in index[word][max(following - 1, 0) : following + PLACES_TRIED]:
            if (opening := at - words.index(word)) not in tried:
                tried.add(opening)
                # Words before the cursor are an earlier statement's, which may be much alike.
                yield (
                    (max(at - reach, cursor), at + reach) if at >= cursor else (at - reach, cursor)
                )


def _aligned(
    words: Sequence[str], index: dict[str, list[int]], start: int, end: int, cursor: int
) -> _Match:
    """The best chain of the words, in their order, between two places of the file."""
    chains: dict[int, _Match] = {}  # by the place of their last word
    for word in words:
        where = index.get(word, [])
        longer = {}
        for at in where[bisect_left(where, start) : bisect_left(where, end)]:
            best = _Match(1, 1, at, at)
            for last, chain in chains.items():
                if 0 <= (gap := at - last - 1) <= WIDEST_GAP:
                    score = chain.score + 1 - (0.1 + 0.04 * gap if gap else 0)
                    if score > best.score:
                        best = _Match(score, chain.words + 1, chain.first, at)
            longer[at] = max(best, chains.get(at, best))
        chains |= longer
    return max(
        chains.values(),
        key=lambda chain: chain.worth(cursor),
        default=_Match(0, 0, 0, 0),
    )


def _widened(text: str, start: int, end: int) -> Span:
    opening, closing = _OPENING.search(text, max(start - 3, 0), start), _CLOSING.match(text, end)
    return opening.start() if opening else start, closing.end() if closing else end
