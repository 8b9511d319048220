"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Docs = Annotated[
    list[str] | None, Option("--docs", metavar="PATH", help="A folder or file to read. Repeatable.")
]
Urls = Annotated[
    list[str] | None, Option("--url", metavar="URL", help="A page to read. Repeatable.")
]
Search = Annotated[
    list[str] | None,
    Option(
        "--search",
        metavar="PROVIDER",
        help="A search provider; `citewell doctor` lists them. Repeatable.",
    ),
]
Since = Annotated[
    str | None, Option("--since", metavar="DATE", help="Search from this year, month or day on.")
]
Until = Annotated[
    str | None,
    Option("--until", metavar="DATE", help="Search up to the end of this year, month or day."),
]
Sites = Annotated[
    list[str] | None, Option("--site", metavar="SITE", help="Search only this site. Repeatable.")
]
ExcludedSites = Annotated[
    list[str] | None,
    Option("--exclude-site", metavar="SITE", help="Leave this site out of searches. Repeatable."),
]
Model = Annotated[
    str | None,
    Option(
        "--model",
        metavar="NAME",
        help="openai:NAME, anthropic:NAME, gemini:NAME, ollama:NAME, local:PATH.gguf or none.",
    ),
]
MaxCost = Annotated[
    float | None, Option("--max-cost", metavar="USD", help="Spend no more than this on models.")
]
MaxTokens = Annotated[
    int | None, Option("--max-tokens", metavar="N", help="Use no more tokens than this.")
]
Timeout = Annotated[
    float | None, Option("--timeout", metavar="SECONDS", help="Finish within this time.")
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Output = Annotated[
    Path | None,
    Option("-o", "--output", metavar="FILE", help="Save to a file; its extension is the format."),
]
Run = Annotated[str, Argument(metavar="RUN", help="A run's id, or the start of it.")]
