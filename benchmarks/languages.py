"""Recall@5 of `Researcher.search` when the questions are not in the passages' language.

    python benchmarks/languages.py --data FOLDER --translations FILE

FOLDER is as for `retrieval.py`. FILE is JSON that gives each question, spelt as in FOLDER, in other
languages. Only the questions in FILE are asked, and each needs the same languages:

    {"Who built the mill?": {"Chinese": "磨坊是谁建的？", "German": "Wer baute die Mühle?"}}
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from retrieval import LIMIT, load, write

TARGET = 0.7  # of the English figure


def by_language(path, questions):
    """For each language, English first: each wording with the passages that support it."""
    translations = json.loads(path.read_bytes())
    if unknown := translations.keys() - questions.keys():
        raise SystemExit(f"The data lacks this question of {path}: {min(unknown)}")
    if len({frozenset(row) for row in translations.values()}) != 1 or len(translations) < 2:
        raise SystemExit(f"{path} must hold several questions, all in the same languages.")
    asked = {}
    for question, row in translations.items():
        for name, wording in {"English": question, **row}.items():
            asked.setdefault(name, []).append((wording, questions[question]))
    return asked


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--translations", type=Path, required=True)
    arguments = parser.parse_args()
    passages, questions = load(arguments.data)
    asked = by_language(arguments.translations, questions)

    means = {}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CITEWELL_HOME"] = str(Path(scratch) / "home")
        from citewell import Researcher

        folder = Path(scratch) / "passages"
        by_url = write(passages, folder)
        researcher = Researcher(docs=[folder], model="none")
        for name, rows in asked.items():
            recalls, seconds = [], []
            for wording, supporting in rows:
                start = time.perf_counter()
                found = {by_url[each.url] for each in researcher.search(wording, limit=LIMIT)}
                seconds.append(time.perf_counter() - start)
                recalls.append(100 * len(found & supporting) / len(supporting))
            refused = sum(researcher.ask(wording).status == "no_evidence" for wording, _ in rows)
            means[name] = statistics.mean(recalls)
            error = statistics.stdev(recalls) / len(recalls) ** 0.5
            print(
                f"{name}, {len(rows)} questions: Recall@{LIMIT} {means[name]:.1f}"
                f" (standard error {error:.1f}), {means[name] / means['English']:.0%} of English;"
                f" first query {seconds[0]:.1f} s, median {statistics.median(seconds):.2f} s;"
                f" `ask` found no evidence for {refused}",
                flush=True,
            )
    sys.exit(min(means.values()) < TARGET * means["English"])


if __name__ == "__main__":
    main()
