"""From a report's file and the comments on it to the annotated copy."""

from importlib import import_module
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from citewell.domain.errors import UnreadableError, UsageError
from citewell.jobs.audit.annotating.comments import Comment
from citewell.reading.pool import ReaderPool


class Format(NamedTuple):
    writer: str  # the module of this package
    media_type: str


FORMATS = {
    ".docx": Format(
        "word", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
    ),
    ".pdf": Format("pdf", "application/pdf"),
    ".md": Format("markdown", "text/markdown"),
    ".markdown": Format("markdown", "text/markdown"),
    ".txt": Format("markdown", "text/plain"),
}


class Copy(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    data: bytes
    comments: int
    unplaced: list[str]  # the statements whose comments stand elsewhere than at their words


class _Request(BaseModel):
    original: Path
    comments: list[Comment]


def format_of(name: str) -> Format:
    if found := FORMATS.get(PurePath(name).suffix.lower()):
        return found
    raise UsageError(f"{name} cannot be annotated. These types can: {', '.join(FORMATS)}.")


async def annotated(name: str, data: bytes, comments: list[Comment], pool: ReaderPool) -> Copy:
    """The file is opened in one of the pool's processes, as it was when it was checked."""
    format_of(name)
    if not any(comment.lines for comment in comments):
        return Copy(data=data, comments=0, unplaced=[])
    with TemporaryDirectory() as folder:
        original, request = Path(folder, f"report{PurePath(name).suffix}"), Path(folder, "request")
        original.write_bytes(data)
        request.write_bytes(
            _Request(original=original, comments=comments).model_dump_json().encode()
        )
        try:
            return Copy.model_validate_json(await pool.parse(request, write))
        except UnreadableError as error:
            raise UnreadableError(f"Cannot annotate {name}: {error}.") from None


def write(request: bytes, _: str) -> Copy:
    asked = _Request.model_validate_json(request)
    writer = import_module(f"{__package__}.{format_of(asked.original.name).writer}")
    data, unplaced = writer.annotate(asked.original.read_bytes(), asked.comments)
    count = sum(bool(comment.lines) for comment in asked.comments)
    return Copy(data=data, comments=count, unplaced=[comment.statement for comment in unplaced])
