"""Whole runs on multi-hop questions, with any model.

    python benchmarks/end_to_end.py --data FOLDER [--model NAME] [--questions N] [--max-tokens N]

FOLDER is as for retrieval.py. A question counts as answered if its answer, or an alias of it,
stands in a supported statement. For a digest that means only that a quotation holds the answer.
"""

import argparse
import json
import os
import re
import tempfile
import time
from pathlib import Path
from statistics import mean

import retrieval


def words(text: str) -> str:
    kept = [word for word in re.findall(r"\w+", text.lower()) if word not in ("a", "an", "the")]
    return f" {' '.join(kept)} "


def answers(data: Path) -> dict[str, list[str]]:
    [corpus] = [*data.glob("*_corpus.json"), *data.glob("retrieval/*_corpus.json")]
    rows = json.loads(corpus.with_name(corpus.name.replace("_corpus", "")).read_bytes())
    return {row["question"]: [row["answer"], *row.get("answer_aliases", [])] for row in rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", default="none")
    parser.add_argument("--depth")
    parser.add_argument("--questions", type=int, help="only the first N")
    parser.add_argument("--max-tokens", type=int)
    parser.add_argument("--reports", type=Path, help="a folder to save the reports in")
    arguments = parser.parse_args()
    passages, questions = retrieval.load(arguments.data)
    right = answers(arguments.data)

    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CITEWELL_HOME"] = str(Path(scratch) / "home")
        from citewell import Researcher

        by_url = retrieval.write(passages, Path(scratch) / "passages")
        researcher = Researcher(docs=[Path(scratch) / "passages"], model=arguments.model)
        researcher.search("index the folder")
        rows, verdicts = [], []
        for question, supporting in list(questions.items())[: arguments.questions]:
            began = time.perf_counter()
            report = researcher.ask(
                question, depth=arguments.depth, max_tokens=arguments.max_tokens
            )
            said = words(" ".join(s.text for s in report.statements if s.verdict == "supported"))
            cited = {by_url[source.url] for source in report.sources}
            verdicts += [s.verdict for s in report.statements if s.verdict != "uncited"]
            rows.append(
                {
                    "answered, %": 100 * any(words(answer) in said for answer in right[question]),
                    "supporting passages cited, %": 100 * len(cited & supporting) / len(supporting),
                    "without a report, %": 100 * (report.status not in ("done", "partial")),
                    "tokens": report.usage.input_tokens + report.usage.output_tokens,
                    "seconds": time.perf_counter() - began,
                }
            )
            if arguments.reports:
                arguments.reports.mkdir(exist_ok=True)
                (arguments.reports / f"{len(rows):03}.md").write_text(report.markdown, "utf-8")

    print(f"{arguments.model}, means over {len(rows)} questions")
    for name in rows[0]:
        print(f"  {name}: {mean(row[name] for row in rows):,.1f}")
    print(f"  supported statements: {verdicts.count('supported')} of {len(verdicts)}")


if __name__ == "__main__":
    main()
