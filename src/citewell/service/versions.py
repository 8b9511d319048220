"""Which uploads are new versions of those that a run has read."""

from collections.abc import Sequence
from datetime import datetime
from urllib.parse import unquote

from citewell.domain.documents import Document
from citewell.domain.errors import UsageError
from citewell.store.uploads import Uploads, id_in


def new_versions(
    uploads: Uploads, owner: str, old: Sequence[Document], given: Sequence[str], began: datetime
) -> dict[str, Document]:
    """By the old one's URL: the upload that is `given` for it, or else a newer one of its name.

    `began` is when the run that read the `old` ones began. One that was sent again since then,
    unchanged, is its own new version.
    """
    held = uploads.all(owner)
    recent = [upload for upload in held if upload.sent_at > began]
    read = {id_in(document.url) for document in old} - {upload.id for upload in recent}
    sent = [uploads.document(owner, id_) for id_ in dict.fromkeys(given) if id_ not in read]
    found: dict[str, Document] = {}
    for new in sent:
        free = [document for document in old if document.url not in found]
        named = [document for document in free if _name(document) == _name(new)]
        if not named and not len(old) == len(sent) == 1:
            names = ", ".join(map(_name, free)) or "none"
            raise UsageError(
                f"{_name(new)} is no new version of an upload that the run has read. "
                f"Give it the name of the file that it replaces (left to replace: {names})."
            )
        found[(named or free)[0].url] = new

    ids = [upload.id for upload in held]
    for document in (document for document in old if document.url not in found):
        # Of an upload that was deleted, all that is known is that it is older than the run.
        own = id_in(document.url)
        newer = held[: ids.index(own) + 1] if own in ids else recent
        taken = read | {id_in(new.url) for new in found.values()}
        for upload in [u for u in newer if u.name == _name(document) and u.id not in taken][:1]:
            found[document.url] = uploads.document(owner, upload.id)
    return found


def _name(document: Document) -> str:
    return unquote(document.url.partition("/")[2])
