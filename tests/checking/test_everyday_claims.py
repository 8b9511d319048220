"""Claims that a checker of words alone gets wrong, in a report that `check` reads."""

import pytest

from citewell import Researcher


def filing(name, latest, before):
    return f"""<html><head><title>{name} Annual Report 2031</title></head><body>
<h1>{name}</h1><p>Annual report for the fiscal year ended June 30, 2031</p>
<h2>Income statements</h2><p>(In millions)</p>
<table><tr><th>Year Ended June 30,</th><th>2031</th><th>2030</th></tr>
<tr><td>Revenue</td><td>$ {latest}</td><td>$ {before}</td></tr>
<tr><td>Net income</td><td>$ 72,361</td><td>$ 72,738</td></tr></table></body></html>"""


FILES = {
    "orle.html": filing("Orle Corporation", "211,915", "198,270").replace(
        "</table>", "</table><p>Our revenue grew 7% in 2031.</p>"
    ),
    "brava.html": filing("Brava Inc.", "176,060", "157,850"),
    "units.txt": "Our segments are Coastal Turbines (OCT) and Services.\n\nThe year was mild.\n\n"
    "OCT revenues increased by $640 million, driven by higher deliveries.",
    "news.txt": "The mill cost 500 million yen. The beacon draws 5 mW. The log file holds 100 Mb."
    "\n\nPolice are asking whether Tom Hale forged the will. Kestrel plans to release a smaller "
    "turbine. The share of wind power rose to 35% last year.\n\nThe margin fell from 14% in 2030 "
    "to 11% in 2031. Rows that are written during the copy are lost.",
}
CASES = [
    ("Orle's net income was $72,361 million in 2031.", "orle.html", "supported"),
    ("Orle's net income was $72.4 billion in 2031.", "orle.html", "supported"),
    ("Orle's net income was $72,361 in 2031.", "orle.html", "contradicted"),
    ("Orle's net income was $72,738 million in 2031.", "orle.html", "contradicted"),
    ("Orle's net income was $211,915 million in 2031.", "orle.html", "contradicted"),
    ("Brava's revenue grew 11.5% in 2031.", "brava.html orle.html", "supported"),
    ("Brava's revenue rose 11.5% in 2031.", "orle.html", "unsupported"),
    ("Coastal Turbines revenues rose by $640 million on deliveries.", "units.txt", "supported"),
    ("The mill cost 500 million yuan.", "news.txt", "contradicted"),
    ("The beacon draws 5 MW.", "news.txt", "contradicted"),
    ("The log file holds 100 MB.", "news.txt", "contradicted"),
    ("Tom Hale forged the will.", "news.txt", "unsupported partial"),
    ("Kestrel released a smaller turbine.", "news.txt", "unsupported partial"),
    ("The share of wind power rose by 35% last year.", "news.txt", "unsupported"),
    ("The margin fell from 14% in 2030 to 11% in 2031.", "news.txt", "supported"),
    ("No, the margin is not improving.", "", "uncited"),
    ("Stop all writers.", "", "uncited"),
    ("The company could not repay its bondholders and was liquidated.", "", "unsupported"),
]


@pytest.fixture
def report(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    numbers = {name: number for number, name in enumerate(FILES, 1)}
    body = [
        f"{claim[:-1]} {''.join(f'[{numbers[name]}]' for name in cited.split())}".strip() + "."
        for claim, cited, _ in CASES
    ]
    sources = [f"[{number}] {name}" for name, number in numbers.items()]
    path = tmp_path / "report.md"
    path.write_text("\n\n".join([*body, "## References", *sources]), encoding="utf-8")
    return Researcher(docs=[tmp_path], model="none").check(path, offline=True)


def test_each_gets_the_verdict_that_a_careful_reader_would_give(report):
    found = {statement.text: statement for statement in report.statements}
    wrong = [
        (claim, found[claim].verdict, found[claim].reason)
        for claim, _, verdicts in CASES
        if found[claim].verdict not in verdicts.split()
    ]
    assert not wrong
    assert found["Brava's revenue grew 11.5% in 2031."].kind == "calculation"
