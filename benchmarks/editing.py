"""Seconds until an edit is checked, and until a page of a PDF is there, in a running server.

    PYTHONPATH=tests python benchmarks/editing.py --docs PDFS [--pictures FOLDER]

PDFS is a folder of company filings. A report is made of their longest sentences with a figure, and
of cells. Each edit rewords one, so that the local model has to read it. There is no judge.
"""

import argparse
import os
import random
import re
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from standins import reports
from standins.deployment import Process

from citewell import Researcher
from citewell.domain.drafts import Part, Span
from citewell.reading.sentences import spans
from citewell.report.building import with_body
from citewell.report.citations import Citations
from citewell.store.runs import Store

FILES, EACH = 5, 10


def sentences(document, chance):
    found = [
        (block.start + start, block.start + end)
        for block in document.blocks
        if block.kind == "paragraph"
        for start, end in spans(document.text[block.start : block.end])
        if 120 < end - start < 260 and re.search(r"\d%", document.text[block.start :][start:end])
    ]
    cells = [(cell.start, cell.end) for cell in document.cells if cell.box and cell.number]
    for start, end in chance.sample(found, min(EACH, len(found))) + chance.sample(cells, 2):
        yield reports.said(document.text[start:end], Span(document.url, start, end))


def timed(request, *arguments, **keywords):
    began = time.perf_counter()
    answer = request(*arguments, **keywords)
    answer.raise_for_status()
    return time.perf_counter() - began, answer


def tell(what, seconds):
    first, *rest = seconds
    print(f"{what}: first {first:.2f} s; then median {median(rest):.2f} s, most {max(rest):.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--docs", type=Path, required=True)
    parser.add_argument("--pictures", type=Path)
    arguments, chance = parser.parse_args(), random.Random(17)
    files = chance.sample(sorted(arguments.docs.glob("*10K.pdf")), FILES)
    with tempfile.TemporaryDirectory() as home:
        os.environ["CITEWELL_HOME"] = home
        documents = {d.url: d for d in map(Researcher(model="none").read, files)}
        parts = [
            Part(kind="paragraph", sentences=[*sentences(d, chance)]) for d in documents.values()
        ]
        with closing(Store(Path(home))) as store:
            written = with_body(reports.BLANK, parts, Citations(documents))
            report = reports.stored(store, written, documents)
        path, pages, edits, found = f"/api/research/{report.id}", [], [], 0
        serve = ("serve", "--port", 0, "--docs", Path(__file__).parent / "data", "--model", "none")
        with Process(*serve, env=dict(os.environ)) as server, server.client() as client:
            for statement in report.statements:
                [quote] = statement.quotes
                page = f"{path}/sources/{quote.source}/pages/{quote.page}"
                seconds, answer = timed(
                    client.get, page, params={"start": quote.start, "end": quote.end}
                )
                pages.append(seconds)
                found += "X-Highlight" in answer.headers
                if arguments.pictures:
                    (arguments.pictures / f"{statement.id}.png").write_bytes(answer.content)
            for statement in chance.sample([s for s in report.statements if len(s.text) > 120], 20):
                body = {"statement": statement.id, "text": f"As reported, {statement.text}"}
                edits.append(timed(client.post, f"{path}/edits", json=body)[0])
    tell("A page (goal 1 s)", pages)
    print(f"Highlighted: {found} of {len(pages)}")
    tell("An edit (goal 2 s)", edits)


if __name__ == "__main__":
    main()
