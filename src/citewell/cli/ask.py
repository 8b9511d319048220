"""Commands that do research."""

from typing import Annotated

from typer import Argument, Option

from citewell.cli import options


def ask(
    question: Annotated[str, Argument(metavar="QUESTION")],
    docs: options.Docs = None,
    url: options.Urls = None,
    search: options.Search = None,
    since: options.Since = None,
    until: options.Until = None,
    site: options.Sites = None,
    exclude_site: options.ExcludedSites = None,
    model: options.Model = None,
    strict: Annotated[
        bool, Option("--strict", help="Remove statements that fail their check.")
    ] = False,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Research a question and write a cited report."""
    from citewell import Researcher, export
    from citewell.cli.output import conclude
    from citewell.cli.progress import watching

    if output:
        export.check_destination(output)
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
        report = researcher.ask(question, strict=strict)
    conclude(report, as_json, output)
