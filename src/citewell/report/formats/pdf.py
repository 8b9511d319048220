"""A report as a PDF. `report.typ` does the layout, and gets all text as JSON data."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typst

from citewell.domain import body
from citewell.domain.body import Element, Line, Run
from citewell.domain.documents import now
from citewell.domain.errors import CitewellError
from citewell.domain.report import Report
from citewell.report.formats import pages
from citewell.report.formats.chart_picture import WIDTH_MM, installed_fonts, png
from citewell.report.formats.charts import Chart
from citewell.report.formats.citing import printed
from citewell.report.formats.layout import Layout

# Links on citations and tags for screen readers take several times as long as a table's layout.
LONG_TABLE_ROWS = 300
DEEPEST = 6  # of lists and quotations inside one another; deeper ones are not indented further
LONGEST_WORD = 70
SHOWN_SIGNS = 5

_NO_GLYPH = re.compile(r'the text [`"]+(.+?)[`"]+ could not be displayed')
_ESCAPED = re.compile(r"\\u\{([0-9a-f]+)\}")
_CJK = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH", "BOPOMOFO")


def as_pdf(report: Report, layout: Layout) -> bytes:
    return typeset(report, installed_fonts(), layout)


def typeset(report: Report, fonts: typst.Fonts, layout: Layout) -> bytes:
    """A symbol that no font has is written as its name. A letter that none has is an error."""
    blocks, notes, appendix, charts = printed(report, layout)
    writer = _Writer(pages.is_landscape(report), charts)
    content = {
        "title": pages.title_of(report),
        "byline": pages.byline(report),
        "language": pages.language(report),
        "landscape": writer.landscape,
        "blocks": list(writer.blocks(blocks)),
        "appendix": list(writer.blocks(appendix)),
        "notes": [_line(note, LONGEST_WORD) for note in notes],
    }
    data = json.dumps(content, ensure_ascii=False)
    tagged = sum(len(b.rows) for b in body.walk(blocks) if b.kind == "table") <= LONG_TABLE_ROWS
    while True:
        try:
            return _compile(data, fonts, tagged, writer.pictures)
        except typst.TypstError as error:
            missing = _missing_signs(error.diagnostic) & set(data)
            if not missing:
                raise CitewellError(f"The PDF could not be made: {error.message}.") from None
        if letters := sorted(sign for sign in missing if _is_writing(sign)):
            raise CitewellError(_font_advice(letters))
        data = data.translate({ord(sign): _spelled_out(sign) for sign in missing})


def _compile(data: str, fonts: typst.Fonts, tagged: bool, pictures: Sequence[bytes]) -> bytes:
    template = files(__package__).joinpath("report.typ").read_bytes()
    with TemporaryDirectory() as folder:
        for number, picture in enumerate(pictures, 1):
            Path(folder, f"{number}.png").write_bytes(picture)
        compiler = typst.Compiler(template, folder, fonts, sys_inputs={"report": data})
        # Typst draws a box for a missing glyph, except in PDF/A, where that is an error.
        made = compiler.compile(
            format="pdf", pdf_standards="a-2b", pdf_tags=tagged, timestamp=now()
        )
    assert isinstance(made, bytes)
    return made


def _missing_signs(diagnostic: str) -> set[str]:
    texts = "".join(_NO_GLYPH.findall(diagnostic))
    signs = _ESCAPED.sub(lambda code: chr(int(code[1], 16)), texts)
    return {sign for sign in signs if not sign.isascii()}


def _is_writing(sign: str) -> bool:
    styled = unicodedata.normalize("NFKC", sign).isascii()
    return unicodedata.category(sign)[0] == "L" and not styled


def _spelled_out(sign: str) -> str:
    if (usual := unicodedata.normalize("NFKC", sign)).isascii():
        return json.dumps(usual)[1:-1]
    if unicodedata.category(sign) in ("Cf", "Mn", "Me"):  # these only modify a symbol
        return ""
    return f"[{unicodedata.name(sign, '').lower() or f'U+{ord(sign):04X}'}]"


def _font_advice(letters: Sequence[str]) -> str:
    firsts = (unicodedata.name(sign, "unknown").split()[0].partition("-")[0] for sign in letters)
    scripts = sorted({"CJK" if word in _CJK else word.title() for word in firsts})
    names = ", ".join("Chinese, Japanese or Korean" if s == "CJK" else s for s in scripts)
    fonts = ", ".join(f"Noto Sans {script}" for script in scripts)
    packages = " ".join(sorted({f"fonts-noto-{'cjk' if s == 'CJK' else 'core'}" for s in scripts}))
    return (
        f"No installed font has the {names} characters in this report "
        f"({' '.join(letters[:SHOWN_SIGNS])}). Install {fonts} (on Debian: apt install {packages}),"
        " or save as .docx or .html."
    )


class _Writer:
    def __init__(self, landscape: bool, charts: Mapping[int, list[Chart]]) -> None:
        self.landscape = landscape
        self.pictures: list[bytes] = []
        self._drawn = charts

    def blocks(
        self, blocks: Sequence[Element], depth: int = 0, sources: bool = False
    ) -> Iterator[Any]:
        def within(inner: Sequence[Element]) -> list[Any]:
            return list(self.blocks(inner, depth + 1))

        for block in blocks:
            match block:
                case body.Section():
                    yield _text("heading", block.heading) | {"level": block.level}
                    yield from self.blocks(block.blocks, depth, block.role == "sources")
                case body.Paragraph():
                    kind = "reference" if sources else "paragraph"
                    yield _text(kind, block.runs) | {"leads": pages.leads_in(block)}
                case body.Code():
                    yield _text("code", [Run(block.text.expandtabs(4), "code")]) | {"rtl": False}
                case body.Grid():
                    yield from self._tables(block, depth)
                    yield from self._charts(block)
                case body.Items() if depth < DEEPEST:
                    addresses = map(pages.address, block.items if sources else [])
                    yield _text("sources" if sources else "list", []) | {
                        "start": block.start,
                        "items": [within(pages.item_blocks(item)) for item in block.items],
                        "addresses": [run and _line([run], LONGEST_WORD) for run in addresses],
                    }
                case body.Quotation() if depth < DEEPEST:
                    yield _text("quote", []) | {"items": [within(block.blocks)]}
                case body.Rule():
                    yield _text("rule", [])
                case _:
                    yield from self.blocks(body.children(block), depth)

    def _tables(self, grid: body.Grid, depth: int) -> Iterator[Any]:
        for piece in pages.pieces(grid, self.landscape):
            shown = _unlinked if len(piece.rows) > LONG_TABLE_ROWS else list
            cells = [_line(shown(c), pages.LONGEST_WORD) for row in piece.rows for c in row]
            turned = not depth and piece.landscape and not self.landscape
            yield {"kind": "table", "shares": piece.shares, "cells": cells, "turned": turned}

    def _charts(self, grid: body.Grid) -> Iterator[Any]:
        for chart in self._drawn[id(grid)]:
            self.pictures.append(png(chart))
            file, alt = f"{len(self.pictures)}.png", pages.clean(chart.description)
            yield _text("chart", []) | {"file": file, "alt": alt, "width": WIDTH_MM}


def _text(kind: str, runs: Line) -> dict[str, Any]:
    return {"kind": kind, "line": _line(runs, LONGEST_WORD), "rtl": pages.is_right_to_left(runs)}


def _unlinked(runs: Line) -> Line:
    return [Run(run.text, "citation") if _is_link(run) else run for run in runs]


def _is_link(run: Run) -> bool:
    return run.style == "citation" and run.target.isdecimal()


def _line(runs: Line, longest: int) -> list[Sequence[str]]:
    """Plain text is a bare string, which is quicker to lay out."""
    unbroken = _unbroken(longest)
    broken = (
        run._replace(text=unbroken.sub("\\g<0>\u200b", run.text))
        if len(run.text) > longest
        else run
        for run in map(pages.printed, runs)
    )
    return [run[:3] if run.style or run.target else run.text for run in broken]


@cache
def _unbroken(length: int) -> re.Pattern[str]:
    """A stretch in which no line can break, and that would run over the edge."""
    return re.compile(rf"[!-,.0-~]{{{length}}}(?=[!-,.0-~])")
