"""Recall@5 of `Researcher.search` on multi-hop questions, with no language model.

    python benchmarks/retrieval.py --data FOLDER [--sketched]

FOLDER, or its `retrieval` sub-folder, holds NAME.json and NAME_corpus.json in the form that
OSU-NLP-Group/HippoRAG (branch legacy, data/) gives MuSiQue.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

LIMIT = 5


def load(data):
    """The passages as (title, text), and each question with the passages that support it."""
    found = [*data.glob("*_corpus.json"), *data.glob("retrieval/*_corpus.json")]
    if not found:
        raise SystemExit(f"{data} holds no NAME_corpus.json.")
    corpus = found[0]
    rows = json.loads(corpus.with_name(corpus.name.replace("_corpus", "")).read_bytes())
    questions = {
        row["question"]: {
            (each["title"], each["paragraph_text"])
            for each in row["paragraphs"]
            if each["is_supporting"]
        }
        for row in rows
    }
    passages = [(row["title"], row["text"]) for row in json.loads(corpus.read_bytes())]
    return passages, questions


def write(passages, folder):
    """One Markdown file for each passage. Returns the passages by URL."""
    folder.mkdir(exist_ok=True)
    by_url = {}
    for number, (title, text) in enumerate(passages):
        path = folder.resolve() / f"{number:05}.md"
        path.write_text(f"# {title}\n\n{text}\n", encoding="utf-8")
        by_url[path.as_uri()] = (title, text)
    return by_url


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sketched", action="store_true", help="treat the folder as a large one")
    arguments = parser.parse_args()
    passages, questions = load(arguments.data)

    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CITEWELL_HOME"] = str(Path(scratch) / "home")
        from citewell import Researcher
        from citewell.ranking import ranker

        if arguments.sketched:
            ranker.SKETCHED_ABOVE = 0
        folder = Path(scratch) / "passages"
        by_url = write(passages, folder)
        researcher = Researcher(docs=[folder], model="none")
        start = time.perf_counter()
        researcher.search("index the folder", limit=LIMIT)
        print(f"Indexed {len(passages)} passages in {time.perf_counter() - start:.1f} s")

        recalls = defaultdict(list)
        start, cpu = time.perf_counter(), time.process_time()
        for question, supporting in questions.items():
            found = {by_url[passage.url] for passage in researcher.search(question, limit=LIMIT)}
            recalls[len(supporting)].append(100 * len(found & supporting) / len(supporting))
        wall, cpu = time.perf_counter() - start, time.process_time() - cpu

    every = [recall for group in recalls.values() for recall in group]
    error = statistics.stdev(every) / len(every) ** 0.5
    print(f"Recall@{LIMIT}: {statistics.mean(every):.1f} (standard error {error:.1f})")
    for hops, group in sorted(recalls.items()):
        print(f"  {hops} hops, {len(group)} questions: {statistics.mean(group):.1f}")
    print(f"A query: {wall / len(every):.2f} s, {cpu / len(every):.2f} CPU-seconds")


if __name__ == "__main__":
    main()
