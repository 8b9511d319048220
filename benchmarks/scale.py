"""Indexing time, memory and query time for a folder, and for one ten times its size.

    python benchmarks/scale.py --docs PYTHON_DOCS [--times 10]

Each further copy respells another half of the vocabulary, so that it is not folded into the rest.
Indexing is what `ask` waits for: reading, cutting and storing. `search` waits for embedding too.
CPU time includes child processes. It needs a POSIX system.
"""

import argparse
import asyncio
import os
import re
import resource
import statistics
import sys
import tempfile
import time
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

from relevance import ABOUT_PYTHON, lines, quiet

from citewell.onnx.models import LocalModels
from citewell.ranking.ranker import Ranker
from citewell.reading.pool import ReaderPool
from citewell.settings import Settings
from citewell.sources.folder import Folder

# Not the same ones twice, because a query stores the vectors of its shortlist.
QUERIES, OTHER_QUERIES = lines(ABOUT_PYTHON)[:15], lines(ABOUT_PYTHON)[15:30]
FOREIGN = ["如何取消一个异步任务？", "Wie lese ich eine CSV-Datei?", "如何把列表排序？"]
TAG_OR_WORD = re.compile(r"<[^<>]*>|(?<![^\s>])([A-Za-z]{3,})(?=[\s,.<])")


def respelled(text, spelling):
    return TAG_OR_WORD.sub(lambda match: spelling(match[1]) if match[1] else match[0], text)


def speller(copy):
    @cache
    def spelling(word):
        changed = copy and zlib.crc32(f"{word.lower()} {copy}".encode()) % 1000 < 500
        return f"{word}q{chr(97 + copy % 26)}" if changed else word

    return spelling


def write_copy(docs, folder, copy):
    spelling = speller(copy)
    for path in docs.rglob("*"):
        if path.suffix in (".html", ".txt") and path.is_file():
            target = folder / f"copy{copy}" / path.relative_to(docs)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(respelled(path.read_text("utf-8"), spelling), "utf-8")


def timed(work, *arguments):
    """Wall and CPU seconds."""
    start, cpu = time.perf_counter(), sum(os.times()[:4])
    work(*arguments)
    return time.perf_counter() - start, sum(os.times()[:4]) - cpu


def megabytes(who):
    return resource.getrusage(who).ru_maxrss / (10**6 if sys.platform == "darwin" else 10**6 / 1024)


def time_queries(label, work, queries):
    walls, cpus = zip(*(timed(work, query) for query in queries), strict=True)
    print(
        f"  {label}: median {statistics.median(walls):.2f} s ({statistics.median(cpus):.2f} CPU),"
        f" slowest {max(walls):.2f} s ({max(cpus):.2f} CPU);"
        f" peak memory so far {megabytes(resource.RUSAGE_SELF):.0f} MB",
        flush=True,
    )


def measure(path, home):
    """Runs in a process of its own, so that the peak of memory is this folder's."""

    async def update():
        async with ReaderPool() as pool:
            await folder.update(pool, quiet)

    def evidence(query):
        return ranker.evidence(query, [index], 10)

    folder = Folder(path, home)
    index = folder.index
    wall, cpu = timed(asyncio.run, update())
    readers = (os.cpu_count() or 1) * megabytes(resource.RUSAGE_CHILDREN)
    print(f"{len(index.receipts()):,} files, {len(index):,} passages")
    print(
        f"  Indexing: {wall:.1f} s ({cpu:.1f} CPU); peak memory"
        f" {megabytes(resource.RUSAGE_SELF):.0f} MB, and at most {readers:.0f} MB in the readers"
    )
    print(
        "  Finding that nothing changed: {:.2f} s ({:.2f} CPU)".format(
            *timed(asyncio.run, update())
        )
    )

    ranker = Ranker(LocalModels(Settings.load(), quiet))
    ranker.warm_up()
    time_queries("A query, nothing embedded beforehand", evidence, QUERIES)
    print(
        "  Embedding: {:.1f} s ({:.1f} CPU)".format(
            *timed(ranker.embed_missing, index, None, quiet)
        )
    )
    time_queries("Another query, all embedded", evidence, OTHER_QUERIES)
    time_queries("The first query in another language", evidence, FOREIGN[:1])
    time_queries("Later ones", evidence, FOREIGN[1:])
    folder.close()
    return wall, cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--docs", type=Path, required=True)
    parser.add_argument("--times", type=int, default=10)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder, times = Path(scratch) / "docs", []
        for copy in range(arguments.times):
            write_copy(arguments.docs, folder, copy)
        for path in (folder / "copy0", folder):
            with ProcessPoolExecutor(1, get_context("spawn")) as apart:
                times.append(apart.submit(measure, path, Path(scratch) / "home").result())
    (wall, cpu), (large_wall, large_cpu) = times
    print(
        f"Indexing took {large_wall / wall:.1f} times as long ({large_cpu / cpu:.1f} in CPU time)"
    )


if __name__ == "__main__":
    main()
