"""Time and peak memory of whole `citewell` processes over a folder, with models already prepared.

python benchmarks/first_answer.py --docs FOLDER
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FIRST = "How do I cancel an asyncio task, and what happens to it?"
LATER = [
    "How do I read a CSV file into dictionaries?",
    "What does the global interpreter lock do?",
    "How can I run a subprocess with a timeout and capture its output?",
    "What is the difference between a list and a tuple?",
    "How do I make a dataclass immutable?",
]


def measure(*arguments):
    """Seconds, and the largest process's peak memory in MB."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([Path(sys.executable).with_name("citewell"), *arguments], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"citewell {' '.join(arguments)} failed.")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--docs", required=True)
    options = ["--docs", parser.parse_args().docs, "--model", "none"]
    print(f"--help: {statistics.median(measure('--help')[0] for _ in range(9)):.2f} s")
    with tempfile.TemporaryDirectory() as home:
        os.environ["CITEWELL_HOME"] = home
        print("First answer: {:.1f} s, {:.0f} MB".format(*measure("ask", FIRST, *options)))
        seconds, memory = zip(*(measure("ask", q, *options) for q in LATER), strict=True)
    print(
        f"Later answers: median {statistics.median(seconds):.1f} s, "
        f"slowest {max(seconds):.1f} s, {max(memory):.0f} MB"
    )


if __name__ == "__main__":
    main()
