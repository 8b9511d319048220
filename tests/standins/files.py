"""Builders of small sample files."""

import textwrap
from typing import NamedTuple


class Text(NamedTuple):
    """One line on a PDF page of 612 by 792 points, placed from the bottom left corner."""

    text: str
    x: float = 72
    y: float = 700
    size: float = 10
    bold: bool = False


def column(text: str, x: float = 72, y: float = 700, width: int = 80) -> list[Text]:
    """Text set downward from `y`. Long lines wrap, and a blank line leaves a gap."""
    lines = [part for line in text.split("\n") for part in textwrap.wrap(line, width) or [""]]
    return [Text(line, x, y - 12 * row) for row, line in enumerate(lines) if line]


def pdf(pages: list[str | list[Text]], encrypted: bool = False, **metadata: str) -> bytes:
    """A PDF with these pages, in Windows-1252. An empty page is like a scanned one.

    `metadata` takes the PDF's own names, such as `Title` and `Author`.
    """
    font = "<< /Type /Font /Subtype /Type1 /BaseFont /{} /Encoding /WinAnsiEncoding >>"
    kids = " ".join(f"{6 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        font.format("Helvetica"),
        font.format("Helvetica-Bold"),
        "<< " + " ".join(f"/{name} {_string(value)}" for name, value in metadata.items()) + " >>",
    ]
    for page in pages:
        stream = "\n".join(
            f"BT /F{int(line.bold)} {line.size} Tf {line.x} {line.y} Td {_string(line.text)} Tj ET"
            for line in (column(page) if isinstance(page, str) else page)
        )
        objects.append(
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {len(objects) + 2} 0 R"
            " /Resources << /Font << /F0 3 0 R /F1 4 0 R >> >> >>"
        )
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream")
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >>"
    size = len(objects) + 1
    trailer = f"<< /Size {size} /Root 1 0 R /Info 5 0 R {lock if encrypted else ''} >>"
    tail = f"xref\n0 {size}\n{table}trailer\n{trailer}\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + tail).encode("cp1252")


def _string(text: str) -> str:
    return f"<{text.encode('cp1252').hex()}>"
