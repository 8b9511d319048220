"""Bytes to text, for the formats that are text."""

from charset_normalizer import from_bytes

from citewell.domain.errors import UnreadableError

# Among all code pages, Western text with a few accents is mistaken for Polish or Chinese.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def decode(data: bytes) -> str:
    """The text, with every kind of line end made a line feed."""
    match = from_bytes(data, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise UnreadableError("it is binary, or in an unknown encoding; save it as UTF-8 text")
    return str(match).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
