"""The process in which a `ReaderPool` parses files, and the messages that the two exchange.

A request is two frames, a JSON header and the bytes to parse. A reply is one frame: a byte that
names its kind, then a document's JSON or an error's message. Before it, a frame may announce each
page that goes to OCR.
"""

import gc
import json
import os
import signal
import stat
import struct
import threading
from pathlib import Path
from pkgutil import resolve_name
from queue import SimpleQueue
from typing import BinaryIO

from citewell.domain.documents import sha256
from citewell.domain.errors import UnreadableError
from citewell.domain.threads import limit_pools
from citewell.reading import scans
from citewell.reading.readers import MAX_BYTES, NoTextError, check_size, parse

LENGTH = struct.Struct("!Q")
DOCUMENT, NO_TEXT, UNREADABLE, READY = b"D", b"N", b"U", b"R"
OCR_PAGE = b"O"
# Somebody waits for an upload, and a search may find many scans that nobody chose.
OCR_PAGES_OF_UPLOAD, OCR_PAGES_OF_URL = 200, 30


def frame(payload: bytes) -> bytes:
    return LENGTH.pack(len(payload)) + payload


def main() -> None:
    limit_pools()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    gc.freeze()  # or each long document would set off sweeps through all that was imported
    gc.set_threshold(50_000)
    # Whatever a parser prints must not get into the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # On Windows, a native library hangs as it loads if another thread is reading standard input.
    incoming = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()

    def send(reply: bytes) -> None:
        replies.write(frame(reply))
        replies.flush()

    send(READY)
    while True:
        header, data = json.loads(requests.get()), requests.get()
        allowed = scans.Allowance(_ocr_pages(header), lambda: send(OCR_PAGE), "skim" in header)
        with scans.allowing(allowed):
            send(_answer(header, data))


def _ocr_pages(header: dict[str, str]) -> int:
    if "path" in header:
        return scans.MAX_PAGES
    return OCR_PAGES_OF_UPLOAD if header["url"].startswith("file:") else OCR_PAGES_OF_URL


def _listen(stream: BinaryIO, requests: SimpleQueue[bytes]) -> None:
    """Pass frames on. The pipe closes when the parent dies, and that ends even a hung parse."""
    while len(head := stream.read(LENGTH.size)) == LENGTH.size:
        requests.put(stream.read(LENGTH.unpack(head)[0]))
    os._exit(0)


def _answer(header: dict[str, str], data: bytes) -> bytes:
    try:
        if "path" in header:
            data = _load(Path(header["path"]))
        if "parser" in header:
            result = resolve_name(header["parser"])(data, header["argument"])
            return DOCUMENT + bytes(result.model_dump_json().encode(errors="replace"))
        document = parse(data, header["url"], header.get("content_type"))
        digest = sha256(document.text).encode() if "digest" in header else b""
        return DOCUMENT + digest + document.model_dump_json().encode()
    except NoTextError as error:
        kind, message = NO_TEXT, str(error)
    except UnreadableError as error:
        kind, message = UNREADABLE, str(error)
    except Exception as error:  # noqa: BLE001 - reported to the caller as this file's failure
        kind, message = UNREADABLE, f"its parser failed ({error!r:.200}); it may be damaged"
    return kind + message.encode(errors="replace")


def _load(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError("it is not a regular file")
        check_size(status.st_size)
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UnreadableError(f"it cannot be opened ({error.strerror})") from error


if __name__ == "__main__":
    main()
