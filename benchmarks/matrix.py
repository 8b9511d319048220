"""Whether a matrix is right, and how its cost grows.

    python benchmarks/matrix.py filings --data FOLDER --model NAME [-o FILE]
    python benchmarks/matrix.py peps --data FOLDER --model NAME [-o FILE]
    python benchmarks/matrix.py scale --docs POSTGRES_HTML

FOLDER has filings/pdfs, from patronus-ai/financebench, and peps, from python/peps. The filings'
figures below are model-labelled, from the PDFs as pdftotext gives them. A PEP's header is its own
key. `scale` uses a scripted model, so it shows overhead and not quality; it needs a POSIX system.
"""

import argparse
import json
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import unquote

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

# In millions of dollars: revenue, net income attributable, operating cash flow, capex.
FILINGS = {
    "ACTIVISIONBLIZZARD_2019": (6489, 1503, 1831, 116),
    "ADOBE_2022": (17606, 4756, 7838, 442),
    "AMD_2015": (3991, -660, -226, 96),
    "BESTBUY_2023": (46298, 1419, 1824, 930),
    "BOEING_2022": (66608, -4935, 3512, 1222),
    "COCACOLA_2017": (35410, 1248, 6995, 1675),
    "CVSHEALTH_2022": (322467, 4149, 16177, 2727),
    "MGMRESORTS_2022": (13127.485, 1473.093, 1756.462, 765.067),
    "VERIZON_2022": (136835, 21256, 37141, 23087),
    "WALMART_2020": (523964, 14881, 25255, 10705),
}
FIGURES = ["total revenue", "net income attributable to the company", "operating cash flow"]
FIGURES += ["capex (USD, millions)", "net margin", "free cash flow"]
FIELDS = {"status": "Status", "Python version": "Python-Version"}
TOPICS = ["purpose", "exceptions raised", "version added", "an example", "limitations"]


def table(question, columns, folder, model, *more):
    """The report, the seconds and the peak memory in MB of a whole process."""
    command = [sys.executable, "-m", "citewell", "table", question, "--per-document", "--json"]
    command += ["--docs", str(folder), "--model", model, *(f"--column={c}" for c in columns), *more]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        report = json.load(process.stdout)
        peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
    return report, time.perf_counter() - start, peak


def tokens(report):
    return report["usage"]["input_tokens"] + report["usage"]["output_tokens"]


def by_file(report):
    for row in report["table"]["rows"]:
        url = report["sources"][row["statement"]["quotes"][0]["source"] - 1]["url"]
        yield Path(unquote(url)).name, row


def outcome(cells, is_right):
    marked = len(cells) > 1 or any(c["statement"]["verdict"] != "supported" for c in cells)
    if not cells:
        return "blank"
    right = all(is_right(cell["value"]) for cell in cells)
    return f"{'right' if right else 'wrong'}{', marked' if marked else ''}"


def tell(outcomes, report):
    for place, found in outcomes.items():
        if found != "right":
            print(f"  {place}: {found}")
    kinds = list(outcomes.values())
    print({kind: kinds.count(kind) for kind in sorted(set(kinds))})
    cells = len(report["table"]["rows"]) * len(report["table"]["columns"])
    print(f"{report['usage']['model_calls']} calls, {tokens(report) / cells:.0f} tokens a cell")


def filings(options, scratch):
    for name in FILINGS:
        shutil.copy(options.data / "filings" / "pdfs" / f"{name}_10K.pdf", scratch)
    columns = [f"{name}:number" for name in FIGURES]
    question = "Compare these annual reports on their own fiscal year's results."
    report, *_ = table(question, columns, scratch, options.model, *options.more)
    outcomes = {}
    for file, row in by_file(report):
        revenue, income, cash, capex = (v * 1e6 for v in FILINGS[file.removesuffix("_10K.pdf")])
        key = revenue, income, cash, capex, 100 * income / revenue, cash - capex
        for name, right in zip(FIGURES, key, strict=True):
            outcomes[file, name] = outcome(
                row["cells"][name],
                lambda value, right=right: math.isclose(value, right, rel_tol=1e-4, abs_tol=0.051),
            )
    tell(outcomes, report)


def peps(options, scratch):
    columns = [*FIELDS, "what it proposes"]
    folder = options.data / "peps"
    report, *_ = table("What does each PEP do?", columns, folder, options.model, *options.more)
    outcomes, summaries = {}, 0
    for file, row in by_file(report):
        header = (folder / file).read_text("utf-8").partition("\n\n")[0]
        for name, label in FIELDS.items():
            key = "".join(re.findall(rf"(?m)^{label}: *(.*)", header)).strip()
            found = outcome(row["cells"][name], lambda value, key=key: value == key)
            outcomes[file, name] = "right" if found == "blank" and not key else found
        summaries += outcome(row["cells"][columns[-1]], bool) == "right"
    tell(outcomes, report)
    print(f"Rows with a supported summary: {summaries} of {len(report['table']['rows'])}")


def scripted(call):
    if "columns" in call.fields:
        return {"columns": [{"name": name, "search": name} for name in TOPICS]}
    if "verdicts" in call.fields:
        asked = re.findall(r"(?m)^(\d+)\. Statement", call.text)
        return {"verdicts": [{"number": int(n), "verdict": "supported"} for n in asked]}
    passages = [*call.evidence.items()] * len(TOPICS)
    cells = [
        {"column": name, "value": " ".join(text.split()[:12]), "evidence": [label]}
        for name, (label, text) in zip(TOPICS, passages, strict=False)
    ]
    return {"cells": cells}


def scale(options, scratch):
    from standins.models import Model
    from standins.server import Server

    # The middle 500 by size, of which every tenth is a fair sample.
    pages = sorted(options.docs.rglob("*.html"), key=lambda page: page.stat().st_size)
    pages = pages[len(pages) // 2 - 250 :][:500]
    model, found = Model(scripted), []
    with Server(model) as server:
        os.environ |= {"OPENAI_API_KEY": model.key, "OPENAI_BASE_URL": f"{server.url}/v1"}
        for some in (pages[5::10], pages):
            (folder := scratch / str(len(some))).mkdir()
            os.environ["CITEWELL_HOME"] = str(scratch / f"home{len(some)}")
            for number, page in enumerate(some):
                shutil.copy(page, folder / f"{number}.html")
            report, seconds, peak = table("What is in each?", TOPICS, folder, "openai:gpt-4.1")
            found.append((seconds, tokens(report)))
            rows = len(report["table"]["rows"])
            print(f"{rows} rows: {seconds:.0f} s, {tokens(report):,} tokens, {peak:.0f} MB")
    print(f"Time {found[1][0] / found[0][0]:.1f}x, tokens {found[1][1] / found[0][1]:.1f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("trial", choices=["filings", "peps", "scale"])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--docs", type=Path)
    parser.add_argument("--model", default="none")
    options, more = parser.parse_known_args()
    options.more = more
    with tempfile.TemporaryDirectory() as scratch:
        {"filings": filings, "peps": peps, "scale": scale}[options.trial](options, Path(scratch))


if __name__ == "__main__":
    main()
