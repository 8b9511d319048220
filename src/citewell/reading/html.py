"""Web pages: the main content, without the site around it."""

from citewell.reading import markup
from citewell.reading.decoding import decode
from citewell.reading.draft import Draft


def read(data: bytes) -> Draft:
    root = markup.load(decode(data))
    draft = Draft()
    draft.title = root.findtext(".//title") or ""
    main = root.xpath("//main | //*[@role='main']")
    found = markup.without_link_lists(markup.parts(main[0] if main else root))
    if found and found[0].kind == "heading":
        draft.title = found[0].text
    for part in found:
        draft.add(part.kind, part.text, part.level)
    return draft
