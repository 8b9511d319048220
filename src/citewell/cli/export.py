"""Saving a stored run as a file."""

from pathlib import Path
from typing import Annotated

from typer import Option

from citewell.cli import options
from citewell.cli.opening import open_store
from citewell.cli.runs import stored
from citewell.domain.errors import CitewellError, UsageError


def export(
    run: options.Run,
    output: Annotated[
        Path, Option("-o", "--output", metavar="FILE", help="Its extension is the format.")
    ],
    style: Annotated[
        str,
        Option(
            metavar="numbered|author-year|FILE.csl", help="How a PDF or Word file cites sources."
        ),
    ] = "numbered",
    appendix: Annotated[
        bool, Option("--appendix", help="End a PDF or Word file with quotations and calculations.")
    ] = False,
    no_charts: Annotated[
        bool, Option("--no-charts", help="Draw no charts under tables of figures.")
    ] = False,
) -> None:
    """Save a stored report as a file."""
    from citewell.cli.output import present
    from citewell.report.formats.layout import Layout, style_named

    layout = Layout(style_named(style), appendix, charts=not no_charts)
    if (appendix or style != "numbered") and output.suffix.lower() not in (".pdf", ".docx"):
        raise UsageError("--style and --appendix are for PDF and Word. Save as .pdf or .docx.")
    with open_store() as store:
        report, lacking = stored(store, store.find(run))
    if lacking:
        raise CitewellError(lacking)
    present(report, False, output, layout)
