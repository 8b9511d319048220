"""PDF."""

import pypdfium2

from citewell.domain.errors import UnreadableError
from citewell.reading.draft import Draft


def read(data: bytes) -> Draft:
    draft = Draft()
    try:
        with pypdfium2.PdfDocument(data) as pdf:
            for page in pdf:
                draft.start_page()
                draft.add("paragraph", page.get_textpage().get_text_range())
    except pypdfium2.PdfiumError as error:
        raise UnreadableError("the PDF is damaged; get a fresh copy") from error
    if not draft.has_prose:
        raise UnreadableError("the PDF has no text, as in a scan; run OCR on it first")
    return draft
