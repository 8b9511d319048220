"""How many errors `citewell check` names in an analyst's memo, and how many sound statements.

    python benchmarks/memo.py --data FOLDER [--model MODEL] [--memo FILE] [--show]

FOLDER, or its `filings` sub-folder, holds pdfs/ as patronus-ai/financebench gives them. The memo,
data/memo.md, cites by author and year. A model wrote it and planted its errors, so it is
model-labelled. `--memo` takes the same text in another format.
"""

import argparse
from pathlib import Path

from citewell import Researcher
from citewell.report.citations import DOUBTS

# Words that only the wrong statement has, and what is wrong with it.
PLANTED = {
    "$1,975 million": "transposed digits",
    "online revenue rose": "the wrong direction",
    "Samsung, Dell": "a wrong name",
    "11.8 million shares": "the wrong page",
    "$440 billion": "a wrong figure in a heading",
    "net loss of $4.3 billion": "last year's figure",
    "$57.0 million": "the wrong scale",
    "private equity": "an invented event",
    "narrow-body jets": "an invented reference",
    "79,474": "last year's figure in a table",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", default="none")
    parser.add_argument("--memo", type=Path, default=Path(__file__).parent / "data" / "memo.md")
    parser.add_argument("--show", action="store_true", help="print the sound statements too")
    given = parser.parse_args()
    folder = given.data / "filings" if (given.data / "filings").is_dir() else given.data
    report = Researcher([folder / "pdfs"], model=given.model).check(given.memo, offline=True)

    named, false_doubts, sound = set(), 0, 0
    for statement in report.statements:
        error = next((kind for words, kind in PLANTED.items() if words in statement.text), None)
        doubted = statement.verdict in DOUBTS
        if error:
            named |= {error} if doubted else set()
            outcome = f"{'named' if doubted else 'MISSED'} ({error})"
        else:
            sound, false_doubts = sound + 1, false_doubts + doubted
            outcome = "FALSE DOUBT" if doubted else "sound"
        if error or doubted or given.show:
            print(f"{outcome}: {statement.text}\n    {statement.verdict}: {statement.reason}")
    for problem in report.problems:
        print(f"problem: {problem.message}")
    print(f"Errors named: {len(named)} of {len(PLANTED)}")
    print(f"False doubts: {false_doubts} of {sound} sound statements")


if __name__ == "__main__":
    main()
