"""100 pages from five loopback hosts, 200 ms each, of which 10 hang.

python benchmarks/fetching.py [--deadline SECONDS]
"""

import argparse
import os
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from standins.server import Reply, Server

HOSTS = [f"127.0.0.{n}" for n in range(1, 6)]
PAGES = 100


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--deadline", type=float, default=10)
    deadline = parser.parse_args().deadline
    over = threading.Event()

    def page(request):
        if not request.path[1:].isdigit():
            return Reply(status=404)
        number = int(request.path[1:])
        over.wait(600 if number >= PAGES - 10 else 0.2)  # the worst case: the last ones hang
        lines = (
            f"<p>Station {number} logged {number * n} mm of rain on day {n}.</p>"
            for n in range(200)
        )
        return Reply(f"<title>Station {number}</title><main>{''.join(lines)}</main>")

    with ExitStack() as stack:
        servers = [stack.enter_context(Server(page, host)) for host in HOSTS]
        stack.callback(over.set)
        os.environ["CITEWELL_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ["CITEWELL_ALLOW_HOSTS"] = ",".join(HOSTS)
        os.environ["SEARCH_TIMEOUT_SECONDS"] = str(deadline)
        from citewell import Researcher

        urls = [f"{servers[n % len(HOSTS)].url}/{n}" for n in range(PAGES)]
        start = settled = time.perf_counter()
        for event in Researcher(urls=urls, model="none").stream("How much rain fell at station 7?"):
            if event.kind == "problem" or getattr(event, "message", "").startswith("Read "):
                settled = time.perf_counter()
    listed = sum("did not arrive" in problem.message for problem in event.report.problems)
    print(f"Read {event.report.usage.pages} pages and listed {listed} in {settled - start:.1f} s")
    print(f"The deadline was {deadline:g} s")


if __name__ == "__main__":
    main()
