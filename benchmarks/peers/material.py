"""The pages that both agents read: Python's documentation, with MuSiQue's paragraphs planted."""

import json
import re
from html import escape
from pathlib import Path
from random import Random
from typing import NamedTuple

from lxml import html as lxml_html

WORDS = 3000
SUB_QUESTIONS = 3


class Trial(NamedTuple):
    questions: list[str]
    pages: list[list[str]]  # the HTML that each sub-question leads to
    needed: list[str]  # the supporting paragraphs

    @property
    def question(self):
        return " ".join(self.questions)


def _body(file):
    found = lxml_html.fromstring(file.read_bytes()).xpath('//div[@role="main"]')
    return found[0] if found else lxml_html.fromstring("<p></p>")


def _files(docs):
    return [file for file in sorted(docs.glob("*/*.html")) if not file.parent.name.startswith("_")]


def real_pages(docs: Path) -> list[str]:
    """The 30 whole pages, markup and all, whose length is nearest to 3,000 words."""
    lengths = {file: len(_body(file).text_content().split()) for file in _files(docs)}
    nearest = sorted(lengths, key=lambda file: abs(lengths[file] - WORDS))[:30]
    return [file.read_text("utf-8") for file in nearest]


def cut_pages(docs: Path, count: int) -> list[str]:
    """There are not 300 pages of that length, so these are paragraphs, 3,000 words at a time."""
    pages, held, words = [], [], 0
    for paragraph in (p for file in _files(docs) for p in _body(file).iter("p", "pre")):
        held.append(f"<p>{escape(' '.join(paragraph.text_content().split()))}</p>\n")
        words += len(held[-1].split())
        if words >= WORDS:
            head = f"<html><head><title>Part {len(pages)}</title></head><body>"
            pages.append(f'{head}<div role="main">{"".join(held)}</div></body></html>')
            held, words = [], 0
        if len(pages) == count:
            return pages
    raise SystemExit(f"{docs} has too little text for {count} pages.")


def trial(number: int, data: Path, pages: list[str]) -> Trial:
    """Each question's supporting paragraphs go in its first five pages, and its distractors in
    its first ten. Each gets its title as a heading, and stands between two of the page's own."""
    rows = json.loads((data / "retrieval" / "musique_train.json").read_bytes())
    rows, random = rows[SUB_QUESTIONS * number :][:SUB_QUESTIONS], Random(number)
    groups = [pages[start::SUB_QUESTIONS] for start in range(SUB_QUESTIONS)]
    needed = []
    for row, group in zip(rows, groups, strict=True):
        for paragraph in row["paragraphs"]:
            text, at = (
                paragraph["paragraph_text"],
                random.randrange(5 if paragraph["is_supporting"] else 10),
            )
            needed += [text] * paragraph["is_supporting"]
            page, main = group[at], group[at].index('role="main"')
            places = [m.start() for m in re.finditer(r"\n<p>", page) if m.start() > main]
            place = random.choice(places[: len(places) * 3 // 4])
            planted = (
                f"\n<h2>{escape(paragraph['title'])}</h2><p>{escape(text)}</p><h2>Continued</h2>"
            )
            group[at] = page[:place] + planted + page[place:]
    return Trial([row["question"] for row in rows], groups, needed)
