"""The command line. Commands import what they need when they run, to keep `--help` quick."""

import atexit
import gc
import io
import os
import sys

import typer

from citewell.cli import (
    ask,
    check,
    doctor,
    edit,
    export,
    keys,
    library,
    refresh,
    runs,
    serve,
    share,
    table,
    watch,
)
from citewell.domain.errors import CitewellError, DiskFullError, UsageError, is_disk_full
from citewell.domain.memory import lacks_memory
from citewell.domain.threads import limit_pools

app = typer.Typer(
    help="Deep research in which every sentence is tied to a quotation.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for command in (
    ask.ask,
    ask.resume,
    table.table,
    table.extend,
    check.check,
    edit.edit,
    refresh.refresh,
    watch.watch,
    library.search,
    library.read,
    runs.runs,
    runs.show,
    export.export,
    share.share,
    runs.delete,
    serve.serve,
    serve.worker,
    serve.mcp,
    doctor.doctor,
):
    app.command()(command)
app.add_typer(keys.app, name="keys")


def main() -> None:
    limit_pools()
    # Imports make millions of objects that never die, and collecting among them takes a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Offsets and hashes refer to the stored text, so it must come out the same everywhere.
        # A program that reads through a pipe should get each line when it is printed.
        sys.stdout.reconfigure(
            encoding="utf-8", errors="replace", newline="\n", line_buffering=True
        )
    try:
        app(prog_name="citewell")
    except CitewellError as error:
        from citewell.cli.output import complain

        complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except Exception as error:
        if is_disk_full(error):
            place = getattr(error, "filename", None) or "the output or citewell's files"
            print(f"citewell: {DiskFullError(place)}", file=sys.stderr)
            os._exit(1)  # an orderly exit would try the failed write again
        if not lacks_memory(error):
            raise
        print("citewell: There is not enough memory. Free or allow more.", file=sys.stderr)
        sys.stdout.flush()
        os._exit(1)  # an orderly exit needs memory too
    except SystemExit as exit_:
        if exit_.code in (1, 2, 130):
            # The run is stored. Python would now wait for threads that download or rank.
            sys.stdout.flush()
            os._exit(int(exit_.code))
        raise
