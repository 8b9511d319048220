"""The commands that make a table, and add to one."""

from typing import Annotated

from typer import Argument, Option

from citewell.cli import options

Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="NAME[:TYPE]",
        help="A name or a question, as text, number, date or boolean; or NAME = FORMULA over "
        "other columns. Repeatable.",
    ),
]
Rows = Annotated[
    list[str] | None,
    Option("--row", metavar="NAME", help="A subject to fill a row for. Repeatable."),
]


def table(
    question: Annotated[str, Argument(metavar="QUESTION")],
    column: Columns = None,
    per_document: Annotated[
        bool, Option("--per-document", help="Fill a row for each document.")
    ] = False,
    row: Rows = None,
    docs: options.Docs = None,
    url: options.Urls = None,
    search: options.Search = None,
    since: options.Since = None,
    until: options.Until = None,
    site: options.Sites = None,
    exclude_site: options.ExcludedSites = None,
    model: options.Model = None,
    max_cost: options.MaxCost = None,
    max_tokens: options.MaxTokens = None,
    timeout: options.Timeout = None,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Find all that answers a list question, or compare documents or named subjects."""
    from citewell import Researcher
    from citewell.cli.output import conclude
    from citewell.cli.progress import watching
    from citewell.report import formats

    if output:
        formats.check_destination(output)
    with watching() as listener:
        researcher = Researcher(
            docs,
            urls=url,
            search=search,
            since=since,
            until=until,
            sites=site,
            exclude_sites=exclude_site,
            model=model,
            on_event=listener,
        )
        report = researcher.table(
            question,
            column or [],
            per_document=per_document,
            rows=row or [],
            max_cost=max_cost,
            max_tokens=max_tokens,
            timeout=timeout,
        )
    conclude(report, as_json, output)


def extend(
    run: options.Run,
    column: Columns = None,
    row: Rows = None,
    model: options.Model = None,
    max_cost: options.MaxCost = None,
    max_tokens: options.MaxTokens = None,
    timeout: options.Timeout = None,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Add columns or rows to a finished table, paying only for the new cells."""
    from citewell import Researcher
    from citewell.cli.output import conclude
    from citewell.cli.progress import watching
    from citewell.report import formats

    if output:
        formats.check_destination(output)
    with watching() as listener:
        report = Researcher(model=model, on_event=listener).extend(
            run,
            column or [],
            rows=row or [],
            max_cost=max_cost,
            max_tokens=max_tokens,
            timeout=timeout,
        )
    conclude(report, as_json, output)
