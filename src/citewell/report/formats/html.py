"""One HTML file that needs nothing else, and still opens each statement's proof."""

import hashlib
from base64 import b64encode
from collections.abc import Mapping

from markupsafe import Markup
from pydantic_core import to_jsonable_python

from citewell.domain.documents import Document
from citewell.domain.report import Report
from citewell.report.formats.layout import Layout
from citewell.report.formats.view import STATIC, templates, view

CONTEXT_CHARACTERS = 300  # of the source, on each side of a quote
_IMPORT = 'import { liveTable } from "./table.js";'
_START = 'mount(document.querySelector("main"), JSON.parse(document.getElementById("data").text));'


def as_html(report: Report, documents: Mapping[str, Document], layout: Layout) -> bytes:
    html, data = view(report, layout.charts)
    data["around"] = {}
    for quote in (quote for statement in data["statements"] for quote in statement.quotes):
        start, end = quote.start, quote.end
        text = documents[report.sources[quote.source - 1].url].text
        before = text[max(start - CONTEXT_CHARACTERS, 0) : start]
        after = text[end : end + CONTEXT_CHARACTERS]
        data["around"][f"{quote.source} {start} {end}"] = [
            "…" * (start > len(before)) + before,
            after + "…" * (end + len(after) < len(text)),
        ]
    style = (STATIC / "report.css").read_text("utf-8")
    table, proof = ((STATIC / name).read_text("utf-8") for name in ("table.js", "report.js"))
    script = proof.replace(_IMPORT, table) + _START
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}"
    page = templates.get_template("page.html").render(
        report=report,
        body=Markup(html),
        data=to_jsonable_python(data),
        style=Markup(style),
        script=Markup(script),
        policy=f"{policy}; base-uri 'none'; form-action 'none'",
    )
    return page.encode()


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
