"""How long History takes to list and search many runs. CITEWELL_DATABASE_URL picks Postgres.

The reports are made up, with words drawn as in a real language. That database must be empty.
"""

import argparse
import itertools
import os
import random
import statistics
import string
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from citewell.store.runs import Store
from citewell.store.search import searched
from citewell.store.tables import runs, search_texts

REPORT_WORDS, VOCABULARY = 1500, 50_000
TRIES = 5
OTHER_BYTES = 40_000  # the quotations and the body, which are stored with a report


def fill(store: Store, count: int) -> list[str]:
    """One run in five is a watch's refresh. Gives the words, the commonest first."""
    rng = random.Random(0)
    words = [
        "".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 10)))
        for _ in range(VOCABULARY)
    ]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
    for start in range(0, count, 100):
        with store.database.engine.begin() as connection:
            for number in range(start, min(start + 100, count)):
                text = rng.choices(words, cum_weights=weights, k=REPORT_WORDS)
                question, markdown, run_id = " ".join(text[:12]), " ".join(text), f"{number:012x}"
                row = {"id": run_id, "question": question, "status": "done", "options": {}}
                row["created_at"] = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
                row["report"] = {"markdown": markdown, "other": "x" * OTHER_BYTES}
                if number % 5 == 4:
                    row |= {"group_id": f"{number % 4:012x}", "scheduled": True, "changed": 0}
                connection.execute(runs.insert(), row)
                texts = searched(question, markdown=markdown)
                connection.execute(search_texts.insert(), {"run_id": run_id, **texts})
    return words


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    count, url = parser.parse_args().runs, os.environ.get("CITEWELL_DATABASE_URL")
    with tempfile.TemporaryDirectory() as home, closing(Store(Path(home), url)) as store:
        if store.summaries(limit=1):
            parser.error("CITEWELL_DATABASE_URL must name a database without runs.")
        words = fill(store, count)
        searches = {
            "no search": "",
            "a common word": words[5],
            "two rare words": f"{words[3000]} {words[4000]}",
            "five common words": " ".join(words[20:25]),
            "a word in no run": "économie",
            "an id": f"{count // 2:012x}",
        }
        for name, having in searches.items():
            seconds, cpu = [], time.process_time()
            for _ in range(TRIES):
                began = time.perf_counter()
                page, _ = store.grouped("", having, 50)
                seconds.append(time.perf_counter() - began)
            cpu = (time.process_time() - cpu) / TRIES  # which leaves out Postgres's own
            median = statistics.median(seconds)
            print(f"{name:20}{median * 1000:6.0f} ms{cpu * 1000:6.0f} ms CPU  {len(page)} groups")


if __name__ == "__main__":
    main()
