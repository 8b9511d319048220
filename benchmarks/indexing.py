"""How long `citewell search` takes to read, index and embed a new folder.

    python benchmarks/indexing.py --docs FOLDER [--source SRC ...] [--keep SCRATCH]

Each SRC is the `src` folder of another version, as `git archive` gives it, and is run in turn.
CPU time includes child processes. The models must be prepared. It needs a POSIX system.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

QUERY = "How is revenue recognised?"


def measure(source, docs, home):
    variables = os.environ | {"CITEWELL_HOME": str(home), "PYTHONPATH": str(source)}
    command = [sys.executable, "-m", "citewell", "search", QUERY, "--docs", docs, "--limit", "1"]
    start, cpu = time.perf_counter(), sum(os.times()[2:4])
    with subprocess.Popen(
        command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as child:
        for line in child.stderr:
            print(f"  {time.perf_counter() - start:4.0f} s  {line}", end="", flush=True)
    if child.returncode:
        raise SystemExit(f"The search with {source} failed.")
    wall, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - cpu
    print(f"{source}: {wall:.0f} s, {cpu:.0f} CPU-seconds, load {os.getloadavg()[1]:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--docs", type=Path, required=True)
    parser.add_argument(
        "--source", type=Path, nargs="+", default=[Path(__file__).parents[1] / "src"]
    )
    parser.add_argument("--keep", type=Path, help="a new folder in which the indexes stay")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for number, source in enumerate(arguments.source):
            measure(source.resolve(), arguments.docs, Path(arguments.keep or scratch) / str(number))


if __name__ == "__main__":
    main()
