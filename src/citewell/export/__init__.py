"""A report as a file. The extension picks the format."""

import os
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from citewell.domain.errors import CitewellError, UsageError, unknown_name
from citewell.domain.report import Report
from citewell.export.sheets import as_csv, as_xlsx


def as_json(report: Report) -> bytes:
    return report.model_dump_json(indent=2).encode() + b"\n"


def as_markdown(report: Report) -> bytes:
    return report.markdown.encode()


FORMATS: dict[str, Callable[[Report], bytes]] = {
    ".md": as_markdown,
    ".markdown": as_markdown,
    ".json": as_json,
    ".csv": as_csv,
    ".xlsx": as_xlsx,
}


def render(report: Report, name: str, documents: object) -> tuple[bytes, str]:
    suffix = Path(name).suffix
    if suffix not in FORMATS:
        raise unknown_name("output format", suffix, FORMATS)
    return FORMATS[suffix](report), "application/octet-stream"


def check_destination(path: Path) -> None:
    """Raise now what `save` would raise after the work was paid for."""
    if path.suffix.lower() not in FORMATS:
        raise unknown_name("output format", path.suffix or path.name, FORMATS)
    if path.suffix.lower() == ".xlsx" and find_spec("openpyxl") is None:
        raise UsageError("XLSX needs an extra: pip install 'citewell[export]'. CSV needs none.")
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Give the name of a file.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise UsageError(f"Cannot write {path}: its folder is missing or read-only.")


def save(report: Report, path: Path) -> None:
    check_destination(path)
    try:
        path.write_bytes(FORMATS[path.suffix.lower()](report))
    except OSError as error:
        raise CitewellError(
            f"Cannot write {path}: {error.strerror}. The report is kept as run {report.id}."
        ) from None
