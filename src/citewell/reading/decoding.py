"""Bytes to text, for the formats that are text."""

import math
import re

from charset_normalizer import from_bytes

from citewell.domain.errors import UnreadableError

# Most preferred first. Left to rank all code pages, the library takes Western text with a few
# accents for Polish or Chinese, and some sound UTF-8 for Windows-1252.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
_MAX_CHAOS = 0.2  # the library's own bound for text that was decoded with the wrong code page
_CONTROL = re.compile(r"[\x00-\x07\x0e-\x1a]")


def decode(data: bytes) -> str:
    """The text, with every kind of line end made a line feed."""
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    text = str(match)
    garbled = match is None or (match.encoding == "cp1252" and match.chaos > _MAX_CHAOS)
    if garbled or len(_CONTROL.findall(text, 0, 8192)) > 2 + min(len(text), 8192) // 50:
        raise UnreadableError("it is binary, or in an unknown encoding; save it as UTF-8 text")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
