"""Whether several citewell processes waste each other's cores.

    python benchmarks/contention.py [--processes 4]

Each kind of work runs in one process, and then in several at once. Threads that spin while they
wait would make each of the several use more CPU time than the one, and use some in the pauses.
Set OPENBLAS_NUM_THREADS and OPENCV_FOR_THREADS_NUM to see what pools of threads would cost.
It needs the `ocr` extra and a POSIX system.
"""

import argparse
import asyncio
import io
import os
import statistics
import subprocess
import sys
import time

from citewell.domain.threads import limit_pools

SENTENCE = "In its {}th year the mill sold more flour than before, and hired another miller."
PAUSES, PAUSE_SECONDS = 10, 0.1


def with_pauses(step):
    """CPU time of the whole, and of the pauses alone."""
    step()
    start, idle = time.process_time(), 0
    for _ in range(PAUSES):
        step()
        before = time.process_time()
        time.sleep(PAUSE_SECONDS)
        idle += time.process_time() - before
    return time.process_time() - start, idle


def models():
    """The tokenizers, ONNX Runtime, and BLAS as the digest uses it."""
    from citewell.onnx.models import LocalModels
    from citewell.ranking.ranker import Ranker
    from citewell.settings import Settings

    ranker = Ranker(LocalModels(Settings.load(), lambda *step: None))
    texts = [SENTENCE.format(year) for year in range(40)]

    def step():
        ranker.score("Who was hired?", texts[:8])
        vectors = ranker.embed(texts)
        return vectors @ vectors.T

    return with_pauses(step)


def ocr():
    from PIL import Image, ImageDraw

    from citewell.reading.pool import ReaderPool

    page, data = Image.new("L", (1200, 800), 255), io.BytesIO()
    lines = "\n".join(SENTENCE.format(year) for year in range(12))
    ImageDraw.Draw(page).text((40, 40), lines, font_size=26, spacing=24)
    page.save(data, "PNG")

    async def read():
        async with ReaderPool(workers=1) as pool:
            for _ in range(2):
                await pool.read_bytes(data.getvalue(), "file:///page.png")

    asyncio.run(read())
    return (sum(os.times()[2:4]),)


def at_once(work, count):
    command = [sys.executable, __file__, "--only", work]
    children = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(count)]
    rows = [map(float, child.communicate()[0].split()) for child in children]
    spent, *idle = map(statistics.mean, zip(*rows, strict=True))
    pauses = f", {idle[0]:.3f} of them in pauses" if idle else ""
    print(f"{work}, {count} at once: {spent:.2f} CPU-seconds each{pauses}", flush=True)


def main():
    works = {"models": models, "ocr": ocr}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--processes", type=int, default=4)
    parser.add_argument("--only", choices=works, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.only:
        limit_pools()  # as any command does
        print(*works[arguments.only]())
        return
    for work in works:
        at_once(work, 1)
        at_once(work, arguments.processes)


if __name__ == "__main__":
    main()
