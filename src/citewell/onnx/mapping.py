"""Lets ONNX Runtime map a model's weights from its file, where it would copy them.

A table of token vectors is most of a small model, and few of its rows are ever read. Mapped, only
those take memory, and processes share them. The `onnx` package cannot say where in the file a
tensor lies, and would read all of it, so the three enclosing protobuf messages are walked here.
"""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

SMALLEST = 65_536  # bytes; a mapping takes whole pages, and shapes must be in the graph itself

# Field numbers in onnx.proto: from the model to its graph, to an initializer, to its raw data.
_TO_WEIGHTS = (7, 5, 9)
_EXTERNAL_DATA, _DATA_LOCATION, _EXTERNAL = 13, 14, 1
_VARINT, _DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


def without_weights(graph: Path) -> bytes:
    """The model, in which each large tensor is a reference to its place in the file `graph`."""
    with graph.open("rb") as file:
        return b"".join(_rewritten(file, graph.stat().st_size, _TO_WEIGHTS, []))


def places(graph: Path) -> list[range]:
    """The bytes of the file that each large tensor takes."""
    found: list[range] = []
    with graph.open("rb") as file:
        list(_rewritten(file, graph.stat().st_size, _TO_WEIGHTS, found))
    return found


def _rewritten(
    file: BinaryIO, end: int, path: tuple[int, ...], left_out: list[range]
) -> Iterator[bytes]:
    while (start := file.tell()) < end:
        field, kind = divmod(_read_varint(file), 8)
        if kind == _VARINT:
            _read_varint(file)
            size = 0
        else:
            size = _read_varint(file) if kind == _DELIMITED else _FIXED_SIZES.get(kind, end)
        offset = file.tell()
        if offset + size > end:
            raise ValueError("it is cut short, or is not an ONNX file")
        if field != path[0] or size < SMALLEST:
            file.seek(start)
            yield file.read(offset + size - start)
        elif path[1:]:
            yield _delimited(field, b"".join(_rewritten(file, offset + size, path[1:], left_out)))
        else:
            file.seek(size, io.SEEK_CUR)
            left_out.append(range(offset, offset + size))
            name = Path(file.name).name
            for key, value in {"location": name, "offset": offset, "length": size}.items():
                entry = _delimited(1, key.encode()) + _delimited(2, str(value).encode())
                yield _delimited(_EXTERNAL_DATA, entry)
            yield _varint(8 * _DATA_LOCATION + _VARINT) + _varint(_EXTERNAL)


def _read_varint(file: BinaryIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        if not (byte := file.read(1)):
            break
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
    raise ValueError("it is cut short, or is not an ONNX file")


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def _delimited(field: int, payload: bytes) -> bytes:
    return _varint(8 * field + _DELIMITED) + _varint(len(payload)) + payload
