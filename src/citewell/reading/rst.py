"""reStructuredText."""

from citewell.reading.decoding import decode
from citewell.reading.draft import Draft


def read(data: bytes) -> Draft:
    draft = Draft()
    for paragraph in decode(data).split("\n\n"):
        draft.add("paragraph", paragraph)
    return draft
