"""Seconds from opening a large run in the web app until a click has opened a proof.

PYTHONPATH=tests python benchmarks/app.py
"""

import os
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from large_reports import long_report, long_table
from standins import world
from standins.browser import launched
from standins.deployment import Process

from citewell.domain.events import Finished
from citewell.domain.options import Options
from citewell.store.record import RunRecord
from citewell.store.runs import Store


def stored(home, report, documents):
    with closing(Store(home)) as store:
        run_id = store.create(report.question, Options(), documents.values())
        ended = Finished(report=report.model_copy(update={"id": run_id}))
        RunRecord(store, run_id, lambda event: None).emit(ended)
    return run_id


def seconds(browser, url):
    with browser.new_context() as context:  # with an empty cache
        page = context.new_page()
        began = time.perf_counter()
        page.goto(url, wait_until="commit")
        # A locator alone would look again at ever longer intervals, and add up to a second.
        page.wait_for_function("() => document.querySelector('.claim')")
        page.locator(".claim").first.click()
        page.locator(".proof mark").first.wait_for()
        return time.perf_counter() - began


def main():
    with tempfile.TemporaryDirectory() as folder, launched() as browser:
        home, docs = Path(folder, "home"), world.write_folder(Path(folder, "docs"))
        runs = {built.__name__: stored(home, *built()) for built in (long_report, long_table)}
        env = os.environ | {"CITEWELL_HOME": str(home)}
        with Process("serve", "--port", 0, "--docs", docs, "--model", "none", env=env) as server:
            for name, run in runs.items():
                times = [seconds(browser, f"{server.client().url}/#/run/{run}") for _ in range(5)]
                print(f"{name}: median {median(times):.2f} s, slowest {max(times):.2f} s")


if __name__ == "__main__":
    main()
