"""Finding, by their content, files that are no longer where a run read them. It blocks."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath

from citewell.domain.documents import Document
from citewell.jobs.refresh.readings import is_untouched, path_of
from citewell.ranking.index import PassageIndex
from citewell.reading.readers import MAX_BYTES
from citewell.reading.sentences import spans

# A file that was edited as well keeps its first line, and this share of its text.
KEPT = 0.6


def new_places(
    missing: Sequence[Document], indexes: Sequence[PassageIndex], taken: Collection[str]
) -> dict[str, str]:
    """The new URLs by the old. Those `taken` are other sources of the run."""
    fits: list[tuple[float, str, str]] = []
    for index in indexes:
        for url in index.urls("file:"):
            wanted = [old for old in missing if url not in taken and _may_be(old, url)]
            new = index.document(url) if wanted else None
            fits += [(_likeness(old, new), old.url, url) for old in wanted if new]
    found: dict[str, str] = {}
    for share, old_url, url in sorted(fits, reverse=True):
        if share >= KEPT and old_url not in found and url not in found.values():
            found[old_url] = url
    for old in (old for old in missing if old.url not in found):
        # A file that was given by itself is in no folder of the run.
        if beside := next(_copies_beside(old, {*taken, *found.values()}), None):
            found[old.url] = beside
    return found


def _may_be(old: Document, url: str) -> bool:
    """Renaming a file changes its times. Moving its folder keeps them, and its name."""
    same_name = PurePosixPath(url).name == PurePosixPath(old.url).name
    return same_name or not is_untouched(url, old.retrieved_at)


def _likeness(old: Document, new: Document) -> float:
    """The share of the old text that the new one has, or 2 for the same content."""
    if old.text == new.text or (old.file_sha256 and old.file_sha256 == new.file_sha256):
        return 2
    # Two files made from one template differ in their headings.
    same_opening = old.text.partition("\n")[0] == new.text.partition("\n")[0]
    if not same_opening or is_untouched(new.url, old.retrieved_at):
        return 0
    own = [old.text[start:end] for start, end in spans(old.text)]
    others = {new.text[start:end] for start, end in spans(new.text)}
    return sum(len(line) for line in own if line in others) / max(sum(map(len, own)), 1)


def _copies_beside(old: Document, taken: Collection[str]) -> Iterator[str]:
    """Only the very same bytes count, since the run was not given the other files."""
    path = path_of(old.url)
    if path and old.file_sha256:
        for other in sorted(path.parent.glob(f"*{path.suffix}")):
            url = other.as_uri()
            if url not in taken and _may_be(old, url) and _hash(other) == old.file_sha256:
                yield url


def _hash(path: Path) -> str | None:
    """None for what cannot be read, which then is not the file: that is reported as gone."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
