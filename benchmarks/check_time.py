"""How long `citewell check` takes, with no judge, for a capable model's report of 100 statements.

    python benchmarks/check_time.py --data DIR

The report is made of the longest drafts in DIR/drafts/drafts.jsonl, each passage being a file that
it cites by number. It is timed as a whole process. It needs a POSIX system.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from citewell.report.reply import read_draft

STATEMENTS = 100


def lay_out(drafts, folder):
    numbers, blocks, count = {}, [], 0
    for at, draft in enumerate(sorted(drafts, key=lambda each: -len(each["draft"]))):

        def cite(label, at=at, evidence=draft["evidence"]):
            if label[1] not in evidence:
                return ""
            number = numbers.setdefault((at, label[1]), len(numbers) + 1)
            passage = evidence[label[1]]
            (folder / f"{number}.md").write_text(f"# {passage['where']}\n\n{passage['text']}")
            return f"[{number}]"

        for block in draft["draft"].split("\n\n"):
            if count < STATEMENTS:
                parts = read_draft(block, {})
                count += sum(1 if part.kind == "row" else len(part.sentences) for part in parts)
                blocks.append(re.sub(r"\[(E\d+)\]", cite, block))
    references = "\n".join(f"{n}. [Source {n}]({n}.md)" for n in numbers.values())
    report = folder / "report.md"
    report.write_text("\n\n".join([*blocks, "## References", references]))
    return report


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--runner", default=f"{sys.executable} -m citewell", help="or a profiler")
    given = parser.parse_args()
    lines = (given.data / "drafts" / "drafts.jsonl").read_bytes().splitlines()
    with tempfile.TemporaryDirectory() as scratch:
        report = lay_out(map(json.loads, lines), Path(scratch))
        saved = Path(scratch, "checked.json")
        command = [*given.runner.split(), "check", report, "--model", "none", "-o", saved]
        env = os.environ | {"CITEWELL_HOME": f"{scratch}/home"}
        began = time.monotonic()
        process = subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL)
        usage = os.wait4(process.pid, 0)[2]
        seconds = time.monotonic() - began
        verdicts = [each["verdict"] for each in json.loads(saved.read_bytes())["statements"]]
    print({verdict: verdicts.count(verdict) for verdict in sorted(set(verdicts))})
    print(
        f"{len(verdicts)} statements in {seconds:.1f} s, with "
        f"{usage.ru_utime + usage.ru_stime:.1f} CPU-seconds and {usage.ru_maxrss / 1024:.0f} MB"
    )


if __name__ == "__main__":
    main()
