"""Peak memory while many large files are uploaded at once, and what deleting them leaves.

    python benchmarks/uploads.py [--files 20] [--megabytes 40] [--kind KIND] [--postgres]

A `text` file is prose throughout, and a `table` is a CSV file. A `word` file is a page of prose
beside a large picture, as large files mostly are. Memory is the sum of the resident sets of the
server, its worker and its readers, sampled every 20 ms. It needs Linux.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2
from standins import world
from standins.deployment import until
from standins.leftovers import holding, size_of
from standins.postgres import Postgres, free_port

MARKER = "zq7marker"
SAMPLE = Path(__file__).parents[1] / "tests" / "reading" / "samples" / "terms.docx"


def write(folder: Path, number: int, kind: str, size: int) -> Path:
    chance = random.Random(number)
    if kind == "word":
        (path := folder / f"{number}.docx").write_bytes(SAMPLE.read_bytes())
        with zipfile.ZipFile(path, "a") as package:
            package.writestr("word/media/image9.png", MARKER.encode() + chance.randbytes(size))
        return path
    words = " ".join([*world.PLANT, *world.FISH, *world.BREAD]).split()
    if kind == "table":
        notes = (" ".join(chance.choices(words, k=14)) for _ in range(10_000))
        rows = "".join(f'{n},"{note}",{n * 7}\n' for n, note in enumerate(notes))
        text = f"id,note,{MARKER} {number}\n" + rows * (size // len(rows))
        (path := folder / f"{number}.csv").write_text(text)
        return path
    page = "".join(f"{' '.join(chance.choices(words, k=80))}.\n\n" for _ in range(500))
    text = f"File {number} is about {MARKER}.\n\n" + page * (size // len(page) + 1)
    (path := folder / f"{number}.txt").write_text(text[:size])
    return path


def family(pid: int) -> Iterator[int]:
    yield pid
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):  # the thread has ended
            for child in listing.read_text().split():
                yield from family(int(child))


def resident(pid: int) -> int:
    try:
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:  # it has ended
        return 0


def is_up(api: httpx2.Client) -> bool:
    try:
        return api.get("/health").is_success
    except httpx2.ConnectError:
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=20)
    parser.add_argument("--megabytes", type=int, default=40)
    parser.add_argument("--kind", choices=["text", "table", "word"], default="text")
    parser.add_argument("--postgres", action="store_true")
    asked = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        files = [write(folder, n, asked.kind, asked.megabytes * 10**6) for n in range(asked.files)]
        home, port = folder / "home", free_port()
        url = stack.enter_context(Postgres()).database() if asked.postgres else ""
        # A process of its own from the start, so that it shares no memory with this one.
        server = stack.enter_context(
            subprocess.Popen(
                [sys.executable, "-m", "citewell", "serve", "--port", str(port), "--model", "none"],
                env=os.environ | {"CITEWELL_HOME": str(home), "CITEWELL_DATABASE_URL": url},
                stderr=stack.enter_context((folder / "log").open("w")),
            )
        )
        stack.callback(server.terminate)
        address = f"http://127.0.0.1:{port}"
        api = stack.enter_context(httpx2.Client(base_url=address, timeout=1800, trust_env=False))
        until(lambda: is_up(api))

        def send(path: Path) -> str:
            with path.open("rb") as file:
                reply = api.post("/api/documents", params={"name": path.name}, content=file)
            return str(reply.raise_for_status().json()["id"])

        print(f"Idle: {resident(server.pid) / 1e6:.0f} MB")
        for round_ in ("Sent", "Sent again"):
            began, peak, own = time.monotonic(), 0, 0
            with ThreadPoolExecutor(len(files)) as pool:
                sending = [pool.submit(send, path) for path in files]
                while wait(sending, 0.02).not_done:
                    peak = max(peak, sum(map(resident, family(server.pid))))
                    own = max(own, resident(server.pid))
            ids = [each.result() for each in sending]
            print(
                f"{round_} in {time.monotonic() - began:.0f} s. Peak memory {peak / 1e6:.0f} MB, "
                f"of the server alone {own / 1e6:.0f} MB. Home folder {size_of(home) / 1e6:.0f} MB"
            )
        seconds = []
        for upload in ids:
            began = time.monotonic()
            api.delete(f"/api/documents/{upload}").raise_for_status()
            seconds.append(time.monotonic() - began)
        print(
            f"Deleted, the slowest in {max(seconds):.1f} s. Home folder {size_of(home) / 1e6:.0f} "
            f"MB. Files that still have the text: {len(holding(MARKER, home))}"
        )


if __name__ == "__main__":
    main()
