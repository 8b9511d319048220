"""Saving a stored run as a file."""

from pathlib import Path
from typing import Annotated

from typer import Option

from citewell.cli import options
from citewell.cli.opening import open_store
from citewell.cli.runs import stored
from citewell.domain.errors import CitewellError


def export(
    run: options.Run,
    output: Annotated[
        Path, Option("-o", "--output", metavar="FILE", help="Its extension is the format.")
    ],
) -> None:
    """Save a stored report as a file."""
    from citewell.cli.output import present

    with open_store() as store:
        report, lacking = stored(store, store.find(run))
    if lacking:
        raise CitewellError(lacking)
    present(report, False, output)
