"""Searching every byte under some folders for text that should be gone."""

from contextlib import suppress


def holding(marker, *folders):
    """The names of the files that have it, in any case, as a word index would."""
    found = []
    for path in (path for folder in folders for path in folder.rglob("*")):
        with suppress(FileNotFoundError, IsADirectoryError):
            found += [path.name] * (marker.lower().encode() in path.read_bytes().lower())
    return sorted(found)


def size_of(folder, pattern="*"):
    return sum(path.stat().st_size for path in folder.rglob(pattern) if path.is_file())
