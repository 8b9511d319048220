"""Whether a refresh flags what matters in a changed source, and nothing else.

    python benchmarks/refresh.py --additions held_out_3 [--model NAME]
    python benchmarks/refresh.py --docs PYTHON_HTML

With --additions, each document of data/refresh_additions.json is asked about with no language
model. It then gains one correction or update, or one harmless addition, and the report is
refreshed with --model. docs/benchmarks.md says which sets were used to make the rules.

With --docs, each page is saved as text and asked about, so that a digest quotes the sentence which
holds the first fragment. The fragment is then replaced by the second or the third.

The documents, additions and edits are model-written and model-labelled.
"""

import argparse
import json
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from citewell import Researcher
from citewell.jobs.refresh.summary import altered
from citewell.reading.sentences import spans

ADDITIONS = Path(__file__).parent / "data" / "refresh_additions.json"
# The page; a fragment of it; an edit of fact; an edit of wording or layout.
EDITS = """
faq/general | the 1989 Christmas | the 1991 Christmas | the 1989 Xmas
library/pickle | is free to implement its own | is not free to implement its own | may build its own
library/gc | into three generations | into four generations | into 3 generations
library/random | one at a time or with the | only with the | singly, or by using the
library/uuid | is a fully qualified domain name | is a postal address | is a fully-qualified domain name
library/hashlib | up to 64 bytes for BLAKE2b | up to 96 bytes for BLAKE2b | of at most 64 bytes for BLAKE2b
library/sqlite3 | True if the string statement | False if the string statement | True when the string statement
library/zipfile | based on its magic number | based on its extension | judging by its magic number
library/time | %Z is now deprecated | %Z is now recommended | %Z has been deprecated
library/decimal | to a greater precision than | to a lower precision than | with more precision than
library/secrets | need to have sufficient randomness | need no randomness | must have enough randomness
library/heapq | the n largest elements from | the n smallest elements from | the n biggest items from
library/smtplib | tries ESMTP EHLO first | tries ESMTP EHLO last | first tries ESMTP EHLO
library/tempfile | that did not exist at the time | that existed at the time | that didn't exist when
library/bisect | without having to sort the list | by sorting the list | with no need to sort the list
library/gzip | this attribute, as an integer | this attribute, as a string | this attribute (as an integer)
library/queue | Prior to 3.0 on POSIX | Prior to 3.6 on POSIX | Before 3.0 on POSIX
library/statistics | A read-only property for the standard | A writable property for the standard | A property, read-only, for the standard
library/base64 | one or more lines of base64 | exactly one line of base64 | at least one line of base64
library/csv | is False and no escapechar is set, | is True and no escapechar is set, | is False and\\nno escapechar is set,
"""  # noqa: E501


def flagged(file: Path, text: str, old: str, new: str) -> bool:
    file.write_text(text)
    at = text.index(old)
    line = text.rfind("\n", 0, at) + 1
    start, end = next(s for s in spans(text[line:][:2000]) if line + s[1] > at)
    researcher = Researcher(docs=[file], model="none")
    report = researcher.ask(text[line + start : line + end])
    if not any(old in statement.text for statement in report.statements):
        print(f"not quoted, so the edit cannot be seen: {old}")
    file.write_text(text.replace(old, new.replace("\\n", "\n")))
    return bool(altered(researcher.refresh(report.id).changes))


def edits(docs: Path, folder: Path) -> None:
    rows = [line.split(" | ") for line in EDITS.strip().splitlines()]
    facts = alarms = 0
    for page, old, fact, wording in rows:
        text = Researcher().read(docs / f"{page}.html").text
        file = folder / f"{Path(page).name}.txt"
        caught, alarm = flagged(file, text, old, fact), flagged(file, text, old, wording)
        facts, alarms = facts + caught, alarms + alarm
        if alarm:
            print(f"false alarm: {wording}")
        if not caught:
            print(f"missed: {fact}")
    print(f"edits of fact flagged: {facts} of {len(rows)}; false alarms: {alarms} of {len(rows)}")


def after_additions(document: dict[str, Any], file: Path, model: str) -> list[tuple[str, bool]]:
    """For each addition, its label and whether it was flagged."""
    paragraphs = [f"# {document['title']}", *document["text"]]
    file.write_text("\n\n".join(paragraphs))
    report = Researcher(docs=[file], model="none").ask(document["question"])
    outcomes = []
    for label in ("changes", "harmless"):
        for at, addition in enumerate(document[label]):
            # In turn at the end, and under the title.
            place = 1 if at % 2 else len(paragraphs)
            file.write_text("\n\n".join([*paragraphs[:place], addition, *paragraphs[place:]]))
            new = Researcher(model=model).refresh(report.id)
            if new.status != "done" or new.problems:
                print(f"{new.status}, {[problem.message for problem in new.problems]}: {addition}")
            is_flagged = bool(altered(new.changes))
            if is_flagged != (label == "changes"):
                print(f"{'false alarm' if is_flagged else 'missed'}: {addition}")
            outcomes.append((label, is_flagged))
    return outcomes


def additions(name: str, model: str, folder: Path) -> None:
    documents = json.loads(ADDITIONS.read_text("utf-8"))[name]
    files = [folder / f"{number}.md" for number in range(len(documents))]
    with ThreadPoolExecutor(1 if model == "none" else len(documents)) as threads:
        each = threads.map(after_additions, documents, files, [model] * len(files))
        outcomes = [outcome for own in each for outcome in own]
    for label, words in (
        ("changes", "corrections or updates flagged"),
        ("harmless", "false alarms"),
    ):
        own = [is_flagged for other, is_flagged in outcomes if other == label]
        print(f"{words}: {sum(own)} of {len(own)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--docs", type=Path)
    which.add_argument("--additions", choices=list(json.loads(ADDITIONS.read_text("utf-8"))))
    parser.add_argument("--model", default="none")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CITEWELL_HOME"] = f"{folder}/home"
        if given.docs:
            edits(given.docs, Path(folder))
        else:
            additions(given.additions, given.model, Path(folder))


if __name__ == "__main__":
    main()
